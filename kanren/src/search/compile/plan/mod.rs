//! The planner: a static order of goals for each procedure and call mode that a query reaches.
//!
//! It infers [modes](analysis), [searches](beam) for the order of each body under a [cost model](cost), and
//! [specializes](specialize) the program. The model sees neither the sizes of terms nor aliasing, so
//! it also proposes [`alternatives`], which the portfolio measures.

mod abstraction;
mod alternatives;
mod analysis;
mod beam;
mod cost;
mod equations;
mod explain;
mod mode;
mod order;
mod planner;
mod selectivity;
mod specialize;

pub(crate) use alternatives::Alternatives;
pub(crate) use planner::{Plan, Planner, PlannerInput, Verdict};
