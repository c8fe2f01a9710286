//! Soufflé's built-in functors, which a `.dl` file must reject rather than read as data.

use crate::error::{Diagnostic, Error};
use crate::source::Span;

/// Whether Soufflé's functors are reserved in the file at `path`, when it is loaded directly.
#[doc(hidden)]
pub fn is_souffle_file(path: &str) -> bool {
    has_extension(path, "dl")
}

pub(super) fn has_extension(path: &str, expected: &str) -> bool {
    let extension = std::path::Path::new(path).extension();
    extension.is_some_and(|extension| extension.eq_ignore_ascii_case(expected))
}

/// The functor that `name` denotes in a term, if any. `is_applied` is whether `(` follows it.
pub(super) fn find_functor(name: &str, is_applied: bool) -> Option<&str> {
    // The lexer reads `n-strlen(` as one hyphenated name.
    let last_word = name.rsplit('-').next()?;
    let is_functor = match last_word {
        "as" | "autoinc" | "bnot" | "cat" | "lnot" | "max" | "min" | "ord" | "range" => is_applied,
        "recursive_iteration_cnt" | "strlen" | "substr" => is_applied,
        "to_float" | "to_number" | "to_string" | "to_unsigned" => is_applied,
        "nil" | "__FILE__" | "__INCL__" | "__LINE__" => !is_applied,
        _ => false,
    };
    is_functor.then_some(last_word)
}

/// The infix functor `next`, or the aggregate or negation `previous`, behind a syntax error.
pub(super) fn find_misparsed_functor<'a>(previous: &'a str, next: &'a str) -> Option<&'a str> {
    const INFIX: [&str; 12] =
        ["band", "bor", "bshl", "bshr", "bshru", "bxor", "land", "lor", "lxor", "^", "/", "%"];
    const PREFIX: [&str; 7] = ["count", "max", "mean", "min", "sum", "bnot", "lnot"];
    INFIX.contains(&next).then_some(next).or(PREFIX.contains(&previous).then_some(previous))
}

pub(super) fn describe_functor(name: &str, span: &Span) -> Error {
    let help =
        "write it as a relation; if the name is meant as data, rename it or use a `.kr` file";
    Diagnostic::new(format!("Soufflé's `{name}` is not supported")).at(span).help(help).into()
}
