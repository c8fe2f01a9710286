//! The readers, the standard relations, the Rust interface, and the reference interpreter.

mod embed;
mod kr;
mod library;
mod procedures;
mod reference;
mod scheme;

use itertools::Itertools;
use kanren::read::Embedded;
use kanren::{Limits, Options, Program};
use proptest::test_runner::{Config, RngSeed};

/// `case_count` cases from a fixed seed, unless proptest's environment variables override them.
fn build_seeded_config(case_count: u32) -> Config {
    let config = Config::default();
    Config {
        cases: if std::env::var_os("PROPTEST_CASES").is_some() { config.cases } else { case_count },
        rng_seed: if config.rng_seed == RngSeed::Random {
            RngSeed::Fixed(1)
        } else {
            config.rng_seed
        },
        failure_persistence: None,
        ..config
    }
}

/// The standard relations and those of the `.kr` `text`.
fn load_program(text: &str) -> Program {
    let mut program = Program::standard();
    program.load_text(text).unwrap_or_else(|error| panic!("{error}"));
    program
}

/// The default options, with a step limit that turns divergence into a test failure.
fn build_bounded_options() -> Options<'static> {
    Options { limits: Limits { steps: Some(1_000_000), ..Limits::default() }, ..Options::default() }
}

/// The answers to the query `text`, printed and sorted.
fn collect_answers(program: &Program, text: &str) -> Vec<String> {
    let query = program.query(text).unwrap_or_else(|error| panic!("{error}"));
    let run =
        program.run(&query, build_bounded_options()).unwrap_or_else(|error| panic!("{error}"));
    let answers = run.map(|answer| answer.unwrap_or_else(|error| panic!("{text}: {error}")));
    answers.map(|answer| answer.named(&query).to_string()).sorted().collect()
}

/// The error from loading each of `texts` as a file called `name`.
fn format_load_errors(name: &str, texts: &[&str]) -> String {
    let load_error = |text: &&str| {
        let files = [(name, *text)];
        let files = Embedded(&files);
        match Program::standard().load(&files.get(name).unwrap(), &files) {
            Ok(_) => panic!("this should not load: {text}"),
            Err(error) => error.to_string(),
        }
    };
    texts.iter().map(load_error).join("\n\n")
}
