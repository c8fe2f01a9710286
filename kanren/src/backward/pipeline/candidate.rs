//! The traits that a generator implements.

use std::hash::Hash;

use super::SharedBudget;
use crate::error::{Diagnostic, Result};
use crate::limits::Limits;

/// A generated value, such as a fact set or a program. `Ord` is the output order in a [`Batch`].
pub trait Candidate: Clone + Ord + Hash + Send + Sync {
    /// Every well-formed candidate that is one simplification away. The relation must be acyclic.
    fn iter_simplifications(&self) -> impl Iterator<Item = Self>;

    /// The representative that this candidate shares with all its renamings.
    fn into_canonical(self) -> Self;
}

/// The test of generate and test. Each thread uses a clone, so a check may reuse buffers.
pub trait Check<C>: Clone + Send + Sync {
    /// What the check computes for a passing candidate, such as its error codes.
    type Finding: Send;

    /// The finding, or `None` if `candidate` does not pass.
    ///
    /// # Errors
    /// Fails if the evaluation raises an error or reaches one of the `limits`.
    fn check(&mut self, candidate: &C, limits: &Limits) -> Result<Option<Self::Finding>>;

    /// Whether the finding of a `smaller` candidate makes the `original` candidate redundant.
    fn subsumes(&self, _smaller: &Self::Finding, _original: &Self::Finding) -> bool {
        true
    }

    /// Filters the minimal candidates. A rejected one still subsumes larger candidates.
    ///
    /// # Errors
    /// As [`Check::check`].
    fn should_emit(&mut self, _candidate: &C, _budget: &SharedBudget) -> Result<bool> {
        Ok(true)
    }

    /// The kind of minimality to test.
    fn minimality(&self) -> Minimality {
        Minimality::OneStep
    }
}

/// Which smaller candidates must fail the check for a candidate to be minimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Minimality {
    /// Those that are one simplification away, which suffices for a monotone check.
    OneStep,
    /// Those that are any number of simplifications away.
    Transitive,
}

/// Partitions that are searched in parallel. Their results are sorted together and emitted before
/// the next batch starts, so small batches give early results.
pub type Batch<P> = Vec<P>;

/// A source of candidates that omits no minimal one, unless it [warns](Proposer::get_warning).
///
/// Shards divide the partitions, so each candidate must belong to exactly one: the only one that
/// proposes it up to renaming, or else the one that [`Proposer::find_owning_partition`] returns.
pub trait Proposer: Send + Sync {
    /// The type of its candidates.
    type Candidate: Candidate;
    /// A subset of the search space of one size, which one thread explores.
    type Partition: Send + Sync;

    /// Partitions the search for `size`, or returns `None` if no minimal candidate is that large.
    /// Sizes are requested in order from zero, each after the previous one is explored.
    ///
    /// # Errors
    /// Fails if an evaluation raises an error or `budget` is exhausted.
    fn plan_partitions(
        &mut self,
        size: usize,
        budget: &SharedBudget,
    ) -> Result<Option<Vec<Batch<Self::Partition>>>>;

    /// Calls `emit` on each candidate of `partition`, under any renaming and any number of times.
    ///
    /// # Errors
    /// As [`Proposer::plan_partitions`], and any error of `emit`.
    fn propose_candidates(
        &self,
        partition: &Self::Partition,
        budget: &SharedBudget,
        emit: &mut dyn FnMut(Self::Candidate) -> Result<()>,
    ) -> Result<()>;

    /// Calls `emit` on each canonical instance of a proposed `candidate`, which is canonical and new.
    /// By default a candidate is its own only instance.
    ///
    /// # Errors
    /// As [`Proposer::propose_candidates`].
    fn instantiate_candidate(
        &self,
        candidate: Self::Candidate,
        _: &SharedBudget,
        emit: &mut dyn FnMut(Self::Candidate) -> Result<()>,
    ) -> Result<()> {
        emit(candidate)
    }

    /// The reason that it may have omitted a minimal candidate so far, if any.
    fn get_warning(&self) -> Option<Diagnostic> {
        None
    }

    /// The index of the first partition of this size that proposes a minimal candidate.
    /// `None` means the partition that did propose it.
    ///
    /// # Errors
    /// As [`Proposer::plan_partitions`].
    fn find_owning_partition(&self, _: &Self::Candidate, _: &SharedBudget) -> Result<Option<u64>> {
        Ok(None)
    }
}
