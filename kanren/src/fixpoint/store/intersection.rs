//! Intersects lists from sorted indexes, in about linear time in the shortest, by leapfrog join
//! (Veldhuizen, ICDT 2014).
//!
//! One list may instead be marked in a bitmap, where a test takes one load and no search. That pays
//! most for a list that an outer loop keeps fixed.

use std::ops::Range;

use super::sorted_index::SortedIndex;
use crate::facts::TermId;

/// The number of values that can be marked or tested in the time of one search.
const SEARCH_COST: usize = 8;

/// The position in the list of one operand.
#[derive(Clone, Debug, Default)]
struct ListCursor {
    operand: usize,
    index_id: usize,
    /// The positions of the whole list in its index.
    list: Range<usize>,
    next: usize,
    /// The number of searches that a bitmap of this list could have saved.
    search_count: usize,
}

impl ListCursor {
    #[inline]
    fn get_rest<'a>(&self, indexes: &'a [SortedIndex]) -> &'a [TermId] {
        indexes[self.index_id].get_values(self.next..self.list.end)
    }
}

/// A dense bitmap of ids, which is cleared in linear time in its members.
#[derive(Debug, Default)]
struct Bitmap {
    words: Vec<u64>,
    members: Vec<TermId>,
}

impl Bitmap {
    /// `members` must ascend.
    fn replace_members(&mut self, members: &[TermId]) {
        self.members.drain(..).for_each(|id| self.words[id.0 as usize / 64] = 0);
        self.members.extend_from_slice(members);
        let word_count = members.last().map_or(0, |id| id.0 as usize / 64 + 1);
        self.words.resize(word_count.max(self.words.len()), 0);
        members.iter().for_each(|id| self.words[id.0 as usize / 64] |= 1 << (id.0 % 64));
    }

    #[inline]
    fn contains(&self, id: TermId) -> bool {
        self.words.get(id.0 as usize / 64).is_some_and(|word| word >> (id.0 % 64) & 1 == 1)
    }
}

/// The state of one intersection instruction.
#[derive(Debug, Default)]
pub struct Intersection {
    /// The first one gives the candidates. If `uses_bitmap`, the last one is marked.
    cursors: Vec<ListCursor>,
    bitmap: Bitmap,
    /// The index id and the positions of the list in `bitmap`.
    marked: (usize, Range<usize>),
    uses_bitmap: bool,
}

impl Intersection {
    /// Begins a run of a join, with the id of the sorted index of each operand.
    pub fn reset(&mut self, index_ids: impl IntoIterator<Item = usize>) {
        let build_cursor = |(operand, index_id)| ListCursor { operand, index_id, ..<_>::default() };
        self.cursors.clear();
        self.cursors.extend(index_ids.into_iter().enumerate().map(build_cursor));
        self.marked = (0, 0..0);
    }

    /// Begins to intersect the lists that `find_list` gives for each operand and its index, unless
    /// one is missing.
    #[inline]
    pub fn open(
        &mut self,
        indexes: &[SortedIndex],
        mut find_list: impl FnMut(usize, &SortedIndex) -> Option<Range<usize>>,
    ) -> Option<()> {
        let mut min_length = usize::MAX;
        for cursor in &mut self.cursors {
            let list = find_list(cursor.operand, &indexes[cursor.index_id])?;
            cursor.search_count = if list == cursor.list { cursor.search_count } else { 0 };
            (min_length, cursor.next) = (min_length.min(list.len()), list.start);
            cursor.list = list;
        }
        self.uses_bitmap = self.cursors.len() > 1 && self.mark_list(indexes, min_length);
        let searched = ..self.cursors.len() - usize::from(self.uses_bitmap);
        self.cursors[searched].sort_unstable_by_key(|cursor| cursor.list.len());
        Some(())
    }

