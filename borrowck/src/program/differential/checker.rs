//! Runs a checker on one program, or on a batch of programs in one file.

use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::time::Duration;

use kanren::{Limits, Result};

use super::outcome::{Outcome, Verdict};
use crate::program::Witness;
use crate::rustc::{CheckerCommand, RunResult, RustcMode};

/// The short timeout is this multiple of the probe's duration, and at least [`MIN_SHORT_TIMEOUT`].
const SHORT_TIMEOUT_FACTOR: u32 = 8;
const MIN_SHORT_TIMEOUT: Duration = Duration::from_millis(250);

/// How a checker is run.
#[derive(Clone, Copy, Debug)]
pub struct CheckerOptions {
    /// The time after which a run is killed. The default is 5 s.
    pub timeout: Duration,
    /// Checking stops after this many programs have timed out. The default is 20.
    pub max_timeouts: NonZeroUsize,
    /// The maximum number of programs in one run, in rustc's protocol. The default is 256.
    pub batch_size: NonZeroUsize,
}

impl Default for CheckerOptions {
    fn default() -> CheckerOptions {
        CheckerOptions {
            timeout: Duration::from_secs(5),
            max_timeouts: const { NonZeroUsize::new(20).unwrap() },
            batch_size: const { NonZeroUsize::new(256).unwrap() },
        }
    }
}

/// A command that borrow-checks a Rust file.
///
/// If an argument has `{}`, that stands for the file, which has one program, and the exit status is
/// the verdict: 0 accepts and 1 rejects. Otherwise the command gets rustc's options and a file with
/// many programs, and also prints rustc's JSON diagnostics.
#[derive(Clone, Debug)]
pub struct ExternalChecker {
    /// The command, unless it is that of `rustc_mode` and has not been needed yet.
    command: OnceLock<CheckerCommand>,
    rustc_mode: RustcMode,
    pub(super) options: CheckerOptions,
    probe_duration: OnceLock<Duration>,
}

impl ExternalChecker {
    /// The checker that `command` runs. It is split into words as by a shell, with no expansion.
    ///
    /// # Errors
    /// If `command` is malformed, cannot be started or fails on a trivial file, or if one of
    /// `limits` is reached.
    pub fn from_command(command: &str, options: CheckerOptions, limits: &Limits) -> Result<Self> {
        let command = CheckerCommand::parse(command)?.into();
        let checker = ExternalChecker { command, ..Self::from_rustc(RustcMode::Nll, options) };
        checker.probe(limits)?;
        Ok(checker)
    }

    /// The user's `rustc` in this `mode`.
    pub fn from_rustc(mode: RustcMode, options: CheckerOptions) -> Self {
        let (command, probe_duration) = Default::default();
        ExternalChecker { command, rustc_mode: mode, options, probe_duration }
    }

    fn get_command(&self, limits: &Limits) -> Result<&CheckerCommand> {
        get_or_compute(&self.command, || CheckerCommand::for_rustc(self.rustc_mode, limits))
    }

    /// Fails if the checker fails on a trivial file. Returns the duration of that run.
    pub(super) fn probe(&self, limits: &Limits) -> Result<Duration> {
        let probe = || self.get_command(limits)?.probe(self.options.timeout, limits);
        get_or_compute(&self.probe_duration, probe).copied()
    }

    /// A timeout for runs that probably hang, and whose timeout is not reported.
    pub(super) fn get_short_timeout(&self, limits: &Limits) -> Result<Duration> {
        let scaled = self.probe(limits)? * SHORT_TIMEOUT_FACTOR;
        Ok(scaled.max(MIN_SHORT_TIMEOUT).min(self.options.timeout))
    }

    pub(super) fn get_batch_size(&self, limits: &Limits) -> Result<usize> {
        let has_diagnostics = self.get_command(limits)?.has_diagnostics();
        Ok(if has_diagnostics { self.options.batch_size.get() } else { 1 })
    }

    /// Runs the checker on a file with just the source of `witness`.
    pub(super) fn run_alone(
        &self,
        witness: &Witness,
        timeout: Duration,
        limits: &Limits,
    ) -> Result<Outcome> {
        Ok(match self.get_command(limits)?.run(&witness.source(), timeout, limits)? {
            RunResult::Errors(errors) => Outcome::Verdict(Verdict { errors }),
            RunResult::Rejected => Outcome::Rejected,
            RunResult::Crash(crash) => Outcome::Crash(crash),
            RunResult::Timeout => Outcome::Timeout,
        })
    }

    /// Runs the checker on a file with a module for each of `witnesses`, which share a header.
    pub(super) fn run_batch<'a>(
        &self,
        witnesses: impl Iterator<Item = &'a Witness>,
        timeout: Duration,
        limits: &Limits,
    ) -> Result<Result<Vec<Verdict>, BatchFailure>> {
        let mut witnesses = witnesses.peekable();
        // Attributes such as `#![feature]` have an effect only at the crate root.
        let header = witnesses.peek().map_or("", |first| first.text.get_header());
        let header_line_count = header.lines().count();
        let (mut source, mut module_lines) = (header.to_owned(), vec![header_line_count + 1]);
        for (index, witness) in witnesses.enumerate() {
            let items = &witness.source()[header.len()..];
            module_lines.push(module_lines[index] + items.lines().count() + 2);
            source += &format!("mod m{index} {{\n{items}}}\n");
        }
        let errors = match self.get_command(limits)?.run(&source, timeout, limits)? {
            RunResult::Errors(errors) => errors,
            RunResult::Rejected => return Ok(Err(BatchFailure::UnattributedError)),
            RunResult::Crash(_) => return Ok(Err(BatchFailure::Crash)),
            RunResult::Timeout => return Ok(Err(BatchFailure::Timeout)),
        };
        let mut verdicts = vec![Verdict::default(); module_lines.len() - 1];
        for (line, code) in errors {
            let index = module_lines.partition_point(|&first| first < line).checked_sub(1);
            let Some(index) = index.filter(|&index| index < verdicts.len()) else {
                return Ok(Err(BatchFailure::UnattributedError));
            };
            verdicts[index].errors.push((line - module_lines[index] + header_line_count, code));
        }
        Ok(Ok(verdicts))
    }
}

/// Why a run on a batch gives no verdicts.
pub(super) enum BatchFailure {
    Crash,
    Timeout,
    UnattributedError,
}

fn get_or_compute<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| compute().map(|value| cell.get_or_init(|| value)), Ok)
}
