//! Caches the fact tables of large relations between queries.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{CellBuilder, ConstantPool, FactTable};
use crate::ir::{Clause, Clauses, Relation, RelationId};
use crate::limits::{Cutoff, Limits};

const ROWS_PER_POLL: usize = 4096;

/// Consecutive clauses of a relation: one clause, by its index, or a long run of ground facts.
#[derive(Clone, Debug)]
pub(crate) enum ClauseSegment {
    Clause(usize),
    Facts(Arc<FactTable>),
}

/// Fact tables, and the constants that they refer to.
///
/// Constants are only added, until the whole cache is cleared. A table therefore stays valid as
/// long as its relation has the clauses that it was built from.
#[derive(Debug, Default)]
pub(crate) struct TableCache {
    constants: ConstantPool,
    relations: FxHashMap<RelationId, (Clauses, Arc<[ClauseSegment]>)>,
    stale_clause_count: usize,
}

impl TableCache {
    /// Clears the cache if most constants belong to replaced tables. No query may be between its
    /// first [`TableCache::get_segments`] and [`TableCache::share_constants`].
    pub fn clear_if_stale(&mut self) {
        let count_live = || self.relations.values().map(|(clauses, _)| clauses.len()).sum();
        if self.stale_clause_count > 0 && self.stale_clause_count > count_live() {
            *self = TableCache::default();
        }
    }

    /// The clauses of `relation` in order, with long runs of facts as tables.
    pub fn get_segments(
        &mut self,
        id: RelationId,
        relation: &Relation,
        limits: &Limits,
    ) -> Result<Arc<[ClauseSegment]>, Cutoff> {
        let clauses = &relation.clauses;
        if clauses.len() < FactTable::MIN_ROWS {
            return Ok((0..clauses.len()).map(ClauseSegment::Clause).collect());
        }
        let entry = self.relations.get(&id).filter(|(cached, _)| cached.is_clone_of(clauses));
        if let Some((_, segments)) = entry {
            return Ok(Arc::clone(segments));
        }
        let mut segments = Vec::new();
        for (is_fact, run) in &clauses.iter().enumerate().chunk_by(|(_, clause)| clause.is_fact()) {
            let run: Vec<(usize, &Clause)> = run.collect();
            if !is_fact || run.len() < FactTable::MIN_ROWS {
                segments.extend(run.iter().map(|&(index, _)| ClauseSegment::Clause(index)));
                continue;
            }
            let mut values = Vec::with_capacity(run.len() * relation.arity);
            for facts in run.chunks(ROWS_PER_POLL) {
                limits.poll()?;
                let terms = facts.iter().flat_map(|(_, fact)| &fact.head);
                values.extend(terms.map(|term| self.constants.build_term(term.as_ref())));
            }
            let table = FactTable::new(run.len(), relation.arity, values);
            segments.push(ClauseSegment::Facts(Arc::new(table)));
        }
        let segments = Arc::from(segments);
        let replaced = self.relations.insert(id, (clauses.clone(), Arc::clone(&segments)));
        self.stale_clause_count += replaced.map_or(0, |(clauses, _)| clauses.len());
        Ok(segments)
    }

    /// A copy of the constants of every cached table, for one query to extend.
    pub fn share_constants(&mut self) -> ConstantPool {
        self.constants.atoms.share_local_atoms();
        self.constants.clone()
    }
}
