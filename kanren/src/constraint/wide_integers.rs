//! The intermediate results that do not fit in 64 bits. No answer or row contains one.

use std::ops::Index;

use indexmap::IndexSet;
use num_bigint::BigInt;
use rustc_hash::FxBuildHasher;

use crate::term::{Atom, Token};

/// An interner: equal integers have equal indexes.
#[derive(Clone, Debug, Default)]
pub(crate) struct WideIntegers {
    values: IndexSet<BigInt, FxBuildHasher>,
    bytes: usize,
}

impl WideIntegers {
    /// The bytes that `value` takes once it is interned.
    pub fn estimate_bytes(value: &BigInt) -> usize {
        2 * size_of::<BigInt>() + value.bits() as usize / 8
    }

    /// Returns the index of `value`.
    pub fn intern(&mut self, value: BigInt) -> usize {
        let bytes = WideIntegers::estimate_bytes(&value);
        let (index, is_new) = self.values.insert_full(value);
        self.bytes += if is_new { bytes } else { 0 };
        index
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn get_bytes(&self) -> usize {
        self.bytes
    }

    /// The token that shows the integer at `index` in a trace or an explanation.
    pub fn format_token(&self, index: usize) -> Token {
        Token::Atom(Atom::Symbol(self[index].to_string().into()))
    }
}

impl Index<usize> for WideIntegers {
    type Output = BigInt;

    fn index(&self, index: usize) -> &BigInt {
        &self.values[index]
    }
}
