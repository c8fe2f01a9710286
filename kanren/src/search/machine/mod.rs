//! The abstract machine: a WAM that runs one branch depth-first, until it reaches a bound.
//!
//! Its continuation is a list of goals on the heap, as in BinProlog, not a stack of environments.
//! A [`Selector`] can therefore run any pending goal, and each choice point can be suspended as a
//! branch of its own, for a strategy to interleave.

mod arithmetic;
mod body;
mod clause_source;
mod conjunction;
mod continuation;
mod decisions;
mod delay;
mod deoptimize;
mod directional;
mod head;
mod labeling;
mod report;
mod satisfiability;
mod state;
mod step;
mod stream_trace;
mod tabled;
mod witness;

pub use conjunction::{Conjunction, Determinacy, Selector};
pub(crate) use continuation::Continuation;
pub(crate) use report::ReifiedAnswer;
pub(crate) use satisfiability::{AnswerStatus, Satisfiability, TestStart};
pub(crate) use state::{Machine, MachineBounds, SearchContext, SuspendedBranch, TableId};
pub(crate) use step::{HaltReason, SelectionMode};
pub(crate) use tabled::{AnswerConstraints, PooledTerms, VariableBounds};
