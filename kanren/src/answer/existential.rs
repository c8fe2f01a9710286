//! Existential variables: those that occur in an answer's constraints but not in its values.
//!
//! A symbolic constraint on one is always satisfiable, so it is dropped. A delayed goal can restrict
//! the values, so it stays if it is linked to them. Color refinement (one-dimensional
//! Weisfeiler-Leman), cut off after a fixed number of rounds, then numbers its variables
//! independently of the search order.

use std::hash::{BuildHasher, Hash};

use indexmap::IndexSet;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::constraint::Residual;
use crate::limits::{Cutoff, WorkMeter};
use crate::term::{Term, Var};

/// Two variables get different colors if they differ within this many constraints of distance.
const MAX_ROUNDS: usize = 8;
/// The bytes that the tables here take for each occurrence of a variable in a constraint.
const BYTES_PER_OCCURRENCE: usize = 96;

/// Projects `residuals` onto the first `free_count` variables, and returns the new variable count.
pub(super) fn project_residuals(
    residuals: &mut Vec<Residual>,
    free_count: u32,
    meter: &WorkMeter,
) -> Result<usize, Cutoff> {
    let is_existential = |var: &Var| var.0 >= free_count;
    let retained: IndexSet<Var> =
        filter_delayed(residuals).flat_map(Residual::vars).filter(is_existential).collect();
    residuals.retain(|kept| kept.vars().filter(is_existential).all(|var| retained.contains(&var)));
    if retained.is_empty() {
        return Ok(free_count as usize);
    }
    let occurrence_count = residuals.iter().flat_map(Residual::vars).count();
    meter.charge_memory(occurrence_count * BYTES_PER_OCCURRENCE)?;
    let colors = ColorRefinement::new(residuals, &retained, meter)?;
    let order = order_vars(residuals, free_count, &colors, meter)?;
    let renumber = |var| Var(order.get_index_of(&var).expect("every variable is ordered") as u32);
    for residual in residuals {
        meter.charge_work(residual.estimate_memory())?;
        *residual = residual.rename_vars(renumber);
    }
    Ok(order.len())
}

/// Removes the constraints that no chain of others links to a variable of `values`.
/// They must have a solution.
pub(crate) fn remove_disconnected(values: &[Term], residuals: &mut Vec<Residual>) {
    let free_count = count_free_vars(values);
    // All the free variables are node 0.
    let get_node = |var: Var| (var.0 + 1).saturating_sub(free_count);
    let Some(last @ 1..) = residuals.iter().flat_map(Residual::vars).map(get_node).max() else {
        return;
    };
    let mut sets = UnionFind::new(last as usize + 1);
    for residual in residuals.iter() {
        residual
            .vars()
            .map(get_node)
            .tuple_windows()
            .for_each(|(left, right)| _ = sets.union(left, right));
    }
    residuals
        .retain(|residual| residual.vars().next().is_some_and(|var| sets.equiv(get_node(var), 0)));
}

pub(super) fn count_free_vars(values: &[Term]) -> u32 {
    values.iter().flat_map(Term::vars).max().map_or(0, |last| last.0 + 1)
}

fn filter_delayed(residuals: &[Residual]) -> impl Iterator<Item = &Residual> {
    residuals.iter().filter(|residual| matches!(residual, Residual::Delayed(..)))
}

/// The color of each existential variable: a hash of its neighborhood that ignores their numbers.
struct ColorRefinement(FxHashMap<Var, u64>);

impl ColorRefinement {
    fn new(
        residuals: &[Residual],
        vars: &IndexSet<Var>,
        meter: &WorkMeter,
    ) -> Result<Self, Cutoff> {
        let mut colors = ColorRefinement(vars.iter().map(|var| (*var, 0)).collect());
        for _ in 0..MAX_ROUNDS.min(vars.len()) {
            let mut roles: Vec<(Var, u64)> = Vec::new();
            for residual in residuals {
                meter.charge_work(residual.estimate_memory())?;
                let color = colors.hash_residual(residual);
                let is_ordered = !matches!(residual, Residual::Disequality(_));
                let get_role = |(index, var)| (var, hash((color, is_ordered.then_some(index))));
                roles.extend(residual.vars().enumerate().map(get_role));
            }
            for (var, role) in roles.into_iter().unique() {
                meter.charge_work(BYTES_PER_OCCURRENCE)?;
                colors.0.entry(var).and_modify(|color| *color = color.wrapping_add(role));
            }
        }
        Ok(colors)
    }

    /// Hashes `residual` with each existential variable replaced by its color.
    fn hash_residual(&self, residual: &Residual) -> u64 {
        let colors = residual.vars().map(|var| self.0.get(&var).copied().unwrap_or(hash(var)));
        match &residual.rename_vars(|_| Var(0)) {
            // Its pairs are unordered and symmetric.
            Residual::Disequality(pairs) => {
                pairs.iter().map(hash).chain(colors).fold(0, u64::wrapping_add)
            }
            shape => hash((shape, colors.collect_vec())),
        }
    }
}

/// The free variables, then the existential ones in breadth-first order over the delayed goals.
fn order_vars(
    residuals: &[Residual],
    free_count: u32,
    colors: &ColorRefinement,
    meter: &WorkMeter,
) -> Result<IndexSet<Var>, Cutoff> {
    let mut goals = Vec::new();
    for goal in filter_delayed(residuals) {
        meter.charge_work(goal.estimate_memory())?;
        goals.push((colors.hash_residual(goal), goal));
    }
    goals.sort_by_key(|&(color, _)| color);
    let occurrences =
        (0..goals.len()).flat_map(|index| goals[index].1.vars().map(move |var| (var, index)));
    let goals_by_var = occurrences.into_group_map();
    let mut unvisited = goals.into_iter().map(|(_, goal)| Some(goal)).collect_vec();
    let mut order: IndexSet<Var> = (0..free_count).map(Var).collect();
    let mut visited_count = 0;
    for root in 0..unvisited.len() {
        while let Some(var) = order.get_index(visited_count) {
            let indexes = goals_by_var.get(var).into_iter().flatten();
            order.extend(
                indexes.filter_map(|&index| unvisited[index].take()).flat_map(Residual::vars),
            );
            visited_count += 1;
            meter.charge_work(BYTES_PER_OCCURRENCE)?;
        }
        order.extend(unvisited[root].take().into_iter().flat_map(Residual::vars));
    }
    Ok(order)
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
