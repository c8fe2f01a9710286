//! Decides where each instruction of a join backtracks to, by graph-based backjumping (Dechter,
//! 1990) on the loops that the registers depend on.
//!
//! A loop is closed as soon as no live register depends on it, since its other iterations could
//! only repeat the rest of the join. That makes an existential subgoal stop at its first solution.

use super::join::Slot;

/// The index of a loop's instruction. `None` is the start of the join.
pub type LoopIndex = Option<usize>;

#[derive(Clone)]
pub struct LoopNest {
    /// For each register, its occurrences in the head and in the literals that are not yet released.
    use_counts: Vec<usize>,
    /// For each register, the innermost loop on which its value depends.
    binders: Vec<LoopIndex>,
    /// The open loops, outermost first, each with the number of live registers that it binds.
    loops: Vec<(usize, usize)>,
}

impl LoopNest {
    pub fn new(use_counts: Vec<usize>) -> LoopNest {
        LoopNest { binders: vec![None; use_counts.len()], use_counts, loops: Vec::new() }
    }

    pub fn count_uses(&self, slot: Slot) -> usize {
        self.use_counts[slot]
    }

    pub fn get_innermost(&self) -> LoopIndex {
        self.loops.last().map(|&(pc, _)| pc)
    }

    /// The innermost loop on which any of `slots` depends.
    pub fn find_binder(&self, slots: &[Slot]) -> LoopIndex {
        slots.iter().filter_map(|&slot| self.binders[slot]).max()
    }

    pub fn open_loop(&mut self, pc: usize) {
        self.loops.push((pc, 0));
    }

    /// Records that the live register `slot` now depends on the open loop `binder`.
    pub fn bind_slot(&mut self, slot: Slot, binder: LoopIndex) {
        self.update_live_count(slot, -1);
        self.binders[slot] = binder;
        self.update_live_count(slot, 1);
    }

    /// Removes one use of each of `slots`, and closes the loops that no live register depends on.
    pub fn release_slots(&mut self, slots: &[Slot]) {
        for &slot in slots {
            self.use_counts[slot] -= 1;
            if self.use_counts[slot] == 0 {
                self.update_live_count(slot, -1);
            }
        }
        while self.loops.pop_if(|&mut (_, live_count)| live_count == 0).is_some() {}
    }

    /// The registers that depend on an open loop.
    pub fn iter_varying_slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.binders.len()).filter(|&slot| self.find_open_binder(slot).is_some())
    }

    /// The position in `loops` of the binder of `slot`.
    fn find_open_binder(&self, slot: Slot) -> Option<usize> {
        self.loops.binary_search_by_key(&self.binders[slot]?, |&(pc, _)| pc).ok()
    }

    fn update_live_count(&mut self, slot: Slot, change: isize) {
        if let Some(position) = self.find_open_binder(slot) {
            let live_count = &mut self.loops[position].1;
            *live_count = live_count.strict_add_signed(change);
        }
    }
}
