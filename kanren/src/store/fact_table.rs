//! Tables of ground rows with demand-driven (just-in-time) indexing, as in YAP and SWI-Prolog: the
//! hash index on a column, or on a set of columns, is built by the first lookup that binds it.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Tag, TermSummary, Word};

const ROW_BITS: u32 = 28;
const NO_ROW: u32 = (1 << ROW_BITS) - 1;
/// Only this many leading columns can be part of a composite index.
const MAX_COMPOSITE_COLUMNS: usize = 7;
/// The key of a compound value depends on this many of its words, in prefix order.
const MAX_KEY_WORDS: usize = 256;

/// The key under which `value` is indexed, or `None` if it is insufficiently instantiated.
/// Different values may have equal keys, so a candidate row must still be unified.
#[inline]
pub(crate) fn compute_index_key(
    words: &[Word],
    value: Word,
    dereference: impl Fn(Word) -> Word,
) -> Option<Word> {
    let value = dereference(value);
    if !value.is_cell() {
        return value.is_atom().then_some(value);
    }
    let mut summary = TermSummary::default();
    let mut stack = SmallVec::<Word, 16>::inline([value]);
    for _ in 0..MAX_KEY_WORDS {
        let Some(term) = stack.pop().map(&dereference) else { break };
        if term.is_cell() {
            stack.extend([words[term.address() + 1], words[term.address()]]);
        } else if !term.is_atom() {
            return None;
        }
        let hash = if term.is_cell() { 1 } else { term.to_hash() };
        summary = summary.concatenate(TermSummary { size: 0, hash });
    }
    Some(Word::new(Tag::Pair, summary.hash as usize))
}

#[inline]
fn combine_keys(prefix: Word, key: Word) -> Word {
    Word::from_number((FxBuildHasher.hash_one((prefix, key)) >> 32) as u32)
}

/// The columns of an index: a column number, or a bitset of columns with `COMPOSITE` set.
#[derive(Clone, Copy, Debug, PartialEq)]
struct KeyColumns(u8);

impl KeyColumns {
    const COMPOSITE: u8 = 1 << MAX_COMPOSITE_COLUMNS;
    /// The empty set, which selects a full scan.
    const NONE: KeyColumns = KeyColumns(KeyColumns::COMPOSITE);

    #[inline]
    fn as_bitset(self) -> Option<u8> {
        self.0.checked_sub(KeyColumns::COMPOSITE)
    }
}

/// The remaining candidate rows of a lookup. It merges two chains of one index in row order: the
/// rows with the key, and those with a wildcard.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowCursor {
    columns: KeyColumns,
    keyed: u32,
    wildcard: u32,
}

impl RowCursor {
    /// The cursor as one integer, which is zero when no row remains.
    #[inline]
    pub fn pack(self) -> u64 {
        if self.keyed.min(self.wildcard) == NO_ROW {
            return 0;
        }
        !((u64::from(self.columns.0) << ROW_BITS | u64::from(self.keyed)) << ROW_BITS
            | u64::from(self.wildcard))
    }

    #[inline]
    pub fn unpack(packed: u64) -> RowCursor {
        let get_field = |shift: u32| (!packed >> shift) as u32 & NO_ROW;
        let columns = KeyColumns(get_field(2 * ROW_BITS) as u8);
        RowCursor { columns, keyed: get_field(ROW_BITS), wildcard: get_field(0) }
    }
}

/// The rows that share a key, linked through [`ColumnIndex::next_rows`].
#[derive(Clone, Copy, Debug)]
struct RowChain {
    first: u32,
    length: u32,
}

const EMPTY_CHAIN: RowChain = RowChain { first: NO_ROW, length: 0 };

#[derive(Debug)]
struct ColumnIndex {
    chains: FxHashMap<Word, RowChain>,
    wildcard: RowChain,
    next_rows: Vec<u32>,
}

/// Rows of values. Each value is a ground term, or [`Word::UNBOUND`] as a wildcard.
#[derive(Debug)]
pub(crate) struct FactTable {
    row_count: usize,
    values: Vec<Word>,
    column_indexes: Box<[OnceLock<ColumnIndex>]>,
    /// One for each bitset of leading columns.
    composite_indexes: Box<[OnceLock<ColumnIndex>]>,
}

impl FactTable {
    /// A shorter run of facts is compiled as ordinary clauses.
    pub const MIN_ROWS: usize = 64;

    pub fn new(row_count: usize, arity: usize, values: Vec<Word>) -> FactTable {
        let create_slots = |count| (0..count).map(|_| OnceLock::new()).collect();
        let composite_indexes = create_slots(1 << arity.min(MAX_COMPOSITE_COLUMNS));
        FactTable { row_count, values, column_indexes: create_slots(arity), composite_indexes }
    }

