//! The rewrites keep the rows and do save work, counted in rows derived and rounds.

use itertools::Itertools;
use kanren::facts::EmptyInputs;
use kanren::fixpoint::{Evaluator, Plan, RuleStats};

use crate::{Planner, evaluate_text, format_rows, load_program};

/// The graph `0 -> 1 -> … -> length`, and a relation `p` of pairs.
fn build_chain(length: u32) -> String {
    let edges = (0..length).map(|node| format!("e({node}, {}).", node + 1)).join(" ");
    format!(".decl e(X: node, Y: node) {edges} .decl p(X: node, Y: node)\n")
}

fn collect_stats(planner: Planner, text: &str) -> Vec<RuleStats> {
    let (program, q) = load_program(text).unwrap();
    let mut evaluator = Evaluator::new(&planner(&program, &[q]).unwrap());
    let mut tables = evaluator.start_empty();
    tables.has_rows(q).unwrap();
    assert_eq!(
        tables.count_steps(),
        tables.collect_stats().iter().map(|rule| rule.row_count).sum::<u64>()
    );
    tables.collect_stats()
}

fn count_derived_rows(text: &str) -> u64 {
    collect_stats(Plan::new, text).iter().map(|rule| rule.row_count).sum()
}

#[test]
fn statistics_count_the_rounds_and_new_rows_of_each_rule() {
    let rules = ".decl q(X: node, Y: node)
        /// first: an edge.
        q(X, Y) :- e(X, Y).
        /// step: one more.
        q(X, Z) :- q(X, Y), e(Y, Z).";
    let actual = collect_stats(Plan::plain, &(build_chain(4) + rules));
    let actual =
        actual.iter().map(|rule| (rule.name.as_deref().unwrap(), rule.round_count, rule.row_count));
    assert_eq!(actual.collect_vec(), [("first", 1, 4), ("step", 4, 6)]);
}

#[test]
fn a_closure_grows_only_from_its_bound_end() {
    for step in ["p(X, Y), e(Y, Z)", "e(X, Y), p(Y, Z)", "p(Y, Z), e(X, Y)", "p(X, Y), p(Y, Z)"] {
        for (call, expected) in [("p(58, X)", "59; 60"), ("p(X, 2)", "0; 1")] {
            let rules = format!("p(X, Y) :- e(X, Y). p(X, Z) :- {step}. q(X) :- {call}.");
            let text = format!("{}.decl q(X: node) {rules}", build_chain(60));
            assert_eq!(evaluate_text(&text), expected);
            assert!(count_derived_rows(&text) < 100, "{rules}");
        }
    }
}

#[test]
fn rules_that_only_resemble_a_closure_keep_their_rows() {
    let bases = [
        "p(X, Y) :- e(X, Y)",
        "p(X, Y) :- e(Y, X)",
        "p(X, X) :- e(X, X)",
        "p(1, Y) :- e(1, Y)",
        "p(X, Y) :- f(X, Y)",
        "p(X, Y) :- e(X, Y). p(3, 9)",
    ];
    let steps = [
        "e(X, Y), p(Y, Z)",
        "p(X, Y), e(Y, Z), X != Z",
        "e(X, Y), p(Y, Z), Y != 2",
        "e(Y, X), p(Y, Z)",
    ];
    let graph =
        build_chain(4) + "e(3, 3). e(4, 2). .decl f(X: node, Y: node) f(3, 0). .decl q(X: node)";
    for ((base, step), call) in
        bases.iter().cartesian_product(steps).cartesian_product(["1, X", "X, 4"])
    {
        let text = format!("{graph} {base}. p(X, Z) :- {step}. q(X) :- p({call}).");
        let rows = |planner| format_rows(planner, &text, &EmptyInputs).unwrap();
        assert_eq!(rows(Plan::new), rows(Plan::plain), "{text}");
    }
}

