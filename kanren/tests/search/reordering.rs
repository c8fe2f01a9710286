//! Queries that terminate only if their conjuncts are reordered, and reports of divergent calls.

use itertools::Itertools;
use kanren::search::instrumentation;
use kanren::search::{
    Conjunction, Determinacy, Event, Lane, Observer, Reorder, Reordering, Selector,
};
use kanren::{Cutoff, Options, Program, Stop};

use crate::{QueryResult, build_options, load_program};

/// A query, its number of answers from combinatorics, and its step limit.
const MISORDERED_QUERIES: [(&str, usize, u64); 13] = [
    ("flip(xs, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16])", 1, 400),
    ("flip([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], _m), flip(xs, [0 | _m])", 1, 500),
    ("quicksort(xs, ['z, s('z), s(s('z)), s(s(s('z))), s(s(s(s('z))))])", 120, 15_000),
    ("unary(12, _n), balanced(word), size(word, _n)", 132, 10_000),
    ("unary(9, _n), total(parts, _n)", 256, 3_000),
    ("unary(7, _n), value(tree, _n)", 132, 8_000),
    ("inorder(tree, [1, 2, 3, 4, 5, 6])", 132, 5_000),
    ("gcd(_a, _b, g), unary(84, _a), unary(120, _b)", 1, 4_000),
    ("times(x, x, _a), times(y, y, _b), unary(65, _n), add(_a, _b, _n)", 4, 150_000),
    ("queens(qs, 6), qs == [_, _, _, _, _, _]", 4, 4_000),
    ("phrase(tree, ['the, 1, 'with, 'the, 2, 'with, 'the, 3, 'with, 'the, 4], [])", 5, 2_000),
    ("sum(['open, 1, 'plus, 2, 'plus, 3, 'close, 'plus, 4, 'plus, 5], e)", 4, 800),
    ("lengtho(cs, 16), colours(cs), strip(cs)", 6, 50_000),
];

fn load_misordered() -> Program {
    load_program(include_str!("misordered.kr"))
}

#[test]
fn misordered_queries_terminate_with_each_answer_once() {
    let program = load_misordered();
    for (query, count, steps) in MISORDERED_QUERIES {
        let as_written = QueryResult::new(&program, query, build_options("auto", "off", steps));
        assert_eq!(as_written.stop, Stop::CutShort(Cutoff::Steps), "{query}");
        let result = QueryResult::new(&program, query, build_options("auto", "auto", steps));
        assert_eq!(result.stop, Stop::Exhausted, "{query}");
        let mut answers = result.into_sorted_answers();
        assert_eq!(answers.len(), count, "{query}");
        answers.dedup();
        assert_eq!(answers.len(), count, "{query}");
    }
}

/// Counts are deterministic, so a change to the ranking or the work allocation shows here.
#[test]
fn step_counts_of_misordered_queries() {
    let program = load_misordered();
    let rows = MISORDERED_QUERIES.map(|(query, _, steps)| {
        let stats = QueryResult::new(&program, query, build_options("auto", "auto", steps)).stats;
        format!("{:6} {:6} {:6}  {query}", stats.steps, stats.unifications, stats.reorders)
    });
    insta::assert_snapshot!(format!(" steps  tried  moved\n{}", rows.join("\n")));
}

#[test]
fn misordered_queries_terminate_when_every_conjunction_is_shuffled() {
    let (program, mut rng) = (load_misordered(), fastrand::Rng::with_seed(1));
    for (text, count, steps) in MISORDERED_QUERIES {
        for _ in 0..4 {
            let query = program.query(text).unwrap();
            let (program, query) =
                instrumentation::permute_conjunctions(&program, &query, |goals| rng.shuffle(goals));
            let run = program.run(&query, build_options("auto", "auto", 30 * steps)).unwrap();
            let answers: Result<Vec<_>, _> = run.collect();
            assert_eq!(answers.map(|answers| answers.len()).ok(), Some(count), "{text}");
        }
    }
}

#[test]
fn a_ground_call_runs_once_and_not_for_each_answer_before_it() {
    let program = load_misordered();
    let steps = |query| {
        QueryResult::new(&program, query, build_options("auto", "auto", 10_000_000)).stats.steps
    };
    let (alone, late) = (steps("climbs(0, 20)"), steps("betweeno(1, 500, x), climbs(0, 20)"));
    assert!(late < 50 * alone, "{late} against {alone}");
}

#[test]
fn the_second_lane_adds_few_steps_to_a_good_order() {
    let (program, query) = (load_misordered(), "permuteo([1, 2, 3, 4, 5, 6], xs), flip(xs, ys)");
    let [off, auto] = ["off", "auto"]
        .map(|reorder| QueryResult::new(&program, query, build_options("auto", reorder, 1 << 20)));
    assert!(auto.stats.steps < off.stats.steps * 11 / 10, "{:?} {:?}", auto.stats, off.stats);
    assert_eq!(off.stats.reorders, 0);
    assert_eq!(auto.into_sorted_answers(), off.into_sorted_answers());
}

#[test]
fn subsumption_terminates_a_call_that_repeats_an_ancestor() {
    let program = load_misordered();
    for (query, count) in [("flip(xs, [1, 2, 3, 4, 5])", 1), ("inorder(tree, [1, 2, 3])", 5)] {
        let result =
            QueryResult::new(&program, query, build_options("auto", "subsumption", 20_000));
        assert!(result.stats.reorders > 0);
        assert_eq!(result.into_sorted_answers().len(), count, "{query}");
    }
}

