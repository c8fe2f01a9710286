//! Differential tests: the directed search against brute force, and the rules against rustc.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::{Itertools, chain, iproduct};
use kanren::backward::Shard;
use kanren::backward::pipeline::{Candidate, Check};
use kanren::{Limits, Program, Source};
use rayon::prelude::*;

use super::checker::ProgramChecker;
use super::theory::ProgramTheory;
use super::{Options, Question, Witness, verify};
use crate::language::statements::{assign, keep, let_init, let_uninit, parameter, return_value};
use crate::language::*;
use crate::rules::RuleSet::{self, Lexical, Nll, Polonius};

/// Every line over the variables in scope, well typed or not. It does not use `Line::enumerate`.
fn list_all_lines(checker: &TypeChecker, bases: &[BaseType]) -> Vec<Line> {
    let places = iproduct!(&checker.variables, 0..3, Field::ALL)
        .map(|(&(variable, _), deref_count, field)| Place { variable, deref_count, field });
    let mut rvalues = bases.iter().copied().map(Rvalue::Constant).collect_vec();
    for place in places.clone() {
        rvalues.push(Rvalue::Use(place));
        rvalues.extend(Mutability::ALL.map(|mutability| Rvalue::Ref(mutability, place)));
    }
    let outers = [None, Some(Mutability::Shared), Some(Mutability::Mutable)];
    let mut lines = chain(Line::iter_headers(), [Line::ELSE, Line::CLOSE]).collect_vec();
    for ty in iproduct!(outers, bases).map(|(outer, &base)| Type { outer, inner: None, base }) {
        lines.extend((0..2).map(|id| Line::Parameter(parameter::Parameter(ty, Lifetime(id)))));
        lines.push(Line::LetUninit(let_uninit::LetUninit(ty)));
    }
    for rvalue in rvalues {
        lines.extend(places.clone().map(|place| Line::Assign(assign::Assign(place, rvalue))));
        lines.extend((0..3).map(|id| Line::Return(return_value::Return(rvalue, Lifetime(id)))));
        lines.push(Line::LetInit(let_init::LetInit(rvalue)));
    }
    chain(lines, places.map(|place| Line::Keep(keep::Keep(Rvalue::Use(place))))).collect()
}

/// Adds every extension of `lines` by up to `size`, with each choice of a missing `mut`.
fn add_extensions(
    lines: &[Line],
    checker: &TypeChecker,
    (size, bases): (usize, &[BaseType]),
    functions: &mut BTreeSet<Function>,
) {
    if let Ok(function) = Function::new(lines.iter().copied()) {
        let variables = function.iter_variables().map(Some).chain([None]);
        functions.extend(
            variables.map(|local| function.clone().with_missing_mut(local).into_canonical()),
        );
    }
    let closers = vec![Line::ELSE, Line::CLOSE];
    for line in if size == 0 { closers } else { list_all_lines(checker, bases) } {
        let is_allowed = |(index, earlier): (usize, &Line)| match line.control() {
            Control::Entry => index == 0 && earlier.control() == Control::Entry,
            Control::Return => {
                earlier.control() != Control::Return || earlier.lifetime() == line.lifetime()
            }
            Control::Next | Control::Open(_) | Control::Else | Control::Close => true,
        };
        let mut checker = checker.clone();
        if lines.iter().enumerate().all(is_allowed) && checker.push_line(line).is_ok() {
            let size = size - usize::from(!line.control().closes_scope());
            add_extensions(&[lines, &[line]].concat(), &checker, (size, bases), functions);
        }
    }
}

/// Each function takes its base types from one of these sets.
type BaseTypeSets = &'static [&'static [BaseType]];
const UNMIXED: BaseTypeSets = &[&[BaseType::Integer], &[BaseType::Struct, BaseType::Pair]];
const MIXED: BaseTypeSets = &[&BaseType::ALL];

fn enumerate_functions(max_size: usize, sets: BaseTypeSets) -> BTreeSet<Function> {
    let mut functions = BTreeSet::new();
    for bases in sets {
        add_extensions(&[], &TypeChecker::default(), (max_size, bases), &mut functions);
    }
    functions
}

