//! Solving a path condition for the unknowns.
//!
//! Linear conditions, which include division by a constant, go to the linear decision procedure.
//! The others are left out at first, and go to the search only if its solution violates one.

use std::collections::BTreeSet;

use itertools::{Itertools, chain};
use num_bigint::BigInt;

use super::expression::{Condition, Expressions, Operation, PathCondition};
use super::nonlinear::NonlinearQuery;
use crate::constraint::{Feasibility, LinearSum, LinearSystem, Operator};
use crate::error::Result;
use crate::limits::{Limits, WorkMeter};
use crate::source::Span;

/// The estimated time after which one solution is no longer searched for.
const MAX_NANOSECONDS: u64 = 1 << 28;

/// The inclusive range that does not restrict an unknown.
pub const ALL_INTEGERS: (i64, i64) = (i64::MIN, i64::MAX);

/// The constraints that hold on every path of one fact set.
pub struct UnknownSolver<'a> {
    base: LinearSystem,
    /// Whether a path was abandoned, or could not be decided.
    pub has_undecided_path: bool,
    /// The estimated time spent on the fact set so far.
    pub elapsed_nanoseconds: u64,
    /// Each unknown is chosen near its entry, unless the conditions are nonlinear.
    pub origin: Vec<i64>,
    /// The location of the generated queries.
    span: &'a Span,
}

/// `variable - value`.
fn subtract_value(variable: usize, value: i64) -> LinearSum {
    LinearSum { constant: -BigInt::from(value), ..LinearSum::from_variable(variable) }
}

fn subtract_variables([left, right]: [usize; 2]) -> LinearSum {
    LinearSum::from_variable(left).add_multiple(-1, &LinearSum::from_variable(right))
}

/// `constant - sum`.
fn subtract_from(constant: impl Into<BigInt>, sum: &LinearSum) -> LinearSum {
    LinearSum::from_constant(constant).add_multiple(-1, sum)
}

impl<'a> UnknownSolver<'a> {
    /// Requires that the unknowns differ from each other and from the constants of their sort.
    pub fn new(expressions: &Expressions, span: &'a Span) -> Self {
        let unknowns = 0..expressions.unknown_count;
        let pairs = unknowns.clone().array_combinations().map(subtract_variables);
        let constants = expressions.universe.iter_reserved_integers().collect_vec();
        let exclusions = unknowns.cartesian_product(constants).map(|(a, b)| subtract_value(a, b));
        let disequalities = pairs.chain(exclusions).map(|sum| vec![sum]).collect();
        let base = LinearSystem { disequalities, ..LinearSystem::default() };
        UnknownSolver {
            base,
            has_undecided_path: false,
            elapsed_nanoseconds: 0,
            origin: vec![0; expressions.unknown_count],
            span,
        }
    }

    /// Requires that the first of two `unknowns` is the smaller.
    pub fn order_unknowns(&mut self, unknowns: [usize; 2]) {
        self.base.inequalities.push(subtract_variables(unknowns));
    }

    /// Whether the linear part of `path` may have a solution.
    pub fn may_be_feasible(
        &mut self,
        expressions: &Expressions,
        path: &PathCondition,
        limits: &Limits,
    ) -> Result<bool> {
        let (system, _) = self.build_system(expressions, path, &[]);
        let mut remaining = MAX_NANOSECONDS;
        let outcome = self.solve_near_origin(system, &mut remaining, limits)?;
        self.elapsed_nanoseconds += MAX_NANOSECONDS - remaining;
        Ok(outcome != Feasibility::Infeasible)
    }

    /// Values that satisfy `path`, with each unknown in its entry of `ranges`, if it finds any.
    pub fn find_integers(
        &mut self,
        expressions: &Expressions,
        path: &PathCondition,
        ranges: &[(i64, i64)],
        limits: &Limits,
    ) -> Result<Option<Vec<i64>>> {
        let (system, operations) = self.build_system(expressions, path, ranges);
        // Once one path is undecided, a proof that another is infeasible has no use.
        let allowed = MAX_NANOSECONDS / if self.has_undecided_path { 16 } else { 1 };
        let remaining = &mut { allowed };
        let mut outcome = self.solve_near_origin(system.clone(), remaining, limits)?;
        if let Feasibility::Solution(values) = &outcome
            && !operations.iter().all(|(result, operation)| operation.has_result(*result, values))
        {
            outcome = match NonlinearQuery::new(&system, &operations, self.span) {
                Some(query) => {
                    query.solve(ranges.len(), !self.has_undecided_path, remaining, limits)?
                }
                None => Feasibility::Unknown,
            };
        }
        self.elapsed_nanoseconds += allowed - *remaining;
        let integers = match outcome {
            Feasibility::Infeasible => return Ok(None),
            Feasibility::Unknown => None,
            Feasibility::Solution(values) => {
                values[..ranges.len()].iter().map(|value| i64::try_from(value).ok()).collect()
            }
        };
        self.has_undecided_path |= integers.is_none();
        Ok(integers)
    }

