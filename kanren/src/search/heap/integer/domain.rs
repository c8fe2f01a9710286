//! The domain of an integer variable: its bounds and, once it has a hole, a bitset of its values.
//!
//! A domain extends the variable's attributes. It is copied at the first change after each choice
//! point, and changed in place from then on, which has the effect of a timestamped trail.
//!
//! It only caches what the constraints imply. A hole in a domain that is too wide for a bitset is
//! not stored, and its disequality is checked when the variable is bound.

use super::interval::{INFINITY, Interval};
use crate::constraint::AtomType;
use crate::search::heap::Heap;
use crate::search::heap::attributed::{ATTRIBUTE_WORDS, NARROWED, encode_header};
use crate::store::{AtomTable, Tag, Word};

/// The offsets of a domain's words. `WATCHERS` lists the propagators to wake when a bound changes.
const WATCHERS: usize = ATTRIBUTE_WORDS;
const MIN: usize = WATCHERS + 1;
const MAX: usize = WATCHERS + 2;
const SIZE: usize = WATCHERS + 3;
/// The value of the first bit. It and the bits after it are absent until there is a hole.
const BASE: usize = WATCHERS + 4;
const BITS: usize = WATCHERS + 5;

const BITS_PER_WORD: u32 = 28;
const FULL_WORD: u32 = (1 << BITS_PER_WORD) - 1;
const MAX_BITSET_SIZE: u32 = 1 << 10;
/// The size of an infinite domain. That of a finite one saturates just below.
pub(crate) const INFINITE_SIZE: u32 = FULL_WORD;
/// Narrowing a wide domain wakes the propagators only if it removes at least one in this many values, or makes
/// a bound finite. Otherwise a cycle of inequalities would converge by one value at a time, and
/// each new link of a chain would update all the others.
pub(crate) const WAKE_THRESHOLD: u32 = 256;

impl Heap {
    /// Constrains `term` to be an integer, and gives a variable its domain.
    #[inline]
    pub fn post_integer(&mut self, term: Word) -> bool {
        let (term, attributes) = self.deref_attributed(term);
        if !term.is_var() {
            return term.get_atom_type() == Some(AtomType::Number);
        }
        if self.has_domain(attributes) {
            return true;
        }
        if self.get_type(attributes).is_some_and(|atom_type| atom_type != AtomType::Number) {
            return false;
        }
        let (old, nil) = (self.decode_attributes(attributes), Word::NIL);
        let (header, size) =
            (encode_header(AtomType::Number, BASE), Word::from_number(INFINITE_SIZE));
        let words = [header, old.suspensions, old.absent_terms, nil, nil, nil, size];
        let attributes = self.push_object(Tag::Attributes, words);
        self.write_trailed(term, attributes);
        true
    }

    #[inline(always)]
    pub(in crate::search::heap) fn get_watchers(&self, attributes: Word) -> Word {
        self.words[attributes.address() + WATCHERS]
    }

    /// Makes `propagator` run when a bound of the unbound `variable` changes.
    #[inline]
    pub(super) fn add_watcher(&mut self, variable: Word, propagator: Word) {
        let attributes = self.unshare_attributes(variable, self.read_variable(variable));
        self.words[attributes.address() + WATCHERS] =
            self.cons(propagator, self.get_watchers(attributes));
    }

    /// The number of values of a variable with these `attributes`, up to [`INFINITE_SIZE`].
    #[inline(always)]
    pub fn get_domain_size(&self, attributes: Word) -> u32 {
        match self.has_domain(attributes) {
            true => self.words[attributes.address() + SIZE].payload(),
            false => INFINITE_SIZE,
        }
    }

    /// Whether `term` is an unbound variable that has finitely many values.
    #[inline]
    pub fn has_finite_domain(&self, term: Word) -> bool {
        self.get_domain_size(self.deref_attributed(term).1) < INFINITE_SIZE
    }

    /// Whether a change of the bounds in `attributes` wakes any propagator.
    #[inline(always)]
    pub fn has_watchers(&self, attributes: Word) -> bool {
        self.get_watchers(attributes) != Word::NIL
    }

    /// The bounds of the domain in `attributes`, if both are small integers.
    #[inline(always)]
    pub(super) fn read_small_bounds(&self, attributes: Word) -> Option<(i64, i64)> {
        let bounds = &self.words[attributes.address() + MIN..attributes.address() + MAX + 1];
        let is_small = bounds[0].has_tag(Tag::Int) & bounds[1].has_tag(Tag::Int);
        is_small.then(|| (bounds[0].as_small_int(), bounds[1].as_small_int()))
    }

    #[inline(always)]
    pub fn read_bounds(&self, attributes: Word) -> Interval {
        match self.read_small_bounds(attributes) {
            Some((min, max)) => Interval::new(min.into(), max.into()),
            None => {
                let bounds = &self.words[attributes.address() + MIN..];
                Interval::new(
                    self.decode_bound(bounds[0], -INFINITY),
                    self.decode_bound(bounds[1], INFINITY),
                )
            }
        }
    }

