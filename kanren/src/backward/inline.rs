//! Inlines the searched relations that are only arithmetic, such as `betweeno` and `divideo`, so
//! that their integers can be solved for.

use rustc_hash::FxHashSet;

use crate::constraint::{Comparison, Constraint};
use crate::fixpoint::Strata;
use crate::ir::{Call, Clause, Definition, Goal, Relation, RelationId};
use crate::program::Program;
use crate::term::{Name, Term, Var};

/// A relation with more goals is not inlined, which bounds the growth and nesting of its callers.
const MAX_INLINED_GOALS: usize = 64;

/// The equivalent program, or `None` if `goal` reaches no such relation. A rule that used one to
/// enumerate values is no longer safe.
pub fn inline_arithmetic(program: &Program, goal: RelationId) -> Option<Program> {
    let (mut result, mut inlined) = (program.clone(), FxHashSet::default());
    for id in Strata::new(program, &[goal]).components.into_iter().flatten() {
        if program[id].calls().any(|call| inlined.contains(&call.relation)) {
            let mut clauses = result[id].clauses.clone();
            for Clause { body, variables, .. } in clauses.iter_mut() {
                inline_calls(body, variables, &|id| inlined.contains(&id).then(|| &result[id]));
            }
            result[id].clauses = clauses;
        }
        inlined.extend(is_arithmetic(&result[id]).then_some(id));
    }
    (!inlined.is_empty()).then_some(result)
}

fn is_arithmetic(relation: &Relation) -> bool {
    let goals = || relation.clauses.iter().flat_map(|clause| Goal::walk(&clause.body));
    let is_integer_goal = |goal: &Goal| {
        use Constraint::{Compare, InDomain};
        matches!(goal, Goal::Arithmetic(..) | Goal::Constraint(Compare(_) | InDomain, ..))
    };
    let is_logical = |goal: &Goal| {
        matches!(goal, Goal::Unify(..) | Goal::Disunify(..) | Goal::Fresh(_) | Goal::Or(_))
    };
    matches!(relation.definition, Definition::Searched)
        && relation.clauses.len() + goals().count() <= MAX_INLINED_GOALS
        && goals().any(is_integer_goal)
        && goals().all(|goal| is_integer_goal(goal) || is_logical(goal))
}

/// Replaces each call of a relation that `get_inlined` returns. It adds to `variables`.
fn inline_calls<'a>(
    goals: &mut [Goal],
    variables: &mut Vec<Name>,
    get_inlined: &dyn Fn(RelationId) -> Option<&'a Relation>,
) {
    for goal in goals {
        match goal {
            Goal::Call(call) if let Some(callee) = get_inlined(call.relation) => {
                let clauses = callee.clauses.iter();
                *goal = Goal::Or(
                    clauses.map(|clause| unfold_clause(clause, call, variables)).collect(),
                );
            }
            Goal::Fresh(goals) => inline_calls(goals, variables, get_inlined),
            Goal::Or(branches) => {
                branches.iter_mut().for_each(|branch| inline_calls(branch, variables, get_inlined));
            }
            _ => {}
        }
    }
}

/// The equations between the head of `clause` and `call`, and its body, over new `variables`.
fn unfold_clause(clause: &Clause, call: &Call, variables: &mut Vec<Name>) -> Vec<Goal> {
    let offset = variables.len() as u32;
    variables.extend(clause.variables.iter().cloned());
    let rename = |term: &Term| term.substitute(|var| Var(var.0 + offset).into());
    let pairs = clause.head.iter().zip(&call.arguments);
    let equations = pairs.map(|(head, argument)| Goal::Unify(rename(head), argument.clone()));
    equations.chain(rename_goals(&clause.body, &rename)).collect()
}

fn rename_goals(goals: &[Goal], rename: &dyn Fn(&Term) -> Term) -> Vec<Goal> {
    let rename_goal = |goal: &Goal| match goal {
        Goal::Fresh(goals) => Goal::Fresh(rename_goals(goals, rename)),
        Goal::Or(branches) => {
            Goal::Or(branches.iter().map(|goals| rename_goals(goals, rename)).collect())
        }
        // On a ground term both test that it is an integer.
        Goal::Constraint(Constraint::InDomain, terms, span) => {
            let comparison = Constraint::Compare(Comparison::LessOrEqual);
            Goal::Constraint(comparison, vec![rename(&terms[0]); 2], span.clone())
        }
        _ => {
            let mut goal = goal.clone();
            goal.terms_mut().into_iter().for_each(|term| *term = rename(term));
            goal
        }
    };
    goals.iter().map(rename_goal).collect()
}
