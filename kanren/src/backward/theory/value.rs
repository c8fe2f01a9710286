//! Values encoded as integers, and tuples of them.

use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::ir::RelationId;
use crate::term::Term;

/// The index of a class of columns that share one domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SortId(pub usize);

/// A constant of the rules or the loaded facts, a Skolem constant, or [`ValueId::ANY`].
///
/// Only Skolem constants can be renamed. Those of one sort are numbered from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(pub u32);

impl ValueId {
    /// The wildcard, for an unbound or ignored argument.
    pub const ANY: Self = Self(u32::MAX);
    pub const MAX_SORTS: usize = (1 << 11) - 1;

    const SKOLEM_TAG: u32 = 1 << 31;
    const OUTPUT_TAG: u32 = 1 << 30;
    const NUMBER_BITS: u32 = 20;

    /// The id of the constant `term`, which is its index in `constants`.
    pub fn intern(term: Term, constants: &mut IndexSet<Term>) -> Self {
        Self(constants.insert_full(term).0 as u32)
    }

    pub fn from_skolem(sort: SortId, number: usize) -> Self {
        Self(Self::SKOLEM_TAG | (sort.0 as u32) << Self::NUMBER_BITS | number as u32)
    }

    /// A placeholder for the value at `index` in a call's future answer.
    pub fn from_output(index: usize) -> Self {
        Self(Self::OUTPUT_TAG | index as u32)
    }

    pub fn as_output(self) -> Option<usize> {
        let is_output = (Self::OUTPUT_TAG..Self::SKOLEM_TAG).contains(&self.0);
        is_output.then(|| (self.0 - Self::OUTPUT_TAG) as usize)
    }

    /// The sort and number of a Skolem constant.
    pub fn as_skolem(self) -> Option<(SortId, usize)> {
        let bits = self.0.checked_sub(Self::SKOLEM_TAG).filter(|_| self != Self::ANY)?;
        let number = bits & ((1 << Self::NUMBER_BITS) - 1);
        Some((SortId((bits >> Self::NUMBER_BITS) as usize), number as usize))
    }

    /// The index of a constant in its universe.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An argument in a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arg {
    Variable(usize),
    Value(ValueId),
}

impl Arg {
    pub fn as_variable(&self) -> Option<usize> {
        if let Arg::Variable(variable) = *self { Some(variable) } else { None }
    }

    pub fn as_constant(self) -> Option<ValueId> {
        if let Arg::Value(value) = self { (self != Arg::ANY).then_some(value) } else { None }
    }

    pub fn resolve(self, bindings: &[ValueId]) -> ValueId {
        match self {
            Arg::Variable(variable) => bindings[variable],
            Arg::Value(value) => value,
        }
    }

    /// Whether the two arguments have different values, or are both unbound.
    pub fn may_differ(self, other: Arg, bindings: &[ValueId]) -> bool {
        let value = self.resolve(bindings);
        value != other.resolve(bindings) || value == ValueId::ANY
    }

    /// Matches this argument against `value`, binding it if it is an unbound variable.
    pub fn bind(self, value: ValueId, bindings: &mut [ValueId]) -> bool {
        match (self, self.resolve(bindings)) {
            (Arg::Variable(variable), ValueId::ANY) => {
                bindings[variable] = value;
                true
            }
            (_, bound) => bound == value || bound == ValueId::ANY || value == ValueId::ANY,
        }
    }
}

/// [`Arg::bind`] for each pair. Returns whether all match.
pub fn bind_args(args: &[Arg], values: &[ValueId], bindings: &mut [ValueId]) -> bool {
    args.iter().zip(values).all(|(arg, &value)| arg.bind(value, bindings))
}

pub fn resolve_args(args: &[Arg], bindings: &[ValueId]) -> ValueRow {
    args.iter().map(|arg| arg.resolve(bindings)).collect()
}

pub trait HasWildcard: Copy + Eq {
    const ANY: Self;
}

impl HasWildcard for ValueId {
    const ANY: ValueId = ValueId::ANY;
}

impl HasWildcard for Arg {
    const ANY: Arg = Arg::Value(ValueId::ANY);
}

pub type ValueRow = SmallVec<ValueId, 4>;

/// An atomic formula with flat arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tuple<T> {
    pub relation: RelationId,
    pub args: SmallVec<T, 4>,
}

/// A tuple with no wildcard.
pub type GroundFact = Tuple<ValueId>;

/// A tuple that may have wildcards.
pub type FactPattern = Tuple<ValueId>;

impl<T: HasWildcard> Tuple<T> {
    pub fn map<U>(&self, convert: impl FnMut(T) -> U) -> Tuple<U> {
        Tuple { relation: self.relation, args: self.args.iter().copied().map(convert).collect() }
    }

    pub fn try_map<U>(&self, mut convert: impl FnMut(T) -> Option<U>) -> Option<Tuple<U>> {
        let mut args = SmallVec::new();
        for &arg in &self.args {
            args.push(convert(arg)?);
        }
        Some(Tuple { relation: self.relation, args })
    }

    /// Whether every instance of `other` is an instance of `self`.
    pub fn generalizes(&self, other: &Self) -> bool {
        self.relation == other.relation && self.matches(&other.args)
    }

    /// Whether `self` and `other` have no common instance.
    pub fn is_disjoint(&self, other: &Self) -> bool {
        let clash = |(&left, &right): (&T, &T)| left != right && left != T::ANY && right != T::ANY;
        self.relation != other.relation || self.args.iter().zip(&other.args).any(clash)
    }

    pub fn find_wildcard(&self) -> Option<usize> {
        self.args.iter().position(|&arg| arg == T::ANY)
    }

    pub fn matches(&self, row: &[T]) -> bool {
        self.args.iter().zip(row).all(|(&arg, &value)| arg == value || arg == T::ANY)
    }
}

impl Tuple<Arg> {
    pub fn to_pattern(&self, bindings: &[ValueId]) -> FactPattern {
        self.map(|arg| arg.resolve(bindings))
    }
}
