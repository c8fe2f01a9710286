//! Types, lifetimes and type errors.

use std::fmt;

/// A lifetime of the signature, numbered from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Lifetime(pub u8);

impl Lifetime {
    /// One for each parameter and one for the return type.
    pub const NAMES: [&str; 3] = ["'x", "'y", "'z"];

    pub fn name(self) -> &'static str {
        Lifetime::NAMES[usize::from(self.0)]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Mutability {
    Shared,
    Mutable,
}

impl Mutability {
    pub const ALL: [Mutability; 2] = [Mutability::Shared, Mutability::Mutable];
}

/// The non-reference types, simplest first: `i32`, a struct `S` that is not `Copy`, and `(S, S)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum BaseType {
    Integer,
    Struct,
    Pair,
}

impl BaseType {
    pub const ALL: [BaseType; 3] = [Self::Integer, Self::Struct, Self::Pair];

    /// The base types that can share a statement with `self`. No minimal function mixes classes.
    pub fn get_class(self) -> &'static [BaseType] {
        if self == Self::Integer { &[Self::Integer] } else { &[Self::Struct, Self::Pair] }
    }
}

/// A base type under at most two references. `inner` is set only if `outer` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Type {
    pub outer: Option<Mutability>,
    pub inner: Option<Mutability>,
    pub base: BaseType,
}

impl Type {
    pub const PAIR: Type = Type::from_base(BaseType::Pair);

    pub const fn from_base(base: BaseType) -> Type {
        Type { outer: None, inner: None, base }
    }

    /// A reference to `self`, unless it would be the third.
    pub fn to_reference(self, mutability: Mutability) -> Option<Type> {
        self.inner.is_none().then_some(Type { outer: Some(mutability), inner: self.outer, ..self })
    }

    pub fn to_referent(self) -> Option<Type> {
        self.outer.map(|_| Type { outer: self.inner, inner: None, ..self })
    }

    /// The mutability of each reference, outermost first.
    pub fn iter_references(self) -> impl Iterator<Item = Mutability> {
        self.outer.into_iter().chain(self.inner)
    }

    pub fn display(self, lifetime: Option<Lifetime>) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            for mutability in self.iter_references() {
                f.write_str("&")?;
                lifetime.iter().try_for_each(|lifetime| write!(f, "{} ", lifetime.name()))?;
                f.write_str(if mutability == Mutability::Mutable { "mut " } else { "" })?;
            }
            f.write_str(["i32", "S", "(S, S)"][self.base as usize])
        })
    }
}

/// Why a line is ill formed in its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum TypeError {
    #[error("this variable is not in scope")]
    OutOfScope,
    #[error("only a reference can be dereferenced")]
    InvalidDeref,
    #[error("only a pair has fields")]
    InvalidField,
    #[error("a type may hold at most two references, and at most one where it is written out")]
    TooManyReferences,
    #[error("the value does not have the type that is needed here")]
    Mismatch,
    #[error("a reference is assigned or returned as a reborrow, such as `&*a` or `&mut *a`")]
    ImplicitReborrow,
    #[error("a parameter, a result and the argument of `keep` must be references")]
    ExpectedReference,
    #[error("`get` takes a mutable borrow of something that is no reference")]
    GetOfReference,
    #[error("this line can never be reached")]
    Unreachable,
    #[error("a block may not be empty")]
    EmptyBlock,
    #[error("the braces do not match")]
    UnbalancedBraces,
    #[error("a function with a result must `return` on every path")]
    MissingReturn,
}

pub(super) fn require(condition: bool, error: TypeError) -> Result<(), TypeError> {
    if condition { Ok(()) } else { Err(error) }
}
