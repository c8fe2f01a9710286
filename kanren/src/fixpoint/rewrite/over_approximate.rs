//! Semijoin reduction by an over-approximation: an expensive relation gets a copy without its node
//! column, which holds wherever the relation holds at some node. Callers join with that copy
//! first, so magic sets demand only the keys that pass it. For the borrow check, this derives a
//! location-insensitive analysis from the location-sensitive rules.

use rustc_hash::FxHashMap;

use super::Transitivity;
use super::auxiliary::{add_auxiliary_relation, is_intensional, is_pure, is_tautology};
use super::auxiliary::{iter_calls, iter_calls_mut};
use crate::fixpoint::analysis::{BoundVariables, StorageLayout, Strata};
use crate::fixpoint::rule::{Rule, iter_callees};
use crate::ir::{Call, Clause, Goal, RelationId};
use crate::program::Program;
use crate::term::Term;

/// `relation` is a superset of the projection of an exact relation that drops `node_column`.
#[derive(Clone, Copy)]
struct ApproximateRelation {
    relation: RelationId,
    node_column: usize,
}

/// By exact relation.
type Approximations = FxHashMap<RelationId, ApproximateRelation>;

/// Approximates each relation whose recursion both joins keys and depends on the node, and filters
/// its callers. Returns those relations and their approximations.
pub fn add_approximations(program: &mut Program, roots: &[RelationId]) -> Vec<RelationId> {
    let strata = Strata::new(program, roots);
    let layout = StorageLayout::new(program, &strata);
    let (mut output, mut approximations) = (program.clone(), Approximations::default());
    let expensive = strata.components.iter().filter(|ids| is_expensive(program, &layout, ids));
    for &id in expensive.flatten() {
        let Some(node_column) = layout.find_node_column(id) else { continue };
        let mut columns = program[id].columns().to_vec();
        columns.remove(node_column);
        let relation = add_auxiliary_relation(&mut output, id, "anywhere", columns);
        approximations.insert(id, ApproximateRelation { relation, node_column });
    }
    for (&id, &ApproximateRelation { relation, node_column }) in &approximations {
        for mut clause in program[id].clauses.iter().cloned() {
            clause.head.remove(node_column);
            let Some(clause) = approximate_body(clause, &approximations) else { return Vec::new() };
            if !is_tautology(relation, &clause) {
                output[relation].clauses.push_back(clause);
            }
        }
    }
    add_semijoin_filters(&mut output, roots, &approximations);
    *program = output;
    approximations.iter().flat_map(|(&id, approximation)| [id, approximation.relation]).collect()
}

fn is_expensive(program: &Program, layout: &StorageLayout, stratum: &[RelationId]) -> bool {
    let (mut joins_keys, mut propagates) = (false, false);
    let is_recursive = |call: &&Call| stratum.binary_search(&call.relation).is_ok();
    for &id in stratum {
        let Some(node_column) = layout.find_node_column(id) else { return false };
        if !is_intensional(program, id) || !is_pure(program, id) {
            return false;
        }
        for rule in Rule::from_relation(program, id) {
            propagates |= Transitivity::from_rule(id, &rule).is_some();
            for call in rule.positive_calls().filter(is_recursive) {
                let node = layout.find_node_column(call.relation).map(|i| &call.arguments[i]);
                let is_join_key = |term: &Term| !rule.head.contains(term) && Some(term) != node;
                propagates |= node != Some(&rule.head[node_column]);
                joins_keys |= call.arguments.iter().any(is_join_key);
            }
        }
    }
    joins_keys && propagates
}

/// Redirects `call` to the approximation of its relation, and returns whether there is one.
fn approximate_call(call: &mut Call, approximations: &Approximations) -> bool {
    let Some(approximation) = approximations.get(&call.relation) else { return false };
    call.relation = approximation.relation;
    call.arguments.remove(approximation.node_column);
    true
}

/// `clause` over the approximations, without the goals that become unsafe. `None` if its head does.
fn approximate_body(mut clause: Clause, approximations: &Approximations) -> Option<Clause> {
    iter_calls_mut(&mut clause).for_each(|call| _ = approximate_call(call, approximations));
    let bound = BoundVariables::from_terms(iter_calls(&clause).flat_map(|call| &call.arguments));
    clause.body.retain(|goal| goal.terms().all(|term| bound.is_ground(term)));
    clause.head.iter().all(|term| bound.is_ground(term)).then_some(clause)
}

/// Inserts the approximation before each call of an expensive relation from a cheap one. That
/// changes no row.
fn add_semijoin_filters(program: &mut Program, roots: &[RelationId], filters: &Approximations) {
    let build_filter = |goal: &Goal| {
        let Goal::Call(mut call) = goal.clone() else { return None };
        let has_filter = !roots.contains(&call.relation) && approximate_call(&mut call, filters);
        has_filter.then_some(Goal::Call(call))
    };
    for id in program.find_reachable(roots.iter().copied()) {
        let calls_expensive = iter_callees(program, id).any(|callee| filters.contains_key(&callee));
        if calls_expensive && program[id].declaration().is_some() && !filters.contains_key(&id) {
            for clause in program[id].clauses.iter_mut() {
                let pairs = clause.body.drain(..).map(|goal| [build_filter(&goal), Some(goal)]);
                clause.body = pairs.flatten().flatten().collect();
            }
        }
    }
}
