//! Compiling a single file as a library.

use std::path::Path;
use std::sync::Arc;

use kanren::Result;

use super::analysis::CrateAnalyzer;
use super::invocation::Invocation;
use super::process::describe_failure;
use super::temp_directory::TempDirectory;
use super::{Compilation, CompileContext, SourceMap};

/// rustc's file name for standard input.
const STANDARD_INPUT_NAME: &str = "<anon>";

pub const DEFAULT_EDITION: &str = "2021";

pub fn compile_file(path: &Path, context: CompileContext) -> Result<Compilation> {
    let source_map = SourceMap::for_file(path);
    let mut standard_input = String::new();
    if path == "-" {
        standard_input = std::io::read_to_string(std::io::stdin())
            .map_err(|cause| describe_failure("read standard input", cause))?;
        source_map.add_file(STANDARD_INPUT_NAME, standard_input.clone());
    }
    let edition = context.options.edition.as_deref().unwrap_or(DEFAULT_EDITION);
    let analyzer = CrateAnalyzer {
        subject: path.display().to_string(),
        invocation: &Invocation::for_file(path, edition, standard_input),
        is_known_to_compile: false,
        source_map: Arc::new(source_map),
        dump_directory: &Arc::new(TempDirectory::new(context.limits)?),
        context,
    };
    Ok(analyzer.analyze()?.0)
}
