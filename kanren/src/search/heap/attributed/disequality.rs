//! The propagator of `=/=`. As in faster-miniKanren, a disequality is reduced to the most general
//! unifier of its two sides, and suspends on only one binding of that unifier.

use super::Heap;
use crate::store::{Tag, Word};

impl Heap {
    #[inline(always)]
    pub fn post_disequality(&mut self, left: Word, right: Word) -> bool {
        let (left, right) = (self.deref(left), self.deref(right));
        left != right && (left.is_atom() && right.is_atom() || self.disunify(left, right))
    }

    /// `left` and `right` are dereferenced, and are different words.
    #[inline]
    fn disunify(&mut self, left: Word, right: Word) -> bool {
        self.work += 10;
        if left.is_cell() && right.is_cell() {
            return self.disunify_cells(left, right);
        }
        for (term, other) in [(left, right), (right, left)] {
            if term.is_var() {
                self.add_suspension(term, other);
            }
        }
        !(left.has_tag(Tag::Int) || right.has_tag(Tag::Int)) || self.exclude_operand(left, right)
    }

    /// One of `left` and `right` is a small integer, whose word is the lesser.
    #[inline(never)]
    fn exclude_operand(&mut self, left: Word, right: Word) -> bool {
        self.exclude_integer(left.max(right), left.min(right))
    }

    /// If `value` is a small integer, removes it from any domain that `term` has.
    #[inline(always)]
    pub(in crate::search::heap) fn exclude_integer(&mut self, term: Word, value: Word) -> bool {
        if !value.has_tag(Tag::Int) {
            return true;
        }
        let (term, attributes) = self.deref_attributed(term);
        term != value
            && (!self.has_domain(attributes)
                || self.remove_value(term, attributes, value.as_small_int()))
    }

    pub(super) fn disunify_cells(&mut self, left: Word, right: Word) -> bool {
        let (mut variables, mut values) = (Word::NIL, Word::NIL);
        let is_unifiable = self.visit_unifier(left, right, |heap, variable, value| {
            (variables, values) = (heap.cons(variable, variables), heap.cons(value, values));
        });
        if !is_unifiable || variables == Word::NIL {
            return !is_unifiable;
        }
        let ((variable, rest), (value, _)) = (self.split_cell(variables), self.split_cell(values));
        if rest == Word::NIL {
            return self.disunify(variable, value);
        }
        let suspension = self.push_record([variables, values], &[]);
        for term in [variable, value].into_iter().filter(|term| term.is_var()) {
            self.add_suspension(term, suspension);
        }
        true
    }

    /// Wakes a disequality with `other` on a variable that is now bound to `value`.
    #[inline(always)]
    pub(super) fn wake_disequality(&mut self, value: Word, other: Word) -> bool {
        let other = self.deref(other);
        if other == value || !other.is_var() {
            return self.post_disequality(value, other);
        }
        // `other` still has the symmetric suspension, which now dereferences to `value`.
        if value.is_var() {
            self.add_suspension(value, other);
        }
        self.exclude_integer(other, value)
    }
}
