//! The `.kr` reader: a lexer, a recursive-descent parser and a linker.
//!
//! The parser builds IR directly, with no syntax tree. A file and its includes form a translation
//! unit, whose calls the linker resolves afterwards, so a call may precede its definition.

mod directives;
mod goals;
pub(super) mod lexer;
mod link;
mod parser;
mod souffle;
mod statements;
mod terms;
mod unit;
mod variables;

use std::sync::Arc;

pub use souffle::is_souffle_file;
pub(crate) use unit::{ReadMode, RustBindings};

use super::files::{Files, IncludeStack};
use crate::error::Result;
use crate::program::Program;
use crate::source::Source;
use crate::term::Term;
use lexer::TokenKind;
use link::{LinkedUnit, link_unit};
use parser::KrParser;
use unit::TranslationUnit;

/// Reads `source` and its includes into `program`.
pub(crate) fn read(
    program: &mut Program,
    source: &Arc<Source>,
    files: &dyn Files,
    mode: ReadMode,
    bindings: RustBindings,
) -> Result<LinkedUnit> {
    let mut unit = TranslationUnit { bindings, ..TranslationUnit::default() };
    let includes = &mut IncludeStack::new(files, source);
    KrParser::new(source, &mut unit, mode).parse_statements(includes)?;
    link_unit(program, unit, mode)
}

/// Parses one term. Its variables are numbered by first occurrence.
///
/// ```
/// use kanren::{Term, read};
///
/// assert_eq!(read::parse_term("[1, 'tea]")?, Term::list([1.into(), Term::symbol("tea")]));
/// # Ok::<(), kanren::Error>(())
/// ```
///
/// # Errors
/// If `text` is not exactly one term, or contains arithmetic.
pub fn parse_term(text: &str) -> Result<Term> {
    let (source, mut unit) = (Source::new("<term>", text), TranslationUnit::default());
    let mut parser = KrParser::new(&source, &mut unit, ReadMode::File);
    let term = parser.parse_term()?;
    parser.expect(TokenKind::End, "the end of the term")?;
    if !parser.arithmetic.is_empty() {
        return parser.fail(0..parser.previous.end, "arithmetic is not a term");
    }
    Ok(term)
}
