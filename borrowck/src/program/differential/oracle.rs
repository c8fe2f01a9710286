//! The rules with which a checker is compared.

use std::sync::Arc;

use kanren::{Diagnostic, Limits, Result};
use rayon::prelude::*;

use crate::program::reduce::{AnyChecker, AnyFunction};
use crate::program::theory::ProgramTheory;
use crate::program::{Question, Witness};

/// Each task creates an evaluator, so it gets at least this many programs.
const MIN_TASK_LENGTH: usize = 64;

pub(super) struct RuleOracle {
    theory: Arc<ProgramTheory>,
    has_prelude: bool,
}

impl RuleOracle {
    pub fn new(question: &Question) -> Result<RuleOracle> {
        let theory = Arc::new(ProgramTheory::new(question)?);
        Ok(RuleOracle { theory, has_prelude: question.get_prelude().is_some() })
    }

    pub fn create_checker(&self, limits: &Limits) -> AnyChecker {
        AnyChecker::new(&self.theory, limits)
    }

    /// Replaces the errors of `witnesses` with those that these rules derive.
    pub fn update_errors(&self, witnesses: &mut [Witness], limits: &Limits) -> Result<()> {
        let update = |checker: &mut AnyChecker, witness: &mut Witness| {
            let function = AnyFunction::from_witness(witness);
            if matches!(function, AnyFunction::Typed(_)) != self.has_prelude {
                let message =
                    "the programs and the checker's rules must both have a prelude, or neither";
                return Err(Diagnostic::new(message).into());
            }
            checker.evaluate_function(&function).map(|updated| *witness = updated)
        };
        let witnesses = witnesses.par_iter_mut().with_min_len(MIN_TASK_LENGTH);
        witnesses.try_for_each_init(|| self.create_checker(limits), update)
    }
}
