//! Terms and answers as JSON.

use std::fmt::{self, Display, Formatter, Write};

use itertools::Itertools;

use super::answer::NamedAnswer;
use super::events::{PrintEvent, emit_events, find_list_end};
use crate::constraint::{Residual, ResidualGoal};
use crate::term::{Atom, Term, TermRef};

/// A term, or a [`NamedAnswer`], as JSON on one line.
///
/// | Term | JSON |
/// |---|---|
/// | `1`, `"a"`, `#t`, `[1, 2]` | `1`, `"a"`, `true`, `[1,2]` |
/// | `'tea` | `{"symbol":"tea"}` |
/// | `_0` | `{"var":0}` |
/// | `[1 \| _0]` | `{"items":[1],"tail":{"var":0}}` |
/// | `f(1)` | `{"compound":"f","arguments":[1]}` |
///
/// An answer is an object from variable to value. Any constraints are listed under
/// `"$constraints"`, each as `{"goal":"=/=","arguments":[…]}`.
#[derive(Clone, Copy)]
pub struct Json<T>(pub T);

impl Display for Json<TermRef<'_>> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let is_proper = |list| find_list_end(list).as_atom() == Some(&Atom::Nil);
        emit_events(self.0, usize::MAX, |event| match event {
            PrintEvent::Atom(Atom::Int(number)) => write!(f, "{number}"),
            PrintEvent::Atom(Atom::Bool(boolean)) => write!(f, "{boolean}"),
            PrintEvent::Atom(Atom::Str(text)) => write!(f, "{}", to_json(text)),
            PrintEvent::Atom(Atom::Symbol(name)) => write!(f, r#"{{"symbol":{}}}"#, to_json(name)),
            PrintEvent::Atom(Atom::Nil) => f.write_str("[]"),
            PrintEvent::Var(var) => write!(f, r#"{{"var":{}}}"#, var.0),
            PrintEvent::OpenList(list) if is_proper(list) => f.write_char('['),
            PrintEvent::OpenList(_) => f.write_str(r#"{"items":["#),
            PrintEvent::Argument(0) => Ok(()),
            PrintEvent::NextItem | PrintEvent::Argument(_) => f.write_char(','),
            PrintEvent::Tail => f.write_str(r#"],"tail":"#),
            PrintEvent::CloseList => f.write_char(']'),
            PrintEvent::CloseTail => f.write_char('}'),
            PrintEvent::OpenCompound(name) => {
                write!(f, r#"{{"compound":{},"arguments":["#, to_json(name))
            }
            PrintEvent::CloseCompound => f.write_str("]}"),
            PrintEvent::Omitted | PrintEvent::OmittedItems(_) => f.write_str("null"),
        })
    }
}

impl Display for Json<NamedAnswer<'_>> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.with_members(&[]))
    }
}

impl<'a> Json<NamedAnswer<'a>> {
    /// The answer's object with extra `members`, each a key and its value as JSON text.
    pub fn with_members(self, members: &'a [(&'a str, &'a dyn Display)]) -> impl Display {
        fmt::from_fn(move |f| {
            f.write_char('{')?;
            let mut separator = "";
            let mut write_member = |key: &str, value: &dyn Display| {
                write!(f, "{}{}:{value}", std::mem::replace(&mut separator, ","), to_json(key))
            };
            for (name, value) in self.0.list_bindings() {
                write_member(name, &Json(value.as_ref()))?;
            }
            if let constraints @ [_, ..] = &self.0.answer.constraints[..] {
                let mut var_count = self.0.answer.count_vars();
                let items = constraints
                    .iter()
                    .map(|item| format_constraint(item, &mut var_count))
                    .format(",");
                write_member("$constraints", &format_args!("[{items}]"))?;
            }
            members.iter().try_for_each(|(key, value)| write_member(key, value))?;
            f.write_char('}')
        })
    }
}

/// An object for each operator of `constraint`. New variables are numbered from `var_count`.
fn format_constraint(constraint: &Residual, var_count: &mut u32) -> String {
    let is_negation = matches!(constraint, Residual::Delayed(ResidualGoal::Not(_), _));
    let format_goal = |(name, arguments): (&str, Vec<Term>)| {
        let goal = format!("{}{name}", if is_negation { "!" } else { "" });
        let arguments = Term::list(arguments);
        format!(r#"{{"goal":{},"arguments":{}}}"#, to_json(&goal), Json(arguments.as_ref()))
    };
    constraint.flatten(var_count).into_iter().map(format_goal).join(",")
}

fn to_json(text: &str) -> serde_json::Value {
    text.into()
}
