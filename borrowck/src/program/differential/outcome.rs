//! What a checker does with one program, and how that compares with the rules.

use itertools::Itertools;

use crate::program::{Code, Witness};
use crate::rustc::Crash;

/// A checker's errors for one function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Each error's line number in the function, and its code or else its message's first word.
    pub errors: Vec<(usize, String)>,
}

impl Verdict {
    /// The distinct codes, sorted.
    pub fn codes(&self) -> Vec<&str> {
        self.errors.iter().map(|(_, code)| code.as_str()).sorted().dedup().collect()
    }

    /// Whether it has exactly the codes of `witness`. Any rejection confirms the code `error`.
    pub fn confirms(&self, witness: &Witness) -> bool {
        if has_unspecified_code(witness) {
            return !self.errors.is_empty();
        }
        self.codes().into_iter().eq(witness.codes().iter().map(|code| code.name()).sorted())
    }

    /// Whether it also has each error on the same line as `witness`. The code `error` has no line.
    pub fn matches(&self, witness: &Witness) -> bool {
        if has_unspecified_code(witness) {
            return self.confirms(witness);
        }
        let expected = witness.errors().iter().map(|&(line, code)| (line, code.name()));
        expected.sorted().eq(self.errors.iter().map(|(line, code)| (*line, &**code)).sorted())
    }
}

fn has_unspecified_code(witness: &Witness) -> bool {
    witness.errors().iter().any(|&(_, code)| code == Code::OTHER)
}

/// What a checker does with one program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It reports these errors. With none, it accepts the program.
    Verdict(Verdict),
    /// It rejects the program in the exit-status protocol, which has no codes.
    Rejected,
    /// It dies of a signal, reports an internal error, or exits with a status other than 0 or 1.
    Crash(Crash),
    /// It does not exit within its timeout.
    Timeout,
}

/// The kind of a difference between a checker and the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Disagreement {
    /// The rules reject the program, and the checker accepts it.
    CheckerAccepts,
    /// The rules accept the program, and the checker rejects it.
    CheckerRejects,
    /// Both reject the program, with different codes.
    OtherCodes,
    /// See [`Outcome::Crash`].
    Crash,
    /// See [`Outcome::Timeout`].
    Timeout,
}

impl Disagreement {
    /// The kind as a string, such as `checker-accepts`.
    pub fn name(self) -> &'static str {
        match self {
            Disagreement::CheckerAccepts => "checker-accepts",
            Disagreement::CheckerRejects => "checker-rejects",
            Disagreement::OtherCodes => "other-codes",
            Disagreement::Crash => "crash",
            Disagreement::Timeout => "timeout",
        }
    }
}

impl Outcome {
    /// How it disagrees with the errors of `witness`, if it does. Line numbers do not count.
    pub fn find_disagreement(&self, witness: &Witness) -> Option<Disagreement> {
        let is_accepted = witness.errors().is_empty();
        match self {
            Outcome::Crash(_) => Some(Disagreement::Crash),
            Outcome::Timeout => Some(Disagreement::Timeout),
            Outcome::Rejected => is_accepted.then_some(Disagreement::CheckerRejects),
            Outcome::Verdict(own) if own.confirms(witness) => None,
            Outcome::Verdict(_) if is_accepted => Some(Disagreement::CheckerRejects),
            Outcome::Verdict(own) if own.errors.is_empty() => Some(Disagreement::CheckerAccepts),
            Outcome::Verdict(_) => Some(Disagreement::OtherCodes),
        }
    }

    /// The verdict, if this is [`Outcome::Verdict`].
    pub fn as_verdict(&self) -> Option<&Verdict> {
        if let Outcome::Verdict(verdict) = self { Some(verdict) } else { None }
    }
}
