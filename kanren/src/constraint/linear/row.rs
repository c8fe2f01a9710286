//! All the constraints on one sum of variables.

use std::collections::BTreeMap;
use std::mem;

use num_bigint::BigInt;
use num_integer::Integer;

use super::budget::Failure;
use super::terms::{self, Terms};

/// Inclusive bounds, where `None` is infinite.
#[derive(Clone, Debug, Default)]
pub(super) struct Bounds {
    pub lower: Option<BigInt>,
    pub upper: Option<BigInt>,
}

impl Bounds {
    pub fn from_value(value: BigInt) -> Bounds {
        Bounds { lower: Some(value.clone()), upper: Some(value) }
    }

    pub fn get(&self, is_upper: bool) -> Option<&BigInt> {
        if is_upper { self.upper.as_ref() } else { self.lower.as_ref() }
    }

    pub fn is_unbounded(&self) -> bool {
        self.lower.is_none() && self.upper.is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.lower.as_ref().is_some_and(|lower| !self.contains(lower))
    }

    pub fn contains(&self, value: &BigInt) -> bool {
        self.lower.as_ref().is_none_or(|lower| lower <= value)
            && self.upper.as_ref().is_none_or(|upper| value <= upper)
    }

    /// The value within the bounds that is nearest to `value`.
    pub fn clamp(&self, value: &BigInt) -> BigInt {
        let value = self.lower.as_ref().map_or(value, |lower| value.max(lower));
        self.upper.as_ref().map_or(value, |upper| value.min(upper)).clone()
    }

    pub fn intersect(&mut self, other: Bounds) {
        self.lower = self.lower.take().max(other.lower);
        self.upper = self.upper.take().into_iter().chain(other.upper).min();
    }

    /// The bounds on an integer `x`, given these on `factor * x + offset`.
    pub fn solve(&self, factor: &BigInt, offset: &BigInt) -> Bounds {
        let is_reversed = terms::is_negative(factor);
        Bounds {
            lower: self.get(is_reversed).map(|bound| Integer::div_ceil(&(bound - offset), factor)),
            upper: self.get(!is_reversed).map(|bound| (bound - offset).div_floor(factor)),
        }
    }
}

/// Why a sum should not have some value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exclusion {
    /// The caller would like another value.
    Hint,
    /// Another sum in the disequality's clause can satisfy it instead.
    Preferred,
    Required,
}

/// A sum with its bounds and excluded values.
#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    pub terms: Terms,
    pub bounds: Bounds,
    pub excluded: BTreeMap<BigInt, Exclusion>,
}

impl Row {
    pub fn new(terms: Terms, bounds: Bounds) -> Row {
        Row { terms, bounds, excluded: BTreeMap::new() }
    }

    /// The value of the sum, if the row is an equation.
    pub fn get_fixed_value(&self) -> Option<&BigInt> {
        self.bounds.lower.as_ref().filter(|_| self.bounds.lower == self.bounds.upper)
    }

    /// Whether it constrains nothing.
    pub fn is_hint(&self) -> bool {
        self.bounds.is_unbounded() && self.excluded.values().all(|kind| *kind == Exclusion::Hint)
    }

    /// Restates a constraint on `terms + offset` as one on `terms`, with coprime coefficients of
    /// which the first is positive. Parallel rows then have equal terms.
    pub fn normalize(&mut self, offset: &BigInt) -> Result<(), Failure> {
        terms::normalize(&mut self.terms);
        if self.terms.is_empty() {
            let holds = self.bounds.contains(offset) && !self.is_forbidden(offset);
            return if holds { Ok(()) } else { Err(Failure::Infeasible) };
        }
        let mut factor = terms::remove_common_factor(&mut self.terms);
        if terms::is_negative(&self.terms[0].1) {
            self.terms.iter_mut().for_each(|term| terms::negate(&mut term.1));
            terms::negate(&mut factor);
        }
        if factor != BigInt::ONE || *offset != BigInt::ZERO {
            self.bounds = self.bounds.solve(&factor, offset);
            self.excluded = self.solve_exclusions(&factor, offset).collect();
        }
        self.tighten_bounds()
    }

    /// The excluded values of an integer `x`, where the sum is `factor * x + offset`.
    pub fn solve_exclusions(
        &self,
        factor: &BigInt,
        offset: &BigInt,
    ) -> impl Iterator<Item = (BigInt, Exclusion)> {
        self.excluded.iter().filter_map(move |(value, exclusion)| {
            let (quotient, remainder) = (value - offset).div_rem(factor);
            (remainder == BigInt::ZERO).then_some((quotient, *exclusion))
        })
    }

    /// Adds the constraints of `other`, which has the same terms.
    pub fn merge(&mut self, mut other: Row) -> Result<(), Failure> {
        self.bounds.intersect(other.bounds);
        if self.excluded.len() < other.excluded.len() {
            mem::swap(&mut self.excluded, &mut other.excluded);
        }
        for (value, exclusion) in other.excluded {
            let entry = self.excluded.entry(value).or_insert(exclusion);
            *entry = exclusion.max(*entry);
        }
        self.tighten_bounds()
    }

    pub fn estimate_bytes(&self) -> usize {
        const BYTES_PER_MAP_NODE: usize = 384;
        2 * size_of::<Row>()
            + 2 * terms::estimate_bytes(&self.terms)
            + self.excluded.len().div_ceil(6) * BYTES_PER_MAP_NODE
    }

    fn is_forbidden(&self, value: &BigInt) -> bool {
        self.excluded.get(value) == Some(&Exclusion::Required)
    }

    /// Moves each bound past forbidden values, and fails if the bounds cross.
    fn tighten_bounds(&mut self) -> Result<(), Failure> {
        while let Some(lower) = self.bounds.lower.as_ref().filter(|bound| self.is_forbidden(bound))
        {
            self.bounds.lower = Some(lower + 1);
        }
        while let Some(upper) = self.bounds.upper.as_ref().filter(|bound| self.is_forbidden(bound))
        {
            self.bounds.upper = Some(upper - 1);
        }
        (!self.bounds.is_empty()).ok_or(Failure::Infeasible)
    }
}
