//! Tests whether a recursive call makes progress, by a well-founded order on term norms.
//!
//! A chain of calls to one relation carries the minimum measure so far of each recursion argument.
//! A call makes progress if it lowers a minimum. If it equals them all, as in a graph traversal,
//! it is a *plateau step*, provided that its arguments are new on that plateau.

use super::rank::{Rank, RankMemo};
use crate::search::heap::Heap;
use crate::search::machine::Conjunction;
use crate::search::selection::ancestors::Ancestor;
use crate::search::selection::norm::{Instantiation, Measure, NormValue, TermNorm};
use crate::store::{TermSummary, Word};

/// A longer plateau counts as no progress. One over the integers need never repeat a call.
const MAX_PLATEAU_LENGTH: u32 = 512;

/// The norms of the call that was ranked last. A chain is a heap record of `hash`, the record of
/// the previous call on the plateau, the generation at which the plateau began, and `minima`.
#[derive(Default)]
pub(super) struct ProgressTest {
    norm: TermNorm,
    /// One for each recursion argument.
    pub norms: Vec<NormValue>,
    minima: Vec<Word>,
    hash: Word,
    is_plateau: bool,
}

impl ProgressTest {
    /// Ranks the call in focus against the chain of `ancestor`. `memo` has its previous norms.
    #[inline]
    pub fn rank_call(
        &mut self,
        calls: &mut Conjunction,
        ancestor: Option<Ancestor>,
        memo: RankMemo,
    ) -> Rank {
        let positions = &calls.get_procedure().recursion_arguments;
        let (heap, _, arguments) = calls.borrow_state();
        heap.work += 10;
        let chain = ancestor.map_or(Word::NIL, |ancestor| ancestor.data);
        let mut best = if chain == Word::NIL { Rank::Free } else { Rank::NoProgress };
        let (mut hash, mut is_bounded, mut has_ground) = (TermSummary::default(), true, false);
        self.norms.clear();
        self.minima.clear();
        for (index, &argument) in positions.iter().enumerate() {
            let get_previous = |heap: &Heap| memo.get_norm(heap, index);
            let norm = self.norm.measure_term(heap, arguments[argument as usize], get_previous);
            let previous_min = match chain {
                Word::NIL => Measure::WORST,
                _ => Measure(heap.get_fields(chain)[3 + index]),
            };
            let min = previous_min.min(norm.measure);
            if min < previous_min {
                best = best.min(match min.get_instantiation() {
                    Instantiation::Ground | Instantiation::Closed => Rank::Bound,
                    Instantiation::Open | Instantiation::Variable => Rank::Open,
                });
            }
            is_bounded &= norm.measure == min;
            has_ground |= min.get_instantiation() == Instantiation::Ground;
            hash = hash.concatenate(TermSummary { size: 0, hash: norm.hash });
            self.minima.push(min.0);
            self.norms.push(norm);
        }
        (self.hash, self.is_plateau) = (Word::from_number(hash.hash), best == Rank::NoProgress);
        let is_new = |ancestor| self.is_new_on_plateau(heap, ancestor);
        match self.is_plateau && is_bounded && ancestor.is_some_and(is_new) {
            true if has_ground => Rank::Bound,
            true => Rank::Free,
            false => best,
        }
    }

    fn is_new_on_plateau(&self, heap: &mut Heap, ancestor: Ancestor) -> bool {
        let mut record = ancestor.data;
        if ancestor.generation.wrapping_sub(heap.get_fields(record)[2].payload())
            > MAX_PLATEAU_LENGTH
        {
            return false;
        }
        while record != Word::NIL && heap.get_fields(record)[0] != self.hash {
            heap.work += 1;
            record = heap.get_fields(record)[1];
        }
        record == Word::NIL
    }

    /// Returns `chain` extended with the call that was ranked last.
    #[inline]
    pub fn extend_chain(&self, heap: &mut Heap, chain: Word, generation: u32) -> Word {
        let (previous, start) = match self.is_plateau {
            true => (chain, heap.get_fields(chain)[2]),
            false => (Word::NIL, Word::from_number(generation)),
        };
        heap.push_record([self.hash, previous, start], &self.minima)
    }
}
