//! `kanren gen rust --prelude`, `kanren shrink FILE.rs`, and a prelude at the prompt.

use crate::runner::{CommandResult, TestDirectory};

const GUARD: &str = "//! A doc comment.
#![allow(dead_code)]
struct Guard<'a>(&'a mut i32);
impl Drop for Guard<'_> {
    fn drop(&mut self) {}
}
fn unused() {}
";

const FUNCTION: &str = "fn f(a: &mut i32) {
    let padding = Box::new(0);
    let g = Guard(a);
    *a = 0;
}
";

fn run_command(directory: &TestDirectory, command: &str) -> CommandResult {
    directory.run_kanren(&command.split(' ').collect::<Vec<_>>())
}

#[test]
fn a_generated_file_has_the_attributes_and_items_that_it_needs() {
    let directory = TestDirectory::new().with_file("guard.rs", GUARD);
    let command = "gen rust --prelude guard.rs --uses Guard --code E0713 --rules nll -n 1 --verify";
    let result = run_command(&directory, command).expect_status(0);
    assert!(
        result.stderr.contains("rustc confirms 1 of 1") && !result.stderr.contains("note"),
        "{}",
        result.stderr
    );
    insta::assert_snapshot!(result.stdout);
}

#[test]
fn a_file_with_crlf_and_a_byte_order_mark_shrinks_like_a_clean_one() {
    let clean = format!("{GUARD}{FUNCTION}");
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let directory =
        TestDirectory::new().with_file("clean.rs", clean).with_file("windows.rs", windows);
    let [expected, actual] = ["clean.rs", "windows.rs"]
        .map(|name| directory.run_kanren(&["shrink", name, "--format", "json"]).expect_status(0));
    assert_eq!(actual.stdout, expected.stdout);
    let record = &actual.parse_json_lines()[0];
    assert_eq!(
        (&record["size"], &record["code"], &record["errors"][0]["line"]),
        (&3.into(), &"E0506".into(), &4.into())
    );
}

#[test]
fn a_request_that_has_no_answer_names_its_cause() {
    let directory = TestDirectory::new()
        .with_file("guard.rs", format!("{GUARD}{FUNCTION}"))
        .with_file("fine.rs", "fn f() {}");
    let cases = [
        ("gen rust --code E0716", "no function has the error E0716 without a prelude"),
        ("gen rust --prelude std --code E0509", "E0509 needs a type with `impl Drop`"),
        ("gen rust --prelude guard.rs --uses Gaurd", "it defines Guard, unused"),
        ("gen rust --prelude missing.rs", "missing.rs"),
        ("shrink fine.rs", "polonius accepts `f`"),
        ("shrink guard.rs --accepted-by nll", "nll rejects `f` too"),
        ("shrink guard.rs --code E0499", "`f` has E0506"),
        ("shrink . --code E0499", "need a Rust file"),
    ];
    for (command, expected) in cases {
        let result = run_command(&directory, command).expect_status(2);
        assert!(result.stderr.contains(expected), "{command}: {}", result.stderr);
    }
}

#[test]
fn a_query_constrains_the_syntax_only_while_a_prelude_is_set() {
    let input = ":set rules nll\n:set prelude guard.rs\n\
        run 1 (s o) statement(o, \"loop\"), inside(s, o), calls(s, \"unused\")\n\
        :set prelude none\nhas_loop()\n:fail loop { _; }\n";
    let result = TestDirectory::new().with_file("guard.rs", GUARD).run_with_stdin(&[], input);
    insta::assert_snapshot!(result.stdout + &result.stderr);
}

#[test]
fn a_violation_has_its_path_in_json_and_agrees_with_any_rejection() {
    let command = "gen rust --rules execution -n 3 --format json --verify --out cases";
    let directory = TestDirectory::new();
    let result = run_command(&directory, command).expect_status(0);
    assert!(result.stderr.contains("at most 2 back edges"), "{}", result.stderr);
    assert!(result.stderr.contains("rustc confirms 3 of 3"), "{}", result.stderr);
    for line in result.stdout.lines() {
        let program: serde_json::Value = serde_json::from_str(line).unwrap();
        let lines = program["trace"]["lines"].as_array().unwrap();
        assert_eq!(
            (&lines[0], lines.last()),
            (&1.into(), Some(&program["trace"]["use"])),
            "{line}"
        );
    }
}
