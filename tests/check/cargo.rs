//! Cargo packages and workspaces.

use std::path::{Path, PathBuf};

use super::{GET_OR_INSERT, OPAQUE_LOOKUP, OVERWRITE, format_manifest, format_overwrite_error};
use crate::runner::{CommandResult, TestDirectory};

/// `app` depends on `base`, and has an error under its feature `invalid`.
fn create_workspace(base: &str) -> TestDirectory {
    let app = format_manifest("app")
        + "[features]\ninvalid = []\n[dependencies]\nbase.path = '../base'\n";
    TestDirectory::new()
        .with_file("Cargo.toml", "[workspace]\nmembers = ['app', 'base']\nresolver = '3'\n")
        .with_file("base/Cargo.toml", format_manifest("base"))
        .with_file("base/src/lib.rs", base)
        .with_file("app/Cargo.toml", app)
        .with_file("app/src/main.rs", "#[cfg(feature = \"invalid\")]\nmod invalid;\nfn main() {}\n")
        .with_file("app/src/invalid.rs", OVERWRITE)
}

fn list_tree(path: &Path) -> Vec<PathBuf> {
    let mut children: Vec<_> =
        path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    children.sort_unstable();
    children.iter().flat_map(|child| list_tree(child)).chain([path.into()]).collect()
}

#[test]
fn packages_and_features_are_selected_and_the_project_is_not_modified() {
    let directory = create_workspace("pub fn fine() {}");
    let before = list_tree(directory.path());
    assert_eq!(
        directory.run_kanren(&["check", "."]).expect_status(0).stderr,
        "no errors in 2 bodies under polonius\n"
    );
    let ran =
        directory.run_kanren(&["check", ".", "-p=app", "--features=invalid", "--format=short"]);
    assert_eq!(ran.expect_status(1).lines(), [format_overwrite_error("app/src/invalid.rs")]);
    directory.run_kanren(&["check", ".", "-p=absent"]).expect_status(2);
    directory.run_kanren(&["check", ".", "--features=absent"]).expect_status(2);
    assert_eq!(list_tree(directory.path()), before);
}

#[test]
fn a_second_run_on_one_build_directory_checks_every_body() {
    let directory = create_workspace("pub fn fine() {}");
    let check =
        || directory.run_kanren(&["check", ".", "--target-dir=built"]).expect_status(0).stderr;
    assert_eq!([check(), check()], ["no errors in 2 bodies under polonius\n"; 2]);
}

/// The mock cargo starts a child that holds a lock, and then interrupts the check.
#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_kills_the_children_of_cargo() {
    let script = "flock held sh -c \"kill -INT $PPID; exec sleep 600\" &\nwait";
    let directory = TestDirectory::new().with_file("Cargo.toml", "");
    let cargo = super::write_script(&directory, "cargo", script);
    let ran =
        CommandResult::from_command(directory.build_command(&["check", "."]).env("CARGO", cargo));
    assert!(ran.stderr.contains("interrupted"), "{ran}");
    let mut waiter = std::process::Command::new("flock");
    waiter.args(["--wait=60", "held", "true"]).current_dir(directory.path());
    assert!(waiter.status().unwrap().success());
}

#[test]
fn a_dependent_of_a_crate_that_only_polonius_accepts_is_checked() {
    for base in [GET_OR_INSERT, OPAQUE_LOOKUP] {
        let directory = create_workspace(base);
        directory.run_kanren(&["check"]).expect_status(0);
        let ran =
            directory.run_kanren(&["check", "-p=app", "--features=invalid", "--format=short"]);
        assert!(
            ran.expect_status(1).lines().contains(&&*format_overwrite_error("app/src/invalid.rs"))
        );
    }
}

#[test]
fn a_dependent_of_a_rejected_crate_is_reported_as_unchecked() {
    let ran = create_workspace(OVERWRITE)
        .run_kanren(&["check", "-p=app", "--format=short"])
        .expect_status(1);
    let unchecked = "the binary `app`: error: this was not checked, because rustc rejects `base`";
    assert_eq!(ran.lines(), [&*format_overwrite_error("base/src/lib.rs"), unchecked]);
}

#[test]
fn an_error_in_a_dependency_outside_the_workspace_does_not_pass() {
    let directory = create_workspace(GET_OR_INSERT).with_file(
        "Cargo.toml",
        "[workspace]\nmembers = ['app']\nexclude = ['base']\nresolver = '3'\n",
    );
    let ran = directory.run_kanren(&["check"]).expect_status(2);
    assert!(ran.stdout.contains("because rustc rejects `base`"), "{ran}");
}

#[test]
fn features_are_unified_across_the_workspace() {
    let base_manifest = format_manifest("base") + "[features]\nfast = []\n";
    let dependency = "[dependencies]\nbase = { path = '../base', features = ['fast'] }\n";
    let directory = create_workspace("#[cfg(feature = \"fast\")]\nmod fast;\npub fn fine() {}")
        .with_file("base/src/fast.rs", OVERWRITE)
        .with_file("base/Cargo.toml", base_manifest)
        .with_file("app/Cargo.toml", format_manifest("app") + dependency);
    let ran = directory.run_kanren(&["check", "--format=short"]).expect_status(1);
    assert_eq!(ran.lines()[0], format_overwrite_error("base/src/fast.rs"));
    directory.run_kanren(&["check", "-p=base"]).expect_status(0);
}

