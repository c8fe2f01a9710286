//! Temporary directories whose removal does not delay an interrupt.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use kanren::{Cutoff, Limits, Result};

use super::process::describe_failure;

/// How long an interrupted check waits for a directory to be removed.
const CLEANUP_TIMEOUT: Duration = Duration::from_millis(25);

/// A directory that is removed on drop.
#[derive(Debug)]
pub struct TempDirectory {
    directory: tempfile::TempDir,
    limits: Limits,
}

impl TempDirectory {
    pub fn new(limits: &Limits) -> Result<TempDirectory> {
        let mut builder = tempfile::Builder::new();
        // The directory may hold a copy of the environment.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let describe = |cause| describe_failure("make a temporary directory", cause);
        let directory = builder.prefix("kanren-").tempdir().map_err(describe)?;
        Ok(TempDirectory { directory, limits: limits.clone() })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}

impl Drop for TempDirectory {
    /// The facts of a crate take a second to remove. After an interrupt a child process does that,
    /// because unlike a thread it can outlive this process.
    fn drop(&mut self) {
        if !cfg!(unix) || self.limits.poll() != Err(Cutoff::Interrupted) {
            return;
        }
        let mut command = Command::new("rm");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        if let Ok(mut child) = command.args(["-rf", "--"]).arg(self.path()).spawn() {
            self.directory.disable_cleanup(true);
            let (sender, receiver) = mpsc::channel();
            std::thread::spawn(move || sender.send(child.wait()));
            _ = receiver.recv_timeout(CLEANUP_TIMEOUT);
        }
    }
}
