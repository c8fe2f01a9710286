//! The s-expression parser. It uses an explicit stack, so data may nest to any depth.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::atom::{parse_string, parse_word};
use super::datum::{DatumKind, DatumNode, Document};
use super::lexer::{SchemeToken, tokenize};
use crate::error::{Diagnostic, Error, Result};
use crate::source::{Source, Span};

/// A prefix makes two nodes of one byte, and node indexes have 32 bits.
const MAX_SOURCE_BYTES: usize = (u32::MAX / 2) as usize;

/// The capacity of the literal interner, which is cleared when full. A table that outgrew the
/// processor's cache would cost more than the copies that it saves.
const MAX_INTERNED: usize = 3000;

/// The indexes of the two kinds that every document starts with.
const LIST: u32 = 0;
const DOTTED: u32 = 1;

pub fn parse_source(source: &Arc<Source>) -> Result<Document> {
    if source.text.len() > MAX_SOURCE_BYTES {
        return Err(Diagnostic::new(format!("`{}` is larger than 2 GiB", source.name)).into());
    }
    parse_span(&Span::new(source, 0..source.text.len()))
}

pub fn parse_span(span: &Span) -> Result<Document> {
    let (source, start) = (&span.source, span.range.start);
    let kinds = vec![DatumKind::List, DatumKind::Dotted];
    let document = Document { source: Arc::clone(source), nodes: Vec::new(), kinds };
    let mut builder =
        DocumentBuilder { document, stack: Vec::new(), interned: FxHashMap::default() };
    for (kind, bytes) in tokenize(span.text()) {
        let bytes = start + bytes.start..start + bytes.end;
        let text = &source.text[bytes.clone()];
        match kind {
            SchemeToken::Comment => {}
            SchemeToken::Open => {
                builder.open_form(OpenForm::List { item_count: 0, dot_index: None }, bytes)
            }
            SchemeToken::DatumComment => builder.open_form(OpenForm::DatumComment, bytes),
            SchemeToken::Prefix(name) => {
                builder.open_form(OpenForm::Prefix, bytes.clone());
                builder.push_atom(name, bytes);
            }
            SchemeToken::Dot => builder.accept_dot(bytes)?,
            SchemeToken::Close => builder.close_list(bytes)?,
            SchemeToken::String | SchemeToken::Word => {
                builder.push_atom(text, bytes.clone());
                builder.complete_datum(bytes.end);
            }
            SchemeToken::Unclosed => {
                let start = bytes.start..bytes.start + text.ceil_char_boundary(1);
                return Err(builder.build_error(start, "this is never closed"));
            }
        }
    }
    builder.finish()
}

struct DocumentBuilder<'a> {
    document: Document,
    /// The index of each incomplete node, outermost first.
    stack: Vec<(usize, OpenForm)>,
    /// The kind index of each recent word and string.
    interned: FxHashMap<&'a str, u32>,
}

#[derive(PartialEq)]
enum OpenForm {
    List { item_count: usize, dot_index: Option<usize> },
    Prefix,
    DatumComment,
}

impl<'a> DocumentBuilder<'a> {
    fn push_node(&mut self, kind_index: u32, bytes: Range<usize>) {
        let end = self.document.nodes.len() as u32 + 1;
        let bytes = bytes.start as u32..bytes.end as u32;
        self.document.nodes.push(DatumNode { kind: kind_index, bytes, end });
    }

    fn open_form(&mut self, form: OpenForm, bytes: Range<usize>) {
        self.stack.push((self.document.nodes.len(), form));
        self.push_node(LIST, bytes);
    }

    fn push_atom(&mut self, text: &'a str, bytes: Range<usize>) {
        if self.interned.len() == MAX_INTERNED {
            self.interned.clear();
        }
        let kinds = &mut self.document.kinds;
        let kind_index = *self.interned.entry(text).or_insert_with(|| {
            let atom = if text.starts_with('"') { parse_string(text) } else { parse_word(text) };
            kinds.push(atom.map_or_else(DatumKind::Unsupported, DatumKind::Atom));
            kinds.len() as u32 - 1
        });
        self.push_node(kind_index, bytes);
    }

    fn accept_dot(&mut self, bytes: Range<usize>) -> Result<()> {
        match self.stack.last_mut() {
            Some((index, OpenForm::List { item_count: count @ 1.., dot_index: dot @ None })) => {
                *dot = Some(*count);
                self.document.nodes[*index].kind = DOTTED;
                Ok(())
            }
            _ => Err(self.build_error(bytes, "a dot belongs just before the tail of a list")),
        }
    }

    fn close_list(&mut self, bytes: Range<usize>) -> Result<()> {
        let (index, item_count, dot_index) = match self.stack.pop() {
            Some((index, OpenForm::List { item_count, dot_index })) => {
                (index, item_count, dot_index)
            }
            Some(_) => return Err(self.build_error(bytes, "expected a datum before this bracket")),
            None => return Err(self.build_error(bytes, "this bracket closes nothing")),
        };
        let text = self.document.source.text.as_bytes();
        let opening = text[self.document.nodes[index].bytes.start as usize];
        let expected = if opening == b'(' { ')' } else { ']' };
        if char::from(text[bytes.start]) != expected {
            let line = self.document.get_datum(index).span().line();
            let message = format!("expected `{expected}`, to close the bracket on line {line}");
            return Err(self.build_error(bytes, &message));
        }
        if dot_index.is_some_and(|dot| item_count != dot + 1) {
            return Err(self.build_error(bytes, "exactly one datum must follow a dot"));
        }
        self.end_node(index, bytes.end);
        self.complete_datum(bytes.end);
        Ok(())
    }

    fn end_node(&mut self, index: usize, byte: usize) {
        self.document.nodes[index].end = self.document.nodes.len() as u32;
        self.document.nodes[index].bytes.end = byte as u32;
    }

    /// Passes the datum that ends at `byte` to the enclosing prefixes, `#;` or list.
    fn complete_datum(&mut self, byte: usize) {
        while let Some((index, _)) = self.stack.pop_if(|(_, form)| *form == OpenForm::Prefix) {
            self.end_node(index, byte);
        }
        if let Some((index, _)) = self.stack.pop_if(|(_, form)| *form == OpenForm::DatumComment) {
            self.document.nodes.truncate(index);
        } else if let Some((_, OpenForm::List { item_count, .. })) = self.stack.last_mut() {
            *item_count += 1;
        }
    }

    fn finish(self) -> Result<Document> {
        let Some((index, form)) = self.stack.last() else { return Ok(self.document) };
        let message = match form {
            OpenForm::List { .. } => "this bracket is never closed",
            OpenForm::Prefix | OpenForm::DatumComment => "expected a datum after this",
        };
        Err(self.document.get_datum(*index).build_error(message).into())
    }

    fn build_error(&self, bytes: Range<usize>, message: &str) -> Error {
        Diagnostic::new(message).at(&Span::new(&self.document.source, bytes)).into()
    }
}