    pub fn row_count(&self) -> usize {
        self.row_count
    }

    #[inline]
    pub fn get_row(&self, row: usize) -> &[Word] {
        &self.values[row * self.column_indexes.len()..][..self.column_indexes.len()]
    }

    /// The candidates of the most selective index on the columns for which `get_key` has a key.
    /// `words` holds the cells of the table's values.
    #[inline]
    pub fn find_rows(&self, words: &[Word], get_key: impl Fn(usize) -> Option<Word>) -> RowCursor {
        let first = if self.row_count == 0 { NO_ROW } else { 0 };
        let full_scan = RowCursor { columns: KeyColumns::NONE, keyed: first, wildcard: NO_ROW };
        let (mut best_count, mut best) = (self.row_count as u32, full_scan);
        let arity = self.column_indexes.len().min(KeyColumns::COMPOSITE.into());
        let (mut bitset, mut composite_key, mut last) = (0u8, Word::NIL, None);
        for column in 0..arity.min(MAX_COMPOSITE_COLUMNS) {
            if let Some(key) = get_key(column) {
                (bitset, composite_key) = (bitset | 1 << column, combine_keys(composite_key, key));
                last = Some((KeyColumns(column as u8), key));
            }
        }
        if let Some(last) = last {
            let composite = (KeyColumns(KeyColumns::COMPOSITE | bitset), composite_key);
            let lookup = if bitset.is_power_of_two() { last } else { composite };
            (best_count, best) = self.probe_index(words, lookup);
        }
        // With wildcards in a composite index, one of its columns alone may be more selective.
        let has_wildcards = best.wildcard != NO_ROW && !bitset.is_power_of_two();
        for column in if has_wildcards { 0 } else { MAX_COMPOSITE_COLUMNS }..arity {
            if let Some(key) = (best_count > 1).then(|| get_key(column)).flatten() {
                let other = self.probe_index(words, (KeyColumns(column as u8), key));
                (best_count, best) = if other.0 < best_count { other } else { (best_count, best) };
            }
        }
        best
    }

    /// The number of candidate rows for `key`, and a cursor over them.
    #[inline]
    fn probe_index(&self, words: &[Word], (columns, key): (KeyColumns, Word)) -> (u32, RowCursor) {
        let index = self.get_index_slot(columns).get_or_init(|| self.build_index(words, columns));
        let (keyed, wildcard) = (index.chains.get(&key).unwrap_or(&EMPTY_CHAIN), index.wildcard);
        let cursor = RowCursor { columns, keyed: keyed.first, wildcard: wildcard.first };
        (keyed.length + wildcard.length, cursor)
    }

    /// The first row of `cursor`, and a cursor over the remaining rows.
    #[inline]
    pub fn split_first(&self, mut cursor: RowCursor) -> (usize, RowCursor) {
        let index = self.get_index_slot(cursor.columns).get();
        let RowCursor { keyed, wildcard, .. } = &mut cursor;
        let next = if *keyed < *wildcard { keyed } else { wildcard };
        let row = *next as usize;
        *next = match index {
            Some(index) => index.next_rows[row],
            None if row + 1 < self.row_count => row as u32 + 1,
            None => NO_ROW,
        };
        (row, cursor)
    }

    #[inline]
    fn get_index_slot(&self, columns: KeyColumns) -> &OnceLock<ColumnIndex> {
        match columns.as_bitset() {
            Some(bitset) => &self.composite_indexes[usize::from(bitset)],
            None => &self.column_indexes[usize::from(columns.0)],
        }
    }

    #[cold]
    fn build_index(&self, words: &[Word], columns: KeyColumns) -> ColumnIndex {
        let (mut chains, mut wildcard) = (FxHashMap::default(), EMPTY_CHAIN);
        let mut next_rows = vec![NO_ROW; self.row_count];
        for row in (0..self.row_count).rev() {
            let get_key = |column| compute_index_key(words, self.get_row(row)[column], |word| word);
            let key = match columns.as_bitset() {
                Some(bitset) => (0..MAX_COMPOSITE_COLUMNS)
                    .filter(|column| bitset >> column & 1 == 1)
                    .try_fold(Word::NIL, |key, column| Some(combine_keys(key, get_key(column)?))),
                None => get_key(columns.0.into()),
            };
            let chain = key.map_or(&mut wildcard, |key| chains.entry(key).or_insert(EMPTY_CHAIN));
            next_rows[row] = chain.first;
            *chain = RowChain { first: row as u32, length: chain.length + 1 };
        }
        ColumnIndex { chains, wildcard, next_rows }
    }
}
