//! Proofs and failed attempts as users read them.

use itertools::Itertools;
use kanren::fixpoint::{Evaluator, Plan};
use kanren::proof::{why, why_not};
use kanren::{Result, Term, Var};

use crate::{get_message, load_program};

const RULES: &str =
    ".decl e(P: node, Q: node) .decl lit(K: key, P: node) .decl out(K: key, P: node)
lit('a, 0). lit('b, 0). out('b, 3).
.decl on(K: key, P: node)
/// start: it is on where it is lit.
on(K, P) :- lit(K, P).
/// carry: it stays on until it is put out.
on(K, Q) :- on(K, P), e(P, Q), !out(K, Q).
.decl q(K: key, P: node)
/// twice: a key that is never put out.
q(K, P) :- on(K, P), !out(K, _), on(K, P), P > 0.
/// late: a key that is on far away.
q('z, P) :- on(_, P), P > 100000.
";

/// The proof of a row on a path of this length, or else why there is none.
fn explain_row(length: u32, relation: &str, row: &[Term]) -> Result<String> {
    let edges = (0..length).map(|node| format!("e({node}, {}).", node + 1)).join(" ");
    let (program, q) = load_program(&format!("{RULES}{edges}"))?;
    let mut evaluator = Evaluator::new(&Plan::complete(&program, &[q])?);
    let (tables, relation) = (&mut evaluator.start_empty(), program.lookup(relation).unwrap());
    let report = why_not(tables, relation, row)?;
    if report.holds && row.iter().all(Term::is_ground) {
        return Ok(why(tables, relation, row)?.unwrap().render(&program));
    }
    Ok(report.render(&program))
}

#[test]
fn a_long_run_of_edges_is_folded_and_a_repeated_step_is_not_proved_again() {
    insta::assert_snapshot!(explain_row(20_000, "q", &[Term::symbol("a"), 20_000.into()]).unwrap());
}

#[test]
fn a_short_run_is_shown_whole() {
    insta::assert_snapshot!(explain_row(5, "on", &[Term::symbol("b"), 2.into()]).unwrap());
}

#[test]
fn each_rule_shows_where_it_fails() {
    let (b, any) = (Term::symbol("b"), Term::from(Var(0)));
    let queries = [
        ("on", [b.clone(), 3.into()]),
        ("q", [b.clone(), 2.into()]),
        ("q", [b.clone(), any.clone()]),
        ("q", [Term::symbol("z"), any.clone()]),
        ("q", [any, 5.into()]),
        ("lit", [b, 1.into()]),
    ];
    let reports = queries.map(|(relation, row)| explain_row(5, relation, &row).unwrap());
    insta::assert_snapshot!(reports.join("\n"));
}

#[test]
fn a_rule_that_searches_has_proofs_and_failures() {
    let text = ".decl l(L: t) l([1, 2]). .decl n(X: t) n(2). n(3). .decl q(X: t)
        /// both: in a list, and a number.
        q(X) :- l(L), membero(X, L), n(X).";
    let (program, q) = load_program(text).unwrap();
    let mut evaluator = Evaluator::new(&Plan::complete(&program, &[q]).unwrap());
    let tables = &mut evaluator.start_empty();
    let proof = why(tables, q, &[2.into()]).unwrap().unwrap().render(&program);
    assert_eq!(proof, "q(2)  by both\n  l([1, 2])  given\n  n(2)  given\n");
    for (number, failed) in [(1, "n(1)"), (3, "membero(3, [1, 2])")] {
        let report = why_not(tables, q, &[number.into()]).unwrap().render(&program);
        assert!(report.ends_with(&format!("fails  {failed}\n")), "{report}");
    }
}

#[test]
fn an_invalid_row_or_plan_is_rejected() {
    let get_error = |row: &[Term]| get_message(explain_row(1, "q", row).unwrap_err());
    assert_eq!(get_error(&[1.into()]), "a row of `q` has 2 values");
    let expected = "each column of the row needs a whole value or a variable of its own";
    assert_eq!(get_error(&[Var(0).into(), Var(0).into()]), expected);
    assert_eq!(get_error(&[Term::list([Var(0).into()]), 1.into()]), expected);

    let (program, q) = load_program(RULES).unwrap();
    let mut evaluator = Evaluator::new(&Plan::new(&program, &[q]).unwrap());
    let directed = why(&mut evaluator.start_empty(), q, &[1.into(), 1.into()]);
    assert_eq!(get_message(directed.unwrap_err()), "a proof needs the tables of a complete plan");
}
