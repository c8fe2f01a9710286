//! The search for the paths on which a fact set derives the goal and its subsets do not.

use std::collections::VecDeque;

use super::conditions::UnknownSolver;
use super::evaluator::SymbolicModel;
use super::expression::{Expressions, PathCondition, Truth};
use super::plan::SymbolicPlan;
use crate::backward::fact_set::FactSet;
use crate::backward::pipeline::SharedBudget;
use crate::backward::theory::AbductiveTheory;
use crate::error::Result;

/// The estimated time after which the search of one fact set is abandoned.
const MAX_NANOSECONDS: u64 = 1 << 30;

/// A path condition that the goal's truth may still depend on.
struct PathNode {
    path: PathCondition,
    /// The number of subsets, of which the whole set is the first, that have been checked.
    checked_count: usize,
    /// Whether the solver has already failed to refute `path`.
    is_feasible: bool,
}

/// A depth-first search. Forks that unroll a recursion are breadth-first, since it may not end.
pub struct PathSearch<'a> {
    pub expressions: Expressions<'a>,
    pub solver: UnknownSolver<'a>,
    rules: (&'a AbductiveTheory, &'a SymbolicPlan),
    set: &'a FactSet,
    /// The number of subsets to check, including the whole set.
    subset_count: usize,
    nodes: VecDeque<PathNode>,
    /// The elapsed time of `solver` at which the search is abandoned.
    max_nanoseconds: u64,
}

impl<'a> PathSearch<'a> {
    /// A search that ignores the proper subsets of `set`, unless it `requires_minimality`.
    pub fn new(
        rules: (&'a AbductiveTheory, &'a SymbolicPlan),
        set: &'a FactSet,
        requires_minimality: bool,
    ) -> Self {
        let subset_count = match (requires_minimality, rules.0.is_goal_monotone()) {
            (false, _) => 1,
            (true, true) => 1 + set.len(),
            (true, false) => 2_usize.saturating_pow(set.len() as u32),
        };
        let expressions = Expressions::new(&rules.0.universe, set.iter_values());
        let root = PathNode { path: PathCondition::default(), checked_count: 0, is_feasible: true };
        PathSearch {
            solver: UnknownSolver::new(&expressions, &rules.0.program[rules.0.goal].span),
            expressions,
            rules,
            set,
            subset_count,
            nodes: [root].into(),
            max_nanoseconds: MAX_NANOSECONDS,
        }
    }

    /// The next such path. It is disjoint from the earlier ones.
    ///
    /// `is_reversed` is asked at each fork whether to try the less promising branch first.
    pub fn find_next_path(
        &mut self,
        mut is_reversed: impl FnMut() -> bool,
        budget: &SharedBudget,
    ) -> Result<Option<PathCondition>> {
        while let Some(mut node) = self.nodes.pop_front() {
            budget.charge_steps(1)?;
            if self.solver.elapsed_nanoseconds > self.max_nanoseconds {
                self.nodes.clear();
                self.solver.has_undecided_path = true;
                break;
            }
            let limits = budget.limits();
            if !node.is_feasible
                && !self.solver.may_be_feasible(&self.expressions, &node.path, limits)?
            {
                continue;
            }
            if node.checked_count == self.subset_count {
                return Ok(Some(node.path));
            }
            // A monotone goal needs only the subsets that lack one fact.
            let is_kept = |index: &usize| match self.rules.0.is_goal_monotone() {
                true => node.checked_count != index + 1,
                false => node.checked_count.unbounded_shr(*index as u32) & 1 == 0,
            };
            let facts = (0..self.set.len()).filter(is_kept).map(|index| &self.set[index]);
            let model =
                SymbolicModel::new(self.rules, facts, &mut self.expressions, &node.path, limits)?;
            self.solver.elapsed_nanoseconds += model.nanoseconds;
            let expected = node.checked_count == 0;
            match (model.goal, model.truncation.is_some()) {
                (Truth::Undecided(index), true) => {
                    // The unrolling may not end, and each further fact multiplies the number of sets.
                    let limit = MAX_NANOSECONDS >> (4 * self.set.len().saturating_sub(1)).min(10);
                    self.max_nanoseconds =
                        self.max_nanoseconds.min(self.solver.elapsed_nanoseconds + limit);
                    self.nodes.extend([false, true].map(|outcome| node.decide(index, outcome)));
                }
                (Truth::Undecided(index), false) => {
                    let first_outcome = expected != is_reversed();
                    self.nodes.push_front(node.decide(index, !first_outcome));
                    self.nodes.push_front(node.decide(index, first_outcome));
                }
                (_, true) => self.solver.has_undecided_path = true,
                (truth, _) if truth == (!expected).into() => {}
                (truth, _) => {
                    // The forward check decides each solution of an opaque path.
                    self.solver.has_undecided_path |= truth == Truth::Opaque;
                    (node.checked_count, node.is_feasible) = (node.checked_count + 1, true);
                    self.nodes.push_front(node);
                }
            }
        }
        Ok(None)
    }
}

impl PathNode {
    fn decide(&self, index: usize, outcome: bool) -> PathNode {
        let mut path = self.path.clone();
        path.insert(index, outcome);
        PathNode { path, checked_count: self.checked_count, is_feasible: false }
    }
}
