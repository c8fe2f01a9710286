//! Closure kernels. A rule that only copies each key's bitset to the keys that an edge leads to runs
//! to its fixpoint in one pass, instead of one semi-naive round for each edge of a path.

use itertools::Itertools;

use super::catalog::Catalog;
use super::join::{Join, JoinInstruction, JoinStep};
use super::join_builder::JoinBuilder;
use super::lower::{LoweredRule, Predicate};
use crate::fixpoint::store::{ColumnMask, SortedColumns};

impl LoweredRule {
    /// The kernel for a rule like `r(x, z) :- r(x, y), edge(y, z)`, where `x` is the bitset column and
    /// the literal at `delta_index` is `r(x, y)`. `edge` may have wildcards. The kernel leaves no
    /// delta, so no other rule may read that of `r`.
    pub fn build_closure_kernel(&self, catalog: &Catalog, delta_index: usize) -> Option<Join> {
        let edge_index = (0..self.body.len()).filter(|&i| i != delta_index).exactly_one().ok()?;
        let (delta, edge, table) = (&self.body[delta_index], &self.body[edge_index], self.table);
        let (Predicate::Positive(source), &Predicate::Positive(graph)) =
            (&delta.predicate, &edge.predicate)
        else {
            return None;
        };
        let column = catalog.get_shape(table).bitset_column.filter(|_| self.head.len() == 2)?;
        let is_closure = *source == table
            && !catalog.is_recursive(table, graph)
            && self.constants.is_empty()
            && delta.slots[column] == self.head[column]
            && edge.slots.iter().chain([&self.head[column]]).all_unique();
        let find_column = |slot| edge.slots.iter().position(|&other| other == slot);
        let from = find_column(*delta.slots.get(1 - column).filter(|_| is_closure)?)?;
        let key = ColumnMask::from_columns(std::iter::once(from));
        let columns = SortedColumns { key, value: find_column(self.head[1 - column])? };

        let mut builder = JoinBuilder::new(self, catalog);
        builder.emit(JoinInstruction::Close { table, graph, columns }, &[]);
        builder.record_step(JoinStep::Literal(edge_index));
        Some(builder.finish())
    }
}
