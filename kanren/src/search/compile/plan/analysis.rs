//! Polyvariant mode inference by abstract interpretation. A *variant* is a procedure and a call
//! mode. Its success mode is a greatest fixed point, and does not depend on the order of goals.
//!
//! Unlike Mercury's, this analysis need not be sound: every order gives the same answers.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::abstraction::{AbstractClause, AbstractGoal, GoalSet, abstract_procedure, get_goal_bit};
use super::mode::{AbstractStore, Mode, VariableSet};
use crate::search::code::{ClauseIndex, CompiledQuery, ProcedureId};
use crate::search::compile::normalize::NormalProcedures;

pub(super) type VariantId = usize;

struct Success {
    mode: Mode,
    /// The variants whose success modes were computed from `mode`.
    dependents: Vec<VariantId>,
    is_queued: bool,
}

/// The state of a clause after some of its goals.
#[derive(Clone, Copy)]
pub(super) struct BodyState {
    pub store: AbstractStore,
    pub executed: GoalSet,
    /// The executed goals that more instantiation could still affect.
    open: GoalSet,
    /// The expected number of solutions so far.
    pub answers: f64,
}

pub(super) struct ModeAnalysis {
    pub procedures: NormalProcedures,
    clauses: Vec<Option<Arc<[AbstractClause]>>>,
    variants: IndexMap<(ProcedureId, Mode), Success, FxBuildHasher>,
    worklist: Vec<VariantId>,
    /// The variant whose success mode is being computed.
    current: Option<VariantId>,
    /// The number of goals interpreted. Past `max_work`, the results are arbitrary.
    pub work: u64,
    pub max_work: u64,
}

impl ModeAnalysis {
    pub fn new(procedures: NormalProcedures, max_work: u64) -> ModeAnalysis {
        let (variants, worklist, current, work) = Default::default();
        let clauses = vec![None; procedures.len()];
        ModeAnalysis { procedures, clauses, variants, worklist, current, work, max_work }
    }

    pub fn is_over_budget(&self) -> bool {
        self.work > self.max_work
    }

    pub fn get_variant(&self, variant: VariantId) -> (ProcedureId, Mode) {
        *self.variants.get_index(variant).expect("the variant is interned").0
    }

    pub fn get_clauses(
        &mut self,
        code: &CompiledQuery,
        variant: VariantId,
    ) -> Arc<[AbstractClause]> {
        let id = self.get_variant(variant).0;
        let create = || abstract_procedure(code, &self.procedures, id).into();
        Arc::clone(self.clauses[id as usize].get_or_insert_with(create))
    }

    /// A new variant starts from the assumption that its answers are ground.
    pub fn intern_variant(
        &mut self,
        code: &CompiledQuery,
        id: ProcedureId,
        mode: Mode,
    ) -> VariantId {
        let entry = self.variants.entry((id, mode));
        let (variant, procedure) = (entry.index(), &code.procedures[id as usize]);
        entry.or_insert_with(|| {
            let ground = Mode::from_ground_arguments(procedure.arity);
            let is_queued = mode != ground && !matches!(procedure.index, ClauseIndex::FactTable(_));
            self.worklist.extend(is_queued.then_some(variant));
            Success { mode: ground, dependents: Vec::new(), is_queued }
        });
        variant
    }

    /// The variant that `goal` calls in `store`, unless it is a delayed goal.
    pub fn get_callee(
        &mut self,
        code: &CompiledQuery,
        goal: &AbstractGoal,
        store: &AbstractStore,
    ) -> Option<VariantId> {
        self.work += 1;
        let id = code.sites[goal.get_site()? as usize].procedure;
        Some(self.intern_variant(code, id, store.get_mode(&goal.arguments)))
    }

    fn get_success_mode(&mut self, code: &CompiledQuery, variant: VariantId) -> Mode {
        match (self.current, &mut self.variants[variant].dependents) {
            (Some(caller), dependents) if dependents.last() != Some(&caller) => {
                dependents.push(caller)
            }
            (Some(_), _) => {}
            (None, _) => self.run_worklist(code),
        }
        self.variants[variant].mode
    }

    fn run_worklist(&mut self, code: &CompiledQuery) {
        while let Some(variant) = self.worklist.pop().filter(|_| !self.is_over_budget()) {
            (self.current, self.variants[variant].is_queued) = (Some(variant), false);
            let (call_mode, old) = (self.get_variant(variant).1, self.variants[variant].mode);
            let mut mode = old;
            for clause in self.get_clauses(code, variant).iter() {
                let state = self.execute_clause(code, clause, call_mode);
                if state.answers > 0.0 {
                    mode = mode.intersect(state.store.get_mode(&clause.head));
                }
            }
            if mode != old {
                self.variants[variant].mode = mode;
                for dependent in std::mem::take(&mut self.variants[variant].dependents) {
                    let was_queued =
                        std::mem::replace(&mut self.variants[dependent].is_queued, true);
                    self.worklist.extend((!was_queued).then_some(dependent));
                }
            }
        }
        self.current = None;
    }

    pub fn enter_clause(&mut self, clause: &AbstractClause, mode: Mode) -> BodyState {
        self.work += 1;
        let mut store = AbstractStore::default();
        store.set_ground(clause.initially_ground);
        store.assume_mode(&clause.head, mode);
        BodyState { store, executed: 0, open: 0, answers: 1.0 }
    }

    /// The state after all goals of `clause`.
    pub fn execute_clause(
        &mut self,
        code: &CompiledQuery,
        clause: &AbstractClause,
        mode: Mode,
    ) -> BodyState {
        let mut state = self.enter_clause(clause, mode);
        (0..clause.goals.len())
            .for_each(|index| self.execute_goal(code, clause, &mut state, index));
        state
    }

    /// Adds the goal `index` to `state`, and interprets earlier goals again until it is stable. So
    /// the result depends only on the set of goals. It counts the tests that become ground.
    pub fn execute_goal(
        &mut self,
        code: &CompiledQuery,
        clause: &AbstractClause,
        state: &mut BodyState,
        index: usize,
    ) {
        state.executed |= get_goal_bit(index);
        let mut changes = self.interpret_goal(code, clause, state, index);
        while changes != 0 {
            let (changed, mut open) = (std::mem::take(&mut changes), state.open);
            while open != 0 {
                let other = open.trailing_zeros() as usize;
                open &= open - 1;
                if clause.goals[other].variables & changed != 0 {
                    changes |= self.interpret_goal(code, clause, state, other);
                }
            }
        }
    }

    /// Returns the variables that the goal `index` instantiates further.
    fn interpret_goal(
        &mut self,
        code: &CompiledQuery,
        clause: &AbstractClause,
        state: &mut BodyState,
        index: usize,
    ) -> VariableSet {
        let (goal, before) = (&clause.goals[index], state.store);
        if let Some(callee) = self.get_callee(code, goal, &before) {
            state.store.assume_mode(&goal.arguments, self.get_success_mode(code, callee));
        } else if before.is_ground(goal.variables) {
            state.answers *= goal.selectivity;
        } else if goal.is_ready(&before) {
            state.store.set_ground(goal.variables);
        }
        state.open |= get_goal_bit(index);
        if state.store.is_ground(goal.variables) {
            state.open &= !get_goal_bit(index);
        }
        state.store.find_changes(&before)
    }
}
