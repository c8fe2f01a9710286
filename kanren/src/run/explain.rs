//! Explains the order in which the goals of a query run.

use itertools::{Itertools, chain};

use super::Options;
use super::search::QuerySearch;
use crate::error::Result;
use crate::fixpoint::explain_joins;
use crate::ir::Query;
use crate::limits::Stop;
use crate::program::Program;

impl Program {
    /// The order of each join and each body that `query` reaches under `options`, with its reason.
    /// It evaluates the declared relations, whose sizes decide the orders, but does not search.
    ///
    /// # Errors
    /// As [`Program::run`], or if a limit stops the evaluation.
    pub fn explain_plan(&self, query: &Query, options: Options) -> Result<String> {
        let joins = match options.top_down {
            true => Vec::new(),
            false => explain_joins(self, query, options.inputs, &options.limits)?,
        };
        let mut run = self.run(query, options)?;
        if let Some(Stop::CutShort(cutoff)) = run.stop {
            return Err(cutoff.into());
        }
        let QuerySearch { current, limits, .. } = &mut run.search;
        let bodies = current.as_mut().map(|(driver, _)| driver.explain_plan(limits)).transpose()?;
        Ok(chain!(joins.iter().map(ToString::to_string), bodies).join("\n"))
    }
}
