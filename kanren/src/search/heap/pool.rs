//! Hash-consing (Ershov 1958; Goto 1974) of the terms in tables: equal terms are equal words.
//!
//! The pool follows the constants at the bottom of the heap, so a branch uses its ground terms in
//! place, and interns them again in constant time. A variable is its number, by first occurrence, so
//! variants are equal too. A term with variables is copied when it is used.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Heap;
use crate::store::{CellKind, Tag, TermSummary, Word};

/// A head, a tail and a [`TermSummary`]. In place of a hash, an open cell counts its open cells.
const CELL_WORDS: usize = 4;
const MIN_CAPACITY: usize = 1 << 12;
/// A traversal of more cells than this memoizes them, since they may be shared.
const MAX_SMALL_TERM_CELLS: usize = 256;

/// A cell whose children are being visited.
#[derive(Clone, Copy)]
struct Frame {
    cell: Word,
    head: Option<Word>,
    /// Whether no backtracking can undo the bindings that lead to the cell, and those within it.
    is_link_permanent: bool,
    is_permanent: bool,
}

/// The pooled copies of heap cells that are ground only through a few bindings in a branch's trie.
/// They hold in any branch that has those bindings, until a garbage collection moves the cells.
#[derive(Default)]
struct BranchCache {
    copies: FxHashMap<Word, Word>,
    bindings: Vec<(Word, Word)>,
}

impl BranchCache {
    const MAX_BINDINGS: usize = 64;

    #[inline]
    fn clear_unless_valid(&mut self, heap: &Heap) {
        let holds = |&(variable, value): &(Word, Word)| heap.deref(variable) == value;
        if self.copies.is_empty() {
            self.bindings.clear();
        } else if self.bindings.len() > Self::MAX_BINDINGS || !self.bindings.iter().all(holds) {
            *self = BranchCache::default();
        }
    }
}

#[derive(Default)]
pub(crate) struct TermPool {
    /// The addresses in use. Those from there to the end of the heap's constants are free.
    start: usize,
    top: usize,
    /// The number of words to add at the next garbage collection.
    requested_words: usize,
    cells: HashTable<Word>,
    /// The heap variable for each number.
    pub variables: IndexSet<Word, FxBuildHasher>,
    stack: Vec<Frame>,
    memo: FxHashMap<Word, Word>,
    visit_count: usize,
    cache: BranchCache,
}

impl TermPool {
    pub fn new(heap: &Heap) -> TermPool {
        TermPool { start: heap.constants_end, top: heap.constants_end, ..TermPool::default() }
    }

    /// The size in bytes of what is not in the heap.
    pub fn get_memory_usage(&self) -> usize {
        self.cells.allocation_size()
    }

    /// Whether the next garbage collection must reserve more words.
    pub fn is_full(&self) -> bool {
        self.requested_words > 0
    }

    /// Call this before each garbage collection, which must add that many words to the pool.
    pub fn take_requested_words(&mut self) -> usize {
        self.cache = BranchCache::default();
        std::mem::take(&mut self.requested_words)
    }

    /// Starts a new numbering of variables, for [`Self::intern_all`] or [`Self::instantiate`].
    #[inline(always)]
    pub fn reset_variables(&mut self) {
        if std::mem::take(&mut self.visit_count) > MAX_SMALL_TERM_CELLS {
            self.free_buffers();
        } else if !self.variables.is_empty() {
            self.variables.clear();
        }
    }

    /// Clearing a large hash table for each small term would be slow.
    #[cold]
    fn free_buffers(&mut self) {
        (self.memo, self.variables) = Default::default();
    }

    #[inline(always)]
    fn intern(&mut self, heap: &mut Heap, term: Word) -> Option<Word> {
        self.intern_leaf(heap.deref(term)).or_else(|| self.intern_cells(heap, term))
    }

    /// Replaces each of `terms` with its pooled variant. After `None`, the caller must suspend the
    /// running branch, collect garbage if the pool [is full](Self::is_full), and retry.
    #[inline(always)]
    pub fn intern_all(&mut self, heap: &mut Heap, terms: &mut [Word]) -> Option<()> {
        for term in terms {
            *term = self.intern(heap, *term)?;
        }
        Some(())
    }

    #[inline(always)]
    fn intern_leaf(&mut self, term: Word) -> Option<Word> {
        if term.is_var() {
            return Some(Word::new(Tag::Var, self.variables.insert_full(term).0));
        }
        (term.is_atom() || (self.start..self.top).contains(&term.address())).then_some(term)
    }

    /// Replaces the ground children of each cell by their pooled copies, so that interning every
    /// tail of a list takes linear time. That is sound only if no binding on the way can be undone,
    /// which an empty trail shows. A large term therefore waits for a suspension to empty it.
    fn intern_cells(&mut self, heap: &mut Heap, term: Word) -> Option<Word> {
        self.stack.clear();
        self.cache.clear_unless_valid(heap);
        let (binding_count, copy_count) = (self.cache.bindings.len(), self.cache.copies.len());
        let result = self.visit_cells(heap, term);
        if self.cache.copies.len() == copy_count {
            self.cache.bindings.truncate(binding_count);
        }
        result
    }

