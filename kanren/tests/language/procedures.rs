//! Scheme's goals, `lambda`s and functions as values. The expected answers and their order are
//! those of faster-miniKanren.

use kanren::read::{Embedded, Item};
use kanren::{Program, Source};

use crate::scheme::run_scheme;
use crate::{collect_answers, format_load_errors, load_program};

const DEFINITIONS: &str = "
    (defrel (anyo g) (conde (g) ((anyo g))))
    (define alwayso (anyo succeed))
    (define nevero (anyo fail))
    (define any anyo)
    (define (twice g) (fresh () (anyo g) g))
    (defrel (bito x) (conde ((== x 0)) ((== x 1))))
    (define everyo
      (lambda (r l)
        (conde ((== l '())) ((fresh (a d) (== l (cons a d)) (r a) (everyo r d))))))
    (defrel (both r s l) (everyo (lambda (x) (fresh () (r x) (s x))) l))
    (define (node l r) `(node ,l ,r))
    (define (leaf) 'leaf)
    (define (fork x) (node x x))
    (define small (fork (leaf)))";

fn assert_cases(cases: &[(&str, &str)]) {
    for (query, expected) in cases {
        assert_eq!(run_scheme(&format!("{DEFINITIONS} {query}")), [*expected], "{query}");
    }
}

#[test]
fn goals_are_passed_to_relations() {
    assert_cases(&[
        ("(run 7 (q) (anyo (conde ((== q 1)) ((== q 2)) ((== q 3)))))", "1 2 3 1 2 3 1"),
        ("(run 3 (q) (conde (nevero) ((== q 1) alwayso) ((== q 2))))", "2 1 1"),
        ("(run 6 (q) (twice (bito q)))", "0 1 0 1 0 1"),
        ("(run 4 (q) (any (bito q)))", "0 1 0 1"),
        (
            "(run* (x y) (let ((g (fresh (v) (bito v) (== x y)))) (fresh () (== x 2) g g)))",
            "(2 2) (2 2) (2 2) (2 2)",
        ),
    ]);
}

#[test]
fn relations_and_lambdas_are_passed_as_closures() {
    assert_cases(&[
        ("(run 6 (q) (everyo bito q))", "() (0) (1) (0 0) (1 0) (0 1)"),
        ("(run 2 (q) (everyo symbolo q))", "() ((_.0) (sym _.0))"),
        ("(run 5 (q) (everyo (lambda (l) (everyo bito l)) q))", "() (()) (() ()) ((0)) ((1))"),
        ("(run 4 (q) (both bito numbero q))", "() (0) (1) (0 0)"),
        ("(run* (l) (everyo (lambda (r) (== r l)) '(1 1)))", "1"),
        ("(let ((n 5)) (define (with r x) (r n x)) (let ((n 6)) (run* (q) (with == q))))", "5"),
    ]);
}

#[test]
fn local_relations_may_be_recursive() {
    let reverse = "
        (run 3 (l out)
          (let loop ((l l) (done '()))
            (conde
              ((== l '()) (== done out))
              ((fresh (a d) (== l (cons a d)) (loop d (cons a done)))))))";
    let parity = "
        (run 3 (q)
          (letrec ((even (lambda (n) (conde ((== n 'z)) ((fresh (m) (== n `(,m)) (odd m))))))
                   (odd (lambda (n) (fresh (m) (== n `(,m)) (even m)))))
            (odd q)))";
    assert_cases(&[
        (reverse, "(() ()) ((_.0) (_.0)) ((_.0 _.1) (_.1 _.0))"),
        (parity, "(z) (((z))) (((((z)))))"),
        ("(run 2 (q) (anyo (let loop ((x q)) (== x 1))))", "1 1"),
    ]);
}

#[test]
fn functions_build_terms() {
    assert_cases(&[
        ("(run* (q) (fresh (l) (== small (node l q))))", "leaf"),
        ("(run* (q) (fresh (l) (== q (fork (fork l)))))", "(node (node _.0 _.0) (node _.0 _.0))"),
        ("(run* (q) (let ((wrap (lambda (v) (list 'w v)))) (membero q (wrap 1))))", "w 1"),
    ]);
}

#[test]
fn a_redefinition_updates_inlined_copies() {
    let text = "
        (define (tag x) (list 'old x)) (defrel (call r x) (r x)) (defrel (one x) (== x (tag 1)))
        (defrel (top x) (call one x))
        (run* (q) (top q))
        (define (tag x) (list 'new x)) (defrel (call r x) (conde ((r x)) ((r x))))
        (run* (q) (top q))";
    assert_eq!(run_scheme(text), ["(old 1)", "(new 1) (new 1)"]);
}

#[test]
fn a_redefinition_in_a_later_entry_updates_inlined_copies() {
    let mut program = Program::standard();
    let mut enter_and_ask = |text| {
        program.enter(&Source::new("<input>", text), &Embedded(&[])).unwrap();
        collect_answers(&program, "top(q)")
    };
    let definitions = "(define limit 1) (define (tag x) (list 'old x)) (defrel (call r x) (r x))
        (defrel (one x) (== x (tag limit))) (defrel (top x) (call one x))";
    assert_eq!(enter_and_ask(definitions), ["q = ['old, 1]"]);
    assert_eq!(enter_and_ask("(define limit 2)"), ["q = ['old, 2]"]);
    assert_eq!(enter_and_ask("(define (tag x) (list 'new x))"), ["q = ['new, 2]"]);
    assert_eq!(enter_and_ask("top(0) :- true."), ["q = 0", "q = ['new, 2]"]);
    let twice = "(defrel (call r x) (conde ((r x)) ((r x))))";
    assert_eq!(enter_and_ask(twice), ["q = 0", "q = ['new, 2]", "q = ['new, 2]"]);
    assert_eq!(enter_and_ask("(define limit 3)"), ["q = 0", "q = ['new, 3]", "q = ['new, 3]"]);
}

#[test]
fn a_different_definition_of_a_built_in_procedure_is_not_ignored() {
    let peano = "(define (build-num n) (if (zero? n) 'z (list 's (build-num (- n 1)))))";
    for text in [peano, "(define (onceo g) g)"] {
        assert!(format_load_errors("a.scm", &[text]).contains("is built in"), "{text}");
    }
    let usual = "(define (onceo g) (condu (g))) (run* (q) (onceo (conde ((== q 1)) ((== q 2)))))";
    assert_eq!(run_scheme(usual), ["1"]);
}

#[test]
fn procedures_persist_across_entries_and_their_specializations_are_saved() {
    let mut program = Program::standard();
    let mut enter = |text| program.enter(&Source::new("<input>", text), &Embedded(&[])).unwrap();
    for definition in [
        "(defrel (both r x y) (r x) (r y))",
        "(define (pair x) (list x x))",
        "(defrel (again r x) (both r x x))",
        "(defrel (twin x y) (again (lambda (v) (== v (pair y))) x))",
    ] {
        assert!(matches!(enter(definition)[..], [Item::Changed(_)]), "{definition}");
    }
    assert_eq!(collect_answers(&program, "twin(x, 1)"), ["x = [1, 1]"]);
    let saved = program.format_file(&program.find_changed_since(&Program::standard())).to_string();
    assert_eq!(collect_answers(&load_program(&saved), "twin(x, 1)"), ["x = [1, 1]"]);
    assert_eq!(program.find_unprintable().count(), 3);
    let error = program.query("(run* (q) (again symbolo q))").unwrap_err().to_string();
    assert!(error.contains("Program::enter"), "{error}");
}

#[test]
fn exponential_inlining_and_specialization_are_rejected() {
    let repeat_levels = |level: fn(usize) -> String| (1..40).map(level).collect::<String>();
    let functions = repeat_levels(|n| format!("(define (f{n} x) (cons (f{0} x) (f{0} x)))", n - 1));
    let text = format!("(define (f0 x) `({})) {functions}", "1 ".repeat(5000));
    let error = format_load_errors("a.scm", &[&format!("{text} (run* (q) (== q (f30 1)))")]);
    assert!(error.contains("expand to more than"), "{error}");
    let relations =
        repeat_levels(|n| format!("(defrel (r{n} g) (r{0} (conj g)) (r{0} (disj g)))", n - 1));
    let error = format_load_errors(
        "a.scm",
        &[&format!("(defrel (r0 g) g) {relations} (run* (q) (r39 fail))")],
    );
    assert!(error.contains("more than 1000 local procedures"), "{error}");
}
