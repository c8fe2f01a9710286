//! Generating, sampling and shrinking the functions over a prelude.
//!
//! These are too many to enumerate, so the search is symbolic. The rules are grounded over all
//! functions of one size at once, and a conflict-driven solver chooses the syntax and the types.

mod checker;
mod choice;
mod confirm;
mod encoding;
mod execution;
mod generalize;
mod induction;
mod node;
mod operand;
mod partition;
mod search;
mod shrink;
#[cfg(test)]
mod tests;

pub(super) use checker::TypedChecker;
pub(super) use search::TypedSearch;
pub use shrink::FunctionFile;
