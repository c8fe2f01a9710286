//! Differential testing of any checker against the rules.
//!
//! `isolate` gets an outcome for each program from runs of the `checker` on batches, `shrink` reduces
//! a program on which it disagrees, `findings` groups those, and `run` drives them.

mod checker;
mod findings;
mod isolate;
mod oracle;
mod outcome;
mod run;
mod shrink;
mod signature;

pub use checker::{CheckerOptions, ExternalChecker};
pub use findings::Finding;
pub(super) use isolate::Isolator;
pub use outcome::{Disagreement, Outcome, Verdict};
pub use run::{DifferentialReport, DifferentialRun};
