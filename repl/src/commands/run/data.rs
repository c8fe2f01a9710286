//! Input rows from a directory of facts or from Rust source.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use borrowck::check::Input;
use itertools::Itertools;
use kanren::facts::{FactDirectory, Inputs};
use kanren::{Limits, format_count};

use crate::commands::check::create_default_options;
use crate::output::{has_stderr_color, note};
use crate::progress::start_spinner;
use crate::status::Status;

/// The rows that `--facts`, a path argument or `:load` provides.
pub struct LoadedData {
    pub path: PathBuf,
    source: DataSource,
}

enum DataSource {
    Directory(FactDirectory),
    Rust { all_functions: Input, selected: Input },
}

/// Whether `path` contains rows rather than rules.
pub fn is_data_path(path: &Path) -> bool {
    path.is_dir() || path.extension().unwrap_or_default() == "rs" || path.ends_with("Cargo.toml")
}

impl LoadedData {
    pub fn open_directory(path: &Path) -> Result<LoadedData> {
        let source = DataSource::Directory(FactDirectory::open(path)?);
        Ok(LoadedData { path: path.into(), source })
    }

    /// Opens any path that `kanren check` accepts. Unchecked code is reported as bad input.
    pub fn open(path: &Path, limits: &Limits) -> Result<(LoadedData, Status)> {
        if FactDirectory::open(path).is_ok_and(|directory| directory.names().next().is_some()) {
            return Ok((LoadedData::open_directory(path)?, Status::Done));
        }
        let spinner = start_spinner(format!("reading {}", path.display()));
        let input = Input::open(path, &create_default_options(), limits)?;
        drop(spinner);
        input
            .unchecked_bodies()
            .iter()
            .for_each(|message| note!("{}", message.render(has_stderr_color())));
        let status =
            if input.unchecked_bodies().is_empty() { Status::Done } else { Status::BadInput };
        let source = DataSource::Rust { selected: input.clone(), all_functions: input };
        Ok((LoadedData { path: path.into(), source }, status))
    }

    /// Restricts queries to the functions that match `pattern`. An empty pattern selects all.
    pub fn select_functions(&mut self, pattern: &str) -> Result<()> {
        let DataSource::Rust { all_functions, selected } = &mut self.source else {
            bail!("{} is a single directory of facts", self.path.display());
        };
        let mut matching = all_functions.clone();
        if !pattern.is_empty() {
            matching.select(pattern)?;
        }
        *selected = matching;
        Ok(())
    }

    pub fn format_summary(&self) -> String {
        let (noun, names) = match &self.source {
            DataSource::Directory(files) => ("fact file", files.names().map_into().collect_vec()),
            DataSource::Rust { selected, .. } => {
                ("function", selected.bodies().iter().map(|body| body.get_name()).collect())
            }
        };
        let summary = format!("{} from {}", format_count(names.len(), noun), self.path.display());
        if matches!(names.len(), 1..=8) { summary + ": " + &names.join(", ") } else { summary }
    }

    pub fn as_inputs(&self) -> &dyn Inputs {
        match &self.source {
            DataSource::Directory(directory) => directory,
            DataSource::Rust { selected, .. } => selected,
        }
    }
}
