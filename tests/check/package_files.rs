//! `.rs` files in the directory of a package.

use super::{OVERWRITE, format_manifest, format_overwrite_error};
use crate::runner::TestDirectory;

/// Passes only from edition 2024 on, and needs the package's dependency and its crate root.
const NEEDS_PACKAGE: &str = "\
pub fn measure() -> usize {
    let cell = std::cell::RefCell::new(crate::NAME.repeat(base::COUNT));
    cell.borrow().len()
}
";

fn create_package() -> TestDirectory {
    let library = "const NAME: &str = \"\";
        mod deep { pub mod inner; }
        mod invalid;
        #[cfg(feature = \"extra\")] mod extra;
        #[cfg(test)] mod tests;
        macro_rules! declare { ($name:ident) => { mod $name; } }
        declare!(declared_by_macro);";
    let manifest =
        format_manifest("app") + "[features]\nextra = []\n[dependencies]\nbase.path = '../base'\n";
    TestDirectory::new()
        .with_file("base/Cargo.toml", format_manifest("base"))
        .with_file("base/src/lib.rs", "pub const COUNT: usize = 1;")
        .with_file("my app/Cargo.toml", manifest)
        .with_file("my app/src/lib.rs", library)
        .with_file("my app/src/deep/inner.rs", format!("mod leaf;\n{NEEDS_PACKAGE}"))
        .with_file("my app/src/deep/inner/leaf.rs", "fn leaf() {}")
        .with_file("my app/src/invalid.rs", OVERWRITE)
        .with_file("my app/src/extra.rs", NEEDS_PACKAGE)
        .with_file("my app/src/tests.rs", NEEDS_PACKAGE)
        .with_file("my app/src/declared_by_macro.rs", NEEDS_PACKAGE)
}

#[test]
fn a_module_is_checked_with_its_submodules_as_part_of_its_package() {
    let directory = create_package();
    let ran = directory.run_kanren(&["check", "my app/src/deep/inner.rs"]).expect_status(0);
    assert_eq!(ran.stderr, "no errors in 2 bodies under polonius\n");
    directory
        .run_kanren(&["check", "my app/src/declared_by_macro.rs", "my app/src/tests.rs"])
        .expect_status(0);
    for path in ["my app/src/invalid.rs", "my app/src/lib.rs"] {
        let ran = directory.run_kanren(&["check", path, "--format=short"]).expect_status(1);
        assert_eq!(ran.lines(), [format_overwrite_error("my app/src/invalid.rs")]);
    }
}

#[test]
fn a_module_that_cfg_leaves_out_is_named() {
    let directory = create_package();
    let ran = directory.run_kanren(&["check", "my app/src/extra.rs"]).expect_status(2);
    assert!(ran.stdout.contains("`cfg` leaves it out of `app`"), "{ran}");
    directory.run_kanren(&["check", "my app/src/extra.rs", "--features=extra"]).expect_status(0);
}

#[test]
fn the_root_of_any_target_is_checked_as_that_target() {
    let source = format!("const NAME: &str = \"\";\nfn main() {{}}\n{NEEDS_PACKAGE}");
    let directory = create_package()
        .with_file("my app/src/invalid.rs", "")
        .with_file("my app/tests/whole.rs", &source)
        .with_file("my app/examples/demo.rs", &source)
        .with_file("my app/build.rs", format!("{OVERWRITE}fn main() {{}}").replace("x = 1;", ""));
    directory
        .run_kanren(&["check", "my app/tests/whole.rs", "my app/examples", "--target-dir=built"])
        .expect_status(0);
    let ran =
        directory.run_kanren(&["check", "my app/build.rs", "--target-dir=built"]).expect_status(0);
    assert_eq!(ran.stderr, "no errors in 2 bodies under polonius\n");
}

#[test]
fn a_file_that_no_target_has_is_checked_alone() {
    let directory = create_package()
        .with_file("my app/src/invalid.rs", "does not parse")
        .with_file("my app/src/draft.rs", OVERWRITE)
        .with_file("my app/docs/sample.rs", OVERWRITE);
    for path in ["my app/src/draft.rs", "my app/docs/sample.rs"] {
        let ran = directory.run_kanren(&["check", path, "--format=short"]).expect_status(1);
        assert_eq!(ran.lines(), [format_overwrite_error(path)]);
    }
}

#[test]
fn an_edition_takes_a_file_out_of_its_package() {
    let directory = create_package().with_file("my app/Cargo.toml", "not a manifest");
    let ran = directory.run_kanren(&["check", "my app/src/invalid.rs"]).expect_status(2);
    assert!(ran.stderr.contains("--edition"), "{ran}");
    directory.run_kanren(&["check", "my app/src/invalid.rs", "--edition=2021"]).expect_status(1);
}
