//! Constraints: disequality, types, `absento`, comparison and arithmetic.
//!
//! The symbolic constraints are those of faster-miniKanren, with its printed form. The integer
//! constraints are solved together, by propagation in the search and by the procedure in `linear`.
//!
//! Each kind has one file, with its ground test, printed name and simplification. [`Constraint`]
//! lists the kinds that a goal can state, and [`Residual`] the forms that remain in an answer.

mod absento;
mod arithmetic;
mod atom_type;
mod comparison;
mod disequality;
mod formula;
mod ground;
mod linear;
mod predicate;
mod residual;
mod solved_form;
mod term_order;
mod wide_integers;

pub(crate) use arithmetic::ArithmeticSolution;
pub use arithmetic::Operator;
pub use atom_type::AtomType;
pub use comparison::Comparison;
pub use formula::IntegerFormula;
pub(crate) use formula::{ExpressionNode, IntegerRelation};
pub(crate) use ground::GroundTerms;
pub(crate) use linear::{Feasibility, LinearSum, LinearSystem};
pub use predicate::Constraint;
pub(crate) use residual::simplify;
pub use residual::{Residual, ResidualGoal};
pub(crate) use wide_integers::WideIntegers;
