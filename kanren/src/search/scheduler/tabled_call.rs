//! Schedules tabled calls and their answers. An [`Evaluation`] is a nested search, as a test is.

use super::Scheduler;
use super::level::{BranchQueue, SearchLevel};
use crate::error::Result;
use crate::search::code::{ClauseIndex, CompiledQuery};
use crate::search::machine::{Machine, SearchContext, SuspendedBranch, TableId};
use crate::search::strategy::{Branch, Pace};
use crate::search::tabling::{AnswerCursor, CallKey, Evaluation, EvaluationStatus, SliceClock};
use crate::store::Word;

/// The steps that an evaluation waits for one that is nested in it, by its own depth of nesting.
const NESTED_STEPS: [u64; 3] = [1 << 16, 1 << 20, 1 << 24];

/// The table of a new call.
enum CallTarget {
    Known(TableId),
    /// A table of the current evaluation, whose generator has not started.
    Created(TableId),
    /// The call needs an evaluation of its own.
    Unknown(CallKey),
}

impl Scheduler {
    #[inline]
    pub fn is_evaluating(&self) -> bool {
        self.level.is_evaluation()
    }

    /// Handles the tabled call, or the answer to a table, at which `machine` has halted. Returns
    /// whether it still holds a branch. `None` is as for `TermPool::intern_all`.
    pub fn handle_table_halt(
        &mut self,
        machine: &mut Machine,
        context: &mut SearchContext,
        used_bytes: usize,
    ) -> Result<Option<bool>> {
        loop {
            let is_running = match machine.continuation.is_finished() {
                true => self.add_answer(machine, context, used_bytes)?,
                false => self.call_table(machine, context),
            };
            if let Some(error) = machine.error.take() {
                return Err(error);
            }
            machine.bounds.max_steps = machine.bounds.max_steps.min(self.level.slice_end);
            if is_running != Some(true)
                || !self.is_evaluating()
                || !machine.is_at_table(context.code)
            {
                return Ok(is_running);
            }
        }
    }

    /// Loads the last branch of the slice into `machine`, whatever the strategy would choose.
    pub fn resume_last(&mut self, machine: &mut Machine) {
        let branch = self.level.slice.pop().expect("a branch was just suspended");
        self.load_branch(machine, branch);
    }

    fn add_answer(
        &mut self,
        machine: &mut Machine,
        context: &mut SearchContext,
        used_bytes: usize,
    ) -> Result<Option<bool>> {
        let (BranchQueue::Tables(evaluation), Some(table)) = (&mut self.level.queue, machine.table)
        else {
            unreachable!("a branch of an evaluation has a table")
        };
        let space = &mut self.tables;
        if let Some(goals) = machine.find_remaining_goals(context)? {
            let Some(is_constrained) = machine.intern_values(&mut space.pool, &mut space.row)
            else {
                return Ok(None);
            };
            let mut last = Word::NIL;
            if is_constrained || !goals.records.is_empty() {
                let Some(captured) =
                    machine.capture_constraints(context, &mut space.pool, &goals, used_bytes)?
                else {
                    return Ok(None);
                };
                if let Some((key, constraints)) = captured {
                    evaluation.charge_constraints(constraints.get_memory_usage());
                    last = space.intern_constraints(key, constraints);
                }
            }
            let mut row = std::mem::take(&mut space.row);
            row.push(last);
            let clock = SliceClock { now: machine.counts.steps, end: &mut self.level.slice_end };
            evaluation.add_answer((space, &machine.heap), table, &row, clock);
            space.row = row;
        }
        Ok(Some(match self.tables[table].is_complete() {
            true => self.discard_generator(machine, context.code),
            false => self.handle_failure(machine, context.code),
        }))
    }

    /// Drops the running branch, whose table is complete, and the alternatives below it.
    fn discard_generator(&mut self, machine: &mut Machine, code: &CompiledQuery) -> bool {
        while self
            .level
            .slice
            .last()
            .is_some_and(|branch| self.branches[branch.id as usize].table == machine.table)
        {
            self.discard_last();
        }
        machine.discard_choice_points();
        self.handle_failure(machine, code)
    }

