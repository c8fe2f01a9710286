//! The program that cargo runs instead of rustc for each crate of a workspace.
//!
//! It records the command, so that the check can repeat it with further options, and then runs it.
//! If rustc rejects the crate, it compiles it again under Polonius, so that cargo can go on to the
//! crates that depend on it.
//!
//! This file uses `std` alone, because it is also compiled by itself for library users.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

/// Names the directory for the records. The files of one crate share a stem.
pub const DIRECTORY_VARIABLE: &str = "KANREN_RECORD_DIRECTORY";

/// Is set when build scripts must be recorded even if cargo has them in its cache.
pub const BUILD_SCRIPTS_VARIABLE: &str = "KANREN_RECORD_BUILD_SCRIPTS";

/// Extension of the file with the working directory, the program and its arguments, separated by NUL.
pub const COMMAND_EXTENSION: &str = "command";

/// Extension of the file with the environment, as `NAME=VALUE` separated by NUL.
pub const ENVIRONMENT_EXTENSION: &str = "environment";

/// Extension of the empty file that records that rustc rejected the crate.
pub const REJECTED_EXTENSION: &str = "rejected";

/// Extension of the empty file with which the check asks for `-Zpolonius=legacy` instead of `next`.
pub const LEGACY_EXTENSION: &str = "legacy";

/// Options for every compilation. Lints are not borrow errors. The last prefix mapping that matches
/// wins, so this empty one keeps paths as they are on disk.
pub const COMMON_OPTIONS: [&str; 2] = ["--cap-lints=allow", "--remap-path-prefix=="];

/// Acts as cargo's `RUSTC_WORKSPACE_WRAPPER`, and returns the status to exit with.
///
/// Returns `None` if no check started this process. See `Options::wrapper`.
pub fn run_rustc_wrapper() -> Option<ExitCode> {
    let record_directory = PathBuf::from(env::var_os(DIRECTORY_VARIABLE)?);
    let mut arguments = env::args_os().skip(1);
    let rustc = arguments.next()?;
    Some(match wrap_rustc(&rustc, arguments.collect(), &record_directory) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(cause) => {
            eprintln!("error: kanren cannot run `{}`: {cause}", Path::new(&rustc).display());
            ExitCode::FAILURE
        }
    })
}

/// Returns whether the compilation succeeded.
fn wrap_rustc(rustc: &OsString, original: Vec<OsString>, directory: &Path) -> io::Result<bool> {
    let mut arguments = expand_argument_files(&original)?;
    let is_from_cargo = arguments.iter().any(|argument| argument == "--error-format=json");
    let Some(crate_name) = env::var("CARGO_CRATE_NAME").ok().filter(|_| is_from_cargo) else {
        // A version query, or a build script's probe of the compiler.
        return Ok(Command::new(rustc).args(original).status()?.success());
    };
    let mut hasher = DefaultHasher::new();
    arguments.hash(&mut hasher);
    let stem = directory.join(format!("{crate_name}-{:x}", hasher.finish()));
    arguments.extend(COMMON_OPTIONS.map(String::from));
    write_record(&stem, rustc, &arguments)?;

    let create_command = || {
        let mut command = Command::new(rustc);
        command.args(&original).args(COMMON_OPTIONS);
        command
    };
    let mut output = create_command().output()?;
    let is_rejected = !output.status.success();
    if is_rejected {
        fs::write(stem.with_extension(REJECTED_EXTENSION), "")?;
        let mode = if stem.with_extension(LEGACY_EXTENSION).exists() { "legacy" } else { "next" };
        let mut command = create_command();
        let retry =
            command.arg(format!("-Zpolonius={mode}")).env("RUSTC_BOOTSTRAP", "1").output()?;
        if retry.status.success() {
            output = retry;
        }
    }
    if output.status.success() {
        let is_cacheable = crate_name.starts_with("build_script_") && !is_rejected;
        let variable = if is_cacheable { BUILD_SCRIPTS_VARIABLE } else { DIRECTORY_VARIABLE };
        invalidate_cache_if_set(variable, &crate_name, &arguments)?;
    }
    io::stdout().write_all(&output.stdout)?;
    io::stderr().write_all(&output.stderr)?;
    Ok(output.status.success())
}

/// `@FILE` stands for the lines of FILE. cargo removes its own such file after the compilation.
fn expand_argument_files(arguments: &[OsString]) -> io::Result<Vec<String>> {
    let mut expanded = Vec::new();
    for argument in arguments.iter().map(|argument| argument.to_string_lossy()) {
        match argument.strip_prefix('@') {
            Some(path) => expanded.extend(fs::read_to_string(path)?.lines().map(String::from)),
            None => expanded.push(argument.into_owned()),
        }
    }
    Ok(expanded)
}

fn write_record(stem: &Path, rustc: &OsString, arguments: &[String]) -> io::Result<()> {
    let variables = env::vars_os()
        .filter_map(|(name, value)| Some(format!("{}={}", name.to_str()?, value.to_str()?)));
    let environment = variables.collect::<Vec<_>>().join("\0");
    fs::write(stem.with_extension(ENVIRONMENT_EXTENSION), environment)?;
    let (directory, program) = (env::current_dir()?, Path::new(rustc));
    let command =
        format!("{}\0{}\0{}", directory.display(), program.display(), arguments.join("\0"));
    fs::write(stem.with_extension(COMMAND_EXTENSION), command)
}

/// Tells cargo, through the crate's dep-info file, that the output is valid only while `variable`
/// is unset. Otherwise a later check in the same target directory would get no record.
fn invalidate_cache_if_set(
    variable: &str,
    crate_name: &str,
    arguments: &[String],
) -> io::Result<()> {
    let mut from_option = arguments.iter().skip_while(|argument| *argument != "--out-dir");
    let output_directory =
        from_option.nth(1).ok_or_else(|| io::Error::other("the command has no --out-dir"))?;
    let suffix = arguments.iter().find_map(|argument| argument.strip_prefix("extra-filename="));
    let path = Path::new(output_directory).join(format!("{crate_name}{}.d", suffix.unwrap_or("")));
    writeln!(fs::File::options().append(true).open(path)?, "\n# env-dep:{variable}")
}
