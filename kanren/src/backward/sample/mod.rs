//! Rejection sampling of fact sets of a given size that derive the goal, or miss it by one fact.

mod builder;
mod integers;
mod prover;

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use self::builder::{FreshRates, SampleBuilder};
use self::integers::SolvedIntegers;
use self::prover::RandomProver;
use super::earley::adorned::AdornedProgram;
use super::fact_set::FactSet;
use super::model::ModelEvaluator;
use super::pipeline::{Candidate, Shard, SharedBudget, Shrinker};
use super::question::Question;
use super::symbolic::SymbolicPlan;
use super::witness::{NamedFact, Witness};
use crate::error::{Diagnostic, Error, Result};
use crate::limits::{Cutoff, Limits};

/// The number of random proofs that are tried for one sample.
const MAX_ATTEMPTS: usize = 20_000;

/// After this many failures, [`FreshRates::DEFAULT`] is assumed not to suit the rules.
const MAX_DEFAULT_RATE_ATTEMPTS: usize = 8;

/// The estimated time in the integer solver after which no further proof is tried.
const MAX_SOLVER_NANOSECONDS: u64 = 1 << 33;

/// The maximum number of facts whose integers are solved for, unless no proof is as small.
const MAX_SOLVED_SIZE: usize = 64;

/// Random integers can keep a recursion from ending, so an attempt stops at about this many rows.
const MAX_ROWS_PER_FACT: u64 = 1000;

/// The approximate number of facts that the threads generate before any is emitted.
const FACTS_PER_BATCH: usize = 20_000;

/// The kind of sample to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It derives the goal.
    Hit,
    /// It does not derive the goal, but would with one fact added or removed.
    NearMiss,
}

/// The reason that a near miss does not derive the goal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    /// It would with this fact added.
    Lacks(NamedFact),
    /// It would with this fact removed.
    BlockedBy(NamedFact),
}

/// A random fact set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The facts, with the goal's rows.
    pub witness: Witness,
    /// The deciding fact, if it is a near miss.
    pub miss: Option<Miss>,
}

/// Draws random fact sets: a random proof of the goal, padded with random facts over its atoms and
/// fresh ones. Each is checked by forward evaluation. They are neither minimal nor uniform.
#[derive(Clone)]
pub struct Sampler {
    prover: Arc<RandomProver>,
    symbolic_plan: Option<Arc<SymbolicPlan>>,
    evaluator: ModelEvaluator,
    budget: Arc<SharedBudget>,
}

impl Question {
    /// A source of random answers to the question.
    ///
    /// # Errors
    /// As [`Question::minimal`].
    pub fn sampler(&self, limits: Limits) -> Result<Sampler> {
        let evaluator = ModelEvaluator::new(self.build_theory()?.into());
        let prover = RandomProver::new(&evaluator.theory).into();
        let theory = &evaluator.theory;
        let symbolic_plan = theory.universe.integer_sort.map(|_| SymbolicPlan::new(theory).into());
        Ok(Sampler { prover, symbolic_plan, evaluator, budget: SharedBudget::new(limits).into() })
    }
}

impl Sampler {
    /// The maximum number of facts in a sample.
    pub const MAX_SIZE: usize = 100_000;

    /// The number of input subgoals in the smallest proof of the goal. Smaller samples are rare or
    /// impossible.
    pub fn get_min_size(&self) -> usize {
        self.prover.get_min_cost(AdornedProgram::GOAL).unwrap_or(usize::MAX)
    }

    /// A set of exactly `size` facts, determined by `seed`.
    ///
    /// # Errors
    /// Fails if `size` exceeds [`Sampler::MAX_SIZE`], if no attempt gives a sample of that `kind`,
    /// or if an evaluation raises an error or reaches a limit.
    pub fn sample(&mut self, kind: Kind, size: usize, seed: u64) -> Result<Sample> {
        if size > Sampler::MAX_SIZE {
            let message = format!("a sample has at most {} facts", Sampler::MAX_SIZE);
            return Err(Diagnostic::new(message).into());
        }
        let (rng, theory) = (&mut Rng::with_seed(seed), Arc::clone(&self.evaluator.theory));
        let (mut attempt_count, mut solver_nanoseconds) = (0, 0);
        while attempt_count < MAX_ATTEMPTS && solver_nanoseconds < MAX_SOLVER_NANOSECONDS {
            self.budget.charge_steps(1)?;
            let is_early = attempt_count < MAX_DEFAULT_RATE_ATTEMPTS;
            attempt_count += 1;
            let rates = if is_early { FreshRates::DEFAULT } else { FreshRates::draw_random(rng) };
            let mut builder = SampleBuilder::new(&theory, rates, rng);
            let is_near_miss = usize::from(kind == Kind::NearMiss);
            let (mut proof_size, mut limits) = (size + is_near_miss, self.budget.limits().clone());
            if self.symbolic_plan.is_some() {
                proof_size = proof_size.min(MAX_SOLVED_SIZE.max(self.get_min_size()));
                limits.steps = Some(MAX_ROWS_PER_FACT * (size + 20 + attempt_count) as u64);
            }
            if self.prover.prove_goal(&mut builder, proof_size).is_none() {
                continue;
            }
            let mut solved = None;
            if let Some(plan) = &self.symbolic_plan {
                // The proof lacks the facts that a negation needs, which the padding may supply.
                if !is_early && theory.has_double_negation() {
                    builder
                        .add_random_facts(size.saturating_sub(is_near_miss).min(MAX_SOLVED_SIZE));
                }
                solved = SolvedIntegers::solve_facts(
                    &mut builder,
                    plan,
                    &mut solver_nanoseconds,
                    &self.budget,
                )?;
                if solved.is_none() {
                    continue;
                }
            }
            match self.finish_sample(builder, solved, kind, size, &limits) {
                Ok(Some(sample)) => return Ok(sample),
                Err(Error::CutShort(Cutoff::Steps)) if self.symbolic_plan.is_some() => {}
                outcome => drop(outcome?),
            }
        }
        let expected = if kind == Kind::Hit { "derives the goal" } else { "is a near miss" };
        let message = format!("none of {attempt_count} random sets of {size} facts {expected}");
        Err(Diagnostic::new(message).help("try another size, or list the minimal sets").into())
    }

