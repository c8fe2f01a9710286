//! Evaluates the declared relations of a query bottom-up, and top-down too if they may be infinite.
//!
//! Whether a recursion that builds terms or counts will end is undecidable. So while one lasts, the
//! evaluation takes turns with a tabled search of the query, and the first to finish answers it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::search::QuerySearch;
use super::tables::TableEvaluation;
use crate::answer::Answer;
use crate::error::{Error, Result};
use crate::facts::Inputs;
use crate::fixpoint::RuleStats;
use crate::fixpoint::rewrite::prepare_top_down;
use crate::ir::Query;
use crate::limits::Cutoff;
use crate::program::Program;
use crate::search::{DriverOptions, FactTables, ReachableRelations, SearchOutcome};
use crate::term::Term;

/// The top-down steps that take about as long as one slice of the evaluation.
const STEPS_PER_SLICE: u64 = 2048;
/// An evaluation that is likely to be finite gets this many times as long as the search.
const FINITE_RATIO: u64 = 64;
/// The search then starts after this many slices, and one more for each `ROWS_PER_SLICE` rows that
/// it may have to load again.
const MIN_START_SLICE: u64 = 16;
const ROWS_PER_SLICE: u64 = 128;
/// After an error of the evaluation, such as an overflow, the search has this many steps to finish.
const STEPS_AFTER_ERROR: u64 = 1 << 20;

enum Phase<'a> {
    /// Any search is the top-down one.
    Evaluating(Box<TableEvaluation<'a>>),
    /// The evaluation has raised this error, which stands unless the search finishes by this step.
    Failed(Error, u64),
    /// The top-down search has been left alone, or has found all answers.
    TopDown { is_exhausted: bool },
    /// The search reads the complete tables.
    BottomUp,
}

pub(super) struct HybridEvaluation<'a> {
    pub rule_stats: Vec<RuleStats>,
    phase: Phase<'a>,
    program: Program,
    query: Query,
    options: DriverOptions,
    inputs: &'a dyn Inputs,
    slice_count: u64,
    /// The program for the top-down search, and the slice after which that starts.
    top_down: Option<(Program, u64)>,
    is_likely_finite: bool,
    /// A committed choice could keep different answers in the two searches.
    is_impure: bool,
    /// The top-down answers that are reported only if that search answers the query.
    withheld: VecDeque<Answer>,
    /// How often each top-down answer has been reported, less its repeats over the complete tables.
    surplus_counts: FxHashMap<Answer, u64>,
    answer_count: usize,
    answer_bytes: usize,
}

