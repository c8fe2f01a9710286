//! What declared rules mean, beyond the joins that the random tests cover.

use itertools::Itertools;
use kanren::facts::{Facts, TermId};
use kanren::fixpoint::{Evaluator, Plan};
use kanren::{Term, Var};

use crate::{evaluate_text, format_rows, get_message, load_program};

const NUMBERS: &str =
    ".decl n(X: number) n(-2). n(0). n(3). n(6). n(5000000). .decl q(X: number)\n";
const TERMS: &str = r#".decl t(X: term) .decl q(X: term)
    t(1). t("s"). t('a). t([1, 2]). t(f('a, g(1))). t(f('b, 'b)). t(g(1)). "#;

#[track_caller]
fn assert_results(facts: &str, cases: &[(&str, &str)]) {
    for (rules, expected) in cases {
        assert_eq!(evaluate_text(&format!("{facts}{rules}")), *expected, "{rules}");
    }
}

#[test]
fn arithmetic_runs_in_every_direction() {
    assert_results(
        NUMBERS,
        &[
            ("q(Y) :- n(X), Y == X + 1.", "-1; 1; 4; 5000001; 7"),
            ("q(Y) :- n(X), X == Y + 1.", "-1; -3; 2; 4999999; 5"),
            ("q(Y) :- n(X), X == 1 - Y.", "-2; -4999999; -5; 1; 3"),
            ("q(Y) :- n(X), X == Y * 3.", "0; 1; 2"),
            ("q(X) :- n(X), n(Y), Y == X + X.", "0; 3"),
            ("q(X) :- n(X), n(Y), 0 == X * Y, Y < 0.", "0"),
            ("q(X) :- n(X), 0 < X, X <= 6.", "3; 6"),
            ("q(Y) :- n(X), Y == X + 3, !n(Y).", "1; 5000003; 9"),
            ("q(0). q(Y) :- q(X), X < 3, Y == X + 1.", "0; 1; 2; 3"),
        ],
    );
}

#[test]
fn only_integers_take_part_in_arithmetic() {
    assert_results(TERMS, &[("q(Y) :- t(X), Y == X + 1.", "2"), ("q(X) :- t(X), X < 2.", "1")]);
}

#[test]
fn overflow_is_an_error_unless_the_row_fails_anyway() {
    assert_results(
        NUMBERS,
        &[
            (
                "q(Y) :- n(X), X == 3, Y == X * 9223372036854775807.",
                "3 * 9223372036854775807 does not fit in 64 bits",
            ),
            ("q(Y) :- n(X), Y == X * 9000000000000, X < 1.", "-18000000000000; 0"),
            ("q(Y) :- n(X), X == X * Y.", "every integer times 0 is 0, so there is no end of rows"),
        ],
    );
}

#[test]
fn compounds_are_constructed_and_destructured() {
    assert_results(
        TERMS,
        &[
            ("q(Y) :- t(f(_, Y)).", "'b; g(1)"),
            ("q(X) :- t(f(X, X)).", "'b"),
            ("q(X) :- t(f(X, Y)), t(Y).", "'a"),
            ("q([Y, X]) :- t([X, Y]).", "[2, 1]"),
            ("q(X) :- t(X), t(g(X)).", "1"),
            ("q(X) :- t(X), symbolo(X), !t(f(X, _)).", ""),
            ("q(X) :- t(f(X, _)), !t(f(X, X)).", "'a"),
            ("q(Z) :- t(X), X == g(Y), Z == h(Y).", "h(1)"),
            ("q(X) :- t(X), f(X, 1) == f(Y, Y).", "1"),
            ("q(X) :- t(X), f(X) == g(X).", ""),
            ("q(X) :- t(g(X)), X == Y, Y == X, X == X.", "1"),
            ("q(X) :- t(X), (numbero(X) ; stringo(X)).", "\"s\"; 1"),
            ("q(X) :- t(X), absento(1, X), X =/= \"s\".", "'a; f('b, 'b)"),
        ],
    );
}

