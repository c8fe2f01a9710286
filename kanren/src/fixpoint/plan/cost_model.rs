//! Estimates the cost of a join from the instructions that the builder emits for each step.
//!
//! The unit is the visit of one row in a full scan.

use itertools::Itertools;

use super::join::{AccessPath, BitsetOperand, BitsetOperation, Join, JoinInstruction, JoinStep};
use super::join::{Scan, Slot, SortedOperand};
use super::join_builder::{JoinBuilder, SlotState};
use super::lower::Predicate;
use super::sampling::{RuleSample, SampleId, SlotList};
use crate::fixpoint::store::{SortedColumns, TableId};

const LOOKUP_COST: f64 = 4.0;
/// The cost of following one link of a hash index's chain.
const LINK_COST: f64 = 2.5;
const BUILTIN_COST: f64 = 2.0;
const INSERT_COST: f64 = 6.0;
/// The costs of adding one row to each kind of index.
const HASH_INDEX_COST: f64 = 5.0;
/// A key of several columns must be hashed as well.
const SORTED_INDEX_COST: f64 = 3.0;

/// Estimates for the instructions up to some point, in one run of the join.
#[derive(Clone, Copy)]
struct Estimate {
    /// The number of times that the point is reached.
    iteration_count: f64,
    cost: f64,
}

/// The first steps of a join, with their estimated cost.
#[derive(Clone)]
pub struct PartialJoin<'a> {
    pub builder: JoinBuilder<'a>,
    /// The samples of the positive literals so far.
    joined: Vec<SampleId>,
    current: Estimate,
    /// The index of each open loop, and the estimate before it.
    open_loops: Vec<(usize, Estimate)>,
    /// For each register that holds a set, its estimated number of members.
    set_sizes: Vec<f64>,
    /// The number of runs that are expected to share an index.
    run_count: f64,
    /// The share of one run in the cost of the indexes that do not exist yet.
    index_cost: f64,
    sorted_indexes: Vec<(TableId, SortedColumns)>,
}

/// Sets are compressed, so an operation takes less than linear time in their members.
fn estimate_set_cost(size: f64) -> f64 {
    size.sqrt()
}

