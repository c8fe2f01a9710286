//! The steps and memory that an evaluation counts against its limits.

use super::Table;
use crate::limits::{Cutoff, Limits};

/// The units of work between two checks of the limits. A check visits every table, so each adds some.
const CHECK_INTERVAL: u64 = 4096;
const WORK_PER_TABLE: u64 = 64;

#[derive(Debug, Default)]
pub struct EvaluationBudget {
    pub limits: Limits,
    /// The units of work of all evaluations so far. One is an instruction, or a row that it visits.
    pub work: u64,
    /// The `work` at which the limits are next checked.
    pub next_check: u64,
    pub derived_row_count: u64,
    /// The calls that subqueries have unfolded.
    pub search_step_count: u64,
    /// The size of the tables exported to searches, and of their cached answers.
    pub search_bytes: usize,
    /// The memory in use at the last check of the limits.
    pub checked_bytes: usize,
}

impl EvaluationBudget {
    pub fn set_limits(&mut self, limits: Limits) {
        (self.limits, self.next_check) = (limits, 0);
    }

    pub fn reset(&mut self) {
        (self.derived_row_count, self.search_step_count, self.search_bytes) = (0, 0, 0);
    }

    #[inline]
    pub fn count_steps(&self) -> u64 {
        self.derived_row_count + self.search_step_count
    }

    #[inline]
    pub fn get_remaining_steps(&self) -> u64 {
        self.limits.steps.map_or(u64::MAX, |max_steps| max_steps.saturating_sub(self.count_steps()))
    }

    /// Counts `work` units, and returns whether a check of the limits is due.
    #[inline]
    pub fn charge_work(&mut self, work: usize) -> bool {
        self.work += work as u64;
        self.work >= self.next_check
    }

    /// Counts one unit of work, and checks the limits if that is due.
    #[inline]
    pub fn poll_limits(&mut self, tables: &[Table], other_bytes: usize) -> Result<(), Cutoff> {
        if self.charge_work(1) { self.check_limits(tables, other_bytes) } else { Ok(()) }
    }

    pub fn check_limits(&mut self, tables: &[Table], other_bytes: usize) -> Result<(), Cutoff> {
        let table_bytes: usize = tables.iter().map(Table::get_bytes).sum();
        let bytes = self.search_bytes + other_bytes + table_bytes;
        self.next_check = self.work + CHECK_INTERVAL + WORK_PER_TABLE * tables.len() as u64;
        self.checked_bytes = bytes;
        self.limits.check(self.count_steps(), bytes)
    }
}
