//! Hash-consing of ground terms: equal terms get the same 32-bit [`TermId`].
//!
//! Small integers are immediate values, and strings share one byte buffer.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use indexmap::IndexSet;
use num_bigint::BigInt;
use rustc_hash::FxBuildHasher;

use super::sharded_table::{Hashed, ShardedTable};
use crate::constraint::{AtomType, GroundTerms, WideIntegers};
use crate::term::{Atom, Term, TermRef, Token};

/// An interned ground term. Within one evaluator, equal terms have equal IDs.
///
/// A non-negative integer below [`TermId::SMALL`] is its own ID in every evaluator, so a caller
/// that numbers its atoms needs no lookup.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(pub(crate) u32);

impl TermId {
    /// The exclusive upper bound of the integers that are their own IDs.
    pub const SMALL: u32 = 1 << 20;

    /// The ID of the integer `number`.
    ///
    /// # Panics
    /// If `number` is not below [`TermId::SMALL`].
    #[inline]
    pub fn from_small(number: u32) -> TermId {
        assert!(number < TermId::SMALL, "{number} is too large to be its own ID");
        TermId(number)
    }

    /// The integer that this ID denotes, if that is below [`TermId::SMALL`].
    #[inline]
    pub fn as_small(self) -> Option<u32> {
        (self.0 < TermId::SMALL).then_some(self.0)
    }

    /// The term's index in its interner. A small integer has none.
    #[inline]
    pub(crate) fn to_index(self) -> Option<usize> {
        self.0.checked_sub(TermId::SMALL).map(|index| index as usize)
    }

    /// The term's ID after [`TermInterner::renumber`] with `new_indices`.
    #[inline]
    pub(crate) fn renumber(self, new_indices: &[u32]) -> TermId {
        self.to_index().map_or(self, |index| TermId(TermId::SMALL + new_indices[index]))
    }
}

#[derive(Clone, Debug)]
enum Interned {
    /// A range of [`TermInterner::text`].
    String(Range<usize>),
    /// An integer that is not its own ID.
    Integer(i64),
    /// An intermediate result beyond 64 bits, as an index into [`TermInterner::wide_integers`].
    WideInteger(usize),
    /// Indices into [`TermInterner::functors`] and [`TermInterner::arguments`], and a token count.
    Node { functor: u32, start: usize, size: u32 },
}

/// An ID with the low 32 bits of its term's hash.
#[derive(Clone, Copy, Debug)]
struct HashedId(u32, TermId);

impl Hashed for HashedId {
    #[inline]
    fn hash(&self) -> u64 {
        widen_hash(self.0)
    }
}

/// The terms that IDs denote. Arguments are shared, so a term costs only its root node.
#[derive(Clone, Debug, Default)]
pub(crate) struct TermInterner {
    entries: Vec<Interned>,
    text: Vec<u8>,
    functors: IndexSet<Token, FxBuildHasher>,
    arguments: Vec<TermId>,
    ids: ShardedTable<HashedId>,
    wide_integers: WideIntegers,
}

#[inline]
fn compute_hash(value: impl Hash) -> u32 {
    FxBuildHasher.hash_one(value) as u32
}

