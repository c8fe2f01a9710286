//! The `alpha` rules agree with `rustc -Zpolonius=next`, and each rule for variance is needed for that.

use std::collections::BTreeSet;
use std::process::Command;

use borrowck::check::{BorrowError, Checker, Input, Options};
use borrowck::rules::RuleSet;
use kanren::facts::Facts;
use kanren::{Limits, Term};
use proptest::prelude::*;

use crate::{collect_errors, parse_expected_errors};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/check/inputs/variance.rs");
const SOURCE: &str = include_str!("inputs/variance.rs");

/// The inputs of `alpha`, each with one letter for the sort of each column.
const INPUTS: [(&str, &str); 8] = [
    ("base_subset", "rrp"),
    ("cfg_edge", "pp"),
    ("borrow_region", "rlp"),
    ("region_live_at", "rp"),
    ("killed", "lp"),
    ("invalidates", "pl"),
    ("invariant_region", "r"),
    ("contravariant_region", "r"),
];

fn open_input() -> Input {
    Input::open(PATH, &Options::default(), &Limits::default()).unwrap()
}

#[test]
fn rustc_finds_exactly_the_marked_errors() {
    let directory = tempfile::tempdir().unwrap();
    let output = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2021", "--crate-type=lib", "--emit=metadata", "--error-format=short"])
        .args(["-Zpolonius=next", "--cap-lints=allow", "-"])
        .stdin(std::fs::File::open(PATH).unwrap())
        .env("RUSTC_BOOTSTRAP", "1")
        .current_dir(directory.path())
        .output()
        .unwrap();
    let parse_error = |line: &str| {
        let (line_number, rest) = line.strip_prefix("<anon>:")?.split_once(':')?;
        Some((line_number.parse().ok()?, rest.split(['[', ']']).nth(1)?.to_owned()))
    };
    let errors = String::from_utf8(output.stderr).unwrap();
    let errors: Vec<_> = errors.lines().filter_map(parse_error).collect();
    assert_eq!(errors, parse_expected_errors(SOURCE));
}

#[test]
fn alpha_finds_exactly_the_marked_errors_and_nll_rejects_every_function() {
    let input = open_input();
    let [alpha, nll] = [RuleSet::Alpha, RuleSet::Nll]
        .map(|rules| collect_errors(&rules.program().unwrap(), &input));
    assert_eq!(alpha, parse_expected_errors(SOURCE));
    assert_eq!(nll.len(), SOURCE.matches("pub fn").count());
}

#[test]
fn each_rule_for_variance_is_needed() {
    let (program, input) = (RuleSet::Alpha.program().unwrap(), open_input());
    let roots =
        ["invariant_region", "contravariant_region"].map(|name| program.lookup(name).unwrap());
    let (mut needed_count, mut redundant_rules) = (0, Vec::new());
    for id in program.find_reachable(roots) {
        for (index, rule) in program[id].clauses.iter().enumerate() {
            let mut mutant = program.clone();
            mutant[id].clauses.remove(index);
            match collect_errors(&mutant, &input) == parse_expected_errors(SOURCE) {
                true => redundant_rules.push(rule.name.clone().unwrap()),
                false => needed_count += 1,
            }
        }
    }
    assert!(needed_count > 0 && redundant_rules.is_empty(), "{redundant_rules:?}");
}

/// A row is an index into [`INPUTS`] and a number for each column.
fn build_facts(rows: &[(usize, [u8; 3])]) -> Facts {
    let mut facts = Facts::new();
    INPUTS.iter().for_each(|&(name, _)| facts.declare(name));
    for &(index, numbers) in rows {
        let (name, sorts) = INPUTS[index];
        let row = sorts.chars().zip(numbers).map(|(sort, number)| format!("{sort}{number}"));
        facts.insert(name, row.map(Term::string).collect());
    }
    facts
}

fn collect_loan_errors(checker: &Checker, facts: &Facts) -> BTreeSet<String> {
    let findings = checker.findings(facts, &Limits::default()).unwrap().into_iter();
    let describe_error = |error| match error {
        BorrowError::Loan(error) => format!("{} at {}", error.loan, error.access),
        other => panic!("expected a loan error, found {other:?}"),
    };
    findings.map(|finding| describe_error(finding.error)).collect()
}

fn build_checker(rules: RuleSet) -> Checker {
    Checker::new(&rules.program().unwrap()).unwrap()
}

#[test]
fn the_variance_of_a_universal_region_is_ignored() {
    // The loan `l0` is issued in the contravariant `r0` at `p0`, and is invalidated at `p1`.
    let rows = [(2, [0, 0, 0]), (7, [0; 3]), (1, [0, 1, 0]), (3, [0, 1, 0]), (5, [1, 0, 0])];
    let (checker, mut facts) = (build_checker(RuleSet::Alpha), build_facts(&rows));
    assert!(collect_loan_errors(&checker, &facts).is_empty());
    facts.insert("universal_region", vec![Term::string("r0")]);
    assert_eq!(Vec::from_iter(collect_loan_errors(&checker, &facts)), ["l0 at p1"]);
}

#[test]
fn nll_finds_each_error_of_alpha_in_random_facts() {
    let [alpha, nll] = [RuleSet::Alpha, RuleSet::Nll].map(build_checker);
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    let rows = proptest::collection::vec((0..INPUTS.len(), [0..3u8, 0..3, 0..3]), 10..40);
    proptest!(ProptestConfig { rng_seed, ..ProptestConfig::default() }, |(rows in rows)| {
        let facts = build_facts(&rows);
        prop_assert!(collect_loan_errors(&alpha, &facts).is_subset(&collect_loan_errors(&nll, &facts)));
    });
}
