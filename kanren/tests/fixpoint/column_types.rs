//! Goals that can never hold because of a column's type.

use std::fs;

use itertools::Itertools;
use kanren::facts::FactDirectory;
use kanren::fixpoint::Plan;
use kanren::{Options, Program, Result};
use tempfile::TempDir;

use crate::{format_rows, get_message};

const DECLARATIONS: &str = "\
.decl status(user: symbol, state: symbol) .input status
.decl age(user: symbol, years: number) .input age
.decl score(user: symbol, points: float) .input score
.decl copy(user: symbol, state: symbol)
copy(U, S) :- status(U, S).
.decl q(value: any)
";

fn write_fact_files() -> TempDir {
    let directory = TempDir::new().unwrap();
    let files =
        [("status", "ann\tbanned\nbob\tok\n"), ("age", "ann\t30\nbob\t5\n"), ("score", "ann\t7\n")];
    for (name, rows) in files {
        fs::write(directory.path().join(format!("{name}.facts")), rows).unwrap();
    }
    directory
}

/// The answers of `q(x)`, on which searching the rules and evaluating them must agree.
fn evaluate_rules(rules: &str) -> Result<String> {
    let (directory, text) = (write_fact_files(), format!("{DECLARATIONS}{rules}"));
    let (inputs, mut program) = (FactDirectory::open(directory.path())?, Program::standard());
    program.load_text(&text)?;
    let options = Options { inputs: &inputs, top_down: true, ..Options::default() };
    let searched = program.run(&program.query("q(x)")?, options).and_then(|run| {
        let answers: Vec<_> = run.map_ok(|answer| answer.to_string()).try_collect()?;
        Ok(answers.iter().sorted().dedup().join("; "))
    });
    let evaluated = format_rows(Plan::new, &text, &inputs);
    assert_eq!(searched.map_err(get_message), evaluated.clone().map_err(get_message), "{rules}");
    evaluated
}

#[test]
fn a_mismatch_names_its_span_and_remedy() {
    let rules = [
        "q(U) :- status(U, _), !status(U, 'banned).",
        "q(U) :- copy(U, S), S != 'banned.",
        "q(U) :- status(U, S), symbolo(S).",
        "q(U) :- status(U, reason(_)).",
        "q(U) :- score(U, 7).",
        "q(U) :- P >= 5, score(U, P).",
        "q(P + 1) :- score(_, P).",
        "q(U) :- age(U, Y), !score(U, Y).",
        "q(U) :- age(U, \"30\").",
        "q(U) :- age(U, years(_)).",
        "age(\"cy\", max(1, 2)). q(U) :- age(U, _).",
        "q(U) :- score(U, P), betweeno(1, 9, P).",
        "barred('banned). q(U) :- status(U, S), barred(S).",
        "q(U) :- status(U, S), (S == \"ok\" ; S == 'new).",
        ".decl name(text: symbol) name(\"a\"). q(A) :- name(A), name(B), A < B.",
        ".decl color(name: symbol) color('red). q(1) :- !color(\"red\").",
    ];
    let errors = rules.map(|rule| evaluate_rules(rule).expect_err(rule).to_string());
    insta::assert_snapshot!(errors.join("\n\n"));
}

#[test]
fn a_goal_that_can_hold_is_not_rejected() {
    for (rules, expected) in [
        ("q(U) :- status(U, _), !copy(U, \"banned\").", "\"bob\""),
        ("q(U) :- age(U, Y), Y >= 18.", "\"ann\""),
        // Outside a fact file, any sort may hold integers, or several kinds.
        (".decl n(value: size) n(1). n(5). q(X + 1) :- n(X), X < 3.", "2"),
        (".decl n(value: size) n(1). n('many). q(X) :- n(X), X != 'many, !age(_, X).", "1"),
        ("status(\"cy\", 'new). q(U) :- status(U, 'new).", "\"cy\""),
        (".decl v(x: any) v(X) :- age(_, X) ; status(_, X). q(X) :- v(X), X > 10.", "30"),
        // The loaded facts may lack what a rule tests for.
        (".decl e(term: tree) e('x). q(X) :- e(f(X)). q(X + 1) :- e(X), numbero(X).", ""),
        (".decl e(term: tree) e(f(1)). q(1) :- e('leaf). q(X) :- e(f(X)), X < 2.", "1"),
        (".decl empty(value: any) q(X) :- empty(X), X < 3, status(X, _).", ""),
    ] {
        assert_eq!(
            evaluate_rules(rules).as_deref().map_err(ToString::to_string),
            Ok(expected),
            "{rules}"
        );
    }
}

#[test]
fn a_type_is_final_only_at_the_fixpoint() {
    let rules = ".decl a(value: any) .decl b(value: any)
        a('start). a(X) :- b(X), X < 2. b(1) :- a(_). b(X) :- a(X). q(X) :- a(X), X < 5.";
    assert_eq!(
        format_rows(
            Plan::new,
            &format!(".decl q(value: any) {rules}"),
            &kanren::facts::EmptyInputs
        )
        .unwrap(),
        "1"
    );
}
