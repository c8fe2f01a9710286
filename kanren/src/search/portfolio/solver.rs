//! One complete search of a query: a machine, its scheduler, and the garbage collection policy.

use crate::error::{Diagnostic, Result};
use crate::limits::{Cutoff, Limits};
use crate::search::code::CompiledQuery;
use crate::search::heap::get_max_words;
use crate::search::machine::{
    AnswerStatus, HaltReason, Machine, ReifiedAnswer, SearchContext, SelectionMode, Selector,
    SuspendedBranch,
};
use crate::search::observer::{BranchView, Lane};
use crate::search::scheduler::Scheduler;
use crate::search::strategy::{Strategy, StreamEvent};
use crate::store::{AtomTable, Word};

/// The free space after a collection is `MIN_FREE_WORDS` plus `GROWTH_FACTOR` times the live size.
const MIN_FREE_WORDS: usize = 1 << 18;
const GROWTH_FACTOR: usize = 3;
/// The size of a suspended branch, plus an estimate for its entry in the strategy.
const BRANCH_BYTES: usize = size_of::<SuspendedBranch>() + 48;

pub(super) enum QuantumResult {
    Answer(ReifiedAnswer),
    /// A branch succeeded with an integer that does not fit in 64 bits.
    Overflow(Box<Diagnostic>),
    Preempted,
    Exhausted,
}

/// The totals of work and steps at which a solver is preempted, and the bytes in use outside it.
pub(super) struct WorkBudget {
    pub end_work: u64,
    pub end_step: u64,
    pub other_memory: usize,
}

/// A solver's totals, which outlive it.
#[derive(Clone, Copy, Default)]
pub(super) struct SolverStats {
    pub work: u64,
    pub step_count: u64,
    pub unification_count: u64,
    pub reorder_count: u64,
    pub answer_count: u64,
    pub work_at_last_answer: u64,
    pub max_depth: u32,
    pub peak_memory: usize,
}

impl SolverStats {
    pub fn update(&mut self, solver: &Solver, has_new_answer: bool) {
        let (machine, counts) = (&solver.machine, solver.machine.counts);
        (self.work, self.step_count) = (machine.heap.work, counts.steps);
        (self.unification_count, self.reorder_count) = (counts.unifications, counts.reorders);
        self.max_depth = counts.max_depth.max(machine.continuation.depth);
        self.peak_memory = solver.peak_memory;
        if has_new_answer {
            (self.answer_count, self.work_at_last_answer) = (self.answer_count + 1, self.work);
        }
    }
}

pub(super) struct Solver {
    machine: Machine,
    scheduler: Scheduler,
    /// Whether `machine` holds a branch.
    is_running: bool,
    /// The maximum size in bytes before a collection.
    peak_memory: usize,
}

impl Solver {
    pub fn new(
        code: &CompiledQuery,
        lane: Lane,
        strategy: Box<dyn Strategy>,
        limits: &Limits,
    ) -> Solver {
        let mut machine = Machine::new(code, lane);
        machine.bounds.max_words =
            (code.constants.len() + MIN_FREE_WORDS).min(get_max_words(limits));
        let scheduler = Scheduler::new(strategy, &mut machine, code);
        Solver { machine, scheduler, is_running: false, peak_memory: 0 }
    }

    /// The number of suspended branches.
    pub fn count_branches(&self) -> usize {
        self.scheduler.branches.len()
    }

    pub fn get_memory(&self) -> usize {
        self.machine.get_memory_usage()
            + self.scheduler.branches.len() * BRANCH_BYTES
            + self.scheduler.tables.get_memory_usage()
    }

    /// Searches until the next answer or the end of the budget. An error invalidates `self`.
    pub fn run(
        &mut self,
        context: &mut SearchContext,
        mut selector: Option<&mut dyn Selector>,
        WorkBudget { end_work, end_step, other_memory }: WorkBudget,
    ) -> Result<QuantumResult> {
        self.machine.bounds.max_work = end_work;
        loop {
            if !self.is_running {
                let Machine { heap, counts, bounds, .. } = &self.machine;
                let is_over_budget = heap.work >= end_work || counts.steps >= end_step;
                if is_over_budget && !self.scheduler.branches.is_empty() {
                    return Ok(QuantumResult::Preempted);
                }
                if heap.words().len() >= bounds.max_words {
                    self.collect_garbage(context.limits)?;
                }
                self.is_running = self.scheduler.resume(&mut self.machine, context.code);
                if !self.is_running {
                    break;
                }
            }
            if self.machine.is_refuted(context)? {
                self.is_running = self.scheduler.handle_failure(&mut self.machine, context.code);
                continue;
            }
            self.machine.bounds.max_steps = end_step.min(self.scheduler.get_slice_end());
            let mode = match &mut selector {
                _ if self.scheduler.is_classic() => SelectionMode::Classic,
                Some(selector) => SelectionMode::Dynamic(&mut **selector),
                None => SelectionMode::Leftmost,
            };
            let mut halt = self.machine.run(context, mode);
            let Machine { heap, counts, bounds, .. } = &self.machine;
            let is_preempted = counts.steps < self.scheduler.get_slice_end()
                && heap.words().len() < bounds.max_words;
            let may_suspend = match halt {
                HaltReason::Failed => false,
                HaltReason::Answer => self.scheduler.is_in_test(),
                HaltReason::Bound => !is_preempted,
                _ => true,
            };
            if may_suspend && !self.machine.deoptimize_paused_calls(context) {
                halt = HaltReason::Failed;
            }
            if let Some(error) = self.machine.error.take() {
                return Err(error);
            }
            let (machine, scheduler, code) = (&mut self.machine, &mut self.scheduler, context.code);
            self.is_running = false;
            match halt {
                HaltReason::Failed => self.is_running = scheduler.handle_failure(machine, code),
                HaltReason::Guarded(guard) => scheduler.begin_test(machine, code, guard),
                HaltReason::Tabled => self.handle_table_halt(context, other_memory)?,
                HaltReason::Answer if scheduler.is_evaluating() => {
                    self.handle_table_halt(context, other_memory)?
                }
                HaltReason::Answer => {
                    if let Some(result) = self.handle_answer(context, other_memory)? {
                        return Ok(result);
                    }
                }
                HaltReason::Bound if is_preempted => {
                    self.is_running = true;
                    return Ok(QuantumResult::Preempted);
                }
                HaltReason::Bound if machine.counts.steps < scheduler.get_slice_end() => {
                    scheduler.suspend_all(machine, code)
                }
                HaltReason::Bound if scheduler.extend_slice(machine, code) => {
                    self.is_running = true
                }
                HaltReason::Bound | HaltReason::Yield => {
                    scheduler.suspend_all(machine, code);
                    scheduler.end_slice();
                }
            }
        }
        match self.scheduler.branches.len() {
            0 if self.machine.decisions.has_undecided => Err(Cutoff::Undecided)?,
            0 => Ok(QuantumResult::Exhausted),
            count => Err(Diagnostic::new(format!("the strategy lost {count} of its branches")))?,
        }
    }

