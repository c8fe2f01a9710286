//! rustc's verdicts on generated functions.

use itertools::Itertools;
use kanren::{Diagnostic, Limits, Result};

use super::Witness;
use super::differential::{CheckerOptions, ExternalChecker, Isolator, Outcome, Verdict};
use crate::rustc::RustcMode;

/// [`verify_with`] under NLL.
///
/// # Errors
/// As [`verify_with`].
pub fn verify(witnesses: &[Witness], limits: &Limits) -> Result<Vec<Verdict>> {
    verify_with(witnesses, RustcMode::Nll, limits)
}

/// Compiles each function with the user's `rustc` in this `mode`, in parallel batches.
///
/// # Errors
/// If rustc cannot be run or crashes, or one of `limits` is reached.
pub fn verify_with(
    witnesses: &[Witness],
    mode: RustcMode,
    limits: &Limits,
) -> Result<Vec<Verdict>> {
    let options = CheckerOptions { timeout: std::time::Duration::MAX, ..CheckerOptions::default() };
    let checker = ExternalChecker::from_rustc(mode, options);
    let (outcomes, result) = Isolator::new(&checker, true, limits).check_programs(witnesses);
    result?;
    let extract_verdict = |(witness, outcome)| {
        let cause = match outcome {
            Some(Outcome::Verdict(verdict)) => return Ok(verdict),
            Some(Outcome::Crash(crash)) => crash.to_string(),
            _ => "it gave no verdict".into(),
        };
        Err(Diagnostic::new(format!("rustc failed: {cause}\n{witness}")).into())
    };
    witnesses.iter().zip(outcomes).map(extract_verdict).try_collect()
}
