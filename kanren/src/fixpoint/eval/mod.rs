//! Runs a plan: loads the inputs, and executes the joins of each stratum to a fixpoint.

mod adaptive;
mod describe;
mod evaluator;
mod executor;
mod frame;
mod load;
mod semi_naive;
mod subquery;
mod table_query;
mod tables;
mod triggers;

pub use describe::JoinDescription;
pub use evaluator::Evaluator;
pub(crate) use table_query::TableQuery;
pub use tables::Tables;
