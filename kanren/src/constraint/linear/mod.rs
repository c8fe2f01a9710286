//! A decision procedure for linear constraints over the unbounded integers.
//!
//! Each stage passes what it cannot decide to the next:
//!
//! 1. `case_split` solves the system without its disequalities, and splits those that are violated.
//! 2. `elimination` removes equations, and variables whose projection is exact and no larger, as in
//!    the Omega test (Pugh, 1991). That decides most sparse systems, in near-linear time.
//! 3. `branch_and_bound` decides the rest with `simplex`, in a basis that `lattice` has reduced. It
//!    replaces the Omega test's dark shadows and splinters, which are exponential on dense systems.
//!
//! `assignment` then chooses the values of the eliminated variables.

mod assignment;
mod branch_and_bound;
mod budget;
mod case_split;
mod elimination;
mod lattice;
mod row;
mod simplex;
mod system;
mod terms;
#[cfg(test)]
mod tests;

pub(crate) use system::{Feasibility, LinearSum, LinearSystem};
