//! Emits the instructions for one literal after another, tracking what each register then holds.
//!
//! A variable that a bitset column binds stands for a whole set of values at once. That is exact
//! while the sets of any two variables are independent, so a set is expanded into its members
//! before any instruction that would correlate them with something else.

use itertools::Itertools;

use super::catalog::Catalog;
use super::join::{AccessPath, BitsetOperand, BitsetOperation, Join, JoinInstruction};
use super::join::{BacktrackTargets, BoundRow, JoinStep, RowPattern, Scan};
use super::join::{SetSlot, Slot, SortedOperand};
use super::loop_nest::LoopNest;
use super::lower::{LoweredLiteral, LoweredRule, Predicate};
use crate::fixpoint::builtin::Builtin;
use crate::fixpoint::store::{ColumnMask, EdgeDirection, SortedColumns, TableId, TableShape};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SlotState {
    Free,
    Constant,
    Scalar,
    Set(SetSlot),
}

/// A literal of a complete binary relation, traversed from one end to the other.
pub struct EdgeLiteral {
    pub graph: TableId,
    pub direction: EdgeDirection,
    pub from: Slot,
    pub to: Slot,
}

/// Its vectors are indexed by [`Slot`].
#[derive(Clone)]
pub struct JoinBuilder<'a> {
    pub rule: &'a LoweredRule,
    pub catalog: &'a Catalog,
    pub states: Vec<SlotState>,
    pub loops: LoopNest,
    /// Whether the register occurs in a positive literal.
    pub is_scanned: Vec<bool>,
    /// Whether the register occurs in a bitset column.
    pub is_bitset: Vec<bool>,
    join: Join,
    /// The registers that the next instruction writes.
    outputs: Vec<Slot>,
    /// The dead registers whose duplicates an instruction has removed.
    projected: Vec<Slot>,
}

