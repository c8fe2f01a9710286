//! The small failing functions of each code, which a mutation fuzzer finds.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use fastrand::Rng;
use itertools::Itertools;
use kanren::{Cutoff, Diagnostic, Error, Limits, Result};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::entry::CorpusEntry;
use super::worker::{Sampler, Worker};
use crate::mutate::FlatFunction;
use crate::program::reduce::AnyFunction;
use crate::program::{Code, Options};

/// The largest function that the fuzzer checks, and that the minimal search is asked for.
const MAX_FUZZED_SIZE: usize = 8;
const MAX_SEARCHED_SIZE: usize = 6;

const CHECKS_PER_JOB: usize = 48;

/// The jobs of one round. It is fixed, so that the corpus is the same on any number of cores.
pub(super) const JOBS_PER_ROUND: usize = 4;

/// The set of codes counts as complete after this many random functions without a new one.
const STAGNATION_CANDIDATES: usize = 1_500;

/// The minimal search starts after this many checks without an entry for a requested code.
const SEARCH_THRESHOLD_CHECKS: usize = 1_000;

/// It stops after this many steps without a prelude and with one, or after this many witnesses.
const MAX_SEARCH_STEPS: [u64; 2] = [2_000_000_000, 100_000];
const MAX_SEARCHED_WITNESSES: usize = 40;

/// There is taken to be no entry after this many checks.
const MAX_EMPTY_CHECKS: usize = 12_000;

#[derive(Default)]
struct CodeCorpus {
    /// The reduced functions, with or without a near miss.
    parents: Vec<FlatFunction>,
    entries: Vec<CorpusEntry>,
}

/// A reduced function that the corpus does not have.
struct Discovery {
    code: Code,
    source: String,
    function: FlatFunction,
    entry: Option<CorpusEntry>,
}

pub(super) struct Corpus {
    sizes: RangeInclusive<usize>,
    codes: BTreeMap<Code, CodeCorpus>,
    /// The text of each parent.
    sources: FxHashSet<String>,
    check_count: usize,
    /// The number of random functions since a code got its first entry.
    stagnant_count: usize,
    has_searched: bool,
}

impl Corpus {
    /// An empty corpus for samples with a size in `sizes`.
    pub fn new(sizes: RangeInclusive<usize>) -> Corpus {
        let (codes, sources, check_count, stagnant_count, has_searched) = Default::default();
        Corpus { sizes, codes, sources, check_count, stagnant_count, has_searched }
    }

    pub fn count_entries(&self, code: Code) -> usize {
        self.codes.get(&code).map_or(0, |own| own.entries.len())
    }

    /// The entries of `code`, which must have some, that can grow to `size`.
    pub fn list_entries(&self, code: Code, size: usize) -> Vec<&CorpusEntry> {
        self.codes[&code].entries.iter().filter(|own| own.can_grow_to(size)).collect()
    }

    /// The codes that have an entry.
    pub fn list_codes(&self) -> Vec<Code> {
        self.codes.keys().copied().filter(|&code| self.count_entries(code) > 0).collect()
    }

    fn has_missing_code(&self, sampler: &Sampler) -> bool {
        sampler.question.iter_codes().any(|code| self.count_entries(code) == 0)
    }

    /// Whether a code has no entry, and the fuzzer has found others recently.
    pub fn expects_new_code(&self, sampler: &Sampler) -> bool {
        self.has_missing_code(sampler) && self.stagnant_count < STAGNATION_CANDIDATES
    }

    /// Runs `job_count` jobs, which look for entries of `codes`. It continues until there is
    /// any entry, and until each requested code has one or has been given to the minimal search.
    pub fn extend(
        &mut self,
        sampler: &Sampler,
        codes: &[Code],
        job_count: usize,
        rng: &mut Rng,
    ) -> Result<()> {
        let mut codes = codes.to_vec();
        loop {
            let jobs = (0..job_count).map(|_| rng.fork()).collect_vec().into_par_iter();
            let outcomes: Vec<Result<_>> = jobs
                .map(|rng| {
                    sampler
                        .run_job(rng, |worker| Ok((self.fuzz(worker, &codes)?, worker.check_count)))
                })
                .collect();
            for outcome in outcomes {
                let ((discoveries, candidate_count), check_count) = outcome?;
                self.stagnant_count += candidate_count;
                self.check_count += check_count.max(CHECKS_PER_JOB);
                discoveries.into_iter().for_each(|own| self.insert(own));
            }
            if self.check_count >= SEARCH_THRESHOLD_CHECKS
                && !std::mem::replace(&mut self.has_searched, true)
            {
                self.search_missing_codes(sampler, rng)?;
            }
            let is_incomplete = sampler.question.has_own_codes
                && !self.has_searched
                && self.has_missing_code(sampler);
            match self.list_codes().is_empty() || is_incomplete {
                false => return Ok(()),
                true if self.check_count >= MAX_EMPTY_CHECKS => return Err(self.report_no_sample()),
                true => codes.retain(|&code| self.count_entries(code) == 0),
            }
        }
    }

    pub fn report_no_sample(&self) -> Error {
        let sizes = [self.sizes.start(), self.sizes.end()].into_iter().dedup().join(" to ");
        let message = format!(
            "the random search found no such function of size {sizes} that has a near miss"
        );
        Diagnostic::new(message).help("try another size, or list the minimal ones").into()
    }

