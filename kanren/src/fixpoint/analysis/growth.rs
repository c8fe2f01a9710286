//! Finds the strata that may have infinitely many rows: those whose recursion makes new values.

use super::{BoundVariables, Strata};
use crate::fixpoint::rule::{Literal, Rule};
use crate::ir::{Call, RelationId};
use crate::program::Program;
use crate::term::Term;

impl Strata {
    /// The recursive rules of the normalized relation `id` whose head has a term that they compute.
    pub fn iter_growing_rules<'a>(
        &'a self,
        program: &'a Program,
        id: RelationId,
    ) -> impl Iterator<Item = Rule<'a>> {
        let is_declared = program[id].declaration().is_some();
        let rules = is_declared.then(|| Rule::from_relation(program, id)).into_iter().flatten();
        rules.filter(move |rule| is_growing(rule, |call| self.is_same_stratum(id, call.relation)))
    }

    /// Whether any relation of `component` has such a rule.
    pub fn may_grow(&self, program: &Program, component: &[RelationId]) -> bool {
        component.iter().any(|&id| self.iter_growing_rules(program, id).next().is_some())
    }
}

fn is_growing(rule: &Rule, is_recursive: impl Fn(&Call) -> bool) -> bool {
    if !rule.positive_calls().any(&is_recursive) {
        return false;
    }
    let arguments = || rule.positive_calls().flat_map(|call| &call.arguments);
    let lower_calls = rule.positive_calls().filter(|call| !is_recursive(call));
    let from_lower_strata =
        BoundVariables::from_terms(lower_calls.flat_map(|call| &call.arguments));
    // These variables stand for subterms of existing rows.
    let mut subterms = BoundVariables::from_terms(arguments());
    for literal in &rule.body {
        if let Literal::Equal(left, right) = *literal
            && [left, right]
                .iter()
                .any(|side| side.as_var().is_some_and(|var| subterms.contains(var)))
        {
            subterms.bind([left, right]);
        }
    }
    let is_copied = |term: &Term| match term.as_var() {
        Some(var) => subterms.contains(var),
        None => from_lower_strata.is_ground(term) || arguments().any(|argument| argument == term),
    };
    !rule.head.iter().all(is_copied)
}
