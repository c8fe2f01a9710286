//! Stride scheduling of the lanes: the next quantum goes to the lane that has used least of its
//! share. Shares follow the evidence, of which sampled estimates mostly serve to demote a lane.
//!
//! Work is counted and not timed, so a query gives the same answers in the same order every time.
//! `docs/search.md` states the policy.

use super::evidence::LaneEvidence;
use crate::search::compile::Verdict;
use crate::search::observer::Lane;

const MIN_QUANTUM: u64 = 128;
const MAX_QUANTUM: u64 = 10_000;
/// The weights of a lane that has no evidence for it, weak evidence and strong evidence. The
/// leader's weight is 1.
const MINOR_WEIGHT: f64 = 1.0 / 24.0;
const CONTESTED_WEIGHT: f64 = 1.0 / 3.0;
const FAVORED_WEIGHT: f64 = 4.0;
/// The weight of a lane that is very unlikely to help.
const INSURANCE_WEIGHT: f64 = 1.0 / 128.0;
/// A lane is favored if the leader needs this many times its work for as many answers. A plan that
/// the model prefers needs half that lead.
const LEAD_FACTOR: f64 = 3.0;
/// A lane leads if its cost is at most this share of the favorite's. Estimates are often too low,
/// and this also bounds the loss from following one.
const CHALLENGE_RATIO: f64 = 1.0 / 4.0;
/// Creating alternatives takes at most this share of the cost of the best one.
const CREATION_SHARE: f64 = 1.0 / 4.0;
/// The share of its work that a lane spends on sampling: one that is expected to finish first, one
/// that leads by its estimate alone, and a minor one.
const MAJOR_SAMPLE_SHARE: f64 = 1.0 / 32.0;
const CHALLENGER_SAMPLE_SHARE: f64 = 1.0 / 8.0;
const MINOR_SAMPLE_SHARE: f64 = 1.0 / 2.0;
/// If the plan moves a call, every lane has the minor share for this much of its first sample,
/// and for more if its tree is wide. Past twice as much, the favorite samples at a quarter of its rate.
const FIRST_SAMPLE_WORK: f64 = 20_000.0;
const FIRST_WIDE_SAMPLE_WORK: f64 = 100_000.0;
/// The shallow lane starts after this much work of the leader, and is favored for as much of its own.
const SHALLOW_WORK: u64 = 16_000;
/// The best-first lane starts after this much work of the leader, which outweighs compiling its program.
const BEST_FIRST_DELAY: u64 = 50_000;
/// With fewer suspended branches, interleaving is nearly depth-first already.
const MIN_BRANCH_COUNT: usize = 32;

/// What the portfolio does next. An index is that of a lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Allocation {
    Search(usize),
    Sample(usize),
    AddAlternative,
}

#[derive(Default)]
pub(super) struct WorkAllocator {
    /// Whether the query asks for all answers.
    pub is_exhaustive: bool,
    /// Whether every recursion of the plan appears to end.
    pub is_finite: bool,
    pub has_tables: bool,
    pub verdict: Verdict,
    /// The work of planning and compiling alternatives, and whether another can be added.
    pub creation_work: u64,
    pub has_candidates: bool,
    /// The index of the fully sampled lane that may displace the favorite.
    challenger: Option<usize>,
    leader: usize,
}

/// Early quanta are short, so that every lane soon gets to run on a small query.
pub(super) fn get_quantum_size(total_work: u64) -> u64 {
    (total_work / 32).clamp(MIN_QUANTUM, MAX_QUANTUM)
}

fn iter_live(lanes: &[LaneEvidence]) -> impl Iterator<Item = (usize, &LaneEvidence)> {
    lanes.iter().enumerate().filter(|(_, lane)| lane.is_live)
}

impl WorkAllocator {
    /// Whether the cost model applies. It describes a whole search, which `run N` resembles only
    /// if that is finite.
    pub fn is_modeled(&self) -> bool {
        self.is_exhaustive || self.is_finite
    }

    pub fn prefers_plan(&self) -> bool {
        self.is_modeled() && matches!(self.verdict, Verdict::SameCalls | Verdict::Necessary)
    }

