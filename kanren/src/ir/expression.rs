//! Nests the arithmetic of a conjunction again, which a reader has hoisted into one goal for each
//! operation. The search propagates a whole sum as one constraint, and printers show it as written.

use rustc_hash::FxHashMap;

use super::Goal;
use crate::constraint::{Constraint, IntegerFormula, IntegerRelation};
use crate::source::Span;
use crate::term::{Atom, Term, Var, View};

/// A goal of a conjunction, with the operations that only it uses.
pub(crate) enum NestedGoal<'g> {
    Integer(IntegerGoal<'g>),
    Other(&'g Goal),
}

pub(crate) struct IntegerGoal<'g> {
    pub formula: IntegerFormula,
    pub operands: Vec<&'g Term>,
    /// The span of each operation in postfix order, and then that of a comparison.
    pub spans: Vec<&'g Span>,
}

/// The operations that have been nested, by their result.
type Operations<'g> = FxHashMap<Var, &'g Goal>;

/// `goals`, in which each temporary that the next few goals use is replaced by its operation.
/// A variable that `is_temporary` must occur exactly twice in its clause.
pub(crate) fn nest_arithmetic<'g>(
    goals: &'g [Goal],
    is_temporary: impl Fn(Var) -> bool,
) -> Vec<NestedGoal<'g>> {
    let (mut nested, mut is_nested) = (Operations::default(), vec![false; goals.len()]);
    // The indexes of the operations since the last goal of another kind, by their result.
    let mut available = FxHashMap::default();
    for (index, goal) in goals.iter().enumerate() {
        for var in get_sides(goal).into_iter().flatten().filter_map(Term::as_var) {
            if let Some(operation) = available.remove(&var) {
                is_nested[operation] = true;
                nested.insert(var, &goals[operation]);
            }
        }
        match goal {
            Goal::Arithmetic(_, [.., result], _) => available
                .extend(result.as_var().filter(|&var| is_temporary(var)).map(|var| (var, index))),
            _ => available = FxHashMap::default(),
        }
    }
    let roots = goals.iter().zip(is_nested).filter(|(_, is_nested)| !is_nested);
    let nest =
        |goal| build_goal(goal, &nested).map_or(NestedGoal::Other(goal), NestedGoal::Integer);
    roots.map(|(goal, _)| nest(goal)).collect()
}

/// The two terms of `goal` that an operation could replace.
fn get_sides(goal: &Goal) -> Option<[&Term; 2]> {
    let sides = match goal {
        Goal::Unify(left, right) | Goal::Disunify(left, right) => [left, right],
        Goal::Constraint(Constraint::Compare(_), terms, _) => [&terms[0], &terms[1]],
        Goal::Arithmetic(_, [left, right, _], _) => return Some([left, right]),
        _ => return None,
    };
    let may_be_integer =
        |term: &Term| matches!(term.view(), View::Var(_) | View::Atom(Atom::Int(_)));
    (matches!(goal, Goal::Constraint(..)) || sides.into_iter().all(may_be_integer)).then_some(sides)
}

fn build_goal<'g>(goal: &'g Goal, nested: &Operations<'g>) -> Option<IntegerGoal<'g>> {
    let get_node = |term: &'g Term| match term.as_var().and_then(|var| nested.get(&var)) {
        Some(Goal::Arithmetic(operator, terms, span)) => Err((*operator, terms, span)),
        _ => Ok(term),
    };
    let [left, right] = get_sides(goal)?.map(get_node);
    let (relation, sides, is_mirrored) = match (goal, left, right) {
        (Goal::Arithmetic(operator, terms, span), ..) => {
            (IntegerRelation::Equal, [Err((*operator, terms, span)), Ok(&terms[2])], true)
        }
        (Goal::Constraint(Constraint::Compare(comparison), _, span), ..) => {
            let spans = [left, right].map(|side| side.err().map(|(.., span)| span));
            (IntegerRelation::Compare(*comparison), [left, right], is_mirrored(span, spans))
        }
        (_, Ok(_), Ok(_)) => return None,
        _ => {
            let is_equation = matches!(goal, Goal::Unify(..));
            let relation =
                if is_equation { IntegerRelation::Equal } else { IntegerRelation::NotEqual };
            (relation, if left.is_ok() { [right, left] } else { [left, right] }, left.is_ok())
        }
    };
    // Prefix order with the right child first is the reverse of postfix order.
    let (mut stack, mut postfix, mut operands) = (sides.to_vec(), Vec::new(), Vec::new());
    let mut spans =
        Vec::from_iter(if let Goal::Constraint(.., span) = goal { Some(span) } else { None });
    while let Some(node) = stack.pop() {
        postfix.push(node.err().map(|(operator, ..)| operator));
        match node {
            Ok(operand) => operands.push(operand),
            Err((_, [left, right, _], span)) => {
                spans.push(span);
                stack.extend([left, right].map(get_node));
            }
        }
    }
    postfix.reverse();
    operands.reverse();
    spans.reverse();
    let formula = IntegerFormula { relation, postfix: postfix.into(), is_mirrored };
    Some(IntegerGoal { formula, operands, spans })
}

/// Whether the comparison at `whole` was written with `>` or `>=`, as the spans of the operations
/// on its lesser and its greater side show.
fn is_mirrored(whole: &Span, sides: [Option<&Span>; 2]) -> bool {
    let is_first = |side: &Span| {
        side.range.start.abs_diff(whole.range.start) < side.range.end.abs_diff(whole.range.end)
    };
    match sides {
        [Some(lesser), Some(greater)] => greater.range.start < lesser.range.start,
        [Some(lesser), None] => !is_first(lesser),
        [None, greater] => greater.is_some_and(is_first),
    }
}
