//! A hash index of tables by their calls. It stores the hashes, so that it seldom reads a table.

use hashbrown::HashTable;

use crate::search::machine::TableId;

#[derive(Clone, Copy)]
pub(super) struct IndexEntry {
    pub hash: u32,
    pub table: TableId,
}

#[derive(Default)]
pub(super) struct CallIndex(HashTable<IndexEntry>);

impl CallIndex {
    /// The tables whose calls have `hash`.
    #[inline]
    pub fn iter_candidates(&self, hash: u32) -> impl Iterator<Item = TableId> {
        let entries = self.0.iter_hash(extend_hash(hash));
        entries.filter(move |entry| entry.hash == hash).map(|entry| entry.table)
    }

    #[inline]
    pub fn insert(&mut self, entry: IndexEntry) {
        self.0.insert_unique(extend_hash(entry.hash), entry, |entry| extend_hash(entry.hash));
    }

    pub fn from_entries(entries: &[IndexEntry]) -> CallIndex {
        let mut index = CallIndex(HashTable::with_capacity(entries.len()));
        entries.iter().for_each(|&entry| index.insert(entry));
        index
    }
}

/// The hash table uses both the lowest and the highest bits.
#[inline]
fn extend_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