#[test]
fn rules_call_searched_relations() {
    assert_results(
        TERMS,
        &[
            ("q(X) :- t(L), membero(X, L).", "1; 2"),
            ("q(X) :- t(L), appendo(X, _, L), X =/= [].", "[1, 2]; [1]"),
            ("q(X) :- t(X), membero(X, [1, 1, 'z]).", "1"),
            ("q(X) :- membero(X, [1, 7]), !t(X).", "7"),
            ("q([1, 2, 3]). q(X) :- q(L), appendo([_], X, L).", "[1, 2, 3]; [2, 3]; [3]; []"),
            ("inner(x) :- t(g(x)). q(X) :- t(X), inner(X).", "1"),
            ("any(_). q(X) :- any(X).", "the search leaves `X` without a whole value"),
        ],
    );
}

#[test]
fn a_search_reads_whole_tables_and_what_is_written_after_it() {
    let facts = ".decl e(A: n, B: n) e(1, 2). e(2, 3). e(7, 8). .decl p(A: n, B: n)
        p(A, B) :- e(A, B). p(A, C) :- p(A, B), e(B, C). .decl q(A: n)
        nat(0). nat(n + 1) :- nat(n). ";
    assert_results(
        facts,
        &[
            ("s(a) :- p(a, 8). q(B) :- p(1, B). q(A) :- s(A).", "2; 3; 7"),
            ("q(B) :- p(1, B). q(A) :- conda { p(A, 9) -> true ; p(A, 8) }.", "2; 3; 7"),
            ("s(a) :- e(a, _), !p(1, a). q(A) :- s(A).", "1; 7"),
            ("q(C) :- e(A, 2), membero(B, [A, 7]), p(B, C).", "2; 3; 8"),
            ("q(A) :- onceo { membero(A, [2, 7]) }, e(A, _).", "2"),
            ("q(A) :- nat(A), e(A, _).", "1; 2; 7"),
            ("q(1). q(B) :- membero(A, [1, 7]), q(A), e(A, B).", "1; 2"),
            ("s(a) :- a < b, b < a. q(A) :- e(A, _), s(A).", ""),
            ("s(a) :- a < b, b < 5. q(A) :- e(A, _), s(A).", "1; 2"),
            ("q(X) :- e(A, B), X == (A - 9) / B * 10 + A % B.", "-28; -3; -39"),
        ],
    );
}

#[test]
fn a_search_sees_the_rows_of_each_evaluation() {
    let text = ".decl n(A: n) .input n .decl q(A: n) s(a) :- n(a). q(A) :- s(A).";
    let (program, q) = load_program(text).unwrap();
    let mut evaluator = Evaluator::new(&Plan::new(&program, &[q]).unwrap());
    for number in [4, 5] {
        let mut tables = evaluator.start_empty();
        tables.insert(program.lookup("n").unwrap(), &[TermId::from_small(number)]);
        assert_eq!(tables.collect_rows(q).unwrap(), [[Term::from(i64::from(number))]]);
    }
}

#[test]
fn unsafe_and_unstratified_rules_are_rejected() {
    assert_results(
        NUMBERS,
        &[
            ("q(X) :- n(X), !q(X).", "`q` depends on itself through the negation of `q`"),
            (
                ".decl r(X: number) r(X) :- q(X). q(X) :- n(X), !r(X).",
                "`q` depends on itself through the negation of `r`",
            ),
            (
                "s(x) :- q(x). q(X) :- s(X).",
                "`q` depends on itself through the searched relation `s`",
            ),
            ("q(X) :- !n(X).", "`X` is only negated, so it has no end of values"),
            ("q(X) :- X < 3.", "nothing in this rule gives `X` a value"),
            (
                ".decl r(X: number) r(X) :- X < 3. r(X) :- r(X), n(X). q(X) :- n(X), r(X).",
                "nothing in this rule gives `X` a value",
            ),
        ],
    );
}

