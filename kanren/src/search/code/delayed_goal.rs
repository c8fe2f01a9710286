//! The built-in goals that can outlive the clause head that calls them.

use std::sync::Arc;

use crate::constraint::IntegerFormula;
use crate::ir::Function;
use crate::source::Span;
use crate::store::FactTable;
use crate::term::Name;

/// A built-in goal that is delayed until its arguments are sufficiently instantiated.
#[derive(Clone, Debug)]
pub(crate) enum DelayedGoal {
    /// With the span of each operation, and then that of a comparison.
    Integer(IntegerFormula, Box<[Span]>),
    /// Its first argument lists the variables that must be ground. The others must match no row.
    Not(Name, Arc<FactTable>),
    /// Its first argument is as for `Not`. The others are the inputs and the result.
    Function(Name, Function),
}

impl DelayedGoal {
    /// Whether it computes a value, unlike a test.
    pub fn is_computation(&self) -> bool {
        match self {
            DelayedGoal::Integer(formula, _) => formula.has_operations(),
            other => matches!(other, DelayedGoal::Function(..)),
        }
    }
}
