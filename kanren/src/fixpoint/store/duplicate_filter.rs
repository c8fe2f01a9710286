//! A lossy set of the rows that have passed one point of a join. A duplicate that it lets through
//! costs only time, so it forgets rows when it is full, and mostly idles while it finds none.

use super::tuples::TupleSet;
use crate::facts::TermId;

/// The number of new rows in succession after which the filter idles.
const MAX_CREDIT: u32 = 4096;
/// The number of new rows that one duplicate pays for.
const CREDIT_PER_DUPLICATE: u32 = 16;
/// The number of rows that then pass untested.
const IDLE_ROW_COUNT: u32 = 8 * MAX_CREDIT;

#[derive(Debug, Default)]
pub struct DuplicateFilter {
    rows: TupleSet,
    capacity: usize,
    credit: u32,
    idle_count: u32,
}

impl DuplicateFilter {
    /// An empty filter for rows of `arity` ids, which takes at most about `max_bytes`.
    pub fn new(arity: usize, max_bytes: usize) -> DuplicateFilter {
        let capacity = max_bytes / (32 + arity * size_of::<TermId>());
        DuplicateFilter { rows: TupleSet::new(arity), capacity, credit: MAX_CREDIT, idle_count: 0 }
    }

    /// Returns `false` only if `row` was inserted before.
    #[inline]
    pub fn insert_row(&mut self, row: &[TermId]) -> bool {
        if self.idle_count > 0 {
            self.idle_count -= 1;
            return true;
        }
        if !self.rows.insert(row).1 {
            self.credit = MAX_CREDIT.min(self.credit + CREDIT_PER_DUPLICATE);
            return false;
        }
        self.credit -= 1;
        if self.credit == 0 {
            (self.credit, self.idle_count) = (MAX_CREDIT, IDLE_ROW_COUNT);
        }
        if self.rows.len() as usize > self.capacity {
            self.rows.clear();
        }
        true
    }
}
