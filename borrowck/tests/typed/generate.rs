//! The minimal functions and the samples over a prelude.

use borrowck::prelude::Prelude;
use borrowck::program::{Code, Event, Options, Question, RustcMode, Witness, verify, verify_with};
use borrowck::rules::RuleSet;
use itertools::Itertools;
use kanren::backward::Shard;
use kanren::{Cutoff, Error, Limits, Source};

use crate::ask_errors;

const SMALL: &str = "tests/typed/preludes/small.rs";

fn find_first(question: &Question) -> Witness {
    question.minimal(Options::default()).unwrap().witnesses().next().unwrap().unwrap()
}

fn list_sources(question: &Question, shard: Shard) -> Vec<Witness> {
    let options = Options { max_size: Some(2), shard, ..Options::default() };
    question.minimal(options).unwrap().witnesses().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_rustc_confirms(witnesses: &[Witness]) {
    for (witness, verdict) in witnesses.iter().zip(verify(witnesses, &Limits::default()).unwrap()) {
        assert!(verdict.confirms(witness), "{verdict:?}\n{witness}");
    }
}

#[test]
fn rustc_confirms_every_minimal_function_of_size_two_and_the_shards_divide_them() {
    let question = ask_errors(RuleSet::Nll, &Prelude::open(SMALL).unwrap());
    let all = list_sources(&question, Shard::WHOLE);
    assert_rustc_confirms(&all);
    assert!(all.is_sorted_by_key(Witness::size) && all.iter().map(Witness::source).all_unique());
    let codes = all.iter().flat_map(Witness::codes).sorted().dedup().join(" ");
    let expected = "E0381 E0382 E0384 E0506 E0507 E0509 E0515 E0521 E0594 E0596 E0597 E0621 E0713 E0716 lifetime";
    assert_eq!(codes, expected);

    let question = question.with_codes(["E0515".parse::<Code>().unwrap()]).unwrap();
    let shards = [1, 2].map(|number| list_sources(&question, Shard::new(number, 2).unwrap()));
    let expected = all.iter().filter(|own| own.codes()[0].name() == "E0515").map(Witness::source);
    assert_eq!(
        shards.concat().iter().map(Witness::source).sorted().collect_vec(),
        expected.sorted().collect_vec()
    );
}

#[test]
fn variance_and_drop_behaviour_come_from_the_definitions() {
    let find_smallest = |fields: &str, destructor: &str, code: &str| {
        let text = format!(
            "use std::cell::Cell; struct S<'a>({fields}); {destructor} fn tie<'a>(_: &S<'a>, _: &'a i32) {{}}"
        );
        let question =
            ask_errors(RuleSet::Nll, &Prelude::parse(&Source::new("p.rs", text)).unwrap());
        let question =
            question.with_codes([code.parse::<Code>().unwrap()]).unwrap().using("tie").unwrap();
        let options = Options { max_size: Some(3), ..Options::default() };
        let found = Vec::from_iter(
            question.minimal(options).unwrap().witnesses().next().map(Result::unwrap),
        );
        assert_rustc_confirms(&found);
        found.first().map(Witness::size)
    };
    assert_eq!(find_smallest("Cell<&'a i32>", "", "E0716"), Some(2));
    assert_eq!(find_smallest("&'a i32", "", "E0716"), Some(3));
    assert_eq!(find_smallest("Cell<&'a i32>", "", "E0597"), Some(3));
    assert_eq!(find_smallest("&'a i32", "", "E0597"), None);
    assert_eq!(
        find_smallest("&'a mut i32", "impl Drop for S<'_> { fn drop(&mut self) {} }", "E0713"),
        Some(3)
    );
}

#[test]
fn a_difference_is_found_and_rustc_confirms_both_verdicts() {
    let question = ask_errors(RuleSet::Nll, &Prelude::parse(&Source::new("p.rs", "")).unwrap());
    let found =
        [find_first(&question.accepted_by(&RuleSet::Alpha.program().unwrap(), None).unwrap())];
    let is_rejected =
        |mode| !verify_with(&found, mode, &Limits::default()).unwrap()[0].errors.is_empty();
    assert_eq!(
        (found[0].size(), is_rejected(RustcMode::Nll), is_rejected(RustcMode::Alpha)),
        (4, true, false)
    );
}

#[test]
fn samples_depend_only_on_their_seed_and_rustc_confirms_them() {
    let question = ask_errors(RuleSet::Nll, &Prelude::open(Prelude::STANDARD_NAME).unwrap());
    let question =
        question.with_codes(["E0716".parse::<Code>().unwrap()]).unwrap().using("push").unwrap();
    let draw_samples = || {
        let samples = question
            .samples(9, 7, Shard::WHOLE, Limits::default())
            .unwrap()
            .take(12)
            .map(Result::unwrap);
        samples.flat_map(|sample| [sample.failing, sample.near_miss]).collect_vec()
    };
    let samples = draw_samples();
    assert_rustc_confirms(&samples);
    assert!(samples.iter().tuples().all(|(failing, near_miss)| failing.size() == 9
        && failing.source().contains("fn push")
        && near_miss.errors().is_empty()));
    assert!(samples.iter().map(Witness::source).eq(draw_samples().iter().map(Witness::source)));
}

#[test]
fn rustc_confirms_both_verdicts_on_random_differences() {
    let question = Question::errors(&RuleSet::Nll.program().unwrap()).unwrap();
    let question = question.accepted_by(&RuleSet::Alpha.program().unwrap(), None).unwrap();
    let samples = question.samples(9, 1, Shard::WHOLE, Limits::default()).unwrap();
    let failing = samples.take(10).map(|own| own.unwrap().failing).collect_vec();
    assert_rustc_confirms(&failing);
    let verdicts = verify_with(&failing, RustcMode::Alpha, &Limits::default()).unwrap();
    assert!(verdicts.iter().all(|verdict| verdict.errors.is_empty()), "{verdicts:?}");
}

#[cfg(feature = "proptest")]
#[test]
fn a_value_of_a_strategy_does_not_depend_on_the_values_before_it() {
    use proptest::strategy::{Strategy, ValueTree};
    use proptest::test_runner::TestRunner;

    let question = ask_errors(RuleSet::Nll, &Prelude::open(SMALL).unwrap());
    let question = question.with_codes(["E0507".parse::<Code>().unwrap()]).unwrap();
    let [used, unused] =
        [(); 2].map(|()| borrowck::program::FailingPrograms::new(&question, 8..=12).unwrap());
    let draw_source = |strategy: &borrowck::program::FailingPrograms, runner: &mut TestRunner| {
        strategy.new_tree(runner).unwrap().current().source()
    };
    let mut runner = TestRunner::deterministic();
    assert!((0..10).map(|_| draw_source(&used, &mut runner)).all_unique());
    let mut replay = TestRunner::new_with_rng(runner.config().clone(), runner.rng().clone());
    assert_eq!(draw_source(&used, &mut runner), draw_source(&unused, &mut replay));
}

#[test]
fn a_limit_ends_the_search_before_its_size_is_reported_finished() {
    let question = ask_errors(RuleSet::Nll, &Prelude::open(SMALL).unwrap());
    let limits = Limits { steps: Some(300), ..Limits::default() };
    let events = question.minimal(Options { limits, ..Options::default() }).unwrap().collect_vec();
    assert!(matches!(events.last(), Some(Err(Error::CutShort(Cutoff::Steps)))));
    assert!(!events.iter().any(|event| matches!(event, Ok(Event::SizeFinished { size: 2.., .. }))));
}
