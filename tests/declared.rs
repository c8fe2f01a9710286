//! Declared relations, fact files and proofs.

use crate::runner::{TestDirectory, get_workspace_root};

const PATHS: &str = ".decl edge(P: node, Q: node)
.input edge
.decl reach(P: node, Q: node)
.output reach
/// first: an edge is a path.
reach(P, Q) :- edge(P, Q).
/// step: a path grows by one edge.
reach(P, R) :- reach(P, Q), edge(Q, R).
";

fn create_graph(edges: &str) -> TestDirectory {
    TestDirectory::new().with_file("paths.dl", PATHS).with_file("graph/edge.facts", edges)
}

/// The rules as papers print them: plain comments, no space before a sort, a declaration
/// repeated where it is discussed again, and no `.output`.
fn format_published_rules() -> String {
    let rules =
        std::fs::read_to_string(get_workspace_root().join("borrowck/rules/polonius.kr")).unwrap();
    let rules = rules.replace("///", "//").replace(": ", ":").replace(".output error", "");
    rules + ".decl cfg_edge(P:point, Q:point)\n.input cfg_edge\n"
}

/// `p = &x; p = &y; x += 1; y += 1; use(p)`, with a point for each statement.
fn create_reassigned_reference() -> TestDirectory {
    TestDirectory::new()
        .with_file("rules.dl", format_published_rules())
        .with_file("f/cfg_edge.facts", "1\t2\n2\t3\n3\t4\n4\t5\n")
        .with_file("f/borrow_region.facts", "&x\tof x\t1\n&y\tof y\t2\n")
        .with_file("f/base_subset.facts", "&x\tp\t1\n&y\tp\t2\n")
        .with_file("f/region_live_at.facts", "p\t3\np\t4\np\t5\n")
        .with_file("f/killed.facts", "")
        .with_file("f/invalidates.facts", "3\tof x\n4\tof y\n")
}

