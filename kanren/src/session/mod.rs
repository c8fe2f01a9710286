//! An interactive session: a base program and a log of edits, with undo and reload.
//!
//! ```
//! use kanren::session::{Edit, Session};
//! use kanren::{Program, Source};
//!
//! let mut session = Session::new(|| Ok(Program::standard()))?;
//! session.apply(Edit::Add(Source::new("<input>", "likes('ann, 'tea).")))?;
//! assert!(session.program().lookup("likes").is_some());
//! session.undo();
//! assert!(session.program().lookup("likes").is_none());
//! # Ok::<(), kanren::Error>(())
//! ```

use std::collections::VecDeque;
use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::error::{Diagnostic, Result};
use crate::facts::{Inputs, RowWriter};
use crate::ir::Relation;
use crate::program::Program;
use crate::read::{self, Disk, Item, PreparedQuery, Syntax};
use crate::source::Source;

const MAX_UNDO_DEPTH: usize = 100;

/// A change to the relations in scope.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Loads files together. A path may also name an example, or be `-` for standard input.
    Load(Vec<PathBuf>),
    /// Reads definitions and queries, as [`Program::enter`] does.
    Enter(Arc<Source>),
    /// Adds clauses, as [`Program::add_clauses`] does.
    Add(Arc<Source>),
    /// Removes the relation or the rule with this name.
    Drop(String),
}

/// A program that equals a base program after a list of edits, and can be rebuilt by replaying
/// them. An operation that fails leaves the session unchanged.
#[derive(Clone)]
pub struct Session {
    load_base: Arc<dyn Fn() -> Result<Program> + Send + Sync>,
    base: BaseProgram,
    edits: Vec<Edit>,
    program: Program,
    /// The program before each of the latest edits.
    undo_stack: VecDeque<Program>,
}

impl Session {
    /// A session with no edits. `load_base` is called now and on every reload.
    ///
    /// # Errors
    /// Returns the error of `load_base`.
    pub fn new(load_base: impl Fn() -> Result<Program> + Send + Sync + 'static) -> Result<Session> {
        Session::from_loader(Arc::new(load_base))
    }

    fn from_loader(load_base: Arc<dyn Fn() -> Result<Program> + Send + Sync>) -> Result<Session> {
        let (program, edits, undo_stack) = (load_base()?, Vec::new(), VecDeque::new());
        Ok(Session { load_base, base: BaseProgram(program.clone()), edits, program, undo_stack })
    }

    /// The program before any edit.
    pub fn base(&self) -> &Program {
        &self.base.0
    }

    /// A source of rows in which every input of the base program is present and empty.
    pub fn base_as_inputs(&self) -> &dyn Inputs {
        &self.base
    }

    /// The program after all edits.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The edits, oldest first. An entry that contains only queries is not recorded.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// Applies `edit`, and returns its queries and changes. A repeated [`Edit::Load`] replays the
    /// log, so that definitions made after the first load call the new text.
    ///
    /// # Errors
    /// Fails if a file cannot be read, a text is invalid, or the name to drop is unknown.
    pub fn apply(&mut self, edit: Edit) -> Result<Vec<Item>> {
        let is_load = matches!(edit, Edit::Load(_));
        if is_load && self.edits.contains(&edit) {
            return self.replay(Session::from_loader(self.load_base.clone())?, Some(&edit));
        }
        let mut program = self.program.clone();
        let items = match &edit {
            Edit::Load(paths) => {
                let sources: Vec<_> = paths.iter().map(|path| read_source(path)).try_collect()?;
                program.load_all(&sources, &Disk)?
            }
            Edit::Enter(source) => program.enter(source, &Disk)?,
            Edit::Add(source) => program.add_clauses(source)?,
            Edit::Drop(name) => vec![Item::Changed(program.drop_by_name(name)?)],
        };
        if is_load || items.is_empty() || items.iter().any(|item| !matches!(item, Item::Query(_))) {
            self.edits.push(edit);
            self.undo_stack.push_back(std::mem::replace(&mut self.program, program));
            self.undo_stack.drain(..self.undo_stack.len().saturating_sub(MAX_UNDO_DEPTH));
        }
        Ok(items)
    }

    /// Reverts the last edit and returns it. At most 100 consecutive edits can be reverted.
    pub fn undo(&mut self) -> Option<Edit> {
        self.program = self.undo_stack.pop_back()?;
        self.edits.pop()
    }

    /// Loads the base program again and replays the edits, which rereads every file.
    ///
    /// # Errors
    /// Fails if the base program or an edit no longer loads.
    pub fn reload(&mut self) -> Result<()> {
        self.rebase(Session::from_loader(self.load_base.clone())?)
    }

    /// Replays this session's edits on top of `other`, and replaces this session with the result.
    ///
    /// # Errors
    /// Fails if an edit does not apply to `other`.
    pub fn rebase(&mut self, other: Session) -> Result<()> {
        self.replay(other, None).map(drop)
    }

    /// Returns the items of `reported_edit`.
    fn replay(&mut self, mut target: Session, reported_edit: Option<&Edit>) -> Result<Vec<Item>> {
        let mut reported_items = Vec::new();
        for edit in &self.edits {
            let items = target.apply(edit.clone())?;
            if Some(edit) == reported_edit {
                reported_items = items;
            }
        }
        *self = target;
        Ok(reported_items)
    }

    /// Reads one query, in either syntax, without changing the session.
    ///
    /// # Errors
    /// Fails if `source` is invalid, or is anything but a single query.
    pub fn parse_query(&self, source: &Arc<Source>) -> Result<PreparedQuery> {
        match <[Item; 1]>::try_from(self.program.clone().enter(source, &Disk)?) {
            Ok([Item::Query(prepared)]) => Ok(prepared),
            _ => Err(Diagnostic::new("expected one query and no definition").into()),
        }
    }
}

#[derive(Clone)]
struct BaseProgram(Program);

impl Inputs for BaseProgram {
    fn has_relation(&self, relation: &Relation) -> bool {
        let source = self.0.lookup(&relation.name).map(|id| &self.0[id].span.source);
        source.is_some_and(|source| Arc::ptr_eq(source, &relation.span.source))
    }

    fn load(&self, _: &Relation, _: &mut RowWriter) -> Result<()> {
        Ok(())
    }
}

fn read_source(path: &Path) -> Result<Arc<Source>> {
    if path == "-" {
        let text = io::read_to_string(io::stdin())
            .map_err(|cause| Diagnostic::new(format!("cannot read standard input: {cause}")))?;
        let is_scheme = Syntax::from_entry(&text) == Syntax::Scheme;
        return Ok(Source::new(if is_scheme { "<stdin>.scm" } else { "<stdin>" }, text));
    }
    let name = path.to_string_lossy();
    if path.exists() || name.contains(['.', MAIN_SEPARATOR]) {
        return Disk::read(path);
    }
    read::get_example(&name).ok_or_else(|| {
        let help = format!("the examples are {}", read::list_example_names().join(", "));
        Diagnostic::new(format!("there is no file or example `{name}`")).help(help).into()
    })
}
