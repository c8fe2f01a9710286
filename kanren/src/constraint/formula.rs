//! An equation, disequation or comparison between two integer expressions, without its operands.
//!
//! The expressions are in postfix order, so that nothing recurses over a long sum.

use smallvec::SmallVec;

use super::{Comparison, Operator};
use crate::term::{Term, Var};

/// How the two sides of an [`IntegerFormula`] are related.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum IntegerRelation {
    Compare(Comparison),
    Equal,
    /// A side that has no operation may be any term.
    NotEqual,
}

impl IntegerRelation {
    #[inline]
    pub fn holds<T: Ord>(self, left: T, right: T) -> bool {
        match self {
            IntegerRelation::Compare(comparison) => comparison.holds(left, right),
            IntegerRelation::Equal => left == right,
            IntegerRelation::NotEqual => left != right,
        }
    }

    pub(super) fn get_symbol(self, is_mirrored: bool) -> &'static str {
        match self {
            IntegerRelation::Compare(Comparison::Less) if is_mirrored => ">",
            IntegerRelation::Compare(Comparison::LessOrEqual) if is_mirrored => ">=",
            IntegerRelation::Compare(comparison) => comparison.get_symbol(),
            IntegerRelation::Equal => "==",
            IntegerRelation::NotEqual => "=/=",
        }
    }
}

/// An integer constraint such as `_ + _ * _ < _`. Its operands are given separately, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct IntegerFormula {
    pub(crate) relation: IntegerRelation,
    /// The left side and then the right. `None` is the next operand.
    pub(crate) postfix: Box<[Option<Operator>]>,
    /// Whether the sides were written the other way round, as in `a + b > c`.
    pub(crate) is_mirrored: bool,
}

/// A node of an expression, for [`IntegerFormula::fold`].
pub(crate) enum ExpressionNode<T> {
    /// The operand with this index.
    Operand(usize),
    Operation(Operator, T, T),
}

impl IntegerFormula {
    /// Evaluates both sides bottom-up, unless `visit` returns `None`.
    #[inline(always)]
    pub(crate) fn fold<T>(
        &self,
        mut visit: impl FnMut(ExpressionNode<T>) -> Option<T>,
    ) -> Option<[T; 2]> {
        let (mut stack, mut operands) = (SmallVec::<T, 4>::new(), 0..);
        for token in &self.postfix {
            let node = match *token {
                None => ExpressionNode::Operand(operands.next()?),
                Some(operator) => {
                    let right = stack.pop()?;
                    ExpressionNode::Operation(operator, stack.pop()?, right)
                }
            };
            stack.push(visit(node)?);
        }
        let right = stack.pop()?;
        Some([stack.pop()?, right])
    }

    /// The values of both sides, unless an operand is missing or a result does not fit in 64 bits.
    #[inline(always)]
    pub(crate) fn evaluate(&self, get_operand: impl Fn(usize) -> Option<i64>) -> Option<[i64; 2]> {
        self.fold(|node| match node {
            ExpressionNode::Operand(index) => get_operand(index),
            ExpressionNode::Operation(operator, left, right) => operator.apply(left, right),
        })
    }

    /// The value of the left side, if the right is a sole operand, which need not be known.
    #[inline(always)]
    pub(crate) fn evaluate_left(&self, get_operand: impl Fn(usize) -> Option<i64>) -> Option<i64> {
        let sole = self.get_sole_operand(self.relation)?;
        Some(self.evaluate(|index| if index == sole { Some(0) } else { get_operand(index) })?[0])
    }

    pub(crate) fn has_operations(&self) -> bool {
        self.postfix.len() > 2
    }

    /// The index of the last operand, if it is the whole right side of `relation`. A side without
    /// operations is always the right one in an equation or a disequation.
    #[inline]
    pub(crate) fn get_sole_operand(&self, relation: IntegerRelation) -> Option<usize> {
        let is_sole = self.relation == relation && self.postfix.last() == Some(&None);
        is_sole.then_some(self.postfix.len() / 2)
    }

    /// The operands that must be integers.
    pub(crate) fn get_integer_operands<'a, T>(&self, operands: &'a [T]) -> &'a [T] {
        &operands[..self.get_sole_operand(IntegerRelation::NotEqual).unwrap_or(operands.len())]
    }

    /// The formula in `.kr` syntax, with as few parentheses as keep its structure.
    pub(crate) fn format(&self, format_operand: impl Fn(usize) -> String) -> String {
        let parenthesize = |(text, precedence): (String, u8), min_precedence| {
            if precedence < min_precedence { format!("({text})") } else { text }
        };
        let sides = self.fold(|node| match node {
            ExpressionNode::Operand(index) => Some((format_operand(index), u8::MAX)),
            ExpressionNode::Operation(operator, left, right) => {
                let (symbol, precedence) = (operator.get_symbol(), operator.get_precedence());
                let right = format!(" {symbol} {}", parenthesize(right, precedence + 1));
                Some((parenthesize(left, precedence) + &right, precedence))
            }
        });
        let [(left, _), (right, _)] = sides.unwrap_or_default();
        let (first, second) = if self.is_mirrored { (right, left) } else { (left, right) };
        format!("{first} {} {second}", self.relation.get_symbol(self.is_mirrored))
    }

    /// The formula as goals of one operator each, with the result last. The intermediate results
    /// are new variables, numbered from `var_count`.
    pub(crate) fn flatten(&self, operands: &[Term], var_count: &mut u32) -> Vec<(&str, Vec<Term>)> {
        let mut goals = Vec::new();
        let sides = self.fold(|node| match node {
            ExpressionNode::Operand(index) => Some(operands[index].clone()),
            ExpressionNode::Operation(operator, left, right) => {
                let result = Term::from(Var(std::mem::replace(var_count, *var_count + 1)));
                goals.push((operator.get_symbol(), vec![left, right, result.clone()]));
                Some(result)
            }
        });
        let Some([left, right]) = sides else { return goals };
        match (self.relation, goals.last_mut()) {
            (IntegerRelation::Equal, Some((_, last))) => {
                last[2] = if last[2] == left { right } else { left };
                *var_count -= 1;
            }
            (relation, _) => goals.push((relation.get_symbol(false), vec![left, right])),
        }
        goals
    }
}
