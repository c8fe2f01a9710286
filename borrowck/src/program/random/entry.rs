//! Prepares a small failing function for growth: reduces it, finds its near miss, and tests its sites.

use itertools::Itertools;
use kanren::Result;

use super::chains::ChainClass;
use super::worker::Worker;
use crate::mutate::{FlatFunction, Site, SiteId};
use crate::program::{Code, Witness};

/// How many alternatives are drawn, and how many of them are checked, to find a near miss.
const MAX_ALTERNATIVE_DRAWS: usize = 200;
const MAX_ALTERNATIVE_CHECKS: usize = 24;

/// The most statements that are added to a function without an open site. None of them is needed.
const MAX_PADDING: usize = 2;

/// A small failing function with an alternative for its near miss, and with its sites tested.
pub(super) struct CorpusEntry {
    pub function: FlatFunction,
    /// Whether both verdicts stay if it gets a further `return`.
    pub allows_returns: bool,
}

impl CorpusEntry {
    pub fn can_grow_to(&self, size: usize) -> bool {
        let has_open_site = || self.function.iter_sites().any(|(_, site)| site.is_open);
        size.checked_sub(self.function.count_size())
            .is_some_and(|growth| growth <= MAX_PADDING || has_open_site())
    }
}

impl Worker<'_> {
    /// Removes statements, last first, while the function has `code`.
    pub fn reduce_function(
        &mut self,
        mut function: FlatFunction,
        code: Code,
        mut witness: Witness,
    ) -> Result<(FlatFunction, Witness)> {
        for index in (0..function.count_statements()).rev() {
            let smaller =
                (index < function.count_statements()).then(|| function.remove_statement(index));
            if let Some(smaller) = smaller.flatten()
                && let Some(own) = self.check_code(&smaller, code)?
            {
                (function, witness) = (smaller, own);
            }
        }
        Ok((function, witness))
    }

    /// `None` if no near miss of at most `max_size` is found.
    pub fn build_entry(
        &mut self,
        function: &FlatFunction,
        code: Code,
        max_size: usize,
    ) -> Result<Option<CorpusEntry>> {
        let Some(mut function) = self.find_near_miss(function, code, max_size)? else {
            return Ok(None);
        };
        let mut allows_returns = true;
        if function.count_size() < max_size {
            for (id, _) in function.iter_sites().collect_vec() {
                let site = self.test_site(&function, id, code)?;
                function.set_site(id, site);
            }
            let grammar = &self.sampler.grammar;
            if let Some(edited) =
                grammar.apply_edit(&function, usize::MAX, |own| grammar.add_early_return(own))
            {
                allows_returns = self.check_pair(&edited, code)?.is_some();
            }
        }
        Ok(Some(CorpusEntry { function, allows_returns }))
    }

    /// `function` with an alternative, for which it may gain one declaration.
    fn find_near_miss(
        &mut self,
        function: &FlatFunction,
        code: Code,
        max_size: usize,
    ) -> Result<Option<FlatFunction>> {
        let (grammar, mut rng) = (&self.sampler.grammar, self.rng.fork());
        let candidates = (0..MAX_ALTERNATIVE_DRAWS).filter_map(|attempt| {
            let is_complete = function.count_size() == max_size;
            let max_size = max_size.min(function.count_size() + attempt % 2);
            grammar.apply_edit(function, max_size, |own| {
                grammar.add_alternative(own, is_complete, &mut rng)
            })
        });
        for candidate in candidates.take(MAX_ALTERNATIVE_CHECKS) {
            if self.check_pair(&candidate, code)?.is_some() {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    /// Whether `function` is ill formed, or lacks `code`, without the statement at `index`.
    fn is_needed(&mut self, function: &FlatFunction, index: usize, code: Code) -> Result<bool> {
        let Some(smaller) = function.to_failing().remove_statement(index) else { return Ok(true) };
        Ok(!self.has_code(&smaller, code)?)
    }

    /// Tries each kind of edit at the site `id`, and asks the rules whether both verdicts stay.
    fn test_site(&mut self, function: &FlatFunction, id: SiteId, code: Code) -> Result<Site> {
        let grammar = &self.sampler.grammar;
        let mut split = function.clone();
        let reader = grammar.split_value(&mut split, id).filter(|_| grammar.has_function(&split));
        let Some(reader) = reader else { return Ok(Site::default()) };
        if !self.is_needed(&split, reader.0, code)? || self.check_pair(&split, code)?.is_none() {
            return Ok(Site::default());
        }
        let mut site = Site { is_open: true, ..Site::default() };
        let Some(ty) = grammar.find_site_type(&split, reader) else { return Ok(site) };
        if let Some(disconnected) = grammar
            .apply_edit(&split.to_failing(), usize::MAX, |own| grammar.disconnect_site(own, reader))
        {
            site.carries_error = !self.has_code(&disconnected, code)?;
        }
        if let Some(chain) = self.draw_chain(ty, &[ChainClass::Local], false)
            && let Some(local) = grammar.apply_edit(&split, usize::MAX, |own| {
                grammar.splice_chain(own, reader, chain, &mut self.rng)
            })
        {
            site.is_local = self.check_pair(&local, code)?.is_some();
        }
        Ok(site)
    }
}
