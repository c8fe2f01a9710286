//! Reads the function `f` of a Rust file. It infers the types as rustc does, in one pass from the
//! first statement to the last, and makes each coercion explicit.

mod expression;
mod inference;
mod reader;
mod statement;

use std::sync::Arc;

use kanren::{Diagnostic, Result, Source};

use self::reader::FunctionReader;
use super::syntax::Function;
use crate::prelude::{Prelude, RustSource};

/// The function `f` of `source`, whose other items are its prelude.
pub(crate) fn parse_function(source: &Arc<Source>) -> Result<Function> {
    parse_function_over(source, None)
}

/// The function `f` of `source`, over `prelude` if one is given.
pub(crate) fn parse_function_over(
    source: &Arc<Source>,
    prelude: Option<&Prelude>,
) -> Result<Function> {
    RustSource::parse_with(source, |source| {
        let item = source.file.items.iter().find_map(|item| match item {
            syn::Item::Fn(own) if own.sig.ident == "f" => Some(own),
            _ => None,
        });
        let missing = || Diagnostic::new(format!("{} has no function `f`", source.get_name()));
        let item = item.ok_or_else(|| missing().help("give the failing function that name"))?;
        let prelude = prelude.cloned().map_or_else(|| Prelude::read(source, Some(item)), Ok)?;
        FunctionReader::new(&prelude, source).read_function(item)
    })
}
