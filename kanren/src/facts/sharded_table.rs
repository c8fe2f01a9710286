//! A hash table that splits into shards when it is large, so that no rehash takes long.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

const MAX_UNSPLIT_LENGTH: usize = 1 << 17;
const SHARD_COUNT: usize = 256;

/// An entry that stores its hash, so that rehashing reads no other memory.
pub(crate) trait Hashed {
    fn hash(&self) -> u64;
}

/// Rehashing millions of entries at once would delay an interrupt and overshoot the memory limit.
#[derive(Clone, Debug)]
pub(crate) struct ShardedTable<T> {
    unsplit: HashTable<T>,
    shards: Vec<HashTable<T>>,
    len: usize,
}

impl<T> Default for ShardedTable<T> {
    fn default() -> Self {
        ShardedTable { unsplit: HashTable::new(), shards: Vec::new(), len: 0 }
    }
}

/// The distribution is skewed, so that shards rehash at different times. It depends only on bits
/// of `hash` that `HashTable` does not use.
#[inline]
fn select_shard(hash: u64) -> usize {
    let bits = hash >> 40 & 0xffff;
    ((bits * (0x30000 - bits)) >> 25) as usize
}

impl<T: Hashed> ShardedTable<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get_bytes(&self) -> usize {
        // Shards are about five eighths full.
        let split = if self.shards.is_empty() { 0 } else { self.len * 8 / 5 };
        self.unsplit.allocation_size() + split * (size_of::<T>() + 1)
    }

    #[inline]
    pub fn find(&self, hash: u64, is_match: impl Fn(&T) -> bool) -> Option<&T> {
        let is_split = !self.shards.is_empty();
        if is_split { &self.shards[select_shard(hash)] } else { &self.unsplit }.find(hash, is_match)
    }

    /// Returns the entry that satisfies `is_match`, and inserts `new` if there is none.
    #[inline]
    pub fn find_or_insert(&mut self, new: T, is_match: impl Fn(&T) -> bool) -> &mut T {
        let hash = new.hash();
        let table = if self.len < MAX_UNSPLIT_LENGTH {
            &mut self.unsplit
        } else {
            if self.shards.is_empty() {
                self.split();
            }
            &mut self.shards[select_shard(hash)]
        };
        match table.entry(hash, is_match, T::hash) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                self.len += 1;
                entry.insert(new).into_mut()
            }
        }
    }

    #[cold]
    fn split(&mut self) {
        self.shards.resize_with(SHARD_COUNT, HashTable::new);
        for entry in std::mem::take(&mut self.unsplit) {
            let hash = entry.hash();
            self.shards[select_shard(hash)].insert_unique(hash, entry, T::hash);
        }
    }

    /// The caller must not change an entry's hash.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.unsplit.iter_mut().chain(self.shards.iter_mut().flatten())
    }

    /// Clearing takes time linear in the capacity, so a mostly empty table is deallocated.
    pub fn clear(&mut self) {
        if self.unsplit.capacity() > 4096 + 16 * self.len {
            self.unsplit = HashTable::new();
        }
        self.unsplit.clear();
        self.shards.clear();
        self.len = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Hashed for u64 {
        fn hash(&self) -> u64 {
            self.wrapping_mul(0x9e37_79b9_7f4a_7c15)
        }
    }

    #[test]
    fn entries_stay_unique_across_the_split() {
        let (mut table, count) = (ShardedTable::default(), MAX_UNSPLIT_LENGTH as u64 + 1000);
        for number in (0..count).chain((0..count).step_by(97)) {
            table.find_or_insert(number, |&other| other == number);
        }
        assert_eq!([table.len(), table.iter_mut().count()], [count as usize; 2]);
        let has =
            |table: &ShardedTable<u64>, key: u64| table.find(key.hash(), |&x| x == key).is_some();
        assert!((0..2 * count).step_by(97).all(|number| has(&table, number) == (number < count)));
        assert!(table.get_bytes() > count as usize * size_of::<u64>());
        table.clear();
        table.find_or_insert(5, |_| false);
        assert!(has(&table, 5) && !has(&table, 6));
    }
}