    fn call_table(&mut self, machine: &mut Machine, context: &mut SearchContext) -> Option<bool> {
        if let Some(cursor) = AnswerCursor::unpack(machine.get_cursor()) {
            return Some(self.take_answer(machine, context, cursor));
        }
        if self.is_evaluating() && self.tables[machine.table?].is_complete() {
            return Some(self.discard_generator(machine, context.code));
        }
        match self.find_table(machine, context.code)? {
            CallTarget::Known(table) => {
                let cursor = AnswerCursor { table, index: 0 };
                if self.tables[table].answer_count < 2 || !machine.has_max_choice_points() {
                    return Some(self.take_answer(machine, context, cursor));
                }
                machine.set_cursor(cursor.pack());
                self.suspend_all(machine, context.code);
                self.end_slice();
                return Some(false);
            }
            CallTarget::Created(table) => {
                self.await_answer(machine, context.code, AnswerCursor { table, index: 0 });
                self.start_generator(machine, context.code, table);
            }
            CallTarget::Unknown(call) => {
                self.suspend_all(machine, context.code);
                self.extend_enclosing_slice(true);
                let mut slice_end = 0;
                let clock = SliceClock { now: machine.counts.steps, end: &mut slice_end };
                let (evaluation, table) =
                    Evaluation::new(&mut self.tables, call, self.level.pace.steps, clock);
                let pace = Pace { choices: u32::MAX, ..Pace::STEP };
                let level = SearchLevel::from_queue(BranchQueue::Tables(evaluation), pace, None);
                self.enter_test(SearchLevel { slice_end, ..level });
                self.start_generator(machine, context.code, table);
            }
        }
        Some(true)
    }

    fn find_table(&mut self, machine: &mut Machine, code: &CompiledQuery) -> Option<CallTarget> {
        let space = &mut self.tables;
        // Iterative deepening needs an answer to have the same depth in every round.
        let scope = match (machine.table, &self.outer.first().unwrap_or(&self.level).pace.depths) {
            (Some(caller), _) => space[caller].call.scope,
            (None, Some(_)) => space.create_scope(),
            (None, None) => 0,
        };
        let procedure = code.sites[machine.continuation.site as usize].procedure;
        let arguments = machine.intern_call(code, &mut space.pool)?;
        // Under a committed choice, a more general call can have fewer answers.
        let is_pure = !code.procedures[procedure as usize].is_impure;
        let bounds = if is_pure { machine.read_call_bounds(&space.pool) } else { Box::default() };
        let call = CallKey { procedure, scope, arguments, bounds };
        let (BranchQueue::Tables(evaluation), Some(caller)) =
            (&mut self.level.queue, machine.table)
        else {
            return Some(
                space.find_complete(&call).map_or(CallTarget::Unknown(call), CallTarget::Known),
            );
        };
        let clock = SliceClock { now: machine.counts.steps, end: &mut self.level.slice_end };
        let (table, is_new) =
            evaluation.find_table((space, &mut machine.heap), caller, call, is_pure, clock)?;
        Some(if is_new { CallTarget::Created(table) } else { CallTarget::Known(table) })
    }

    /// Gives a test within an evaluation time to finish a nested one, or takes that time back. If the
    /// test were preempted at once, its siblings would repeat the work, as would theirs at each depth.
    fn extend_enclosing_slice(&mut self, is_extended: bool) {
        let Some(index) = self.outer.iter().rposition(SearchLevel::is_evaluation) else { return };
        let step_count =
            if is_extended { NESTED_STEPS[(index / 2).min(NESTED_STEPS.len() - 1)] } else { 0 };
        let SearchLevel { queue: BranchQueue::Tables(evaluation), slice_end, .. } =
            &mut self.outer[index]
        else {
            return;
        };
        evaluation.extend_slice(step_count, slice_end);
        for index in index..self.outer.len() {
            let outer_step = self.outer[index - 1].preempt_step;
            let level = &mut self.outer[index];
            level.preempt_step = outer_step.min(level.get_own_preempt_step());
        }
    }

    fn start_generator(&mut self, machine: &mut Machine, code: &CompiledQuery, table: TableId) {
        let (pool, call) = self.tables.borrow_call(table);
        let ClauseIndex::Tabled(site) = code.procedures[call.procedure as usize].index else {
            unreachable!("only a tabled procedure has tables")
        };
        machine.start_generator(pool, table, site, (&call.arguments, &call.bounds));
        machine.bounds.max_choice_points = usize::MAX;
    }

