//! Terms as tagged machine words, and indexed tables of ground facts, for the search machine.

mod cache;
mod constants;
mod fact_table;
mod word;

pub(crate) use cache::{ClauseSegment, TableCache};
pub(crate) use constants::{AtomTable, CellBuilder, ConstantPool, TermSummary, push_summarized};
pub(crate) use fact_table::{FactTable, RowCursor, compute_index_key};
pub(crate) use word::{CellKind, Tag, Word};
