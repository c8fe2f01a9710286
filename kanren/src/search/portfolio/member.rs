//! One lane of the portfolio: its solver, and the sampler and loop detector that inspect its search.

use super::evidence::LaneEvidence;
use super::programs::ProgramId;
use super::sampler::Sampler;
use super::solver::Solver;
use crate::search::best_first::BestFirst;
use crate::search::divergence_check::LoopDetector;
use crate::search::machine::{SearchContext, Selector};
use crate::search::selection::RankingSelector;

/// A divergence check gets the lane's work divided by this, up to `MAX_CHECK_WORK`.
const CHECK_WORK_DIVISOR: u64 = 64;
const MIN_CHECK_WORK: u64 = 500;
pub(super) const MAX_CHECK_WORK: u64 = 2_000_000;
/// A larger solver is not copied for a divergence check.
pub(super) const MAX_CHECK_BYTES: usize = 32 << 20;

/// How a lane chooses among the pending calls.
pub(super) enum LaneSelector {
    Leftmost,
    Ranked(Box<RankingSelector>),
    BestFirst(BestFirst),
    Custom(Box<dyn Selector>),
}

impl LaneSelector {
    pub fn as_dynamic(&mut self) -> Option<&mut dyn Selector> {
        match self {
            LaneSelector::Leftmost => None,
            LaneSelector::Ranked(selector) => Some(&mut **selector),
            LaneSelector::BestFirst(selector) => Some(selector),
            LaneSelector::Custom(selector) => Some(&mut **selector),
        }
    }
}

pub(super) struct PortfolioMember {
    pub program: ProgramId,
    pub selector: LaneSelector,
    /// Each is created for its first quantum.
    pub solver: Option<Box<Solver>>,
    pub sampler: Option<Box<(Sampler, LaneSelector)>>,
    pub detector: LoopDetector,
}

impl PortfolioMember {
    pub fn new(program: ProgramId, selector: LaneSelector) -> PortfolioMember {
        let (solver, sampler, detector) = Default::default();
        PortfolioMember { program, selector, solver, sampler, detector }
    }

    pub fn get_memory(&self) -> usize {
        let sampled = self.sampler.as_ref().map_or(0, |sampler| sampler.0.get_memory());
        let frontier = match &self.selector {
            LaneSelector::BestFirst(search) => search.get_memory_usage(),
            _ => 0,
        };
        sampled + frontier + self.solver.as_deref().map_or(0, Solver::get_memory)
    }

    /// Copies the totals of the solver, after it has run.
    pub fn update_evidence(&self, evidence: &mut LaneEvidence, has_new_answer: bool) {
        let Some(solver) = &self.solver else { return };
        evidence.solver.update(solver, has_new_answer);
        evidence.branch_count = solver.count_branches();
        if has_new_answer {
            evidence.record_answer();
        }
        match &self.selector {
            LaneSelector::Ranked(selector) => evidence.ranking = selector.stats,
            LaneSelector::BestFirst(search) => evidence.propagation = search.get_stats(),
            LaneSelector::Leftmost | LaneSelector::Custom(_) => {}
        }
    }

    pub fn check_for_repeat(&mut self, context: &mut SearchContext, evidence: &mut LaneEvidence) {
        let work =
            (evidence.solver.work / CHECK_WORK_DIVISOR).clamp(MIN_CHECK_WORK, MAX_CHECK_WORK);
        let max_bytes = ((work * CHECK_WORK_DIVISOR) as usize).clamp(1 << 17, MAX_CHECK_BYTES);
        let solver = self.solver.as_deref().filter(|solver| solver.get_memory() <= max_bytes);
        if let Some(machine) = solver.and_then(Solver::take_snapshot) {
            self.detector.run_check(machine, context, work);
            evidence.has_repeat = self.detector.has_repeat;
        }
    }

    /// Samples the lane's search tree for `work` more units.
    pub fn run_sampler(
        &mut self,
        context: &mut SearchContext,
        evidence: &mut LaneEvidence,
        work: u64,
    ) {
        let (sampler, selector) = &mut **self.sampler.get_or_insert_with(|| {
            let selector = match self.selector {
                LaneSelector::Ranked(_) => LaneSelector::Ranked(Box::default()),
                _ => LaneSelector::Leftmost,
            };
            Box::new((Sampler::new(evidence.lane), selector))
        });
        sampler.run(context, selector.as_dynamic(), sampler.work + work);
        evidence.is_wide = sampler.has_merged;
        (evidence.sample_work, evidence.estimate) = (sampler.work, sampler.get_estimate());
        (evidence.has_full_sample, evidence.can_sample) =
            (sampler.has_finished_pass(), !sampler.is_stopped);
    }
}
