//! Interleaving search, as in miniKanren: the two sides of every disjunction alternate, so the
//! search is complete. It switches after a depth-first slice instead of at every suspension.

use super::tree::StreamTree;
use super::{Branch, Pace, Slice, Strategy};

pub(crate) struct Interleave {
    /// The leaf of the running branch is `None`.
    tree: StreamTree<Option<Branch>>,
    pace: Pace,
}

impl Interleave {
    /// Finds the first answers soonest.
    pub const SHORT: Pace = Pace { steps: 256, choices: 3, ..Pace::STEP };
    /// Exhausts a finite search as fast as depth-first search does.
    pub const LONG: Pace = Pace { steps: 1 << 22, choices: 1 << 14, ..Pace::STEP };

    pub fn new(pace: Pace) -> Interleave {
        Interleave { tree: StreamTree::default(), pace }
    }
}

impl Strategy for Interleave {
    fn pace(&self) -> Pace {
        self.pace.clone()
    }

    fn add(&mut self, mut slice: Slice) {
        let Some(running) = slice.branches.next_back() else { return self.tree.remove() };
        for choice in slice.branches {
            self.tree.lift(choice.min_pending());
            self.tree.fork(choice.pending(), Some(choice));
        }
        self.tree.lift(running.min_pending());
        if let Some(leaf) = self.tree.select_leaf() {
            *leaf = Some(running);
        }
        self.tree.suspend();
    }

    fn next(&mut self) -> Option<Branch> {
        self.tree.select_leaf()?.take()
    }
}
