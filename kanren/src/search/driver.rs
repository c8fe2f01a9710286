//! Compiles a query and advances searches of it, for `run` and for subqueries of rules.

use std::sync::Arc;

use super::code::DelayedGoal;
use super::compile::{CompileMode, CompileOptions, FactTables, ReachableRelations, compile_query};
use super::observer::{BranchView, DivergentCall, Observer};
use super::order::{Reordering, ReorderingMode, SearchOrder};
use super::portfolio::{Portfolio, PortfolioContext, QueryPrograms, SearchOutcome};
use crate::error::Result;
use crate::ir::{Call, Definition, Function, Goal, Query, Relation};
use crate::limits::Limits;
use crate::program::Program;
use crate::store::AtomTable;
use crate::term::{Term, Var};

#[derive(Clone, Default)]
pub(crate) struct DriverOptions {
    pub order: SearchOrder,
    pub reorder: Reordering,
    /// Whether declared relations are searched, instead of read from tables.
    pub top_down: bool,
    /// Whether there is an observer. That disables inlining, which would hide calls from it.
    pub is_observed: bool,
}

/// A compiled query. The state of each search is a separate [`Portfolio`], so a driver is `Send`.
pub(crate) struct Driver {
    programs: QueryPrograms,
    atoms: AtomTable,
    options: DriverOptions,
}

impl Driver {
    /// Compiles `query`. `tables` has the rows of the declared relations that it reaches.
    pub fn compile(
        program: &Program,
        query: &Query,
        mut options: DriverOptions,
        reachable: ReachableRelations,
        tables: &FactTables,
        limits: &Limits,
    ) -> Result<Driver> {
        let mode = match options.reorder.0 {
            _ if options.order.create_strategy(query.count.is_none()).pace().is_classic => {
                options.reorder = Reordering::off();
                CompileMode::Classic
            }
            _ if options.order.is_best_first() => {
                options.reorder = Reordering::off();
                CompileMode::Hoisting
            }
            ReorderingMode::Auto | ReorderingMode::Plan | ReorderingMode::Ranked => {
                CompileMode::Hoisting
            }
            ReorderingMode::Off | ReorderingMode::Selector(_) => CompileMode::AsWritten,
        };
        let settings = CompileOptions { mode, enable_inlining: !options.is_observed, limits };
        let (code, atoms, input) = compile_query(program, query, reachable, tables, settings)?;
        let uses_plan = options.reorder.uses_plan();
        let mut programs = QueryPrograms::new(code, input, uses_plan, settings.enable_inlining);
        if let ReorderingMode::Plan = options.reorder.0 {
            programs.run_planner(limits)?;
        }
        Ok(Driver { programs, atoms, options })
    }

    /// Compiles `query` with the default options, after a first goal that unifies the list of
    /// `parameters` with a constant function. [`Driver::set_arguments`] replaces that function.
    pub fn compile_with_parameters(
        program: &Program,
        query: &Query,
        parameters: &[Var],
        limits: &Limits,
        load_tables: impl FnOnce(&mut ReachableRelations) -> Result<FactTables>,
    ) -> Result<Driver> {
        let (mut program, mut query) = (program.clone(), query.clone());
        let definition = Definition::Function(create_constant(Term::nil()));
        let relation =
            program.add(Relation::new(&"(arguments)".into(), 1, definition, &query.span));
        let arguments = vec![Term::list(parameters.iter().copied().map(Term::from))];
        query.body.insert(0, Goal::Call(Call { relation, arguments, span: query.span.clone() }));
        let mut reachable = ReachableRelations::new(&program, &query, false, limits)?;
        let tables = load_tables(&mut reachable)?;
        Driver::compile(&program, &query, DriverOptions::default(), reachable, &tables, limits)
    }

    /// Binds the parameters to the ground terms `arguments` in the searches that start afterward.
    pub fn set_arguments(&mut self, arguments: impl IntoIterator<Item = Term>) {
        let constant = create_constant(Term::list(arguments));
        for code in &mut self.programs.codes {
            match code.delayed_goals.first_mut() {
                Some(DelayedGoal::Function(_, value)) => *value = constant.clone(),
                _ => unreachable!("the first goal that is lowered binds the parameters"),
            }
        }
    }

    /// Starts a new search of `query`, which must be the query that was compiled. An earlier search
    /// may not be advanced afterward.
    pub fn start_search(&mut self, query: &Query) -> Portfolio {
        Portfolio::new(&mut self.programs, query, &self.options.order, &self.options.reorder)
    }

    /// Runs `portfolio` until its next answer, for at most one quantum and `max_steps` steps.
    pub fn advance<'o>(
        &mut self,
        portfolio: &mut Portfolio,
        max_steps: u64,
        limits: &Limits,
        observer: Option<&mut (dyn Observer + 'o)>,
    ) -> Result<SearchOutcome> {
        let (programs, atoms) = (&mut self.programs, &mut self.atoms);
        portfolio.advance(&mut PortfolioContext { programs, atoms, limits, observer }, max_steps)
    }

    pub fn view_branches(&self, portfolio: &Portfolio) -> Vec<BranchView> {
        portfolio.view_branches(&self.programs, &self.atoms)
    }

    pub fn find_divergence(&self, search: &Portfolio, limits: &Limits) -> Option<DivergentCall> {
        search.find_divergent_call(&self.programs, &mut self.atoms.clone(), limits)
    }

    /// The planner's order for each call mode, and a last line on how that is used.
    pub fn explain_plan(&mut self, limits: &Limits) -> Result<String> {
        self.programs.run_planner(limits)?;
        Ok(match self.programs.get_planner() {
            Some((planner, written)) => planner.explain(written),
            None if self.options.reorder.uses_plan() => {
                "no plan: the search has no goals that may move, or too many".into()
            }
            None => "no plan: these options do not use the planner".into(),
        })
    }
}

fn create_constant(value: Term) -> Function {
    Function(Arc::new(move |_| Ok(Some(value.clone()))))
}
