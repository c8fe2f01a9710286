//! Integer constraints that are solved together: examples of each kind, and the cost of large ones.

use std::sync::Arc;

use itertools::Itertools;
use kanren::search::{Reordering, SearchOrder};
use kanren::{Cutoff, Limits, Options, Program, Stop};

use crate::{QueryResult, build_options, load_program};

const MAX_STEPS: u64 = 100_000;

const PROGRAM: &str = "
    all_between(_, _, []).
    all_between(low, high, [x | xs]) :- betweeno(low, high, x), all_between(low, high, xs).
    safe([]).
    safe([q | qs]) :- unattacked(qs, q, 1), safe(qs).
    unattacked([], _, _).
    unattacked([other | qs], q, gap) :-
        q =/= other, q =/= other + gap, other =/= q + gap, unattacked(qs, q, gap + 1).
    fact(0, 1).
    fact(n, n * f) :- n > 0, f > 0, fact(n - 1, f).
    collatz(1, 0).
    collatz(n, steps + 1) :- n > 1, n % 2 == 0, collatz(n / 2, steps).
    collatz(n, steps + 1) :- n > 1, n % 2 == 1, collatz(3 * n + 1, steps).
    ascending([_]).
    ascending([a, b | rest]) :- a < b, ascending([b | rest]).
    is_odd(n) :- n == 2 * _k + 1.
    .decl same(A: number, B: number)
    same(1, 1).
    .decl listed(N: number)
    listed(1). listed(2). listed(4).";

fn run_query(program: &Program, text: &str) -> QueryResult {
    QueryResult::new(program, text, build_options("auto", "auto", MAX_STEPS))
}

/// Asserts that each query has its answers, joined by `; `, under each search order and each reordering.
#[track_caller]
fn assert_answers(cases: &[(&str, &str)]) {
    let program = load_program(PROGRAM);
    let searches = SearchOrder::NAMES.into_iter().zip(std::iter::repeat("auto"));
    let setups = searches.chain(std::iter::repeat("auto").zip(Reordering::NAMES));
    for ((text, expected), (search, reorder)) in
        cases.iter().cartesian_product(setups.collect_vec())
    {
        let result = QueryResult::new(&program, text, build_options(search, reorder, MAX_STEPS));
        assert_eq!(result.stop, Stop::Exhausted, "{text} under {search} and {reorder}");
        assert_eq!(
            result.answers.iter().sorted().join("; "),
            *expected,
            "{text} under {search} and {reorder}"
        );
    }
}

#[test]
fn constraints_without_a_solution_give_no_answer() {
    let texts = [
        "n > 7, n < 3",
        "n > 3, n < 5, n =/= 4",
        "n > 3, symbolo(n)",
        "x < y, y < x",
        "x < y, y < z, z < x + 2",
        "x == x + 1",
        "n * 4 + 2 == _k * 2 + 1",
        "x <= y, y <= x, x =/= y",
        "a == x + 0, b == y + 0, [x, y] =/= [a, b]",
        "27 <= 11 * x + 13 * y, 11 * x + 13 * y <= 45, -10 <= 7 * x - 9 * y, 7 * x - 9 * y <= 4",
        "x * 1000000000000 == y * 1000000000000 + 1",
        "x * x == -4",
        "x * x + y * y == 3",
        "x % 4 == 1, x % 2 == 0",
        "x == 1 / 0",
        "0 < x, x < 3, !listed(x)",
        "0 < x, x < 3, 0 < y, y < 3, 0 < z, z < 3, distincto([x, y, z])",
        "betweeno(1, 1000000000000, x), betweeno(1, 1000000000000, y), x < y, y < x",
    ];
    assert_answers(&texts.map(|text| (text, "")));
}

