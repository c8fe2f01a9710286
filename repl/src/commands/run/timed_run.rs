//! Runs a search in time slices, so that its CPU time excludes the printing between them.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use indicatif::{HumanCount, ProgressBar};
use kanren::ir::Query;
use kanren::search::Stats;
use kanren::{Answer, Options, Program, Progress, Result, Run, Stop, format_count};

use crate::progress::{self, PROGRESS_DELAY};

/// Also the maximum delay before an answer is printed.
const SLICE_DURATION: Duration = Duration::from_millis(20);

/// A search with its CPU time and its progress line.
pub struct TimedRun<'a> {
    pub run: Run<'a>,
    pub cpu_time: Duration,
    pub shows_progress: bool,
    progress_line: Option<ProgressBar>,
    last_output: Instant,
}

impl<'a> TimedRun<'a> {
    pub fn start(program: &Program, query: &Query, options: Options<'a>) -> Result<TimedRun<'a>> {
        let start = ProcessTime::now();
        let (run, cpu_time) = (program.run(query, options)?, start.elapsed());
        let (shows_progress, last_output) = (io::stderr().is_terminal(), Instant::now());
        Ok(TimedRun { run, cpu_time, shows_progress, progress_line: None, last_output })
    }

    /// Searches for one slice, or until `answers` has `limit` items. Returns `None` if unfinished.
    pub fn run_slice(&mut self, answers: &mut Vec<Answer>, limit: usize) -> Result<Option<Stop>> {
        let (start, deadline) = (ProcessTime::now(), Instant::now() + SLICE_DURATION);
        let outcome = loop {
            match self.run.advance() {
                Progress::Answer(answer) => answers.push(answer),
                Progress::Working => {}
                Progress::Done(stop) => break Ok(Some(stop)),
                Progress::Error(error) => break Err(error),
            }
            if answers.len() >= limit || Instant::now() >= deadline {
                break Ok(None);
            }
        };
        self.cpu_time += start.elapsed();
        if !matches!(outcome, Ok(None)) {
            self.clear_progress();
        } else if self.shows_progress && self.last_output.elapsed() >= PROGRESS_DELAY {
            self.update_progress();
        }
        outcome
    }

    /// Removes the progress line from the terminal, before other output.
    pub fn clear_progress(&mut self) {
        (self.progress_line, self.last_output) = (None, Instant::now());
    }

    fn update_progress(&mut self) {
        self.last_output = Instant::now();
        let stats = self.run.stats();
        let state = match self.run.find_divergent_call().map(|divergent| divergent.call) {
            Some(call) => format!("{} keeps recurring: {call:.8}", call.span),
            None => "Ctrl-C stops the search".into(),
        };
        let (answers, steps) = (format_count(stats.answers, "answer"), HumanCount(stats.steps));
        let line = self.progress_line.get_or_insert_with(progress::create_line);
        line.set_message(format!("{answers}, {steps} steps; {state}"));
        line.tick();
    }

    /// A line for each declared rule, and then the totals.
    pub fn format_stats(&self) -> String {
        let rules = self.run.rule_stats().iter().map(|rule| format!("{rule}\n"));
        rules.chain([format_total_stats(self.run.stats(), self.cpu_time)]).collect()
    }
}

pub fn format_total_stats(stats: Stats, cpu_time: Duration) -> String {
    let Stats { answers, steps, unifications, reorders, peak_memory } = stats;
    let counts = format!("steps={steps} unifications={unifications} reorders={reorders}");
    let seconds = cpu_time.as_secs_f64();
    format!("answers={answers} {counts} peak_bytes={peak_memory} solve_s={seconds:.6}")
}
