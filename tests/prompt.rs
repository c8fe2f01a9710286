//! The REPL with piped input.

use insta::assert_snapshot;

use crate::run::create_graph;
use crate::runner::{CommandResult, TestDirectory};

fn run_repl(input: &str) -> CommandResult {
    TestDirectory::new().run_with_stdin(&[], input)
}

#[test]
fn entries_span_lines_and_report_their_changes() {
    let input = "
        :add likes('ann, 'tea). likes('bob,
            'tea).
        alike(x, y) :-
            likes(x, d),

            likes(y, d), x =/= y
        alike('ann, who)
        :drop likes
        :add likes('cy, 'tea)
        alike(x, y)
        :undo
        :undo
        run 1 (x) alike(x, 'ann)";
    assert_snapshot!(run_repl(input), @r"
    who = 'bob
    x = 'bob
    --- stderr
    defined likes
    defined alike
    1 answer, search exhausted
    dropped likes
    defined likes
    0 answers, search exhausted
    reverted :add likes('cy, 'tea)
    reverted :drop likes
    1 answer, there may be more
    --- exit 0
    ");
}

#[test]
fn an_error_sets_the_exit_status_and_the_session_continues() {
    let input = ":lod a.kr\n:drop\n:set serach bfs\n:set search best\n:set timeout soon\nlikes(1, 2).\nexit\nx == 1\nappendo(x,";
    assert_snapshot!(run_repl(input), @r"
    x = 1
    --- stderr
    error: unknown command `:lod`
     |
     = help: did you mean `:load`?
    error: usage: `:drop NAME`
     |
     = help: remove a relation or a named rule
    error: unknown option `serach`
     |
     = help: `:set` lists the options
    error: `search` cannot be `best`
     |
     = help: it takes auto, interleave, classic, bfs, dfs, iddfs, random, best-first, default
    error: `timeout` cannot be `soon`
     |
     = help: expected a number of seconds, such as 10 or 0.5
    error: unknown relation `likes`
     --> <input>:1:1
      |
    1 | likes(1, 2).
      | ^^^^^^^^^^^
      |
      = help: a bare goal is a query; to state a fact, put `:add` before it
    error: unknown relation `exit`
     --> <input>:1:1
      |
    1 | exit
      | ^^^^
      |
      = help: `:quit` or Ctrl-D exits
    1 answer, search exhausted
    error: expected a term, but the text ends
     --> <input>:1:11
      |
    1 | appendo(x,
      |           ^
    --- exit 2
    ");
}

#[test]
fn a_script_may_be_saved_with_a_byte_order_mark_and_crlf() {
    let result =
        run_repl("\u{feff}:add f(1,\r\n 2).\r\n\r\n// a comment\r\nf(x, y)\r\n:quit\r\nf(x, y)");
    assert_eq!(result.expect_status(0).stdout, "x = 1, y = 2\n");
    assert!(
        TestDirectory::new()
            .run_with_stdin(&[], b"x == \"\xff\"")
            .expect_status(2)
            .stderr
            .contains("UTF-8")
    );
}

#[test]
fn scheme_and_clauses_call_each_other() {
    let input = "(defrel (twice-o x y)\n  (appendo x x y))\ntwice-o(x, [1, 1])\n(run 1 (q) (twice-o '(a) q))";
    assert_eq!(run_repl(input).expect_status(0).stdout, "x = [1]\n(a a)\n");
}

#[test]
fn options_persist_until_they_are_reset() {
    let result = run_repl(
        ":set format json\nx == 1\n:set format default\nx == 1\n:set max-steps 50\nlisto(x), fail",
    );
    assert_eq!(result.stdout, "{\"x\":1}\nx = 1\n");
    assert_snapshot!(run_repl(":set search bfs\n:set stats\n:set").stdout);
}

#[test]
fn relations_and_rules_can_be_looked_up() {
    assert_snapshot!(run_repl(":list appendo\n:doc appendo\n:list subset3\n:doc subset3\n:doc killed").stdout, @r"
    /// The third list is the first followed by the second.
    appendo([], ys, ys).
    appendo([x | xs], ys, [x | zs]) :- appendo(xs, ys, zs).
    appendo/3, searched, 2 clauses  library/lists.kr:23
      The third list is the first followed by the second.
    subset(R1, R2, Q) :-
        subset(R1, R2, P), cfg_edge(P, Q), region_live_at(R1, Q), region_live_at(R2, Q).
    subset3, a rule of subset  <built-in>/polonius.kr:38
      a subset crosses an edge while both its regions are live.
    killed(L: loan, P: point), an input, 1 clause  <built-in>/polonius.kr:21
      P overwrites a reference that L borrowed through.
    ");
    assert!(run_repl(":add mine(1)\n:list").stdout.ends_with("<input>\n  mine/1\n"));
}

#[test]
fn reloading_keeps_what_was_typed() {
    // The session rewrites the file itself, by saving over it.
    let directory = TestDirectory::new().with_file("a.kr", "base(1).");
    let input =
        ":load a.kr\n:add base(2)\n:save! a.kr\n:undo\ntop(x) :- base(x)\ntop(x)\n:reload\ntop(x)";
    assert_eq!(
        directory.run_with_stdin(&[], input).expect_status(0).stdout,
        "x = 1\nx = 1\nx = 2\n"
    );
}

#[test]
fn a_saved_session_gives_the_same_answers() {
    let directory = TestDirectory::new();
    let definitions = r#"
        (defrel (odd->name? x y^) (fresh (unused) (conde ((== x '|a b|) (== y^ "\"")) ((membero x '(1))))))
        :add membero('extra, [])
        ask(x, y) :- membero(x, [y]), y == 0
        (defrel (top x y) (conde ((odd->name? x y)) ((ask x y))))
    "#;
    let live = directory
        .run_with_stdin(&[], format!("{definitions}\n:save mine.kr\ntop(x, y)"))
        .expect_status(0);
    assert_eq!(live.lines().len(), 5, "{live}");
    assert_eq!(
        directory.run_kanren(&["run", "mine.kr", "-e", "top(x, y)"]).expect_status(0).sort_lines(),
        live.sort_lines()
    );
}

#[test]
fn saving_overwrites_a_file_only_when_forced() {
    let directory = TestDirectory::new().with_file("notes.kr", "// precious");
    assert_snapshot!(directory.run_with_stdin(&[], ":add f(1)\n:save notes.kr\n:save missing/f.kr\n:save f.kr\n:save f.kr"), @r"
    --- stderr
    defined f
    error: notes.kr already exists
     |
     = help: `:save! notes.kr` replaces it
    error: cannot write missing/f.kr: No such file or directory (os error 2)
    saved 1 relation to f.kr
    saved 1 relation to f.kr
    --- exit 2
    ");
    assert_eq!(
        (&*directory.read_file("notes.kr"), &*directory.read_file("f.kr")),
        ("// precious", "f(1).\n")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_leaves_the_old_file_intact() {
    let directory = TestDirectory::new().with_file("old.kr", "old(1).");
    // A limit on the size of files fails a write just as a full disk does.
    let script = r#"trap '' XFSZ; ulimit -f 0; printf ':add f(1)\n:save! old.kr' | "$0""#;
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_kanren")]).current_dir(directory.path());
    assert!(
        CommandResult::from_command(&mut command)
            .expect_status(2)
            .stderr
            .contains("cannot write old.kr")
    );
    assert_eq!(directory.read_file("old.kr"), "old(1).");
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
}

#[test]
fn loaded_facts_are_queried_and_explained() {
    let input = ":load graph.kr\n:load facts\n:why reach(\"a\", \"c\")\n:why reach(p, \"a\")\n:whynot reach(\"c\", \"a\")\n:assume facts\nrun 1 (p) reach(\"c\", \"a\"), p == 0";
    assert_snapshot!(create_graph().run_with_stdin(&[], input), @r#"
    reach("a", "c")  by graph.kr:6
      reach("a", "b")  by graph.kr:5
        edge("a", "b")  given
      edge("b", "c")  given
    reach(p, "a") does not hold; `:whynot` shows where each rule fails
    reach("c", "a") does not hold
      graph.kr:5:
        fails  edge("c", "a")
      graph.kr:6:
        fails  reach("c", Q)
    p = 0  // assuming 1 fact
    edge("c", "a").

    --- stderr
    loaded graph.kr
    loaded 1 fact file from facts: edge
    queries now add minimal sets of facts to 1 fact file from facts: edge
    1 answer, there may be more
    --- exit 0
    "#);
}

#[test]
fn dropping_a_rule_changes_what_is_found() {
    let sets = |edit: &str| {
        run_repl(&format!(":assume facts\n{edit}\nrun 3 (p) error(p)")).expect_status(0).stdout
    };
    assert!(sets("").contains("cfg_edge"));
    assert!(!sets(":drop requires3\n:drop subset3").contains("cfg_edge"));
}

#[test]
fn a_rust_file_shows_its_errors_with_their_lines() {
    let source = "pub fn f() {\n    let mut a = 0;\n    let r = &a;\n    a = 1;\n    drop(r);\n}\npub fn g() {}\n";
    let result = TestDirectory::new()
        .with_file("a.rs", source)
        .run_with_stdin(&[], ":load a.rs\nerror(p)\n:function g\nerror(p)");
    assert!(result.stdout.ends_with("// a.rs:4:5\n") && result.lines().len() == 1, "{result}");
    assert!(result.expect_status(0).stderr.ends_with("0 answers, search exhausted\n"));
}

#[test]
fn stepping_shows_the_pending_branches() {
    assert_snapshot!(run_repl(":step appendo(x, y, [1, 2])\n\nq\nx == 'after"), @r"
    written      1 call     appendo(_1, _2, [1, 2])  after 0, at <input>:1
    written      1 answer   [], [1, 2]
    x = [], y = [1, 2]
    pending: 1
      written  _1, _2 if appendo(_1, _2, [1, 2])
    written      2 call     appendo(_4, _2, [2])  after 1, at library/lists.kr:24
    written      2 answer   [1], [2]
    x = [1], y = [2]
    pending: 1
      written  [1 | _4], _2 if appendo(_4, _2, [2])
    x = 'after
    --- stderr
    Enter: one step, N: that many, a: to the next answer, b: all branches, q: stop
    2 answers, there may be more
    1 answer, search exhausted
    --- exit 0
    ");
}

#[test]
fn an_undefined_callee_is_reported_at_definition_time() {
    let result =
        run_repl("both(x, y) :- apendo(x, y, _), later(x)\n(defrel (f x) (both x x) (g x))");
    assert_snapshot!(result.expect_status(0).stderr, @r"
    defined both
    apendo is called, but not defined yet; did you mean appendo?
    later is called, but not defined yet
    defined f
    g is called, but not defined yet
    ");
}

#[test]
fn syntax_from_other_repls_gets_a_hint() {
    for (entry, hint) in [
        ("run (q) q == 1", "needs a count"),
        ("(== 1 1)", "inside a `run`"),
        ("(fresh (x) (membero x '(1)))", "inside a `run`"),
        ("x == “tea”", "quotes must be straight"),
    ] {
        assert!(run_repl(entry).expect_status(2).stderr.contains(hint), "{entry}");
    }
}

#[test]
fn a_session_can_start_with_files_loaded() {
    let result =
        create_graph().run_with_stdin(&["--load", "graph.kr", "-l", "facts"], r#"reach(p, "b")"#);
    assert_eq!(result.expect_status(0).stdout, "p = \"a\"\n");
}

#[test]
fn a_scheme_relation_that_takes_goals_can_be_listed_and_dropped() {
    let input = "
        (defrel (twice g) (conde (g) (g)))
        (run* (q) (twice (== q 1)))
        :list twice
        :doc twice
        :drop twice
        :list twice";
    assert_snapshot!(run_repl(input), @r"
    1
    1
    (defrel (twice g) (conde (g) (g)))
    twice, for Scheme only  <input>:1
      It has no `///` comment.
    --- stderr
    defined twice
    2 answers, search exhausted
    dropped twice
    error: unknown relation `twice`
    --- exit 2
    ");
}
