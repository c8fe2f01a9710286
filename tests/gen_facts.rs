//! `kanren gen facts`, `kanren gen premises`, `kanren shrink` and `--assume facts`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::runner::{CommandResult, TestDirectory, get_workspace_root};

const CYCLE: &str = include_str!("../docs/examples/cycle.kr");
const POLONIUS: &str = include_str!("../borrowck/rules/polonius.kr");

/// Runs a command line that needs no quoting.
fn run_line(directory: &TestDirectory, line: &str) -> CommandResult {
    directory.run_kanren(&line.split(' ').collect_vec())
}

fn generate_sets(directory: &TestDirectory, options: &str) -> Vec<Value> {
    run_line(directory, &format!("gen facts --format json {options}"))
        .expect_status(0)
        .parse_json_lines()
}

fn count_by_size(sets: &[Value]) -> Vec<(usize, u64)> {
    sets.iter().map(|set| set["size"].as_u64().unwrap()).dedup_with_count().collect()
}

fn list_entries(directory: &TestDirectory, name: &str) -> BTreeSet<String> {
    let entries = std::fs::read_dir(directory.path().join(name)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn borrow_errors_come_in_order_of_size() {
    let sets = generate_sets(&TestDirectory::new(), "--max-size 8");
    assert_eq!(count_by_size(&sets), [(1, 3), (2, 4), (2, 5), (3, 6), (5, 7), (11, 8)]);
    let facts = json!({
        "borrow_region": [["r0", "l0", "p0"]],
        "invalidates": [["p0", "l0"]],
        "region_live_at": [["r0", "p0"]],
    });
    assert_eq!(sets[0], json!({"size": 3, "facts": facts, "errors": [["p0"]]}));
}

/// clingo confirms these counts.
#[test]
fn edited_rules_have_other_sets() {
    let edited = POLONIUS.replace("!killed(L, P)", "killed(L, P)");
    let sets = generate_sets(
        &TestDirectory::new().with_file("mine.kr", edited),
        "--rules mine.kr --max-size 6",
    );
    assert_eq!(count_by_size(&sets), [(1, 3), (1, 4), (2, 5), (2, 6)]);
}

#[test]
fn the_order_does_not_depend_on_the_number_of_cores() {
    for options in ["--max-size 8", "--random -n 200 --seed 5"] {
        let arguments = format!("gen facts {options}");
        let run_with_threads = |threads| {
            let mut command =
                TestDirectory::new().build_command(&arguments.split(' ').collect_vec());
            CommandResult::from_command(
                command.current_dir(get_workspace_root()).env("RAYON_NUM_THREADS", threads),
            )
            .expect_status(0)
            .stdout
        };
        assert_eq!(run_with_threads("1"), run_with_threads("5"));
    }
}

#[test]
fn shards_partition_the_sets() {
    let list_sets = |options: &str| {
        let sets = generate_sets(&TestDirectory::new(), &format!("--max-size 8{options}"));
        sets.iter().map(Value::to_string).sorted().collect_vec()
    };
    let shards = (1..=3).map(|number| list_sets(&format!(" --shard {number}/3"))).collect_vec();
    assert!(shards.iter().all(|shard| !shard.is_empty()));
    assert_eq!(shards.concat().into_iter().sorted().collect_vec(), list_sets(""));
}

#[test]
fn a_difference_may_need_a_fact_that_is_only_negated() {
    let directory =
        TestDirectory::new().with_file("mine.kr", POLONIUS.replace("!killed(L, P), ", ""));
    let found = &generate_sets(&directory, "--rules mine.kr --accepted-by polonius -n 1")[0];
    assert_eq!((&found["size"], &found["facts"]["killed"]), (&json!(5), &json!([["l0", "p0"]])));
}

#[test]
fn a_difference_that_is_proved_empty_is_exhausted_at_once() {
    let line = "gen facts --rules polonius --accepted-by nll --timeout 60";
    let result = run_line(&TestDirectory::new(), line).expect_status(0);
    assert!(result.stderr.ends_with("0 sets, search exhausted\n"), "{result}");
    // Unlike a function, a fact set can have a subset at a point with no predecessor.
    let options = "--rules polonius --accepted-by nll --goal subset_errors -n 1";
    assert_eq!(generate_sets(&TestDirectory::new(), options).len(), 1);
}

#[test]
fn each_stricter_rule_set_has_a_smallest_difference() {
    let pairs = [
        ("nll", "polonius", 4),
        ("accumulating", "polonius", 5),
        ("lexical", "nll", 4),
        ("nll", "alpha", 5),
    ];
    for (strict, permissive, size) in pairs {
        let directory = TestDirectory::new();
        let options =
            format!("--rules {strict} --accepted-by {permissive} -n 1 --inputs rustc --out o");
        assert_eq!(generate_sets(&directory, &options)[0]["size"], size, "{strict}");
        run_line(&directory, &format!("check o --rules {strict}")).expect_status(1);
        run_line(&directory, &format!("check o --rules {permissive}")).expect_status(0);
    }
}

#[test]
fn samples_under_alpha_have_their_verdict_when_checked() {
    for (kind, status) in [("failing", 1), ("near-misses", 0)] {
        let directory = TestDirectory::new();
        let options = format!("--rules alpha --random --only {kind} -n 20 --out o");
        for set in generate_sets(&directory, &options) {
            let path = set["path"].as_str().unwrap();
            assert_eq!(list_entries(&directory, path).len(), 8);
            run_line(&directory, &format!("check {path} --rules alpha")).expect_status(status);
        }
    }
}

#[test]
fn directories_for_rustc_have_the_errors_that_were_printed() {
    for options in ["--max-size 7", "--random -n 60"] {
        let directory = TestDirectory::new();
        let mut expected = BTreeSet::new();
        for set in generate_sets(&directory, &format!("{options} --inputs rustc --out o")) {
            let path = set["path"].as_str().unwrap();
            assert_eq!(list_entries(&directory, path).len(), 18);
            let points = set["errors"].as_array().unwrap().iter().map(|row| row[0].as_str());
            expected.extend(points.map(|point| format!("{} {}", &path[2..], point.unwrap())));
        }
        let checked = run_line(&directory, "check --raw o");
        let rows = checked.stdout.lines().map(|line| line.split('\t').collect_vec());
        assert_eq!(expected, rows.map(|row| format!("{} {}", row[0], row[3])).collect());
    }
}

#[test]
fn near_misses_pass_and_some_only_through_killed() {
    let samples = generate_sets(&TestDirectory::new(), "--random --seed 3 --size 25 -n 100");
    assert_eq!(count_by_size(&samples), [(100, 25)]);
    let (passing, failing): (Vec<_>, Vec<_>) =
        samples.iter().partition(|sample| sample["errors"] == json!([]));
    assert_eq!((passing.len(), failing.len()), (50, 50));
    assert!(passing.iter().any(|sample| sample["blocked_by"]["killed"].is_array()));
    assert!(
        passing
            .iter()
            .all(|sample| sample["blocked_by"].is_object() != sample["lacks"].is_object())
    );
    assert_ne!(samples, generate_sets(&TestDirectory::new(), "--random --seed 4 --size 25 -n 100"));
}

#[test]
fn out_adds_only_what_is_new_and_overwrites_nothing() {
    let directory = TestDirectory::new();
    let first = generate_sets(&directory, "-n 2 --out o");
    assert_eq!(generate_sets(&directory, "-n 2 --out o"), first);
    let edited = format!("{}/killed.facts", first[0]["path"].as_str().unwrap());
    let directory = directory.with_file(&edited, "mine\tmine\n");
    assert_ne!(generate_sets(&directory, "-n 2 --out o")[0]["path"], first[0]["path"]);
    assert_eq!(
        (directory.read_file(&edited).as_str(), list_entries(&directory, "o").len()),
        ("mine\tmine\n", 3)
    );
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_no_part_of_a_result() {
    let directory = TestDirectory::new();
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" gen facts --random --size 2000 --out o";
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_kanren")]).current_dir(directory.path());
    let result = CommandResult::from_command(&mut shell).expect_status(2);
    assert!(result.stderr.contains("cannot write"), "{result}");
    assert_eq!((result.stdout.as_str(), list_entries(&directory, "o").len()), ("", 0));
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_only_the_complete_results_that_were_printed() {
    let directory = TestDirectory::new();
    let line = "gen facts --random -n 1000000 --format json --out o";
    let mut command = directory.build_command(&line.split(' ').collect_vec());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().peekable();
    lines.peek();
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let path = |line: String| serde_json::from_str::<Value>(&line).unwrap()["path"].take();
    let name = |line| path(line).as_str().unwrap()[2..].to_owned();
    let printed: BTreeSet<_> = lines.map(Result::unwrap).map(name).collect();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(list_entries(&directory, "o"), printed);
    assert!(printed.iter().all(|name| list_entries(&directory, &format!("o/{name}")).len() == 6));
}

#[test]
fn names_with_metacharacters_are_escaped() {
    let name = r#"a"). evil("\ // <b> é"#;
    let rules = format!("{CYCLE}.decl goal()\ngoal() :- needs({name:?}, A), A == {name:?}.");
    let directory = TestDirectory::new().with_file("r.kr", rules);
    let set = &generate_sets(&directory, "--rules r.kr --goal goal --out o")[0];
    assert_eq!(set["facts"], json!({"needs": [[name, name]]}));

    let line =
        format!("shrink {} --rules r.kr --goal goal --format json", set["path"].as_str().unwrap());
    assert_eq!(
        run_line(&directory, &line).expect_status(0).parse_json_lines()[0]["facts"],
        set["facts"]
    );

    let text = run_line(&directory, "gen facts --rules r.kr --goal goal").stdout;
    let directory = directory.with_file("all.kr", format!("{CYCLE}{text}"));
    let result = directory
        .run_kanren(&["run", "all.kr", "--format", "json", "-e", "needs(a, _)"])
        .expect_status(0);
    assert_eq!(result.parse_json_lines(), [json!({"a": name})]);
}

#[test]
fn rules_that_could_not_read_their_facts_back_write_nothing() {
    for (premise, help) in
        [("needs('app, _)", "write \"app\""), ("needs(A, B), A < B", ": number`")]
    {
        let directory = TestDirectory::new()
            .with_file("r.kr", format!("{CYCLE}.decl goal()\ngoal() :- {premise}."));
        let result =
            run_line(&directory, "gen facts --rules r.kr --goal goal --out o").expect_status(2);
        assert!(result.stderr.contains(help) && !directory.path().join("o").exists(), "{result}");
    }
}

#[test]
fn numbers_are_solved_for() {
    let rules = ".decl v(a: number) .input v .decl bad(a: number)
        bad(X) :- v(X), X * 7 == 700.
        .decl large(a: number)
        large(X) :- v(X), X > 1000000.";
    let directory = TestDirectory::new().with_file("r.kr", rules);
    for (line, status, fact, summary) in [
        ("gen facts --rules r.kr --goal bad", 0, "v(100).", "1 set, search exhausted"),
        ("gen facts --rules r.kr --goal large -n 25", 0, "v(1000025).", "25 sets"),
        ("gen facts --rules r.kr --goal large --max-size 1", 3, "v(1000010).", "are missing"),
        ("gen facts --rules r.kr --goal bad --random -n 2", 0, "v(100).", "2 samples"),
    ] {
        let result = run_line(&directory, line).expect_status(status);
        assert!(result.stdout.contains(fact) && result.stderr.contains(summary), "{result}");
    }
}

#[test]
fn premises_are_printed_as_written() {
    let rules = ".decl v(a: number) .decl w(a: number) .input v, w .decl bad(a: number)
        bad(X + 1) :- v(X), w(Y), X * 7 == 700, X > (Y + 1) * 2, Z == Y - X, Z != -99, !w(X + 1).";
    let directory = TestDirectory::new().with_file("r.kr", rules);
    let result = run_line(&directory, "gen premises --rules r.kr --goal bad").expect_status(0);
    insta::assert_snapshot!(result.stdout);
}

#[test]
fn an_incomplete_enumeration_is_reported() {
    let rules = ".decl v(a: number) .input v .decl bad(a: number)
        bad(X) :- v(X), membero(X, [2]). bad(X) :- v(X), X * X == 10000.";
    let directory = TestDirectory::new().with_file("r.kr", rules);
    for line in [
        "gen facts --rules r.kr --goal bad",
        "gen facts --rules r.kr --goal bad -n 1",
        "gen facts --rules r.kr --goal bad --max-size 1",
        "run r.kr --assume facts -e bad(x)",
    ] {
        let result = run_line(&directory, line).expect_status(3);
        assert!(
            result.stdout.contains("v(2)") && result.stderr.contains("not every value was tried"),
            "{result}"
        );
        assert!(
            !result.stderr.contains("exhausted") && !result.stderr.contains("finished"),
            "{result}"
        );
    }
    let redundant = rules.replace("membero(X, [2])", "membero(X, [2]), X > 0");
    let directory = directory.with_file("r.kr", redundant);
    let result =
        run_line(&directory, "gen premises --rules r.kr --goal bad --max-size 2").expect_status(3);
    assert!(result.stderr.contains("undecided"), "{result}");
}

#[test]
fn a_real_function_shrinks_to_facts_that_are_each_needed() {
    let directory =
        TestDirectory::new().with_file("push.rs", include_str!("../docs/examples/push.rs"));
    let mut rustc = Command::new("rustc");
    rustc.args(["push.rs", "--crate-type=lib", "--emit=metadata", "-Znll-facts"]);
    rustc.env("RUSTC_BOOTSTRAP", "1").current_dir(directory.path()).output().unwrap();
    let shrunk = run_line(&directory, "shrink nll-facts --format json --out o")
        .expect_status(0)
        .parse_json_lines();
    let path = shrunk[0]["path"].as_str().unwrap();
    let list_errors = |directory: &TestDirectory, path: &str| {
        let rows = run_line(directory, &format!("check --raw {path}")).stdout;
        rows.lines().map(|row| row.split_once('\t').unwrap().1.to_owned()).collect_vec()
    };
    assert!(list_errors(&directory, "nll-facts").contains(&list_errors(&directory, path)[0]));

    let file = format!("{path}/subset_base.facts");
    let (text, mut directory) = (directory.read_file(&file), directory);
    assert!(text.lines().count() > 1);
    for dropped in text.lines() {
        directory =
            directory.with_file(&file, text.lines().filter(|line| *line != dropped).join("\n"));
        assert_eq!(list_errors(&directory, path), [""; 0], "{dropped}");
    }
}

#[test]
fn every_premise_of_the_borrow_check_is_needed() {
    let records = run_line(&TestDirectory::new(), "gen premises --format json")
        .expect_status(0)
        .parse_json_lines();
    assert_eq!(records.len(), 18);
    assert!(records.iter().all(|record| record["wrongly_rejected"].is_object()));
    let killed = records.iter().find(|record| record["premise"] == "!killed(L, P)").unwrap();
    assert_eq!(killed["wrongly_rejected"]["facts"]["killed"], json!([["l0", "p0"]]));
}

#[test]
fn a_query_constrains_what_is_assumed() {
    let query = "run 3 (p) error(p), cfg_edge(p, p)";
    let result = TestDirectory::new()
        .run_kanren(&["run", "--assume", "facts", "--format", "json", "-e", query]);
    let answers = result.expect_status(0).parse_json_lines();
    assert_eq!(answers.len(), 3);
    for answer in answers {
        let edges = answer["$assumed"]["cfg_edge"].as_array().unwrap();
        assert!(edges.contains(&json!([answer["p"], answer["p"]])), "{answer}");
    }
}

#[test]
fn a_limit_reports_the_last_complete_size() {
    let result = run_line(&TestDirectory::new(), "gen facts --max-size 30 --max-steps 20000")
        .expect_status(3);
    assert!(
        result.stdout.starts_with("// size 3") && result.stderr.contains("finished up to size"),
        "{result}"
    );
}

#[test]
fn invalid_requests_report_their_cause() {
    let directory =
        TestDirectory::new().with_file("cycle.kr", CYCLE).with_file("good/needs.facts", "a\tb\n");
    let lines = [
        "gen facts --rules cycle.kr",
        "gen facts --rules cycle.kr --goal stuck --inputs rustc",
        "gen facts --facts good",
        "gen facts --random --size 2",
        "gen facts --random --size 100001",
        "shrink good --rules cycle.kr --goal stuck",
    ];
    let report = |line: &&str| {
        format!("$ kanren {line}\n{}", run_line(&directory, line).expect_status(2).stderr)
    };
    insta::assert_snapshot!(lines.iter().map(report).join("\n"));
}
