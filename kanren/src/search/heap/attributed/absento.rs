//! The propagator of `absento`: a disequality with each subterm, and an attribute on each variable.

use super::{Attributes, Heap};
use crate::search::heap::visited::VisitedSet;
use crate::store::{CellKind, Word};

impl Heap {
    pub fn post_absento(&mut self, absent: Word, term: Word) -> bool {
        let absent = self.deref(absent);
        self.visit_subterms(term, |heap, subterm, _| {
            // An absent atom needs no disequality: the attribute on each variable implies it.
            let is_satisfiable = match absent.is_atom() {
                true => subterm != absent,
                false => !heap.is_term(subterm) || heap.post_disequality(absent, subterm),
            };
            if is_satisfiable && subterm.is_var() {
                heap.add_absent_term(absent, subterm);
            }
            is_satisfiable
        })
    }

    /// Wakes the list `absent_terms` of a variable that is now bound to `value`.
    #[inline(always)]
    pub(super) fn wake_absentos(&mut self, absent_terms: Word, value: Word) -> bool {
        absent_terms == Word::NIL || self.post_absent_list(absent_terms, value)
    }

    /// Atoms need only one traversal for all of them, and variables can share their list.
    #[inline(never)]
    fn post_absent_list(&mut self, absent_terms: Word, term: Word) -> bool {
        if !self.iter_list(absent_terms).all(Word::is_atom) {
            return self
                .propagate_list(absent_terms, |heap, absent| heap.post_absento(absent, term));
        }
        self.visit_subterms(term, |heap, subterm, attributes| {
            if !subterm.is_var() {
                return subterm.is_cell()
                    || heap.iter_list(absent_terms).all(|absent| absent != subterm);
            }
            let previous = heap.decode_attributes(attributes);
            if previous.absent_terms == Word::NIL {
                heap.put_attributes(subterm, Attributes { absent_terms, ..previous });
            } else if previous.absent_terms != absent_terms {
                heap.propagate_list(absent_terms, |heap, absent| {
                    heap.add_absent_term(absent, subterm);
                    true
                });
            }
            true
        })
    }

    /// Whether `test` holds of each subterm of `term`, which it receives with its attributes.
    #[inline(always)]
    fn visit_subterms(
        &mut self,
        term: Word,
        mut test: impl FnMut(&mut Heap, Word, Word) -> bool,
    ) -> bool {
        let mut visited = VisitedSet::new(self.words.len());
        let mut stack = smallvec::SmallVec::<Word, 16>::new();
        let mut next = Some(term);
        while let Some(subterm) = next.take().or_else(|| stack.pop()) {
            let (subterm, attributes) = self.deref_attributed(subterm);
            self.work += 2;
            if !test(self, subterm, attributes) {
                return false;
            }
            if subterm.is_cell() && visited.insert(subterm) {
                let (head, tail) = self.split_cell(subterm);
                stack.push(tail);
                next = Some(head);
            }
        }
        true
    }

    /// Whether `word` is a term, and not the functor or an inner cell of a compound.
    fn is_term(&self, word: Word) -> bool {
        let is_compound = word.has_cell_kind(CellKind::Compound);
        if is_compound { self.split_cell(word).0.is_functor() } else { !word.is_functor() }
    }

    #[inline]
    fn add_absent_term(&mut self, absent: Word, variable: Word) {
        let attributes = self.read_variable(variable);
        // A disequality may have left an integer variable one value, and bound it.
        if attributes.is_binding() {
            return;
        }
        let previous = self.decode_attributes(attributes);
        if !self.iter_list(previous.absent_terms).any(|term| term == absent) {
            let absent_terms = self.cons(absent, previous.absent_terms);
            self.put_attributes(variable, Attributes { absent_terms, ..previous });
        }
    }
}
