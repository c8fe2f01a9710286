//! Reading `.scm` text.

use insta::assert_snapshot;
use itertools::Itertools;
use kanren::print::Scheme;
use kanren::read::{Embedded, Item, PreparedQuery};
use kanren::search::{Reordering, SearchOrder};
use kanren::{Answer, Options, Program, Source};

use crate::{build_bounded_options, collect_answers, format_load_errors};

const OTHER_FILES: Embedded = Embedded(&[("other.scm", "(defrel (p x) (== x 'other))")]);

fn run_classic(PreparedQuery { program, query, .. }: &PreparedQuery) -> Vec<Answer> {
    let (search, reorder) = (SearchOrder::classic(), Reordering::named("off").unwrap());
    let run = program.run(query, Options { search, reorder, ..build_bounded_options() });
    run.unwrap().try_collect().unwrap()
}

/// The result of each item of the Scheme file `text`.
pub fn run_scheme(text: &str) -> Vec<String> {
    let items = Program::standard().load(&Source::new("file.scm", text), &OTHER_FILES);
    let run_item = |item| match item {
        Item::Query(task) => run_classic(&task).iter().map(Scheme).join(" "),
        Item::Test(test) => {
            format!("{}: {}", test.title, test.matches_answers(&run_classic(&test.prepared)))
        }
        Item::UnreadableTest(error) => error.to_string().lines().next().unwrap().into(),
        Item::Print(text) => text,
        other => panic!("{other:?}"),
    };
    items.unwrap_or_else(|error| panic!("{error}")).into_iter().map(run_item).collect()
}

#[test]
fn expressions_build_the_terms_that_scheme_would() {
    for (expression, term) in [
        ("'(a . (b [c] . d))", "(a b (c) . d)"),
        ("''(null? -> 1+ -5 +5 #true \"a\\n\")", "(quote (null? -> \\x31;+ -5 5 #t \"a\\n\"))"),
        ("`(1 ,(cons 2 (list 3)) . ,(cons* 4 5 6))", "(1 (2 3) 4 5 . 6)"),
        ("`(,@(list 1 2) 3 ,@'() ,@x)", "(1 2 3 . _.0)"),
        ("`(a `(b ,(c ,x)))", "(a (quasiquote (b (unquote (c _.0)))))"),
        ("'(a #;(b c) #; #; d e #| f #| g |# |# h)", "(a h)"),
        ("(list (build-num 0) (build-num 6))", "(() (0 1 1))"),
        ("(list (+) (+ 2 2) (- 1) (- 9 2 3) (build-num (* 2 3)))", "(0 4 -1 4 (0 1 1))"),
        ("(let ((x 1) (y x)) (let* ((x 2) (z x)) (list x y z)))", "(2 _.0 2)"),
    ] {
        let text = format!("(run* (q) (fresh (x) (== q {expression})))");
        assert_eq!(run_scheme(&text), [term], "{expression}");
    }
    assert_eq!(run_scheme("(run* (q) (== '|a b| 'a\\x20;b))"), ["_.0"]);
}

