//! The goals that are written like calls in both syntaxes, but are not relations.

use super::Goal;
use crate::constraint::Constraint;
use crate::error::{Diagnostic, Result, format_count};
use crate::source::Span;
use crate::term::Term;

/// A primitive's name, its arity, and the conjunction that it builds from that many arguments.
type Primitive = (&'static str, usize, fn(&mut dyn FnMut() -> Term) -> Vec<Goal>);

/// The primitives other than those of [`Constraint::CALLABLE`].
const PRIMITIVES: [Primitive; 6] = [
    ("==", 2, |next| vec![Goal::Unify(next(), next())]),
    ("=/=", 2, |next| vec![Goal::Disunify(next(), next())]),
    ("succeed", 0, |_| Vec::new()),
    ("true", 0, |_| Vec::new()),
    ("fail", 0, |_| vec![Goal::Or(Vec::new())]),
    ("false", 0, |_| vec![Goal::Or(Vec::new())]),
];

pub(crate) fn list_primitive_names<'a>() -> impl Iterator<Item = &'a str> {
    let constraints = Constraint::CALLABLE.iter().map(|(constraint, _)| constraint.get_name());
    PRIMITIVES.iter().map(|&(name, ..)| name).chain(constraints)
}

/// If `name` is a primitive, drains `arguments` into the conjunction that it denotes.
pub(crate) fn build_primitive(
    name: &str,
    arguments: &mut Vec<Term>,
    span: &Span,
) -> Result<Option<Vec<Goal>>> {
    if let Some(&(_, arity, build)) = PRIMITIVES.iter().find(|entry| entry.0 == name) {
        check_arity(name, arity, arguments.len(), span)?;
        return Ok(Some(build(&mut || arguments.remove(0))));
    }
    let callable = Constraint::CALLABLE.iter().find(|entry| entry.0.get_name() == name);
    let Some(&(constraint, arity)) = callable else { return Ok(None) };
    check_arity(name, arity, arguments.len(), span)?;
    Ok(Some(vec![Goal::Constraint(constraint, std::mem::take(arguments), span.clone())]))
}

fn check_arity(name: &str, expected: usize, actual: usize, span: &Span) -> Result<()> {
    if actual == expected {
        return Ok(());
    }
    let message = format!("`{name}` takes {}, not {actual}", format_count(expected, "argument"));
    Err(Diagnostic::new(message).at(span).into())
}
