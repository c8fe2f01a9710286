//! The Earley chart. Search nodes share the sets of their common prefix of abduced facts.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::adorned::{Dot, DottedRule, RuleBindings};
use super::required_facts::RequiredFacts;
use crate::backward::theory::{FactPattern, GroundFact, ValueId, ValueRow};

/// A call: the index of the Earley set that predicted it, and its index in that set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallId {
    pub set: u32,
    pub index: u32,
}

/// A dotted rule with bindings, and the call that it answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EarleyItem {
    pub origin: CallId,
    pub dot: Dot,
    pub bindings: RuleBindings,
}

impl EarleyItem {
    /// Moves the dot past `rule`, which is the item's current position.
    pub fn advance_dot(mut self, rule: &DottedRule) -> EarleyItem {
        rule.dead_variables.iter().for_each(|&variable| self.bindings[variable] = ValueId::ANY);
        EarleyItem { dot: self.dot.next(), ..self }
    }
}

/// One predicate called with one row of bound arguments, shared by all its consumers.
#[derive(Debug)]
pub struct TabledCall {
    /// Whether an answer in one Earley set subsumes the same answer in a later set.
    pub has_stable_answers: bool,
    /// The items that are suspended on its answers. Only the goal has none.
    pub consumers: SmallVec<EarleyItem, 2>,
    /// The answers found in its own set, for consumers that are added later.
    pub answers: Vec<ValueRow>,
    /// Computed when its set is finished. It stays `None` if no consumer can use an answer.
    pub context: Option<CallContext>,
}

/// What holds of the proof around a call, for every one of its consumers.
#[derive(Clone, Debug, Default)]
pub struct CallContext {
    /// The facts that the rest of the proof requires.
    pub required: RequiredFacts<ValueId>,
    /// The subgoals being proved, including the call's own, with [`ValueId::from_output`] for its
    /// free arguments. No subgoal is needed in its own proof, so a call of an ancestor is pruned.
    pub ancestors: Vec<FactPattern>,
}

/// The deductions between one abduced fact and the next. It is immutable once finished.
#[derive(Debug, Default)]
pub struct EarleySet {
    pub calls: Vec<TabledCall>,
    /// The answers found in this set, to its own calls or to earlier ones.
    pub answers: FxHashSet<(CallId, ValueRow)>,
    /// The calls that got their only possible answer here. Sorted once the set is finished.
    pub completed_calls: Vec<CallId>,
}

/// The abduced facts in order, and the Earley set that precedes each.
#[derive(Clone, Debug, Default)]
pub struct EarleyChart {
    pub facts: Vec<GroundFact>,
    pub sets: Vec<Arc<EarleySet>>,
}

impl EarleyChart {
    /// The call `id`, which may be in the unfinished set `current`.
    pub fn get_call<'a>(&'a self, current: &'a EarleySet, id: CallId) -> &'a TabledCall {
        &self.sets.get(id.set as usize).map_or(current, |set| set).calls[id.index as usize]
    }

    /// The finished sets that may hold an answer to the call `id`.
    pub fn iter_sets_since(&self, id: CallId) -> impl Iterator<Item = &EarleySet> {
        self.sets.iter().skip(id.set as usize).map(|set| &**set)
    }
}

/// A node of the search tree.
#[derive(Clone, Debug, Default)]
pub struct ChartNode {
    /// It has one more set than facts, except at the root, where it is empty.
    pub chart: Arc<EarleyChart>,
    pub transition: Transition,
    pub items: SmallVec<EarleyItem, 2>,
}

#[derive(Clone, Debug, Default)]
pub enum Transition {
    /// Predicts the goal.
    #[default]
    Root,
    /// Abduces the fact, which the node's items have just scanned.
    Abduce(GroundFact),
    /// Branches on each fact that the node's items can scan.
    DeferredScan,
}

impl ChartNode {
    pub fn iter_facts(&self) -> impl Iterator<Item = &GroundFact> {
        let last = if let Transition::Abduce(fact) = &self.transition { Some(fact) } else { None };
        self.chart.facts.iter().chain(last)
    }
}
