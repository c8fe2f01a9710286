//! Collects the orders of the variants that the query reaches into a plan.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::abstraction::is_delayed;
use super::analysis::{ModeAnalysis, VariantId};
use super::cost::CostModel;
use super::mode::Mode;
use super::order::{Estimate, PlannedBody, Policy, Unfolding};
use crate::limits::Cutoff;
use crate::search::code::CompiledQuery;
use crate::search::compile::linker::{CompileOptions, ProcedureHeader};
use crate::search::compile::normalize::{NormalClause, NormalProcedures};
use crate::search::compile::unfold;

/// The planner gives up after it has interpreted this many goals, and this many for each clause.
const MAX_WORK: u64 = 1 << 19;
const MAX_WORK_PER_CLAUSE: u64 = 256;

/// A plan is cheaper if the written order is estimated to cost this many times as much.
const MIN_GAIN: f64 = 1.2;

/// The bodies of each variant that the query reaches, by clause. The query's own is first.
#[derive(Clone, Default)]
pub(crate) struct Plan(pub(super) IndexMap<VariantId, Arc<[PlannedBody]>, FxBuildHasher>);

/// The variant, the clause and the order of each body that a plan reorders.
pub(super) type PlanKey = Vec<(VariantId, usize, Vec<usize>)>;

impl Plan {
    pub(super) fn get_key(&self) -> PlanKey {
        let list_changes = |(&variant, bodies): (&VariantId, &Arc<[PlannedBody]>)| {
            let changed = bodies.iter().enumerate().filter(|(_, body)| !body.is_written());
            changed.map(|(clause, body)| (variant, clause, body.goals.clone())).collect_vec()
        };
        self.0.iter().flat_map(list_changes).sorted_unstable().collect()
    }
}

/// How the plan compares with the written order, under the cost model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    /// It is the written order.
    #[default]
    Same,
    /// It moves only constraints and arithmetic.
    SameCalls,
    /// Their costs are about equal.
    Equal,
    /// The plan is cheaper, which the model is often wrong about.
    Cheaper,
    /// Only the plan ends, or it is cheaper and needs no search at all.
    Necessary,
}

pub(crate) struct Planner {
    pub(super) model: CostModel,
    pub(super) query: VariantId,
    /// The cheapest plan under the cost model.
    pub plan: Plan,
    /// Whether every recursion of `plan` appears to end.
    pub is_finite: bool,
    pub verdict: Verdict,
}

/// What is needed of a compiled query to derive other programs from it.
#[derive(Clone)]
pub(crate) struct PlannerInput {
    procedures: NormalProcedures,
    /// The number of goals that share a body with another.
    pub goal_count: usize,
}

impl PlannerInput {
    /// `None` if no clause of `normalized` has two goals, so that there is no order to choose.
    pub(in crate::search::compile) fn new(
        code: &CompiledQuery,
        normalized: &[(ProcedureHeader, Vec<NormalClause>)],
    ) -> Option<PlannerInput> {
        let clauses = normalized
            .iter()
            .flat_map(|(_, clauses)| clauses)
            .filter(|clause| !clause.calls.is_empty());
        let counts = clauses.map(|clause| {
            clause.calls.len()
                + clause.primitives.iter().filter(|primitive| is_delayed(primitive)).count()
        });
        let goal_count = counts.filter(|&count| count > 1).sum();
        (goal_count > 0).then(|| {
            let mut procedures = vec![None; code.procedures.len()];
            for procedure in normalized {
                procedures[procedure.0.id as usize] = Some(procedure.clone());
            }
            PlannerInput { procedures: procedures.into(), goal_count }
        })
    }

    /// The program `written`, with its calls [unfolded](unfold).
    pub fn compile_unfolded(
        &self,
        written: &CompiledQuery,
        options: CompileOptions,
    ) -> Result<CompiledQuery, Cutoff> {
        unfold::compile_unfolded(written, &self.procedures, options)
    }
}

impl Planner {
    /// Plans `code`, which has its goals in written order. Returns `None` if that takes too long.
    pub fn new(
        code: &CompiledQuery,
        PlannerInput { procedures, .. }: PlannerInput,
    ) -> Option<Planner> {
        let clause_count: usize =
            procedures.iter().flatten().map(|(_, clauses)| clauses.len()).sum();
        let max_work = MAX_WORK + MAX_WORK_PER_CLAUSE * clause_count as u64;
        let mut model = CostModel::new(ModeAnalysis::new(procedures, max_work));
        let entry = code.sites[CompiledQuery::QUERY_SITE as usize].procedure;
        let query = model.analysis.intern_variant(code, entry, Mode::default());
        let estimate = model.estimate_variant(code, query, Unfolding::new(Policy::Cheapest));
        let (plan, is_finite) = (Plan::default(), estimate.is_finite);
        let mut planner = Planner { model, query, plan, is_finite, verdict: Verdict::Same };
        planner.plan = planner.complete_plan(code, &Plan::default(), Policy::Cheapest)?;
        planner.verdict = planner.compare_with_written(code, estimate);
        Some(planner)
    }

    fn compare_with_written(&mut self, code: &CompiledQuery, planned: Estimate) -> Verdict {
        let bodies = || self.plan.0.values().flat_map(|bodies| bodies.iter());
        if bodies().all(PlannedBody::is_written) {
            return Verdict::Same;
        } else if bodies().all(PlannedBody::has_written_calls) {
            return Verdict::SameCalls;
        }
        let written =
            self.model.estimate_variant(code, self.query, Unfolding::new(Policy::Written));
        let is_cheaper = written.get_score() >= MIN_GAIN * planned.get_score();
        let is_deterministic = |&variant: &VariantId| {
            self.model
                .estimate_variant(code, variant, Unfolding::new(Policy::Cheapest))
                .is_deterministic()
        };
        if planned.is_finite && !written.is_finite
            || is_cheaper && self.plan.0.keys().all(is_deterministic)
        {
            Verdict::Necessary
        } else if is_cheaper {
            Verdict::Cheaper
        } else {
            Verdict::Equal
        }
    }

    /// The plan with the orders of `partial`, and those of `policy` for the other variants.
    pub(super) fn complete_plan(
        &mut self,
        code: &CompiledQuery,
        partial: &Plan,
        policy: Policy,
    ) -> Option<Plan> {
        let (mut plan, mut stack) = (Plan::default(), vec![self.query]);
        while let Some(variant) = stack.pop() {
            if !plan.0.contains_key(&variant) {
                let bodies = partial.0.get(&variant).cloned();
                let bodies = bodies.or_else(|| self.model.get_bodies(code, variant, policy))?;
                stack.extend(bodies.iter().flat_map(|body| body.callees.iter().flatten()).rev());
                plan.0.insert(variant, bodies);
            }
        }
        Some(plan)
    }

    /// The number of goals interpreted so far.
    pub fn get_work(&self) -> u64 {
        self.model.analysis.work
    }
}
