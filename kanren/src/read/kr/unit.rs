//! The translation unit: a file and its includes, parsed but not yet linked into a program.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::{Clause, Column, Query, RelationId};
use crate::source::Span;
use crate::term::{Name, Term};

/// The origin of a text, which determines what a bare call means and where clauses go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReadMode {
    /// A bare call is a fact, and clauses define new relations.
    File,
    /// A bare call is a query, and clauses extend the relations in scope.
    Entry,
    /// A bare call is a fact, and clauses extend the relations in scope.
    Add,
}

/// The values that the Rust code around a text binds to names in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct RustBindings {
    /// Ground terms. They are spliced into the IR, and never parsed as text.
    pub terms: FxHashMap<Name, Term>,
    /// Whether the text is in `kanren!`, where a name such as `Leaf` is probably an enum variant.
    pub is_in_macro: bool,
}

/// Until it is linked, the [`RelationId`] of each call is an index into `relations`.
#[derive(Default)]
pub(super) struct TranslationUnit {
    pub relations: IndexMap<Name, UnitRelation, FxBuildHasher>,
    pub queries: Vec<Query>,
    /// The base sort of each `.type`.
    pub sorts: FxHashMap<Name, Name>,
    pub bindings: RustBindings,
}

/// A unit's directives and clauses for one relation name. It is empty if the name is only called.
#[derive(Default)]
pub(super) struct UnitRelation {
    pub declaration: Option<DeclDirective>,
    pub input_span: Option<Span>,
    pub output_span: Option<Span>,
    pub table_span: Option<Span>,
    pub clauses: Vec<Clause>,
}

pub(super) struct DeclDirective {
    pub columns: Vec<Column>,
    pub doc: Option<Name>,
    pub span: Span,
}

impl TranslationUnit {
    pub fn intern_name(&mut self, name: &str) -> RelationId {
        let index = self.relations.get_index_of(name);
        let insert = || self.relations.insert_full(name.into(), UnitRelation::default()).0;
        RelationId(index.unwrap_or_else(insert) as u32)
    }

    pub fn get_relation(&mut self, name: &str) -> &mut UnitRelation {
        let id = self.intern_name(name);
        &mut self.relations[id.index()]
    }
}
