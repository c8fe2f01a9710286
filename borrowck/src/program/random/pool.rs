//! Failing functions that each depend on one seed, as a `proptest` strategy needs.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use fastrand::Rng;
use itertools::Itertools;
use kanren::{Limits, Result};

use super::corpus::{Corpus, JOBS_PER_ROUND};
use super::entry::CorpusEntry;
use super::worker::Sampler;
use crate::language::Function;
use crate::program::theory::ProgramTheory;
use crate::program::{Code, Question, Witness};

/// The number of batches of further entries, divided evenly among the codes, and the least for one.
const BATCH_COUNT: usize = 40;
const MIN_BATCHES_PER_CODE: usize = 6;

/// How many sizes and batches are tried for one code.
const MAX_ATTEMPTS: usize = 200;

/// A cache of entries. Each depends only on the question and the sizes, and is found on first use.
pub(in crate::program) struct SamplePool {
    sampler: Sampler,
    sizes: RangeInclusive<usize>,
    entries: OnceLock<Result<PoolEntries>>,
}

type LazyBatch = OnceLock<Result<Vec<CorpusEntry>>>;

struct PoolEntries {
    /// It has an entry for each code that the fuzzer finds.
    corpus: Corpus,
    /// For each of those codes, what further jobs of the fuzzer find. The index of one is its seed.
    batches: Vec<(Code, Vec<LazyBatch>)>,
}

impl SamplePool {
    pub fn new(question: &Question, sizes: &RangeInclusive<usize>) -> Result<SamplePool> {
        let sizes = 2.max(*sizes.start())..=Function::MAX_SIZE.min(*sizes.end());
        Ok(SamplePool {
            sampler: Sampler::new(question, Limits::default())?,
            sizes,
            entries: OnceLock::new(),
        })
    }

    pub fn get_theory(&self) -> &Arc<ProgramTheory> {
        &self.sampler.theory
    }

    fn find_codes(&self) -> Result<PoolEntries> {
        let (mut corpus, mut rng) = (Corpus::new(self.sizes.clone()), Rng::with_seed(0));
        if self.sizes.is_empty() {
            return Err(corpus.report_no_sample());
        }
        loop {
            let codes = self
                .sampler
                .question
                .iter_codes()
                .filter(|&code| corpus.count_entries(code) == 0)
                .collect_vec();
            corpus.extend(&self.sampler, &codes, JOBS_PER_ROUND, &mut rng)?;
            if !corpus.expects_new_code(&self.sampler) {
                break;
            }
        }
        let codes = corpus.list_codes();
        let batch_count = MIN_BATCHES_PER_CODE.max(BATCH_COUNT / codes.len());
        let build_batches = |code| (code, (0..batch_count).map(|_| OnceLock::new()).collect());
        Ok(PoolEntries { corpus, batches: codes.into_iter().map(build_batches).collect() })
    }

    /// A function with a random code and size.
    pub fn draw_witness(&self, seed: u64) -> Result<Witness> {
        // `find_codes` waits for rayon's threads, so none of them may wait for it.
        if self.entries.get().is_none() {
            _ = self.entries.set(self.find_codes());
        }
        let PoolEntries { corpus, batches } = self.entries.wait().as_ref().map_err(Clone::clone)?;
        let (mut rng, mut batches) = (Rng::with_seed(seed), batches.iter().collect_vec());
        rng.shuffle(&mut batches);
        for &(code, ref batches) in batches.into_iter().flat_map(|own| [own; MAX_ATTEMPTS]) {
            let (size, mut entries) = (rng.usize(self.sizes.clone()), Vec::new());
            for index in [rng.usize(..batches.len()), rng.usize(..batches.len())] {
                let find_batch = || {
                    self.sampler.run_job(Rng::with_seed(index as u64), |worker| {
                        corpus.find_entries(worker, code)
                    })
                };
                let batch =
                    batches[index].get_or_init(find_batch).as_ref().map_err(Clone::clone)?;
                entries.extend(batch.iter().filter(|own| own.can_grow_to(size)));
            }
            if entries.is_empty() {
                entries = corpus.list_entries(code, size);
            }
            let witness = self.sampler.run_job(rng.fork(), |worker| {
                worker.grow_entry(&entries, size, |worker, own| worker.check_code(own, code))
            })?;
            if let Some(witness) = witness {
                return Ok(witness);
            }
        }
        Err(corpus.report_no_sample())
    }
}
