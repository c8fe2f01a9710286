//! Propagators as heap records, and the queue that runs them to a fixpoint.

use crate::search::heap::Heap;
use crate::store::{AtomTable, Tag, Word};

/// Set in the header of a propagator that is in the queue, which is empty between clause heads.
const QUEUED: u32 = 1 << 8;

/// A propagator's record holds its kind, and then the words that are described here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PropagatorKind {
    /// Pairs of a small coefficient and a term, whose products have this sum.
    Zero,
    NonPositive,
    NonZero,
    /// Two factors and their product.
    Product,
    /// A dividend, a divisor, their quotient and the remainder.
    Division,
}

/// The result of running a propagator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Propagation {
    Failed,
    Active,
    /// It holds for all remaining values.
    Entailed,
}

impl Propagation {
    /// `Entailed` if `holds`, and otherwise `Failed`.
    #[inline(always)]
    pub fn decide(holds: bool) -> Propagation {
        if holds { Propagation::Entailed } else { Propagation::Failed }
    }
}

impl PropagatorKind {
    /// The tag tells a propagator from the other records that suspend on variables.
    pub fn to_header(self) -> Word {
        Word::new(Tag::Special, self as usize)
    }

    #[inline(always)]
    pub fn from_header(header: Word) -> PropagatorKind {
        use PropagatorKind::*;
        [Zero, NonPositive, NonZero, Product, Division][(header.payload() & !QUEUED) as usize]
    }
}

impl Heap {
    /// Queues each propagator of the list `watchers`, unless it is queued already.
    #[inline]
    pub(super) fn enqueue_propagators(&mut self, mut watchers: Word) {
        while watchers != Word::NIL {
            let propagator;
            (propagator, watchers) = self.split_cell(watchers);
            self.work += 1;
            if self.set_queued(propagator, true) {
                self.propagators.push_back(propagator);
            }
        }
    }

    /// Runs the queued propagators until one has a wake-up or fails. Returns false on failure.
    ///
    /// One that is entailed keeps its flag, so that it is not queued again in this fixpoint.
    #[inline(never)]
    pub(in crate::search::heap) fn run_queue(&mut self, atoms: &mut AtomTable) -> bool {
        while self.wakeups.is_empty()
            && let Some(propagator) = self.propagators.pop_front()
        {
            match self.run_propagator(atoms, propagator) {
                Propagation::Active => _ = self.set_queued(propagator, false),
                Propagation::Entailed => self.entailed_propagators.push(propagator),
                Propagation::Failed => {
                    self.entailed_propagators.push(propagator);
                    return self.record_conflict(propagator);
                }
            }
        }
        true
    }

    /// Empties the queue, and clears every flag.
    #[inline(never)]
    pub(in crate::search::heap) fn reset_queue(&mut self) {
        while let Some(propagator) =
            self.entailed_propagators.pop().or_else(|| self.propagators.pop_front())
        {
            self.set_queued(propagator, false);
        }
    }

    /// Returns whether the flag has changed.
    #[inline(always)]
    fn set_queued(&mut self, propagator: Word, is_queued: bool) -> bool {
        let header = &mut self.words[propagator.address() + 1];
        let payload = header.payload() & !QUEUED | if is_queued { QUEUED } else { 0 };
        std::mem::replace(header, header.with_address(payload as usize)).payload() != payload
    }
}
