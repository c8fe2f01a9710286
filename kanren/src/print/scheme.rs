//! Terms and answers as faster-miniKanren writes them on Chez Scheme.

use std::fmt::{self, Display, Formatter, Write};
use std::iter::once;

use itertools::Itertools;

use super::events::{PrintEvent, emit_events};
use crate::answer::Answer;
use crate::term::{Atom, Term, TermRef};

/// A term or an answer in Scheme's `write` syntax. Scheme has no compounds, so `f(1, 2)` is
/// written as the vector `#(f 1 2)`. A precision, as in `{:.20}`, abbreviates it to about that
/// many subterms.
#[derive(Clone, Copy)]
pub struct Scheme<T>(pub T);

impl Display for Scheme<TermRef<'_>> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        emit_events(self.0, f.precision().unwrap_or(usize::MAX), |event| match event {
            PrintEvent::Atom(Atom::Str(text)) => write_string(text, f),
            PrintEvent::Atom(Atom::Symbol(name)) => write_symbol(name, f),
            PrintEvent::Atom(Atom::Nil) => f.write_str("()"),
            PrintEvent::Atom(atom @ (Atom::Int(_) | Atom::Bool(_))) => write!(f, "{atom}"),
            PrintEvent::Var(var) => write!(f, "_.{}", var.0),
            PrintEvent::OpenList(_) => f.write_char('('),
            PrintEvent::NextItem | PrintEvent::Argument(_) => f.write_char(' '),
            PrintEvent::Tail => f.write_str(" . "),
            PrintEvent::CloseList | PrintEvent::CloseTail | PrintEvent::CloseCompound => {
                f.write_char(')')
            }
            PrintEvent::OpenCompound(name) => {
                f.write_str("#(").and_then(|()| write_symbol(name, f))
            }
            PrintEvent::Omitted | PrintEvent::OmittedItems(_) => f.write_char('…'),
        })
    }
}

impl Display for Scheme<&Answer> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match (&self.0.values[..], &self.0.constraints[..]) {
            ([value], []) => Scheme(value.as_ref()).fmt(f),
            _ => Scheme(self.0.to_datum().as_ref()).fmt(f),
        }
    }
}

impl Answer {
    /// The answer as miniKanren's `run` returns it, but with variables for `_.0`, `_.1`, …:
    /// the value, or a list of several, followed in a list by any groups of constraints.
    pub(crate) fn to_datum(&self) -> Term {
        let value = match &self.values[..] {
            [value] => value.clone(),
            values => Term::list(values.iter().cloned()),
        };
        if self.constraints.is_empty() {
            return value;
        }
        let mut var_count = self.count_vars();
        let groups = self.constraints.iter().chunk_by(|constraint| constraint.get_scheme_tag());
        let groups = groups.into_iter().map(|(tag, group)| {
            Term::list(
                once(Term::symbol(tag))
                    .chain(group.flat_map(|residual| residual.to_data(&mut var_count))),
            )
        });
        Term::list(once(value).chain(groups))
    }
}

fn write_string(text: &str, f: &mut Formatter) -> fmt::Result {
    f.write_char('"')?;
    for character in text.chars() {
        match character {
            '"' | '\\' => write!(f, "\\{character}")?,
            '\x07'..='\r' => write!(f, "\\{}", b"abtnvfr"[character as usize - 7] as char)?,
            _ if character.is_control() => write_hex_escape(character, f)?,
            _ => f.write_char(character)?,
        }
    }
    f.write_char('"')
}

/// Escapes each character that R6RS does not allow at its index in an identifier.
fn write_symbol(name: &str, f: &mut Formatter) -> fmt::Result {
    let is_peculiar = matches!(name, "+" | "-" | "...") || name.starts_with("->");
    let is_allowed = |(index, character): (usize, char)| match character {
        '0'..='9' | '+' | '-' | '.' | '@' => index > 0 || is_peculiar,
        'a'..='z' | 'A'..='Z' => true,
        _ if character.is_ascii() => "!$%&*/:<=>?^_~".contains(character),
        _ => !character.is_whitespace() && !character.is_control(),
    };
    if name.char_indices().all(is_allowed) {
        return f.write_str(if name.is_empty() { "||" } else { name });
    }
    name.char_indices().try_for_each(|(index, character)| match is_allowed((index, character)) {
        true => f.write_char(character),
        false => write_hex_escape(character, f),
    })
}

fn write_hex_escape(character: char, f: &mut Formatter) -> fmt::Result {
    write!(f, "\\x{:X};", u32::from(character))
}
