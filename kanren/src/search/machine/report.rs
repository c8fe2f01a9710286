//! The machine's output: answers, views of its branches, and events for an observer.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Machine, SearchContext};
use crate::answer::{Answer, remove_disconnected};
use crate::constraint::{Residual, ResidualGoal};
use crate::limits::{Cutoff, WorkMeter};
use crate::search::code::{CompiledQuery, DelayedGoal};
use crate::search::heap::{FlatTerms, Reifier, ReifyMode};
use crate::search::observer::{BranchView, CallView, Event, NodeId};
use crate::store::{AtomTable, Word};
use crate::term::Term;

const MAX_VIEW_TOKENS: usize = 200;

/// An answer in the cheapest form that is equal for equal answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ReifiedAnswer {
    Unconstrained(FlatTerms),
    Constrained(Answer),
}

/// The records of the goals on which the answer of a finished branch depends, newest first.
pub(crate) struct RemainingGoals {
    pub records: Vec<Word>,
    /// Whether they are known to have a solution, so that only those linked to the values matter.
    pub is_decided: bool,
}

impl ReifiedAnswer {
    /// Copies only if `reified` is borrowed. `used_bytes` counts toward the memory limit.
    pub fn to_answer(
        reified: Cow<Self>,
        context: &SearchContext,
        used_bytes: usize,
    ) -> Result<Answer, Cutoff> {
        let meter = WorkMeter::new(context.limits, used_bytes);
        match reified {
            Cow::Owned(Self::Constrained(answer)) => Ok(answer),
            Cow::Borrowed(reified @ Self::Constrained(answer)) => {
                meter.charge_memory(2 * reified.get_memory_usage())?;
                let copy = |residual: &Residual| {
                    meter.charge_work(residual.estimate_memory()).map(|()| residual.clone())
                };
                let constraints = answer.constraints.iter().map(copy).collect::<Result<_, _>>()?;
                Ok(Answer { values: answer.values.clone(), constraints })
            }
            Cow::Owned(Self::Unconstrained(ref flat))
            | Cow::Borrowed(&Self::Unconstrained(ref flat)) => {
                let values = flat.to_terms(context.atoms, ReifyMode::Complete(&meter))?;
                Ok(Answer { values, constraints: Vec::new() })
            }
        }
    }

    /// Its approximate size in bytes.
    pub fn get_memory_usage(&self) -> usize {
        let allocated = match self {
            Self::Unconstrained(flat) => size_of_val(&flat.0[..]),
            Self::Constrained(Answer { values, constraints }) => {
                let constraints = constraints.iter().map(Residual::estimate_memory);
                values.iter().map(Term::estimate_memory).chain(constraints).sum()
            }
        };
        allocated + 2 * size_of::<Self>()
    }
}

impl Machine {
    /// The answer of the finished branch. `used_bytes` counts toward the memory limit.
    pub fn reify_answer(
        &mut self,
        context: &mut SearchContext,
        goals: &RemainingGoals,
        used_bytes: usize,
    ) -> Result<ReifiedAnswer, Cutoff> {
        if context.observer.is_some() {
            let values = self.view_outputs(context.atoms);
            self.report_event(context, Event::Answer(NodeId(self.continuation.node), values));
        }
        self.reify_with_goals(context, goals, used_bytes)
    }

