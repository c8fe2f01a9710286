//! The packages and targets of a workspace, from `cargo metadata`.

use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Metadata, Package, Target};
use itertools::Itertools;
use kanren::{Diagnostic, Limits, Result};

use crate::rustc::process::{self, describe_failure};

/// Finds the `Cargo.toml` in `directory` or else in the nearest directory above it, as cargo does.
pub fn find_manifest(directory: &Path) -> Option<PathBuf> {
    let directory = directory.canonicalize().ok()?;
    directory.ancestors().map(|path| path.join("Cargo.toml")).find(|manifest| manifest.is_file())
}

/// `manifest` must be absolute.
pub fn read_metadata(manifest: &Path, limits: &Limits) -> Result<Metadata> {
    let mut command = create_cargo_command(manifest);
    command.args(["metadata", "--quiet", "--color=never", "--no-deps", "--format-version=1"]);
    let run = process::run_command(command.arg("--manifest-path").arg(manifest), "", limits)?;
    let cause = run.stderr.trim().trim_start_matches("error: ");
    serde_json::from_str(&run.stdout)
        .map_err(|_| describe_failure(&format!("read {}", manifest.display()), cause))
}

/// It runs in the directory of `manifest`, so that the toolchain and the configuration there apply.
pub fn create_cargo_command(manifest: &Path) -> Command {
    let mut command = Command::new(process::find_tool("CARGO", "cargo"));
    command.current_dir(manifest.parent().unwrap_or(manifest));
    command
}

/// The members with these `names`, or the default members if `names` is empty.
pub fn select_packages<'a>(metadata: &'a Metadata, names: &[String]) -> Result<Vec<&'a Package>> {
    if names.is_empty() {
        return Ok(metadata.workspace_default_packages());
    }
    let members = metadata.workspace_packages();
    let packages = names.iter().unique().map(|name| {
        members.iter().copied().find(|package| package.name == name.as_str()).ok_or_else(|| {
            let names = members.iter().map(|package| &package.name).join(", ");
            Diagnostic::new(format!("the workspace has no package `{name}`"))
                .help(format!("its packages are {names}"))
        })
    });
    Ok(packages.try_collect()?)
}

/// The kind of `target` in words, and the option of `cargo check` that selects it.
/// A build script has no option, and is always built.
pub fn classify_target(target: &Target) -> (&'static str, Option<String>) {
    let format_option = |kind| Some(format!("--{kind}={}", target.name));
    match target {
        _ if target.is_custom_build() => ("build script", None),
        _ if target.is_example() => ("example", format_option("example")),
        _ if target.is_test() => ("test", format_option("test")),
        _ if target.is_bench() => ("benchmark", format_option("bench")),
        _ if target.is_bin() => ("binary", format_option("bin")),
        _ => ("library", Some("--lib".into())),
    }
}

/// Whether `cargo check` selects `target` by default: it is a library or a binary.
pub fn is_default_target(target: &Target) -> bool {
    !(target.is_custom_build() || target.is_example() || target.is_test() || target.is_bench())
}

/// The name of `target` in a message, such as "the library `parser`".
pub fn describe_target(target: &Target) -> String {
    format!("the {} `{}`", classify_target(target).0, target.name)
}
