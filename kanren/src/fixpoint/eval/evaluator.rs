//! The state that outlives one evaluation.

use super::Tables;
use super::semi_naive::{Evaluation, EvaluationState};
use crate::error::Result;
use crate::facts::{EmptyInputs, Inputs, TermId};
use crate::fixpoint::Plan;
use crate::fixpoint::column_types::{self, RowSource};
use crate::ir::Relation;
use crate::limits::Limits;
use crate::term::Term;

/// Runs a [`Plan`] on one set of inputs after another, reusing its memory. Keep one per thread.
#[derive(Debug)]
pub struct Evaluator {
    plan: Plan,
    state: EvaluationState,
    /// The source of each input when the column types were last checked.
    checked_sources: Option<Vec<RowSource>>,
}

impl Evaluator {
    /// An evaluator with the default limits.
    pub fn new(plan: &Plan) -> Evaluator {
        let state = EvaluationState::new(&plan.0);
        Evaluator { plan: plan.clone(), state, checked_sources: None }
    }

    /// The plan that it runs.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Bounds each later evaluation. A step is a derived row, or a call in a rule's search.
    pub fn set_limits(&mut self, limits: Limits) {
        self.state.store.budget.set_limits(limits);
    }

    /// Sets the [join work](Tables::count_join_work) after which a short rule is ordered by samples of
    /// its tables. With 0 every rule is so ordered at once, and with `u64::MAX` none ever is. The rows
    /// do not depend on it.
    pub fn set_planning_threshold(&mut self, work: u64) {
        self.state.selector.threshold = work;
    }

    /// Interns `term`. The id stays valid until the next [`Evaluator::start`].
    ///
    /// # Panics
    /// If `term` is not ground.
    pub fn intern_term(&mut self, term: &Term) -> TermId {
        self.state.store.interner.intern(term.as_ref()).expect("`term` must be ground")
    }

    /// Begins an evaluation over `inputs`, and discards the previous one.
    ///
    /// # Errors
    /// If `inputs` lacks an input that has no facts or rules in the program, if a goal can never
    /// hold because of a column's type, or if loading the graph fails or reaches a limit.
    pub fn start<'a>(&'a mut self, inputs: &'a dyn Inputs) -> Result<Tables<'a>> {
        let (source, roots) = (&self.plan.0.source, &self.plan.0.roots);
        let get_source = |input: &Relation| RowSource::from_inputs(inputs, input);
        let sources = Some(self.plan.inputs().iter().map(|&id| get_source(&source[id])).collect());
        if sources != self.checked_sources {
            column_types::check_relations(source, roots, get_source)?;
            self.checked_sources = sources;
        }
        self.start_unchecked(inputs)
    }

    /// As [`Evaluator::start`], for a caller that has checked the column types.
    pub(crate) fn start_unchecked<'a>(&'a mut self, inputs: &'a dyn Inputs) -> Result<Tables<'a>> {
        let mut required = self.plan.inputs().iter().map(|&id| &self.plan.program()[id]);
        if let Some(input) =
            required.find(|input| input.clauses.is_empty() && !inputs.has_relation(input))
        {
            return Err(inputs.describe_missing(input).into());
        }
        self.state.clear_terms();
        self.state.reset();
        let mut evaluation = Evaluation { plan: &self.plan.0, state: &mut self.state, inputs };
        if let Some(graph) = self.plan.0.graph {
            evaluation.build_loader(graph).load_graph(graph)?;
        }
        evaluation.state.intern_constants(&self.plan.0);
        Ok(Tables { plan: &self.plan, evaluation })
    }

    /// Continues the latest evaluation, which began with `inputs`.
    pub(crate) fn resume<'a>(&'a mut self, inputs: &'a dyn Inputs) -> Tables<'a> {
        let evaluation = Evaluation { plan: &self.plan.0, state: &mut self.state, inputs };
        Tables { plan: &self.plan, evaluation }
    }

    /// Begins an evaluation whose rows the caller [inserts](Tables::insert), and discards the
    /// previous one. Once the evaluator has seen inputs as large, this allocates nothing.
    pub fn start_empty(&mut self) -> Tables<'_> {
        self.state.reset();
        self.state.intern_constants(&self.plan.0);
        let evaluation =
            Evaluation { plan: &self.plan.0, state: &mut self.state, inputs: &EmptyInputs };
        Tables { plan: &self.plan, evaluation }
    }
}
