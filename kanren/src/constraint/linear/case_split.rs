//! Lazy case splitting on disequalities.
//!
//! Only a clause that the current solution violates is split, into `sum < 0` and `sum > 0` for each
//! of its sums. Every node solves the system again, so the number of clauses split at once doubles
//! while that succeeds. The search restarts at geometric intervals with the clauses that failed
//! most, so that it does not enumerate the cases of clauses unrelated to a conflict.

use std::cmp::Reverse;

use num_bigint::BigInt;

use super::budget::{Budget, Failure};
use super::elimination::Eliminator;
use super::row::{Bounds, Exclusion, Row};
use super::system::{Feasibility, LinearSum, LinearSystem};
use crate::limits::{Cutoff, WorkMeter};

/// The assumption that sum `case / 2` of a clause is negative, or positive if `case` is odd.
struct Split {
    clause: usize,
    case: usize,
}

impl LinearSystem {
    /// Decides whether the system has a solution in the integers, and prefers one near 0.
    ///
    /// Where variable `i` has a choice, it prefers a value other than `avoid[i]`. It subtracts an
    /// estimate of its work in nanoseconds from `budget`, and is `Unknown` only if that reaches 0.
    pub fn solve(
        &self,
        avoid: &[Option<BigInt>],
        budget: &mut u64,
        meter: &WorkMeter,
    ) -> Result<Feasibility, Cutoff> {
        match self.search_cases(avoid, &mut Budget::new(budget, meter)) {
            Ok(values) => Ok(Feasibility::Solution(values)),
            Err(Failure::Infeasible) => Ok(Feasibility::Infeasible),
            Err(Failure::BudgetExhausted) => Ok(Feasibility::Unknown),
            Err(Failure::CutShort(cutoff)) => Err(cutoff),
        }
    }

    fn search_cases(
        &self,
        avoid: &[Option<BigInt>],
        budget: &mut Budget,
    ) -> Result<Vec<BigInt>, Failure> {
        let mut splits: Vec<Split> = Vec::new();
        // The number of splits that the last node added, and the number that the next may add.
        let (mut added_count, mut batch_size) = (0, 1);
        let mut conflict_counts = vec![0_usize; self.disequalities.len()];
        let (mut total_conflicts, mut next_restart) = (0_usize, 8);
        loop {
            budget.release_memory(usize::MAX);
            match self.solve_relaxation(&splits, avoid, budget) {
                Ok(values) => {
                    let mut violated = self.find_violated_clauses(&values);
                    if violated.is_empty() {
                        return Ok(values);
                    }
                    violated.sort_by_key(|clause| Reverse(conflict_counts[*clause]));
                    violated.truncate(batch_size);
                    (added_count, batch_size) = (violated.len(), 2 * violated.len());
                    splits.extend(violated.into_iter().map(|clause| Split { clause, case: 0 }));
                }
                Err(Failure::Infeasible) if added_count > 1 => {
                    splits.truncate(splits.len() - added_count + 1);
                    (added_count, batch_size) = (1, 1);
                }
                Err(Failure::Infeasible) => {
                    let is_last = |split: &mut Split| {
                        split.case + 1 == 2 * self.disequalities[split.clause].len()
                    };
                    while let Some(split) = splits.pop_if(is_last) {
                        conflict_counts[split.clause] += 1;
                        total_conflicts += 1;
                    }
                    splits.last_mut().ok_or(Failure::Infeasible)?.case += 1;
                    batch_size = 1;
                    if total_conflicts >= next_restart {
                        next_restart = 2 * total_conflicts;
                        splits.clear();
                    }
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    fn find_violated_clauses(&self, values: &[BigInt]) -> Vec<usize> {
        let is_zero = |sum: &LinearSum| sum.evaluate(values) == BigInt::ZERO;
        let clauses = 0..self.disequalities.len();
        clauses.filter(|clause| self.disequalities[*clause].iter().all(is_zero)).collect()
    }

    /// Returns values that satisfy the equations, the inequalities and `splits`.
    fn solve_relaxation(
        &self,
        splits: &[Split],
        avoid: &[Option<BigInt>],
        budget: &mut Budget,
    ) -> Result<Vec<BigInt>, Failure> {
        let mut eliminator = Eliminator::new(self.variable_count, budget);
        for (variable, value) in (0..self.variable_count).zip(avoid) {
            value.iter().try_for_each(|value| eliminator.add_hint(variable, value.clone()))?;
        }
        let mut add_sum = |sum: &LinearSum, lower: Option<i32>, upper: Option<i32>, exclusion| {
            let bounds = Bounds { lower: lower.map(BigInt::from), upper: upper.map(BigInt::from) };
            let mut row = Row::new(sum.terms.clone(), bounds);
            row.excluded.extend(Some(BigInt::ZERO).zip(exclusion));
            eliminator.add_row(row, &sum.constant)
        };
        self.equations.iter().try_for_each(|sum| add_sum(sum, Some(0), Some(0), None))?;
        self.inequalities.iter().try_for_each(|sum| add_sum(sum, None, Some(0), None))?;
        for clause in &self.disequalities {
            let exclusion = match clause.len() {
                0 => return Err(Failure::Infeasible),
                1 => Exclusion::Required,
                _ => Exclusion::Preferred,
            };
            clause.iter().try_for_each(|sum| add_sum(sum, None, None, Some(exclusion)))?;
        }
        for Split { clause, case } in splits {
            let is_positive = case % 2 == 1;
            let sum = &self.disequalities[*clause][case / 2];
            add_sum(sum, is_positive.then_some(1), (!is_positive).then_some(-1), None)?;
        }
        let mut values = eliminator.reduce()?.assign_values(budget)?;
        values.truncate(self.variable_count);
        Ok(values)
    }
}