    /// The written or the planned lane, as the verdict says, unless only that one repeats a call.
    pub fn find_favorite(&self, lanes: &[LaneEvidence]) -> Option<usize> {
        let candidates = iter_live(lanes).filter(|(_, lane)| lane.is_written_or_planned());
        let get_rank = |lane: &LaneEvidence| {
            (self.has_repeat(lane), self.prefers_plan() != (lane.lane == Lane::Planned))
        };
        candidates.min_by_key(|(_, lane)| get_rank(lane)).map(|(index, _)| index)
    }

    /// The favorite, unless the challenger is much cheaper. Another lane becomes the challenger by
    /// the same margin, so that lanes of equal cost do not all run. A leader that keeps to its estimate
    /// needs half the margin. One that overruns it needs more, if the favorite hardly branches.
    fn find_leader(&mut self, lanes: &[LaneEvidence], favorite: usize) -> usize {
        let get_cost = |index: usize| lanes[index].get_cost_against(&lanes[favorite], 0);
        let sampled = iter_live(lanes).filter(|&(index, lane)| {
            index != favorite && lane.has_full_sample && !self.has_repeat(lane)
        });
        let costs = sampled.map(|(index, _)| {
            let factor = if self.challenger == Some(index) { CHALLENGE_RATIO } else { 1.0 };
            (index, factor * get_cost(index).max(lanes[index].estimate))
        });
        self.challenger = costs.min_by(|left, right| left.1.total_cmp(&right.1)).map(|best| best.0);
        let is_cheaper = |&index: &usize| {
            let is_on_track = lanes[index].solver.work as f64 <= 2.0 * lanes[index].estimate;
            let ratio = match is_on_track {
                true if self.leader == index => 2.0 * CHALLENGE_RATIO,
                false if lanes[favorite].is_narrow() => CHALLENGE_RATIO / 4.0,
                _ => CHALLENGE_RATIO,
            };
            get_cost(index) < ratio * lanes[favorite].get_cost(0)
                && lanes[index].estimate < ratio * lanes[favorite].get_total()
        };
        self.leader = self.challenger.filter(is_cheaper).unwrap_or(favorite);
        self.leader
    }

    /// Some lane must be live.
    pub fn allocate(&mut self, lanes: &[LaneEvidence], quantum: u64) -> Allocation {
        let Some(favorite) = self.find_favorite(lanes) else {
            return Allocation::Search(iter_live(lanes).next().map_or(0, |(index, _)| index));
        };
        let leader_index = self.find_leader(lanes, favorite);
        let leader = &lanes[leader_index];
        let (leader_work, leader_cost) =
            ((leader.get_work() + quantum) as f64, leader.get_cost(quantum));
        // How much of its share a lane has used, where the leader has used 1. A lane that seems
        // cheaper takes its share of the leader's total in advance, unless that holds up answers.
        let get_usage = |work: u64, cost: f64, estimate: f64, weight: f64| {
            let advance =
                if leader.is_silent() { leader.estimate / estimate.max(1.0) } else { 1.0 };
            let horizon = (leader_work * advance).clamp(leader_work, leader_cost);
            f64::max(
                work as f64 / horizon / weight,
                cost / leader_cost / weight.max(CHALLENGE_RATIO),
            )
        };
        let (mut best, mut best_usage, mut best_weight) = (leader_index, 1.0, 1.0);
        let mut exploration_work = self.creation_work;
        let mut cheapest =
            self.has_candidates.then(|| (None, self.creation_work as f64 / CREATION_SHARE));
        for (index, lane) in iter_live(lanes).filter(|&(index, _)| index != leader_index) {
            let (work, cost) = (lane.get_work() + quantum, lane.get_cost_against(leader, quantum));
            let Some(weight) = self.get_weight(lane, leader) else {
                let is_challenger = self.challenger == Some(index);
                exploration_work += if is_challenger { lane.sample_work } else { lane.get_work() };
                cheapest =
                    cheapest.filter(|&(_, other)| other <= cost).or(Some((Some(index), cost)));
                continue;
            };
            let usage = match lane.lane {
                Lane::DepthFirst | Lane::Shallow | Lane::BestFirst => {
                    // The best-first lane takes no share from the other two of these.
                    let others = lanes
                        .iter()
                        .filter(|other| other.lane != Lane::BestFirst || other.lane == lane.lane);
                    let total_work: u64 = others.map(LaneEvidence::get_work).sum();
                    work as f64 / (total_work + quantum - lane.get_work()) as f64 / weight
                }
                _ => get_usage(work, cost, lane.estimate, weight),
            };
            if usage < best_usage {
                (best, best_usage, best_weight) = (index, usage, weight);
            }
        }
        if let Some((index, cost)) = cheapest {
            let estimate = index.map_or(0.0, |index| lanes[index].estimate);
            if get_usage(exploration_work, cost, estimate, self.get_exploration_weight(leader))
                < best_usage
            {
                let Some(index) = index else { return Allocation::AddAlternative };
                (best, best_weight) = (index, 0.0);
            }
        }
        let (lane, work) = (&lanes[best], (lanes[best].get_work() + quantum) as f64);
        let budget = match best_weight {
            ..CONTESTED_WEIGHT => MINOR_SAMPLE_SHARE * work,
            _ if best == favorite => {
                let share = MAJOR_SAMPLE_SHARE * lane.get_cost(quantum);
                let full_rate =
                    if lane.is_wide { FIRST_WIDE_SAMPLE_WORK } else { FIRST_SAMPLE_WORK };
                share.min(2.0 * full_rate + share / 4.0)
            }
            _ if best == leader_index => CHALLENGER_SAMPLE_SHARE * work,
            _ => MAJOR_SAMPLE_SHARE * work,
        };
        let budget = budget.max(self.get_first_sample_work(lane).min(MINOR_SAMPLE_SHARE * work));
        let is_due = lane.can_sample && ((lane.sample_work + quantum) as f64) < budget;
        if is_due { Allocation::Sample(best) } else { Allocation::Search(best) }
    }

