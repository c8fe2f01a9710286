//! Recognizes `execution.kr`, or an edited copy, which runs a function instead of reading its facts.

use std::fmt;

use kanren::{Atom, Diagnostic, Program, Result, format_count};

/// The input relations of `execution/layout.kr` and `execution/choices.kr`.
pub(crate) const EXECUTION_INPUTS: [&str; 17] = [
    "slot",
    "inline_count",
    "referent_slot",
    "observed_slot",
    "passed_slot",
    "crossed_slot",
    "place_slot",
    "shares_slots",
    "has_chosen_tag",
    "chosen_borrow",
    "chosen_lifetime",
    "chosen_outcome",
    "chosen_node",
    "assumed_tag",
    "assumed_pointer",
    "assumed_lent",
    "assumed_status",
];

/// The limits within which the operational semantics is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExecutionBounds {
    /// How many back edges one path takes, in all its loops together.
    pub back_edge_limit: usize,
}

impl ExecutionBounds {
    /// The bounds of `rules`, or `None` if they are a borrow check.
    pub fn from_rules(rules: &Program) -> Option<ExecutionBounds> {
        let clauses = rules[rules.lookup("back_edge_limit")?].clauses.iter();
        let limits = clauses.filter_map(|clause| match clause.head.first()?.as_atom()? {
            &Atom::Int(limit) => limit.try_into().ok(),
            _ => None,
        });
        Some(ExecutionBounds { back_edge_limit: limits.max()? })
    }
}

impl fmt::Display for ExecutionBounds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "paths with at most {}; a borrow covers all that is behind its place; \
             a callee does all that its signature allows",
            format_count(self.back_edge_limit, "back edge")
        )
    }
}

/// `rules`, which are called `name`, if they can judge facts.
pub(super) fn require_borrow_check(rules: Program, name: impl fmt::Display) -> Result<Program> {
    if ExecutionBounds::from_rules(&rules).is_none() {
        return Ok(rules);
    }
    let message = format!("the rules `{name}` run a generated function, and cannot read facts");
    Err(Diagnostic::new(message).help("`gen rust` and `shrink FILE.rs` take them").into())
}
