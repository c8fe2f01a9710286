//! Compilers other than the supported one, mocked by scripts that wrap it.

use super::{GET_OR_INSERT, write_script};
use crate::runner::{CommandResult, TestDirectory};

/// Checks `source` with a compiler that is a shell script with these `commands`.
fn check_with_compiler(commands: &str, source: &str) -> CommandResult {
    let directory = TestDirectory::new().with_file("lib.rs", source);
    let compiler = write_script(&directory, "compiler", commands);
    CommandResult::from_command(
        directory.build_command(&["check", "lib.rs"]).env("RUSTC", compiler),
    )
}

#[test]
fn an_unsupported_version_keeps_all_its_errors() {
    for version in ["1.95.0", "1.100.0-nightly", "1.101.0"] {
        let commands =
            format!(r#"[ "$1" = --version ] && exec echo rustc {version}; exec rustc "$@""#);
        let ran = check_with_compiler(&commands, GET_OR_INSERT).expect_status(1);
        assert!(
            ran.stdout.contains("may not overrule rustc") && ran.stdout.contains(version),
            "{ran}"
        );
        check_with_compiler(&commands, "pub fn fine() {}").expect_status(0);
    }
}

#[test]
fn the_verdict_of_nll_does_not_depend_on_the_default_mode() {
    let commands = r#"RUSTC_BOOTSTRAP=1 exec rustc -Zpolonius=next "$@""#;
    let ran = check_with_compiler(commands, GET_OR_INSERT).expect_status(0);
    assert!(ran.stdout.contains("these rules accept what rustc rejects"), "{ran}");
}

#[test]
fn a_stable_compiler_rejects_unstable_features() {
    let directory =
        TestDirectory::new().with_file("lib.rs", "#![feature(rustc_attrs)]\npub fn fine() {}");
    // This value makes a compiler of any channel act as a stable one.
    let ran = CommandResult::from_command(
        directory.build_command(&["check", "lib.rs"]).env("RUSTC_BOOTSTRAP", "-1"),
    );
    assert!(ran.expect_status(2).stdout.contains("E0554"));
}

#[test]
fn imprecise_facts_do_not_reject_what_rustc_accepts() {
    let commands = r#"rustc "$@" || exit
        for option; do
            case $option in -Znll-facts-dir=*)
                for body in "${option#*=}"/*; do : > "$body/loan_killed_at.facts"; done
            esac
        done"#;
    let ran = check_with_compiler(commands, include_str!("../rust/loan-killed-by-assignment.rs"));
    assert!(
        ran.expect_status(0)
            .stdout
            .starts_with("note: rustc accepts this, although its facts show")
    );
}

#[test]
fn verification_uses_the_mode_that_the_rules_model() {
    for (rules, expected_option) in [("alpha", "-Zpolonius=next"), ("nll", "-Zpolonius=off")] {
        let directory = TestDirectory::new();
        let commands = r#"echo "$@" >> "$0.log"; exec rustc "$@""#;
        let compiler = write_script(&directory, "compiler", commands);
        let mut command =
            directory.build_command(&["gen", "rust", "--rules", rules, "-n", "1", "--verify"]);
        CommandResult::from_command(command.env("RUSTC", compiler)).expect_status(0);
        let log = directory.read_file("compiler.log");
        let options: Vec<_> =
            log.split_whitespace().filter(|option| option.starts_with("-Zpolonius")).collect();
        assert_eq!(options, [expected_option]);
    }
}
