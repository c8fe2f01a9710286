//! Loads input rows into tables. Consecutive rows with one key are inserted as one bitset.

use crate::error::Result;
use crate::facts::{Inputs, ReadBuffer, RowSink, RowWriter, TermId, TermInterner, expand_run};
use crate::fixpoint::store::bitset::{self, BitsetBlock};
use crate::fixpoint::store::{
    EvaluationBudget, INSERT_BATCH_LENGTH, RowBuffer, Table, TableId, TableStore,
};
use crate::ir::Relation;
use crate::limits::Limits;

/// Loads the rows of `relation`.
pub struct InputLoader<'a> {
    pub inputs: &'a dyn Inputs,
    pub relation: &'a Relation,
    pub store: &'a mut TableStore,
    pub buffer: &'a mut ReadBuffer,
    pub pending: &'a mut PendingRows,
}

/// The rows that are read but not yet in their table.
#[derive(Debug, Default)]
pub struct PendingRows {
    /// The key of the latest rows, and their values in the bitset column.
    key: Vec<TermId>,
    members: Vec<BitsetBlock>,
    scratch: Vec<BitsetBlock>,
    /// Rows for a large table with no bitset column, concatenated.
    batch: Vec<TermId>,
    /// The graph's edges, two ids for each.
    endpoints: Vec<TermId>,
}

struct TableSink<'a> {
    pending: &'a mut PendingRows,
    tables: &'a mut [Table],
    /// The destination, or `None` to buffer the rows as edges.
    table: Option<TableId>,
    budget: &'a mut EvaluationBudget,
}

impl InputLoader<'_> {
    pub fn load_rows(&mut self, table: Option<TableId>) -> Result<()> {
        let InputLoader { inputs, relation, store, buffer, pending } = self;
        if inputs.has_relation(relation) {
            pending.members.clear();
            pending.batch.clear();
            let TableStore { interner, tables, budget, .. } = store;
            let sink = &mut TableSink { pending, tables, table, budget };
            inputs.load(relation, &mut RowWriter { relation, interner, buffer, sink })?;
            sink.flush();
            if let Some(table) = table.filter(|_| !sink.pending.batch.is_empty()) {
                sink.tables[table].insert_batch(&mut sink.pending.batch);
            }
        }
        Ok(())
    }

    /// Loads `graph`, and renumbers its nodes along its edges. No other term may be interned yet.
    pub fn load_graph(mut self, graph: TableId) -> Result<()> {
        self.pending.endpoints.clear();
        self.load_rows(None)?;
        let (store, endpoints) = (self.store, &mut self.pending.endpoints);
        if store.interner.has_only_literals() {
            let permutation = number_nodes(endpoints, store.interner.len());
            store.interner.renumber(&permutation);
            endpoints.iter_mut().for_each(|node| *node = node.renumber(&permutation));
        }
        for edge in endpoints.as_chunks::<2>().0 {
            store.tables[graph].insert_row(edge);
            store.poll_limits()?;
        }
        Ok(())
    }
}

/// A new index for each of `term_count` interned terms. Nodes are numbered at their first outgoing
/// edge or, if they have none, at their first incoming edge.
///
/// Edges are mostly listed along paths, so most of them then lead from an id to the next.
fn number_nodes(endpoints: &[TermId], term_count: usize) -> Vec<u32> {
    const NO_SUCCESSOR: u32 = u32::MAX;
    const HAS_SUCCESSOR: u32 = u32::MAX - 1;
    let (mut numbers, mut next) = (vec![NO_SUCCESSOR; term_count], 0..);
    let sources = endpoints.iter().step_by(2).filter_map(|source| source.to_index());
    sources.for_each(|source| numbers[source] = HAS_SUCCESSOR);
    for (node, mark) in endpoints.iter().zip([HAS_SUCCESSOR, NO_SUCCESSOR].into_iter().cycle()) {
        if let Some(index) = node.to_index().filter(|&index| numbers[index] == mark) {
            numbers[index] = next.next().unwrap_or_default();
        }
    }
    let unnumbered = numbers.iter_mut().filter(|number| **number == NO_SUCCESSOR);
    unnumbered.zip(next).for_each(|(number, next)| *number = next);
    numbers
}

impl TableSink<'_> {
    fn flush(&mut self) {
        let PendingRows { key, members, scratch, .. } = self.pending;
        if let Some(table) = self.table.filter(|_| !members.is_empty()) {
            bitset::merge_blocks(members, scratch);
            self.tables[table].insert_set(key, scratch);
        }
    }

    /// Adds `row`, and `extra_count` copies that have the next ids in the bitset column.
    #[inline]
    fn add_run(&mut self, row: &[TermId], extra_count: u32) {
        let Some(table) = self.table else { return self.pending.endpoints.extend_from_slice(row) };
        let shape = self.tables[table].shape;
        let Some(column) = shape.bitset_column else {
            let (table, batch) = (&mut self.tables[table], &mut self.pending.batch);
            if table.is_large() {
                row.iter().for_each(|&id| batch.push(id));
            } else {
                table.insert_key(row);
            }
            if batch.len() >= INSERT_BATCH_LENGTH {
                table.insert_batch(batch);
            }
            return;
        };
        let buffer = &mut RowBuffer::new();
        let (key, latest) = (shape.get_key(row, buffer), &self.pending.key);
        if key.len() != latest.len() || key.iter().zip(latest).any(|(new, old)| new != old) {
            self.flush();
            self.pending.key.clear();
            key.iter().for_each(|&id| self.pending.key.push(id));
        }
        let first = row[column];
        bitset::push_range(&mut self.pending.members, first, TermId(first.0 + extra_count));
    }
}

impl RowSink for TableSink<'_> {
    fn limits(&self) -> &Limits {
        &self.budget.limits
    }

    fn insert_run(
        &mut self,
        row: &[TermId],
        extra_count: u32,
        interner: &TermInterner,
    ) -> Result<()> {
        let bitset_column = self.table.and_then(|table| self.tables[table].shape.bitset_column);
        if extra_count == 0 || bitset_column == Some(row.len() - 1) {
            self.add_run(row, extra_count);
        } else {
            expand_run(row, extra_count, |row| self.add_run(row, 0));
        }
        if self.budget.charge_work(1) {
            let PendingRows { members, endpoints, .. } = self.pending;
            let pending_bytes = size_of_val(&members[..]) + size_of_val(&endpoints[..]);
            self.budget.check_limits(self.tables, interner.get_bytes() + pending_bytes)?;
        }
        Ok(())
    }
}
