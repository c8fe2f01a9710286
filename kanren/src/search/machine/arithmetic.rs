//! Integer goals. One whose operands are bound is evaluated, and any other becomes propagators.
//!
//! The goal itself is also registered, as it was written, until it is ground. A result outside 64
//! bits is bound exactly and keeps its goal registered, which turns the branch's answer into an error.

use num_bigint::BigInt;
use smallvec::SmallVec;

use super::{Machine, SearchContext};
use crate::constraint::{
    ArithmeticSolution, ExpressionNode, IntegerFormula, IntegerRelation, Operator, WideIntegers,
};
use crate::error::Diagnostic;
use crate::search::code::{DelayedGoal, DelayedGoalId, Pattern};
use crate::source::Span;
use crate::store::{Tag, Word};

/// The result of evaluating a ground formula with integers of any size.
#[derive(Default)]
struct ExactEvaluation {
    /// `None` if an operand is no integer, a divisor is zero, or there is an `error`.
    sides: Option<[BigInt; 2]>,
    /// The first operation that leaves the 64-bit range. Those that follow it are not reported.
    overflow: Option<Diagnostic>,
    error: Option<Diagnostic>,
}

fn evaluate_exactly(
    formula: &IntegerFormula,
    spans: &[Span],
    get_operand: impl Fn(usize) -> Option<BigInt>,
) -> ExactEvaluation {
    let (mut spans, mut overflow, mut error) = (spans.iter(), None, None);
    let sides = formula.fold(|node| match node {
        ExpressionNode::Operand(index) => get_operand(index),
        ExpressionNode::Operation(operator, left, right) => {
            let (span, integers) = (spans.next()?, [Some(left), Some(right), None]);
            let solution = operator.solve(&integers).map_err(|cause| error = Some(cause.at(span)));
            let ArithmeticSolution::One { value, .. } = solution.ok()? else { return None };
            let narrow = [integers[0].as_ref(), integers[1].as_ref(), Some(&value)]
                .map(|value| value?.try_into().ok());
            overflow =
                overflow.take().or_else(|| Some(operator.describe_overflow(narrow)?.at(span)));
            Some(value)
        }
    });
    ExactEvaluation { sides, overflow, error }
}

impl Machine {
    /// The common cases need neither a record nor a variable for the result.
    #[inline(always)]
    pub(super) fn call_formula(
        &mut self,
        context: &mut SearchContext,
        id: DelayedGoalId,
        formula: &IntegerFormula,
        patterns: &[Pattern],
    ) -> bool {
        let (left, right) = (self.build_operand(&patterns[0]), self.build_operand(&patterns[1]));
        if let (Some(left), Some(right)) =
            (context.atoms.get_integer(left), context.atoms.get_integer(right))
        {
            match (formula.relation, &*formula.postfix) {
                (relation, [_, _]) => return relation.holds(left, right),
                (IntegerRelation::Equal, [_, _, Some(operator), None])
                    if let Some(value) = operator.apply(left, right) =>
                {
                    return self.match_pattern(context.atoms.intern_integer(value), &patterns[2]);
                }
                _ => {}
            }
        }
        self.call_long_formula(context, id, formula, [left, right], &patterns[2..])
    }

    #[inline(always)]
    fn build_operand(&mut self, pattern: &Pattern) -> Word {
        let operand = self.build_pattern(pattern);
        self.heap.deref(operand)
    }

    #[inline(never)]
    fn call_long_formula(
        &mut self,
        context: &mut SearchContext,
        id: DelayedGoalId,
        formula: &IntegerFormula,
        first_operands: [Word; 2],
        patterns: &[Pattern],
    ) -> bool {
        self.heap.work += 3 * patterns.len() as u64;
        let mut operands = SmallVec::<Word, 32>::new();
        operands.extend(first_operands);
        for pattern in patterns {
            operands.push(self.build_operand(pattern));
        }
        let operands = &operands[..];
        let get_operand = |index| context.atoms.get_integer(operands[index]);
        let result = match formula.get_sole_operand(IntegerRelation::Equal) {
            Some(output) => formula.evaluate_left(get_operand).map(|value| {
                self.heap.unify_atom(operands[output], context.atoms.intern_integer(value))
            }),
            None => formula
                .evaluate(get_operand)
                .map(|[left, right]| formula.relation.holds(left, right)),
        };
        result.unwrap_or_else(|| self.post_goal(context, id, operands))
    }

    /// Posts the goal `id`, which is `formula`, and returns whether it has not failed.
    pub(super) fn post_formula(
        &mut self,
        context: &mut SearchContext,
        id: DelayedGoalId,
        formula: &IntegerFormula,
        spans: &[Span],
        operands: &[Word],
    ) -> bool {
        let (atoms, output) =
            (&mut *context.atoms, formula.get_sole_operand(IntegerRelation::Equal));
        let is_bound = |&operand: &Word| !self.heap.deref(operand).is_var();
        let is_consistent = match output {
            Some(output) if operands[..output].iter().all(is_bound) => {
                let get_operand = |index| {
                    if index == output {
                        Some(BigInt::ZERO)
                    } else {
                        atoms.get_exact(self.heap.deref(operands[index]))
                    }
                };
                let ExactEvaluation { sides, error, .. } =
                    evaluate_exactly(formula, spans, get_operand);
                error.into_iter().for_each(|error| self.raise_error(error.into()));
                sides.is_some_and(|[value, _]| {
                    self.heap.work += 10 * WideIntegers::estimate_bytes(&value) as u64;
                    self.heap.unify_atom(operands[output], atoms.intern_exact(value))
                })
            }
            _ => self.heap.post_formula(atoms, formula, operands),
        };
        if is_consistent {
            let record = self.push_goal_record(id, Word::NIL, operands);
            self.register_goal(context, record);
        }
        is_consistent
    }

    /// The error for the goal in `record`, if it is a ground formula with an overflow.
    pub(super) fn find_overflow(
        &self,
        context: &SearchContext,
        record: Word,
    ) -> Option<Diagnostic> {
        let (atoms, (id, operands)) = (&*context.atoms, self.read_delayed_goal(record));
        let DelayedGoal::Integer(formula, spans) = &context.code.delayed_goals[id as usize] else {
            return None;
        };
        let is_small = |&operand: &Word| self.heap.deref(operand).has_tag(Tag::Int);
        if !formula.postfix.contains(&Some(Operator::Multiply)) && operands.iter().all(is_small) {
            return None;
        }
        // The sole operand of a disequation may be any term.
        let integers = formula.get_integer_operands(operands);
        let get_operand = |index| {
            integers.get(index).map_or(Word::from_number(0), |&operand| self.heap.deref(operand))
        };
        if !formula.has_operations()
            || formula.evaluate(|index| atoms.get_integer(get_operand(index))).is_some()
        {
            return None;
        }
        let evaluation =
            evaluate_exactly(formula, spans, |index| atoms.get_exact(get_operand(index)));
        evaluation.overflow.or(evaluation.error)
    }
}
