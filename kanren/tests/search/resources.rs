//! Memory, and the limits that end a search.

use std::sync::atomic::Ordering;

use itertools::Itertools;
use kanren::{Cutoff, Limits, Options, Progress, Stop};

use crate::{QueryResult, build_options, load_program};

#[test]
fn a_long_loop_keeps_no_garbage() {
    let program = load_program("count(0, _). count(n, _) :- n > 0, count(n - 1, [n, _, _]).");
    for search in ["auto", "interleave", "classic"] {
        let result =
            QueryResult::new(&program, "count(300000, [])", build_options(search, "auto", 1 << 20));
        assert!(result.stats.peak_memory < 3 << 20, "{search}: {:?}", result.stats);
        assert_eq!(result.into_sorted_answers().len(), 1);
    }
}

#[test]
fn a_search_reports_its_answers_and_the_memory_limit() {
    let program = load_program("grow(xs) :- grow([xs, xs, xs, xs]), lasto(xs, _).");
    for (search, reorder) in [("auto", "auto"), ("classic", "off"), ("bfs", "subsumption")] {
        let limits = Limits { memory: 2 << 20, ..Limits::default() };
        let options = Options { limits, ..build_options(search, reorder, 0) };
        let result = QueryResult::new(&program, "(x == 1 ; grow([x]))", options);
        assert_eq!(result.answers, ["x = 1"], "{search}");
        assert_eq!(result.stop, Stop::CutShort(Cutoff::Memory), "{search}");
    }
}

#[test]
fn an_ineffective_ranking_stops_soon_after_the_written_lane() {
    let program = load_program("grow(xs) :- grow([1 | xs]), grow([2 | xs]).");
    let limits = Limits { memory: 4 << 20, ..Limits::default() };
    let query = program.query("grow(x)").unwrap();
    let mut run = program.run(&query, Options { limits, ..Options::default() }).unwrap();
    assert!(run.next().unwrap().is_err());
    assert_eq!(run.stop(), Some(Stop::CutShort(Cutoff::Memory)));
    assert!(run.stats().reorders < 2_000, "{:?}", run.stats());
    assert_eq!(run.find_divergent_call().unwrap().call.relation, "grow");
}

#[test]
fn the_memory_limit_holds_while_an_answer_is_reified() {
    let program = load_program(
        "vars(0, []). vars(n, [_ | rest]) :- n > 0, vars(n - 1, rest).
        doubled(_, [], []). doubled(x, [y | ys], [f(x, x) | zs]) :- doubled(y, ys, zs).",
    );
    // Each search takes far less than the limit. The second constraint solves to 2^40 nodes.
    for text in ["vars(400, l), distincto(l)", "vars(40, l), doubled(x, l, _m), l =/= _m"] {
        let limits = Limits { memory: 8 << 20, ..Limits::default() };
        let result =
            QueryResult::new(&program, text, Options { limits, ..build_options("auto", "off", 0) });
        assert_eq!(
            (result.answers.len(), result.stop),
            (0, Stop::CutShort(Cutoff::Memory)),
            "{text}"
        );
    }
    let result = QueryResult::new(&program, "vars(400, l), distincto(l)", Options::default());
    assert_eq!(result.into_sorted_answers()[0].matches("=/=").count(), 400 * 399 / 2);
}

#[test]
fn committed_choices_nest_deeply() {
    let program = load_program("down(0). down(n) :- n > 0, onceo { down(n - 1) ; n == 0 }.");
    assert_eq!(
        QueryResult::new(&program, "down(20000)", build_options("auto", "auto", 1 << 20))
            .into_sorted_answers()
            .len(),
        1
    );
}

#[test]
fn the_step_limit_is_exact() {
    let program = load_program("spin(x) :- spin(x), spin(x).");
    for reorder in ["auto", "off"] {
        assert_eq!(
            QueryResult::new(&program, "spin(x)", build_options("auto", reorder, 1234)).stats.steps,
            1234
        );
    }
}

#[test]
fn an_interrupt_is_seen_within_a_quantum() {
    let (program, options) = (load_program("spin(x) :- spin(x)."), Options::default());
    let interrupt = options.limits.interrupt.clone();
    let mut run = program.run(&program.query("spin(x)").unwrap(), options).unwrap();
    assert!((0..100).all(|_| matches!(run.advance(), Progress::Working)));
    interrupt.store(true, Ordering::Relaxed);
    assert!(matches!(run.advance(), Progress::Done(Stop::CutShort(Cutoff::Interrupted))));
}

#[test]
fn a_lookup_on_several_arguments_tries_only_the_matching_rows() {
    let rows = || (0..20).flat_map(|x| (0..20).map(move |y| (x, y, (x + y) % 20)));
    let facts: String = rows().map(|(x, y, z)| format!("sum({x}, {y}, {z}).")).collect();
    let branches = rows().map(|(x, y, z)| format!("{z} == z, x == {x}, y == {y}"));
    let disjunction = format!("sum(x, y, z) :- ({}).", branches.collect::<Vec<_>>().join(" ; "));
    for text in [facts, disjunction] {
        let program = load_program(&text);
        for (query, answer) in [("sum(3, 4, v)", 7), ("sum(v, 4, 2)", 18), ("sum(3, v, 2)", 19)] {
            let result = QueryResult::new(&program, query, build_options("auto", "off", 10));
            assert_eq!(result.stats.unifications, 2, "{query}");
            assert_eq!(result.into_sorted_answers(), [format!("v = {answer}")]);
        }
    }
}

#[test]
fn a_long_disjunction_keeps_its_meaning_as_a_table() {
    let filler =
        (100..200).map(|n| format!("x == {n}, y == [{n}]")).collect::<Vec<_>>().join(" ; ");
    let answers = |branches: &str, query| {
        let program = load_program(&format!("p(y, x, _) :- ({filler} ; {branches}), x < 101."));
        QueryResult::new(&program, query, build_options("auto", "auto", 1000)).into_sorted_answers()
    };
    assert_eq!(answers("x == 1 ; y == 2", "p(2, 1, _)").len(), 2);
    assert_eq!(answers("x == 1 ; y == 2", "p([100], x, _)"), ["x = 1", "x = 100"]);
    assert_eq!(answers("x == 1, x == 2 ; x == 3, x == 3", "p(0, x, _)"), ["x = 3"]);
}

#[test]
fn adding_facts_between_queries_does_not_accumulate_old_tables() {
    let mut program = kanren::Program::empty();
    let row = |n: i64| (n, [n, n]);
    program.add_facts("pair", (0..1000).map(row)).unwrap();
    let peaks = (1000..1030).map(|n| {
        program.add_facts("pair", [row(n)]).unwrap();
        let result =
            QueryResult::new(&program, &format!("pair({n}, x)"), build_options("auto", "off", 10));
        let peak = result.stats.peak_memory;
        assert_eq!(result.into_sorted_answers(), [format!("x = [{n}, {n}]")]);
        peak
    });
    let peaks = peaks.collect_vec();
    assert!(peaks.iter().all(|&peak| peak < 4 * peaks[0]), "{peaks:?}");
}

#[test]
fn many_rules_are_selected_by_an_index() {
    let rules = (0..500).map(|n| format!("rule(key({n}), x, y) :- y == x + {n}.")).join("\n");
    let program = load_program(&(rules + "rule(_, 0, 'any)."));
    let result =
        QueryResult::new(&program, "rule(key(321), 0, y)", build_options("auto", "auto", 10));
    assert!(result.stats.unifications < 5, "{:?}", result.stats);
    assert_eq!(result.into_sorted_answers(), ["y = 'any", "y = 321"]);
}
