//! The rows of one relation, and its delta for semi-naive evaluation.

use super::arena::BitsetArena;
use super::bitset::{self, Bitset, BitsetBlock};
use super::tuples::{BATCH_SIZE, NO_ROW, RowBuffer, TupleSet};
use crate::facts::TermId;

const MIN_LARGE_KEY_COUNT: u32 = 1 << 14;
/// The number of ids at which a batch of rows for a large table is inserted.
pub const INSERT_BATCH_LENGTH: usize = 256;

/// How the columns of a relation are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TableShape {
    pub arity: usize,
    /// The column that is stored as one bitset for each *key*: each tuple of the other columns.
    pub bitset_column: Option<usize>,
}

impl TableShape {
    pub fn iter_key<T: Copy>(self, row: &[T]) -> impl Iterator<Item = T> + Clone {
        let (before, rest) = row.split_at(self.bitset_column.unwrap_or(row.len()));
        before.iter().chain(rest.get(1..).unwrap_or_default()).copied()
    }

    /// The key of `row`. It is copied to `buffer` only if the bitset column is an inner one.
    #[inline]
    pub fn get_key<'a>(self, row: &'a [TermId], buffer: &'a mut RowBuffer) -> &'a [TermId] {
        match self.bitset_column {
            None => row,
            Some(0) => &row[1..],
            Some(last) if last + 1 == row.len() => &row[..last],
            Some(_) => {
                buffer.extend(self.iter_key(row));
                buffer
            }
        }
    }
}

/// The indexes of the keys with new rows and, if there is a bitset column, their new members.
#[derive(Debug, Default)]
pub struct Delta {
    pub keys: Vec<u32>,
    pub sets: BitsetArena,
}

impl Delta {
    pub fn copy_from(&mut self, other: &Delta) {
        self.keys.clone_from(&other.keys);
        self.sets.copy_from(&other.sets);
    }

    #[inline]
    fn clear(&mut self) {
        self.keys.clear();
        self.sets.clear();
    }
}

/// Keys and, if there is a bitset column, a non-empty set for each.
#[derive(Debug, Default)]
pub struct Table {
    pub shape: TableShape,
    pub keys: TupleSet,
    pub sets: BitsetArena,
    /// The total number of members of `sets`.
    member_count: u64,
    tracks_delta: bool,
    pub delta: Delta,
    /// For each key, its index in `delta` or [`NO_ROW`]. Only tracked bitset tables fill it.
    delta_indexes: Vec<u32>,
    /// The rows of the first `expanded_key_count` keys as tuples, with the bitset column last.
    pub expanded: TupleSet,
    expanded_key_count: u32,
    new_members: Vec<BitsetBlock>,
    scratch: Vec<BitsetBlock>,
}

impl Table {
    pub fn new(shape: TableShape, tracks_delta: bool) -> Table {
        let keys = TupleSet::new(shape.arity - usize::from(shape.bitset_column.is_some()));
        let expanded = TupleSet::new(shape.arity);
        Table { shape, keys, tracks_delta, expanded, ..Table::default() }
    }

