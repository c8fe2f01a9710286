//! Prepared conjunctive queries over complete tables, which is all that proofs need.

use super::Tables;
use super::executor::JoinExecutor;
use super::semi_naive::{EvaluationState, JoinStatus};
use crate::error::Result;
use crate::facts::TermId;
use crate::fixpoint::plan::join::{Join, Slot};
use crate::fixpoint::plan::{ConstantSet, RuleLowering};
use crate::fixpoint::store::{Table, TableShape};
use crate::ir::Clause;
use crate::term::Term;

/// A normalized clause, compiled for the tables of one evaluation.
pub(crate) struct TableQuery {
    join: Join,
    constants: Vec<TermId>,
    parameters: Vec<Slot>,
    result: Table,
}

impl TableQuery {
    /// Compiles `clause`, with a parameter for each of `inputs`. Fails if it is unsafe.
    pub fn new(tables: &mut Tables, clause: &Clause, inputs: &[Term]) -> Result<TableQuery> {
        let (plan, constants) = (tables.evaluation.plan, &mut ConstantSet::default());
        let lowering = RuleLowering::new(&plan.normalized.program, &plan.catalog, constants);
        let rule = lowering.lower(clause, plan.relations.len(), inputs)?;
        let join = rule.build_join(&plan.catalog, None);
        let ids = constants.iter().filter_map(|term| tables.interner().intern(term.as_ref()));
        let result = Table::new(TableShape { arity: rule.head.len(), bitset_column: None }, false);
        Ok(TableQuery { join, constants: ids.collect(), parameters: rule.parameters, result })
    }

    /// Finds the heads for which the body holds when the inputs equal `arguments`.
    pub fn run(&mut self, tables: &mut Tables, arguments: &[TermId]) -> Result<()> {
        self.result.clear();
        loop {
            match tables.evaluation.get_status(&self.join) {
                JoinStatus::Blocked(table) => tables.evaluation.complete_table(table)?,
                JoinStatus::EmptyInput => return Ok(()),
                JoinStatus::Ready => break,
            }
        }
        let EvaluationState { store, frame, searches, .. } = tables.evaluation.state;
        frame.prepare(&self.join, &self.constants);
        self.parameters.iter().zip(arguments).for_each(|(&slot, &id)| frame.values[slot] = id);
        store.tables.push(std::mem::take(&mut self.result));
        let outcome = JoinExecutor { store, frame, searches }.run_join(&self.join);
        self.result = store.tables.pop().expect("the result table was just pushed");
        outcome
    }

    /// The distinct heads that the last run found.
    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = &[TermId]> {
        (0..self.result.keys.len()).map(|row| self.result.keys.get_row(row))
    }
}
