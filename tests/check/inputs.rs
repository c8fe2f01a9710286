//! Files and directories of facts, valid and invalid.

use insta::assert_snapshot;

use super::{OVERWRITE, format_overwrite_error};
use crate::runner::{CommandResult, TestDirectory};

/// A directory `f` with the six inputs of one loan error.
fn create_facts() -> TestDirectory {
    TestDirectory::new()
        .with_file("f/borrow_region.facts", "r\tl\tp\n")
        .with_file("f/cfg_edge.facts", "p\tq\n")
        .with_file("f/region_live_at.facts", "r\tq\n")
        .with_file("f/invalidates.facts", "q\tl\n")
        .with_file("f/base_subset.facts", "")
        .with_file("f/killed.facts", "")
}

#[test]
fn names_and_line_endings_change_nothing() {
    let (unusual, windows) = ("é ü/it's (a) & b.rs", "windows.rs");
    let directory = TestDirectory::new()
        .with_file(unusual, OVERWRITE)
        .with_file(windows, format!("\u{feff}{}", OVERWRITE.replace('\n', "\r\n")));
    let ran = directory
        .run_with_stdin(&["check", unusual, windows, "-", "--format=short"], OVERWRITE)
        .expect_status(1);
    assert_eq!(ran.lines(), ["<anon>", windows, unusual].map(format_overwrite_error));
}

#[test]
fn a_function_is_selected_by_name() {
    let source = format!("{OVERWRITE}pub fn fine() {{}}\n");
    let directory = TestDirectory::new().with_file("lib.rs", source);
    let check = |name| directory.run_kanren(&["check", "lib.rs", "--function", name]).status;
    assert_eq!(["f", "fin", "absent"].map(check), [1, 0, 2]);
}

#[test]
fn the_edition_reaches_rustc() {
    let directory = TestDirectory::new().with_file("lib.rs", "pub fn async() {}");
    directory.run_kanren(&["check", "lib.rs"]).expect_status(2);
    directory.run_kanren(&["check", "lib.rs", "--edition=2015"]).expect_status(0);
}

#[test]
fn an_option_that_does_not_apply_is_rejected() {
    let directory = create_facts().with_file("lib.rs", "");
    for option in ["-p=app", "--features=fast", "--all-features", "--no-default-features"] {
        let ran = directory.run_kanren(&["check", "lib.rs", option]).expect_status(2);
        assert!(ran.stderr.contains("lib.rs is no cargo project"), "{ran}");
    }
    let ran = directory.run_kanren(&["check", "f", "--edition=2024"]).expect_status(2);
    assert!(ran.stderr.contains("takes no edition"), "{ran}");
}

#[test]
fn what_could_not_be_checked_never_passes() {
    let directory = TestDirectory::new()
        .with_file("types.rs", "pub fn good() {}\npub fn bad() -> u8 { \"\" }\n")
        .with_file("twins.rs", "mod a { fn b() {} }\nfn a() { fn b() {} }\n")
        .with_file("latin.rs", b"// \xe9\n")
        .with_file("notes.txt", "")
        .with_file("directory.rs/notes.txt", "");
    let paths = ["types.rs", "twins.rs", "latin.rs", "notes.txt", "directory.rs"];
    let check = |path| {
        directory.run_kanren(&["check", path, "--format=short"]).expect_status(2).to_string()
    };
    assert_snapshot!(paths.map(check).join("\n"));
}

#[test]
fn checking_no_body_does_not_pass() {
    let directory = TestDirectory::new()
        .with_file("tests.rs", format!("#[test]\n{OVERWRITE}"))
        .with_file("fine.rs", "fn fine() {}");
    for options in [&[][..], &["--raw"], &["--rules=nll,polonius"]] {
        directory.run_kanren(&[&["check", "tests.rs"], options].concat()).expect_status(2);
    }
    directory.run_kanren(&["check", "tests.rs", "fine.rs"]).expect_status(0);
}

#[test]
fn a_type_with_an_array_does_not_collide_with_a_function() {
    let source = "struct a { b: [u8; 2] }\nfn a() {}\nmod c {}\nfn c() { fn d() {} }\n";
    TestDirectory::new()
        .with_file("lib.rs", source)
        .run_kanren(&["check", "lib.rs"])
        .expect_status(0);
}

#[test]
fn a_compiler_that_crashes_does_not_pass() {
    let directory =
        TestDirectory::new().with_file("lib.rs", format!("fn {}() {{}}", "a".repeat(300)));
    let ran = directory.run_kanren(&["check", "lib.rs"]).expect_status(2);
    assert!(ran.stdout.contains("not checked"), "{ran}");
    assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 1);
}

#[test]
fn only_source_needs_rustc() {
    let directory = create_facts().with_file("lib.rs", OVERWRITE);
    let check = |path| {
        CommandResult::from_command(
            directory.build_command(&["check", path]).env("RUSTC", "./absent"),
        )
    };
    assert!(check("lib.rs").expect_status(2).stderr.contains("checking source needs Rust"));
    assert_snapshot!(check("f").expect_status(1));
}

#[test]
fn raw_rows_are_separated_by_tabs() {
    assert_eq!(
        create_facts().run_kanren(&["check", "--raw", "f"]).expect_status(1).stdout,
        "f\terrors\tl\tq\n"
    );
}

#[test]
fn a_missing_fact_file_is_named_even_if_no_rule_would_read_it() {
    let directory = create_facts().with_file("f/invalidates.facts", "");
    std::fs::remove_file(directory.path().join("f/killed.facts")).unwrap();
    let ran = directory.run_kanren(&["check", "f"]).expect_status(2);
    assert!(ran.stdout.contains("killed.facts is missing"), "{ran}");
}

#[test]
fn a_limit_stops_the_compiler_and_leaves_no_files() {
    let directory = TestDirectory::new().with_file("lib.rs", OVERWRITE).with_file("tmp/kept", "");
    let mut command = directory.build_command(&["check", "lib.rs", "--timeout=0.001"]);
    CommandResult::from_command(command.env("TMPDIR", directory.path().join("tmp")))
        .expect_status(3);
    assert_eq!(std::fs::read_dir(directory.path().join("tmp")).unwrap().count(), 1);
}
