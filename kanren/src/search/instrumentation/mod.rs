//! Tools for studying a search: its profile, its tree, and permutations of its conjuncts.
//!
//! [`Profile`] and [`SearchTree`] are [observers](crate::search::Observer), for a run's options.

mod outline;
mod permute;
mod profile;
mod tree;

pub use outline::{EventCounts, NodeLabel, OutlineRow};
pub use permute::permute_conjunctions;
pub use profile::Profile;
pub use tree::SearchTree;
