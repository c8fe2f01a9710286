//! The REPL.

mod commands;
mod editing;
mod editor_helper;
mod entries;
mod explain;
mod hints;
mod holes;
mod input;
mod inspect;
mod keywords;
mod options;
mod state;
mod step;
mod tracing;

use std::io::Write;

use anyhow::Result;

use self::state::Repl;
use crate::interrupt;
use crate::output::{BOLD, DIM, Output};
use crate::status::{Status, is_closed_pipe, report_error};

const SUGGESTIONS: [(&str, &str); 3] = [
    ("appendo(x, y, [1, 2, 3])", "every way to split a list"),
    ("run 5 (q) error(q)", "five minimal ill-borrowed Rust programs"),
    (":load zebra", "solve a puzzle"),
];

/// Loads `paths`, and then evaluates entries until the end of the input.
///
/// A script exits with the maximum status of its entries, and an interactive session with 0.
pub fn run_repl(paths: &[String], out: &mut Output) -> Result<Status> {
    let mut repl = Repl::new(input::open_input(out)?, out)?;
    if repl.is_interactive {
        interrupt::enable_interactive_mode();
        print_banner(repl.out)?;
    }
    let mut loads = paths.iter().map(|path| Ok(format!(":load {path}")));
    while !repl.should_quit && (repl.is_interactive || repl.status != Status::Interrupted) {
        let read_entry = || repl.input.read_entry(repl.context.session.program()).transpose();
        let Some(entry) = loads.next().or_else(|| interrupt::wait_for_input(read_entry)) else {
            break;
        };
        let outcome = evaluate_entry(&mut repl, &entry?);
        repl.out.flush()?;
        match outcome {
            Err(error) if is_closed_pipe(&error) => return Err(error),
            Err(error) => repl.record_status(report_error(&error)),
            Ok(()) => {}
        }
    }
    Ok(if repl.is_interactive { Status::Done } else { repl.status })
}

fn evaluate_entry(repl: &mut Repl, entry: &str) -> Result<()> {
    if let Some((name, argument)) = commands::split_command(entry) {
        return commands::find_command(name)?.run(repl, argument);
    }
    // Prolog's prompt is often pasted along with a query.
    let entry = entry.trim_start().strip_prefix("?-").unwrap_or(entry);
    let outcome = repl.evaluate_code(entry, |_| {});
    outcome.map_err(|error| hints::add_hint(error, entry, repl.context.session.program()))
}

fn print_banner(out: &mut Output) -> std::io::Result<()> {
    writeln!(out, "kanren {}. Some things to try:", env!("CARGO_PKG_VERSION"))?;
    for (entry, description) in SUGGESTIONS {
        let entry = out.apply_style(BOLD, format!("{entry:26}"));
        writeln!(out, "  {entry} {}", out.apply_style(DIM, description))?;
    }
    writeln!(out, ":help lists the commands, Tab completes, and Ctrl-D exits.")?;
    out.flush()
}