impl<'a> JoinBuilder<'a> {
    pub fn new(rule: &'a LoweredRule, catalog: &'a Catalog) -> JoinBuilder<'a> {
        let count = rule.slot_count;
        let (mut states, mut use_counts) = (vec![SlotState::Free; count], vec![0; count]);
        let (mut is_scanned, mut is_bitset) = (vec![false; count], vec![false; count]);
        rule.constants.iter().for_each(|&(slot, _)| states[slot] = SlotState::Constant);
        rule.parameters.iter().for_each(|&slot| states[slot] = SlotState::Scalar);
        let slots = rule.body.iter().flat_map(|literal| &literal.slots);
        slots.chain(&rule.head).for_each(|&slot| use_counts[slot] += 1);
        let mut mark_bitset = |table, slots: &[Slot]| {
            catalog.get_shape(table).bitset_column.inspect(|&i| is_bitset[slots[i]] = true);
        };
        mark_bitset(rule.table, &rule.head);
        for LoweredLiteral { predicate, slots, .. } in &rule.body {
            if let Predicate::Positive(table) | Predicate::Negative(table) = *predicate {
                mark_bitset(table, slots);
            }
            if let Predicate::Positive(_) = predicate {
                slots.iter().for_each(|&slot| is_scanned[slot] = true);
            }
        }
        let (loops, (join, outputs, projected)) = (LoopNest::new(use_counts), Default::default());
        JoinBuilder {
            rule,
            catalog,
            states,
            loops,
            is_scanned,
            is_bitset,
            join,
            outputs,
            projected,
        }
    }

    pub fn get_instructions(&self) -> &[JoinInstruction] {
        &self.join.instructions
    }

    /// Whether the head stores `slot` only in its bitset column.
    pub fn is_head_bitset(&self, slot: Slot) -> bool {
        !self.catalog.get_shape(self.rule.table).iter_key(&self.rule.head).contains(&slot)
    }

    pub fn is_free(&self, slot: Slot) -> bool {
        self.states[slot] == SlotState::Free
    }

    pub fn is_graph(&self, table: TableId) -> bool {
        self.catalog.get_shape(table) == TableShape { arity: 2, bitset_column: None }
            && !self.catalog.is_recursive(self.rule.table, table)
    }

    /// Both orientations of `literal`, if it is an edge.
    pub fn orient_edge(&self, literal: &LoweredLiteral) -> Option<[EdgeLiteral; 2]> {
        let Predicate::Positive(graph) = literal.predicate else { return None };
        let &[from, to] = literal.slots.as_array()?;
        (from != to && self.is_graph(graph)).then_some([
            EdgeLiteral { graph, direction: EdgeDirection::Forward, from, to },
            EdgeLiteral { graph, direction: EdgeDirection::Backward, from: to, to: from },
        ])
    }

    /// The orientation in which `literal` can map a whole set. Its source must have no other use.
    pub fn find_image_edge(&self, literal: &LoweredLiteral) -> Option<EdgeLiteral> {
        self.orient_edge(literal)?.into_iter().find(|edge| {
            self.loops.count_uses(edge.from) == 1
                && match (self.states[edge.from], self.states[edge.to]) {
                    (SlotState::Set(_), SlotState::Free | SlotState::Set(_)) => true,
                    (SlotState::Free, SlotState::Free) => self.is_bitset[edge.to],
                    _ => false,
                }
        })
    }

    /// The one free register of the literal at `index` that is no wildcard, if a sorted index should
    /// enumerate its values.
    pub fn find_last_free_slot(&self, index: usize) -> Option<Slot> {
        let LoweredLiteral { predicate, slots, .. } = &self.rule.body[index];
        let &Predicate::Positive(table) = predicate else { return None };
        let is_needed = |&slot: &Slot| self.is_free(slot) && self.loops.count_uses(slot) > 1;
        let slot = slots.iter().copied().filter(is_needed).exactly_one().ok()?;
        let column = self.catalog.get_shape(table).bitset_column;
        column.is_none_or(|column| !self.is_free(slots[column])).then_some(slot)
    }

    /// Appends `instruction`, which reads no register but `inputs`.
    pub fn emit(&mut self, instruction: JoinInstruction, inputs: &[Slot]) {
        let (pc, mut binder) = (self.join.instructions.len(), self.loops.find_binder(inputs));
        let exhausted = self.loops.get_innermost();
        // An insertion always backtracks, and not because of its inputs.
        let is_insert = matches!(instruction, JoinInstruction::Insert(_));
        let failed = if is_insert { exhausted } else { binder };
        self.join.backtrack_targets.push(BacktrackTargets { failed, exhausted });
        if instruction.is_loop() {
            self.loops.open_loop(pc);
            binder = Some(pc);
        }
        self.outputs.drain(..).for_each(|slot| self.loops.bind_slot(slot, binder));
        self.join.instructions.push(instruction);
    }

    /// Records that the next instruction writes a value to `slot`.
    fn bind_scalar(&mut self, slot: Slot) {
        self.states[slot] = SlotState::Scalar;
        self.outputs.push(slot);
    }

    /// Records that the next instruction writes a set of values for `slot`.
    pub fn bind_set(&mut self, slot: Slot) {
        self.states[slot] = SlotState::Set(self.join.instructions.len() + 1);
        self.outputs.push(slot);
    }

    /// The set register of `slot`, which is the universe while `slot` is free.
    pub fn get_set(&self, slot: Slot) -> SetSlot {
        if let SlotState::Set(set) = self.states[slot] { set } else { 0 }
    }

    fn expand_sets(&mut self, slots: impl IntoIterator<Item = Slot>) {
        for slot in slots {
            if let SlotState::Set(set) = self.states[slot] {
                self.bind_scalar(slot);
                self.emit(JoinInstruction::Expand { set, slot }, &[slot]);
            }
        }
    }

    /// The pattern that binds the free registers among `columns`, and checks the others.
    fn build_pattern(&mut self, columns: impl Iterator<Item = (usize, Slot)>) -> RowPattern {
        let mut pattern = RowPattern::default();
        for (column, slot) in columns {
            if self.is_free(slot) {
                self.bind_scalar(slot);
                pattern.binds.push((column, slot));
            } else {
                pattern.checks.push((column, slot));
            }
        }
        pattern
    }

    pub fn schedule_step(&mut self, step: JoinStep) {
        let body = &self.rule.body;
        match &step {
            &JoinStep::Delta(index) => self.schedule_delta(&body[index]),
            &JoinStep::Literal(index) => self.schedule_literal(&body[index]),
            &JoinStep::Grouped { index, outer, inner } => {
                self.bind_scalar(outer);
                if let Some(SortedOperand { table, columns, .. }) = self.build_operand(index, inner)
                {
                    self.emit(JoinInstruction::ScanKeys { slot: outer, table, columns }, &[]);
                }
                self.schedule_intersection(inner, &[index]);
            }
            JoinStep::Intersect { slot, literals } => self.schedule_intersection(*slot, literals),
        }
        for LoweredLiteral { predicate, slots, .. } in
            step.list_literals().iter().map(|&i| &body[i])
        {
            // The operands of a literal that can raise an error stay live, so that no error is skipped.
            if !matches!(
                predicate,
                Predicate::Search(_)
                    | Predicate::Builtin(Builtin::Arithmetic(..) | Builtin::Function(_))
            ) {
                self.loops.release_slots(slots);
            }
        }
        self.record_step(step);
    }

    /// Attributes the instructions since the previous step to `step`.
    pub fn record_step(&mut self, step: JoinStep) {
        let start = self.join.steps.last().map_or(0, |(_, pcs)| pcs.end);
        self.join.steps.push((step, start..self.join.instructions.len()));
    }

    /// Removes duplicates of the live registers, if an open loop also binds a dead one.
    pub fn schedule_distinct(&mut self) {
        let varying = self.loops.iter_varying_slots();
        let (mut dead, live): (Vec<_>, Vec<_>) =
            varying.partition(|&slot| self.loops.count_uses(slot) == 0);
        let is_scalar = |slot: &Slot| self.states[*slot] == SlotState::Scalar;
        dead.retain(|slot| is_scalar(slot) && !self.projected.contains(slot));
        if !dead.is_empty() && live.iter().all(is_scalar) {
            self.projected.extend(dead);
            self.emit(JoinInstruction::Distinct(live.clone()), &live);
        }
    }

    /// The values for `slot` in the literal at `index`, if that is positive.
    fn build_operand(&self, index: usize, slot: Slot) -> Option<SortedOperand> {
        let LoweredLiteral { predicate, slots, .. } = &self.rule.body[index];
        let &Predicate::Positive(table) = predicate else { return None };
        let (columns, key): (Vec<_>, _) =
            slots.iter().copied().enumerate().filter(|&(_, slot)| !self.is_free(slot)).unzip();
        let value = slots.iter().position(|&other| other == slot)?;
        let columns = SortedColumns { key: ColumnMask::from_columns(columns.into_iter()), value };
        Some(SortedOperand { table, columns, key })
    }

    fn schedule_intersection(&mut self, slot: Slot, literals: &[usize]) {
        let operands = literals.iter().filter_map(|&i| self.build_operand(i, slot)).collect_vec();
        let inputs = operands.iter().flat_map(|operand| operand.key.clone()).collect_vec();
        self.expand_sets(inputs.iter().copied());
        self.bind_scalar(slot);
        self.emit(JoinInstruction::Intersect { slot, operands }, &inputs);
    }

    fn schedule_delta(&mut self, LoweredLiteral { predicate, slots, .. }: &LoweredLiteral) {
        if let Predicate::Positive(table) = *predicate {
            let key = self.catalog.get_shape(table).iter_key(slots);
            let pattern = self.build_pattern(key.enumerate());
            let (access, operation) = (AccessPath::Delta, BitsetOperation::Ignore);
            self.emit_scan(Scan { table, access, bound: Vec::new(), pattern, operation }, slots);
        }
    }

    fn schedule_literal(&mut self, literal: &LoweredLiteral) {
        let (edge, slots) = (self.find_image_edge(literal), &literal.slots);
        match (&literal.predicate, edge) {
            (_, Some(EdgeLiteral { graph, direction, from, to: target })) => {
                let (from, to) = (self.get_set(from), self.get_set(target));
                self.bind_set(target);
                self.emit(JoinInstruction::EdgeImage { graph, direction, from, to }, slots);
            }
            (&Predicate::Positive(table), _) => self.schedule_scan(table, slots),
            (&Predicate::Negative(table), _) => self.schedule_anti_join(table, slots),
            (Predicate::Builtin(builtin), _) => self.schedule_builtin(builtin.clone(), slots),
            (Predicate::Search(subquery), _) => {
                self.expand_sets(slots.iter().copied());
                let outputs = slots[subquery.parameters.len()..].iter().copied();
                let pattern = self.build_pattern(outputs.enumerate());
                self.emit(JoinInstruction::Search(subquery.clone(), pattern), slots);
            }
        }
    }

    fn schedule_builtin(&mut self, builtin: Builtin, slots: &[Slot]) {
        self.expand_sets(slots.iter().copied());
        let instruction = if let (Builtin::NotEqual, &[left, right]) = (&builtin, slots) {
            JoinInstruction::NotEqual(left, right)
        } else {
            let mode = slots.iter().map(|&slot| !self.is_free(slot)).collect();
            let pattern = self.build_pattern(slots.iter().copied().enumerate());
            JoinInstruction::Builtin { builtin, slots: slots.to_vec(), mode, pattern }
        };
        self.emit(instruction, slots);
    }

    fn schedule_scan(&mut self, table: TableId, slots: &[Slot]) {
        let shape = self.catalog.get_shape(table);
        let mut row: Vec<Slot> = shape.iter_key(slots).collect();
        self.expand_sets(row.iter().copied());
        // Joining on the bitset column alone would scan all keys in each iteration.
        let expanded = shape.bitset_column.map(|column| slots[column]).filter(|&slot| {
            let has_join_key = row.iter().any(|&key| self.states[key] == SlotState::Scalar);
            let has_free_key = row.iter().any(|&key| self.is_free(key));
            let is_in_loop = self.loops.get_innermost().is_some();
            !self.is_free(slot) && !has_join_key && has_free_key && is_in_loop
        });
        self.expand_sets(expanded);
        row.extend(expanded);

        let (bound, free): (Vec<_>, Vec<_>) =
            row.into_iter().enumerate().partition(|&(_, slot)| !self.is_free(slot));
        let columns = ColumnMask::from_columns(bound.iter().map(|&(column, _)| column));
        let access = match () {
            () if expanded.is_some() => AccessPath::ExpandedIndex(columns),
            () if free.is_empty() => AccessPath::PrimaryKey,
            () if bound.is_empty() => AccessPath::FullScan,
            () => AccessPath::Index(columns),
        };
        let bound = bound.into_iter().map(|(_, slot)| slot).collect();
        let (pattern, operation) = (self.build_pattern(free.into_iter()), BitsetOperation::Ignore);
        self.emit_scan(Scan { table, access, bound, pattern, operation }, slots);
    }

    /// Chooses the bitset operation of `scan`, whose literal has the arguments `slots`.
    fn emit_scan(&mut self, mut scan: Scan, slots: &[Slot]) {
        if let Some(slot) = self.catalog.get_shape(scan.table).bitset_column.map(|i| slots[i])
            && !matches!(scan.access, AccessPath::ExpandedIndex(_))
        {
            scan.operation = match self.states[slot] {
                SlotState::Free if self.loops.count_uses(slot) == 1 => BitsetOperation::Ignore,
                SlotState::Free | SlotState::Set(0) => BitsetOperation::Copy,
                SlotState::Set(set) => BitsetOperation::Intersect(set),
                SlotState::Constant | SlotState::Scalar => BitsetOperation::Contains(slot),
            };
            if let BitsetOperation::Copy | BitsetOperation::Intersect(_) = scan.operation {
                self.bind_set(slot);
            }
        }
        self.emit(JoinInstruction::Scan(scan), slots);
    }

    /// Expands the key among `slots`, which are all bound.
    fn build_row(&mut self, table: TableId, slots: &[Slot]) -> BoundRow {
        let shape = self.catalog.get_shape(table);
        self.expand_sets(shape.iter_key(slots));
        let members = match shape.bitset_column.map(|column| slots[column]) {
            Some(slot) if let SlotState::Set(set) = self.states[slot] => BitsetOperand::Set(set),
            Some(slot) => BitsetOperand::Scalar(slot),
            None => BitsetOperand::None,
        };
        BoundRow { table, key: shape.iter_key(slots).collect(), members }
    }

    pub fn schedule_anti_join(&mut self, table: TableId, slots: &[Slot]) {
        let row = self.build_row(table, slots);
        let column = self.catalog.get_shape(table).bitset_column;
        if let (BitsetOperand::Set(_), Some(column)) = (row.members, column) {
            self.bind_set(slots[column]);
        }
        self.emit(JoinInstruction::AntiJoin(row), slots);
    }

    pub fn finish(mut self) -> Join {
        let (rule, catalog) = (self.rule, self.catalog);
        let get_operation = |instruction: &JoinInstruction| {
            let JoinInstruction::Builtin { builtin, slots, .. } = instruction else { return None };
            let Builtin::Arithmetic(operator, span) = builtin else { return None };
            Some((*operator, *slots.as_array()?, span.clone()))
        };
        let operations = self.join.instructions.iter().filter_map(get_operation).collect_vec();
        // A table query derives no row: it may run only a part of a rule, without the guards.
        if !operations.is_empty() && rule.table < catalog.tables.len() {
            self.emit(JoinInstruction::CheckOverflow(operations), &[]);
        }
        let head = self.build_row(rule.table, &rule.head);
        self.emit(JoinInstruction::Insert(head), &rule.head);
        let length = self.join.instructions.len();
        let tables = rule.body.iter().flat_map(|literal| match &literal.predicate {
            &Predicate::Positive(table) => vec![(table, true)],
            &Predicate::Negative(table) => vec![(table, false)],
            Predicate::Search(search) => search.tables.values().map(|&id| (id, false)).collect(),
            Predicate::Builtin(_) => Vec::new(),
        });
        let tables = tables.filter(|&(table, _)| !catalog.is_recursive(rule.table, table)).unique();
        let dependencies = tables.sorted_by_key(|&(_, is_positive)| !is_positive).collect();
        let arities = rule.body.iter().map(|literal| literal.slots.len());
        let frame_size = arities.chain([rule.head.len(), length]).fold(rule.slot_count, usize::max);
        Join { frame_size, constants: rule.constants.clone(), dependencies, ..self.join }
    }
}
