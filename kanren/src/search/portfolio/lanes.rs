//! The lanes of a query, which follow from its options and the planner's verdict.

use super::allocator::WorkAllocator;
use super::evidence::LaneEvidence;
use super::exploration::Exploration;
use super::member::{LaneSelector, PortfolioMember};
use super::programs::{ProgramId, QueryPrograms};
use crate::search::best_first::BestFirst;
use crate::search::code::{CompiledQuery, Procedure};
use crate::search::compile::Verdict;
use crate::search::observer::Lane;
use crate::search::order::{Reordering, ReorderingMode, SearchOrder};

/// The lanes of a portfolio, and the policy that shares work among them.
#[derive(Default)]
pub(super) struct LaneSet {
    pub members: Vec<PortfolioMember>,
    /// One for each member.
    pub evidence: Vec<LaneEvidence>,
    pub allocator: WorkAllocator,
    pub exploration: Option<Exploration>,
    /// Whether the written lane runs alone until the query has been planned.
    pub awaits_plan: bool,
    /// The lane that has the other pace of the `auto` search order.
    companion: Option<Lane>,
}

impl LaneSet {
    pub fn new(
        programs: &QueryPrograms,
        is_exhaustive: bool,
        order: &SearchOrder,
        reorder: &Reordering,
    ) -> LaneSet {
        let (written, mut lanes) = (QueryPrograms::WRITTEN, LaneSet::default());
        let code = &programs.codes[written];
        let (lane, program, selector) = match &reorder.0 {
            _ if order.is_best_first() => {
                (Lane::BestFirst, written, LaneSelector::BestFirst(BestFirst::default()))
            }
            ReorderingMode::Selector(create) => {
                (Lane::Reordered, written, LaneSelector::Custom(create()))
            }
            ReorderingMode::Ranked => {
                (Lane::Reordered, written, LaneSelector::Ranked(Box::default()))
            }
            ReorderingMode::Plan => (Lane::Planned, programs.planned, LaneSelector::Leftmost),
            ReorderingMode::Auto | ReorderingMode::Off => {
                (Lane::Written, written, LaneSelector::Leftmost)
            }
        };
        lanes.add_lane(lane, program, selector);
        lanes.allocator.is_exhaustive = is_exhaustive;
        lanes.allocator.has_tables = code.procedures.iter().any(Procedure::is_tabled);
        let may_branch_deeply = code
            .procedures
            .iter()
            .any(|procedure| procedure.is_recursive || procedure.reaches_conjunction);
        let companion = if is_exhaustive { Lane::Shallow } else { Lane::DepthFirst };
        lanes.companion =
            (order.is_auto() && may_branch_deeply && lane != Lane::Reordered).then_some(companion);
        let has_conjunction = code.get_callee(CompiledQuery::QUERY_SITE).reaches_conjunction;
        if let (ReorderingMode::Auto, Some(Lane::DepthFirst)) = (&reorder.0, lanes.companion)
            && has_conjunction
            && !code.commits_to_table
        {
            lanes.add_lane(Lane::BestFirst, written, LaneSelector::BestFirst(BestFirst::default()));
        }
        match reorder.0 {
            // The first answer of a table depends on the order of goals, so two lanes could disagree.
            _ if code.commits_to_table => {}
            ReorderingMode::Auto if programs.needs_planning => lanes.awaits_plan = true,
            ReorderingMode::Auto => lanes.add_default_lanes(programs),
            _ => lanes.add_companion(program),
        }
        lanes
    }

    /// Adds the lanes that accompany the written one. `programs` must have been planned.
    pub fn add_default_lanes(&mut self, programs: &QueryPrograms) {
        let (planner, allocator) = (programs.planner.as_ref(), &mut self.allocator);
        allocator.verdict = planner.map_or(Verdict::Same, |planner| planner.verdict);
        allocator.is_finite = planner.is_some_and(|planner| planner.is_finite);
        let has_plan =
            allocator.verdict > if allocator.is_modeled() { Verdict::Same } else { Verdict::Equal };
        let favorite =
            if allocator.prefers_plan() { programs.planned } else { QueryPrograms::WRITTEN };
        let code = &programs.codes[QueryPrograms::WRITTEN];
        let has_conjunction = code.get_callee(CompiledQuery::QUERY_SITE).reaches_conjunction;
        // A sample estimates the whole search, and does not look into tables.
        if has_conjunction && allocator.is_exhaustive && !allocator.has_tables {
            self.exploration =
                planner.map(|planner| Exploration::new(has_plan.into(), planner.get_work()));
            self.evidence[0].can_sample = self.exploration.is_some();
        }
        if has_plan {
            self.add_lane(Lane::Planned, programs.planned, LaneSelector::Leftmost);
        }
        if has_conjunction {
            self.add_lane(Lane::Reordered, favorite, LaneSelector::Ranked(Box::default()));
        }
        self.add_companion(favorite);
        self.awaits_plan = false;
    }

    fn add_companion(&mut self, program: ProgramId) {
        if let Some(lane) = self.companion {
            self.members.push(PortfolioMember::new(program, LaneSelector::Leftmost));
            self.evidence.push(LaneEvidence::new(lane, false));
        }
    }

    pub fn add_lane(&mut self, lane: Lane, program: ProgramId, selector: LaneSelector) {
        self.members.push(PortfolioMember::new(program, selector));
        self.evidence.push(LaneEvidence::new(lane, self.exploration.is_some()));
    }

    /// Whether an answer of one lane can also come from another, now or later.
    pub fn is_shared(&self) -> bool {
        self.awaits_plan || self.count_live() > 1
    }

    pub fn find_best_first(&self) -> Option<usize> {
        self.evidence.iter().position(|lane| lane.lane == Lane::BestFirst)
    }

    pub fn count_live(&self) -> usize {
        self.evidence.iter().filter(|lane| lane.is_live).count()
    }

    pub fn get_memory(&self) -> usize {
        self.members.iter().map(PortfolioMember::get_memory).sum()
    }

    /// Ends the lane `index`, and all sampling. Without the written and the planned lane, only the
    /// reordered one continues.
    pub fn drop_lane(&mut self, index: usize) {
        (self.evidence[index].is_live, self.exploration) = (false, None);
        let has_favorite = self.allocator.find_favorite(&self.evidence).is_some();
        for (member, evidence) in self.members.iter_mut().zip(&mut self.evidence) {
            evidence.is_live &= has_favorite || evidence.lane == Lane::Reordered;
            (member.sampler, evidence.can_sample) = (None, false);
            if !evidence.is_live {
                (member.solver, member.selector) = (None, LaneSelector::Leftmost);
            }
        }
    }
}
