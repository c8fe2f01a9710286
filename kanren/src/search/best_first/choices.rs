//! The calls that the search has branched on, as a tree, and the ranks of their solutions.
//!
//! A pending call is tagged with its nearest ancestor in this tree. A choice is *solved* on a branch
//! once none of its descendants is pending.

use std::collections::BinaryHeap;

use itertools::Itertools;

use super::cost::{Cost, get_rank_cost};

/// An index into [`ChoiceTree::choices`]. A child's is greater than its parent's.
pub(super) type ChoiceId = u32;

/// The query, which is not solved before the branch ends.
const ROOT: ChoiceId = 0;

#[derive(Clone, Copy, Default)]
struct Choice {
    parent: ChoiceId,
    /// The cost of the branch on which it was made.
    cost: Cost,
    solution_count: u32,
    is_ambiguous: bool,
}

/// What a branch has gained from the choices that it has just solved.
#[derive(Clone, Copy)]
pub(super) struct Solutions {
    pub max_cost: Cost,
    /// Whether one of them was not ambiguous, so that a part of the answer is complete.
    pub has_filled_hole: bool,
}

impl Solutions {
    pub const NONE: Solutions = Solutions { max_cost: Cost::MAX, has_filled_hole: false };
}

pub(super) struct ChoiceTree {
    choices: Vec<Choice>,
    /// The tags of the calls that have run since the last fixpoint.
    resolved_tags: Vec<ChoiceId>,
    /// Choices to visit, each with whether it has a pending descendant.
    worklist: BinaryHeap<(ChoiceId, bool)>,
}

impl Default for ChoiceTree {
    fn default() -> ChoiceTree {
        let (resolved_tags, worklist) = Default::default();
        ChoiceTree { choices: vec![Choice::default()], resolved_tags, worklist }
    }
}

impl ChoiceTree {
    pub fn add_choice(&mut self, parent: ChoiceId, cost: Cost, is_ambiguous: bool) -> ChoiceId {
        self.choices.push(Choice { parent, cost, solution_count: 0, is_ambiguous });
        self.choices.len() as ChoiceId - 1
    }

    /// Starts on another branch, whose latest choice is `choice`.
    pub fn restart(&mut self, choice: ChoiceId) {
        self.resolved_tags.clear();
        self.resolved_tags.push(choice);
    }

    #[inline]
    pub fn record_step(&mut self, tag: ChoiceId) {
        if self.resolved_tags.last() != Some(&tag) {
            self.resolved_tags.push(tag);
        }
    }

    /// Counts a solution for each choice that the steps since the last fixpoint have solved, given
    /// the tags of the calls that remain. Adds its own work to `work`.
    pub fn rank_solutions(&mut self, pending_tags: &[ChoiceId], work: &mut u64) -> Solutions {
        let (mut solutions, mut candidate_count) = (Solutions::NONE, self.resolved_tags.len());
        self.worklist.clear();
        self.worklist.extend(self.resolved_tags.iter().map(|&tag| (tag, false)));
        self.worklist.extend(pending_tags.iter().dedup().map(|&tag| (tag, true)));
        let mut previous = None;
        // A choice is visited after its descendants, and its entry with `true` comes first.
        while candidate_count > 0
            && let Some((id, is_pending)) = self.worklist.pop()
            && id != ROOT
        {
            *work += 4;
            candidate_count -= usize::from(!is_pending);
            if previous.replace(id) == Some(id) {
                continue;
            }
            let choice = &mut self.choices[id as usize];
            self.worklist.push((choice.parent, is_pending));
            if !is_pending {
                candidate_count += 1;
                choice.solution_count += 1;
                let rank_cost = get_rank_cost(choice.solution_count);
                solutions.max_cost = solutions.max_cost.min(choice.cost.saturating_add(rank_cost));
                solutions.has_filled_hole |= !choice.is_ambiguous;
            }
        }
        solutions
    }

    pub fn count_bytes(&self) -> usize {
        size_of_val(&self.choices[..])
    }
}
