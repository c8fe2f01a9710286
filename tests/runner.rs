//! Runs the binary as a user would, in a directory of the test's own.

use std::fmt;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// The root of the workspace.
pub fn get_workspace_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Runs `kanren` in an empty directory.
pub fn run_kanren(arguments: &[&str]) -> CommandResult {
    TestDirectory::new().run_kanren(arguments)
}

/// A temporary directory. Commands run inside it, so their messages hold short, stable paths.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> TestDirectory {
        TestDirectory(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Adds a file, and the directories above it.
    pub fn with_file(self, name: &str, contents: impl AsRef<[u8]>) -> TestDirectory {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    pub fn read_file(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// The command, for a test that sets its environment. Run it with [`CommandResult::from_command`].
    pub fn build_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kanren"));
        command.args(arguments).current_dir(self.path());
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.env("KANREN_HISTORY", self.path().join("history"));
        command
    }

    pub fn run_kanren(&self, arguments: &[&str]) -> CommandResult {
        CommandResult::from_command(&mut self.build_command(arguments))
    }

    /// Runs with `input` on standard input. With no arguments, that is a session of the REPL.
    pub fn run_with_stdin(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> CommandResult {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        CommandResult::from_command(self.build_command(arguments).stdin(file))
    }
}

/// A command's output and exit status. It displays all three parts, for snapshots.
pub struct CommandResult {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandResult {
    pub fn from_command(command: &mut Command) -> CommandResult {
        let output = command.output().unwrap();
        let decode = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (decode(output.stdout), decode(output.stderr));
        let status = output.status.code().unwrap_or_else(|| panic!("killed by a signal: {stderr}"));
        CommandResult { status, stdout, stderr }
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn expect_status(self, status: i32) -> CommandResult {
        assert_eq!(self.status, status, "{self}");
        self
    }

    /// The lines of standard output.
    pub fn lines(&self) -> Vec<&str> {
        self.stdout.lines().collect()
    }

    /// The lines of standard output, sorted.
    pub fn sort_lines(&self) -> Vec<&str> {
        let mut lines = self.lines();
        lines.sort_unstable();
        lines
    }

    /// Each line of standard output as JSON.
    pub fn parse_json_lines(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl fmt::Display for CommandResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}--- stderr\n{}--- exit {}", self.stdout, self.stderr, self.status)
    }
}
