//! The rule files that are compiled into the library.

use std::io;
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use kanren::read::{Disk, Files};
use kanren::{Program, Result, Source};

use super::layers::Layer;

static RULE_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/rules");

/// Resolves an include beside the user's file that has it, or else among the built-in files.
pub(super) struct RuleFiles;

impl Files for RuleFiles {
    fn open(&self, path: &str, from: &Source) -> io::Result<Arc<Source>> {
        if from.is_built_in() {
            return Ok(get_built_in(path));
        }
        Disk.open(path, from).or_else(|cause| match cause.kind() {
            io::ErrorKind::NotFound => find_built_in(path).ok_or(cause),
            _ => Err(cause),
        })
    }
}

pub(crate) fn load_built_in(program: &mut Program, path: &str) -> Result<()> {
    program.load(&get_built_in(path), &RuleFiles).map(drop)
}

pub(super) fn get_built_in(path: &str) -> Arc<Source> {
    find_built_in(path).expect("the built-in file exists")
}

fn find_built_in(path: &str) -> Option<Arc<Source>> {
    let text = RULE_FILES.get_file(path)?.contents_utf8()?;
    let layer = match path.split(['/', '.']).next()? {
        "rustc" | "to_rustc" | "conflicts" => Layer::RustcInputs,
        "corrections" => Layer::Corrections,
        "programs" | "statements" | "typed" => Layer::Statements,
        "execution" if path.contains('/') => Layer::Statements,
        _ => Layer::Core,
    };
    Some(Source::new_in_layer(format!("<built-in>/{path}"), text, layer as u8))
}