    /// Bounds on `term`, which is an integer or a variable with a domain.
    #[inline]
    pub fn get_bounds(&self, atoms: &AtomTable, term: Word) -> Interval {
        let (term, attributes) = self.deref_attributed(term);
        match atoms.get_integer(term) {
            _ if term.is_var() => self.read_bounds(attributes),
            Some(value) => Interval::new(value.into(), value.into()),
            None if atoms.get_exact(term) > Some(0.into()) => {
                Interval::at_least(Interval::STORED.max)
            }
            None => Interval::at_most(Interval::STORED.min),
        }
    }

    /// A bound is a small integer, nil for `infinite`, or a record of three digits, highest first.
    #[inline]
    fn decode_bound(&self, bound: Word, infinite: i128) -> i128 {
        if bound.has_tag(Tag::Int) {
            return bound.as_small_int().into();
        }
        if bound == Word::NIL {
            return infinite;
        }
        let digits = self.get_fields(bound);
        let append = |value, digit: &Word| value << BITS_PER_WORD | i128::from(digit.payload());
        digits[1..].iter().fold(digits[0].as_small_int().into(), append)
    }

    #[inline(always)]
    fn encode_bound(&mut self, bound: i128) -> Word {
        let small = i64::try_from(bound).ok().and_then(Word::from_small_int);
        small.unwrap_or_else(|| match bound.abs() {
            INFINITY => Word::NIL,
            _ => self.push_record(
                [2, 1, 0].map(|digit| Word::from_number((bound >> (digit * BITS_PER_WORD)) as u32)),
                &[],
            ),
        })
    }

    #[inline(always)]
    fn has_bitset(&self, attributes: Word) -> bool {
        self.count_attribute_words(attributes) > BASE
    }

    /// The offset and the mask of the bit for `value` in the bitset of `attributes`, if it is set.
    #[inline(always)]
    fn find_bit(&self, attributes: Word, value: i64) -> Option<(usize, u32)> {
        let index =
            value.wrapping_sub(self.words[attributes.address() + BASE].as_small_int()) as u64;
        let (offset, mask) = (
            BITS + (index / u64::from(BITS_PER_WORD)) as usize,
            1 << (index % u64::from(BITS_PER_WORD)),
        );
        let is_set = offset < self.count_attribute_words(attributes)
            && self.words[attributes.address() + offset].payload() & mask != 0;
        is_set.then_some((offset, mask))
    }

    #[inline(always)]
    fn contains_value(&self, attributes: Word, value: i64) -> bool {
        match self.has_bitset(attributes) {
            true => self.find_bit(attributes, value).is_some(),
            false => self.read_bounds(attributes).contains(value.into()),
        }
    }

    /// Restricts `term`, an integer or a variable with a domain, to `interval`.
    #[inline]
    pub fn narrow(&mut self, atoms: &mut AtomTable, term: Word, interval: Interval) -> bool {
        let (term, attributes) = self.deref_attributed(term);
        if !term.is_var() {
            return !self.get_bounds(atoms, term).intersect(interval).is_empty();
        }
        let old = self.read_bounds(attributes);
        let new = old.intersect(interval);
        if new.min == new.max {
            self.bind(term, attributes, atoms.intern_i128(new.min));
            return true;
        }
        !new.is_empty()
            && (new.round_outward() == old
                || self.set_bounds(term, attributes, old, new.round_outward()))
    }

    /// Moves the bounds of `variable` from `old` to `new`, and on past any holes.
    pub fn set_bounds(
        &mut self,
        variable: Word,
        attributes: Word,
        old: Interval,
        new: Interval,
    ) -> bool {
        self.work += 8;
        let attributes = self.unshare_attributes(variable, attributes);
        if self.has_bitset(attributes) {
            let size = self.trim_bitset(attributes, new.min as i64, new.max as i64);
            return self.update_from_bitset(variable, attributes, size);
        }
        let (start, old_size) = (attributes.address(), self.get_domain_size(attributes));
        let size = match new.is_finite() {
            true => (new.max - new.min + 1).min(i128::from(INFINITE_SIZE - 1)) as u32,
            false => INFINITE_SIZE,
        };
        self.words[start + MIN] = self.encode_bound(new.min);
        self.words[start + MAX] = self.encode_bound(new.max);
        self.words[start + SIZE] = Word::from_number(size);
        if size == 1 && self.words[start + MIN].has_tag(Tag::Int) {
            self.bind(variable, attributes, self.words[start + MIN]);
            return true;
        }
        if self.has_watchers(attributes) && is_significant(old, new) {
            self.wakeups.push((attributes, NARROWED));
        }
        let fits_bitset = size <= MAX_BITSET_SIZE && old_size > MAX_BITSET_SIZE;
        !fits_bitset || self.remove_excluded_values(variable, attributes)
    }

