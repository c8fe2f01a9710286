//! Parsing and classifying the errors in rustc's JSON output.

use cargo_metadata::CompilerMessage;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::process::ProcessOutput;
use super::source_map::Position;
use super::{Label, Message, Origin, SourceMap, SourceRange};

/// The codes that rustc's borrow check can emit.
const BORROW_CODES: [&str; 37] = [
    "E0308", "E0309", "E0310", "E0311", "E0373", "E0381", "E0382", "E0384", "E0477", "E0478",
    "E0491", "E0499", "E0500", "E0501", "E0502", "E0503", "E0505", "E0506", "E0507", "E0508",
    "E0509", "E0510", "E0515", "E0521", "E0524", "E0594", "E0596", "E0597", "E0621", "E0625",
    "E0626", "E0700", "E0712", "E0713", "E0716", "E0161", "E0792",
];

/// Those of them that the subset relation cannot affect: moves, mutability and bounds on types.
const SUBSET_INDEPENDENT_CODES: [&str; 11] = [
    "E0309", "E0310", "E0311", "E0381", "E0382", "E0384", "E0507", "E0508", "E0509", "E0594",
    "E0596",
];

/// The title of a borrow error without a code has one of these, and that of a syntax error has none.
const BORROW_PHRASES: [&str; 8] = [
    "live long enough",
    "not general enough",
    "higher-ranked",
    "lifetime bound not satisfied",
    "captured variable cannot escape",
    "cannot borrow value",
    "borrow of moved value",
    "cannot move out of value",
];

/// The prefixes of the errors that only summarize other errors.
const SUMMARY_PREFIXES: [&str; 2] = ["aborting due to", "one or more lifetime errors were found"];

pub fn may_be_borrow_error(error: &Message) -> bool {
    match error.code.as_deref() {
        Some(code) => BORROW_CODES.contains(&code),
        None => BORROW_PHRASES.iter().any(|phrase| error.title.contains(phrase)),
    }
}

/// Whether one mode of rustc's borrow check may accept what another reports as `error`.
pub fn may_depend_on_subsets(error: &Message) -> bool {
    error.code.as_deref().is_none_or(|code| !SUBSET_INDEPENDENT_CODES.contains(&code))
}

/// The first line of the tool's `output` is appended to `title`, and the other lines become notes.
pub fn describe_tool_failure(subject: &str, title: &str, output: &str) -> Message {
    let (first, rest) = output.split_once('\n').unwrap_or((output, ""));
    let title = format!("{title}: {}", first.trim_start_matches("error: "));
    let notes = rest.lines().map(|line| line.trim().into()).collect();
    Message { notes, ..Message::new_unchecked(subject, title) }
}

impl ProcessOutput {
    /// rustc prints errors on standard error. cargo wraps them, and prints them on standard output.
    pub fn parse_errors(&self) -> impl Iterator<Item = Diagnostic> {
        let unwrapped = self.stderr.lines().filter_map(|line| serde_json::from_str(line).ok());
        unwrapped.filter(is_error).chain(self.parse_cargo_errors().map(|error| error.message))
    }

    fn parse_cargo_errors(&self) -> impl Iterator<Item = CompilerMessage> {
        let records = self.stdout.lines().filter_map(|line| serde_json::from_str(line).ok());
        records.filter(|record: &CompilerMessage| is_error(&record.message))
    }

    /// The errors that differ in code or primary span from all the `known` ones.
    pub fn find_new_errors(&self, known: &[Message], source_map: &SourceMap) -> Vec<Message> {
        let get_key = |error: &Message| {
            (error.format_location(), error.code.clone().unwrap_or_else(|| error.title.clone()))
        };
        let known_keys: FxHashSet<_> = known.iter().map(get_key).collect();
        let errors = self.parse_errors().map(|error| convert_error(error, source_map));
        errors.filter(|error| !known_keys.contains(&get_key(error))).collect()
    }

    /// The first error that cargo reports. Its subject is the name of the crate that has it.
    pub fn find_first_cargo_error(&self, source_map: &SourceMap) -> Option<Message> {
        let CompilerMessage { target, message, .. } = self.parse_cargo_errors().next()?;
        Some(Message { subject: target.name, ..convert_error(message, source_map) })
    }

    /// The tool's output, if it panicked or failed without reporting an error in the source.
    pub fn describe_crash(&self) -> Option<String> {
        if self.status.success() {
            return None;
        }
        let lines = self.stderr.lines().filter(|line| !line.starts_with('{') && !line.is_empty());
        let mut panic = lines.clone().skip_while(|line| !line.contains("panicked at")).peekable();
        if panic.peek().is_some() {
            return Some(panic.take(2).join("\n"));
        }
        let output = lines.map(str::trim_end).chain([&*self.status.to_string()]).join("\n");
        self.parse_errors().next().is_none().then_some(output)
    }
}

fn is_error(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.level, DiagnosticLevel::Error | DiagnosticLevel::Ice)
        && !SUMMARY_PREFIXES.iter().any(|prefix| diagnostic.message.starts_with(prefix))
}

fn convert_error(mut error: Diagnostic, source_map: &SourceMap) -> Message {
    error.spans.sort_by_key(|span| !span.is_primary);
    let labels = error.spans.iter().filter_map(|span| {
        let text = span.label.clone().unwrap_or_default();
        let mut call_sites =
            std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span));
        Some(Label { span: call_sites.find_map(|span| source_map.get_span(&span.into()))?, text })
    });
    Message {
        code: error.code.map(|code| code.code),
        labels: labels.collect(),
        notes: error.children.iter().map(format_note).collect(),
        ..Message::new(Origin::Rustc, error.message)
    }
}

/// A subdiagnostic as one line, with its position and any one-line replacement that it suggests.
fn format_note(child: &Diagnostic) -> String {
    let Some(span) = child.spans.first() else { return child.message.clone() };
    let suggestion = span.suggested_replacement.as_deref().map(str::trim);
    let suggestion = suggestion.filter(|text| child.spans.len() == 1 && text.lines().count() == 1);
    let suggestion = suggestion.map(|text| format!(": `{text}`")).unwrap_or_default();
    format!("{}{suggestion} (at {})", child.message, SourceRange::from(span))
}

impl From<&DiagnosticSpan> for SourceRange {
    fn from(span: &DiagnosticSpan) -> SourceRange {
        let start = Position { line: span.line_start, column: span.column_start };
        let end = Position { line: span.line_end, column: span.column_end };
        SourceRange { file: span.file_name.as_str().into(), start, end }
    }
}