#[test]
fn long_rules_and_long_programs_run() {
    let calls = (0..3000).map(|index| format!("e(X{index}, X{})", index + 1)).join(", ");
    let long_rule = format!(".decl e(A: n, B: n) e(1, 1). .decl q(A: n) q(X0) :- {calls}.");
    assert_eq!(evaluate_text(&long_rule), "1");

    let mut chain =
        (1..1000).map(|index| format!(".decl r{index}(A: n) r{index}(A) :- r{}(A).", index - 1));
    let ends = ".decl r0(A: n) r0(7). .decl q(A: n) q(A) :- r999(A).";
    assert_eq!(evaluate_text(&format!("{ends} {}", chain.join(" "))), "7");

    let mut layers = (1..300).map(|index| {
        format!(
            ".decl r{index}(A: n) r{index}(A) :- s{index}(A), s{index}(A). s{index}(a) :- r{}(a).",
            index - 1
        )
    });
    assert_eq!(evaluate_text(&format!("{} {}", ends.replace("999", "299"), layers.join(" "))), "7");

    let recursive_calls = vec!["q(X)"; 20].join(", ");
    let counting =
        format!(".decl q(X: number) q(0). q(Y) :- {recursive_calls}, X < 2, Y == X + 1.");
    assert_eq!(evaluate_text(&counting), "0; 1; 2");
}

#[test]
fn rules_beyond_the_documented_limits_are_rejected() {
    let choices = vec!["(n(X) ; X == 1)"; 14].join(", ");
    let many = format!("q(X) :- n(X), {choices}.");
    assert_results(NUMBERS, &[(&many, "this rule has more than 10000 alternatives")]);
    let one_choice = (0..=10_000).map(|number| format!("X == {number}")).join(" ; ");
    assert_results(
        NUMBERS,
        &[(&format!(".decl r(X: number) r(X) :- {one_choice}. q(X) :- r(X), 9999 < X."), "10000")],
    );
    let wide =
        |width| format!(".decl q({})", (0..width).map(|index| format!("C{index}: n")).join(", "));
    assert_eq!(evaluate_text(&wide(64)), "");
    assert_eq!(evaluate_text(&wide(65)), "`q` has more than 64 columns");
    let doubling = ".decl q(X: t) q(0). q(f(X, X)) :- q(X).";
    assert_eq!(evaluate_text(doubling), "a rule built a term of more than 10000000 parts");
}

#[test]
fn an_input_takes_rows_from_its_source_its_facts_and_its_rules() {
    let text = ".decl q(A: n, B: n) .input q q(1, 2). q(A, C) :- q(A, B), q(B, C).";
    let mut facts = Facts::new();
    facts.insert("q", vec![2.into(), Term::list([Term::string("x")])]);
    assert_eq!(format_rows(Plan::new, text, &facts).unwrap(), r#"1 2; 1 ["x"]; 2 ["x"]"#);
}

#[test]
fn invalid_rows_and_missing_inputs_are_errors() {
    let get_error = |row: Option<Vec<Term>>| {
        let mut facts = Facts::new();
        row.into_iter().for_each(|row| facts.insert("q", row));
        get_message(format_rows(Plan::new, ".decl q(A: n) .input q", &facts).unwrap_err())
    };
    assert_eq!(get_error(None), "the input `q` has no rows");
    assert_eq!(get_error(Some(vec![])), "a row given for `q` has 0 cells, not 1");
    assert_eq!(get_error(Some(vec![Var(0).into()])), "a row given for `q` holds a variable");
}

#[test]
fn a_goal_directed_plan_reads_only_its_roots() {
    let (program, q) = load_program(&format!("{NUMBERS}q(X) :- n(X).")).unwrap();
    let mut evaluator = Evaluator::new(&Plan::new(&program, &[q]).unwrap());
    let mut tables = evaluator.start_empty();
    tables.insert(q, &[TermId::from_small(9)]);
    assert_eq!(tables.count_rows(q).unwrap(), 6);
    assert!(tables.contains(q, &[3.into()]).unwrap() && !tables.contains(q, &[]).unwrap());
    let message = get_message(tables.has_rows(program.lookup("n").unwrap()).unwrap_err());
    assert_eq!(message, "the plan was not made to give that relation");
}