    fn insert(&mut self, Discovery { code, source, function, entry }: Discovery) {
        if self.sources.insert(source) {
            let own = self.codes.entry(code).or_default();
            if own.entries.is_empty() && entry.is_some() {
                self.stagnant_count = 0;
            }
            own.parents.push(function);
            own.entries.extend(entry);
        }
    }

    /// The new entries of `code` that one job finds.
    #[cfg(feature = "proptest")]
    pub fn find_entries(&self, worker: &mut Worker, code: Code) -> Result<Vec<CorpusEntry>> {
        Ok(self.fuzz(worker, &[code])?.0.into_iter().filter_map(|own| own.entry).collect())
    }

    /// Checks random functions and mutants. Each of several `codes` gets at most one new entry. Also
    /// returns the number of those functions.
    fn fuzz(&self, worker: &mut Worker, codes: &[Code]) -> Result<(Vec<Discovery>, usize)> {
        let (grammar, max_size) = (&worker.sampler.grammar, MAX_FUZZED_SIZE.min(*self.sizes.end()));
        let (mut discoveries, mut open_codes, mut candidate_count) =
            (Vec::new(), codes.to_vec(), 0);
        while worker.check_count < CHECKS_PER_JOB && !open_codes.is_empty() {
            candidate_count += 1;
            let rng = &mut worker.rng;
            // A mutant of a function with another code can have the one that is sought.
            let parents = rng.choice(&open_codes).and_then(|code| self.codes.get(code));
            let parents =
                parents.or_else(|| rng.choice(self.codes.values()).filter(|_| rng.u8(..3) == 0));
            let parent =
                parents.and_then(|own| rng.choice(&own.parents)).filter(|_| rng.u8(..3) != 0);
            let function = match parent {
                None => grammar
                    .generate_function(rng.usize(2..=6).max(rng.usize(3..=4)).min(max_size), rng),
                Some(parent) => (0..rng.u8(1..8)).fold(parent.clone(), |own, _| {
                    grammar
                        .apply_edit(&own, max_size, |own| grammar.mutate_function(own, rng))
                        .unwrap_or(own)
                }),
            };
            if Some(&function) == parent {
                worker.check_count += 1;
            } else if let Some(discovery) = self.examine_function(worker, function, &open_codes)? {
                open_codes.retain(|&code| {
                    code != discovery.code || codes.len() == 1 || discovery.entry.is_none()
                });
                discoveries.push(discovery);
            }
        }
        Ok((discoveries, candidate_count))
    }

    fn examine_function(
        &self,
        worker: &mut Worker,
        function: FlatFunction,
        codes: &[Code],
    ) -> Result<Option<Discovery>> {
        let failing = worker.check_failing(&function)?.filter(|own| codes.contains(&own.0));
        let Some((code, witness)) = failing else { return Ok(None) };
        let (function, witness) = worker.reduce_function(function, code, witness)?;
        let source = witness.source();
        if self.sources.contains(&source) {
            return Ok(None);
        }
        let entry = worker.build_entry(&function, code, *self.sizes.end())?;
        let entry = entry.filter(|own| self.sizes.clone().any(|size| own.can_grow_to(size)));
        Ok(Some(Discovery { code, source, function, entry }))
    }

    /// Takes parents from the minimal search, for what is too rare for the fuzzer: each requested
    /// code that has none, or else any code if there is no parent at all.
    fn search_missing_codes(&mut self, sampler: &Sampler, rng: &mut Rng) -> Result<()> {
        let (question, grammar) = (&sampler.question, &sampler.grammar);
        let missing = question.iter_codes().filter(|code| !self.codes.contains_key(code));
        let questions: Vec<_> = match question.has_own_codes {
            true => missing.map(|code| question.clone().with_codes([code])).try_collect()?,
            false => Vec::from_iter(self.codes.is_empty().then(|| question.clone())),
        };
        let (steps, max_size) = (
            MAX_SEARCH_STEPS[usize::from(!grammar.is_subset)],
            MAX_SEARCHED_SIZE.min(*self.sizes.end()),
        );
        for question in questions {
            let limits = Limits { steps: Some(steps), ..sampler.budget.limits().clone() };
            let search = question.minimal(Options {
                max_size: Some(max_size),
                limits,
                ..Options::default()
            })?;
            let codes = question.iter_codes().collect_vec();
            for witness in search.witnesses().take(MAX_SEARCHED_WITNESSES) {
                let witness = match witness {
                    Err(Error::CutShort(Cutoff::Steps)) => break,
                    other => other?,
                };
                let function = match AnyFunction::from_witness(&witness) {
                    AnyFunction::Core(own) => FlatFunction::from_subset(&own, &grammar.vocabulary),
                    AnyFunction::Typed(own) => FlatFunction::from_typed(&own, &grammar.vocabulary),
                };
                let Some(function) = function else { continue };
                if let Some(discovery) = sampler
                    .run_job(rng.fork(), |worker| self.examine_function(worker, function, &codes))?
                {
                    self.insert(discovery);
                    break;
                }
            }
        }
        Ok(())
    }
}
