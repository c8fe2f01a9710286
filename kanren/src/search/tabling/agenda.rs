//! The incomplete tables that one call has led to, the branches that fill them, and their completion.
//!
//! Branches run depth-first, and consumers take their answers in rounds, as in semi-naive
//! evaluation. A stack that outlasts its slice is split, and the parts take turns, which is fair.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::call::CallKey;
use super::call_index::{CallIndex, IndexEntry};
use super::ready_queue::{Consumer, ReadyQueue};
use super::table::{Ancestry, AnswerCursor, IncompleteTable, TableSpace};
use crate::search::machine::TableId;
use crate::search::strategy::Branch;
use crate::store::Word;

/// A stack is split into parts of at most this many branches.
const MAX_STACK_LENGTH: usize = 64;
/// The effort between two sweeps is this, plus a multiple of the graph that the first has left.
const MIN_SWEEP_INTERVAL: u64 = 1 << 10;
const SWEEP_INTERVAL_FACTOR: u64 = 3;

#[derive(Default)]
pub(crate) struct Agenda {
    pub root: TableId,
    /// A deterministic estimate of its work, in steps.
    pub effort: u64,
    /// Its tables, of which some may have become complete since the last sweep.
    tables: Vec<IndexEntry>,
    index: CallIndex,
    stacks: VecDeque<Vec<Branch>>,
    ready: ReadyQueue,
    /// The branches of tables on which the root did not depend at the last sweep.
    dormant: Vec<Branch>,
    /// Whether the current slice began with a stack, and not with a consumer.
    began_with_stack: bool,
    /// The number of stacks and consumers that have been taken.
    round: u64,
    table_count: u32,
    consumer_count: u32,
    next_sweep: u64,
}

impl Agenda {
    pub fn new(space: &mut TableSpace, call: CallKey) -> Agenda {
        let mut agenda = Agenda { next_sweep: MIN_SWEEP_INTERVAL, ..Agenda::default() };
        agenda.root = agenda.create_table(space, call, Ancestry::default());
        agenda
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.stacks.is_empty() && self.ready.is_empty()
    }

    pub fn find_table(&self, space: &TableSpace, call: &CallKey) -> Option<TableId> {
        space.find_in(&self.index, call)
    }

    pub fn create_table(
        &mut self,
        space: &mut TableSpace,
        call: CallKey,
        ancestry: Ancestry,
    ) -> TableId {
        self.table_count += 1;
        let state =
            IncompleteTable { priority: self.table_count, ancestry, ..IncompleteTable::default() };
        self.tables.push_mut(space.create_table(&mut self.index, call, state)).table
    }

    /// The number of answers that a consumer of the table `id` may take in this round.
    #[inline]
    pub fn count_visible_answers(&self, space: &TableSpace, id: TableId) -> u32 {
        let table = &space[id];
        let state = table.incomplete.as_ref().filter(|state| state.round == self.round);
        state.map_or(table.answer_count, |state| state.earlier_answer_count)
    }

    /// Suspends `branch`, which fills the table `owner`, until there is an answer at `cursor`.
    #[inline]
    pub fn add_consumer(
        &mut self,
        space: &mut TableSpace,
        branch: Branch,
        owner: TableId,
        cursor: AnswerCursor,
    ) {
        self.consumer_count = self.consumer_count.wrapping_add(1);
        let priority = space[owner].incomplete.as_ref().map_or(0, |state| state.priority);
        let consumer = Consumer {
            priority,
            sequence: Reverse(self.consumer_count),
            owner,
            branch_id: branch.id,
        };
        let table = &mut space[cursor.table];
        match table.incomplete.as_mut().filter(|_| cursor.index == table.answer_count) {
            Some(state) => state.consumers.push(consumer),
            None => self.ready.push(consumer),
        }
    }

    /// Returns whether `row` is new. An unconditional answer completes the table of a ground call.
    #[inline]
    pub fn add_row(&mut self, space: &mut TableSpace, id: TableId, row: &[Word]) -> bool {
        let Some((state, index)) = space.insert_row(id, row) else { return false };
        if state.round != self.round {
            (state.round, state.earlier_answer_count) = (self.round, index);
        }
        state.consumers.iter().for_each(|&consumer| self.ready.push(consumer));
        state.consumers.clear();
        if let [Word::NIL] = row {
            space.complete_table(id, &mut Vec::new());
        }
        true
    }

    /// Takes what remains of a slice. The oldest branch goes alone, since the others may never end.
    #[inline]
    pub fn add_stack(&mut self, stack: &mut Vec<Branch>) {
        if !stack.is_empty() {
            let mut branches = stack.drain(..);
            self.stacks.push_back(Vec::from_iter(branches.next()));
            while branches.len() > 0 {
                self.stacks.push_back(branches.by_ref().take(MAX_STACK_LENGTH).collect());
            }
        }
    }

