//! The methods of `Program` that read files and prompt entries. Each is a transaction.

use std::sync::{Arc, LazyLock};

use itertools::Either::{Left, Right};
use itertools::Itertools;

use super::kr::{self, ReadMode, RustBindings};
use super::scheme::{self, Definitions};
use super::standard::LIBRARY;
use super::{Embedded, Files, Item, ProgramChange, Syntax};
use crate::error::{Diagnostic, Result};
use crate::ir::Clause;
use crate::program::{Program, add_suggestion};
use crate::source::Source;

static STANDARD: LazyLock<Program> = LazyLock::new(|| {
    let mut program = Program::empty();
    let sources = LIBRARY.map(|(name, text)| Source::new_built_in(name, text));
    program.load_all(&sources, &Embedded(&[])).expect("the standard library loads");
    program
});

impl Program {
    /// A program with the standard relations: `appendo`, `membero`, `reverso` and more.
    pub fn standard() -> Program {
        STANDARD.clone()
    }

    /// Loads `.kr` text.
    ///
    /// # Errors
    /// As [`Program::load`], and if `text` includes a file.
    pub fn load_text(&mut self, text: &str) -> Result<Vec<Item>> {
        self.load(&Source::new("<input>", text), &Embedded(&[]))
    }

    /// Adds the relations of `source` and returns its queries. Its name gives its [`Syntax`].
    ///
    /// A relation that `source` defines or declares shadows any other of that name, whose callers
    /// are unaffected. But clauses without a `.decl` extend an input, and any relation that is
    /// declared in a source that is not [built in](Source::new_built_in).
    ///
    /// # Errors
    /// On a syntax error, an unreadable include, or a call of an undefined relation or with the
    /// wrong arity. The program is then unchanged.
    pub fn load(&mut self, source: &Arc<Source>, files: &dyn Files) -> Result<Vec<Item>> {
        self.load_all(std::slice::from_ref(source), files)
    }

    /// Loads `sources` in order. An earlier one may have forward references to a later one.
    ///
    /// # Errors
    /// As [`Program::load`], for any of `sources`.
    pub fn load_all(&mut self, sources: &[Arc<Source>], files: &dyn Files) -> Result<Vec<Item>> {
        let (program, mut definitions) = (&mut self.clone(), Definitions::default());
        // A Scheme query sees the program so far, and a `.kr` query sees the final one.
        let read_source = |source: &Arc<Source>| match Syntax::from_file_name(&source.name) {
            Syntax::Kanren => {
                kr::read(program, source, files, ReadMode::File, RustBindings::default()).map(Left)
            }
            Syntax::Scheme => scheme::read(program, source, files, &mut definitions).map(Right),
        };
        let units: Vec<_> = sources.iter().map(read_source).try_collect()?;
        definitions.finish(program)?;
        let mut items = Vec::new();
        for unit in units {
            items.extend(unit.either(|linked| linked.into_checked_items(program), Ok)?);
        }
        items.retain(|item| !matches!(item, Item::Changed(_)));
        std::mem::swap(self, program);
        Ok(items)
    }

    /// Reads an entry at a prompt. The closing dot is optional, a bare goal is a query, and
    /// clauses extend the relation in scope.
    ///
    /// # Errors
    /// As [`Program::load`], but a forward reference is an error only if a query reaches it.
    pub fn enter(&mut self, source: &Arc<Source>, files: &dyn Files) -> Result<Vec<Item>> {
        apply_edit(self, |program| match Syntax::from_entry(&source.text) {
            Syntax::Kanren => {
                kr::read(program, source, files, ReadMode::Entry, RustBindings::default())?
                    .into_items(program)
            }
            Syntax::Scheme => {
                let mut definitions = Definitions::default();
                let items = scheme::read(program, source, files, &mut definitions)?;
                definitions.finish(program).map(|()| items)
            }
        })
    }

    /// Reads a `.kr` entry in which a bare call is a fact to add.
    ///
    /// # Errors
    /// As [`Program::enter`].
    pub fn add_clauses(&mut self, source: &Arc<Source>) -> Result<Vec<Item>> {
        apply_edit(self, |program| {
            kr::read(program, source, &Embedded(&[]), ReadMode::Add, RustBindings::default())?
                .into_items(program)
        })
    }

    /// Removes the relation called `name` or, if there is none, the rule. Calls of a dropped
    /// relation become forward references.
    ///
    /// # Errors
    /// If no relation or rule in scope is called `name`.
    pub fn drop_by_name(&mut self, name: &str) -> Result<ProgramChange> {
        if let Some(id) = self.lookup(name).filter(|&id| !self.is_forward_reference(id)) {
            self.undefine(id, None);
            return Ok(ProgramChange::Dropped(name.into()));
        }
        let has_name = |clause: &Clause| clause.name.as_deref() == Some(name);
        let owner = self.in_scope().filter(|&id| self[id].clauses.iter().any(has_name)).max();
        if let Some(id) = owner {
            self[id].clauses.retain(|clause| !has_name(clause));
            return Ok(ProgramChange::DroppedRule {
                rule: name.into(),
                relation: self[id].name.clone(),
            });
        }
        let candidates = self.defined_in_scope().flat_map(|relation| {
            let rule_names = relation.clauses.iter().filter_map(|clause| clause.name.as_deref());
            rule_names.chain([relation.name.as_str()])
        });
        let error = Diagnostic::new(format!("no relation or rule is named `{name}`"));
        Err(add_suggestion(error, name, candidates).into())
    }
}

/// Commits `edit` if it succeeds, and appends an item for each new forward reference.
fn apply_edit(
    program: &mut Program,
    edit: impl FnOnce(&mut Program) -> Result<Vec<Item>>,
) -> Result<Vec<Item>> {
    let mut edited = program.clone();
    let mut items = edit(&mut edited)?;
    for id in edited.ids().skip(program.ids().len()).filter(|&id| edited.is_forward_reference(id)) {
        let name = edited[id].name.clone();
        let suggestion = edited.find_similar_name(&name);
        items.push(Item::Changed(ProgramChange::ForwardReference { name, suggestion }));
    }
    *program = edited;
    Ok(items)
}
