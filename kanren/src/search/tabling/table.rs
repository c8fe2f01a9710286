//! The tables of one lane: for each call, up to the names of its variables, a set of answers.

use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHasher};
use slab::Slab;
use smallvec::SmallVec;

use super::call::CallKey;
use super::call_index::{CallIndex, IndexEntry};
use super::ready_queue::Consumer;
use crate::search::heap::{Heap, TermPool};
use crate::search::machine::{AnswerConstraints, PooledTerms, ReifiedAnswer, TableId};
use crate::search::strategy::Branch;
use crate::store::Word;

/// A table of more answers than this has a hash index.
const MAX_SCANNED_ANSWERS: u32 = 8;
/// After this many tables that differ only in their bounds, the bounds of a new one are widened.
const MAX_EXACT_VARIANTS: usize = 8;
/// The average sizes of an entry in a hash table and of a word in a vector, with spare capacity.
const INDEX_ENTRY_BYTES: usize = 9;
const ROW_WORD_BYTES: usize = 6;

/// The next answer of a consumer.
#[derive(Clone, Copy)]
pub(crate) struct AnswerCursor {
    pub table: TableId,
    pub index: u32,
}

impl AnswerCursor {
    /// The cursor as the alternatives of a call. They are not zero.
    pub fn pack(self) -> u64 {
        !(u64::from(self.table) << 32 | u64::from(self.index))
    }

    pub fn unpack(packed: u64) -> Option<AnswerCursor> {
        (packed != 0)
            .then_some(AnswerCursor { table: (!packed >> 32) as u32, index: !packed as u32 })
    }
}

pub(crate) struct Table {
    pub call: CallKey,
    /// For each answer in the order found: its values, and then the index of its constraints or nil.
    rows: SmallVec<Word, 4>,
    row_width: u32,
    pub answer_count: u32,
    /// `None` once the table is complete.
    pub(super) incomplete: Option<Box<IncompleteTable>>,
}

#[derive(Default)]
pub(super) struct IncompleteTable {
    pub answer_index: HashTable<u32>,
    /// The branches that have taken every answer so far.
    pub consumers: SmallVec<Consumer, 2>,
    /// The priority of the consumers that fill it.
    pub priority: u32,
    /// The incomplete tables that the generator has called.
    pub callees: SmallVec<TableId, 4>,
    pub ancestry: Ancestry,
    /// The latest round that added an answer, and the number of answers before that round.
    pub round: u64,
    pub earlier_answer_count: u32,
    /// The marks of a sweep.
    pub is_busy: bool,
    pub is_demanded: bool,
}

/// The tables whose generators led to the first call of a table.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ancestry {
    pub(super) parent: Option<TableId>,
    pub(super) depth: u32,
    /// The latest ancestor at a depth that is a power of two, as in Brent's cycle detection.
    pub(super) checkpoint: Option<TableId>,
    /// Whether this call or an ancestor is larger than one of its own ancestors.
    pub(super) has_grown: bool,
    /// The size of the largest argument on the path, and how often that has increased.
    pub(super) max_size: u32,
    pub(super) record_count: u32,
}

impl Table {
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.incomplete.is_none()
    }

    fn get_row(&self, index: u32) -> &[Word] {
        get_row(&self.rows, self.row_width, index)
    }

    /// Whether it has an answer with `row`. If not, that is entered in the index, as the next one.
    #[inline]
    fn find_or_index_row(&mut self, row: &[Word]) -> bool {
        let Table { rows, row_width, answer_count, incomplete: Some(state), .. } = self else {
            return true;
        };
        let (rows, index) = (&rows[..], &mut state.answer_index);
        let is_equal =
            |&index: &u32| get_row(rows, *row_width, index).iter().zip(row).all(|(a, b)| a == b);
        if *answer_count < MAX_SCANNED_ANSWERS {
            return (0..*answer_count).any(|index| is_equal(&index));
        }
        let rehash = |&index: &u32| hash_words(get_row(rows, *row_width, index));
        for earlier in index.len() as u32..*answer_count {
            index.insert_unique(rehash(&earlier), earlier, rehash);
        }
        match index.entry(hash_words(row), is_equal, rehash) {
            Entry::Occupied(_) => true,
            Entry::Vacant(entry) => {
                entry.insert(*answer_count);
                false
            }
        }
    }

    /// Its approximate size in bytes, with its entry in an index of calls.
    fn get_memory_usage(&self) -> usize {
        let state_bytes =
            size_of::<IncompleteTable>() + self.answer_count as usize * INDEX_ENTRY_BYTES;
        let state_bytes = if self.is_complete() { 0 } else { state_bytes };
        size_of::<Table>() + 2 * INDEX_ENTRY_BYTES + self.rows.len() * ROW_WORD_BYTES + state_bytes
    }
}

#[inline]
fn hash_words(words: &[Word]) -> u64 {
    let mut hasher = FxHasher::default();
    words.iter().for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}

#[inline]
fn get_row(rows: &[Word], width: u32, index: u32) -> &[Word] {
    &rows[index as usize * width as usize..][..width as usize]
}

pub(crate) struct TableSpace {
    pub pool: TermPool,
    /// A buffer for the answer that is being added.
    pub row: Vec<Word>,
    tables: Slab<Table>,
    /// The complete tables. An incomplete one is private to its evaluation.
    complete: CallIndex,
    /// The constraints of all answers, by their canonical form.
    constraints: IndexMap<ReifiedAnswer, AnswerConstraints, FxBuildHasher>,
    scope_count: u32,
    bytes: usize,
}

impl TableSpace {
    pub fn new(heap: &Heap) -> TableSpace {
        let (row, tables, complete, constraints, scope_count, bytes) = Default::default();
        TableSpace {
            pool: TermPool::new(heap),
            row,
            tables,
            complete,
            constraints,
            scope_count,
            bytes,
        }
    }

