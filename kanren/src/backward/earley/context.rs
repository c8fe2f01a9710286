//! A must-analysis over the consumer graph, which computes the [`CallContext`] of each new call.
//!
//! It prunes the calls that repeat an ancestor, and those whose answers cannot reach the goal.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::adorned::{AdornedCall, AdornedProgram, EarleyOp};
use super::chart::{CallContext, CallId, EarleyChart, EarleyItem, EarleySet};
use super::database::FactDatabase;
use crate::backward::theory::{Arg, FactPattern, HasWildcard, ValueId};
use crate::error::Result;
use crate::limits::{Limits, WorkMeter};

/// The [`WorkMeter`] units that one visit of a call costs.
const WORK_PER_CALL: usize = 256;

/// The number of ancestors that are kept. Forgetting one only prunes less.
const MAX_ANCESTORS: usize = 16;

impl CallContext {
    /// Keeps only what also holds in `other`. Returns whether `self` changed.
    fn meet_with(&mut self, other: &CallContext) -> bool {
        let previous_count = self.ancestors.len();
        self.ancestors.retain(|ancestor| other.ancestors.contains(ancestor));
        self.required.meet_with(&other.required) || self.ancestors.len() < previous_count
    }
}

pub struct ContextAnalysis<'a> {
    pub program: &'a AdornedProgram,
    pub chart: &'a EarleyChart,
    pub database: FactDatabase<'a>,
    pub set: &'a mut EarleySet,
    /// Caches [`ContextAnalysis::is_live`] for the calls of earlier sets. It starts empty.
    pub liveness: &'a mut FxHashMap<CallId, bool>,
}

impl ContextAnalysis<'_> {
    /// Gives each live call of `set` a context. Calls can be mutually recursive, so this is a
    /// greatest fixpoint, found by round-robin iteration.
    pub fn compute_contexts(&mut self, limits: &Limits) -> Result<()> {
        self.set.completed_calls.sort_unstable();
        let (set, call_count) = (self.chart.sets.len() as u32, self.set.calls.len());
        // `time` counts visits, so a change is recent for the next `call_count` of them.
        let mut change_times: SmallVec<_, 16> = std::iter::repeat_n(None, call_count).collect();
        let (mut time, mut end, meter) = (0, call_count, WorkMeter::new(limits, 0));
        while time < end {
            let index = time % call_count;
            let is_recent = |change_time: usize| change_time + call_count >= time;
            let has_changed = |&EarleyItem { origin, .. }: &EarleyItem| {
                origin.set == set && change_times[origin.index as usize].is_some_and(is_recent)
            };
            if (time < call_count || self.set.calls[index].consumers.iter().any(has_changed))
                && !self.is_completed(CallId { set, index: index as u32 })
                && self.update_context(index)
            {
                (change_times[index], end) = (Some(time), time + call_count + 1);
            }
            time += 1;
            meter.charge_work(WORK_PER_CALL)?;
        }
        Ok(())
    }

    /// Meets the context of call `index` with that from each consumer. Returns whether it changed.
    fn update_context(&mut self, index: usize) -> bool {
        if self.set.calls[index].consumers.is_empty() {
            return self.set.calls[index].context.replace(CallContext::default()).is_none();
        }
        let mut has_changed = false;
        for consumer in 0..self.set.calls[index].consumers.len() {
            if self.is_live(self.set.calls[index].consumers[consumer].origin)
                && let Some(new) = self.derive_context(&self.set.calls[index].consumers[consumer])
            {
                has_changed |= match &mut self.set.calls[index].context {
                    Some(context) => context.meet_with(&new),
                    unset => unset.replace(new).is_none(),
                };
            }
        }
        has_changed
    }

    /// Whether a further answer to the call `id` could contribute to a proof of the goal.
    pub fn is_live(&mut self, id: CallId) -> bool {
        if id.set as usize == self.chart.sets.len() {
            return self.set.calls[id.index as usize].context.is_some();
        }
        self.liveness.get(&id).copied().unwrap_or_else(|| self.has_path_to_goal(id))
    }

    /// Searches the consumers of `start` breadth-first for a path of incomplete calls to the goal.
    fn has_path_to_goal(&mut self, start: CallId) -> bool {
        let mut queue: SmallVec<CallId, 16> = [start].into();
        self.liveness.insert(start, false);
        let mut visited_count = 0;
        while let Some(&id) = queue.get(visited_count) {
            visited_count += 1;
            let call = self.chart.get_call(self.set, id);
            if call.context.is_none() || self.is_completed(id) {
                continue;
            }
            let mut is_live = call.consumers.is_empty();
            for consumer in &call.consumers {
                is_live |= *self.liveness.entry(consumer.origin).or_insert_with(|| {
                    queue.push(consumer.origin);
                    false
                });
            }
            if is_live {
                queue.iter().for_each(|id| _ = self.liveness.remove(id));
                self.liveness.extend([(start, true), (id, true)]);
                return true;
            }
        }
        false
    }

    fn is_completed(&self, id: CallId) -> bool {
        let mut sets = self.chart.iter_sets_since(id).chain([&*self.set]);
        sets.any(|set| set.completed_calls.binary_search(&id).is_ok())
    }

    /// The context that `consumer` gives its call, or `None` if it cannot use an answer.
    fn derive_context(&self, consumer: &EarleyItem) -> Option<CallContext> {
        let EarleyItem { origin, dot, bindings } = consumer;
        let outer = self.chart.get_call(self.set, *origin).context.as_ref()?;
        let (ancestors, rest) = match &self.program.get_dotted_rule(*dot).operation {
            EarleyOp::Predict(call) => (extend_ancestors(outer, call, bindings)?, dot.next()),
            _ => (Vec::new(), *dot),
        };
        let local = self.program.get_dotted_rule(rest).required.iter();
        let local = local.map(|tuple| tuple.to_pattern(bindings));
        let required = outer.required.iter().cloned().chain(local);
        let required = required.filter(|fact| !self.database.has_match(fact)).collect();
        Some(CallContext { required, ancestors })
    }
}

/// The ancestors of `call` in terms of its own outputs, or `None` if one of them subsumes it.
fn extend_ancestors(
    outer: &CallContext,
    call: &AdornedCall,
    bindings: &[ValueId],
) -> Option<Vec<FactPattern>> {
    let Some(subgoal) = &call.loop_check_subgoal else { return Some(Vec::new()) };
    let translate_arg = |arg: Arg| match arg.resolve(bindings) {
        ValueId::ANY if arg != Arg::ANY => {
            call.free_args.iter().position(|&free| free == arg).map(ValueId::from_output)
        }
        value => Some(value),
    };
    let translate_value = |value: ValueId| match value.as_output() {
        Some(index) => translate_arg(call.caller_free_args[index]),
        None => Some(value),
    };
    let subgoal = subgoal.try_map(translate_arg);
    let mut ancestors = Vec::with_capacity(outer.ancestors.len() + 1);
    let nearest = &outer.ancestors[outer.ancestors.len().saturating_sub(MAX_ANCESTORS)..];
    ancestors.extend(nearest.iter().filter_map(|ancestor| ancestor.try_map(translate_value)));
    if let Some(subgoal) = subgoal {
        ancestors.iter().all(|ancestor| !ancestor.generalizes(&subgoal)).then_some(())?;
        ancestors.push(subgoal);
    }
    Some(ancestors)
}
