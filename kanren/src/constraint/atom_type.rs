//! The type constraints `numbero`, `stringo` and `symbolo`.

use crate::term::Atom;

/// A type of atom to which a variable can be constrained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AtomType {
    /// `numbero`.
    Number,
    /// `stringo`.
    String,
    /// `symbolo`.
    Symbol,
}

impl AtomType {
    /// The type of `atom`. Booleans and the empty list have none.
    pub fn from_atom(atom: &Atom) -> Option<AtomType> {
        match atom {
            Atom::Int(_) => Some(AtomType::Number),
            Atom::Str(_) => Some(AtomType::String),
            Atom::Symbol(_) => Some(AtomType::Symbol),
            Atom::Bool(_) | Atom::Nil => None,
        }
    }

    pub(super) fn get_goal_name(self) -> &'static str {
        match self {
            AtomType::Number => "numbero",
            AtomType::String => "stringo",
            AtomType::Symbol => "symbolo",
        }
    }

    /// `num`, `str` or `sym`: its tag in a Scheme answer.
    pub(super) fn get_scheme_tag(self) -> &'static str {
        &self.get_goal_name()[..3]
    }
}
