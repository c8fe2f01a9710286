//! Back substitution: choosing values in the reverse order of elimination.
//!
//! Each variable takes the value nearest to 0 that its bounds allow and that is not excluded. This
//! greedy choice satisfies most disequalities without a case split.

use itertools::Itertools;
use num_bigint::BigInt;

use super::branch_and_bound::find_integer_point;
use super::budget::{Budget, Failure};
use super::row::{Bounds, Exclusion, Row};
use super::system::LinearSum;
use super::terms;

/// With a hint, a value is chosen near the middle of a range whose width has at most this many bits.
const MAX_CENTERED_BITS: u64 = 24;

/// How a variable was eliminated.
pub(super) enum Eliminated {
    /// It equals this sum.
    Defined(LinearSum),
    /// These rows contained it. Their bounds admit a value for any solution of the later system.
    Projected(Vec<Row>),
}

/// The result of elimination.
#[derive(Default)]
pub(super) struct Reduction {
    /// For each variable, whether it occurs in a row that has a hint.
    pub has_hint: Vec<bool>,
    /// The variables in order of elimination.
    pub eliminated: Vec<(usize, Eliminated)>,
    /// The rows that remain.
    pub core: Vec<Row>,
}

impl Reduction {
    /// Returns values that satisfy the bounds of all rows, but possibly not their exclusions.
    pub fn assign_values(&self, budget: &mut Budget) -> Result<Vec<BigInt>, Failure> {
        let mut values = vec![BigInt::ZERO; self.has_hint.len()];
        if !self.core.is_empty() {
            self.assign_core(&mut values, budget)?;
        }
        for (variable, eliminated) in self.eliminated.iter().rev() {
            values[*variable] = match eliminated {
                Eliminated::Defined(sum) => sum.evaluate(&values),
                Eliminated::Projected(rows) => {
                    let mut choices = Choices::default();
                    for row in rows {
                        let factor = terms::get_coefficient(&row.terms, *variable);
                        let factor = factor.expect("the row contains the projected variable");
                        choices.restrict(row, factor, &terms::evaluate(&row.terms, &values));
                    }
                    choices.choose_value()
                }
            };
            // Elimination has been charged for the terms, but not for the size of the values.
            budget.charge_arithmetic(4, &values[*variable])?;
            budget.charge_memory(values[*variable].bits() as usize / 8)?;
        }
        Ok(values)
    }

    fn assign_core(&self, values: &mut [BigInt], budget: &mut Budget) -> Result<(), Failure> {
        let columns = terms::transpose(self.core.iter().map(|row| &row.terms), values.len());
        let mut variables = (0..values.len()).filter(|at| !columns[*at].is_empty()).collect_vec();
        // Simplex moves the first variables first.
        variables.sort_by_key(|variable| self.has_hint[*variable]);

        // Chooses each variable again, within the bounds of the rows of at most `max_length` terms.
        let reassign = |values: &mut [BigInt], max_length: usize, budget: &mut Budget| {
            let evaluate = |row: &Row| terms::evaluate(&row.terms, values);
            let mut sums = self.core.iter().map(evaluate).collect_vec();
            for &variable in &variables {
                budget.charge_arithmetic(10 * columns[variable].len(), &values[variable])?;
                let mut choices = Choices::default();
                for (index, factor) in &columns[variable] {
                    let row = &self.core[*index];
                    sums[*index] -= factor * &values[variable];
                    if row.terms.len() <= max_length || row.bounds.is_unbounded() {
                        choices.restrict(row, factor, &sums[*index]);
                    }
                }
                values[variable] = choices.choose_value();
                for (index, factor) in &columns[variable] {
                    sums[*index] += factor * &values[variable];
                }
            }
            Ok(())
        };
        reassign(values, 1, budget)?;
        find_integer_point(&self.core, &variables, values, budget)?;
        reassign(values, usize::MAX, budget)
    }
}

/// The values that one variable can take, given those of the others.
#[derive(Default)]
struct Choices {
    bounds: Bounds,
    excluded: Vec<(BigInt, Exclusion)>,
}

impl Choices {
    /// Applies `row`, whose sum is `factor * variable + offset`.
    fn restrict(&mut self, row: &Row, factor: &BigInt, offset: &BigInt) {
        self.bounds.intersect(row.bounds.solve(factor, offset));
        self.excluded.extend(row.solve_exclusions(factor, offset));
    }

    /// A value within the bounds, which violates only the weakest exclusions if it must.
    fn choose_value(mut self) -> BigInt {
        let has_hint = self.excluded.iter().any(|(_, kind)| *kind == Exclusion::Hint);
        let start = match &self.bounds {
            // A value at a bound tends to leave the later variables no choice.
            Bounds { lower: Some(lower), upper: Some(upper) }
                if has_hint && (upper - lower).bits() <= MAX_CENTERED_BITS =>
            {
                (lower + upper) / 2
            }
            bounds => bounds.clamp(&BigInt::ZERO),
        };
        if self.excluded.iter().all(|(value, _)| *value != start) {
            return start;
        }
        self.excluded.sort_unstable();
        let find_nearest = |weakest: Exclusion| {
            let is_allowed = |value: &BigInt| {
                let end = self.excluded.partition_point(|entry| entry.0 <= *value);
                self.excluded[..end].last().is_none_or(|last| last.0 != *value || last.1 < weakest)
            };
            let scan = |step: i32| {
                std::iter::successors(Some(start.clone()), |value| Some(value + step))
                    .take_while(|value| self.bounds.contains(value))
                    .find(is_allowed)
            };
            [1, -1].into_iter().filter_map(scan).min_by(|a, b| a.magnitude().cmp(b.magnitude()))
        };
        let exclusions = [Exclusion::Hint, Exclusion::Preferred, Exclusion::Required];
        exclusions.into_iter().find_map(find_nearest).unwrap_or(start)
    }
}
