//! Compiles a plan, as multiple specialization: each variant that can reach a reordered body gets
//! its own copy of its procedure, and the other variants of that procedure share one.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::abstraction::{AbstractClause, BodyGoal, is_delayed};
use super::analysis::VariantId;
use super::order::PlannedBody;
use super::planner::{Plan, Planner};
use crate::limits::Cutoff;
use crate::search::code::{ClauseIndex, CompiledQuery, Guard, ProcedureId, SiteId};
use crate::search::compile::call_graph::CallGraph;
use crate::search::compile::codegen::generate_code;
use crate::search::compile::formula::{Operand, Primitive};
use crate::search::compile::linker::{CompileOptions, ProcedureHeader};
use crate::search::compile::normalize::NormalClause;

struct Specializer<'a> {
    written: &'a CompiledQuery,
    plan: &'a Plan,
    /// The copy for each variant of `plan`, by its index there.
    copies: Vec<ProcedureId>,
    code: CompiledQuery,
    normalized: Vec<(ProcedureHeader, Vec<NormalClause>)>,
}

impl Planner {
    /// The program `written`, with its goals in the order of `plan`.
    pub fn compile_plan(
        &mut self,
        written: &CompiledQuery,
        plan: &Plan,
        options: CompileOptions,
    ) -> Result<CompiledQuery, Cutoff> {
        let analysis = &mut self.model.analysis;
        let (mut representatives, mut copies) = (IndexMap::with_hasher(FxBuildHasher), Vec::new());
        for (&variant, is_reordered) in plan.0.keys().zip(find_reordered_variants(plan)) {
            let key = (analysis.get_variant(variant).0, is_reordered.then_some(variant));
            let entry = representatives.entry(key);
            copies.push(entry.index() as ProcedureId);
            entry.or_insert(variant);
        }
        let copy = |&(id, _): &(ProcedureId, _)| written.procedures[id as usize].copy_declaration();
        let mut code = CompiledQuery {
            procedures: representatives.keys().map(copy).collect(),
            ..written.copy_tables()
        };
        code.add_site(copies[0], written.sites[CompiledQuery::QUERY_SITE as usize].span.clone());
        let mut specializer = Specializer { written, plan, copies, code, normalized: Vec::new() };
        for (id, (&(original, _), &variant)) in (0..).zip(&representatives) {
            let clauses = analysis.get_clauses(written, variant);
            let source = analysis.procedures[original as usize].as_ref();
            specializer.add_procedure(id, source, &clauses, &plan.0[&variant]);
        }
        let Specializer { mut code, normalized, .. } = specializer;
        generate_code(&mut code, normalized, options.enable_inlining, options.limits)?;
        Ok(code)
    }
}

/// For each variant of `plan`, whether it can reach a body that is not in written order.
fn find_reordered_variants(plan: &Plan) -> Vec<bool> {
    let edges = plan.0.values().zip(0..).flat_map(|(bodies, caller)| {
        let callees = bodies.iter().flat_map(|body| body.callees.iter().flatten());
        callees.filter_map(move |callee| Some((caller, plan.0.get_index_of(callee)? as u32)))
    });
    let graph = CallGraph::new(plan.0.len(), edges);
    graph.find_reaching(|index| !plan.0[index].iter().all(PlannedBody::is_written))
}

impl Specializer<'_> {
    /// Fills in the copy `id` of the procedure `source`.
    fn add_procedure(
        &mut self,
        id: ProcedureId,
        source: Option<&(ProcedureHeader, Vec<NormalClause>)>,
        clauses: &[AbstractClause],
        bodies: &[PlannedBody],
    ) {
        let index = match (&self.code.procedures[id as usize].index, source) {
            (_, Some((header, originals))) => {
                let header = ProcedureHeader { id, ..header.clone() };
                let build =
                    |((original, clause), body)| self.build_clause(&header, original, clause, body);
                let clauses = originals.iter().zip(clauses).zip(bodies).map(build).collect();
                return self.normalized.push((header, clauses));
            }
            (&ClauseIndex::Guarded(guard), _) => ClauseIndex::Guarded(Guard {
                test: self.add_site(guard.test, bodies[0].callees[0]),
                then: self.add_site(guard.then, bodies[0].callees[1]),
                otherwise: self.add_site(guard.otherwise, bodies[1].callees[0]),
                ..guard
            }),
            (&ClauseIndex::Tabled(generator), _) => {
                ClauseIndex::Tabled(self.add_site(generator, bodies[0].callees[0]))
            }
            _ => return,
        };
        self.code.procedures[id as usize].index = index;
    }

    /// A copy of the written `site` that calls the copy for `callee`.
    fn add_site(&mut self, site: SiteId, callee: Option<VariantId>) -> SiteId {
        let index = callee.and_then(|callee| self.plan.0.get_index_of(&callee));
        let copy = self.copies[index.expect("a plan has every callee")];
        self.code.add_site(copy, self.written.sites[site as usize].span.clone())
    }

    fn build_clause(
        &mut self,
        header: &ProcedureHeader,
        original: &NormalClause,
        clause: &AbstractClause,
        body: &PlannedBody,
    ) -> NormalClause {
        let fixed = original.primitives.iter().filter(|primitive| !is_delayed(primitive));
        let (mut primitives, mut calls, mut delayed) =
            (fixed.cloned().collect_vec(), vec![], vec![]);
        for (&index, &callee) in body.goals.iter().zip(&body.callees) {
            match &clause.goals[index].source {
                BodyGoal::Delayed(goal) if calls.is_empty() => primitives.push(goal.clone()),
                BodyGoal::Delayed(goal) => delayed.push(goal.clone()),
                BodyGoal::Call(site, arguments) => {
                    calls.extend(self.lift_goals(header, std::mem::take(&mut delayed)));
                    calls.push((self.add_site(*site, callee), arguments.clone()));
                }
            }
        }
        calls.extend(self.lift_goals(header, delayed));
        NormalClause { suspend_count: original.suspend_count, primitives, calls }
    }

    /// A call of a new auxiliary procedure with the body `primitives`, if there are any.
    fn lift_goals(
        &mut self,
        caller: &ProcedureHeader,
        primitives: Vec<Primitive>,
    ) -> Option<(SiteId, Vec<Operand>)> {
        primitives.first()?;
        let mut occurrences = Vec::new();
        for term in primitives.iter().flat_map(Primitive::get_operands) {
            term.visit_variables(&mut |id| occurrences.push(id));
        }
        let parameters = caller.source.find_shared_variables(occurrences);
        let arguments = parameters.iter().copied().map(Operand::Variable).collect();
        let (header, site) = self.code.add_auxiliary(caller, "and", parameters);
        self.normalized
            .push((header, vec![NormalClause { primitives, ..NormalClause::default() }]));
        Some((site, arguments))
    }
}
