//! The instances of a fact set: values for its unknowns with which it derives the goal.

use std::collections::VecDeque;
use std::rc::Rc;

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;

use super::conditions::{ALL_INTEGERS, collect_variables};
use super::paths::PathSearch;
use super::plan::SymbolicPlan;
use crate::backward::fact_set::FactSet;
use crate::backward::pipeline::{Candidate, SharedBudget};
use crate::backward::theory::{AbductiveTheory, ValueId};
use crate::error::{Diagnostic, Result};

/// With an opaque literal the forward check rejects some instances, so at least this many are tried.
const MIN_OPAQUE_INSTANCE_COUNT: usize = 16;

/// Whether a list has every minimal instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Complete,
    /// There are more than were requested.
    Truncated,
    /// A path was abandoned, or the solver could not decide it.
    Undecided,
}

impl Coverage {
    /// The warning for a list of at most `max_count` instances, unless it is complete.
    pub fn build_warning(self, max_count: usize) -> Option<Diagnostic> {
        let (reason, help) = match self {
            Coverage::Complete => return None,
            Coverage::Truncated => (
                format!("are missing: more than {max_count} differ only in their numbers"),
                "request a larger count to list more of them",
            ),
            Coverage::Undecided => (
                "may be missing: the numbers of some facts could not be solved for".to_owned(),
                "the arithmetic is not linear or has too many cases, or a recursion may not end",
            ),
        };
        Some(Diagnostic::new(format!("some minimal sets {reason}")).help(help))
    }
}

/// Up to `max_count` canonical instances of `set` that are minimal. If it has no unknown, or a
/// literal is opaque, that is left to the forward check.
///
/// Each path gives one before any gives a second. An unknown that a path does not depend on is like
/// an atom: it gets one value, which differs from the others.
pub fn list_instances(
    rules: (&AbductiveTheory, &SymbolicPlan),
    set: &FactSet,
    max_count: usize,
    budget: &SharedBudget,
) -> Result<(Vec<FactSet>, Coverage)> {
    let (is_opaque, universe) = (rules.0.warning.is_some(), &rules.0.universe);
    let Some(sort) =
        universe.integer_sort.filter(|_| universe.count_unknowns(set.iter_values()) > 0)
    else {
        return Ok((vec![set.clone()], Coverage::Complete));
    };
    let max_count = max_count.max(if is_opaque { MIN_OPAQUE_INSTANCE_COUNT } else { 1 });
    let mut search = PathSearch::new(rules, set, true);
    let unknowns = 0..search.expressions.unknown_count;
    // Two unknowns that can be swapped without changing the set need only one order.
    for pair in unknowns.clone().array_combinations() {
        if set.is_symmetric_in(pair.map(|number| ValueId::from_skolem(sort, number))) {
            search.solver.order_unknowns(pair);
        }
    }
    // Each region is a path with a range for each unknown. They partition the unlisted instances.
    let (mut instances, mut regions) = (IndexSet::new(), VecDeque::new());
    while instances.len() <= max_count {
        let new_path = search.find_next_path(|| false, budget)?;
        let new_region = new_path.map(|path| (Rc::new(path), vec![ALL_INTEGERS; unknowns.len()]));
        let Some((path, mut ranges)) = new_region.or_else(|| regions.pop_front()) else { break };
        budget.charge_steps(1)?;
        let Some(integers) =
            search.solver.find_integers(&search.expressions, &path, &ranges, budget.limits())?
        else {
            continue;
        };
        instances.insert(set.instantiate(sort, &integers).into_canonical());
        let relevant = collect_variables(&search.expressions, &path);
        for unknown in unknowns.clone().filter(|unknown| is_opaque || relevant.contains(unknown)) {
            let (value, (lower, upper)) = (integers[unknown], ranges[unknown]);
            let sides = [
                (value < upper).then(|| (value + 1, upper)),
                (value > lower).then(|| (lower, value - 1)),
            ];
            for side in sides.into_iter().flatten() {
                ranges[unknown] = side;
                regions.push_back((Rc::clone(&path), ranges.clone()));
            }
            ranges[unknown] = (value, value);
        }
        budget.check_memory(
            (regions.len() + set.len() * instances.len()) * (64 + 16 * unknowns.len()),
        )?;
    }
    let coverage = match (search.solver.has_undecided_path, instances.len() > max_count) {
        (true, _) => Coverage::Undecided,
        (false, true) => Coverage::Truncated,
        (false, false) => Coverage::Complete,
    };
    let mut instances = instances.into_iter().take(max_count).collect_vec();
    let valuations = instances.iter_mut().filter_map(|instance| instance.valuation.as_mut());
    valuations.enumerate().for_each(|(rank, valuation)| valuation.rank = rank);
    Ok((instances, coverage))
}

/// Values for the unknowns of `set`, on a random path that derives the goal.
///
/// Each is chosen near an integer from `draw_origin`. It adds to `elapsed_nanoseconds`.
pub fn draw_integers(
    rules: (&AbductiveTheory, &SymbolicPlan),
    set: &FactSet,
    rng: &mut Rng,
    mut draw_origin: impl FnMut(&mut Rng) -> i64,
    elapsed_nanoseconds: &mut u64,
    budget: &SharedBudget,
) -> Result<Option<Vec<i64>>> {
    let mut search = PathSearch::new(rules, set, false);
    search.solver.origin.fill_with(|| draw_origin(rng));
    let ranges = vec![ALL_INTEGERS; search.expressions.unknown_count];
    let integers = match search.find_next_path(|| rng.u8(..4) == 0, budget)? {
        Some(path) => {
            search.solver.find_integers(&search.expressions, &path, &ranges, budget.limits())?
        }
        None => None,
    };
    *elapsed_nanoseconds += search.solver.elapsed_nanoseconds;
    Ok(integers)
}
