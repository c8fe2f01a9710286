//! The containment prover: examples, and its soundness against naive evaluation on random rules.

use std::sync::atomic::Ordering;

use fastrand::Rng;
use itertools::Itertools;
use kanren::backward::{InclusionDependency, import_rules, prove_containment};
use kanren::{Cutoff, Error, Limits, Program};
use proptest::prelude::*;

use crate::properties::{build_config, parse_program};
use crate::random_rules::{INPUT_COUNT, NumericFact, RELATIONS, RandomProgram};

/// Loads `rules` after the declarations of four inputs, `left` and `right`.
fn load_rules(rules: &str) -> Program {
    let declarations = "
        .decl edge(A: node, B: node)
        .decl road(A: node, B: node)
        .decl red(A: node)
        .decl cost(A: node, N: number)
        .input edge, road, red, cost
        .decl left(A: node, B: node)
        .decl right(A: node, B: node)";
    let mut program = Program::standard();
    program.load_text(&format!("{declarations}\n{rules}")).unwrap();
    program
}

/// Whether `left` is proved to be contained in `right`, and whether the converse is.
fn prove_both_directions(rules: &str) -> [bool; 2] {
    let program = load_rules(rules);
    let [left, right] = ["left", "right"].map(|name| program.lookup(name).unwrap());
    [(left, right), (right, left)].map(|(premise, conclusion)| {
        prove_containment(&program, premise, conclusion, &[], &Limits::default()).unwrap()
    })
}

#[test]
fn linear_and_nonlinear_closures_are_equivalent() {
    let rules = "left(A, C) :- edge(A, C) ; left(A, B), left(B, C).
                 right(A, C) :- edge(A, C) ; right(A, B), edge(B, C).";
    assert_eq!(prove_both_directions(rules), [true, true]);
}

#[test]
fn a_further_premise_gives_containment_in_one_direction() {
    for premise in [
        "A != B",
        "A != \"a\"",
        "A == B",
        "A == \"a\"",
        "!red(A)",
        "!road(A, _)",
        "!road(C, C)",
        "(red(A) ; red(B))",
        "cost(A, N), N > 0",
        "cost(A, N), cost(B, M), M == N + 1",
        "membero(A, [B])",
    ] {
        let rules = format!("left(A, B) :- edge(A, B), {premise}. right(A, B) :- edge(A, B).");
        assert_eq!(prove_both_directions(&rules), [true, false], "{premise}");
    }
}

#[test]
fn a_negation_or_builtin_follows_only_from_the_same_literal() {
    for (left, right, expected) in [
        ("A != B", "B != A", true),
        ("!red(A)", "!red(A)", true),
        ("!red(A)", "!red(B)", false),
        ("!road(A, _)", "!road(A, _)", true),
        ("!road(A, _)", "!road(_, A)", false),
        ("!road(A, B)", "!road(A, _)", false),
        ("!road(C, C)", "!road(_, _)", false),
        ("cost(A, N), N > 0", "cost(A, M), M > 0", true),
        ("cost(A, N), N > 0", "cost(A, N), N > 1", false),
        ("cost(A, N), cost(B, N + 1)", "cost(A, M), cost(B, M + 1)", true),
        ("cost(A, N), cost(B, N + 1)", "cost(A, M), cost(B, M - 1)", false),
        ("road(A, f(B))", "road(B, f(A))", false),
    ] {
        let rules =
            format!("left(A, B) :- edge(A, B), {left}. right(A, B) :- edge(A, B), {right}.");
        assert_eq!(prove_both_directions(&rules)[0], expected, "{rules}");
    }
}

#[test]
fn the_rules_of_an_input_do_not_bound_its_rows() {
    let rules = "road(A, B) :- edge(A, B). left(A, B) :- road(A, B). right(A, B) :- edge(A, B).";
    assert_eq!(prove_both_directions(rules), [false, true]);
}

#[test]
fn an_assumption_supplies_a_row_with_unknown_other_columns() {
    for (call, expected) in [("road(_, A)", true), ("road(A, _)", false), ("road(B, A)", false)] {
        let program =
            load_rules(&format!("left(A, B) :- edge(A, B). right(A, B) :- edge(A, B), {call}."));
        let [left, right, edge, road] =
            ["left", "right", "edge", "road"].map(|name| program.lookup(name).unwrap());
        let assumptions = [InclusionDependency { source: (edge, 0), target: (road, 1) }];
        let is_proved = prove_containment(&program, left, right, &assumptions, &Limits::default());
        assert_eq!(is_proved.unwrap(), expected, "{call}");
    }
}

#[test]
fn an_interrupt_ends_the_proof() {
    let (program, limits) = (load_rules("left(A, B) :- edge(A, B)."), Limits::default());
    let [left, right] = ["left", "right"].map(|name| program.lookup(name).unwrap());
    limits.interrupt.store(true, Ordering::Relaxed);
    let result = prove_containment(&program, left, right, &[], &limits);
    assert!(matches!(result, Err(Error::CutShort(Cutoff::Interrupted))), "{result:?}");
}

/// A random database over three atoms, of random density.
fn draw_facts(rng: &mut Rng) -> Vec<NumericFact> {
    let density = rng.f32();
    let facts = (0..INPUT_COUNT).flat_map(|relation| {
        let rows = RELATIONS[relation].1.chars().map(|_| 0..3).multi_cartesian_product();
        rows.map(move |row| (relation, row))
    });
    facts.filter(|_| rng.f32() < density).collect()
}

/// Compares each relation of a random program with that of a mutant, in both directions.
fn assert_refuted_containments_are_unproved(seed: u64) {
    let rng = &mut Rng::with_seed(!seed);
    let original = RandomProgram::new(seed);
    let (mutant, mutated_relation) = original.draw_mutant(rng);
    let mut programs = [&original, &mutant].map(parse_program);
    let ids = RELATIONS.map(|(name, _)| programs[0].lookup(name).unwrap());
    // Clauses with equal spans let the two sides share relations. The others need lemmas.
    for (_, &id) in ids.iter().enumerate().filter(|&(index, _)| index != mutated_relation) {
        if rng.bool() {
            programs[1][id].clauses = programs[0][id].clauses.clone();
        }
    }
    let databases = (0..20).map(|_| draw_facts(rng)).collect_vec();
    let models =
        databases.iter().map(|facts| [&original, &mutant].map(|rules| rules.derive_model(facts)));
    let models = models.collect_vec();
    for (relation, &id) in ids.iter().enumerate().skip(INPUT_COUNT) {
        let mut linked = Program::empty();
        let roots = programs.each_ref().map(|rules| import_rules(&mut linked, rules, id).unwrap());
        for (from, to) in [(0, 1), (1, 0)] {
            if models.iter().any(|model| !model[from][relation].is_subset(&model[to][relation])) {
                let is_proved =
                    prove_containment(&linked, roots[from], roots[to], &[], &Limits::default());
                let name = RELATIONS[relation].0;
                assert!(!is_proved.unwrap(), "{name} of side {from}\n{original}\n{mutant}");
            }
        }
    }
}

proptest! {
    #![proptest_config(build_config(100))]

    #[test]
    fn no_containment_with_a_counterexample_is_proved(seed: u64) {
        assert_refuted_containments_are_unproved(seed);
    }
}
