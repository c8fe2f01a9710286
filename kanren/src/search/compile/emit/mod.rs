//! Register allocation and instruction selection for one clause.
//!
//! As in the WAM, the first occurrence of a variable is a register move, with no allocation and no
//! occurs check. Unlike there, equations between known terms are solved at compile time.

mod inline;

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::formula::{Operand, Primitive, VariableId};
use super::normalize::NormalClause;
use crate::constraint::Constraint;
use crate::search::code::HeadInstruction::{self, *};
use crate::search::code::Pattern::{self, *};
use crate::search::code::{BodyInstruction, ClauseBody, CompiledClause, Register, SiteId};
use crate::store::{CellKind, Word};

/// The compile-time value of a variable.
#[derive(Clone, Copy)]
enum VariableSlot {
    InRegister(Register),
    Constant(Word),
    Alias(VariableId),
}
use VariableSlot::*;

/// A procedure that only unifies and posts constraints, so that it may run at any time.
pub(super) struct LeafProcedure {
    parameters: Vec<VariableId>,
    clauses: Vec<Vec<Primitive>>,
    pub size: usize,
}

/// Emits the clauses of one procedure.
#[derive(Default)]
pub(super) struct ClauseEmitter<'a> {
    constants: &'a [Word],
    slots: FxHashMap<VariableId, VariableSlot>,
    occurrence_counts: FxHashMap<VariableId, u32>,
    next_register: Register,
    head: Vec<HeadInstruction>,
    body: Vec<BodyInstruction>,
    /// Postponed equations between a cell and a variable that had not yet occurred.
    constructions: Vec<(VariableId, Operand)>,
    pub register_count: usize,
}

impl<'a> ClauseEmitter<'a> {
    pub fn new(constants: &'a [Word]) -> ClauseEmitter<'a> {
        ClauseEmitter { constants, ..ClauseEmitter::default() }
    }

    /// `leaves` holds the callees of the leading calls of `clause` that are to be inlined.
    pub fn emit_clause(
        &mut self,
        parameters: &[VariableId],
        clause: &NormalClause,
        leaves: &[&LeafProcedure],
    ) -> CompiledClause {
        self.slots.clear();
        self.slots.extend(parameters.iter().copied().zip((0..).map(InRegister)));
        self.next_register = parameters.len() as Register;
        self.occurrence_counts.clear();
        let NormalClause { suspend_count, primitives, calls } = clause;
        self.count_occurrences(clause.iter_operands());
        // These goals commute. Constraints come last, when their arguments are most instantiated.
        self.emit_unifications(primitives);
        for ((site, arguments), leaf) in calls.iter().zip(leaves) {
            self.inline_call(*site, arguments, leaf);
        }
        self.emit_constraints(primitives);
        let calls = &calls[leaves.len()..];
        for (site, arguments) in calls.iter().skip(1).rev() {
            self.emit_push_goal(*site, arguments);
        }
        let moves =
            calls.first().map_or(Vec::new(), |(_, arguments)| self.emit_arguments(arguments));
        let first_call = calls.first().map(|(site, _)| *site);
        self.register_count = self.register_count.max(self.next_register as usize);
        let body = ClauseBody { instructions: std::mem::take(&mut self.body), moves, first_call };
        CompiledClause { suspend_count: *suspend_count, head: self.head.drain(..).collect(), body }
    }

    fn count_occurrences<'t>(&mut self, terms: impl Iterator<Item = &'t Operand>) {
        for term in terms {
            term.visit_variables(&mut |id| *self.occurrence_counts.entry(id).or_default() += 1);
        }
    }

    /// Matching precedes construction, so that more first occurrences are in read mode.
    fn emit_unifications(&mut self, primitives: &[Primitive]) {
        for primitive in primitives {
            if let Primitive::Unify([left, right]) = primitive {
                self.emit_unification(left, right);
            }
        }
        for (variable, cell) in std::mem::take(&mut self.constructions) {
            let (register, variable) = (self.emit_put(&cell), Operand::Variable(variable));
            match self.get_slot(&variable) {
                Some(Alias(unseen)) => self.set_slot(unseen, InRegister(register)),
                _ => self.emit_get(register, &variable),
            }
        }
    }

