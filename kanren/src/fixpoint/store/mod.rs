//! Row storage: tuple sets, bitsets of term ids, tables built from both, and graphs.

mod arena;
pub(super) mod bitset;
mod budget;
mod closure;
mod duplicate_filter;
mod graph;
mod intersection;
mod sorted_index;
mod table;
mod tuples;

use rustc_hash::FxHashMap;

pub(super) use self::bitset::BitsetBlock;
pub(super) use self::budget::EvaluationBudget;
pub(super) use self::duplicate_filter::DuplicateFilter;
pub(super) use self::graph::{EdgeDirection, EdgeIndex, TraversalBuffers};
pub(super) use self::intersection::Intersection;
pub(super) use self::sorted_index::SortedColumns;
use self::sorted_index::SortedIndex;
pub(super) use self::table::{Delta, INSERT_BATCH_LENGTH, Table, TableShape};
pub(super) use self::tuples::{BATCH_SIZE, ColumnMask, NO_ROW, RowBuffer, TupleSet};
use crate::facts::{TermId, TermInterner};
use crate::limits::Cutoff;

/// An index into [`TableStore::tables`]. The tables of one stratum are contiguous.
pub(super) type TableId = usize;

/// The tables of one evaluation, and the terms in them.
#[derive(Debug, Default)]
pub(super) struct TableStore {
    pub interner: TermInterner,
    pub tables: Vec<Table>,
    pub graphs: EdgeIndexCache,
    pub sorted_indexes: SortedIndexCache,
    pub budget: EvaluationBudget,
}

impl TableStore {
    /// Removes every row, but keeps the interned terms.
    pub fn reset(&mut self) {
        self.tables.iter_mut().for_each(Table::clear);
        self.graphs.0.values_mut().for_each(|(_, is_current)| *is_current = false);
        self.sorted_indexes.clear();
        self.budget.reset();
    }

    /// Counts one unit of work, and checks the limits if that is due.
    #[inline]
    pub fn poll_limits(&mut self) -> Result<(), Cutoff> {
        if self.budget.charge_work(1) { self.check_limits() } else { Ok(()) }
    }

    #[cold]
    pub fn check_limits(&mut self) -> Result<(), Cutoff> {
        self.budget.check_limits(&self.tables, self.get_other_bytes())
    }

    /// The size of everything but the tables.
    fn get_other_bytes(&self) -> usize {
        let graph_bytes: usize = self.graphs.0.values().map(|(graph, _)| graph.get_bytes()).sum();
        let index_bytes: usize =
            self.sorted_indexes.indexes.iter().map(SortedIndex::get_bytes).sum();
        self.interner.get_bytes() + graph_bytes + index_bytes
    }

    /// The id of the sorted index on `columns` of `table`, which is built again if `table` has grown.
    pub fn build_sorted_index(
        &mut self,
        table: TableId,
        columns: SortedColumns,
    ) -> Result<usize, Cutoff> {
        let SortedIndexCache { ids, indexes } = &self.sorted_indexes;
        let (rows, id) = (&self.tables[table], ids.get(&(table, columns)).copied());
        if let Some(id) = id.filter(|&id| indexes[id].row_count == rows.count_rows()) {
            return Ok(id);
        }
        let other_bytes = self.get_other_bytes();
        let poll = |bytes| self.budget.poll_limits(&self.tables, other_bytes + bytes);
        let index = SortedIndex::new(rows, columns, poll)?;
        let SortedIndexCache { ids, indexes } = &mut self.sorted_indexes;
        match id {
            Some(id) => indexes[id] = index,
            None => indexes.push(index),
        }
        Ok(*ids.entry((table, columns)).or_insert(indexes.len() - 1))
    }

    /// Visits the rows of `table` within the limits. `visit` returns the bytes that it retains.
    pub fn visit_rows(
        &mut self,
        table: TableId,
        mut visit: impl FnMut(&[TermId], &TermInterner) -> usize,
    ) -> Result<(), Cutoff> {
        let mut bytes = self.interner.get_bytes();
        self.tables[table].try_for_each_row(|row| {
            bytes = bytes.saturating_add(visit(row, &self.interner));
            self.budget.poll_limits(&self.tables, bytes)
        })
    }
}

/// The sorted indexes of the current evaluation.
#[derive(Debug, Default)]
pub(super) struct SortedIndexCache {
    /// By table and columns, an index into `indexes`.
    ids: FxHashMap<(TableId, SortedColumns), usize>,
    pub indexes: Vec<SortedIndex>,
}

impl SortedIndexCache {
    pub fn contains(&self, table: TableId, columns: SortedColumns) -> bool {
        self.ids.contains_key(&(table, columns))
    }

    fn clear(&mut self) {
        self.ids.clear();
        self.indexes.clear();
    }
}

/// The edge indexes built so far, each with whether it belongs to the current evaluation.
#[derive(Debug, Default)]
pub(super) struct EdgeIndexCache(FxHashMap<(TableId, EdgeDirection), (EdgeIndex, bool)>);

impl EdgeIndexCache {
    pub fn get(&mut self, tables: &[Table], id: TableId, direction: EdgeDirection) -> &EdgeIndex {
        let (graph, is_current) = self.0.entry((id, direction)).or_default();
        if !std::mem::replace(is_current, true) {
            graph.rebuild(&tables[id].keys.values, direction);
        }
        graph
    }
}
