//! Rust's borrow checker, written as relations.
//!
//! | To | See |
//! |---|---|
//! | answer a query, such as `run 5 (q) error(q)`, in one call | [`query`] |
//! | load or edit a rule set | [`rules`] |
//! | find and explain the errors in Rust source | [`check`] |
//! | generate failing fact sets or Rust programs | [`generate`], [`program`] |
//! | generate or shrink functions over your own types and calls | [`prelude`] |

pub mod check;
mod diagnostics;
pub mod generate;
mod language;
mod mutate;
pub mod prelude;
pub mod program;
pub mod query;
pub mod rules;
mod rustc;
#[cfg(feature = "proptest")]
pub mod strategy;
mod typed;
