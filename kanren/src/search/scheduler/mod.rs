//! Stores a solver's suspended branches, and groups them into slices for its strategy.
//!
//! The test of a committed choice and the evaluation of a tabled call are nested searches. The
//! enclosing search sees each as one branch.

mod committed_choice;
mod level;
mod tabled_call;

use rustc_hash::FxHashMap;
use slab::Slab;

use self::level::{BranchQueue, SearchLevel};
use super::code::{CompiledQuery, SiteId};
use super::machine::{Continuation, Machine, SuspendedBranch, TableId};
use super::strategy::{Branch, Strategy, StreamEvent};
use super::tabling::TableSpace;

/// While other branches wait, labeling extends a slice by at most this many steps.
const MAX_EXTENSION: u64 = 1 << 18;

pub(super) struct Scheduler {
    pub branches: Slab<SuspendedBranch>,
    pub tables: TableSpace,
    /// The innermost active search.
    level: SearchLevel,
    /// The enclosing searches, outermost first. Each slice ends with the next level's choice.
    outer: Vec<SearchLevel>,
    /// The preempted tests, by the ID of the branch that is at the committed choice.
    preempted: FxHashMap<u32, SearchLevel>,
    /// The evaluations whose callers, at these sites, are taking their answers.
    paused: FxHashMap<TableId, (SiteId, SearchLevel)>,
    /// Whether a branch of this round of iterative deepening exceeded the depth bound.
    hit_bound: bool,
    round_start: u64,
}

impl Scheduler {
    pub fn new(
        strategy: Box<dyn Strategy>,
        machine: &mut Machine,
        code: &CompiledQuery,
    ) -> Scheduler {
        let (branches, outer, preempted, paused, hit_bound, round_start) = Default::default();
        let (level, tables) = (SearchLevel::new(strategy, None), TableSpace::new(&machine.heap));
        let mut scheduler =
            Self { branches, tables, level, outer, preempted, paused, hit_bound, round_start };
        scheduler.push_branch(machine.create_root_branch(code));
        scheduler.level.end_slice();
        scheduler
    }

    pub fn is_classic(&self) -> bool {
        self.level.pace.is_classic
    }

    /// A test must have the same first answer under every option, and iterative deepening must find
    /// an answer at the same depth in every round.
    #[inline(always)]
    fn needs_repeatable_order(&self) -> bool {
        self.is_in_test() || self.level.pace.depths.is_some()
    }

    pub fn is_in_test(&self) -> bool {
        !self.outer.is_empty()
    }

    pub fn get_slice_end(&self) -> u64 {
        self.level.slice_end
    }

    /// Extends the slice if `machine` is only labeling finite domains, which interleaving would
    /// slow down and need not make complete. Other branches wait at most until the next answer.
    pub fn extend_slice(&mut self, machine: &Machine, code: &CompiledQuery) -> bool {
        let (steps, level) = (u64::from(self.level.pace.steps), &mut self.level);
        let is_extended = steps > 1
            && !level.pace.is_classic
            && machine.is_labeling(code).is_some_and(|is_alone| {
                is_alone && self.branches.is_empty() || level.extension_budget >= steps
            });
        if is_extended {
            level.extension_budget = level.extension_budget.saturating_sub(steps);
            level.slice_end += steps;
        }
        is_extended
    }

    /// Whether an answer at `depth` belongs to this round, and not an earlier or later one. Any
    /// answer ends the extension of the slice.
    pub fn admits_answer(&mut self, depth: u32) -> bool {
        self.level.extension_budget = 0;
        let Some(depths) = &self.level.pace.depths else { return true };
        self.hit_bound |= depth > depths.end;
        depths.start < depth && depth <= depths.end
    }

    #[inline(always)]
    fn push_branch(&mut self, branch: SuspendedBranch) {
        let Continuation { depth, pending_count: pending, min_pending_count: min_pending, .. } =
            branch.continuation;
        let (id, is_retry) = (self.branches.insert(branch) as u32, branch.untried != 0);
        self.level.slice.push(Branch { id, depth, pending, min_pending, is_retry });
    }

    /// Moves the machine's choice points and running branch to the current slice.
    #[inline]
    pub fn suspend_all(&mut self, machine: &mut Machine, code: &CompiledQuery) {
        machine.suspend(code, |branch| self.push_branch(branch));
        self.take_events(machine);
    }

    #[inline]
    fn take_events(&mut self, machine: &mut Machine) {
        if self.level.events.is_empty() {
            std::mem::swap(&mut self.level.events, &mut machine.stream_trace);
        } else {
            self.level.events.append(&mut machine.stream_trace);
        }
    }

    #[inline]
    pub fn end_slice(&mut self) {
        self.level.end_slice();
    }

    /// Handles the failure of the running branch. Returns whether the machine has backtracked.
    #[inline]
    pub fn handle_failure(&mut self, machine: &mut Machine, code: &CompiledQuery) -> bool {
        if machine.backtrack(code) {
            if !self.is_classic() {
                return true;
            }
            machine.suspend(code, |branch| self.push_branch(branch));
        }
        self.take_events(machine);
        self.level.handle_failure();
        false
    }

