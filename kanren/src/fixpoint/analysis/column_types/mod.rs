//! Finds the goals that can never hold because of a column's type.
//!
//! This is success typing (Lindahl and Sagonas, PPDP 2006) over four kinds of term: each argument
//! of each relation gets the kinds that it can have in an answer, as a least fixpoint. Sorts are
//! not enforced. Only two things fix a type: the sort `number`, and a fact file, whose other fields
//! are strings. An empty intersection is an error only if a declared column is involved.

mod clause;
mod mismatch;
mod types;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use self::clause::ClauseChecker;
use self::mismatch::Mismatch;
use self::types::{ColumnId, Kinds, Signatures, ValueType};
use crate::error::Result;
use crate::facts::Inputs;
use crate::fixpoint::analysis::Strata;
use crate::ir::{Clause, Column, Definition, Goal, Query, Relation, RelationId};
use crate::program::Program;

/// Where an input gets the rows that its clauses do not give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RowSource {
    Absent,
    /// A fact file, or another source whose values are strings outside `number` columns.
    Text,
    Any,
}

impl RowSource {
    pub fn from_inputs(inputs: &dyn Inputs, relation: &Relation) -> RowSource {
        match inputs.has_relation(relation) {
            false => RowSource::Absent,
            true if inputs.is_textual(relation) => RowSource::Text,
            true => RowSource::Any,
        }
    }
}

impl Program {
    /// Rejects a goal that can never hold because of a column's type, in `query` or in a clause
    /// that it can reach. [`Program::run`] begins with this.
    ///
    /// # Errors
    /// Returns the first type mismatch, with its span and a remedy.
    pub fn check_column_types(&self, query: &Query, inputs: &dyn Inputs) -> Result<()> {
        let roots = Goal::calls(&query.body).map(|call| call.relation).collect_vec();
        let get_source = |input: &Relation| RowSource::from_inputs(inputs, input);
        let inference = TypeInference { program: self, get_source: &get_source };
        let signatures = inference.infer_signatures(&roots)?;
        let mut checker = ClauseChecker::new(&signatures, query.variables.len(), &query.span);
        checker.visit_conjunction(&query.body);
        inference.check_mismatch(checker.mismatch)
    }
}

/// Rejects a type mismatch in a clause that `roots` can reach.
pub(crate) fn check_relations(
    program: &Program,
    roots: &[RelationId],
    get_source: impl Fn(&Relation) -> RowSource,
) -> Result<()> {
    TypeInference { program, get_source: &get_source }.infer_signatures(roots).map(drop)
}

struct TypeInference<'a> {
    program: &'a Program,
    get_source: &'a dyn Fn(&Relation) -> RowSource,
}

impl<'a> TypeInference<'a> {
    fn check_mismatch(&self, mismatch: Option<Mismatch>) -> Result<()> {
        mismatch.map_or(Ok(()), |mismatch| Err(mismatch.describe(self.program).into()))
    }

    fn infer_signatures(&self, roots: &[RelationId]) -> Result<Signatures<'a>> {
        let mut signatures = Signatures::default();
        for component in &Strata::new(self.program, roots).components {
            for &id in component {
                let Some(mut types) = self.get_initial_signature(id) else { continue };
                let facts = self.program[id].clauses.iter().filter(|clause| clause.body.is_empty());
                self.check_mismatch(self.widen_signature(&signatures, id, facts, &mut types))?;
                signatures.insert(id, types);
            }
            self.solve_component(component, &mut signatures)?;
        }
        Ok(signatures)
    }

    /// Widens the signatures of `ids` to a fixpoint of their rules. Fails if a mismatch remains.
    fn solve_component(&self, ids: &[RelationId], signatures: &mut Signatures<'a>) -> Result<()> {
        let list_edges = |&id| self.program[id].calls().map(move |call| (call.relation, id));
        let callers = ids.iter().flat_map(list_edges).into_group_map();
        let (mut mismatches, mut worklist) = (BTreeMap::new(), BTreeSet::from_iter(ids));
        while !worklist.is_empty() {
            for &id in std::mem::take(&mut worklist) {
                let Some(mut types) = signatures.get(&id).cloned() else { continue };
                let rules = self.program[id].clauses.rules();
                mismatches.insert(id, self.widen_signature(signatures, id, rules, &mut types));
                if types != signatures[&id] {
                    signatures.insert(id, types);
                    worklist.extend(callers.get(&id).into_iter().flatten().dedup());
                }
            }
        }
        self.check_mismatch(mismatches.into_values().flatten().next())
    }

    /// Widens `types` to cover the heads of `clauses` of `relation`. Returns the first mismatch.
    fn widen_signature(
        &self,
        signatures: &Signatures<'a>,
        relation: RelationId,
        clauses: impl Iterator<Item = &'a Clause>,
        types: &mut [ValueType<'a>],
    ) -> Option<Mismatch<'a>> {
        let columns = self.program[relation].columns();
        clauses.fold(None, |first, clause| {
            let mut checker = ClauseChecker::new(signatures, clause.variables.len(), &clause.span);
            checker.visit_conjunction(&clause.body);
            for (index, (term, inferred)) in clause.head.iter().zip(&mut *types).enumerate() {
                let (actual, id) = (checker.get_type(term), ColumnId { relation, index });
                match columns.get(index).map(Column::is_number) {
                    Some(true) => checker.check_overlap(*inferred, actual, &clause.span),
                    Some(false) => *inferred = inferred.union(actual.store_in(id)).store_in(id),
                    None => *inferred = inferred.union(actual),
                }
            }
            first.or(checker.mismatch)
        })
    }

    /// The types of `id` before its clauses are visited, or `None` if they cannot be inferred.
    fn get_initial_signature(&self, id: RelationId) -> Option<Vec<ValueType<'a>>> {
        let relation = &self.program[id];
        if let Definition::Searched = relation.definition {
            return Some(vec![ValueType::EMPTY; relation.arity]);
        }
        let source = relation.is_input().then(|| (self.get_source)(relation));
        let types = relation.declaration()?.columns.iter().enumerate().map(|(index, column)| {
            let id = ColumnId { relation: id, index };
            match source {
                _ if column.is_number() => ValueType::from_fixed_column(Kinds::INTEGER, id),
                Some(RowSource::Text) => ValueType::from_fixed_column(Kinds::STRING, id),
                Some(RowSource::Any) => ValueType::ANY,
                Some(RowSource::Absent) | None => ValueType::EMPTY,
            }
        });
        Some(types.collect())
    }
}
