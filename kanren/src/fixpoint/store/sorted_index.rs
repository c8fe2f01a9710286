//! Sorted indexes: tries of two levels, in compressed sparse row form. Only the values are sorted,
//! since a key is found directly.

use std::ops::Range;

use super::table::Table;
use super::tuples::{ColumnMask, RowBuffer, TupleSet};
use crate::facts::TermId;

/// Keys of one id are offsets into an array if their range is at most this many times the rows.
const MAX_SPARSITY: u64 = 8;

/// The columns of a sorted index. It projects the others away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SortedColumns {
    pub key: ColumnMask,
    pub value: usize,
}

/// How the keys are numbered.
#[derive(Debug)]
enum KeyNumbering {
    /// By the distance of their one id from this one.
    Dense(TermId),
    Hashed(TupleSet),
}

/// A snapshot of a table: for each key, the distinct values of one column in ascending order.
#[derive(Debug)]
pub struct SortedIndex {
    /// The number of rows that the table had.
    pub row_count: u64,
    numbering: KeyNumbering,
    /// The key with the number `n` has `values[offsets[n]..offsets[n + 1]]`.
    offsets: Vec<u32>,
    values: Vec<TermId>,
}

impl SortedIndex {
    /// Indexes `table`. `poll` is called for each row, with the bytes allocated so far.
    pub fn new<E>(
        table: &Table,
        columns: SortedColumns,
        mut poll: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<SortedIndex, E> {
        let key_columns: Vec<usize> = columns.key.iter_columns().collect();
        let (row_count, mut min, mut max) = (table.count_rows(), u32::MAX, 0);
        if let [column] = key_columns[..] {
            table.try_for_each_row(|row| {
                (min, max) = (min.min(row[column].0), max.max(row[column].0));
                poll(0)
            })?;
        }
        let mut numbering = match max.checked_sub(min).map(u64::from) {
            Some(span) if span < MAX_SPARSITY * row_count => KeyNumbering::Dense(TermId(min)),
            _ => KeyNumbering::Hashed(TupleSet::new(key_columns.len())),
        };
        let (mut pairs, mut key_count) = (Vec::new(), 0);
        table.try_for_each_row(|row| {
            let (number, key_bytes) = match &mut numbering {
                KeyNumbering::Dense(first) => (row[key_columns[0]].0 - first.0, 0),
                KeyNumbering::Hashed(keys) => {
                    let key: RowBuffer = key_columns.iter().map(|&column| row[column]).collect();
                    (keys.insert(&key).0, keys.get_bytes())
                }
            };
            key_count = key_count.max(number as usize + 1);
            pairs.push((number, row[columns.value]));
            poll(key_bytes + 2 * size_of_val(&pairs[..]))
        })?;

        // A counting sort by key.
        let mut offsets = vec![0u32; key_count + 1];
        pairs.iter().for_each(|&(number, _)| offsets[number as usize] += 1);
        (1..=key_count).for_each(|number| offsets[number] += offsets[number - 1]);
        let mut unsorted = vec![TermId::default(); pairs.len()];
        for (number, value) in pairs.into_iter().rev() {
            offsets[number as usize] -= 1;
            unsorted[offsets[number as usize] as usize] = value;
        }
        let mut values = Vec::with_capacity(unsorted.len());
        for number in 0..key_count {
            let group = &mut unsorted[offsets[number] as usize..offsets[number + 1] as usize];
            group.sort_unstable();
            offsets[number] = values.len() as u32;
            values.extend(group.chunk_by(TermId::eq).map(|duplicates| duplicates[0]));
            poll(2 * size_of_val(&unsorted[..]))?;
        }
        offsets[key_count] = values.len() as u32;
        Ok(SortedIndex { row_count, numbering, offsets, values })
    }

    pub fn get_bytes(&self) -> usize {
        let key_bytes = match &self.numbering {
            KeyNumbering::Dense(_) => 0,
            KeyNumbering::Hashed(keys) => keys.get_bytes(),
        };
        key_bytes + size_of_val(&self.offsets[..]) + size_of_val(&self.values[..])
    }

    /// An upper bound on the numbers of the keys.
    pub fn count_keys(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of `key` and the positions of its values, or `None` if it has no value.
    #[inline]
    pub fn find_key(&self, key: &[TermId]) -> Option<(usize, Range<usize>)> {
        let number = match &self.numbering {
            KeyNumbering::Dense(first) => key[0].0.checked_sub(first.0)? as usize,
            KeyNumbering::Hashed(keys) => keys.find(key)? as usize,
        };
        let &[start, end] = self.offsets.get(number..)?.first_chunk()?;
        (start < end).then_some((number, start as usize..end as usize))
    }

    /// The first key with a value among the `numbers`, which it advances. A key must be one id.
    #[inline]
    pub fn find_next_key(&self, numbers: &mut Range<u32>) -> Option<TermId> {
        let number = numbers.find(|&n| self.offsets[n as usize] < self.offsets[n as usize + 1])?;
        Some(match &self.numbering {
            KeyNumbering::Dense(first) => TermId(first.0 + number),
            KeyNumbering::Hashed(keys) => keys.get_row(number)[0],
        })
    }

    #[inline]
    pub fn get_values(&self, range: Range<usize>) -> &[TermId] {
        &self.values[range]
    }
}
