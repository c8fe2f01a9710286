//! The propagator of a linear constraint: bounds consistency for `=` and `≤` (Harvey and Schimpf
//! 2002), and forward checking for `≠`.

use num_bigint::BigInt;
use num_integer::Integer;

use super::interval::{INFINITY, Interval};
use super::propagator::{Propagation, PropagatorKind};
use crate::search::heap::Heap;
use crate::store::{AtomTable, Tag, Word};

/// A bound on a sum: that of its finite terms, and the number of the others.
#[derive(Clone, Copy)]
struct SumBound {
    finite: i128,
    infinite_count: u32,
}

impl SumBound {
    /// The bound on the sum without the term that has `bound`, if that is finite.
    #[inline(always)]
    fn get_rest(self, bound: i128, is_infinite: bool) -> Option<i128> {
        let rest = if is_infinite { self.finite } else { self.finite - bound };
        (self.infinite_count == u32::from(is_infinite)).then_some(rest)
    }
}

/// What one pass over a sum finds.
struct SumSummary {
    /// The sum of the terms that are bound.
    constant: i128,
    /// The number of runs of unbound terms with the same variable, and the last run as one term.
    unbound_count: u32,
    coefficient: i64,
    variable: Word,
    attributes: Word,
}

impl Heap {
    /// Passes the coefficient and the attributes of each unbound term to `visit`. Returns `None` if
    /// a term is wide or no integer. Coefficients have 28 bits and bounds 65, so no sum overflows.
    #[inline(always)]
    fn summarize_sum(
        &mut self,
        atoms: &AtomTable,
        propagator: Word,
        mut visit: impl FnMut(&Heap, i64, Word),
    ) -> Option<SumSummary> {
        let nil = Word::NIL;
        let mut sum = SumSummary {
            constant: 0,
            unbound_count: 0,
            coefficient: 0,
            variable: nil,
            attributes: nil,
        };
        let (pairs, _) = self.get_fields(propagator)[1..].as_chunks();
        for &[coefficient, term] in pairs {
            let (coefficient, (term, attributes)) =
                (coefficient.as_small_int(), self.deref_attributed(term));
            if !term.is_var() {
                sum.constant += i128::from(coefficient) * i128::from(atoms.get_integer(term)?);
                continue;
            }
            // Two variables may have been unified since the constraint was posted.
            if term != sum.variable {
                sum = SumSummary {
                    unbound_count: sum.unbound_count + 1,
                    coefficient: 0,
                    variable: term,
                    attributes,
                    ..sum
                };
            }
            sum.coefficient += coefficient;
            visit(self, coefficient, attributes);
        }
        self.work += 10 + 6 * pairs.len() as u64;
        sum.unbound_count -= u32::from(sum.unbound_count == 1 && sum.coefficient == 0);
        Some(sum)
    }

    /// The most common disequation, `x - y + k ≠ 0` on small integers, once one side is bound.
    /// Returns whether it succeeds, or `None` if `propagator` needs the general case.
    #[inline(always)]
    pub(in crate::search::heap) fn propagate_offset(&mut self, propagator: Word) -> Option<bool> {
        let &[header, sign, left, other_sign, right, one, offset] = self.get_fields(propagator)
        else {
            return None;
        };
        let is_offset = header == PropagatorKind::NonZero.to_header()
            && sign.as_small_int() * other_sign.as_small_int() == -1
            && one == Word::from_number(1)
            && offset.has_tag(Tag::Int);
        let (left, right) = is_offset.then(|| (self.deref(left), self.deref(right)))?;
        let (unknown, known, sign) = match (left.has_tag(Tag::Int), right.has_tag(Tag::Int)) {
            (_, true) => (left, right, -sign.as_small_int()),
            (true, false) => (right, left, sign.as_small_int()),
            (false, false) => return None,
        };
        let value = Word::from_small_int(known.as_small_int() + sign * offset.as_small_int())?;
        Some(self.exclude_integer(unknown, value))
    }

