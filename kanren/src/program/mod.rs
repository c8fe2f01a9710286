//! A set of relations, and the names that are in scope.

mod scope;

use std::ops::{Index, IndexMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;

pub(crate) use self::scope::add_suggestion;
use crate::error::Error;
use crate::ir::{Relation, RelationId};
use crate::store::TableCache;
use crate::term::Name;

/// Relations that can call each other.
///
/// A program is persistent: a clone is O(1) and is unaffected by later changes to the
/// original. Calls are resolved when they are read, so a relation whose name is shadowed by
/// another stays in the program and keeps its callers.
#[derive(Clone, Debug, Default)]
pub struct Program {
    relations: im::Vector<Relation>,
    scope: im::OrdMap<Name, RelationId>,
    /// The undefined relations, each with the error in its definition if it had one.
    pub(crate) undefined: im::OrdMap<RelationId, Option<Error>>,
    /// The sort that each `.type` stands for.
    pub(crate) sorts: im::OrdMap<Name, Name>,
    /// For each Scheme value or procedure, the relations that were compiled with a copy of it.
    pub(crate) inlined_into: im::OrdMap<Name, im::OrdSet<RelationId>>,
    /// The names that `.table` has applied to before their definitions.
    pub(crate) early_tables: im::OrdSet<Name>,
    /// Shared by all versions of the program, so that many facts are indexed only once.
    tables: Arc<Mutex<TableCache>>,
}

impl Program {
    /// A program with no relations, not even the standard ones.
    pub fn empty() -> Program {
        Program::default()
    }

    /// Adds a relation and gives it its name, shadowing any other of that name.
    pub fn add(&mut self, relation: Relation) -> RelationId {
        let id = self.add_hidden(relation);
        self.scope.insert(self[id].name.clone(), id);
        id
    }

    /// Adds a relation without bringing its name into scope.
    pub(crate) fn add_hidden(&mut self, relation: Relation) -> RelationId {
        self.relations.push_back(relation);
        RelationId(self.relations.len() as u32 - 1)
    }

    /// The relation that has this name.
    pub fn lookup(&self, name: &str) -> Option<RelationId> {
        self.scope.get(name).copied()
    }

    /// The relations that can be named, in alphabetical order.
    pub fn in_scope(&self) -> impl Iterator<Item = RelationId> {
        self.scope.values().copied()
    }

    /// Every relation, including shadowed ones, oldest first.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = RelationId> + use<> {
        (0..self.relations.len() as u32).map(RelationId)
    }

    pub(crate) fn lock_table_cache(&self) -> MutexGuard<'_, TableCache> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The roots and every relation that they call, directly or not.
    pub fn find_reachable(&self, roots: impl IntoIterator<Item = RelationId>) -> Vec<RelationId> {
        let mut found: IndexSet<RelationId> = roots.into_iter().collect();
        let mut visited = 0;
        while let Some(&id) = found.get_index(visited) {
            found.extend(self[id].calls().map(|call| call.relation));
            visited += 1;
        }
        found.into_iter().collect()
    }
}

impl Index<RelationId> for Program {
    type Output = Relation;

    fn index(&self, id: RelationId) -> &Relation {
        &self.relations[id.index()]
    }
}

impl IndexMut<RelationId> for Program {
    fn index_mut(&mut self, id: RelationId) -> &mut Relation {
        &mut self.relations[id.index()]
    }
}