    pub(super) fn reify_with_goals(
        &mut self,
        context: &SearchContext,
        goals: &RemainingGoals,
        used_bytes: usize,
    ) -> Result<ReifiedAnswer, Cutoff> {
        let meter = WorkMeter::new(context.limits, used_bytes);
        let outputs = SmallVec::<Word, 8>::from(&self.heap.get_fields(self.query)[1..]);
        let read_goal = |record| {
            let (id, arguments) = self.read_delayed_goal(record);
            (&context.code.delayed_goals[id as usize], SmallVec::<Word, 8>::from(arguments))
        };
        meter.charge_memory(goals.records.len() * size_of_val(&outputs))?;
        let delayed: Vec<_> = goals.records.iter().copied().map(read_goal).collect();
        let mut reifier = Reifier::new(&mut self.heap, context.atoms, ReifyMode::Complete(&meter));
        let flat = reifier.reify_flat(&outputs)?;
        let mut residuals = Vec::new();
        for (goal, arguments) in delayed {
            let (goal, start) = match goal {
                DelayedGoal::Integer(formula, _) => (ResidualGoal::Integer(formula.clone()), 0),
                DelayedGoal::Not(name, _) => (ResidualGoal::Not(name.clone()), 1),
                DelayedGoal::Function(name, _) => (ResidualGoal::Function(name.clone()), 1),
            };
            let residual = Residual::from_goal(goal, reifier.reify(&arguments[start..])?);
            meter.charge_memory(residual.estimate_memory())?;
            residuals.push(residual);
        }
        reifier.collect_residuals(&meter, &mut residuals)?;
        if !residuals.is_empty() {
            self.heap.work += 100 * residuals.len() as u64;
            let values = flat.to_terms(context.atoms, ReifyMode::Complete(&meter))?;
            if goals.is_decided {
                remove_disconnected(&values, &mut residuals);
            }
            let answer = Answer::new(values, residuals, &meter)?;
            if !answer.constraints.is_empty() {
                return Ok(ReifiedAnswer::Constrained(answer));
            }
        }
        Ok(ReifiedAnswer::Unconstrained(flat))
    }

    /// The goal records of the linked list that starts at `first`.
    pub(super) fn list_goals(&self, first: Word) -> Vec<Word> {
        let get_record = |goal| (goal != Word::NIL).then_some(goal);
        let get_next = |&goal: &Word| get_record(self.heap.get_fields(goal)[1]);
        std::iter::successors(get_record(first), get_next).collect()
    }

    pub fn view_branch(&mut self, code: &CompiledQuery, atoms: &AtomTable) -> BranchView {
        let left = self.list_goals(self.continuation.left).into_iter().rev().map(Some);
        let current = (!self.continuation.is_finished()).then_some(None);
        let right = self.list_goals(self.continuation.right).into_iter().map(Some);
        let goals = left.chain(current).chain(right);
        let pending = goals.map(|goal| self.view_call(code, atoms, goal)).collect();
        BranchView { lane: self.lane, values: self.view_outputs(atoms), pending }
    }

    fn view_outputs(&mut self, atoms: &AtomTable) -> Vec<Term> {
        self.view_terms(atoms, self.heap.get_fields(self.query)[1..].to_vec())
    }

    /// The call in the goal record `goal`, or the current call for `None`.
    pub(super) fn view_call(
        &mut self,
        code: &CompiledQuery,
        atoms: &AtomTable,
        goal: Option<Word>,
    ) -> CallView {
        let (site, arguments) = match goal.map(|record| self.heap.get_fields(record)) {
            Some(fields) => (fields[0].payload(), &fields[2..]),
            None => (self.continuation.site, &self.registers[..]),
        };
        let (callee, span) = (code.get_callee(site), code.sites[site as usize].span.clone());
        let arguments = self.view_terms(atoms, arguments[..callee.arity].to_vec());
        CallView { relation: callee.name.clone(), arguments, span }
    }

    /// Views are not counted as work, so that they do not affect the scheduling of the lanes.
    fn view_terms(&mut self, atoms: &AtomTable, terms: Vec<Word>) -> Vec<Term> {
        let (work, mode) = (self.heap.work, ReifyMode::Truncated(MAX_VIEW_TOKENS));
        let terms = Reifier::new(&mut self.heap, atoms, mode).reify(&terms);
        self.heap.work = work;
        terms.unwrap_or_default()
    }

    pub(super) fn report_event(&self, context: &mut SearchContext, event: Event) {
        if let Some(observer) = &mut context.observer {
            observer.observe(self.lane, event);
        }
    }

    #[cold]
    pub(super) fn report_call(&mut self, context: &mut SearchContext) {
        if self.continuation.site != CompiledQuery::QUERY_SITE {
            let node = NodeId(self.counts.steps as u32 - 1);
            let parent = NodeId(std::mem::replace(&mut self.continuation.node, node.0));
            let call = self.view_call(context.code, context.atoms, None);
            self.report_event(context, Event::Call { node, parent, call });
        }
    }

    #[cold]
    pub fn report_failure(&self, context: &mut SearchContext) {
        self.report_event(context, Event::Fail(NodeId(self.continuation.node)));
    }
}
