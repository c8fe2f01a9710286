//! From errors and their proofs to messages that read like rustc's.
//!
//! It follows `rustc_borrowck::diagnostics`, but takes the borrow, the later use and the constraint
//! path from a proof instead of searching for them. The dumps have no types, so `reconcile` adopts
//! rustc's code and primary span where both report one error.

mod build;
mod conflict;
mod conflict_matrix;
mod context;
mod dangling;
mod deduplicate;
mod draft;
mod error;
mod loan;
mod moves;
mod proof;
pub(crate) mod reconcile;
mod region;

pub(crate) use self::build::build_diagnostic;
pub(crate) use self::context::DiagnosticContext;
pub(crate) use self::deduplicate::{deduplicate, retain_labelled};
pub(crate) use self::draft::DraftMessage;

pub use self::error::*;
pub(crate) use self::proof::format_proof;
