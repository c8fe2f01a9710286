//! Attributed variables, as in SICStus Prolog and faster-miniKanren: constraints are stored on
//! unbound variables, and binding one queues a wake-up that runs at the end of the clause head.
//! The attributes are a fixed record, not a map, which an integer's domain extends.
//! Each submodule is one constraint's propagator.

mod absento;
mod atom_type;
mod disequality;

use super::Heap;
use crate::constraint::AtomType;
use crate::store::{AtomTable, Tag, Word};

pub(super) const ATTRIBUTE_WORDS: usize = 3;
/// One more than the largest [`AtomType`].
const NO_TYPE: Word = Word::from_number(3);
/// The first word has the type in this many bits, and above them the number of words of a domain.
const TYPE_BITS: u32 = 2;
/// In place of a value in a wake-up, it says that a domain has narrowed.
pub(super) const NARROWED: Word = Word::UNBOUND;

pub(super) fn encode_header(atom_type: AtomType, word_count: usize) -> Word {
    Word::from_number(((word_count - ATTRIBUTE_WORDS) as u32) << TYPE_BITS | atom_type as u32)
}

#[derive(Clone, Copy)]
pub(super) struct Attributes {
    header: Word,
    /// A list of encoded [`Suspension`]s, newest first.
    pub suspensions: Word,
    /// A list of the terms that must not occur in the variable's value.
    pub absent_terms: Word,
}

/// A constraint or goal to wake when its variable is bound.
pub(super) enum Suspension {
    /// The variable differs from this term. An unbound term has the symmetric suspension.
    DiffersFrom(Word),
    /// Two lists differ. All items must be equal to violate it, so it suspends on only one pair.
    Disequality(Word, Word),
    /// The record of a delayed goal. Unlike that of a disequality, it starts with a number.
    Goal(Word),
    /// The record of an integer propagator.
    Propagator(Word),
}

impl Heap {
    #[inline]
    pub(super) fn decode_attributes(&self, attributes: Word) -> Attributes {
        if attributes == Word::UNBOUND {
            return Attributes { header: NO_TYPE, suspensions: Word::NIL, absent_terms: Word::NIL };
        }
        let words = &self.words[attributes.address()..][..ATTRIBUTE_WORDS];
        Attributes { header: words[0], suspensions: words[1], absent_terms: words[2] }
    }

    #[inline(always)]
    pub(super) fn count_attribute_words(&self, attributes: Word) -> usize {
        ATTRIBUTE_WORDS + (self.words[attributes.address()].address() >> TYPE_BITS)
    }

    /// Whether the contents `attributes` of an unbound variable include an integer domain.
    #[inline(always)]
    pub fn has_domain(&self, attributes: Word) -> bool {
        attributes != Word::UNBOUND && self.count_attribute_words(attributes) > ATTRIBUTE_WORDS
    }

    /// The `attributes` of `variable`, which are copied unless no choice point can see them.
    #[inline(always)]
    pub(super) fn unshare_attributes(&mut self, variable: Word, attributes: Word) -> Word {
        let (from, copy) = (attributes.address(), attributes.with_address(self.words.len()));
        if from >= self.trail_boundary {
            return attributes;
        }
        self.words.extend_from_within(from..from + self.count_attribute_words(attributes));
        self.write_trailed(variable, copy);
        copy
    }

    #[inline]
    fn put_attributes(&mut self, variable: Word, attributes: Attributes) {
        let words = [attributes.header, attributes.suspensions, attributes.absent_terms];
        if attributes.header > NO_TYPE {
            return self.put_beside_domain(variable, words);
        }
        let attributes = self.push_object(Tag::Attributes, words);
        self.write_trailed(variable, attributes);
    }

    #[inline(never)]
    fn put_beside_domain(&mut self, variable: Word, words: [Word; ATTRIBUTE_WORDS]) {
        let start = self.unshare_attributes(variable, self.read_variable(variable)).address();
        self.words[start..start + ATTRIBUTE_WORDS].copy_from_slice(&words);
    }

    /// The suspensions, absent terms and propagators in `attributes`.
    pub(super) fn list_constraints(&self, attributes: Word) -> Vec<Word> {
        let Attributes { suspensions, absent_terms, .. } = self.decode_attributes(attributes);
        let watchers =
            if self.has_domain(attributes) { self.get_watchers(attributes) } else { Word::NIL };
        [suspensions, absent_terms, watchers]
            .into_iter()
            .flat_map(|list| self.iter_list(list))
            .collect()
    }

    #[inline]
    pub(super) fn decode_suspension(&self, suspension: Word) -> Suspension {
        if !suspension.has_tag(Tag::Record) {
            return Suspension::DiffersFrom(suspension);
        }
        match *self.get_fields(suspension) {
            [left, right] if left.is_cell() => Suspension::Disequality(left, right),
            [header, ..] if header.has_tag(Tag::Special) => Suspension::Propagator(suspension),
            _ => Suspension::Goal(suspension),
        }
    }

