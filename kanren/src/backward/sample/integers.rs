//! The integers of a random sample: solved for in its proof, and drawn at random in its padding.

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::builder::SampleBuilder;
use crate::backward::fact_set::Valuation;
use crate::backward::pipeline::SharedBudget;
use crate::backward::symbolic::{SymbolicPlan, draw_integers};
use crate::backward::theory::{Universe, ValueId};
use crate::error::Result;

/// The values of a proof's unknowns.
pub struct SolvedIntegers(Vec<i64>);

impl SolvedIntegers {
    /// Finds values with which the facts of `builder` derive the goal.
    pub fn solve_facts(
        builder: &mut SampleBuilder,
        plan: &SymbolicPlan,
        elapsed_nanoseconds: &mut u64,
        budget: &SharedBudget,
    ) -> Result<Option<SolvedIntegers>> {
        let (theory, proof) = (builder.theory, builder.collect_facts());
        let draw_origin = |rng: &mut Rng| {
            let (start, width) = draw_range(&theory.universe, 4, rng);
            start + rng.i64(0..width)
        };
        Ok(draw_integers(
            (theory, plan),
            &proof,
            builder.rng,
            draw_origin,
            elapsed_nanoseconds,
            budget,
        )?
        .map(Self))
    }

    /// Adds a new integer for each unknown that `builder` has used since. They are from one range,
    /// so that they are often all on one side of a threshold, as a near miss needs.
    pub fn complete_valuation(self, builder: &mut SampleBuilder) -> Option<Box<Valuation>> {
        let (mut integers, universe) = (self.0, &builder.theory.universe);
        let sort = universe.integer_sort?;
        let mut used: FxHashSet<_> = universe.iter_reserved_integers().collect();
        used.extend(&integers);
        let missing_count = builder.skolem_counts.get(sort) - integers.len();
        let (start, width) = draw_range(universe, missing_count + used.len(), builder.rng);
        let draws = std::iter::repeat_with(|| start + builder.rng.i64(0..width));
        integers.extend(draws.filter(|value| used.insert(*value)).take(missing_count));
        Some(Valuation { rank: 0, sort, integers }.into())
    }
}

/// The start and width of a range of more than `count` integers, beside 0 or a constant of the rules.
fn draw_range(universe: &Universe, count: usize, rng: &mut Rng) -> (i64, i64) {
    /// Larger integers are likely to overflow in the rules.
    const MAX_START: i64 = 1 << 60;
    let width = (count as i64 + 1) << rng.u8(1..5);
    let values = (0..universe.constants.len() as u32).map(ValueId);
    let constants = values.filter_map(|value| universe.as_integer(value)).collect_vec();
    match rng.choice(constants).map(|constant| constant.clamp(-MAX_START, MAX_START)) {
        Some(constant) if rng.bool() => (constant - if rng.bool() { width } else { 0 }, width),
        _ => (0, width),
    }
}
