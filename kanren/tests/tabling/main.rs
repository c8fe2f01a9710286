//! Tabled relations, and declared relations with infinitely many rows, through the library.

mod declared;
mod directive;
mod properties;
mod searched;

use itertools::{Itertools, iproduct};
use kanren::search::{Reordering, SearchOrder};
use kanren::{Limits, Options, Program, Stop};

const MAX_STEPS: u64 = 3_000_000;

/// The standard relations and those of a `.kr` text.
fn load_program(text: &str) -> Program {
    let mut program = Program::standard();
    program.load_text(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    program
}

/// Options from their command-line names, with a step limit.
fn build_options(search: &str, reorder: &str) -> Options<'static> {
    Options {
        search: SearchOrder::named(search, 1).unwrap(),
        reorder: Reordering::named(reorder).unwrap(),
        limits: Limits { steps: Some(MAX_STEPS), ..Limits::default() },
        ..Options::default()
    }
}

/// The names of every search order with every reordering.
fn iter_orders() -> impl Iterator<Item = (&'static str, &'static str)> {
    iproduct!(SearchOrder::NAMES, Reordering::NAMES)
}

struct QueryResult {
    /// Printed and sorted.
    answers: Vec<String>,
    stop: Stop,
    step_count: u64,
}

fn run_query(program: &Program, text: &str, options: Options) -> QueryResult {
    let query = program.query(text).unwrap_or_else(|error| panic!("{error}"));
    let mut run = program.run(&query, options).unwrap_or_else(|error| panic!("{error}"));
    let answers = run.by_ref().flatten().map(|answer| answer.named(&query).to_string());
    let answers = answers.sorted().collect();
    QueryResult { answers, stop: run.stop().unwrap(), step_count: run.stats().steps }
}

/// The sorted answers to `query`, on which all orders must agree, and which each must end with.
#[track_caller]
fn run_in_every_order(program: &Program, query: &str) -> Vec<String> {
    let expected = run_query(program, query, build_options("auto", "auto")).answers;
    for (search, reorder) in iter_orders() {
        let result = run_query(program, query, build_options(search, reorder));
        assert!(
            matches!(result.stop, Stop::Exhausted | Stop::Enough),
            "{search} {reorder}: {query}"
        );
        assert_eq!(result.answers, expected, "{search} {reorder}: {query}");
    }
    expected
}

/// The result with the default options, which must not be cut short.
#[track_caller]
fn run_to_end(program: &Program, query: &str) -> QueryResult {
    let result = run_query(program, query, build_options("auto", "auto"));
    assert!(matches!(result.stop, Stop::Exhausted | Stop::Enough), "{:?}: {query}", result.stop);
    result
}
