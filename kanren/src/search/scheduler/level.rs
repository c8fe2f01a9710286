//! One search in a stack of nested searches: its current slice, and the queue of its other branches.

use crate::search::code::Guard;
use crate::search::machine::TestStart;
use crate::search::strategy::{Branch, Pace, Slice, Strategy, StreamEvent};
use crate::search::tabling::{Evaluation, TableSpace};

/// Holds the branches of a search that are not in its slice.
pub(super) enum BranchQueue {
    Strategy(Box<dyn Strategy>),
    Tables(Box<Evaluation>),
}

/// The search of the query, of one test, or of one tabled call.
pub(super) struct SearchLevel {
    pub queue: BranchQueue,
    pub pace: Pace,
    /// The branches of the current slice. The last one runs next.
    pub slice: Vec<Branch>,
    pub events: Vec<StreamEvent>,
    /// The step at which the slice ends, or its remaining steps while the level is suspended.
    pub slice_end: u64,
    /// The number of branches in a strategy.
    pub queued_count: usize,
    /// The first step at which this level or an enclosing one preempts the test nested in it.
    pub preempt_step: u64,
    /// The steps by which the current slice may still be extended, to label depth-first.
    pub extension_budget: u64,
    pub test: Option<TestState>,
}

#[derive(Clone, Copy)]
pub(super) struct TestState {
    pub guard: Guard,
    /// Whether the test has had an answer, or an undecided one. The next arm then does not run.
    pub is_committed: bool,
    pub start: TestStart,
}

impl SearchLevel {
    pub fn new(strategy: Box<dyn Strategy>, test: Option<TestState>) -> Self {
        let pace = strategy.pace();
        Self::from_queue(BranchQueue::Strategy(strategy), pace, test)
    }

    pub fn from_queue(queue: BranchQueue, pace: Pace, test: Option<TestState>) -> Self {
        let (slice, events, slice_end, queued_count, preempt_step) = Default::default();
        Self {
            queue,
            pace,
            slice,
            events,
            slice_end,
            queued_count,
            preempt_step,
            extension_budget: 0,
            test,
        }
    }

    #[inline]
    pub fn end_slice(&mut self) {
        let strategy = match &mut self.queue {
            BranchQueue::Strategy(strategy) => strategy,
            BranchQueue::Tables(evaluation) => return evaluation.add_stack(&mut self.slice),
        };
        self.queued_count += self.slice.len();
        strategy.add(Slice { branches: self.slice.drain(..), events: &self.events });
        self.events.clear();
    }

    #[inline]
    pub fn is_evaluation(&self) -> bool {
        matches!(self.queue, BranchQueue::Tables(_))
    }

    /// An evaluation is preempted only between its slices.
    pub fn is_preemptible(&self, now: u64) -> bool {
        !self.is_evaluation() || self.slice.is_empty() && self.slice_end <= now
    }

    /// The step at which it preempts a search that is nested in it. With no other branch it never
    /// does, so deep nesting takes linear time.
    pub fn get_own_preempt_step(&self) -> u64 {
        if self.has_one_branch() && self.pace.depths.is_none() { u64::MAX } else { self.slice_end }
    }

    /// Whether the last branch of the slice is all that the search has to run.
    fn has_one_branch(&self) -> bool {
        let is_busy =
            matches!(&self.queue, BranchQueue::Tables(evaluation) if !evaluation.is_idle());
        self.queued_count + self.slice.len() == 1 && !is_busy
    }

    /// Ends the search, and adds all its branches to `branches`.
    pub fn release_branches(mut self, tables: &mut TableSpace, branches: &mut Vec<Branch>) {
        branches.append(&mut self.slice);
        match self.queue {
            BranchQueue::Strategy(mut strategy) => {
                branches.extend(std::iter::from_fn(|| strategy.next()))
            }
            BranchQueue::Tables(evaluation) => evaluation.abandon(tables, branches),
        }
    }

    /// The last branch of the slice, which must be at a committed choice.
    pub fn get_choice_id(&self) -> usize {
        self.slice.last().expect("a test belongs to a branch").id as usize
    }

    /// Handles the failure of the running branch. A remaining choice point continues the slice.
    #[inline]
    pub fn handle_failure(&mut self) {
        if self.slice.is_empty() || self.pace.is_classic {
            self.end_slice();
        }
    }
}
