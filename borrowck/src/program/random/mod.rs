//! Random functions on the boundary between accepted and rejected, most of whose statements are needed.
//!
//! A mutation fuzzer keeps a [`corpus`] of small failing functions for each code. Each [`entry`] has
//! a near miss, and the sites at which the rules have shown that it can [`grow`]: by def-use
//! [`chains`] that its values must pass through, and by control flow around them.

mod chains;
mod corpus;
mod entry;
mod grow;
#[cfg(feature = "proptest")]
mod pool;
mod stream;
mod worker;

use fastrand::Rng;
use itertools::Itertools;
use kanren::backward::Shard;
use kanren::{Diagnostic, Limits, Result};

#[cfg(feature = "proptest")]
pub(super) use self::pool::SamplePool;
use self::stream::SampleStream;
use self::worker::Sampler;
use super::{Question, Sample};
use crate::language::Function;

impl Question {
    /// An infinite stream of random functions of `size`. It depends only on `seed` and `shard`.
    ///
    /// The codes are drawn evenly. A function repeats only after the search has run out of new ones.
    ///
    /// ```
    /// use borrowck::program::Question;
    /// use borrowck::rules::RuleSet;
    /// use kanren::{Limits, backward::Shard};
    ///
    /// let question = Question::errors(&RuleSet::Polonius.program()?)?;
    /// let sample = question.samples(12, 7, Shard::WHOLE, Limits::default())?.next().unwrap()?;
    /// assert_eq!((sample.failing.size(), sample.failing.codes().len()), (12, 1));
    /// assert!(sample.near_miss.errors().is_empty());
    /// # Ok::<(), kanren::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `size` is not in `2..=100`, or the rules cannot be compiled. An item is an error, and the
    /// last, if a limit is reached or if no such function is found.
    pub fn samples(
        &self,
        size: usize,
        seed: u64,
        shard: Shard,
        limits: Limits,
    ) -> Result<impl Iterator<Item = Result<Sample>> + use<>> {
        if !(2..=Function::MAX_SIZE).contains(&size) {
            let message = format!("a random function's size is from 2 to {}", Function::MAX_SIZE);
            return Err(Diagnostic::new(message).into());
        }
        let rng = Rng::with_seed(shard.derive_seed(Rng::with_seed(seed).u64(..)));
        let mut stream = SampleStream::new(Sampler::new(self, limits)?, size, rng);
        let rounds = std::iter::repeat_with(move || stream.run_round());
        Ok(rounds.flatten().take_while_inclusive(Result::is_ok))
    }
}
