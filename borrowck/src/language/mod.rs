//! The generated subset of Rust: its syntax, types and source text. Borrow checking is left to the
//! rules. [`form`] has the trait for statement forms, and [`statements`] has one file for each.

mod candidates;
mod cfg;
mod facts;
mod form;
mod function;
mod parser;
mod place;
mod print;
mod rvalue;
mod shrink;
mod simplify;
mod skeleton;
mod sketch;
pub(crate) mod statements;
mod types;
mod typing;

pub(crate) use cfg::ControlFlowGraph;
pub(crate) use facts::{FactValue, MovePath, Region, SKELETON_INPUTS, SYMBOLS, impl_from};
pub(crate) use form::{Control, ScopeKind, SkeletonSlot};
pub(crate) use function::Function;
pub(crate) use place::{Field, Place, Variable};
pub(crate) use print::{Listing, append_comments, format_support_items};
pub(crate) use rvalue::Rvalue;
pub(crate) use skeleton::Skeleton;
pub use sketch::Sketch;
pub(crate) use statements::{Line, TypedLine};
pub(crate) use types::{BaseType, Lifetime, Mutability, Type};
pub(crate) use typing::TypeChecker;
