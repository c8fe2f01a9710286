//! Search strategies (search rules, in SLD terms): which branch runs next.

mod bfs;
mod classic;
mod dfs;
mod iddfs;
mod interleave;
mod random;
mod tree;

use std::ops::Range;

pub(crate) use bfs::BreadthFirst;
pub(crate) use classic::Classic;
pub(crate) use dfs::DepthFirst;
pub(crate) use iddfs::IterativeDeepening;
pub(crate) use interleave::Interleave;
pub(crate) use random::Random;

/// Decides which branch of a search runs next.
///
/// The search passes the root branch to [`add`](Strategy::add). It then repeatedly calls
/// [`next`](Strategy::next), runs that branch for one slice, and calls `add` with the resulting
/// branches. `next` must eventually return every branch that was added.
pub trait Strategy {
    /// The bounds of one slice.
    fn pace(&self) -> Pace {
        Pace::STEP
    }

    /// Receives the branches that remain after a slice, possibly none.
    fn add(&mut self, slice: Slice);

    /// The branch to run, or `None` if there is none.
    fn next(&mut self) -> Option<Branch>;

    /// Called when no branch is left but some exceeded [`Pace::depths`], with the number of steps
    /// in this round. The search then restarts from the root, so the pace must change.
    fn deepen(&mut self, _step_count: u64) {}
}

/// The bounds of a slice. Within them, a branch is searched depth-first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pace {
    /// The maximum number of calls unfolded.
    pub steps: u32,
    /// The maximum number of simultaneous choice points. Zero counts as 1.
    pub choices: u32,
    /// Branches that reach the end of this range are deferred to a later round, and answers no
    /// deeper than its start belong to an earlier one. Depths are checked between slices.
    pub depths: Option<Range<u32>>,
    /// Whether to run the program exactly as written and record [`Slice::events`].
    pub is_classic: bool,
}

impl Pace {
    /// One step at a time.
    pub const STEP: Pace = Pace { steps: 1, choices: 1, depths: None, is_classic: false };
}

/// A handle to a suspended branch.
#[derive(Debug)]
pub struct Branch {
    pub(crate) id: u32,
    pub(crate) depth: u32,
    pub(crate) pending: u32,
    pub(crate) min_pending: u32,
    /// Whether it holds the remaining alternatives of a call that has begun.
    pub(crate) is_retry: bool,
}

impl Branch {
    /// The number of steps from the root.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// The number of pending calls.
    pub fn pending(&self) -> u32 {
        self.pending
    }

    /// The minimum number of pending calls on the path from the previous branch of its slice, or
    /// from the start of the slice. It is `u32::MAX` if no call returned on that path.
    pub fn min_pending(&self) -> u32 {
        self.min_pending
    }
}

/// The result of running a branch for one slice.
pub struct Slice<'a> {
    /// The untried clauses of each choice point, oldest first, and then the running branch.
    pub branches: std::vec::Drain<'a, Branch>,
    /// The operations of miniKanren's streams during the slice, if [`Pace::is_classic`] is set.
    pub events: &'a [StreamEvent],
}

/// An operation of miniKanren's streams. A level is a number of pending calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamEvent {
    /// The branch suspends this many times.
    Suspend(u32),
    /// Calls return, which leaves the branch at this level.
    Return(u32),
    /// The branch creates a choice point at this level: the next of [`Slice::branches`].
    Fork(u32),
    /// The branch creates a choice point that is known to fail.
    FailingFork {
        /// The level of the choice point.
        level: u32,
        /// How often the alternative suspends before it fails.
        suspension_count: u32,
    },
}
