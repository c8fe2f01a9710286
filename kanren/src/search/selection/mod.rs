//! Selection rules: which pending call of a branch runs next.

pub(super) mod ancestors;
mod norm;
mod ranked;
pub(super) mod subsumption;

pub(crate) use ranked::{RankingSelector, RankingStats};
