//! Reachability kernels. A rule that only propagates a key's bitset along edges runs to its
//! fixpoint as one graph traversal, instead of one semi-naive round for each edge.

use super::catalog::Catalog;
use super::join::{Join, JoinInstruction, JoinStep, Slot};
use super::join_builder::{EdgeLiteral, JoinBuilder, SlotState};
use super::lower::{LoweredLiteral, LoweredRule, Predicate};
use crate::fixpoint::builtin::Builtin;

impl LoweredRule {
    /// The kernel for a rule like `r(k, q) :- r(k, p), edge(p, q), filters…`, where the literal at
    /// `delta_index` is `r(k, p)` and each filter uses `k` and at most one of `p` and `q`.
    pub fn build_reachability_kernel(&self, catalog: &Catalog, delta_index: usize) -> Option<Join> {
        let shape = catalog.get_shape(self.table);
        let (column, delta) = (shape.bitset_column?, &self.body[delta_index]);
        let key: Vec<Slot> = shape.iter_key(&self.head).collect();
        if !matches!(delta.predicate, Predicate::Positive(table) if table == self.table)
            || !shape.iter_key(&delta.slots).eq(key.iter().copied())
        {
            return None;
        }
        let mut builder = JoinBuilder::new(self, catalog);
        let ends = [delta.slots[column], self.head[column]];
        let (edge_index, EdgeLiteral { graph, direction, .. }) =
            self.body.iter().enumerate().find_map(|(index, literal)| {
                let mut orientations = builder.orient_edge(literal)?.into_iter();
                Some((index, orientations.find(|edge| [edge.from, edge.to] == ends)?))
            })?;

        let is_fixed = |slot| key.contains(&slot) || builder.states[slot] == SlotState::Constant;
        let is_filter = |LoweredLiteral { predicate, slots, .. }: &LoweredLiteral| match *predicate
        {
            Predicate::Positive(table) | Predicate::Negative(table) => {
                let shape = catalog.get_shape(table);
                let member = shape.bitset_column.map(|column| slots[column]);
                shape.iter_key(slots).all(is_fixed)
                    && member.is_none_or(|slot| is_fixed(slot) || ends.contains(&slot))
            }
            Predicate::Builtin(Builtin::NotEqual) => slots.iter().copied().all(is_fixed),
            Predicate::Builtin(_) | Predicate::Search(_) => false,
        };
        let filters = (0..self.body.len()).filter(|&i| i != delta_index && i != edge_index);
        if ends.into_iter().any(is_fixed) || !filters.clone().all(|i| is_filter(&self.body[i])) {
            return None;
        }

        builder.schedule_step(JoinStep::Delta(delta_index));
        let seeds = builder.get_set(ends[0]);
        ends.iter().for_each(|&end| builder.states[end] = SlotState::Set(0));
        filters.for_each(|index| builder.schedule_step(JoinStep::Literal(index)));
        // Each node that the table already has was traversed before, or is among the seeds.
        builder.schedule_anti_join(self.table, &self.head);
        let [from, to] = ends.map(|end| builder.get_set(end));
        builder.bind_set(ends[1]);
        let reach = JoinInstruction::Reach { graph, direction, seeds, from, to };
        builder.emit(reach, &[&key[..], &ends].concat());
        builder.record_step(JoinStep::Literal(edge_index));
        Some(builder.finish())
    }
}
