//! Parses a Rust file with `syn`, and locates errors in it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use kanren::{Diagnostic, Error, Result, Source, Span};
use syn::spanned::Spanned;

const MAX_SOURCE_BYTES: usize = 256 << 10;

/// `syn` can recurse once for each byte of its input. Only the pages that it uses get allocated.
const STACK_BYTES_PER_BYTE: usize = 32 << 10;
const STACK_BYTES: RangeInclusive<usize> = 8 << 20..=2 << 30;

/// A source file and its syntax tree.
pub(crate) struct RustSource {
    source: Arc<Source>,
    pub file: syn::File,
}

impl RustSource {
    /// Calls `read` on the parsed `source`, on a thread with a large stack.
    pub fn parse_with<T: Send>(
        source: &Arc<Source>,
        read: impl FnOnce(&RustSource) -> Result<T> + Send,
    ) -> Result<T> {
        if source.text.len() > MAX_SOURCE_BYTES {
            let message = format!("{} is larger than {} KiB", source.name, MAX_SOURCE_BYTES >> 10);
            return Err(Diagnostic::new(message)
                .help("keep only the items that are needed")
                .into());
        }
        let parse = || match syn::parse_str(&source.text) {
            Ok(file) => read(&RustSource { source: Arc::clone(source), file }),
            Err(error) => {
                let span = Span::new(source, error.span().byte_range());
                let is_lexical = source.text.parse::<proc_macro2::TokenStream>().is_err();
                let message = if is_lexical {
                    "an unbalanced delimiter, or an invalid token".into()
                } else {
                    error.to_string()
                };
                Err(Diagnostic::new(message).at(&span).into())
            }
        };
        std::thread::scope(|scope| {
            let stack_bytes = source.text.len().saturating_mul(STACK_BYTES_PER_BYTE);
            let builder = std::thread::Builder::new()
                .stack_size(stack_bytes.clamp(*STACK_BYTES.start(), *STACK_BYTES.end()));
            let thread = builder.spawn_scoped(scope, parse);
            let thread = thread
                .map_err(|cause| Diagnostic::new(format!("cannot start the parser: {cause}")))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    pub fn get_name(&self) -> &str {
        &self.source.name
    }

    /// The text of `node`, with Unix line ends.
    pub fn get_text(&self, node: &impl Spanned) -> String {
        self.source.text[node.span().byte_range()].replace("\r\n", "\n")
    }

    pub fn describe(&self, node: &impl Spanned, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(&Span::new(&self.source, node.span().byte_range()))
    }

    /// The error for `node`, which is a `construct` that the language lacks.
    pub fn refuse(&self, node: &impl Spanned, construct: &str) -> Error {
        self.describe(node, format!("{construct} is outside the supported subset of Rust")).into()
    }
}
