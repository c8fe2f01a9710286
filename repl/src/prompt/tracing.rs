//! Commands that show how one query runs.

use std::io::Write;

use anyhow::{Context, Result, anyhow, bail};
use borrowck::query::Direction;

use super::state::Repl;
use crate::commands::run::forward::explain_plan;
use crate::output::note;
use crate::render::search_tree::parse_path;

pub fn time_query(repl: &mut Repl, query: &str) -> Result<()> {
    repl.evaluate_code(query, |tracing| tracing.stats = true)
}

pub fn profile_query(repl: &mut Repl, query: &str) -> Result<()> {
    repl.evaluate_code(query, |tracing| tracing.profile = true)
}

pub fn show_plan(repl: &mut Repl, query: &str) -> Result<()> {
    let prepared = repl.parse_query(query)?;
    let Direction::Forward(database) = repl.context.select_direction(&prepared) else {
        bail!("a query that assumes its inputs is enumerated by size, so it has no plan");
    };
    let plan = explain_plan(&prepared.query, &database, &repl.options.settings)?;
    Ok(writeln!(repl.out, "{plan}")?)
}

pub fn draw_tree(repl: &mut Repl, argument: &str) -> Result<()> {
    let parts = argument.split_once(char::is_whitespace);
    let (file, query) = parts.context("usage: `:tree FILE QUERY`")?;
    let path = parse_path(file).map_err(|cause| anyhow!("cannot draw `{file}`: {cause}"))?;
    repl.evaluate_code(query, |tracing| tracing.tree = Some(path.clone()))
}

/// `:trace QUERY`, or `:trace [on|off]` for every query.
pub fn trace_query(repl: &mut Repl, argument: &str) -> Result<()> {
    let state = match argument {
        "" if repl.options.settings.tracing.trace => "off",
        "" => "on",
        "on" | "off" => argument,
        query => return repl.evaluate_code(query, |tracing| tracing.trace = true),
    };
    repl.options.set_value("trace", state)?;
    note!("tracing is {state}");
    Ok(())
}