impl<'a> PartialJoin<'a> {
    pub fn new(builder: JoinBuilder<'a>, run_count: u64) -> PartialJoin<'a> {
        PartialJoin {
            set_sizes: vec![1.0; builder.states.len()],
            builder,
            joined: Vec::new(),
            current: Estimate { iteration_count: 1.0, cost: 0.0 },
            open_loops: Vec::new(),
            run_count: run_count.max(1) as f64,
            index_cost: 0.0,
            sorted_indexes: Vec::new(),
        }
    }

    /// The cost so far, and the least that the next step adds.
    pub fn estimate_total_cost(&self) -> f64 {
        self.index_cost + self.current.cost + LOOKUP_COST * self.current.iteration_count
    }

    pub fn push_step(&mut self, step: JoinStep, sample: &mut RuleSample) {
        let (body, states) = (&self.builder.rule.body, self.builder.states.clone());
        let indexes = step.list_literals().to_vec();
        let (literal, is_delta) = (&body[indexes[0]], matches!(step, JoinStep::Delta(_)));
        let id = if is_delta { body.len() } else { indexes[0] };
        let is_positive = matches!(literal.predicate, Predicate::Positive(_));
        let has_output = literal.slots.iter().any(|&slot| self.builder.is_free(slot));
        let first_pc = self.builder.get_instructions().len();
        if is_positive && has_output {
            self.builder.schedule_distinct();
        }
        self.builder.schedule_step(step);
        for pc in first_pc..self.builder.get_instructions().len() {
            let instruction = self.builder.get_instructions()[pc].clone();
            self.open_loops.extend(instruction.is_loop().then_some((pc, self.current)));
            let (cost, fanout) = match instruction {
                JoinInstruction::Expand { slot, .. } => {
                    (self.set_sizes[slot], self.set_sizes[slot])
                }
                JoinInstruction::Distinct(slots) => self.estimate_distinct(&slots, sample),
                JoinInstruction::Scan(scan) => {
                    self.estimate_scan(&scan, id, &literal.slots, &states, sample)
                }
                JoinInstruction::ScanKeys { slot, .. } => {
                    let key_count = sample.estimate_domain(slot, &[id]);
                    (key_count, key_count)
                }
                JoinInstruction::Intersect { slot, operands } => {
                    self.estimate_intersection(slot, &operands, &indexes, sample)
                }
                JoinInstruction::EdgeImage { .. } => {
                    self.estimate_image(id, &literal.slots, &states, sample)
                }
                JoinInstruction::AntiJoin(row) => {
                    let fraction = sample.estimate_filter(id, &self.joined);
                    let column = sample.store.tables[row.table].shape.bitset_column;
                    match (row.members, column.map(|column| literal.slots[column])) {
                        (BitsetOperand::Set(_), Some(slot)) => {
                            let size = self.set_sizes[slot];
                            let fanout = self.resize_set(slot, 1.0, size * fraction);
                            (LOOKUP_COST + estimate_set_cost(size), fanout)
                        }
                        _ => (LOOKUP_COST, fraction),
                    }
                }
                _ if has_output => (BUILTIN_COST, 1.0),
                _ => (BUILTIN_COST, sample.estimate_filter(id, &self.joined)),
            };
            self.current.cost += self.current.iteration_count * cost;
            self.current.iteration_count *= fanout;
        }
        if is_delta {
            self.joined.push(id);
        } else if is_positive {
            self.joined.extend(indexes.iter().copied());
        }
        self.close_loops();
    }

    /// The finished join and its cost.
    pub fn finish(self) -> (Join, f64) {
        let (mut estimate, mut cost) = (self.current, INSERT_COST);
        for &slot in &self.builder.rule.head {
            if let SlotState::Set(_) = self.builder.states[slot] {
                match self.builder.is_head_bitset(slot) {
                    true => cost += 2.0 * estimate_set_cost(self.set_sizes[slot]),
                    false => estimate.iteration_count *= self.set_sizes[slot],
                }
            }
        }
        let cost = self.index_cost + estimate.cost + estimate.iteration_count * cost;
        (self.builder.finish(), cost)
    }

    /// Accounts for the loops that the last step has closed, which stop at their first solution.
    fn close_loops(&mut self) {
        let innermost = self.builder.loops.get_innermost();
        let open_count = self.open_loops.partition_point(|&(pc, _)| Some(pc) <= innermost);
        let Some((first_pc, outer)) = self.open_loops.drain(open_count..).next() else { return };
        let surplus = self.current.iteration_count / outer.iteration_count;
        if surplus > 1.0 {
            let is_last = first_pc + 1 == self.builder.get_instructions().len();
            // After a test, the solutions may all belong to a few iterations of the outer loop.
            let saving = if is_last { surplus } else { surplus.sqrt() };
            let cost = (self.current.cost - outer.cost) / saving;
            let cost = outer.cost + cost.max(LOOKUP_COST * outer.iteration_count);
            self.current = Estimate { cost, ..outer };
        }
    }

    /// Spreads `member_count` members over at most `set_count` sets of `slot`, and returns the
    /// number of those that are not empty.
    fn resize_set(&mut self, slot: Slot, set_count: f64, member_count: f64) -> f64 {
        let set_count = set_count.min(member_count);
        self.set_sizes[slot] = member_count / set_count;
        set_count
    }

    // Each of the following returns the cost and the number of results for one iteration.

    fn estimate_distinct(&self, slots: &[Slot], sample: &mut RuleSample) -> (f64, f64) {
        let sizes = slots.iter().map(|&slot| sample.estimate_domain(slot, &self.joined));
        let fraction = sizes.product::<f64>() / self.current.iteration_count;
        if fraction < 1.0 { (LOOKUP_COST, fraction) } else { (1.0, 1.0) }
    }

    /// `slots` are the arguments of the literal, and `states` those of the registers before it.
    fn estimate_scan(
        &mut self,
        scan: &Scan,
        id: SampleId,
        slots: &[Slot],
        states: &[SlotState],
        sample: &mut RuleSample,
    ) -> (f64, f64) {
        let table = &sample.store.tables[scan.table];
        let (key_count, row_count) = (sample.literals[id].key_count, sample.literals[id].row_count);
        let lookup = select_variables(&scan.bound, states);
        let selectivity = sample.estimate_join(id, &lookup, &self.joined);
        let (visit_count, visit_cost, new_row_count) = match scan.access {
            AccessPath::Delta | AccessPath::FullScan => (key_count, 1.0, 0),
            AccessPath::PrimaryKey => ((key_count * selectivity).min(1.0), 0.0, 0),
            AccessPath::Index(columns) => {
                let new_count = table.keys.len() - table.keys.count_indexed(columns);
                (key_count * selectivity, LINK_COST, new_count.into())
            }
            AccessPath::ExpandedIndex(columns) => {
                let old_count = table.expanded.len() + table.expanded.count_indexed(columns);
                (row_count * selectivity, LINK_COST, 2 * table.count_rows() - u64::from(old_count))
            }
        };
        self.index_cost += HASH_INDEX_COST * new_row_count as f64 / self.run_count;
        let bound = select_variables(slots, states);
        let match_count = row_count * sample.estimate_join(id, &bound, &self.joined);
        let member_slot = table.shape.bitset_column.map(|column| slots[column]);
        let (set_cost, fanout) = match (scan.operation, member_slot) {
            (BitsetOperation::Copy | BitsetOperation::Intersect(_), Some(slot)) => {
                let size = self.set_sizes[slot];
                let cost = estimate_set_cost(size.max(row_count / key_count));
                (cost, self.resize_set(slot, visit_count, size * match_count))
            }
            (BitsetOperation::Contains(_), _) => (1.0, visit_count.min(match_count)),
            _ => (0.0, visit_count.min(match_count)),
        };
        (LOOKUP_COST + visit_count * (visit_cost + set_cost), fanout)
    }

    /// `ids` has the sample of each of the `operands`.
    fn estimate_intersection(
        &mut self,
        slot: Slot,
        operands: &[SortedOperand],
        ids: &[SampleId],
        sample: &mut RuleSample,
    ) -> (f64, f64) {
        let (mut joined, mut fanout, mut min_length) = (self.joined.clone(), 1.0, f64::INFINITY);
        for (operand, &id) in operands.iter().zip(ids) {
            self.add_sorted_index_cost(operand, sample);
            let mut bound = select_variables(&operand.key, &self.builder.states);
            let row_count = sample.literals[id].row_count;
            let mut length = row_count * sample.estimate_join(id, &bound, &self.joined);
            if operand.key.len() + 1 < self.builder.rule.body[id].slots.len() {
                length = length.min(sample.estimate_domain(slot, &[id]));
            }
            min_length = min_length.min(length);
            bound.push(slot);
            fanout *= match id == ids[0] {
                true => length,
                false => (row_count * sample.estimate_join(id, &bound, &joined)).min(1.0),
            };
            joined.push(id);
        }
        // A list that an outer loop keeps fixed is in the processor's cache, or in a bitmap.
        let find_binder = |operand: &SortedOperand| self.builder.loops.find_binder(&operand.key);
        let varying_count = operands.iter().map(find_binder).max_set().len();
        let list_count = (operands.len() + varying_count) as f64 / 2.0;
        (list_count * (LOOKUP_COST + min_length) / 2.0 + fanout, fanout.min(min_length))
    }

    fn add_sorted_index_cost(&mut self, operand: &SortedOperand, sample: &RuleSample) {
        let SortedOperand { table, columns, ref key } = *operand;
        if self.sorted_indexes.contains(&(table, columns)) {
            return;
        }
        self.sorted_indexes.push((table, columns));
        let row_cost = SORTED_INDEX_COST + if key.len() > 1 { HASH_INDEX_COST } else { 0.0 };
        let cost = row_cost * sample.store.tables[table].count_rows() as f64;
        if self.builder.catalog.is_recursive(self.builder.rule.table, table) {
            // The table may have grown before each run.
            self.index_cost += cost;
        } else if !sample.store.sorted_indexes.contains(table, columns) {
            self.index_cost += cost / self.run_count;
        }
    }

    fn estimate_image(
        &mut self,
        id: SampleId,
        slots: &[Slot],
        states: &[SlotState],
        sample: &mut RuleSample,
    ) -> (f64, f64) {
        let target = slots[usize::from(self.builder.states[slots[0]] == states[slots[0]])];
        let (bound, row_count) = (select_variables(slots, states), sample.literals[id].row_count);
        let source = bound.iter().find(|&&slot| slot != target);
        let source_size = source.map_or(row_count, |&slot| self.set_sizes[slot]);
        let pair_count: f64 = bound.iter().map(|&slot| self.set_sizes[slot]).product();
        let edge_count = pair_count * row_count * sample.estimate_join(id, &bound, &self.joined);
        let fanout = self.resize_set(target, 1.0, edge_count.min(row_count));
        (LOOKUP_COST + estimate_set_cost(source_size) + source_size / 4.0, fanout)
    }
}

/// The `slots` that are bound in `states`, other than constants.
fn select_variables(slots: &[Slot], states: &[SlotState]) -> SlotList {
    let is_variable = |&slot: &Slot| matches!(states[slot], SlotState::Scalar | SlotState::Set(_));
    slots.iter().copied().filter(is_variable).collect()
}
