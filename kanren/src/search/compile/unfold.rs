//! Unfolds the calls of procedures that do not call themselves, as in partial deduction.
//!
//! A clause such as `eval(e, v) :- eval_primitive(e, v)` matches every call. With the clauses of its
//! callee in its place, the heads show which alternatives a call really has.

use super::call_graph::CallGraph;
use super::codegen::generate_code;
use super::formula::{Operand, Primitive, VariableId};
use super::linker::{CompileMode, CompileOptions, ProcedureHeader};
use super::normalize::{NormalClause, NormalProcedures};
use crate::limits::Cutoff;
use crate::search::code::{ClauseMask, CompiledQuery, Procedure, ProcedureId, SiteId};

/// Unfolding gives a clause at most this many goals, and a procedure no more clauses than a mask has.
const MAX_GOAL_COUNT: usize = 32;
const MAX_CLAUSE_COUNT: usize = ClauseMask::BITS as usize;
/// The total number of goals that may be copied.
const MAX_COPIED_GOALS: usize = 1 << 14;

struct Unfolder<'a> {
    written: &'a CompiledQuery,
    /// The procedures that are finished, and may be unfolded into their callers.
    unfoldable: Vec<Option<(&'a ProcedureHeader, Vec<NormalClause>)>>,
    copied_goal_count: usize,
}

/// The program `written`, whose normalized form is `procedures`, with its calls unfolded.
pub(super) fn compile_unfolded(
    written: &CompiledQuery,
    procedures: &NormalProcedures,
    options: CompileOptions,
) -> Result<CompiledQuery, Cutoff> {
    let mut unfolder =
        Unfolder { written, unfoldable: vec![None; procedures.len()], copied_goal_count: 0 };
    let edges = procedures.iter().flatten().flat_map(|(header, clauses)| {
        let calls = clauses.iter().flat_map(|clause| &clause.calls);
        calls.map(|(site, _)| (header.id, unfolder.get_callee(*site)))
    });
    let (graph, mut normalized) = (CallGraph::new(procedures.len(), edges), procedures.to_vec());
    for id in graph.iter_postorder(unfolder.get_callee(CompiledQuery::QUERY_SITE)) {
        options.limits.poll()?;
        if let (Some((header, _)), Some((_, clauses))) = (&procedures[id], &mut normalized[id])
            && header.mode == CompileMode::Hoisting
            && !written.procedures[id].is_impure
        {
            unfolder.unfold_procedure(header, clauses);
        }
    }
    let mut code = CompiledQuery {
        procedures: written.procedures.iter().map(Procedure::copy_declaration).collect(),
        sites: written.sites.clone(),
        ..written.copy_tables()
    };
    let normalized = normalized.into_iter().flatten().collect();
    generate_code(&mut code, normalized, options.enable_inlining, options.limits)?;
    Ok(code)
}

fn count_goals(clause: &NormalClause) -> usize {
    clause.primitives.len() + clause.calls.len()
}

impl<'a> Unfolder<'a> {
    fn get_callee(&self, site: SiteId) -> ProcedureId {
        self.written.sites[site as usize].procedure
    }

    /// Unfolds each call of a procedure with one clause, and the only call of a clause.
    fn unfold_procedure(&mut self, header: &'a ProcedureHeader, clauses: &mut Vec<NormalClause>) {
        let mut clause_count = clauses.len();
        for mut clause in std::mem::take(clauses) {
            for index in (0..clause.calls.len()).rev() {
                if let Some(mut resolvents) = self.unfold_call(header, &clause, index, 1) {
                    clause = resolvents
                        .pop()
                        .unwrap_or(NormalClause { primitives: vec![Primitive::Fail], ..clause });
                }
            }
            let capacity = (MAX_CLAUSE_COUNT + 1).saturating_sub(clause_count);
            let resolvents =
                (clause.calls.len() == 1).then(|| self.unfold_call(header, &clause, 0, capacity));
            let resolvents = resolvents.flatten().unwrap_or_else(|| vec![clause]);
            clause_count = clause_count + resolvents.len() - 1;
            clauses.extend(resolvents);
        }
        let mut calls = clauses.iter().flat_map(|clause| &clause.calls);
        if clause_count <= MAX_CLAUSE_COUNT
            && calls.all(|(site, _)| self.get_callee(*site) != header.id)
        {
            self.unfoldable[header.id as usize] = Some((header, clauses.clone()));
        }
    }

    /// The resolvents of the call at `index` with its callee's clauses, if there are at most `capacity`.
    fn unfold_call(
        &mut self,
        header: &ProcedureHeader,
        clause: &NormalClause,
        index: usize,
        capacity: usize,
    ) -> Option<Vec<NormalClause>> {
        let (site, arguments) = &clause.calls[index];
        let (callee, alternatives) = self.unfoldable[self.get_callee(*site) as usize].as_ref()?;
        let count = |alternative| count_goals(clause) + count_goals(alternative) + arguments.len();
        let copied_goal_count =
            self.copied_goal_count + alternatives.iter().map(count).sum::<usize>();
        if alternatives.len() > capacity
            || copied_goal_count > MAX_COPIED_GOALS
            || alternatives.iter().any(|alternative| count(alternative) > MAX_GOAL_COUNT)
        {
            return None;
        }
        let mut offset = header.parameters.iter().max().map_or(0, |last| last + 1);
        for term in clause.iter_operands() {
            term.visit_variables(&mut |variable| offset = offset.max(variable + 1));
        }
        let resolve = |alternative: &NormalClause| {
            let (mut resolvent, mut alternative) = (clause.clone(), alternative.clone());
            alternative.iter_operands_mut().for_each(|term| shift_variables(term, offset));
            let parameters = callee.parameters.iter().map(|id| Operand::Variable(id + offset));
            let equations = parameters.zip(arguments.iter().cloned()).map(<[_; 2]>::from);
            resolvent
                .primitives
                .extend(equations.map(Primitive::Unify).chain(alternative.primitives));
            resolvent.calls.splice(index..=index, alternative.calls);
            resolvent
        };
        let resolvents = alternatives.iter().map(resolve).collect();
        self.copied_goal_count = copied_goal_count;
        Some(resolvents)
    }
}

fn shift_variables(term: &mut Operand, offset: VariableId) {
    match term {
        Operand::Constant(_) => {}
        Operand::Variable(variable) => *variable += offset,
        Operand::Cell(_, terms) => terms.iter_mut().for_each(|term| shift_variables(term, offset)),
    }
}
