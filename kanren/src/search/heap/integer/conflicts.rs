//! How often each variable has been part of a failed constraint, as in the dom/wdeg heuristic
//! (Boussemart et al. 2004). Here the counts only break ties between domains of equal size.
//!
//! Backtracking does not undo them. They are hashed by variable number, and may be shared.

use crate::search::heap::Heap;
use crate::store::{Tag, Word};

const COUNTER_COUNT: usize = 1 << 12;

impl Heap {
    /// Counts a failure of the variable or the propagator `cause`. Returns false.
    #[cold]
    pub(in crate::search::heap) fn record_conflict(&mut self, cause: Word) -> bool {
        let mut counts = std::mem::take(&mut self.conflict_counts);
        counts.resize(COUNTER_COUNT, 0);
        let terms = if cause.has_tag(Tag::Record) { self.get_fields(cause) } else { &[cause] };
        for &variable in terms.iter().filter(|term| term.is_var()) {
            let count = &mut counts[self.get_variable_number(variable) as usize % COUNTER_COUNT];
            *count = count.saturating_add(1);
        }
        self.conflict_counts = counts;
        false
    }

    pub fn has_conflicts(&self) -> bool {
        !self.conflict_counts.is_empty()
    }

    /// There must have been a conflict.
    #[inline]
    pub fn get_conflict_count(&self, variable: Word) -> u32 {
        self.conflict_counts[self.get_variable_number(variable) as usize % COUNTER_COUNT]
    }
}