#[test]
fn a_variable_with_one_possible_value_is_bound() {
    assert_answers(&[
        ("x + y == 10, x - y == 2", "x = 6, y = 4"),
        ("y * y == 49, y > 0", "y = 7"),
        ("0 <= x, x <= 1, absento(0, [x])", "x = 1"),
        ("0 < x, x < 5, !listed(x)", "x = 3"),
        ("x % 7 == 3, x % 11 == 5, 0 < x, x < 77", "x = 38"),
        ("0 < x, x < y, 0 < z, z < 6, x * x + y * y == z * z", "x = 3, y = 4, z = 5"),
        (
            "x + y == z, x - y == z, 0 < z",
            "x = _0, y = 0, z = _1, 0 < _1, _0 + 0 == _1, _0 - 0 == _1",
        ),
    ]);
}

#[test]
fn a_disequality_can_bind_an_integer_variable() {
    assert_answers(&[
        ("betweeno(1, 2, x), membero(_a, [1]), absento(_a, [x, x])", "x = 2"),
        ("betweeno(1, 2, x), absento(_a, [x]), membero(_a, [1])", "x = 2"),
        ("betweeno(1, 2, x), non_membero(_v, [5, _w, 1]), membero(_v, [x])", "x = 2"),
        ("betweeno(1, 2, x), non_membero(_v, [1, _w, 5]), membero(_v, [x])", "x = 2"),
    ]);
}

#[test]
fn the_remaining_constraints_print_as_written() {
    assert_answers(&[
        ("x < y", "x = _0, y = _1, _0 < _1"),
        ("run* (x) x + 2 * _y + _z == 10", "x = _0, _0 + 2 * _1 + _2 == 10"),
        ("run* (x) x == (_y - 1) * (_z - (_y - 2))", "x = _0, _0 == (_1 - 1) * (_2 - (_1 - 2))"),
        ("x + y > 10", "x = _0, y = _1, _0 + _1 > 10"),
        ("10 <= x / y", "x = _0, y = _1, 10 <= _0 / _1"),
        ("x > 3, x >= 6, numbero(x), x < 9", "x = _0, _0 < 9, 6 <= _0"),
        ("x =/= y + 1, y == 3", "x = _0, y = 3, _0 =/= 4"),
        ("x =/= y + 1, y == 3, x == 'a", "x = 'a, y = 3"),
        ("_x > 3, _x < _y, q == 1", "q = 1"),
    ]);
}

#[test]
fn division_rounds_down() {
    assert_answers(&[
        ("q == [7 / 2, -7 / 2, 7 / -2, -7 / -2]", "q = [3, -4, -4, 3]"),
        ("r == [7 % 2, -7 % 2, 7 % -2, -7 % -2]", "r = [1, 1, -1, -1]"),
        ("x == 2 + 12 / 2 * 3 % 5", "x = 5"),
        ("x == -9223372036854775808 % -1", "x = 0"),
        ("divideo(1000000000000, 1000000007, q, r)", "q = 999, r = 999993007"),
        ("divideo(n, 3, 2, r)", "n = 6, r = 0; n = 7, r = 1; n = 8, r = 2"),
        ("run* (d) divideo(8, d, _, 0), betweeno(1, 9, d)", "d = 1; d = 2; d = 4; d = 8"),
    ]);
}

