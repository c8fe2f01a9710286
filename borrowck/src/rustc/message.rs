//! A diagnostic in rustc's data model, rendered in rustc's human, short and JSON formats.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use itertools::Itertools;
use kanren::Span;
use serde_json::{Value, json};

use super::source_map::{Position, get_enclosing_lines};

/// A diagnostic in the style of rustc's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// What produced it.
    pub origin: Origin,
    /// rustc's error code, such as `E0506`.
    pub code: Option<String>,
    /// The error in one line.
    pub title: String,
    /// The labelled spans, the primary one first. A directory of facts has none.
    pub labels: Vec<Label>,
    /// The body, file or directory that it is about. It is printed if there is no label.
    pub subject: String,
    /// The notes that follow the source.
    pub notes: Vec<String>,
    /// The derivation of the error, if it was requested.
    pub proof: Option<String>,
}

/// The source of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The rules found an error.
    Rules,
    /// rustc found an error that the facts do not show.
    Rustc,
    /// rustc and the NLL rules found an error, and the selected rules did not. This is only a note.
    AcceptedByRules,
    /// Some code could not be checked.
    Unchecked,
    /// A crate could not be checked, because rustc rejects one that it depends on.
    Blocked,
    /// A body could not be checked, because rustc skips it after an error.
    Skipped,
    /// The selected rules and the NLL rules found an error in a body that rustc accepts, so the facts
    /// are imprecise. This is only a note.
    FalsePositive,
}

/// An annotation on a span of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The annotated span.
    pub span: Span,
    /// The annotation, which may be empty.
    pub text: String,
}

impl Message {
    pub(crate) fn new(origin: Origin, title: impl Into<String>) -> Message {
        let (labels, subject, notes) = Default::default();
        Message { origin, code: None, title: title.into(), labels, subject, notes, proof: None }
    }

    pub(crate) fn new_unchecked(subject: impl ToString, title: impl Into<String>) -> Message {
        Message { subject: subject.to_string(), ..Message::new(Origin::Unchecked, title) }
    }

    /// Appends a label, unless `span` is `None` or the message has an equal label.
    pub(crate) fn with_label(mut self, span: Option<Span>, text: impl Into<String>) -> Message {
        let label = span.map(|span| Label { span, text: text.into() });
        self.labels.extend(label.filter(|label| !self.labels.contains(label)));
        self
    }

    pub(crate) fn with_note(mut self, note: impl Into<String>) -> Message {
        self.notes.push(note.into());
        self
    }

    /// Whether it fails the check.
    pub fn is_error(&self) -> bool {
        !matches!(self.origin, Origin::AcceptedByRules | Origin::FalsePositive)
    }

    /// The span of the first label.
    pub fn get_primary_span(&self) -> Option<&Span> {
        self.labels.first().map(|label| &label.span)
    }

    /// `FILE:LINE:COLUMN` of the primary span, or else the subject.
    pub fn format_location(&self) -> String {
        let Some(span) = self.get_primary_span() else { return self.subject.clone() };
        let start = Position::from_offset(&span.source, span.range.start);
        format!("{}:{}:{}", span.source.name, start.line, start.column)
    }

    /// One line: `FILE:LINE:COLUMN: error[E0506]: title`.
    pub fn render_short(&self) -> String {
        let code = self.get_error_code().map(|code| format!("[{code}]")).unwrap_or_default();
        let title = self.format_title().replace('\n', " ");
        format!("{}: {}{code}: {title}", self.format_location(), self.get_level())
    }

