//! Running rustc or cargo under the user's limits.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use cargo_metadata::semver::Version;
use kanren::{Diagnostic, Error, Limits, Result};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub struct ProcessOutput {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// The program that the environment `variable` names, as it does for cargo, or else `default`.
pub fn find_tool(variable: &str, default: &str) -> OsString {
    std::env::var_os(variable).unwrap_or_else(|| default.into())
}

/// Asks rustc or cargo for its version. Returns `None` if the output has none.
pub fn query_version(mut tool: Command, limits: &Limits) -> Result<Option<Version>> {
    let output = run_command(tool.arg("--version"), "", limits)?.stdout;
    Ok(output.split_whitespace().nth(1).and_then(|word| word.parse().ok()))
}

/// Waits for `command` to exit, or kills it when one of the `limits` is reached.
pub fn run_command(command: &mut Command, input: &str, limits: &Limits) -> Result<ProcessOutput> {
    let action = format!("run `{}`", command.get_program().display());
    let describe = |cause| describe_failure(&action, cause);
    let streams = redirect_streams(command, input).map_err(describe)?;
    let mut child = command.spawn().map_err(|cause| {
        Diagnostic::new(format!("cannot {action}: {cause}"))
            .help("checking source needs Rust (https://rustup.rs); a directory of facts does not")
    })?;
    loop {
        let status = child.try_wait().map_err(describe)?;
        if let Err(cutoff) = limits.poll() {
            if status.is_none() {
                kill_process_tree(Pid::from_u32(child.id()));
            }
            // It may have exited already.
            let _ = child.kill().and_then(|()| child.wait());
            return Err(cutoff.into());
        }
        if let Some(status) = status {
            let [stdout, stderr] = streams.map(|file| read_output(file).map_err(describe));
            return Ok(ProcessOutput { status, stdout: stdout?, stderr: stderr? });
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Killing cargo does not kill rustc. A process group would, but would detach both from the terminal.
fn kill_process_tree(root: Pid) {
    let Ok(mut system) = System::new() else { return };
    let only_parents = ProcessRefreshKind::nothing().without_tasks();
    _ = system.refresh_processes_specifics(ProcessesToUpdate::All, true, only_parents);
    let mut stack = vec![root];
    while let Some(pid) = stack.pop() {
        _ = system.process(pid).map(Process::kill);
        let children = system.processes().values().filter(|process| process.parent() == Some(pid));
        stack.extend(children.map(Process::pid));
    }
}

/// Returns the files for standard output and standard error. Unlike a full pipe, they never block.
fn redirect_streams(command: &mut Command, input: &str) -> io::Result<[File; 2]> {
    let mut stdin = tempfile::tempfile()?;
    let [stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    Ok([stdout, stderr])
}

fn read_output(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Returns sorted paths. `directory` may be absent: rustc creates none if it has nothing to write.
pub fn list_output_files(directory: &Path) -> Result<Vec<PathBuf>> {
    if !directory.exists() {
        return Ok(Vec::new());
    }
    list_directory(directory).map_err(|cause| describe_failure("read what rustc wrote", cause))
}

/// The paths of the entries of `directory`, sorted.
pub fn list_directory(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = directory.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort_unstable();
    Ok(paths)
}

pub fn describe_failure(action: &str, cause: impl std::fmt::Display) -> Error {
    Diagnostic::new(format!("cannot {action}: {cause}")).into()
}