#[test]
fn a_choice_commits_only_to_a_test_that_has_a_solution() {
    assert_answers(&[
        ("conda { _x > 10, _x < 5 -> q == 1 ; q == 2 }", "q = 2"),
        ("conda { _x < _y, _y < _x -> q == 1 ; q == 2 }", "q = 2"),
        ("_x < _y, conda { _y < _x -> q == 1 ; q == 2 }", "q = 2"),
        ("_x < _y, _y < _z, conda { _x == _z -> q == 1 ; q == 2 }", "q = 2"),
        ("_x == 2 * _y, conda { is_odd(_x) -> q == 1 ; q == 2 }", "q = 2"),
        ("_x + _n == 2 * _y, _x == 2 * _z, onceo { membero(_n, [1, 3, 4, 6]) }, q == _n", "q = 4"),
        (
            "betweeno(1, 2, x), conda { x == 2 -> y == 'two ; y == 'other }",
            "x = 1, y = 'other; x = 2, y = 'two",
        ),
        (
            "betweeno(1, 2, x), y =/= x, conda { y == 1 -> true ; y == 0 }",
            "x = 1, y = 0; x = 2, y = 1",
        ),
        (
            "betweeno(1, 2, x), [x, y] =/= [1, 1], conda { y == 1 -> true ; y == 0 }",
            "x = 1, y = 0; x = 2, y = 1",
        ),
        (
            "betweeno(1, 2, x), [y, x] =/= [1, 1], conda { y == 1 -> true ; y == 0 }",
            "x = 1, y = 0; x = 2, y = 1",
        ),
        (
            "betweeno(1, 2, x), !same(x, y), conda { y == 1 -> true ; y == 0 }",
            "x = 1, y = 0; x = 2, y = 1",
        ),
        ("betweeno(1, 2, x), onceo { betweeno(5, 9, y) }", "x = 1, y = 5; x = 2, y = 5"),
        ("onceo { betweeno(1, 9, x), betweeno(1, 9, y), x + y == 10 }", "x = 1, y = 9"),
    ]);
}

#[test]
fn a_bound_or_a_contradiction_ends_a_recursion() {
    assert_answers(&[
        ("run* (l) n < 3, lengtho(l, n)", "l = []; l = [_0, _1]; l = [_0]"),
        ("betweeno(1, 10, n), collatz(n, 6)", "n = 10"),
        ("run* (l) x < y, y < x, listo(l)", ""),
    ]);
    assert_eq!(run_query(&load_program(PROGRAM), "fact(n, 120)").into_sorted_answers(), ["n = 5"]);
}

