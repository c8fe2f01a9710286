//! Interval arithmetic on integers, with infinite bounds.

use num_integer::Integer;

/// No upper bound. Its negation is no lower bound.
pub(crate) const INFINITY: i128 = i128::MAX;

/// The integers from `min` to `max`, inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub min: i128,
    pub max: i128,
}

impl Interval {
    pub const EMPTY: Interval = Interval::new(INFINITY, -INFINITY);
    pub const UNBOUNDED: Interval = Interval::new(-INFINITY, INFINITY);
    /// The integers that a term can hold.
    pub const TERM: Interval = Interval::new(i64::MIN as i128, i64::MAX as i128);
    /// The finite bounds that a domain can have. The product of two fits in an `i128`.
    pub const STORED: Interval = Interval::new(Interval::TERM.min - 1, Interval::TERM.max + 1);

    #[inline(always)]
    pub const fn new(min: i128, max: i128) -> Interval {
        Interval { min, max }
    }

    #[inline(always)]
    pub fn at_least(min: i128) -> Interval {
        Interval::new(min, INFINITY)
    }

    #[inline(always)]
    pub fn at_most(max: i128) -> Interval {
        Interval::new(-INFINITY, max)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    #[inline(always)]
    pub fn is_finite(self) -> bool {
        self.min != -INFINITY && self.max != INFINITY
    }

    #[inline(always)]
    pub fn contains(self, value: i128) -> bool {
        self.min <= value && value <= self.max
    }

    #[inline(always)]
    pub fn intersect(self, other: Interval) -> Interval {
        Interval::new(self.min.max(other.min), self.max.min(other.max))
    }

    #[inline(always)]
    pub fn negate(self) -> Interval {
        Interval::new(-self.max, -self.min)
    }

    /// The least superset whose bounds are infinite or in [`Interval::STORED`].
    #[inline(always)]
    pub fn round_outward(self) -> Interval {
        let Interval { min, max } = Interval::STORED;
        Interval::new(
            if self.min < min { -INFINITY } else { self.min.min(max) },
            if self.max > max { INFINITY } else { self.max.max(min) },
        )
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// The hull of `apply` at the four corners, where a monotone operation has its extremes.
    fn map_corners(self, other: Interval, apply: impl Fn(i128, i128) -> Interval) -> Interval {
        let hull = |left| apply(left, other.min).hull(apply(left, other.max));
        hull(self.min).hull(hull(self.max))
    }

    pub fn multiply(self, other: Interval) -> Interval {
        self.map_corners(other, |left, right| {
            let product = left.saturating_mul(right).max(-INFINITY);
            Interval::new(product, product)
        })
    }

    /// The integers that give a member of `self` when multiplied by a nonzero member of `divisor`.
    pub fn divide_exact(self, divisor: Interval) -> Interval {
        self.divide(divisor, |left, right| {
            Interval::new(Integer::div_ceil(&left, &right), Integer::div_floor(&left, &right))
        })
    }

    /// The quotients, rounded down.
    pub fn divide_floor(self, divisor: Interval) -> Interval {
        self.divide(divisor, |left, right| {
            let quotient = Integer::div_floor(&left, &right);
            Interval::new(quotient, quotient)
        })
    }

    /// Division is monotone on each side of a divisor of zero.
    fn divide(self, divisor: Interval, apply: impl Fn(i128, i128) -> Interval) -> Interval {
        let divide = |sign| match divisor.intersect(sign) {
            part if part.is_empty() => Interval::EMPTY,
            part => self.map_corners(part, &apply),
        };
        divide(Interval::at_most(-1)).hull(divide(Interval::at_least(1)))
    }

    /// The absolute values.
    pub fn abs(self) -> Interval {
        Interval::new(self.min.max(-self.max).max(0), self.max.max(-self.min))
    }
}
