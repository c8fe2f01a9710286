//! Running the rules backward, to generate small Rust programs that they reject.
//!
//! The rules in `rules/programs.kr` derive a rule set's input facts from a function's syntax, so
//! generation works with any rule set.
//!
//! ```
//! use borrowck::program::{Code, Options, Question};
//! use borrowck::rules::RuleSet;
//!
//! let code: Code = "E0503".parse()?;
//! let question = Question::errors(&RuleSet::Polonius.program()?)?.with_codes([code])?;
//! let smallest = question.minimal(Options::default())?.witnesses().next().unwrap()?;
//! assert_eq!(
//!     smallest.source(),
//!     "fn f() {\n    let mut a = 0;\n    let b = &mut a;\n    *b = a;\n}\n"
//! );
//! assert_eq!(smallest.errors(), [(4, code)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checker;
mod code;
mod complete;
mod differential;
mod example;
mod function_text;
mod minimal;
mod premises;
mod question;
mod random;
mod reduce;
mod sample;
mod search;
#[cfg(feature = "proptest")]
mod strategy;
#[cfg(test)]
mod tests;
mod theory;
mod trace;
mod typed;
mod verify;
mod witness;

pub use code::{Code, UnknownCode};
pub use differential::{
    CheckerOptions, DifferentialReport, DifferentialRun, Disagreement, ExternalChecker, Finding,
    Outcome, Verdict,
};
pub(crate) use example::Example;
pub use kanren::backward::{Event, Options, Role};
pub use minimal::MinimalFunctions;
pub use premises::Premises;
pub use question::Question;
pub use sample::Sample;
#[cfg(feature = "proptest")]
pub use strategy::{FailingPrograms, failing_programs};
pub use trace::Trace;
pub use typed::FunctionFile;
pub use verify::{verify, verify_with};
pub use witness::Witness;

pub use crate::language::Sketch;
pub use crate::rustc::{Crash, RustcMode};
