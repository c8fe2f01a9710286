//! Selection pushdown: turns the constants of top-down calls into rules that seed magic sets.

use std::collections::BTreeMap;

use super::auxiliary::add_auxiliary_relation;
use crate::ir::{Call, Clause, Goal, RelationId};
use crate::program::Program;
use crate::term::{Name, Term, Var};

/// Each call becomes a rule that may scan the whole relation, so only a few are worth it.
const MAX_CALLS: usize = 16;

/// The name of the generated rules. No source text can contain it.
pub(crate) const SELECTION_RULE: &str = "(selection)";

/// The roots of a plan, one for each relation of `calls`, and `program` with their definitions.
pub(crate) fn select_roots(
    program: &Program,
    calls: &BTreeMap<RelationId, Vec<Call>>,
) -> (Program, Vec<RelationId>) {
    let mut program = program.clone();
    let roots = calls.iter().map(|(&id, calls)| push_selection(&mut program, id, calls)).collect();
    (program, roots)
}

/// A subset of the relation `id` with every row that `calls` can match.
fn push_selection(program: &mut Program, id: RelationId, calls: &[Call]) -> RelationId {
    let has_constant = |call: &Call| call.arguments.iter().any(Term::is_ground);
    if !(1..=MAX_CALLS).contains(&calls.len()) || !calls.iter().all(has_constant) {
        return id;
    }
    let columns = program[id].columns().to_vec();
    let variables: Vec<Name> = columns.iter().map(|column| column.name.clone()).collect();
    let selection = add_auxiliary_relation(program, id, "selected", columns);
    let generalize =
        |(term, i): (&Term, u32)| if term.is_ground() { term.clone() } else { Var(i).into() };
    for call in calls {
        let head: Vec<Term> = call.arguments.iter().zip(0..).map(generalize).collect();
        let body = vec![Goal::Call(Call { arguments: head.clone(), ..call.clone() })];
        let (variables, span) = (variables.clone(), call.span.clone());
        let rule =
            Clause { name: Some(SELECTION_RULE.into()), doc: None, head, body, variables, span };
        program[selection].clauses.push_back(rule);
    }
    selection
}
