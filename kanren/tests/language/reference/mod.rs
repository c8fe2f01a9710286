//! The engine against the reference interpreter, on random programs.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` change the number of cases and the seed.

mod interpreter;
mod pipelines;
mod programs;
mod solution_set;

use itertools::Itertools;
use kanren::read::{Embedded, Item, PreparedQuery};
use kanren::search::{Reordering, SearchOrder};
use kanren::{Limits, Options, Program, Source};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::build_seeded_config;
use interpreter::Interpreter;
use pipelines::generate_pipeline;
use programs::{Feature, generate_program};
use solution_set::SolutionSet;

/// The reference interpreter's work limit, in goals and the nodes of their terms.
const FUEL: usize = 1500;
const PIPELINE_FUEL: usize = 10_000;

fn load_query(name: &str, text: &str) -> PreparedQuery {
    let items = Program::empty().load(&Source::new(name, text), &Embedded(&[]));
    match items.unwrap_or_else(|error| panic!("{error}")).pop() {
        Some(Item::Query(prepared)) => prepared,
        _ => unreachable!("a sample ends in a query"),
    }
}

/// The reference's answers, and whether it found them all.
fn run_reference(
    prepared: &PreparedQuery,
    fuel: usize,
) -> (impl Iterator<Item = SolutionSet>, bool) {
    let PreparedQuery { program, query, .. } = prepared;
    let (states, is_exhaustive) = Interpreter::run(program, query, fuel);
    (states.into_iter().map(|state| SolutionSet::from_state(program, query, &state)), is_exhaustive)
}

/// At most `max_answers` answers. It panics if the engine needs far more steps than the reference.
fn run_engine(
    prepared: &PreparedQuery,
    search: &str,
    reorder: &str,
    max_answers: usize,
) -> Vec<SolutionSet> {
    let options = Options {
        search: SearchOrder::named(search, 1).unwrap(),
        reorder: Reordering::named(reorder).unwrap(),
        limits: Limits { steps: Some(1_000_000), memory: 200 << 20, ..Limits::default() },
        ..Options::default()
    };
    let text = &prepared.query.span.source.text;
    let to_solution_set = |answer: kanren::Result<_>| match answer {
        Ok(answer) => SolutionSet::from_answer(&answer),
        Err(error) => panic!("{error} with --search {search} --reorder {reorder} in\n{text}"),
    };
    prepared
        .program
        .run(&prepared.query, options)
        .unwrap()
        .take(max_answers)
        .map(to_solution_set)
        .collect()
}

/// All the answers of `text`, sorted, if it terminates without reordering.
fn collect_reference_answers(text: &str, fuel: usize) -> Option<Vec<SolutionSet>> {
    let prepared = load_query("sample.kr", text);
    let (answers, is_exhaustive) = run_reference(&prepared, fuel);
    is_exhaustive.then(|| answers.sorted().collect())
}

fn assert_answers(prepared: &PreparedQuery, search: &str, reorder: &str, expected: &[SolutionSet]) {
    let answers =
        run_engine(prepared, search, reorder, usize::MAX).into_iter().sorted().collect_vec();
    let text = &prepared.query.span.source.text;
    assert_eq!(answers, expected, "--search {search} --reorder {reorder} in\n{text}");
}

fn assert_every_strategy_agrees(text: &str, fuel: usize) {
    let Some(expected) = collect_reference_answers(text, fuel) else { return };
    let prepared = load_query("sample.kr", text);
    for (search, reorder) in SearchOrder::NAMES.iter().cartesian_product(Reordering::NAMES) {
        assert_answers(&prepared, search, reorder, &expected);
    }
}

fn assert_shuffling_changes_nothing(written: &str, shuffled: &str, fuel: usize) {
    let Some(expected) = collect_reference_answers(written, fuel) else { return };
    let prepared = load_query("sample.kr", shuffled);
    assert_answers(&prepared, "auto", "auto", &expected);
    assert_answers(&prepared, "interleave", "auto", &expected);
}

proptest! {
    #![proptest_config(build_seeded_config(96))]

    #[test]
    fn terminating_programs_give_the_same_answers(program in generate_program(Feature::Pure)) {
        assert_every_strategy_agrees(&program.format_kr(None), FUEL);
    }

    #[test]
    fn delayed_goals_give_the_same_answers(program in generate_program(Feature::Delayed)) {
        assert_every_strategy_agrees(&program.format_kr(None), FUEL);
    }

    #[test]
    fn reordering_respects_committed_choice(program in generate_program(Feature::Commit)) {
        assert_every_strategy_agrees(&program.format_kr(None), FUEL);
    }

    #[test]
    fn shuffled_conjunctions_terminate_with_the_same_answers(
        program in prop_oneof![generate_program(Feature::Pure), generate_program(Feature::Delayed)],
        seed: u64,
    ) {
        let (written, shuffled) = (program.format_kr(None), program.format_kr(Some(seed)));
        assert_shuffling_changes_nothing(&written, &shuffled, FUEL);
    }

    #[test]
    fn classic_search_gives_the_reference_order(program in generate_program(Feature::Pure)) {
        let prepared = load_query("sample.scm", &program.format_scheme());
        let (first, is_exhaustive) = run_reference(&prepared, FUEL);
        let first = first.collect_vec();
        let max_answers = if is_exhaustive { usize::MAX } else { first.len() };
        let actual = run_engine(&prepared, "classic", "off", max_answers);
        assert_eq!(actual, first, "{}", program.format_scheme());
    }
}

proptest! {
    #![proptest_config(build_seeded_config(32))]

    #[test]
    fn pipelines_give_the_same_answers(pipeline in generate_pipeline()) {
        assert_every_strategy_agrees(&pipeline.format_kr(None), PIPELINE_FUEL);
    }

    #[test]
    fn shuffled_pipelines_terminate_with_the_same_answers(
        pipeline in generate_pipeline(),
        seed: u64,
    ) {
        let (written, shuffled) = (pipeline.format_kr(None), pipeline.format_kr(Some(seed)));
        assert_shuffling_changes_nothing(&written, &shuffled, PIPELINE_FUEL);
    }
}

fn draw_values<S: Strategy>(strategy: S, count: usize) -> impl Iterator<Item = S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(move |_| strategy.new_tree(&mut runner).unwrap().current())
}

/// The properties are vacuous unless many programs terminate, and with several answers.
#[test]
fn many_random_programs_terminate_with_several_answers() {
    let samples = draw_values(generate_program(Feature::Pure), 100);
    let finite = samples
        .filter_map(|program| collect_reference_answers(&program.format_kr(None), FUEL))
        .collect_vec();
    let multiple_count = finite.iter().filter(|answers| answers.len() > 1).count();
    assert!(
        finite.len() > 40 && multiple_count > 15,
        "{} terminate, {multiple_count} with several",
        finite.len()
    );
}

#[test]
fn shuffling_makes_many_pipelines_diverge() {
    let terminates = |text: String| collect_reference_answers(&text, FUEL).is_some();
    let finite = draw_values(generate_pipeline(), 30)
        .filter(|pipeline| terminates(pipeline.format_kr(None)))
        .collect_vec();
    let divergent_count = (0..)
        .zip(&finite)
        .filter(|(seed, pipeline)| !terminates(pipeline.format_kr(Some(*seed))))
        .count();
    assert!(finite.len() > 15 && divergent_count > 8, "{divergent_count} of {}", finite.len());
}