#[test]
fn a_test_on_the_middle_of_a_chain_keeps_it_linear() {
    for (test, expected) in [("!w(Y)", "59"), ("X != Y, Y != Z", "59; 60"), ("Y < 60", "59; 60")] {
        let rules = format!("p(X, Y) :- e(X, Y). p(X, Z) :- p(X, Y), p(Y, Z), {test}.");
        let query = ".decl w(X: node) w(59). .decl q(X: node) q(X) :- p(58, X).";
        let text = format!("{}{rules} {query}", build_chain(60));
        assert_eq!(evaluate_text(&text), expected);
        assert!(count_derived_rows(&text) < 100, "{rules}");
    }
}

#[test]
fn only_rules_whose_trigger_is_in_the_delta_run() {
    let ground = (0..200).map(|index| format!("q({}) :- q({index}).", index + 1)).join(" ");
    let states =
        (0..200).map(|index| format!("p({}, Y) :- p({index}, X), e(X, Y).", index + 1)).join(" ");
    let invariant =
        (0..200).map(|index| format!("p(X, {}) :- p(X, {index}).", index + 1)).join(" ");
    let bitset = (0..200).map(|index| format!("r(K, {}) :- r(K, {index}).", index + 1)).join(" ");
    let nodes = ".decl r(K: key, P: node) r('a, 0). r(K, Q) :- r(K, P), e(Q, P), Q < 0.";
    for (rules, expected) in [
        (format!("q(0). {ground} q(X + 1000) :- q(X), X < 2."), 203),
        (format!("p(0, 0). p(0, 9). {states} q(X) :- p(_, X)."), 210),
        (format!("p(0, 0). p(1, 5). {invariant} q(X) :- p(_, X)."), 201),
        (format!("{nodes} {bitset} q(X) :- r(_, X)."), 201),
    ] {
        let text = format!("{}.decl q(X: node) {rules}", build_chain(300));
        assert_eq!(evaluate_text(&text).split("; ").count(), expected);
        assert!(
            collect_stats(Plan::new, &text).iter().map(|rule| rule.round_count).sum::<u64>() < 1000
        );
    }
}

