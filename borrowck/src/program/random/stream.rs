//! The rounds of an infinite stream of samples. Each extends the corpus, and then grows its entries.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use fastrand::Rng;
use itertools::Itertools;
use kanren::Result;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::corpus::{Corpus, JOBS_PER_ROUND};
use super::worker::{Sampler, Worker};
use crate::program::{Code, Sample};

/// The most statements in all the samples of a round. Most runs request few, so the first are smaller.
const MAX_ROUND_SIZE: usize = 3_000;

/// A code needs more entries after this many attempts in a row without a new sample.
const FAILURE_THRESHOLD: usize = 8;

/// A code without an entry is unlikely to get one late, so it is sought once in this many rounds.
const MISSING_CODE_PERIOD: usize = 4;

/// A code is suspended after this many attempts in a row without a new sample, until it has a new entry.
const MAX_FAILED_ATTEMPTS: usize = 40;

/// A code has this many attempts in a round, and this many more for each sample of the last round.
const ATTEMPTS_PER_SAMPLE: usize = 4;

/// The most hashes of earlier functions that are kept.
const MAX_HASH_COUNT: usize = 1 << 22;

#[derive(Clone, Copy, Default)]
struct CodeProgress {
    sample_count: usize,
    attempt_count: usize,
    /// The attempts since its last sample.
    failure_count: usize,
    /// Its samples in the last round.
    recent_count: usize,
}

pub(super) struct SampleStream {
    sampler: Sampler,
    corpus: Corpus,
    size: usize,
    rng: Rng,
    attempts_per_round: usize,
    progress: BTreeMap<Code, CodeProgress>,
    /// The hash of each function so far.
    hashes: FxHashSet<u64>,
}

impl SampleStream {
    pub fn new(sampler: Sampler, size: usize, rng: Rng) -> SampleStream {
        let (corpus, (progress, hashes)) = (Corpus::new(size..=size), Default::default());
        SampleStream { sampler, corpus, size, rng, attempts_per_round: 4, progress, hashes }
    }

    pub fn run_round(&mut self) -> Vec<Result<Sample>> {
        let codes = match self.extend_corpus().and_then(|()| self.schedule_codes()) {
            Ok(codes) => codes,
            Err(error) => return vec![Err(error)],
        };
        self.attempts_per_round = (2 * self.attempts_per_round).min(MAX_ROUND_SIZE / self.size);
        let jobs = codes.iter().map(|&code| (code, self.rng.fork())).collect_vec().into_par_iter();
        let outcomes: Vec<_> = jobs
            .map(|(code, rng)| self.sampler.run_job(rng, |worker| self.draw_sample(worker, code)))
            .collect();
        let record = |(code, outcome): (_, Result<_>)| {
            outcome.map(|own| self.record_attempt(code, own)).transpose()
        };
        codes.into_iter().zip(outcomes).filter_map(record).collect()
    }

    /// The entries of a code should grow as the square root of its attempts.
    fn extend_corpus(&mut self) -> Result<()> {
        let SampleStream { sampler, corpus, progress, rng, .. } = self;
        let old_counts = progress.keys().map(|&code| corpus.count_entries(code)).collect_vec();
        let expects_new_code = corpus.expects_new_code(sampler);
        let seeks_missing_codes = expects_new_code || rng.usize(..MISSING_CODE_PERIOD) == 0;
        let needs_entries = |code: &Code| match progress.get(code) {
            None => seeks_missing_codes,
            Some(own) => {
                own.failure_count > FAILURE_THRESHOLD
                    || corpus.count_entries(*code) < (2 * own.attempt_count).isqrt()
            }
        };
        let codes = sampler.question.iter_codes().filter(needs_entries).collect_vec();
        // The codes must be known early, if a short run is to have them evenly.
        let factor = if expects_new_code { self.attempts_per_round.div_ceil(8).min(4) } else { 1 };
        corpus.extend(sampler, &codes, JOBS_PER_ROUND * factor, rng)?;
        for ((&code, own), old_count) in progress.iter_mut().zip(old_counts) {
            own.failure_count *= usize::from(corpus.count_entries(code) == old_count);
        }
        Ok(())
    }

    /// The code of each attempt. Those with the fewest samples come first.
    fn schedule_codes(&mut self) -> Result<Vec<Code>> {
        self.corpus
            .list_codes()
            .into_iter()
            .for_each(|code| _ = self.progress.entry(code).or_default());
        let is_active = |own: &CodeProgress| own.failure_count < MAX_FAILED_ATTEMPTS;
        if !self.progress.values().any(is_active) || self.hashes.len() > MAX_HASH_COUNT {
            if std::mem::take(&mut self.hashes).is_empty() {
                return Err(self.corpus.report_no_sample());
            }
            self.progress
                .values_mut()
                .for_each(|own| (own.sample_count, own.failure_count) = (0, 0));
        }
        let active = self.progress.iter_mut().filter(|(_, own)| is_active(own));
        let attempts = active.flat_map(|(&code, own)| {
            let attempt_count = ATTEMPTS_PER_SAMPLE * (1 + std::mem::take(&mut own.recent_count));
            (own.sample_count..).take(attempt_count).map(move |rank| (rank, code))
        });
        let mut attempts = attempts.collect_vec();
        self.rng.shuffle(&mut attempts);
        attempts.sort_by_key(|own| own.0);
        let codes = attempts.into_iter().take(self.attempts_per_round).map(|own| own.1);
        Ok(codes.collect())
    }

    /// A sample with `code`, and the hash of each of its functions.
    fn draw_sample(&self, worker: &mut Worker, code: Code) -> Result<Option<(Sample, [u64; 2])>> {
        let entries = self.corpus.list_entries(code, self.size);
        let sample =
            worker.grow_entry(&entries, self.size, |worker, own| worker.check_pair(own, code))?;
        Ok(sample.map(|own| {
            let hashes =
                [&own.failing, &own.near_miss].map(|own| FxBuildHasher.hash_one(own.source()));
            (own, hashes)
        }))
    }

    /// The sample of `outcome`, if both of its functions are new.
    fn record_attempt(
        &mut self,
        code: Code,
        outcome: Option<(Sample, [u64; 2])>,
    ) -> Option<Sample> {
        let own = self.progress.entry(code).or_default();
        (own.attempt_count, own.failure_count) = (own.attempt_count + 1, own.failure_count + 1);
        let (sample, hashes) =
            outcome.filter(|(_, hashes)| hashes.iter().all(|hash| !self.hashes.contains(hash)))?;
        self.hashes.extend(hashes);
        (own.sample_count, own.recent_count, own.failure_count) =
            (own.sample_count + 1, own.recent_count + 1, 0);
        Some(sample)
    }
}
