//! Solving for the integers of a fact set, by symbolic execution (King, 1976) of the rules.
//!
//! The abductive search omits arithmetic, and proposes sets in which each integer is an *unknown*:
//! a Skolem constant that differs from the others and from the constants of its sort. The rules are
//! then evaluated in three-valued logic, under a *path condition* on the unknowns. Where the goal
//! depends on an undecided comparison, the path forks, and the integer solver prunes each branch.
//! Comparisons that the goal does not depend on cause no fork.

mod conditions;
mod evaluator;
mod expression;
mod instances;
mod nonlinear;
mod paths;
mod plan;

pub use evaluator::SymbolicModel;
pub use expression::{Expressions, Truth};
pub use instances::{Coverage, draw_integers, list_instances};
pub use plan::SymbolicPlan;