    fn visit_cells(&mut self, heap: &mut Heap, mut next: Word) -> Option<Word> {
        loop {
            let mut term = heap.deref_in_place(next);
            let mut is_permanent = !term.is_var();
            if term.is_var() {
                let variable = std::mem::replace(&mut term, heap.deref(next));
                self.cache.bindings.extend((!term.is_var()).then_some((variable, term)));
            }
            let known = self.intern_leaf(term).or_else(|| {
                let copy = self.memo.get(&term).or_else(|| self.cache.copies.get(&term));
                copy.copied().inspect(|_| is_permanent = false)
            });
            let Some(mut result) = known else {
                self.visit_count += 1;
                if self.visit_count > MAX_SMALL_TERM_CELLS && !heap.trail.is_empty() {
                    return None;
                }
                let is_link_permanent = is_permanent;
                self.stack.push(Frame {
                    cell: term,
                    head: None,
                    is_link_permanent,
                    is_permanent: true,
                });
                next = heap.split_cell(term).0;
                continue;
            };
            loop {
                let Some(frame) = self.stack.last_mut() else { return Some(result) };
                let slot = frame.cell.address() + usize::from(frame.head.is_some());
                if is_permanent
                    && result.is_ground()
                    && (heap.trail.is_empty() || slot < self.start)
                {
                    heap.words[slot] = result;
                }
                frame.is_permanent &= is_permanent;
                let Some(head) = frame.head else {
                    (frame.head, next) = (Some(result), heap.words[slot + 1]);
                    break;
                };
                let frame = self.stack.pop()?;
                result = self.intern_cell(heap, frame.cell.get_cell_kind(), head, result)?;
                if self.visit_count > MAX_SMALL_TERM_CELLS
                    && !(frame.is_permanent && result.is_ground())
                {
                    // Backtracking can free a cell that is newer than the running branch.
                    let is_cached = result.is_ground() && frame.cell.address() < heap.branch_base;
                    let copies = if is_cached { &mut self.cache.copies } else { &mut self.memo };
                    copies.insert(frame.cell, result);
                }
                is_permanent = frame.is_permanent && frame.is_link_permanent;
            }
        }
    }

    fn intern_cell(
        &mut self,
        heap: &mut Heap,
        kind: CellKind,
        head: Word,
        tail: Word,
    ) -> Option<Word> {
        heap.work += 10;
        let hash = FxBuildHasher.hash_one((head, tail));
        let is_equal =
            |&cell: &Word| cell.has_cell_kind(kind) && heap.split_cell(cell) == (head, tail);
        if let Some(&cell) = self.cells.find(hash, is_equal) {
            return Some(cell);
        }
        if self.top + CELL_WORDS > heap.constants_end {
            self.requested_words = MIN_CAPACITY.max(self.top - self.start);
            return None;
        }
        let is_ground = head.is_ground() && tail.is_ground();
        let get_summary = |child: Word| match child.is_var() {
            true => TermSummary { size: 1, hash: 0 },
            false => heap.get_summary(child),
        };
        let root = TermSummary { size: 1, hash: 1 };
        let mut summary = root.concatenate(get_summary(head)).concatenate(get_summary(tail));
        if !is_ground {
            let open_count = 1 + heap.count_open_cells(head) + heap.count_open_cells(tail);
            summary.hash = open_count.min(TermSummary::MAX_SIZE);
        }
        let words = [head, tail, Word::from_number(summary.size), Word::from_number(summary.hash)];
        heap.words[self.top..][..CELL_WORDS].copy_from_slice(&words);
        let cell = Word::from_cell(kind, is_ground, self.top);
        self.top += CELL_WORDS;
        self.cells.insert_unique(hash, cell, |&cell| FxBuildHasher.hash_one(heap.split_cell(cell)));
        Some(cell)
    }

    /// The pooled `term` for the running branch, with a heap variable for each number.
    #[inline]
    pub fn instantiate(&mut self, heap: &mut Heap, term: Word) -> Word {
        self.instantiate_leaf(heap, term).unwrap_or_else(|| self.instantiate_cells(heap, term))
    }

    #[inline(always)]
    fn instantiate_leaf(&mut self, heap: &mut Heap, term: Word) -> Option<Word> {
        if !term.is_var() {
            return term.is_ground().then_some(term);
        }
        while self.variables.len() <= term.address() {
            self.variables.insert(heap.push_variable());
        }
        Some(self.variables[term.address()])
    }

    fn instantiate_cells(&mut self, heap: &mut Heap, mut next: Word) -> Word {
        self.stack.clear();
        loop {
            let leaf = self.instantiate_leaf(heap, next);
            let Some(mut result) = leaf.or_else(|| self.memo.get(&next).copied()) else {
                self.visit_count += 1;
                self.stack.push(Frame {
                    cell: next,
                    head: None,
                    is_link_permanent: true,
                    is_permanent: true,
                });
                next = heap.split_cell(next).0;
                continue;
            };
            loop {
                let Some(Frame { cell, head, .. }) = self.stack.last_mut() else { return result };
                let Some(head) = *head else {
                    (*head, next) = (Some(result), heap.split_cell(*cell).1);
                    break;
                };
                heap.work += 6;
                result = heap.push_cell(cell.get_cell_kind(), head, result);
                if self.visit_count > MAX_SMALL_TERM_CELLS {
                    self.memo.insert(*cell, result);
                }
                self.stack.pop();
            }
        }
    }
}

impl Heap {
    /// The number of cells of the `pooled` term that contain a variable, up to a saturation point.
    #[inline]
    pub fn count_open_cells(&self, pooled: Word) -> u32 {
        if pooled.is_open_cell() { self.get_summary(pooled).hash } else { 0 }
    }

    /// The size of the `pooled` term, up to a saturation point.
    #[inline]
    pub fn count_nodes(&self, pooled: Word) -> u32 {
        if pooled.is_cell() { self.get_summary(pooled).size } else { 1 }
    }

    /// `term` dereferenced as far as that needs no entry of the branch's trie.
    #[inline(always)]
    fn deref_in_place(&self, mut term: Word) -> Word {
        while term.is_var() && self.words[term.address()].is_binding() {
            term = self.words[term.address()];
        }
        term
    }
}
