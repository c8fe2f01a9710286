//! Errors and their diagnostics.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::limits::{Cutoff, Stop};
use crate::source::Span;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation did not finish.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program, the query or the data is invalid.
    #[error("{0}")]
    Invalid(Box<Diagnostic>),
    /// A limit or an interrupt ended the work early.
    #[error("{0}")]
    CutShort(#[from] Cutoff),
}

impl Error {
    /// The reason that a run stopped, if this ended it.
    pub fn to_stop(&self) -> Stop {
        match self {
            Error::Invalid(_) => Stop::Failed,
            Error::CutShort(cutoff) => Stop::CutShort(*cutoff),
        }
    }
}

/// As `Display`, because `unwrap` and `main` show this to users.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An error in a user's input: its cause, its location and a suggested fix.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// The cause.
    pub message: String,
    /// The location, if the input is a source text.
    pub span: Option<Span>,
    /// A suggested fix.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A diagnostic with this cause.
    pub fn new(message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), span: None, help: None }
    }

    /// Sets the location.
    pub fn at(self, span: &Span) -> Diagnostic {
        Diagnostic { span: Some(span.clone()), ..self }
    }

    /// Sets the suggested fix.
    pub fn help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }

    /// The message with its line and caret, in color or plain.
    pub fn render(&self, use_color: bool) -> String {
        let snippet = self.span.as_ref().map(|span| {
            Snippet::source(&span.source.text)
                .path(&span.source.name)
                .annotation(AnnotationKind::Primary.span(span.range.clone()))
        });
        let group = Group::with_title(Level::ERROR.primary_title(&self.message))
            .elements(snippet)
            .elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        let renderer = if use_color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::Invalid(Box::new(diagnostic))
    }
}

/// `1 clause`, `2 clauses`.
#[doc(hidden)]
pub fn format_count<N: fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}
