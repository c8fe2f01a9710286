//! LLL basis reduction in integer arithmetic (de Weger, 1987), for vectors that may be dependent
//! (Pohst, 1987).
//!
//! A vector's Gram-Schmidt coefficients are computed again on each visit, not updated on a swap.

use num_bigint::BigInt;

use super::budget::{Budget, Failure};
use super::terms::{self, Terms};

/// A basis of the integer points, adapted to a linear map.
pub(super) struct ReducedBasis {
    /// The first `rank` vectors have an LLL-reduced image. The others map to 0.
    pub vectors: Vec<Terms>,
    pub rank: usize,
}

/// Reduces the standard basis, whose vector `i` has the image `columns[i]`.
pub(super) fn reduce_basis(
    columns: Vec<Terms>,
    budget: &mut Budget,
) -> Result<ReducedBasis, Failure> {
    let vectors = (0..columns.len()).map(|index| vec![(index, BigInt::ONE)]);
    // The image and preimage of each vector. Those not yet reduced are on a stack.
    let mut unreduced: Vec<(Terms, Terms)> = columns.into_iter().zip(vectors).rev().collect();
    let mut reduced: Vec<(Terms, Terms)> = Vec::new();
    let mut kernel = Vec::new();
    // `determinants[i]` is the Gram determinant of `reduced[..i]`, and `coefficients[i][j]` is a
    // Gram-Schmidt coefficient of `reduced[i]` multiplied by `determinants[j + 1]`.
    let mut determinants = vec![BigInt::ONE];
    let mut coefficients: Vec<Vec<BigInt>> = Vec::new();
    while let Some((mut image, mut vector)) = unreduced.pop() {
        let rank = reduced.len();
        let mut row: Vec<BigInt> = Vec::with_capacity(rank + 1);
        for index in 0..=rank {
            budget.charge_arithmetic(4 * index + image.len(), &determinants[index])?;
            let other_image = reduced.get(index).map_or(&image, |other| &other.0);
            let other_row = coefficients.get(index).unwrap_or(&row);
            let mut product = terms::multiply(&image, other_image);
            for at in 0..index {
                product = (product * &determinants[at + 1] - &row[at] * &other_row[at])
                    / &determinants[at];
            }
            row.push(product);
        }
        let determinant = row.pop().unwrap_or_default();
        for index in (0..rank).rev() {
            let quotient = terms::divide_rounding(&row[index], &determinants[index + 1]);
            if quotient != BigInt::ZERO {
                let (other_image, other_vector) = &reduced[index];
                budget.charge_arithmetic(index + 2 * (image.len() + vector.len()), &quotient)?;
                image = terms::subtract_multiples(&BigInt::ONE, &image, &quotient, other_image);
                vector = terms::subtract_multiples(&BigInt::ONE, &vector, &quotient, other_vector);
                row[index] -= &quotient * &determinants[index + 1];
                (0..index).for_each(|at| row[at] -= &quotient * &coefficients[index][at]);
            }
        }
        let estimate_bytes = |determinant: &BigInt, rank: usize| {
            rank * (size_of::<BigInt>() + determinant.bits() as usize / 8)
        };
        // The Lovász condition, which a dependent vector always violates.
        let needs_swap = row.last().is_some_and(|last| {
            (&determinant * &determinants[rank - 1] + last * last) * 4
                < &determinants[rank] * &determinants[rank] * 3
        });
        if image.is_empty() {
            kernel.push(vector);
        } else if needs_swap {
            budget.release_memory(estimate_bytes(&determinants[rank], rank));
            unreduced.extend(reduced.pop());
            unreduced.push((image, vector));
            determinants.pop();
            coefficients.pop();
        } else {
            budget.charge_memory(estimate_bytes(&determinant, rank + 1))?;
            reduced.push((image, vector));
            determinants.push(determinant);
            coefficients.push(row);
        }
    }
    let rank = reduced.len();
    let vectors = reduced.into_iter().map(|(_, vector)| vector).chain(kernel).collect();
    Ok(ReducedBasis { vectors, rank })
}
