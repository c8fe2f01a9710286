//! Sparse vectors of integers.

use itertools::{EitherOrBoth, Itertools};
use num_bigint::{BigInt, Sign};
use num_integer::Integer;

/// An index with its coefficient.
pub(super) type Term = (usize, BigInt);

/// Terms in increasing order of index, with no zero coefficient.
pub(super) type Terms = Vec<Term>;

pub(super) fn is_unit(value: &BigInt) -> bool {
    value.bits() == 1
}

pub(super) fn is_negative(value: &BigInt) -> bool {
    value.sign() == Sign::Minus
}

pub(super) fn negate(value: &mut BigInt) {
    *value = -std::mem::take(value);
}

/// The integer nearest to `dividend / divisor`.
pub(super) fn divide_rounding(dividend: &BigInt, divisor: &BigInt) -> BigInt {
    (dividend + dividend + divisor).div_floor(&(divisor + divisor))
}

/// The greatest common divisor of `values`, or 0 if there are none.
pub(super) fn compute_gcd<'a>(values: impl IntoIterator<Item = &'a BigInt>) -> BigInt {
    let mut divisor = BigInt::ZERO;
    for value in values {
        // `BigInt::gcd` takes a step for each bit, so Euclid's algorithm is faster.
        let mut remainder = value.clone();
        while divisor != BigInt::ZERO {
            remainder %= &divisor;
            std::mem::swap(&mut remainder, &mut divisor);
        }
        divisor = remainder.into_parts().1.into();
        if is_unit(&divisor) {
            break;
        }
    }
    divisor
}

/// Sorts `terms`, adds those with equal indexes, and removes zeros.
pub(super) fn normalize(terms: &mut Vec<Term>) {
    terms.sort_unstable_by_key(|term| term.0);
    terms.dedup_by(|next, first| {
        if next.0 == first.0 {
            first.1 += &next.1;
        }
        next.0 == first.0
    });
    terms.retain(|term| term.1 != BigInt::ZERO);
}

/// Divides the coefficients by their greatest common divisor, and returns it.
pub(super) fn remove_common_factor(terms: &mut [Term]) -> BigInt {
    let divisor = compute_gcd(terms.iter().map(|term| &term.1));
    if !is_unit(&divisor) {
        terms.iter_mut().for_each(|term| term.1 /= &divisor);
    }
    divisor
}

pub(super) fn get_coefficient(terms: &[Term], index: usize) -> Option<&BigInt> {
    terms.binary_search_by_key(&index, |term| term.0).ok().map(|position| &terms[position].1)
}

pub(super) fn evaluate(terms: &[Term], values: &[BigInt]) -> BigInt {
    terms.iter().map(|(index, coefficient)| coefficient * &values[*index]).sum()
}

/// The inner product, in time proportional to the shorter operand.
pub(super) fn multiply(left: &[Term], right: &[Term]) -> BigInt {
    let (shorter, longer) = if left.len() < right.len() { (left, right) } else { (right, left) };
    shorter.iter().filter_map(|(index, value)| Some(value * get_coefficient(longer, *index)?)).sum()
}

/// `left_factor * left - right_factor * right`.
pub(super) fn subtract_multiples(
    left_factor: &BigInt,
    left: &[Term],
    right_factor: &BigInt,
    right: &[Term],
) -> Terms {
    let pairs = left.iter().merge_join_by(right, |left, right| left.0.cmp(&right.0));
    let difference = pairs.map(|pair| match pair {
        EitherOrBoth::Left(left) => (left.0, left_factor * &left.1),
        EitherOrBoth::Right(right) => (right.0, -(right_factor * &right.1)),
        EitherOrBoth::Both(left, right) => {
            (left.0, left_factor * &left.1 - right_factor * &right.1)
        }
    });
    difference.filter(|term| term.1 != BigInt::ZERO).collect()
}

/// For each index below `index_count`, its coefficients in `vectors`.
pub(super) fn transpose<'a>(
    vectors: impl IntoIterator<Item = &'a Terms>,
    index_count: usize,
) -> Vec<Terms> {
    let mut transposed = vec![Terms::new(); index_count];
    for (position, vector) in vectors.into_iter().enumerate() {
        for (index, coefficient) in vector {
            transposed[*index].push((position, coefficient.clone()));
        }
    }
    transposed
}

pub(super) fn estimate_bytes(terms: &[Term]) -> usize {
    terms.iter().map(|term| size_of::<Term>() + term.1.bits() as usize / 8).sum()
}
