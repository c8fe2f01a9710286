//! Best-first search with propagation, alone and as a lane of the default portfolio.

use itertools::Itertools;
use kanren::{Cutoff, Limits, Options, Program, Stop};

use crate::{QueryResult, build_options, load_program};

fn load_interpreters() -> Program {
    let lisp = include_str!("../../examples/synthesis.kr").split("// One hole").next().unwrap();
    load_program(&format!("{lisp}{}", include_str!("interpreters.kr")))
}

/// Asserts that `search` finds a `q` for `goals` within `max_steps`, that the classic search accepts
/// it, and that interleaving alone finds none in as many steps.
#[track_caller]
fn assert_synthesized(search: &str, goals: &str, max_steps: u64) {
    let program = load_interpreters();
    let run = |search, reorder, goals: &str| {
        QueryResult::new(
            &program,
            &format!("run 1 (q) {goals}"),
            build_options(search, reorder, max_steps),
        )
    };
    let found = run(search, "auto", goals);
    let [answer] = &found.answers[..] else { panic!("{goals}: {:?}", found.stop) };
    let checked = run("classic", "off", &format!("{}, {goals}", answer.replacen(" = ", " == ", 1)));
    assert_eq!(checked.answers.len(), 1, "{goals}: {answer}");
    assert_eq!(run("interleave", "off", goals).stop, Stop::CutShort(Cutoff::Steps), "{goals}");
}

#[test]
fn the_default_search_writes_recursive_functions() {
    let append = "example(q, [], [1], [1]), example(q, [2], [3], [2, 3]), example(q, [4, 5, 6], [1, 2], [4, 5, 6, 1, 2])";
    let reverse = "example(q, [], [1], [1]), example(q, [1], [2], [1, 2]), example(q, [3, 4, 5], [6], [5, 4, 3, 6])";
    for examples in [append, reverse] {
        assert_synthesized("auto", &format!("without([1, 2, 3, 4, 5, 6], q), {examples}"), 150_000);
    }
}

#[test]
fn a_long_example_does_not_bury_the_answer() {
    let items = (0..60).map(|index| index % 4).join(", ");
    let goals = format!(
        "without([0, 1, 2, 3], q), body == ['if_null, 'xs, 'ys, ['cons, ['car, 'xs], q]],
         example(body, [0, 1], [2], [0, 1, 2]), example(body, [{items}], [3], [{items}, 3])"
    );
    assert_synthesized("best-first", &goals, 30_000);
}

#[test]
fn other_kinds_of_interpreter_run_backward() {
    let tasks = [
        "has_type([], q, arrow(sum(sum('a, 'b), 'c), sum('a, sum('b, 'c))))",
        "executes(q, [1, 2], [1, 2, 1, 2]), executes(q, [3, 4, 5], [3, 4, 3, 4, 5])",
        "proves(q, implies(implies('a, implies('b, 'c)), implies('b, implies('a, 'c))))",
        "computes(q, [1, 2], [1, 2, 2, 1]), computes(q, [3, 4, 5], [3, 4, 5, 4, 5, 3])",
    ];
    for goals in tasks {
        assert_synthesized("best-first", goals, 20_000);
    }
}

/// The oracle is a depth-first search of each program of up to two instructions.
#[test]
fn an_infinite_search_misses_and_repeats_no_answer() {
    let program = load_interpreters();
    let goal = "executes(q, [1, 2], [_, 1 | _])";
    let bounded = format!("run* (q) membero(n, [0, 1, 2]), lengtho(q, n), {goal}");
    let expected = QueryResult::new(&program, &bounded, build_options("dfs", "off", 100_000))
        .into_sorted_answers();
    let run = || {
        QueryResult::new(
            &program,
            &format!("run 1000 (q) {goal}"),
            build_options("best-first", "auto", 100_000),
        )
        .answers
    };
    let answers = run();
    assert!(
        expected.len() > 5 && expected.iter().all(|answer| answers.contains(answer)),
        "{expected:?}"
    );
    assert!(answers.len() == 1000 && answers.iter().all_unique());
    assert_eq!(answers, run());
}

#[test]
fn an_infinite_branch_starves_no_row_of_a_large_table() {
    let rows = (0..1000).map(|row| format!("row({row}).")).join(" ");
    let program = load_program(&format!("{rows} grow([]). grow([1 | xs]) :- grow(xs)."));
    let query = "run 1 (x) row(y), grow(xs), (y == 999, x == 'last ; xs == [2 | _], grow(xs))";
    let result = QueryResult::new(&program, query, build_options("best-first", "auto", 500_000));
    assert_eq!(result.answers, ["x = 'last"]);
}

/// `spin` is determinate, and so runs first until the other call is overdue.
#[test]
fn a_suspended_call_is_not_postponed_forever() {
    let program = load_program(
        "spin(x) :- spin([x]).
         odd(1) :- lasto([1], 2). odd(3) :- lasto([3], 2). odd(s(s(x))) :- odd(x), lasto([], x).",
    );
    let result =
        QueryResult::new(&program, "odd(x), spin(y)", build_options("best-first", "auto", 100_000));
    assert_eq!(result.into_sorted_answers(), [""; 0]);
}

/// Each pending `flag` is nondeterminate until the recursion below it returns.
#[test]
fn a_deep_recursion_seldom_forks() {
    let program = load_program(
        "walk([], 0). walk([_ | xs], result) :- walk(xs, bit), flag(bit), lasto([0], result).
         flag(0) :- lasto([0], _). flag(1) :- lasto([1], _).",
    );
    let query = format!("walk([{}], result)", (0..9000).join(", "));
    let result = QueryResult::new(&program, &query, build_options("best-first", "auto", 200_000));
    assert_eq!(result.into_sorted_answers(), ["result = 0"]);
}

#[test]
fn the_frontier_counts_toward_the_memory_limit() {
    let program = load_interpreters();
    for search in ["best-first", "auto"] {
        let memory = 2 << 20;
        let options = Options {
            limits: Limits { memory, ..Limits::default() },
            ..build_options(search, "auto", 0)
        };
        let result = QueryResult::new(
            &program,
            "run 1 (q) executes(q, [1], [2]), executes(q, [3], [4])",
            options,
        );
        assert_eq!(result.stop, Stop::CutShort(Cutoff::Memory), "{search}");
        assert!(result.stats.peak_memory < memory + memory / 8, "{search}: {:?}", result.stats);
    }
}
