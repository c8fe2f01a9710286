//! Converting between rustc's lines and columns, and byte spans of source files.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use kanren::{Source, Span};
use rustc_hash::FxHashMap;

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A span as rustc prints it, with an exclusive `end`. It displays as `FILE:LINE:COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceRange {
    pub file: Arc<str>,
    pub start: Position,
    pub end: Position,
}

/// The source files of one crate. Each is read when a span in it is first requested.
#[derive(Debug)]
pub struct SourceMap {
    /// The directory that rustc's paths are relative to.
    base_directory: PathBuf,
    /// The directories of the user's own files. Others hold the macros of dependencies.
    own_directories: Vec<PathBuf>,
    files: Mutex<FxHashMap<Arc<str>, Option<SourceFile>>>,
}

#[derive(Debug)]
struct SourceFile {
    source: Arc<Source>,
    line_starts: Vec<usize>,
}

impl Position {
    pub fn from_offset(source: &Arc<Source>, offset: usize) -> Position {
        let line = Span::new(source, offset..offset).line();
        Position { line, column: get_line_prefix(source, offset).chars().count() + 1 }
    }
}

impl SourceRange {
    /// Parses `FILE:LINE:COLUMN: LINE:COLUMN`.
    pub fn parse(text: &str) -> Option<SourceRange> {
        let (start, end) = text.rsplit_once(": ")?;
        let (column, line, file) = start.rsplitn(3, ':').collect_tuple()?;
        let (end_line, end_column) = end.split_once(':')?;
        let start = Position { line: line.parse().ok()?, column: column.parse().ok()? };
        let end = Position { line: end_line.parse().ok()?, column: end_column.parse().ok()? };
        Some(SourceRange { file: file.into(), start, end })
    }
}

impl fmt::Display for SourceRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.start.line, self.start.column)
    }
}

impl SourceMap {
    /// The files of the crate whose root file is `root`, as rustc receives that path.
    pub fn for_file(root: &Path) -> SourceMap {
        let directory = root.parent().filter(|path| path.is_absolute()).unwrap_or(Path::new("."));
        let own_directories = vec![directory.into()];
        SourceMap { base_directory: PathBuf::new(), own_directories, files: Mutex::default() }
    }

    /// The files of a crate in the cargo workspace at `root`, and those in further `directories`.
    pub fn for_workspace(root: &Path, directories: impl IntoIterator<Item = PathBuf>) -> SourceMap {
        let own_directories = directories.into_iter().chain([root.into()]).collect();
        SourceMap { base_directory: root.into(), own_directories, files: Mutex::default() }
    }

    /// Supplies the `text` of a file that cannot be read again.
    pub fn add_file(&self, name: &str, text: String) {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        files.insert(name.into(), Some(SourceFile::new(Source::new(name, text))));
    }

    /// Returns `None` if `range` lies outside the user's files.
    pub fn get_span(&self, range: &SourceRange) -> Option<Span> {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let file = files.entry(range.file.clone()).or_insert_with(|| self.read_file(&range.file));
        let file = file.as_ref()?;
        let (start, end) = (file.get_offset(range.start)?, file.get_offset(range.end)?);
        (start <= end).then(|| Span::new(&file.source, start..end))
    }

    fn read_file(&self, name: &str) -> Option<SourceFile> {
        let path = Path::new(name);
        if path.is_absolute() && !self.own_directories.iter().any(|own| path.starts_with(own)) {
            return None;
        }
        let path = self.base_directory.join(path);
        let text = std::fs::read_to_string(&path).ok()?;
        // A single file keeps the path that the user gave.
        let prefix = std::env::current_dir().ok().filter(|_| self.base_directory.is_absolute());
        let name = path.strip_prefix(prefix.unwrap_or_default()).unwrap_or(&path);
        Some(SourceFile::new(Source::new(name.to_string_lossy(), text)))
    }
}

impl SourceFile {
    fn new(source: Arc<Source>) -> SourceFile {
        // rustc does not count a byte-order mark as a column.
        let first = source.text.len() - source.text.trim_start_matches('\u{feff}').len();
        let rest = source.text.match_indices('\n').map(|(newline, _)| newline + 1);
        SourceFile { line_starts: std::iter::once(first).chain(rest).collect(), source }
    }

    fn get_offset(&self, position: Position) -> Option<usize> {
        let start = *self.line_starts.get(position.line.checked_sub(1)?)?;
        let prefix = self.source.text[start..].chars().take(position.column.checked_sub(1)?);
        Some(start + prefix.map(char::len_utf8).sum::<usize>())
    }
}

/// The whole lines from the first of the `ranges` to the last, without a byte-order mark.
pub fn get_enclosing_lines<'a>(
    source: &Arc<Source>,
    ranges: impl IntoIterator<Item = &'a Range<usize>>,
) -> Span {
    let offsets = ranges.into_iter().flat_map(|range| [range.start, range.end]);
    let (first, last) = offsets.minmax().into_option().unwrap_or_default();
    let end = source.text[last..].find('\n').map_or(source.text.len(), |length| last + length + 1);
    Span::new(source, first - get_line_prefix(source, first).len()..end)
}

fn get_line_prefix(source: &Source, offset: usize) -> &str {
    source.text[..offset].rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}')
}
