//! The solver against brute force, and on systems whose feasibility is known by construction.

use itertools::Itertools;
use num_bigint::BigInt;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Feasibility, LinearSum, LinearSystem};
use crate::limits::{Cutoff, Limits, WorkMeter};

fn build_sum(terms: impl IntoIterator<Item = (usize, i64)>, constant: i64) -> LinearSum {
    let terms = terms.into_iter().map(|(variable, factor)| (variable, factor.into())).collect();
    LinearSum { terms, constant: constant.into() }
}

/// A system in which each variable is within `lower..=upper`.
fn build_box(variable_count: usize, lower: i64, upper: i64) -> LinearSystem {
    let bound = |index| [build_sum([(index, -1)], lower), build_sum([(index, 1)], -upper)];
    let inequalities = (0..variable_count).flat_map(bound).collect();
    LinearSystem { variable_count, inequalities, ..LinearSystem::default() }
}

fn is_solution(system: &LinearSystem, values: &[BigInt]) -> bool {
    let is_zero = |sum: &LinearSum| sum.evaluate(values) == BigInt::ZERO;
    values.len() == system.variable_count
        && system.equations.iter().all(is_zero)
        && system.inequalities.iter().all(|sum| sum.evaluate(values) <= BigInt::ZERO)
        && system.disequalities.iter().all(|clause| !clause.iter().all(is_zero))
}

/// Solves `system` within `budget`, and checks the solution if there is one.
fn find_solution(
    system: &LinearSystem,
    avoid: &[Option<BigInt>],
    mut budget: u64,
) -> Option<Vec<BigInt>> {
    let limits = Limits::default();
    match system.solve(avoid, &mut budget, &WorkMeter::new(&limits, 0)).unwrap() {
        Feasibility::Solution(values) => {
            assert!(is_solution(system, &values), "{values:?} is not a solution");
            Some(values)
        }
        Feasibility::Infeasible => None,
        Feasibility::Unknown => panic!("the budget is exhausted"),
    }
}

fn is_feasible(system: &LinearSystem) -> bool {
    find_solution(system, &[], 2_000_000_000).is_some()
}

fn has_solution_within(system: &LinearSystem, radius: i64) -> bool {
    let ranges = (0..system.variable_count).map(|_| (-radius..=radius).map(BigInt::from));
    ranges.multi_cartesian_product().any(|values| is_solution(system, &values))
}

fn generate_system(variable_count: usize, max_factor: i64) -> impl Strategy<Value = LinearSystem> {
    let term = (0..variable_count, -max_factor..=max_factor);
    let sum = (vec(term, 0..6), -2 * max_factor..=max_factor);
    let sum = sum.prop_map(|(terms, constant)| build_sum(terms, constant));
    (vec(sum.clone(), 0..2), vec(sum.clone(), 0..8), vec(vec(sum, 1..3), 0..8)).prop_map(
        move |(equations, inequalities, disequalities)| LinearSystem {
            variable_count,
            equations,
            inequalities,
            disequalities,
        },
    )
}

fn generate_small_system() -> impl Strategy<Value = LinearSystem> {
    (1..=4_usize, prop_oneof![Just(1), Just(4), Just(30)])
        .prop_flat_map(|(variable_count, max_factor)| generate_system(variable_count, max_factor))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn agrees_with_brute_force_on_a_box(mut system in generate_small_system()) {
        system.inequalities.extend(build_box(system.variable_count, -2, 2).inequalities);
        prop_assert_eq!(is_feasible(&system), has_solution_within(&system, 2));
    }

    #[test]
    fn refutes_no_unbounded_system_that_has_a_solution(system in generate_small_system()) {
        prop_assert!(is_feasible(&system) || !has_solution_within(&system, 3));
    }

    /// A unimodular change of variables preserves feasibility. With two more variables it makes a
    /// box into a thin, unbounded prism that is parallel to no axis.
    #[test]
    fn agrees_with_brute_force_after_a_change_of_variables(
        mut system in generate_system(3, 9),
        shears in vec((0..5_usize, 1..5_usize, -9..=9_i64), 12),
    ) {
        system.inequalities.extend(build_box(3, -2, 2).inequalities);
        let expected = has_solution_within(&system, 2);
        system.variable_count = 5;
        system.inequalities.push(build_sum([(0, 5), (3, 7), (4, -3)], 11));
        system.inequalities.push(build_sum([(1, 2), (3, -9), (4, 4)], 6));
        let clauses = system.disequalities.iter_mut().flatten();
        for sum in system.equations.iter_mut().chain(&mut system.inequalities).chain(clauses) {
            for &(source, distance, factor) in &shears {
                let terms = sum.terms.iter().filter(|term| term.0 == source);
                let coefficient: BigInt = terms.map(|term| &term.1).sum();
                sum.terms.push(((source + distance) % 5, coefficient * factor));
            }
        }
        prop_assert_eq!(is_feasible(&system), expected);
    }
}

#[test]
fn stops_at_the_budget_and_at_each_limit() {
    let system = build_box(10_000, 0, 9);
    let solve =
        |limits: Limits, mut budget| system.solve(&[], &mut budget, &WorkMeter::new(&limits, 0));
    assert_eq!(solve(Limits::default(), 1000), Ok(Feasibility::Unknown));
    assert_eq!(solve(Limits { memory: 1000, ..Limits::default() }, u64::MAX), Err(Cutoff::Memory));
    let interrupted = Limits { interrupt: std::sync::Arc::new(true.into()), ..Limits::default() };
    assert_eq!(solve(interrupted, u64::MAX), Err(Cutoff::Interrupted));
}

