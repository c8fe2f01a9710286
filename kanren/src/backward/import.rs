//! Copies the rules that a goal reaches from one or two programs into one program.

use rustc_hash::FxHashMap;

use super::auxiliary::{build_declaration, build_forwarding_clause};
use crate::error::{Diagnostic, Result};
use crate::ir::{Clause, Clauses, Declaration, Definition, Goal, Relation, RelationId};
use crate::program::Program;

/// Maps the ids of the source program to those of the target.
type RelationMap = FxHashMap<RelationId, RelationId>;

/// Copies `root` and all that it reaches from `source` to `target`. Returns the copy of `root`.
///
/// `target` has one input for each name, without clauses: an input with clauses becomes a derived
/// relation that includes the input. A searched relation becomes declared if it depends on an
/// input, or if it has only facts.
#[doc(hidden)]
pub fn import_rules(
    target: &mut Program,
    source: &Program,
    root: RelationId,
) -> Result<RelationId> {
    let mut reachable = source.find_reachable([root]);
    reachable.sort_unstable();
    let mut inputs = RelationMap::default();
    for &id in reachable.iter().filter(|&&id| source[id].is_input()) {
        inputs.insert(id, find_or_add_input(target, &source[id])?);
    }
    let mut copies = inputs.clone();
    copies.retain(|&id, _| source[id].clauses.is_empty());
    share_identical_relations(&mut copies, target, source, &reachable);
    reachable.retain(|id| !copies.contains_key(id));
    for &id in &reachable {
        let definition = convert_definition(source, id)?;
        copies.insert(id, target.add(Relation { definition, ..source[id].clone() }));
    }
    for id in &reachable {
        let inclusion = inputs.get(id).map(|&input| build_forwarding_clause(target, input));
        let clauses = &mut target[copies[id]].clauses;
        clauses.iter_mut().for_each(|clause| redirect_calls(&mut clause.body, &copies));
        clauses.extend(inclusion);
    }
    Ok(copies[&root])
}

/// Maps each derived relation to the one in `target` that has the same rules over the same
/// relations, if any, so that it is evaluated once for both programs. This is a greatest fixpoint.
fn share_identical_relations(
    copies: &mut RelationMap,
    target: &Program,
    source: &Program,
    reachable: &[RelationId],
) {
    let is_derived = |relation: &Relation| relation.declaration().is_some() && !relation.is_input();
    let pairs = reachable.iter().filter_map(|&id| Some((id, target.lookup(&source[id].name)?)));
    let mut pairs: Vec<_> = pairs.collect();
    pairs.retain(|&(id, copy)| {
        let (original, copy) = (&source[id], &target[copy]);
        is_derived(original) && is_derived(copy) && original.columns() == copy.columns()
    });
    copies.extend(pairs.iter().copied());
    let mut previous_count = usize::MAX;
    while std::mem::replace(&mut previous_count, pairs.len()) != pairs.len() {
        pairs.retain(|&(id, copy)| {
            let redirected = source[id].clauses.iter().cloned().map(|mut clause| {
                redirect_calls(&mut clause.body, copies);
                clause
            });
            let is_identical = source[id].calls().all(|call| copies.contains_key(&call.relation))
                && redirected.eq(target[copy].clauses.iter().cloned());
            if !is_identical {
                copies.remove(&id);
            }
            is_identical
        });
    }
}

fn find_or_add_input(target: &mut Program, input: &Relation) -> Result<RelationId> {
    match target.ids().find(|&id| target[id].is_input() && target[id].name == input.name) {
        None => Ok(target.add(Relation { clauses: Clauses::default(), ..input.clone() })),
        Some(id) if target[id].arity == input.arity => Ok(id),
        Some(id) => {
            let Relation { name, arity, span, .. } = &target[id];
            let message =
                format!("the input `{name}` has arity {} here, but {arity} at {span}", input.arity);
            Err(Diagnostic::new(message).at(&input.span).into())
        }
    }
}

fn convert_definition(source: &Program, id: RelationId) -> Result<Definition> {
    let Relation { name, arity, definition, clauses, span, .. } = &source[id];
    Ok(match definition {
        Definition::Undefined => {
            return Err(source.describe_unknown_relation(name).at(span).into());
        }
        Definition::Declared(declaration) => {
            Definition::Declared(Declaration { is_input: false, ..declaration.clone() })
        }
        Definition::Searched if clauses.iter().all(Clause::is_fact) || reads_input(source, id) => {
            build_declaration(name, *arity)
        }
        other => other.clone(),
    })
}

pub(super) fn reads_input(program: &Program, relation: RelationId) -> bool {
    program.find_reachable([relation]).into_iter().any(|id| program[id].is_input())
}

fn redirect_calls(goals: &mut [Goal], copies: &RelationMap) {
    for goal in goals {
        let redirect = |goals: &mut Vec<Goal>| redirect_calls(goals, copies);
        match goal {
            Goal::Call(call) | Goal::Not(call) => call.relation = copies[&call.relation],
            Goal::Fresh(goals) => redirect(goals),
            Goal::Or(branches) => branches.iter_mut().for_each(redirect),
            Goal::Commit(_, arms) => {
                arms.iter_mut().flat_map(|(test, rest)| [test, rest]).for_each(redirect);
            }
            Goal::Unify(..) | Goal::Disunify(..) | Goal::Constraint(..) | Goal::Arithmetic(..) => {}
        }
    }
}
