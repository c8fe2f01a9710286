//! A differential run: programs are checked in the background while more are generated.

use std::iter::from_fn;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use itertools::{Itertools, chain};
use kanren::{Error, Limits, Result};

use super::checker::ExternalChecker;
use super::findings::{Finding, FindingSet};
use super::isolate::Isolator;
use super::oracle::RuleOracle;
use super::outcome::{Outcome, Verdict};
use super::shrink::{Counterexample, CounterexampleShrinker};
use crate::program::{Question, Witness};
use crate::rustc::describe_failure;

/// The programs are checked in windows, whose length doubles from the first of these to the second.
const MIN_WINDOW_LENGTH: usize = 256;
const MAX_WINDOW_LENGTH: usize = 4096;

/// How long a program waits for its window to fill.
const MAX_WINDOW_DELAY: Duration = Duration::from_secs(1);

/// The stack size of a thread that reduces functions, which is that of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// The result of a [`DifferentialRun`].
#[derive(Debug, Default)]
pub struct DifferentialReport {
    /// The disagreements, shrunk and grouped. A run from [`DifferentialRun::observe`] has none.
    pub findings: Vec<Finding>,
    /// The number of programs that have an outcome.
    pub checked_count: usize,
    /// The number of those on which the checker agrees with the rules.
    pub agreeing_count: usize,
    /// The number of agreeing programs that have an error on another line.
    pub line_difference_count: usize,
    /// The first of those programs, with the checker's verdict.
    pub line_difference: Option<(Witness, Verdict)>,
    /// The number of programs that were pushed, but have no outcome.
    pub unchecked_count: usize,
    /// The number of batches on which the checker crashed, although it did on none of their parts.
    pub batch_crash_count: usize,
    /// Whether the run stopped at [`CheckerOptions::max_timeouts`](super::CheckerOptions).
    pub has_too_many_timeouts: bool,
    /// The limit or the failure that stopped the run, if any.
    pub error: Option<Error>,
}

/// Compares a checker with the rules on each program that is pushed, in batches and on all cores.
///
/// ```
/// use borrowck::program::{CheckerOptions, Disagreement, DifferentialRun, ExternalChecker};
/// use borrowck::program::{Options, Question};
/// use borrowck::rules::RuleSet;
/// use kanren::Limits;
///
/// let limits = Limits::default();
/// let question = Question::errors(&RuleSet::Lexical.program()?)?;
/// let checker = ExternalChecker::from_command("rustc", CheckerOptions::default(), &limits)?;
/// let mut run = DifferentialRun::start(&question, checker, limits)?;
/// for witness in question.minimal(Options { max_size: Some(2), ..Options::default() })?.witnesses() {
///     if !run.push(witness?) {
///         break;
///     }
/// }
/// let report = run.finish();
/// assert!(report.error.is_none());
/// assert_eq!(report.findings[0].kind, Disagreement::CheckerAccepts);
/// # Ok::<(), kanren::Error>(())
/// ```
#[derive(Debug)]
pub struct DifferentialRun {
    sender: SyncSender<Witness>,
    worker: JoinHandle<DifferentialReport>,
    pushed_count: usize,
}

impl DifferentialRun {
    /// Starts a run that shrinks and groups the disagreements. The rules of `question` judge each
    /// program, whichever question generated it. Only its language must be that of `question`.
    ///
    /// # Errors
    /// If the rules cannot be compiled, or a thread cannot be started.
    pub fn start(question: &Question, checker: ExternalChecker, limits: Limits) -> Result<Self> {
        Self::spawn(Some(RuleOracle::new(question)?), checker, limits, |_, _| {})
    }

    /// Starts a run that shrinks nothing, and calls `observer` on each checked program, in order.
    ///
    /// # Errors
    /// If a thread cannot be started.
    pub fn observe(
        checker: ExternalChecker,
        limits: Limits,
        observer: impl FnMut(&Witness, &Outcome) + Send + 'static,
    ) -> Result<Self> {
        Self::spawn(None, checker, limits, observer)
    }

