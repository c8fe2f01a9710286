//! The rustc command for one crate, and the options that depend on the compiler's version.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use cargo_metadata::semver::Version;
use kanren::{Limits, Result};

use super::process::{self, ProcessOutput, describe_failure};
use super::temp_directory::TempDirectory;
use super::wrapper::{COMMAND_EXTENSION, COMMON_OPTIONS, ENVIRONMENT_EXTENSION};

/// The minor version of the release whose dumps the corrections were written and tested for.
const SUPPORTED_MINOR_VERSION: u64 = 100;

/// The first minor version with `-Zpolonius=off`. Until then NLL was the default on every channel.
const POLONIUS_OFF_MINOR_VERSION: u64 = 99;

/// A rustc command without its output options. A check runs it several times with different ones.
#[derive(Debug, Default)]
pub struct Invocation {
    program: OsString,
    /// Is empty for the current directory.
    pub working_directory: PathBuf,
    pub arguments: Vec<String>,
    /// The crate root, unless it is among the `arguments`.
    input_path: Option<PathBuf>,
    standard_input: String,
    environment: Vec<(String, String)>,
}

impl Invocation {
    /// The command that compiles `path` as a library. The path `-` stands for `standard_input`.
    pub fn for_file(path: &Path, edition: &str, standard_input: String) -> Invocation {
        let options = ["--crate-type=lib", "--crate-name=checked", "--error-format=json"];
        let arguments = options.into_iter().chain(["--edition", edition]).chain(COMMON_OPTIONS);
        Invocation {
            program: process::find_tool("RUSTC", "rustc"),
            arguments: arguments.map(String::from).collect(),
            input_path: Some(path.into()),
            standard_input,
            ..Invocation::default()
        }
    }

    /// Reads the command that the wrapper recorded in the files named `stem`.
    pub fn read_record(stem: &Path) -> Result<Invocation> {
        let read_file = |extension| {
            std::fs::read_to_string(stem.with_extension(extension))
                .map_err(|cause| describe_failure("read the command that cargo ran", cause))
        };
        let command = read_file(COMMAND_EXTENSION)?;
        let environment = read_file(ENVIRONMENT_EXTENSION)?;
        let mut fields = command.split('\0');
        let variables = environment.split('\0').filter_map(|entry| entry.split_once('='));
        // cargo's jobserver has ended by now.
        let variables = variables.filter(|(name, _)| *name != "CARGO_MAKEFLAGS");
        Ok(Invocation {
            working_directory: fields.next().unwrap_or_default().into(),
            program: fields.next().unwrap_or_default().into(),
            arguments: remove_output_options(fields),
            environment: variables.map(|(name, value)| (name.into(), value.into())).collect(),
            ..Invocation::default()
        })
    }

    /// The value that cargo gave the environment variable `name`.
    pub fn get_variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn query_version(&self, limits: &Limits) -> Result<Option<Version>> {
        process::query_version(self.create_command(), limits)
    }

    /// Compiles the crate with these further `options`, and discards its metadata.
    ///
    /// `RUSTC_BOOTSTRAP` is set only if one of them is unstable.
    pub fn run(&self, options: &[&str], limits: &Limits) -> Result<ProcessOutput> {
        let output_directory = TempDirectory::new(limits)?;
        let mut command = self.create_command();
        command.args(&self.arguments).args(options);
        command.args(["--emit=metadata", "--out-dir"]).arg(output_directory.path());
        if let Some(path) = &self.input_path {
            command.arg("--").arg(path);
        }
        // A panic would otherwise leave its report in the user's directory.
        command.env("RUSTC_ICE", "0");
        if options.iter().any(|option| option.starts_with("-Z")) {
            command.env("RUSTC_BOOTSTRAP", "1");
        }
        process::run_command(&mut command, &self.standard_input, limits)
    }

    fn create_command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.envs(self.environment.iter().map(|(name, value)| (name, value)));
        if self.working_directory != Path::new("") {
            command.current_dir(&self.working_directory);
        }
        command
    }
}

/// Also removes `-C incremental`, under which rustc would dump only the bodies that have changed.
fn remove_output_options<'a>(arguments: impl Iterator<Item = &'a str>) -> Vec<String> {
    const PREFIXES: [&str; 3] = ["--emit=", "-Cincremental=", "--codegen=incremental="];
    let mut arguments = arguments.peekable();
    let mut retained = Vec::new();
    while let Some(argument) = arguments.next() {
        let is_incremental = |value: &&str| value.starts_with("incremental=");
        let is_removed = match argument {
            "--out-dir" | "--emit" => arguments.next().is_some(),
            "-C" | "--codegen" => arguments.next_if(is_incremental).is_some(),
            _ => PREFIXES.iter().any(|prefix| argument.starts_with(prefix)),
        };
        retained.extend((!is_removed).then(|| argument.to_owned()));
    }
    retained
}

/// The options that ask a compiler of this `version` for NLL's verdict.
pub fn select_nll_options(version: Option<&Version>) -> &'static [&'static str] {
    match version {
        Some(version) if version.minor >= POLONIUS_OFF_MINOR_VERSION => &["-Zpolonius=off"],
        _ => &[],
    }
}

/// Returns `None` for a stable release of the supported version.
pub fn describe_unsupported_version(version: Option<&Version>) -> Option<Arc<str>> {
    let actual = match version {
        Some(Version { major: 1, minor: SUPPORTED_MINOR_VERSION, pre, .. }) if pre.is_empty() => {
            return None;
        }
        Some(version) => format!("this is rustc {version}"),
        None => "this compiler reports no version".into(),
    };
    let expected = format!("kanren reads the dumps of rustc 1.{SUPPORTED_MINOR_VERSION}");
    Some(format!("{expected}, and {actual}").into())
}
