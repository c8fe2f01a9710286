//! The atom table, and the constant pool of a program's ground terms.

use std::sync::Arc;

use indexmap::IndexSet;
use num_bigint::BigInt;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{CellKind, Tag, Word};
use crate::constraint::WideIntegers;
use crate::term::{Atom, TermRef, Token, Var};

/// Interned atoms and functors. Those of cached tables are `shared` between queries, and each
/// query numbers its `local` ones after them.
#[derive(Clone, Debug)]
pub(crate) struct AtomTable {
    shared: Arc<IndexSet<Token, FxBuildHasher>>,
    local: IndexSet<Token, FxBuildHasher>,
    wide_integers: WideIntegers,
}

impl Default for AtomTable {
    fn default() -> AtomTable {
        let specials = [Atom::Nil, Atom::Bool(false), Atom::Bool(true)].map(Token::Atom);
        let (local, wide_integers) = Default::default();
        AtomTable { shared: Arc::new(specials.into_iter().collect()), local, wide_integers }
    }
}

impl AtomTable {
    /// The word for `token`, which is an atom or a functor.
    pub fn intern(&mut self, token: &Token) -> Word {
        let tag = match token {
            Token::Atom(Atom::Int(value)) if let Some(word) = Word::from_small_int(*value) => {
                return word;
            }
            Token::Atom(Atom::Int(_)) => Tag::BigInt,
            Token::Atom(Atom::Str(_)) => Tag::Str,
            Token::Atom(Atom::Symbol(_)) => Tag::Symbol,
            _ => Tag::Special,
        };
        let index = self.shared.get_index_of(token).unwrap_or_else(|| {
            match Arc::get_mut(&mut self.shared).filter(|_| self.local.is_empty()) {
                Some(unshared) => unshared.insert_full(token.clone()).0,
                None => self.shared.len() + self.local.insert_full(token.clone()).0,
            }
        });
        Word::new(tag, index)
    }

    #[inline]
    pub fn intern_integer(&mut self, value: i64) -> Word {
        Word::from_small_int(value).unwrap_or_else(|| self.intern(&Token::Atom(Atom::Int(value))))
    }

    #[inline]
    pub fn intern_i128(&mut self, value: i128) -> Word {
        match i64::try_from(value) {
            Ok(value) => self.intern_integer(value),
            Err(_) => self.intern_exact(value.into()),
        }
    }

    pub fn intern_exact(&mut self, value: BigInt) -> Word {
        match i64::try_from(&value) {
            Ok(value) => self.intern_integer(value),
            Err(_) => Word::from_wide_integer(self.wide_integers.intern(value)),
        }
    }

    /// The value of `word`, if it is an integer of any size.
    pub fn get_exact(&self, word: Word) -> Option<BigInt> {
        match word.as_wide_integer() {
            Some(index) => Some(self.wide_integers[index].clone()),
            None => self.get_integer(word).map(BigInt::from),
        }
    }

    #[inline(always)]
    pub fn get_integer(&self, word: Word) -> Option<i64> {
        if word.has_tag(Tag::Int) {
            Some(word.as_small_int())
        } else {
            self.get_interned_integer(word)
        }
    }

