//! The answers to one query, and the summary line after them.

use std::fmt::Display;
use std::io::{self, Write};

use borrowck::query::{Assumption, Solution};
use console::Key;
use itertools::Itertools;
use kanren::print::{Json, Scheme};
use kanren::read::{PreparedQuery, Syntax};
use kanren::{Answer, Stop, Term, format_count};
use serde_json::Value;

use super::program::build_program_json;
use crate::output::{DIM, Output, OutputFormat, note};
use crate::status::{Status, report_cutoff};

/// The approximate number of subterms of a value that a terminal shows by default.
const TERMINAL_SUBTERM_BUDGET: u16 = 200;

/// The options for printing answers.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct AnswerStyle {
    /// How to print each answer
    #[arg(long, value_enum, default_value_t)]
    pub format: OutputFormat,
    /// Show about N subterms of each value, or all with 0 [default: 200 at a terminal, else 0]
    #[arg(long, value_name = "N")]
    shorten: Option<u16>,
}

/// Prints and counts the answers to one query.
pub struct AnswerPrinter<'a> {
    pub out: &'a mut Output,
    prepared: &'a PreparedQuery,
    style: AnswerStyle,
    /// If set, each answer is printed as a row of this relation.
    pub relation: Option<&'a str>,
    /// Whether each answer after the first waits for a key press.
    pub is_paged: bool,
    pub answer_count: usize,
}

impl<'a> AnswerPrinter<'a> {
    pub fn new(
        prepared: &'a PreparedQuery,
        style: AnswerStyle,
        out: &'a mut Output,
    ) -> AnswerPrinter<'a> {
        AnswerPrinter { out, prepared, style, relation: None, is_paged: false, answer_count: 0 }
    }

    /// The text format shows a nonempty `comment` at the end of the line.
    pub fn print_answer(&mut self, answer: &Answer, comment: &str) -> io::Result<()> {
        if self.style.format == OutputFormat::Json {
            return self.print_json(answer, None);
        }
        self.answer_count += 1;
        let (out, named) = (&mut *self.out, answer.named(&self.prepared.query));
        let budget = self.style.shorten.or(out.is_terminal.then_some(TERMINAL_SUBTERM_BUDGET));
        match (self.relation, self.prepared.syntax, budget.map_or(0, usize::from)) {
            (Some(name), ..) => write!(out, "{name}({})", answer.values.iter().format(", "))?,
            (None, Syntax::Kanren, 0) => write!(out, "{named}")?,
            (None, Syntax::Kanren, budget) => write!(out, "{}", named.with_limit(budget))?,
            (None, Syntax::Scheme, 0) => write!(out, "{}", Scheme(answer))?,
            (None, Syntax::Scheme, budget) => write!(out, "{:.budget$}", Scheme(answer))?,
        }
        if !comment.is_empty() {
            let marker = if self.prepared.syntax == Syntax::Scheme { ";" } else { "//" };
            write!(out, "  {}", out.apply_style(DIM, format!("{marker} {comment}")))?;
        }
        writeln!(out)
    }

    pub fn print_solution(&mut self, solution: &Solution) -> io::Result<()> {
        if self.style.format == OutputFormat::Json {
            let assumed = solution.assumption.as_ref().map(format_assumption_json);
            return self.print_json(&solution.answer, assumed);
        }
        let (summary, text) = solution.format_assumption().unwrap_or_default();
        self.print_answer(&solution.answer, &summary)?;
        if text.is_empty() { Ok(()) } else { writeln!(self.out, "{text}\n") }
    }

    fn print_json(&mut self, answer: &Answer, assumed: Option<String>) -> io::Result<()> {
        self.answer_count += 1;
        let name = self.relation.map(Value::from);
        let relation = name.iter().map(|name| ("$relation", name as &dyn Display));
        let assumed = assumed.iter().map(|json| ("$assumed", json as &dyn Display));
        let members = relation.chain(assumed).collect_vec();
        writeln!(self.out, "{}", Json(answer.named(&self.prepared.query)).with_members(&members))
    }

    /// Whether to continue after an answer. If answers are paged, it reads a key.
    pub fn confirm_next(&mut self) -> io::Result<bool> {
        if !self.is_paged {
            return Ok(true);
        }
        let (terminal, out) = (console::Term::stdout(), &mut *self.out);
        write!(out, "{}", out.apply_style(DIM, "space: next answer, a: all, enter: stop "))?;
        out.flush()?;
        let key = terminal.read_key_raw()?;
        terminal.clear_line()?;
        self.is_paged = !matches!(key, Key::Char('a' | '*'));
        Ok(!self.is_paged || matches!(key, Key::Char(' ' | ';' | 'n') | Key::Tab | Key::ArrowDown))
    }

    /// Prints the number of answers and the reason that the search stopped.
    pub fn print_summary(&mut self, stop: Stop) -> io::Result<Status> {
        self.out.flush()?;
        let count = format_count(self.answer_count, self.relation.map_or("answer", |_| "row"));
        match stop {
            Stop::Exhausted => note!("{count}, search exhausted"),
            Stop::Enough => note!("{count}, there may be more"),
            Stop::CutShort(cutoff) => return Ok(report_cutoff(&format!("{count}, "), cutoff)),
            Stop::Failed => return Ok(Status::BadInput),
        }
        Ok(Status::Done)
    }
}

fn format_assumption_json(assumption: &Assumption) -> String {
    let relations = match assumption {
        Assumption::Program(witness) => return build_program_json(witness).to_string(),
        Assumption::Facts(witness) => witness.facts().iter().filter(|(_, rows)| !rows.is_empty()),
    };
    let mut members = relations.map(|(name, rows)| {
        let rows = Term::list(rows.iter().map(|row| Term::list(row.iter().cloned())));
        format!("{}:{}", Value::from(name.as_str()), Json(rows.as_ref()))
    });
    format!("{{{}}}", members.join(","))
}
