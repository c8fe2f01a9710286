//! Per-rule statistics.

use std::fmt;

use crate::source::Span;
use crate::term::Name;

/// The work of one written rule, including every rule that rewrites derived from it.
///
/// It displays as `rule=NAME rounds=N rows=N`, where a rule with no name shows its span.
#[derive(Clone, Debug)]
pub struct RuleStats {
    /// The rule's name, if it has one.
    pub name: Option<Name>,
    /// Its span.
    pub span: Span,
    /// The number of times that it ran.
    pub round_count: u64,
    /// The number of rows that it was the first to derive.
    pub row_count: u64,
}

impl fmt::Display for RuleStats {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let RuleStats { name, span, round_count: rounds, row_count: rows } = self;
        let rule: &dyn fmt::Display = name.as_ref().map_or(span, |name| name);
        write!(f, "rule={rule} rounds={rounds} rows={rows}")
    }
}
