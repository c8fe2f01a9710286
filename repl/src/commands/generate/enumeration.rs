//! The options and the reporting loop that `gen facts` and `gen rust` share.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use borrowck::rules::{ExecutionBounds, RuleSet};
use kanren::backward::{Event, Kind, Options, Shard};

use crate::limits::LimitArgs;
use crate::output::{Output, OutputFormat, note};
use kanren::format_count;

/// The number of results without `--count` or `--max-size`.
const DEFAULT_COUNT: usize = 10;

#[derive(clap::Args)]
pub struct EnumerationArgs {
    /// Stop after N results [default: 10, or all with --max-size]
    #[arg(short = 'n', long = "count", value_name = "N")]
    pub count: Option<usize>,
    /// Stop after the results of size K, in facts or statements
    #[arg(long, value_name = "K")]
    max_size: Option<usize>,
    /// The rule set that must reject each result: polonius, nll, alpha, lexical, accumulating,
    /// a file, or for programs execution
    #[arg(long, value_name = "RULES", default_value_t)]
    pub rules: RuleSet,
    /// Generate only what these other rules accept
    #[arg(long, value_name = "RULES")]
    pub accepted_by: Option<RuleSet>,
    /// The relation that each result must make non-empty [default: error, and for programs any kind of error]
    #[arg(long, value_name = "RELATION")]
    pub goal: Option<String>,
    /// How to print each result
    #[arg(long, value_enum, default_value_t)]
    pub format: OutputFormat,
    /// Also write each result into this directory. No file there is ever overwritten
    #[arg(long = "out", value_name = "DIR")]
    pub output_directory: Option<PathBuf>,
    /// Generate only shard I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    limits: LimitArgs,
}

impl EnumerationArgs {
    /// Builds the search's options, and starts the clock for `--timeout`.
    pub fn build_options(&self) -> Options {
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        Options { max_size: self.max_size, shard, limits: self.limits.start_limits() }
    }

    /// Passes each result to `emit`, and reports each finished size and why the search stopped.
    /// `noun` names one result in those reports, and the last one ends with the `bounds` of the rules.
    pub fn emit_results<T>(
        &self,
        mut events: impl Iterator<Item = kanren::Result<Event<T>>>,
        noun: &str,
        bounds: Option<ExecutionBounds>,
        out: &mut Output,
        mut emit: impl FnMut(T, &mut Output) -> Result<()>,
    ) -> Result<()> {
        let max_count = self.count.or(self.max_size.is_none().then_some(DEFAULT_COUNT));
        let spinner = crate::progress::start_spinner("searching");
        let (mut emitted_count, mut finished_size, mut outcome) = (0, None, Ok(()));
        // `None` means that the summary reports the last complete size instead.
        let stop_text = loop {
            if Some(emitted_count) == max_count {
                break Some(self.count.map_or("; raise -n for more", |_| ""));
            }
            match events.next() {
                Some(Ok(Event::Found(result))) => {
                    spinner.suspend(|| emit(result, out))?;
                    emitted_count += 1;
                }
                Some(Ok(Event::SizeFinished { size, count, is_complete })) => {
                    out.flush()?;
                    finished_size = is_complete.then_some(size);
                    if emitted_count > 0 && is_complete {
                        let count = format_count(count, noun);
                        spinner.suspend(|| note!("size {size} finished: {count}"));
                    }
                    spinner.set_message(format!("searching size {}", size + 1));
                }
                Some(Err(error)) => {
                    outcome = Err(error);
                    break None;
                }
                None if finished_size.is_some() && finished_size == self.max_size => break None,
                None => break Some(", search exhausted"),
            }
        };
        drop(spinner);
        out.flush()?;
        let coverage = finished_size.map(|size| format!(", search finished up to size {size}"));
        let stop_text = stop_text.or(coverage.as_deref()).unwrap_or_default();
        let scope = if self.shard.is_some() { " in this shard" } else { "" };
        // Invalid input that stops the search before any result needs no summary.
        if emitted_count > 0 || !matches!(outcome, Err(kanren::Error::Invalid(_))) {
            let bounds = bounds.map(|own| format!(" ({own})")).unwrap_or_default();
            note!("{}{scope}{stop_text}{bounds}", format_count(emitted_count, noun));
        }
        Ok(outcome?)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sampling")]
pub struct SamplingArgs {
    /// Generate random samples of one size, instead of the minimal results
    #[arg(long, conflicts_with = "max_size")]
    pub random: bool,
    /// The same seed gives the same samples
    #[arg(long, value_name = "S", default_value = "0", requires = "random")]
    pub seed: u64,
    /// The size of each sample [default: 20 facts, or 10 statements]
    #[arg(long, value_name = "K", requires = "random")]
    pub size: Option<usize>,
    /// Generate one kind of sample [default: both, or failing with --accepted-by]
    #[arg(long, value_enum, value_name = "KIND", requires = "random")]
    only: Option<SampleFilter>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SampleFilter {
    /// Those that give the goal a row
    Failing,
    /// Those that give it none, and are one fact or statement away from one that does
    NearMisses,
}

impl SamplingArgs {
    pub fn get_kinds(&self, enumeration: &EnumerationArgs) -> &'static [Kind] {
        match self.only {
            Some(SampleFilter::NearMisses) => &[Kind::NearMiss],
            None if enumeration.accepted_by.is_none() => &[Kind::Hit, Kind::NearMiss],
            // With `--accepted-by`, both rule sets may reject a near miss, so it must be requested.
            Some(SampleFilter::Failing) | None => &[Kind::Hit],
        }
    }
}