    /// Returns `None` for an answer to a test, or of another round of iterative deepening.
    fn handle_answer(
        &mut self,
        context: &mut SearchContext,
        other_memory: usize,
    ) -> Result<Option<QuantumResult>> {
        let memory = other_memory + self.get_memory();
        let (machine, scheduler) = (&mut self.machine, &mut self.scheduler);
        // The stream of an answer suspends twice before it ends.
        machine.stream_trace.extend(scheduler.is_classic().then_some(StreamEvent::Suspend(2)));
        if scheduler.is_in_test() {
            self.is_running = scheduler.finish_test_branch(machine, context);
            return Ok(None);
        }
        let is_admitted = scheduler.admits_answer(machine.continuation.depth);
        let status = is_admitted.then(|| machine.decide_answer(context)).transpose()?;
        let result = match status.unwrap_or(AnswerStatus::Rejected) {
            AnswerStatus::Satisfiable(goals) => {
                Some(QuantumResult::Answer(machine.reify_answer(context, &goals, memory)?))
            }
            AnswerStatus::Rejected => None,
            AnswerStatus::Overflow(overflow) => Some(QuantumResult::Overflow(overflow)),
        };
        self.is_running = scheduler.handle_failure(machine, context.code);
        Ok(result)
    }

    /// Interning the call or the answer may first need an empty trail, or a larger pool.
    #[inline(never)]
    fn handle_table_halt(
        &mut self,
        context: &mut SearchContext,
        other_memory: usize,
    ) -> Result<()> {
        loop {
            let memory = other_memory + self.get_memory();
            if let Some(is_running) =
                self.scheduler.handle_table_halt(&mut self.machine, context, memory)?
            {
                self.is_running = is_running;
                return Ok(());
            }
            self.scheduler.suspend_all(&mut self.machine, context.code);
            if self.scheduler.tables.pool.is_full() {
                self.collect_garbage(context.limits)?;
            }
            self.scheduler.resume_last(&mut self.machine);
        }
    }

    #[cold]
    fn collect_garbage(&mut self, limits: &Limits) -> Result<(), Cutoff> {
        self.peak_memory = self.peak_memory.max(self.get_memory());
        let pool_words = self.scheduler.tables.pool.take_requested_words();
        let branches = self.scheduler.branches.iter_mut().map(|(_, branch)| branch);
        self.machine.collect_garbage(branches, pool_words, limits)?;
        let (live_words, max_words) = (self.machine.heap.words().len(), get_max_words(limits));
        // A heap that stays nearly full would be collected repeatedly.
        if live_words > max_words / 4 * 3 {
            return Err(Cutoff::Memory);
        }
        let free_words = MIN_FREE_WORDS + GROWTH_FACTOR * self.get_memory() / size_of::<Word>();
        self.machine.bounds.max_words = (live_words + free_words).min(max_words);
        Ok(())
    }

    /// A copy of the machine that holds the running branch, or else the deepest suspended one.
    pub fn take_snapshot(&self) -> Option<Machine> {
        let mut machine = self.machine.clone();
        if !self.is_running {
            let branches = self.scheduler.branches.iter().map(|(_, branch)| branch);
            machine.resume(branches.max_by_key(|branch| branch.continuation.depth)?);
        }
        Some(machine)
    }

    /// The running branch, its choice points from the newest, and then the suspended branches. Those
    /// that fill tables are left out.
    pub fn view_branches(&self, code: &CompiledQuery, atoms: &AtomTable) -> Vec<BranchView> {
        let (mut machine, mut branches) = (self.machine.clone(), Vec::new());
        if self.is_running {
            machine.suspend(code, |branch| branches.push(branch));
            branches.reverse();
        }
        branches.extend(self.scheduler.branches.iter().map(|(_, branch)| branch));
        let view = |branch| {
            machine.resume(branch);
            machine.view_branch(code, atoms)
        };
        branches.iter().filter(|branch| branch.table.is_none()).map(view).collect()
    }
}
