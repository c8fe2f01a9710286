//! The state that the selector and the strategy share, and the strategy's entry points.

use std::cell::RefCell;
use std::rc::Rc;

use super::choices::ChoiceTree;
use super::expansion::Expansion;
use super::frontier::Frontier;
use super::summary::Summarizer;
use crate::search::strategy::{Branch, Interleave, Pace, Slice, Strategy};

/// A handle to the state of one search. One clone is its selector, and another its strategy.
#[derive(Clone, Default)]
pub(crate) struct BestFirst(pub(super) Rc<RefCell<SearchState>>);

#[derive(Default)]
pub(super) struct SearchState {
    pub frontier: Frontier,
    pub choices: ChoiceTree,
    pub summarizer: Summarizer,
    pub expansion: Expansion,
    pub stats: PropagationStats,
}

/// Evidence of whether propagation helps on a query.
#[derive(Clone, Copy, Default)]
pub(crate) struct PropagationStats {
    /// The calls that the search has branched on.
    pub choice_count: u64,
    /// The suspended calls that then became determinate, or failed.
    pub wake_count: u64,
}

impl PropagationStats {
    /// Whether a choice decides another call, on average. Interleaving would find that out much later.
    pub fn is_effective(self) -> bool {
        self.wake_count >= self.choice_count
    }
}

impl BestFirst {
    pub fn get_stats(&self) -> PropagationStats {
        self.0.borrow().stats
    }

    /// The size in bytes of what it keeps beside the branches.
    pub fn get_memory_usage(&self) -> usize {
        let state = self.0.borrow();
        state.frontier.count_bytes() + state.choices.count_bytes() + state.summarizer.count_bytes()
    }
}

impl Strategy for BestFirst {
    fn pace(&self) -> Pace {
        Pace { choices: 1, ..Interleave::SHORT }
    }

    fn add(&mut self, slice: Slice) {
        self.0.borrow_mut().expansion.add_slice(slice);
    }

    fn next(&mut self) -> Option<Branch> {
        let SearchState { frontier, choices, expansion, .. } = &mut *self.0.borrow_mut();
        let branch = expansion.select_branch(frontier)?;
        choices.restart(expansion.parent.latest_choice);
        Some(branch)
    }
}
