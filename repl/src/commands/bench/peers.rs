//! Times other engines as subprocesses.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::output::note;

pub struct Timing {
    pub answer_count: usize,
    pub seconds: f64,
}

/// A command that takes a program's path, prints a line for each answer, and prints
/// `solve_s=SECONDS` on standard error.
pub struct Peer {
    program: String,
    arguments: Vec<String>,
}

/// faster-miniKanren and SWI-Prolog. Each one that is unavailable is reported.
pub fn find_peers() -> [Option<Peer>; 2] {
    let scheme = Peer::parse(&std::env::var("MK_PEER").unwrap_or_default());
    if scheme.is_none() {
        note!("faster-miniKanren is not timed: MK_PEER is not set");
    }
    if Command::new("swipl").arg("--version").output().is_err() {
        note!("SWI-Prolog is not timed: `swipl` is not installed");
        return [scheme, None];
    }
    [scheme, Peer::parse("swipl -q -g main -t halt")]
}

impl Peer {
    fn parse(command: &str) -> Option<Peer> {
        let mut words = command.split_whitespace().map(String::from);
        Some(Peer { program: words.next()?, arguments: words.collect() })
    }

    pub fn time_file(&self, file: &Path) -> Result<Timing> {
        let Peer { program, arguments } = self;
        let output = Command::new(program).args(arguments).arg(file).stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("cannot run `{program}`"))?;
        let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
        ensure!(output.status.success(), "`{program}` failed: {}", stderr.trim());
        let seconds = stderr.split_whitespace().find_map(|word| word.strip_prefix("solve_s="));
        let seconds = seconds.and_then(|number| number.parse().ok());
        let seconds = seconds.context(format!("`{program}` printed no `solve_s=SECONDS`"))?;
        Ok(Timing { answer_count: stdout.lines().count(), seconds })
    }
}
