//! Partial evaluation of a clause's general code for one mode. It leaves tests, constraints and calls.

use std::mem::take;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::code::{Mode, Slot};
use super::condition::{Literal, are_exclusive};
use super::term::SymbolicNode::*;
use super::term::{SymbolicTerm, SymbolicTerms};
use crate::constraint::{AtomType, IntegerFormula};
use crate::search::code::Pattern::{self, *};
use crate::search::code::{
    BodyInstruction, ClauseBody, CompiledQuery, DelayedGoal, HeadInstruction, InlinedCall,
    Procedure, Register, SiteId,
};

/// An inlined call is deferred if its heads would turn one clause into more alternatives.
const MAX_ALTERNATIVES: usize = 128;
/// The operations that one variant may take to compile, and that one of its clauses may. They bound
/// the size of the code, and the depth of terms.
const MAX_VARIANT_OPERATIONS: u32 = 100_000;
const MAX_CLAUSE_OPERATIONS: u32 = 2_000;

#[derive(Clone, Copy)]
pub(super) enum ConstraintKind<'c> {
    Integer(&'c IntegerFormula),
    Disequality,
    Absento,
    Type(AtomType),
}

/// A clause, with one head chosen for each of its inlined calls.
#[derive(Clone, Default)]
pub(super) struct SymbolicClause<'c> {
    pub index: usize,
    pub inlined_heads: Vec<Option<usize>>,
    /// What must hold for it to continue. A test of a cell precedes those of its children.
    pub tests: Vec<Literal>,
    /// The constraints that are not yet tests.
    pub constraints: Vec<(ConstraintKind<'c>, Vec<SymbolicTerm>)>,
    pub parameters: Vec<SymbolicTerm>,
    /// The remaining calls, last first.
    pub calls: Vec<(SiteId, Vec<SymbolicTerm>)>,
    /// Whether an instruction that needs the general machine follows the `tests`.
    pub is_unsupported: bool,
    pub bindings: Vec<Option<SymbolicTerm>>,
    registers: FxHashMap<Register, SymbolicTerm>,
    operation_count: u32,
}

/// A method that returns `false` or no clause has found that the clause always fails.
pub(super) struct PartialEvaluator<'c> {
    pub code: &'c CompiledQuery,
    pub terms: SymbolicTerms,
    /// Once it is zero, all results are invalid.
    pub remaining_operations: u32,
}

impl<'c> PartialEvaluator<'c> {
    pub fn new(code: &'c CompiledQuery) -> Self {
        Self { code, terms: SymbolicTerms::default(), remaining_operations: MAX_VARIANT_OPERATIONS }
    }

    pub fn count_used_operations(&self) -> u32 {
        MAX_VARIANT_OPERATIONS - self.remaining_operations
    }

    /// Charges one operation, and returns whether it is within the limits.
    pub fn charge_operation(&mut self, clause: &mut SymbolicClause) -> bool {
        clause.operation_count += 1;
        let cost = if clause.operation_count > MAX_CLAUSE_OPERATIONS { u32::MAX } else { 1 };
        self.remaining_operations = self.remaining_operations.saturating_sub(cost);
        self.remaining_operations > 0
    }

