//! The planner and the portfolio around it: the order of goals must not matter.

use itertools::Itertools;
use kanren::search::instrumentation::permute_conjunctions;
use kanren::{Cutoff, Options, Program, Stop};

use crate::{QueryResult, build_options, load_program};

const MAX_STEPS: u64 = 400_000;

/// Queries of `well_ordered.kr`, and their numbers of answers from combinatorics.
const QUERIES: [(&str, usize); 10] = [
    ("unary(3, _n), ackermann(_n, _n, result)", 1),
    ("unary(9, _n), countdown(_n, _xs), merge_sort(_xs, sorted)", 1),
    ("unary(12, _n), partition(_n, _n, parts)", 77),
    ("unary(6, _n), tree(t, _n)", 132),
    (
        "evaluate(ap(ap(lam('f, lam('x, ap(v('f), ap(v('f), v('x))))), lam('y, v('y))), lam('z, v('z))), [], value)",
        1,
    ),
    ("fibonacci(14, f)", 1),
    ("common([1, 2, 3, 1, 2, 4, 3, 1, 2, 4, 4, 1], [2, 1, 3, 3, 4, 1, 2, 2, 1, 4, 3, 1], n)", 1),
    ("place([1, 2, 3, 4, 5, 6], [], queens)", 4),
    ("strip(colors)", 6),
    ("longest([[1], [1, 2, 3], [4, 5]], xs)", 1),
];

fn load_well_ordered() -> Program {
    load_program(include_str!("well_ordered.kr"))
}

fn explain(program: &Program, text: &str) -> String {
    program.explain_plan(&program.query(text).unwrap(), Options::default()).unwrap()
}

fn count_steps(program: &Program, query: &str, search: &str, reorder: &str) -> u64 {
    let result = QueryResult::new(program, query, build_options(search, reorder, MAX_STEPS));
    assert!(matches!(result.stop, Stop::Exhausted | Stop::Enough), "{query}: {:?}", result.stop);
    result.stats.steps
}

#[test]
fn every_order_has_the_same_answers_at_about_the_same_cost() {
    let (program, mut rng) = (load_well_ordered(), fastrand::Rng::with_seed(1));
    for (text, count) in QUERIES {
        let written = QueryResult::new(&program, text, build_options("auto", "off", MAX_STEPS));
        // Planning and sampling start after about this constant.
        let max_steps = 3 * written.stats.steps + 30_000;
        let expected = written.into_sorted_answers();
        assert_eq!(expected.len(), count, "{text}");
        for _ in 0..6 {
            let query = program.query(text).unwrap();
            let (program, query) =
                permute_conjunctions(&program, &query, |goals| rng.shuffle(goals));
            let run = program.run(&query, build_options("auto", "auto", max_steps)).unwrap();
            let answers = run.map(|answer| answer.expect(text).named(&query).to_string());
            assert_eq!(answers.sorted().collect_vec(), expected, "{text}");
        }
    }
}

#[test]
fn a_good_order_loses_few_steps() {
    let program = load_well_ordered();
    for (query, _) in QUERIES {
        let [off, auto] =
            ["off", "auto"].map(|reorder| count_steps(&program, query, "auto", reorder));
        assert!(auto * 100 <= off * 115, "{query}: {auto} against {off}");
    }
}

#[test]
fn the_plan_alone_ends_a_relation_in_each_direction() {
    let program = load_program(
        "flip([], []). flip([x | xs], ys) :- flip(xs, front), appendo(front, [x], ys).
        double(0, 0). double(n, d) :- double(m, e), d == e + 2, m == n - 1, n > 0.
        .table path  path(x, y) :- next(x, y) ; next(m, y), path(x, m).
        next(x, y) :- y == (x + 1) % 7.
        first_flip(xs, ys) :- conda { xs == [_ | _] -> true ; false }, appendo(zs, [], ys), flip(zs, xs).",
    );
    for (query, expected) in [
        ("flip([1, 2, 3], ys)", "ys = [3, 2, 1]"),
        ("flip(xs, [1, 2, 3])", "xs = [3, 2, 1]"),
        ("double(20, d)", "d = 40"),
        ("path(3, y), y < 1", "y = 0"),
        ("first_flip([1, 2], ys)", "ys = [2, 1]"),
    ] {
        let result = QueryResult::new(&program, query, build_options("auto", "plan", 2_000));
        assert_eq!(result.stats.reorders, 0);
        assert_eq!(result.into_sorted_answers(), [expected]);
    }
}