fn build_checker(question: &Question) -> ProgramChecker {
    ProgramChecker::new(Arc::new(ProgramTheory::new(question).unwrap()))
}

fn ask_errors(rules: RuleSet) -> Question {
    Question::errors(&rules.program().unwrap()).unwrap()
}

fn ask_difference(rejecting: RuleSet) -> Question {
    ask_errors(rejecting).accepted_by(&Polonius.program().unwrap(), None).unwrap()
}

fn find_minimal(question: &Question, max_size: usize) -> Vec<Witness> {
    let options = Options { max_size: Some(max_size), ..Options::default() };
    question.minimal(options).unwrap().witnesses().try_collect().unwrap()
}

#[track_caller]
fn assert_minimal_functions(question: &Question, max_size: usize, expected: BTreeSet<String>) {
    let witnesses = find_minimal(question, max_size);
    let actual: BTreeSet<_> =
        witnesses.iter().map(|witness| witness.get_listing().to_string()).collect();
    assert!(!actual.is_empty() && actual.len() == witnesses.len());
    let missing = expected.difference(&actual).join("\n");
    let extra = actual.difference(&expected).join("\n");
    assert!(actual == expected, "missing:\n{missing}\nextra:\n{extra}");
}

/// The brute-force search evaluates each function, and each reduction of a witness, separately.
#[track_caller]
fn assert_searches_agree(question: &Question, max_size: usize, sets: BaseTypeSets) {
    let (checker, limits) = (build_checker(question), Limits::default());
    let format_if_minimal = |checker: &mut ProgramChecker, function: Function| {
        let (mut tables, theory) = checker.load_function(&function, &limits);
        if !tables.has_rows(theory.witness).unwrap()
            || !tables.has_rows(theory.clean_witness).unwrap()
        {
            return None;
        }
        let codes = tables.collect_rows(theory.shows).unwrap();
        let findings = function
            .iter_simplifications()
            .filter_map(|reduced| checker.check(&reduced, &limits).unwrap());
        findings.flatten().all(|code| !codes.contains(&code)).then(|| function.to_string())
    };
    let functions = enumerate_functions(max_size, sets).into_par_iter();
    let expected = functions.map_init(|| checker.clone(), format_if_minimal).flatten().collect();
    assert_minimal_functions(question, max_size, expected);
}

#[test]
fn the_directed_search_agrees_with_brute_force() {
    assert_searches_agree(&ask_errors(Polonius), 3, UNMIXED);
}

#[test]
fn the_searches_agree_on_a_difference() {
    assert_searches_agree(&ask_difference(Lexical), 2, MIXED);
}

#[test]
fn the_searches_agree_on_a_goal_with_negation() {
    let mut rules = Polonius.program().unwrap();
    let odd = ".decl odd(L: loan)\nodd(L) :- killed(L, P), !loan_live_at(L, P), !error(_).";
    rules.load_text(odd).unwrap();
    assert_searches_agree(&Question::goal(&rules, "odd").unwrap(), 2, MIXED);
}

#[test]
#[ignore = "evaluates millions of functions one by one; run it with --release"]
fn the_searches_agree_at_size_4() {
    assert_searches_agree(&ask_errors(Polonius), 4, MIXED);
    assert_searches_agree(&ask_difference(Nll), 4, UNMIXED);
}

/// Loads `polonius.kr` with `old` replaced by `new`, followed by `extra_rules`.
fn edit_polonius(old: &str, new: &str, extra_rules: &str) -> Program {
    let original = include_str!("../../rules/polonius.kr");
    assert!(original.contains(old));
    let file = tempfile::Builder::new().suffix(".kr").tempfile().unwrap();
    std::fs::write(&file, original.replace(old, new) + extra_rules).unwrap();
    RuleSet::File(file.path().into()).program().unwrap()
}

