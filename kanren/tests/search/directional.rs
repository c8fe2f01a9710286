//! Hot calls, which run as directional code, at the edges of what that can do.

use std::sync::atomic::Ordering;

use itertools::Itertools;
use kanren::search::{Branch, Pace, SearchOrder, Slice, Strategy};
use kanren::{Cutoff, Limits, Options, Progress, Stop};

use crate::{QueryResult, build_options, load_program};

/// Enough calls for a site in debt to try directional code again.
const HOT_COUNT: usize = 240;
/// `repeat(n)` succeeds `n` times. `warm_up(n)` does enough work that calls are then compiled.
pub const REPEAT: &str = "
    repeat(n) :- n > 0. repeat(n) :- n > 1, repeat(n - 1).
    warm_up(0). warm_up(n) :- n > 0, warm_up(n - 1).";
const LISTS: &str = "
    range(0, []). range(n, [n | rest]) :- n > 0, range(n - 1, rest).
    sum([], total, total). sum([x | xs], partial, total) :- sum(xs, partial + x, total).
    count([], 0). count([_ | xs], n) :- count(xs, m), n == m + 1.
    spin(n) :- spin(n + 1).";

struct DepthFirst {
    stack: Vec<Branch>,
    steps: u32,
}

impl Strategy for DepthFirst {
    fn pace(&self) -> Pace {
        Pace { steps: self.steps, choices: u32::MAX, ..Pace::STEP }
    }

    fn add(&mut self, slice: Slice) {
        self.stack.extend(slice.branches);
    }

    fn next(&mut self) -> Option<Branch> {
        self.stack.pop()
    }
}

/// Depth-first search that suspends its branches after every `steps`.
pub fn search_depth_first(steps: u32) -> SearchOrder {
    SearchOrder::new(move || DepthFirst { stack: Vec::new(), steps })
}

fn run_query(rules: &str, query: &str, options: Options) -> QueryResult {
    QueryResult::new(&load_program(&format!("{REPEAT} {LISTS} {rules}")), query, options)
}

/// Asserts that each of many calls of `goals` has the `expected` answers.
#[track_caller]
fn assert_hot_answers(rules: &str, goals: &str, expected: &[&str]) {
    for reorder in ["off", "auto"] {
        let query = format!("warm_up(20000), repeat({HOT_COUNT}), {goals}");
        let answers =
            run_query(rules, &query, build_options("auto", reorder, 1 << 22)).into_sorted_answers();
        let counts = answers.iter().map(String::as_str).dedup_with_count().collect_vec();
        assert_eq!(
            counts,
            expected.iter().map(|&answer| (HOT_COUNT, answer)).collect_vec(),
            "{goals}"
        );
    }
}

#[test]
fn answers_and_steps_do_not_depend_on_where_slices_end() {
    let rules = "
        fib(0, 0). fib(1, 1).
        fib(n, f) :- n > 1, fib(n - 1, a), fib(n - 2, b), f == a + b.
        pick(x, [x | xs], xs). pick(x, [y | ys], [y | zs]) :- pick(x, ys, zs).
        permute([], []). permute([y | ys], [x | xs]) :- pick(x, [y | ys], zs), permute(zs, xs).
        ascends([_]). ascends([x, y | xs]) :- x < y + 3, ascends([y | xs]).";
    for query in ["fib(18, f)", "range(6, _xs), permute(_xs, ys), ascends(ys)"] {
        let run = |steps| {
            let options = Options {
                search: search_depth_first(steps),
                ..build_options("dfs", "off", 1 << 20)
            };
            let result = run_query(rules, query, options);
            (result.answers, result.stop, result.stats.steps)
        };
        let expected = run(1);
        assert_eq!(expected.1, Stop::Exhausted);
        for steps in [11, 12, 37, 1000, u32::MAX] {
            assert_eq!(run(steps), expected, "{query} in slices of {steps}");
        }
    }
}

#[test]
fn an_output_keeps_its_constraints_and_aliases() {
    let rules =
        "split([], [], []). split([x, y | rest], [x | xs], [y | ys]) :- split(rest, xs, ys).";
    assert_hot_answers(rules, "split([1, 1, 2, 2], x, x)", &["x = [1, 2]"]);
    assert_hot_answers(rules, "split([1, 1, 2, 3], x, x)", &[]);
    assert_hot_answers(rules, "absento(2, x), split([1, 1, 2, 3], x, _)", &[]);
    assert_hot_answers(rules, "n > 2, (count([1, 2], n) ; count([1, 2, 3], n))", &["n = 3"]);
}

#[test]
fn the_occurs_check_covers_an_output_within_an_input() {
    let rules = "wrap(x, y) :- conda { y == f(x) -> true ; y == 'cyclic }.";
    assert_hot_answers(rules, "appendo([1, x], [2], x)", &[]);
    assert_hot_answers(rules, "wrap([y], y)", &["y = 'cyclic"]);
}

#[test]
fn a_committed_choice_sees_the_constraints_on_its_output() {
    let rules = "first(x) :- conda { x == 1 -> true ; x == 2 }. other(x) :- x =/= 1, first(x).";
    assert_hot_answers(rules, "other(x)", &["x = 2"]);
}

