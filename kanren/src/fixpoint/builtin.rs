//! The literals that read no table, and the modes in which each can run.

use super::Literal;
use crate::constraint::{ArithmeticSolution, Constraint, GroundTerms, Operator};
use crate::error::{Diagnostic, Result};
use crate::facts::{TermId, TermInterner};
use crate::ir::Function;
use crate::source::Span;
use crate::term::Token;

/// Subterms are shared, so a few steps can build a term too large ever to be printed.
const MAX_TERM_SIZE: u32 = 10_000_000;

/// A relation over a few ground terms that can compute some of them from the others.
#[derive(Clone, Debug)]
pub enum Builtin {
    Equal,
    NotEqual,
    Constraint(Constraint),
    Arithmetic(Operator, Span),
    /// The last argument has this principal functor, and the others are its arguments.
    Compound(Token),
    Function(Function),
}

impl Builtin {
    pub(super) fn from_literal(literal: Literal) -> Option<Builtin> {
        Some(match literal {
            Literal::Equal(..) => Builtin::Equal,
            Literal::NotEqual(..) => Builtin::NotEqual,
            Literal::Constraint(constraint, _) => Builtin::Constraint(constraint),
            Literal::Arithmetic(operator, _, span) => Builtin::Arithmetic(operator, span.clone()),
            Literal::Function(function, _) => Builtin::Function(function.clone()),
            Literal::Positive(_) | Literal::Negative(_) => return None,
            Literal::Search(_) | Literal::Commit(_) => return None,
        })
    }

    /// Whether it can run in `mode`, which is true for each bound argument.
    pub fn can_run(&self, mode: &[bool]) -> bool {
        let free_count = mode.iter().filter(|&&is_bound| !is_bound).count();
        let is_last_bound = mode.last() == Some(&true);
        match self {
            _ if free_count == 0 => true,
            Builtin::Arithmetic(operator, _) if operator.is_division() => {
                !is_last_bound && free_count == 1
            }
            Builtin::Equal | Builtin::Arithmetic(..) => free_count == 1,
            Builtin::Compound(_) => is_last_bound || free_count == 1,
            Builtin::Function(_) => !is_last_bound && free_count == 1,
            Builtin::NotEqual | Builtin::Constraint(_) => false,
        }
    }

    /// Overwrites `row` with the solution, if there is one. The caller must then check that the
    /// bound arguments have not changed.
    pub fn run(&self, row: &mut [TermId], mode: &[bool], terms: &mut TermInterner) -> Result<bool> {
        let last = row.len() - 1;
        match self {
            Builtin::Equal => row.fill(row[usize::from(!mode[0])]),
            Builtin::NotEqual => return Ok(row[0] != row[1]),
            Builtin::Constraint(constraint) => return Ok(constraint.holds(terms, row)),
            Builtin::Arithmetic(operator, _)
                if let [true, true, false] = mode
                    && let [Some(left), Some(right)] = [0, 1].map(|i| terms.as_integer(row[i]))
                    && let Some(value) = operator.apply(left, right) =>
            {
                row[2] = terms.intern_integer(value);
            }
            Builtin::Arithmetic(operator, span) => {
                let integers = [0, 1, 2].map(|i| mode[i].then(|| terms.get_exact(row[i]))?);
                if (0..3).any(|i| mode[i] && integers[i].is_none()) {
                    return Ok(false);
                }
                match operator.solve(&integers).map_err(|error| error.at(span))? {
                    ArithmeticSolution::None => return Ok(false),
                    ArithmeticSolution::One { index, value } => {
                        row[index] = terms.intern_exact(value)
                    }
                    ArithmeticSolution::Many => {
                        let message = "every integer times 0 is 0, so there is no end of rows";
                        return Err(Diagnostic::new(message).at(span).into());
                    }
                }
            }
            Builtin::Compound(functor) if mode[last] => match terms.get_node(row[last]) {
                Some((token, parts)) if token == functor => row[..last].copy_from_slice(parts),
                _ => return Ok(false),
            },
            Builtin::Compound(functor) => {
                row[last] = terms.intern_node(functor, &row[..last]);
                if terms.get_token_count(row[last]) > MAX_TERM_SIZE {
                    let message = format!("a rule built a term of more than {MAX_TERM_SIZE} parts");
                    return Err(Diagnostic::new(message).into());
                }
            }
            Builtin::Function(function) => {
                let is_wide = |subterm| terms.get_wide_integer(subterm).is_some();
                let has_wide = |&argument: &TermId| terms.has_subterm(argument, is_wide);
                if terms.has_wide_integers() && row[..last].iter().any(has_wide) {
                    let message = "an argument of a function does not fit in 64 bits";
                    return Err(Diagnostic::new(message).into());
                }
                let Some(value) = function.0(&terms.to_terms(&row[..last]))? else {
                    return Ok(false);
                };
                let not_ground = || Diagnostic::new("a function gave a declared rule a variable");
                row[last] = terms.intern(value.as_ref()).ok_or_else(not_ground)?;
            }
        }
        Ok(true)
    }
}
