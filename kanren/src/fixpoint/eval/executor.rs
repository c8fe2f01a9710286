//! Interprets a join: nested loops, run without recursion by backtracking.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::frame::{JoinFrame, LoopCursor};
use super::subquery::{CompiledSubquery, SubqueryCache};
use crate::constraint::{GroundTerms, Operator};
use crate::error::Result;
use crate::facts::TermId;
use crate::fixpoint::plan::join::{AccessPath, BitsetOperand, BitsetOperation, Join};
use crate::fixpoint::plan::join::{
    BoundRow, JoinInstruction, RowPattern, Scan, Slot, SortedOperand,
};
use crate::fixpoint::store::{BATCH_SIZE, INSERT_BATCH_LENGTH};
use crate::fixpoint::store::{BitsetBlock, NO_ROW, TableStore, bitset};
use crate::source::Span;

/// The next instruction of a join. The default is its start.
#[derive(Clone, Copy, Debug, Default)]
pub struct JoinPosition {
    pc: usize,
    is_redo: bool,
}

/// Why a join has stopped running.
pub enum JoinOutcome {
    Finished,
    /// It has used up its checks of the limits.
    Paused(JoinPosition),
    /// It has done the work that it was allowed.
    Overdue(JoinPosition),
}

/// The sets that the instructions before `pc` wrote, and the one that it writes.
#[inline]
fn split_sets(
    sets: &mut [Vec<BitsetBlock>],
    pc: usize,
) -> (&[Vec<BitsetBlock>], &mut Vec<BitsetBlock>) {
    let (earlier, later) = sets.split_at_mut(pc + 1);
    (earlier, &mut later[0])
}

/// Copies the `values` of `slots` to the start of `buffer`.
#[inline]
fn gather_row<'a>(values: &[TermId], slots: &[Slot], buffer: &'a mut [TermId]) -> &'a mut [TermId] {
    let row = &mut buffer[..slots.len()];
    row.iter_mut().zip(slots).for_each(|(id, &slot)| *id = values[slot]);
    row
}

impl RowPattern {
    #[inline]
    fn match_row(&self, row: &[TermId], values: &mut [TermId]) -> bool {
        self.binds.iter().for_each(|&(column, slot)| values[slot] = row[column]);
        self.checks.iter().all(|&(column, slot)| values[slot] == row[column])
    }
}

/// In its methods, `pc` is the index of the current instruction.
pub struct JoinExecutor<'a> {
    pub store: &'a mut TableStore,
    pub frame: &'a mut JoinFrame,
    pub searches: &'a mut SubqueryCache,
}

