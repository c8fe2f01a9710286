//! Runs a query by search over given rows.

use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use borrowck::query::Database;
use itertools::{Itertools, chain};
use kanren::facts::Facts;
use kanren::ir::Query;
use kanren::search::{DivergentCall, Observer};
use kanren::{Atom, Cutoff, Error, Limits, Options, Program, Stop, Term, Var};

use super::settings::QuerySettings;
use super::timed_run::TimedRun;
use super::tracing::Observers;
use crate::output::note;
use crate::render::answers::AnswerPrinter;
use crate::status::Status;

/// Answers are printed in batches that are small enough to stay in the CPU cache.
const MAX_BATCH_SIZE: usize = 128;

const UNDECIDED_HELP: &str = "help: bound or bind the unknowns of each product, division and Rust function, as `betweeno` does";

/// The `FILE:LINE:COLUMN` of each point of the loaded Rust source.
type PointLocations = HashMap<Term, String>;

pub fn run_query(
    query: &Query,
    database: &Database,
    settings: &QuerySettings,
    mut printer: AnswerPrinter,
) -> Result<Status> {
    // A search for all answers may run depth-first, so a paged query requests a count instead.
    let count = query.count.or(printer.is_paged.then_some(usize::MAX));
    let (counted_query, tracing) = (Query { count, ..query.clone() }, &settings.tracing);
    if tracing.plan {
        note!("{}", explain_plan(query, database, settings)?);
    }
    let mut observers = Observers::new(tracing);
    // Without an observer, the search runs at full speed.
    let observer = tracing.needs_events().then_some(&mut observers as &mut dyn Observer);
    let options = Options { inputs: database.inputs, observer, ..settings.build_options("auto")? };
    let locations = read_point_locations(database, &options.limits)?;
    let mut search = match TimedRun::start(&database.program, &counted_query, options) {
        Err(Error::CutShort(cutoff)) => return Ok(printer.print_summary(Stop::CutShort(cutoff))?),
        search => search?,
    };
    search.shows_progress &= !tracing.trace;
    let stop = print_answers(&mut search, &locations, &mut printer)?;
    let divergent =
        matches!(stop, Stop::CutShort(_)).then(|| search.run.find_divergent_call()).flatten();
    let answer_count = search.run.stats().answers;
    let stats = tracing.stats.then(|| search.format_stats());
    // The summary follows a trace. Without one, it need not wait for the heap to be freed.
    let status = (!tracing.trace).then(|| printer.print_summary(stop));
    drop(search);
    let reports = observers.finish(query)?;
    let status = status.unwrap_or_else(|| printer.print_summary(stop))?;
    let mut diagnosis =
        (stop == Stop::CutShort(Cutoff::Undecided)).then(|| UNDECIDED_HELP.to_owned());
    if let Some(divergent) = divergent {
        let options = Options { inputs: database.inputs, ..settings.build_options("auto")? };
        let tabling = suggest_tabling(&database.program, query, &options, &divergent);
        let fewer =
            if query.count.is_some() { "fewer answers" } else { "some answers with `run N`" };
        let fewer = (answer_count > 0).then(|| format!("ask for {fewer}"));
        let helps = chain!(suggest_defaults(settings, &options), tabling, fewer);
        diagnosis = Some(chain!([describe_divergence(divergent)], helps).join("\n  help: "));
    }
    chain!(diagnosis, reports, stats).for_each(|text| note!("{text}"));
    Ok(status)
}

pub fn explain_plan(
    query: &Query,
    database: &Database,
    settings: &QuerySettings,
) -> Result<String> {
    let options = Options { inputs: database.inputs, ..settings.build_options("auto")? };
    Ok(database.program.explain_plan(query, options)?)
}

/// When paging, it searches for one more time slice before it prompts, to avoid a prompt after the
/// last answer.
fn print_answers(
    search: &mut TimedRun,
    locations: &PointLocations,
    printer: &mut AnswerPrinter,
) -> Result<Stop> {
    let (mut batch, mut must_prompt) = (Vec::new(), false);
    loop {
        let batch_size = if printer.is_paged { 1 } else { MAX_BATCH_SIZE };
        let outcome = search.run_slice(&mut batch, batch_size);
        if printer.out.is_terminal && (must_prompt || !batch.is_empty()) {
            search.clear_progress();
        }
        let has_ended = batch.is_empty() && !matches!(outcome, Ok(None));
        if must_prompt && !has_ended && !printer.confirm_next()? {
            return Ok(Stop::Enough);
        }
        must_prompt = printer.is_paged && !batch.is_empty();
        for answer in batch.drain(..) {
            let points = answer.values.iter().filter_map(|value| locations.get(value));
            printer.print_answer(&answer, &points.dedup().join(", "))?;
        }
        printer.out.flush()?;
        match outcome {
            Ok(None) => {}
            Ok(Some(stop)) => return Ok(stop),
            Err(Error::CutShort(cutoff)) => return Ok(Stop::CutShort(cutoff)),
            Err(error) => return Err(error.into()),
        }
    }
}

fn read_point_locations(database: &Database, limits: &Limits) -> Result<PointLocations> {
    let relation = database.program.lookup("mir_source").map(|id| &database.program[id]);
    let facts = Facts::read_within(database.inputs, relation, limits)?;
    let read_entry = |row: &Vec<Term>| match (&row[..], row.last()?.as_atom()?) {
        ([point, _], Atom::Str(location)) => Some((point.clone(), location.to_string())),
        _ => None,
    };
    Ok(facts.rows("mir_source").iter().filter_map(read_entry).collect())
}

fn describe_divergence(cycle: DivergentCall) -> String {
    let DivergentCall { mut call, mut ancestor } = cycle;
    // Renumber the variables, so that the message does not depend on when the search stopped.
    let mut renaming = HashMap::new();
    for term in call.arguments.iter_mut().chain(&mut ancestor.arguments) {
        *term = term.substitute(|var| {
            let next_var = Var(renaming.len() as u32);
            Term::from(*renaming.entry(var).or_insert(next_var))
        });
    }
    let recurrence = format!("{}: this call keeps recurring: {call:.12}", call.span);
    format!("{recurrence}\n  it makes no progress on the earlier {ancestor:.12}")
}

fn suggest_defaults(settings: &QuerySettings, options: &Options) -> Option<String> {
    let is_reordered = settings.reorder == "auto"
        && !matches!(settings.search.as_deref(), Some("classic" | "best-first"));
    match (options.top_down, is_reordered) {
        (true, _) => Some("without `--top-down`, a declared relation terminates on cycles".into()),
        (false, false) => Some("the default search and reordering may end it".into()),
        (false, true) => None,
    }
}

/// How to table the relations that keep `query` from ending, in the syntax of their definitions.
fn suggest_tabling(
    program: &Program,
    query: &Query,
    options: &Options,
    divergent: &DivergentCall,
) -> Option<String> {
    let ids = program.suggest_tables(query, options, divergent);
    let (scheme, clauses): (Vec<_>, Vec<_>) = ids
        .iter()
        .map(|&id| &program[id])
        .partition(|relation| relation.span.text().starts_with(['(', '[']));
    let names = clauses.iter().map(|relation| &relation.name).join(", ");
    let directive = (!clauses.is_empty()).then(|| format!("add `.table {names}`"));
    let forms = scheme
        .iter()
        .map(|relation| format!("write `(define {} (tabled (x …) GOAL …))`", relation.name));
    let edits = chain!(directive, forms).join(" and ");
    (!ids.is_empty()).then(|| format!("{edits}, so that each call is answered once"))
}