    /// The linear constraints, and the other operations with the variables of their results.
    fn build_system<'e>(
        &self,
        expressions: &'e Expressions,
        path: &PathCondition,
        ranges: &[(i64, i64)],
    ) -> (LinearSystem, Vec<(usize, &'e Operation)>) {
        let variable_count = expressions.unknown_count + expressions.operations.len();
        let mut system = LinearSystem { variable_count, ..self.base.clone() };
        for (index, holds) in path {
            let Condition { sum, is_equation } = expressions.conditions[*index].clone();
            match (is_equation, holds) {
                (true, true) => system.equations.push(sum),
                (true, false) => system.disequalities.push(vec![sum]),
                (false, true) => system.inequalities.push(sum),
                (false, false) => system.inequalities.push(subtract_from(1, &sum)),
            }
        }
        for (unknown, &(lower, upper)) in ranges.iter().enumerate() {
            let above = (lower > i64::MIN)
                .then(|| subtract_from(lower, &LinearSum::from_variable(unknown)));
            let below = (upper < i64::MAX).then(|| subtract_value(unknown, upper));
            system.inequalities.extend(chain(above, below));
        }
        let mut nonlinear = Vec::new();
        for result in collect_variables(expressions, path).split_off(&expressions.unknown_count) {
            let operation = &expressions.operations[result - expressions.unknown_count];
            match &operation.operands {
                [dividend, divisor]
                    if operation.operator == Operator::Divide && divisor.terms.is_empty() =>
                {
                    // The remainder, multiplied by the divisor's sign, is in `0..magnitude`.
                    let sign = if divisor.constant < BigInt::ZERO { -1 } else { 1 };
                    let magnitude: BigInt = &divisor.constant * sign;
                    let negated = LinearSum {
                        terms: vec![(result, magnitude.clone())],
                        constant: BigInt::ZERO,
                    }
                    .add_multiple(-sign, dividend);
                    system.inequalities.extend([subtract_from(1 - magnitude, &negated), negated]);
                }
                _ => nonlinear.push((result, operation)),
            }
        }
        (system, nonlinear)
    }

    fn solve_near_origin(
        &self,
        mut system: LinearSystem,
        remaining_nanoseconds: &mut u64,
        limits: &Limits,
    ) -> Result<Feasibility> {
        let mut origin = self.origin.iter().copied().map(BigInt::from).collect_vec();
        origin.resize(system.variable_count, BigInt::ZERO);
        let LinearSystem { equations, inequalities, disequalities, .. } = &mut system;
        let sums = chain!(equations, inequalities, disequalities.iter_mut().flatten());
        sums.for_each(|sum| sum.constant = sum.evaluate(&origin));
        let meter = WorkMeter::new(limits, 0);
        let mut outcome = system.solve(&[], remaining_nanoseconds, &meter)?;
        if let Feasibility::Solution(values) = &mut outcome {
            values.iter_mut().zip(origin).for_each(|(value, origin)| *value += origin);
        }
        Ok(outcome)
    }
}

/// The variables that `path` depends on, directly or as operands.
pub fn collect_variables(expressions: &Expressions, path: &PathCondition) -> BTreeSet<usize> {
    let mut stack = path.keys().map(|index| &expressions.conditions[*index].sum).collect_vec();
    let mut variables = BTreeSet::new();
    while let Some(sum) = stack.pop() {
        for &(variable, _) in &sum.terms {
            if variables.insert(variable)
                && let Some(index) = variable.checked_sub(expressions.unknown_count)
            {
                stack.extend(&expressions.operations[index].operands);
            }
        }
    }
    variables
}
