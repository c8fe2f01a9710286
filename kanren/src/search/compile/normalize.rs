//! Normalizes a formula into Horn clauses of primitives followed by calls.
//!
//! As in a Prolog compiler, a nested disjunction or if-then-else becomes an auxiliary procedure.
//! So do primitives after a call, unless [`CompileMode::Hoisting`] moves them ahead of it.

use std::sync::Arc;

use itertools::Itertools;

use super::formula::{Callee, Formula, Formulas, Operand, Primitive, VariableId};
use super::labeling::find_tested_arguments;
use super::linker::{CompileMode, CompileTask, Linker, ProcedureHeader};
use crate::ir::CommitMode;
use crate::search::code::{ClauseIndex, ClauseMask, Guard, Procedure, SiteId};

/// Up to this many primitives before a disjunction are distributed over its branches.
const MAX_DISTRIBUTED_PREFIX: usize = 12;

#[derive(Clone, Default)]
pub(super) struct NormalClause {
    pub suspend_count: u32,
    pub primitives: Vec<Primitive>,
    pub calls: Vec<(SiteId, Vec<Operand>)>,
}

impl NormalClause {
    pub fn iter_operands(&self) -> impl Iterator<Item = &Operand> {
        let arguments = self.calls.iter().flat_map(|(_, arguments)| arguments);
        self.primitives.iter().flat_map(Primitive::get_operands).chain(arguments)
    }

    pub fn iter_operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let arguments = self.calls.iter_mut().flat_map(|(_, arguments)| arguments);
        self.primitives.iter_mut().flat_map(Primitive::get_operands_mut).chain(arguments)
    }
}

/// The normalized clauses of each procedure that has any, by its ID.
pub(super) type NormalProcedures = Arc<[Option<(ProcedureHeader, Vec<NormalClause>)>]>;

pub(super) struct Normalizer<'a, 'p> {
    pub linker: &'a mut Linker<'p>,
    pub header: &'a ProcedureHeader,
    pub clauses: &'a mut Vec<NormalClause>,
}

impl Normalizer<'_, '_> {
    /// Adds the clauses for `goals` or, for a fact table or a guard, sets the procedure's index.
    pub fn normalize(&mut self, goals: Formulas) {
        let (suspend_count, mut goals) = self.order_goals(goals);
        self.get_procedure_mut().suspend_count = suspend_count;
        let branches = match goals.as_mut_slice() {
            [Formula::Commit(mode, arms)] if suspend_count == 0 => {
                return self.normalize_commit(*mode, std::mem::take(arms));
            }
            [Formula::Or { branches, suspend_count }] => {
                self.get_procedure_mut().suspend_count += *suspend_count;
                let parameters = self.header.parameters.iter().copied().map(Operand::Variable);
                if let [only] = branches.as_slice()
                    && let [Formula::Call { callee: Callee::Facts(table), arguments, .. }] =
                        &only[..]
                    && parameters.eq(arguments.iter().cloned())
                {
                    self.get_procedure_mut().index = ClauseIndex::FactTable(table.clone());
                    return;
                }
                self.limit_branch_count(std::mem::take(branches))
            }
            _ => vec![goals],
        };
        branches.into_iter().for_each(|goals| self.add_clauses(goals));
    }

    fn get_procedure_mut(&mut self) -> &mut Procedure {
        &mut self.linker.code.procedures[self.header.id as usize]
    }

    /// The number of stream suspensions before `goals`, and the goals in execution order.
    fn order_goals(&self, mut goals: Formulas) -> (u32, Formulas) {
        if self.header.mode == CompileMode::Classic {
            let mut suspend_count = 0;
            while let Some(Formula::Fresh(body)) = goals.first_mut() {
                let body = std::mem::take(body);
                goals.splice(..1, body);
                suspend_count += 1;
            }
            return (suspend_count, goals);
        }
        let mut goals = flatten_fresh(goals);
        if self.header.mode == CompileMode::Hoisting {
            for pure_goals in goals.split_mut(Formula::is_impure) {
                // A computation is not hoisted: earlier goals usually bind its inputs or guard it.
                let start = pure_goals.iter().take_while(|goal| goal.is_primitive()).count();
                pure_goals[start..].sort_by_key(|goal| match goal {
                    Formula::Primitive(Primitive::Delayed(id, _)) => {
                        self.linker.code.delayed_goals[*id as usize].is_computation()
                    }
                    _ => !goal.is_primitive(),
                });
            }
        }
        (0, goals)
    }

    /// The stream trace counts the suspensions of failing clauses, so they must fit in one mask.
    fn limit_branch_count(&self, mut branches: Vec<Formulas>) -> Vec<Formulas> {
        let (limit, mode) = (ClauseMask::BITS as usize, self.header.mode);
        let suspends = |goals: &Formulas| matches!(goals.first(), Some(Formula::Fresh(_)));
        if mode == CompileMode::Classic && branches.len() > limit && branches.iter().any(suspends) {
            let rest = branches.split_off(limit - 1);
            branches.push(vec![Formula::Or { branches: rest, suspend_count: 0 }]);
        }
        branches
    }

    /// Adds one clause for `goals`, or one for each branch of a disjunction that ends them.
    fn add_clauses(&mut self, goals: Formulas) {
        let (suspend_count, mut goals) = self.order_goals(goals);
        if self.header.mode != CompileMode::Classic
            && let Some((Formula::Or { branches, .. }, prefix)) = goals.split_last_mut()
            && prefix.len() <= MAX_DISTRIBUTED_PREFIX
            && prefix.iter().all(Formula::is_primitive)
        {
            for branch in std::mem::take(branches) {
                self.add_clauses(prefix.iter().cloned().chain(branch).collect());
            }
        } else {
            let clause = self.build_clause(goals);
            self.clauses.push(NormalClause { suspend_count, ..clause });
        }
    }

