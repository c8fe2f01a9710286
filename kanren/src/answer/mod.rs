//! Answers: values for a query's variables, with the residual constraints on them.
//!
//! This is the second half of miniKanren's reification. Unlike miniKanren's, the result is
//! canonical: it does not depend on the order in which goals ran.

mod existential;
#[cfg(test)]
mod tests;

pub(crate) use existential::remove_disconnected;

use crate::constraint::{self, Residual};
use crate::limits::{Cutoff, WorkMeter};
use crate::term::Term;

/// One solution of a query.
///
/// Its variables are numbered by first occurrence, and its constraints are solved, deduplicated
/// and sorted, so answers can be compared and hashed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Answer {
    /// A value for each of the query's output variables.
    pub values: Vec<Term>,
    /// What must still hold of the variables in the values.
    pub constraints: Vec<Residual>,
}

impl Answer {
    /// Canonicalizes `residuals`, which may repeat and come in any order.
    ///
    /// The variables of `values` are numbered from zero by first occurrence, and any other variable
    /// has a higher number. The pairs of each disequality must be unifiable.
    pub(crate) fn new(
        values: Vec<Term>,
        mut residuals: Vec<Residual>,
        meter: &WorkMeter,
    ) -> Result<Answer, Cutoff> {
        let free_count = existential::count_free_vars(&values);
        let var_count = existential::project_residuals(&mut residuals, free_count, meter)?;
        Ok(Answer { values, constraints: constraint::simplify(residuals, var_count, meter)? })
    }

    /// One more than the highest number of a variable.
    pub(crate) fn count_vars(&self) -> u32 {
        let vars = self
            .values
            .iter()
            .flat_map(Term::vars)
            .chain(self.constraints.iter().flat_map(Residual::vars));
        vars.max().map_or(0, |last| last.0 + 1)
    }
}
