//! Template-based generation of the candidate lemmas from a `source` relation to a `target`.
//!
//! | Template | Example |
//! |---|---|
//! | projection | `source(X, Y, Z)` implies `target(Z, X)` |
//! | guarded projection | `source(X, Y)` and `guard(_, Z)` imply `target(X, Z)` |
//! | substitution | `source(X, Y)` and `target(X, Z)` imply `target(Y, Z)` |
//!
//! The first premise of each is `source`, applied to the variables from 0 on. Column sorts only
//! select the candidates, so the proof does not rely on them.

use itertools::{Itertools, chain, iproduct};

use super::horn::{AtomicFormula, HornClause};
use crate::ir::{Goal, RelationId};
use crate::program::Program;
use crate::term::{Term, Var};

/// Projections are exponential in the arity, so each choice of a guard gives at most this many.
const MAX_PROJECTION_COUNT: usize = 256;

/// `source(X0, X1, …)` implies `target(X0, X1, …)`.
pub fn build_inclusion_lemma(source: RelationId, target: RelationId, arity: usize) -> HornClause {
    HornClause::new(build_formula(target, 0..arity), vec![build_formula(source, 0..arity)])
}

pub fn list_candidate_lemmas(
    program: &Program,
    source: RelationId,
    target: RelationId,
) -> Vec<HornClause> {
    let (source_columns, source_arity) = (program[source].columns(), program[source].arity);
    if program[target].declaration().is_none() {
        return Vec::new();
    }
    // For each column of `target`, the variables of `source` that have its sort.
    let choices = program[target].columns().iter().map(|column| {
        source_columns.iter().positions(|other| other.sort == column.sort).collect_vec()
    });
    let choices = choices.collect_vec();
    let list_fresh_variables = |id: RelationId| source_arity..source_arity + program[id].arity;
    let mut lemmas = Vec::new();
    let mut add_lemmas = |guard: Option<AtomicFormula>, choices: Vec<Vec<usize>>| {
        let body = chain([build_formula(source, 0..source_arity)], guard).collect_vec();
        let heads = choices.into_iter().multi_cartesian_product().take(MAX_PROJECTION_COUNT);
        lemmas.extend(heads.map(|head| HornClause::new(build_formula(target, head), body.clone())));
    };

    add_lemmas(None, choices.clone());
    for (column, variables) in choices.iter().enumerate() {
        for (guard, guard_column) in find_guards(program, target, column) {
            let mut choices = choices.clone();
            choices[column] = vec![source_arity + guard_column];
            add_lemmas(Some(build_formula(guard, list_fresh_variables(guard))), choices);
        }
        for (&old, &new) in iproduct!(variables, variables).filter(|(old, new)| old != new) {
            let build_row = |variable| {
                let mut row = list_fresh_variables(target).collect_vec();
                row[column] = variable;
                row
            };
            let head = build_row(new).into_iter().map(|variable| vec![variable]).collect();
            add_lemmas(Some(build_formula(target, build_row(old))), head);
        }
    }
    lemmas
}

/// The relation and column of each call that binds `column` in a rule of `target`, and that shares
/// no variable with the rest of the body.
fn find_guards(program: &Program, target: RelationId, column: usize) -> Vec<(RelationId, usize)> {
    let guards = program[target].clauses.rules().filter_map(|clause| {
        let variable = &clause.head[column];
        let uses = clause.body.iter().filter(|goal| goal.terms().contains(variable));
        let Ok(Goal::Call(call)) = uses.exactly_one() else { return None };
        let is_unconstrained = call
            .arguments
            .iter()
            .flat_map(Term::vars)
            .all(|var| Goal::vars(&clause.body).filter(|&other| other == var).count() == 1);
        let guard_column = call.arguments.iter().position(|argument| argument == variable)?;
        is_unconstrained.then_some((call.relation, guard_column))
    });
    guards.unique().collect()
}

fn build_formula(
    relation: RelationId,
    variables: impl IntoIterator<Item = usize>,
) -> AtomicFormula {
    let arguments = variables.into_iter().map(|index| Var(index as u32).into());
    AtomicFormula::from_row(relation, arguments.collect())
}