    /// `None` for an alternative that shares the weight of exploration.
    fn get_weight(&self, lane: &LaneEvidence, leader: &LaneEvidence) -> Option<f64> {
        let is_effective = lane.lane == Lane::Reordered && !lane.is_ineffective(self.is_exhaustive);
        let is_promising = is_effective && lane.ranking.has_disagreed;
        let is_deepening =
            |lane: &LaneEvidence| !self.is_finite && lane.is_deepening(self.has_tables);
        let is_stalled = if self.is_exhaustive { is_deepening(leader) } else { leader.is_silent() };
        let is_modeled = self.is_modeled();
        let is_contender =
            lane.lane == Lane::Planned && self.verdict == Verdict::Cheaper && is_modeled;
        let lead_factor = if is_contender { LEAD_FACTOR / 2.0 } else { LEAD_FACTOR };
        Some(match lane.lane {
            Lane::Shallow if leader.solver.work < SHALLOW_WORK => 0.0,
            Lane::Shallow if lane.solver.work < SHALLOW_WORK => 2.0 * MINOR_WEIGHT,
            Lane::Shallow => INSURANCE_WEIGHT,
            Lane::BestFirst => self.get_best_first_weight(lane, leader),
            Lane::DepthFirst if !is_stalled || leader.branch_count < MIN_BRANCH_COUNT => 0.0,
            Lane::DepthFirst if is_deepening(lane) => MINOR_WEIGHT,
            Lane::DepthFirst => CONTESTED_WEIGHT,
            _ if is_effective && self.has_repeat(leader) => FAVORED_WEIGHT,
            _ if lane.is_ahead_of(leader, lead_factor, self.is_exhaustive) => FAVORED_WEIGHT,
            _ if is_promising && is_stalled && !is_modeled => FAVORED_WEIGHT,
            _ if is_promising && is_stalled => CONTESTED_WEIGHT,
            _ if is_contender && !self.has_repeat(lane) => CONTESTED_WEIGHT,
            Lane::Alternative(_) => return None,
            _ if self.is_finite && self.verdict <= Verdict::SameCalls && leader.is_narrow() => {
                INSURANCE_WEIGHT
            }
            _ => MINOR_WEIGHT,
        })
    }

    /// Until one of the two lanes finds more answers, the evidence for best-first search is that
    /// propagation is effective, and that the search is infinite.
    fn get_best_first_weight(&self, lane: &LaneEvidence, leader: &LaneEvidence) -> f64 {
        let is_behind = lane.solver.answer_count < leader.solver.answer_count;
        match (lane.propagation.is_effective(), !self.is_finite) {
            _ if leader.solver.work < BEST_FIRST_DELAY
                || leader.branch_count < MIN_BRANCH_COUNT =>
            {
                0.0
            }
            _ if lane.is_ahead_of(leader, LEAD_FACTOR, false) => FAVORED_WEIGHT,
            _ if is_behind || !leader.is_silent() => MINOR_WEIGHT,
            (true, true) => FAVORED_WEIGHT,
            (true, false) | (false, true) => 1.0,
            (false, false) => MINOR_WEIGHT,
        }
    }

