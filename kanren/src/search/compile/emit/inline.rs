//! Inlines leaf procedures, such as small tables and tests, into the heads of their callers.
//! Indexing usually leaves one clause, which then needs no call and often no result variable.

use rustc_hash::FxHashMap;

use super::VariableSlot::{self, *};
use super::{ClauseEmitter, LeafProcedure};
use crate::constraint::Constraint;
use crate::search::code::{ClauseMask, HeadInstruction, InlinedCall, Pattern, SiteId};
use crate::search::compile::formula::{Operand, Primitive, VariableId};
use crate::search::compile::index::build_bitmask_index;
use crate::search::compile::normalize::NormalClause;

/// The size, in term nodes, of the largest procedure that is inlined.
const MAX_LEAF_SIZE: usize = 400;

impl LeafProcedure {
    pub fn new(parameters: &[VariableId], clauses: &[NormalClause]) -> Option<LeafProcedure> {
        let has_calls = |clause: &NormalClause| !clause.calls.is_empty();
        if clauses.len() > ClauseMask::BITS as usize || clauses.iter().any(has_calls) {
            return None;
        }
        let mut goals = clauses.iter().flat_map(|clause| &clause.primitives);
        let size = goals.clone().flat_map(Primitive::get_operands).map(Operand::count_nodes).sum();
        // A delayed goal can raise an error that the goals before it guard against, and
        // `indomaino` has an instruction in the body.
        let needs_own_clause = |goal| {
            matches!(
                goal,
                &Primitive::Delayed(..) | &Primitive::Constraint(Constraint::InDomain, _)
            )
        };
        if size > MAX_LEAF_SIZE || goals.any(needs_own_clause) {
            return None;
        }
        let clauses = clauses.iter().map(|clause| clause.primitives.clone()).collect();
        Some(LeafProcedure { parameters: parameters.to_vec(), clauses, size })
    }
}

impl ClauseEmitter<'_> {
    pub(super) fn inline_call(&mut self, site: SiteId, terms: &[Operand], leaf: &LeafProcedure) {
        // Cells are built first, because they may hold the first occurrences of other arguments.
        let build_argument =
            |term| matches!(term, &Operand::Cell(..)).then(|| InRegister(self.emit_put(term)));
        let cells: Vec<_> = terms.iter().map(build_argument).collect();
        let slots = cells.iter().zip(terms).filter_map(|(cell, term)| cell.or(self.get_slot(term)));
        let (slots, live_register_count) = (slots.collect::<Vec<_>>(), self.next_register);
        let patterns = slots.iter().zip(terms).map(|(slot, term)| match *slot {
            InRegister(register) => Pattern::UnifyValue(register),
            _ => self.select_pattern(term),
        });
        let arguments: Box<[Pattern]> = patterns.collect();
        let emit = |clause: &Vec<_>| self.emit_inlined_head(leaf, clause, &slots, &arguments);
        let heads: Box<[_]> = leaf.clauses.iter().filter_map(emit).collect();
        let instructions = heads.iter().map(|head| &head[..]);
        let index = build_bitmask_index(instructions, live_register_count, self.constants, &[]);
        let call = InlinedCall { index, heads, site, arguments };
        self.head.push(HeadInstruction::CallInlined(Box::new(call)));
    }

    /// `clause` over the caller's registers, unless it always fails. It sets the same registers as
    /// building `arguments` would.
    fn emit_inlined_head(
        &mut self,
        leaf: &LeafProcedure,
        clause: &[Primitive],
        slots: &[VariableSlot],
        arguments: &[Pattern],
    ) -> Option<Box<[HeadInstruction]>> {
        let mut callee = Self { next_register: self.next_register, ..Self::new(self.constants) };
        callee.count_occurrences(clause.iter().flat_map(Primitive::get_operands));
        // A variable that has not occurred in the caller is renamed to its first parameter.
        let mut renaming = FxHashMap::default();
        for (&parameter, &slot) in leaf.parameters.iter().zip(slots) {
            *callee.occurrence_counts.entry(parameter).or_default() += 2;
            match slot {
                Alias(unseen) if *renaming.entry(unseen).or_insert(parameter) == parameter => {}
                Alias(unseen) => callee.set_slot(parameter, Alias(renaming[&unseen])),
                slot => callee.set_slot(parameter, slot),
            }
        }
        callee.emit_unifications(clause);
        callee.emit_constraints(clause);
        for (&parameter, argument) in leaf.parameters.iter().zip(arguments) {
            if let Pattern::UnifyVariable(register) = *argument {
                let value = callee.select_pattern(&Operand::Variable(parameter));
                callee.head.push(HeadInstruction::Put(register, value));
            }
        }
        self.register_count = self.register_count.max(callee.next_register as usize);
        let is_failure = |instruction| matches!(instruction, &HeadInstruction::Fail);
        (!callee.head.iter().any(is_failure)).then(|| callee.head.into())
    }
}