    #[inline]
    pub fn add_suspension(&mut self, variable: Word, suspension: Word) {
        let previous = self.decode_attributes(self.read_variable(variable));
        let suspensions = self.cons(suspension, previous.suspensions);
        self.put_attributes(variable, Attributes { suspensions, ..previous });
    }

    pub fn get_suspensions(&self, variable: Word) -> Word {
        self.decode_attributes(self.read_variable(variable)).suspensions
    }

    pub fn set_suspensions(&mut self, variable: Word, suspensions: Word) {
        let previous = self.decode_attributes(self.read_variable(variable));
        self.put_attributes(variable, Attributes { suspensions, ..previous });
    }

    #[inline(always)]
    pub fn has_wakeups(&self) -> bool {
        !self.wakeups.is_empty()
    }

    /// Propagates the constraints of newly bound variables, and adds their delayed goals to
    /// `woken_goals`. Returns false if a constraint fails.
    #[inline(never)]
    pub fn run_wakeups(&mut self, atoms: &mut AtomTable) -> bool {
        while let Some((attributes, value)) = self.wakeups.pop() {
            if value == NARROWED || self.has_domain(attributes) {
                self.wakeups.push((attributes, value));
                return self.run_integer_wakeups(atoms);
            }
            if !self.wake_symbolic(atoms, attributes, self.deref(value)) {
                return false;
            }
        }
        true
    }

    /// The same loop with the queue of propagators, which other programs need not pay for.
    #[inline(never)]
    fn run_integer_wakeups(&mut self, atoms: &mut AtomTable) -> bool {
        let mut is_consistent = true;
        while is_consistent {
            is_consistent = match self.wakeups.pop() {
                Some((narrowed, NARROWED)) => self.wake_narrowed(atoms, narrowed),
                Some((attributes, value)) if self.has_domain(attributes) => {
                    self.wake_integer(atoms, attributes, value)
                }
                Some((attributes, value)) => self.wake_symbolic(atoms, attributes, value),
                None if self.propagators.is_empty() => break,
                None => self.run_queue(atoms),
            };
        }
        self.reset_queue();
        is_consistent
    }

    #[inline(always)]
    fn wake_symbolic(&mut self, atoms: &mut AtomTable, attributes: Word, value: Word) -> bool {
        if self
            .get_type(attributes)
            .is_some_and(|atom_type| !self.post_type_constraint(value, atom_type))
        {
            return false;
        }
        let Attributes { suspensions, absent_terms, .. } = self.decode_attributes(attributes);
        self.propagate_list(suspensions, |heap, item| heap.wake_suspension(atoms, item, value))
            && self.wake_absentos(absent_terms, value)
    }

    #[inline(never)]
    fn wake_integer(&mut self, atoms: &mut AtomTable, attributes: Word, value: Word) -> bool {
        let Attributes { suspensions, absent_terms, .. } = self.decode_attributes(attributes);
        let value = self.deref(value);
        self.wake_domain(atoms, attributes, value)
            && self.propagate_list(suspensions, |heap, item| {
                if item.is_var() && value.has_tag(Tag::Int) {
                    return heap.exclude_integer(item, value) || heap.record_conflict(item);
                }
                if item.has_tag(Tag::Record)
                    && value.has_tag(Tag::Int)
                    && let Some(holds) = heap.propagate_offset(item)
                {
                    return holds || heap.record_conflict(item);
                }
                heap.wake_suspension(atoms, item, value)
            })
            && self.wake_absentos(absent_terms, value)
    }

    #[inline(always)]
    pub(super) fn propagate_list(
        &mut self,
        mut list: Word,
        mut post: impl FnMut(&mut Heap, Word) -> bool,
    ) -> bool {
        while list != Word::NIL {
            let (item, rest) = self.split_cell(list);
            self.work += 2;
            if !post(self, item) {
                return false;
            }
            list = rest;
        }
        true
    }

    /// Wakes a `suspension` whose variable is now bound to `value`.
    #[inline(always)]
    fn wake_suspension(&mut self, atoms: &mut AtomTable, suspension: Word, value: Word) -> bool {
        // If `value` is an integer variable, an earlier suspension may have bound it.
        let value = self.deref(value);
        match self.decode_suspension(suspension) {
            Suspension::DiffersFrom(other) => return self.wake_disequality(value, other),
            Suspension::Disequality(left, right) => return self.disunify_cells(left, right),
            Suspension::Goal(goal) if value.is_var() => self.add_suspension(value, goal),
            Suspension::Goal(goal) => self.woken_goals.push(goal),
            Suspension::Propagator(propagator) => {
                if value.is_var() {
                    self.add_suspension(value, propagator);
                }
                return self.propagate(atoms, propagator);
            }
        }
        true
    }
}
