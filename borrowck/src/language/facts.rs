//! The encoding of syntax as facts, for the input relations of `rules/programs.kr`.

use kanren::Term;

use super::{BaseType, Field, Lifetime, Mutability, Variable};

/// The input relations whose facts a skeleton determines, whatever fills its holes.
pub(crate) const SKELETON_INPUTS: [&str; 8] =
    ["cfg_edge", "evaluates", "stores", "scope_ends", "lifetime", "abandons", "tests", "turn"];

/// The symbols for the variants of `Mutability` (from index 0), `Field` (2) and `BaseType` (5).
pub(crate) const SYMBOLS: [&str; 8] =
    ["shared", "mutable", "whole", "first", "second", "i32", "s", "pair"];

/// A callback that receives each fact as a relation name and a row.
pub(crate) trait FactSink: FnMut(&'static str, &[FactValue]) {}

impl<F: FnMut(&'static str, &[FactValue])> FactSink for F {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    /// A lifetime of the signature.
    Universal(Lifetime),
    /// The region of a reference in a variable's type, by depth. The outermost has depth 0.
    Reference(Variable, u32),
    /// The region of the borrow expression in a line.
    Borrow(Variable),
}

impl Region {
    /// Each line has an id for each of two references and one borrow. Lifetimes come first.
    const IDS_PER_LINE: u32 = 3;

    pub fn from_id(id: u32) -> Option<Region> {
        let offset = id % Region::IDS_PER_LINE;
        let Some(index) = (id / Region::IDS_PER_LINE).checked_sub(1) else {
            return Some(Region::Universal(Lifetime(offset as u8)));
        };
        let local = Variable(index.try_into().ok()?);
        Some(if offset == 2 { Region::Borrow(local) } else { Region::Reference(local, offset) })
    }
}

/// A variable or one of its fields.
pub(crate) struct MovePath(pub Variable, pub Field);

impl MovePath {
    pub fn from_id(id: u32) -> Option<MovePath> {
        Some(MovePath(Variable((id / 3).try_into().ok()?), Field::ALL[id as usize % 3]))
    }
}

/// One column of a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FactValue {
    Number(u32),
    /// An index into [`SYMBOLS`].
    Symbol(u8),
}

impl FactValue {
    pub fn to_term(self) -> Term {
        match self {
            FactValue::Number(number) => i64::from(number).into(),
            FactValue::Symbol(index) => Term::symbol(SYMBOLS[usize::from(index)]),
        }
    }
}

/// Implements `From` for the `FactValue` that is in scope.
macro_rules! impl_from {
    ($(|$value:ident: $source:ty| $encoded:expr;)*) => {$(
        impl From<$source> for FactValue {
            fn from($value: $source) -> FactValue {
                $encoded
            }
        }
    )*};
}
pub(crate) use impl_from;

impl_from! {
    |number: u32| Self::Number(number);
    |number: u8| Self::Number(number.into());
    |variable: Variable| variable.0.into();
    |path: MovePath| Self::Number(u32::from(path.0.0) * 3 + path.1 as u32);
    |mutability: Mutability| Self::Symbol(mutability as u8);
    |field: Field| Self::Symbol(2 + field as u8);
    |base: BaseType| Self::Symbol(5 + base as u8);
    |region: Region| Self::Number(match region {
        Region::Universal(lifetime) => lifetime.0.into(),
        Region::Reference(local, depth) => (u32::from(local.0) + 1) * Region::IDS_PER_LINE + depth,
        Region::Borrow(local) => (u32::from(local.0) + 1) * Region::IDS_PER_LINE + 2,
    });
}

macro_rules! row {
    ($($value:expr),*) => { &[$($value.into()),*] };
}

pub(super) use row;
