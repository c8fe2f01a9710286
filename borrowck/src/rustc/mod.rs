//! Running the user's rustc and cargo, and reading the facts, MIR and diagnostics that they emit.
//!
//! `single_file` and `cargo` obtain the command for each crate, and `analysis` runs it in several modes.

mod analysis;
mod body;
mod cargo;
mod checker_command;
mod compilation;
mod dumps;
mod errors;
mod invocation;
mod message;
pub(crate) mod mir;
mod name_collision;
mod process;
mod single_file;
mod source_map;
mod temp_directory;
mod wrapper;

pub use self::body::{Body, BodyFacts};
pub use self::cargo::find_manifest;
pub(crate) use self::cargo::{PackageFiles, compile_project, group_by_package};
pub(crate) use self::checker_command::{CheckerCommand, RunResult, UNKNOWN_CODE};
pub use self::checker_command::{Crash, RustcMode};
pub use self::compilation::Options;
pub(crate) use self::compilation::{Compilation, CompileContext};
pub use self::message::{Label, Message, Origin};
pub(crate) use self::process::{describe_failure, list_directory};
pub(crate) use self::single_file::compile_file;
pub(crate) use self::source_map::{SourceMap, SourceRange};
pub use self::wrapper::run_rustc_wrapper;
