//! The adorned program: one predicate for each binding pattern with which a relation is called.

use std::iter::repeat_n;

use smallvec::SmallVec;

use super::required_facts::RequiredFacts;
use crate::backward::theory::{Arg, Tuple, ValueId, bind_args};

/// A value for each variable of a rule: [`ValueId::ANY`] while unbound and after its last use.
pub type RuleBindings = SmallVec<ValueId, 8>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PredicateId(pub usize);

/// The index of a [`DottedRule`]. The positions of one rule are consecutive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Dot(pub u32);

/// Every predicate that the goal can call.
#[derive(Debug, Default)]
pub struct AdornedProgram {
    pub predicates: Vec<AdornedPredicate>,
    pub dotted_rules: Vec<DottedRule>,
    /// Whether the goal is proved again when a later fact invalidates its proof.
    pub retries_goal: bool,
}

#[derive(Debug)]
pub struct AdornedPredicate {
    pub rules: Vec<AdornedRule>,
    /// Whether an answer in one Earley set subsumes the same answer in a later set.
    pub has_stable_answers: bool,
}

#[derive(Debug)]
pub struct AdornedRule {
    /// The head arguments in the bound columns.
    pub parameters: Vec<Arg>,
    pub variable_count: usize,
    pub start: Dot,
}

/// A rule with a dot before one subgoal, or at its end.
#[derive(Debug)]
pub struct DottedRule {
    pub operation: EarleyOp,
    /// The variables that are dead after `operation`. Clearing them makes more items equal.
    pub dead_variables: Vec<usize>,
    /// The facts that the subgoals after the dot require.
    pub required: RequiredFacts<Arg>,
}

#[derive(Debug)]
pub enum EarleyOp {
    /// Matches an abducible against a present fact, or abduces one.
    Scan(Tuple<Arg>),
    /// Matches a row in the least model of the present facts.
    Lookup(Tuple<Arg>),
    Predict(AdornedCall),
    /// Succeeds if the least model has no such row. Otherwise makes the call, if there is one, to
    /// abduce facts that refute a proof of the row, and tries again.
    Negation(Tuple<Arg>, Option<AdornedCall>),
    Disequality(Arg, Arg),
    /// Returns the free head arguments as an answer.
    Complete(Vec<Arg>),
}

#[derive(Debug)]
pub struct AdornedCall {
    pub predicate: PredicateId,
    pub bound_args: Vec<Arg>,
    pub free_args: Vec<Arg>,
    /// The subgoal to prove, with wildcards in the ignored columns. `None` for a refutation, and
    /// if the goal is approximate.
    pub loop_check_subgoal: Option<Tuple<Arg>>,
    /// The free head arguments of the calling rule.
    pub caller_free_args: Vec<Arg>,
}

impl AdornedProgram {
    pub const GOAL: PredicateId = PredicateId(0);

    pub fn get_dotted_rule(&self, dot: Dot) -> &DottedRule {
        &self.dotted_rules[dot.0 as usize]
    }
}

impl AdornedRule {
    /// The initial bindings, if `parameters` match `arguments`.
    pub fn match_head(&self, arguments: &[ValueId]) -> Option<RuleBindings> {
        let mut bindings: RuleBindings = repeat_n(ValueId::ANY, self.variable_count).collect();
        bind_args(&self.parameters, arguments, &mut bindings).then_some(bindings)
    }
}

impl Dot {
    pub fn next(self) -> Dot {
        Dot(self.0 + 1)
    }
}