    #[inline]
    pub(super) fn propagate_disequation(
        &mut self,
        atoms: &mut AtomTable,
        propagator: Word,
    ) -> Propagation {
        let Some(sum) = self.summarize_sum(atoms, propagator, |_, _, _| {}) else {
            return self.propagate_exactly(atoms, PropagatorKind::NonZero, propagator);
        };
        match sum.unbound_count {
            0 => Propagation::decide(sum.constant != 0),
            1 if self.has_domain(sum.attributes)
                && let Some(value) = divide_exactly(-sum.constant, sum.coefficient)
                && let Ok(value) = i64::try_from(value)
                && !self.remove_value(sum.variable, sum.attributes, value) =>
            {
                Propagation::Failed
            }
            _ => Propagation::Active,
        }
    }

    /// `kind` is an equation or an inequality.
    #[inline]
    pub(super) fn propagate_bounds(
        &mut self,
        atoms: &mut AtomTable,
        kind: PropagatorKind,
        propagator: Word,
    ) -> Propagation {
        let empty = SumBound { finite: 0, infinite_count: 0 };
        let (mut lower, mut upper, mut max_width) = (empty, empty, 0);
        let summary = self.summarize_sum(atoms, propagator, |heap, coefficient, attributes| {
            let range = heap.read_range(attributes, coefficient);
            if range.min == -INFINITY {
                lower.infinite_count += 1
            } else {
                lower.finite += range.min
            }
            if range.max == INFINITY {
                upper.infinite_count += 1
            } else {
                upper.finite += range.max
            }
            max_width = max_width.max(range.max.saturating_sub(range.min));
        });
        let Some(sum) = summary else { return self.propagate_exactly(atoms, kind, propagator) };
        let is_equation = kind == PropagatorKind::Zero;
        if sum.unbound_count == 0 {
            return Propagation::decide(holds(kind, sum.constant, 0));
        }
        if sum.unbound_count == 1 {
            return self.solve_unary(atoms, is_equation, sum);
        }
        (lower.finite, upper.finite) = (lower.finite + sum.constant, upper.finite + sum.constant);
        if !is_equation && upper.infinite_count == 0 && upper.finite <= 0 {
            return Propagation::Entailed;
        }
        let has_slack = max_width <= -lower.finite && (!is_equation || max_width <= upper.finite);
        match has_slack || self.narrow_terms(atoms, propagator, lower, is_equation.then_some(upper))
        {
            true => Propagation::Active,
            false => Propagation::Failed,
        }
    }

    #[inline]
    fn solve_unary(
        &mut self,
        atoms: &mut AtomTable,
        is_equation: bool,
        sum: SumSummary,
    ) -> Propagation {
        if is_equation {
            let value = divide_exactly(-sum.constant, sum.coefficient);
            let binding = value
                .map(|value| self.bind(sum.variable, sum.attributes, atoms.intern_i128(value)));
            return Propagation::decide(binding.is_some());
        }
        let interval = unscale(Interval::at_most(-sum.constant), sum.coefficient);
        match self.narrow(atoms, sum.variable, interval) {
            true if interval != interval.round_outward() => Propagation::Active,
            is_consistent => Propagation::decide(is_consistent),
        }
    }

    /// Narrows each term to what the `lower` and `upper` bounds of the whole sum leave for it.
    #[inline]
    fn narrow_terms(
        &mut self,
        atoms: &mut AtomTable,
        propagator: Word,
        lower: SumBound,
        upper: Option<SumBound>,
    ) -> bool {
        let start = propagator.address() + 2;
        for address in (start..start + self.get_fields(propagator).len() - 1).step_by(2) {
            let (coefficient, (variable, attributes)) = (
                self.words[address].as_small_int(),
                self.deref_attributed(self.words[address + 1]),
            );
            if !variable.is_var() {
                continue;
            }
            let range = self.read_range(attributes, coefficient);
            let max =
                lower.get_rest(range.min, range.min == -INFINITY).map_or(INFINITY, |rest| -rest);
            let min = upper
                .and_then(|upper| upper.get_rest(range.max, range.max == INFINITY))
                .map_or(-INFINITY, |rest| -rest);
            if (range.min < min || max < range.max)
                && !self.narrow(atoms, variable, unscale(Interval::new(min, max), coefficient))
            {
                return false;
            }
        }
        true
    }