#[test]
#[ignore = "takes minutes without --release"]
fn the_searches_agree_on_edited_rules() {
    let path_rules = "
        .decl path(P: point, Q: point)
        path(P, Q) :- cfg_edge(P, Q) ; path(P, R), path(R, Q).";
    let compound_rules = "
        .decl why(Reason: reason, P: point)
        why(via(R, L), P) :- region_live_at(R, P), requires(R, L, P).";
    let any_loan = "error(P) :- borrow_region(_, L, P), loan_live_at(M, P), L != M.";
    let (not_killed, live) = ("!killed(L, P)", "region_live_at(R, P), requires(R, L, P)");
    let (polonius, join) = (Polonius.program().unwrap(), "subset(R1, R2, P), subset(R2");
    let with_compounds = edit_polonius(live, "why(via(_, L), P)", compound_rules);
    for (rejecting, accepting) in [
        (&polonius, &edit_polonius(not_killed, "!killed(_, P)", "")),
        (&polonius, &edit_polonius(join, "base_subset(R1, R2, P), subset(R2", "")),
        (&edit_polonius(not_killed, not_killed, any_loan), &polonius),
        (&with_compounds, &edit_polonius(not_killed, "path(P, P)", path_rules)),
    ] {
        let question = Question::errors(rejecting).unwrap().accepted_by(accepting, None).unwrap();
        assert_searches_agree(&question, 3, UNMIXED);
    }
}

#[track_caller]
fn assert_rustc_agrees(witnesses: &[Witness]) {
    assert!(!witnesses.is_empty());
    let verdicts = verify(witnesses, &Limits::default()).unwrap();
    for (witness, verdict) in witnesses.iter().zip(verdicts) {
        assert!(verdict.matches(witness), "{:?}, but {verdict:?}\n{witness}", witness.errors());
    }
}

#[test]
fn rustc_gives_each_minimal_function_its_code_on_its_lines() {
    assert_rustc_agrees(&find_minimal(&ask_errors(Polonius), 3));
}

#[test]
#[ignore = "takes a minute without --release"]
fn rustc_gives_the_same_codes_and_lines_at_size_4() {
    assert_rustc_agrees(&find_minimal(&ask_errors(Polonius), 4));
}

fn parse_sketch(text: &str) -> Sketch {
    Sketch::parse(&Source::new("f.rs", text)).unwrap()
}

#[test]
fn repeated_errors_are_deduplicated_as_rustc_does() {
    let sketches = [
        "let a: i32; let b: &mut i32; *b = a;",
        "let a: i32; if cond() { let b = a; } else { let c = a; }",
        "let a: i32; while cond() { let b = a; } let c = a;",
        "let a = 0; let b = &mut a; let c = b; *b = 0; let d = *b; let e = &b;",
        "let a = S; while cond() { let b = a; let c = a; } let d = a;",
        "let a = 0; let b = &a; let c = &a; keep(b); keep(c);",
        "fn f<'x>() -> &'x i32 { let a = 0; if cond() { return &a; } return &a; }",
        "fn f<'x>() -> &'x i32 { let a = 0; let b = &mut a; let c = &b; return &**c; }",
        "fn f<'x>(a: &'x i32) -> &'x i32 { let b = &*a; keep(b); return &*b; }",
        "fn f(a: &i32) -> &i32 { let b = 0; let c = &mut a; *c = &b; return &**c; }",
        "fn f(a: &i32, b: &i32) { let c = &mut a; *c = &*b; }",
        "fn f(a: &mut i32) { let b = 0; a = get(&mut b); b = 0; }",
    ];
    let question = ask_errors(Nll);
    let complete = |text| question.completions(&parse_sketch(text), Limits::default()).unwrap();
    assert_rustc_agrees(&sketches.map(|text| complete(text).next().unwrap().unwrap()));
}

