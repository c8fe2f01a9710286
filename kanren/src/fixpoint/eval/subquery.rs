//! Runs the literals of a declared rule that need the top-down search.
//!
//! They are compiled once, over the complete tables that they reach, and their answers are
//! memoized for each row of arguments.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::answer::Answer;
use crate::constraint::Residual;
use crate::error::{Diagnostic, Result};
use crate::facts::TermId;
use crate::fixpoint::plan::join::Subquery;
use crate::fixpoint::store::{TableId, TableStore, TupleSet};
use crate::ir::Query;
use crate::search::{Driver, ReachableRelations, SearchOutcome};
use crate::store::{self, CellBuilder, ConstantPool, Word};

/// The subqueries that an evaluation has compiled, by address.
pub type SubqueryCache = FxHashMap<usize, CompiledSubquery>;

pub struct CompiledSubquery {
    /// Holding it keeps its address from being reused.
    subquery: Arc<Subquery>,
    driver: Driver,
    /// The rows of arguments so far, and the indexes of the answers to each.
    calls: TupleSet,
    answer_ranges: Vec<Range<u32>>,
    /// The values of the output variables, one answer after another.
    values: Vec<TermId>,
    answer_count: u32,
}

impl fmt::Debug for CompiledSubquery {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.subquery.query.fmt(f)
    }
}

impl CompiledSubquery {
    pub fn new(subquery: &Arc<Subquery>, store: &mut TableStore) -> Result<CompiledSubquery> {
        let Subquery { program, parameters, query, tables } = &**subquery;
        let limits = store.budget.limits.clone();
        let export =
            |ReachableRelations { materialized, constants, .. }: &mut ReachableRelations| {
                materialized
                    .keys()
                    .map(|&id| Ok((id, store.export_table(tables[&id], constants)?)))
                    .collect()
            };
        let driver = Driver::compile_with_parameters(program, query, parameters, &limits, export)?;
        let (subquery, calls) = (Arc::clone(subquery), TupleSet::new(parameters.len()));
        let (answer_ranges, values, answer_count) = Default::default();
        Ok(CompiledSubquery { subquery, driver, calls, answer_ranges, values, answer_count })
    }

    /// The indexes of the answers for the arguments in the registers `values`.
    pub fn solve(&mut self, values: &[TermId], store: &mut TableStore) -> Result<Range<u32>> {
        let row = self.subquery.parameters.iter().map(|var| values[var.index()]).collect_vec();
        if let Some(call) = self.calls.find(&row) {
            return Ok(self.answer_ranges[call as usize].clone());
        }
        let (first, earlier_bytes) = (self.answer_count, self.calls.get_bytes());
        self.run_search(&row, store)?;
        self.calls.insert(&row);
        self.answer_ranges.push(first..self.answer_count);
        let added_bytes = self.calls.get_bytes().saturating_sub(earlier_bytes);
        store.budget.search_bytes += added_bytes + size_of::<Range<u32>>();
        Ok(first..self.answer_count)
    }

    /// The values of the output variables in the answer at `index`.
    pub fn get_answer(&self, index: u32) -> &[TermId] {
        let arity = self.subquery.query.output_vars.len();
        &self.values[index as usize * arity..][..arity]
    }

    fn run_search(&mut self, arguments: &[TermId], store: &mut TableStore) -> Result<()> {
        let (query, limits) = (&self.subquery.query, store.budget.limits.clone());
        self.driver.set_arguments(store.interner.to_terms(arguments));
        let mut portfolio = self.driver.start_search(query);
        let (first, earlier_step_count) = (self.answer_count, store.budget.search_step_count);
        while query.count != Some((self.answer_count - first) as usize) {
            let max_steps = store.budget.get_remaining_steps();
            let outcome = self.driver.advance(&mut portfolio, max_steps, &limits, None);
            store.budget.search_step_count = earlier_step_count + portfolio.get_step_count();
            match outcome? {
                SearchOutcome::Exhausted => break,
                SearchOutcome::Working => store.check_limits()?,
                SearchOutcome::Answer(answer) => {
                    let row = intern_answer(&answer, query, store)?;
                    store.budget.search_bytes += size_of_val(&row[..]);
                    self.values.extend(row);
                    self.answer_count += 1;
                    store.poll_limits()?;
                }
            }
        }
        Ok(())
    }
}

fn intern_answer(answer: &Answer, query: &Query, store: &mut TableStore) -> Result<Vec<TermId>> {
    let error = |message: String| Diagnostic::new(message).at(&query.span);
    let row = answer.values.iter().zip(&query.output_vars).map(|(value, var)| {
        let name = &query.variables[var.index()];
        let not_ground = || error(format!("the search leaves `{name}` without a whole value"));
        store.interner.intern(value.as_ref()).ok_or_else(not_ground)
    });
    let row = row.collect::<Result<_, _>>()?;
    // A delayed goal may be false, and then so is the row.
    if answer.constraints.iter().any(|residual| matches!(residual, Residual::Delayed(..))) {
        return Err(error("the search leaves a goal delayed on unbound arguments".into()).into());
    }
    Ok(row)
}

impl TableStore {
    /// Converts the complete `table` to the form that the search reads.
    pub fn export_table(
        &mut self,
        table: TableId,
        constants: &mut ConstantPool,
    ) -> Result<Arc<store::FactTable>> {
        let row_count = self.tables[table].count_rows() as usize;
        let arity = self.tables[table].shape.arity;
        // Each value costs a word, and a link in its column's index.
        self.budget.search_bytes += row_count * arity * (size_of::<Word>() + size_of::<u32>());
        self.check_limits()?;
        let (mut words, mut cache) = (Vec::with_capacity(row_count * arity), FxHashMap::default());
        self.visit_rows(table, |row, interner| {
            let mut bytes = 0;
            words.extend(row.iter().map(|&id| match id.as_small() {
                Some(number) => constants.atoms.intern_integer(number.into()),
                None => *cache.entry(id).or_insert_with(|| {
                    bytes += interner.get_token_count(id) as usize * 4 * size_of::<Word>();
                    constants.build_term(interner.to_term(id).as_ref())
                }),
            }));
            bytes
        })?;
        Ok(Arc::new(store::FactTable::new(row_count, arity, words)))
    }
}