#[test]
fn a_test_that_forks_or_never_ends_is_left_to_its_own_search() {
    let rules = "
        late(x) :- warm_up(50), x == 1. late(2).
        first(x) :- condu { late(y) -> x == y ; x == 0 }.
        stuck(x) :- conda { spin(0) -> x == 1 ; x == 2 }.";
    let cold = run_query(rules, "first(x)", Options::default()).into_sorted_answers();
    assert_hot_answers(rules, "first(x)", &[&cold[0]]);
    let query = "run 1 (x) warm_up(20000), (stuck(x) ; warm_up(1000), x == 3)";
    assert_eq!(
        run_query(rules, query, build_options("interleave", "off", 100_000)).answers,
        ["x = 3"]
    );
}

#[test]
fn a_partial_output_ends_an_infinite_generator() {
    let rules = "from(n, [n | rest]) :- from(n + 1, rest). test(x) :- from(0, [x, 5 | _]).";
    assert_hot_answers(rules, "test(x)", &[]);
}

#[test]
fn arithmetic_is_exact_at_every_size() {
    let rules = "power(_, 0, 1). power(b, n, p) :- n > 0, power(b, n - 1, q), p == q * b.";
    assert_hot_answers(rules, "power(-3, 39, p)", &[&format!("p = {}", (-3_i64).pow(39))]);
    assert_hot_answers(
        rules,
        "sum([9223372036854775806, 1], 0, n)",
        &[&format!("n = {}", i64::MAX)],
    );
    assert_hot_answers(rules, "sum([1, 'two], 0, n)", &[]);
    assert_hot_answers(rules, "power(2, 70, p), p < 0", &[]);
    let result = run_query(rules, "warm_up(20000), power(2, 300, p)", Options::default());
    assert_eq!((result.answers.len(), result.stop), (0, Stop::Failed));
}

#[test]
fn a_long_list_needs_no_native_stack() {
    let query = "range(500000, _xs), count(_xs, n), sum(_xs, 0, total)";
    let result = run_query("", query, build_options("auto", "off", 1 << 22));
    assert_eq!(result.into_sorted_answers(), ["n = 500000, total = 125000250000"]);
}

#[test]
fn an_infinite_loop_starves_no_other_branch() {
    let options = build_options("interleave", "auto", 100_000);
    let result = run_query("", "run 1 (n) (spin(0) ; range(5000, _xs), count(_xs, n))", options);
    assert_eq!(result.answers, ["n = 5000"]);
}

#[test]
fn an_infinite_loop_obeys_each_limit() {
    for steps in 5000..5010 {
        let result = run_query(
            "",
            "range(300, _xs), count(_xs, n), spin(n)",
            build_options("dfs", "off", steps),
        );
        assert_eq!((result.stop, result.stats.steps), (Stop::CutShort(Cutoff::Steps), steps));
    }
    let rules = "grow(xs) :- grow([1 | xs]). nest(n) :- nest(n), nest(n).";
    for query in ["grow([])", "nest(0)"] {
        let limits = Limits { memory: 2 << 20, ..Limits::default() };
        let result = run_query(rules, query, Options { limits, ..build_options("dfs", "off", 0) });
        assert_eq!(result.stop, Stop::CutShort(Cutoff::Memory), "{query}");
    }
    let (program, options) = (load_program(LISTS), Options::default());
    let (query, interrupt) = (program.query("spin(0)").unwrap(), options.limits.interrupt.clone());
    let mut run = program.run(&query, options).unwrap();
    while run.stats().steps < 10_000 {
        assert!(matches!(run.advance(), Progress::Working));
    }
    interrupt.store(true, Ordering::Relaxed);
    assert!(run.next().unwrap().is_err());
    assert_eq!(run.stop(), Some(Stop::CutShort(Cutoff::Interrupted)));
}

#[test]
fn exclusive_comparisons_leave_no_choice_point() {
    let rules = "down(n, m) :- m < n, down(n - 1, m). down(n, m) :- n <= m.";
    let result = run_query(rules, "down(200000, 0)", build_options("bfs", "off", 1 << 20));
    assert_eq!(result.stats.unifications, result.stats.steps + 1);
    assert_eq!(result.into_sorted_answers().len(), 1);
}

#[test]
fn a_constructor_is_tested_before_whole_terms_are_compared() {
    // Comparing the last two lists at each step would take about 10^10 operations.
    let rules = format!(
        "{REPEAT} ones(0, []). ones(n, [1 | rest]) :- n > 0, ones(n - 1, rest).
        join(xs, ys, zs) :- zs == ys, xs == [] ; xs == [x | t], zs == [x | r], join(t, ys, r)."
    );
    let query = "ones(100000, _a), ones(100000, _b), ones(200000, _c), join(_a, _b, _c)";
    let program = load_program(&rules);
    let query = program.query(query).unwrap();
    let mut run = program.run(&query, build_options("dfs", "off", 1 << 20)).unwrap();
    // A quantum is a bounded amount of work.
    let quantum_count = (0..2_000).position(|_| matches!(run.advance(), Progress::Done(_)));
    assert!(quantum_count.is_some() && run.stats().answers == 1, "{:?}", run.stats());
}