    /// The clauses of `procedure` that can match a call in `mode`, in order.
    pub fn evaluate_procedure(
        &mut self,
        procedure: &'c Procedure,
        mode: Mode,
    ) -> Vec<SymbolicClause<'c>> {
        let mut entry = SymbolicClause::default();
        for index in 0..procedure.arity {
            let parameter = match mode.is_output(index) {
                true => self.create_variable(&mut entry),
                false => self.terms.intern(InSlot(index as Slot + 1)),
            };
            entry.parameters.push(parameter);
            entry.registers.insert(index as Register, parameter);
        }
        let mut alternatives = Vec::new();
        for (index, compiled) in procedure.clauses.iter().enumerate() {
            let clause = SymbolicClause { index, ..entry.clone() };
            for mut clause in self.evaluate_head(clause, &compiled.head) {
                if !clause.is_unsupported {
                    self.evaluate_body(&mut clause, &compiled.body);
                }
                alternatives.push(clause);
            }
        }
        alternatives
    }

    /// Continues `clause` with the `head` of a callee that has no calls.
    pub fn evaluate_leaf(
        &mut self,
        mut clause: SymbolicClause<'c>,
        head: &'c [HeadInstruction],
        arguments: &[SymbolicTerm],
    ) -> Option<SymbolicClause<'c>> {
        clause.registers = (0..).zip(arguments.iter().copied()).collect();
        self.evaluate_head(clause, head).pop()
    }

    fn evaluate_head(
        &mut self,
        clause: SymbolicClause<'c>,
        head: &'c [HeadInstruction],
    ) -> Vec<SymbolicClause<'c>> {
        let mut clauses = vec![clause];
        for instruction in head {
            if self.remaining_operations == 0 {
                return Vec::new();
            } else if let HeadInstruction::CallInlined(call) = instruction {
                let max_count = MAX_ALTERNATIVES / clauses.len().max(1);
                let expand = |clause| self.evaluate_inlined(clause, call, max_count);
                clauses = clauses.into_iter().flat_map(expand).collect();
            } else {
                clauses.retain_mut(|clause| {
                    clause.is_unsupported
                        || self.evaluate_instruction(clause, instruction)
                            && self.solve_constraints(clause)
                });
            }
        }
        clauses
    }

    /// One alternative for each head of `call` if at most one can match. Otherwise it is deferred.
    fn evaluate_inlined(
        &mut self,
        mut clause: SymbolicClause<'c>,
        call: &'c InlinedCall,
        max_count: usize,
    ) -> Vec<SymbolicClause<'c>> {
        let (mut alternatives, start) = (Vec::new(), clause.tests.len());
        for (index, head) in call.heads.iter().enumerate() {
            let mut alternative = clause.clone();
            alternative.inlined_heads.push(Some(index));
            alternatives.extend(self.evaluate_head(alternative, head));
        }
        let mut pairs = alternatives.iter().array_combinations();
        if alternatives.len() <= max_count
            && pairs.all(|[left, right]| are_exclusive(&left.tests[start..], &right.tests[start..]))
        {
            return alternatives;
        }
        let arguments = self.build_terms(&mut clause, &call.arguments);
        clause.calls.insert(0, (call.site, arguments));
        clause.inlined_heads.push(None);
        vec![clause]
    }

    fn evaluate_instruction(
        &mut self,
        clause: &mut SymbolicClause<'c>,
        instruction: &'c HeadInstruction,
    ) -> bool {
        use HeadInstruction::*;
        let mut build = |pattern: &Pattern| self.build_term(clause, pattern);
        let (register, kind, children) = match instruction {
            &GetPair(register, kind, targets) => {
                (register, kind, targets.map(UnifyVariable).each_ref().map(build))
            }
            &GetPairUnifyHead(register, kind, [head, tail]) => {
                (register, kind, [UnifyValue(head), UnifyVariable(tail)].each_ref().map(build))
            }
            GetStructure(register, kind, cell) => (*register, *kind, cell.each_ref().map(build)),
            &(GetConstant(register, constant) | GetGroundTerm(register, constant)) => {
                let term = build(&UnifyConstant(constant));
                return self.unify(clause, clause.registers[&register], term);
            }
            GetValue(left, right) => {
                return self.unify(clause, clause.registers[left], clause.registers[right]);
            }
            Put(register, pattern) => {
                let term = build(pattern);
                clause.registers.insert(*register, term);
                return true;
            }
            PostDisequality(left, right) => {
                return self.add_constraint(clause, ConstraintKind::Disequality, [left, right]);
            }
            PostAbsento(absent, term) => {
                return self.add_constraint(clause, ConstraintKind::Absento, [absent, term]);
            }
            PostType(atom_type, term) => {
                return self.add_constraint(clause, ConstraintKind::Type(*atom_type), [term]);
            }
            CallOrDelay(id, operands)
                if let DelayedGoal::Integer(formula, _) =
                    &self.code.delayed_goals[*id as usize] =>
            {
                return self.add_constraint(clause, ConstraintKind::Integer(formula), operands);
            }
            Fail => return false,
            CallOrDelay(..) | CallInlined(_) | PostInteger(_) | SplitDomain { .. } => {
                clause.is_unsupported = true;
                return true;
            }
        };
        let cell = self.terms.intern(Cell(kind, children));
        self.unify(clause, clause.registers[&register], cell)
    }

    fn evaluate_body(&mut self, clause: &mut SymbolicClause, body: &ClauseBody) {
        let deferred_calls = take(&mut clause.calls);
        for instruction in &body.instructions {
            match instruction {
                BodyInstruction::Put(register, pattern) => {
                    let term = self.build_term(clause, pattern);
                    clause.registers.insert(*register, term);
                }
                BodyInstruction::PushGoal(site, registers) => {
                    let arguments = registers.iter().map(|register| clause.registers[register]);
                    clause.calls.push((*site, arguments.collect()));
                }
                BodyInstruction::PushLabel(_) => clause.is_unsupported = true,
            }
        }
        for (target, source) in &body.moves {
            clause.registers.insert(*target, clause.registers[source]);
        }
        let registers = take(&mut clause.registers);
        clause.calls.extend(body.first_call.map(|site| {
            let arguments = 0..self.code.get_callee(site).arity as Register;
            (site, arguments.map(|register| registers[&register]).collect())
        }));
        clause.calls.extend(deferred_calls);
    }

    fn create_variable(&mut self, clause: &mut SymbolicClause) -> SymbolicTerm {
        clause.bindings.push(None);
        self.terms.intern(Variable(clause.bindings.len() - 1))
    }

    fn build_term(&mut self, clause: &mut SymbolicClause, pattern: &Pattern) -> SymbolicTerm {
        self.charge_operation(clause);
        match pattern {
            UnifyConstant(constant) => self.terms.intern(Constant(*constant)),
            UnifyValue(register) => clause.registers[register],
            UnifyVoid => self.create_variable(clause),
            UnifyVariable(register) => {
                let variable = self.create_variable(clause);
                clause.registers.insert(*register, variable);
                variable
            }
            UnifyStructure(kind, children) => {
                let children = children.each_ref().map(|child| self.build_term(clause, child));
                self.terms.intern(Cell(*kind, children))
            }
        }
    }

    fn build_terms<'p>(
        &mut self,
        clause: &mut SymbolicClause,
        patterns: impl IntoIterator<Item = &'p Pattern>,
    ) -> Vec<SymbolicTerm> {
        patterns.into_iter().map(|pattern| self.build_term(clause, pattern)).collect()
    }

    fn add_constraint<'p>(
        &mut self,
        clause: &mut SymbolicClause<'c>,
        kind: ConstraintKind<'c>,
        patterns: impl IntoIterator<Item = &'p Pattern>,
    ) -> bool {
        let terms = self.build_terms(clause, patterns);
        clause.constraints.push((kind, terms));
        true
    }
}
