//! Immutable tables of rows, queried by pattern.

use indexmap::IndexMap;
use itertools::Either;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::value::{FactPattern, ValueId, ValueRow};
use crate::ir::RelationId;

/// A table of up to this many rows is scanned and has no index.
const MAX_SCANNED_ROWS: usize = 16;

/// Every input that the goal reaches, in declaration order, with its loaded rows.
pub type LoadedFacts = IndexMap<RelationId, ValueTable, FxBuildHasher>;

#[derive(Debug, Default)]
pub struct ValueTable {
    pub rows: Vec<ValueRow>,
    /// The indices of the rows that have a value in a column.
    index: FxHashMap<(usize, ValueId), Vec<usize>>,
}

impl ValueTable {
    pub fn new(rows: Vec<ValueRow>) -> Self {
        let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
        if rows.len() > MAX_SCANNED_ROWS {
            for (row_index, row) in rows.iter().enumerate() {
                let keys = row.iter().copied().enumerate();
                keys.for_each(|key| index.entry(key).or_default().push(row_index));
            }
        }
        Self { rows, index }
    }

    pub fn has_match(&self, pattern: &FactPattern) -> bool {
        !self.rows.is_empty() && self.iter_matches(pattern).next().is_some()
    }

    pub fn iter_matches(&self, pattern: &FactPattern) -> impl Iterator<Item = &ValueRow> {
        let keys = pattern.args.iter().copied().enumerate();
        let keys = keys.filter(|&(_, value)| value != ValueId::ANY && !self.index.is_empty());
        let buckets = keys.map(|key| self.index.get(&key).map_or(&[][..], Vec::as_slice));
        let rows = match buckets.min_by_key(|bucket| bucket.len()) {
            Some(smallest) => Either::Left(smallest.iter().map(|&index| &self.rows[index])),
            None => Either::Right(self.rows.iter()),
        };
        rows.filter(|row| pattern.matches(row))
    }
}