    /// Clears the bits outside `min..=max`, and counts the rest.
    #[inline(always)]
    fn trim_bitset(&mut self, attributes: Word, min: i64, max: i64) -> u32 {
        let (start, length) = (attributes.address(), self.count_attribute_words(attributes));
        let (mut first, mut size) = (self.words[start + BASE].as_small_int(), 0);
        for word in &mut self.words[start + BITS..start + length] {
            let below = |value: i64| (1u32 << (value - first).clamp(0, BITS_PER_WORD.into())) - 1;
            *word = Word::from_number(word.payload() & below(max + 1) & !below(min));
            (first, size) = (first + i64::from(BITS_PER_WORD), size + word.payload().count_ones());
        }
        size
    }

    /// Sets the bounds of `variable` to those of its bitset, of which `size` bits are set.
    #[inline(always)]
    fn update_from_bitset(&mut self, variable: Word, attributes: Word, size: u32) -> bool {
        let (start, length) = (attributes.address(), self.count_attribute_words(attributes));
        let words = &mut self.words[start..start + length];
        let is_set = |word: &Word| word.payload() != 0;
        let (Some(first), Some(last)) =
            (words[BITS..].iter().position(is_set), words[BITS..].iter().rposition(is_set))
        else {
            return false;
        };
        let base = words[BASE].payload();
        let to_value =
            |index: usize, bit: u32| Word::from_number(base + index as u32 * BITS_PER_WORD + bit);
        let min = to_value(first, words[BITS + first].payload().trailing_zeros());
        let max = to_value(last, words[BITS + last].payload().ilog2());
        let has_narrowed = (words[MIN], words[MAX]) != (min, max) && words[WATCHERS] != Word::NIL;
        (words[MIN], words[MAX], words[SIZE]) = (min, max, Word::from_number(size));
        if size == 1 {
            self.bind(variable, attributes, min);
        } else if has_narrowed {
            self.wakeups.push((attributes, NARROWED));
        }
        true
    }

    /// Removes `value` from the domain in `attributes` of the unbound `variable`, if it can be stored.
    #[inline(always)]
    pub(in crate::search::heap) fn remove_value(
        &mut self,
        variable: Word,
        attributes: Word,
        value: i64,
    ) -> bool {
        !self.contains_value(attributes, value) || self.remove_member(variable, attributes, value)
    }

    #[inline(never)]
    fn remove_member(&mut self, variable: Word, mut attributes: Word, value: i64) -> bool {
        self.work += 8;
        let size = self.get_domain_size(attributes);
        if self.has_bitset(attributes) {
            attributes = self.unshare_attributes(variable, attributes);
        } else if size <= MAX_BITSET_SIZE && self.read_small_bounds(attributes).is_some() {
            attributes = self.add_bitset(variable, attributes, size);
        } else {
            let (old, value) = (self.read_bounds(attributes), i128::from(value));
            let new = Interval::new(
                old.min + i128::from(value == old.min),
                old.max - i128::from(value == old.max),
            );
            return !new.is_empty()
                && (new == old || self.set_bounds(variable, attributes, old, new));
        }
        let Some((offset, mask)) = self.find_bit(attributes, value) else { return true };
        let word = &mut self.words[attributes.address() + offset];
        *word = Word::from_number(word.payload() & !mask);
        self.update_from_bitset(variable, attributes, size - 1)
    }

    /// Gives `variable` a copy of its `attributes` with a bitset of all its `size` values.
    fn add_bitset(&mut self, variable: Word, attributes: Word, size: u32) -> Word {
        let (from, to) = (attributes.address(), self.words.len());
        self.words.extend_from_within(from..from + BASE);
        self.words.push(self.words[from + MIN]);
        let counts =
            (0..size).step_by(BITS_PER_WORD as usize).map(|first| BITS_PER_WORD.min(size - first));
        self.words.extend(counts.map(|count| Word::from_number((1 << count) - 1)));
        self.words[to] = encode_header(AtomType::Number, self.words.len() - to);
        self.write_trailed(variable, attributes.with_address(to));
        attributes.with_address(to)
    }

    /// Applies the domain in `attributes` to `value`, to which its variable has just been bound.
    #[inline]
    pub(super) fn transfer_domain(
        &mut self,
        atoms: &mut AtomTable,
        attributes: Word,
        value: Word,
    ) -> bool {
        if let Some(value) = atoms.get_integer(value) {
            return self.contains_value(attributes, value);
        }
        let bounds = self.read_bounds(attributes);
        if !self.post_integer(value) {
            return false;
        }
        if let Some(wide) = atoms.get_exact(value) {
            let is_above = bounds.min == -INFINITY || wide >= bounds.min.into();
            return is_above && (bounds.max == INFINITY || wide <= bounds.max.into());
        }
        for watcher in self.iter_list(self.get_watchers(attributes)).collect::<Vec<_>>() {
            self.add_watcher(value, watcher);
        }
        // The suspensions move too, and remove their values again.
        self.narrow(atoms, value, bounds)
    }
}

#[inline(always)]
fn is_significant(old: Interval, new: Interval) -> bool {
    if !old.is_finite() {
        return (old.min == -INFINITY) != (new.min == -INFINITY)
            || (old.max == INFINITY) != (new.max == INFINITY);
    }
    let old_width = old.max - old.min;
    (old_width - (new.max - new.min)) * i128::from(WAKE_THRESHOLD) >= old_width
}
