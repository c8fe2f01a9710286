//! The run-time tests of a decision tree, and what the outcome of one implies about another.

use super::term::SymbolicTerm;
use crate::constraint::AtomType;
use crate::store::{CellKind, Word};

/// A test of known terms. A comparison has an outcome only if its terms are integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Condition {
    Has(SymbolicTerm, Property),
    Equal(SymbolicTerm, SymbolicTerm),
    Less(SymbolicTerm, SymbolicTerm),
    Absent(SymbolicTerm, SymbolicTerm),
    /// An operation has a 64-bit result. It is never false: the code deoptimizes instead.
    Evaluates(SymbolicTerm),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Property {
    Cell(CellKind),
    Atom(Word),
    Type(AtomType),
    Below(i64),
}

/// A condition with its outcome.
pub(super) type Literal = (Condition, bool);

impl Property {
    pub fn holds_of_atom(self, atom: Word) -> Option<bool> {
        match self {
            Property::Cell(_) => Some(false),
            Property::Atom(other) => Some(atom == other),
            Property::Type(atom_type) => Some(atom.get_atom_type() == Some(atom_type)),
            Property::Below(bound) => atom.to_small_int().map(|value| value < bound),
        }
    }
}

/// The outcome of `condition`, if the literal `(premise, outcome)` determines it.
pub(super) fn infer_outcome((premise, outcome): Literal, condition: Condition) -> Option<bool> {
    use {Condition::*, Property::*};
    match (premise, condition) {
        _ if premise == condition => Some(outcome),
        (Has(term, known), Has(other, property)) if term == other => match (known, property) {
            (Atom(atom), _) if outcome => property.holds_of_atom(atom),
            (_, Atom(atom)) => (known.holds_of_atom(atom)? != outcome).then_some(false),
            (Cell(_) | Type(_), Cell(_) | Type(_)) => outcome.then_some(false),
            (Below(known), Below(bound)) => (outcome == (known < bound)).then_some(outcome),
            _ => None,
        },
        (Less(left, right), Less(first, second)) if (left, right) == (second, first) => {
            outcome.then_some(false)
        }
        (Less(left, right), Equal(first, second))
            if (left.min(right), left.max(right)) == (first, second) =>
        {
            outcome.then_some(false)
        }
        _ => None,
    }
}

/// Whether no terms satisfy both conjunctions.
pub(super) fn are_exclusive(left: &[Literal], right: &[Literal]) -> bool {
    left.iter().any(|&premise| {
        right
            .iter()
            .any(|&(condition, outcome)| infer_outcome(premise, condition) == Some(!outcome))
    })
}