const FLOW: &str = "
    .decl start(K: key, P: node) start('a, 0). start('b, 0). start('c, 150).
    .decl stop(K: key, P: node) stop('a, 199).
    .decl at(K: key, P: node)
    at(K, P) :- start(K, P).
    at(K, Q) :- at(K, P), e(P, Q), !stop(K, Q).";

#[test]
fn a_reachability_kernel_takes_one_round_however_long_the_path() {
    let text = build_chain(300) + FLOW + ".decl q(K: key) q(K) :- at(K, 250).";
    assert_eq!(evaluate_text(&text), "'b; 'c");
    let rounds =
        |planner| collect_stats(planner, &text).iter().map(|rule| rule.round_count).max().unwrap();
    assert_eq!((rounds(Plan::plain), rounds(Plan::complete)), (301, 1));
}

#[test]
fn magic_sets_skip_the_keys_that_no_caller_demands() {
    let text =
        build_chain(300) + FLOW + ".decl w(K: key) w('c). .decl q(P: node) q(P) :- w(K), at(K, P).";
    // The demanded key, then its 151 nodes in `at` and in `q`.
    assert_eq!(count_derived_rows(&text), 1 + 2 * 151);
}

#[test]
fn nodes_under_wildcards_are_projected_once() {
    let rules = ".decl q(K: key) q(K) :- at(_, P), stop(K, P).";
    let text = build_chain(300) + FLOW + rules;
    assert_eq!(evaluate_text(&text), "'a");
    let (program, q) = load_program(&text).unwrap();
    let listing = Plan::new(&program, &[q]).unwrap().listing();
    assert!(listing.contains("q(K) :- at (nodes)(P), stop(K, P)."), "{listing}");
}

#[test]
fn a_rule_that_is_split_through_an_auxiliary_relation_does_the_same_work() {
    let program = |rules: &str| {
        let live = (0..=60)
            .map(|index| format!("live('a, {index}). live('b, {index}). live('c, {index})."));
        format!(
            "{} .decl live(A: key, P: node) {} .decl dead(A: key, P: node) dead('c, 50).
            .decl base(A: key, B: key, P: node) base('a, 'b, 0). base('b, 'c, 9). base('c, 'a, 20).
            .decl s(A: key, B: key, P: node) .decl h(A: key, B: key, P: node)
            .decl q(A: key, P: node) q(B, P) :- s('b, B, P). {rules}",
            build_chain(60),
            live.format(" ")
        )
    };
    let start = "s(A, B, P) :- base(A, B, P).";
    let join = "s(A, C, P) :- s(A, B, P), s(B, C, P).";
    let propagate = "s(A, B, Q) :- s(A, B, P), e(P, Q), live(A, Q), !dead(B, Q).";
    let whole = program(&[start, join, propagate].concat());
    for split in [
        format!("{start} {propagate} s(A, C, P) :- h(A, C, P). {}", join.replacen('s', "h", 1)),
        format!(
            "{start} {join} s(A, B, Q) :- h(A, B, Q), live(A, Q), !dead(B, Q).
            h(A, B, Q) :- s(A, B, P), e(P, Q)."
        ),
        format!(
            "{start} {join} s(A, B, Q) :- s(A, B, P), e(P, Q), both(A, B, Q).
            both(A, B, P) :- (live(A, P) ; A == 'z, dead(A, P)), spared(B, P).
            spared(A, P) :- !dead(A, P)."
        ),
        format!(
            "s(A, B, P) :- h(A, B, P). s(A, C, P) :- h(A, B, P), s(B, C, P). {} {}",
            start.replacen('s', "h", 1),
            propagate.replacen('s', "h", 1)
        ),
    ] {
        let text = program(&split);
        assert_eq!(evaluate_text(&text), evaluate_text(&whole), "{split}");
        assert_eq!(count_derived_rows(&text), count_derived_rows(&whole), "{split}");
    }
}

#[test]
fn inlining_a_searched_relation_preserves_its_meaning() {
    for (rules, expected) in [
        ("h(1, Y) :- e(1, Y). h(X, 0) :- e(X, 3). q(Y) :- e(X, _), h(X, Y).", "0; 2"),
        ("h(X, X). q(Y) :- e(X, 2), h(X, Y).", "1"),
        ("h(X, Y) :- X != Y. q(X) :- e(X, _), h(X, 1).", "0; 2"),
        ("h(X, Y) :- X != Y. q(X) :- e(X, _), h(X, _).", "0; 1; 2"),
        ("h(X, _) :- e(X, 1). q(X) :- h(X, _).", "0"),
        ("h(X) :- !e(X, _). q(Y) :- e(_, Y), h(Y).", "3"),
        ("g(_, _). h(X, Y) :- g(X, Y), X != Y. q(X) :- e(X, _), h(X, _).", "0; 1; 2"),
        ("g(X) :- e(X, 3). h(X) :- (g(X) ; X == 7). q(X) :- h(X).", "2; 7"),
        ("h([X, Y]) :- e(X, Y). q(Y) :- h([1, Y]).", "2"),
    ] {
        assert_eq!(
            evaluate_text(&format!("{}.decl q(X: node) {rules}", build_chain(3))),
            expected,
            "{rules}"
        );
    }
}

#[test]
fn the_listing_shows_the_rewritten_rules() {
    let rules = "
        .decl base(A: key, B: key, P: node) .decl live(A: key, P: node) .decl bad(A: key, B: key)
        .decl s(A: key, B: key, P: node)
        s(A, B, P) :- base(A, B, P).
        s(A, C, P) :- s(A, B, P), s(B, C, P).
        s(A, B, Q) :- s(A, B, P), e(P, Q), live(A, Q), live(B, Q).
        .decl to(A: key, B: key)
        to(A, B) :- bad(A, B).
        to(A, D) :- bad(A, B), to(B, C), to(C, D).
        .decl q(P: node)
        q(P) :- to(A, B), s(A, B, P).";
    let (program, q) = load_program(&(build_chain(1) + rules)).unwrap();
    insta::assert_snapshot!(Plan::new(&program, &[q]).unwrap().listing());
}
