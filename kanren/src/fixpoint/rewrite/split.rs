//! Splits off independent literals: a part of a body that shares no variable with the rest becomes
//! an auxiliary relation, so that it is joined once and not once for each result of the rest.
//!
//! `r(x, y) :- a(x), b(y, z), c(z)` becomes `r(x, y) :- a(x), h(y)` and `h(y) :- b(y, z), c(z)`.
//! Every relation keeps its rows.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::auxiliary::add_auxiliary_relation;
use crate::fixpoint::analysis::{BoundVariables, Strata};
use crate::fixpoint::rule::{Literal, Rule};
use crate::fixpoint::store::ColumnMask;
use crate::ir::{Call, Clause, Column, Goal, RelationId};
use crate::program::Program;
use crate::term::{Term, Var};

/// The indexes of literals that are connected through their variables.
type Component = Vec<usize>;

pub fn split_components(program: &mut Program, roots: &[RelationId]) {
    let (strata, input) = (Strata::new(program, roots), &program.clone());
    for &id in &strata.declared {
        let clauses = input[id].clauses.iter().enumerate();
        for (index, clause) in clauses.filter(|(_, clause)| clause.body.len() > 1) {
            let rule = Rule::from_clause(input, clause);
            let is_recursive = |call: &Call| strata.is_same_stratum(id, call.relation);
            let components = select_components(&rule, is_recursive);
            if components.is_empty() {
                continue;
            }
            let mut goals = clause.body.iter().cloned().map(Some).collect_vec();
            for (component, outputs) in components {
                let body = component.iter().filter_map(|&index| goals[index].take()).collect();
                let call = fold_goals(program, id, Clause { body, ..clause.clone() }, &outputs);
                goals[component[0]] = Some(Goal::Call(call));
            }
            program[id].clauses[index].body = goals.into_iter().flatten().collect();
        }
    }
}

/// The components of `rule` that are worth a relation of their own, each with its head variables.
fn select_components(
    rule: &Rule,
    is_recursive: impl Fn(&Call) -> bool,
) -> Vec<(Component, Vec<Var>)> {
    let iter_calls = |component: &Component| {
        component.iter().filter_map(|&index| rule.body[index].as_positive()).collect_vec()
    };
    let mut components = find_components(rule);
    if components.len() < 2 || rule.has_search() {
        return Vec::new();
    }
    // The only recursive component stays, since the delta makes it the outer loop.
    let has_recursion = |component| iter_calls(component).into_iter().any(&is_recursive);
    if let Ok(position) = components.iter().positions(has_recursion).exactly_one() {
        components.remove(position);
    }
    let head_vars = BoundVariables::from_terms(rule.head);
    let select = |component: Component| {
        let literals = || component.iter().map(|&index| rule.body[index]);
        let (outputs, locals): (Vec<_>, Vec<_>) =
            literals().flat_map(Literal::vars).unique().partition(|&var| head_vars.contains(var));
        // An overflow is an error only if the rest of the rule holds.
        let is_selected = literals().all(Literal::is_pure)
            && (component.len() > 1 || !locals.is_empty() && !outputs.is_empty())
            && outputs.len() <= ColumnMask::MAX_ARITY;
        is_selected.then_some((component, outputs))
    };
    components.into_iter().filter_map(select).collect()
}

/// The components of `rule` that have a positive literal.
pub fn find_components(rule: &Rule) -> Vec<Component> {
    let (mut classes, mut first_uses) = (UnionFind::new(rule.body.len()), FxHashMap::default());
    for (index, literal) in rule.body.iter().enumerate() {
        for var in literal.vars() {
            classes.union(index, *first_uses.entry(var).or_insert(index));
        }
    }
    let components = (0..rule.body.len()).into_group_map_by(|&index| classes.find_mut(index));
    let is_positive = |&index: &usize| rule.body[index].as_positive().is_some();
    components
        .into_values()
        .filter(|component| component.iter().any(is_positive))
        .sorted()
        .collect()
}

/// Defines a relation by the body of `clause`, projected to `outputs`, and returns a call of it.
fn fold_goals(program: &mut Program, base: RelationId, clause: Clause, outputs: &[Var]) -> Call {
    let build_column =
        |var: &Var| Column { name: clause.variables[var.index()].clone(), sort: "symbol".into() };
    let columns = outputs.iter().map(build_column).collect();
    let relation = add_auxiliary_relation(program, base, "independent", columns);
    let arguments: Vec<Term> = outputs.iter().map(|&var| var.into()).collect();
    let span = clause.span.clone();
    program[relation].clauses.push_back(Clause { head: arguments.clone(), ..clause });
    Call { relation, arguments, span }
}
