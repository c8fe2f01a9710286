//! The bottom-up evaluation of the declared relations that one query reads.

use super::search::QuerySearch;
use crate::error::Result;
use crate::facts::Inputs;
use crate::fixpoint::rewrite::{SELECTION_RULE, select_roots};
use crate::fixpoint::{Evaluator, Plan, RuleStats, Tables};
use crate::ir::RelationId;
use crate::limits::Limits;
use crate::program::Program;
use crate::search::{FactTables, ReachableRelations};

pub(super) struct TableEvaluation<'a> {
    pub reachable: ReachableRelations,
    evaluator: Evaluator,
    pub inputs: &'a dyn Inputs,
    /// For each materialized relation, the subset of it that the query's calls can match.
    roots: Vec<RelationId>,
}

impl<'a> TableEvaluation<'a> {
    pub fn new(
        program: &Program,
        reachable: ReachableRelations,
        inputs: &'a dyn Inputs,
        limits: &Limits,
    ) -> Result<Self> {
        let (program, roots) = select_roots(program, &reachable.materialized);
        let mut evaluator = Evaluator::new(&Plan::with_limits(&program, &roots, limits)?);
        evaluator.set_limits(limits.clone());
        evaluator.start_unchecked(inputs)?;
        Ok(TableEvaluation { reachable, evaluator, inputs, roots })
    }

    pub fn get_tables(&mut self) -> Tables<'_> {
        self.evaluator.resume(self.inputs)
    }

    /// Returns the rows, or else `None` after one slice of work in a stratum that may be infinite.
    /// Its steps count toward those of `search`.
    pub fn advance(&mut self, search: &mut QuerySearch) -> Result<Option<FactTables>> {
        let earlier_steps = self.get_tables().count_steps();
        if let Some(remaining) = search.get_remaining_steps() {
            self.evaluator.set_limits(Limits {
                steps: Some(earlier_steps + remaining),
                ..search.limits.clone()
            });
        }
        let tables = self.run_slice();
        search.other_steps += self.get_tables().count_steps() - earlier_steps;
        tables
    }

    fn run_slice(&mut self) -> Result<Option<FactTables>> {
        let mut tables = self.evaluator.resume(self.inputs);
        if !tables.run_slice(&self.roots)? {
            return Ok(None);
        }
        let ReachableRelations { materialized, constants, .. } = &mut self.reachable;
        let export = |(&id, &root)| Ok((id, tables.export_table(root, constants)?));
        materialized.keys().zip(&self.roots).map(export).collect::<Result<_>>().map(Some)
    }

    /// Frees the evaluator's tables.
    pub fn into_reachable(self) -> ReachableRelations {
        self.reachable
    }

    pub fn collect_rule_stats(&mut self) -> Vec<RuleStats> {
        let mut rules = self.get_tables().collect_stats();
        rules.retain(|rule| rule.name.as_deref() != Some(SELECTION_RULE));
        rules
    }
}
