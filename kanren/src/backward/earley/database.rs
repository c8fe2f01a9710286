//! The facts that are present at one search node, and the ground instances of an abducible.

use smallvec::SmallVec;

use crate::backward::theory::{
    AbductiveTheory, FactPattern, GroundFact, SortId, ValueId, ValueRow,
};
use crate::error::Result;

/// The loaded facts of `theory`, and the abduced ones.
#[derive(Clone, Copy)]
pub struct FactDatabase<'a> {
    pub theory: &'a AbductiveTheory,
    pub abduced: &'a [GroundFact],
}

/// The number of Skolem constants in use, for each sort.
#[derive(Clone)]
pub struct SkolemCounts(SmallVec<usize, 8>);

impl SkolemCounts {
    pub fn new(theory: &AbductiveTheory, facts: &[GroundFact]) -> Self {
        let mut counts = Self(std::iter::repeat_n(0, theory.universe.domains.len()).collect());
        facts.iter().flat_map(|fact| &fact.args).for_each(|&value| counts.record_value(value));
        counts
    }

    pub fn get(&self, sort: SortId) -> usize {
        self.0[sort.0]
    }

    pub fn record_value(&mut self, value: ValueId) {
        if let Some((sort, number)) = value.as_skolem() {
            self.0[sort.0] = self.get(sort).max(number + 1);
        }
    }
}

impl<'a> FactDatabase<'a> {
    pub fn has_match(self, pattern: &FactPattern) -> bool {
        self.abduced.iter().any(|fact| pattern.generalizes(fact))
            || self.theory.loaded[&pattern.relation].has_match(pattern)
    }

    pub fn iter_matches(self, pattern: &FactPattern) -> impl Iterator<Item = &'a ValueRow> {
        let abduced = self.abduced.iter().filter(|fact| pattern.generalizes(fact));
        let loaded = self.theory.loaded[&pattern.relation].iter_matches(pattern);
        abduced.map(|fact| &fact.args).chain(loaded)
    }

    /// Visits `pattern` and, if `visit` returns `true`, recurses on each instantiation of its first
    /// wildcard: a constant, a Skolem constant in use, or one fresh Skolem constant. Always taking
    /// a fresh one would lose explanations.
    pub fn visit_instances(
        self,
        pattern: &mut FactPattern,
        counts: &SkolemCounts,
        visit: &mut impl FnMut(&FactPattern) -> Result<bool>,
    ) -> Result<()> {
        let (true, Some(column)) = (visit(pattern)?, pattern.find_wildcard()) else {
            return Ok(());
        };
        let sort = self.theory.universe.column_sorts[&pattern.relation][column];
        let domain = &self.theory.universe.domains[sort.0];
        let skolems = (0..=counts.get(sort)).map(|number| ValueId::from_skolem(sort, number));
        // Only the last value is fresh, so all the others see the counts unchanged.
        let mut counts = counts.clone();
        for value in domain.constants.iter().copied().chain(skolems) {
            pattern.args[column] = value;
            counts.record_value(value);
            self.visit_instances(pattern, &counts, visit)?;
        }
        pattern.args[column] = ValueId::ANY;
        Ok(())
    }
}
