//! Bounds on a run, and the reasons for which one stops.

use std::cell::Cell;
use std::cmp;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Bounds on one run. The default bounds only memory.
#[derive(Clone, Debug)]
pub struct Limits {
    /// The maximum number of steps: calls unfolded by a search, or rows derived by declared rules.
    pub steps: Option<u64>,
    /// The maximum size of a run's own data, in bytes.
    pub memory: usize,
    /// The time at which to stop. Without one the clock is never read.
    pub deadline: Option<Instant>,
    /// Set this from any thread to stop the run.
    pub interrupt: Arc<AtomicBool>,
}

impl Limits {
    /// The default for [`Limits::memory`]: 2 GiB.
    pub const DEFAULT_MEMORY: usize = 2 << 30;

    /// Checks the deadline and the interrupt, for work that counts neither steps nor memory.
    ///
    /// # Errors
    /// As [`Limits::check`].
    pub fn poll(&self) -> Result<(), Cutoff> {
        self.check(0, 0)
    }

    /// Checks work that has taken `steps` steps and holds `memory` bytes.
    ///
    /// # Errors
    /// Returns the limit that was reached.
    pub fn check(&self, steps: u64, memory: usize) -> Result<(), Cutoff> {
        if self.interrupt.load(Ordering::Relaxed) {
            Err(Cutoff::Interrupted)
        } else if self.steps.is_some_and(|limit| steps >= limit) {
            Err(Cutoff::Steps)
        } else if memory > self.memory {
            Err(Cutoff::Memory)
        } else if self.deadline.is_some_and(|end| Instant::now() >= end) {
            Err(Cutoff::Time)
        } else {
            Ok(())
        }
    }
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            steps: None,
            memory: Limits::DEFAULT_MEMORY,
            deadline: None,
            interrupt: Arc::default(),
        }
    }
}

/// The units of work that remain until [`Limits`] are next checked. The default is due at once.
///
/// It is the part of a [`WorkMeter`] that suits work which counts its own steps and memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WorkCountdown(pub usize);

impl WorkCountdown {
    /// Counts `work` units, and returns whether a check is due.
    #[inline]
    pub fn charge(&mut self, work: usize) -> bool {
        self.0 = self.0.saturating_sub(work);
        self.0 == 0
    }
}

/// Enforces [`Limits`] on work that has no steps, such as the reification of one answer.
pub(crate) struct WorkMeter<'a> {
    limits: &'a Limits,
    memory: Cell<usize>,
    countdown: Cell<WorkCountdown>,
}

impl<'a> WorkMeter<'a> {
    /// The units of work, or bytes allocated, between two checks of the limits.
    const CHECK_INTERVAL: WorkCountdown = WorkCountdown(1 << 18);

    /// A meter for work that begins with `memory` bytes in use.
    pub fn new(limits: &'a Limits, memory: usize) -> WorkMeter<'a> {
        WorkMeter { limits, memory: memory.into(), countdown: Self::CHECK_INTERVAL.into() }
    }

    /// Counts `work` units, each of a few nanoseconds.
    #[inline]
    pub fn charge_work(&self, work: usize) -> Result<(), Cutoff> {
        let mut countdown = self.countdown.get();
        let is_due = countdown.charge(work);
        self.countdown.set(if is_due { Self::CHECK_INTERVAL } else { countdown });
        if is_due { self.limits.check(0, self.memory.get()) } else { Ok(()) }
    }

    /// Counts `bytes` that stay allocated until the work ends.
    #[inline]
    pub fn charge_memory(&self, bytes: usize) -> Result<(), Cutoff> {
        self.memory.update(|memory| memory + bytes);
        self.charge_work(bytes)
    }

    /// An unstable sort that a limit can interrupt. It partitions a long slice at its median.
    pub fn sort_by<T>(
        &self,
        items: &mut [T],
        compare: impl Fn(&T, &T) -> cmp::Ordering + Copy,
    ) -> Result<(), Cutoff> {
        const MAX_UNINTERRUPTED_LENGTH: usize = 1 << 16;
        self.charge_work(16 * items.len())?;
        if items.len() <= MAX_UNINTERRUPTED_LENGTH {
            items.sort_unstable_by(compare);
            return Ok(());
        }
        let (lower, _, upper) = items.select_nth_unstable_by(items.len() / 2, compare);
        self.sort_by(lower, compare)?;
        self.sort_by(upper, compare)
    }

    /// Sorts `items` and removes duplicates.
    pub fn sort_distinct<T: Ord>(&self, mut items: Vec<T>) -> Result<Vec<T>, Cutoff> {
        self.sort_by(&mut items, T::cmp)?;
        items.dedup();
        Ok(items)
    }
}

/// Why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cutoff {
    /// [`Limits::steps`].
    #[error("step limit reached")]
    Steps,
    /// [`Limits::deadline`].
    #[error("time limit reached")]
    Time,
    /// [`Limits::memory`].
    #[error("memory limit reached")]
    Memory,
    /// [`Limits::interrupt`].
    #[error("interrupted")]
    Interrupted,
    /// No limit was reached, but a generator tried only some of the values that an input can have.
    #[error("not every value was tried")]
    Incomplete,
    /// No limit was reached, but it is unknown whether the constraints of some branch have a solution.
    #[error("some constraints could not be decided")]
    Undecided,
}

/// Why a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// There are no more answers.
    Exhausted,
    /// It found as many answers as were requested.
    Enough,
    /// There may be more answers.
    CutShort(Cutoff),
    /// It raised an error, such as integer overflow.
    Failed,
}
