//! What the integer goals in a procedure's clause heads show about its recursion.

use crate::constraint::IntegerRelation;
use crate::search::code::HeadInstruction::{CallOrDelay, PostDisequality};
use crate::search::code::Pattern::{UnifyConstant, UnifyValue};
use crate::search::code::{CounterBounds, DelayedGoal, Procedure, Register};

/// What the procedure's own tests can bound. Only a comparison of an argument with a constant is
/// known to be one-sided.
pub(super) fn find_counter_bounds(
    procedure: &Procedure,
    delayed_goals: &[DelayedGoal],
) -> CounterBounds {
    let is_temporary = |register: &Register| *register as usize >= procedure.arity;
    let (mut below, mut above) = (procedure.is_committed_choice, procedure.is_committed_choice);
    for instruction in procedure.clauses.iter().flat_map(|clause| &clause.head) {
        (below, above) = match instruction {
            CallOrDelay(id, terms) => match (&delayed_goals[*id as usize], &terms[..]) {
                (DelayedGoal::Integer(formula, _), _)
                    if formula.relation == IntegerRelation::Equal =>
                {
                    continue;
                }
                (DelayedGoal::Integer(..), [UnifyConstant(_), UnifyValue(right)]) => {
                    (true, above || is_temporary(right))
                }
                (DelayedGoal::Integer(..), [UnifyValue(left), UnifyConstant(_)]) => {
                    (below || is_temporary(left), true)
                }
                _ => (true, true),
            },
            PostDisequality(..) => (true, true),
            _ => continue,
        };
    }
    CounterBounds { below, above }
}
