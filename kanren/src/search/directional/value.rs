//! The contents of a slot: a word, or an integer that is too large for one. Such an integer is interned
//! only if it becomes part of a term, so a loop over large numbers needs no memory.

use crate::search::heap::Heap;
use crate::store::{AtomTable, Tag, Word};

/// Added to a positive integer that does not fit in a word, so that it differs from every word.
const INTEGER_OFFSET: i64 = 1 << 32;
const TAG_BITS: u32 = u32::BITS - Word::ADDRESS_COUNT.ilog2();

/// Whether `value` is a word with a tag before `tag`.
#[inline(always)]
pub(super) fn precedes_tag(value: u64, tag: Tag) -> bool {
    value < Word::new(tag, 0).to_bits().into()
}

/// A small integer in the high bits, where the processor compares it and detects its overflow.
#[inline(always)]
pub(super) fn scale_integer(value: u64) -> i32 {
    (value as i32) << TAG_BITS
}

#[inline(always)]
pub(super) fn unscale_integer(scaled: i32) -> u64 {
    (scaled as u32 >> TAG_BITS).into()
}

/// The contents for the integer `value`, unless it is among the very largest.
#[inline(always)]
pub(super) fn encode_integer(value: i64) -> Option<u64> {
    match Word::from_small_int(value) {
        Some(word) => Some(word.to_bits().into()),
        None => {
            value.checked_add(if value < 0 { 0 } else { INTEGER_OFFSET }).map(|bits| bits as u64)
        }
    }
}

#[inline(always)]
pub(super) fn decode_integer(value: u64, heap: &Heap, atoms: &AtomTable) -> Option<i64> {
    match u32::try_from(value) {
        Ok(bits) => atoms.get_integer(heap.deref(Word::from_bits(bits))),
        Err(_) => Some(value as i64 - if (value as i64) < 0 { 0 } else { INTEGER_OFFSET }),
    }
}

/// The contents as a dereferenced term.
#[inline(always)]
pub(crate) fn decode_term(value: u64, heap: &Heap, atoms: &mut AtomTable) -> Word {
    match u32::try_from(value) {
        Ok(bits) => heap.deref(Word::from_bits(bits)),
        Err(_) => atoms.intern_integer(decode_integer(value, heap, atoms).unwrap_or_default()),
    }
}
