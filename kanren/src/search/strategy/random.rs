//! Random search: each step is on a branch chosen uniformly at random.

use super::{Branch, Slice, Strategy};

pub(crate) struct Random {
    branches: Vec<Branch>,
    rng: fastrand::Rng,
}

impl Random {
    pub fn new(seed: u64) -> Random {
        Random { branches: Vec::new(), rng: fastrand::Rng::with_seed(seed) }
    }
}

impl Strategy for Random {
    fn add(&mut self, slice: Slice) {
        self.branches.extend(slice.branches);
    }

    fn next(&mut self) -> Option<Branch> {
        let index = self.rng.choice(0..self.branches.len())?;
        Some(self.branches.swap_remove(index))
    }
}
