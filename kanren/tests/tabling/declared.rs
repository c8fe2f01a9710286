//! Queries that bound a declared relation with infinitely many rows.

use kanren::fixpoint::{Evaluator, Plan};
use kanren::{Cutoff, Limits, Options, Stop, proof};

use crate::{load_program, run_in_every_order, run_query, run_to_end};

const COUNTERS: &str = "
    .decl tri(N: number, T: number)   tri(0, 0).  tri(n + 1, t + n + 1) :- tri(n, t).
    .decl fib(N: number, F: number)   fib(0, 0). fib(1, 1).
    fib(n, a + b) :- n > 1, fib(n - 1, a), fib(n - 2, b).
    .decl nat(N: number)    nat(0).  nat(n + 1) :- nat(n).
    .decl even(N: number)   even(0).  even(n + 2) :- even(n).
    .decl odd(N: number)    odd(n) :- nat(n), !even(n).";

#[test]
fn a_constant_or_a_comparison_bounds_a_counter() {
    let program = load_program(COUNTERS);
    assert_eq!(run_in_every_order(&program, "tri(10, t)"), ["t = 55"]);
    assert_eq!(run_in_every_order(&program, "tri(n, 55)"), ["n = 10"]);
    assert_eq!(
        run_to_end(&program, "run* (t) tri(n, t), n < 3").answers,
        ["t = 0", "t = 1", "t = 3"]
    );
}

#[test]
fn a_row_that_does_not_hold_is_refuted() {
    let program = load_program(COUNTERS);
    assert_eq!(run_in_every_order(&program, "membero(n, [6, 7]), even(n)"), ["n = 6"]);
    assert_eq!(run_in_every_order(&program, "membero(n, [6, 7]), odd(n)"), ["n = 7"]);
}

#[test]
fn only_an_overflow_that_the_query_needs_is_an_error() {
    let program = load_program(COUNTERS);
    assert_eq!(run_to_end(&program, "fib(80, f)").answers, ["f = 23416728348467685"]);
    let error = program.run(&program.query("fib(100, f)").unwrap(), Options::default()).err();
    assert!(error.unwrap().to_string().contains("does not fit in 64 bits"));
}

#[test]
fn a_row_of_an_infinite_relation_has_a_proof() {
    let program = load_program(COUNTERS);
    for (name, row) in [("tri", [10, 55]), ("fib", [10, 55])] {
        let (id, row) = (program.lookup(name).unwrap(), row.map(Into::into));
        let mut evaluator = Evaluator::new(&Plan::complete(&program, &[id]).unwrap());
        let mut tables = evaluator.start_empty();
        tables.evaluate_until(id, &row).unwrap();
        assert_eq!(proof::why(&mut tables, id, &row).unwrap().unwrap().steps().len(), 11);
    }
}

#[test]
fn the_first_rows_are_the_smallest_and_a_set() {
    let program = load_program(
        ".decl tree(T: tree)  tree(0). tree(0).  tree(f(a, b, c)) :- tree(a), tree(b), tree(c).",
    );
    assert_eq!(run_in_every_order(&program, "run 2 (t) tree(t)"), ["t = 0", "t = f(0, 0, 0)"]);
}

#[test]
fn a_finite_relation_gives_each_row_once_whichever_evaluation_finds_it() {
    let program = load_program(
        ".decl gap(N: number)  gap(1). gap(7).
         .decl count(N: number)  count(0).  count(n + g) :- count(n), gap(g), n < 40000.",
    );
    let mut answers = run_to_end(&program, "count(n)").answers;
    assert_eq!(answers.len(), 40_007);
    answers.dedup();
    assert_eq!(answers.len(), 40_007);
}

#[test]
fn an_unbounded_query_streams_rows_until_a_limit() {
    let limits = Limits { steps: Some(50_000), ..Limits::default() };
    let result =
        run_query(&load_program(COUNTERS), "nat(n)", Options { limits, ..Options::default() });
    assert_eq!(result.stop, Stop::CutShort(Cutoff::Steps));
    assert!(result.answers.contains(&"n = 1000".into()));
}
