//! Semi-naive evaluation, one stratum at a time, with a worklist of the tables that have a delta.
//!
//! There are no global rounds: a new row is visible at once. Strata are evaluated lazily, when a
//! join whose other inputs are not empty needs them. The stratum that needs one is suspended on an
//! explicit stack, so there is no native recursion.

use std::collections::VecDeque;
use std::mem::{replace, take};

use rustc_hash::FxHashMap;

use super::adaptive::JoinSelector;
use super::executor::{JoinExecutor, JoinOutcome, JoinPosition};
use super::frame::JoinFrame;
use super::load::{InputLoader, PendingRows};
use super::subquery::SubqueryCache;
use super::triggers::split_delta;
use crate::error::{Error, Result};
use crate::facts::{Inputs, ReadBuffer, TermId};
use crate::fixpoint::plan::join::Join;
use crate::fixpoint::plan::{CompiledPlan, RuleVariant};
use crate::fixpoint::store::{RowBuffer, Table, TableId, TableStore};

#[derive(Clone, Copy, Debug, Default)]
pub struct TableProgress {
    is_loaded: bool,
    /// The number of its exit rules that have run.
    exit_rule_count: usize,
    /// The number of its delta's readers that are known not to be blocked.
    unblocked_count: usize,
    is_queued: bool,
    pub is_complete: bool,
}

#[derive(Clone, Debug, Default)]
struct StratumWorklist {
    /// The number of the stratum's tables that are loaded and whose exit rules have run.
    initialized_count: usize,
    /// The tables whose delta is not yet propagated.
    queue: VecDeque<TableId>,
}

/// A round that has stopped within one of the delta rules of `table`.
#[derive(Clone, Copy, Debug)]
struct PausedRound {
    table: TableId,
    rule_index: usize,
    position: JoinPosition,
}

pub enum JoinStatus {
    Ready,
    /// A table that it joins is empty.
    EmptyInput,
    /// This table must be completed first.
    Blocked(TableId),
}

/// The memory of an evaluation, which the next one reuses.
#[derive(Debug, Default)]
pub struct EvaluationState {
    pub store: TableStore,
    /// The id of each of the plan's constants, once they are interned.
    constants: Vec<TermId>,
    /// The inverse of `constants`, if the plan has triggered rules.
    constant_indexes: FxHashMap<TermId, usize>,
    pub progress: Vec<TableProgress>,
    /// Indexed by the first table of each stratum.
    worklists: Vec<StratumWorklist>,
    /// For each derived table, its rows before any rule ran. Proofs end at these.
    pub base_facts: Vec<Table>,
    /// A table of each suspended stratum, and then of the running one.
    stack: Vec<TableId>,
    /// The checks of the limits after which a stratum that may not end pauses, if it ever does.
    pub remaining_checks: Option<u32>,
    paused_round: Option<PausedRound>,
    pub searches: SubqueryCache,
    pub frame: JoinFrame,
    pub selector: JoinSelector,
    buffer: ReadBuffer,
    pending: PendingRows,
    /// After an error the tables are incomplete, so every later read returns it too.
    error: Option<Error>,
}

impl EvaluationState {
    pub fn new(plan: &CompiledPlan) -> EvaluationState {
        let shapes = plan.catalog.tables.iter().map(|schema| schema.shape);
        let tables = shapes.clone().zip(&plan.relations).map(|(shape, relation)| {
            Table::new(shape, relation.iter_delta_readers().next().is_some())
        });
        EvaluationState {
            store: TableStore { tables: tables.collect(), ..TableStore::default() },
            progress: vec![TableProgress::default(); plan.relations.len()],
            worklists: vec![StratumWorklist::default(); plan.relations.len()],
            base_facts: shapes.map(|shape| Table::new(shape, false)).collect(),
            selector: JoinSelector::new(plan),
            ..EvaluationState::default()
        }
    }

    /// Clears everything but the interned terms.
    pub fn reset(&mut self) {
        self.store.reset();
        self.searches.clear();
        self.selector.reset();
        self.progress.fill(TableProgress::default());
        for worklist in &mut self.worklists {
            worklist.initialized_count = 0;
            worklist.queue.clear();
        }
        (self.error, self.paused_round) = (None, None);
    }

    pub fn clear_terms(&mut self) {
        self.store.interner.clear();
        self.constants.clear();
        self.constant_indexes.clear();
    }

    pub fn intern_constants(&mut self, plan: &CompiledPlan) {
        let missing = plan.constants.iter().skip(self.constants.len());
        self.constants.extend(missing.filter_map(|term| self.store.interner.intern(term.as_ref())));
    }
}

pub struct Evaluation<'a> {
    pub plan: &'a CompiledPlan,
    pub state: &'a mut EvaluationState,
    pub inputs: &'a dyn Inputs,
}

