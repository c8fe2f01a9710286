//! Wires and gates in evaluation order, stored in a few flat vectors that are cheap to free.

use crate::ir::RelationId;
use crate::term::Term;

/// The [`WorkMeter`](crate::limits::WorkMeter) units that processing one wire costs.
pub(super) const WORK_PER_WIRE: usize = 256;

/// The truth value of one ground atom in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wire(pub(super) u32);

impl Wire {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum WireDriver {
    /// The disjunction of its gates and, for a possible row, of the simulator's input.
    Gates,
    True,
    Not(Wire),
}

/// The range of one list in a vector that stores many contiguously.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PoolRange {
    start: u32,
    end: u32,
}

impl PoolRange {
    pub fn push<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> PoolRange {
        let start = pool.len() as u32;
        pool.extend(items);
        PoolRange { start, end: pool.len() as u32 }
    }

    #[inline]
    pub fn get<T>(self, pool: &[T]) -> &[T] {
        &pool[self.start as usize..self.end as usize]
    }
}

/// An AND gate over the wire that triggers it and `other_inputs`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gate {
    pub output: Wire,
    /// A range of [`Circuit::gate_inputs`].
    pub other_inputs: PoolRange,
}

/// A ground program. Each wire follows its dependencies outside its strongly connected component.
#[derive(Debug, Default)]
pub struct Circuit {
    pub(super) drivers: Vec<WireDriver>,
    /// For each wire, the range of `gates` that it triggers.
    pub(super) fanouts: Vec<PoolRange>,
    pub(super) gates: Vec<Gate>,
    pub(super) gate_inputs: Vec<Wire>,
    /// The wire of each possible row, if an output depends on it.
    pub(super) inputs: Vec<Option<Wire>>,
    pub(super) outputs: Vec<OutputRow>,
}

pub(super) type OutputRow = (RelationId, Vec<Term>, Wire);

impl Circuit {
    /// The rows that `output` may have, each with its wire.
    pub fn iter_output_rows(&self, output: RelationId) -> impl Iterator<Item = (&[Term], Wire)> {
        let rows = self.outputs.iter().filter(move |(relation, ..)| *relation == output);
        rows.map(|(_, row, wire)| (&row[..], *wire))
    }

    /// Whether an output depends on the possible row at `index`.
    pub fn reads_input(&self, index: usize) -> bool {
        self.inputs[index].is_some()
    }

    /// The approximate size in bytes.
    pub fn estimate_bytes(&self) -> usize {
        let wire_bytes = size_of_val(&self.drivers[..]) + size_of_val(&self.fanouts[..]);
        wire_bytes + size_of_val(&self.gates[..]) + size_of_val(&self.gate_inputs[..])
    }
}
