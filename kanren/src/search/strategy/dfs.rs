//! Depth-first search, as in Prolog. It is incomplete: an infinite branch starves the later ones.

use super::{Branch, Pace, Slice, Strategy};

#[derive(Default)]
pub(crate) struct DepthFirst(Vec<Branch>);

impl Strategy for DepthFirst {
    fn pace(&self) -> Pace {
        Pace { steps: u32::MAX, choices: u32::MAX, ..Pace::STEP }
    }

    fn add(&mut self, slice: Slice) {
        self.0.extend(slice.branches);
    }

    fn next(&mut self) -> Option<Branch> {
        self.0.pop()
    }
}
