//! Running `cargo check` with the wrapper, without writing to the project.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use cargo_metadata::semver::Version;
use kanren::{Limits, Result};
use tempfile::TempPath;

use super::workspace::create_cargo_command;
use crate::rustc::CompileContext;
use crate::rustc::process::{self, ProcessOutput, describe_failure};
use crate::rustc::temp_directory::TempDirectory;
use crate::rustc::wrapper::{COMMAND_EXTENSION, DIRECTORY_VARIABLE};

/// The first cargo in which `resolver.lockfile-path` is stable.
const LOCK_FILE_PATH_VERSION: Version = Version::new(1, 97, 0);

/// A `cargo check` command, and the temporary files that it needs.
pub struct CargoCheck {
    pub command: Command,
    /// Holds the records, the copy of the lock file and, by default, the target directory.
    pub directory: Arc<TempDirectory>,
    record_directory: PathBuf,
    /// Removes the lock file that an older cargo creates in a project that has none.
    _lock_file_guard: Option<TempPath>,
}

impl CargoCheck {
    /// `selection` holds cargo's options for packages and targets.
    pub fn new(
        manifest: &Path,
        workspace_root: &Path,
        selection: &[String],
        CompileContext { options, limits, .. }: CompileContext,
    ) -> Result<CargoCheck> {
        let describe = |action| move |cause| describe_failure(action, cause);
        let directory = Arc::new(TempDirectory::new(limits)?);
        let record_directory = directory.path().join("records");
        let target_directory =
            options.target_dir.clone().unwrap_or_else(|| directory.path().join("target"));
        let target_directory = std::fs::create_dir(&record_directory)
            .and_then(|()| std::path::absolute(target_directory))
            .map_err(describe("prepare the target directory"))?;
        let wrapper = match &options.wrapper {
            Some(path) => std::path::absolute(path).map_err(describe("find the wrapper"))?,
            None => build_wrapper(&target_directory, limits)?,
        };

        let mut command = create_cargo_command(manifest);
        command.args(["check", "--quiet", "--color=never", "--message-format=json"]);
        command.args(["--keep-going", "--manifest-path"]).arg(manifest).args(selection);
        command.args(options.features.iter().map(|name| format!("--features={name}")));
        command.args(options.all_features.then_some("--all-features"));
        command.args(options.no_default_features.then_some("--no-default-features"));
        command.arg("--target-dir").arg(&target_directory);
        command.env("CARGO_BUILD_BUILD_DIR", target_directory);
        command.env("RUSTC_WORKSPACE_WRAPPER", wrapper).env(DIRECTORY_VARIABLE, &record_directory);
        // Each check recompiles the members, so nothing would read an incremental cache.
        command.env("CARGO_INCREMENTAL", "0").env("RUSTC_ICE", "0");

        let lock_file = workspace_root.join("Cargo.lock");
        let version = process::query_version(create_cargo_command(manifest), limits)?;
        let mut guard = None;
        if version.is_some_and(|version| version >= LOCK_FILE_PATH_VERSION) {
            let copy = directory.path().join("Cargo.lock");
            if lock_file.exists() {
                let copied = std::fs::read(&lock_file).and_then(|text| std::fs::write(&copy, text));
                copied.map_err(describe("copy Cargo.lock"))?;
            }
            command.env("CARGO_RESOLVER_LOCKFILE_PATH", copy);
        } else if lock_file.exists() {
            command.arg("--locked");
        } else {
            guard = Some(TempPath::try_from_path(lock_file).map_err(describe("find Cargo.lock"))?);
        }
        Ok(CargoCheck { command, directory, record_directory, _lock_file_guard: guard })
    }

    /// Runs cargo. Also returns the path stem of each record that this or an earlier run made.
    pub fn run(&mut self, limits: &Limits) -> Result<(ProcessOutput, Vec<PathBuf>)> {
        let run = process::run_command(&mut self.command, "", limits)?;
        let mut paths = process::list_output_files(&self.record_directory)?;
        paths.retain(|path| path.extension() == Some(COMMAND_EXTENSION.as_ref()));
        Ok((run, paths.iter().map(|path| path.with_extension("")).collect()))
    }
}

/// Compiles the wrapper by itself, for an executable that cannot serve as one.
///
/// It is written to `target_directory`, because cargo keys its cache by the wrapper's path.
fn build_wrapper(target_directory: &Path, limits: &Limits) -> Result<PathBuf> {
    const SOURCE: &str = concat!(
        "mod wrapper {\n",
        include_str!("../wrapper.rs"),
        "}\nfn main() -> std::process::ExitCode {",
        "wrapper::run_rustc_wrapper().unwrap_or(std::process::ExitCode::FAILURE) }"
    );
    let mut command = Command::new(process::find_tool("RUSTC", "rustc"));
    command.args(["-", "--crate-name=kanren_wrapper", "--edition=2024", "--cap-lints=allow"]);
    let run = process::run_command(command.arg("--out-dir").arg(target_directory), SOURCE, limits)?;
    if !run.status.success() {
        return Err(describe_failure("compile the wrapper for rustc", run.stderr.trim()));
    }
    Ok(target_directory.join("kanren_wrapper").with_extension(std::env::consts::EXE_EXTENSION))
}
