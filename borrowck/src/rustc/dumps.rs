//! Running rustc to dump the facts and MIR of each body, and listing the dumps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kanren::facts::FactDirectory;
use kanren::{Limits, Result};

use super::body::MirDump;
use super::invocation::Invocation;
use super::mir::Mir;
use super::process::{ProcessOutput, list_output_files};
use super::temp_directory::TempDirectory;
use super::{Body, Compilation, Message, SourceRange};

/// A body that rustc does not borrow-check, because of an error in it or in what it depends on.
pub struct SkippedBody {
    /// As in [`Body::get_name`].
    pub name: String,
    pub signature: Option<SourceRange>,
}

/// Writes the facts and the MIR of each body under `directory`.
pub fn dump_bodies(rustc: &Invocation, directory: &Path, limits: &Limits) -> Result<ProcessOutput> {
    let options = [
        "-Znll-facts",
        &format!("-Znll-facts-dir={}", directory.join("facts").display()),
        "-Zdump-mir=nll",
        &format!("-Zdump-mir-dir={}", directory.join("mir").display()),
        // Without this, the facts omit the regions that some destructors use.
        "-Zpolonius=next",
    ];
    rustc.run(&options, limits)
}

/// Reads what [`dump_bodies`] wrote. `create_dump` receives the path stem of each body's MIR.
pub fn read_bodies(
    directory: &Path,
    create_dump: impl Fn(PathBuf) -> MirDump,
    limits: &Limits,
) -> Result<Compilation> {
    // A dump is named `CRATE.BODY.-------.nll.0.mir`.
    let dumps = list_output_files(&directory.join("mir"))?.into_iter().filter_map(|path| {
        let name = path.file_name()?.to_str()?.strip_suffix(".-------.nll.0.mir")?;
        Some((name.split_once('.')?.1.to_owned(), path.with_extension("")))
    });
    let mut stems: BTreeMap<String, PathBuf> = dumps.collect();
    let describe_missing = |name: String, output| {
        Message::new_unchecked(name, format!("rustc wrote no {output} for this body"))
    };
    let mut result = Compilation::default();
    for path in list_output_files(&directory.join("facts"))? {
        limits.poll()?;
        let body = Body::from_facts(FactDirectory::open(path)?);
        match stems.remove(&body.get_name()) {
            Some(stem) => result.bodies.push(Body { dump: Some(create_dump(stem)), ..body }),
            None => result.unchecked_bodies.push(describe_missing(body.get_name(), "MIR")),
        }
    }
    result.unchecked_bodies.extend(stems.into_keys().map(|name| describe_missing(name, "facts")));
    Ok(result)
}

/// Lists the bodies that rustc skips under `mode_options`. It builds a stub instead of their MIR.
pub fn list_skipped_bodies(
    rustc: &Invocation,
    mode_options: &[&str],
    limits: &Limits,
) -> Result<Vec<SkippedBody>> {
    let directory = TempDirectory::new(limits)?;
    let directory_option = format!("-Zdump-mir-dir={}", directory.path().display());
    let options = ["-Zdump-mir=built", "-Zmir-include-spans=on", &directory_option];
    rustc.run(&[mode_options, &options].concat(), limits)?;
    // A dump is named `CRATE.BODY.PASS.built.after.mir`.
    let stubs = list_output_files(directory.path())?.into_iter().filter_map(|path| {
        let mir = Mir::parse(&std::fs::read_to_string(&path).ok()?, "").ok()?;
        let name = path.file_name()?.to_str()?.split('.').nth(1)?.to_owned();
        Some(SkippedBody { name, signature: mir.get_stub_statement()?.range.clone() })
    });
    Ok(stubs.collect())
}
