//! The step and memory counters that all threads of a generator share.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use crate::error::Result;
use crate::limits::{Cutoff, Limits};

/// Atomic counters of steps and allocated bytes, checked against [`Limits`].
#[derive(Debug)]
pub struct SharedBudget {
    limits: Limits,
    steps: AtomicU64,
    memory: AtomicUsize,
}

impl SharedBudget {
    /// A budget with both counters at zero.
    pub fn new(limits: Limits) -> Self {
        Self { limits, steps: AtomicU64::new(0), memory: AtomicUsize::new(0) }
    }

    /// Counts `steps` steps. A hot loop should count many in one call.
    ///
    /// # Errors
    /// Returns the limit that was reached before this call, if any.
    pub fn charge_steps(&self, steps: u64) -> Result<()> {
        let previous = self.steps.fetch_add(steps, Ordering::Relaxed);
        Ok(self.limits.check(previous, self.memory.load(Ordering::Relaxed))?)
    }

    /// Counts `bytes` that stay allocated until the current size is finished.
    pub fn charge_memory(&self, bytes: usize) {
        self.memory.fetch_add(bytes, Ordering::Relaxed);
    }

    /// Fails if `bytes`, added to those already charged, exceed the memory limit.
    pub(crate) fn check_memory(&self, bytes: usize) -> Result<(), Cutoff> {
        let total = self.memory.load(Ordering::Relaxed) + bytes;
        (total <= self.limits.memory).ok_or(Cutoff::Memory)
    }

    /// Fails after an interrupt. Unlike the other limits, an interrupt also discards the queued
    /// results, because consuming them may take long.
    pub(crate) fn check_interrupt(&self) -> Result<()> {
        Ok((!self.limits.interrupt.load(Ordering::Relaxed)).ok_or(Cutoff::Interrupted)?)
    }

    /// Forgets `bytes` that were charged, and are now freed.
    pub(crate) fn refund_memory(&self, bytes: usize) {
        self.memory.fetch_sub(bytes, Ordering::Relaxed);
    }

    pub(super) fn release_memory(&self) {
        self.memory.store(0, Ordering::Relaxed);
    }

    /// The number of steps charged so far.
    pub fn step_count(&self) -> u64 {
        self.steps.load(Ordering::Relaxed)
    }

    /// The limits, for work that polls them itself.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }
}
