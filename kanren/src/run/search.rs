//! The search of a run, and the count of steps that it shares with the evaluation of tables.

use crate::error::Result;
use crate::ir::Query;
use crate::limits::{Cutoff, Limits};
use crate::program::Program;
use crate::search::{
    Driver, DriverOptions, FactTables, Observer, Portfolio, ReachableRelations, SearchOutcome,
};

pub(super) struct QuerySearch {
    /// `None` before a search has started.
    pub current: Option<(Driver, Portfolio)>,
    pub limits: Limits,
    /// The steps of all other work: evaluations, and a search that was dropped.
    pub other_steps: u64,
    is_observed: bool,
}

impl QuerySearch {
    pub fn new(limits: Limits) -> QuerySearch {
        QuerySearch { current: None, limits, other_steps: 0, is_observed: false }
    }

    /// Replaces any current search with one of `query` over `tables`.
    pub fn start(
        &mut self,
        program: &Program,
        query: &Query,
        options: DriverOptions,
        reachable: ReachableRelations,
        tables: &FactTables,
    ) -> Result<()> {
        self.drop_current();
        self.is_observed = options.is_observed;
        let mut driver = Driver::compile(program, query, options, reachable, tables, &self.limits)?;
        let portfolio = driver.start_search(query);
        self.current = Some((driver, portfolio));
        Ok(())
    }

    pub fn drop_current(&mut self) {
        self.other_steps += self.count_own_steps();
        self.current = None;
    }

    #[inline]
    pub fn count_own_steps(&self) -> u64 {
        self.current.as_ref().map_or(0, |(_, portfolio)| portfolio.get_step_count())
    }

    #[inline]
    pub fn count_all_steps(&self) -> u64 {
        self.other_steps + self.count_own_steps()
    }

    #[inline]
    pub fn get_remaining_steps(&self) -> Option<u64> {
        self.limits.steps.map(|max| max.saturating_sub(self.count_all_steps()))
    }

    /// Searches for one quantum, or for one step if the search is observed.
    #[inline]
    pub fn advance<'o>(
        &mut self,
        observer: Option<&mut (dyn Observer + 'o)>,
    ) -> Result<SearchOutcome> {
        let remaining = self.get_remaining_steps().unwrap_or(u64::MAX);
        let max_steps = if self.is_observed { remaining.min(1) } else { remaining };
        let observer = observer.filter(|_| self.is_observed);
        let (driver, portfolio) = self.current.as_mut().expect("a search has started");
        match driver.advance(portfolio, max_steps, &self.limits, observer)? {
            SearchOutcome::Working if max_steps == 0 => Err(Cutoff::Steps.into()),
            outcome => Ok(outcome),
        }
    }
}
