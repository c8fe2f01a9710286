//! The clauses or rows that a call has left to try.

use crate::search::code::{ClauseIndex, CompiledClause, Procedure};
use crate::store::{FactTable, RowCursor};

/// A clause mask or a packed [`RowCursor`], according to the [`ClauseSource`]. Zero is empty.
pub(super) type Alternatives = u64;

/// The clauses or rows of a procedure. It is `Copy`, so that a known variant compiles to one case.
#[derive(Clone, Copy)]
pub(super) enum ClauseSource<'c> {
    Bitmask(&'c [CompiledClause]),
    Hash(&'c FactTable, &'c [CompiledClause]),
    Facts(&'c FactTable),
}

impl<'c> ClauseSource<'c> {
    #[inline(always)]
    pub fn new(procedure: &'c Procedure) -> ClauseSource<'c> {
        match &procedure.index {
            ClauseIndex::Bitmask(_) | ClauseIndex::Guarded(_) | ClauseIndex::Tabled(_) => {
                Self::Bitmask(&procedure.clauses)
            }
            ClauseIndex::Hash(table, _) => Self::Hash(table, &procedure.clauses),
            ClauseIndex::FactTable(table) => Self::Facts(table),
        }
    }

    #[inline(always)]
    pub fn split_first(self, untried: Alternatives) -> (usize, Alternatives) {
        match self {
            Self::Bitmask(_) => (untried.trailing_zeros() as usize, untried & (untried - 1)),
            Self::Hash(table, _) | Self::Facts(table) => {
                let (row, rest) = table.split_first(RowCursor::unpack(untried));
                (row, rest.pack())
            }
        }
    }

    #[inline(always)]
    pub fn has_several(self, untried: Alternatives) -> bool {
        untried != 0 && self.split_first(untried).1 != 0
    }

    /// A row cursor cannot be truncated, and is returned unchanged.
    pub fn truncate_to_first(self, untried: Alternatives) -> Alternatives {
        if let Self::Bitmask(_) = self { untried.isolate_lowest_one() } else { untried }
    }
}
