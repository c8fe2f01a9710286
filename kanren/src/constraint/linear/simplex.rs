//! The primal simplex method in exact arithmetic, with Bland's rule.
//!
//! There is no tableau. As in active-set methods, the basis is one row for each variable, with the
//! direction that changes that row alone, so its size does not depend on the number of rows. There
//! is no first phase either: each violated row is optimized in turn, subject to the satisfied ones.

use std::cmp::Ordering;

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;

use super::budget::{Budget, Failure};
use super::row::Bounds;
use super::terms::{self, Terms};

/// A direction that increases the basis row `row`, and leaves the other basis rows unchanged.
struct Edge {
    row: usize,
    direction: Terms,
}

/// How [`Simplex::optimize_row`] ended.
#[derive(PartialEq, Eq)]
enum Optimization {
    Satisfied,
    Optimal,
    Unbounded,
}

/// A rational point that moves within bounded sums. Row `i` is variable `i`, for each variable.
pub(super) struct Simplex {
    rows: Vec<Terms>,
    columns: Vec<Terms>,
    /// The bounds of each row. They may be changed between calls, but must not cross.
    pub bounds: Vec<Bounds>,
    /// The value of each row, multiplied by `denominator`.
    numerators: Vec<BigInt>,
    denominator: BigInt,
    /// The basis, in increasing order of row.
    edges: Vec<Edge>,
    /// A buffer for each row's rate of change along an edge. It is all zeros between steps.
    rates: Vec<BigInt>,
}

impl Simplex {
    /// Starts at the point `start`, which need not satisfy `constraints`.
    pub fn new(
        start: &[BigInt],
        constraints: impl Iterator<Item = (Terms, Bounds)>,
        budget: &mut Budget,
    ) -> Result<Simplex, Failure> {
        let mut rows: Vec<_> = (0..start.len()).map(|index| vec![(index, BigInt::ONE)]).collect();
        let edges = rows.iter().cloned().enumerate();
        let edges = edges.map(|(row, direction)| Edge { row, direction }).collect();
        let mut bounds = vec![Bounds::default(); start.len()];
        for (terms, row_bounds) in constraints {
            budget.charge_operations(4 + 4 * terms.len())?;
            budget.charge_memory(4 * size_of::<Bounds>() + 2 * terms::estimate_bytes(&terms))?;
            match &terms[..] {
                [(variable, factor)] if *factor == BigInt::ONE => {
                    bounds[*variable].intersect(row_bounds);
                    (!bounds[*variable].is_empty()).ok_or(Failure::Infeasible)?;
                }
                _ => {
                    rows.push(terms);
                    bounds.push(row_bounds);
                }
            }
        }
        Ok(Simplex {
            columns: terms::transpose(&rows, start.len()),
            numerators: rows.iter().map(|row| terms::evaluate(row, start)).collect(),
            denominator: BigInt::ONE,
            rates: vec![BigInt::ZERO; rows.len()],
            rows,
            bounds,
            edges,
        })
    }

    pub fn get_rows(&self) -> &[Terms] {
        &self.rows
    }

    pub fn get_variable_count(&self) -> usize {
        self.columns.len()
    }

    pub fn is_integer(&self, row: usize) -> bool {
        terms::is_unit(&self.denominator) || self.numerators[row].is_multiple_of(&self.denominator)
    }

    pub fn get_floor(&self, row: usize) -> BigInt {
        self.numerators[row].div_floor(&self.denominator)
    }

    pub fn get_nearest_integer(&self, row: usize) -> BigInt {
        terms::divide_rounding(&self.numerators[row], &self.denominator)
    }

    /// The integer point nearest to the current one.
    pub fn round_point(&self) -> Vec<BigInt> {
        (0..self.columns.len()).map(|variable| self.get_nearest_integer(variable)).collect()
    }