#[test]
fn relations_are_defined_in_each_usual_way() {
    let text = "
        #lang racket
        (require minikanren) (load \"lib/mk.scm\")
        (define a (lambda (x) (== x 1)))
        (define (b x) (fresh () (a x) succeed))
        (defrel (c x) (b x) (=/= x 2))
        (defmatche (d x) ((1)) ((2)))
        (define e (lambdae (x) ((,y) (c y))))
        (define twice (conde (succeed) (fail) (else)))
        (run* (q) (d q) (e q) twice)
        (run 1 q (d q))
        (run #f (x y) (a x) (a y))";
    assert_eq!(run_scheme(text), ["1 1", "1", "(1 1)"]);
}

#[test]
fn top_level_names_are_late_bound() {
    let text = "
        (defrel (top x) (conde ((p x)) ((== x value)) ((membero x '(standard)))))
        (defrel (p x) (== x 'first))
        (define value 1)
        (run* (q) (top q))
        (load \"other.scm\")
        (define value 2)
        (defrel (membero x xs) (== x 'own))
        (run* (q) (top q))
        (let ((value 3)) (defrel (p x) (== x value)) (run* (q) (p q)) (run 2 (q) (top q)))
        (run* (q) (p q))";
    assert_eq!(run_scheme(text), ["first 1 standard", "other 2 own", "3", "other 2", "other"]);
}

#[test]
fn a_redefinition_may_change_the_arity() {
    let text = "(defrel (p x) (== x 1)) (defrel (old x) (p x)) (run* (q) (old q))
                (defrel (p x y) (== x y)) (run* (q) (p q 2))";
    assert_eq!(run_scheme(text), ["1", "2"]);
}

#[test]
fn matche_binds_the_variables_of_its_patterns() {
    let text = "
        (defrel (app l s out)
          (matche (l out)
            ((() ,out) (== s out))
            (((,a . ,d) (,a . ,rest)) (app d s rest))))
        (run* (x y) (app x y '(1 2)))
        (run* (q) (matche q ((,?? ,?? ,(? numbero n) ,n))))";
    let expected = ["(() (1 2)) ((1) (2)) ((1 2) ())", "((_.0 _.1 _.2 _.2) (num _.2))"];
    assert_eq!(run_scheme(text), expected);
}

#[test]
fn committed_choice_commits_on_the_first_goal_of_a_clause() {
    let clauses = "(fail (== q 0)) ((membero q '(1 2 3)) (=/= q 3)) ((== q 4))";
    let text = format!("(run* (q) (conda {clauses})) (run* (q) (condu {clauses}))");
    assert_eq!(run_scheme(&text), ["1 2", "1"]);
    assert_eq!(run_scheme("(run* (q) (onceo (listo q)))"), ["()"]);
}

#[test]
fn tests_compare_answers_in_order() {
    let text = r#"
        (define-syntax test (syntax-rules () ((_ #'a #\)) 1.5)))
        (printf "~a ~s~%" "a" "b")
        (test "right" (run* (q) (membero q '(1 2))) '(1 2))
        (test 'order (run* (q) (membero q '(1 2))) '(2 1))
        (test "open" (let ((n 1)) (run* (q) (=/= q n))) '((_.0 (=/= ((_.0 1))))))"#;
    assert_eq!(run_scheme(text), ["a \"b\"\n", "right: true", "order: false", "open: true"]);
}

#[test]
fn a_file_ends_at_its_end_marker() {
    let text = "#!/bin/scheme --script\n#!r6rs (run* (q) (== q 1))\n#!eof\n(run* (q) succeed) )";
    assert_eq!(run_scheme(text), ["1"]);
}

#[test]
fn an_invalid_test_does_not_affect_the_others() {
    let text = "(test 'count (length (run* (q) succeed)) 1) (test 'one (run* (q) (== q 1)) '(1))";
    let expected_error = "error: `length` is not supported as the subject of a test";
    assert_eq!(run_scheme(text), [expected_error, "one: true"]);
}

#[test]
fn host_scheme_is_an_error_only_where_it_is_used() {
    let text = "
        (define-syntax unless (syntax-rules () ((_ a b) (if a #f b))))
        (define-syntax swap (syntax-rules () ((_ a b) (b a))))
        (define table (make-vector 3))
        (define (membero x xs) (project (x) (if (member x xs) succeed fail)))
        '(a note)
        (run* (q) (== q 1))";
    assert_eq!(run_scheme(text), ["1"]);
    let mut program = Program::standard();
    program.load(&Source::new("file.scm", text), &OTHER_FILES).unwrap();
    for query in ["membero(1, [1])", "membero(1)", "(run* (q) (membero q '(1)))"] {
        let error = program.query(query).unwrap_err().to_string();
        assert!(
            error.contains("`project` is not supported") && error.contains("file.scm:5"),
            "{error}"
        );
    }
    program.load_text("membero(1, 2).").unwrap();
    assert_eq!(collect_answers(&program, "membero(x, y)"), ["x = 1, y = 2"]);
    assert!(
        program.enter(&Source::new("<input>", "(define t (make-vector 3))"), &OTHER_FILES).is_err()
    );
}

#[test]
fn racket_modules_are_read_once() {
    let text = r#"
        (require rackunit "mk.rkt" (file "other.scm"))
        (module+ test (check-equal? (run* q (p q)) '(other)))
        (defrel (p x) (disj (== x 1) (conj2 (== x 2) succeed)))
        (require "other.scm")
        (define same p)
        (run* q (same q))"#;
    assert_eq!(run_scheme(text), ["file.scm:3: true", "1 2"]);
}

#[test]
fn the_two_syntaxes_call_each_other() {
    let mut program = Program::standard();
    let scheme = Source::new("a.scm", "(defrel (call-back x) (last x))");
    let kr = Source::new("b.kr", "first(x) :- call-back(x). last(1).");
    program.load_all(&[kr, scheme], &OTHER_FILES).unwrap();
    assert_eq!(collect_answers(&program, "first(x)"), ["x = 1"]);
}

#[test]
fn terms_may_be_a_million_long_or_deep() {
    const SIZE: usize = 1_000_000;
    let count_tokens = |term: String| {
        let query = Program::empty().query(&format!("(run* (q) (symbolo {term}))")).unwrap();
        let terms = kanren::ir::Goal::walk(&query.body).flat_map(|goal| goal.terms());
        terms.map(|term| term.as_ref().tokens().len()).sum::<usize>()
    };
    assert_eq!(count_tokens(format!("'({})", "1 ".repeat(SIZE))), 2 * SIZE + 1);
    let third = SIZE / 3;
    assert_eq!(
        count_tokens(format!("{}1{}", "(list `((,".repeat(third), ")))".repeat(third))),
        6 * third + 1
    );
}

#[test]
fn deep_goals_and_exponential_constants_are_rejected() {
    let build_nested = |n| format!("(run* (q) {}succeed{})", "(fresh () ".repeat(n), ")".repeat(n));
    assert_eq!(run_scheme(&build_nested(196)), ["_.0"]);
    assert!(
        format_load_errors("a.scm", &[&build_nested(197)]).contains("nested more than 196 deep")
    );
    let doubling =
        format!("(define x 1) {} (run* (q) (== q x))", "(define x (cons x x))".repeat(64));
    assert!(format_load_errors("a.scm", &[&doubling]).contains("named values expand to more than"));
}

#[test]
fn errors_report_their_span_and_cause() {
    let messages = format_load_errors(
        "file.scm",
        &[
            "(run* (q)\n  (== q 1)",
            "(run* (q) (== q 1)))",
            "(run* (q)\n  (conde [(== q 1))))",
            "(run* (q) (== q \"tea))",
            "(run* (q) (== q '(1 . 2 3)))",
            "(run* (q) (== q tea))",
            "(defrel (p items) (== itmes '()))",
            "(run* (q) (== q ()))",
            "(run* (q) (== q 1.5))",
            "(run* (q) (== q #\\a))",
            "(run* (q) (== 3 (+ q 2)))",
            "(run* (q) (== q (* 9223372036854775807 2)))",
            "(run* (q) (== q (car '(1))))",
            "(run* (q) (== q appendo))",
            "(run* (q) (== q))",
            "(run* (q) (apendo q q q))",
            "(defrel (p x) (appendo x x))",
            "(defrel (p x) (missing x))\n(run* (q) (p q))",
            "(run (q) (== q 1))",
            "(run* (q) (conde (== q 1)))",
            "(run* (q) (project (q) (== q 1)))",
            "(run* (q) (condi ((== q 1)) ((== q 2))))",
            "(defrel (twice g) g g)\n(run* (q) (twice q))",
            "(defrel (p x) (fresh (g) (g x)))",
            "(defrel (same x y) (== x y))\n(run* (q) (same q (== q 1)))",
            "(defrel (each r x) (r x))\n(run* (q) (each (lambda (x y) (== x y)) q))",
            "(defrel (grow g) (conde (g) ((grow (fresh () g g)))))\n(run 1 (q) (grow succeed))",
            "(define (endless x) (list (endless x)))\n(run* (q) (== q (endless 1)))",
            "(run* (q) (letrec ((x 1)) (== q x)))",
            "(define (p x) (== x 1) (== x 2))",
            "(define (peano n)\n  (if (zero? n) 'z (list 's (peano (- n 1)))))\n(run* (q) (peano q))",
            "(define-syntax swap (syntax-rules ()))\n(run* (q) (swap (== q 1)))",
            "(define limit (expt 2 3))\n(defrel (p x) (== x limit))",
            "(load \"missing.scm\")",
            "(load \"file.scm\")",
        ],
    );
    assert_snapshot!(messages);
}

#[test]
fn the_reasoned_schemers_goals_are_read_beside_a_racket_macro() {
    let text = "(define-syntax-rule (same x) x) (run* q (conde (#u) (#s (== q 1))))";
    assert_eq!(run_scheme(text), ["1"]);
}

#[test]
fn names_that_are_invalid_in_kr_are_renamed_when_saved() {
    let save_changes = |text: &str| {
        let mut program = kanren::Program::standard();
        program.load(&kanren::Source::new("a.scm", text), &kanren::read::Embedded(&[])).unwrap();
        program.format_file(&program.find_changed_since(&kanren::Program::standard())).to_string()
    };
    let squares = crate::load_program(&save_changes("(defrel (square x y) (*o x x y))"));
    assert_eq!(crate::collect_answers(&squares, "square([0, 1], y)"), ["y = [0, 0, 1]"]);
    assert_eq!(save_changes("(defrel (p x) (x=f x))"), "p(x) :- x_f(x).\n");
}
