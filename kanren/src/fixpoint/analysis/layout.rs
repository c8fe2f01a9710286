//! Chooses the column of each relation to store as a bitset. No choice changes a result.
//!
//! Sorts are inferred by union-find. The *graph* is the binary relation over the sort that most
//! relations have exactly one column of, and the values of that sort are *nodes*. The bitset
//! column is the node column, or else one that recursion passes on unchanged.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::Strata;
use crate::fixpoint::rule::{Literal, Rule, iter_callees};
use crate::ir::{Clause, Column, Goal, RelationId};
use crate::program::Program;

/// Sort names that do not imply that two columns have the same domain.
const PRIMITIVE_SORTS: [&str; 2] = ["symbol", "number"];

/// Columns have the same sort if they are declared so, or share a variable in some rule.
type SortClass = usize;
type ColumnSorts = FxHashMap<RelationId, Vec<SortClass>>;

/// The default has no bitset column.
#[derive(Debug, Default)]
pub struct StorageLayout {
    pub graph: Option<RelationId>,
    sorts: ColumnSorts,
    invariant_columns: FxHashMap<RelationId, usize>,
}

impl StorageLayout {
    pub fn new(program: &Program, strata: &Strata) -> StorageLayout {
        let sorts = infer_sorts(program, &strata.declared);
        let graph = find_graph(program, strata, &sorts);
        let mut layout = StorageLayout { graph, sorts, invariant_columns: FxHashMap::default() };
        let has_key = |&id: &RelationId| program[id].arity > 1 && Some(id) != graph;
        for id in strata.declared.iter().copied().filter(has_key) {
            let column = find_invariant_column(program, strata, id)
                .or_else(|| layout.find_inherited_column(program, id));
            layout.invariant_columns.extend(column.map(|column| (id, column)));
        }
        layout
    }

    /// The column that every clause of `id` fills from a callee's invariant column.
    fn find_inherited_column(&self, program: &Program, id: RelationId) -> Option<usize> {
        let inherits = |clause: &Clause, column: usize| {
            let term = &clause.head[column];
            term.as_var().is_some()
                && Rule::from_clause(program, clause).positive_calls().any(|call| {
                    let source = self.invariant_columns.get(&call.relation);
                    source.is_some_and(|&source| call.arguments[source] == *term)
                })
        };
        let clauses = &program[id].clauses;
        let mut columns = (0..program[id].arity).filter(|_| !clauses.is_empty());
        columns.rfind(|&column| clauses.iter().all(|clause| inherits(clause, column)))
    }

    pub fn is_node(&self, id: RelationId, column: usize) -> bool {
        self.graph.is_some_and(|graph| self.sorts[&graph][0] == self.sorts[&id][column])
    }

    /// The node column of `id`, if it has exactly one.
    pub fn find_node_column(&self, id: RelationId) -> Option<usize> {
        let columns = 0..self.sorts.get(&id)?.len();
        columns.filter(|&column| self.is_node(id, column)).exactly_one().ok()
    }

    pub fn find_bitset_column(&self, id: RelationId) -> Option<usize> {
        self.find_node_column(id).or_else(|| self.invariant_columns.get(&id).copied())
    }
}

fn infer_sorts(program: &Program, declared: &[RelationId]) -> ColumnSorts {
    let (mut classes, mut by_name) = (UnionFind::<SortClass>::new_empty(), FxHashMap::default());
    let mut get_sort = |column: &Column| match PRIMITIVE_SORTS.contains(&column.sort.as_str()) {
        true => classes.new_set(),
        false => *by_name.entry(column.sort.clone()).or_insert_with(|| classes.new_set()),
    };
    let get_sorts = |&id| (id, program[id].columns().iter().map(&mut get_sort).collect());
    let mut sorts: ColumnSorts = declared.iter().map(get_sorts).collect();
    for &id in declared {
        for clause in program[id].clauses.rules() {
            let mut var_sorts = FxHashMap::default();
            let calls = Goal::calls(&clause.body).map(|call| (call.relation, &call.arguments));
            for (relation, terms) in calls.chain([(id, &clause.head)]) {
                let pairs = terms.iter().zip(sorts.get(&relation).into_iter().flatten());
                for (var, &sort) in pairs.filter_map(|(term, sort)| Some((term.as_var()?, sort))) {
                    classes.union(sort, *var_sorts.entry(var).or_insert(sort));
                }
            }
        }
    }
    sorts.values_mut().flatten().for_each(|sort| *sort = classes.find_mut(*sort));
    sorts
}

fn find_graph(program: &Program, strata: &Strata, sorts: &ColumnSorts) -> Option<RelationId> {
    let mut scores: FxHashMap<SortClass, isize> = FxHashMap::default();
    for (sort, count) in sorts.values().flat_map(|columns| columns.iter().copied().counts()) {
        *scores.entry(sort).or_default() += if count == 1 { 1 } else { -1 };
    }
    let call_counts = strata.declared.iter().flat_map(|&id| iter_callees(program, id)).counts();
    let is_recursive = |id| iter_callees(program, id).any(|to| strata.is_same_stratum(id, to));
    let candidates = strata.declared.iter().filter_map(|&id| match sorts[&id][..] {
        [from, to] if from == to && !is_recursive(id) => Some((scores[&from], id)),
        _ => None,
    });
    let (score, id) = candidates.max_by_key(|&(score, id)| (score, call_counts.get(&id), id))?;
    (score > 0).then_some(id)
}

/// The column that most recursive rules of `id` copy from one literal and do not otherwise use.
/// If it is a bitset, one join does the work for all its members.
fn find_invariant_column(program: &Program, strata: &Strata, id: RelationId) -> Option<usize> {
    let is_recursive = |literal: &Literal| {
        literal.as_positive().is_some_and(|call| strata.is_same_stratum(id, call.relation))
    };
    let rules = Rule::from_relation(program, id).filter(|rule| rule.body.iter().any(is_recursive));
    let rules = rules.collect_vec();
    let score_rule = |rule: &Rule, column: usize| {
        let term = &rule.head[column];
        let uses = rule.body.iter().filter(|literal| literal.terms().contains(term));
        let source = uses.exactly_one().ok().filter(|_| term.as_var().is_some())?;
        source.as_call().map(|_| 1 + usize::from(is_recursive(source)))
    };
    let score = |column| rules.iter().filter_map(|rule| score_rule(rule, column)).sum::<usize>();
    (0..program[id].arity).max_by_key(|&column| score(column)).filter(|&best| score(best) > 0)
}
