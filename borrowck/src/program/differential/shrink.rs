//! Reduces a program for as long as the checker disagrees with the rules in the same way.

use std::time::Duration;

use itertools::Itertools;
use kanren::{Limits, Result};

use super::checker::ExternalChecker;
use super::oracle::RuleOracle;
use super::outcome::{Disagreement, Outcome};
use super::signature::DisagreementSignature;
use crate::program::Witness;
use crate::program::reduce::{AnyChecker, AnyFunction};

/// The maximum number of reductions in one run. Only a large function has more.
const MAX_REDUCTIONS_PER_RUN: usize = 48;

/// A program on which the checker, when run on it alone, disagrees with the rules.
#[derive(Clone, Debug)]
pub(super) struct Counterexample {
    pub witness: Witness,
    pub outcome: Outcome,
    pub signature: DisagreementSignature,
}

impl Counterexample {
    /// `None` if `outcome` agrees with the rules on `witness`.
    pub fn new(witness: Witness, outcome: Outcome) -> Option<Counterexample> {
        let signature = DisagreementSignature::new(&witness, &outcome)?;
        Some(Counterexample { witness, outcome, signature })
    }
}

pub(super) struct CounterexampleShrinker<'a> {
    pub oracle: &'a RuleOracle,
    pub checker: &'a ExternalChecker,
    pub limits: &'a Limits,
}

impl CounterexampleShrinker<'_> {
    /// Replaces `current` with a local minimum. After an error it is the smallest one so far.
    pub fn shrink(&self, current: &mut Counterexample) -> Result<()> {
        let timeout = self.checker.options.timeout;
        if current.signature.kind == Disagreement::Timeout {
            // Each step waits for its timeout, so only the result gets the full one, if that suffices.
            let mut guess = current.clone();
            self.apply_reductions(&mut guess, self.checker.get_short_timeout(self.limits)?)?;
            if guess.witness.source() == current.witness.source()
                || self.checker.run_alone(&guess.witness, timeout, self.limits)? == Outcome::Timeout
            {
                *current = guess;
                return Ok(());
            }
        }
        self.apply_reductions(current, timeout)
    }

    fn apply_reductions(&self, current: &mut Counterexample, timeout: Duration) -> Result<()> {
        let mut rules = self.oracle.create_checker(self.limits);
        while let Some(reduced) = self.find_reduction(current, &mut rules, timeout)? {
            *current = reduced;
        }
        Ok(())
    }

    fn find_reduction(
        &self,
        current: &Counterexample,
        rules: &mut AnyChecker,
        timeout: Duration,
    ) -> Result<Option<Counterexample>> {
        self.limits.poll()?;
        // A batch would crash or hang as a whole.
        let has_verdict = current.outcome.as_verdict().is_some();
        let batch_size = if has_verdict { self.checker.get_batch_size(self.limits)? } else { 1 };
        let keep_if_alike = |witness: &Witness, outcome| {
            let reduced = Counterexample::new(witness.clone(), outcome);
            reduced.filter(|own| current.signature.includes(&own.signature))
        };
        let function = AnyFunction::from_witness(&current.witness);
        let reductions = function.iter_reductions();
        let candidates =
            reductions.filter_map(|own| evaluate_rules(&own, current, rules).transpose());
        for chunk in &candidates.chunks(batch_size.min(MAX_REDUCTIONS_PER_RUN)) {
            let mut chunk: Vec<Witness> = chunk.try_collect()?;
            chunk.sort_by_key(Witness::size);
            if chunk.len() > 1
                && let Ok(verdicts) = self.checker.run_batch(chunk.iter(), timeout, self.limits)?
            {
                let mut outcomes = verdicts.into_iter().map(Outcome::Verdict);
                chunk.retain(|own| {
                    outcomes.next().and_then(|next| keep_if_alike(own, next)).is_some()
                });
            }
            for witness in &chunk {
                let outcome = self.checker.run_alone(witness, timeout, self.limits)?;
                if let Some(reduced) = keep_if_alike(witness, outcome) {
                    return Ok(Some(reduced));
                }
            }
        }
        Ok(None)
    }
}

/// The witness of `reduction`, unless the rules alone show that it cannot replace `current`.
fn evaluate_rules(
    reduction: &AnyFunction,
    current: &Counterexample,
    rules: &mut AnyChecker,
) -> Result<Option<Witness>> {
    let kind = current.signature.kind;
    // Where rustc's code cannot be predicted, another code would be no defect of the checker.
    if kind == Disagreement::OtherCodes
        && rules.build_witness(reduction, |theory| theory.code_in_doubt)?.is_some()
    {
        return Ok(None);
    }
    let witness = rules.evaluate_function(reduction)?;
    let (codes, allowed) = (witness.codes(), current.witness.codes());
    let is_eligible = matches!(kind, Disagreement::Crash | Disagreement::Timeout)
        || codes.is_empty() == allowed.is_empty() && codes.iter().all(|own| allowed.contains(own));
    Ok(is_eligible.then_some(witness))
}
