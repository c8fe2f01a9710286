//! Branch and bound, made complete on unbounded polyhedra (Bromberger, 2018).
//!
//! A short search in the given variables decides most systems. Otherwise the variables are changed
//! so that each is either bounded, or occurs in no bounded row. Branching on the bounded ones ends,
//! and the polyhedron then contains a unit cube in the others, whose centre rounds to a solution.
//! The bounded variables are LLL-reduced, as in Lenstra's algorithm, so that the search branches
//! across a thin polyhedron rather than along it. Unlike there, the reduction is done only once.

use std::mem;

use itertools::Itertools;
use num_bigint::BigInt;

use super::budget::{Budget, Failure};
use super::lattice::{ReducedBasis, reduce_basis};
use super::row::{Bounds, Row};
use super::simplex::Simplex;
use super::terms::{self, Terms};

/// Changes the `values` of `variables`, which are those in `rows`, to satisfy the bounds of `rows`.
pub(super) fn find_integer_point(
    rows: &[Row],
    variables: &[usize],
    values: &mut [BigInt],
    budget: &mut Budget,
) -> Result<(), Failure> {
    const MAX_ROWS_PER_VARIABLE: usize = 32;
    let bounded_rows = rows.iter().filter(|row| !row.bounds.is_unbounded()).collect_vec();
    if bounded_rows.len() <= MAX_ROWS_PER_VARIABLE * variables.len() {
        return solve_rows(&bounded_rows, variables, values, budget);
    }
    // Constraint generation: most of so many rows are redundant, so only violated ones are added.
    let mut generated = Vec::new();
    loop {
        budget.charge_operations(bounded_rows.iter().map(|row| 4 + row.terms.len()).sum())?;
        let violations = bounded_rows.iter().filter_map(|row| {
            let sum = terms::evaluate(&row.terms, values);
            (!row.bounds.contains(&sum))
                .then(|| ((row.bounds.clamp(&sum) - sum).into_parts().1, *row))
        });
        let largest = violations.k_largest_by(variables.len(), |a, b| a.0.cmp(&b.0));
        if largest.len() == 0 {
            return Ok(());
        }
        generated.extend(largest.map(|(_, row)| row));
        solve_rows(&generated, variables, values, budget)?;
    }
}

fn solve_rows(
    rows: &[&Row],
    variables: &[usize],
    values: &mut [BigInt],
    budget: &mut Budget,
) -> Result<(), Failure> {
    let mut positions = vec![0; values.len()];
    variables.iter().enumerate().for_each(|(position, variable)| positions[*variable] = position);
    let constraints = rows.iter().map(|row| {
        let mut terms = row.terms.iter().map(|term| (positions[term.0], term.1.clone())).collect();
        terms::normalize(&mut terms);
        (terms, row.bounds.clone())
    });
    let start: Vec<_> = variables.iter().map(|variable| values[*variable].clone()).collect();
    let mut simplex = Simplex::new(&start, constraints, budget)?;
    simplex.restore_feasibility(budget)?.ok_or(Failure::Infeasible)?;
    let count = variables.len();
    let point = match search_neighborhood(&simplex, budget)? {
        Some(point) => point,
        None if search_branches(&mut simplex, count, 4 + count * count / 2, budget)? => {
            simplex.round_point()
        }
        None => search_reduced_basis(simplex, budget)?,
    };
    variables.iter().zip(point).for_each(|(variable, value)| values[*variable] = value);
    Ok(())
}

/// Searches depth first for a point whose first `integer_count` coordinates are integers.
///
/// Returns `false`, with the bounds restored, if `max_nodes` did not suffice.
fn search_branches(
    simplex: &mut Simplex,
    integer_count: usize,
    max_nodes: usize,
    budget: &mut Budget,
) -> Result<bool, Failure> {
    // Each branch's variable, its earlier bounds, and those of the other branch if it is untried.
    let mut trail: Vec<(usize, Bounds, Option<Bounds>)> = Vec::new();
    const BYTES_PER_BRANCH: usize = 4 * size_of::<Bounds>();
    for _ in 0..max_nodes {
        if simplex.restore_feasibility(budget)? {
            let Some(variable) = (0..integer_count).rfind(|at| !simplex.is_integer(*at)) else {
                return Ok(true);
            };
            let (floor, bounds) = (simplex.get_floor(variable), simplex.bounds[variable].clone());
            let mut second = Bounds { lower: Some(&floor + 1), upper: bounds.upper.clone() };
            let mut first = Bounds { lower: bounds.lower.clone(), upper: Some(floor) };
            if second.contains(&simplex.get_nearest_integer(variable)) {
                mem::swap(&mut first, &mut second);
            }
            simplex.bounds[variable] = first;
            budget.charge_memory(BYTES_PER_BRANCH)?;
            trail.push((variable, bounds, Some(second)));
            continue;
        }
        while let Some((variable, bounds, _)) = trail.pop_if(|branch| branch.2.is_none()) {
            budget.release_memory(BYTES_PER_BRANCH);
            simplex.bounds[variable] = bounds;
        }
        let (variable, _, second) = trail.last_mut().ok_or(Failure::Infeasible)?;
        simplex.bounds[*variable] = second.take().unwrap_or_default();
    }
    trail.into_iter().rev().for_each(|(variable, bounds, _)| simplex.bounds[variable] = bounds);
    Ok(false)
}

