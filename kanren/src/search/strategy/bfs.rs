//! Breadth-first search: answers come in order of derivation length.

use std::collections::VecDeque;

use super::{Branch, Slice, Strategy};

#[derive(Default)]
pub(crate) struct BreadthFirst(VecDeque<Branch>);

impl Strategy for BreadthFirst {
    fn add(&mut self, mut slice: Slice) {
        // The untried clauses of the last call are at the current depth, so they come first.
        let deeper = slice.branches.next_back();
        slice.branches.for_each(|sibling| self.0.push_front(sibling));
        self.0.extend(deeper);
    }

    fn next(&mut self) -> Option<Branch> {
        self.0.pop_front()
    }
}
