//! Runs a query: evaluates the declared relations that it reaches, then searches on demand.

mod explain;
mod hybrid;
mod remedy;
mod search;
mod tables;

use self::hybrid::HybridEvaluation;
use self::search::QuerySearch;
use self::tables::TableEvaluation;
use crate::answer::Answer;
use crate::error::{Error, Result};
use crate::facts::{Facts, Inputs};
use crate::fixpoint::RuleStats;
use crate::ir::Query;
use crate::limits::{Cutoff, Limits, Stop};
use crate::program::Program;
use crate::search::{
    BranchView, DivergentCall, DriverOptions, FactTables, Observer, ReachableRelations, Reordering,
    SearchOrder, SearchOutcome, Stats,
};

/// How a query is run.
pub struct Options<'a> {
    /// Which branch runs next.
    pub search: SearchOrder,
    /// Which conjunct runs next.
    pub reorder: Reordering,
    /// Whether declared relations are searched, instead of evaluated bottom-up.
    pub top_down: bool,
    /// Bounds on the run.
    pub limits: Limits,
    /// The rows of input relations.
    pub inputs: &'a dyn Inputs,
    /// The receiver of the search's events.
    pub observer: Option<&'a mut dyn Observer>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        let (search, reorder, top_down, limits, observer) = Default::default();
        Options { search, reorder, top_down, limits, inputs: const { &Facts::new() }, observer }
    }
}

/// The result of [`Run::advance`].
#[derive(Debug)]
pub enum Progress {
    /// The next answer.
    Answer(Answer),
    /// The search has no new answer yet.
    Working,
    /// The run has stopped.
    Done(Stop),
    /// The run raised an error.
    Error(Error),
}

/// A running query: a lazy iterator of its answers.
///
/// If a limit stops the run, the last item is [`Error::CutShort`].
pub struct Run<'a> {
    search: QuerySearch,
    /// `None` if the query reads no declared relation.
    evaluation: Option<Box<HybridEvaluation<'a>>>,
    observer: Option<&'a mut dyn Observer>,
    max_answers: Option<usize>,
    answer_count: u64,
    stop: Option<Stop>,
    /// Whether the iterator has returned its last item.
    has_ended: bool,
}

impl Program {
    /// Starts `query`, after evaluating the declared relations that it reaches. The [`Run`] continues
    /// a long evaluation that may be infinite, and then reports its errors.
    ///
    /// # Errors
    /// If `query` reaches an undefined relation, a missing or malformed input, or a declared rule
    /// that is invalid or raises an error. A limit is not an error here; the [`Run`] reports it.
    pub fn run<'a>(&self, query: &Query, options: Options<'a>) -> Result<Run<'a>> {
        let Options { search: order, reorder, top_down, limits, inputs, observer } = options;
        let options = DriverOptions { order, reorder, top_down, is_observed: observer.is_some() };
        let (search, max_answers) = (QuerySearch::new(limits), query.count);
        let (evaluation, answer_count, stop, has_ended) = Default::default();
        let mut run =
            Run { search, evaluation, observer, max_answers, answer_count, stop, has_ended };
        match run.start(self, query, options, inputs) {
            Err(Error::CutShort(cutoff)) => _ = run.set_stop(Stop::CutShort(cutoff)),
            result => result?,
        }
        Ok(run)
    }
}

impl<'a> Run<'a> {
    fn start(
        &mut self,
        program: &Program,
        query: &Query,
        options: DriverOptions,
        inputs: &'a dyn Inputs,
    ) -> Result<()> {
        let reachable =
            ReachableRelations::new(program, query, options.top_down, &self.search.limits)?;
        if options.top_down || !reachable.materialized.is_empty() {
            program.check_column_types(query, inputs)?;
        }
        if reachable.materialized.is_empty() {
            return self.search.start(program, query, options, reachable, &FactTables::default());
        }
        let tables = TableEvaluation::new(program, reachable, inputs, &self.search.limits)?;
        let evaluation = Box::new(HybridEvaluation::new(program, query, options, tables));
        self.evaluation.insert(evaluation).start(&mut self.search)
    }

    fn set_stop(&mut self, stop: Stop) -> Stop {
        self.evaluation.iter_mut().for_each(|evaluation| evaluation.update_stats());
        *self.stop.insert(stop)
    }

    #[inline]
    fn find_next_answer(&mut self) -> Result<SearchOutcome> {
        let (search, observer) = (&mut self.search, self.observer.as_deref_mut());
        let Some(evaluation) = &mut self.evaluation else { return search.advance(observer) };
        Ok(match evaluation.advance(search)?.map_or_else(|| search.advance(observer), Ok)? {
            SearchOutcome::Answer(answer) if evaluation.is_repeat(&answer) => {
                SearchOutcome::Working
            }
            outcome => outcome,
        })
    }

    /// Searches for some microseconds, or for one step if there is an observer.
    pub fn advance(&mut self) -> Progress {
        if self.max_answers.is_some_and(|max| self.answer_count >= max as u64) {
            self.stop.get_or_insert(Stop::Enough);
        }
        if let Some(stop) = self.stop {
            return Progress::Done(stop);
        }
        let stop = match self.find_next_answer() {
            Ok(SearchOutcome::Working) => return Progress::Working,
            Ok(SearchOutcome::Answer(answer)) => {
                self.answer_count += 1;
                return Progress::Answer(answer);
            }
            Ok(SearchOutcome::Exhausted) => Stop::Exhausted,
            Err(Error::CutShort(cutoff)) => Stop::CutShort(cutoff),
            Err(error) => {
                self.set_stop(Stop::Failed);
                return Progress::Error(error);
            }
        };
        Progress::Done(self.set_stop(stop))
    }

    /// Why the run stopped, if it has.
    pub fn stop(&self) -> Option<Stop> {
        self.stop
    }

    /// The work so far.
    pub fn stats(&self) -> Stats {
        let stats =
            self.search.current.as_ref().map_or_default(|(_, portfolio)| portfolio.get_stats());
        Stats { answers: self.answer_count, steps: self.search.count_all_steps(), ..stats }
    }

    /// The work of each declared rule in the bottom-up evaluation, once that has ended.
    pub fn rule_stats(&self) -> &[RuleStats] {
        self.evaluation.as_ref().map_or(&[], |evaluation| &evaluation.rule_stats)
    }

    /// The unfinished branches of each lane that has run.
    pub fn view_branches(&self) -> Vec<BranchView> {
        self.search
            .current
            .as_ref()
            .map_or_default(|(driver, portfolio)| driver.view_branches(portfolio))
    }

    /// A recursive call that is likely to make the search diverge, if one can be found.
    pub fn find_divergent_call(&self) -> Option<DivergentCall> {
        let has_finished = self.stop == Some(Stop::CutShort(Cutoff::Undecided));
        let (driver, portfolio) = self.search.current.as_ref().filter(|_| !has_finished)?;
        driver.find_divergence(portfolio, &self.search.limits)
    }
}

impl Iterator for Run<'_> {
    type Item = Result<Answer>;

    fn next(&mut self) -> Option<Result<Answer>> {
        while !self.has_ended {
            let error = match self.advance() {
                Progress::Working => continue,
                Progress::Answer(answer) => return Some(Ok(answer)),
                Progress::Error(error) => Some(error),
                Progress::Done(Stop::CutShort(cutoff)) => Some(cutoff.into()),
                Progress::Done(_) => None,
            };
            self.has_ended = true;
            return error.map(Err);
        }
        None
    }
}
