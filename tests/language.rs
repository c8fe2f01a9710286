//! The two readers, the standard relations, the examples and the benchmark.

use crate::runner::{TestDirectory, get_workspace_root, run_kanren};

#[test]
fn includes_are_relative_to_the_including_file() {
    let directory = TestDirectory::new()
        .with_file("rules/main.kr", ".include \"parts/a.kr\"\n.include \"b.kr\"\nrun* (x) p(x).")
        .with_file("rules/parts/a.kr", ".include \"../b.kr\"\np(1).")
        .with_file("rules/b.kr", "p(2).");
    assert_eq!(
        directory.run_kanren(&["run", "./rules/main.kr"]).expect_status(0).sort_lines(),
        ["x = 1", "x = 2"]
    );
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let directory = TestDirectory::new()
        .with_file("a.kr", ".include \"in/b.kr\"")
        .with_file("in/b.kr", ".include \"../a.kr\"")
        .with_file("directory.scm", "(load \"in\")")
        .with_file("latin.kr", b"p(\"caf\xe9\").");
    let get_error = |file| directory.run_kanren(&["run", file]).expect_status(2).stderr;
    assert!(get_error("a.kr").contains("a file loads itself: a.kr -> in/b.kr -> a.kr"));
    assert!(get_error("directory.scm").contains("cannot read `in`"));
    assert!(get_error("latin.kr").contains("`latin.kr`: line 1 is not UTF-8"));
}

#[test]
fn the_manual_opens_with_a_program_that_runs() {
    let manual = std::fs::read_to_string(get_workspace_root().join("docs/language.md")).unwrap();
    let program = manual.split("```").nth(1).unwrap().strip_prefix("prolog").unwrap();
    let result = TestDirectory::new()
        .with_file("a.kr", program)
        .run_kanren(&["run", "a.kr"])
        .expect_status(0);
    assert_eq!(result.sort_lines(), ["p = 'a", "p = 'b", "x = 3"]);
}

#[test]
fn the_manual_lists_every_standard_relation() {
    let manual = std::fs::read_to_string(get_workspace_root().join("docs/language.md")).unwrap();
    let program = kanren::Program::standard();
    for name in program.in_scope().map(|id| &program[id].name) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn an_example_runs_by_name() {
    let result = run_kanren(&["run", "zebra"]).expect_status(0);
    assert_eq!(result.lines(), ["drinks_water = 'norwegian, owns_zebra = 'japanese"]);
}

#[test]
fn bench_exports_prolog_versions_of_the_finite_searches_to_a_new_directory_only() {
    let directory = TestDirectory::new();
    directory.run_kanren(&["bench", "--export", "out"]).expect_status(0);
    insta::assert_snapshot!(directory.read_file("out/church.pl"));
    assert!(directory.read_file("out/twines.scm").contains("(run "));
    assert!(!directory.path().join("out/twines.pl").exists());
    assert!(
        directory
            .run_kanren(&["bench", "--export", "out"])
            .expect_status(2)
            .stderr
            .contains("cannot create `out`")
    );
}

#[cfg(unix)]
#[test]
fn bench_shows_a_peer_only_if_it_finds_as_many_answers() {
    let bench = |answers| {
        let directory =
            TestDirectory::new().with_file("peer", format!("seq {answers}; echo solve_s=2.5 >&2"));
        let mut command = directory.build_command(&["bench", "church", "--runs", "1"]);
        crate::runner::CommandResult::from_command(command.env("MK_PEER", "sh peer"))
    };
    let table = bench(1).expect_status(0);
    assert!(table.lines()[1].starts_with("church") && table.lines()[1].contains(" 2500.0 ms "));
    assert!(table.lines()[2].starts_with("mean        run*"), "{table}");
    assert!(bench(7).expect_status(2).stderr.contains("faster-miniKanren found 7 answers, not 1"));
}

#[test]
fn undecided_constraints_are_reported_after_the_other_answers() {
    let query = "q == 1, _x > 0, _x * _x == 2 * _y * _y ; listo([]), q == 2";
    let result = run_kanren(&["run", "-e", query]).expect_status(3);
    assert_eq!(result.lines(), ["q = 2"]);
    assert!(result.stderr.contains("some constraints could not be decided"), "{result}");
    assert!(result.stderr.contains("as `betweeno` does"), "{result}");
}

#[test]
fn json_has_one_goal_for_each_operator_of_a_constraint() {
    let result = run_kanren(&["run", "--format", "json", "-e", "x + 1 == y / 2, x % 3 > 1"]);
    let answer = &result.expect_status(0).parse_json_lines()[0];
    let format_goal = |goal: &serde_json::Value| format!("{} {}", goal["goal"], goal["arguments"]);
    let goals: Vec<_> =
        answer["$constraints"].as_array().unwrap().iter().map(format_goal).collect();
    let expected = [
        r#""%" [{"var":0},3,{"var":2}]"#,
        r#""<" [1,{"var":2}]"#,
        r#""+" [{"var":0},1,{"var":3}]"#,
        r#""/" [{"var":1},2,{"var":3}]"#,
    ];
    assert_eq!(goals, expected);
}
