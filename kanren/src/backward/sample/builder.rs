//! A random fact set under construction.

use fastrand::Rng;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::backward::earley::SkolemCounts;
use crate::backward::fact_set::FactSet;
use crate::backward::theory::{
    AbductiveTheory, Arg, FactPattern, GroundFact, SortId, Tuple, ValueId,
};

/// The number of random draws allowed for each requested fact, since some are duplicates.
const MAX_DRAWS_PER_FACT: usize = 20;

/// The probability that an argument gets a fresh Skolem constant instead of a value in use.
#[derive(Clone, Copy)]
pub struct FreshRates {
    proof: f32,
    padding: f32,
}

impl FreshRates {
    /// Gives proofs some cycles and shared facts, and connects the padding to them.
    pub const DEFAULT: Self = Self { proof: 0.8, padding: 0.25 };

    /// Some goals hold of almost every dense set and others of no sparse one, so the extremes are
    /// drawn often.
    pub fn draw_random(rng: &mut Rng) -> Self {
        let mut draw_rate = || (rng.f32() * 1.4 - 0.2).clamp(0.0, 1.0);
        Self { proof: draw_rate(), padding: draw_rate() }
    }
}

pub struct SampleBuilder<'a> {
    pub theory: &'a AbductiveTheory,
    pub rng: &'a mut Rng,
    /// The negated input subgoals of the proof.
    pub forbidden: Vec<FactPattern>,
    rates: FreshRates,
    facts: IndexSet<GroundFact, FxBuildHasher>,
    pub skolem_counts: SkolemCounts,
}

impl<'a> SampleBuilder<'a> {
    pub fn new(theory: &'a AbductiveTheory, rates: FreshRates, rng: &'a mut Rng) -> Self {
        let skolem_counts = SkolemCounts::new(theory, &[]);
        Self {
            theory,
            rng,
            forbidden: Vec::new(),
            rates,
            facts: IndexSet::default(),
            skolem_counts,
        }
    }

    /// Binds the unbound variables of `tuple` to random values, and adds the fact.
    pub fn abduce_fact(&mut self, tuple: &Tuple<Arg>, bindings: &mut [ValueId]) -> Option<()> {
        let sorts = &self.theory.universe.column_sorts[&tuple.relation];
        for (arg, &sort) in tuple.args.iter().zip(sorts) {
            if arg.resolve(bindings) == ValueId::ANY {
                arg.bind(self.draw_value(sort, self.rates.proof)?, bindings);
            }
        }
        let fact = self.fill_wildcards(tuple.to_pattern(bindings), self.rates.proof)?;
        self.add_fact(fact);
        Some(())
    }

    pub fn collect_facts(&self) -> FactSet {
        self.facts.iter().cloned().collect()
    }

    pub fn draw_proof_fact(&mut self) -> Option<GroundFact> {
        self.rng.choice(&self.facts).cloned()
    }

    /// With probability one half, a fact that the proof negates, if there is one.
    pub fn draw_blocking_fact(&mut self) -> Option<GroundFact> {
        let pattern = self.rng.choice(&self.forbidden).filter(|_| self.rng.bool())?.clone();
        self.fill_wildcards(pattern, 0.0).filter(|fact| !self.facts.contains(fact))
    }

    /// The proof's facts and random ones that it does not negate, if they can total `size`.
    pub fn pad_to_size(&mut self, size: usize) -> Option<FactSet> {
        self.add_random_facts(size)?;
        (self.facts.len() == size).then(|| self.facts.drain(..).collect())
    }

    /// Adds facts that the proof does not negate, until there are `size` or the draws run out.
    pub fn add_random_facts(&mut self, size: usize) -> Option<()> {
        let forbidden = FxHashSet::from_iter(self.forbidden.iter().cloned());
        self.facts.reserve(size);
        for _ in 0..size * MAX_DRAWS_PER_FACT {
            if self.facts.len() >= size {
                break;
            }
            let &relation = self.rng.choice(self.theory.loaded.keys())?;
            let args = (0..self.theory.program[relation].arity).map(|_| ValueId::ANY).collect();
            let fact = self.fill_wildcards(Tuple { relation, args }, self.rates.padding);
            if let Some(fact) = fact.filter(|fact| !forbidden.contains(fact)) {
                self.add_fact(fact);
            }
        }
        Some(())
    }

    fn add_fact(&mut self, fact: GroundFact) {
        if !self.theory.loaded[&fact.relation].has_match(&fact) {
            self.facts.insert(fact);
        }
    }

    fn fill_wildcards(&mut self, mut pattern: FactPattern, fresh_rate: f32) -> Option<GroundFact> {
        let sorts = &self.theory.universe.column_sorts[&pattern.relation];
        while let Some(column) = pattern.find_wildcard() {
            pattern.args[column] = self.draw_value(sorts[column], fresh_rate)?;
        }
        Some(pattern)
    }

    fn draw_value(&mut self, sort: SortId, fresh_rate: f32) -> Option<ValueId> {
        let domain = &self.theory.universe.domains[sort.0];
        let (skolem_count, constant_count) = (self.skolem_counts.get(sort), domain.constants.len());
        if skolem_count + constant_count == 0 || self.rng.f32() < fresh_rate {
            let fresh = ValueId::from_skolem(sort, skolem_count);
            self.skolem_counts.record_value(fresh);
            return Some(fresh);
        }
        let index = self.rng.choice(0..skolem_count + constant_count)?;
        let skolem = || ValueId::from_skolem(sort, index - constant_count);
        Some(domain.constants.get_index(index).copied().unwrap_or_else(skolem))
    }
}