/// A package with `library` as its `src/lib.rs`.
fn create_package(library: &str) -> TestDirectory {
    TestDirectory::new()
        .with_file("Cargo.toml", format_manifest("app"))
        .with_file("src/lib.rs", library)
}

#[test]
fn a_build_script_sees_the_compiler_that_cargo_check_shows_it() {
    let build_script = r#"fn main() {
        assert!(option_env!("RUSTC_BOOTSTRAP").is_none());
        assert!(std::env::var_os("RUSTC_BOOTSTRAP").is_none());
        let [wrapper, rustc] = ["RUSTC_WORKSPACE_WRAPPER", "RUSTC"].map(|name| std::env::var(name).unwrap());
        let probe = |option| std::process::Command::new(&wrapper).args([&*rustc, option, "-V"]).status();
        assert!(probe("-v").unwrap().success() && !probe("--absent").unwrap().success());
        std::fs::copy("template", std::env::var("OUT_DIR").unwrap() + "/generated.rs").unwrap();
    }"#;
    let directory = create_package("include!(concat!(env!(\"OUT_DIR\"), \"/generated.rs\"));")
        .with_file("build.rs", build_script)
        .with_file("template", OVERWRITE);
    let mut command = directory.build_command(&["check", "--format=short"]);
    let ran = CommandResult::from_command(command.env_remove("RUSTC_BOOTSTRAP")).expect_status(1);
    assert!(ran.lines()[0].ends_with(&format_overwrite_error("generated.rs")), "{ran}");
}

#[test]
fn a_build_script_that_fails_does_not_pass() {
    let directory = create_package("pub fn fine() {}")
        .with_file("build.rs", "fn main() { panic!(\"no linker\") }");
    let ran = directory.run_kanren(&["check"]).expect_status(2);
    assert!(
        ran.stdout.contains("because cargo failed") && ran.stdout.contains("no linker"),
        "{ran}"
    );
}

#[test]
fn a_macro_crate_is_checked_and_runs() {
    let source = format!(
        "#[proc_macro]\npub fn emit(_: proc_macro::TokenStream) -> proc_macro::TokenStream {{ {OVERWRITE:?}.parse().unwrap() }}"
    );
    let directory = create_workspace(&source)
        .with_file("base/Cargo.toml", format_manifest("base") + "[lib]\nproc-macro = true\n")
        .with_file("app/src/main.rs", "base::emit!();\nfn main() {}\n");
    let ran = directory.run_kanren(&["check", "--format=short"]).expect_status(1);
    assert!(ran.stdout.starts_with("app/src/main.rs:1:1: error[E0506]"), "{ran}");
}

#[test]
fn rustflags_choose_the_code_and_lose_no_location() {
    let flags = "['--cfg=chosen', '--remap-path-prefix', 'src=/build', '-Cincremental=cache', '-Dwarnings']";
    let directory =
        create_package("#![deny(warnings)]\n#[cfg(chosen)]\nmod chosen;\nfn unused() {}")
            .with_file("src/chosen.rs", OVERWRITE)
            .with_file(".cargo/config.toml", format!("build.rustflags = {flags}"));
    for _ in 0..2 {
        let ran = CommandResult::from_command(
            directory.build_command(&["check", "--format=short"]).env_remove("RUSTFLAGS"),
        );
        assert_eq!(ran.stderr, "1 error in 2 bodies under polonius\n");
        assert_eq!(ran.lines(), [format_overwrite_error("src/chosen.rs")]);
    }
}

#[cfg(unix)]
#[test]
fn the_users_own_wrapper_applies_and_cannot_hide_a_crate() {
    let directory =
        create_package("#[cfg(chosen)]\nmod chosen;").with_file("src/chosen.rs", OVERWRITE);
    let check_with = |name, commands| {
        let wrapper = super::write_script(&directory, name, commands);
        CommandResult::from_command(
            directory.build_command(&["check", "--format=short"]).env("RUSTC_WRAPPER", wrapper),
        )
    };
    let ran = check_with("adding", r#"exec "$@" --cfg=chosen"#).expect_status(1);
    assert_eq!(ran.lines(), [format_overwrite_error("src/chosen.rs")]);
    let ran = check_with("bypassing", r#"case "$1" in */kanren) shift;; esac; exec "$@""#)
        .expect_status(2);
    assert!(ran.stdout.contains("cargo did not run rustc for it"), "{ran}");
}

#[test]
fn without_a_path_the_nearest_manifest_is_taken() {
    let directory = create_workspace("pub fn fine() {}");
    let ran = CommandResult::from_command(
        directory.build_command(&["check"]).current_dir(directory.path().join("base/src")),
    );
    assert_eq!(ran.expect_status(0).stderr, "no errors in 1 body under polonius\n");
    assert!(
        TestDirectory::new()
            .run_kanren(&["check"])
            .expect_status(2)
            .stderr
            .contains("no Cargo.toml")
    );
}