    /// The size in bytes of what is not in the heap.
    pub fn get_memory_usage(&self) -> usize {
        self.bytes + self.pool.get_memory_usage()
    }

    /// A scope that no call has yet. The default one is zero.
    pub fn create_scope(&mut self) -> u32 {
        self.scope_count += 1;
        self.scope_count
    }

    /// A complete table that covers `call`.
    pub fn find_complete(&self, call: &CallKey) -> Option<TableId> {
        self.find_in(&self.complete, call)
    }

    #[inline]
    pub(super) fn find_in(&self, index: &CallIndex, call: &CallKey) -> Option<TableId> {
        index.iter_candidates(call.compute_hash()).find(|&id| self[id].call.covers(call))
    }

    /// Adds an incomplete table, and enters it in `index`. Its bounds may be wider than `call`'s.
    pub(super) fn create_table(
        &mut self,
        index: &mut CallIndex,
        mut call: CallKey,
        state: IncompleteTable,
    ) -> IndexEntry {
        let row_width = 1 + call.arguments.iter().filter(|term| !term.is_ground()).count() as u32;
        let incomplete = Some(Box::new(state));
        let hash = call.compute_hash();
        let count_variants =
            || index.iter_candidates(hash).chain(self.complete.iter_candidates(hash)).count();
        if !call.bounds.is_empty() && count_variants() >= MAX_EXACT_VARIANTS {
            call.widen_bounds();
        }
        let table = Table { call, rows: SmallVec::new(), row_width, answer_count: 0, incomplete };
        self.bytes += table.get_memory_usage();
        let entry = IndexEntry { hash, table: self.tables.insert(table) as TableId };
        index.insert(entry);
        entry
    }

    /// The last word of the row of an answer with `constraints`, whose canonical form is `key`.
    pub fn intern_constraints(
        &mut self,
        key: ReifiedAnswer,
        constraints: AnswerConstraints,
    ) -> Word {
        let bytes = key.get_memory_usage() + constraints.get_memory_usage();
        let entry = self.constraints.entry(key);
        let index = entry.index();
        entry.or_insert_with(|| {
            self.bytes += bytes;
            constraints
        });
        Word::from_number(index as u32)
    }

    pub(super) fn get_ancestry(&self, id: TableId) -> Option<Ancestry> {
        self[id].incomplete.as_ref().map(|state| state.ancestry)
    }

    /// Records that the generator of `caller` has called `callee`.
    pub(super) fn add_dependency(&mut self, caller: TableId, callee: TableId) {
        let is_needed = caller != callee && !self[callee].is_complete();
        if let Some(state) = self[caller].incomplete.as_mut().filter(|_| is_needed)
            && state.callees.last() != Some(&callee)
        {
            state.callees.push(callee);
        }
    }

    pub(super) fn copy_row(&self, AnswerCursor { table, index }: AnswerCursor) -> PooledTerms {
        self[table].get_row(index).into()
    }

    /// Returns the state of the table `id` and the index of `row`, unless it is complete or has it.
    #[inline]
    pub(super) fn insert_row(
        &mut self,
        id: TableId,
        row: &[Word],
    ) -> Option<(&mut IncompleteTable, u32)> {
        let table = &mut self.tables[id as usize];
        if table.find_or_index_row(row) {
            return None;
        }
        row.iter().for_each(|&word| table.rows.push(word));
        table.answer_count += 1;
        self.bytes += row.len() * ROW_WORD_BYTES + INDEX_ENTRY_BYTES;
        Some((table.incomplete.as_mut()?, table.answer_count - 1))
    }

    pub fn borrow_call(&mut self, id: TableId) -> (&mut TermPool, &CallKey) {
        (&mut self.pool, &self.tables[id as usize].call)
    }

    /// The pool, and the call, the values and the constraints of the answer at `cursor`.
    #[inline]
    pub fn borrow_answer(
        &mut self,
        cursor: AnswerCursor,
    ) -> (&mut TermPool, &[Word], (&[Word], Option<&AnswerConstraints>)) {
        let table = &self.tables[cursor.table as usize];
        let (&last, values) = table.get_row(cursor.index).split_last().expect("a row is not empty");
        let constraints = (last != Word::NIL).then(|| &self.constraints[last.address()]);
        (&mut self.pool, &table.call.arguments, (values, constraints))
    }

    /// Makes the table `id` complete, and adds its consumers to `branches`.
    pub(super) fn complete_table(&mut self, id: TableId, branches: &mut Vec<Branch>) {
        let old_bytes = self[id].get_memory_usage();
        let Some(state) = self[id].incomplete.take() else { return };
        self.bytes -= old_bytes - self[id].get_memory_usage();
        branches.extend(state.consumers.iter().map(|consumer| consumer.to_branch()));
        if self.find_complete(&self[id].call).is_none() {
            self.complete.insert(IndexEntry { hash: self[id].call.compute_hash(), table: id });
        }
    }

    /// Frees the table `id` unless it is complete, and adds its consumers to `branches`.
    pub(super) fn abandon_table(&mut self, id: TableId, branches: &mut Vec<Branch>) {
        if let Some(state) = &self[id].incomplete {
            branches.extend(state.consumers.iter().map(|consumer| consumer.to_branch()));
            self.bytes -= self.tables.remove(id as usize).get_memory_usage();
        }
    }
}

impl Index<TableId> for TableSpace {
    type Output = Table;

    #[inline(always)]
    fn index(&self, id: TableId) -> &Table {
        &self.tables[id as usize]
    }
}

impl IndexMut<TableId> for TableSpace {
    #[inline(always)]
    fn index_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.tables[id as usize]
    }
}