    /// Moves the next branches to `stack`. Slices begin with a stack and with a consumer in turn.
    #[inline]
    pub fn take_stack(&mut self, stack: &mut Vec<Branch>, is_new_slice: bool) {
        self.round += 1;
        self.began_with_stack ^= is_new_slice;
        let prefers_stack = is_new_slice && self.began_with_stack || self.ready.is_empty();
        match self.stacks.pop_front_if(|_| prefers_stack) {
            Some(branches) => stack.extend(branches),
            None => stack.extend(self.ready.pop().map(Consumer::to_branch)),
        }
    }

    #[inline]
    pub fn is_sweep_due(&self) -> bool {
        self.is_idle() || self.effort >= self.next_sweep
    }

    /// Completes each table that cannot get another answer, and leaves only the branches that the
    /// root depends on runnable. `get_owner` gives the table that a branch fills. The branches that
    /// are no longer needed are added to `obsolete`.
    #[inline(never)]
    pub fn sweep(
        &mut self,
        space: &mut TableSpace,
        obsolete: &mut Vec<Branch>,
        get_owner: impl Fn(&Branch) -> TableId,
    ) {
        let edge_count = self.mark_tables(space, &get_owner);
        let table_count = self.tables.len();
        self.tables.retain(|&IndexEntry { table: id, .. }| {
            let is_busy = space[id].incomplete.as_ref().is_some_and(|state| state.is_busy);
            if !is_busy {
                space.complete_table(id, obsolete);
            }
            is_busy
        });
        if self.tables.len() < table_count {
            self.index = CallIndex::from_entries(&self.tables);
        }
        let is_demanded =
            |id: TableId| space[id].incomplete.as_ref().is_some_and(|state| state.is_demanded);
        let mut inactive = std::mem::take(&mut self.dormant);
        let mut revived =
            inactive.extract_if(.., |branch| is_demanded(get_owner(branch))).collect();
        self.ready.retain(|consumer| {
            inactive.extend((!is_demanded(consumer.owner)).then(|| consumer.to_branch()));
            is_demanded(consumer.owner)
        });
        self.stacks.retain_mut(|stack| {
            inactive.extend(stack.extract_if(.., |branch| !is_demanded(get_owner(branch))));
            !stack.is_empty()
        });
        self.add_stack(&mut revived);
        obsolete.extend(inactive.extract_if(.., |branch| space[get_owner(branch)].is_complete()));
        self.dormant = inactive;
        let size = self.tables.len()
            + edge_count
            + self.iter_branches().count()
            + self.ready.iter().count();
        self.next_sweep = self.effort + MIN_SWEEP_INTERVAL + SWEEP_INTERVAL_FACTOR * size as u64;
    }

    /// Marks the tables that depend on a branch that is not waiting, and those of them on which the
    /// root depends. Returns the number of dependencies among the first.
    fn mark_tables(&self, space: &mut TableSpace, get_owner: impl Fn(&Branch) -> TableId) -> usize {
        for entry in &self.tables {
            if let Some(state) = &mut space[entry.table].incomplete {
                (state.is_busy, state.is_demanded) = (false, false);
            }
        }
        let ready = self.ready.iter().map(|consumer| consumer.owner);
        let (mut pending, mut edge_count) =
            (Vec::from_iter(self.iter_branches().map(get_owner).chain(ready)), 0);
        while let Some(id) = pending.pop() {
            if let Some(state) = space[id].incomplete.as_mut().filter(|state| !state.is_busy) {
                state.is_busy = true;
                edge_count += state.consumers.len() + state.callees.len();
                pending.extend(state.consumers.iter().map(|consumer| consumer.owner));
            }
        }
        let is_unvisited = |state: &&mut Box<IncompleteTable>| state.is_busy && !state.is_demanded;
        let mut next = Some(self.root);
        while let Some(id) = next.take().or_else(|| pending.pop()) {
            if let Some(state) = space[id].incomplete.as_mut().filter(is_unvisited) {
                state.is_demanded = true;
                pending.extend_from_slice(&state.callees);
            }
        }
        edge_count
    }

    /// The branches other than consumers that are waiting or ready.
    fn iter_branches(&self) -> impl Iterator<Item = &Branch> {
        self.stacks.iter().flatten().chain(&self.dormant)
    }

    /// Frees its incomplete tables, and adds all its branches to `branches`.
    pub fn abandon(self, space: &mut TableSpace, branches: &mut Vec<Branch>) {
        branches.extend(self.stacks.into_iter().flatten().chain(self.dormant));
        branches.extend(self.ready.iter().map(|consumer| consumer.to_branch()));
        self.tables.into_iter().for_each(|entry| space.abandon_table(entry.table, branches));
    }
}
