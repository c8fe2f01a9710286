//! The registers and buffers of a running join, and their preparation.

use crate::error::Result;
use crate::facts::TermId;
use crate::fixpoint::plan::join::{Join, JoinInstruction, SortedOperand};
use crate::fixpoint::store::{
    BitsetBlock, Delta, DuplicateFilter, Intersection, TableStore, TraversalBuffers, bitset,
};

/// A duplicate filter takes at most the memory limit over this.
const FILTER_MEMORY_DIVISOR: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LoopCursor {
    pub(super) next: u32,
    /// The end of a range, or the id of an index.
    pub(super) limit: u32,
}

/// The registers and buffers of the running join.
#[derive(Debug, Default)]
pub struct JoinFrame {
    pub values: Vec<TermId>,
    /// The operands of one instruction.
    pub(super) row: Vec<TermId>,
    pub(super) sets: Vec<Vec<BitsetBlock>>,
    pub(super) cursors: Vec<LoopCursor>,
    /// These two are indexed by instruction.
    pub(super) intersections: Vec<Intersection>,
    pub(super) filters: Vec<DuplicateFilter>,
    /// Derived rows that wait to be inserted into a large table, concatenated.
    pub(super) batch: Vec<TermId>,
    /// What a scan with [`AccessPath::Delta`] reads.
    pub delta: Delta,
    pub(super) traversal: TraversalBuffers,
    pub(super) scratch: Vec<BitsetBlock>,
}

impl JoinFrame {
    #[inline]
    pub fn prepare(&mut self, join: &Join, constants: &[TermId]) {
        if self.values.len() < join.frame_size {
            self.grow(join.frame_size);
        }
        join.constants.iter().for_each(|&(slot, index)| self.values[slot] = constants[index]);
    }

    /// Prepares the instructions that only a cost-based join has. A sorted index omits the rows that
    /// the run derives, which is sound because those become part of a delta.
    pub fn prepare_indexes(&mut self, join: &Join, store: &mut TableStore) -> Result<()> {
        let max_filter_bytes = store.budget.limits.memory / FILTER_MEMORY_DIVISOR;
        self.intersections.resize_with(self.cursors.len(), Intersection::default);
        self.filters.clear();
        for (pc, instruction) in join.instructions.iter().enumerate() {
            match instruction {
                &JoinInstruction::ScanKeys { table, columns, .. } => {
                    self.cursors[pc].limit = store.build_sorted_index(table, columns)? as u32;
                }
                JoinInstruction::Intersect { operands, .. } => {
                    let build_index = |operand: &SortedOperand| {
                        store.build_sorted_index(operand.table, operand.columns)
                    };
                    self.intersections[pc]
                        .reset(operands.iter().map(build_index).collect::<Result<Vec<_>, _>>()?);
                }
                JoinInstruction::Distinct(slots) => {
                    self.filters.resize_with(pc, DuplicateFilter::default);
                    self.filters.push(DuplicateFilter::new(slots.len(), max_filter_bytes));
                }
                _ => {}
            }
        }
        Ok(())
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        self.values.resize(size, TermId::default());
        self.row.resize(size, TermId::default());
        self.cursors.resize(size, LoopCursor::default());
        self.sets.resize(size + 1, Vec::new());
        self.sets[0] = vec![bitset::UNIVERSE];
    }
}
