//! Emits instructions, and allocates slots to values. A slot is written once on each path.

use std::rc::Rc;

use super::code::Instruction::{self, *};
use super::code::{Address, ClausePosition, DirectionalCode, Mode, ResumePoint, Slot, StartedCall};
use super::symbolic::PartialEvaluator;
use super::term::SymbolicNode::{Cell, Constant, InSlot, Operation};
use super::term::SymbolicTerm;
use super::value::encode_integer;
use crate::constraint::Operator;
use crate::search::code::{Procedure, SiteId};
use crate::store::{AtomTable, Word};

/// What the code on one path from the entry has established.
#[derive(Clone)]
pub(super) struct CodePath {
    /// The value in each slot.
    pub slots: Vec<SymbolicTerm>,
    pub point: Rc<ResumePoint>,
    /// The inlined calls that are not yet counted.
    pub step_count: u8,
    /// Whether a failure here may come later than in the general machine.
    pub is_speculative: bool,
    pub length: u32,
}

impl CodePath {
    pub fn new(site: SiteId, mode: Mode) -> CodePath {
        let point = ResumePoint { site, mode, position: ClausePosition::Head { untried: 0 } };
        let (point, is_speculative) = (Rc::new(point), mode.is_speculative);
        CodePath { slots: Vec::new(), point, step_count: 0, is_speculative, length: 0 }
    }

    pub fn set_position(&mut self, position: ClausePosition) {
        self.point = Rc::new(ResumePoint { position, ..*self.point });
    }

    pub fn start_call(&mut self, call: StartedCall) {
        if let ClausePosition::Body { calls, .. } = &mut Rc::make_mut(&mut self.point).position {
            calls.push(call);
        }
    }
}

pub(super) struct VariantCompiler<'a, 'c> {
    pub output: &'a mut DirectionalCode,
    pub atoms: &'a AtomTable,
    pub procedure: &'c Procedure,
    pub evaluator: PartialEvaluator<'c>,
    pub frame_size: u8,
}

impl<'c> VariantCompiler<'_, 'c> {
    pub fn get_next_address(&self) -> Address {
        self.output.instructions.len() as Address
    }

    pub fn emit(&mut self, path: &CodePath, instruction: Instruction) -> usize {
        self.evaluator.remaining_operations = self.evaluator.remaining_operations.saturating_sub(8);
        self.output.instructions.push(instruction);
        self.output.resume_points.push(Rc::clone(&path.point));
        self.output.instructions.len() - 1
    }

    pub fn finish_variant(&mut self, entry: Address) {
        for instruction in &mut self.output.instructions[entry as usize..] {
            if let Call { frame_size, .. } | Try { frame_size, .. } = instruction {
                *frame_size = self.frame_size;
            }
        }
    }

    /// Makes the next instruction the target of the jump in the instruction at `index`.
    pub fn patch_jump(&mut self, index: usize) {
        self.output.set_jump_target(index as Address, self.get_next_address());
    }

    pub fn allocate_slot(&mut self, path: &mut CodePath, term: SymbolicTerm) -> Slot {
        path.slots.push(term);
        let Ok(size) = u8::try_from(path.slots.len()) else {
            self.evaluator.remaining_operations = 0;
            return 0;
        };
        self.frame_size = self.frame_size.max(size);
        size - 1
    }

    /// A slot whose value is known only as its contents.
    pub fn reserve_slot(&mut self, path: &mut CodePath) -> Slot {
        let term = self.evaluator.terms.intern(InSlot(path.slots.len() as Slot));
        self.allocate_slot(path, term)
    }

    /// The slot of the known `term`, which is computed unless the path already has it.
    pub fn emit_value(&mut self, path: &mut CodePath, term: SymbolicTerm) -> Slot {
        let existing = path.slots.iter().position(|&other| other == term);
        if existing.is_some() || self.evaluator.remaining_operations == 0 {
            return existing.unwrap_or(0) as Slot;
        }
        let get_target = |path: &CodePath| path.slots.len() as Slot;
        let instruction = match self.evaluator.terms.get_node(term) {
            Constant(constant) => {
                let integer = self.atoms.get_integer(constant).and_then(encode_integer);
                Load {
                    target: get_target(path),
                    value: integer.unwrap_or(constant.to_bits().into()),
                }
            }
            Operation(operator @ (Operator::Add | Operator::Subtract), [left, right])
                if let Some(value) = self.evaluator.terms.get_small_int(right)
                    && let Some(addend) =
                        encode_integer(if operator == Operator::Add { value } else { -value }) =>
            {
                AddConstant {
                    source: self.emit_value(path, left),
                    target: get_target(path),
                    addend,
                }
            }
            Operation(operator, operands) => {
                let [left, right] = operands.map(|operand| self.emit_value(path, operand));
                let target = get_target(path);
                match operator {
                    Operator::Add => Add { target, left, right },
                    Operator::Subtract => Subtract { target, left, right },
                    _ => Apply { target, left, right, operator },
                }
            }
            _ if let Some((functor, children)) = self.evaluator.terms.split_compound(term) => {
                let [head, tail] = children.map(|child| self.emit_value(path, child));
                BuildCompound { target: get_target(path), head, tail, functor }
            }
            Cell(kind, children) => {
                let [head, tail] = children.map(|child| self.emit_value(path, child));
                Cons { target: get_target(path), head, tail, tag: Word::from_cell(kind, true, 0) }
            }
            node => unreachable!("{node:?} is unknown, or has no slot"),
        };
        self.emit(path, instruction);
        self.allocate_slot(path, term)
    }
}
