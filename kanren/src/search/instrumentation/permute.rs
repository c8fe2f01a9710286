//! Permutes conjuncts without changing the meaning of a query.

use std::slice;

use crate::ir::{Goal, Query, RelationId};
use crate::program::Program;

type RelationSet = rustc_hash::FxHashSet<RelationId>;

/// Copies `program` and `query`, and applies `permute` to each conjunction that `query` reaches.
///
/// The answers of a committed choice depend on the goals before it, so no goal crosses one, and
/// the goals and relations inside one stay as written.
///
/// ```
/// use kanren::{Program, search::instrumentation::permute_conjunctions};
///
/// let program = Program::standard();
/// let query = program.query("membero(x, [1, 2]), x =/= 1")?;
/// let (_, reversed) = permute_conjunctions(&program, &query, <[_]>::reverse);
/// assert_eq!(reversed.body[0], query.body[1]);
/// # Ok::<(), kanren::Error>(())
/// ```
pub fn permute_conjunctions(
    program: &Program,
    query: &Query,
    mut permute: impl FnMut(&mut [Goal]),
) -> (Program, Query) {
    let reached = program.find_reachable(get_callees(&query.body));
    let get_bodies = |id: &RelationId| program[*id].clauses.iter().map(|clause| &clause.body);
    let bodies = reached.iter().flat_map(get_bodies).chain([&query.body]);
    let commits = bodies.flat_map(|body| Goal::walk(body)).filter(|goal| is_commit(goal));
    let commit_callees = commits.flat_map(|commit| get_callees(slice::from_ref(commit)));
    let fixed = RelationSet::from_iter(program.find_reachable(commit_callees));

    let impure = find_impure_relations(program, &reached);
    let (mut program, mut query) = (program.clone(), query.clone());
    permute_goals(&mut query.body, &impure, &mut permute);
    for id in reached.into_iter().filter(|id| !fixed.contains(id)) {
        let bodies = program[id].clauses.iter_mut().map(|clause| &mut clause.body);
        bodies.for_each(|body| permute_goals(body, &impure, &mut permute));
    }
    (program, query)
}

fn get_callees(goals: &[Goal]) -> impl Iterator<Item = RelationId> {
    Goal::calls(goals).map(|call| call.relation)
}

fn is_commit(goal: &Goal) -> bool {
    matches!(goal, Goal::Commit(..))
}

/// Whether `goals` contain a committed choice or a call to one of the `impure` relations.
fn is_impure(goals: &[Goal], impure: &RelationSet) -> bool {
    Goal::walk(goals).any(is_commit) || get_callees(goals).any(|id| impure.contains(&id))
}

/// Those of `relations` that can reach a committed choice.
fn find_impure_relations(program: &Program, relations: &[RelationId]) -> RelationSet {
    let (mut impure, mut has_changed) = (RelationSet::default(), true);
    while std::mem::take(&mut has_changed) {
        for &id in relations.iter().rev() {
            let is_found = program[id].clauses.iter().any(|rule| is_impure(&rule.body, &impure));
            has_changed |= is_found && impure.insert(id);
        }
    }
    impure
}

fn permute_goals(goals: &mut [Goal], impure: &RelationSet, permute: &mut impl FnMut(&mut [Goal])) {
    goals.split_mut(|goal| is_impure(slice::from_ref(goal), impure)).for_each(&mut *permute);
    for goal in goals {
        match goal {
            Goal::Fresh(inner) => permute_goals(inner, impure, permute),
            Goal::Or(arms) => arms.iter_mut().for_each(|arm| permute_goals(arm, impure, permute)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_crosses_or_enters_a_committed_choice() {
        let mut program = Program::empty();
        let text = "
            pair(x, y) :- x == 1, y == 2.
            first(x) :- onceo { pair(x, _) }.
            all(x, y) :- x == 1, y == 2, first(x), (x == 3, y == 4 ; y == 5), y == 6.";
        program.load_text(text).unwrap();
        let query = program.query("all(x, y)").unwrap();
        let (reversed, _) = permute_conjunctions(&program, &query, <[_]>::reverse);
        let show = |name| reversed.format_relation(reversed.lookup(name).unwrap()).to_string();
        assert_eq!(show("pair"), "pair(x, y) :- x == 1, y == 2.\n");
        let expected =
            "all(x, y) :- y == 2, x == 1, first(x), y == 6, (y == 4, x == 3 ; y == 5).\n";
        assert_eq!(show("all"), expected);
    }
}
