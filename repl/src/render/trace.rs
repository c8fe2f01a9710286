//! Search events as lines of text.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use kanren::print::Kr;
use kanren::search::{Event, Lane, Observer, Reorder};
use kanren::{Source, Term};

use crate::output::DIM;

/// The widths of a lane's name and a step's number add up to this, so that the columns line up.
const STEP_END_COLUMN: usize = 13;

/// Prints each event with its lane and its step number.
pub struct TracePrinter<W> {
    writer: W,
    has_color: bool,
    /// Caches the `FILE:LINE` of each call by source and offset, because counting lines is slow.
    locations: HashMap<(*const Source, usize), String>,
}

impl<W: Write> TracePrinter<W> {
    pub fn new(writer: W, has_color: bool) -> TracePrinter<W> {
        TracePrinter { writer, has_color, locations: HashMap::new() }
    }

    pub fn print_event(&mut self, lane: Lane, event: &Event) {
        let resolve_style = |style: Style| if self.has_color { style } else { Style::new() };
        let dim = resolve_style(DIM);
        let (node, color, kind, text) = match event {
            Event::Call { node, parent, call } => {
                let key = (Arc::as_ptr(&call.span.source), call.span.range.start);
                let location = self.locations.entry(key).or_insert_with(|| call.span.to_string());
                let text = format!("{call:.16}  {dim}after {}, at {location}{dim:#}", parent.0);
                (node, AnsiColor::Cyan, "call", text)
            }
            Event::Fail(node) => (node, AnsiColor::Red, "fail", String::new()),
            Event::Answer(node, terms) => (node, AnsiColor::Green, "answer", format_values(terms)),
            Event::Reorder(node, reorder) => {
                let (reason, selected) = (format_postponement(reorder), &reorder.instead);
                let text = format!("{reason}; runs {selected:.16} instead");
                (node, AnsiColor::Yellow, "postpone", text)
            }
        };
        let color = resolve_style(color.on_default());
        let (step, padding) = (node.0, " ".repeat(9 - kind.len()));
        let lane = lane.to_string();
        let step_width = STEP_END_COLUMN - lane.len();
        let line =
            format!("{dim}{lane}{dim:#} {step:step_width$} {color}{kind}{color:#}{padding}{text}");
        // A closed trace stream must not suppress the answers.
        let _ = self.writer.write_all(format!("{}\n", line.trim_end()).as_bytes());
    }
}

impl<W: Write> Observer for TracePrinter<W> {
    fn observe(&mut self, lane: Lane, event: Event) {
        self.print_event(lane, &event);
    }
}

/// The postponed call and the reason.
pub fn format_postponement(reorder: &Reorder) -> String {
    match &reorder.ancestor {
        Some(ancestor) => format!("{:.10}: no progress on {ancestor:.10}", reorder.postponed),
        None => format!("{:.10}: insufficiently instantiated", reorder.postponed),
    }
}

/// The values of an answer, abbreviated.
pub fn format_values(values: &[Term]) -> String {
    values.iter().map(|value| Kr::new(value.as_ref()).with_limit(24)).join(", ")
}
