//! The stack of frames and the choice points of one directional call.
//!
//! As the WAM's environments are, a frame is protected by the choice points that need it, so a tail
//! call from it moves to a new one.

use super::code::{Address, FAIL_ADDRESS, HALT_ADDRESS, MAX_ARITY, Mode, Slot};
use super::value::decode_term;
use crate::search::heap::Heap;
use crate::store::{AtomTable, Word};

/// Every [`Slot`] is within a window, so that indexing needs no bounds check.
pub(super) const WINDOW_SIZE: usize = 1 << Slot::BITS;
/// The outermost frame. Below it, each output of the outermost call is in the slot of its argument.
const ROOT_BASE: u32 = MAX_ARITY as u32;
/// Set in a destination that is an index in the stack, and not a heap address.
pub(super) const STACK_DESTINATION: u64 = 1 << 32;

/// A speculative call that fails is not wasteful within this many steps, which constraints would cost.
const FREE_SPECULATION_STEPS: u64 = 32;

/// An instruction and its frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Activation {
    pub address: Address,
    pub base: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DirectionalChoice {
    pub origin: Activation,
    pub(super) alternative: Address,
    /// The steps on the path to it, and on all paths.
    pub depth: u64,
    pub(super) step_count: u64,
    pub(super) is_test: bool,
    pub(super) heap_top: u32,
    pub(super) protected_top: u32,
}

/// The state of one call from the general machine.
#[derive(Clone, Default)]
pub(crate) struct Frames {
    pub(super) stack: Vec<u64>,
    pub choices: Vec<DirectionalChoice>,
    pub current: Activation,
    pub step_count: u64,
    /// The steps that are not on the current path, and those of failed speculative calls.
    pub backtracked_step_count: u64,
    pub wasted_step_count: u64,
    /// The step count at which the latest speculative call began.
    pub speculation_start: u64,
    /// The stack below this index belongs to choice points.
    pub(super) protected_top: u32,
}

impl Frames {
    /// Starts a call of the variant at `entry`.
    #[inline(always)]
    pub fn enter(&mut self, entry: Address, mode: Mode, arguments: &[Word]) {
        self.current = Activation { address: entry, base: ROOT_BASE };
        self.reserve_windows();
        let frame = &mut self.stack[ROOT_BASE as usize..][..=MAX_ARITY];
        frame[0] = 0;
        for (index, (slot, argument)) in frame[1..].iter_mut().zip(arguments).enumerate() {
            let destination = STACK_DESTINATION | index as u64;
            *slot = if mode.is_output(index) { destination } else { argument.to_bits().into() };
        }
        self.choices.clear();
        (self.step_count, self.backtracked_step_count, self.wasted_step_count) = (1, 0, 0);
        (self.speculation_start, self.protected_top) = (0, 0);
    }

    #[inline(always)]
    pub fn has_returned(&self) -> bool {
        self.current.address == HALT_ADDRESS
    }

    /// Makes the call backtrack when it next runs, if it has returned. Returns whether it had.
    #[inline(always)]
    pub fn reject_results(&mut self) -> bool {
        let has_returned = self.has_returned();
        if has_returned {
            self.current.address = FAIL_ADDRESS;
        }
        has_returned
    }

    /// The latest speculative call has failed after a total of `step_count`.
    #[inline(always)]
    pub fn record_wasted_steps(&mut self, step_count: u64) {
        self.wasted_step_count +=
            step_count.saturating_sub(self.speculation_start + FREE_SPECULATION_STEPS);
    }

    /// Returns to the start of the outermost test that is running, if any. Its search cannot be handed
    /// over to the general machine, which must repeat it.
    pub fn abandon_tests(&mut self) {
        while let Some(test) = self.choices.pop_if(|choice| choice.is_test) {
            self.wasted_step_count += self.step_count - test.step_count;
            (self.current, self.step_count) = (test.origin, test.step_count);
            self.backtracked_step_count = test.step_count - test.depth;
        }
    }

    /// The number of slots in use.
    pub fn count_slots(&self) -> usize {
        self.current.base.max(self.protected_top) as usize
    }

    /// Makes space for the current frame and for that of its next call.
    #[inline(always)]
    pub fn reserve_windows(&mut self) {
        let size = self.count_slots() + 2 * WINDOW_SIZE;
        if self.stack.len() < size {
            self.stack.resize(size + size / 4, 0);
        }
    }

    pub(super) fn count_bytes(&self) -> usize {
        size_of_val(&self.stack[..]) + size_of_val(&self.choices[..])
    }

    /// The call that made the frame at `base`. It is all zeros for the outermost call.
    pub fn get_caller(&self, base: u32) -> Activation {
        let link = self.stack[base as usize];
        Activation { address: (link as Address).saturating_sub(1), base: (link >> 32) as u32 }
    }

    /// The term in the slot at `index` of the stack.
    #[inline]
    pub fn read_term(&self, index: usize, heap: &Heap, atoms: &mut AtomTable) -> Word {
        decode_term(self.stack[index], heap, atoms)
    }

    /// Takes the destination in the slot at `index`, and stores `term` both there and in the slot.
    /// Returns the previous value of the destination.
    pub fn replace_destination(&mut self, index: usize, term: Word, heap: &mut Heap) -> u64 {
        let bits = u64::from(term.to_bits());
        let destination = std::mem::replace(&mut self.stack[index], bits);
        match destination.checked_sub(STACK_DESTINATION) {
            Some(index) => std::mem::replace(&mut self.stack[index as usize], bits),
            None => heap.replace_word(destination as usize, term).to_bits().into(),
        }
    }
}
