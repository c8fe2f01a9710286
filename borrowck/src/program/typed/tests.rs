//! Random functions, with any number of errors, as inputs for rustc, the parser and the solver.

use std::sync::Arc;

use fastrand::Rng;
use itertools::{Itertools, iproduct, izip};
use kanren::{Limits, Source};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::checker::TypedChecker;
use crate::mutate::{FlatFunction, Grammar};
use crate::prelude::Prelude;
use crate::program::theory::ProgramTheory;
use crate::program::{Options, Question, RustcMode, Witness, verify_with};
use crate::rules::RuleSet;
use crate::typed::{Function, NodeKind, parse_function};

const PRELUDES: [&str; 4] = [
    Prelude::STANDARD_NAME,
    "tests/typed/preludes/destructors.rs",
    "tests/typed/preludes/structures.rs",
    "tests/typed/preludes/variance.rs",
];

fn open_grammar(path: &str) -> Grammar {
    Grammar::new(Some(&Prelude::open(path).unwrap()), &[]).unwrap()
}

fn ask_errors(rules: &RuleSet, prelude: &Prelude) -> Question {
    Question::errors(&rules.program().unwrap()).unwrap().with_prelude(prelude).unwrap()
}

fn open_checker(question: &Question) -> TypedChecker {
    TypedChecker::new(Arc::new(ProgramTheory::new(question).unwrap()), &Limits::default())
}

fn check_function(checker: &mut TypedChecker, function: &Function) -> Witness {
    checker.load_function(function).into_witness(function).unwrap()
}

/// A well-typed function of at most `size`, which no check has filtered.
fn generate_function(grammar: &Grammar, size: usize, seed: u64) -> Function {
    let mut rng = Rng::with_seed(seed);
    let mut attempts = std::iter::repeat_with(|| {
        let function = grammar.generate_function(size, &mut rng);
        let mutant =
            grammar.apply_edit(&function, size, |own| grammar.mutate_function(own, &mut rng));
        mutant.unwrap_or(function).to_draft().to_function(&grammar.vocabulary)
    });
    attempts.find_map(|function| function).unwrap()
}

/// `PROPTEST_CASES` multiplies the number of functions.
#[test]
fn rustc_reports_only_codes_that_the_rules_derive_and_rejects_the_same_functions() {
    let count = u64::from(ProptestConfig::default().cases) / 4;
    let modes = [(RuleSet::Nll, RustcMode::Nll), (RuleSet::Alpha, RustcMode::Alpha)];
    let mut disagreements = Vec::new();
    for ((path, (rules, mode)), first) in
        iproduct!(PRELUDES, modes).zip((0..).step_by(count as usize))
    {
        let grammar = open_grammar(path);
        let mut checker = open_checker(&ask_errors(&rules, &grammar.vocabulary.prelude));
        let functions = (first..first + count)
            .map(|seed| generate_function(&grammar, 4 + seed as usize % 6, seed));
        let (witnesses, doubts): (Vec<_>, Vec<_>) = functions
            .map(|function| {
                let doubts = checker
                    .load_function(&function)
                    .list_codes(|theory| theory.code_in_doubt)
                    .unwrap();
                (check_function(&mut checker, &function), doubts)
            })
            .unzip();
        let rejected_count =
            witnesses.iter().filter(|witness| !witness.errors().is_empty()).count();
        assert!(
            (1..witnesses.len()).contains(&rejected_count),
            "{path}: {rejected_count} rejected"
        );
        for (witness, doubts, verdict) in
            izip!(&witnesses, doubts, verify_with(&witnesses, mode, &Limits::default()).unwrap())
        {
            let expected = witness.codes().iter().map(|code| code.name()).collect_vec();
            let actual = verdict.codes();
            let is_certain = witness.codes().into_iter().all(|code| !doubts.contains(&Some(code)));
            if actual.is_empty() != expected.is_empty()
                || is_certain && !actual.iter().all(|code| expected.contains(code))
            {
                disagreements
                    .push(format!("{rules}: {expected:?}, but rustc: {actual:?}\n{witness}"));
            }
        }
    }
    assert!(disagreements.is_empty(), "{}\n{}", disagreements.len(), disagreements.join("\n"));
}

#[test]
fn no_random_function_is_smaller_than_the_first_of_its_code() {
    let grammar = open_grammar("tests/typed/preludes/small.rs");
    let question = ask_errors(&RuleSet::Nll, &grammar.vocabulary.prelude);
    let mut checker = open_checker(&question);
    let functions = (0..1200).map(|seed| generate_function(&grammar, 2 + seed as usize % 2, seed));
    // The search has temporaries only for one code.
    let functions = functions.filter(|function| {
        let draft = function.to_draft(&grammar.vocabulary).unwrap();
        draft.nodes.iter().all(|node| node.kind != NodeKind::Temporary)
    });
    let witnesses = functions.map(|function| check_function(&mut checker, &function));
    let sizes =
        witnesses.filter_map(|own| Some((own.codes().into_iter().exactly_one().ok()?, own.size())));
    let smallest = sizes.into_grouping_map().min();
    assert!(smallest.len() >= 8, "{smallest:?}");
    for (code, size) in smallest {
        let options = Options { max_size: Some(size), ..Options::default() };
        let first = question
            .clone()
            .with_codes([code])
            .unwrap()
            .minimal(options)
            .unwrap()
            .witnesses()
            .next();
        assert_eq!(first.map(|own| own.unwrap().codes()), Some(vec![code]), "size {size}");
    }
}

#[test]
fn a_function_has_the_same_text_after_it_is_flattened() {
    for grammar in PRELUDES.map(open_grammar) {
        for function in (0..40).map(|seed| generate_function(&grammar, 8, seed)) {
            let flat = FlatFunction::from_typed(&function, &grammar.vocabulary).unwrap();
            let restored = flat.to_draft().to_function(&grammar.vocabulary).unwrap();
            assert_eq!(restored.lay_out().lines, function.rename_lifetimes().lay_out().lines);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(15), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_printed_function_and_its_reductions_parse_to_the_same_text(seed in 0..u64::MAX / 2) {
        for grammar in PRELUDES.map(open_grammar) {
            let function = generate_function(&grammar, 9, seed);
            for function in function.iter_reductions().step_by(5).chain([function.clone()]) {
                let lines = function.lay_out().lines;
                let text = lines.join("\n") + &grammar.vocabulary.prelude.format_items(&lines.join(" "));
                let parsed = parse_function(&Source::new("f.rs", text)).unwrap();
                prop_assert_eq!(parsed.lay_out().lines, lines);
            }
        }
    }
}
