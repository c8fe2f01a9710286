//! `kanren check`: the borrow check, forward.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use borrowck::check::{self, Body, Checker, Input, Message, Options, Settings};
use borrowck::rules::{Layer, RuleSet, remove_layers};
use itertools::Itertools;
use kanren::Limits;

use crate::limits::LimitArgs;
use crate::output::Output;
use crate::render::report::{self, MessageFormat};
use crate::render::{control_flow, listing};
use crate::status::Status;
use crate::{files, progress};

const EXAMPLES: &str = "\
Examples:
  kanren check lib.rs                                 would Polonius accept this file?
  kanren check -p parser                              one package of a cargo workspace
  kanren check lib.rs --rules lexical,nll,polonius    where three checkers disagree
  kanren check lib.rs --function get --explain        the proof of each error in one function
  kanren check lib.rs --graph loans.svg               a diagram of the live loans
  kanren check --raw nll-facts                        the rows that polonius-engine gives";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct CheckArgs {
    /// A .rs file, a cargo project, a directory of facts, a directory of those, or - for standard input
    /// [default: the cargo project around the current directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// polonius, nll, alpha, lexical, accumulating or a file; several give a table of where they disagree
    #[arg(long, value_delimiter = ',', default_value = "polonius")]
    rules: Vec<RuleSet>,
    /// Check only the functions whose path contains this text
    #[arg(long, value_name = "PATTERN")]
    function: Option<String>,
    /// How errors are printed
    #[arg(long, value_enum, default_value_t)]
    format: MessageFormat,
    /// Print the rows in error, without corrections, as polonius-engine gives them
    #[arg(long, conflicts_with_all = ["format", "explain", "annotate", "graph"])]
    raw: bool,
    /// Print a shortest proof of each error
    #[arg(long)]
    explain: bool,
    /// List the source with the subsets and required loans between its statements
    #[arg(long, conflicts_with = "format")]
    annotate: bool,
    /// Draw the control flow and live loans of the first function in error, or of --function
    #[arg(long, value_name = "FILE.svg")]
    graph: Option<PathBuf>,
    /// Print the rounds and rows of each rule on standard error
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    compilation: CompilationArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Compiling")]
struct CompilationArgs {
    /// Check a .rs file alone, with this edition [default: that of its package, or 2021]
    #[arg(long, value_parser = ["2015", "2018", "2021", "2024"])]
    edition: Option<String>,
    /// Check this package of the workspace
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,
    /// Enable these cargo features, separated by commas or spaces
    #[arg(short = 'F', long, value_name = "NAMES")]
    features: Vec<String>,
    /// Enable every cargo feature
    #[arg(long)]
    all_features: bool,
    /// Disable the default cargo features
    #[arg(long)]
    no_default_features: bool,
    /// Keep built dependencies here, so that the next check is faster
    #[arg(long, value_name = "DIR")]
    target_dir: Option<PathBuf>,
}

impl CheckArgs {
    pub fn run(&self, out: &mut Output) -> Result<Status> {
        let has_details = self.raw || self.explain || self.annotate || self.stats;
        if self.rules.len() != 1 && (has_details || self.graph.is_some()) {
            bail!("--raw, --explain, --annotate, --graph and --stats take one rule set at a time");
        }
        let is_svg = |path: &PathBuf| path.extension().unwrap_or_default() == "svg";
        ensure!(self.graph.iter().all(is_svg), "--graph writes SVG, so its file must end in .svg");
        let limits = self.limits.start_limits();
        let checkers = self.rules.iter().map(|rules| {
            let program = rules.program()?;
            Checker::new(&remove_layers(
                &program,
                if self.raw { &[Layer::Corrections] } else { &[] },
            ))
        });
        let checkers: Vec<_> = checkers.try_collect()?;
        let input = self.open_input(&limits)?;
        let bar = progress::create_bar("checking", input.bodies().len() * checkers.len());
        let (proofs, stats, tick) = (self.explain, self.stats, || bar.inc(1));
        let settings = Settings { limits, proofs, stats, progress: Some(&tick) };
        if self.raw {
            let report = checkers[0].find_error_rows(&input, &settings);
            bar.finish_and_clear();
            report.found.iter().try_for_each(|row| writeln!(out, "{row}"))?;
            return report::print_unchecked(&report, !report.found.is_empty(), out);
        }
        let reports =
            checkers.iter().map(|checker| checker.messages(&input, &settings)).collect_vec();
        bar.finish_and_clear();
        let [report] = &reports[..] else {
            return report::print_differences(&self.rules, &reports, self.format, out);
        };
        let build_outline = |body| checkers[0].build_outline(body, &settings.limits);
        for body in input.bodies().iter().filter(|_| self.annotate) {
            listing::print_listing(&build_outline(body)?, out)?;
        }
        if let Some(path) = &self.graph {
            let outline = build_outline(self.select_body(input.bodies(), &report.found)?)?;
            files::write_file(path, &control_flow::render_control_flow(&outline))?;
        }
        report::print_messages(report, &input, &self.rules[0], self.format, out)
    }

    fn open_input(&self, limits: &Limits) -> Result<Input> {
        let mut paths = self.paths.clone();
        if paths.is_empty() {
            paths.push(check::find_manifest(Path::new(".")).context(
                "there is no Cargo.toml in this directory or above it, so give a PATH to check",
            )?);
        }
        let names = paths.iter().map(|path| path.display()).join(", ");
        let _spinner = progress::start_spinner(format!("getting the facts of {names}"));
        let mut input = Input::open_all(&paths, &self.compilation.to_options(), limits)?;
        self.function.iter().try_for_each(|pattern| input.select(pattern))?;
        Ok(input)
    }

    /// The body for `--graph`.
    fn select_body<'a>(&self, bodies: &'a [Body], messages: &[Message]) -> Result<&'a Body> {
        let find_body =
            |error: &Message| bodies.iter().find(|body| body.get_subject() == error.subject);
        match (messages.iter().find_map(find_body), bodies) {
            (Some(body), _) | (None, [body]) => Ok(body),
            (None, [first, ..]) if self.function.is_some() => Ok(first),
            (None, []) => bail!("there is no function to draw"),
            _ => bail!("no function is in error, so name the one to draw with --function"),
        }
    }
}

impl CompilationArgs {
    fn to_options(&self) -> Options {
        let features = self.features.iter().flat_map(|list| list.split([',', ' ']));
        Options {
            edition: self.edition.clone(),
            packages: self.packages.clone(),
            features: features.filter(|name| !name.is_empty()).map(Into::into).collect(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            target_dir: self.target_dir.clone(),
            ..create_default_options()
        }
    }
}

/// The library's default options, with this executable as the wrapper for rustc.
pub fn create_default_options() -> Options {
    Options { wrapper: std::env::current_exe().ok(), ..Options::default() }
}
