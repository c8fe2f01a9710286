//! Compiling the crates of a cargo workspace.

mod command;
mod modules;
mod package_files;
mod project;
mod workspace;

pub use self::package_files::{PackageFiles, group_by_package};
pub use self::project::compile_project;
pub use self::workspace::find_manifest;
