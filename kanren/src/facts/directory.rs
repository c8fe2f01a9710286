//! A directory with one `NAME.facts` for each relation.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::file::{build_io_error, read_rows};
use super::{Facts, Inputs, RowWriter, line};
use crate::error::{Diagnostic, Result};
use crate::ir::Relation;

const SUFFIX: &str = ".facts";

/// A directory of fact files. It is listed once, and a file is read when its rows are first needed.
#[derive(Clone, Debug)]
pub struct FactDirectory {
    path: PathBuf,
    /// The relation names, concatenated so that thousands of directories take little memory.
    names: String,
    name_ranges: Vec<Range<u32>>,
    /// Whether all the files are regular files, and not links, pipes or the like.
    is_regular: bool,
}

impl FactDirectory {
    /// Lists the fact files in the directory `path`.
    ///
    /// # Errors
    /// If the directory cannot be read.
    pub fn open(path: impl Into<PathBuf>) -> Result<FactDirectory> {
        let path = path.into();
        let (mut names, mut name_ranges, mut is_regular) = (String::new(), Vec::new(), true);
        let to_error = |error: io::Error| build_io_error("read the directory", &path, error);
        for entry in fs::read_dir(&path).map_err(to_error)? {
            let entry = entry.map_err(to_error)?;
            let file_name = entry.file_name();
            if let Some(name) = file_name.to_str().and_then(|name| name.strip_suffix(SUFFIX)) {
                name_ranges.push(names.len() as u32..(names.len() + name.len()) as u32);
                names.push_str(name);
                is_regular &= entry.file_type().map_err(to_error)?.is_file();
            }
        }
        names.shrink_to_fit();
        name_ranges.shrink_to_fit();
        Ok(FactDirectory { path, names, name_ranges, is_regular })
    }

    fn get_name(&self, range: &Range<u32>) -> &str {
        &self.names[range.start as usize..range.end as usize]
    }

    /// The path of the directory.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The relations that have a file, in no particular order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name_ranges.iter().map(|range| self.get_name(range))
    }
}

fn build_file_path(directory: &Path, relation: &str) -> PathBuf {
    let mut path = PathBuf::with_capacity(directory.as_os_str().len() + relation.len() + 8);
    path.push(directory);
    path.push(relation);
    path.as_mut_os_string().push(SUFFIX);
    path
}

impl Inputs for FactDirectory {
    fn has_relation(&self, relation: &Relation) -> bool {
        let name = relation.name.as_str();
        self.name_ranges.iter().any(|span| span.len() == name.len() && self.get_name(span) == name)
    }

    fn is_textual(&self, _: &Relation) -> bool {
        true
    }

    fn load(&self, relation: &Relation, rows: &mut RowWriter) -> Result<()> {
        read_rows(&build_file_path(&self.path, &relation.name), self.is_regular, rows)
    }

    fn describe_missing(&self, relation: &Relation) -> Diagnostic {
        let path = build_file_path(&self.path, &relation.name);
        Diagnostic::new(format!("the fact file {} is missing", path.display()))
            .help(format!("an empty file says that the input `{}` has no rows", relation.name))
    }
}

impl Facts {
    /// Writes `NAME.facts` for each relation, and creates `directory` if it is missing.
    ///
    /// # Errors
    /// If a file exists or cannot be written, or a value has no cell syntax. No new file remains.
    pub fn write(&self, directory: impl AsRef<Path>) -> Result<()> {
        self.write_for(directory, &[])
    }

    /// Like [`Facts::write`], but checks the rows against the column types of `relations`.
    ///
    /// # Errors
    /// As [`Facts::write`], or if one of `relations` would read back different rows.
    pub fn write_for(&self, directory: impl AsRef<Path>, relations: &[Relation]) -> Result<()> {
        let (directory, mut created) = (directory.as_ref(), Vec::new());
        fs::create_dir_all(directory)
            .map_err(|error| build_io_error("make the directory", directory, error))?;
        let result = self.iter().try_for_each(|(name, rows)| {
            let path = build_file_path(directory, name);
            if name.contains(std::path::is_separator) {
                return Err(build_io_error("write", &path, "the relation's name is not a file's"));
            }
            let relation = relations.iter().find(|relation| relation.name == *name);
            let text = line::format_rows(rows, relation).map_err(|cause| {
                build_io_error("write the rows of", name.as_str().as_ref(), cause)
            })?;
            let file = File::create_new(&path).inspect(|_| created.push(path.clone()));
            file.and_then(|mut file| file.write_all(text.as_bytes()))
                .map_err(|error| build_io_error("write", &path, error))
        });
        // The first error is the one to report, so a failure to remove a file is ignored.
        result.inspect_err(|_| created.iter().for_each(|path| drop(fs::remove_file(path))))
    }
}
