//! The costs that order the branches. They approximate the length of the answer, in bits.
//!
//! `docs/search.md` gives the reasons for their values.

/// A step costs 1, so that a branch that only loops falls behind.
pub(super) type Cost = u32;

/// About the steps that it takes to test one guess against a few examples.
const BIT: Cost = 64;
/// The estimate for a hole in the answer: the choice of one of about eight clauses.
pub(super) const HOLE_COST: Cost = 3 * BIT;
/// In the greedy queue, the estimate for a cell of the examples that remains to be explained.
pub(super) const DATA_COST: Cost = 2 * BIT;
/// The surcharge for a choice that does not refine the answer, and so describes no part of it.
pub(super) const GUESS_COST: Cost = BIT / 2;
/// The penalty for the pending calls of an earlier branch, whose answers will come first.
pub(super) const DUPLICATE_COST: Cost = 8 * BIT;

/// The cost of naming one of `count` alternatives.
pub(super) fn get_index_cost(count: usize) -> Cost {
    ((count.max(1) as f32).log2() * BIT as f32) as Cost
}

/// The cost of the solution `rank` of a call, counted from 1. The probabilities that these costs
/// stand for have a finite sum, because the factor exceeds 1.
pub(super) fn get_rank_cost(rank: u32) -> Cost {
    BIT / 2 + get_index_cost(rank as usize) * 3 / 2
}