    /// The weight of all alternatives together. The more the planner agrees with the written order,
    /// the more likely it is that the author chose a good one.
    fn get_exploration_weight(&self, leader: &LaneEvidence) -> f64 {
        match self.verdict {
            _ if leader.is_narrow() => 1.0 / 32.0,
            Verdict::Same | Verdict::SameCalls => 1.0 / 12.0,
            Verdict::Equal | Verdict::Cheaper => 1.0 / 8.0,
            Verdict::Necessary => 1.0 / 4.0,
        }
    }

    fn get_first_sample_work(&self, lane: &LaneEvidence) -> f64 {
        match self.verdict {
            _ if lane.has_full_sample => 0.0,
            Verdict::Same | Verdict::SameCalls => 0.0,
            _ if lane.is_wide => FIRST_WIDE_SAMPLE_WORK,
            _ => FIRST_SAMPLE_WORK,
        }
    }

    /// A search for some answers is expected to be infinite, so there a repeat is no evidence.
    pub fn has_repeat(&self, lane: &LaneEvidence) -> bool {
        self.is_exhaustive && lane.has_repeat
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUANTUM: u64 = 1_000;

    /// The percentage of 10,000 quanta that each of `lanes` gets.
    fn simulate(allocator: &mut WorkAllocator, lanes: &mut [LaneEvidence]) -> Vec<u64> {
        for _ in 0..10_000 {
            let Allocation::Search(index) = allocator.allocate(lanes, QUANTUM) else {
                panic!("no lane can be sampled");
            };
            lanes[index].solver.work += QUANTUM;
        }
        lanes.iter().map(|lane| (lane.solver.work + 50 * QUANTUM) / (100 * QUANTUM)).collect()
    }

    fn create_lanes() -> [LaneEvidence; 3] {
        [Lane::Written, Lane::Planned, Lane::Reordered].map(|lane| LaneEvidence::new(lane, false))
    }

    fn create_allocator(verdict: Verdict) -> WorkAllocator {
        WorkAllocator { is_exhaustive: true, is_finite: true, verdict, ..WorkAllocator::default() }
    }

    #[test]
    fn the_verdict_decides_the_initial_shares() {
        let shares = [Verdict::Equal, Verdict::Cheaper, Verdict::Necessary]
            .map(|verdict| simulate(&mut create_allocator(verdict), &mut create_lanes()));
        assert_eq!(shares, [[92, 4, 4], [73, 24, 3], [4, 92, 4]]);
    }

    #[test]
    fn best_first_search_is_favored_until_the_leader_has_more_answers() {
        let shares = [(0, 0), (1, 0), (1, 1)].map(|(wake_count, answer_count)| {
            let mut lanes =
                [Lane::Written, Lane::BestFirst].map(|lane| LaneEvidence::new(lane, false));
            (lanes[0].branch_count, lanes[0].solver.answer_count) =
                (MIN_BRANCH_COUNT, answer_count);
            (lanes[1].propagation.choice_count, lanes[1].propagation.wake_count) = (1, wake_count);
            simulate(&mut WorkAllocator::default(), &mut lanes)[1]
        });
        assert_eq!(shares, [50, 80, 4]);
    }

    #[test]
    fn a_repeat_demotes_a_lane() {
        let shares = [[false, true], [true, true]].map(|repeats| {
            let mut lanes = create_lanes();
            [lanes[0].has_repeat, lanes[1].has_repeat] = repeats;
            simulate(&mut create_allocator(Verdict::Necessary), &mut lanes)
        });
        assert_eq!(shares, [[92, 4, 4], [1, 20, 79]]);
    }

    #[test]
    fn a_lane_with_a_much_smaller_estimate_leads() {
        let shares = [3e8, 1e7].map(|estimate| {
            let mut lanes = create_lanes();
            for (lane, estimate) in lanes.iter_mut().zip([1e9, estimate, 1e9]) {
                (lane.estimate, lane.has_full_sample) = (estimate, true);
            }
            simulate(&mut create_allocator(Verdict::Equal), &mut lanes)
        });
        assert!(shares[0][0] > 80 && shares[1][1] > 95, "{shares:?}");
    }
}
