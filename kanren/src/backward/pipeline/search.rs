//! The lazy, parallel search for minimal candidates, one size at a time.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::minimality::is_minimal;
use super::witnesses::{Event, MinimalWitnesses, Options, WitnessSource};
use super::{Batch, Candidate, Check, Proposer, Shard, SharedBudget};
use crate::error::{Diagnostic, Error, Result};
use crate::limits::{Cutoff, Limits, Stop};

/// The estimated bytes for each unit of a candidate's size.
const BYTES_PER_UNIT: usize = 48;

struct MinimalSearch<P: Proposer, K, W> {
    proposer: P,
    check: K,
    build_witness: fn(P::Candidate, &mut K, &Limits) -> Result<W>,
    options: Options,
    budget: SharedBudget,
    size: usize,
    /// The unexplored batches of the current size, or `None` before it is planned.
    batches: Option<VecDeque<Batch<P::Partition>>>,
    /// The canonical candidates of the current size that have been tested.
    seen: Mutex<FxHashSet<P::Candidate>>,
    result_count: usize,
    queue: VecDeque<Result<Event<P::Candidate>>>,
    stop: Option<Stop>,
    /// The proposer's first warning, as of the last finished size.
    warning: Option<Diagnostic>,
}

impl<W: 'static> MinimalWitnesses<W> {
    /// An enumeration that has not started. `build_witness` converts each result to a witness.
    pub fn new<P: Proposer + 'static, K: Check<P::Candidate> + 'static>(
        proposer: P,
        check: K,
        options: Options,
        build_witness: fn(P::Candidate, &mut K, &Limits) -> Result<W>,
    ) -> Self {
        let search = MinimalSearch {
            warning: proposer.get_warning(),
            proposer,
            check,
            build_witness,
            budget: SharedBudget::new(options.limits.clone()),
            options,
            size: 0,
            batches: None,
            seen: Mutex::default(),
            result_count: 0,
            queue: VecDeque::new(),
            stop: None,
        };
        Self { source: Box::new(search) }
    }
}

impl<P: Proposer, K: Check<P::Candidate>, W> MinimalSearch<P, K, W> {
    fn plan_size(&mut self) -> Result<()> {
        if self.options.max_size.is_some_and(|max_size| self.size > max_size) {
            return self.finish_search(Stop::Enough);
        }
        self.budget.charge_steps(1)?;
        let Some(mut batches) = self.proposer.plan_partitions(self.size, &self.budget)? else {
            return self.finish_search(Stop::Exhausted);
        };
        let mut is_owned = (0..).map(|index| self.options.shard.owns_partition(index));
        batches.iter_mut().for_each(|batch| batch.retain(|_| is_owned.next() == Some(true)));
        self.batches = Some(batches.into());
        Ok(())
    }

    fn explore_batch(&mut self, batch: &[P::Partition]) -> Result<()> {
        let results = Mutex::new(Vec::new());
        let Self { proposer, check, options: Options { shard, .. }, budget, .. } = &*self;
        let is_in_shard = |candidate: &P::Candidate| -> Result<bool> {
            let is_owned = |index| shard.owns_partition(index);
            Ok(*shard == Shard::WHOLE
                || proposer.find_owning_partition(candidate, budget)?.is_none_or(is_owned))
        };
        let explore_partition = |check: &mut K, partition: &P::Partition| {
            proposer.propose_candidates(partition, budget, &mut |candidate| {
                let candidate = candidate.into_canonical();
                if !lock(&self.seen).insert(candidate.clone()) {
                    return Ok(());
                }
                let bytes = size_of::<P::Candidate>() + self.size * BYTES_PER_UNIT;
                budget.charge_memory(bytes);
                proposer.instantiate_candidate(candidate, budget, &mut |instance| {
                    if is_minimal(&instance, check, budget)?
                        && check.should_emit(&instance, budget)?
                        && is_in_shard(&instance)?
                    {
                        budget.charge_memory(bytes);
                        lock(&results).push(instance);
                    }
                    Ok(())
                })
            })
        };
        let outcome = match batch {
            // Starting the thread pool would take longer than searching most small sizes.
            [partition] => explore_partition(&mut check.clone(), partition),
            _ => batch.par_iter().try_for_each_init(|| check.clone(), explore_partition),
        };
        let mut results = std::mem::take(&mut *lock(&results));
        results.sort_unstable();
        self.result_count += results.len();
        self.queue.extend(results.into_iter().map(|result| Ok(Event::Found(result))));
        outcome
    }

    fn finish_size(&mut self) -> Result<()> {
        let count = std::mem::take(&mut self.result_count);
        self.warning = self.warning.take().or_else(|| self.proposer.get_warning());
        let is_complete = self.warning.is_none();
        self.queue.push_back(Ok(Event::SizeFinished { size: self.size, count, is_complete }));
        (self.size, self.batches) = (self.size + 1, None);
        lock(&self.seen).clear();
        self.budget.release_memory();
        Ok(())
    }

    fn finish_search(&mut self, stop: Stop) -> Result<()> {
        self.stop = Some(stop);
        Ok(self.warning.is_none().ok_or(Cutoff::Incomplete)?)
    }

    fn abort_search(&mut self, error: Error) {
        self.stop = Some(error.to_stop());
        self.queue.push_back(Err(error));
    }
}

impl<P: Proposer, K: Check<P::Candidate>, W> WitnessSource<W> for MinimalSearch<P, K, W> {
    fn next_event(&mut self) -> Option<Result<Event<W>>> {
        if let (None, Err(error)) = (self.stop(), self.budget.check_interrupt()) {
            self.queue.clear();
            self.abort_search(error);
        }
        while self.queue.is_empty() && self.stop.is_none() {
            let outcome = match self.batches.as_mut().map(VecDeque::pop_front) {
                None => self.plan_size(),
                Some(Some(batch)) => self.explore_batch(&batch),
                Some(None) => self.finish_size(),
            };
            outcome.unwrap_or_else(|error| self.abort_search(error));
        }
        Some(self.queue.pop_front()?.and_then(|event| match event {
            Event::Found(candidate) => {
                // Results that were found before a step or time limit are still emitted.
                let limits = Limits { memory: self.options.limits.memory, ..Limits::default() };
                (self.build_witness)(candidate, &mut self.check, &limits).map(Event::Found)
            }
            Event::SizeFinished { size, count, is_complete } => {
                Ok(Event::SizeFinished { size, count, is_complete })
            }
        }))
    }

    fn stop(&self) -> Option<Stop> {
        self.stop.filter(|_| self.queue.is_empty())
    }

    fn get_warning(&self) -> Option<&Diagnostic> {
        self.warning.as_ref()
    }

    fn count_steps(&self) -> u64 {
        self.budget.step_count()
    }
}

/// Ignores poisoning, because rayon propagates another thread's panic to the caller.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
