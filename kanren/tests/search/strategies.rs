//! The order in which branches are searched.

use itertools::Itertools;
use kanren::search::{Branch, SearchOrder, Slice, Strategy};
use kanren::{Cutoff, Options, Program, Stop};

use crate::{QueryResult, build_options, load_program};

fn iter_fair_orders() -> impl Iterator<Item = &'static str> {
    SearchOrder::NAMES.into_iter().filter(|name| *name != "dfs")
}

#[test]
fn an_infinite_branch_starves_no_answer_under_a_fair_order() {
    let program =
        load_program("spin(x) :- fresh () { spin(x) }. grow([]). grow([1 | xs]) :- grow(xs).");
    let queries = [
        "run 1 (x) (spin(x) ; x == 1)",
        "run 1 (x) (onceo { spin(x) } ; x == 1)",
        "run 1 (x) grow(xs), lengtho(xs, 3), xs == [x | _]",
        "run 1 (x) appendo(_, _, xs), membero(x, xs), x == 1",
    ];
    for (search, query) in iter_fair_orders().cartesian_product(queries) {
        let result = QueryResult::new(&program, query, build_options(search, "off", 20_000));
        assert_eq!(result.answers, ["x = 1"], "{search}: {query}");
    }
    let depth_first = QueryResult::new(&program, queries[0], build_options("dfs", "off", 20_000));
    assert_eq!(depth_first.stop, Stop::CutShort(Cutoff::Steps));
}

#[test]
fn depth_first_keeps_the_written_order_and_breadth_first_takes_the_shallowest() {
    let (program, query) =
        (Program::standard(), "(lasto([1, 2, 3], x) ; lasto([4, 5], x) ; x == 6)");
    let order =
        |search| QueryResult::new(&program, query, build_options(search, "off", 1_000)).answers;
    assert_eq!(order("dfs"), ["x = 3", "x = 5", "x = 6"]);
    assert_eq!(order("bfs"), ["x = 6", "x = 5", "x = 3"]);
}

#[test]
fn a_seed_fixes_the_random_order() {
    let order = |seed| {
        let search = SearchOrder::named("random", seed).unwrap();
        let options = Options { search, ..Options::default() };
        QueryResult::new(&Program::standard(), "permuteo([1, 2, 3, 4], xs)", options).answers
    };
    assert_eq!(order(1), order(1));
    assert_ne!(order(1), order(2));
}

/// The search is large enough to collect garbage while many constrained branches are suspended.
#[test]
fn every_order_counts_the_derangements() {
    let program = load_program(
        "apart([], []).
         apart([x | xs], [y | ys]) :- [x] =/= [y], numbero(y), apart(xs, ys).",
    );
    let query = "_xs == [1, 2, 3, 4, 5, 6, 7], apart(_xs, ys), permuteo(_xs, ys)";
    for search in SearchOrder::NAMES {
        let answers = QueryResult::new(&program, query, build_options(search, "auto", 5_000_000))
            .into_sorted_answers();
        assert_eq!((answers.len(), answers.iter().dedup().count()), (1854, 1854), "{search}");
    }
}

/// Keeps only the branch that was running.
#[derive(Default)]
struct LossyStrategy(Option<Branch>);

impl Strategy for LossyStrategy {
    fn add(&mut self, mut slice: Slice) {
        self.0 = slice.branches.next_back();
    }

    fn next(&mut self) -> Option<Branch> {
        self.0.take()
    }
}

#[test]
fn a_strategy_that_loses_a_branch_fails_the_run() {
    let options =
        Options { search: SearchOrder::new(LossyStrategy::default), ..Options::default() };
    assert_eq!(
        QueryResult::new(&Program::standard(), "(lasto([1, 2], x) ; x == 3)", options).stop,
        Stop::Failed
    );
}
