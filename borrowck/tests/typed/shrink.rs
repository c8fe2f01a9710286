//! The functions of `inputs/functions.rs`, as they are written and after shrinking.

use std::process::Command;

use borrowck::program::{FunctionFile, RustcMode, verify_with};
use borrowck::rules::RuleSet;
use itertools::Itertools;
use kanren::{Limits, Source};

use crate::{ask_errors, split_cases};

fn list_cases() -> Vec<(&'static str, String)> {
    split_cases(include_str!("inputs/functions.rs"))
}

/// rustc's codes for each of `sources` as it is written, under `-Zpolonius=MODE`.
fn compile_sources(sources: &[&str], mode: &str) -> Vec<Vec<String>> {
    let directory = tempfile::tempdir().unwrap();
    let modules = sources.iter().enumerate().map(|(index, source)| {
        std::fs::write(directory.path().join(format!("m{index}.rs")), source).unwrap();
        format!("mod m{index};")
    });
    std::fs::write(directory.path().join("lib.rs"), modules.collect::<String>()).unwrap();
    let flags =
        "lib.rs --crate-type=lib --edition=2021 --emit=metadata --error-format=short -Awarnings";
    let mut command = Command::new("rustc");
    command.args(flags.split(' ')).arg(format!("-Zpolonius={mode}")).env("RUSTC_BOOTSTRAP", "1");
    let messages =
        String::from_utf8(command.current_dir(&directory).output().unwrap().stderr).unwrap();
    let list_codes = |index| {
        let errors = messages.lines().filter(|line| line.starts_with(&format!("m{index}.rs:")));
        let codes =
            errors.map(|line| line.split_once("error[").map_or("lifetime", |(_, rest)| &rest[..5]));
        codes.sorted().dedup().map(String::from).collect()
    };
    (0..sources.len()).map(list_codes).collect()
}

#[test]
fn each_function_has_the_codes_that_rustc_gives_its_source() {
    let cases = list_cases();
    let files = cases
        .iter()
        .map(|(name, text)| FunctionFile::parse(&Source::new(*name, text)).unwrap())
        .collect_vec();
    let sources = cases.iter().map(|(_, text)| text.as_str()).collect_vec();
    for (rules, mode) in [(RuleSet::Nll, "off"), (RuleSet::Alpha, "next")] {
        let question = ask_errors(rules, files[0].get_prelude());
        let mismatches = cases.iter().zip(&files).zip(compile_sources(&sources, mode)).filter_map(
            |(((name, _), file), expected)| {
                let codes = file.check(&question, &Limits::default()).unwrap().codes();
                let actual = codes.iter().map(ToString::to_string).collect_vec();
                (actual != expected)
                    .then(|| format!("{name} ({mode}): {actual:?}, expected {expected:?}"))
            },
        );
        assert_eq!(mismatches.collect_vec(), [""; 0]);
    }
}

#[test]
fn rustc_gives_each_shrunk_function_the_codes_of_the_original() {
    let files = list_cases()
        .into_iter()
        .map(|(name, text)| FunctionFile::parse(&Source::new(name, text)).unwrap());
    let (files, limits) = (files.collect_vec(), Limits::default());
    let question = ask_errors(RuleSet::Nll, files[0].get_prelude());
    let results =
        files.iter().filter_map(|file| Some((file, file.shrink(&question, &limits).unwrap()?)));
    let (originals, shrunk): (Vec<_>, Vec<_>) = results.unzip();
    for ((file, witness), verdict) in
        originals.iter().zip(&shrunk).zip(verify_with(&shrunk, RustcMode::Nll, &limits).unwrap())
    {
        assert!(verdict.confirms(witness), "{verdict:?}\n{witness}");
        assert!(witness.size() <= file.count_size(), "{witness}");
    }
    let functions = shrunk
        .iter()
        .map(|witness| witness.source().split("\n\n").next().unwrap().split_whitespace().join(" "));
    insta::assert_snapshot!(functions.format("\n"));
}

#[test]
fn a_difference_is_kept_and_its_padding_is_removed() {
    let text = "fn find(map: &Vec<i32>) -> Option<&i32> { map.first() }
        fn cond() -> bool { true }
        fn f<'a>(flag: bool, map: &'a mut Vec<i32>) -> &'a i32 {
            let mut unused = Box::new(1);
            while cond() { *unused = 2; }
            if let Some(found) = find(map) { return found; }
            *map = Vec::new();
            &0
        }";
    let file = FunctionFile::parse(&Source::new("f.rs", text)).unwrap();
    let ask_difference = |rejecting, accepting: RuleSet| {
        ask_errors(rejecting, file.get_prelude())
            .accepted_by(&accepting.program().unwrap(), None)
            .unwrap()
    };
    let limits = Limits::default();
    let shrunk =
        [file.shrink(&ask_difference(RuleSet::Nll, RuleSet::Alpha), &limits).unwrap().unwrap()];
    let verdicts = [RustcMode::Nll, RustcMode::Alpha]
        .map(|mode| verify_with(&shrunk, mode, &limits).unwrap().remove(0));
    assert_eq!(
        (shrunk[0].size(), verdicts[0].codes(), verdicts[1].codes()),
        (5, vec!["E0506"], vec![])
    );
    assert!(
        file.shrink(&ask_difference(RuleSet::Lexical, RuleSet::Nll), &limits).unwrap().is_none()
    );
}

#[cfg(feature = "proptest")]
#[test]
fn a_strategy_over_a_prelude_shrinks_and_keeps_the_code() {
    use proptest::strategy::{Strategy, ValueTree};

    let question = ask_errors(RuleSet::Nll, &borrowck::prelude::Prelude::open("std").unwrap());
    let question =
        question.with_codes(["E0507".parse::<borrowck::program::Code>().unwrap()]).unwrap();
    let strategy = borrowck::program::FailingPrograms::new(&question, 6..=6).unwrap();
    let mut tree =
        strategy.new_tree(&mut proptest::test_runner::TestRunner::deterministic()).unwrap();
    let original = tree.current();
    while tree.simplify() {}
    let shrunk = [tree.current()];
    assert!(shrunk[0].size() < original.size() && shrunk[0].codes() == original.codes());
    let verdicts = verify_with(&shrunk, RustcMode::Nll, &Limits::default()).unwrap();
    assert!(verdicts[0].confirms(&shrunk[0]), "{}", shrunk[0]);
}
