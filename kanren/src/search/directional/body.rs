//! Code generation for the body of a clause: its calls, and the stores of its outputs.
//!
//! An argument whose value is not yet known is an output of its call. Outputs are in
//! destination-passing style, so a last call that fills the holes of a result is a tail call.

use itertools::Itertools;

use super::code::Instruction::*;
use super::code::{Address, MAX_ARITY, MAX_INLINED_STEPS, Mode, Slot, StartedCall, Transfer};
use super::emitter::{CodePath, VariantCompiler};
use super::symbolic::{ConstraintKind, SymbolicClause};
use super::term::SymbolicNode::Cell;
use super::term::SymbolicTerm;
use crate::search::code::{ClauseIndex, Guard, Procedure, Register, SiteId};
use crate::store::Word;

impl<'c> VariantCompiler<'_, 'c> {
    /// Emits the next call of `clause`, whose tests have passed, and all that follows it.
    pub fn emit_body(&mut self, mut path: CodePath, mut clause: SymbolicClause<'c>) {
        path.is_speculative =
            path.point.mode.is_speculative || path.is_speculative && !clause.constraints.is_empty();
        let Some((site, mut arguments)) = clause.calls.pop() else {
            let outputs = self.list_outputs(&path, &mut clause);
            if clause.constraints.is_empty() && outputs.iter().all(|(_, term)| term.is_known) {
                self.emit_stores(&mut path, outputs);
                self.emit(&path, Return { step_count: path.step_count });
            } else {
                self.emit(&path, Deoptimize);
            }
            return;
        };
        let callee = self.evaluator.code.get_callee(site);
        if let [only] = &callee.clauses[..]
            && is_leaf(callee)
            && path.step_count < MAX_INLINED_STEPS
        {
            let clause = self.evaluator.evaluate_leaf(clause, &only.head, &arguments);
            path.start_call(StartedCall::Inlined);
            path.step_count += 1;
            return self.emit_clauses(path, clause);
        }
        arguments.iter_mut().for_each(|term| *term = self.evaluator.substitute(&mut clause, *term));
        let results = arguments.iter().copied().filter(|term| !term.is_known).collect_vec();
        let is_speculative = self.is_speculative(&clause, callee, &results);
        // The general machine runs such a loop in constant space, and matching each result would not.
        let is_loop = clause.calls.is_empty()
            && clause.constraints.is_empty()
            && self.evaluator.code.sites[site as usize].is_recursive;
        if arguments.len() > MAX_ARITY || is_speculative && (callee.is_impure || is_loop) {
            self.emit(&path, Deoptimize);
            return;
        }
        let outputs = arguments.iter().rfold(0, |mask, term| mask << 1 | u16::from(!term.is_known));
        if is_speculative && !path.is_speculative {
            self.emit(&path, Speculate);
            path.is_speculative = true;
        }
        let mode = Mode { outputs, is_speculative: path.is_speculative, ..path.point.mode };
        let mut transfer = Transfer::new(arguments.len(), std::mem::take(&mut path.step_count) + 1);
        for (slot, &term) in
            transfer.arguments.iter_mut().zip(&arguments).filter(|(_, term)| term.is_known)
        {
            *slot = self.emit_value(&mut path, term);
        }
        let outputs = self.list_outputs(&path, &mut clause);
        if clause.calls.is_empty()
            && clause.constraints.is_empty()
            && self.is_tail_call(&outputs, &results)
        {
            let destinations = self.emit_stores(&mut path, outputs);
            for (term, slot) in destinations {
                let index = arguments.iter().position(|&argument| argument == term);
                transfer.arguments[index.expect("each hole is an argument")] = slot;
            }
            return self.emit_tail_call(&path, site, mode, transfer);
        }
        let caller = self.emit_call(&mut path, mode, &mut transfer);
        let mut is_satisfiable = mode.iter_outputs().all(|index| {
            let result = path.slots[usize::from(transfer.arguments[index])];
            self.evaluator.unify(&mut clause, arguments[index], result)
        });
        is_satisfiable = is_satisfiable && self.evaluator.solve_constraints(&mut clause);
        self.emit_clauses(path.clone(), is_satisfiable.then_some(clause));
        self.emit_link(&path, caller, site, mode);
    }

    /// Emits a call and returns its index. Its outputs in `transfer` become the slots of its results.
    fn emit_call(&mut self, path: &mut CodePath, mode: Mode, transfer: &mut Transfer) -> usize {
        let first_result = self.reserve_slot(path);
        for (count, index) in mode.iter_outputs().enumerate() {
            let target = if count == 0 { first_result } else { self.reserve_slot(path) };
            if count > 0 {
                self.emit(path, Reserve { target });
            }
            transfer.arguments[index] = target;
        }
        let caller = self
            .emit(path, Call { result: first_result, frame_size: 0, mode, transfer: *transfer });
        path.start_call(StartedCall::Directional { mode, first_result });
        caller
    }

    fn emit_tail_call(&mut self, path: &CodePath, site: SiteId, mode: Mode, transfer: Transfer) {
        let caller = self.emit(path, TailCall { transfer });
        self.emit_link(path, caller, site, mode);
    }

    /// Emits a committed choice whose test is a call, and uses only the `tested` arguments.
    pub fn emit_guard(&mut self, mut path: CodePath, guard: &Guard, tested: &[Register]) {
        let (mode, mut transfer) = (path.point.mode, Transfer::new(self.procedure.arity, 1));
        let outputs = mode.outputs & tested.iter().fold(0, |mask, register| mask | 1 << register);
        let test_mode = Mode { outputs, is_test: true, ..mode };
        let choice = self.emit(&path, Try { frame_size: 0, alternative: 0, untried: 0 });
        let caller = self.emit_call(&mut path, test_mode, &mut transfer);
        self.emit(&path, Commit);
        for index in test_mode.iter_outputs() {
            self.emit(
                &path,
                Store { destination: index as Slot + 1, source: transfer.arguments[index] },
            );
        }
        self.emit_tail_call(
            &path,
            guard.then,
            Mode { outputs: mode.outputs & !outputs, ..mode },
            transfer,
        );
        self.emit_link(&path, caller, guard.test, test_mode);
        self.patch_jump(choice);
        self.emit_tail_call(&path, guard.otherwise, mode, Transfer::new(self.procedure.arity, 1));
    }

    fn emit_link(&mut self, path: &CodePath, caller: usize, site: SiteId, mode: Mode) {
        self.patch_jump(caller);
        self.emit(path, Link { mode, site, caller: caller as Address });
    }

    /// Whether the general machine could end a call of `callee` sooner, by what `clause` requires of
    /// its `results`. A leaf takes one step in any case, but propagation can precede even that.
    fn is_speculative(
        &self,
        clause: &SymbolicClause,
        callee: &Procedure,
        results: &[SymbolicTerm],
    ) -> bool {
        let (terms, mut constrained) = (&self.evaluator.terms, Vec::new());
        for (kind, operands) in &clause.constraints {
            if let ConstraintKind::Integer(_) = kind {
                return true;
            }
            operands.iter().for_each(|&operand| terms.list_variables(operand, &mut constrained));
        }
        let is_restricted =
            |term| constrained.contains(term) || matches!(terms.get_node(*term), Cell(..));
        !is_leaf(callee) && (results.iter().any(is_restricted) || !results.iter().all_unique())
    }

    /// The slot of the destination, and the value so far, of each output of the variant.
    fn list_outputs(
        &mut self,
        path: &CodePath,
        clause: &mut SymbolicClause,
    ) -> Vec<(Slot, SymbolicTerm)> {
        let outputs = path.point.mode.iter_outputs();
        outputs
            .map(|index| {
                (index as Slot + 1, self.evaluator.substitute(clause, clause.parameters[index]))
            })
            .collect()
    }

    /// Whether each of the `results` is a variable that is the only hole of its own output.
    fn is_tail_call(&self, outputs: &[(Slot, SymbolicTerm)], results: &[SymbolicTerm]) -> bool {
        let (mut holes, open_count) =
            (Vec::new(), outputs.iter().filter(|(_, term)| !term.is_known).count());
        outputs.iter().for_each(|&(_, term)| self.evaluator.terms.list_variables(term, &mut holes));
        holes.len() == open_count
            && holes.iter().all_unique()
            && holes.iter().sorted().eq(results.iter().sorted())
    }

    /// Stores the `outputs`, and returns each of their holes with the slot of its destination.
    fn emit_stores(
        &mut self,
        path: &mut CodePath,
        outputs: Vec<(Slot, SymbolicTerm)>,
    ) -> Vec<(SymbolicTerm, Slot)> {
        let mut holes = Vec::new();
        for (mut destination, mut term) in outputs {
            if term.is_known {
                let source = self.emit_value(path, term);
                self.emit(path, Store { destination, source });
                continue;
            }
            while let Cell(kind, children) = self.evaluator.terms.get_node(term) {
                let compound = self.evaluator.terms.split_compound(term);
                let children = compound.map_or(children, |(_, arguments)| arguments);
                let hole_index = usize::from(children[0].is_known);
                let source = self.emit_value(path, children[1 - hole_index]);
                let target = self.reserve_slot(path);
                term = children[hole_index];
                let (hole_index, tag) = (hole_index as u8, Word::from_cell(kind, true, 0));
                let instruction = match compound {
                    Some((functor, _)) => {
                        StoreCompound { destination, source, target, hole_index, functor }
                    }
                    None => StoreCell { destination, source, target, hole_index, tag },
                };
                self.emit(path, instruction);
                destination = target;
            }
            holes.push((term, destination));
        }
        holes
    }
}

/// Whether `procedure` is pure, and has only clauses without calls.
fn is_leaf(procedure: &Procedure) -> bool {
    !procedure.is_impure
        && matches!(procedure.index, ClauseIndex::Bitmask(_))
        && procedure.clauses.iter().all(|clause| clause.iter_calls().next().is_none())
}