    fn emit_constraints(&mut self, primitives: &[Primitive]) {
        for primitive in primitives {
            let mut select = |index: usize| self.select_pattern(&primitive.get_operands()[index]);
            let instruction = match primitive {
                Primitive::Unify(_) | Primitive::Delayed(..) => continue,
                Primitive::Disunify(_) => PostDisequality(select(0), select(1)),
                Primitive::Constraint(constraint, _) => match *constraint {
                    Constraint::Type(atom_type) => PostType(atom_type, select(0)),
                    Constraint::Absento => PostAbsento(select(0), select(1)),
                    Constraint::InDomain => continue,
                    Constraint::Compare(_) => unreachable!("a comparison is a delayed goal"),
                },
                Primitive::Fail => Fail,
            };
            self.head.push(instruction);
        }
        for primitive in primitives {
            if let Primitive::Delayed(id, terms) = primitive {
                let patterns = terms.iter().map(|term| self.select_pattern(term)).collect();
                self.head.push(CallOrDelay(*id, patterns));
            }
        }
        for primitive in primitives {
            if let Primitive::Constraint(Constraint::InDomain, terms) = primitive {
                let register = self.emit_put(&terms[0]);
                self.head.push(PostInteger(register));
                self.body.push(BodyInstruction::PushLabel(register));
            }
        }
    }

    /// `None` for a cell. An `Alias` in the result is a variable that has not yet occurred.
    fn get_slot(&self, term: &Operand) -> Option<VariableSlot> {
        let mut variable = match term {
            Operand::Constant(constant) => return Some(Constant(*constant)),
            Operand::Variable(variable) => *variable,
            Operand::Cell(..) => return None,
        };
        while let Some(Alias(other)) = self.slots.get(&variable) {
            variable = *other;
        }
        Some(self.slots.get(&variable).copied().unwrap_or(Alias(variable)))
    }

    fn set_slot(&mut self, variable: VariableId, slot: VariableSlot) {
        if let Alias(other) = slot {
            *self.occurrence_counts.entry(other).or_default() += self.occurrence_counts[&variable];
        }
        self.slots.insert(variable, slot);
    }

