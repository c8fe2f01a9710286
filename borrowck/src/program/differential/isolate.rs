//! Gets an outcome for each program from runs on batches, by adaptive group testing.
//!
//! One program can change the outcome of its whole batch. So a batch's verdicts are final only if
//! they all agree with the rules, and every other outcome comes from a run on one program.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use itertools::Itertools;
use kanren::{Limits, Result};
use rayon::prelude::*;

use super::checker::{BatchFailure, ExternalChecker};
use super::outcome::{Outcome, Verdict};
use crate::program::Witness;

/// A timeout costs as much as a hundred runs, so a batch that has one is split this many ways.
const TIMEOUT_SPLIT_COUNT: usize = 16;

/// A program, and its outcome once that is final.
type Slot<'a> = (&'a Witness, &'a OnceLock<Outcome>);

pub(in crate::program) struct Isolator<'a> {
    checker: &'a ExternalChecker,
    limits: &'a Limits,
    /// Whether a batch's verdicts are final even if they disagree with the rules.
    trusts_batches: bool,
    timeout_count: AtomicUsize,
    /// The number of batches that crashed, although none of their parts did.
    pub(super) batch_crash_count: AtomicUsize,
}

impl<'a> Isolator<'a> {
    pub fn new(checker: &'a ExternalChecker, trusts_batches: bool, limits: &'a Limits) -> Self {
        let (timeout_count, batch_crash_count) = Default::default();
        Isolator { checker, limits, trusts_batches, timeout_count, batch_crash_count }
    }

    /// The outcome of each of `witnesses`. Some are `None` after an error or too many timeouts.
    pub fn check_programs(&self, witnesses: &[Witness]) -> (Vec<Option<Outcome>>, Result<()>) {
        let outcomes = vec![OnceLock::new(); witnesses.len()];
        let slots = witnesses.iter().zip(&outcomes).collect_vec();
        let result = slots
            .chunk_by(|left, right| left.0.text.get_header() == right.0.text.get_header())
            .try_for_each(|slots| {
                let min_count = slots.len().div_ceil(self.checker.get_batch_size(self.limits)?);
                let batch_count = min_count.next_multiple_of(rayon::current_num_threads());
                self.check_parts(slots, batch_count, self.checker.options.timeout).map(drop)
            });
        (outcomes.into_iter().map(OnceLock::into_inner).collect(), result)
    }

    /// Splits `slots` into at most `count` batches. Returns whether any run crashed.
    fn check_parts(&self, slots: &[Slot], count: usize, timeout: Duration) -> Result<bool> {
        let batches = slots.par_chunks(slots.len().div_ceil(count).max(1)).with_max_len(1);
        let crashes = batches.map(|batch| self.check_batch(batch, timeout));
        crashes.try_reduce(|| false, |left, right| Ok(left || right))
    }

    /// Returns whether any run crashed. `timeout` does not apply to a single program.
    fn check_batch(&self, slots: &[Slot], timeout: Duration) -> Result<bool> {
        if self.timeout_count.load(Relaxed) >= self.checker.options.max_timeouts.get() {
            return Ok(false);
        }
        if let [(witness, cell)] = slots {
            let outcome =
                self.checker.run_alone(witness, self.checker.options.timeout, self.limits)?;
            if outcome.find_disagreement(witness).is_some() {
                self.checker.probe(self.limits)?;
            }
            self.timeout_count.fetch_add(usize::from(outcome == Outcome::Timeout), Relaxed);
            return Ok(matches!(cell.get_or_init(|| outcome), Outcome::Crash(_)));
        }
        let witnesses = slots.iter().map(|slot| slot.0);
        let failure = match self.checker.run_batch(witnesses, timeout, self.limits)? {
            Ok(verdicts) => return self.confirm_verdicts(slots, verdicts, timeout),
            Err(failure) => failure,
        };
        self.checker.probe(self.limits)?;
        match failure {
            BatchFailure::UnattributedError => self.check_parts(slots, 2, timeout),
            BatchFailure::Timeout => {
                let timeout = self.checker.get_short_timeout(self.limits)?;
                self.check_parts(slots, TIMEOUT_SPLIT_COUNT, timeout)
            }
            BatchFailure::Crash => {
                let has_crashed = self.check_parts(slots, 2, timeout)?;
                let is_complete = slots.iter().all(|slot| slot.1.get().is_some());
                self.batch_crash_count.fetch_add(usize::from(is_complete && !has_crashed), Relaxed);
                Ok(true)
            }
        }
    }

    /// Runs alone each program whose verdict disagrees with the rules, and then the others again.
    /// Once a program has another outcome alone, the remaining ones are bisected instead.
    fn confirm_verdicts(
        &self,
        slots: &[Slot],
        verdicts: Vec<Verdict>,
        timeout: Duration,
    ) -> Result<bool> {
        let pairs = slots.iter().zip(verdicts).collect_vec();
        let suspects = pairs.iter().filter(|(slot, verdict)| !verdict.confirms(slot.0));
        let suspects = suspects.collect_vec();
        if self.trusts_batches || suspects.is_empty() {
            pairs.into_iter().for_each(|(slot, own)| _ = slot.1.set(Outcome::Verdict(own)));
            return Ok(false);
        }
        let (is_refuted, has_crashed) = (AtomicBool::new(false), AtomicBool::new(false));
        suspects.par_iter().try_for_each(|(slot, verdict)| -> Result<()> {
            if !is_refuted.load(Relaxed) {
                has_crashed.fetch_or(self.check_batch(&[**slot], timeout)?, Relaxed);
                let codes = slot.1.get().and_then(Outcome::as_verdict).map(Verdict::codes);
                is_refuted.fetch_or(codes != Some(verdict.codes()), Relaxed);
            }
            Ok(())
        })?;
        let remaining = slots.iter().copied().filter(|slot| slot.1.get().is_none()).collect_vec();
        let part_count = if is_refuted.into_inner() { 2 } else { 1 };
        Ok(self.check_parts(&remaining, part_count, timeout)? || has_crashed.into_inner())
    }
}
