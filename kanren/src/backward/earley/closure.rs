//! Prediction and completion: the closure of one Earley set, which abduces no fact.

use rustc_hash::{FxHashMap, FxHashSet};

use super::adorned::{AdornedCall, AdornedProgram, DottedRule, EarleyOp, PredicateId};
use super::chart::{CallId, EarleyChart, EarleyItem, EarleySet, TabledCall};
use super::database::FactDatabase;
use super::node_model::NodeModel;
use super::required_facts::{PatternList, exceeds_fact_count};
use crate::backward::pipeline::SharedBudget;
use crate::backward::symbolic::Truth;
use crate::backward::theory::{
    Arg, FactPattern, Tuple, ValueId, ValueRow, bind_args, resolve_args,
};
use crate::error::Result;

/// Steps are charged to the shared budget in multiples of this.
const STEPS_PER_CHARGE: u64 = 1024;

/// The estimated size of a call with its consumers and a full context.
const BYTES_PER_CALL: usize = 1200;

/// The state of the set under construction. It is reused only to save allocations.
#[derive(Default)]
pub struct SetBuffers {
    pub set: EarleySet,
    pub agenda: Vec<EarleyItem>,
    /// The items whose dot is before an abducible.
    pub scan_items: Vec<EarleyItem>,
    /// Whether the size bound pruned an item.
    pub hit_size_bound: bool,
    pub liveness: FxHashMap<CallId, bool>,
    call_table: FxHashMap<(PredicateId, ValueRow), CallId>,
    seen: FxHashSet<EarleyItem>,
    steps: u64,
}

impl SetBuffers {
    pub fn clear(&mut self) {
        self.set.calls.clear();
        self.set.answers.clear();
        self.set.completed_calls.clear();
        self.agenda.clear();
        self.scan_items.clear();
        self.hit_size_bound = false;
        self.call_table.clear();
        self.seen.clear();
    }

    pub fn count_step(&mut self, budget: &SharedBudget) -> Result<()> {
        self.steps += 1;
        if !self.steps.is_multiple_of(STEPS_PER_CHARGE) {
            return Ok(());
        }
        let item_count = self.seen.len() + self.set.answers.len() + self.scan_items.len();
        let item_bytes = 2 * item_count * size_of::<EarleyItem>();
        budget.check_memory(item_bytes + self.set.calls.len() * BYTES_PER_CALL)?;
        budget.charge_steps(STEPS_PER_CHARGE)
    }
}

/// Builds the Earley set that follows `chart`.
pub struct SetBuilder<'a, 'b> {
    pub program: &'a AdornedProgram,
    pub chart: &'a EarleyChart,
    pub database: FactDatabase<'a>,
    pub model: &'a mut NodeModel<'b>,
    /// The number of facts that may still be abduced.
    pub remaining_size: usize,
    pub budget: &'a SharedBudget,
    pub state: &'a mut SetBuffers,
}

