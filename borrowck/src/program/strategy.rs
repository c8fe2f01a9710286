//! Failing programs for `proptest`.

use std::ops::RangeInclusive;

use kanren::Result;
use proptest::prelude::Rng;

use super::random::SamplePool;
use super::reduce::build_shrinker;
use super::{Question, Witness};
use crate::rules::RuleSet;
use crate::strategy::FailingInputs;

/// Random programs with a loan error under the Polonius rules, of a size in `sizes`.
///
/// ```
/// use proptest::prelude::*;
///
/// proptest!(ProptestConfig::with_cases(8), |(program in borrowck::program::failing_programs(3..=8))| {
///     prop_assert!(program.source().contains('&'));
/// });
/// ```
pub fn failing_programs(sizes: RangeInclusive<usize>) -> FailingPrograms {
    let question = RuleSet::Polonius.program().and_then(|rules| Question::goal(&rules, "error"));
    question
        .and_then(|goal| FailingPrograms::new(&goal, sizes))
        .expect("the built-in rules compile")
}

/// A strategy for programs that answer a [`Question`], each with one error code. Shrinking removes
/// statements and simplifies types, and preserves that code.
pub type FailingPrograms = FailingInputs<Witness>;

impl FailingPrograms {
    /// Random answers to `question`, with a size in `sizes`.
    ///
    /// # Errors
    /// The rules of `question` cannot be compiled for sampling.
    pub fn new(question: &Question, sizes: RangeInclusive<usize>) -> Result<FailingPrograms> {
        let pool = SamplePool::new(question, &sizes)?;
        Ok(FailingInputs::from_sampler(sizes, move |runner| {
            let witness =
                pool.draw_witness(runner.rng().next_u64()).map_err(|error| error.to_string())?;
            let shrinker = build_shrinker(&witness, pool.get_theory());
            Ok((witness, shrinker))
        }))
    }
}
