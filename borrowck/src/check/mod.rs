//! The borrow check, forward: facts in, findings and proofs out.
//!
//! [`Input`] finds the bodies under a path, and compiles source to get their facts. A [`Checker`]
//! evaluates a program of [rules](crate::rules) over each body. It returns raw [`ErrorRow`]s,
//! [`Finding`]s with their proofs, or [`Message`]s that describe those in terms of the source.
//!
//! ```
//! use borrowck::check::{Checker, Input, Options, Settings};
//! use borrowck::rules::RuleSet;
//!
//! # let directory = tempfile::tempdir().unwrap();
//! # let path = directory.path().join("lib.rs");
//! std::fs::write(&path, "fn f() { let mut x = 0; let r = &x; x = 1; drop(r); }").unwrap();
//!
//! let settings = Settings::default();
//! let input = Input::open(&path, &Options::default(), &settings.limits)?;
//! let checker = Checker::new(&RuleSet::Polonius.program()?)?;
//! let report = checker.messages(&input, &settings);
//! assert!(!report.has_passed());
//! assert_eq!(report.found[0].title, "cannot assign to `x` because it is borrowed");
//! # Ok::<(), kanren::Error>(())
//! ```

mod cfg;
mod checker;
pub mod differences;
mod input;
mod open;
mod outline;
mod proof_reader;
mod report;
mod tables;
mod validated_facts;

pub use self::checker::{Checker, ErrorRow, Finding};
pub use self::input::Input;
pub use self::outline::{Outline, OutlineStatement};
pub use self::report::{Report, Settings};
pub use crate::diagnostics::{
    BorrowError, InvalidatedLoan, LivenessCause, MoveError, RegionError, Subset,
};
#[doc(hidden)]
pub use crate::rustc::find_manifest;
pub use crate::rustc::{Body, BodyFacts, Label, Message, Options, Origin, run_rustc_wrapper};
