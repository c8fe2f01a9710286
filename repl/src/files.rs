//! Atomic file output.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use tempfile::NamedTempFile;

/// Writes the whole file or leaves it unchanged, even on a full disk or an interrupt.
pub fn write_file(path: &Path, contents: &str) -> Result<()> {
    replace_file(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

fn replace_file(path: &Path, contents: &str) -> io::Result<()> {
    let metadata = path.metadata().ok();
    if metadata.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe must be written to, not replaced.
        return fs::write(path, contents);
    }
    // Replace the target of a symbolic link, not the link.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut file = create_temporary_file(path.parent().unwrap_or(&path))?;
    metadata.map_or(Ok(()), |metadata| file.as_file().set_permissions(metadata.permissions()))?;
    file.as_file_mut().write_all(contents.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.persist(&path).map(drop)?)
}

/// Unlike `NamedTempFile::new_in`, gives the file the default permissions.
fn create_temporary_file(directory: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(directory, |path| File::create_new(path))
}

pub fn compute_hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// The directory of `--out`, in which each result is created atomically and nothing is replaced.
///
/// A result's name ends in a digest of its contents, so shards can share a directory, and a second
/// run adds only new results.
pub struct OutputDirectory(PathBuf);

impl OutputDirectory {
    /// Creates the directory at `path`, if there is a path and it does not exist.
    pub fn open(path: Option<&Path>) -> Result<Option<OutputDirectory>> {
        let Some(path) = path else { return Ok(None) };
        let context = || format!("cannot create the directory {}", path.display());
        fs::create_dir_all(path).with_context(context)?;
        Ok(Some(OutputDirectory(path.to_owned())))
    }

    /// Adds the file `STEM-DIGEST.rs`, and returns its path.
    pub fn add_rust_file(&self, stem: &str, text: &str) -> Result<PathBuf> {
        let is_equal = |path: &Path| fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes());
        self.add_entry(stem, compute_hash(text), ".rs", is_equal, |path| {
            let mut file = create_temporary_file(&self.0)?;
            file.write_all(text.as_bytes())?;
            Ok(file.persist_noclobber(path).map(drop)?)
        })
    }

    /// Adds the directory `STEM-DIGEST` with the files that `write` creates, and returns its path.
    pub fn add_directory(
        &self,
        stem: &str,
        write: impl FnOnce(&Path) -> kanren::Result<()>,
    ) -> Result<PathBuf> {
        let context = || format!("cannot write in {}", self.0.display());
        let mut temporary = tempfile::tempdir_in(&self.0).with_context(context)?;
        write(temporary.path())?;
        let files = read_files(temporary.path()).with_context(context)?;
        let is_equal = |path: &Path| read_files(path).is_ok_and(|existing| existing == files);
        self.add_entry(stem, compute_hash(&files), "", is_equal, |path| {
            fs::rename(temporary.path(), path).map(|()| temporary.disable_cleanup(true))
        })
    }

    /// Calls `persist` with the first unused name, unless an earlier name holds an equal result.
    fn add_entry(
        &self,
        stem: &str,
        hash: u64,
        extension: &str,
        is_equal: impl Fn(&Path) -> bool,
        persist: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<PathBuf> {
        let name = format!("{stem}-{:08x}", hash as u32);
        let (mut path, mut copy_number) = (self.0.join(format!("{name}{extension}")), 1);
        while path.symlink_metadata().is_ok() {
            if is_equal(&path) {
                return Ok(path);
            }
            copy_number += 1;
            path = self.0.join(format!("{name}-{copy_number}{extension}"));
        }
        // A concurrent run may have written the same result since the check.
        let outcome = persist(&path).or_else(|error| is_equal(&path).ok_or(error));
        outcome.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// The name and the contents of each file in `directory`, sorted by name.
fn read_files(directory: &Path) -> io::Result<Vec<(OsString, Vec<u8>)>> {
    let entries: Vec<_> = fs::read_dir(directory)?.try_collect()?;
    let entries = entries.iter().sorted_by_key(|entry| entry.file_name());
    entries.map(|entry| Ok((entry.file_name(), fs::read(entry.path())?))).collect()
}