#[test]
fn a_call_that_only_seems_to_repeat_is_still_run() {
    let program = load_program(
        "pick([]). pick([x | xs]) :- membero(x, [1, 2, 3]), absento(x, xs), pick(xs).",
    );
    for reorder in Reordering::NAMES {
        let result = QueryResult::new(
            &program,
            "pick(xs), xs =/= []",
            build_options("auto", reorder, 100_000),
        );
        assert_eq!(result.into_sorted_answers().len(), 3 + 6 + 6, "{reorder}");
    }
}

#[test]
fn an_error_that_the_written_order_guards_against_is_not_raised() {
    let query =
        "membero(x, [2, 4000000000]), betweeno(0, 400, _y), membero(x, [1, 2, 3]), _z == x * x";
    assert_eq!(
        QueryResult::new(&load_misordered(), query, build_options("auto", "auto", 100_000))
            .into_sorted_answers()
            .len(),
        401
    );
}

#[test]
fn calls_are_reordered_on_each_side_of_a_committed_choice() {
    let query = "flip(xs, [1, 2, 3]), onceo { membero(x, xs) }, flip(ys, [x, 0])";
    let result = QueryResult::new(&load_misordered(), query, build_options("auto", "auto", 10_000));
    assert_eq!(result.into_sorted_answers(), ["xs = [3, 2, 1], x = 3, ys = [0, 3]"]);
}

#[test]
fn a_divergent_search_reports_the_divergent_call() {
    let program = load_misordered();
    let cases =
        [("even(n), odd(n)", ["even", "odd"]), ("flip(xs, ys), flip(ys, [0 | xs])", ["flip"; 2])];
    for (text, relations) in cases {
        let query = program.query(text).unwrap();
        let mut run = program.run(&query, build_options("auto", "auto", 20_000)).unwrap();
        assert!(run.next().unwrap().is_err());
        let divergent = run.find_divergent_call().unwrap();
        assert!(relations.contains(&divergent.call.relation.as_str()), "{divergent:?}");
        assert_eq!(divergent.call.relation, divergent.ancestor.relation);
    }
}

#[test]
fn only_a_recursion_that_approaches_no_base_case_is_reported() {
    let program = load_program(
        "down(0). down(n) :- n > 0, down(n - 1).
        up(state(n), limit) :- n * n < limit, up(state(n + 1), limit).
        until(n) :- n =/= 1000000, until(n + 1).
        away(n) :- n > 0, away(n + 1).
        free(n) :- free(n - 1).",
    );
    let long_list = format!("lasto([{}], _)", (0..30_000).join(", "));
    let open_list = format!("distincto([{}])", ["_"; 600].join(", "));
    let bounded = ["down(1000000)", "up(state(0), 1000000000000)", "until(0)", &long_list];
    let bounded = bounded.into_iter().chain(["betweeno(1, 1000000000, x), down(x)", &open_list]);
    let cases = bounded.map(|text| (text, false)).chain([("away(1)", true), ("free(0)", true)]);
    for (text, is_reported) in cases {
        let query = program.query(text).unwrap();
        let mut run = program.run(&query, build_options("auto", "auto", 20_000)).unwrap();
        assert!(run.by_ref().last().unwrap().is_err(), "{text:.40}");
        assert_eq!(run.find_divergent_call().is_some(), is_reported, "{text:.40}");
    }
}

#[derive(Default)]
struct ReorderLog(Vec<Reorder>);

impl Observer for ReorderLog {
    fn observe(&mut self, lane: Lane, event: Event) {
        if let Event::Reorder(_, reorder) = event {
            assert_eq!(lane, Lane::Reordered);
            self.0.push(*reorder);
        }
    }
}

#[test]
fn each_reorder_is_reported_with_its_cause() {
    for reorder in ["ranked", "subsumption"] {
        let mut log = ReorderLog::default();
        let observed =
            Options { observer: Some(&mut log), ..build_options("auto", reorder, 10_000) };
        let stats = QueryResult::new(&load_misordered(), "flip(xs, [1, 2, 3])", observed).stats;
        assert_eq!(log.0.len() as u64, stats.reorders);
        let caused = log.0.iter().find(|reorder| reorder.ancestor.is_some()).unwrap();
        let calls = [&caused.postponed, caused.ancestor.as_ref().unwrap(), &caused.instead];
        assert_eq!(calls.map(|call| call.relation.as_str()), ["flip", "flip", "appendo"]);
    }
}

/// Runs the leftmost call that is determinate, or else the rightmost.
struct Rightmost;

impl Selector for Rightmost {
    fn choose(&mut self, calls: &mut Conjunction) -> usize {
        let count = (0..).take_while(|&index| calls.contains(index)).count();
        (0..count)
            .find(|&index| calls.get_determinacy(index) != Determinacy::Nondet)
            .unwrap_or(count - 1)
    }
}

#[test]
fn a_selector_from_outside_the_crate_chooses_the_calls() {
    let custom =
        Options { reorder: Reordering::new(|| Rightmost), ..build_options("auto", "off", 1_000) };
    assert_eq!(
        QueryResult::new(&load_misordered(), "flip(xs, [1, 2, 3])", custom).into_sorted_answers(),
        ["xs = [3, 2, 1]"]
    );
}
