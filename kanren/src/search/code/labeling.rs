//! What the compiler records for the labeling of integer variables.

use super::Register;

/// When the variables that await labeling must get their values before a call of a procedure.
#[derive(Debug, Default)]
pub(crate) enum LabelingNeed {
    #[default]
    Never,
    /// It is a recursion that may end only on known integers, or on what a function makes of them.
    OnFork,
    /// Its answers depend on the bindings of these arguments, as those of a committed choice do.
    Always(Box<[Register]>),
}

/// A built-in procedure of a variable and a pivot. Its two clauses split the variable's domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SplitKind {
    /// The values up to the pivot, and then the others. It can be searched depth-first.
    Finite,
    /// The same, for a domain with no upper bound.
    Ascending,
    /// The values from the pivot on, and then the others, for a domain with no lower bound.
    Descending,
}
