//! The errors that the rules derive, in terms of the points, loans and regions of the facts.

use kanren::{Name, Term};

/// An error of the borrow check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BorrowError {
    /// A row of `errors`.
    Loan(InvalidatedLoan),
    /// The rows of `move_errors` for one variable at one point.
    Move(MoveError),
    /// The rows of `subset_errors` for one region that must outlive others.
    Region(RegionError),
    /// The point of a row of `error` that has no row in `errors`. Only edited rules can derive one.
    Other(Name),
}

/// A loan that is invalidated while it is live.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InvalidatedLoan {
    /// The loan.
    pub loan: Name,
    /// The point at which it is issued.
    pub borrow: Option<Name>,
    /// The point of the access that invalidates it.
    pub access: Name,
    /// Why the loan is live there.
    pub liveness_cause: Option<LivenessCause>,
    /// The subsets from the loan's region to the live region.
    pub constraint_path: Vec<Subset>,
    /// Whether every path from the borrow to the access takes a back edge.
    pub is_from_earlier_iteration: bool,
}

/// Why a region is live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LivenessCause {
    /// A variable is used later.
    Use {
        /// The variable.
        variable: Name,
        /// Where it is used.
        point: Name,
    },
    /// A variable's destructor runs later.
    Drop {
        /// The variable.
        variable: Name,
        /// Where it is dropped.
        point: Name,
    },
    /// A variable is still in scope, which makes it live under the lexical rules.
    Scope {
        /// The variable.
        variable: Name,
        /// Where its scope ends.
        point: Name,
    },
    /// This region is universal, and so is live throughout the body.
    UniversalRegion(Name),
    /// This region's liveness is an input fact.
    InputFact(Name),
}

/// An access to a move path that may be uninitialized.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MoveError {
    /// The outermost such move path.
    pub path: Name,
    /// The variable that it belongs to.
    pub variable: Option<Name>,
    /// The point of the access.
    pub access: Name,
    /// The points of the moves that reach the access. It is empty if the path was never initialized.
    pub moves: Vec<Name>,
    /// Whether every path from those moves to the access takes a back edge.
    pub is_from_earlier_iteration: bool,
}

/// A region that must outlive another, and is not known to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegionError {
    /// The required subset, at the first point that requires it.
    pub required: Subset,
    /// The subsets from its longer region to its shorter one.
    pub constraint_path: Vec<Subset>,
}

/// `longer: shorter`, at a point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subset {
    /// The subset.
    pub longer: Name,
    /// The superset.
    pub shorter: Name,
    /// Where it holds.
    pub point: Name,
}

/// An error without the fields that come from the proof of its `row`. Proofs cost far more than
/// rows, so errors are deduplicated in this form.
pub(crate) struct UnprovedError<'a> {
    pub error: BorrowError,
    pub row: &'a [Term],
}