    /// The hull of `coefficient` times the values of the domain in `attributes`.
    #[inline(always)]
    fn read_range(&self, attributes: Word, coefficient: i64) -> Interval {
        if let Some((min, max)) = self.read_small_bounds(attributes) {
            let (first, second) = (coefficient * min, coefficient * max);
            return Interval::new(first.min(second).into(), first.max(second).into());
        }
        map_bounds(
            self.read_bounds(attributes),
            coefficient,
            i128::wrapping_mul,
            i128::wrapping_mul,
        )
    }

    /// For a sum with a wide integer: waits until it can solve or test the constraint.
    #[cold]
    fn propagate_exactly(
        &mut self,
        atoms: &mut AtomTable,
        kind: PropagatorKind,
        propagator: Word,
    ) -> Propagation {
        let (mut constant, mut unbound) = (BigInt::ZERO, Vec::new());
        for &[coefficient, term] in self.get_fields(propagator)[1..].as_chunks().0 {
            let (coefficient, term) = (coefficient.as_small_int(), self.deref(term));
            match atoms.get_exact(term) {
                Some(value) => constant += value * coefficient,
                None if term.is_var() => unbound.push((BigInt::from(coefficient), term)),
                // Only a side of a disequation can be another term, which no sum equals.
                None => return Propagation::decide(kind == PropagatorKind::NonZero),
            }
        }
        self.work += 100 + constant.bits();
        match (kind, &unbound[..]) {
            (_, []) => Propagation::decide(holds(kind, constant, BigInt::ZERO)),
            (PropagatorKind::Zero, [(coefficient, variable)]) => {
                let (value, remainder) = (-constant).div_rem(coefficient);
                Propagation::decide(
                    remainder == BigInt::ZERO
                        && self.unify_atom(*variable, atoms.intern_exact(value)),
                )
            }
            _ => Propagation::Active,
        }
    }
}

#[inline(always)]
fn holds<T: Ord>(kind: PropagatorKind, sum: T, zero: T) -> bool {
    match kind {
        PropagatorKind::Zero => sum == zero,
        PropagatorKind::NonZero => sum != zero,
        _ => sum <= zero,
    }
}

#[inline(always)]
fn divide_exactly(dividend: i128, divisor: i64) -> Option<i128> {
    match i128::from(divisor) {
        unit @ (1 | -1) => Some(dividend * unit),
        divisor => (dividend % divisor == 0).then(|| dividend / divisor),
    }
}

/// The integers that are in `interval` when multiplied by `coefficient`.
#[inline(always)]
fn unscale(interval: Interval, coefficient: i64) -> Interval {
    map_bounds(interval, coefficient, |min, divisor| -(-min).div_euclid(divisor), i128::div_euclid)
}

/// Applies the sign of `coefficient` to `interval`, and then its magnitude to each finite bound.
#[inline(always)]
fn map_bounds(
    interval: Interval,
    coefficient: i64,
    map_min: impl Fn(i128, i128) -> i128,
    map_max: impl Fn(i128, i128) -> i128,
) -> Interval {
    let Interval { min, max } = if coefficient < 0 { interval.negate() } else { interval };
    match i128::from(coefficient.abs()) {
        1 => Interval::new(min, max),
        magnitude => Interval::new(
            if min == -INFINITY { min } else { map_min(min, magnitude) },
            if max == INFINITY { max } else { map_max(max, magnitude) },
        ),
    }
}
