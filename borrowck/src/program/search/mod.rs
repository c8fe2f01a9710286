//! Goal-directed enumeration of functions: sketch completion, pruned by three-valued evaluation.
//!
//! A skeleton fixes every point and edge. The rules are grounded over all candidates for its slots,
//! and the slots are filled in order. Where sketch-based synthesis would call a SAT solver, this
//! simulates the circuit bit-parallel, and prunes a prefix if no completion can satisfy the goal.

mod circuit;
mod fill;
mod proposer;

pub(super) use fill::SearchSpace;
pub(super) use proposer::SkeletonProposer;
