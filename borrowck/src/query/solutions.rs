//! One iterator over the solutions of a query, in any direction.

use std::sync::Arc;

use kanren::backward::{Event, MinimalSets, Options};
use kanren::ir::Query;
use kanren::{Cutoff, Diagnostic, Limits, Result, Run, Stop};

use super::direction::{Database, Direction};
use super::program_order::ProgramOrder;
use super::solution::{Assumption, Solution};
use crate::{generate, program};

/// The solutions of a query, computed on demand. Fact sets come smallest first, and programs
/// round-robin by error code, textbook examples first. If the search is cut short, the last item is
/// [`Error::CutShort`](kanren::Error::CutShort).
pub struct Solutions<'a> {
    source: SolutionSource<'a>,
    query: Arc<Query>,
    remaining_count: usize,
    stop: Option<Stop>,
}

enum SolutionSource<'a> {
    Forward(Box<Run<'a>>),
    Facts(Box<MinimalSets>),
    Programs(Box<ProgramOrder>),
    /// Over a prelude, a size has too many programs to sort them by code.
    Functions(program::MinimalFunctions),
}

impl<'a> Direction<'a> {
    /// Starts `query` in this direction.
    ///
    /// # Errors
    /// Fails if the rules cannot run in this direction, or if the data is invalid or missing.
    pub fn solve(&self, query: &Query, limits: Limits) -> Result<Solutions<'a>> {
        let source = match self {
            Direction::Forward(Database { program, inputs }) => {
                let options = kanren::Options { limits, inputs: *inputs, ..Default::default() };
                SolutionSource::Forward(program.run(query, options)?.into())
            }
            Direction::Facts(Database { program, inputs }) => {
                let question =
                    generate::build_extension_question(program, query, *inputs, &limits)?;
                let question = match query.count {
                    Some(count) => question.with_max_instances(count),
                    None => question,
                };
                let options = Options { limits, ..Options::default() };
                SolutionSource::Facts(question.minimal(options)?.into())
            }
            Direction::Programs(rules, Some(prelude)) => {
                let question = program::Question::query(rules, query)?.with_prelude(prelude)?;
                SolutionSource::Functions(
                    question.minimal(Options { limits, ..Options::default() })?,
                )
            }
            Direction::Programs(rules, None) => {
                let question = program::Question::query(rules, query)?;
                SolutionSource::Programs(ProgramOrder::new(question, limits)?.into())
            }
        };
        let remaining_count = query.count.unwrap_or(usize::MAX);
        Ok(Solutions { source, query: query.clone().into(), remaining_count, stop: None })
    }
}

impl Solutions<'_> {
    /// Why the search stopped, once the iterator has ended.
    pub fn stop(&self) -> Option<Stop> {
        self.stop
    }

    /// Why some fact sets may be missing, as far as is known yet. The last item is then
    /// [`Cutoff::Incomplete`], even after `run N` has its solutions: a smaller one may exist.
    pub fn get_incompleteness_warning(&self) -> Option<&Diagnostic> {
        if let SolutionSource::Facts(sets) = &self.source {
            sets.incompleteness_warning()
        } else {
            None
        }
    }

    /// The number of steps taken so far.
    pub fn get_step_count(&self) -> u64 {
        match &self.source {
            SolutionSource::Forward(run) => run.stats().steps,
            SolutionSource::Facts(sets) => sets.step_count(),
            SolutionSource::Programs(programs) => programs.count_steps(),
            SolutionSource::Functions(functions) => functions.step_count(),
        }
    }

    /// Ends the search as if `run N` had all its solutions.
    pub fn cancel(&mut self) {
        self.remaining_count = 0;
    }

    fn find_next(&mut self) -> Result<Option<Solution>> {
        while self.remaining_count > 0 {
            let mut labels = Vec::new();
            let (answer, assumption) = match &mut self.source {
                SolutionSource::Forward(run) => match run.next().transpose()? {
                    None => return Ok(None),
                    answer => (answer, None),
                },
                SolutionSource::Facts(sets) => {
                    let Some(event) = sets.next().transpose()? else { return Ok(None) };
                    let Event::Found(witness) = event else { continue };
                    let answer = witness.answers().next();
                    (answer, Some(Assumption::Facts(witness)))
                }
                SolutionSource::Functions(functions) => {
                    let Some(event) = functions.next().transpose()? else { return Ok(None) };
                    let Event::Found(witness) = event else { continue };
                    let answer = witness.answers().next();
                    (answer, Some(Assumption::Program(witness)))
                }
                SolutionSource::Programs(programs) => {
                    let Some(example) = programs.find_next()? else { return Ok(None) };
                    let answer = example.witness.answers().next();
                    labels = example.labels;
                    (answer, Some(Assumption::Program(example.witness)))
                }
            };
            if let Some(answer) = answer {
                self.remaining_count -= 1;
                return Ok(Some(Solution {
                    answer,
                    assumption,
                    labels,
                    query: self.query.clone(),
                }));
            }
        }
        self.get_incompleteness_warning().map_or(Ok(None), |_| Err(Cutoff::Incomplete.into()))
    }
}

impl Iterator for Solutions<'_> {
    type Item = Result<Solution>;

    fn next(&mut self) -> Option<Result<Solution>> {
        let item = if self.stop.is_none() { self.find_next().transpose() } else { return None };
        self.stop = match &item {
            Some(Ok(_)) => None,
            Some(Err(error)) => Some(error.to_stop()),
            None => Some(if self.remaining_count == 0 { Stop::Enough } else { Stop::Exhausted }),
        };
        item
    }
}
