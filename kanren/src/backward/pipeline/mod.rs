//! Generate and test by increasing size: the loop that every generator shares.
//!
//! For each size, a [`Proposer`] proposes [`Candidate`]s. [`MinimalWitnesses`] canonicalizes them,
//! removes duplicates, and emits those that pass a [`Check`] that no simplification of them passes.
//! A proposer may over-approximate, since the check decides, but must not omit a minimal candidate.

mod budget;
mod candidate;
mod minimality;
mod search;
mod shard;
mod shrinker;
mod witnesses;

pub use budget::SharedBudget;
pub use candidate::{Batch, Candidate, Check, Minimality, Proposer};
pub use shard::{InvalidShard, Shard};
pub use shrinker::Shrinker;
pub use witnesses::{Event, MinimalWitnesses, Options, WitnessSource};
