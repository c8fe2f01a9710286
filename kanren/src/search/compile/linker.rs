//! Numbers procedures and call sites, and keeps the worklist of procedures to compile.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::formula::{Formulas, VariableId};
use super::reachability::SearchedRelations;
use crate::ir::{Relation, RelationId};
use crate::limits::Limits;
use crate::program::Program;
use crate::search::code::{CallSite, ClauseIndex, CompiledQuery, Procedure, ProcedureId, SiteId};
use crate::source::Span;
use crate::store::{ConstantPool, FactTable};
use crate::term::Name;

/// The rows of the materialized relations.
pub(crate) type FactTables = FxHashMap<RelationId, Arc<FactTable>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CompileMode {
    /// Unifications and constraints move ahead of calls.
    Hoisting,
    /// Goals keep their order.
    AsWritten,
    /// Goals keep their order and their nesting, and stream suspensions are counted.
    Classic,
}

#[derive(Clone, Copy)]
pub(crate) struct CompileOptions<'a> {
    pub mode: CompileMode,
    /// Inlining hides calls from an observer.
    pub enable_inlining: bool,
    pub limits: &'a Limits,
}

/// What a relation shares with its auxiliary procedures.
pub(super) struct SourceRelation {
    pub name: Name,
    pub span: Span,
    /// Indexed by variable. A parameter has one more occurrence, for the caller.
    pub occurrence_counts: Vec<u32>,
}

impl SourceRelation {
    /// The variables that have other occurrences than these.
    pub fn find_shared_variables(&self, mut occurrences: Vec<VariableId>) -> Vec<VariableId> {
        occurrences.sort_unstable();
        let counts = occurrences.into_iter().dedup_with_count();
        let shared =
            counts.filter(|&(count, id)| (count as u32) < self.occurrence_counts[id as usize]);
        shared.map(|(_, id)| id).collect()
    }
}

#[derive(Clone)]
pub(super) struct ProcedureHeader {
    pub id: ProcedureId,
    pub source: Arc<SourceRelation>,
    pub mode: CompileMode,
    pub parameters: Vec<VariableId>,
}

/// A procedure, by the next stage that it needs.
pub(super) enum CompileTask {
    Lower(ProcedureId, RelationId, CompileMode),
    Normalize(ProcedureHeader, Formulas),
}

pub(super) struct Linker<'p> {
    pub program: &'p Program,
    pub searched: &'p SearchedRelations,
    pub tables: &'p FactTables,
    pub constants: ConstantPool,
    pub code: CompiledQuery,
    pub tasks: Vec<CompileTask>,
    pub procedures: FxHashMap<(RelationId, CompileMode), ProcedureId>,
}

impl Linker<'_> {
    /// The procedure for the relation `id` in `mode`, which its first use adds to the worklist.
    pub fn link_relation(&mut self, id: RelationId, mode: CompileMode) -> ProcedureId {
        if let Some(&procedure) = self.procedures.get(&(id, mode)) {
            return procedure;
        }
        let (name, arity) = (self.program[id].name.clone(), self.program[id].arity);
        let is_searched = self.searched.contains_key(&id);
        let table = (!is_searched).then(|| ClauseIndex::FactTable(Arc::clone(&self.tables[&id])));
        let procedure = self.code.add_procedure(name, arity, table.unwrap_or_default());
        self.tasks.extend(is_searched.then_some(CompileTask::Lower(procedure, id, mode)));
        let is_tabled = self.searched.get(&id).is_some_and(|relation| relation.is_tabled);
        let procedure = if is_tabled { self.add_table_entry(id, procedure) } else { procedure };
        self.procedures.insert((id, mode), procedure);
        procedure
    }

    /// The procedure that calls of the tabled relation `id` go to. Its clauses are in `generator`.
    fn add_table_entry(&mut self, id: RelationId, generator: ProcedureId) -> ProcedureId {
        let Relation { name, arity, span, .. } = &self.program[id];
        self.code.procedures[generator as usize].is_auxiliary = true;
        let site = self.code.add_site(generator, span.clone());
        self.code.add_procedure(name.clone(), *arity, ClauseIndex::Tabled(site))
    }
}

impl CompiledQuery {
    pub(super) fn add_procedure(
        &mut self,
        name: Name,
        arity: usize,
        index: ClauseIndex,
    ) -> ProcedureId {
        self.register_count = self.register_count.max(arity);
        self.procedures.push(Procedure { name, arity, index, ..Procedure::default() });
        self.procedures.len() as ProcedureId - 1
    }

    pub(super) fn add_site(&mut self, procedure: ProcedureId, span: Span) -> SiteId {
        self.sites.push(CallSite { procedure, span, is_recursive: false });
        self.sites.len() as SiteId - 1
    }

    /// A new auxiliary procedure of `caller`, in the same mode, and a call of it.
    pub(super) fn add_auxiliary(
        &mut self,
        caller: &ProcedureHeader,
        suffix: &str,
        parameters: Vec<VariableId>,
    ) -> (ProcedureHeader, SiteId) {
        let source = Arc::clone(&caller.source);
        let name = format!("{}:{suffix}", source.name).into();
        let id = self.add_procedure(name, parameters.len(), ClauseIndex::default());
        self.procedures[id as usize].is_auxiliary = true;
        let site = self.add_site(id, source.span.clone());
        (ProcedureHeader { id, source, mode: caller.mode, parameters }, site)
    }
}