/// Uses rustc as the only oracle, for each function and for each reduction of one with one code.
fn assert_rustc_finds_the_same_minimal_functions(max_size: usize) {
    let (question, limits) = (ask_errors(Nll), Limits::default());
    let mut checker = build_checker(&question);
    let check =
        |function| Witness::new(Listing::new(function, &[]), &mut checker, &limits).unwrap();
    let witnesses = enumerate_functions(max_size, MIXED).into_iter().map(check).collect_vec();
    let (verdicts, mut codes) = (verify(&witnesses, &limits).unwrap(), BTreeMap::new());
    for (witness, verdict) in witnesses.iter().zip(&verdicts) {
        assert_eq!(
            witness.errors().is_empty(),
            verdict.errors.is_empty(),
            "{verdict:?}\n{witness}"
        );
        // Which of the two codes rustc reports depends on the order of the parameters.
        let escapes = verdict.codes() == ["lifetime"] && witness.source().contains("keep");
        let own = if escapes { vec!["E0521"] } else { verdict.codes() };
        codes.insert(witness.get_listing().function(), own);
    }
    let minimal = codes.iter().filter(|(function, own)| {
        let has_code = |reduced: Function| codes[&reduced.into_canonical()].contains(&own[0]);
        own.len() == 1 && !function.iter_simplifications().any(has_code)
    });
    let expected = minimal.map(|(function, _)| function.to_string()).collect();
    assert_minimal_functions(&question, max_size, expected);
}

#[test]
fn rustc_alone_finds_the_same_functions() {
    assert_rustc_finds_the_same_minimal_functions(2);
}

#[test]
#[ignore = "compiles every function of size 3, accepted or not"]
fn rustc_alone_finds_the_same_functions_of_size_3() {
    assert_rustc_finds_the_same_minimal_functions(3);
}

fn draw_samples(size: usize, count: usize) -> Vec<Witness> {
    let samples = ask_errors(Nll).samples(size, 1, Shard::WHOLE, Limits::default()).unwrap();
    samples
        .take(count)
        .map(Result::unwrap)
        .flat_map(|pair| [pair.failing, pair.near_miss])
        .collect()
}

#[test]
fn rustc_gives_the_failing_samples_their_errors_and_accepts_their_near_misses() {
    assert_rustc_agrees(&draw_samples(12, 200));
}

fn parse_function(text: &str) -> Function {
    let slots = parse_sketch(text).skeleton.slots;
    Function::new(slots.iter().map(|slot| slot.as_line().unwrap())).unwrap()
}

#[test]
fn a_function_whose_error_lines_are_uncertain_is_not_a_sample() {
    let mut checker = build_checker(&ask_errors(Polonius));
    for text in [
        "fn f<'x>() -> &'x i32 { let a = 0; let b = &a; while cond() { b = &a; } return &*b; }",
        "fn f(a: &i32) { let b = a; let c = b; keep(c); keep(b); }",
    ] {
        let (mut tables, theory) = checker.load_function(&parse_function(text), &Limits::default());
        let holds =
            [theory.clean_witness, theory.sure_witness].map(|id| tables.has_rows(id).unwrap());
        assert_eq!(holds, [true, false], "{text}");
    }
}

#[test]
fn a_near_miss_differs_from_its_failing_sample_in_one_line() {
    let witnesses = draw_samples(9, 100);
    assert!(witnesses.iter().map(Witness::source).all_unique());
    for (failing, near_miss) in witnesses.iter().map(|own| own.get_listing().to_string()).tuples() {
        let changed =
            failing.lines().zip_eq(near_miss.lines()).filter(|(left, right)| left != right);
        assert_eq!(changed.count(), 1, "{failing}\n{near_miss}");
    }
}

#[test]
fn a_size_with_few_functions_repeats_them_instead_of_ending() {
    let question = ask_errors(Nll).with_codes(["E0384".parse::<super::Code>().unwrap()]).unwrap();
    let samples = question.samples(2, 1, Shard::WHOLE, Limits::default()).unwrap();
    let sources = samples.take(12).map(|own| own.unwrap().failing.source()).collect_vec();
    let distinct_count = sources.iter().unique().count();
    assert!(distinct_count < 12 && sources[0] != sources[1], "{sources:?}");
}

#[test]
fn printing_and_parsing_round_trip() {
    for witness in draw_samples(9, 40) {
        let parsed = parse_function(&witness.get_listing().to_string());
        let printed = Function::new(witness.get_listing().function().lines()).unwrap();
        assert_eq!(parsed.into_canonical(), printed.into_canonical(), "{witness}");
    }
}
