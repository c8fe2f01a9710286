//! Grows an entry of the corpus to the size of a sample, with few checks.

use kanren::Result;

use super::chains::ChainClass;
use super::entry::CorpusEntry;
use super::worker::Worker;
use crate::mutate::FlatFunction;

/// The most statements that are added between two checks.
const MAX_STRIDE: usize = 20;

/// How many checks may fail before the stride is reduced.
const MAX_RESTARTS: usize = 2;

/// How many more may fail, and one more for each this many statements.
const MAX_FAILED_CHECKS: usize = 4;

/// After this many edits in a row that do not apply, a statement that is not needed is tried too.
const PADDING_THRESHOLD: usize = 24;
const MAX_FAILED_EDITS: usize = 60;

/// Of this many sites, one that carries the error is taken.
const SITES_PER_DRAW: usize = 3;

impl Worker<'_> {
    /// What `check` gives for a function of `size` that has grown from one of `entries`. Until a check
    /// succeeds, each attempt has another entry. Repeated failures halve the stride between two checks.
    pub fn grow_entry<T>(
        &mut self,
        entries: &[&CorpusEntry],
        size: usize,
        check: impl Fn(&mut Self, &FlatFunction) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (mut checkpoint, mut stride, mut failure_count) = (None, MAX_STRIDE, 0);
        while failure_count < MAX_RESTARTS + MAX_FAILED_CHECKS + size / MAX_FAILED_CHECKS {
            let Some(start) = checkpoint.as_ref().or_else(|| self.rng.choice(entries).copied())
            else {
                break;
            };
            let growth = stride.min(size - start.function.count_size());
            if let Some(function) = self.grow_unchecked(start, growth)
                && let Some(outcome) = check(self, &function)?
            {
                if function.count_size() == size {
                    return Ok(Some(outcome));
                }
                (checkpoint, stride) =
                    (Some(CorpusEntry { function, ..*start }), MAX_STRIDE.min(2 * stride));
            } else {
                failure_count += 1;
                stride =
                    if failure_count > MAX_RESTARTS { growth.div_ceil(2).max(1) } else { stride };
            }
        }
        Ok(None)
    }

    fn grow_unchecked(&mut self, start: &CorpusEntry, growth: usize) -> Option<FlatFunction> {
        let (grammar, mut function, mut failure_count) =
            (&self.sampler.grammar, start.function.clone(), 0);
        let (size, return_count) = (function.count_size() + growth, function.count_returns());
        while function.count_size() < size {
            let edited = grammar.apply_edit(&function, size, |own| match self.rng.u8(..48) {
                _ if failure_count >= PADDING_THRESHOLD => {
                    grammar.insert_statement(own, &mut self.rng)
                }
                0 => grammar.add_result(own, &mut self.rng),
                1..13 => grammar.nest_statements(own, &mut self.rng),
                _ => self.extend_site(own),
            });
            let edited =
                edited.filter(|own| start.allows_returns || own.count_returns() == return_count);
            failure_count = if edited.is_some() { 0 } else { failure_count + 1 };
            function = edited.or((failure_count < MAX_FAILED_EDITS).then_some(function))?;
        }
        Some(function)
    }

    /// Adds statements that compute the value at a random open site, mostly one that carries the error.
    fn extend_site(&mut self, function: &mut FlatFunction) -> Option<()> {
        let grammar = &self.sampler.grammar;
        let sites = function.iter_sites().filter(|(_, site)| site.is_open);
        let mut drawn = self.rng.choose_multiple(sites, SITES_PER_DRAW);
        self.rng.shuffle(&mut drawn);
        let (id, site) = drawn.into_iter().max_by_key(|(_, site)| site.carries_error)?;
        if self.rng.bool() && grammar.convert_to_parameter(function, id, &mut self.rng).is_some() {
            return Some(());
        }
        let Some(ty) = grammar.find_site_type(function, id) else {
            return grammar.split_value(function, id).map(drop);
        };
        let classes = &[ChainClass::Transparent, ChainClass::Local][..=usize::from(site.is_local)];
        let chain = self.draw_chain(ty, classes, site.carries_error)?;
        grammar.splice_chain(function, id, chain, &mut self.rng)
    }
}
