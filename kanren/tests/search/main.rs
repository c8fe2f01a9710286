//! The search, through the library. `tests/language/reference` compares it with a reference
//! interpreter on small programs; these are the large, badly ordered and divergent ones.

mod best_first;
mod directional;
mod integers;
mod overflow;
mod planning;
mod random_integers;
mod random_modes;
mod reordering;
mod resources;
mod strategies;
mod terms;

use itertools::Itertools;
use kanren::search::{Reordering, SearchOrder, Stats};
use kanren::{Limits, Options, Program, Stop};

/// The standard relations and those of a `.kr` text.
fn load_program(text: &str) -> Program {
    let mut program = Program::standard();
    program.load_text(text).unwrap_or_else(|error| panic!("{error}"));
    program
}

/// Options from their command-line names, with a step limit.
fn build_options(search: &str, reorder: &str, steps: u64) -> Options<'static> {
    Options {
        search: SearchOrder::named(search, 1).unwrap(),
        reorder: Reordering::named(reorder).unwrap(),
        limits: Limits { steps: Some(steps), ..Limits::default() },
        ..Options::default()
    }
}

struct QueryResult {
    /// Printed, in the order in which they were found.
    answers: Vec<String>,
    stop: Stop,
    stats: Stats,
}

impl QueryResult {
    fn new(program: &Program, text: &str, options: Options) -> QueryResult {
        let query = program.query(text).unwrap_or_else(|error| panic!("{error}"));
        let mut run = program.run(&query, options).unwrap();
        let answers =
            run.by_ref().flatten().map(|answer| answer.named(&query).to_string()).collect();
        QueryResult { answers, stop: run.stop().unwrap(), stats: run.stats() }
    }

    /// Asserts that the search was exhausted.
    #[track_caller]
    fn into_sorted_answers(self) -> Vec<String> {
        assert_eq!(self.stop, Stop::Exhausted, "after {:?}", self.stats);
        self.answers.into_iter().sorted().collect()
    }
}
