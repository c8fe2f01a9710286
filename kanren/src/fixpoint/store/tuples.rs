//! A set of rows of equal arity, with hash indexes that are built on first use.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::facts::{Hashed, ShardedTable, TermId};

/// The end of a chain of rows.
pub const NO_ROW: u32 = u32::MAX;

/// The number of rows that are indexed or expanded between two checks of the limits.
pub const BATCH_SIZE: usize = 1 << 15;

pub type RowBuffer = smallvec::SmallVec<TermId, 8>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ColumnMask(u64);

impl ColumnMask {
    pub const MAX_ARITY: usize = 64;

    pub fn from_columns(columns: impl Iterator<Item = usize>) -> ColumnMask {
        ColumnMask(columns.fold(0, |mask, column| mask | 1 << column))
    }

    pub fn iter_columns(self) -> impl Iterator<Item = usize> {
        (0..Self::MAX_ARITY).filter(move |column| self.0 >> column & 1 == 1)
    }

    fn project_row(self, row: &[TermId]) -> impl Iterator<Item = TermId> {
        let selected = row.iter().enumerate().filter(move |(column, _)| self.0 >> column & 1 == 1);
        selected.map(|(_, &id)| id)
    }
}

/// A key of up to two ids, or the hash of a longer one. Most lookups thus read no row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct KeyDigest([u32; 2]);

impl KeyDigest {
    #[inline]
    fn from_key(key: &[TermId]) -> KeyDigest {
        match *key {
            [] => KeyDigest([0, 0]),
            [first] => KeyDigest([first.0, 0]),
            [first, second] => KeyDigest([first.0, second.0]),
            _ => {
                let hash = FxBuildHasher.hash_one(key);
                KeyDigest([hash as u32, (hash >> 32) as u32])
            }
        }
    }

    #[inline]
    fn hash(self) -> u64 {
        FxBuildHasher.hash_one(u64::from(self.0[0]) | u64::from(self.0[1]) << 32)
    }
}

impl Hashed for (KeyDigest, u32) {
    #[inline]
    fn hash(&self) -> u64 {
        self.0.hash()
    }
}

/// Maps keys to row indexes. Its methods call `has_key` on a row only if digests are inconclusive.
#[derive(Debug, Default)]
struct RowMap(ShardedTable<(KeyDigest, u32)>);

impl RowMap {
    #[inline]
    fn get(&self, key: &[TermId], has_key: impl Fn(u32) -> bool) -> Option<u32> {
        let digest = KeyDigest::from_key(key);
        let is_match = |&(other, row): &_| other == digest && (key.len() <= 2 || has_key(row));
        self.0.find(digest.hash(), is_match).map(|&(_, row)| row)
    }

    /// The row index of `key`, which is [`NO_ROW`] if `key` is new.
    #[inline]
    fn entry(&mut self, key: &[TermId], has_key: impl Fn(u32) -> bool) -> &mut u32 {
        let digest = KeyDigest::from_key(key);
        let is_match = |&(other, row): &_| other == digest && (key.len() <= 2 || has_key(row));
        &mut self.0.find_or_insert((digest, NO_ROW), is_match).1
    }
}

/// Chains the rows that agree on `columns`, newest first, so that a scan of a chain never meets
/// rows inserted since it began.
#[derive(Debug, Default)]
struct HashIndex {
    columns: ColumnMask,
    heads: RowMap,
    /// For each row indexed so far, the next older row in its chain.
    links: Vec<u32>,
}

/// Distinct rows, in insertion order.
#[derive(Debug, Default)]
pub struct TupleSet {
    arity: usize,
    /// All rows, concatenated.
    pub values: Vec<TermId>,
    primary: RowMap,
    indexes: Vec<HashIndex>,
}

#[inline]
fn slice_row(values: &[TermId], arity: usize, row: u32) -> &[TermId] {
    &values[row as usize * arity..][..arity]
}

impl TupleSet {
    pub fn new(arity: usize) -> TupleSet {
        TupleSet { arity, ..TupleSet::default() }
    }

    pub fn clear(&mut self) {
        self.values.clear();
        self.primary.0.clear();
        for index in &mut self.indexes {
            index.heads.0.clear();
            index.links.clear();
        }
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.primary.0.len() as u32
    }

    pub fn get_bytes(&self) -> usize {
        let get_size =
            |index: &HashIndex| index.heads.0.get_bytes() + size_of_val(&index.links[..]);
        let index_bytes: usize = self.indexes.iter().map(get_size).sum();
        size_of_val(&self.values[..]) + self.primary.0.get_bytes() + index_bytes
    }

    #[inline]
    pub fn get_row(&self, row: u32) -> &[TermId] {
        slice_row(&self.values, self.arity, row)
    }

    #[inline]
    pub fn find(&self, tuple: &[TermId]) -> Option<u32> {
        self.primary.get(tuple, |row| self.get_row(row) == tuple)
    }

    /// Returns the row index of `tuple`, and whether it is new.
    #[inline]
    pub fn insert(&mut self, tuple: &[TermId]) -> (u32, bool) {
        let next = self.len();
        let has_tuple = |row| slice_row(&self.values, self.arity, row) == tuple;
        let row = self.primary.entry(tuple, has_tuple);
        if *row != NO_ROW {
            return (*row, false);
        }
        *row = next;
        // Rows are short, so this is faster than a call of `memcpy`.
        tuple.iter().for_each(|&id| self.values.push(id));
        (next, true)
    }

    /// The id of the hash index on `columns`, once it covers every row. Until then each call adds
    /// a batch of rows to it.
    #[inline]
    pub fn build_index(&mut self, columns: ColumnMask) -> Option<usize> {
        let existing = self.indexes.iter().position(|index| index.columns == columns);
        let id = existing.unwrap_or_else(|| {
            self.indexes.push(HashIndex { columns, ..HashIndex::default() });
            self.indexes.len() - 1
        });
        (self.indexes[id].links.len() == self.len() as usize || self.extend_index(id)).then_some(id)
    }

    /// The number of rows that the hash index on `columns` covers.
    pub fn count_indexed(&self, columns: ColumnMask) -> u32 {
        let index = self.indexes.iter().find(|index| index.columns == columns);
        index.map_or(0, |index| index.links.len() as u32)
    }

    /// Returns whether the index now covers every row.
    fn extend_index(&mut self, index_id: usize) -> bool {
        let (len, mut key) = (self.len(), RowBuffer::new());
        let HashIndex { columns, heads, links } = &mut self.indexes[index_id];
        let get_key = |row: u32| columns.project_row(slice_row(&self.values, self.arity, row));
        for row in (links.len() as u32..len).take(BATCH_SIZE) {
            key.clear();
            get_key(row).for_each(|id| key.push(id));
            let head = heads.entry(&key, |other| get_key(other).eq(key.iter().copied()));
            links.push(std::mem::replace(head, row));
        }
        links.len() == len as usize
    }

    /// The newest row that has `key` in the indexed columns, or [`NO_ROW`].
    #[inline]
    pub fn find_chain_head(&self, index_id: usize, key: &[TermId]) -> u32 {
        let HashIndex { columns, heads, .. } = &self.indexes[index_id];
        let has_key = |row| columns.project_row(self.get_row(row)).eq(key.iter().copied());
        heads.get(key, has_key).unwrap_or(NO_ROW)
    }

    #[inline]
    pub fn get_chain_link(&self, index_id: usize, row: u32) -> u32 {
        self.indexes[index_id].links[row as usize]
    }
}
