//! The constraints that test their arguments and bind no variable.

use super::{AtomType, Comparison, GroundTerms, absento};

/// The predicate of a [`Goal::Constraint`](crate::ir::Goal::Constraint).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    /// The term is an atom of this type.
    Type(AtomType),
    /// The first term is not a subterm of the second.
    Absento,
    /// Two integers are in this order.
    Compare(Comparison),
    /// The term is an integer. A search enumerates its values, once the other goals have run.
    InDomain,
}

impl Constraint {
    /// The constraints that are written as calls, with their arities.
    pub(crate) const CALLABLE: [(Constraint, usize); 5] = [
        (Constraint::InDomain, 1),
        (Constraint::Absento, 2),
        (Constraint::Type(AtomType::Number), 1),
        (Constraint::Type(AtomType::String), 1),
        (Constraint::Type(AtomType::Symbol), 1),
    ];

    /// The name of its goal, or its infix operator.
    pub fn get_name(self) -> &'static str {
        match self {
            Constraint::Type(atom_type) => atom_type.get_goal_name(),
            Constraint::Absento => absento::NAME,
            Constraint::Compare(comparison) => comparison.get_symbol(),
            Constraint::InDomain => "indomaino",
        }
    }

    /// The ground test.
    #[inline]
    pub(crate) fn holds<T: GroundTerms>(self, terms: &T, arguments: &[T::Id]) -> bool {
        match self {
            Constraint::Type(atom_type) => terms.get_atom_type(arguments[0]) == Some(atom_type),
            Constraint::InDomain => terms.get_atom_type(arguments[0]) == Some(AtomType::Number),
            Constraint::Absento => absento::holds(terms, arguments[0], arguments[1]),
            Constraint::Compare(order) => order.holds_of_terms(terms, arguments[0], arguments[1]),
        }
    }
}
