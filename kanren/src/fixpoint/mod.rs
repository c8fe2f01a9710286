//! Bottom-up, semi-naive evaluation of declared relations: stratified Datalog with compound terms,
//! arithmetic and calls of the top-down search.
//!
//! A [`Plan`] is compiled once from a program. An [`Evaluator`] runs it on one set of inputs after
//! another, each time returning [`Tables`] that evaluate a relation when it is first read.
//! `docs/evaluator.md` explains each optimization and why it is sound.

mod analysis;
mod builtin;
mod eval;
mod explain;
mod plan;
pub(crate) mod rewrite;
mod rule;
mod store;

pub(crate) use analysis::{BoundVariables, Strata, column_types};
pub(crate) use eval::TableQuery;
pub use eval::{Evaluator, JoinDescription, Tables};
pub use explain::explain_joins;
pub use plan::{Plan, RuleStats};
pub(crate) use rewrite::{TransitiveClosure, Transitivity, linearize, normalize};
pub(crate) use rule::{Literal, Rule};
