//! `kanren run`, and the conventions that every command keeps.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::json;

use crate::runner::{CommandResult, TestDirectory, run_kanren};

pub const CYCLIC_PATHS: &str = "\
edge('a, 'b). edge('b, 'a). edge('a, 'c).
path(x, x).
path(x, z) :- edge(x, y), path(y, z).
";

const GRAPH: &str = "\
.decl edge(P: node, Q: node)
.input edge
.decl reach(P: node, Q: node)
.output reach
reach(P, Q) :- edge(P, Q).
reach(P, R) :- reach(P, Q), edge(Q, R).
";

pub fn create_graph() -> TestDirectory {
    TestDirectory::new().with_file("graph.kr", GRAPH).with_file("facts/edge.facts", "a\tb\nb\tc\n")
}

#[test]
fn files_run_first_and_entries_can_define() {
    let directory = TestDirectory::new().with_file("a.kr", "run* (x) x == 1.");
    let result = directory.run_kanren(&[
        "run",
        "-e",
        "two(x) :- x == 2",
        "-e",
        "two(y)",
        "-e",
        "two(3)",
        "a.kr",
    ]);
    assert_snapshot!(result, @r"
    x = 1
    y = 2
    --- stderr
    1 answer, search exhausted
    1 answer, search exhausted
    0 answers, search exhausted
    --- exit 0
    ");
}

#[test]
fn json_distinguishes_every_kind_of_term() {
    let query = r#"x == [1, "a", 'a, #t, f(y) | z], y =/= 2, symbolo(z)"#;
    let answer =
        run_kanren(&["run", "-e", query, "--format", "json"]).expect_status(0).parse_json_lines();
    let (y, z) = (json!({"var": 0}), json!({"var": 1}));
    let items = json!([1, "a", {"symbol": "a"}, true, {"compound": "f", "arguments": [y]}]);
    let constraints =
        json!([{"goal": "=/=", "arguments": [y, 2]}, {"goal": "symbolo", "arguments": [z]}]);
    assert_eq!(
        answer,
        [json!({"x": {"items": items, "tail": z}, "y": y, "z": z, "$constraints": constraints})]
    );
}

#[test]
fn standard_input_may_hold_either_syntax() {
    let scheme = "; a comment\n(run* (q) (=/= q 1))";
    assert_eq!(
        TestDirectory::new().run_with_stdin(&["run", "-"], scheme).expect_status(0).stdout,
        "(_.0 (=/= ((_.0 1))))\n"
    );
    assert_eq!(
        TestDirectory::new()
            .run_with_stdin(&["run", "-"], "run* (q) q == 1.")
            .expect_status(0)
            .stdout,
        "q = 1\n"
    );
}

#[test]
fn test_forms_are_scored() {
    let tests =
        "(test \"right\" (run* (q) (== q 1)) '(1))\n(test \"wrong\" (run* (q) (== q 1)) '(2))";
    assert_snapshot!(TestDirectory::new().with_file("t.scm", tests).run_kanren(&["run", "t.scm"]), @r"
    t.scm:2: failed: wrong
      expected: (2)
         found: (1)
    1 passed, 1 failed
    --- stderr
    --- exit 1
    ");
}

#[test]
fn a_test_that_is_cut_short_has_not_passed() {
    let tests = "(defrel (nevero) (nevero))\n(test \"never\" (run* (q) (nevero)) '())";
    let result = TestDirectory::new().with_file("t.scm", tests).run_kanren(&[
        "run",
        "t.scm",
        "--max-steps",
        "1000",
    ]);
    assert_eq!(result.expect_status(3).lines().last(), Some(&"0 passed, 1 failed"));
}

#[test]
fn outputs_are_printed_only_if_nothing_is_asked() {
    let result =
        create_graph().run_kanren(&["run", "graph.kr", "--facts", "facts"]).expect_status(0);
    assert_eq!(
        result.sort_lines(),
        [r#"reach("a", "b")"#, r#"reach("a", "c")"#, r#"reach("b", "c")"#]
    );
    let result = create_graph().run_kanren(&[
        "run",
        "graph.kr",
        "--facts",
        "facts",
        "-e",
        r#"reach(p, "b")"#,
    ]);
    assert_eq!(result.expect_status(0).stdout, "p = \"a\"\n");
}

#[test]
fn an_input_with_no_rows_suggests_both_options() {
    assert_snapshot!(create_graph().run_kanren(&["run", "graph.kr"]), @r"
    --- stderr
    error: the input `edge` has no rows
     --> graph.kr:1:1
      |
    1 | .decl edge(P: node, Q: node)
      | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = help: load its rows with `--facts DIR`, or assume them with `--assume facts`
    --- exit 2
    ");
}

#[test]
fn assumed_facts_come_with_their_answer() {
    let arguments = ["run", "graph.kr", "--assume", "facts", "-e", "run 2 (p) reach(p, p)"];
    assert_snapshot!(create_graph().run_kanren(&arguments), @r#"
    p = "n0"  // assuming 1 fact
    edge("n0", "n0").

    p = "n0"  // assuming 2 facts; also p = "n1"
    edge("n0", "n1").
    edge("n1", "n0").

    --- stderr
    2 answers, there may be more
    --- exit 0
    "#);
    let records = create_graph()
        .run_kanren(&[&arguments[..], &["--format", "json"]].concat())
        .parse_json_lines();
    assert_eq!(records[0], json!({"p": "n0", "$assumed": {"edge": [["n0", "n0"]]}}));
}

#[test]
fn clauses_for_the_built_in_inputs_are_checked_forward() {
    let facts = "borrow_region('r, 'l, 'p). region_live_at('r, 'p). invalidates('p, 'l).";
    let result = TestDirectory::new()
        .with_file("f.kr", facts)
        .run_kanren(&["run", "f.kr", "-e", "error(p)"]);
    assert_eq!(result.expect_status(0).stdout, "p = 'p\n");
}

#[test]
fn a_divergent_search_reports_the_divergent_call() {
    let directory = TestDirectory::new().with_file("path.kr", CYCLIC_PATHS);
    let result =
        directory.run_kanren(&["run", "path.kr", "-e", "path('a, 'd)", "--max-steps", "5000"]);
    assert_snapshot!(result, @r"
    --- stderr
    0 answers, cut short: step limit reached
    path.kr:3: this call keeps recurring: path('a, 'd)
      it makes no progress on the earlier path('a, 'd)
      help: add `.table path`, so that each call is answered once
    --- exit 3
    ");
}

#[test]
fn each_limit_keeps_the_answers_found() {
    let directory =
        TestDirectory::new().with_file("grow.kr", "grow(xs) :- grow([1 | xs]) ; grow([2 | xs]).");
    for (limit, name) in
        [("--max-steps=500", "step"), ("--timeout=0.5", "time"), ("--max-memory=2M", "memory")]
    {
        let result = directory
            .run_kanren(&["run", "grow.kr", "-e", "x == 1 ; grow(x)", limit])
            .expect_status(3);
        assert_eq!(result.stdout, "x = 1\n");
        assert!(
            result.stderr.starts_with(&format!("1 answer, cut short: {name} limit reached")),
            "{result}"
        );
    }
}

#[test]
fn stats_are_pairs_on_standard_error() {
    let result = run_kanren(&["run", "-e", "appendo(x, y, [1, 2])", "--stats"]).expect_status(0);
    let pairs =
        result.stderr.lines().last().unwrap().split(' ').map(|pair| pair.split_once('=').unwrap());
    let keys: Vec<_> = pairs
        .inspect(|(_, value)| assert!(value.parse::<f64>().is_ok()))
        .map(|pair| pair.0)
        .collect();
    assert_eq!(keys, ["answers", "steps", "unifications", "reorders", "peak_bytes", "solve_s"]);
}

#[test]
fn only_an_option_shortens_piped_answers() {
    let query = format!("x == [{}]", ["7"; 300].join(", "));
    assert_eq!(run_kanren(&["run", "-e", &query]).stdout.matches('7').count(), 300);
    assert_eq!(
        run_kanren(&["run", "-e", &query, "--shorten", "3"]).stdout,
        "x = [7, 7, … 298 more]\n"
    );
    let result = run_kanren(&["run", "-e", "non_membero(x, [1, 2, 3, 4])", "--shorten", "2"]);
    assert_eq!(result.stdout, "x = _0, _0 =/= 1, _0 =/= 2, … 2 more\n");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let directory = TestDirectory::new();
    let mut command = directory.build_command(&["run", "-e", "listo(x)"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(child.stdout.take().unwrap()).lines().next().is_some());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn colour_follows_the_environment() {
    let directory = TestDirectory::new();
    let mut command = directory.build_command(&["run", "-e", "apendo(x, y, z)"]);
    assert!(!CommandResult::from_command(&mut command).stderr.contains('\x1b'));
    assert!(
        CommandResult::from_command(command.env("CLICOLOR_FORCE", "1")).stderr.contains('\x1b')
    );
    assert!(!CommandResult::from_command(command.env("NO_COLOR", "1")).stderr.contains('\x1b'));
}

#[test]
fn invalid_arguments_report_their_cause() {
    let invalid: [&[&str]; 4] = [
        &["run"],
        &["run", "zebar"],
        &["run", "-e", "true", "--tree", "t.png"],
        &["run", "-e", "true", "--max-memory", "5"],
    ];
    assert_snapshot!(invalid.map(|arguments| run_kanren(arguments).expect_status(2).stderr).concat(), @r"
    error: there is nothing to run
     |
     = help: give a FILE, `-e QUERY`, or `-` for standard input
    error: there is no file or example `zebar`
     |
     = help: the examples are proofs, queens, quines, synthesis, types, zebra
    error: invalid value 't.png' for '--tree <FILE>': the name must end in .svg or .dot

    For more information, try '--help'.
    error: invalid value '5' for '--max-memory <SIZE>': expected a size with its unit, such as 500M or 8G

    For more information, try '--help'.
    ");
}

#[test]
fn version_completions_and_help_are_printed() {
    assert_eq!(
        run_kanren(&["--version"]).stdout,
        format!("kanren {}\n", env!("CARGO_PKG_VERSION"))
    );
    assert!(run_kanren(&["completions", "bash"]).expect_status(0).stdout.contains("--max-steps"));
    for command in ["run", "compare", "experiment"] {
        assert!(
            run_kanren(&[command, "--help"])
                .expect_status(0)
                .stdout
                .contains(&format!("\n  kanren {command} "))
        );
    }
}
