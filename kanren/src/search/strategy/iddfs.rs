//! Depth-first iterative deepening (Korf, 1985), with an adaptive depth increment.

use std::ops::Range;

use super::{Branch, Pace, Slice, Strategy};

pub(crate) struct IterativeDeepening {
    stack: Vec<Branch>,
    depths: Range<u32>,
    previous_steps: u64,
}

impl Default for IterativeDeepening {
    fn default() -> Self {
        Self { stack: Vec::new(), depths: 0..2, previous_steps: 0 }
    }
}

impl Strategy for IterativeDeepening {
    fn pace(&self) -> Pace {
        Pace { depths: Some(self.depths.clone()), ..Pace::STEP }
    }

    fn add(&mut self, slice: Slice) {
        self.stack.extend(slice.branches);
    }

    fn next(&mut self) -> Option<Branch> {
        self.stack.pop()
    }

    /// Aims to double the work of each round, so the last costs as much as all the others.
    fn deepen(&mut self, steps: u64) {
        let increment = self.depths.end - self.depths.start;
        let increment = match steps / std::mem::replace(&mut self.previous_steps, steps).max(1) {
            0..2 => increment.saturating_mul(2),
            2..4 => increment,
            _ => increment.div_ceil(2),
        };
        self.depths = self.depths.end..self.depths.end.saturating_add(increment);
    }
}