impl JoinExecutor<'_> {
    pub fn run_join(&mut self, join: &Join) -> Result<()> {
        self.resume_join(join, JoinPosition::default(), u64::MAX, &mut None).map(drop)
    }

    /// Runs `join` from `position` for up to about `max_work` units. Each check of the limits
    /// decrements `remaining_checks`, and it pauses when none is left.
    pub fn resume_join(
        &mut self,
        join: &Join,
        position: JoinPosition,
        max_work: u64,
        remaining_checks: &mut Option<u32>,
    ) -> Result<JoinOutcome> {
        let outcome = self.run_instructions(join, position, max_work, remaining_checks);
        if !self.frame.batch.is_empty()
            && let Some(JoinInstruction::Insert(head)) = join.instructions.last()
        {
            let new_count = self.store.tables[head.table].insert_batch(&mut self.frame.batch);
            self.store.budget.derived_row_count += new_count;
        }
        outcome
    }

    #[inline(always)]
    fn run_instructions(
        &mut self,
        join: &Join,
        JoinPosition { mut pc, mut is_redo }: JoinPosition,
        max_work: u64,
        remaining_checks: &mut Option<u32>,
    ) -> Result<JoinOutcome> {
        let end_work = self.store.budget.work.saturating_add(max_work);
        let mut stop_work = end_work.min(self.store.budget.next_check);
        loop {
            if self.store.budget.work >= stop_work {
                if self.store.budget.work >= end_work {
                    return Ok(JoinOutcome::Overdue(JoinPosition { pc, is_redo }));
                } else if self.check_limits(remaining_checks)? {
                    return Ok(JoinOutcome::Paused(JoinPosition { pc, is_redo }));
                }
                stop_work = end_work.min(self.store.budget.next_check);
            }
            self.store.budget.work += 1;
            match self.execute(&join.instructions[pc], pc, is_redo)? {
                Some(true) => (pc, is_redo) = (pc + 1, false),
                Some(false) => {
                    let targets = &join.backtrack_targets[pc];
                    let target = if is_redo { targets.exhausted } else { targets.failed };
                    let Some(target) = target else { return Ok(JoinOutcome::Finished) };
                    (pc, is_redo) = (target, true);
                }
                None => self.store.budget.work += BATCH_SIZE as u64,
            }
        }
    }

    /// Returns whether the join must pause.
    #[cold]
    fn check_limits(&mut self, remaining_checks: &mut Option<u32>) -> Result<bool> {
        self.store.check_limits()?;
        *remaining_checks = remaining_checks.map(|count| count.saturating_sub(1));
        Ok(*remaining_checks == Some(0))
    }

    /// Returns whether `instruction` has a result: its first or, if `is_redo`, its next. `None`
    /// means that it has only indexed a batch of rows, and must run again.
    #[inline(always)]
    fn execute(
        &mut self,
        instruction: &JoinInstruction,
        pc: usize,
        is_redo: bool,
    ) -> Result<Option<bool>> {
        let JoinFrame { values, row, sets, cursors, traversal, scratch, .. } = &mut *self.frame;
        let TableStore { interner, tables, graphs, sorted_indexes, budget } = &mut *self.store;
        Ok(Some(match instruction {
            JoinInstruction::Scan(scan) => {
                if !is_redo && self.open_scan(scan, pc).is_none() {
                    return Ok(None);
                }
                self.advance_scan(scan, pc)
            }
            JoinInstruction::ScanKeys { slot, .. } => {
                let LoopCursor { next, limit } = &mut cursors[pc];
                let index = &sorted_indexes.indexes[*limit as usize];
                let mut numbers = if is_redo { *next } else { 0 }..index.count_keys() as u32;
                let key = index.find_next_key(&mut numbers);
                key.map(|key| (values[*slot], *next) = (key, numbers.start)).is_some()
            }
            JoinInstruction::Intersect { slot, operands } => self
                .advance_intersection(operands, pc, is_redo)
                .map(|value| self.frame.values[*slot] = value)
                .is_some(),
            JoinInstruction::Distinct(slots) => self.frame.filters[pc].insert_row(gather_row(
                &self.frame.values,
                slots,
                &mut self.frame.row,
            )),
            JoinInstruction::AntiJoin(bound_row) => self.run_anti_join(bound_row, pc),
            JoinInstruction::Expand { set, slot } => {
                let min = if is_redo { cursors[pc].next } else { 0 };
                let member = bitset::find_next(&sets[*set], min);
                member.map(|id| (values[*slot], cursors[pc].next) = (id, id.0 + 1)).is_some()
            }
            &JoinInstruction::EdgeImage { graph, direction, from, to } => {
                let (sets, output) = split_sets(sets, pc);
                let graph = graphs.get(tables, graph, direction);
                budget.charge_work(graph.find_image(&sets[from], traversal, scratch));
                bitset::intersect(scratch, &sets[to], output);
                !output.is_empty()
            }
            &JoinInstruction::Reach { graph, direction, seeds, from, to } => {
                let (sets, output) = split_sets(sets, pc);
                bitset::intersect(&sets[seeds], &sets[from], scratch);
                let operands = [&scratch[..], &sets[from], &sets[to]];
                graphs.get(tables, graph, direction).find_reachable(operands, traversal, output);
                budget.charge_work(bitset::count_words(output));
                !output.is_empty()
            }
            &JoinInstruction::Close { table, graph, columns } => {
                self.store.close_table(table, graph, columns)?;
                self.store.tables[table].take_delta(&mut self.frame.delta);
                false
            }
            JoinInstruction::NotEqual(left, right) => values[*left] != values[*right],
            JoinInstruction::Builtin { builtin, slots, mode, pattern } => {
                let row = gather_row(values, slots, row);
                builtin.run(row, mode, interner)? && pattern.match_row(row, values)
            }
            JoinInstruction::Search(subquery, pattern) => {
                let (store, cursor) = (&mut *self.store, &mut cursors[pc]);
                let search = match self.searches.entry(Arc::as_ptr(subquery).addr()) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(CompiledSubquery::new(subquery, store)?),
                };
                if !is_redo {
                    let answers = search.solve(values, store)?;
                    *cursor = LoopCursor { next: answers.start, limit: answers.end };
                }
                let mut remaining = cursor.next..cursor.limit;
                let is_match = remaining.any(|i| pattern.match_row(search.get_answer(i), values));
                cursor.next = remaining.start;
                is_match
            }
            JoinInstruction::CheckOverflow(operations) => {
                self.check_overflow(operations).map(|()| true)?
            }
            JoinInstruction::Insert(bound_row) => self.insert_rows(bound_row).map(|()| false)?,
        }))
    }

    /// Fails at the first of the `operations` that has a wide integer among its operands.
    #[inline]
    fn check_overflow(&self, operations: &[(Operator, [Slot; 3], Span)]) -> Result<()> {
        let (interner, values) = (&self.store.interner, &self.frame.values);
        if interner.has_wide_integers() {
            for (operator, slots, span) in operations {
                let integers = slots.map(|slot| interner.as_integer(values[slot]));
                operator.describe_overflow(integers).map_or(Ok(()), |error| Err(error.at(span)))?;
            }
        }
        Ok(())
    }

    /// Initializes the cursor of `scan`, unless its index is still being built.
    #[inline]
    fn open_scan(&mut self, scan: &Scan, pc: usize) -> Option<()> {
        let table = &mut self.store.tables[scan.table];
        let key = gather_row(&self.frame.values, &scan.bound, &mut self.frame.row);
        let (next, limit) = match scan.access {
            AccessPath::Delta => (0, self.frame.delta.keys.len() as u32),
            AccessPath::FullScan => (0, table.keys.len()),
            AccessPath::PrimaryKey => table.keys.find(key).map_or((0, 0), |row| (row, row + 1)),
            AccessPath::Index(columns) | AccessPath::ExpandedIndex(columns) => {
                let is_expanded = matches!(scan.access, AccessPath::ExpandedIndex(_));
                let rows = if is_expanded { table.expand_rows()? } else { &mut table.keys };
                let index_id = rows.build_index(columns)?;
                (rows.find_chain_head(index_id, key), index_id as u32)
            }
        };
        self.frame.cursors[pc] = LoopCursor { next, limit };
        Some(())
    }

    /// Moves to the next key that matches.
    #[inline]
    fn advance_scan(&mut self, scan: &Scan, pc: usize) -> bool {
        use AccessPath::{Delta, ExpandedIndex, FullScan, Index, PrimaryKey};
        let JoinFrame { values, sets, cursors, delta, .. } = &mut *self.frame;
        let (table, cursor) = (&self.store.tables[scan.table], &mut cursors[pc]);
        let rows = if let ExpandedIndex(_) = scan.access { &table.expanded } else { &table.keys };
        loop {
            let position = cursor.next;
            cursor.next = match scan.access {
                Index(_) | ExpandedIndex(_) if position != NO_ROW => {
                    rows.get_chain_link(cursor.limit as usize, position)
                }
                Delta | FullScan | PrimaryKey if position < cursor.limit => position + 1,
                _ => return false,
            };
            self.store.budget.charge_work(1);
            let is_delta = scan.access == Delta;
            let key = if is_delta { delta.keys[position as usize] } else { position };
            if !scan.pattern.match_row(rows.get_row(key), values) {
                continue;
            }
            let members = || if is_delta { delta.sets.get(position) } else { table.sets.get(key) };
            let is_match = match scan.operation {
                BitsetOperation::Ignore => true,
                BitsetOperation::Contains(slot) => bitset::contains(members(), values[slot]),
                BitsetOperation::Copy => {
                    let output = &mut sets[pc + 1];
                    output.clear();
                    bitset::append(members(), output);
                    true
                }
                BitsetOperation::Intersect(other) => {
                    let (sets, output) = split_sets(sets, pc);
                    bitset::intersect(members(), &sets[other], output);
                    !output.is_empty()
                }
            };
            if is_match {
                return true;
            }
        }
    }

    /// The first value that all `operands` have or, if `is_redo`, the next.
    fn advance_intersection(
        &mut self,
        operands: &[SortedOperand],
        pc: usize,
        is_redo: bool,
    ) -> Option<TermId> {
        let JoinFrame { values, row, intersections, .. } = &mut *self.frame;
        let indexes = &self.store.sorted_indexes.indexes;
        if !is_redo {
            intersections[pc].open(indexes, |operand, index| {
                Some(index.find_key(gather_row(values, &operands[operand].key, row))?.1)
            })?;
        }
        intersections[pc].find_next(indexes, &mut self.store.budget.work)
    }

    #[inline]
    fn run_anti_join(&mut self, BoundRow { table, key, members }: &BoundRow, pc: usize) -> bool {
        let JoinFrame { values, row, sets, .. } = &mut *self.frame;
        let table = &self.store.tables[*table];
        let key = table.keys.find(gather_row(values, key, row));
        let stored = || key.map_or(&[][..], |key| table.sets.get(key));
        match *members {
            BitsetOperand::None => key.is_none(),
            BitsetOperand::Scalar(slot) => !bitset::contains(stored(), values[slot]),
            BitsetOperand::Set(candidates) => {
                let (sets, output) = split_sets(sets, pc);
                bitset::subtract(&sets[candidates], stored(), output);
                !output.is_empty()
            }
        }
    }

    #[inline]
    fn insert_rows(&mut self, BoundRow { table, key, members }: &BoundRow) -> Result<()> {
        let JoinFrame { values, row, sets, batch, .. } = &mut *self.frame;
        let (table, key) = (&mut self.store.tables[*table], gather_row(values, key, row));
        let budget = &mut self.store.budget;
        budget.derived_row_count += match *members {
            // Near the step limit, each row is counted at once.
            BitsetOperand::None
                if table.is_large()
                    && budget.get_remaining_steps() > INSERT_BATCH_LENGTH as u64 =>
            {
                key.iter().for_each(|&id| batch.push(id));
                if batch.len() < INSERT_BATCH_LENGTH { 0 } else { table.insert_batch(batch) }
            }
            BitsetOperand::None => table.insert_key(key),
            BitsetOperand::Scalar(slot) => {
                table.insert_set(key, &[BitsetBlock::from_id(values[slot])])
            }
            BitsetOperand::Set(set) => table.insert_set(key, &sets[set]),
        };
        if budget.get_remaining_steps() == 0 {
            self.store.check_limits()?;
        }
        Ok(())
    }
}
