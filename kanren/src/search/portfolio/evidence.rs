//! What is known of a lane's progress, from which the allocator decides its share of the work.

use super::solver::SolverStats;
use crate::search::best_first::PropagationStats;
use crate::search::observer::Lane;
use crate::search::selection::RankingStats;

/// The work at which a lane's depth is first recorded.
const FIRST_DOUBLING: u64 = 128;
/// An estimate raises a lane's cost to at most this multiple of its work, so no lane starves.
const MAX_PENALTY: f64 = 256.0;
/// Under `run*`, ranking is ineffective after more steps without progress on one branch.
const MAX_NO_PROGRESS_COUNT: u32 = 16;
/// Under `run N`, it is ineffective if more than one step in this many makes no progress.
const NO_PROGRESS_PERIOD: u64 = 64;
/// The branches that fill tables start at depth zero, so a smaller depth shows no trend.
const MIN_DIVERGENT_DEPTH: u32 = 64;

pub(super) struct LaneEvidence {
    pub lane: Lane,
    /// False once it has raised an error or has run out of memory.
    pub is_live: bool,
    pub solver: SolverStats,
    pub ranking: RankingStats,
    pub propagation: PropagationStats,
    /// The solver's suspended branches.
    pub branch_count: usize,
    /// Whether the last divergence check found a call that repeats an ancestor.
    pub has_repeat: bool,
    pub can_sample: bool,
    /// The work of its sampler, and the resulting estimate of the solver's total work.
    pub sample_work: u64,
    pub estimate: f64,
    /// Whether the sampler has finished a pass. Until then, `estimate` covers part of the tree.
    pub has_full_sample: bool,
    /// Whether the sampler has found the tree to be wider than its beam.
    pub is_wide: bool,
    /// The solver's work at its first, second, fourth answer and so on.
    answer_works: Vec<u64>,
    /// The solver's maximum depth at the last three doublings of its work, latest first.
    depths: [u32; 3],
    next_doubling: u64,
}

impl LaneEvidence {
    pub fn new(lane: Lane, can_sample: bool) -> LaneEvidence {
        LaneEvidence {
            lane,
            is_live: true,
            solver: SolverStats::default(),
            ranking: RankingStats::default(),
            propagation: PropagationStats::default(),
            branch_count: 0,
            has_repeat: false,
            can_sample,
            sample_work: 0,
            estimate: 0.0,
            has_full_sample: false,
            is_wide: false,
            answer_works: Vec::new(),
            depths: [0; 3],
            next_doubling: FIRST_DOUBLING,
        }
    }

    pub fn is_written_or_planned(&self) -> bool {
        matches!(self.lane, Lane::Written | Lane::Planned)
    }

    /// `solver` must already count the answer.
    pub fn record_answer(&mut self) {
        self.answer_works
            .extend(self.solver.answer_count.is_power_of_two().then_some(self.solver.work));
    }

    /// Returns whether the solver's work has doubled again, and if so records its depth.
    pub fn record_doubling(&mut self) -> bool {
        let has_doubled = self.solver.work >= self.next_doubling;
        if has_doubled {
            self.depths = [self.solver.max_depth, self.depths[0], self.depths[1]];
            self.next_doubling = 2 * self.solver.work;
        }
        has_doubled
    }

    pub fn get_work(&self) -> u64 {
        self.solver.work + self.sample_work
    }

    /// Whether no sample so far has found its tree to be wider than the beam.
    pub fn is_narrow(&self) -> bool {
        (self.can_sample || self.sample_work > 0) && !self.is_wide
    }

    /// Its estimated total work.
    pub fn get_total(&self) -> f64 {
        self.estimate.max(self.get_work() as f64)
    }

    /// Its work after `quantum` more, or its estimated total if that is more.
    pub fn get_cost(&self, quantum: u64) -> f64 {
        let work = (self.get_work() + quantum) as f64;
        self.estimate.clamp(work, MAX_PENALTY * work)
    }

    /// As [`LaneEvidence::get_cost`], but no less than it needs at its rate to find the answers that
    /// `leader` is finding. Every lane has the same answers.
    pub fn get_cost_against(&self, leader: &LaneEvidence, quantum: u64) -> f64 {
        let answer_count = if leader.is_silent() { 0 } else { leader.solver.answer_count };
        let ratio = answer_count as f64 / (self.solver.answer_count + 2) as f64;
        self.get_cost(quantum).max(self.solver.work as f64 * ratio.min(MAX_PENALTY))
    }

    /// Whether the second half of its work has had no answer.
    pub fn is_silent(&self) -> bool {
        2 * self.solver.work_at_last_answer <= self.solver.work
    }

    /// Whether its maximum depth grew by half over the last two doublings of its work.
    pub fn is_deepening(&self, has_tables: bool) -> bool {
        2 * u64::from(self.depths[0]) >= 3 * u64::from(self.depths[2])
            && (!has_tables || self.depths[0] >= MIN_DIVERGENT_DEPTH)
    }

    /// Whether ranking too often finds no call that makes progress.
    pub fn is_ineffective(&self, is_exhaustive: bool) -> bool {
        match is_exhaustive {
            true => self.ranking.max_no_progress_count > MAX_NO_PROGRESS_COUNT,
            false => self.ranking.no_progress_count * NO_PROGRESS_PERIOD > self.solver.step_count,
        }
    }

    /// Whether `other` needs `factor` times the work for as many answers as it has, and may still
    /// for twice as many. In a search that `is_exhaustive`, two early answers may be chance.
    pub fn is_ahead_of(&self, other: &LaneEvidence, factor: f64, is_exhaustive: bool) -> bool {
        let count = self.answer_works.len();
        let get_other_work = |index: usize| other.answer_works.get(index).copied();
        let is_sooner = |work: u64, other_work: u64| factor * (work as f64) < other_work as f64;
        count > if is_exhaustive { 2 } else { 0 }
            && !(is_exhaustive && self.is_silent())
            && is_sooner(
                self.answer_works[count - 1],
                get_other_work(count - 1).unwrap_or(other.solver.work),
            )
            && get_other_work(count).is_none_or(|work| is_sooner(self.solver.work, work))
    }
}
