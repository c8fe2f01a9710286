//! Event-driven, bit-parallel logic simulation, with a dual-rail encoding for three-valued logic.

use std::ops::Range;

use super::netlist::{Circuit, WORK_PER_WIRE, Wire, WireDriver};
use crate::error::Result;
use crate::limits::{Limits, WorkMeter};

const WORD_COUNT: usize = 16;
const BIT_COUNT: usize = WORD_COUNT * 64;

/// The lanes in which a wire is true.
type LaneMask = [u64; WORD_COUNT];

/// The truth values of a simulation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Logic {
    /// Each possible row is true or false.
    #[default]
    TwoValued,
    /// A row may also be unknown. The first half of a mask has the lanes in which the wire may be
    /// true, and the second half those in which it must be.
    ThreeValued,
}

impl Logic {
    /// The number of inputs that one run simulates.
    pub fn lane_count(self) -> usize {
        if self == Logic::TwoValued { BIT_COUNT } else { BIT_COUNT / 2 }
    }

    fn negate(self, mut mask: LaneMask) -> LaneMask {
        if self == Logic::ThreeValued {
            // The negation may be true unless the wire must, and must be true unless the wire may.
            mask.rotate_left(WORD_COUNT / 2);
        }
        mask.map(|word| !word)
    }
}

/// Runs [`Circuit`]s, reusing its buffers. Lanes are numbered from zero.
#[derive(Debug, Default)]
pub struct BitParallelSimulator {
    logic: Logic,
    inputs: Vec<LaneMask>,
    /// The value of each wire. It is stale unless the wire `is_active`.
    masks: Vec<LaneMask>,
    /// Whether the wire is true in some lane. Most are not, and so cost nothing.
    is_active: Vec<bool>,
    /// Whether the wire has changed since its gates were evaluated.
    is_dirty: Vec<bool>,
}

impl BitParallelSimulator {
    /// Starts a simulation in which every possible row is false in every lane.
    pub fn reset(&mut self, circuit: &Circuit, logic: Logic) {
        self.logic = logic;
        self.inputs.clear();
        self.inputs.resize(circuit.inputs.len(), [0; WORD_COUNT]);
    }

    /// Makes the possible row at index `row` true in `lanes`.
    #[inline]
    pub fn set_input_true(&mut self, row: usize, lanes: Range<usize>) {
        if self.logic == Logic::ThreeValued {
            set_bits(&mut self.inputs[row], lanes.start + BIT_COUNT / 2..lanes.end + BIT_COUNT / 2);
        }
        set_bits(&mut self.inputs[row], lanes);
    }

    /// With [`Logic::ThreeValued`], makes `row` unknown in each lane where it is not true.
    pub fn set_input_unknown(&mut self, row: usize) {
        set_bits(&mut self.inputs[row], 0..BIT_COUNT / 2);
    }

    /// Computes the model of each lane.
    pub fn run(&mut self, circuit: &Circuit, limits: &Limits) -> Result<()> {
        let wire_count = circuit.drivers.len();
        self.masks.resize(wire_count.max(self.masks.len()), [0; WORD_COUNT]);
        self.is_active.clear();
        self.is_active.resize(wire_count, false);
        self.is_dirty.clear();
        self.is_dirty.extend(circuit.drivers.iter().map(|kind| !matches!(kind, WireDriver::Gates)));
        for (row, wire) in circuit.inputs.iter().enumerate() {
            wire.inspect(|&wire| _ = self.merge_mask(wire, self.inputs[row]));
        }
        let (mut next, meter) = (0, WorkMeter::new(limits, size_of_val(&self.masks[..])));
        while let Some(offset) = self.is_dirty[next..].iter().position(|&is_dirty| is_dirty) {
            meter.charge_work(WORK_PER_WIRE)?;
            next = self.propagate_wire(circuit, Wire((next + offset) as u32));
        }
        Ok(())
    }

    /// Evaluates the gates that `wire` triggers. Returns the first index that may now be dirty.
    fn propagate_wire(&mut self, circuit: &Circuit, wire: Wire) -> usize {
        let mask = match circuit.drivers[wire.index()] {
            WireDriver::Gates => self.masks[wire.index()],
            WireDriver::True => [!0; WORD_COUNT],
            WireDriver::Not(operand) => self.logic.negate(self.get_mask(operand)),
        };
        self.merge_mask(wire, mask);
        self.is_dirty[wire.index()] = false;
        let mut first_dirty = wire;
        for gate in circuit.fanouts[wire.index()].get(&circuit.gates) {
            let inputs = gate.other_inputs.get(&circuit.gate_inputs);
            if inputs.iter().all(|input| self.is_active[input.index()]) {
                let masks = inputs.iter().map(|input| &self.masks[input.index()]);
                let result =
                    masks.fold(mask, |all, next| std::array::from_fn(|i| all[i] & next[i]));
                if self.merge_mask(gate.output, result) {
                    first_dirty = first_dirty.min(gate.output);
                }
            }
        }
        first_dirty.index()
    }

    /// ORs `new` into `wire`. Returns whether it changed.
    #[inline]
    fn merge_mask(&mut self, wire: Wire, new: LaneMask) -> bool {
        let old = self.get_mask(wire);
        let added = std::iter::zip(&new, &old).fold(0, |added, (new, old)| added | (new & !old));
        if added != 0 {
            self.masks[wire.index()] = std::array::from_fn(|i| old[i] | new[i]);
            (self.is_active[wire.index()], self.is_dirty[wire.index()]) = (true, true);
        }
        added != 0
    }

    #[inline]
    fn get_mask(&self, wire: Wire) -> LaneMask {
        if self.is_active[wire.index()] { self.masks[wire.index()] } else { [0; WORD_COUNT] }
    }

    /// After a run, `false` if `wire` is false in every lane.
    pub fn is_wire_active(&self, wire: Wire) -> bool {
        self.is_active[wire.index()]
    }

    /// After a run, whether `wire` is true in `lane` or, with [`Logic::ThreeValued`], may be.
    pub fn is_true_in_lane(&self, wire: Wire, lane: usize) -> bool {
        self.is_active[wire.index()] && self.masks[wire.index()][lane / 64] >> (lane % 64) & 1 == 1
    }
}

#[inline]
fn set_bits(mask: &mut LaneMask, Range { mut start, end }: Range<usize>) {
    while start < end {
        let count = (end - start).min(64 - start % 64);
        mask[start / 64] |= u64::MAX >> (64 - count) << (start % 64);
        start += count;
    }
}
