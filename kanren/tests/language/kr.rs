//! Reading `.kr` text.

use insta::assert_snapshot;
use itertools::Itertools;
use kanren::ir::Goal;
use kanren::read::{self, Embedded, Item, TokenClass};
use kanren::{Program, Source, Term};

use crate::{collect_answers, format_load_errors, load_program};

/// The answers to `query`, after loading `files` in order.
fn load_and_ask(files: &[&str], query: &str) -> Vec<String> {
    let sources = files.iter().map(|text| Source::new("file.kr", *text)).collect_vec();
    let mut program = Program::standard();
    program.load_all(&sources, &Embedded(&[])).unwrap();
    collect_answers(&program, query)
}

#[test]
fn forward_references_resolve() {
    let text = "even(0). even(s(n)) :- odd(n). odd(s(n)) :- even(n).";
    assert_eq!(load_and_ask(&[text], "odd(s(s(s(0))))").len(), 1);
    assert_eq!(load_and_ask(&["a(x) :- b(x).", "b(1)."], "a(x)"), ["x = 1"]);
}

#[test]
fn shadowing_a_standard_relation_leaves_its_callers_unchanged() {
    let text = "appendo('mine).";
    assert_eq!(load_and_ask(&[text], "appendo(x)"), ["x = 'mine"]);
    assert_eq!(load_and_ask(&[text], "prefixo(x, [1])"), ["x = [1]", "x = []"]);
    assert_eq!(load_and_ask(&["symbolo(1)."], "symbolo(x)"), ["x = 1"]);
}

#[test]
fn an_input_takes_rows_from_other_files() {
    let rules = ".decl e(a: number) .input e  .decl p(a: number)  p(X) :- e(X).";
    let facts = "e(1). e(2).";
    assert_eq!(load_and_ask(&[rules, facts], "p(x)"), ["x = 1", "x = 2"]);
    assert_eq!(load_and_ask(&[facts, rules], "p(x)"), ["x = 1", "x = 2"]);
    assert_eq!(
        load_and_ask(&[rules, facts, ".decl e(a: number) e(3)."], "p(x)"),
        ["x = 1", "x = 2"]
    );
    assert_eq!(load_and_ask(&[rules, facts, "p(3)."], "p(x)"), ["x = 1", "x = 2", "x = 3"]);
}

#[test]
fn souffle_forms_are_read() {
    let program = load_program(
        r#"
        .type node <: id
        .type id = number
        .type name
        .decl edge(from:node, to:node) btree
        .input edge(IO=file, filename="edge.facts")
        .decl sink(n: node). /* a dot,
            by habit */
        .output sink()
        edge(1, 2). edge(2, 3).
        sink(?n + 10) :- edge(_, ?n), !edge(?n, _), ?n != 0, ?n = ?n.
        "#,
    );
    let edge = &program[program.lookup("edge").unwrap()];
    assert_eq!(edge.declaration().unwrap().columns[0].sort, "number");
    assert_eq!(collect_answers(&program, "sink(n)"), ["n = 13"]);
}

#[test]
fn arithmetic_has_the_usual_precedence() {
    for (expression, value) in [
        ("1 + 2 * 3", 7),
        ("(1 + 2) * 3", 9),
        ("10 - 3 - 2", 5),
        ("2 * 3 - -4", 10),
        ("-(2 + 3) * 2 + 1", -9),
        ("7-1", 6),
        ("-9223372036854775808 + 0", i64::MIN),
    ] {
        for query in [
            format!("x == {expression}"),
            format!("{expression} == x"),
            format!("[x] == [{expression}]"),
        ] {
            assert_eq!(load_and_ask(&[], &query), [format!("x = {value}")], "{query}");
        }
    }
    assert_eq!(load_and_ask(&[], "x + 1 == 2 * 3, (x + 1) * 2 > 11, x >= 5, x <= 5"), ["x = 5"]);
}

