//! Finds the relations that a query can reach, and which of them are recursive or impure.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

use super::call_graph::CallGraph;
use crate::error::{Diagnostic, Result};
use crate::ir::{Call, Definition, Goal, Query, RelationId};
use crate::limits::Limits;
use crate::program::Program;
use crate::store::{ClauseSegment, ConstantPool};

/// A relation that is evaluated top-down.
pub(super) struct SearchedRelation {
    pub segments: Arc<[ClauseSegment]>,
    is_recursive: bool,
    /// Whether it can reach a committed choice.
    pub is_impure: bool,
    pub is_tabled: bool,
}

impl SearchedRelation {
    /// Whether a call of it may be replaced by its body.
    pub fn may_unfold(&self) -> bool {
        !self.is_recursive && !self.is_tabled
    }
}

pub(super) type SearchedRelations = IndexMap<RelationId, SearchedRelation, FxBuildHasher>;

pub(crate) struct ReachableRelations {
    pub(super) searched: SearchedRelations,
    /// The declared relations whose rows the search reads, each with the calls that read them.
    pub materialized: BTreeMap<RelationId, Vec<Call>>,
    /// The constants that the fact tables refer to.
    pub constants: ConstantPool,
    /// Whether the query or a searched relation has a committed choice.
    pub has_committed_choice: bool,
}

impl ReachableRelations {
    /// With `top_down`, declared relations are searched too, unless they are inputs or negated.
    pub fn new(program: &Program, query: &Query, top_down: bool, limits: &Limits) -> Result<Self> {
        let mut cache = program.lock_table_cache();
        cache.clear_if_stale();
        let mut searched = SearchedRelations::default();
        let mut materialized = BTreeMap::<RelationId, Vec<Call>>::new();
        let (mut edges, mut committing) = (Vec::new(), Vec::new());
        // The query has no node in the call graph, since nothing calls it.
        let mut bodies = vec![(None, &query.body)];
        while let Some((caller, body)) = bodies.pop() {
            for goal in Goal::walk(body) {
                committing.extend(caller.filter(|_| matches!(goal, Goal::Commit(..))));
                let (Goal::Call(call) | Goal::Not(call)) = goal else { continue };
                let (callee, is_negated) = (&program[call.relation], matches!(goal, Goal::Not(_)));
                match &callee.definition {
                    Definition::Undefined => {
                        let error = program.describe_unknown_relation(&callee.name);
                        return Err(error.at(&call.span).into());
                    }
                    Definition::Function(_) if !is_negated => continue,
                    Definition::Declared(declared)
                        if !top_down || declared.is_input || is_negated =>
                    {
                        materialized.entry(call.relation).or_default().push(call.clone());
                        continue;
                    }
                    _ if is_negated => {
                        let name = &callee.name;
                        let message = format!("`{name}` is not declared, so it cannot be negated");
                        return Err(Diagnostic::new(message).at(&call.span).into());
                    }
                    _ => {}
                }
                let entry = searched.entry(call.relation);
                let node = entry.index() as u32;
                edges.extend(caller.map(|caller| (caller, node)));
                if let Entry::Vacant(entry) = entry {
                    let segments = cache.get_segments(call.relation, callee, limits)?;
                    for segment in segments.iter() {
                        if let ClauseSegment::Clause(index) = *segment {
                            bodies.push((Some(node), &callee.clauses[index].body));
                        }
                    }
                    entry.insert(SearchedRelation {
                        segments,
                        is_recursive: false,
                        is_impure: false,
                        is_tabled: callee.is_tabled,
                    });
                }
            }
        }
        let graph = CallGraph::new(searched.len(), edges);
        committing.sort_unstable();
        let is_impure =
            graph.find_reaching(|node| committing.binary_search(&(node as u32)).is_ok());
        for (node, relation) in searched.values_mut().enumerate() {
            relation.is_recursive = graph.is_recursive(node);
            relation.is_impure = is_impure[node];
        }
        let has_committed_choice = !committing.is_empty()
            || Goal::walk(&query.body).any(|goal| matches!(goal, Goal::Commit(..)));
        Ok(Self {
            searched,
            materialized,
            constants: cache.share_constants(),
            has_committed_choice,
        })
    }
}
