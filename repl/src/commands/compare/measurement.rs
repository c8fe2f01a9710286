//! One measured run of one query.

use std::collections::HashSet;
use std::time::Duration;

use kanren::ir::Query;
use kanren::search::Stats;
use kanren::{Answer, Cutoff, Error, Limits, Options, Program, Result, Stop};

use crate::commands::run::timed_run::TimedRun;
use crate::files::compute_hash;
use crate::limits::LimitArgs;

const DEFAULT_MAX_STEPS: u64 = 100_000;
const DEFAULT_MAX_MEMORY: usize = 256 << 20;
/// The approximate size of each subterm of an answer.
const BYTES_PER_SUBTERM: usize = 24;

/// The result of a run. Everything but the times is deterministic.
#[derive(Default)]
pub struct Measurement {
    pub stats: Stats,
    pub stop: Option<Stop>,
    pub cpu_time: Duration,
    /// The CPU time at the first and at the last answer.
    pub answer_times: Option<(Duration, Duration)>,
    pub answer_hashes: HashSet<u64>,
    /// `(steps, answers)`, sampled whenever the number of answers has grown by 2%.
    pub curve: Vec<(u64, u64)>,
}

/// Some search orders diverge, so there is always a limit on steps or on time.
pub fn start_limits(args: &LimitArgs) -> Limits {
    let steps = args.max_steps.or(args.timeout.is_none().then_some(DEFAULT_MAX_STEPS));
    Limits { steps, memory: args.max_memory.unwrap_or(DEFAULT_MAX_MEMORY), ..args.start_limits() }
}

/// Reaching a limit is a result, but an interrupt is an error.
pub fn measure_query(program: &Program, query: &Query, options: Options) -> Result<Measurement> {
    let mut measurement = Measurement::default();
    measurement.stop = Some(match measurement.record_run(program, query, options) {
        Err(Error::CutShort(cutoff)) | Ok(Stop::CutShort(cutoff)) => {
            (cutoff != Cutoff::Interrupted).then_some(Stop::CutShort(cutoff)).ok_or(cutoff)?
        }
        outcome => outcome?,
    });
    Ok(measurement)
}

impl Measurement {
    /// Answers count toward the memory limit, because a few steps can produce very large ones.
    fn record_run(&mut self, program: &Program, query: &Query, options: Options) -> Result<Stop> {
        let mut free_bytes = options.limits.memory;
        let (mut search, mut answers) = (TimedRun::start(program, query, options)?, Vec::new());
        loop {
            let outcome = search.run_slice(&mut answers, 1);
            (self.stats, self.cpu_time) = (search.run.stats(), search.cpu_time);
            if let Some(answer) = answers.pop() {
                self.record_answer(&answer);
                let sizes = answer.values.iter().map(|value| value.as_ref().tokens().len());
                let bytes = sizes.sum::<usize>() * BYTES_PER_SUBTERM;
                free_bytes = free_bytes.checked_sub(bytes).ok_or(Cutoff::Memory)?;
            }
            if let Some(stop) = outcome? {
                return Ok(stop);
            }
        }
    }

    fn record_answer(&mut self, answer: &Answer) {
        self.answer_times.get_or_insert((self.cpu_time, self.cpu_time)).1 = self.cpu_time;
        self.answer_hashes.insert(compute_hash(answer));
        if self.curve.last().is_none_or(|(_, count)| self.stats.answers > count + count / 50) {
            self.curve.push((self.stats.steps, self.stats.answers));
        }
    }

    pub fn is_cut_short(&self) -> bool {
        matches!(self.stop, Some(Stop::CutShort(_)))
    }

    pub fn get_stop_name(&self) -> &'static str {
        match self.stop.unwrap_or(Stop::Failed) {
            Stop::Exhausted => "exhausted",
            Stop::Enough => "enough",
            Stop::CutShort(Cutoff::Steps) => "step-limit",
            Stop::CutShort(Cutoff::Time) => "time-limit",
            Stop::CutShort(Cutoff::Memory) => "memory-limit",
            Stop::CutShort(Cutoff::Interrupted) => "interrupted",
            Stop::CutShort(Cutoff::Incomplete) => "incomplete",
            Stop::CutShort(Cutoff::Undecided) => "undecided",
            Stop::Failed => "error",
        }
    }
}