    /// Moves the list that has been fixed the longest to the end, and marks it if that pays.
    #[inline]
    fn mark_list(&mut self, indexes: &[SortedIndex], min_length: usize) -> bool {
        let last = self.cursors.len() - 1;
        for index in 0..last {
            if self.cursors[index].search_count > self.cursors[last].search_count {
                self.cursors.swap(index, last);
            }
        }
        self.cursors.iter_mut().for_each(|cursor| cursor.search_count += min_length);
        let (others, fixed) = (&self.cursors[..last], &self.cursors[last]);
        let is_profitable = fixed.list.len() <= SEARCH_COST * fixed.search_count
            && others.iter().any(|other| other.list.len() <= SEARCH_COST * min_length);
        let list = (fixed.index_id, fixed.list.clone());
        if is_profitable && self.marked != list {
            self.bitmap.replace_members(fixed.get_rest(indexes));
            self.marked = list;
        }
        is_profitable
    }

    /// The next value that all lists have. Adds the number of candidates to `work`.
    #[inline]
    pub fn find_next(&mut self, indexes: &[SortedIndex], work: &mut u64) -> Option<TermId> {
        let searched = ..self.cursors.len() - usize::from(self.uses_bitmap);
        let (first, others) = self.cursors[searched].split_first_mut()?;
        let mut candidates = first.get_rest(indexes);
        'search: loop {
            if self.uses_bitmap {
                let skipped_count =
                    candidates.iter().take_while(|&&id| !self.bitmap.contains(id)).count();
                candidates = &candidates[skipped_count..];
                *work += skipped_count as u64;
            }
            let &candidate = candidates.first()?;
            for other in others.iter_mut() {
                let rest = seek_value(other.get_rest(indexes), candidate);
                other.next = other.list.end - rest.len();
                let &next = rest.first()?;
                if next != candidate {
                    candidates = seek_value(candidates, next);
                    *work += 1;
                    continue 'search;
                }
            }
            first.next = first.list.end - candidates.len() + 1;
            return Some(candidate);
        }
    }
}

/// The suffix of the ascending `values` from the first that is `min` or above, by galloping search.
#[inline]
fn seek_value(mut values: &[TermId], min: TermId) -> &[TermId] {
    let mut step = 4;
    while values.get(step - 1).is_some_and(|&last| last < min) {
        values = &values[step..];
        step *= 2;
    }
    &values[values[..step.min(values.len())].partition_point(|&value| value < min)..]
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::fixpoint::store::sorted_index::SortedColumns;
    use crate::fixpoint::store::{ColumnMask, Table, TableShape};

    #[test]
    fn an_intersection_has_the_values_that_all_lists_contain() {
        let rng = &mut fastrand::Rng::with_seed(0);
        let mut intersection = Intersection::default();
        for _ in 0..300 {
            let mut table = Table::new(TableShape { arity: 3, bitset_column: None }, false);
            let (list_count, key_stride) = (rng.u32(1..5), rng.choice([1, 100_000]).unwrap());
            let keys = (0..list_count).map(|index| TermId(index * key_stride)).collect_vec();
            let mut expected = (0..200).map(TermId).collect_vec();
            for &key in &keys {
                let length = rng.choice([1, 10, 100, 600]).unwrap();
                let list = (0..length).map(|_| TermId(rng.u32(..200))).collect_vec();
                list.iter()
                    .for_each(|&value| _ = table.insert_key(&[value, TermId(rng.u32(..2)), key]));
                expected.retain(|value| list.contains(value));
            }
            let columns = SortedColumns { key: ColumnMask::from_columns(2..3), value: 0 };
            let indexes = [SortedIndex::new(&table, columns, |_| Ok::<_, ()>(())).unwrap()];
            intersection.reset(keys.iter().map(|_| 0));
            // A list that repeats is more likely to be marked.
            for _ in 0..3 {
                let find_range =
                    |operand: usize, index: &SortedIndex| Some(index.find_key(&[keys[operand]])?.1);
                intersection.open(&indexes, find_range).unwrap();
                let actual = std::iter::from_fn(|| intersection.find_next(&indexes, &mut 0));
                assert_eq!(actual.collect_vec(), expected);
            }
        }
    }
}
