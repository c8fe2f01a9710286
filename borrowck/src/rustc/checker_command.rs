//! The command of a checker under test, and the two protocols by which it gives a verdict.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use cargo_metadata::diagnostic::{Diagnostic as RustcError, DiagnosticLevel};
use itertools::{Itertools, chain};
use kanren::{Cutoff, Diagnostic, Error, Limits, Result};

use super::invocation::select_nll_options;
use super::process::{self, ProcessOutput, describe_failure};
use super::single_file::DEFAULT_EDITION;
use super::temp_directory::TempDirectory;

/// In an argument, this stands for the source file and selects the exit-status protocol.
const PLACEHOLDER: &str = "{}";
const FILE_NAME: &str = "program.rs";
const MAX_MESSAGE_LENGTH: usize = 300;

/// The code of a rejection in rustc's protocol that comes with no JSON diagnostic.
pub const UNKNOWN_CODE: &str = "unknown";

/// Ctrl-C can end the checker before it sets the interrupt flag. This is the wait for that flag.
const INTERRUPT_DELAY: Duration = Duration::from_millis(100);

/// One of rustc's borrow checkers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RustcMode {
    /// Non-lexical lifetimes: `-Zpolonius=off`.
    #[default]
    Nll,
    /// Polonius Alpha: `-Zpolonius=next`.
    Alpha,
}

/// How a checker crashed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crash {
    /// The exit status or the signal, and the location of the panic if there is one.
    pub signature: String,
    /// The start of the panic message, or else of standard error, as one line. It may be empty.
    pub message: String,
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let separator = if self.message.is_empty() { "" } else { "; " };
        write!(f, "{}{separator}{}", self.signature, self.message)
    }
}

/// The result of one run on one file.
pub enum RunResult {
    /// Each error's line number, or 0 if it has none, and its code. A rejection has at least one.
    Errors(Vec<(usize, String)>),
    /// A rejection in the exit-status protocol.
    Rejected,
    Crash(Crash),
    Timeout,
}

#[derive(Clone, Debug)]
pub struct CheckerCommand {
    program: OsString,
    arguments: Vec<String>,
}

impl CheckerCommand {
    /// Splits `text` into words by POSIX quoting rules, with no expansion.
    pub fn parse(text: &str) -> Result<CheckerCommand> {
        let describe = |cause| describe_failure(&format!("read the command {text:?}"), cause);
        let words =
            shlex::split(text).ok_or_else(|| describe("a quote or escape is unfinished"))?;
        let (program, arguments) = words.split_first().ok_or_else(|| describe("it is empty"))?;
        let command = CheckerCommand { program: program.into(), arguments: arguments.into() };
        let format = command.find_option("--error-format").filter(|_| command.has_diagnostics());
        if format.is_some_and(|format| format != "json") {
            return Err(describe("`--error-format` must be `json`, unless an argument has `{}`"));
        }
        Ok(command)
    }

    /// The user's rustc in this `mode`.
    pub fn for_rustc(mode: RustcMode, limits: &Limits) -> Result<CheckerCommand> {
        let program = process::find_tool("RUSTC", "rustc");
        let options = match mode {
            RustcMode::Nll => {
                select_nll_options(process::query_version(Command::new(&program), limits)?.as_ref())
            }
            RustcMode::Alpha => &["-Zpolonius=next"],
        };
        Ok(CheckerCommand { program, arguments: options.iter().map(|&own| own.into()).collect() })
    }

    /// Whether it uses rustc's protocol, in which each error has a line and a code.
    pub fn has_diagnostics(&self) -> bool {
        !self.arguments.iter().any(|argument| argument.contains(PLACEHOLDER))
    }

    /// Fails unless the checker accepts a trivial file. Returns the duration of that run.
    pub fn probe(&self, timeout: Duration, limits: &Limits) -> Result<Duration> {
        // `kanren check`, for one, refuses a file that has no function.
        let (source, subject) = match self.has_diagnostics() {
            true => ("", "an empty file"),
            false => ("pub fn empty() {}\n", "an empty function"),
        };
        let start = Instant::now();
        let cause = match self.execute(source, timeout, limits)? {
            Some(output) if output.status.success() => return Ok(start.elapsed()),
            Some(output) => describe_crash(&output).to_string(),
            None => format!("no result within {timeout:?}"),
        };
        let program = self.program.display();
        let error = Diagnostic::new(format!("`{program}` fails on {subject}: {cause}"));
        let help =
            "a checker takes rustc's options, unless `{}` in an argument stands for the file";
        Err(if self.has_diagnostics() { error.help(help) } else { error }.into())
    }

    /// Runs the checker on a file with `source`, and kills it after `timeout`.
    pub fn run(&self, source: &str, timeout: Duration, limits: &Limits) -> Result<RunResult> {
        let Some(output) = self.execute(source, timeout, limits)? else {
            return Ok(RunResult::Timeout);
        };
        let errors = output.parse_errors().filter(|_| self.has_diagnostics()).collect_vec();
        let has_ice = errors.iter().any(|error| error.level == DiagnosticLevel::Ice)
            || self.has_diagnostics() && find_panic_location(&output).is_some();
        Ok(match output.status.code() {
            Some(0) if !has_ice => RunResult::Errors(Vec::new()),
            Some(1) if !self.has_diagnostics() => RunResult::Rejected,
            Some(1) if !has_ice && errors.is_empty() => {
                RunResult::Errors(vec![(0, UNKNOWN_CODE.into())])
            }
            Some(1) if !has_ice => {
                RunResult::Errors(errors.into_iter().map(locate_error).collect())
            }
            _ => {
                if is_interrupted(&output) {
                    std::thread::sleep(INTERRUPT_DELAY);
                    limits.poll()?;
                }
                RunResult::Crash(describe_crash(&output))
            }
        })
    }