    pub fn clear(&mut self) {
        if self.is_empty() {
            return;
        }
        self.keys.clear();
        self.sets.clear();
        self.member_count = 0;
        self.delta.clear();
        self.delta_indexes.clear();
        if std::mem::take(&mut self.expanded_key_count) > 0 {
            self.expanded.clear();
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.keys.len() == 0
    }

    pub fn get_bytes(&self) -> usize {
        let delta_bytes = size_of_val(&self.delta.keys[..]) + self.delta.sets.get_bytes();
        self.keys.get_bytes() + self.sets.get_bytes() + delta_bytes + self.expanded.get_bytes()
    }

    pub fn count_rows(&self) -> u64 {
        if self.shape.bitset_column.is_some() { self.member_count } else { self.keys.len().into() }
    }

    /// Adds a row to a table with no bitset column. Returns the number of new rows.
    #[inline]
    pub fn insert_key(&mut self, key: &[TermId]) -> u64 {
        let (key, is_new) = self.keys.insert(key);
        if is_new && self.tracks_delta {
            self.delta.keys.push(key);
        }
        is_new.into()
    }

    /// Adds and drains concatenated `keys`, in a table with no bitset column. Returns the number of
    /// new rows. In this tight loop, the cache misses of several insertions overlap.
    pub fn insert_batch(&mut self, keys: &mut Vec<TermId>) -> u64 {
        let new_count = keys.chunks(self.shape.arity).map(|key| self.insert_key(key)).sum();
        keys.clear();
        new_count
    }

    /// Whether it has so many keys that most insertions miss the processor's cache.
    #[inline]
    pub fn is_large(&self) -> bool {
        self.keys.len() >= MIN_LARGE_KEY_COUNT
    }

    /// Adds a row for each of the non-empty `members`. Returns the number of new rows.
    #[inline]
    pub fn insert_set(&mut self, key: &[TermId], members: &Bitset) -> u64 {
        let (key, is_new) = self.keys.insert(key);
        self.insert_members(key, is_new, members)
    }

    fn insert_members(&mut self, key: u32, is_new: bool, members: &Bitset) -> u64 {
        let new_members = if is_new {
            self.sets.push(members);
            if self.tracks_delta {
                self.delta_indexes.push(NO_ROW);
            }
            members
        } else {
            bitset::subtract(members, self.sets.get(key), &mut self.new_members);
            if self.new_members.is_empty() {
                return 0;
            }
            self.sets.add_members(key, &self.new_members, &mut self.scratch);
            &self.new_members
        };
        if self.tracks_delta {
            let delta_index = &mut self.delta_indexes[key as usize];
            if *delta_index == NO_ROW {
                *delta_index = self.delta.keys.len() as u32;
                self.delta.keys.push(key);
                self.delta.sets.push(new_members);
            } else {
                self.delta.sets.add_members(*delta_index, new_members, &mut self.scratch);
            }
        }
        if key < self.expanded_key_count {
            expand_key(self.keys.get_row(key), new_members, &mut self.expanded);
        }
        let new_count = bitset::count_members(new_members);
        self.member_count += new_count;
        new_count
    }

    #[inline]
    pub fn insert_row(&mut self, row: &[TermId]) -> u64 {
        let Some(column) = self.shape.bitset_column else { return self.insert_key(row) };
        let members = [BitsetBlock::from_id(row[column])];
        self.insert_set(self.shape.get_key(row, &mut RowBuffer::new()), &members)
    }

    /// Replaces the rows by those of `other`, which has the same shape.
    pub fn copy_from(&mut self, other: &Table) {
        self.clear();
        for key in 0..other.keys.len() {
            match self.shape.bitset_column {
                None => self.insert_key(other.keys.get_row(key)),
                Some(_) => self.insert_set(other.keys.get_row(key), other.sets.get(key)),
            };
        }
    }

    pub fn contains(&self, row: &[TermId]) -> bool {
        let key = self.keys.find(self.shape.get_key(row, &mut RowBuffer::new()));
        let has_member = |key, column: usize| bitset::contains(self.sets.get(key), row[column]);
        key.is_some_and(|key| self.shape.bitset_column.is_none_or(|column| has_member(key, column)))
    }

    pub fn try_for_each_row<E>(
        &self,
        mut visit: impl FnMut(&[TermId]) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(column) = self.shape.bitset_column else {
            return (0..self.keys.len()).try_for_each(|key| visit(self.keys.get_row(key)));
        };
        (0..self.keys.len()).try_for_each(|key| {
            let mut row = RowBuffer::from(self.keys.get_row(key));
            row.insert(column, TermId::default());
            bitset::iter(self.sets.get(key)).try_for_each(|member| {
                row[column] = member;
                visit(&row)
            })
        })
    }

    /// The expanded copy, in which the bitset column can be indexed, once it has every row.
    /// Until then each call adds a batch of rows to it.
    pub fn expand_rows(&mut self) -> Option<&mut TupleSet> {
        let batch_end = self.expanded.len() + BATCH_SIZE as u32;
        while self.expanded_key_count < self.keys.len() {
            if self.expanded.len() >= batch_end {
                return None;
            }
            let key = self.expanded_key_count;
            expand_key(self.keys.get_row(key), self.sets.get(key), &mut self.expanded);
            self.expanded_key_count += 1;
        }
        Some(&mut self.expanded)
    }

    /// Moves the delta into `output`, and starts an empty one.
    pub fn take_delta(&mut self, output: &mut Delta) {
        output.clear();
        std::mem::swap(&mut self.delta, output);
        if self.shape.bitset_column.is_some() {
            output.keys.iter().for_each(|&key| self.delta_indexes[key as usize] = NO_ROW);
        }
    }
}

fn expand_key(key: &[TermId], members: &Bitset, rows: &mut TupleSet) {
    let mut row = RowBuffer::from(key);
    for member in bitset::iter(members) {
        row.push(member);
        rows.insert(&row);
        row.pop();
    }
}