#[test]
fn committed_choice_takes_the_first_arm_whose_test_holds() {
    let arms = "{ fail -> x == 0 ; membero(y, [1, 2]) -> x == y ; x == 3 }";
    assert_eq!(load_and_ask(&[], &format!("run* (x) conda {arms}")), ["x = 1", "x = 2"]);
    assert_eq!(load_and_ask(&[], &format!("run* (x) condu {arms}")), ["x = 1"]);
    assert_eq!(load_and_ask(&[], "onceo { x == 1 ; x == 2 }"), ["x = 1"]);
}

#[test]
fn fresh_shadows_a_variable_within_its_block() {
    assert_eq!(load_and_ask(&[], "x == 1, fresh (x, y) { x == 2 }, _z == x"), ["x = 1"]);
}

#[test]
fn constants_round_trip_through_the_printer() {
    let text = r#"['tea, 'two-words, '"a b", "é\n\"\\", -1, #t, #f, f(), g([[] | 2])]"#;
    assert_eq!(read::parse_term(text).unwrap().to_string(), text);
    assert_eq!(read::parse_term(r#""\u{41}\t""#).unwrap(), Term::string("A\t"));
}

#[test]
fn doc_comments_name_rules() {
    let program = load_program("/// What p is,\n/// in: full.\np(1).\n/// two: the second.\np(2).");
    let p = &program[program.lookup("p").unwrap()];
    assert_eq!(p.doc.as_deref(), Some("What p is, in: full."));
    let rules = p.clauses.iter().map(|clause| clause.name.as_deref()).collect_vec();
    assert_eq!(rules, [None, Some("two")]);
    assert_eq!(p.clauses[1].doc.as_deref(), Some("the second."));
}

#[test]
fn a_file_that_is_included_twice_is_read_once() {
    let files = Embedded(&[
        ("main", r#".include "a" .include "b" p(3)."#),
        ("a", r#".include "b" p(2)."#),
        ("b", "p(1)."),
    ]);
    let mut program = Program::empty();
    program.load(&files.get("main").unwrap(), &files).unwrap();
    assert_eq!(collect_answers(&program, "p(x)"), ["x = 1", "x = 2", "x = 3"]);
}

#[test]
fn a_failed_load_changes_nothing() {
    let mut program = load_program(".decl e(a: number) .input e  e(1).");
    assert!(program.load_text("e(2). appendo(1). p(x) :- missing(x).").is_err());
    assert_eq!(collect_answers(&program, "e(x), appendo([], [], y)"), ["x = 1, y = []"]);
    assert_eq!(program.lookup("p"), None);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for newline in ["\r\n", "\r", "\n\n"] {
        let text = "\u{feff}// one\n.decl p(a: symbol)\np(\"é\"). // two\np(\"b\")."
            .replace('\n', newline);
        assert_eq!(load_and_ask(&[&text], "p(x)"), [r#"x = "b""#, r#"x = "é""#]);
    }
}

#[test]
fn entries_at_the_prompt_change_relations_in_place() {
    let mut program = Program::standard();
    let mut enter = |text: &str| {
        let source = Source::new("<input>", text.trim_start_matches(":add"));
        let items = match text.strip_prefix(":drop ") {
            Some(name) => vec![Item::Changed(program.drop_by_name(name).unwrap())],
            None if text.starts_with(":add") => program.add_clauses(&source).unwrap(),
            None => program.enter(&source, &Embedded(&[])).unwrap(),
        };
        let [Item::Changed(change), ..] = &items[..] else { panic!("{items:?}") };
        let result =
            program.query("top(x)").map(|_| collect_answers(&program, "top(x)").join("; "));
        format!("{change} -> {}", result.unwrap_or("error".into()))
    };
    assert_eq!(enter("top(x) :- low(x)"), "defined top -> error");
    assert_eq!(enter(":add low(1)"), "defined low -> x = 1");
    let added = enter("/// two: a rule.\nlow(x) :- x == 2.");
    assert_eq!(added, "added 1 clause to low, which now has 2 -> x = 1; x = 2");
    assert_eq!(enter(":drop two"), "dropped rule two of low -> x = 1");
    assert_eq!(enter(":drop low"), "dropped low -> error");
    assert_eq!(enter("(defrel (low x) (== x 3))"), "defined low -> x = 3");
    assert_eq!(enter("(defrel (low x) (== x 4))"), "redefined low -> x = 4");
}

#[test]
fn an_entry_is_incomplete_only_if_another_line_can_complete_it() {
    for text in ["p(x", "p(x),", "p(x) ; // or", "p(x) :-", "/// rule: text", "/* a", "(run 1 (q)"]
    {
        assert!(read::is_incomplete(text), "{text}");
    }
    for text in ["", "p(x)", "p(\"(\")", "p(x))(", "p(\"a", "// (", "(run 1 (q) (== q \"(\")) ;"] {
        assert!(!read::is_incomplete(text), "{text}");
    }
}

#[test]
fn highlighting_classifies_each_token() {
    use TokenClass::*;
    let classify =
        |text| read::classify_tokens(text).into_iter().map(|(_, class)| class).collect_vec();
    let kr =
        [Keyword, Constant, Relation, Open, Variable, Punctuation, String, Close, Invalid, Comment];
    assert_eq!(classify("run 1 p(x, \"s\") @ // c"), kr);
    let scheme = [Open, Keyword, Open, Relation, Variable, Punctuation, Constant, Close, Comment];
    assert_eq!(classify("(defrel (p x 'a) ; c"), scheme);
}

#[test]
fn terms_may_be_a_million_long_or_deep() {
    const SIZE: usize = 1_000_000;
    let count_tokens = |text: String| read::parse_term(&text).unwrap().as_ref().tokens().len();
    assert_eq!(count_tokens(format!("[{}1]", "1,".repeat(SIZE - 1))), 2 * SIZE + 1);
    assert_eq!(
        count_tokens(format!("{}1{}", "f([".repeat(SIZE / 2), "])".repeat(SIZE / 2))),
        3 * SIZE / 2 + 1
    );
}

#[test]
fn goals_may_nest_up_to_the_limit() {
    fn measure_depth(goals: &[Goal]) -> usize {
        let inner = goals.iter().flat_map(Goal::get_conjunctions);
        inner.map(|goals| 1 + measure_depth(goals)).max().unwrap_or(0)
    }
    let build_nested = |n| format!("{}x == 1{}", "fresh () { fail ; ".repeat(n), " }".repeat(n));
    assert!(
        measure_depth(&Program::empty().query(&build_nested(99)).unwrap().body) <= Goal::MAX_DEPTH
    );
    assert_eq!(load_and_ask(&[], &build_nested(99)), ["x = 1"]);
    let error = Program::empty().query(&build_nested(100_000)).unwrap_err().to_string();
    assert!(error.starts_with("error: goals are nested more than 99 deep"), "{error}");
}

#[test]
fn errors_report_their_span_and_cause() {
    let messages = format_load_errors(
        "file.kr",
        &[
            "likes(alice, tea).",
            "p(x) :- apendo(x, x, x).",
            "p(x) :- appendo(x, x).",
            "p(1).\np(1, 2).",
            "p(x) :- symbolo(x, x).",
            "p(1)\np(2).",
            "p(x) :- x == [1, 2.",
            "p(x) :- x",
            "p(x) :- x == ",
            "p(x) :- [x].",
            "p('tea').",
            "% Prolog",
            "p(X) :- X is 1 + 2.",
            "p(x) :- x == 'a / 2.",
            "p(\"tea).",
            "p(\"\\q\").",
            "/* open",
            "p(1.5).",
            "p(9223372036854775808).",
            "p(x) :- x < 'a.",
            "run* q == 1.",
            "run* (q q) q == 1.",
            "p(x) :- !membero(x, []).",
            ".dec p(a: symbol)",
            ".decl p(a)",
            ".decl p(a: symbol)\n.decl p(a: number)",
            ".decl p(a: symbol, b: symbol) eqrel",
            ".decl p(a: symbol)\n.input p(delimiter=\",\")",
            ".input edge",
            "p(1).\n.output p",
            ".include \"missing.kr\"",
            ".include \"file.kr\"",
            "(run* (q) (== q 1))",
        ],
    );
    assert_snapshot!(messages);
}
