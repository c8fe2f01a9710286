//! The interpreter's operations on the contents of slots. Each has an inline path for plain words,
//! and returns `None` if the general machine must take over.

use super::interpreter::Interpreter;
use super::value::{
    decode_integer, decode_term, encode_integer, precedes_tag, scale_integer, unscale_integer,
};
use crate::constraint::Operator;
use crate::search::heap::Heap;
use crate::store::{Tag, Word};

impl Interpreter<'_> {
    #[inline(always)]
    pub(super) fn read_term(&mut self, heap: &Heap, value: u64) -> Word {
        if precedes_tag(value, Tag::Var) {
            Word::from_bits(value as u32)
        } else {
            self.read_indirect_term(heap, value)
        }
    }

    #[cold]
    #[inline(never)]
    fn read_indirect_term(&mut self, heap: &Heap, value: u64) -> Word {
        decode_term(value, heap, self.atoms)
    }

    #[inline(always)]
    pub(super) fn read_nonvar(&mut self, heap: &Heap, value: u64) -> Option<Word> {
        if precedes_tag(value, Tag::Var) {
            return Some(Word::from_bits(value as u32));
        }
        Some(self.read_indirect_term(heap, value)).filter(|term| term.is_nonvar())
    }

    /// `operator` is a constant, and is addition or subtraction.
    #[inline(always)]
    pub(super) fn add_or_subtract(
        &self,
        heap: &Heap,
        operator: Operator,
        left: u64,
        right: u64,
    ) -> Option<u64> {
        let apply = if operator == Operator::Add { i32::checked_add } else { i32::checked_sub };
        if precedes_tag(left | right, Tag::BigInt)
            && let Some(result) = apply(scale_integer(left), scale_integer(right))
        {
            return Some(unscale_integer(result));
        }
        self.apply_indirect(heap, operator, left, right)
    }

    #[inline(never)]
    pub(super) fn apply_operator(
        &self,
        heap: &Heap,
        operator: Operator,
        left: u64,
        right: u64,
    ) -> Option<u64> {
        if precedes_tag(left | right, Tag::BigInt) {
            let [left, right] =
                [left, right].map(|value| Word::from_bits(value as u32).as_small_int());
            return encode_integer(operator.apply(left, right)?);
        }
        self.apply_indirect(heap, operator, left, right)
    }

    #[cold]
    #[inline(never)]
    fn apply_indirect(
        &self,
        heap: &Heap,
        operator: Operator,
        left: u64,
        right: u64,
    ) -> Option<u64> {
        let (left, right) =
            (decode_integer(left, heap, self.atoms)?, decode_integer(right, heap, self.atoms)?);
        encode_integer(operator.apply(left, right)?)
    }

    #[inline(always)]
    pub(super) fn is_less(&self, heap: &Heap, left: u64, right: u64) -> Option<bool> {
        if precedes_tag(left | right, Tag::BigInt) {
            return Some(scale_integer(left) < scale_integer(right));
        }
        self.is_indirect_less(heap, left, right)
    }

    #[cold]
    #[inline(never)]
    fn is_indirect_less(&self, heap: &Heap, left: u64, right: u64) -> Option<bool> {
        Some(decode_integer(left, heap, self.atoms)? < decode_integer(right, heap, self.atoms)?)
    }

    /// Whether two terms are equal, unless that depends on a variable.
    #[inline(always)]
    pub(super) fn are_equal(&mut self, heap: &mut Heap, left: u64, right: u64) -> Option<bool> {
        if precedes_tag(left.max(right), Tag::Trie) {
            Some(left == right)
        } else {
            self.compare_terms(heap, left, right)
        }
    }

    #[cold]
    #[inline(never)]
    fn compare_terms(&mut self, heap: &mut Heap, left: u64, right: u64) -> Option<bool> {
        if let Some(left) = decode_integer(left, heap, self.atoms)
            && let Some(right) = decode_integer(right, heap, self.atoms)
        {
            return Some(left == right);
        }
        let (left, right) = (self.read_term(heap, left), self.read_term(heap, right));
        let mut is_decided = heap.work < self.bounds.max_work;
        let is_equal = is_decided && heap.visit_unifier(left, right, |_, _, _| is_decided = false);
        is_decided.then_some(is_equal)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn is_absent(&mut self, heap: &mut Heap, absent: u64, term: u64) -> Option<bool> {
        let terms = [absent, term].map(|value| self.read_term(heap, value));
        let is_ground =
            |term| heap.work < self.bounds.max_work && heap.find_variable(term, |_| true).is_none();
        terms.into_iter().all(is_ground).then(|| heap.post_absento(terms[0], terms[1]))
    }
}