    /// An endless stream of samples that cycles through `kinds` and uses every core. Its order
    /// depends only on `seed`, and each shard draws different samples.
    pub fn samples(
        self,
        kinds: &'static [Kind],
        size: usize,
        seed: u64,
        shard: Shard,
    ) -> impl Iterator<Item = Result<Sample>> + use<> {
        let (mut rng, budget) = (Rng::with_seed(seed), Arc::clone(&self.budget));
        let mut jobs =
            kinds.iter().cycle().map(move |&kind| (kind, shard.derive_seed(rng.u64(..))));
        let max_length = (FACTS_PER_BATCH / size.max(1)).max(rayon::current_num_threads());
        let lengths = std::iter::successors(Some(1), move |last| Some(max_length.min(last * 4)));
        let batches = lengths.map_while(move |length| {
            let batch: Vec<_> = jobs.by_ref().take(length).collect();
            let draw = |sampler: &mut Sampler, &(kind, seed): &_| sampler.sample(kind, size, seed);
            let samples = batch.par_iter().with_min_len(length / 8).map_init(|| self.clone(), draw);
            (!batch.is_empty()).then(|| samples.collect::<Vec<_>>())
        });
        let samples = batches.flatten().map(move |sample| budget.check_interrupt().and(sample));
        samples.take_while_inclusive(Result::is_ok)
    }

    /// Shrinks `hit`, one of this sampler's samples, to a minimal set.
    #[doc(hidden)]
    pub fn build_shrinker(
        &self,
        hit: &Witness,
    ) -> Shrinker<'static, impl Candidate + use<>, Witness> {
        let (mut evaluator, budget) = (self.evaluator.clone(), Arc::clone(&self.budget));
        Shrinker::new(hit.set.clone(), move |set| {
            let witness = evaluator.build_witness(set.clone(), budget.limits())?;
            Ok((!witness.rows().is_empty()).then_some(witness))
        })
    }

    /// Pads the proof in `builder` to `size` facts, and checks that the result is of this `kind`.
    fn finish_sample(
        &mut self,
        mut builder: SampleBuilder,
        solved: Option<SolvedIntegers>,
        kind: Kind,
        size: usize,
        limits: &Limits,
    ) -> Result<Option<Sample>> {
        // The fact that the near miss has or lacks, and the size of the set that derives the goal.
        let (deciding_fact, hit_size) = if kind == Kind::Hit {
            (None, size)
        } else if let Some(fact) = builder.draw_blocking_fact().filter(|_| size > 0) {
            (Some(fact), size - 1)
        } else {
            let Some(fact) = builder.draw_proof_fact() else { return Ok(None) };
            (Some(fact), size + 1)
        };
        let Some(mut hit) = builder.pad_to_size(hit_size) else { return Ok(None) };
        hit.valuation = solved.and_then(|solved| solved.complete_valuation(&mut builder));
        let Some(fact) = deciding_fact else {
            let witness = self.evaluator.build_witness(hit, limits)?;
            return Ok((!witness.rows().is_empty()).then_some(Sample { witness, miss: None }));
        };
        let named = NamedFact::from_member(&fact, &hit, builder.theory);
        let (mut near, miss): (FactSet, _) = if hit_size < size {
            (hit.iter().chain([&fact]).cloned().collect(), Miss::BlockedBy(named))
        } else {
            (hit.iter().filter(|other| **other != fact).cloned().collect(), Miss::Lacks(named))
        };
        near.valuation = hit.valuation.clone();
        let mut derives_goal = |set| self.evaluator.derives_goal(set, limits);
        let is_near = !derives_goal(&near)? && derives_goal(&hit)?;
        let miss = Some(miss);
        Ok(is_near.then(|| Sample { witness: self.evaluator.decode_witness(near, vec![]), miss }))
    }
}
