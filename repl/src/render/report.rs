//! The output and the exit status of `kanren check`.

use std::io::Write;

use anyhow::Result;
use borrowck::check::differences::{ComparedError, compare_reports};
use borrowck::check::{Input, Message, Origin, Report};
use borrowck::rules::RuleSet;
use itertools::{Itertools, chain};

use super::text::{format_table, row};
use crate::output::{Output, has_stderr_color, note};
use crate::status::Status;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum MessageFormat {
    /// With the lines of source
    #[default]
    Human,
    /// One line each
    Short,
    /// One line each, in rustc's JSON
    Json,
}

pub fn print_messages(
    report: &Report<Message>,
    input: &Input,
    rules: &RuleSet,
    format: MessageFormat,
    out: &mut Output,
) -> Result<Status> {
    for message in report.found.iter().chain(&report.unchecked_bodies) {
        match format {
            MessageFormat::Human => writeln!(out, "{}\n", message.render(out.has_color))?,
            MessageFormat::Json => writeln!(out, "{}", message.to_json())?,
            MessageFormat::Short => {
                writeln!(out, "{}", message.render_short())?;
                message.proof.iter().try_for_each(|proof| writeln!(out, "{}", proof.trim_end()))?;
            }
        }
    }
    out.flush()?;
    let error_count = report.found.iter().filter(|message| message.is_error()).count();
    if error_count > 0 && input.bodies().iter().any(|body| !body.has_source()) {
        let help = "check the source to rule those out";
        note!("note: facts alone can show errors that rustc does not count; {help}");
    }
    let errors = format_quantity(error_count, "error", "errors");
    let bodies = format_quantity(input.bodies().len(), "body", "bodies");
    let suffix =
        if report.unchecked_bodies.is_empty() { "" } else { "; some code was not checked" };
    match (report.cutoff, input.bodies()) {
        (None, []) => note!("no function was checked"),
        (None, _) => note!("{errors} in {bodies} under {rules}{suffix}"),
        (Some(_), _) => {}
    }
    conclude_report(report, error_count > 0)
}

/// Prints the errors that only some of `rule_sets` report.
pub fn print_differences(
    rule_sets: &[RuleSet],
    reports: &[Report<Message>],
    format: MessageFormat,
    out: &mut Output,
) -> Result<Status> {
    let errors = compare_reports(reports);
    let names = rule_sets.iter().map(ToString::to_string).collect_vec();
    let mut table = vec![[row!["location"], names.clone(), row!["error"]].concat()];
    let disputed = errors.iter().filter(|error| error.is_disputed()).collect_vec();
    for ComparedError { message, is_reported_by } in &disputed {
        if format == MessageFormat::Json {
            let mut object = message.to_json();
            for (key, expected) in [("rejected_by", true), ("accepted_by", false)] {
                let indices = is_reported_by.iter().positions(|&verdict| verdict == expected);
                object[key] = indices.map(|index| names[index].as_str()).collect();
            }
            writeln!(out, "{object}")?;
        } else {
            let code = message.code.as_deref().unwrap_or("error");
            let verdicts = is_reported_by.iter().map(|&error| if error { code } else { "ok" });
            let (location, verdicts) = (message.format_location(), verdicts.map(String::from));
            table.push(chain!([location], verdicts, [message.title.clone()]).collect());
        }
    }
    if table.len() > 1 {
        writeln!(out, "{}", format_table(&table, usize::MAX))?;
    }
    let unchecked = reports
        .iter()
        .flat_map(|report| report.unchecked_bodies.clone())
        .unique_by(Message::render_short);
    let cutoff = reports.iter().find_map(|report| report.cutoff);
    let merged = Report::<()> {
        found: vec![],
        unchecked_bodies: unchecked.collect(),
        cutoff,
        stats: vec![],
    };
    let status = print_unchecked(&merged, !errors.is_empty(), out)?;
    let agreed = format_quantity(errors.len() - disputed.len(), "error", "errors");
    let disputed = format_quantity(disputed.len(), "disagreement", "disagreements");
    note!("{disputed}, and {agreed} under all the rules");
    Ok(status)
}

/// Reports unchecked code on standard error, for output formats that cannot contain messages.
pub fn print_unchecked<T>(
    report: &Report<T>,
    has_errors: bool,
    out: &mut Output,
) -> Result<Status> {
    out.flush()?;
    report
        .unchecked_bodies
        .iter()
        .for_each(|message| note!("{}\n", message.render(has_stderr_color())));
    conclude_report(report, has_errors)
}

/// Prints any statistics, and returns the exit status.
fn conclude_report<T>(report: &Report<T>, has_errors: bool) -> Result<Status> {
    report.stats.iter().for_each(|rule| note!("{rule}"));
    // After an error, cargo skips the dependent crates and rustc skips some bodies.
    let follows_error = |item: &Message| matches!(item.origin, Origin::Blocked | Origin::Skipped);
    match report.cutoff {
        Some(cutoff) => Err(cutoff.into()),
        None if has_errors && report.unchecked_bodies.iter().all(follows_error) => {
            Ok(Status::ErrorsFound)
        }
        None if !report.unchecked_bodies.is_empty() => Ok(Status::BadInput),
        None => Ok(Status::Done),
    }
}

fn format_quantity(count: usize, singular: &str, plural: &str) -> String {
    let noun = if count == 1 { singular } else { plural };
    if count == 0 { format!("no {noun}") } else { format!("{count} {noun}") }
}
