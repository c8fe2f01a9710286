//! Traces, profiles, diagrams, `kanren compare` and `kanren experiment`.

use insta::assert_snapshot;
use itertools::Itertools;

use crate::run::create_graph;
use crate::runner::{TestDirectory, run_kanren};

/// Backward, its written order diverges.
const REVERSE: &str = "\
flip([], []).
flip([x | xs], ys) :- flip(xs, front), appendo(front, [x], ys).
run* (x) flip(x, [1, 2]).
";

fn create_reverse() -> TestDirectory {
    TestDirectory::new().with_file("flip.kr", REVERSE)
}

#[test]
fn a_trace_has_a_line_for_each_event() {
    assert_snapshot!(run_kanren(&["run", "-e", "membero(x, [1, 2]), x =/= 1", "--trace", "--reorder", "off"]), @r"
    x = 2
    --- stderr
    written      1 call     membero(_1, [1, 2])  after 0, at <query>:1
    written      2 call     run:and(1)  after 1, at <query>:1
    written      2 fail
    written      3 call     membero(_1, [2])  after 1, at library/lists.kr:32
    written      4 call     run:and(2)  after 3, at <query>:1
    written      4 answer   2
    written      5 call     membero(_1, [])  after 3, at library/lists.kr:32
    written      5 fail
    1 answer, search exhausted
    --- exit 0
    ");
}

#[test]
fn a_reorder_is_traced_with_its_cause() {
    let result = create_reverse()
        .run_kanren(&["run", "flip.kr", "--trace", "--reorder", "subsumption"])
        .expect_status(0);
    assert_snapshot!(result.stderr.lines().find(|line| line.contains("postpone")).unwrap(), @"reordered    1 postpone flip(_3, _4): no progress on flip(_1, [1, 2]); runs appendo(_4, [_2], [1, 2]) instead");
}

#[test]
fn a_profile_accounts_for_every_step() {
    let result =
        create_reverse().run_kanren(&["run", "flip.kr", "--profile", "--stats"]).expect_status(0);
    let rows = result.stderr.lines().filter(|line| line.contains('%'));
    let calls: u64 =
        rows.map(|row| row.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()).sum();
    assert!(result.stderr.contains(&format!(" steps={calls} ")), "{result}");
}

#[test]
fn a_big_tree_stays_small_and_keeps_its_counts() {
    let directory = TestDirectory::new()
        .with_file("bits.kr", "bits([]).\nbits([b | bs]) :- membero(b, [0, 1]), bits(bs).");
    let query = "run* (x) x == [_, _, _, _, _, _, _, _, _, _, _, _], bits(x)";
    directory
        .run_kanren(&["run", "bits.kr", "-e", query, "--reorder", "off", "--tree", "t.dot"])
        .expect_status(0);
    let dot = directory.read_file("t.dot");
    let nodes = dot.lines().filter(|line| line.contains("[color=")).collect_vec();
    assert!((20..120).contains(&nodes.len()), "{}", nodes.len());
    let answers = |node: &&str| {
        let words = node.split([' ', '>']).tuple_windows();
        let mut counts = words.filter(|(_, word)| word.starts_with("answer"));
        counts.next().map_or(0, |(count, _)| count.parse().unwrap_or(1))
    };
    assert_eq!(nodes.iter().map(answers).sum::<u32>(), 4096);
}

#[test]
fn names_with_markup_are_escaped_in_diagrams() {
    let (directory, query) = (TestDirectory::new(), r#"membero(x, ["</text><script>&\u{7}]]>"])"#);
    directory.run_kanren(&["run", "-e", query, "--tree", "t.svg"]).expect_status(0);
    directory.run_kanren(&["run", "-e", query, "--tree", "t.dot"]).expect_status(0);
    directory.run_kanren(&["compare", "-e", query, "--plot", "p.svg"]).expect_status(0);
    for diagram in ["t.svg", "t.dot", "p.svg"].map(|name| directory.read_file(name)) {
        assert!(diagram.contains("&lt;/text&gt;&lt;script&gt;&amp;"), "{diagram}");
        assert!(
            !diagram.contains("<script") && !diagram.contains("]]>") && !diagram.contains('\x07')
        );
    }
}

#[test]
fn a_comparison_shows_which_orders_terminate_with_reproducible_counts() {
    let arguments =
        ["compare", "flip.kr", "--search", "bfs,dfs", "--max-steps", "3000", "--format", "json"];
    let counts = || {
        let records = create_reverse().run_kanren(&arguments).expect_status(0).parse_json_lines();
        let keys = ["search", "reorder", "stop", "agree", "answers", "steps", "unifications"];
        records.iter().map(|record| keys.map(|key| record[key].to_string())).collect_vec()
    };
    assert_eq!(counts(), counts());
    assert_snapshot!(counts().iter().map(|row| row[..5].join(" ")).join("\n"), @r#"
    "bfs" "off" "step-limit" "yes" 1
    "bfs" "auto" "exhausted" "yes" 1
    "dfs" "off" "step-limit" "yes" 1
    "dfs" "auto" "exhausted" "yes" 1
    "#);
}

#[test]
fn shuffles_are_rows_in_csv_and_a_summary_in_text() {
    let arguments =
        ["compare", "flip.kr", "--search", "auto", "--shuffle", "6", "--max-steps", "3000"];
    let csv = create_reverse()
        .run_kanren(&[&arguments[..], &["--format", "csv"]].concat())
        .expect_status(0);
    assert!(csv.lines()[0].starts_with("query,search,reorder,evaluate,shuffle,answers,steps,"));
    assert_eq!(csv.lines().len(), 1 + 2 * 7);
    let text = create_reverse().run_kanren(&arguments).stdout;
    let finished =
        text.lines().filter_map(|line| line.split(' ').find(|word| word.ends_with("/6")));
    assert_eq!(finished.collect_vec(), ["5/6", "6/6"], "{text}");
}

#[test]
fn top_down_is_compared_with_bottom_up() {
    let both = [
        "--evaluate",
        "bottom-up,top-down",
        "--search",
        "bfs",
        "--reorder",
        "off",
        "--max-steps",
        "2000",
    ];
    let arguments =
        [&["compare", "graph.kr", "--facts", "facts", "--format", "json"], &both[..]].concat();
    let records = create_graph().run_kanren(&arguments).expect_status(0).parse_json_lines();
    let verdicts = records
        .iter()
        .map(|record| format!("{} {} {}", record["evaluate"], record["stop"], record["agree"]));
    assert_snapshot!(verdicts.format("\n"), @r#"
    "bottom-up" "exhausted" "yes"
    "top-down" "step-limit" "yes"
    "#);
}

#[test]
fn in_the_experiment_only_reordering_finishes_a_bad_order() {
    let directory = TestDirectory::new();
    let arguments = ["experiment", "--max-steps", "1500", "--format", "json", "--plot", "e.svg"];
    let records = directory.run_kanren(&arguments).expect_status(0).parse_json_lines();
    for program in records.chunk_by(|left, right| left["program"] == right["program"]) {
        let finished = |order: &str, reorder: &str| {
            let smallest = program
                .iter()
                .find(|record| record["order"] == order && record["reorder"] == reorder)?;
            (smallest["stop"] == "exhausted").then(|| smallest["answers"].clone())
        };
        let (name, expected) = (&program[0]["program"], finished("good", "off"));
        assert!(expected.is_some() && finished("bad", "off").is_none(), "{name}");
        assert_eq!(finished("bad", "subsumption"), expected, "{name}");
        assert!(directory.read_file("e.svg").contains(name.as_str().unwrap()));
    }
}
