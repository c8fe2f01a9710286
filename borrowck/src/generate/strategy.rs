//! Failing fact sets for `proptest`.

use std::ops::RangeInclusive;

use kanren::backward::{Kind, Question, Witness};
use kanren::{Limits, Result};
use proptest::prelude::Rng;
use proptest::strategy::{Strategy, ValueTree};

use super::request::errors;
use crate::rules::RuleSet;
use crate::strategy::FailingInputs;

/// Random sets of facts that the Polonius rules reject, with a number of facts in `sizes`.
/// The smallest such set has 3.
///
/// ```
/// use proptest::prelude::*;
///
/// proptest!(|(set in borrowck::generate::failing_facts(5..=30))| {
///     prop_assert!(!set.facts().rows("invalidates").is_empty());
/// });
/// ```
pub fn failing_facts(sizes: RangeInclusive<usize>) -> FailingFacts {
    let question = errors(&RuleSet::Polonius).expect("the built-in rules compile");
    FailingFacts::new(&question, sizes).expect("the built-in rules can be sampled")
}

/// A strategy for fact sets that derive a goal. Shrinking removes one fact at a time.
pub type FailingFacts = FailingInputs<Witness>;

impl FailingFacts {
    /// Random answers to `question`, with a number of facts in `sizes`.
    ///
    /// # Errors
    /// As [`Question::sampler`].
    pub fn new(question: &Question, sizes: RangeInclusive<usize>) -> Result<FailingFacts> {
        let sampler = question.sampler(Limits::default())?;
        Ok(FailingInputs::from_sampler(sizes.clone(), move |runner| {
            let mut sampler = sampler.clone();
            let feasible = sampler.get_min_size().max(*sizes.start())..=*sizes.end();
            if feasible.is_empty() {
                return Err(format!("no failing set has a size in {sizes:?}").into());
            }
            let size = feasible.new_tree(runner)?.current();
            let sample = sampler.sample(Kind::Hit, size, runner.rng().next_u64());
            let witness = sample.map_err(|error| error.to_string())?.witness;
            let shrinker = sampler.build_shrinker(&witness);
            Ok((witness, shrinker))
        }))
    }
}
