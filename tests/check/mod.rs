//! `kanren check`.

mod cargo;
#[cfg(unix)]
mod compilers;
mod hidden_errors;
mod inputs;
mod messages;
mod package_files;
mod verdicts;

#[cfg(unix)]
use crate::runner::TestDirectory;

/// The smallest loan error, with its three points on lines 3, 4 and 5.
const OVERWRITE: &str = "\
pub fn f() -> u8 {
    let mut x = 0;
    let r = &x;
    x = 1;
    *r
}
";

/// Polonius accepts this, and rustc does not.
const GET_OR_INSERT: &str = include_str!("../rust/get-or-insert.rs");

/// The Polonius rules and `-Zpolonius=legacy` accept this, and no other mode of rustc does.
const OPAQUE_LOOKUP: &str = "\
pub fn lookup(items: &mut Vec<u8>) -> impl std::fmt::Debug + '_ {
    if let Some(first) = items.first() { return first; }
    items.push(0);
    &items[0]
}
";

/// The start of a `Cargo.toml`.
fn format_manifest(package_name: &str) -> String {
    format!("[package]\nname = '{package_name}'\nversion = '0.1.0'\nedition = '2024'\n")
}

/// Adds an executable shell script with these `commands`, and returns its path.
#[cfg(unix)]
pub fn write_script(directory: &TestDirectory, name: &str, commands: &str) -> std::path::PathBuf {
    use std::os::unix::fs::PermissionsExt;

    let path = directory.path().join(name);
    std::fs::write(&path, format!("#!/bin/sh\n{commands}\n")).unwrap();
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    path
}

fn format_overwrite_error(file: &str) -> String {
    format!("{file}:4:5: error[E0506]: cannot assign to `x` because it is borrowed")
}