impl SetBuilder<'_, '_> {
    /// Processes the agenda until it is empty (`false`) or the goal gets an answer (`true`).
    pub fn run_agenda(&mut self) -> Result<bool> {
        while let Some(item) = self.state.agenda.pop() {
            self.state.count_step(self.budget)?;
            let rule = self.program.get_dotted_rule(item.dot);
            match &rule.operation {
                EarleyOp::Scan(tuple) => self.match_present_facts(item, rule, tuple),
                EarleyOp::Lookup(tuple) => {
                    let pattern = tuple.to_pattern(&item.bindings);
                    for row in self.model.collect_matches(&pattern)? {
                        self.advance_item(&item, &tuple.args, &row);
                    }
                }
                EarleyOp::Predict(call) => self.predict_call(item, rule, call),
                EarleyOp::Negation(tuple, refutation) => {
                    let truth = self.test_row(&tuple.to_pattern(&item.bindings))?;
                    if let Some(refutation) = refutation.as_ref().filter(|_| truth != Truth::False)
                    {
                        self.predict_call(item.clone(), rule, refutation);
                    }
                    if truth != Truth::True {
                        self.state.agenda.push(item.advance_dot(rule));
                    }
                }
                EarleyOp::Disequality(left, right) => {
                    if left.may_differ(*right, &item.bindings) {
                        self.state.agenda.push(item.advance_dot(rule));
                    }
                }
                EarleyOp::Complete(answer) => {
                    if self.complete_call(item.origin, resolve_args(answer, &item.bindings)) {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// Advances `item` over each matching fact, and suspends it unless a new fact cannot matter.
    fn match_present_facts(&mut self, item: EarleyItem, rule: &DottedRule, tuple: &Tuple<Arg>) {
        let pattern = tuple.to_pattern(&item.bindings);
        let is_live_output = |variable: usize| {
            item.bindings[variable] == ValueId::ANY && !rule.dead_variables.contains(&variable)
        };
        for row in self.database.iter_matches(&pattern) {
            let mut variables = tuple.args.iter().filter_map(Arg::as_variable);
            if self.advance_item(&item, &tuple.args, row) && !variables.any(is_live_output) {
                return;
            }
        }
        self.state.scan_items.push(item);
    }

    fn test_row(&mut self, row: &FactPattern) -> Result<Truth> {
        if !self.database.theory.is_input(row.relation) {
            return self.model.test_row(row);
        }
        // Only an approximate rule leaves an argument unbound. The forward check then decides.
        Ok((row.find_wildcard().is_none() && self.database.has_match(row)).into())
    }

    /// Makes `item` a consumer of `call`, which is created unless this set has a variant of it.
    fn predict_call(&mut self, item: EarleyItem, rule: &DottedRule, call: &AdornedCall) {
        if rule.required.iter().len() > self.remaining_size {
            let required = rule.required.iter().map(|tuple| tuple.to_pattern(&item.bindings));
            let missing = required.filter(|fact| !self.database.has_match(fact));
            if exceeds_fact_count(&PatternList::from_iter(missing), self.remaining_size) {
                self.state.hit_size_bound = true;
                return;
            }
        }
        let key = (call.predicate, resolve_args(&call.bound_args, &item.bindings));
        let id = self.state.call_table.get(&key).copied().unwrap_or_else(|| {
            let id = self.create_call(call.predicate, &key.1);
            self.state.call_table.insert(key, id);
            id
        });
        let index = id.index as usize;
        for answer_index in 0..self.state.set.calls[index].answers.len() {
            let answer = self.state.set.calls[index].answers[answer_index].clone();
            self.resume_consumer(&item, &answer);
        }
        self.state.set.calls[index].consumers.push(item);
    }

    /// Adds a call, and an item for each rule whose head matches `arguments`.
    pub fn create_call(&mut self, predicate: PredicateId, arguments: &[ValueId]) -> CallId {
        let calls = &mut self.state.set.calls;
        let origin = CallId { set: self.chart.sets.len() as u32, index: calls.len() as u32 };
        let (consumers, answers) = Default::default();
        let predicate = &self.program.predicates[predicate.0];
        // An answer for a wildcard need not be one for the computed value that it stands for.
        let has_stable_answers = predicate.has_stable_answers && !arguments.contains(&ValueId::ANY);
        calls.push(TabledCall { has_stable_answers, consumers, answers, context: None });
        for rule in predicate.rules.iter().rev() {
            let build_item = |bindings| EarleyItem { origin, dot: rule.start, bindings };
            self.state.agenda.extend(rule.match_head(arguments).map(build_item));
        }
        origin
    }

    /// Passes a new `answer` to the consumers of `id`. Returns whether it newly answers the goal.
    fn complete_call(&mut self, id: CallId, answer: ValueRow) -> bool {
        let (chart, key) = (self.chart, (id, answer));
        let is_stable = chart.get_call(&self.state.set, id).has_stable_answers;
        let is_old = is_stable && chart.iter_sets_since(id).any(|set| set.answers.contains(&key));
        if is_old || !self.state.set.answers.insert(key.clone()) {
            return false;
        }
        let answer = key.1;
        if is_stable && answer.is_empty() {
            self.state.set.completed_calls.push(id);
        }
        let consumer_count = chart.get_call(&self.state.set, id).consumers.len();
        for index in 0..consumer_count {
            let consumer = chart.get_call(&self.state.set, id).consumers[index].clone();
            self.resume_consumer(&consumer, &answer);
        }
        if id.set as usize == chart.sets.len() {
            self.state.set.calls[id.index as usize].answers.push(answer);
        }
        consumer_count == 0
    }

    fn resume_consumer(&mut self, item: &EarleyItem, answer: &ValueRow) {
        match &self.program.get_dotted_rule(item.dot).operation {
            EarleyOp::Predict(call) => _ = self.advance_item(item, &call.free_args, answer),
            // One proof of the negated row is refuted. It may have others, so test it again.
            _ => self.schedule_item(item.clone()),
        }
    }

    /// Schedules a copy of `item` with its dot advanced. Returns whether `args` match `values`.
    fn advance_item(&mut self, item: &EarleyItem, args: &[Arg], values: &[ValueId]) -> bool {
        let (mut item, rule) = (item.clone(), self.program.get_dotted_rule(item.dot));
        let is_match = bind_args(args, values, &mut item.bindings);
        if is_match {
            self.schedule_item(item.advance_dot(rule));
        }
        is_match
    }

    fn schedule_item(&mut self, item: EarleyItem) {
        let operation = &self.program.get_dotted_rule(item.dot).operation;
        if matches!(operation, EarleyOp::Complete(_)) || self.state.seen.insert(item.clone()) {
            self.state.agenda.push(item);
        }
    }
}
