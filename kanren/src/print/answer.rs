//! Answers and their constraints in `.kr` syntax.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::kr::TermStyle;
use crate::answer::Answer;
use crate::constraint::Residual::{self, Delayed, Disequality};
use crate::constraint::ResidualGoal::{Function, Integer, Not};
use crate::ir::Query;
use crate::term::Term;

/// An answer with the names of its query's variables. It displays as a goal with exactly that
/// answer, such as `x = [_0], _0 =/= 1`, or as `true` if the query has no output variable.
#[derive(Clone, Copy)]
pub struct NamedAnswer<'a> {
    pub(super) answer: &'a Answer,
    query: &'a Query,
    style: TermStyle<'a>,
}

impl Answer {
    /// This answer to `query`, for printing in `.kr` syntax or as [`Json`](crate::print::Json).
    pub fn named<'a>(&'a self, query: &'a Query) -> NamedAnswer<'a> {
        NamedAnswer { answer: self, query, style: TermStyle::DEFAULT }
    }
}

impl<'a> NamedAnswer<'a> {
    /// Prints about `max_subterms` subterms of each term, and as many constraints, then `…`.
    pub fn with_limit(self, max_subterms: usize) -> NamedAnswer<'a> {
        NamedAnswer { style: TermStyle { max_subterms, ..self.style }, ..self }
    }

    /// The name and the value of each output variable.
    pub fn list_bindings(self) -> impl Iterator<Item = (&'a str, &'a Term)> {
        let Query { output_vars, variables, .. } = self.query;
        output_vars.iter().map(|var| variables[var.index()].as_str()).zip(&self.answer.values)
    }
}

impl Display for NamedAnswer<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut separator = "";
        for (name, value) in self.list_bindings() {
            write!(f, "{separator}{name} = {}", self.style.format_term(value))?;
            separator = ", ";
        }
        let constraints = &self.answer.constraints;
        let (printed, omitted) =
            constraints.split_at(constraints.len().min(self.style.max_subterms));
        for constraint in printed {
            write!(f, "{separator}{}", self.style.format_constraint(constraint))?;
            separator = ", ";
        }
        if !omitted.is_empty() {
            return write!(f, "{separator}… {} more", omitted.len());
        }
        if separator.is_empty() { f.write_str("true") } else { Ok(()) }
    }
}

/// The values, then any constraints: `[_0], [] where _0 =/= 1`.
impl Display for Answer {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.values[..] {
            [] => f.write_str("true")?,
            values => write!(f, "{}", values.iter().format(", "))?,
        }
        match &self.constraints[..] {
            [] => Ok(()),
            constraints => write!(f, " where {}", constraints.iter().format(", ")),
        }
    }
}

impl Display for Residual {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        TermStyle::DEFAULT.format_constraint(self).fmt(f)
    }
}

impl<'a> TermStyle<'a> {
    fn format_constraint(self, constraint: &'a Residual) -> impl Display {
        let name = constraint.get_name();
        fmt::from_fn(move |f| match constraint {
            Disequality(pairs) => {
                let vars = pairs.iter().map(|(var, _)| self.format_var(*var)).format(", ");
                let terms = pairs.iter().map(|(_, term)| self.format_term(term)).format(", ");
                match pairs.len() {
                    1 => write!(f, "{vars} =/= {terms}"),
                    _ => write!(f, "[{vars}] =/= [{terms}]"),
                }
            }
            Delayed(Integer(formula), terms) => {
                f.write_str(&formula.format(|index| self.format_term(&terms[index]).to_string()))
            }
            Delayed(Not(_), terms) => write!(f, "!{}", self.format_call(name, terms)),
            Delayed(Function(_), terms) => self.format_call(name, terms).fmt(f),
            _ => self.format_builtin(name, &constraint.to_arguments()).fmt(f),
        })
    }

    /// A built-in goal: infix if `name` is an operator, and otherwise a call.
    pub(super) fn format_builtin(self, name: &'a str, arguments: &'a [Term]) -> impl Display {
        let format = move |term| self.format_term(term);
        let is_infix = !name.starts_with(char::is_alphabetic);
        fmt::from_fn(move |f| match arguments {
            [left, right] if is_infix => write!(f, "{} {name} {}", format(left), format(right)),
            [left, right, result] if is_infix => {
                write!(f, "{} == {} {name} {}", format(result), format(left), format(right))
            }
            _ => self.format_call(name, arguments).fmt(f),
        })
    }
}
