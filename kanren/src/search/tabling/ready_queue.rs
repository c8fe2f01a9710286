//! The consumers that have new answers, in passes from the newest table to the oldest.
//!
//! That is the iteration order of a data-flow analysis. A callee is usually newer than its caller,
//! so one pass carries its answers along a whole chain of calls, and consumers get large batches.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::search::machine::TableId;
use crate::search::strategy::Branch;

/// A suspended branch, and the table that it fills.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Consumer {
    /// The number of tables that its agenda created before `owner`.
    pub priority: u32,
    /// The number of consumers that were suspended before it.
    pub sequence: Reverse<u32>,
    pub owner: TableId,
    pub branch_id: u32,
}

impl Consumer {
    /// An evaluation uses only the ID of a branch.
    pub fn to_branch(self) -> Branch {
        Branch { id: self.branch_id, depth: 0, pending: 0, min_pending: 0, is_retry: false }
    }
}

#[derive(Default)]
pub(super) struct ReadyQueue {
    current_pass: BinaryHeap<Consumer>,
    next_pass: Vec<Consumer>,
    /// The priority of the consumer that was taken last.
    position: u32,
}

impl ReadyQueue {
    pub fn is_empty(&self) -> bool {
        self.current_pass.is_empty() && self.next_pass.is_empty()
    }

    #[inline]
    pub fn push(&mut self, consumer: Consumer) {
        match consumer.priority < self.position {
            true => self.current_pass.push(consumer),
            false => self.next_pass.push(consumer),
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Consumer> {
        if self.current_pass.is_empty() {
            self.current_pass.extend(self.next_pass.drain(..));
        }
        self.current_pass.pop().inspect(|consumer| self.position = consumer.priority)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Consumer> {
        self.current_pass.iter().chain(&self.next_pass)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Consumer) -> bool) {
        self.current_pass.retain(&mut keep);
        self.next_pass.retain(keep);
    }
}
