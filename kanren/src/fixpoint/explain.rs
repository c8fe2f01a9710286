//! The join orders of the declared relations that a query reaches.

use super::rewrite::select_roots;
use super::{Evaluator, JoinDescription, Plan};
use crate::error::{Error, Result};
use crate::facts::Inputs;
use crate::ir::Query;
use crate::limits::Limits;
use crate::program::Program;
use crate::search::ReachableRelations;

/// The number of slices, about 30 ms in all, that a relation which may be infinite gets.
const MAX_SLICE_COUNT: usize = 256;

/// The join order of each declared rule that `query` reaches, callees first.
///
/// An order depends on the sizes of derived tables, so this evaluates the relations over `inputs`,
/// as [`Program::run`] does. It stops early in one that may be infinite.
///
/// # Errors
/// If `query` reaches an undefined relation, a missing or malformed input, or a declared rule that
/// is invalid or raises an error, or if one of the `limits` is reached.
pub fn explain_joins(
    program: &Program,
    query: &Query,
    inputs: &dyn Inputs,
    limits: &Limits,
) -> Result<Vec<JoinDescription>> {
    let reachable = ReachableRelations::new(program, query, false, limits)?;
    if reachable.materialized.is_empty() {
        return Ok(Vec::new());
    }
    program.check_column_types(query, inputs)?;
    let (program, roots) = select_roots(program, &reachable.materialized);
    let mut evaluator = Evaluator::new(&Plan::with_limits(&program, &roots, limits)?);
    evaluator.set_limits(limits.clone());
    let mut tables = evaluator.start_unchecked(inputs)?;
    for _ in 0..MAX_SLICE_COUNT {
        match tables.run_slice(&roots) {
            Ok(false) => {}
            // The top-down search may still answer the query.
            Err(Error::Invalid(_)) if tables.is_in_growing_stratum() => break,
            result => {
                result?;
                break;
            }
        }
    }
    Ok(tables.describe_joins())
}
