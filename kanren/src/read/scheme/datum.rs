//! S-expressions, stored in a flat arena so that no pass recurses over them.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use crate::error::{Diagnostic, Error, Result};
use crate::source::{Source, Span};
use crate::term::{Atom, Name};

/// The forms of one source, as nodes in prefix order.
pub struct Document {
    pub source: Arc<Source>,
    pub nodes: Vec<DatumNode>,
    /// Interned, which keeps the nodes small.
    pub kinds: Vec<DatumKind>,
}

pub struct DatumNode {
    /// An index into [`Document::kinds`].
    pub kind: u32,
    pub bytes: Range<u32>,
    /// The index just past this node's descendants.
    pub end: u32,
}

pub enum DatumKind {
    Atom(Atom),
    List,
    /// A list whose last item is its tail.
    Dotted,
    /// A literal that has no term, with the reason. It is an error only where it is used.
    Unsupported(&'static str),
}

/// A reference to one s-expression in a document.
#[derive(Clone, Copy)]
pub struct Datum<'a> {
    document: &'a Document,
    pub index: usize,
}

impl Document {
    /// The top-level forms.
    pub fn forms(&self) -> impl Iterator<Item = Datum<'_>> {
        self.siblings(0..self.nodes.len())
    }

    pub fn get_datum(&self, index: usize) -> Datum<'_> {
        Datum { document: self, index }
    }

    fn siblings(&self, mut indexes: Range<usize>) -> impl Iterator<Item = Datum<'_>> {
        std::iter::from_fn(move || {
            let index = indexes.next()?;
            indexes.start = self.nodes[index].end as usize;
            Some(self.get_datum(index))
        })
    }
}

impl<'a> Datum<'a> {
    fn get_node(self) -> &'a DatumNode {
        &self.document.nodes[self.index]
    }

    pub fn kind(self) -> &'a DatumKind {
        &self.document.kinds[self.get_node().kind as usize]
    }

    pub fn span(self) -> Span {
        let Range { start, end } = self.get_node().bytes;
        Span::new(&self.document.source, start as usize..end as usize)
    }

    /// The comment on the lines just above, as one paragraph.
    pub fn get_doc_comment(self) -> Option<Name> {
        let before = self.document.source.text[..self.span().range.start].strip_suffix('\n')?;
        let lines = before.rsplit('\n').map_while(|line| line.strip_prefix(';'));
        let mut lines: Vec<&str> = lines.map(|line| line.trim_start_matches(';').trim()).collect();
        lines.reverse();
        (!lines.is_empty()).then(|| lines.join(" ").into())
    }

    /// The items of a list, and then its tail if it is dotted.
    pub fn children(self) -> impl Iterator<Item = Datum<'a>> {
        self.document.siblings(self.index + 1..self.get_node().end as usize)
    }

    /// The last item of a list, or else the datum itself.
    pub fn get_last_child(self) -> Datum<'a> {
        self.children().last().unwrap_or(self)
    }

    /// This datum and all those inside it, in prefix order.
    pub fn descendants(self) -> impl Iterator<Item = Datum<'a>> {
        (self.index..self.get_node().end as usize).map(|index| self.document.get_datum(index))
    }

    pub fn as_symbol(self) -> Option<&'a Name> {
        match self.kind() {
            DatumKind::Atom(Atom::Symbol(name)) => Some(name),
            _ => None,
        }
    }

    pub fn as_list(self) -> Option<Vec<Datum<'a>>> {
        matches!(self.kind(), DatumKind::List).then(|| self.children().collect())
    }

    /// The symbol that a proper list starts with.
    pub fn get_operator(self) -> Option<&'a Name> {
        self.children().next().filter(|_| matches!(self.kind(), DatumKind::List))?.as_symbol()
    }

    pub fn get_keyword(self) -> Option<&'a str> {
        self.get_operator().map(Name::as_str)
    }

    /// The items of a list after the first.
    pub fn get_operands(self) -> Vec<Datum<'a>> {
        self.children().skip(1).collect()
    }

    /// The `x` of `(keyword x)`.
    pub fn match_operand(self, keyword: &str) -> Option<Datum<'a>> {
        self.match_operands(keyword).map(|[operand]| operand)
    }

    /// The operands of `(keyword …)`, if there are exactly `N`.
    pub fn match_operands<const N: usize>(self, keyword: &str) -> Option<[Datum<'a>; N]> {
        self.get_keyword().filter(|&actual| actual == keyword)?;
        self.children().skip(1).collect_array()
    }

    /// The expression in tail position: this one, or the last of its innermost `let`.
    pub fn get_tail_expression(mut self) -> Datum<'a> {
        while let Some("let" | "let*" | "letrec") = self.get_keyword() {
            self = self.get_last_child();
        }
        self
    }

    pub fn expect_symbol(self) -> Result<&'a Name> {
        self.as_symbol().ok_or_else(|| self.describe_expected("a name"))
    }

    pub fn expect_list(self, expected: &str) -> Result<Vec<Datum<'a>>> {
        self.as_list().ok_or_else(|| self.describe_expected(expected))
    }

    pub fn build_error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(&self.span())
    }

    pub fn describe_expected(self, expected: &str) -> Error {
        self.build_error(format!("expected {expected}")).into()
    }
}
