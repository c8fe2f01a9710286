//! The order of a query's programs: round-robin by error code, so that the first few show different
//! codes. The first round starts with a textbook example for each code that has one.

use std::collections::{BTreeMap, VecDeque};

use kanren::backward::pipeline::MinimalWitnesses;
use kanren::{Error, Limits, Result};

use crate::program::{Code, Event, Example, MinimalFunctions, Options, Question, Witness};

/// Each of rustc's codes has a program of at most this size.
const SIZE_WITH_EVERY_CODE: usize = 3;

/// Yields each minimal program of a question once.
pub(super) struct ProgramOrder {
    question: Question,
    limits: Limits,
    examples: MinimalWitnesses<Example>,
    /// The source of the example that was given for each code.
    example_sources: BTreeMap<Vec<Code>, String>,
    /// It starts when the examples are exhausted.
    round_robin: Option<RoundRobin>,
}

impl ProgramOrder {
    pub fn new(question: Question, limits: Limits) -> Result<ProgramOrder> {
        let examples = question.find_examples(limits.clone())?;
        let (example_sources, round_robin) = Default::default();
        Ok(ProgramOrder { question, limits, examples, example_sources, round_robin })
    }

    pub fn count_steps(&self) -> u64 {
        let later_steps = self.round_robin.as_ref().map(|rest| rest.functions.step_count());
        self.examples.step_count() + later_steps.unwrap_or(0)
    }

    /// A program that is not an example has no labels.
    pub fn find_next(&mut self) -> Result<Option<Example>> {
        if let Some(example) = self.find_next_example()? {
            return Ok(Some(example));
        }
        let step_count = self.count_steps();
        let round_robin = match &mut self.round_robin {
            Some(round_robin) => round_robin,
            None => {
                let steps = self.limits.steps.map(|limit| limit.saturating_sub(step_count));
                let limits = Limits { steps, ..self.limits.clone() };
                let functions = self.question.minimal(Options { limits, ..Options::default() })?;
                self.round_robin.insert(RoundRobin::new(functions))
            }
        };
        let witness = round_robin.find_next(&self.example_sources).transpose()?;
        Ok(witness.map(|witness| Example { witness, labels: Vec::new() }))
    }

    fn find_next_example(&mut self) -> Result<Option<Example>> {
        while let Some(event) = self.examples.next().transpose()? {
            if let Event::Found(example) = event
                && !self.example_sources.contains_key(&example.witness.codes())
            {
                self.example_sources.insert(example.witness.codes(), example.witness.source());
                return Ok(Some(example));
            }
        }
        Ok(None)
    }
}

struct RoundRobin {
    functions: MinimalFunctions,
    /// For each code, its programs and their sequence numbers, smallest first.
    queues: BTreeMap<Vec<Code>, VecDeque<(usize, Witness)>>,
    round: VecDeque<(usize, Witness)>,
    round_count: usize,
    current_size: usize,
    found_count: usize,
    /// Reported after the programs that were found before it.
    error: Option<Error>,
}

impl RoundRobin {
    fn new(functions: MinimalFunctions) -> RoundRobin {
        let (queues, round, round_count, current_size, found_count, error) = Default::default();
        RoundRobin { functions, queues, round, round_count, current_size, found_count, error }
    }

    /// Omits the `example_sources`, and leaves their codes out of the first round.
    fn find_next(
        &mut self,
        example_sources: &BTreeMap<Vec<Code>, String>,
    ) -> Option<Result<Witness>> {
        while self.round.is_empty() {
            self.fill_queues(example_sources);
            if self.queues.is_empty() {
                return self.error.take().map(Err);
            }
            let queues = self.queues.iter_mut();
            let queues = queues
                .filter(|(codes, _)| self.round_count > 0 || !example_sources.contains_key(*codes));
            self.round.extend(queues.filter_map(|(_, queue)| queue.pop_front()));
            self.round.make_contiguous().sort_by_key(|&(sequence_number, _)| sequence_number);
            self.queues.retain(|_, queue| !queue.is_empty());
            self.round_count += 1;
        }
        self.round.pop_front().map(|(_, witness)| Ok(witness))
    }

    fn fill_queues(&mut self, example_sources: &BTreeMap<Vec<Code>, String>) {
        while (self.current_size <= SIZE_WITH_EVERY_CODE || self.queues.is_empty())
            && let Some(event) = self.functions.next()
        {
            match event {
                Ok(Event::Found(witness)) => {
                    let codes = witness.codes();
                    if example_sources.get(&codes).is_none_or(|given| *given != witness.source()) {
                        self.found_count += 1;
                        self.queues
                            .entry(codes)
                            .or_default()
                            .push_back((self.found_count, witness));
                    }
                }
                Ok(Event::SizeFinished { size, .. }) => self.current_size = size + 1,
                Err(error) => self.error = Some(error),
            }
        }
    }
}