    /// Resolves the current call with its first matching answer from `cursor` on.
    fn take_answer(
        &mut self,
        machine: &mut Machine,
        context: &mut SearchContext,
        mut cursor: AnswerCursor,
    ) -> bool {
        let (is_complete, is_classic) =
            (self.tables[cursor.table].is_complete(), self.is_classic());
        let answer_count = match &mut self.level.queue {
            BranchQueue::Tables(evaluation) => {
                evaluation.get_agenda().count_visible_answers(&self.tables, cursor.table)
            }
            BranchQueue::Strategy(_) => self.tables[cursor.table].answer_count,
        };
        while cursor.index < answer_count {
            let (pool, call, answer) = self.tables.borrow_answer(cursor);
            cursor.index += 1;
            let rest = if is_complete && cursor.index == answer_count { 0 } else { cursor.pack() };
            if machine.resolve_answer(context, pool, call, answer, rest, is_classic) {
                return true;
            }
        }
        if is_complete {
            machine.set_cursor(0);
            machine.report_failure(context);
            return self.handle_failure(machine, context.code);
        }
        self.await_answer(machine, context.code, cursor);
        false
    }

    /// Suspends the running branch until the incomplete table has an answer at `cursor`.
    fn await_answer(&mut self, machine: &mut Machine, code: &CompiledQuery, cursor: AnswerCursor) {
        machine.set_cursor(if self.is_evaluating() { cursor.pack() } else { 0 });
        self.suspend_all(machine, code);
        if let (BranchQueue::Tables(evaluation), Some(owner)) =
            (&mut self.level.queue, machine.table)
        {
            let consumer = self.level.slice.pop().expect("a branch was just suspended");
            return evaluation.get_agenda().add_consumer(&mut self.tables, consumer, owner, cursor);
        }
        let (_, mut level) =
            self.paused.remove(&cursor.table).expect("an incomplete table has an evaluation");
        level.slice_end += machine.counts.steps;
        self.enter_test(level);
    }

    /// Gives the innermost search, an evaluation with an empty slice, more branches, or leaves it.
    pub(super) fn advance_evaluation(&mut self, machine: &mut Machine, code: &CompiledQuery) {
        let SearchLevel { queue: BranchQueue::Tables(evaluation), slice, slice_end, .. } =
            &mut self.level
        else {
            return;
        };
        let get_owner =
            |branch: &Branch| self.branches[branch.id as usize].table.expect("it fills a table");
        let (mut obsolete, now) = (Vec::new(), machine.counts.steps);
        match evaluation.advance(
            &mut self.tables,
            (slice, &mut obsolete),
            SliceClock { now, end: slice_end },
            get_owner,
        ) {
            EvaluationStatus::Running => {}
            EvaluationStatus::Starting(table) => {
                self.start_generator(machine, code, table);
                self.suspend_all(machine, code);
            }
            EvaluationStatus::Returning(cursor) => {
                let mut level = self.leave_test();
                self.extend_enclosing_slice(false);
                let caller = &mut self.branches[self.level.get_choice_id()];
                caller.untried = cursor.pack();
                // Iterative deepening takes a waiting branch to have answers only at greater depths.
                caller.continuation.depth = caller.continuation.depth.wrapping_add(1);
                if self.tables[cursor.table].is_complete() {
                    level.release_branches(&mut self.tables, &mut obsolete);
                } else {
                    level.slice_end = level.slice_end.saturating_sub(now);
                    self.paused.insert(cursor.table, (caller.continuation.site, level));
                }
            }
        }
        machine.heap.work += 30 + 10 * obsolete.len() as u64;
        if !obsolete.is_empty() {
            self.discard_branches(obsolete);
        }
    }

    /// Removes the evaluation whose answers `branch` is taking, if there is one.
    pub(super) fn take_paused_evaluation(
        &mut self,
        branch: &SuspendedBranch,
    ) -> Option<SearchLevel> {
        let table = AnswerCursor::unpack(branch.untried)?.table;
        self.paused.get(&table).filter(|(site, _)| *site == branch.continuation.site)?;
        self.paused.remove(&table).map(|(_, level)| level)
    }
}