impl<'a> HybridEvaluation<'a> {
    pub fn new(
        program: &Program,
        query: &Query,
        options: DriverOptions,
        evaluation: TableEvaluation<'a>,
    ) -> HybridEvaluation<'a> {
        HybridEvaluation {
            rule_stats: Vec::new(),
            is_impure: evaluation.reachable.has_committed_choice,
            inputs: evaluation.inputs,
            phase: Phase::Evaluating(Box::new(evaluation)),
            program: program.clone(),
            query: query.clone(),
            options,
            slice_count: 0,
            top_down: None,
            is_likely_finite: false,
            withheld: VecDeque::new(),
            surplus_counts: FxHashMap::default(),
            answer_count: 0,
            answer_bytes: 0,
        }
    }

    /// Evaluates until the tables are complete, or a stratum seems to be infinite.
    pub fn start(&mut self, search: &mut QuerySearch) -> Result<()> {
        self.run_evaluation(search)?;
        while let Phase::Failed(..) = self.phase {
            self.run_top_down(search)?;
        }
        Ok(())
    }

    /// Works for some microseconds. It returns `None` if only `search` is left to advance.
    pub fn advance(&mut self, search: &mut QuerySearch) -> Result<Option<SearchOutcome>> {
        let outcome = match &mut self.phase {
            Phase::BottomUp => return Ok(None),
            Phase::TopDown { is_exhausted } => {
                let end = is_exhausted.then_some(SearchOutcome::Exhausted);
                return Ok(self.withheld.pop_front().map(SearchOutcome::Answer).or(end));
            }
            Phase::Failed(..) => self.run_top_down(search)?,
            Phase::Evaluating(evaluation) => {
                let ratio = if self.is_likely_finite { FINITE_RATIO } else { 1 };
                let is_search_due =
                    search.count_own_steps() * ratio < self.slice_count * STEPS_PER_SLICE;
                let other_bytes = self.answer_bytes + evaluation.get_tables().get_memory_usage();
                match search
                    .current
                    .as_ref()
                    .map(|(_, portfolio)| portfolio.get_stats().peak_memory)
                {
                    Some(bytes) if bytes + other_bytes > search.limits.memory => {
                        match self.is_likely_finite {
                            true => search.drop_current(),
                            false => self.set_phase(Phase::TopDown { is_exhausted: false }),
                        }
                    }
                    Some(_) if is_search_due => return self.run_top_down(search).map(Some),
                    _ => self.run_evaluation(search)?,
                }
                SearchOutcome::Working
            }
        };
        Ok(Some(outcome))
    }

    /// Whether the top-down search has already reported this occurrence of `answer`.
    #[inline]
    pub fn is_repeat(&mut self, answer: &Answer) -> bool {
        let may_repeat = matches!(self.phase, Phase::BottomUp) && !self.surplus_counts.is_empty();
        let count = may_repeat.then(|| self.surplus_counts.get_mut(answer)).flatten();
        count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }

    /// Brings `rule_stats` up to date.
    pub fn update_stats(&mut self) {
        if let Phase::Evaluating(evaluation) = &mut self.phase {
            self.rule_stats = evaluation.collect_rule_stats();
        }
    }

    fn set_phase(&mut self, phase: Phase<'a>) {
        self.update_stats();
        self.phase = phase;
    }

    fn run_evaluation(&mut self, search: &mut QuerySearch) -> Result<()> {
        let Phase::Evaluating(evaluation) = &mut self.phase else { return Ok(()) };
        let error = match evaluation.advance(search) {
            Ok(Some(tables)) => return self.start_bottom_up(search, &tables),
            Ok(None) => None,
            Err(error @ (Error::CutShort(Cutoff::Memory) | Error::Invalid(_)))
                if evaluation.get_tables().is_in_growing_stratum() =>
            {
                Some(error)
            }
            Err(error) => return Err(error),
        };
        if self.slice_count == 0 {
            let roots: Vec<_> = evaluation.reachable.materialized.keys().copied().collect();
            let top_down = prepare_top_down(&self.program, &roots)?;
            let start =
                MIN_START_SLICE + evaluation.get_tables().count_stored_rows() / ROWS_PER_SLICE;
            self.is_likely_finite = top_down.is_likely_finite;
            self.top_down = Some((top_down.program, if self.is_likely_finite { start } else { 0 }));
        }
        self.slice_count += 1;
        match &error {
            Some(Error::CutShort(_)) => self.set_phase(Phase::TopDown { is_exhausted: false }),
            Some(error) => self.set_phase(Phase::Failed(
                error.clone(),
                search.count_own_steps() + STEPS_AFTER_ERROR,
            )),
            None => {}
        }
        if let Some((program, _)) =
            self.top_down.take_if(|(_, start)| error.is_some() || *start < self.slice_count)
        {
            // Either the evaluation raises such an error too, or the query does not depend on it.
            _ = self.start_top_down(&program, search);
        }
        error.filter(|_| search.current.is_none()).map_or(Ok(()), Err)
    }

    fn start_bottom_up(&mut self, search: &mut QuerySearch, tables: &FactTables) -> Result<()> {
        self.update_stats();
        let Phase::Evaluating(evaluation) = std::mem::replace(&mut self.phase, Phase::BottomUp)
        else {
            return Ok(());
        };
        search.start(
            &self.program,
            &self.query,
            self.options.clone(),
            evaluation.into_reachable(),
            tables,
        )
    }

    /// It does not start if an input or a negation needs an evaluation that may be infinite.
    fn start_top_down(&self, program: &Program, search: &mut QuerySearch) -> Result<()> {
        let mut reachable = ReachableRelations::new(program, &self.query, true, &search.limits)?;
        let mut tables = FactTables::default();
        if !reachable.materialized.is_empty() {
            let mut evaluation =
                TableEvaluation::new(&self.program, reachable, self.inputs, &search.limits)?;
            let Some(loaded) = evaluation.advance(search)? else { return Ok(()) };
            (reachable, tables) = (evaluation.into_reachable(), loaded);
        }
        let options = DriverOptions { is_observed: false, ..self.options.clone() };
        search.start(program, &self.query, options, reachable, &tables)
    }

    fn run_top_down(&mut self, search: &mut QuerySearch) -> Result<SearchOutcome> {
        match (search.advance(None), &self.phase) {
            (Ok(SearchOutcome::Exhausted), _) => {
                self.set_phase(Phase::TopDown { is_exhausted: true })
            }
            (Err(error @ Error::CutShort(Cutoff::Interrupted)), _) => return Err(error),
            (result, Phase::Failed(error, end_step))
                if result.is_err()
                    || search.count_own_steps() >= *end_step
                    || self.answer_bytes > search.limits.memory =>
            {
                return Err(error.clone());
            }
            (Ok(SearchOutcome::Answer(answer)), _) => return Ok(self.record_answer(answer)),
            (Ok(SearchOutcome::Working), _) => {}
            (Err(error @ Error::CutShort(Cutoff::Steps | Cutoff::Time)), _) => return Err(error),
            (Err(_), _) => search.drop_current(),
        }
        Ok(SearchOutcome::Working)
    }

    fn record_answer(&mut self, answer: Answer) -> SearchOutcome {
        self.answer_bytes += 2 * size_of::<Answer>()
            + answer.values.iter().map(Term::estimate_memory).sum::<usize>();
        self.answer_count += 1;
        let is_withheld = self.is_impure || matches!(self.phase, Phase::Failed(..));
        if self.query.count == Some(self.answer_count) {
            self.set_phase(Phase::TopDown { is_exhausted: false });
        }
        if is_withheld {
            self.withheld.push_back(answer);
            return SearchOutcome::Working;
        }
        *self.surplus_counts.entry(answer.clone()).or_default() += 1;
        SearchOutcome::Answer(answer)
    }
}
