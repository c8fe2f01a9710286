//! A set of abduced facts.

use std::ops::Deref;

use itertools::Itertools;

use super::theory::{GroundFact, SortId, ValueId};

/// Sorted, distinct facts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FactSet {
    /// The values of its unknowns, once they are solved for.
    pub valuation: Option<Box<Valuation>>,
    facts: Vec<GroundFact>,
}

/// An integer for each Skolem constant of one sort. Those constants can no longer be renamed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Valuation {
    /// Its index among the valuations of the same facts. Sets are sorted by this first.
    pub rank: usize,
    pub sort: SortId,
    pub integers: Vec<i64>,
}

impl Valuation {
    pub fn get_integer(&self, value: ValueId) -> Option<i64> {
        let (sort, number) = value.as_skolem()?;
        (sort == self.sort).then(|| self.integers[number])
    }
}

impl FromIterator<GroundFact> for FactSet {
    fn from_iter<I: IntoIterator<Item = GroundFact>>(facts: I) -> FactSet {
        FactSet { valuation: None, facts: facts.into_iter().sorted_unstable().dedup().collect() }
    }
}

impl Deref for FactSet {
    type Target = [GroundFact];

    fn deref(&self) -> &[GroundFact] {
        &self.facts
    }
}

impl FactSet {
    pub fn iter_values(&self) -> impl Iterator<Item = ValueId> {
        self.iter().flat_map(|fact| &fact.args).copied()
    }

    /// The integer that the valuation gives to `value`.
    pub fn get_integer(&self, value: ValueId) -> Option<i64> {
        self.valuation.as_ref()?.get_integer(value)
    }

    /// The sorted, distinct Skolem constants that can be renamed.
    pub fn collect_skolems(&self) -> Vec<ValueId> {
        let is_renamable =
            |value: &ValueId| value.as_skolem().is_some() && self.get_integer(*value).is_none();
        self.iter_values().filter(is_renamable).sorted_unstable().dedup().collect()
    }

    pub fn map_values(&self, mut rename: impl FnMut(ValueId) -> ValueId) -> FactSet {
        let facts = self.iter().map(|fact| fact.map(&mut rename));
        FactSet { valuation: self.valuation.clone(), ..facts.collect() }
    }

    pub fn without_fact(&self, index: usize) -> FactSet {
        let facts = [&self[..index], &self[index + 1..]].concat();
        FactSet { valuation: self.valuation.clone(), facts }
    }

    /// Gives the Skolem constants of `sort` the distinct `integers`, and numbers them in that order.
    pub fn instantiate(&self, sort: SortId, integers: &[i64]) -> FactSet {
        let sorted = integers.iter().copied().sorted_unstable().collect_vec();
        let renumbered = self.map_values(|value| match value.as_skolem() {
            Some((own_sort, number)) if own_sort == sort => ValueId::from_skolem(
                sort,
                sorted.partition_point(|other| *other < integers[number]),
            ),
            _ => value,
        });
        FactSet {
            valuation: Some(Valuation { rank: 0, sort, integers: sorted }.into()),
            ..renumbered
        }
    }

    /// Whether swapping two values leaves the set unchanged.
    pub fn is_symmetric_in(&self, [first, second]: [ValueId; 2]) -> bool {
        let swap = |value| match value {
            _ if value == first => second,
            _ if value == second => first,
            _ => value,
        };
        self.map_values(swap) == *self
    }

    /// Whether an injective renaming of Skolem constants maps `facts` into this set.
    pub fn contains_renamed(&self, facts: &[&GroundFact]) -> bool {
        // Each entry is a number of facts that are mapped, and the renaming that maps them.
        let mut stack = vec![(0, Vec::new())];
        while let Some((mapped_count, renaming)) = stack.pop() {
            let Some(fact) = facts.get(mapped_count) else { return true };
            let targets = self.iter().filter(|target| target.relation == fact.relation);
            let renamings = targets.filter_map(|target| extend_renaming(&renaming, fact, target));
            stack.extend(renamings.map(|renaming| (mapped_count + 1, renaming)));
        }
        false
    }
}

type Renaming = Vec<(ValueId, ValueId)>;

/// `old`, extended to map `fact` to `target`, if it can stay injective.
fn extend_renaming(old: &Renaming, fact: &GroundFact, target: &GroundFact) -> Option<Renaming> {
    let mut renaming = old.clone();
    for (&from, &to) in fact.args.iter().zip(&target.args) {
        match renaming.iter().find(|pair| pair.0 == from || pair.1 == to) {
            None if from.as_skolem().and(to.as_skolem()).is_some() => renaming.push((from, to)),
            None if from == to => {}
            Some(&pair) if pair == (from, to) => {}
            _ => return None,
        }
    }
    Some(renaming)
}
