//! Random, well-typed edits of a function, for both generated languages.
//!
//! The language without a prelude is treated as a subset of the one over a fixed prelude. Nothing
//! here decides whether a function has an error: an edit is a proposal, which the rules then check.

mod builder;
mod chain;
mod function;
mod generate;
mod grammar;
mod nest;
mod signature;
mod subset;

pub(crate) use chain::{Chain, ChainTest};
pub(crate) use function::{FlatFunction, Site, SiteId};
pub(crate) use grammar::Grammar;
