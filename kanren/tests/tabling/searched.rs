//! Termination, answers and work of tabled relations.

use itertools::Itertools;
use kanren::{Cutoff, Limits, Options, Stop};

use crate::{build_options, iter_orders, load_program, run_in_every_order, run_query, run_to_end};

const PATHS: &str = "edge(1, 2). edge(2, 3). edge(3, 1). edge(3, 4).
    .table left, right, double
    left(x, z) :- left(x, y), edge(y, z).        left(x, y) :- edge(x, y).
    right(x, z) :- edge(x, y), right(y, z).      right(x, y) :- edge(x, y).
    double(x, z) :- double(x, y), double(y, z).  double(x, y) :- edge(x, y).";
const SUMS: &str = ".table sum
    sum(add(a, n), input, output) :- sum(a, input, ['plus, n | output]), numbero(n).
    sum(n, [n | output], output) :- numbero(n).";
const NATURALS: &str = ".table nat  nat(0).  nat(n) :- n == m + 1, nat(m).";

#[test]
fn each_kind_of_recursion_ends_on_a_cycle() {
    let program = load_program(PATHS);
    for name in ["left", "right", "double"] {
        let answers = run_in_every_order(&program, &format!("{name}(2, y)"));
        assert_eq!(answers, ["y = 1", "y = 2", "y = 3", "y = 4"]);
        assert_eq!(run_in_every_order(&program, &format!("{name}(4, 1)")), [""; 0]);
    }
}

#[test]
fn only_a_call_is_a_set() {
    let answers = run_in_every_order(&load_program(PATHS), "run* (y) left(_x, y), y > 3");
    assert_eq!(answers, ["y = 4"; 3]);
}

#[test]
fn answers_keep_their_variables_and_constraints() {
    let program = load_program(
        ".table swap, apart
         swap(x, y) :- swap(y, x).    swap(pair(a, _), pair(a, a)).
         apart(x, y) :- apart(y, x), x =/= y.
         apart(x, y) :- symbolo(x), absento('a, y), x =/= y.  apart(x, y) :- x < y.",
    );
    let expected = ["x = pair(_0, _0), y = pair(_0, _1)", "x = pair(_0, _1), y = pair(_0, _0)"];
    assert_eq!(run_in_every_order(&program, "swap(x, y)"), expected);
    assert_eq!(run_in_every_order(&program, "apart(x, 'a), x == 'a"), [""; 0]);
    assert_eq!(
        run_in_every_order(&program, "apart(x, y), membero([x, y], [[1, 1], [2, 1]])"),
        ["x = 2, y = 1"]
    );
}

#[test]
fn a_growing_call_is_generalized() {
    let program = load_program(SUMS);
    assert_eq!(
        run_in_every_order(&program, "sum(t, [1, 'plus, 2, 'plus, 3], [])"),
        ["t = add(add(1, 2), 3)"]
    );
    assert_eq!(run_in_every_order(&program, "run* (t) sum(t, [_], [])"), ["t = _0, numbero(_0)"]);
}

#[test]
fn a_call_that_grows_while_other_arguments_change_is_generalized() {
    let program = load_program(
        ".table p  p(s(s('z)), 0).  p(x, k) :- betweeno(0, 9, k), p(s(x), (k + 1) % 10).",
    );
    assert_eq!(run_to_end(&program, "p('z, k)").answers, ["k = 8"]);
}

#[test]
fn growth_that_a_test_ends_is_not_made_infinite() {
    let program = load_program(
        ".table range  range(low, _, low).  range(low, high, x) :- low =/= high, range(s(low), high, x).",
    );
    let query = format!("range('z, {}'z{}, x)", "s(".repeat(10), ")".repeat(10));
    assert_eq!(run_to_end(&program, &query).answers.len(), 11);
}

#[test]
fn an_infinite_table_streams_and_starves_no_other_branch() {
    let program = load_program(NATURALS);
    assert_eq!(run_in_every_order(&program, "run 3 (n) nat(n)"), ["n = 0", "n = 1", "n = 2"]);
    for (search, reorder) in iter_orders().filter(|&(search, _)| search != "dfs") {
        let query = "run 1 (n) (nat(n), symbolo(n) ; lasto([1, 2, 'end], n))";
        assert_eq!(
            run_query(&program, query, build_options(search, reorder)).answers,
            ["n = 'end"]
        );
    }
}

#[test]
fn bounds_on_a_call_make_its_table_finite() {
    assert_eq!(
        run_in_every_order(&load_program(NATURALS), "n < 3, nat(n)"),
        ["n = 0", "n = 1", "n = 2"]
    );
}

#[test]
fn a_ground_call_ends_with_its_answer() {
    assert_eq!(run_in_every_order(&load_program(NATURALS), "nat(50), x == 1"), ["x = 1"]);
}

#[test]
fn a_committed_choice_keeps_one_answer_and_drops_the_table() {
    let program = load_program(&format!("{PATHS} {NATURALS}"));
    assert_eq!(run_in_every_order(&program, "onceo { nat(n), n > 5 }"), ["n = 6"]);
    assert_eq!(
        run_in_every_order(&program, "onceo { double(1, y) }, edge(y, z)"),
        ["y = 2, z = 3"]
    );
    assert_eq!(run_in_every_order(&program, "conda { left(4, y) -> succeed ; y == 0 }"), ["y = 0"]);
}

#[test]
fn a_recursion_through_a_test_takes_linear_work() {
    let program = load_program(
        ".table win  take(1). take(3). take(4).
         win(n) :- take(k), k <= n, conda { win(n - k) -> fail ; succeed }.",
    );
    let (won, lost) = (run_to_end(&program, "win(1401)"), run_to_end(&program, "win(1400)"));
    assert_eq!((won.answers.len(), lost.answers.len()), (1, 0));
    assert!(lost.step_count < 40 * 1400, "{}", lost.step_count);
}

#[test]
fn a_declared_rule_can_call_a_tabled_relation() {
    let program =
        load_program(&format!("{PATHS} .decl loop(N: number)  loop(n) :- edge(n, _), left(n, n)."));
    assert_eq!(run_to_end(&program, "loop(n)").answers, ["n = 1", "n = 2", "n = 3"]);
}

#[test]
fn an_overflow_counts_only_in_an_answer_of_the_query() {
    let program = load_program(
        ".table fib  fib(0, 0). fib(1, 1). fib(n, a + b) :- n > 1, fib(n - 1, a), fib(n - 2, b).",
    );
    assert_eq!(run_to_end(&program, "fib(90, f)").answers, ["f = 2880067194370816120"]);
    assert_eq!(run_to_end(&program, "fib(120, f), membero(f, [1])").answers, [""; 0]);
    assert_eq!(run_query(&program, "fib(120, f)", Options::default()).stop, Stop::Failed);
}

#[test]
fn a_long_input_is_parsed_in_linear_work_across_collections() {
    let token_count = 10_000;
    let query = format!(
        "run* (o) sum(_t, [{}], ['end | o])",
        (0..token_count).join(", 'plus, ") + ", 'end"
    );
    let result = run_to_end(&load_program(SUMS), &query);
    assert_eq!(result.answers, ["o = []"]);
    assert!(result.step_count < 20 * token_count, "{}", result.step_count);
}

#[test]
fn a_list_that_ends_differently_in_two_branches_is_two_calls() {
    let program = load_program(
        ".table last  last([x], x).  last([_ | t], x) :- last(t, x).
         fill(0, [x]) :- x == 'a ; x == 'b.  fill(n, [n | t]) :- n > 0, fill(n - 1, t).",
    );
    let query = "run* (x y) fill(600, _l), last(_l, x), cdro(_l, _t), last(_t, y)";
    assert_eq!(run_to_end(&program, query).answers, ["x = 'a, y = 'a", "x = 'b, y = 'b"]);
}

#[test]
fn shared_subterms_are_copied_once() {
    let program = load_program(
        ".table tower  tower(0, x, x).  tower(n, x, f(t, t)) :- n > 0, tower(n - 1, x, t).",
    );
    assert_eq!(run_to_end(&program, "run* (n) n == 60, tower(n, _x, _t)").answers, ["n = 60"]);
}

#[test]
fn an_infinite_table_stops_at_each_limit() {
    let program = load_program(NATURALS);
    let limits = [
        (Limits { steps: Some(1000), ..Limits::default() }, Cutoff::Steps),
        (Limits { memory: 1 << 20, ..Limits::default() }, Cutoff::Memory),
    ];
    for (limits, cutoff) in limits {
        let result = run_query(&program, "nat(n)", Options { limits, ..Options::default() });
        assert_eq!(result.stop, Stop::CutShort(cutoff));
        assert!(result.answers.len() > 100);
    }
}