#[test]
fn the_borrow_check_runs_in_the_syntax_of_its_article() {
    let list_errors = |directory: &TestDirectory| {
        let arguments = ["run", "rules.dl", "--facts", "f", "--format", "json", "-e", "error(p)"];
        directory.run_kanren(&arguments).expect_status(0).sort_lines().join(" ")
    };
    let directory = create_reassigned_reference();
    assert_eq!(list_errors(&directory), r#"{"p":"4"}"#);
    let directory = directory.with_file("f/region_live_at.facts", "p\t2\np\t3\np\t4\np\t5\n");
    assert_eq!(list_errors(&directory), r#"{"p":"3"} {"p":"4"}"#);
    let directory = directory.with_file("f/killed.facts", "of y\t3\n");
    assert_eq!(list_errors(&directory), r#"{"p":"3"}"#);
}

#[test]
fn outputs_are_printed_without_a_query_and_cycles_terminate() {
    let result = create_graph("a\tb\nb\ta\n")
        .run_kanren(&["run", "paths.dl", "--facts", "graph"])
        .expect_status(0);
    insta::assert_snapshot!(result.sort_lines().join("\n"), @r#"
    reach("a", "a")
    reach("a", "b")
    reach("b", "a")
    reach("b", "b")
    "#);
}

#[test]
fn only_the_inputs_that_a_query_reaches_need_a_file() {
    let directory =
        create_graph("a\tb\n").with_file("more.dl", ".decl colour(P: node) .input colour");
    let ask = |query| {
        directory.run_kanren(&["run", "paths.dl", "more.dl", "--facts", "graph", "-e", query])
    };
    assert_eq!(ask("reach(_, q)").expect_status(0).lines(), [r#"q = "b""#]);
    insta::assert_snapshot!(ask("reach(_, q), colour(q)"), @r"
    --- stderr
    error: the fact file graph/colour.facts is missing
     |
     = help: an empty file says that the input `colour` has no rows
    --- exit 2
    ");
}

#[test]
fn a_bad_fact_file_is_named_with_its_line_and_cause() {
    let result = create_graph("a\tb\n\nb,c\n").run_kanren(&["run", "paths.dl", "--facts", "graph"]);
    insta::assert_snapshot!(result, @r"
    --- stderr
    error: graph/edge.facts:3: the cells are separated by commas
     |
     = help: put one tab between cells
    --- exit 2
    ");
}

#[test]
fn searched_and_declared_relations_call_each_other_over_loaded_rows() {
    let rules = "linked(p, q) :- edge(p, q) ; edge(q, p).
        .decl near(P: node, Q: node)
        near(P, P) :- edge(P, _).
        near(P, R) :- near(P, Q), linked(Q, R).
        all_near([], _).
        all_near([q | rest], p) :- near(p, q), all_near(rest, p).";
    let directory = create_graph("a\tb\nc\tb\nd\te\n").with_file("near.kr", rules);
    let query = r#"all_near(["a", "b"], p)"#;
    let result =
        directory.run_kanren(&["run", "paths.dl", "near.kr", "--facts", "graph", "-e", query]);
    assert_eq!(result.expect_status(0).sort_lines(), [r#"p = "a""#, r#"p = "c""#]);

    let session = ":load paths.dl\n:load near.kr\n:load graph\n:why near(\"a\", \"c\")\n";
    insta::assert_snapshot!(directory.run_with_stdin(&[], session).expect_status(0).stdout, @r#"
    near("a", "c")  by near.kr:4
      near("a", "b")  by near.kr:4
        near("a", "a")  by near.kr:3
          edge("a", "b")  given
    "#);
}

#[test]
fn a_cycle_through_a_searched_relation_or_a_negation_is_rejected() {
    let run_rules = |rules| {
        TestDirectory::new().with_file("a.kr", rules).run_kanren(&["run", "a.kr", "-e", "win(p)"])
    };
    let moves = ".decl move(P: n, Q: n)\nmove(1, 2).\n.decl win(P: n)\n";
    let negated = run_rules(format!("{moves}win(P) :- move(P, Q), !win(Q)."));
    let searched = run_rules(format!("{moves}next(p) :- win(p).\nwin(P) :- move(P, Q), next(Q)."));
    insta::assert_snapshot!(format!("{negated}\n{searched}"), @r"
    --- stderr
    error: `win` depends on itself through the negation of `win`
     --> a.kr:4:24
      |
    4 | win(P) :- move(P, Q), !win(Q).
      |                        ^^^^^^
      |
      = help: a relation must be finished before it can be negated
    --- exit 2
    --- stderr
    error: `win` depends on itself through the searched relation `next`
     --> a.kr:5:23
      |
    5 | win(P) :- move(P, Q), next(Q).
      |                       ^^^^^^^
      |
      = help: declare that relation too, with `.decl`
    --- exit 2
    ");
}

#[test]
fn statistics_give_the_rounds_and_rows_of_each_rule() {
    let arguments = ["run", "paths.dl", "--facts", "graph", "--stats", "-e", r#"reach("a", q)"#];
    let result = create_graph("a\tb\nb\tc\nc\td\nx\ty\n").run_kanren(&arguments).expect_status(0);
    let rules: Vec<_> = result.stderr.lines().filter(|line| line.starts_with("rule=")).collect();
    insta::assert_snapshot!(rules.join("\n"), @r"
    rule=first rounds=1 rows=1
    rule=step rounds=3 rows=2
    ");
}

#[test]
fn proofs_and_failures_are_shown_for_any_rules() {
    let session =
        ":load paths.dl\n:load graph\n:why reach(\"a\", \"c\")\n:whynot reach(\"b\", \"a\")\n";
    insta::assert_snapshot!(create_graph("a\tb\nb\tc\n").run_with_stdin(&[], session).expect_status(0).stdout, @r#"
    reach("a", "c")  by step
      reach("a", "b")  by first
        edge("a", "b")  given
      edge("b", "c")  given
    reach("b", "a") does not hold
      first:
        fails  edge("b", "a")
      step:
        holds  reach("b", "c")
        fails  edge("c", "a")
    "#);
}

#[test]
fn an_infinite_relation_stops_at_a_limit_with_its_first_rows() {
    let directory =
        TestDirectory::new().with_file("a.kr", ".decl n(X: number) n(0). n(X + 1) :- n(X).");
    for limit in [["--max-steps", "1000"], ["--max-memory", "1M"], ["--timeout", "0.05"]] {
        let result = directory
            .run_kanren(&[&["run", "a.kr", "-e", "n(x)"], &limit[..]].concat())
            .expect_status(3);
        let mut rows = result.stdout.lines().zip(0..);
        assert!(rows.all(|(row, number)| row == format!("x = {number}")), "{result}");
        assert!(result.stderr.contains("limit"), "{result}");
    }
}

#[test]
fn a_symbol_against_a_fact_file_is_an_error_in_every_kind_of_question() {
    for entry in ["reach('a, q)", ":why reach('a, \"b\")", ":whynot reach('a, \"b\")"] {
        let result = create_graph("a\tb\n")
            .run_with_stdin(&[], format!(":load paths.dl\n:load graph\n{entry}\n"));
        assert!(result.expect_status(2).stderr.contains("help: write \"a\""), "{entry}");
    }
}