    /// The message with its source lines, followed by any proof.
    pub fn render(&self, use_color: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::NOTE };
        let mut title = level.primary_title(self.format_title());
        if let Some(code) = self.get_error_code() {
            title = title.id(code);
        }
        let subject = annotate_snippets::Origin::path(&self.subject);
        let group = Group::with_title(title)
            .elements(self.labels.is_empty().then_some(subject))
            .elements(self.build_snippets())
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)));
        let renderer = if use_color { Renderer::styled() } else { Renderer::plain() };
        let text = renderer.render(&[group]);
        std::iter::once(&*text).chain(self.proof.as_deref().map(str::trim_end)).join("\n")
    }

    /// The message in the format of `rustc --error-format json`. A proof is its last note.
    pub fn to_json(&self) -> Value {
        let spans = self.labels.iter().enumerate().map(|(index, label)| label.to_json(index == 0));
        let subject = self.labels.is_empty().then(|| format!("in {}", self.subject));
        let notes = subject.iter().chain(&self.notes).chain(&self.proof).map(|note| {
            json!({"message": note, "code": null, "level": "note", "spans": [], "children": [], "rendered": null})
        });
        json!({
            "$message_type": "diagnostic",
            "message": self.format_title(),
            "code": self.get_error_code().map(|code| json!({"code": code, "explanation": null})),
            "level": self.get_level(),
            "spans": spans.collect_vec(),
            "children": notes.collect_vec(),
            "rendered": self.render(false) + "\n",
        })
    }

    /// Whether a label overlaps `span` or is adjacent to it.
    pub(crate) fn has_label_at(&self, span: &Span) -> bool {
        self.labels.iter().any(|Label { span: Span { source, range }, .. }| {
            let is_touching = range.start <= span.range.end && span.range.start <= range.end;
            is_touching && source.name == span.source.name
        })
    }

    fn get_level(&self) -> &'static str {
        if self.is_error() { "error" } else { "note" }
    }

    fn get_error_code(&self) -> Option<&str> {
        self.code.as_deref().filter(|_| self.is_error())
    }

    fn format_title(&self) -> String {
        let Message { title, code, .. } = self;
        match self.origin {
            Origin::Rustc => format!("{title} (reported by rustc)"),
            Origin::AcceptedByRules => {
                let code = code.as_ref().map(|code| format!(" with {code}")).unwrap_or_default();
                format!("these rules accept what rustc rejects{code}: {title}")
            }
            Origin::FalsePositive => {
                format!("rustc accepts this, although its facts show an error: {title}")
            }
            _ => title.clone(),
        }
    }

    /// One snippet for each file, that of the primary label first.
    fn build_snippets(&self) -> impl Iterator<Item = Snippet<'_, Annotation<'_>>> {
        let sources = self.labels.iter().map(|label| &label.span.source);
        sources.unique_by(|source| &source.name).map(|source| {
            let labels = self.labels.iter().enumerate();
            let labels = labels.filter(|(_, label)| label.span.source.name == source.name);
            // The renderer scans its whole input, so it gets only the lines between the labels.
            let ranges = labels.clone().map(|(_, label)| &label.span.range);
            let lines = get_enclosing_lines(source, ranges);
            let offset = lines.range.start;
            let annotations = labels.map(|(index, Label { span, text })| {
                let kind =
                    if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                let range = span.range.start - offset..span.range.end - offset;
                kind.span(range).label(Some(text).filter(|text| !text.is_empty()))
            });
            let snippet = Snippet::source(&source.text[lines.range.clone()]);
            snippet.line_start(lines.line()).path(&source.name).annotations(annotations)
        })
    }
}

impl Label {
    fn to_json(&self, is_primary: bool) -> Value {
        let Span { source, range } = &self.span;
        let [start, end] = [range.start, range.end].map(|byte| Position::from_offset(source, byte));
        let lines = get_enclosing_lines(source, [range]);
        let lines = lines.text().lines().zip(start.line..).map(|(text, line)| {
            let first = if line == start.line { start.column } else { 1 };
            let last = if line == end.line { end.column } else { text.chars().count() + 1 };
            json!({"text": text, "highlight_start": first, "highlight_end": last})
        });
        json!({
            "file_name": source.name,
            "byte_start": range.start,
            "byte_end": range.end,
            "line_start": start.line,
            "line_end": end.line,
            "column_start": start.column,
            "column_end": end.column,
            "is_primary": is_primary,
            "text": lines.collect_vec(),
            "label": Some(&self.text).filter(|text| !text.is_empty()),
            "suggested_replacement": null,
            "suggestion_applicability": null,
            "expansion": null,
        })
    }
}
