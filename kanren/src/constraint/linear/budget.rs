//! Accounting for the solver's work and memory.

use num_bigint::BigInt;

use crate::limits::{Cutoff, WorkMeter};

/// Why a stage ended without a solution.
pub(super) enum Failure {
    Infeasible,
    BudgetExhausted,
    CutShort(Cutoff),
}

/// Charges work to both the caller's budget and its [`WorkMeter`].
pub(super) struct Budget<'a> {
    remaining_nanoseconds: &'a mut u64,
    meter: &'a WorkMeter<'a>,
    bytes: usize,
    /// The meter cannot release memory, so it is charged only for a new maximum of `bytes`.
    peak_bytes: usize,
}

impl<'a> Budget<'a> {
    /// The estimated time of one multiplication and addition of machine words in a `BigInt`.
    const NANOSECONDS_PER_OPERATION: usize = 24;

    pub fn new(remaining_nanoseconds: &'a mut u64, meter: &'a WorkMeter<'a>) -> Budget<'a> {
        Budget { remaining_nanoseconds, meter, bytes: 0, peak_bytes: 0 }
    }

    /// Counts `count` operations on small integers.
    pub fn charge_operations(&mut self, count: usize) -> Result<(), Failure> {
        let nanoseconds = count.saturating_mul(Self::NANOSECONDS_PER_OPERATION);
        *self.remaining_nanoseconds = self.remaining_nanoseconds.saturating_sub(nanoseconds as u64);
        self.meter.charge_work(nanoseconds / 4).map_err(Failure::CutShort)?;
        if *self.remaining_nanoseconds == 0 { Err(Failure::BudgetExhausted) } else { Ok(()) }
    }

    /// Counts `count` operations on integers of about the size of `operand`.
    pub fn charge_arithmetic(&mut self, count: usize, operand: &BigInt) -> Result<(), Failure> {
        let word_count = operand.bits() as usize / 64;
        self.charge_operations(count * (1 + 2 * word_count + word_count * word_count / 16))
    }

    /// Counts `bytes` that stay allocated until [`Budget::release_memory`].
    pub fn charge_memory(&mut self, bytes: usize) -> Result<(), Failure> {
        self.bytes += bytes;
        let growth = self.bytes.saturating_sub(self.peak_bytes);
        self.peak_bytes += growth;
        self.meter.charge_memory(growth).map_err(Failure::CutShort)
    }

    pub fn release_memory(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_sub(bytes);
    }
}
