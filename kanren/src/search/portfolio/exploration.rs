//! Local search among plans: adds lanes for the neighbors of the plan, and then for those of an
//! alternative whose sample is much smaller.

use super::evidence::LaneEvidence;
use super::programs::{ProgramId, QueryPrograms};
use crate::limits::{Cutoff, Limits};
use crate::search::compile::{Alternatives, Plan};
use crate::search::observer::Lane;

const MAX_ALTERNATIVES: usize = 32;
/// An alternative's neighbors are tried if its cost is less than the last base's divided by this.
const MIN_IMPROVEMENT: f64 = 4.0;
/// The work of planning a goal, and of compiling a clause or a call.
const PLANNING_WORK: u64 = 50;
const COMPILING_WORK: u64 = 1000;
/// Counts as spent from the start, so that a small query ends before it has any alternative.
const INITIAL_WORK: u64 = 5000;

pub(super) struct Exploration {
    alternatives: Option<Alternatives>,
    /// The index of each alternative's lane, and its plan until its neighbors have been queued.
    plans: Vec<(usize, Option<Plan>)>,
    /// The index of the lane whose neighbors were queued last.
    base: usize,
    pub work: u64,
}

impl Exploration {
    /// `base` is the index of the lane that runs the plan. Listing its neighbors takes about as much
    /// as the `planning_work` so far, which is charged in advance.
    pub fn new(base: usize, planning_work: u64) -> Exploration {
        Exploration {
            alternatives: None,
            plans: Vec::new(),
            base,
            work: INITIAL_WORK + PLANNING_WORK * planning_work,
        }
    }

    /// Whether [`Exploration::add_alternative`] has anything to do.
    pub fn has_candidates(&self, lanes: &[LaneEvidence]) -> bool {
        self.plans.len() < MAX_ALTERNATIVES
            && (self.alternatives.as_ref().is_none_or(|queue| !queue.is_empty())
                || self.find_improvement(lanes).is_some())
    }

    /// The index in `plans` of the cheapest alternative, if it is much cheaper than the base.
    fn find_improvement(&self, lanes: &[LaneEvidence]) -> Option<usize> {
        let plans = self.plans.iter().enumerate();
        let sampled =
            plans.filter(|(_, (lane, plan))| plan.is_some() && lanes[*lane].has_full_sample);
        let costs = sampled.map(|(index, (lane, _))| (index, lanes[*lane].get_cost(0)));
        let (index, cost) = costs.min_by(|left, right| left.1.total_cmp(&right.1))?;
        (MIN_IMPROVEMENT * cost < lanes[self.base].get_cost(0)).then_some(index)
    }

    /// Compiles the next plan, if there is one. Its lane must then be appended to `lanes`.
    pub fn add_alternative(
        &mut self,
        lanes: &[LaneEvidence],
        programs: &mut QueryPrograms,
        limits: &Limits,
    ) -> Result<Option<(Lane, ProgramId)>, Cutoff> {
        let improvement = self.find_improvement(lanes);
        let (planner, written) = programs.get_planner().expect("an exploration has a planner");
        let start_work =
            if self.alternatives.is_some() { planner.get_work() } else { 2 * planner.get_work() };
        let queue = self.alternatives.get_or_insert_with(|| Alternatives::new(planner, written));
        if let Some((lane, plan)) = improvement.map(|index| &mut self.plans[index])
            && let Some(plan) = plan.take()
        {
            queue.add_neighbors(planner, written, plan);
            self.base = *lane;
        }
        let plan = queue.pop_plan(planner, written);
        self.work += PLANNING_WORK * planner.get_work().saturating_sub(start_work);
        let Some(plan) = plan else { return Ok(None) };
        let program = programs.add_plan(&plan, limits)?;
        let code = &programs.codes[program];
        let clause_count: usize =
            code.procedures.iter().map(|procedure| procedure.clauses.len()).sum();
        self.work +=
            COMPILING_WORK * (clause_count + code.sites.len()) as u64 + code.constants.len() as u64;
        self.plans.push((lanes.len(), Some(plan)));
        Ok(Some((Lane::Alternative(self.plans.len() as u8), program)))
    }
}
