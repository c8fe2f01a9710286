//! Tagged 32-bit words: the term representation of the WAM. Unlike there, structures are chains of
//! two-word cons cells, and a pointer's tag records whether its term is known to be ground.

use crate::constraint::AtomType;

/// The tag is in the top bits, so that one comparison tests for a range of tags.
const TAG_BITS: u32 = 4;
const PAYLOAD_BITS: u32 = 32 - TAG_BITS;
const PAYLOAD_MASK: u32 = (1 << PAYLOAD_BITS) - 1;
/// Set in a [`Tag::Special`] word that is a Skolem constant.
const SKOLEM_BIT: u32 = 1 << 27;
/// Set in a [`Tag::BigInt`] word whose value does not fit in 64 bits.
const WIDE_BIT: u32 = 1 << 27;

/// The difference between an open cell and the same cell with a ground tag.
const OPEN_OFFSET: u32 = shift_tag(Tag::Pair) - shift_tag(Tag::GroundPair);

/// The tests on [`Word`] are range checks, so the order of the variants matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    /// An immediate integer of up to 28 bits.
    Int,
    /// A larger integer, interned.
    BigInt,
    Str,
    Symbol,
    /// `[]`, `#f`, `#t`, a functor or a Skolem constant.
    Special,
    /// Points to a node of a binding trie.
    Trie,
    GroundPair,
    GroundCompound,
    Pair,
    Compound,
    /// Points to a variable's contents and number.
    Var,
    /// Points to a length header, which counts itself, and the fields after it.
    Record,
    /// The contents of an attributed variable.
    Attributes,
    /// The contents of an unbound variable without attributes.
    Unbound,
    /// A forwarding pointer of the garbage collector.
    Forwarded,
}

impl Tag {
    pub const NONVAR: [Tag; 9] = {
        use Tag::*;
        [Int, BigInt, Str, Symbol, Special, GroundPair, GroundCompound, Pair, Compound]
    };
}

/// The two kinds of cons cell. Each discriminant is the bitset of the kind's two tags.
///
/// `f(a, b, c)` is the compound cells `(f/3 . (a . (b . c)))`, and `f()` is `(f/0 . f/0)`. Only the
/// outermost cell starts with a functor, so an inner cell never equals a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub(crate) enum CellKind {
    Pair = 1 << Tag::GroundPair as u32 | 1 << Tag::Pair as u32,
    Compound = 1 << Tag::GroundCompound as u32 | 1 << Tag::Compound as u32,
}

/// A tag and a 28-bit payload: a number, the index of an interned atom, or a heap address.
///
/// Equal atoms are equal words. A cell with a ground tag contains no unbound variable. A cell
/// without one is *open*: it may or may not be ground.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Word(u32);

impl Word {
    /// The empty list, which also ends every linked list of records.
    pub const NIL: Word = Word::new(Tag::Special, 0);
    pub const TRUE: Word = Word::new(Tag::Special, 2);
    pub const UNBOUND: Word = Word::new(Tag::Unbound, 0);
    pub const ADDRESS_COUNT: usize = 1 << PAYLOAD_BITS;

    #[inline]
    pub const fn new(tag: Tag, payload: usize) -> Word {
        Word(shift_tag(tag) | payload as u32)
    }

    /// A count or a hash, truncated to 28 bits, in a form that the garbage collector skips.
    #[inline]
    pub const fn from_number(value: u32) -> Word {
        Word(value & PAYLOAD_MASK)
    }

    #[inline]
    pub fn from_small_int(value: i64) -> Option<Word> {
        let word = Word::from_number(value as u32);
        (word.as_small_int() == value).then_some(word)
    }

    pub fn from_skolem(variable_number: u32) -> Word {
        Word::new(Tag::Special, (variable_number | SKOLEM_BIT) as usize)
    }

    pub fn from_wide_integer(index: usize) -> Word {
        Word::new(Tag::BigInt, index | WIDE_BIT as usize)
    }

    #[inline]
    pub fn from_cell(kind: CellKind, is_ground: bool, address: usize) -> Word {
        let tag = if is_ground { Tag::GroundPair } else { Tag::Pair };
        Word(Word::new(tag, address).0 | u32::from(kind == CellKind::Compound) << PAYLOAD_BITS)
    }

    #[inline]
    pub fn from_bits(bits: u32) -> Word {
        Word(bits)
    }

    #[inline]
    pub fn to_bits(self) -> u32 {
        self.0
    }