    /// Moves to a point that satisfies all bounds, and returns whether there is one.
    pub fn restore_feasibility(&mut self, budget: &mut Budget) -> Result<bool, Failure> {
        budget.charge_arithmetic(2 * self.rows.len(), &self.denominator)?;
        let sides = (0..self.rows.len()).flat_map(|row| [(row, false), (row, true)]);
        let slacks = sides.filter_map(|side| Some((self.compute_slack(side.0, side.1)?, side)));
        // Repairing the largest violations first repairs many of the others.
        for (_, (row, is_upper)) in slacks.filter(|slack| terms::is_negative(&slack.0)).sorted() {
            if self.compare_slack(row, is_upper) == Ordering::Less
                && self.optimize_row(row, !is_upper, budget)? != Optimization::Satisfied
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The floor of the maximum or minimum of `row`, if it is finite. The point must be feasible.
    pub fn find_extreme(
        &mut self,
        row: usize,
        is_maximum: bool,
        budget: &mut Budget,
    ) -> Result<Option<BigInt>, Failure> {
        let is_finite = self.optimize_row(row, is_maximum, budget)? != Optimization::Unbounded;
        Ok(is_finite.then(|| self.get_floor(row)))
    }

    /// The numerator of the distance from `row` to one of its bounds. It is negative if violated.
    fn compute_slack(&self, row: usize, is_upper: bool) -> Option<BigInt> {
        let excess = self.bounds[row].get(is_upper)? * &self.denominator - &self.numerators[row];
        Some(if is_upper { excess } else { -excess })
    }

    fn compare_slack(&self, row: usize, is_upper: bool) -> Ordering {
        self.compute_slack(row, is_upper)
            .map_or(Ordering::Greater, |slack| slack.cmp(&BigInt::ZERO))
    }

    /// Increases or decreases `target` without violating a satisfied bound. If it starts outside its
    /// bounds, it stops on reaching them.
    fn optimize_row(
        &mut self,
        target: usize,
        is_increasing: bool,
        budget: &mut Budget,
    ) -> Result<Optimization, Failure> {
        let is_violated = self.compare_slack(target, !is_increasing) == Ordering::Less;
        let mut position = 0;
        while let Some(edge) = self.edges.get(position) {
            let length = edge.direction.len().min(self.rows[target].len());
            budget.charge_arithmetic(length, &self.denominator)?;
            let rate = terms::multiply(&self.rows[target], &edge.direction);
            let is_forward = terms::is_negative(&rate) != is_increasing;
            if rate == BigInt::ZERO || self.compare_slack(edge.row, is_forward) == Ordering::Equal {
                position += 1;
                continue;
            }
            let violated_row = is_violated.then_some(target);
            let Some(blocking_row) =
                self.follow_edge(position, is_forward, violated_row, budget)?
            else {
                return Ok(Optimization::Unbounded);
            };
            if blocking_row != self.edges[position].row {
                self.pivot(position, blocking_row, budget)?;
                position = 0;
            }
            if is_violated && self.compare_slack(target, !is_increasing) != Ordering::Less {
                return Ok(Optimization::Satisfied);
            }
        }
        Ok(Optimization::Optimal)
    }

    /// Moves along the edge at `position` until a row reaches a bound, and returns that row.
    fn follow_edge(
        &mut self,
        position: usize,
        is_forward: bool,
        violated_row: Option<usize>,
        budget: &mut Budget,
    ) -> Result<Option<usize>, Failure> {
        let mut changed_rows = Vec::new();
        for (variable, factor) in &self.edges[position].direction {
            budget.charge_arithmetic(self.columns[*variable].len(), factor)?;
            let factor = if is_forward { factor.clone() } else { -factor };
            for (row, coefficient) in &self.columns[*variable] {
                changed_rows.push(*row);
                self.rates[*row] += coefficient * &factor;
            }
        }
        let take_rate = |row: usize| (row, std::mem::take(&mut self.rates[row]));
        let rates = changed_rows.into_iter().map(take_rate);
        let rates: Terms = rates.filter(|term| term.1 != BigInt::ZERO).collect();
        budget.charge_arithmetic(8 + 5 * rates.len(), &self.denominator)?;

        // The ratio test. A step is the numerator of a slack, over the magnitude of a rate.
        let steps = rates.iter().filter_map(|(row, rate)| {
            let is_upper = !terms::is_negative(rate);
            let slack = match violated_row == Some(*row) {
                true => -self.compute_slack(*row, !is_upper)?,
                false => self.compute_slack(*row, is_upper)?,
            };
            (!terms::is_negative(&slack)).then(|| (*row, slack.into_parts().1, rate.magnitude()))
        });
        let shortest = steps.min_by(|a, b| (&a.1 * b.2).cmp(&(&b.1 * a.2)).then(a.0.cmp(&b.0)));
        let Some((blocking_row, slack, rate)) = shortest else { return Ok(None) };
        let (slack, rate) = (BigInt::from(slack), BigInt::from(rate.clone()));
        let divisor = terms::compute_gcd([&slack, &rate]);
        let (step, scale) = (slack / &divisor, rate / &divisor);
        if !terms::is_unit(&scale) {
            budget.charge_arithmetic(self.rows.len(), &self.denominator)?;
            self.numerators.iter_mut().for_each(|numerator| *numerator *= &scale);
            self.denominator *= scale;
        }
        rates.iter().for_each(|(row, rate)| self.numerators[*row] += rate * &step);
        Ok(Some(blocking_row))
    }

    /// Replaces the basis row at `position` by `row`.
    fn pivot(&mut self, position: usize, row: usize, budget: &mut Budget) -> Result<(), Failure> {
        let mut direction = self.edges.remove(position).direction;
        let mut pivot_rate = terms::multiply(&self.rows[row], &direction);
        if terms::is_negative(&pivot_rate) {
            direction.iter_mut().for_each(|term| terms::negate(&mut term.1));
            terms::negate(&mut pivot_rate);
        }
        for Edge { direction: other, .. } in &mut self.edges {
            budget.charge_arithmetic(other.len().min(self.rows[row].len()), &pivot_rate)?;
            let rate = terms::multiply(&self.rows[row], other);
            if rate != BigInt::ZERO {
                budget.charge_arithmetic(8 + 3 * (other.len() + direction.len()), &pivot_rate)?;
                budget.release_memory(terms::estimate_bytes(other));
                *other = terms::subtract_multiples(&pivot_rate, other, &rate, &direction);
                terms::remove_common_factor(other);
                budget.charge_memory(terms::estimate_bytes(other))?;
            }
        }
        let position = self.edges.partition_point(|edge| edge.row < row);
        self.edges.insert(position, Edge { row, direction });

        let coordinates = &self.numerators[..self.columns.len()];
        let divisor = terms::compute_gcd([&self.denominator].into_iter().chain(coordinates));
        if !terms::is_unit(&divisor) {
            budget.charge_arithmetic(2 * self.rows.len(), &self.denominator)?;
            self.numerators.iter_mut().for_each(|numerator| *numerator /= &divisor);
            self.denominator /= divisor;
        }
        Ok(())
    }
}