    /// The kind and the children of `term`, if it is statically known to be a cell.
    fn decompose_cell<'t>(&self, term: &'t Operand) -> Option<(CellKind, [Cow<'t, Operand>; 2])> {
        match (term, self.get_slot(term)) {
            (Operand::Cell(kind, children), _) => {
                Some((*kind, children.each_ref().map(Cow::Borrowed)))
            }
            (_, Some(Constant(cell))) if cell.is_cell() => {
                let get_child = |child| Operand::Constant(self.constants[cell.address() + child]);
                Some((cell.get_cell_kind(), [0, 1].map(get_child).map(Cow::Owned)))
            }
            _ => None,
        }
    }

    fn emit_unification(&mut self, left: &Operand, right: &Operand) {
        // Two constants are not decomposed: they can be too deep for recursion.
        if (matches!(left, Operand::Cell(..)) || matches!(right, Operand::Cell(..)))
            && let Some((left_kind, left)) = self.decompose_cell(left)
            && let Some((right_kind, right)) = self.decompose_cell(right)
        {
            if left_kind != right_kind {
                return self.head.push(Fail);
            }
            return (0..2).for_each(|child| self.emit_unification(&left[child], &right[child]));
        }
        match (self.get_slot(left), self.get_slot(right)) {
            (Some(Alias(left)), Some(Alias(right))) if left == right => {}
            (Some(Constant(left)), Some(Constant(right))) if left.is_atom() || right.is_atom() => {
                self.head.extend((left != right).then_some(Fail));
            }
            (Some(Alias(unseen)), Some(slot)) | (Some(slot), Some(Alias(unseen))) => {
                self.set_slot(unseen, slot)
            }
            (Some(Alias(unseen)), None) => self.constructions.push((unseen, right.clone())),
            (None, Some(Alias(unseen))) => self.constructions.push((unseen, left.clone())),
            (Some(InRegister(register)), _) => self.emit_get(register, right),
            (_, Some(InRegister(register))) => self.emit_get(register, left),
            _ => {
                let register = self.emit_put(left);
                self.emit_get(register, right);
            }
        }
    }

    fn emit_put(&mut self, term: &Operand) -> Register {
        let (pattern, register) = (self.select_pattern(term), self.allocate_register());
        self.head.push(Put(register, pattern));
        register
    }

    fn emit_get(&mut self, register: Register, term: &Operand) {
        let instruction = match self.select_pattern(term) {
            UnifyConstant(atom) if atom.is_atom() => GetConstant(register, atom),
            UnifyConstant(cell) => GetGroundTerm(register, cell),
            UnifyValue(other) => GetValue(register, other),
            UnifyVariable(target) => Put(target, UnifyValue(register)),
            UnifyVoid => return,
            UnifyStructure(kind, children) => match *children {
                [UnifyValue(head), tail @ (UnifyVariable(_) | UnifyVoid)] => {
                    GetPairUnifyHead(register, kind, [head, self.get_target(&tail)])
                }
                children @ [UnifyVariable(_) | UnifyVoid, UnifyVariable(_) | UnifyVoid] => {
                    GetPair(register, kind, children.map(|child| self.get_target(&child)))
                }
                children => GetStructure(register, kind, children),
            },
        };
        self.head.push(instruction);
    }

    fn select_pattern(&mut self, term: &Operand) -> Pattern {
        match (self.get_slot(term), term) {
            (Some(Constant(constant)), _) => UnifyConstant(constant),
            (Some(InRegister(register)), _) => UnifyValue(register),
            (Some(Alias(unseen)), _) if self.occurrence_counts[&unseen] > 1 => {
                let register = self.allocate_register();
                self.slots.insert(unseen, InRegister(register));
                UnifyVariable(register)
            }
            (_, Operand::Cell(kind, children)) => {
                let children = children.each_ref().map(|child| self.select_pattern(child));
                UnifyStructure(*kind, Box::new(children))
            }
            _ => UnifyVoid,
        }
    }

    fn allocate_register(&mut self) -> Register {
        self.next_register += 1;
        self.next_register - 1
    }

    /// The register that a first occurrence sets, or else a new one.
    fn get_target(&mut self, pattern: &Pattern) -> Register {
        if let UnifyVariable(register) = pattern { *register } else { self.allocate_register() }
    }

    fn emit_push_goal(&mut self, site: SiteId, arguments: &[Operand]) {
        let registers = arguments.iter().map(|argument| {
            let (register, pattern) = match self.select_pattern(argument) {
                UnifyValue(register) => return register,
                UnifyVariable(register) => (register, UnifyVoid),
                pattern => (self.allocate_register(), pattern),
            };
            self.body.push(BodyInstruction::Put(register, pattern));
            register
        });
        let registers = registers.collect();
        self.body.push(BodyInstruction::PushGoal(site, registers));
    }

    /// Builds `arguments`, and returns a parallel move of them into the argument registers, ordered
    /// so that no register is overwritten before it is read.
    fn emit_arguments(&mut self, arguments: &[Operand]) -> Vec<(Register, Register)> {
        self.next_register = self.next_register.max(arguments.len() as Register);
        let mut is_read = vec![false; arguments.len()];
        for argument in arguments {
            argument.visit_variables(&mut |variable| {
                if let Some(InRegister(register)) = self.get_slot(&Operand::Variable(variable))
                    && let Some(is_read) = is_read.get_mut(register as usize)
                {
                    *is_read = true;
                }
            });
        }
        let (mut saves, mut moves) = (Vec::new(), Vec::new());
        let mut is_overwritten = vec![false; arguments.len()];
        for (target, argument) in (0..).zip(arguments) {
            let source = match self.select_pattern(argument) {
                UnifyValue(source) if is_overwritten.get(source as usize) == Some(&true) => {
                    let temporary = self.allocate_register();
                    saves.push((temporary, source));
                    temporary
                }
                UnifyValue(source) => source,
                pattern => {
                    let is_live = is_read[target as usize];
                    let register = if is_live { self.allocate_register() } else { target };
                    self.body.push(BodyInstruction::Put(register, pattern));
                    register
                }
            };
            is_overwritten[target as usize] = source != target;
            moves.extend((source != target).then_some((target, source)));
        }
        [saves, moves].concat()
    }
}
