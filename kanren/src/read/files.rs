//! Source lookup for `.include` and Scheme's `load`.

use std::collections::HashSet;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::error::{Diagnostic, Result};
use crate::source::{Source, Span};

/// Resolves the paths that a source includes.
pub trait Files {
    /// The source that `path` names in `from`. One file must always get the same [`Source::name`].
    ///
    /// # Errors
    /// If `path` names no readable text.
    fn open(&self, path: &str, from: &Source) -> io::Result<Arc<Source>>;
}

/// The file system. A path is relative to the including file.
#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl Disk {
    /// Reads the file at `path`.
    ///
    /// # Errors
    /// If the file cannot be read or is not UTF-8.
    pub fn read(path: impl AsRef<Path>) -> Result<Arc<Source>> {
        let path = path.as_ref();
        Ok(read_file(path).map_err(|cause| describe_io_error(&path.to_string_lossy(), &cause))?)
    }
}

impl Files for Disk {
    fn open(&self, path: &str, from: &Source) -> io::Result<Arc<Source>> {
        let directory = Path::new(&from.name).parent().unwrap_or(Path::new(""));
        read_file(&normalize_path(&directory.join(path)))
    }
}

fn read_file(path: &Path) -> io::Result<Arc<Source>> {
    let text = String::from_utf8(std::fs::read(path)?).map_err(|error| {
        let valid_prefix = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = memchr::memchr_iter(b'\n', valid_prefix).count() + 1;
        let message = format!("line {line} is not UTF-8; save the file in that encoding");
        io::Error::new(io::ErrorKind::InvalidData, message)
    })?;
    Ok(Source::new(path.to_string_lossy(), text))
}

/// Removes `.` and `directory/..`, so that two paths to one file give it one name.
fn normalize_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components().filter(|&component| component != Component::CurDir) {
        match component {
            Component::ParentDir if normal.file_name().is_some() && !normal.is_symlink() => {
                normal.pop();
            }
            other => normal.push(other),
        }
    }
    normal
}

/// In-memory files, as `(name, text)` pairs. If it is empty, every include is an error.
#[derive(Clone, Copy, Debug)]
pub struct Embedded<'a>(pub &'a [(&'a str, &'a str)]);

impl Embedded<'_> {
    /// The file called `name`.
    pub fn get(&self, name: &str) -> Option<Arc<Source>> {
        self.0.iter().find(|(key, _)| *key == name).map(|(_, text)| Source::new(name, *text))
    }
}

impl Files for Embedded<'_> {
    fn open(&self, path: &str, _: &Source) -> io::Result<Arc<Source>> {
        self.get(path).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

const MAX_INCLUDE_DEPTH: usize = 64;

/// The files that one load is reading, outermost first, and those that it has finished.
pub(super) struct IncludeStack<'a> {
    files: &'a dyn Files,
    active: Vec<String>,
    finished: HashSet<String>,
}

impl<'a> IncludeStack<'a> {
    pub fn new(files: &'a dyn Files, root: &Source) -> IncludeStack<'a> {
        IncludeStack { files, active: vec![root.name.clone()], finished: HashSet::new() }
    }

    /// Opens the file that `path` names at `span`, unless that would close a cycle.
    pub fn push_file(&mut self, path: &str, span: &Span) -> Result<Arc<Source>> {
        let opened = self.files.open(path, &span.source);
        let source = opened.map_err(|cause| describe_io_error(path, &cause).at(span))?;
        let cycle_start = self.active.iter().position(|name| *name == source.name);
        let message = if let Some(start) = cycle_start {
            format!("a file loads itself: {} -> {}", self.active[start..].join(" -> "), source.name)
        } else if self.active.len() >= MAX_INCLUDE_DEPTH {
            format!("files load each other more than {MAX_INCLUDE_DEPTH} deep")
        } else {
            self.active.push(source.name.clone());
            return Ok(source);
        };
        Err(Diagnostic::new(message).at(span).into())
    }

    pub fn pop_file(&mut self) {
        self.finished.extend(self.active.pop());
    }

    pub fn has_finished(&self, source: &Source) -> bool {
        self.finished.contains(&source.name)
    }
}

fn describe_io_error(path: &str, cause: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot read `{path}`: {cause}"))
}
