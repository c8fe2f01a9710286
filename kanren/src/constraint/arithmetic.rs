//! Solving `left OPERATOR right = result` for whichever of them is unknown.
//!
//! Terms hold 64-bit integers, but the solutions here are exact. An evaluator carries a *wide*
//! integer, one outside that range, like any other value, and reports the overflow only if the
//! derivation succeeds. The outcome then does not depend on the order of goals.

use num_bigint::BigInt;
use num_integer::Integer;

use crate::error::Diagnostic;

/// The largest intermediate result, in bits. Repeated squaring would exhaust any memory.
const MAX_INTERMEDIATE_BITS: u64 = 1 << 14;

/// The integers that make an equation hold.
pub(crate) enum ArithmeticSolution {
    None,
    /// The term at `index` must equal `value`.
    One {
        index: usize,
        value: BigInt,
    },
    Many,
}

/// An operation on integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator {
    /// `+`.
    Add,
    /// `-`.
    Subtract,
    /// `*`.
    Multiply,
    /// `/`, which rounds down. It has no result for a divisor of zero.
    Divide,
    /// `%`: the remainder of `/`, which has the sign of the divisor.
    Remainder,
}

impl Operator {
    /// The result, or `None` if there is none that fits in 64 bits.
    #[inline(always)]
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Operator::Add => left.checked_add(right),
            Operator::Subtract => left.checked_sub(right),
            Operator::Multiply => left.checked_mul(right),
            Operator::Divide => left.checked_div(right).map(|_| Integer::div_floor(&left, &right)),
            Operator::Remainder => left.checked_rem(right).map(|_| left.mod_floor(&right)),
        }
    }

    /// Its infix operator.
    pub fn get_symbol(self) -> &'static str {
        match self {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Remainder => "%",
        }
    }

    /// An operator binds more tightly than one with a lower number. All associate to the left.
    pub(crate) fn get_precedence(self) -> u8 {
        u8::from(!matches!(self, Operator::Add | Operator::Subtract))
    }

    /// Whether it is `/` or `%`, whose result determines neither operand.
    pub(crate) fn is_division(self) -> bool {
        matches!(self, Operator::Divide | Operator::Remainder)
    }

    /// Solves for the unknown term, or for the result if all three are known.
    ///
    /// It is an error if the solution has more than [`MAX_INTERMEDIATE_BITS`].
    pub(crate) fn solve(
        self,
        integers: &[Option<BigInt>; 3],
    ) -> Result<ArithmeticSolution, Diagnostic> {
        let value = match (self, integers) {
            (_, [Some(left), Some(right), result]) => {
                let value = match self {
                    Operator::Add => left + right,
                    Operator::Subtract => left - right,
                    Operator::Multiply => left * right,
                    _ if *right == BigInt::ZERO => return Ok(ArithmeticSolution::None),
                    Operator::Divide => left.div_floor(right),
                    Operator::Remainder => left.mod_floor(right),
                };
                if result.as_ref().is_some_and(|result| *result != value) {
                    return Ok(ArithmeticSolution::None);
                }
                value
            }
            _ if self.is_division() => return Ok(ArithmeticSolution::Many),
            (Operator::Subtract, [None, Some(right), Some(result)]) => result + right,
            (Operator::Subtract, [Some(left), None, Some(result)]) => left - result,
            (_, [None, Some(operand), Some(result)] | [Some(operand), None, Some(result)]) => {
                match (self, *operand == BigInt::ZERO) {
                    (Operator::Add, _) => result - operand,
                    (_, true) if *result == BigInt::ZERO => return Ok(ArithmeticSolution::Many),
                    (_, false) if result % operand == BigInt::ZERO => result / operand,
                    _ => return Ok(ArithmeticSolution::None),
                }
            }
            _ => return Ok(ArithmeticSolution::Many),
        };
        if value.bits() > MAX_INTERMEDIATE_BITS {
            let message = format!(
                "this result does not fit in 64 bits, and exceeds the limit of {MAX_INTERMEDIATE_BITS} bits on intermediate results"
            );
            return Err(Diagnostic::new(message));
        }
        Ok(ArithmeticSolution::One {
            index: integers.iter().position(Option::is_none).unwrap_or(2),
            value,
        })
    }

    /// The overflow error for an equation with one wide term, which is `None` in `integers`.
    pub(crate) fn describe_overflow(self, integers: [Option<i64>; 3]) -> Option<Diagnostic> {
        let (left, symbol, right) = match (self, integers) {
            (_, [Some(left), Some(right), None]) => (left, self.get_symbol(), right),
            (_, [None, Some(_), Some(_)] | [Some(_), None, Some(_)]) if self.is_division() => {
                let symbol = self.get_symbol();
                return Some(Diagnostic::new(format!(
                    "an operand of `{symbol}` does not fit in 64 bits"
                )));
            }
            (Operator::Subtract, [None, Some(right), Some(result)]) => (result, "+", right),
            (Operator::Subtract, [Some(left), None, Some(result)]) => (left, "-", result),
            (_, [None, Some(operand), Some(result)] | [Some(operand), None, Some(result)]) => {
                (result, if self == Operator::Add { "-" } else { "/" }, operand)
            }
            _ => return None,
        };
        Some(Diagnostic::new(format!("{left} {symbol} {right} does not fit in 64 bits")))
    }
}