/// Changes only the fractional variables and a sample of the others, if these are few of all.
///
/// It suits a long sum, which has many solutions but a very large search tree.
fn search_neighborhood(
    simplex: &Simplex,
    budget: &mut Budget,
) -> Result<Option<Vec<BigInt>>, Failure> {
    const SAMPLE_SIZE: usize = 16;
    let count = simplex.get_variable_count();
    let fractional_count = (0..count).filter(|at| !simplex.is_integer(*at)).count();
    if count < 4 * SAMPLE_SIZE || !(1..=SAMPLE_SIZE).contains(&fractional_count) {
        return Ok(None);
    }
    let free = (0..count).filter(|at| !simplex.is_integer(*at) || at % (count / SAMPLE_SIZE) == 0);
    let sublattice = Sublattice {
        origin: simplex.round_point(),
        vectors: free.map(|variable| vec![(variable, BigInt::ONE)]).collect(),
    };
    let restricted = sublattice.restrict_system(simplex, budget);
    match restricted.and_then(|restricted| search_reduced_basis(restricted, budget)) {
        Err(Failure::Infeasible) => Ok(None),
        coordinates => Ok(Some(sublattice.compute_point(&coordinates?))),
    }
}

/// The points that are `origin` plus integer multiples of `vectors`.
struct Sublattice {
    origin: Vec<BigInt>,
    vectors: Vec<Terms>,
}

impl Sublattice {
    /// The constraints of `simplex` on the coordinates.
    fn restrict_system(&self, simplex: &Simplex, budget: &mut Budget) -> Result<Simplex, Failure> {
        let mut constraints = Vec::new();
        for (row, bounds) in simplex.get_rows().iter().zip(&simplex.bounds) {
            budget.charge_operations(row.len() + 4 * self.vectors.len())?;
            let products = self.vectors.iter().map(|vector| terms::multiply(row, vector));
            let products = products.enumerate().filter(|term| term.1 != BigInt::ZERO);
            let mut new_row = Row::new(products.collect(), bounds.clone());
            new_row.normalize(&terms::evaluate(row, &self.origin))?;
            if !new_row.terms.is_empty() {
                constraints.push((new_row.terms, new_row.bounds));
            }
        }
        Simplex::new(&vec![BigInt::ZERO; self.vectors.len()], constraints.into_iter(), budget)
    }

    fn compute_point(self, coordinates: &[BigInt]) -> Vec<BigInt> {
        let rows = terms::transpose(&self.vectors, self.origin.len());
        rows.iter()
            .zip(self.origin)
            .map(|(row, at)| at + terms::evaluate(row, coordinates))
            .collect()
    }
}

/// Decides the system of `original`.
fn search_reduced_basis(
    mut original: Simplex,
    budget: &mut Budget,
) -> Result<Vec<BigInt>, Failure> {
    original.restore_feasibility(budget)?.ok_or(Failure::Infeasible)?;
    let origin = original.round_point();
    let columns = scale_columns(&mut original, budget)?;
    let ReducedBasis { vectors, rank } = reduce_basis(columns, budget)?;
    let lattice = Sublattice { origin, vectors };
    let mut simplex = lattice.restrict_system(&original, budget)?;
    search_branches(&mut simplex, rank, usize::MAX, budget)?;

    // Rounding changes a row by at most half the sum of its coefficients on unbounded variables.
    for index in 0..simplex.bounds.len() {
        let unbounded_terms = simplex.get_rows()[index].iter().filter(|term| term.0 >= rank);
        let norm: BigInt =
            unbounded_terms.map(|term| BigInt::from(term.1.magnitude().clone())).sum();
        let margin = norm / 2;
        let Bounds { lower, upper } = &mut simplex.bounds[index];
        lower.iter_mut().for_each(|lower| *lower += &margin);
        upper.iter_mut().for_each(|upper| *upper -= &margin);
    }
    for variable in 0..rank {
        simplex.bounds[variable] = Bounds::from_value(simplex.get_floor(variable));
    }
    let has_cube = simplex.restore_feasibility(budget)?;
    assert!(has_cube, "the recession cone has full dimension in the unbounded variables");
    Ok(lattice.compute_point(&simplex.round_point()))
}

/// The columns of the bounded rows, each row scaled in inverse proportion to the width of its range.
fn scale_columns(simplex: &mut Simplex, budget: &mut Budget) -> Result<Vec<Terms>, Failure> {
    let mut widths = Vec::new();
    for row in 0..simplex.bounds.len() {
        if !simplex.bounds[row].is_unbounded()
            && let Some(maximum) = simplex.find_extreme(row, true, budget)?
            && let Some(minimum) = simplex.find_extreme(row, false, budget)?
        {
            widths.push((row, (maximum - minimum) * 64 + 1));
        }
    }
    let scale: BigInt = widths.iter().map(|(_, width)| width * 4).max().unwrap_or_default();
    let scale_row = |(row, width): &(usize, BigInt)| {
        terms::subtract_multiples(&(&scale / width), &simplex.get_rows()[*row], &BigInt::ZERO, &[])
    };
    let rows: Vec<_> = widths.iter().map(scale_row).collect();
    Ok(terms::transpose(&rows, simplex.get_variable_count()))
}