#[test]
fn betweeno_enumerates_upward_and_repeats_hidden_values() {
    let program = load_program(PROGRAM);
    let cases = [
        ("run 4 (x) betweeno(-1, 1000000000000, x)", "x = -1; x = 0; x = 1; x = 2"),
        ("run 3 (x) betweeno(1, 1000000, x), x % 1000 == 7", "x = 7; x = 1007; x = 2007"),
        ("run* (q) betweeno(1, 2, _x), q == 0", "q = 0; q = 0"),
        ("run 2 (x n) betweeno(1, n, x)", "x = 1, n = _0, 1 <= _0; x = 2, n = _0, 2 <= _0"),
        ("run 2 (x) betweeno(_low, 5, x)", "x = 5; x = 4"),
        (
            "betweeno(9223372036854775806, 9223372036854775807, x)",
            "x = 9223372036854775806; x = 9223372036854775807",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(run_query(&program, text).answers.join("; "), expected, "{text}");
    }
}

#[test]
fn the_argument_of_a_function_is_labeled_before_its_result_is_needed() {
    let mut program = Program::standard();
    program.add_function("zeros", |count: usize| Some(vec![0; count % 3]));
    let run =
        |text: &str| QueryResult::new(&program, text, build_options("auto", "off", MAX_STEPS));
    let choice = "betweeno(0, 1, n), zeros(n, _l), conda { _l == [] -> q == 'empty ; q == 'full }";
    assert_eq!(run(choice).into_sorted_answers(), ["n = 0, q = 'empty", "n = 1, q = 'full"]);
    assert_eq!(
        run("betweeno(1, 2000, n), zeros(n, _l), listo(_l)").into_sorted_answers().len(),
        2000
    );
    assert_eq!(
        run("n > 0, zeros(n, [0])").into_sorted_answers(),
        ["n = _0, 0 < _0, zeros(_0, [0])"]
    );
    for test in ["lengtho([1, 2], _k)", "_j > 0, listo([])"] {
        let text = format!("zeros(n, l), _j < 5, onceo {{ {test} }}, n == 1");
        assert_eq!(run(&text).into_sorted_answers(), ["n = 1, l = [0]"]);
    }
    assert_eq!(run("zeros(n, [0])").stop, Stop::CutShort(Cutoff::Undecided));
}

#[test]
fn iterative_deepening_labels_in_the_same_order_in_each_round() {
    let text = "betweeno(-2, 6, w), divideo(z - y, z, 1, _), betweeno(-4, 6, x), betweeno(0, 6, z), betweeno(0, 5, y)";
    let run = |search| {
        QueryResult::new(&Program::standard(), text, build_options(search, "auto", MAX_STEPS))
            .into_sorted_answers()
    };
    assert_eq!(run("iddfs"), run("dfs"));
}

#[test]
fn labeling_starves_no_other_branch() {
    let program = load_program(PROGRAM);
    let result = run_query(&program, "run 2000 (x) betweeno(1, 1000000000, x) ; x == 'a");
    assert!(result.answers.contains(&"x = 'a".to_owned()));
    let result = run_query(&program, "run 2000 (x y) indomaino(x), indomaino(y)");
    assert!(result.answers.contains(&"x = -2, y = 2".to_owned()));
}

#[test]
fn a_model_is_fast_in_every_goal_order() {
    let program = load_program(PROGRAM);
    let money = [
        "all_between(0, 9, [s, e, n, d, m, o, r, y])",
        "distincto([s, e, n, d, m, o, r, y])",
        "m > 0, 1000 * (s + m) + 100 * (e + o) + 10 * (n + r) + d + e == 10000 * m + 1000 * o + 100 * n + 10 * e + y",
    ];
    for goals in money.iter().permutations(3) {
        let text = format!("run* (s e n d) {}", goals.iter().join(", "));
        let result = QueryResult::new(&program, &text, build_options("auto", "auto", 500));
        assert_eq!(result.into_sorted_answers(), ["s = 9, e = 5, n = 6, d = 7"]);
    }
    for goals in ["lengtho(qs, 30)", "all_between(1, 30, qs)", "safe(qs)"].iter().permutations(3) {
        let result = run_query(&program, &format!("run 1 (qs) {}", goals.iter().join(", ")));
        assert_eq!(result.stop, Stop::Enough, "{goals:?}");
    }
}

#[test]
fn an_undecided_branch_is_no_answer_and_is_reported() {
    let program = load_program(PROGRAM);
    let hard = "_x > 0, _x * _x == 2 * _y * _y";
    for text in [
        format!("q == 1, {hard} ; q == 2"),
        format!("conda {{ {hard} -> q == 1 ; q == 3 }} ; q == 2"),
    ] {
        let result = run_query(&program, &text);
        assert_eq!(
            (result.answers, result.stop),
            (vec!["q = 2".into()], Stop::CutShort(Cutoff::Undecided))
        );
    }
}

#[test]
fn an_interrupt_stops_a_decision() {
    let program = load_program(PROGRAM);
    let pigeons = (0..16).map(|index| format!("0 < x{index}, x{index} < 16")).join(", ");
    let variables = (0..16).map(|index| format!("x{index}")).join(", ");
    let limits = Limits::default();
    let interrupt = Arc::clone(&limits.interrupt);
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(200));
        interrupt.store(true, std::sync::atomic::Ordering::Relaxed);
    });
    let text = format!("{pigeons}, distincto([{variables}])");
    let result = QueryResult::new(&program, &text, Options { limits, ..Options::default() });
    assert_eq!(result.stop, Stop::CutShort(Cutoff::Interrupted));
}

#[test]
fn long_chains_of_constraints_are_solved() {
    const LENGTH: usize = 3_000;
    let program = load_program(PROGRAM);
    let list = format!("lengtho(_xs, {LENGTH})");
    for (goals, expected) in [
        ("lengtho(_xs, n)", LENGTH),
        ("n < 1000000, lengtho(_xs, n)", LENGTH),
        ("ascending([n | _xs]), n >= 0, lasto(_xs, 3000)", 0),
        ("all_between(0, 9, _xs), sumo(_xs, 0), lasto(_xs, n)", 0),
    ] {
        let result = run_query(&program, &format!("{list}, {goals}"));
        assert_eq!(result.into_sorted_answers(), [format!("n = {expected}")], "{goals}");
    }
}
