//! The error codes that a generated function can have.

use std::fmt;
use std::str::FromStr;

use kanren::{Atom, Term};

/// The symbol for each code in the statement rules.
const NAMES: [&str; 20] = [
    "E0381", "E0382", "E0384", "E0499", "E0502", "E0503", "E0505", "E0506", "E0507", "E0509",
    "E0515", "E0521", "E0594", "E0596", "E0597", "E0621", "E0713", "E0716", "lifetime", "error",
];

/// The kind of an error: one of rustc's codes, such as `E0499`, or `lifetime` for "lifetime may
/// not live long enough". `error` stands for one that only edited rules find.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Code(u8);

/// A string that names no [`Code`].
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the codes are {}", NAMES[..NAMES.len() - 1].join(", "))]
pub struct UnknownCode;

impl Code {
    /// `error`, which stands for none of rustc's in particular.
    pub(super) const OTHER: Code = Code(NAMES.len() as u8 - 1);

    /// Every code, in order.
    pub fn all() -> impl Iterator<Item = Code> {
        (0..NAMES.len() as u8).map(Code)
    }

    /// The code as a string, such as `E0499`.
    pub fn name(self) -> &'static str {
        NAMES[usize::from(self.0)]
    }

    pub(super) fn from_term(term: &Term) -> Option<Code> {
        let Atom::Symbol(name) = term.as_atom()? else { return None };
        name.parse().ok()
    }
}

/// Parsing is case-insensitive.
impl FromStr for Code {
    type Err = UnknownCode;

    fn from_str(text: &str) -> Result<Code, UnknownCode> {
        Code::all().find(|code| code.name().eq_ignore_ascii_case(text)).ok_or(UnknownCode)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
