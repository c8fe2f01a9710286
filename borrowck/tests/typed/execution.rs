//! The operational semantics: its verdicts, and the searches for a borrow check that differs from it.

use borrowck::prelude::Prelude;
use borrowck::program::{FunctionFile, Options, Question, RustcMode, Trace, Witness, verify_with};
use borrowck::rules::RuleSet;
use itertools::Itertools;
use kanren::backward::Shard;
use kanren::{Limits, Program, Source};

use crate::split_cases;

const ALPHA: [&str; 2] =
    [include_str!("../../rules/alpha.kr"), include_str!("../../rules/scopes.kr")];
const POLONIUS: &str = include_str!("../../rules/polonius.kr");

fn ask_violations() -> Question {
    Question::errors(&RuleSet::Execution.load_for_functions().unwrap()).unwrap()
}

fn check_function(name: &str, text: &str) -> kanren::Result<Witness> {
    let file = FunctionFile::parse(&Source::new(name, text))?;
    file.check(&ask_violations(), &Limits::default())
}

fn load_rule_text(text: &str) -> Program {
    let file = tempfile::Builder::new().suffix(".kr").tempfile().unwrap();
    std::fs::write(&file, text.replace(".include \"scopes.kr\"", "")).unwrap();
    RuleSet::File(file.path().into()).program().unwrap()
}

fn remove_rule(text: &str, name: &str) -> String {
    let start = text.find(&format!("/// {name}:")).unwrap();
    let length = text[start..].find("\n\n").unwrap_or(text.len() - start);
    [&text[..start], &text[start + length..]].concat()
}

fn find_unsound_function(rules: &Program, max_size: usize) -> Option<Witness> {
    let options = Options { max_size: Some(max_size), ..Options::default() };
    let search = ask_violations().accepted_by(rules, None).unwrap().minimal(options).unwrap();
    search.witnesses().next().transpose().unwrap()
}

fn assert_rustc_rejects(witnesses: &[Witness]) {
    for mode in [RustcMode::Nll, RustcMode::Alpha] {
        let verdicts = verify_with(witnesses, mode, &Limits::default()).unwrap();
        for (witness, verdict) in witnesses.iter().zip_eq(verdicts) {
            assert!(!verdict.errors.is_empty(), "{mode:?} accepts\n{witness}");
        }
    }
}

#[test]
fn each_function_has_its_expected_verdict() {
    let cases = split_cases(include_str!("inputs/executions.rs"));
    let question = ask_violations();
    let witnesses = cases.iter().map(|(name, text)| {
        let file = FunctionFile::parse(&Source::new(*name, text)).unwrap();
        file.check(&question, &Limits::default()).unwrap()
    });
    let witnesses = witnesses.collect_vec();
    let misjudged = cases.iter().zip(&witnesses).filter(|((name, _), witness)| {
        let is_unsafe = name.starts_with("unsafe");
        (witness.get_trace().is_some(), !witness.errors().is_empty()) != (is_unsafe, is_unsafe)
    });
    assert_eq!(misjudged.map(|(case, _)| case.0).collect_vec(), [""; 0]);
    let verdicts = verify_with(&witnesses, RustcMode::Nll, &Limits::default()).unwrap();
    let accepted = cases.iter().zip(verdicts).filter(|(_, verdict)| verdict.errors.is_empty());
    assert_eq!(accepted.map(|(case, _)| case.0).collect_vec(), [""; 0]);
}

#[test]
fn a_trace_is_the_shortest_path_to_the_use() {
    let text = "fn f(y: i32) { let mut r = &y; loop { let z = *r; let x = 0; r = &x; } }";
    let expected = Trace {
        lines: vec![1, 2, 3, 4, 5, 6, 3, 4],
        panics: false,
        borrow: 6,
        invalidation: 7,
        misuse: 4,
    };
    assert_eq!(check_function("loop.rs", text).unwrap().get_trace(), Some(&expected));
}

