//! Functions generated under the `alpha` rules, compared with `rustc -Zpolonius=next`.

use borrowck::program::{Options, Question, RustcMode, Sketch, Witness, verify, verify_with};
use borrowck::rules::RuleSet;
use itertools::Itertools;
use kanren::backward::pipeline::Shard;
use kanren::{Limits, Source};

fn ask_errors(rules: RuleSet) -> Question {
    Question::errors(&rules.program().unwrap()).unwrap()
}

#[track_caller]
fn assert_rustc_agrees(witnesses: &[Witness]) {
    assert!(!witnesses.is_empty());
    let verdicts = verify_with(witnesses, RustcMode::Alpha, &Limits::default()).unwrap();
    for (witness, verdict) in witnesses.iter().zip(verdicts) {
        assert!(verdict.matches(witness), "{:?}, but {verdict:?}\n{witness}", witness.errors());
    }
}

/// The function of a sketch without holes, with its errors under `rules`.
fn check_function(rules: RuleSet, text: &str) -> Witness {
    let sketch = Sketch::parse(&Source::new("f.rs", text)).unwrap();
    let question = Question::any(&rules.program().unwrap()).unwrap();
    question.completions(&sketch, Limits::default()).unwrap().next().unwrap().unwrap()
}

#[test]
fn rustc_gives_each_minimal_function_its_code_on_its_lines() {
    let options = Options { max_size: Some(3), ..Options::default() };
    let functions = ask_errors(RuleSet::Alpha).minimal(options).unwrap();
    assert_rustc_agrees(&functions.witnesses().map(Result::unwrap).collect_vec());
}

#[test]
fn rustc_gives_the_failing_samples_their_errors_and_accepts_their_near_misses() {
    let samples = ask_errors(RuleSet::Alpha).samples(12, 1, Shard::WHOLE, Limits::default());
    let pairs = samples.unwrap().take(200).map(Result::unwrap);
    assert_rustc_agrees(&pairs.flat_map(|pair| [pair.failing, pair.near_miss]).collect_vec());
}

#[test]
fn a_loan_goes_out_of_scope_on_an_edge_without_statements() {
    // Only the `if` arm stores the loan of `*a` in `r`, and that arm also kills it.
    let text = "fn f<'x>(a: &'x mut i32, b: &'x mut i32) {
        let z = 0; let r = &z; let s = &*a;
        if cond() { r = &*s; a = &mut *b; }
        *a = 0; let t = *r;
    }";
    let functions = [check_function(RuleSet::Alpha, text)];
    assert_eq!(functions[0].errors(), []);
    assert_rustc_agrees(&functions);
    assert_eq!(verify(&functions, &Limits::default()).unwrap()[0].codes(), ["E0506"]);
}

#[test]
fn a_loan_flows_backward_in_a_region_under_mut() {
    let text = "let x = 0; let y = 0; let r = &y; let m = &mut r; let s = &x;
        if cond() { *m = &*s; } else { x = 0; } let t = **m;";
    let function = check_function(RuleSet::Alpha, text);
    assert_eq!(function.codes().iter().join(", "), "E0506");
    assert_rustc_agrees(&[function]);
    assert_eq!(check_function(RuleSet::Polonius, text).errors(), []);
}

#[test]
fn a_call_unwinds_before_its_result_kills_a_loan() {
    let text = "fn f<'y>(a: &'y mut i32) { let b = &mut a; let c = &mut **b; a = get(&mut *c); }";
    let function = check_function(RuleSet::Nll, text);
    assert_eq!(function.codes().iter().join(", "), "E0506, E0597");
    assert!(
        verify(std::slice::from_ref(&function), &Limits::default()).unwrap()[0].matches(&function)
    );
}
