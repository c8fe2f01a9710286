//! Converts a transitive closure between its left-linear, right-linear and doubly recursive forms,
//! which are equivalent. Magic sets can restrict only the end that the recursion leaves unchanged.

use itertools::Itertools;

use super::Transitivity;
use super::auxiliary::{is_intensional, iter_calls, iter_calls_mut};
use crate::fixpoint::Rule;
use crate::fixpoint::analysis::Strata;
use crate::ir::{Call, Clause, RelationId};
use crate::program::Program;

/// Replaces `path(x, z) :- edge(x, y), path(y, z)` by `path(x, z) :- path(x, y), edge(y, z)` if
/// every caller passes a constant for `x`, and likewise in the other direction.
pub fn reverse_closures(program: &mut Program, roots: &[RelationId]) {
    let declared = Strata::new(program, roots).declared;
    let outer_calls = |&id| program[id].calls().filter(move |call| call.relation != id);
    let calls = declared.iter().flat_map(outer_calls).into_group_map_by(|call| call.relation);
    let reverse = |&id: &RelationId| {
        let (mut clause, [first, second], ends) = match_linear_closure(program, id)?;
        iter_calls_mut(&mut clause).zip([second, first]).for_each(|(call, id)| call.relation = id);
        let recursive = iter_calls(&clause).find(|call| call.relation == id)?;
        let fixed_end = ends.into_iter().find(|&i| recursive.arguments[i] == clause.head[i])?;
        let binds_fixed_end = |call: &&Call| call.arguments[fixed_end].is_ground();
        calls.get(&id)?.iter().all(binds_fixed_end).then_some((id, clause))
    };
    let reversed = declared.iter().filter(|id| !roots.contains(id)).filter_map(reverse);
    for (id, clause) in reversed.collect_vec() {
        replace_recursive_rule(program, id, clause);
    }
}

/// Makes a linear closure doubly recursive if its edge relation depends on it. That is the form
/// that the other rewrites match.
pub fn restore_transitivity(program: &Program, roots: &[RelationId]) -> Program {
    let (strata, mut output) = (Strata::new(program, roots), program.clone());
    for &id in &strata.declared {
        if let Some((clause, callees, _)) = match_linear_closure(program, id)
            && callees.iter().all(|&callee| strata.is_same_stratum(id, callee))
        {
            replace_recursive_rule(&mut output, id, clause);
        }
    }
    output
}

fn replace_recursive_rule(program: &mut Program, id: RelationId, rule: Clause) {
    program[id].clauses.retain(|clause| clause.body.len() == 1);
    program[id].clauses.push_back(rule);
}

/// The recursive rule of a linear transitive closure in doubly recursive form, the two relations
/// that the rule calls as written, and the columns of the ends.
type LinearClosure = (Clause, [RelationId; 2], [usize; 2]);

fn match_linear_closure(program: &Program, id: RelationId) -> Option<LinearClosure> {
    let mut clauses: [&Clause; 2] = program[id].clauses.iter().collect_array()?;
    clauses.sort_by_key(|clause| clause.body.len());
    let edge = Rule::from_clause(program, clauses[0]).find_copied_relation()?;
    let callees = iter_calls(clauses[1]).map(|call| call.relation).collect_array()?;
    if !is_intensional(program, id) || ![[id, edge], [edge, id]].contains(&callees) {
        return None;
    }
    let mut clause = clauses[1].clone();
    iter_calls_mut(&mut clause).for_each(|call| call.relation = id);
    let ends = Transitivity::from_rule(id, &Rule::from_clause(program, &clause))?.ends;
    Some((clause, callees, ends))
}