#[test]
fn refutes_systems_that_have_only_rational_solutions() {
    let inequalities = [([-11, -13], 27), ([11, 13], -45), ([-7, 9], -10), ([7, -9], -4)];
    let build = |(factors, constant): ([i64; 2], _)| build_sum((0..).zip(factors), constant);
    let inequalities = inequalities.map(build).into();
    assert!(!is_feasible(&LinearSystem { variable_count: 2, inequalities, ..Default::default() }));

    // The largest amount that two coprime coins cannot pay is their product minus their sum.
    let largest = 1_000_003 * 999_983 - 1_000_003 - 999_983;
    for amount in [largest, largest + 1] {
        let mut system = build_box(2, 0, i64::MAX);
        system.equations.push(build(([1_000_003, 999_983], -amount)));
        assert_eq!(is_feasible(&system), amount > largest);
    }
}

/// Each system is decided within a budget that is proportional to its size.
#[test]
fn decides_long_sparse_systems_in_linear_work() {
    const COUNT: usize = 3000;
    let is_feasible = |system: &_| find_solution(system, &[], 20_000 * COUNT as u64).is_some();
    let differences = (1..COUNT).map(|index| build_sum([(index - 1, 1), (index, -1)], 1));
    for upper in [COUNT - 1, COUNT] {
        let bounded = build_box(COUNT, 1, upper as i64);
        let mut chain = bounded.clone();
        chain.inequalities.extend(differences.clone());
        assert_eq!(is_feasible(&chain), upper == COUNT);
        let equations = differences.clone().collect();
        assert_eq!(is_feasible(&LinearSystem { equations, ..bounded }), upper == COUNT);
    }
    let mut weighted_sum = build_box(COUNT, 0, 9);
    let weights = (0..COUNT).map(|index| (index, 1000 + (index * index % 9973) as i64));
    weighted_sum.equations.push(build_sum(weights, -20_000_001));
    assert!(is_feasible(&weighted_sum));
}

#[test]
fn solves_dense_equations_with_large_coefficients() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let solution = (0..8).map(|_| BigInt::from(rng.i64(-50..=50))).collect_vec();
        let mut system = build_box(8, -50, 50);
        for _ in 0..4 {
            let mut sum = build_sum((0..8).map(|index| (index, rng.i64(-1000..=1000))), 0);
            sum.constant = -sum.evaluate(&solution);
            system.equations.push(sum);
        }
        assert!(is_feasible(&system));
    }
}

#[test]
fn a_conflict_is_found_without_enumerating_unrelated_cases() {
    // Each pair has two colorings, and the last three variables are a triangle with none.
    let mut system = build_box(63, 0, 1);
    let pairs = (0..31).map(|pair| (2 * pair, 2 * pair + 1)).chain([(60, 62), (61, 62)]);
    system.disequalities = pairs.map(|(a, b)| vec![build_sum([(a, 1), (b, -1)], 0)]).collect();
    assert_eq!(find_solution(&system, &[], 10_000_000), None);
}

#[test]
fn a_hint_changes_the_variables_that_are_not_fixed() {
    let mut system = build_box(50, 0, 1000);
    system.equations.push(build_sum([(0, 3)], -21));
    system.inequalities.extend((1..50).map(|index| build_sum([(index - 1, 1), (index, -1)], 1)));
    let first = find_solution(&system, &[], u64::MAX).unwrap();
    let avoid = first.iter().cloned().map(Some).collect_vec();
    let second = find_solution(&system, &avoid, u64::MAX).unwrap();
    assert_eq!((0..50).filter(|index| first[*index] == second[*index]).collect_vec(), [0]);
}

#[test]
fn dense_differences_agree_with_bellman_ford() {
    const COUNT: usize = 70;
    let (mut rng, mut outcomes) = (fastrand::Rng::with_seed(1), Vec::new());
    for min_slack in [0, -1, -2, -8] {
        // Each edge requires `x[to] <= x[from] + weight`.
        let potentials = (0..COUNT).map(|_| rng.i64(0..1000)).collect_vec();
        let pairs = (0..COUNT).cartesian_product(0..COUNT).filter(|(from, to)| from != to);
        let edges = pairs.map(|(from, to)| {
            (from, to, potentials[to] - potentials[from] + rng.i64(min_slack..500))
        });
        let edges = edges.collect_vec();
        let mut distances = [0; COUNT];
        for &(from, to, weight) in edges.iter().cycle().take(COUNT * edges.len()) {
            distances[to] = distances[to].min(distances[from] + weight);
        }
        let expected =
            edges.iter().all(|&(from, to, weight)| distances[to] <= distances[from] + weight);
        let sums =
            edges.iter().map(|&(from, to, weight)| build_sum([(to, 1), (from, -1)], -weight));
        let system = LinearSystem {
            variable_count: COUNT,
            inequalities: sums.collect(),
            ..Default::default()
        };
        assert_eq!(is_feasible(&system), expected);
        outcomes.push(expected);
    }
    assert!(!outcomes.iter().all_equal());
}
