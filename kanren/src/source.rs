//! Source texts, and spans in them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A text that was read, with its name for diagnostics.
#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// A path, or a placeholder such as `<input>`.
    pub name: String,
    /// The whole text.
    pub text: String,
    layer: Option<u8>,
}

impl Source {
    /// A source that spans can share.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        Arc::new(Source { name: name.into(), text: text.into(), layer: None })
    }

    /// A source that is part of the application. A user's file shadows its relations, where it would
    /// add to those of another user's file.
    pub fn new_built_in(name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        Source::new_in_layer(name, text, 0)
    }

    /// A built-in source whose clauses carry `layer`, a tag that the application interprets.
    pub fn new_in_layer(
        name: impl Into<String>,
        text: impl Into<String>,
        layer: u8,
    ) -> Arc<Source> {
        Arc::new(Source { name: name.into(), text: text.into(), layer: Some(layer) })
    }

    /// Whether it is part of the application.
    pub fn is_built_in(&self) -> bool {
        self.layer.is_some()
    }

    /// The tag of a built-in source.
    pub fn layer(&self) -> Option<u8> {
        self.layer
    }
}

/// A byte range of a source. It displays as `FILE:LINE`.
#[derive(Clone, PartialEq, Eq)]
pub struct Span {
    /// The text that it lies in.
    pub source: Arc<Source>,
    /// Its bytes.
    pub range: Range<usize>,
}

impl Span {
    /// The bytes `range` of `source`.
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Span {
        Span { source: Arc::clone(source), range }
    }

    /// The text that it covers.
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// The line on which it starts, from 1.
    pub fn line(&self) -> usize {
        let before = &self.source.text.as_bytes()[..self.range.start];
        memchr::memchr_iter(b'\n', before).count() + 1
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