#[test]
fn fact_tables_are_joined_from_the_selective_end() {
    let facts =
        (0..2000).map(|n| format!("wide({n}, {}). fan({}, {n}).", n % 10, n % 10)).join(" ");
    let program = load_program(&format!("{facts} few(7). few(8)."));
    let query = "run* (z) wide(_, y), fan(y, z), few(z)";
    assert!(count_steps(&program, query, "auto", "plan") < 10);
    assert!(count_steps(&program, query, "auto", "auto") < 2_000);
}

/// The cost model sees neither the number of variables nor that the edges share them.
#[test]
fn a_sample_overrules_a_plan_that_generates_before_it_tests() {
    let program = load_well_ordered();
    let query = "strip(colors)";
    let planned = QueryResult::new(&program, query, build_options("auto", "plan", MAX_STEPS));
    assert_eq!(planned.stop, Stop::CutShort(Cutoff::Steps));
    let misordered = "strip_edges(colors, _edges), all_colors(colors), proper(_edges)";
    assert!(count_steps(&program, misordered, "auto", "auto") < 30_000);
}

#[test]
fn a_function_stays_behind_the_call_that_guards_its_input() {
    let mut program = Program::standard();
    program.add_function("inverse", |x: i64| Some(4 / x));
    for (query, expected) in [
        ("x == 0, membero(x, [1, 2]), inverse(x, y)", &[][..]),
        ("x == 2, lengtho(xs, y), inverse(x, y)", &["x = 2, xs = [_0, _1], y = 2"]),
    ] {
        let result = QueryResult::new(&program, query, build_options("auto", "plan", 100));
        assert_eq!(result.into_sorted_answers(), expected);
    }
}

#[test]
fn the_first_answer_of_a_finite_search_is_not_far_behind_depth_first_search() {
    let program = load_well_ordered();
    let query = format!("run 1 (queens) place([{}], [], queens)", (1..=14).join(", "));
    let depth_first = count_steps(&program, &query, "dfs", "off");
    let interleaved =
        QueryResult::new(&program, &query, build_options("interleave", "off", 6 * depth_first));
    assert_eq!(interleaved.stop, Stop::CutShort(Cutoff::Steps));
    assert!(count_steps(&program, &query, "auto", "auto") < 6 * depth_first);
}

#[test]
fn a_search_for_all_answers_reports_an_early_answer_early() {
    let program = load_program("walk([]) :- false. walk(xs) :- walk([1 | xs]) ; walk([2 | xs]).");
    let query = "(walk([]) ; permuteo([1, 2, 3], xs), xs == [3, 2, 1])";
    for reorder in ["off", "auto"] {
        let result = QueryResult::new(&program, query, build_options("auto", reorder, 10_000));
        assert_eq!(result.answers, ["xs = [3, 2, 1]"]);
    }
}

#[test]
fn an_explanation_gives_each_order_with_its_reason() {
    let program = load_program(
        "flip([], []). flip([x | xs], ys) :- flip(xs, front), appendo(front, [x], ys).
        total([], 0). total([x | xs], t) :- t == x + rest, t =/= 13, total(xs, rest).",
    );
    let queries =
        ["flip([1, 2], ys)", "flip(xs, [1, 2])", "total([1, 2], t)", "appendo(x, y, [1])"];
    insta::assert_snapshot!(
        queries.map(|query| format!("?- {query}\n{}\n", explain(&program, query))).join("\n")
    );
}

#[test]
fn large_clauses_and_long_chains_are_planned() {
    let variables = (0..300).map(|index| format!("x{index}")).collect_vec();
    let calls = variables
        .iter()
        .tuple_windows()
        .map(|(left, right)| format!("next({left}, {right})"))
        .join(", ");
    let chain = (0..3000)
        .map(|index| format!("r{index}(x, y) :- r{}(z, y), next(x, z).", index + 1))
        .join("\n");
    let program = load_program(&format!(
        "next('a, 'b). next('b, 'a). wide(x0, x299) :- {calls}. {chain} r3000(x, x).
        cyclic(x) :- x == [y | x], y == [x | y], next(x, _), next(y, _)."
    ));
    for (query, expected) in
        [("wide('a, y)", &["y = 'b"][..]), ("r0('a, y)", &["y = 'a"]), ("cyclic(x)", &[])]
    {
        let result = QueryResult::new(&program, query, build_options("auto", "plan", MAX_STEPS));
        assert_eq!(result.into_sorted_answers(), expected, "{query}");
    }
}
