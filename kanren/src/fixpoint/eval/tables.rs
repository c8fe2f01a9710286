//! The results of one evaluation.

use std::sync::Arc;

use super::semi_naive::Evaluation;
use crate::error::{Diagnostic, Result};
use crate::facts::{TermId, TermInterner};
use crate::fixpoint::store::{TableId, TableStore};
use crate::fixpoint::{Plan, RuleStats};
use crate::ir::RelationId;
use crate::limits::Cutoff;
use crate::store::{self, ConstantPool};
use crate::term::Term;

/// The checks of the limits in one slice, which then takes about a tenth of a millisecond.
const CHECKS_PER_SLICE: u32 = 4;

/// The declared relations over one set of inputs. Each is evaluated when it is first read.
pub struct Tables<'a> {
    pub(super) plan: &'a Plan,
    pub(super) evaluation: Evaluation<'a>,
}

impl<'a> Tables<'a> {
    /// The plan that fills them.
    pub fn plan(&self) -> &'a Plan {
        self.plan
    }

    /// Adds `row` to the input `relation`. It does nothing if the plan does not reach `relation`.
    ///
    /// # Panics
    /// If `row` has the wrong arity, or `relation` is already evaluated.
    #[inline]
    pub fn insert(&mut self, relation: RelationId, row: &[TermId]) {
        let Evaluation { plan, state, .. } = &mut self.evaluation;
        if let Some(table) = plan.catalog.find_table(relation) {
            assert!(!state.progress[table].is_complete, "`relation` is already evaluated");
            let table = &mut state.store.tables[table];
            assert_eq!(row.len(), table.shape.arity, "`row` has the wrong arity");
            table.insert_row(row);
        }
    }

    /// Whether `relation` has a row.
    ///
    /// # Errors
    /// If the plan cannot read `relation`, an input cannot be loaded, a rule raises an error such
    /// as overflow, or a limit is reached. A failed evaluation fails every later read too.
    pub fn has_rows(&mut self, relation: RelationId) -> Result<bool> {
        self.evaluate(relation).map(|(store, table)| !store.tables[table].is_empty())
    }

    /// The number of rows of `relation`.
    ///
    /// # Errors
    /// As [`Tables::has_rows`].
    pub fn count_rows(&mut self, relation: RelationId) -> Result<u64> {
        self.evaluate(relation).map(|(store, table)| store.tables[table].count_rows())
    }

    /// Whether `relation` has `row`.
    ///
    /// # Errors
    /// As [`Tables::has_rows`].
    pub fn contains(&mut self, relation: RelationId, row: &[Term]) -> Result<bool> {
        let ids = row.iter().map(|term| self.interner().intern(term.as_ref()));
        let row: Option<Vec<_>> = ids.collect();
        let table = self.evaluate(relation).map(|(store, table)| &store.tables[table])?;
        Ok(row.is_some_and(|row| row.len() == table.shape.arity && table.contains(&row)))
    }

    /// Calls `visit` on each row of `relation`, in an order that depends only on the inputs.
    ///
    /// # Errors
    /// As [`Tables::has_rows`].
    pub fn for_each_row(
        &mut self,
        relation: RelationId,
        mut visit: impl FnMut(&[TermId]),
    ) -> Result<()> {
        let (store, table) = self.evaluate(relation)?;
        Ok(store.visit_rows(table, |row, _| {
            visit(row);
            0
        })?)
    }

    /// The rows of `relation`, in the order of [`Tables::for_each_row`].
    ///
    /// # Errors
    /// As [`Tables::has_rows`].
    pub fn collect_rows(&mut self, relation: RelationId) -> Result<Vec<Vec<Term>>> {
        let ((store, table), mut rows) = (self.evaluate(relation)?, Vec::new());
        store.visit_rows(table, |row, interner| {
            rows.push(interner.to_terms(row));
            let token_count: usize =
                row.iter().map(|&id| interner.get_token_count(id) as usize).sum();
            size_of::<Vec<Term>>() + token_count * size_of::<Term>()
        })?;
        Ok(rows)
    }

    /// `relation` in the form that the search reads.
    pub(crate) fn export_table(
        &mut self,
        relation: RelationId,
        constants: &mut ConstantPool,
    ) -> Result<Arc<store::FactTable>> {
        let (store, table) = self.evaluate(relation)?;
        store.export_table(table, constants)
    }

    /// The term that `id` denotes in these tables.
    pub fn to_term(&self, id: TermId) -> Term {
        self.evaluation.state.store.interner.to_term(id)
    }

    /// The number of rows derived so far, plus the calls that the rules' searches have unfolded.
    pub fn count_steps(&self) -> u64 {
        self.evaluation.state.store.budget.count_steps()
    }

    /// The work of each rule so far, in source order.
    pub fn collect_stats(&self) -> Vec<RuleStats> {
        let mut rules = self.plan.0.rules.clone();
        for variant in self.plan.0.iter_variants() {
            let counts = self.evaluation.state.selector.counts[variant.index];
            rules[variant.stats_index].round_count += counts.run_count;
            rules[variant.stats_index].row_count += counts.row_count;
        }
        rules.sort_by_key(|rule| (rule.span.source.name.clone(), rule.span.range.start));
        rules
    }

    /// The work of the joins so far: the instructions run, and the rows visited or indexed. Unlike
    /// [`Tables::count_steps`], it includes what derived no new row.
    pub fn count_join_work(&self) -> u64 {
        self.evaluation.state.selector.counts.iter().map(|counts| counts.work).sum()
    }

    pub(crate) fn interner(&mut self) -> &mut TermInterner {
        &mut self.evaluation.state.store.interner
    }

    /// Counts one unit of work that holds `bytes` beside the tables, and checks the limits if due.
    pub(crate) fn poll_limits(&mut self, bytes: usize) -> Result<(), Cutoff> {
        let store = &mut self.evaluation.state.store;
        store.budget.poll_limits(&store.tables, bytes)
    }

    /// Whether `row` of the complete `relation` is an input row or a fact of the program.
    pub(crate) fn is_base_fact(&self, relation: RelationId, row: &[TermId]) -> bool {
        let (plan, base_facts) = (self.evaluation.plan, &self.evaluation.state.base_facts);
        let is_base = |id: usize| !plan.relations[id].is_derived || base_facts[id].contains(row);
        plan.catalog.find_table(relation).is_some_and(is_base)
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.evaluation.plan.is_complete
    }

    /// Evaluates `relation`, but may stop once it has `row`, if its recursion counts or builds terms.
    /// Later reads then see only the rows so far. That allows a proof in an infinite relation.
    ///
    /// # Errors
    /// As [`Tables::has_rows`].
    pub fn evaluate_until(&mut self, relation: RelationId, row: &[Term]) -> Result<()> {
        let ids: Option<Vec<_>> =
            row.iter().map(|term| self.interner().intern(term.as_ref())).collect();
        let (Some(table), Some(row)) = (self.evaluation.plan.catalog.find_table(relation), ids)
        else {
            return Ok(());
        };
        loop {
            let result = self.run_slice(&[relation]);
            if matches!(result, Ok(true)) || self.evaluation.truncate_at_row(table, &row) {
                return Ok(());
            }
            result?;
        }
    }

    /// Evaluates `roots`, but spends only one slice in strata that may not end. Returns whether they
    /// are complete. If not, only another call with the same `roots` may follow.
    pub(crate) fn run_slice(&mut self, roots: &[RelationId]) -> Result<bool> {
        let (plan, evaluation) = (self.evaluation.plan, &mut self.evaluation);
        evaluation.state.remaining_checks = Some(CHECKS_PER_SLICE);
        let roots = roots.iter().filter_map(|&root| plan.catalog.find_table(root));
        for table in plan.arithmetic_tables.iter().copied().chain(roots) {
            evaluation.complete_table(table)?;
            if evaluation.is_paused() {
                return Ok(false);
            }
        }
        evaluation.state.remaining_checks = None;
        Ok(true)
    }

    pub(crate) fn is_in_growing_stratum(&self) -> bool {
        self.evaluation.is_in_growing_stratum()
    }

    pub(crate) fn count_stored_rows(&self) -> u64 {
        self.evaluation.state.store.tables.iter().map(|table| table.count_rows()).sum()
    }

    /// The size in bytes of the evaluation at its last check of the limits.
    pub(crate) fn get_memory_usage(&self) -> usize {
        self.evaluation.state.store.budget.checked_bytes
    }

    /// Completes `relation`, and returns its table in the store.
    fn evaluate(&mut self, relation: RelationId) -> Result<(&mut TableStore, TableId)> {
        let (plan, evaluation) = (self.evaluation.plan, &mut self.evaluation);
        let is_readable = |&table: &TableId| plan.is_complete || plan.relations[table].is_root;
        let not_readable = || Diagnostic::new("the plan was not made to give that relation");
        let id = plan.catalog.find_table(relation).filter(is_readable).ok_or_else(not_readable)?;
        if !evaluation.state.progress[id].is_complete {
            plan.arithmetic_tables.iter().try_for_each(|&id| evaluation.complete_table(id))?;
        }
        evaluation.complete_table(id)?;
        Ok((&mut evaluation.state.store, id))
    }
}