    #[inline]
    pub fn to_small_int(self) -> Option<i64> {
        self.has_tag(Tag::Int).then(|| self.as_small_int())
    }

    #[inline]
    pub fn to_hash(self) -> u32 {
        self.0.rotate_left(TAG_BITS)
    }

    #[inline]
    pub fn tag_bits(self) -> u32 {
        self.0 >> PAYLOAD_BITS
    }

    #[inline]
    pub fn payload(self) -> u32 {
        self.0 & PAYLOAD_MASK
    }

    #[inline]
    pub fn address(self) -> usize {
        self.payload() as usize
    }

    #[inline]
    pub fn with_address(self, address: usize) -> Word {
        Word(self.0 & !PAYLOAD_MASK | address as u32)
    }

    /// A cell of the kind of `self`, which is a ground cell at address zero.
    #[inline(always)]
    pub fn to_cell(self, is_ground: bool, address: usize) -> Word {
        Word(self.0 + address as u32 + if is_ground { 0 } else { OPEN_OFFSET })
    }

    /// Whether it is a cell of the kind of `other`, which is a ground cell at address zero.
    #[inline(always)]
    pub fn has_kind_of(self, other: Word) -> bool {
        self.0.wrapping_sub(other.0) & !(OPEN_OFFSET | PAYLOAD_MASK) == 0
    }

    /// The same cell, which must be open, marked as ground.
    #[inline]
    pub fn with_ground_tag(self) -> Word {
        Word(self.0 - OPEN_OFFSET)
    }

    #[inline]
    pub fn as_small_int(self) -> i64 {
        i64::from((self.0 << TAG_BITS) as i32 >> TAG_BITS)
    }

    #[inline]
    pub fn as_wide_integer(self) -> Option<usize> {
        let is_wide = self.has_tag(Tag::BigInt) && self.payload() & WIDE_BIT != 0;
        is_wide.then(|| (self.payload() & !WIDE_BIT) as usize)
    }

    pub fn as_skolem(self) -> Option<u32> {
        let is_skolem = self.has_tag(Tag::Special) && self.payload() & SKOLEM_BIT != 0;
        is_skolem.then(|| self.payload() & !SKOLEM_BIT)
    }

    #[inline]
    pub fn has_tag(self, tag: Tag) -> bool {
        self.tag_bits() == tag as u32
    }

    #[inline]
    pub fn is_var(self) -> bool {
        self.has_tag(Tag::Var)
    }

    #[inline]
    pub fn is_nonvar(self) -> bool {
        self.0 < shift_tag(Tag::Var)
    }

    #[inline]
    pub fn is_atom(self) -> bool {
        self.0 < shift_tag(Tag::Trie)
    }

    #[inline]
    pub fn is_functor(self) -> bool {
        self.has_tag(Tag::Special) && self > Word::TRUE && self.as_skolem().is_none()
    }

    #[inline]
    pub fn is_cell(self) -> bool {
        (shift_tag(Tag::GroundPair)..shift_tag(Tag::Var)).contains(&self.0)
    }

    #[inline]
    pub fn is_open_cell(self) -> bool {
        (shift_tag(Tag::Pair)..shift_tag(Tag::Var)).contains(&self.0)
    }

    /// Whether the tag shows that the term is ground.
    #[inline]
    pub fn is_ground(self) -> bool {
        self.0 < shift_tag(Tag::Pair)
    }

    /// Whether a variable with these contents is bound.
    #[inline]
    pub fn is_binding(self) -> bool {
        self.0 < shift_tag(Tag::Record)
    }

    #[inline]
    pub fn is_pointer(self) -> bool {
        (shift_tag(Tag::Trie)..shift_tag(Tag::Unbound)).contains(&self.0)
    }

    #[inline]
    pub fn has_cell_kind(self, kind: CellKind) -> bool {
        kind as u32 >> self.tag_bits() & 1 != 0
    }

    #[inline]
    pub fn get_cell_kind(self) -> CellKind {
        if self.tag_bits() & 1 == 0 { CellKind::Pair } else { CellKind::Compound }
    }

    #[inline]
    pub fn get_atom_type(self) -> Option<AtomType> {
        const TYPES_BY_TAG: [AtomType; 4] =
            [AtomType::Number, AtomType::Number, AtomType::String, AtomType::Symbol];
        TYPES_BY_TAG.get(self.tag_bits() as usize).copied()
    }
}

/// The bits of the lowest word with `tag`.
#[inline]
const fn shift_tag(tag: Tag) -> u32 {
    (tag as u32) << PAYLOAD_BITS
}
