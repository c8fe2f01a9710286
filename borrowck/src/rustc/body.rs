//! One function, closure or constant, and its facts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kanren::facts::{FactDirectory, Inputs, RowWriter};
use kanren::ir::Relation;
use kanren::{Diagnostic, Result, Span, Term};

use super::mir::Mir;
use super::process::describe_failure;
use super::temp_directory::TempDirectory;
use super::{Message, SourceMap};

/// A function, closure or constant: the unit of borrow checking.
#[derive(Clone, Debug)]
pub struct Body {
    pub(crate) directory: FactDirectory,
    pub(crate) dump: Option<MirDump>,
    /// The span of the whole body, if rustc reports an error in it.
    pub(crate) rejected_span: Option<Span>,
    /// Whether rustc checked the body under NLL, and found no error.
    pub(crate) is_accepted_by_rustc: bool,
}

/// The files that `-Zdump-mir=nll` wrote for one body.
#[derive(Clone, Debug)]
pub(crate) struct MirDump {
    /// Their path, without the extension `mir` or `regioncx.all.dot`.
    pub stem: PathBuf,
    pub source_map: Arc<SourceMap>,
    /// Names the compiler's version, if the corrections were not written for it.
    pub unsupported_version: Option<Arc<str>>,
    /// As in [`Mir`]. It is computed only in a crate that has errors.
    pub inherits_type_tests: bool,
    /// Keeps the files on disk.
    pub _directory: Arc<TempDirectory>,
}

/// The input rows of a body: its fact files and, if it has a MIR dump, the `mir_*` relations.
#[derive(Debug)]
pub struct BodyFacts<'a> {
    pub(crate) body: &'a Body,
    pub(crate) mir: Option<Mir>,
    /// Whether `mir_may_test_types` has rows. They cannot change the verdict if NLL accepts the body.
    pub(crate) assumes_type_tests: bool,
}

impl Body {
    pub(crate) fn from_facts(directory: FactDirectory) -> Body {
        Body { directory, dump: None, rejected_span: None, is_accepted_by_rustc: false }
    }

    /// Whether rustc rejects this body, and `error` has a label in it.
    pub(crate) fn has_error(&self, error: &Message) -> bool {
        self.rejected_span.as_ref().is_some_and(|span| error.has_label_at(span))
    }

    /// Reads the span of the whole body from its MIR.
    pub(crate) fn read_span(&self) -> Option<Span> {
        let dump = self.dump.as_ref()?;
        dump.source_map.get_span(&dump.read().ok()?.compute_body_range()?)
    }

    /// The name of its directory of facts, such as `parser-{impl#0}-next`.
    pub fn get_name(&self) -> String {
        let path = self.directory.path();
        let canonical_path = path.file_name().is_none().then(|| path.canonicalize().ok()).flatten();
        let name = canonical_path.as_deref().unwrap_or(path).file_name();
        name.unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
    }

    /// The [`Message::subject`] of its errors: its path in the crate, or else its directory.
    pub fn get_subject(&self) -> String {
        match self.dump {
            Some(_) => self.get_name().replace('-', "::"),
            None => self.directory.path().display().to_string(),
        }
    }

    /// Whether it was compiled from source, and so has MIR.
    pub fn has_source(&self) -> bool {
        self.dump.is_some()
    }

    /// The rows of its fact files and of its MIR.
    ///
    /// # Errors
    /// The MIR dump cannot be read or parsed.
    pub fn read_facts(&self) -> Result<BodyFacts<'_>> {
        let mir = self.dump.as_ref().map(MirDump::read).transpose()?;
        let has_type_tests = !self.is_accepted_by_rustc
            && mir.as_ref().is_some_and(|mir| mir.find_type_test_locations().next().is_some());
        Ok(BodyFacts { body: self, mir, assumes_type_tests: has_type_tests })
    }

    /// The rows of its fact files alone.
    pub fn get_raw_facts(&self) -> BodyFacts<'_> {
        BodyFacts { body: self, mir: None, assumes_type_tests: false }
    }
}

impl MirDump {
    pub fn read(&self) -> Result<Mir> {
        let read_file = |extension| read_text(&self.stem.with_added_extension(extension));
        let region_graph = read_file("regioncx.all.dot")?;
        let mut mir = Mir::parse(&read_file("mir")?, &region_graph)?;
        mir.inherits_type_tests = self.inherits_type_tests;
        Ok(mir)
    }
}

fn read_text(path: &Path) -> Result<String> {
    std::fs::read_to_string(path)
        .map_err(|cause| describe_failure(&format!("read {}", path.display()), cause))
}

impl Inputs for BodyFacts<'_> {
    fn has_relation(&self, relation: &Relation) -> bool {
        Mir::has_relation(&relation.name) || self.body.directory.has_relation(relation)
    }

    fn is_textual(&self, relation: &Relation) -> bool {
        self.body.directory.has_relation(relation)
    }

    fn load(&self, relation: &Relation, rows: &mut RowWriter) -> Result<()> {
        if self.body.directory.has_relation(relation) {
            return self.body.directory.load(relation, rows);
        }
        if relation.name == "mir_may_test_types" && !self.assumes_type_tests {
            return Ok(());
        }
        if let Some(mir) = self.mir.as_ref().filter(|_| relation.name == "mir_region_position") {
            let path = self.body.directory.path().join("use_of_var_derefs_origin.facts");
            return mir.list_region_positions(&read_text(&path)?).into_iter().try_for_each(
                |(region, position)| rows.push(&[Term::string(region), Term::string(position)]),
            );
        }
        let mut mir_rows = self.mir.iter().flat_map(|mir| mir.compute_rows(&relation.name));
        mir_rows.try_for_each(|row| rows.push(&row))
    }

    fn describe_missing(&self, relation: &Relation) -> Diagnostic {
        self.body.directory.describe_missing(relation)
    }
}