    /// Returns `None` after `timeout`. In the output, the file's path is replaced with its name.
    fn execute(
        &self,
        source: &str,
        timeout: Duration,
        limits: &Limits,
    ) -> Result<Option<ProcessOutput>> {
        limits.poll()?;
        let directory = TempDirectory::new(limits)?;
        let path = directory.path().join(FILE_NAME);
        std::fs::write(&path, source)
            .map_err(|cause| describe_failure("write a program for the checker", cause))?;
        let mut command = Command::new(&self.program);
        command.args(self.list_arguments(&path, directory.path()));
        // A wrapper may add `-Z` options. A panic would leave its report in the user's directory.
        command.env("RUSTC_BOOTSTRAP", "1").env("RUSTC_ICE", "0");
        let deadline = chain(limits.deadline, Instant::now().checked_add(timeout)).min();
        match process::run_command(&mut command, "", &Limits { deadline, ..limits.clone() }) {
            Ok(output) => {
                let stderr = output.stderr.replace(&*path.to_string_lossy(), FILE_NAME);
                Ok(Some(ProcessOutput { stderr, ..output }))
            }
            Err(Error::CutShort(Cutoff::Time)) => Ok(limits.poll().map(|()| None)?),
            Err(Error::Invalid(error)) => Err(Diagnostic::new(error.message)
                .help("the first word of a checker's command is a program, which no shell runs")
                .into()),
            Err(error) => Err(error),
        }
    }

    fn list_arguments(&self, path: &Path, output_directory: &Path) -> Vec<OsString> {
        let substitute = |argument: &String| {
            let parts = argument.split(PLACEHOLDER).map(OsStr::new).collect_vec();
            parts.join(path.as_os_str())
        };
        let mut arguments = self.arguments.iter().map(substitute).collect_vec();
        if self.has_diagnostics() {
            let defaults = [
                ("--crate-type", OsStr::new("lib")),
                ("--edition", DEFAULT_EDITION.as_ref()),
                ("--error-format", "json".as_ref()),
                ("--cap-lints", "allow".as_ref()),
                ("--emit", "metadata".as_ref()),
                ("--out-dir", output_directory.as_ref()),
            ];
            let missing = defaults.into_iter().filter(|own| self.find_option(own.0).is_none());
            arguments
                .extend(missing.map(|(name, value)| [name.as_ref(), value].join("=".as_ref())));
            arguments.push(path.into());
        }
        arguments
    }

    /// The value of the option `name`, written as `name=value` or as two arguments.
    fn find_option(&self, name: &str) -> Option<&str> {
        self.arguments.iter().enumerate().find_map(|(index, argument)| {
            match argument.strip_prefix(name)? {
                "" => self.arguments.get(index + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            }
        })
    }
}

/// The line number of `error`, and its code or else its message's first word.
fn locate_error(error: RustcError) -> (usize, String) {
    let line = error.spans.iter().find(|span| span.is_primary).map_or(0, |span| span.line_start);
    let first_word = error.message.split_whitespace().next().unwrap_or(UNKNOWN_CODE);
    (line, error.code.map_or_else(|| first_word.into(), |code| code.code))
}

fn describe_crash(output: &ProcessOutput) -> Crash {
    let location =
        find_panic_location(output).map(|own| format!(", panic at {}", own.escape_debug()));
    let signature = format!("{}{}", output.status, location.unwrap_or_default());
    Crash { signature, message: summarize_output(output) }
}

fn find_panic_location(output: &ProcessOutput) -> Option<&str> {
    let mut lines = output.stderr.lines().filter(|line| line.starts_with("thread '"));
    lines.find_map(|line| Some(line.split_once(" panicked at ")?.1.trim_end_matches(':')))
}

/// The message of an internal error, a panic or a failure, as one line with no control character.
fn summarize_output(output: &ProcessOutput) -> String {
    let (ice, errors): (Vec<_>, Vec<_>) =
        output.parse_errors().partition(|error| error.level == DiagnosticLevel::Ice);
    let lines = || output.stderr.lines().filter(|line| !line.starts_with('{') && !line.is_empty());
    let panic = lines().skip_while(|line| !line.contains(" panicked at ")).nth(1);
    let [ice, error] = [&ice, &errors].map(|own| own.first().map(|error| error.message.as_str()));
    let message = ice.or(panic).or_else(|| lines().next()).or(error).unwrap_or_default();
    message.replace(char::is_control, " ").trim().chars().take(MAX_MESSAGE_LENGTH).collect()
}

/// Whether the process ended as SIGINT ends one.
fn is_interrupted(output: &ProcessOutput) -> bool {
    #[cfg(unix)]
    if std::os::unix::process::ExitStatusExt::signal(&output.status) == Some(2) {
        return true;
    }
    output.status.code() == Some(130)
}
