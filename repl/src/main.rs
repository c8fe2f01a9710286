//! The `kanren` command: arguments, line editing, progress and rendering.

mod commands;
mod files;
mod interrupt;
mod limits;
mod output;
mod progress;
mod prompt;
mod render;
mod status;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{bench, check, compare, experiment, generate, run, shrink};
use crate::output::Output;
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  kanren                                          start the REPL
  kanren --load family.kr                         the same, with a file loaded
  echo 'run 5 (q) error(q)' | kanren              five minimal ill-borrowed Rust programs
  kanren run -e 'appendo(x, y, [1, 2, 3])'        every way to split a list
  kanren check src/lib.rs                         borrow-check a file
  kanren gen rust --code E0499 -n 3               the smallest programs with an error

Exit status: 0 done, 1 errors found or a test failed, 2 bad input, 3 cut short by a limit.";

/// A relational engine that runs Rust's borrow checker forward and backward.
///
/// With no command it starts the REPL.
#[derive(Parser)]
#[command(name = "kanren", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Cli {
    /// Start the REPL with this file, directory or example loaded
    #[arg(short, long, value_name = "PATH")]
    load: Vec<String>,
    #[command(subcommand)]
    command: Option<CliCommand>,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Load files and answer queries
    Run(run::RunArgs),
    /// Borrow-check Rust files, cargo projects or directories of facts
    Check(check::CheckArgs),
    /// Generate minimal failing fact sets or Rust programs
    #[command(subcommand)]
    Gen(generate::GenerateCommand),
    /// Reduce a function's failing facts to a minimal set
    Shrink(shrink::ShrinkArgs),
    /// Run queries under several search orders, side by side
    Compare(compare::CompareArgs),
    /// Repeat the published experiment on conjunct order
    Experiment(experiment::ExperimentArgs),
    /// Time the engine beside the peers that are installed
    Bench(bench::BenchArgs),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // During a check, cargo runs this executable with a rustc command as its arguments.
        Err(error) => return borrowck::check::run_rustc_wrapper().unwrap_or_else(|| error.exit()),
    };
    let mut out = Output::stdout();
    let outcome = run_command(cli, &mut out);
    // Results that precede an error are printed before it.
    let flushed = out.flush();
    let outcome = outcome.and_then(|status| Ok(flushed.map(|()| status)?));
    outcome.unwrap_or_else(|error| status::report_error(&error)).into()
}

fn run_command(cli: Cli, out: &mut Output) -> anyhow::Result<Status> {
    match cli.command {
        None => prompt::run_repl(&cli.load, out),
        Some(CliCommand::Run(args)) => args.run(out),
        Some(CliCommand::Compare(args)) => args.run(out),
        Some(CliCommand::Experiment(args)) => args.run(out),
        Some(CliCommand::Check(args)) => args.run(out),
        Some(CliCommand::Gen(args)) => args.run(out),
        Some(CliCommand::Shrink(args)) => args.run(out),
        Some(CliCommand::Bench(args)) => args.run(out),
        Some(CliCommand::Completions { shell }) => {
            // Buffered, because the generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kanren", &mut script);
            out.write_all(&script)?;
            Ok(Status::Done)
        }
    }
}
