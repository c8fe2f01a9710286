//! What identifies a disagreement: shrinking preserves it, and like findings share it.

use std::collections::BTreeSet;

use super::outcome::{Disagreement, Outcome, Verdict};
use crate::program::Witness;
use crate::rustc::UNKNOWN_CODE;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct DisagreementSignature {
    pub kind: Disagreement,
    /// The codes that only the rules give.
    rule_codes: BTreeSet<String>,
    /// The codes that only the checker gives.
    checker_codes: BTreeSet<String>,
    /// The signature of a crash.
    crash: Option<String>,
}

impl DisagreementSignature {
    /// `None` if `outcome` agrees with the rules on `witness`.
    pub fn new(witness: &Witness, outcome: &Outcome) -> Option<Self> {
        let kind = outcome.find_disagreement(witness)?;
        let actual = outcome.as_verdict().map(Verdict::codes);
        // Without the checker's codes, those of the rules do not tell two disagreements apart.
        let is_comparable = actual.as_ref().is_some_and(|codes| codes[..] != [UNKNOWN_CODE]);
        let expected = witness.codes().into_iter().filter(|_| is_comparable);
        let expected: BTreeSet<_> = expected.map(|code| code.to_string()).collect();
        let actual: BTreeSet<_> = actual.into_iter().flatten().map(String::from).collect();
        let crash =
            if let Outcome::Crash(own) = outcome { Some(own.signature.clone()) } else { None };
        let (rule_codes, checker_codes) = (&expected - &actual, &actual - &expected);
        Some(DisagreementSignature { kind, rule_codes, checker_codes, crash })
    }

    /// Whether `other` is the same disagreement, possibly on fewer codes.
    pub fn includes(&self, other: &Self) -> bool {
        (self.kind, &self.crash) == (other.kind, &other.crash)
            && self.rule_codes.is_superset(&other.rule_codes)
            && self.checker_codes.is_superset(&other.checker_codes)
    }
}
