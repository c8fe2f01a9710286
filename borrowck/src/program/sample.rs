//! The result of sampling, in either language.

use super::Witness;

/// Two functions that differ in one statement.
#[derive(Clone, Debug)]
pub struct Sample {
    /// A function that answers the question, and has errors of one code.
    pub failing: Witness,
    /// A function that both the rules and rustc accept.
    pub near_miss: Witness,
}