    fn get_interned_integer(&self, word: Word) -> Option<i64> {
        let is_interned = word.has_tag(Tag::BigInt) && word.as_wide_integer().is_none();
        match is_interned.then(|| self.get_token(word)) {
            Some(Token::Atom(Atom::Int(value))) => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn get_token(&self, atom: Word) -> Token {
        if atom.has_tag(Tag::Int) {
            return Token::Atom(Atom::Int(atom.as_small_int()));
        }
        if let Some(number) = atom.as_skolem() {
            return Token::Var(Var(number));
        }
        if let Some(index) = atom.as_wide_integer() {
            return self.wide_integers.format_token(index);
        }
        let shared = self.shared.get_index(atom.address());
        shared.unwrap_or_else(|| &self.local[atom.address() - self.shared.len()]).clone()
    }

    pub(super) fn share_local_atoms(&mut self) {
        if !self.local.is_empty() {
            Arc::make_mut(&mut self.shared).extend(std::mem::take(&mut self.local));
        }
    }

    /// The approximate size in bytes of the atoms that are not shared.
    pub fn get_memory_usage(&self) -> usize {
        self.local.capacity() * 2 * size_of::<Token>() + self.wide_integers.get_bytes()
    }
}

/// A bottom-up fold of a term into binary cells.
pub(crate) trait CellBuilder {
    type Value;

    /// `token` is an atom, a variable or a functor.
    fn build_leaf(&mut self, token: &Token) -> Self::Value;

    fn build_cell(&mut self, kind: CellKind, head: Self::Value, tail: Self::Value) -> Self::Value;

    /// Reads the tokens of `term` in reverse, so that subterms are built before their cells.
    fn build_term(&mut self, term: TermRef) -> Self::Value {
        let mut stack: SmallVec<Self::Value, 4> = SmallVec::new();
        for token in term.tokens().rev() {
            let kind = if *token == Token::Pair { CellKind::Pair } else { CellKind::Compound };
            let arguments = stack.drain(stack.len() - token.arity()..);
            let arguments = arguments.reduce(|tail, head| self.build_cell(kind, head, tail));
            let value = if let Token::Compound(..) = token {
                let functor = self.build_leaf(token);
                let arguments = arguments.unwrap_or_else(|| self.build_leaf(token));
                self.build_cell(kind, functor, arguments)
            } else {
                arguments.unwrap_or_else(|| self.build_leaf(token))
            };
            stack.push(value);
        }
        stack.swap_remove(0)
    }
}

/// The size and hash of a ground term, which make comparing two calls cheap.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TermSummary {
    pub size: u32,
    pub hash: u32,
}

impl TermSummary {
    /// Sizes saturate at this value.
    pub const MAX_SIZE: u32 = (1 << 26) - 1;

    /// `ground` is an atom, or a cell that [`push_summarized`] added to `words`.
    #[inline]
    pub fn from_ground(words: &[Word], ground: Word) -> TermSummary {
        if ground.is_atom() {
            return TermSummary { size: 1, hash: ground.to_hash() };
        }
        let stored = &words[ground.address() + 2..][..2];
        TermSummary { size: stored[0].payload(), hash: stored[1].payload() }
    }

    /// The summary of `self` followed by `next`. The hash fits in a word's payload.
    #[inline]
    pub fn concatenate(self, next: TermSummary) -> TermSummary {
        let hash = (self.hash.rotate_left(13) ^ next.hash).wrapping_mul(0x9e37_79b1) >> 4;
        TermSummary { size: (self.size + next.size).min(TermSummary::MAX_SIZE), hash }
    }
}

/// Adds a ground cell to `words`, with its summary after its head and tail.
#[inline]
pub(crate) fn push_summarized(
    words: &mut Vec<Word>,
    kind: CellKind,
    head: Word,
    tail: Word,
) -> Word {
    let cell = TermSummary { size: 1, hash: 1 };
    let prefix = cell.concatenate(TermSummary::from_ground(words, head));
    let TermSummary { size, hash } = prefix.concatenate(TermSummary::from_ground(words, tail));
    let address = words.len();
    words.extend([head, tail, Word::from_number(size), Word::from_number(hash)]);
    Word::from_cell(kind, true, address)
}

/// The ground terms of a program. Every heap that runs it starts with a copy of `cells`.
#[derive(Clone, Debug, Default)]
pub(crate) struct ConstantPool {
    pub atoms: AtomTable,
    pub cells: Vec<Word>,
}

impl CellBuilder for ConstantPool {
    type Value = Word;

    fn build_leaf(&mut self, token: &Token) -> Word {
        self.atoms.intern(token)
    }

    fn build_cell(&mut self, kind: CellKind, head: Word, tail: Word) -> Word {
        push_summarized(&mut self.cells, kind, head, tail)
    }
}
