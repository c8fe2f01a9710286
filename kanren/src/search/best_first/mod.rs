//! Best-first search with propagation: the propagate-and-branch loop of a constraint solver, applied
//! to calls, and ordered by the description length of the answer.
//!
//! It is a [`Selector`](super::Selector) and a [`Strategy`](super::Strategy) that share their state.
//! The [`selector`] runs the determinate calls, suspends the others, and ends the slice at a fixpoint.
//! The [`expansion`] then gives the branch its cost. `docs/search.md` states the rules.

mod address_map;
mod choices;
mod cost;
mod expansion;
mod frontier;
mod selector;
mod state;
mod summary;
mod suspension;

pub(crate) use state::{BestFirst, PropagationStats};
