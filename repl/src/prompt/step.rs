//! `:step`: single-steps a search, and shows its pending branches.

use std::io::{self, Write};

use anyhow::{Result, bail};
use borrowck::query::Direction;
use itertools::Itertools;
use kanren::ir::Query;
use kanren::{Options, Progress, Run, Stop, format_count};

use super::state::Repl;
use crate::output::{DIM, Output, note};
use crate::render::answers::AnswerPrinter;
use crate::render::trace::{TracePrinter, format_values};

const HELP: &str = "Enter: one step, N: that many, a: to the next answer, b: all branches, q: stop";
/// The default number of branches to show, and the number of calls for each.
const MAX_LISTED: usize = 6;

/// Where to pause next.
#[derive(Clone, Copy)]
enum Breakpoint {
    AfterSteps(u64),
    NextAnswer,
}

pub fn step_query(repl: &mut Repl, text: &str) -> Result<()> {
    let (prepared, settings) = (repl.parse_query(text)?, &repl.options.settings);
    let Direction::Forward(database) = repl.context.select_direction(&prepared) else {
        bail!("a query that assumes its inputs is enumerated by size, so it has no steps");
    };
    let query =
        Query { count: prepared.query.count.or(Some(usize::MAX)), ..prepared.query.clone() };
    let mut trace = TracePrinter::new(io::stdout(), repl.out.has_color);
    let mut options = Options { inputs: database.inputs, ..settings.build_options("auto")? };
    options.observer = Some(&mut trace);
    // Time spent at the prompt must not count toward the timeout.
    options.limits.deadline = None;
    let mut run = database.program.run(&query, options)?;
    let mut printer = AnswerPrinter::new(&prepared, settings.style, repl.out);
    note!("{HELP}");
    let (mut breakpoint, mut max_branches) = (Some(Breakpoint::AfterSteps(1)), MAX_LISTED);
    let stop = loop {
        if let Some(breakpoint) = breakpoint.take()
            && let Some(stop) = run_until(breakpoint, &mut run, &mut printer)?
        {
            break stop;
        }
        print_branches(&run, std::mem::replace(&mut max_branches, MAX_LISTED), printer.out)?;
        match repl.input.read_line("step> ")?.as_deref().map(str::trim) {
            None | Some("q" | ":q" | "quit") => break Stop::Enough,
            Some("") => breakpoint = Some(Breakpoint::AfterSteps(1)),
            Some("a") => breakpoint = Some(Breakpoint::NextAnswer),
            Some("b") => max_branches = usize::MAX,
            Some(word) if let Ok(count) = word.parse() => {
                breakpoint = Some(Breakpoint::AfterSteps(count))
            }
            Some(_) => note!("{HELP}"),
        }
    };
    repl.status = repl.status.max(printer.print_summary(stop)?);
    Ok(())
}

/// Returns `None` if the search paused at `end`.
fn run_until(end: Breakpoint, run: &mut Run, printer: &mut AnswerPrinter) -> Result<Option<Stop>> {
    let start = run.stats();
    loop {
        match run.advance() {
            Progress::Answer(answer) => printer.print_answer(&answer, "")?,
            Progress::Working => {}
            Progress::Done(stop) => return Ok(Some(stop)),
            Progress::Error(error) => return Err(error.into()),
        }
        printer.out.flush()?;
        let is_reached = match end {
            Breakpoint::AfterSteps(count) => run.stats().steps - start.steps >= count,
            Breakpoint::NextAnswer => run.stats().answers > start.answers,
        };
        // With no branch left, the next advance ends the search.
        if is_reached && !run.view_branches().is_empty() {
            return Ok(None);
        }
    }
}

fn print_branches(run: &Run, max_count: usize, out: &mut Output) -> io::Result<()> {
    let branches = run.view_branches();
    writeln!(out, "{}", out.apply_style(DIM, format!("pending: {}", branches.len())))?;
    for branch in branches.iter().take(max_count) {
        let calls = branch.pending.iter().take(MAX_LISTED).format(", ");
        let ellipsis = if branch.pending.len() > MAX_LISTED { ", …" } else { "" };
        let [lane, keyword] =
            [&branch.lane.to_string(), "if"].map(|text| out.apply_style(DIM, text).to_string());
        let values = format_values(&branch.values);
        writeln!(out, "  {lane}  {values} {keyword} {calls:.12}{ellipsis}")?;
    }
    if branches.len() > max_count {
        writeln!(out, "  … and {}", format_count(branches.len() - max_count, "other"))?;
    }
    out.flush()
}
