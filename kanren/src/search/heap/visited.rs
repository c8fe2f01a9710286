//! A visited set that keeps the traversal of a term with shared subterms from being exponential.

use std::hash::Hash;

use rustc_hash::FxHashSet;

/// The set stays empty until a traversal has visited more cells than the heap has words. Only
/// sharing can cause that, so other terms cost only a counter.
pub(super) struct VisitedSet<K> {
    unrecorded_visit_count: usize,
    cells: Option<FxHashSet<K>>,
}

impl<K: Hash + Eq> VisitedSet<K> {
    #[inline(always)]
    pub fn new(heap_size: usize) -> VisitedSet<K> {
        VisitedSet { unrecorded_visit_count: heap_size, cells: None }
    }

    /// Returns whether the traversal must visit `cell`.
    #[inline(always)]
    pub fn insert(&mut self, cell: K) -> bool {
        if self.unrecorded_visit_count > 0 {
            self.unrecorded_visit_count -= 1;
            return true;
        }
        self.record_visit(cell)
    }

    #[cold]
    fn record_visit(&mut self, cell: K) -> bool {
        self.cells.get_or_insert_default().insert(cell)
    }
}
