//! What each rule set accepts. To add a case, add a file to `tests/rust/` and a row to its table.

use std::collections::{BTreeMap, BTreeSet};

use insta::assert_snapshot;
use itertools::Itertools;

use super::GET_OR_INSERT;
use crate::runner::{TestDirectory, get_workspace_root};

/// Facts cannot express these. Any other error counts only if the rules find it.
const RUSTC_ONLY_CODES: [&str; 6] = ["E0309", "E0310", "E0384", "E0507", "E0594", "E0596"];

/// Compares with a column of the table, whose cells are `ok`, `any` or a list of `CODE@LINE`.
fn assert_verdicts(rules: &str) {
    let cases = get_workspace_root().join("tests/rust");
    let arguments = ["check", cases.to_str().unwrap(), "--rules", rules, "--format=json"];
    let mut found: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for message in TestDirectory::new().run_kanren(&arguments).expect_status(1).parse_json_lines() {
        let code = message["code"]["code"].as_str().unwrap_or("nocode");
        let is_from_rustc = message["message"].as_str().unwrap().ends_with("(reported by rustc)");
        if message["level"] == "error" {
            assert_eq!(is_from_rustc, RUSTC_ONLY_CODES.contains(&code), "{}", message["rendered"]);
            let span = &message["spans"][0];
            let file = span["file_name"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap();
            found.entry(file.into()).or_default().insert(format!("{code}@{}", span["line_start"]));
        }
    }
    let table =
        include_str!("../rust/expected.tsv").lines().map(|line| line.split('\t').collect_vec());
    let table = table.collect_vec();
    let column = table[0].iter().position(|header| *header == rules).unwrap();
    for row in &table[1..] {
        assert!(cases.join(row[0]).exists(), "{} is missing", row[0]);
        let verdict = found.remove(row[0]).map_or("ok".into(), |errors| errors.iter().join(","));
        assert!([&*verdict, "any"].contains(&row[column]), "{}: {verdict}", row[0]);
    }
    assert!(found.is_empty(), "not in the table: {found:?}");
}

#[test]
fn polonius_gives_the_expected_verdicts() {
    assert_verdicts("polonius");
}

#[test]
fn nll_gives_the_expected_verdicts() {
    assert_verdicts("nll");
}

#[test]
fn alpha_gives_the_expected_verdicts() {
    assert_verdicts("alpha");
}

#[test]
fn a_proof_and_a_listing_under_alpha_follow_a_loan_backward() {
    let source = "pub fn f<'a>(flag: bool, x: &'a mut i32, holder: &mut &'a i32) {
    let borrowed = &*x;
    if flag {
        *holder = borrowed;
    } else {
        *x = 1;
    }
}
";
    let directory = TestDirectory::new().with_file("lib.rs", source);
    let arguments = ["check", "lib.rs", "--rules=alpha", "--explain", "--annotate"];
    assert_snapshot!(directory.run_kanren(&arguments).expect_status(1));
}

#[test]
fn several_rule_sets_give_a_table() {
    let directory = TestDirectory::new()
        .with_file("a.rs", GET_OR_INSERT)
        .with_file("b.rs", include_str!("../rust/reassigned-reference.rs"))
        .with_file("c.rs", include_str!("../rust/write-after-last-use.rs"))
        .with_file("d.rs", super::OVERWRITE);
    assert_snapshot!(directory.run_kanren(&[
        "check",
        ".",
        "--rules=lexical,nll,polonius,accumulating"
    ]));
    let rows = directory
        .run_kanren(&["check", "a.rs", "--rules=nll,polonius", "--format=json"])
        .parse_json_lines();
    assert_eq!([&rows[0]["rejected_by"][0], &rows[0]["accepted_by"][0]], ["nll", "polonius"]);
}

#[test]
fn edited_rules_decide_and_not_rustc() {
    let rules = include_str!("../../borrowck/rules/polonius.kr");
    let directory = TestDirectory::new()
        .with_file("lib.rs", include_str!("../rust/loan-killed-by-assignment.rs"))
        .with_file("same.kr", rules)
        .with_file("unkilled.kr", rules.replace("!killed(L, P), ", ""));
    directory.run_kanren(&["check", "lib.rs", "--rules=same.kr"]).expect_status(0);
    let ran = directory.run_kanren(&["check", "lib.rs", "--rules=unkilled.kr"]).expect_status(1);
    assert!(ran.stdout.contains("rustc reports no error in this function"), "{ran}");
}

#[test]
fn the_rows_for_a_long_body_do_not_grow_with_its_square() {
    let moves = "{ let text = String::new(); drop(text); drop(text); }\n".repeat(100);
    let directory = TestDirectory::new().with_file("lib.rs", format!("pub fn f() {{ {moves} }}"));
    let ran = directory.run_kanren(&["check", "lib.rs", "--max-steps=100000", "--format=short"]);
    assert_eq!(ran.expect_status(1).lines().len(), 100);
}

#[test]
fn two_errors_at_one_span_each_keep_their_code() {
    let source =
        "pub fn f(mut a: Box<u8>, mut b: &mut u8) { let mut c = || { b = &mut (*a); }; c(); }";
    let ran = TestDirectory::new().with_file("lib.rs", source).run_kanren(&[
        "check",
        "lib.rs",
        "--format=json",
    ]);
    let codes = ran
        .expect_status(1)
        .parse_json_lines()
        .iter()
        .map(|record| record["code"]["code"].to_string())
        .join(" ");
    assert_eq!(codes, r#""E0521" "E0597""#);
}

#[test]
fn what_only_rustc_rejects_passes_with_a_note() {
    let directory = TestDirectory::new().with_file("lib.rs", GET_OR_INSERT);
    assert_snapshot!(directory.run_kanren(&["check", "lib.rs"]).expect_status(0));
}