    fn build_clause(&mut self, goals: Formulas) -> NormalClause {
        let (mut goals, mut clause) = (goals.into_iter().peekable(), NormalClause::default());
        while let Some(goal) = goals.next() {
            match goal {
                Formula::Call { callee, arguments, span, .. } => {
                    let procedure = match callee {
                        Callee::Relation(id) => self.linker.link_relation(id, self.header.mode),
                        Callee::Facts(table) => {
                            let name = self.header.source.name.clone();
                            let index = ClauseIndex::FactTable(table);
                            self.linker.code.add_procedure(name, arguments.len(), index)
                        }
                    };
                    clause.calls.push((self.linker.code.add_site(procedure, span), arguments));
                }
                Formula::Primitive(goal) if clause.calls.is_empty() => clause.primitives.push(goal),
                Formula::Primitive(_) => {
                    let rest = goals.peeking_take_while(Formula::is_primitive);
                    clause.calls.push(self.lift_goals(std::iter::once(goal).chain(rest).collect()));
                }
                _ => clause.calls.push(self.lift_goals(vec![goal])),
            }
        }
        clause
    }

    /// Leading arms whose tests are primitives become clause heads. Any other arm needs a guard.
    fn normalize_commit(&mut self, mode: CommitMode, mut arms: Vec<[Formulas; 2]>) {
        let flat_count =
            arms.iter().take_while(|[test, _]| test.iter().all(Formula::is_head_test)).count();
        if flat_count == 0 && !arms.is_empty() {
            let [test, then] = arms.remove(0);
            // A soft cut without an else branch is a conjunction.
            if arms.is_empty() && mode == CommitMode::SoftCut {
                return self.normalize(test.into_iter().chain(then).collect());
            }
            return self.add_guard(mode, [test, then, vec![Formula::Commit(mode, arms)]]);
        }
        let rest = arms.split_off(flat_count);
        let fallback = (!rest.is_empty()).then(|| [vec![], vec![Formula::Commit(mode, rest)]]);
        self.get_procedure_mut().is_committed_choice = true;
        let tests = arms.iter().flat_map(|[test, _]| test);
        self.get_procedure_mut().labeling_need =
            find_tested_arguments(tests, &self.header.parameters);
        for [test, then] in arms.into_iter().chain(fallback) {
            let calls = if then.is_empty() { Vec::new() } else { vec![self.lift_goals(then)] };
            let head = self.build_clause(flatten_fresh(test));
            self.clauses.push(NormalClause { calls, ..head });
        }
    }

    /// If `test` shares local variables with `then`, a wrapper clause creates them first.
    fn add_guard(&mut self, mode: CommitMode, [test, then, otherwise]: [Formulas; 3]) {
        let header = self.header;
        let shared = header.parameters.iter().copied().chain(self.find_shared_variables(&test));
        let shared = shared.unique().collect_vec();
        let labeling_need = find_tested_arguments(&test, &shared);
        let index = ClauseIndex::Guarded(Guard {
            commit_mode: mode,
            test: self.add_auxiliary("if", CompileMode::Classic, &shared, test),
            then: self.add_auxiliary("then", header.mode, &shared, then),
            otherwise: self.add_auxiliary("else", header.mode, &shared, otherwise),
        });
        if shared.len() == header.parameters.len() {
            let procedure = self.get_procedure_mut();
            (procedure.index, procedure.labeling_need) = (index, labeling_need);
            return;
        }
        let (name, arity) = (format!("{}:if", header.source.name).into(), shared.len());
        let id = self.linker.code.add_procedure(name, arity, index);
        self.linker.code.procedures[id as usize].labeling_need = labeling_need;
        let site = self.linker.code.add_site(id, header.source.span.clone());
        let calls = vec![(site, shared.into_iter().map(Operand::Variable).collect())];
        self.clauses.push(NormalClause { calls, ..NormalClause::default() });
    }

    /// A call of a new auxiliary procedure with the body `goals`.
    fn lift_goals(&mut self, goals: Formulas) -> (SiteId, Vec<Operand>) {
        let parameters = self.find_shared_variables(&goals);
        let suffix = match goals.as_slice() {
            [Formula::Or { .. }] => "or",
            [Formula::Commit(..)] => "if",
            _ => "and",
        };
        let site = self.add_auxiliary(suffix, self.header.mode, &parameters, goals);
        (site, parameters.into_iter().map(Operand::Variable).collect())
    }

    fn add_auxiliary(
        &mut self,
        suffix: &str,
        mode: CompileMode,
        parameters: &[VariableId],
        goals: Formulas,
    ) -> SiteId {
        let (header, site) =
            self.linker.code.add_auxiliary(self.header, suffix, parameters.to_vec());
        self.linker.tasks.push(CompileTask::Normalize(ProcedureHeader { mode, ..header }, goals));
        site
    }

    /// The variables of `goals` that also occur outside them.
    fn find_shared_variables(&self, goals: &[Formula]) -> Vec<VariableId> {
        let mut occurrences = Vec::new();
        goals.iter().for_each(|goal| goal.visit_variables(&mut |id| occurrences.push(id)));
        self.header.source.find_shared_variables(occurrences)
    }
}

fn flatten_fresh(goals: Formulas) -> Formulas {
    if goals.iter().all(Formula::is_primitive) {
        return goals;
    }
    let mut flat = Vec::with_capacity(goals.len());
    for goal in goals {
        match goal {
            Formula::Fresh(body) => flat.extend(flatten_fresh(body)),
            other => flat.push(other),
        }
    }
    flat
}
