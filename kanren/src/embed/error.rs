//! Errors in converting between Rust values and terms.

use std::fmt::Display;

use crate::error::{Diagnostic, Error, Result};

/// The limit on the nesting of a Rust value, since `serde` recurses over it.
pub const MAX_DEPTH: usize = 500;

const DEPTH_MESSAGE: &str = "a Rust value cannot nest more than 500 deep";

pub(super) fn increment_depth(depth: usize) -> Result<usize> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(build_error(DEPTH_MESSAGE)) }
}

pub(super) fn is_depth_error(error: &Error) -> bool {
    matches!(error, Error::Invalid(diagnostic) if diagnostic.message == DEPTH_MESSAGE)
}

pub(super) fn build_error(message: impl Display) -> Error {
    Diagnostic::new(message.to_string()).into()
}
