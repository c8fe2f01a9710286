//! The open list: two priority queues over the same branches, which share the work equally, as in
//! the alternation of Röger and Helmert (ICAPS 2010).
//!
//! The greedy queue prefers branches that have explained more of the data. Where that misleads it,
//! it wastes only its own half.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::choices::ChoiceId;
use super::cost::{Cost, DATA_COST, HOLE_COST};
use super::summary::AnswerShape;
use crate::search::strategy::Branch;

/// How far a branch has propagated.
#[derive(Clone, Copy, Default)]
pub(super) enum Propagation {
    /// It has only matched the head of its latest choice.
    #[default]
    Deferred,
    /// Its slice ended first.
    Interrupted,
    /// Every call is suspended, and the current one is to be branched on.
    Fixpoint { is_ambiguous: bool },
}

/// What the search knows of a branch.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub propagation: Propagation,
    pub cost: Cost,
    pub shape: AnswerShape,
    /// The data of its pending calls, when that was last measured.
    pub data_size: u16,
    /// False from when it fills a hole until `data_size` is measured again.
    pub is_data_current: bool,
    pub latest_choice: ChoiceId,
    /// Its steps since it last had a sibling.
    pub forced_step_count: u32,
    /// The depth at which it last selected its oldest call.
    pub overdue_depth: u32,
}

#[derive(Default)]
struct Queue {
    /// Priorities with indexes into [`Frontier::nodes`], so that the oldest of equals is first.
    entries: BinaryHeap<Reverse<(Cost, u32)>>,
    /// The work of the branches that it has chosen.
    work: u64,
}

#[derive(Default)]
pub(super) struct Frontier {
    /// A node is `None` once a queue has chosen it.
    nodes: Vec<Option<(Branch, Node)>>,
    /// The plain queue and the greedy one.
    queues: [Queue; 2],
    /// The index of the queue that chose last.
    current: usize,
}

impl Frontier {
    pub fn push(&mut self, branch: Branch, node: Node) {
        let plain = node.cost.saturating_add(HOLE_COST * Cost::from(node.shape.hole_count));
        let greedy = plain.saturating_add(DATA_COST * Cost::from(node.data_size));
        for (queue, priority) in self.queues.iter_mut().zip([plain, greedy]) {
            queue.entries.push(Reverse((priority, self.nodes.len() as u32)));
        }
        self.nodes.push(Some((branch, node)));
    }

    /// `previous_work` is what the previous branch took.
    pub fn pop(&mut self, previous_work: u64) -> Option<(Branch, Node)> {
        self.queues[self.current].work += previous_work;
        self.current = usize::from(self.queues[1].work < self.queues[0].work);
        let entries = &mut self.queues[self.current].entries;
        std::iter::from_fn(|| entries.pop())
            .find_map(|Reverse((_, index))| self.nodes[index as usize].take())
    }

    pub fn count_bytes(&self) -> usize {
        let queues = self.queues.iter().map(|queue| size_of_val(queue.entries.as_slice()));
        size_of_val(&self.nodes[..]) + queues.sum::<usize>()
    }
}
