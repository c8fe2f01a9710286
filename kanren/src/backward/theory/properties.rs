//! Polarity and monotonicity analysis: fixpoints over the signed dependency graph.

use super::rule::{Approximation, TheoryRule};
use crate::ir::RelationId;
use crate::program::Program;

/// The signs of the dependency paths from the goal to a relation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Polarity {
    /// Some path has an even number of negations. Only an input with such a path is abduced,
    /// because the facts of any other are in no minimal set.
    pub positive: bool,
    /// Some path has an odd number of negations.
    pub negative: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RelationProperties {
    pub polarity: Polarity,
    /// An abduced fact can add a row to it.
    pub can_grow: bool,
    /// An abduced fact can remove a row from it.
    pub can_shrink: bool,
    /// It depends on a rule that is not [`Approximation::Exact`].
    pub is_approximate: bool,
    /// It is or depends on a recursive relation, so its proofs can have any height.
    pub is_recursive: bool,
}

/// The result is indexed by [`RelationId`].
pub fn compute_properties(
    program: &Program,
    rules: &[TheoryRule],
    goal: RelationId,
) -> Vec<RelationProperties> {
    let mut table = vec![RelationProperties::default(); program.ids().len()];
    let edges = || rules.iter().flat_map(TheoryRule::iter_dependencies);
    table[goal.index()].polarity.positive = true;
    iterate_to_fixpoint(&mut table, |table| {
        for (head, callee, is_negated) in edges() {
            let Polarity { positive, negative } = table[head].polarity;
            table[callee].polarity.positive |= if is_negated { negative } else { positive };
            table[callee].polarity.negative |= if is_negated { positive } else { negative };
        }
    });
    for (id, properties) in program.ids().zip(&mut table) {
        properties.can_grow = program[id].is_input() && properties.polarity.positive;
        properties.is_recursive = !program[id].is_input();
    }
    for rule in rules.iter().filter(|rule| rule.approximation != Approximation::Exact) {
        table[rule.head.relation.index()].is_approximate = true;
    }
    iterate_to_fixpoint(&mut table, |table| {
        for (head, callee, is_negated) in edges() {
            let RelationProperties { can_grow, can_shrink, is_approximate, .. } = table[callee];
            table[head].can_grow |= if is_negated { can_shrink } else { can_grow };
            table[head].can_shrink |= if is_negated { can_grow } else { can_shrink };
            table[head].is_approximate |= is_approximate;
        }
    });
    // A greatest fixpoint: a relation is cleared once it calls none that may still be recursive.
    iterate_to_fixpoint(&mut table, |table| {
        let previous = table.to_vec();
        table.iter_mut().for_each(|properties| properties.is_recursive = false);
        for (head, callee, is_negated) in edges() {
            table[head].is_recursive |= !is_negated && previous[callee].is_recursive;
        }
    });
    table
}

fn iterate_to_fixpoint(table: &mut [RelationProperties], pass: impl Fn(&mut [RelationProperties])) {
    let mut previous = Vec::new();
    while previous != table {
        previous = table.to_vec();
        pass(table);
    }
}
