//! Rows held in memory.

use std::collections::BTreeMap;

use super::{Inputs, ReadBuffer, RowSink, RowWriter, TermId, TermInterner, expand_run};
use crate::error::Result;
use crate::ir::Relation;
use crate::limits::Limits;
use crate::term::{Name, Term};

/// Rows of ground terms, by relation name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    relations: BTreeMap<Name, Vec<Vec<Term>>>,
}

impl Facts {
    /// No relations and no rows.
    pub const fn new() -> Facts {
        Facts { relations: BTreeMap::new() }
    }

    /// Copies the rows of those `relations` that `source` defines.
    ///
    /// # Errors
    /// If `source` fails to load a relation.
    pub fn read<'a>(
        source: &dyn Inputs,
        relations: impl IntoIterator<Item = &'a Relation>,
    ) -> Result<Facts> {
        Facts::read_within(source, relations, &Limits::default())
    }

    /// Like [`Facts::read`], under the deadline and interrupt of `limits`.
    ///
    /// # Errors
    /// If `source` fails to load a relation, or a limit is reached.
    pub fn read_within<'a>(
        source: &dyn Inputs,
        relations: impl IntoIterator<Item = &'a Relation>,
        limits: &Limits,
    ) -> Result<Facts> {
        let mut facts = Facts::new();
        let (interner, buffer) = &mut <(TermInterner, ReadBuffer)>::default();
        for relation in relations.into_iter().filter(|relation| source.has_relation(relation)) {
            let rows = facts.relations.entry(relation.name.clone()).or_default();
            let sink = &mut CopySink { rows, limits };
            source.load(relation, &mut RowWriter { relation, interner, buffer, sink })?;
        }
        Ok(facts)
    }

    /// Defines the relation `name`, even if it gets no rows.
    pub fn declare(&mut self, name: impl Into<Name>) {
        self.relations.entry(name.into()).or_default();
    }

    /// Adds `row` to the relation `name`.
    pub fn insert(&mut self, name: impl Into<Name>, row: Vec<Term>) {
        self.relations.entry(name.into()).or_default().push(row);
    }

    /// The rows of the relation `name`, in insertion order.
    pub fn rows(&self, name: &str) -> &[Vec<Term>] {
        self.relations.get(name).map_or(&[], Vec::as_slice)
    }

    /// Each relation's name and rows, in alphabetical order.
    pub fn iter(&self) -> impl Iterator<Item = (&Name, &[Vec<Term>])> {
        self.relations.iter().map(|(name, rows)| (name, rows.as_slice()))
    }

    /// The total number of rows.
    pub fn len(&self) -> usize {
        self.relations.values().map(Vec::len).sum()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Inputs for Facts {
    fn has_relation(&self, relation: &Relation) -> bool {
        self.relations.contains_key(&relation.name)
    }

    fn load(&self, relation: &Relation, rows: &mut RowWriter) -> Result<()> {
        self.rows(&relation.name).iter().try_for_each(|row| rows.push(row))
    }
}

struct CopySink<'a> {
    rows: &'a mut Vec<Vec<Term>>,
    limits: &'a Limits,
}

impl RowSink for CopySink<'_> {
    fn insert_run(&mut self, row: &[TermId], extra_count: u32, terms: &TermInterner) -> Result<()> {
        expand_run(row, extra_count, |row| self.rows.push(terms.to_terms(row)));
        Ok(self.limits.poll()?)
    }

    fn limits(&self) -> &Limits {
        self.limits
    }
}
