//! Abduction by Earley deduction (Pereira and Warren, "Parsing as Deduction", 1983).
//!
//! The rules are the grammar, and the sequence of abduced facts is the input string. The string is
//! not fixed: prediction and completion close each Earley set, and the search then branches on
//! every fact that an item could scan. So each fact sequence is visited once however many proofs
//! it has, left and nonlinear recursion terminate, and the search ends when no item can scan.
//!
//! Completeness: follow the proof of a minimal set. Each fact that it uses is already present or is
//! one of the branches. Where it needs a row that a call has answered, it can reuse that answer.
//!
//! Negation is evaluated against the facts abduced so far. If more facts can remove a negated row,
//! the search abduces facts that refute the row's proof. If a later fact invalidates the goal's
//! proof, the goal is proved again.
//!
//! Arithmetic is omitted, and a value that it computes is a wildcard. Where a step depends on the
//! values of unknown integers, the search takes it both ways.

pub mod adorned;
mod chart;
mod closure;
mod compile;
mod context;
mod database;
mod enumerator;
mod explorer;
mod node_model;
mod order;
mod required_facts;
mod scan;

pub use compile::adorn_theory;
pub use database::SkolemCounts;
pub use enumerator::AbductiveEnumerator;
