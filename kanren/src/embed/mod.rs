//! The embedded language: relations written with [`kanren!`](crate::kanren), over Rust's own types.
//!
//! ```
//! use kanren::{Program, kanren};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Debug, PartialEq, Serialize, Deserialize)]
//! enum Tree {
//!     Leaf,
//!     Fork(Box<Tree>, Box<Tree>),
//! }
//!
//! let mut program = Program::standard();
//! program.define(kanren! {
//!     leaves('Leaf, 1).
//!     leaves(Fork(left, right), n) :-
//!         betweeno(1, n - 1, m), leaves(left, m), leaves(right, n - m).
//! })?;
//!
//! let trees = program.ask(kanren! { let size = 4; leaves(tree, size) })?;
//! let trees: Vec<Tree> = trees.collect::<Result<_, _>>()?;
//! assert_eq!(trees.len(), 5);
//! # Ok::<(), kanren::Error>(())
//! ```
//!
//! # Rust values as terms
//!
//! | Rust | Term |
//! |---|---|
//! | integers that fit in `i64`, `bool` | `7`, `#t` |
//! | `String`, `char` | `"tea"` |
//! | sequences, tuples, `()` | `[a, b]` |
//! | maps | `[[key \| value], …]` |
//! | a variant or struct with no fields, `None` | `'Leaf`, `'None` |
//! | one with fields, in declaration order; `Some` | `Fork(a, b)`, `Some(a)` |
//! | a newtype struct | its contents |
//!
//! Floating-point numbers have no term. Values nest at most [`MAX_DEPTH`] deep, not counting the
//! length of a sequence.

mod decode;
mod encode;
mod error;
mod function;
mod program;
mod snippet;

pub use encode::ToTerm;
pub use error::MAX_DEPTH;
pub use function::RustFunction;
pub use program::Answers;
pub use snippet::Snippet;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
