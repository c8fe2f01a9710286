//! The interface between a source of input rows and the evaluator.

use std::sync::Arc;

use super::{ReadBuffer, TermId, TermInterner};
use crate::error::{Diagnostic, Result};
use crate::ir::Relation;
use crate::limits::Limits;
use crate::term::Term;

/// A source of rows for input relations. A pair of sources is their union.
pub trait Inputs {
    /// Whether the source defines `relation`, possibly with no rows.
    fn has_relation(&self, relation: &Relation) -> bool;

    /// Writes the rows of `relation`, which the source defines, to `rows`. Duplicates are allowed.
    ///
    /// # Errors
    /// If the rows cannot be read, or `rows` rejects one.
    fn load(&self, relation: &Relation, rows: &mut RowWriter) -> Result<()>;

    /// Whether the values of `relation` are strings, except in `number` columns, as in a fact
    /// file. A goal that expects another type in such a column is then an error.
    fn is_textual(&self, _relation: &Relation) -> bool {
        false
    }

    /// The error for a `relation` that the source does not define.
    fn describe_missing(&self, relation: &Relation) -> Diagnostic {
        Diagnostic::new(format!("the input `{}` has no rows", relation.name))
            .at(&relation.span)
            .help("load its rows with `--facts DIR`, or assume them with `--assume facts`")
    }
}

/// Receives the rows of one relation.
pub(crate) trait RowSink {
    /// Inserts `row`, and `extra_count` more rows that each increment the last ID.
    fn insert_run(&mut self, row: &[TermId], extra_count: u32, terms: &TermInterner) -> Result<()>;

    fn limits(&self) -> &Limits;
}

/// Calls `visit` on each row of a run, as `RowSink::insert_run` defines it.
pub(crate) fn expand_run(row: &[TermId], extra_count: u32, mut visit: impl FnMut(&[TermId])) {
    visit(row);
    if extra_count > 0 {
        let (mut row, last) = (row.to_vec(), row.len() - 1);
        for _ in 0..extra_count {
            row[last].0 += 1;
            visit(&row);
        }
    }
}

/// The destination to which a source writes the rows of one relation.
pub struct RowWriter<'a> {
    pub(crate) relation: &'a Relation,
    pub(crate) interner: &'a mut TermInterner,
    pub(crate) buffer: &'a mut ReadBuffer,
    pub(crate) sink: &'a mut dyn RowSink,
}

impl RowWriter<'_> {
    /// Adds a row of ground terms.
    ///
    /// # Errors
    /// If `row` has a variable or the wrong length, or a limit is reached.
    pub fn push(&mut self, row: &[Term]) -> Result<()> {
        let ids: Option<smallvec::SmallVec<TermId, 8>> =
            row.iter().map(|term| self.interner.intern(term.as_ref())).collect();
        let reason = match ids {
            Some(ids) if ids.len() == self.relation.arity => {
                return self.sink.insert_run(&ids, 0, self.interner);
            }
            Some(ids) => format!("has {} cells, not {}", ids.len(), self.relation.arity),
            None => "holds a variable".into(),
        };
        let message = format!("a row given for `{}` {reason}", self.relation.name);
        Err(Diagnostic::new(message).at(&self.relation.span).into())
    }

    /// The reader's limits. A source that may take long between two rows should poll them.
    pub fn limits(&self) -> &Limits {
        self.sink.limits()
    }
}

/// The source that defines every input relation, with no rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct EmptyInputs;

impl Inputs for EmptyInputs {
    fn has_relation(&self, _: &Relation) -> bool {
        true
    }

    fn load(&self, _: &Relation, _: &mut RowWriter) -> Result<()> {
        Ok(())
    }
}

impl<A: Inputs, B: Inputs> Inputs for (A, B) {
    fn has_relation(&self, relation: &Relation) -> bool {
        self.0.has_relation(relation) || self.1.has_relation(relation)
    }

    fn is_textual(&self, relation: &Relation) -> bool {
        let sources: [&dyn Inputs; 2] = [&self.0, &self.1];
        sources.iter().all(|source| !source.has_relation(relation) || source.is_textual(relation))
    }

    fn load(&self, relation: &Relation, rows: &mut RowWriter) -> Result<()> {
        let sources: [&dyn Inputs; 2] = [&self.0, &self.1];
        let mut providers = sources.into_iter().filter(|source| source.has_relation(relation));
        providers.try_for_each(|source| source.load(relation, rows))
    }

    fn describe_missing(&self, relation: &Relation) -> Diagnostic {
        self.0.describe_missing(relation)
    }
}

macro_rules! forward_inputs {
    ($($pointer:ty),*) => {$(
        impl<T: Inputs + ?Sized> Inputs for $pointer {
            fn has_relation(&self, relation: &Relation) -> bool {
                (**self).has_relation(relation)
            }

            fn is_textual(&self, relation: &Relation) -> bool {
                (**self).is_textual(relation)
            }

            fn load(&self, relation: &Relation, rows: &mut RowWriter) -> Result<()> {
                (**self).load(relation, rows)
            }

            fn describe_missing(&self, relation: &Relation) -> Diagnostic {
                (**self).describe_missing(relation)
            }
        }
    )*};
}

forward_inputs!(&T, Box<T>, Arc<T>);
