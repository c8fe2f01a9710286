//! Terms and calls in `.kr` syntax.

use std::fmt::{self, Display, Formatter, Write};

use itertools::Itertools;

use super::events::{PrintEvent, emit_events};
use crate::term::{Atom, Name, Term, TermRef, Var};

/// A term in `.kr` syntax, with optional variable names and an optional size limit.
#[derive(Clone, Copy)]
pub struct Kr<'a> {
    term: TermRef<'a>,
    style: TermStyle<'a>,
}

impl<'a> Kr<'a> {
    /// Prints all of `term`, with variables as `_0`, `_1`, ….
    pub fn new(term: TermRef<'a>) -> Kr<'a> {
        Kr { term, style: TermStyle::DEFAULT }
    }

    /// Prints each variable as its entry in `names`.
    pub fn with_names(self, names: &'a [Name]) -> Kr<'a> {
        Kr { style: TermStyle { names, ..self.style }, ..self }
    }

    /// Prints about `max_subterms` subterms, and `…` for the rest.
    pub fn with_limit(self, max_subterms: usize) -> Kr<'a> {
        Kr { style: TermStyle { max_subterms, ..self.style }, ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct TermStyle<'a> {
    pub names: &'a [Name],
    pub max_subterms: usize,
}

impl<'a> TermStyle<'a> {
    pub const DEFAULT: TermStyle<'static> = TermStyle { names: &[], max_subterms: usize::MAX };

    pub fn format_term(self, term: &'a Term) -> Kr<'a> {
        Kr { term: term.as_ref(), style: self }
    }

    pub fn format_call(self, name: &'a str, arguments: &'a [Term]) -> impl Display {
        fmt::from_fn(move |f| {
            let arguments = arguments.iter().map(|term| self.format_term(term)).format(", ");
            write!(f, "{}({arguments})", format_name(name))
        })
    }

    pub fn format_var(self, var: Var) -> impl Display {
        fmt::from_fn(move |f| match self.names.get(var.index()) {
            Some(name) => f.write_str(name),
            None => write!(f, "_{}", var.0),
        })
    }
}

impl Display for Kr<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let is_limited = self.style.max_subterms < usize::MAX;
        emit_events(self.term, self.style.max_subterms, |event| match event {
            // A search observer has already replaced the deep parts of a term with this symbol.
            PrintEvent::Atom(Atom::Symbol(name)) if name == "…" && is_limited => {
                f.write_str(name)
            }
            PrintEvent::Atom(atom) => atom.fmt(f),
            PrintEvent::Var(var) => self.style.format_var(var).fmt(f),
            PrintEvent::OpenList(_) => f.write_char('['),
            PrintEvent::Argument(0) => Ok(()),
            PrintEvent::NextItem | PrintEvent::Argument(_) => f.write_str(", "),
            PrintEvent::Tail => f.write_str(" | "),
            PrintEvent::CloseList | PrintEvent::CloseTail => f.write_char(']'),
            PrintEvent::OpenCompound(name) => write!(f, "{}(", format_name(name)),
            PrintEvent::CloseCompound => f.write_char(')'),
            PrintEvent::Omitted => f.write_char('…'),
            PrintEvent::OmittedItems(count) => write!(f, "… {count} more"),
        })
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Atom::Int(number) => write!(f, "{number}"),
            Atom::Str(text) => write_quoted(text, f),
            Atom::Symbol(name) if is_plain_symbol(name) => write!(f, "'{name}"),
            Atom::Symbol(name) => f.write_char('\'').and_then(|()| write_quoted(name, f)),
            Atom::Bool(true) => f.write_str("#t"),
            Atom::Bool(false) => f.write_str("#f"),
            Atom::Nil => f.write_str("[]"),
        }
    }
}

impl Display for TermRef<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Kr::new(*self).fmt(f)
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}

/// The name of a compound or a relation, quoted if it has a control character.
fn format_name(name: &str) -> impl Display {
    let needs_quotes = name.contains(char::is_control);
    fmt::from_fn(move |f| if needs_quotes { write_quoted(name, f) } else { f.write_str(name) })
}

pub(super) fn is_name_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '?'
}

/// Whether a symbol needs no quotes: it is names joined by hyphens.
fn is_plain_symbol(name: &str) -> bool {
    name.split('-').all(|part| !part.is_empty() && part.chars().all(is_name_char))
}

/// Control characters are escaped, so that data cannot inject terminal escape sequences.
fn write_quoted(text: &str, f: &mut Formatter) -> fmt::Result {
    f.write_char('"')?;
    for character in text.chars() {
        if character == '"' || character == '\\' || character.is_control() {
            write!(f, "{}", character.escape_default())?;
        } else {
            f.write_char(character)?;
        }
    }
    f.write_char('"')
}

/// `name(arguments…)`, with each argument abbreviated to about `max_subterms` subterms.
pub(crate) fn format_call(name: &str, arguments: &[Term], max_subterms: usize) -> impl Display {
    let style = TermStyle { max_subterms, ..TermStyle::DEFAULT };
    fmt::from_fn(move |f| style.format_call(name, arguments).fmt(f))
}
