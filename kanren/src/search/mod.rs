//! Top-down search: SLD resolution on a WAM-style machine, with miniKanren's fair interleaving.
//!
//! Unlike Prolog, it can suspend any branch and select any goal. [`SearchOrder`] chooses the branch
//! (the search rule) and [`Reordering`] the goal (the selection rule). To add your own, implement
//! [`Strategy`] or [`Selector`]. An [`Observer`] receives every step.

mod best_first;
mod code;
mod compile;
mod directional;
mod divergence_check;
mod driver;
mod heap;
pub mod instrumentation;
mod machine;
mod observer;
mod order;
mod portfolio;
mod scheduler;
mod selection;
mod strategy;
mod tabling;

pub(crate) use compile::{FactTables, ReachableRelations};
pub(crate) use driver::{Driver, DriverOptions};
pub(crate) use heap::{INFINITY, Interval};
pub use machine::{Conjunction, Determinacy, Selector};
pub use observer::{
    BranchView, CallView, DivergentCall, Event, Lane, NodeId, Observer, Reorder, Stats,
};
pub use order::{Reordering, SearchOrder};
pub(crate) use portfolio::{Portfolio, SearchOutcome};
pub use strategy::{Branch, Pace, Slice, Strategy, StreamEvent};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/search.md")]
struct Manual;
