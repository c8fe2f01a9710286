//! The solver's input and result.

use num_bigint::BigInt;

use super::terms;

/// A sum of multiples of variables, plus a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LinearSum {
    /// Variable indexes with coefficients. A variable may repeat, and a coefficient may be 0.
    pub terms: Vec<(usize, BigInt)>,
    pub constant: BigInt,
}

impl LinearSum {
    pub fn from_constant(constant: impl Into<BigInt>) -> LinearSum {
        LinearSum { terms: Vec::new(), constant: constant.into() }
    }

    pub fn from_variable(variable: usize) -> LinearSum {
        LinearSum { terms: vec![(variable, BigInt::ONE)], constant: BigInt::ZERO }
    }

    /// `self + factor * other`, with its variables in increasing order and no zero coefficient.
    pub fn add_multiple(mut self, factor: impl Into<BigInt>, other: &LinearSum) -> LinearSum {
        let factor = factor.into();
        self.terms.extend(other.terms.iter().map(|term| (term.0, &term.1 * &factor)));
        terms::normalize(&mut self.terms);
        self.constant += &other.constant * factor;
        self
    }

    /// Its value, where variable `i` has `values[i]`.
    pub fn evaluate(&self, values: &[BigInt]) -> BigInt {
        terms::evaluate(&self.terms, values) + &self.constant
    }
}

/// A conjunction of constraints on the integer variables `0..variable_count`.
#[derive(Clone, Debug, Default)]
pub(crate) struct LinearSystem {
    pub variable_count: usize,
    /// Each sum is 0.
    pub equations: Vec<LinearSum>,
    /// Each sum is at most 0.
    pub inequalities: Vec<LinearSum>,
    /// Each is a clause: at least one of its sums is not 0.
    pub disequalities: Vec<Vec<LinearSum>>,
}

/// Whether a [`LinearSystem`] has a solution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Feasibility {
    /// A value for each variable.
    Solution(Vec<BigInt>),
    Infeasible,
    /// The budget reached 0.
    Unknown,
}