impl Evaluation<'_> {
    pub fn build_loader(&mut self, input: TableId) -> InputLoader<'_> {
        let relation = &self.plan.normalized.program[self.plan.catalog.tables[input].relation];
        let EvaluationState { store, buffer, pending, .. } = self.state;
        InputLoader { inputs: self.inputs, relation, store, buffer, pending }
    }

    /// Inserts the rows of `table` that no rule derives: the program's facts, and the input rows.
    fn load_table(&mut self, table: TableId) -> Result<()> {
        let relation = &self.plan.relations[table];
        for fact in &relation.facts {
            let row: RowBuffer = fact.iter().map(|&index| self.state.constants[index]).collect();
            self.state.store.tables[table].insert_row(&row);
            self.state.store.poll_limits()?;
        }
        // The graph was loaded when the evaluation started.
        for &input in relation.sources.iter().filter(|&&input| Some(input) != self.plan.graph) {
            self.build_loader(input).load_rows(Some(table))?;
        }
        if self.plan.is_complete && relation.is_derived {
            self.state.base_facts[table].copy_from(&self.state.store.tables[table]);
        }
        Ok(())
    }

    pub fn complete_table(&mut self, table: TableId) -> Result<()> {
        if self.state.error.is_none() && !self.state.progress[table].is_complete {
            self.state.error = self.run_strata(table).err();
        }
        self.state.error.clone().map_or(Ok(()), Err)
    }

    pub fn is_paused(&self) -> bool {
        self.state.paused_round.is_some()
    }

    /// Whether it has paused or failed in a stratum that may not end.
    pub fn is_in_growing_stratum(&self) -> bool {
        self.state.stack.last().is_some_and(|&table| self.plan.may_grow[table])
    }

    /// If it has paused or failed in the stratum of `table`, which may not end, and that table has
    /// `row`, takes the stratum to be complete. Returns whether it did.
    pub fn truncate_at_row(&mut self, table: TableId, row: &[TermId]) -> bool {
        let (stratum, state) = (self.plan.catalog.tables[table].stratum.clone(), &mut *self.state);
        let rows = &state.store.tables[table];
        let is_truncated = self.plan.may_grow[table]
            && state.stack.last().is_some_and(|current| stratum.contains(current))
            && row.len() == rows.shape.arity
            && rows.contains(row);
        if is_truncated {
            state.progress[stratum].iter_mut().for_each(|table| table.is_complete = true);
            (state.error, state.paused_round, state.remaining_checks) = (None, None, None);
        }
        is_truncated
    }

    fn run_strata(&mut self, table: TableId) -> Result<()> {
        if let Some(PausedRound { table, rule_index, position }) = self.state.paused_round.take() {
            self.run_delta_rules(table, rule_index, Some(position))?;
        } else {
            self.state.stack.clear();
            self.state.stack.push(table);
        }
        while let Some(&table) = self.state.stack.last().filter(|_| !self.is_paused()) {
            match self.resume_stratum(table)? {
                None if self.is_paused() => {}
                Some(dependency) => self.state.stack.push(dependency),
                None => drop(self.state.stack.pop()),
            }
        }
        Ok(())
    }

    /// Completes the stratum of `table`, or pauses, or returns a table that must be completed first.
    fn resume_stratum(&mut self, table: TableId) -> Result<Option<TableId>> {
        let stratum = self.plan.catalog.tables[table].stratum.clone();
        let first = stratum.start;
        for table in stratum.clone().skip(self.state.worklists[first].initialized_count) {
            if !replace(&mut self.state.progress[table].is_loaded, true) {
                self.load_table(table)?;
            }
            let exit_rules = &self.plan.relations[table].exit_rules;
            while let Some(rule) = exit_rules.get(self.state.progress[table].exit_rule_count) {
                match self.get_status(&rule.join) {
                    JoinStatus::Blocked(dependency) => return Ok(Some(dependency)),
                    JoinStatus::Ready => self.run_rule(rule)?,
                    JoinStatus::EmptyInput => {}
                }
                self.state.progress[table].exit_rule_count += 1;
            }
            self.enqueue_delta(table);
            self.state.worklists[first].initialized_count += 1;
        }
        while let Some(&table) = self.state.worklists[first].queue.front() {
            let readers = self.plan.relations[table].iter_delta_readers();
            for rule in readers.skip(self.state.progress[table].unblocked_count) {
                if let JoinStatus::Blocked(dependency) = self.get_status(&rule.join) {
                    return Ok(Some(dependency));
                }
                self.state.progress[table].unblocked_count += 1;
            }
            self.state.worklists[first].queue.pop_front();
            self.propagate_delta(table)?;
            if self.is_paused() {
                return Ok(None);
            }
        }
        self.state.progress[stratum].iter_mut().for_each(|table| table.is_complete = true);
        Ok(None)
    }

    fn enqueue_delta(&mut self, table: TableId) {
        let EvaluationState { store, progress, worklists, .. } = &mut *self.state;
        if !progress[table].is_queued && !store.tables[table].delta.keys.is_empty() {
            progress[table].is_queued = true;
            worklists[self.plan.catalog.tables[table].stratum.start].queue.push_back(table);
        }
    }

    fn propagate_delta(&mut self, table: TableId) -> Result<()> {
        let relation = &self.plan.relations[table];
        // Kernels run first and leave the delta in place, so the other rules see their rows in the
        // same round. They run round-robin until each has seen the rows of the others.
        let mut stable_count = 0;
        for kernel in relation.kernels.iter().cycle() {
            let row_count = self.state.store.budget.derived_row_count;
            self.state.frame.delta.copy_from(&self.state.store.tables[table].delta);
            self.run_if_ready(kernel)?;
            let has_new_rows = self.state.store.budget.derived_row_count > row_count;
            stable_count = if has_new_rows { 1 } else { stable_count + 1 };
            if stable_count == relation.kernels.len() {
                break;
            }
        }
        self.state.store.tables[table].take_delta(&mut self.state.frame.delta);
        self.state.progress[table].is_queued = false;
        self.run_delta_rules(table, 0, None)
    }

    /// Runs the rules on the delta of `table`, from the one at `first_index`, which has reached
    /// `position` if it has begun.
    fn run_delta_rules(
        &mut self,
        table: TableId,
        first_index: usize,
        mut position: Option<JoinPosition>,
    ) -> Result<()> {
        let relation = &self.plan.relations[table];
        for (rule_index, rule) in relation.delta_rules.iter().enumerate().skip(first_index) {
            if let JoinStatus::Ready = self.get_status(&rule.join)
                && let Some(position) =
                    self.resume_rule(rule, position.take(), self.plan.may_grow[table])?
            {
                self.state.paused_round = Some(PausedRound { table, rule_index, position });
                return Ok(());
            }
        }
        if relation.triggered_rules.is_empty() { Ok(()) } else { self.run_triggered_rules(table) }
    }

    /// Runs each triggered rule of `table` on the part of the delta that contains its trigger.
    fn run_triggered_rules(&mut self, table: TableId) -> Result<()> {
        let EvaluationState { store, frame, constants, constant_indexes, .. } = &mut *self.state;
        if constant_indexes.is_empty() {
            constant_indexes.extend(constants.iter().copied().zip(0..));
        }
        let (delta, rules) = (take(&mut frame.delta), &self.plan.relations[table].triggered_rules);
        for (constant, part) in split_delta(&store.tables[table], &delta, constant_indexes) {
            self.state.frame.delta = part;
            let first = rules.partition_point(|rule| rule.trigger < Some(constant));
            let end = rules.partition_point(|rule| rule.trigger <= Some(constant));
            rules[first..end].iter().try_for_each(|rule| self.run_if_ready(rule))?;
        }
        Ok(())
    }

    pub fn get_status(&self, join: &Join) -> JoinStatus {
        for &(table, is_positive) in &join.dependencies {
            if !self.state.progress[table].is_complete {
                return JoinStatus::Blocked(table);
            } else if is_positive && self.state.store.tables[table].is_empty() {
                return JoinStatus::EmptyInput;
            }
        }
        JoinStatus::Ready
    }

    fn run_if_ready(&mut self, rule: &RuleVariant) -> Result<()> {
        let JoinStatus::Ready = self.get_status(&rule.join) else { return Ok(()) };
        self.run_rule(rule)
    }

    fn run_rule(&mut self, rule: &RuleVariant) -> Result<()> {
        self.resume_rule(rule, None, false).map(drop)
    }

    /// Runs `rule` from its start or from `position`, and returns where it paused, if it did.
    fn resume_rule(
        &mut self,
        rule: &RuleVariant,
        position: Option<JoinPosition>,
        may_pause: bool,
    ) -> Result<Option<JoinPosition>> {
        let earlier_row_count = self.state.store.budget.derived_row_count;
        if position.is_none() {
            self.state.selector.start_run(rule);
        }
        let outcome = self.run_adaptively(rule, position, may_pause);
        let EvaluationState { store, selector, .. } = self.state;
        selector.counts[rule.index].row_count += store.budget.derived_row_count - earlier_row_count;
        self.enqueue_delta(rule.rule.table);
        outcome
    }

    /// Runs the current join of `rule`, and starts again whenever that is replaced.
    #[inline]
    fn run_adaptively(
        &mut self,
        rule: &RuleVariant,
        mut position: Option<JoinPosition>,
        may_pause: bool,
    ) -> Result<Option<JoinPosition>> {
        let EvaluationState {
            store, frame, searches, selector, constants, remaining_checks, ..
        } = self.state;
        let remaining_checks = if may_pause { remaining_checks } else { &mut None };
        loop {
            let ((chosen, max_work), start_work) = (selector.get_join(rule), store.budget.work);
            let join = chosen.as_deref().unwrap_or(&rule.join);
            if position.is_none() {
                frame.prepare(join, constants);
                if chosen.is_some() {
                    frame.prepare_indexes(join, store)?;
                }
            }
            let (mut executor, start) =
                (JoinExecutor { store, frame, searches }, position.unwrap_or_default());
            let outcome = executor.resume_join(join, start, max_work, remaining_checks);
            selector.counts[rule.index].work += store.budget.work - start_work;
            position = match outcome? {
                JoinOutcome::Finished => return Ok(None),
                JoinOutcome::Paused(position) => return Ok(Some(position)),
                JoinOutcome::Overdue(position) => {
                    (!selector.replan_variant(rule, self.plan, store, frame)).then_some(position)
                }
            };
        }
    }
}
