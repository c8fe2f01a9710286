//! The output: messages, proofs, listings and diagrams.

use insta::assert_snapshot;
use serde_json::json;

use super::OVERWRITE;
use crate::runner::TestDirectory;

fn create_library() -> TestDirectory {
    TestDirectory::new().with_file("lib.rs", OVERWRITE)
}

#[test]
fn each_kind_of_error_has_its_message() {
    let directory = TestDirectory::new().with_file("lib.rs", include_str!("error_kinds.rs"));
    assert_snapshot!(directory.run_kanren(&["check", "lib.rs"]).expect_status(1));
}

#[test]
fn a_proof_stops_at_the_inputs_and_explains_its_names() {
    assert_snapshot!(
        create_library().run_kanren(&["check", "lib.rs", "--explain"]).expect_status(1)
    );
}

#[test]
fn a_listing_has_the_state_between_the_lines() {
    let source = include_str!("../rust/push-through-reference-while-borrowed.rs");
    let directory = TestDirectory::new().with_file("lib.rs", source);
    assert_snapshot!(directory.run_kanren(&["check", "lib.rs", "--annotate"]).expect_status(1));
}

#[test]
fn json_has_the_three_points_in_rustcs_shape() {
    let records = create_library()
        .run_kanren(&["check", "lib.rs", "--format=json"])
        .expect_status(1)
        .parse_json_lines();
    let [message] = &records[..] else { panic!("{records:?}") };
    let spans = message["spans"].as_array().unwrap().iter();
    let spans = spans.map(|span| json!([span["line_start"], span["is_primary"]]));
    assert_eq!(json!(Vec::from_iter(spans)), json!([[4, true], [3, false], [5, false]]));
    let get_offset = |end: &str| message["spans"][0][end].as_u64().unwrap() as usize;
    assert_eq!(&OVERWRITE[get_offset("byte_start")..get_offset("byte_end")], "x = 1");
}

#[test]
fn a_diagram_marks_the_error_and_keeps_source_as_text() {
    let source = OVERWRITE.replace("x = 1;", "x = 1; // </text><script>&\u{1b}\u{ffff}");
    let directory = TestDirectory::new().with_file("lib.rs", source);
    directory.run_kanren(&["check", "lib.rs", "--graph=f.svg"]).expect_status(1);
    let svg = directory.read_file("f.svg");
    assert!(svg.contains("#cf222e\">4: x = 1; // &lt;/text&gt;&lt;script&gt;&amp;"), "{svg}");
    assert!(!svg.contains(['\u{1b}', '\u{ffff}']));
    assert_eq!(svg.matches("<circle").count(), 1);
}

#[test]
fn statistics_name_the_rules() {
    let ran = create_library().run_kanren(&["check", "lib.rs", "--stats"]).expect_status(1);
    let line = ran.stderr.lines().find(|line| line.starts_with("rule=error1 rounds="));
    assert!(line.is_some_and(|line| !line.ends_with("rows=0")), "{ran}");
}

#[test]
fn a_loaded_file_answers_queries_about_its_relations() {
    let session = ":load lib.rs\nrun* (l p) errors(l, p)\n:whynot error(\"Start(bb0[0])\")\n";
    assert_snapshot!(create_library().run_with_stdin(&[], session).expect_status(0));
}

#[test]
fn a_symbol_against_the_facts_of_a_loaded_file_is_an_error() {
    let ran = create_library()
        .run_with_stdin(&[], ":load lib.rs\nloan_issued_at(_, 'bw0, p)\n")
        .expect_status(2);
    assert!(ran.stderr.contains("help: write \"bw0\""), "{ran}");
}