/// Spreads `hash` over 64 bits, because the table uses both the low and the high bits.
#[inline]
fn widen_hash(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl TermInterner {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.text.clear();
        self.functors.clear();
        self.arguments.clear();
        self.ids.clear();
        self.wide_integers = WideIntegers::default();
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Moves each term to `new_indices[index]`. No term may have arguments, and no ID be in use.
    pub fn renumber(&mut self, new_indices: &[u32]) {
        let mut moved = vec![Interned::String(0..0); new_indices.len()];
        self.entries.drain(..).zip(new_indices).for_each(|(term, &to)| moved[to as usize] = term);
        self.entries.append(&mut moved);
        self.ids.iter_mut().for_each(|HashedId(_, id)| *id = id.renumber(new_indices));
    }

    /// Whether every interned term is a string or an integer.
    pub fn has_only_literals(&self) -> bool {
        self.functors.is_empty()
    }

    pub fn get_bytes(&self) -> usize {
        let entries = size_of_val(&self.entries[..]);
        let nodes = size_of_val(&self.arguments[..]) + 2 * self.functors.len() * size_of::<Token>();
        entries + self.text.len() + self.ids.get_bytes() + nodes + self.wide_integers.get_bytes()
    }

    #[inline]
    fn find(&self, hash: u32, is_match: impl Fn(TermId) -> bool) -> Option<TermId> {
        let found = self.ids.find(widen_hash(hash), |entry| entry.0 == hash && is_match(entry.1));
        found.map(|entry| entry.1)
    }

    #[inline]
    fn get(&self, id: TermId) -> Option<&Interned> {
        self.entries.get(id.to_index()?)
    }

    fn insert(&mut self, hash: u32, term: Interned) -> TermId {
        let id = TermId(TermId::SMALL + self.entries.len() as u32);
        self.entries.push(term);
        self.ids.find_or_insert(HashedId(hash, id), |_| false);
        id
    }

    /// Returns `None` if `bytes` is not UTF-8.
    pub fn intern_string(&mut self, bytes: &[u8]) -> Option<TermId> {
        let hash = compute_hash(bytes);
        if let Some(id) = self.find(hash, |id| self.get_string(id) == Some(bytes)) {
            return Some(id);
        }
        if !bytes.is_ascii() && str::from_utf8(bytes).is_err() {
            return None;
        }
        let start = self.text.len();
        self.text.extend_from_slice(bytes);
        Some(self.insert(hash, Interned::String(start..self.text.len())))
    }

    #[inline]
    pub fn intern_integer(&mut self, value: i64) -> TermId {
        if (0..TermId::SMALL.into()).contains(&value) {
            return TermId(value as u32);
        }
        let hash = compute_hash(value);
        self.find(hash, |id| self.as_integer(id) == Some(value))
            .unwrap_or_else(|| self.insert(hash, Interned::Integer(value)))
    }

    /// Interns an integer of any size.
    pub fn intern_exact(&mut self, value: BigInt) -> TermId {
        if let Ok(value) = i64::try_from(&value) {
            return self.intern_integer(value);
        }
        let index = self.wide_integers.intern(value);
        let hash = compute_hash(index);
        self.find(hash, |id| self.get_wide_integer(id) == Some(&self.wide_integers[index]))
            .unwrap_or_else(|| self.insert(hash, Interned::WideInteger(index)))
    }

    pub fn get_wide_integer(&self, id: TermId) -> Option<&BigInt> {
        let &Interned::WideInteger(index) = self.get(id)? else { return None };
        Some(&self.wide_integers[index])
    }

    #[inline]
    pub fn has_wide_integers(&self) -> bool {
        !self.wide_integers.is_empty()
    }

    /// Interns `functor(arguments)`. An atom is a functor without arguments.
    pub fn intern_node(&mut self, functor: &Token, arguments: &[TermId]) -> TermId {
        match functor {
            Token::Atom(Atom::Int(value)) => return self.intern_integer(*value),
            Token::Atom(Atom::Str(text)) => {
                return self.intern_string(text.as_bytes()).expect("a string is UTF-8");
            }
            _ => {}
        }
        let hash = compute_hash((functor, arguments));
        if let Some(id) = self.find(hash, |id| self.get_node(id) == Some((functor, arguments))) {
            return id;
        }
        let size =
            arguments.iter().map(|&id| self.get_token_count(id)).fold(1, u32::saturating_add);
        let functor = self.functors.insert_full(functor.clone()).0 as u32;
        let node = Interned::Node { functor, start: self.arguments.len(), size };
        self.arguments.extend_from_slice(arguments);
        self.insert(hash, node)
    }

    /// Returns `None` unless `term` is ground.
    pub fn intern(&mut self, term: TermRef) -> Option<TermId> {
        if term.as_atom().is_some() {
            return Some(self.intern_node(term.first_token(), &[]));
        }
        let mut stack = Vec::new();
        for token in term.tokens().rev() {
            if matches!(token, Token::Var(_)) {
                return None;
            }
            let start = stack.len() - token.arity();
            stack[start..].reverse();
            let id = self.intern_node(token, &stack[start..]);
            stack.truncate(start);
            stack.push(id);
        }
        stack.pop()
    }

    #[inline]
    fn get_string(&self, id: TermId) -> Option<&[u8]> {
        let Interned::String(range) = self.get(id)? else { return None };
        Some(&self.text[range.clone()])
    }

    /// The functor and arguments of a term that is neither a string nor an integer.
    pub fn get_node(&self, id: TermId) -> Option<(&Token, &[TermId])> {
        let &Interned::Node { functor, start, .. } = self.get(id)? else { return None };
        let functor = &self.functors[functor as usize];
        Some((functor, &self.arguments[start..][..functor.arity()]))
    }

    pub fn get_token_count(&self, id: TermId) -> u32 {
        if let Some(&Interned::Node { size, .. }) = self.get(id) { size } else { 1 }
    }

    fn get_functor(&self, id: TermId) -> Token {
        match self.get(id) {
            None => Token::Atom(Atom::Int(id.0.into())),
            Some(&Interned::Integer(value)) => Token::Atom(Atom::Int(value)),
            Some(&Interned::WideInteger(index)) => self.wide_integers.format_token(index),
            Some(Interned::String(range)) => {
                let text = str::from_utf8(&self.text[range.clone()]).expect("strings are UTF-8");
                Token::Atom(Atom::Str(text.into()))
            }
            Some(&Interned::Node { functor, .. }) => self.functors[functor as usize].clone(),
        }
    }

    pub fn to_term(&self, id: TermId) -> Term {
        let (mut root, mut stack) = (Some(id), Vec::new());
        Term::from_valid_tokens(std::iter::from_fn(move || {
            let id = root.take().or_else(|| stack.pop())?;
            stack.extend(self.get_arguments(id).iter().rev());
            Some(self.get_functor(id))
        }))
    }

    pub fn to_terms(&self, row: &[TermId]) -> Vec<Term> {
        row.iter().map(|&id| self.to_term(id)).collect()
    }
}

impl GroundTerms for TermInterner {
    type Id = TermId;

    fn get_atom_type(&self, id: TermId) -> Option<AtomType> {
        match self.get(id) {
            Some(Interned::String(_)) => Some(AtomType::String),
            Some(&Interned::Node { functor, .. }) => match &self.functors[functor as usize] {
                Token::Atom(atom) => AtomType::from_atom(atom),
                _ => None,
            },
            None | Some(Interned::Integer(_) | Interned::WideInteger(_)) => Some(AtomType::Number),
        }
    }

    #[inline]
    fn as_integer(&self, id: TermId) -> Option<i64> {
        match self.get(id) {
            Some(&Interned::Integer(value)) => Some(value),
            _ => id.as_small().map(i64::from),
        }
    }

    fn get_exact(&self, id: TermId) -> Option<BigInt> {
        self.as_integer(id).map(BigInt::from).or_else(|| self.get_wide_integer(id).cloned())
    }

    fn get_arguments(&self, id: TermId) -> &[TermId] {
        self.get_node(id).map_or(&[], |(_, arguments)| arguments)
    }
}
