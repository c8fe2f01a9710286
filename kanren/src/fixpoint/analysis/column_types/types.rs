//! The lattice of types: sets of kinds, each with the reason that it is no larger.

use std::mem::discriminant;

use rustc_hash::FxHashMap;

use crate::constraint::AtomType;
use crate::ir::RelationId;
use crate::term::Term;

/// A set of kinds of term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u8);

impl Kinds {
    pub const INTEGER: Kinds = Kinds(1);
    pub const STRING: Kinds = Kinds(2);
    pub const SYMBOL: Kinds = Kinds(4);
    /// Compounds, lists and booleans.
    pub const STRUCTURE: Kinds = Kinds(8);

    pub fn from_atom_type(kind: AtomType) -> Kinds {
        match kind {
            AtomType::Number => Kinds::INTEGER,
            AtomType::String => Kinds::STRING,
            AtomType::Symbol => Kinds::SYMBOL,
        }
    }

    pub fn intersects(self, other: Kinds) -> bool {
        self.0 & other.0 != 0
    }
}

/// A column of a declared relation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnId {
    pub relation: RelationId,
    pub index: usize,
}

/// What restricts a value to its kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeOrigin<'a> {
    /// It is read from this column. A fixed type is that of the sort `number` or of a fact file.
    /// Any other only describes the facts and rules that are loaded now.
    Column { id: ColumnId, is_fixed: bool },
    /// It equals this term, or another of the same kind.
    Term(&'a Term),
    /// It is an operand of the comparison or operator with this symbol.
    Arithmetic(&'static str),
    /// `numbero`, `stringo` or `symbolo` tests it.
    TypeTest,
    /// No single origin applies.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueType<'a> {
    pub kinds: Kinds,
    pub origin: TypeOrigin<'a>,
}

/// The type of each argument of each relation that has clauses or rows.
pub type Signatures<'a> = FxHashMap<RelationId, Vec<ValueType<'a>>>;

impl<'a> ValueType<'a> {
    pub const ANY: ValueType<'a> = ValueType { kinds: Kinds(15), origin: TypeOrigin::Unknown };
    pub const EMPTY: ValueType<'a> = ValueType { kinds: Kinds(0), origin: TypeOrigin::Unknown };

    pub fn from_fixed_column(kinds: Kinds, id: ColumnId) -> ValueType<'a> {
        ValueType { kinds, origin: TypeOrigin::Column { id, is_fixed: true } }
    }

    /// The type of a term that is not a variable.
    pub fn from_value(term: &'a Term) -> ValueType<'a> {
        let atom_type = term.as_atom().and_then(AtomType::from_atom);
        let kinds = atom_type.map_or(Kinds::STRUCTURE, Kinds::from_atom_type);
        ValueType { kinds, origin: TypeOrigin::Term(term) }
    }

    pub fn is_empty(self) -> bool {
        self.kinds == ValueType::EMPTY.kinds
    }

    /// The type of a value that has both. It keeps the origin of one that has just its kinds.
    pub fn intersect(self, other: ValueType<'a>) -> ValueType<'a> {
        let kinds = Kinds(self.kinds.0 & other.kinds.0);
        let rank = |candidate: &ValueType| match candidate.origin {
            TypeOrigin::Column { is_fixed, .. } => 1 + u8::from(is_fixed),
            _ => 0,
        };
        let exact = [other, self].into_iter().filter(|candidate| candidate.kinds == kinds);
        exact.max_by_key(rank).unwrap_or(ValueType { kinds, origin: TypeOrigin::Unknown })
    }

    /// The type of a value that has either.
    ///
    /// The origin of `self` can only become less precise, so repeated unions converge.
    pub fn union(self, other: ValueType<'a>) -> ValueType<'a> {
        let origin = match (self.origin, other.origin) {
            _ if other.is_empty() => self.origin,
            _ if self.is_empty() => other.origin,
            (TypeOrigin::TypeTest, TypeOrigin::TypeTest) => TypeOrigin::TypeTest,
            _ if self.kinds != other.kinds => TypeOrigin::Unknown,
            (TypeOrigin::Column { id, is_fixed }, TypeOrigin::Column { is_fixed: other, .. }) => {
                TypeOrigin::Column { id, is_fixed: is_fixed && other }
            }
            (own, other) if discriminant(&own) == discriminant(&other) => own,
            _ => TypeOrigin::Unknown,
        };
        ValueType { kinds: Kinds(self.kinds.0 | other.kinds.0), origin }
    }

    /// This type as that of the column `id`, unless it is copied from another column.
    pub fn store_in(self, id: ColumnId) -> ValueType<'a> {
        match self.origin {
            TypeOrigin::Column { .. } => self,
            _ => ValueType { origin: TypeOrigin::Column { id, is_fixed: false }, ..self },
        }
    }

    /// This type's column, if requiring `other` of it is an error.
    ///
    /// Rules may test for kinds and match structures that the loaded facts happen to lack, so a
    /// type that is not fixed conflicts only with arithmetic, or with another kind of atom.
    pub fn find_conflict(self, other: ValueType) -> Option<ColumnId> {
        let TypeOrigin::Column { id, is_fixed } = self.origin else { return None };
        let is_disjoint =
            !self.is_empty() && !other.is_empty() && !self.kinds.intersects(other.kinds);
        let is_error = match other.origin {
            _ if is_fixed => true,
            TypeOrigin::Arithmetic(_) => true,
            TypeOrigin::TypeTest => false,
            _ => [self, other].iter().all(|side| !side.kinds.intersects(Kinds::STRUCTURE)),
        };
        (is_disjoint && is_error).then_some(id)
    }
}
