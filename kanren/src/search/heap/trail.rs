//! Backtracking: marks on the trail, and undoing the writes since a mark or since a branch resumed.

use super::{BindingTrie, Heap};
use crate::store::Word;

/// A state of the heap to backtrack to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TrailMark {
    heap_top: u32,
    pub(super) trail_top: u32,
    pub(super) variable_count: u32,
    trail_boundary: u32,
}

impl TrailMark {
    /// Whether `object` was created after this mark.
    pub fn is_older_than(self, object: Word) -> bool {
        self.heap_top as usize <= object.address()
    }
}

/// Variables with their new contents, up to what was the index `end` of the trail.
pub(crate) struct UndoneWrites {
    entries: std::vec::IntoIter<(Word, Word)>,
    end: usize,
}

impl Heap {
    /// Each mark must be passed to [`Heap::undo_to_mark`] or [`Heap::release_mark`].
    #[inline(always)]
    pub fn mark_trail(&mut self) -> TrailMark {
        let trail_boundary = std::mem::replace(&mut self.trail_boundary, self.words.len());
        TrailMark {
            heap_top: self.words.len() as u32,
            trail_top: self.trail.len() as u32,
            variable_count: self.bindings.variable_count,
            trail_boundary: trail_boundary as u32,
        }
    }

    #[inline(always)]
    pub fn undo_to_mark(&mut self, mark: TrailMark) {
        self.unwind_trail(mark.trail_top as usize);
        self.words.truncate(mark.heap_top as usize);
        self.bindings.variable_count = mark.variable_count;
        self.release_mark(mark);
    }

    /// Undoes the trailed writes since `mark` and releases it, but frees nothing. Returns those writes.
    pub fn rewind_trail(&mut self, mark: TrailMark) -> UndoneWrites {
        let start = mark.trail_top as usize;
        let mut entries = self.trail.split_off(start);
        for (variable, contents) in entries.iter_mut().rev() {
            std::mem::swap(contents, &mut self.words[variable.address()]);
        }
        self.release_mark(mark);
        UndoneWrites { end: start + entries.len(), entries: entries.into_iter() }
    }

    /// Repeats the `writes` that preceded the mark `end`, or else all of them.
    pub fn redo_writes(&mut self, writes: &mut UndoneWrites, end: Option<TrailMark>) {
        let count =
            writes.entries.len() - end.map_or(0, |mark| writes.end - mark.trail_top as usize);
        for (variable, contents) in writes.entries.by_ref().take(count) {
            self.write_trailed(variable, contents);
        }
    }

    /// The variables older than `mark`, the latest mark, that have been bound or constrained since.
    #[inline]
    pub fn iter_changed_variables(&self, mark: TrailMark) -> impl Iterator<Item = Word> {
        let written = self.trail[mark.trail_top as usize..].iter().map(|&(variable, _)| variable);
        // Unifying two variables constrains both, but writes to one.
        let aliased = written.flat_map(|variable| [variable, self.words[variable.address()]]);
        aliased.filter(move |&word| word.is_var() && !mark.is_older_than(word))
    }

    /// Discards `mark` and keeps the bindings made since, as a cut does.
    #[inline(always)]
    pub fn release_mark(&mut self, mark: TrailMark) {
        self.trail_boundary = mark.trail_boundary as usize;
    }

    #[inline(always)]
    fn unwind_trail(&mut self, length: usize) {
        while self.trail.len() > length {
            if let Some((variable, previous)) = self.trail.pop() {
                self.words[variable.address()] = previous;
            }
        }
        self.wakeups.clear();
        self.woken_goals.clear();
        self.deferred_calls.clear();
    }

    /// Makes the suspended branch with `bindings` the running one.
    #[inline]
    pub fn resume_branch(&mut self, bindings: BindingTrie) {
        self.bindings = bindings;
        self.branch_base = self.words.len();
        self.trail_boundary = self.branch_base;
        self.trie_boundary = if bindings.is_empty() { 0 } else { self.branch_base };
    }

    /// Undoes everything since [`Heap::resume_branch`].
    #[inline]
    pub fn discard_branch(&mut self) {
        self.unwind_trail(0);
        self.words.truncate(self.branch_base);
    }
}
