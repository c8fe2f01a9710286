//! The propagator of the type constraints `numbero`, `stringo` and `symbolo`.

use super::{Attributes, Heap, NO_TYPE, TYPE_BITS};
use crate::constraint::AtomType;
use crate::store::Word;

impl Heap {
    /// The type to which a variable with these `attributes` is constrained.
    #[inline(always)]
    pub fn get_type(&self, attributes: Word) -> Option<AtomType> {
        const TYPES: [AtomType; 3] = [AtomType::Number, AtomType::String, AtomType::Symbol];
        let index =
            if attributes == Word::UNBOUND { NO_TYPE } else { self.words[attributes.address()] };
        TYPES.get(index.address() % (1 << TYPE_BITS)).copied()
    }

    #[inline]
    pub fn post_type_constraint(&mut self, term: Word, expected: AtomType) -> bool {
        let (term, attributes) = self.deref_attributed(term);
        if !term.is_var() {
            return term.get_atom_type() == Some(expected);
        }
        if let Some(actual) = self.get_type(attributes) {
            return actual == expected;
        }
        let header = Word::from_number(expected as u32);
        self.put_attributes(term, Attributes { header, ..self.decode_attributes(attributes) });
        true
    }
}