    /// Loads the next branch into `machine`. Returns false if the strategy has none.
    #[inline]
    pub fn resume(&mut self, machine: &mut Machine, code: &CompiledQuery) -> bool {
        let now = machine.counts.steps;
        loop {
            if self.outer.last().is_some_and(|level| level.preempt_step <= now)
                && self.level.is_preemptible(now)
            {
                let depth = self.outer.partition_point(|level| level.preempt_step > now);
                self.preempt_tests(depth, now);
                self.yield_from_test();
            }
            let Some(branch) = self.level.slice.pop().or_else(|| self.begin_slice(now)) else {
                if self.is_evaluating() {
                    self.advance_evaluation(machine, code);
                } else if self.is_in_test() {
                    self.finish_test();
                } else if !self.start_next_round(machine, code) {
                    return false;
                }
                continue;
            };
            if self.is_too_deep(&branch) {
                self.hit_bound = true;
                self.level.slice.push(branch);
                self.discard_last();
                self.level.handle_failure();
                continue;
            }
            if !self.preempted.is_empty()
                && let Some(mut test) = self.preempted.remove(&branch.id)
            {
                test.slice_end += now;
                self.level.slice.push(branch);
                self.enter_test(test);
                continue;
            }
            self.load_branch(machine, branch);
            return true;
        }
    }

    #[inline(always)]
    fn load_branch(&mut self, machine: &mut Machine, branch: Branch) {
        machine.resume(&self.branches.remove(branch.id as usize));
        machine.is_repeatable = self.needs_repeatable_order();
        let max_choices = self.level.pace.choices.max(1) as usize;
        machine.bounds.max_choice_points = max_choices.saturating_sub(self.level.slice.len());
    }

    #[inline]
    fn begin_slice(&mut self, now: u64) -> Option<Branch> {
        let BranchQueue::Strategy(strategy) = &mut self.level.queue else { return None };
        let branch = strategy.next()?;
        self.level.queued_count -= 1;
        self.level.extension_budget = MAX_EXTENSION;
        let SuspendedBranch { continuation, untried, .. } = &mut self.branches[branch.id as usize];
        continuation.min_pending_count = u32::MAX;
        // Retrying a call that has begun replaces a step.
        self.level.slice_end =
            now + u64::from(self.level.pace.steps.max(1)) - u64::from(*untried != 0);
        Some(Branch { min_pending: u32::MAX, ..branch })
    }

    /// A preempted test counts as a suspension and as a step of its branch. Otherwise a divergent
    /// test would starve the other branches.
    fn yield_from_test(&mut self) {
        if let Some(choice) = self.level.slice.last_mut() {
            choice.depth = choice.depth.wrapping_add(1);
            self.branches[choice.id as usize].continuation.depth = choice.depth;
        }
        self.level.events.extend(self.level.pace.is_classic.then_some(StreamEvent::Suspend(1)));
        self.level.end_slice();
    }

    #[inline]
    fn is_too_deep(&self, branch: &Branch) -> bool {
        self.level.pace.depths.as_ref().is_some_and(|depths| {
            let SuspendedBranch { continuation, untried, .. } = &self.branches[branch.id as usize];
            *untried == 0 && !continuation.is_finished() && continuation.depth >= depths.end
        })
    }

    fn start_next_round(&mut self, machine: &mut Machine, code: &CompiledQuery) -> bool {
        if !std::mem::take(&mut self.hit_bound) || !self.branches.is_empty() {
            return false;
        }
        let now = machine.counts.steps;
        if let BranchQueue::Strategy(strategy) = &mut self.level.queue {
            strategy.deepen(now - std::mem::replace(&mut self.round_start, now));
            self.level.pace = strategy.pace();
        }
        self.push_branch(machine.create_root_branch(code));
        self.level.end_slice();
        true
    }

    fn enter_test(&mut self, test: SearchLevel) {
        let level = std::mem::replace(&mut self.level, test);
        let end = level.get_own_preempt_step();
        let preempt_step = self.outer.last().map_or(end, |outer| outer.preempt_step.min(end));
        self.outer.push(SearchLevel { preempt_step, ..level });
    }

    /// Pops the innermost search and returns it.
    fn leave_test(&mut self) -> SearchLevel {
        let enclosing = self.outer.pop().expect("a test is open");
        std::mem::replace(&mut self.level, enclosing)
    }

    fn preempt_tests(&mut self, depth: usize, now: u64) {
        while self.outer.len() > depth {
            let mut test = self.leave_test();
            test.slice_end = test.slice_end.saturating_sub(now);
            self.preempted.insert(self.level.get_choice_id() as u32, test);
        }
    }

    /// Drops the last branch of the slice, and all the tests nested in it.
    fn discard_last(&mut self) {
        let last = self.level.slice.pop();
        self.discard_branches(Vec::from_iter(last));
    }

    fn discard_branches(&mut self, mut stack: Vec<Branch>) {
        while let Some(Branch { id, .. }) = stack.pop() {
            let branch = self.branches.remove(id as usize);
            let nested =
                self.preempted.remove(&id).or_else(|| self.take_paused_evaluation(&branch));
            if let Some(level) = nested {
                level.release_branches(&mut self.tables, &mut stack);
            }
        }
    }
}