    fn spawn(
        oracle: Option<RuleOracle>,
        checker: ExternalChecker,
        limits: Limits,
        observer: impl FnMut(&Witness, &Outcome) + Send + 'static,
    ) -> Result<Self> {
        // These threads wait for the checker, which must not block those of the generator.
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|cause| describe_failure("start a thread", cause))?;
        let (sender, receiver) = mpsc::sync_channel(MAX_WINDOW_LENGTH);
        let limits = Limits { steps: None, ..limits };
        let work = move || check_windows(&receiver, oracle.as_ref(), &checker, &limits, observer);
        let worker = std::thread::Builder::new().spawn(move || pool.install(work));
        let worker = worker.map_err(|cause| describe_failure("start a thread", cause))?;
        Ok(DifferentialRun { sender, worker, pushed_count: 0 })
    }

    /// Queues `witness`, and blocks while the queue is full. Returns `false` if the run has stopped.
    #[must_use]
    pub fn push(&mut self, witness: Witness) -> bool {
        self.pushed_count += 1;
        self.sender.send(witness).is_ok()
    }

    /// Waits until the queued programs are checked, or the run stops.
    pub fn finish(self) -> DifferentialReport {
        drop(self.sender);
        let report = self.worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        DifferentialReport { unchecked_count: self.pushed_count - report.checked_count, ..report }
    }
}

fn check_windows(
    receiver: &Receiver<Witness>,
    oracle: Option<&RuleOracle>,
    checker: &ExternalChecker,
    limits: &Limits,
    mut observer: impl FnMut(&Witness, &Outcome),
) -> DifferentialReport {
    let (mut report, mut findings) = (DifferentialReport::default(), FindingSet::default());
    let (isolator, mut window_length) = (Isolator::new(checker, false, limits), MIN_WINDOW_LENGTH);
    while report.error.is_none()
        && !report.has_too_many_timeouts
        && let Ok(first) = receiver.recv()
    {
        let end = Instant::now() + MAX_WINDOW_DELAY;
        let rest = from_fn(|| receiver.recv_timeout(end - Instant::now()).ok());
        let mut window = chain([first], rest).take(window_length).collect_vec();
        window_length = MAX_WINDOW_LENGTH.min(2 * window_length);
        if let Some(Err(error)) = oracle.map(|own| own.update_errors(&mut window, limits)) {
            report.error = Some(error);
            break;
        }
        let (outcomes, result) = isolator.check_programs(&window);
        report.has_too_many_timeouts = result.is_ok() && outcomes.contains(&None);
        let checked = window.into_iter().zip(outcomes).filter_map(|(witness, outcome)| {
            let outcome = outcome?;
            observer(&witness, &outcome);
            report.count_outcome(&witness, &outcome);
            Counterexample::new(witness, outcome)
        });
        let counterexamples = checked.collect_vec();
        let shrinker = oracle.map(|oracle| CounterexampleShrinker { oracle, checker, limits });
        let shrunk = shrinker.map_or(Ok(()), |own| findings.add_all(counterexamples, &own));
        report.error = result.and(shrunk).err();
    }
    let batch_crash_count = isolator.batch_crash_count.into_inner();
    DifferentialReport { findings: findings.into_findings(), batch_crash_count, ..report }
}

impl DifferentialReport {
    fn count_outcome(&mut self, witness: &Witness, outcome: &Outcome) {
        self.checked_count += 1;
        if outcome.find_disagreement(witness).is_some() {
            return;
        }
        self.agreeing_count += 1;
        if let Some(verdict) = outcome.as_verdict().filter(|verdict| !verdict.matches(witness)) {
            self.line_difference_count += 1;
            self.line_difference.get_or_insert_with(|| (witness.clone(), verdict.clone()));
        }
    }
}