#[test]
fn a_panic_keeps_the_storage_of_a_variable_without_a_destructor() {
    let items = split_cases(include_str!("inputs/executions.rs"))[0]
        .1
        .split_once('\n')
        .unwrap()
        .1
        .to_owned();
    let function = "fn f(y: i32) { let g; let mut x = 0; g = Guard(&mut x); show(&y); finish(g); }";
    let witness = check_function("panic.rs", &format!("{function}{items}")).unwrap();
    assert_eq!(witness.errors(), []);
    assert!(
        verify_with(std::slice::from_ref(&witness), RustcMode::Nll, &Limits::default()).unwrap()[0]
            .confirms(&witness)
    );
}

#[test]
fn a_function_with_too_many_paths_is_not_accepted() {
    let tests = "if true { return; } ".repeat(13);
    let error =
        check_function("tests.rs", &format!("fn f() {{ {tests} let x = 0; }}")).unwrap_err();
    assert!(error.to_string().contains("too many paths"), "{error}");
}

#[test]
fn each_removal_of_a_needed_rule_gives_a_function_that_rustc_rejects() {
    let of_alpha = "reaches1 reaches2 reaches3 needed1 outlives1 subset1 subset2 scope1 scope2 loan_live_at1 error1";
    let of_polonius = "subset1 subset2 subset3 requires1 requires2 requires3 loan_live_at1 error1";
    let texts = [(ALPHA.join("\n"), of_alpha), (POLONIUS.into(), of_polonius)];
    let removals =
        texts.iter().flat_map(|(text, names)| names.split(' ').map(move |name| (text, name)));
    let witnesses = removals.map(|(text, name)| {
        let witness = find_unsound_function(&load_rule_text(&remove_rule(text, name)), 2);
        witness.filter(|own| own.get_trace().is_some()).expect(name)
    });
    assert_rustc_rejects(&witnesses.collect_vec());
}

/// The proof checks one loan at a time, and so must not be used for these rules.
#[test]
fn a_defect_that_needs_two_loans_is_found() {
    let crowded =
        ".decl crowded(P: point)\ncrowded(P) :- loan_live_at(L, P), loan_live_at(K, P), L != K.";
    let text =
        POLONIUS.replace("loan_live_at(L, P).", "loan_live_at(L, P), !crowded(P).") + crowded;
    assert_rustc_rejects(&[find_unsound_function(&load_rule_text(&text), 3).unwrap()]);
}

#[test]
fn a_search_finds_safe_functions_that_rustc_rejects() {
    let execution = RuleSet::Execution.load_for_functions().unwrap();
    let question = Question::errors(&RuleSet::Alpha.program().unwrap()).unwrap();
    let search = question.accepted_by(&execution, None).unwrap().minimal(Options::default());
    let witnesses: Vec<_> = search.unwrap().witnesses().take(2).try_collect().unwrap();
    assert_eq!(witnesses.iter().map(Witness::size).collect_vec(), [2, 3]);
    assert_rustc_rejects(&witnesses);
    for witness in witnesses {
        assert_eq!(check_function("safe.rs", &witness.source()).unwrap().errors(), []);
    }
}

#[test]
fn rustc_rejects_each_random_violation() {
    let question = ask_violations()
        .with_prelude(&Prelude::open("tests/typed/preludes/destructors.rs").unwrap());
    let samples = question.unwrap().samples(7, 16, Shard::WHOLE, Limits::default()).unwrap();
    let witnesses: Vec<_> = samples.take(12).map_ok(|own| own.failing).try_collect().unwrap();
    assert!(witnesses.iter().all(|own| own.get_trace().is_some()));
    assert_rustc_rejects(&witnesses);
}

#[test]
fn it_judges_no_facts() {
    for error in [RuleSet::Execution.program(), RuleSet::Execution.open_program()] {
        assert!(error.unwrap_err().to_string().contains("cannot read facts"));
    }
}
