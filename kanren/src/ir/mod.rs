//! The intermediate representation that every reader produces and every evaluator consumes.
//!
//! It is Horn clauses with nested disjunction, as in first-order miniKanren: goals are data, not
//! closures. Calls are resolved to a [`RelationId`] when they are read.

mod clause;
mod expression;
mod goal;
mod primitive;
mod relation;

pub use clause::{Clause, Clauses};
pub(crate) use expression::{IntegerGoal, NestedGoal, nest_arithmetic};
pub use goal::{Call, CommitMode, Goal, RelationId};
pub(crate) use primitive::{build_primitive, list_primitive_names};
pub use relation::{Column, Declaration, Definition, Function, Query, Relation};
