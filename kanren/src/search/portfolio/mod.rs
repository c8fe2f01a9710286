//! A sequential algorithm portfolio: complete searches of one query share a thread, each with its
//! own order of goals. The query ends when any of them is exhausted.
//!
//! Unlike a SAT portfolio, which takes the first result, it merges the streams of answers.

mod allocator;
mod evidence;
mod exploration;
mod lanes;
mod member;
mod merger;
mod programs;
mod sampler;
mod solver;

use std::borrow::Cow;

use itertools::Itertools;

pub(crate) use self::programs::QueryPrograms;

use self::allocator::{Allocation, get_quantum_size};
use self::evidence::LaneEvidence;
use self::lanes::LaneSet;
use self::member::{LaneSelector, MAX_CHECK_BYTES, MAX_CHECK_WORK, PortfolioMember};
use self::merger::AnswerMerger;
use self::solver::{QuantumResult, Solver, WorkBudget};
use super::machine::{ReifiedAnswer, SearchContext};
use super::observer::{BranchView, DivergentCall, Lane, Observer, Stats};
use super::order::{Reordering, SearchOrder};
use super::strategy::{DepthFirst, Strategy};
use crate::answer::Answer;
use crate::error::{Diagnostic, Error, Result};
use crate::ir::Query;
use crate::limits::{Cutoff, Limits};
use crate::store::AtomTable;

/// After this much work, the answers are no longer stored only for the sake of the shallow lane.
const MAX_SHARED_WORK: u64 = 1_000_000;
/// An ineffective ranking that outlives the static orders may do their work divided by this.
const SURVIVOR_WORK_DIVISOR: u64 = 8;
/// After an overflow, the search may double its work and then do this much more, so that the
/// answers of a finite search do not depend on the position of the overflow among them.
const WORK_AFTER_OVERFLOW: u64 = 100_000_000;

pub(crate) enum SearchOutcome {
    Answer(Answer),
    Working,
    Exhausted,
}

/// What a portfolio shares with the other searches of its query.
pub(crate) struct PortfolioContext<'a, 'o> {
    pub programs: &'a mut QueryPrograms,
    pub atoms: &'a mut AtomTable,
    pub limits: &'a Limits,
    pub observer: Option<&'a mut (dyn Observer + 'o)>,
}

impl<'o> PortfolioContext<'_, 'o> {
    fn get_lane_context(&mut self, member: &PortfolioMember) -> SearchContext<'_, 'o> {
        let (code, observer) = (&self.programs.codes[member.program], self.observer.as_deref_mut());
        SearchContext { code, atoms: self.atoms, limits: self.limits, observer }
    }
}

/// The member at `index` searches until its total work reaches `end_work`.
#[derive(Clone, Copy)]
struct Quantum {
    index: usize,
    end_work: u64,
    /// The bytes that the other lanes and that member itself held at the start.
    other_memory: usize,
    own_memory: usize,
}

pub(crate) struct Portfolio {
    lanes: LaneSet,
    order: SearchOrder,
    merger: AnswerMerger,
    quantum: Option<Quantum>,
    /// The totals of all solvers. A solver's first step, which enters the query, is not counted.
    work: u64,
    step_count: u64,
    peak_memory: usize,
    /// The total work at which the planned lane is dropped, after the written one was.
    plan_deadline: Option<u64>,
    /// The first overflow, and the total work at which it is raised if the search is still running.
    overflow: Option<(Box<Diagnostic>, u64)>,
}

impl Portfolio {
    pub fn new(
        programs: &mut QueryPrograms,
        query: &Query,
        order: &SearchOrder,
        reorder: &Reordering,
    ) -> Portfolio {
        programs.clear_alternatives();
        let (lanes, order) =
            (LaneSet::new(programs, query.count.is_none(), order, reorder), order.clone());
        let (merger, quantum, work, step_count, peak_memory, plan_deadline, overflow) =
            Default::default();
        Portfolio {
            lanes,
            order,
            merger,
            quantum,
            work,
            step_count,
            peak_memory,
            plan_deadline,
            overflow,
        }
    }

    /// Searches until the next answer, for at most one quantum and `max_steps` steps.
    pub fn advance(
        &mut self,
        context: &mut PortfolioContext,
        max_steps: u64,
    ) -> Result<SearchOutcome> {
        let start_work = self.lanes.evidence[0].solver.work;
        let outcome = self.run_quantum(context, max_steps);
        let delay = &mut context.programs.remaining_delay;
        *delay = delay.saturating_sub(self.lanes.evidence[0].solver.work - start_work);
        let Some((overflow, max_work)) = &self.overflow else { return outcome };
        match outcome {
            Ok(SearchOutcome::Working) if self.work < *max_work => outcome,
            Ok(SearchOutcome::Answer(_)) | Err(Error::CutShort(Cutoff::Interrupted)) => outcome,
            _ => Err(Error::Invalid(overflow.clone())),
        }
    }

    fn run_quantum(
        &mut self,
        context: &mut PortfolioContext,
        max_steps: u64,
    ) -> Result<SearchOutcome> {
        let quantum = self.quantum.map_or_else(|| self.allocate_quantum(context), Ok)?;
        let Quantum { index, end_work, other_memory, own_memory } = quantum;
        let is_shared = self.lanes.is_shared();
        let other_memory = other_memory + self.merger.memory + context.atoms.get_memory_usage();
        let (member, evidence) = (&mut self.lanes.members[index], &mut self.lanes.evidence[index]);
        let (lane, before) = (evidence.lane, evidence.solver);
        if lane == Lane::BestFirst && member.solver.is_none() {
            member.program = context.programs.add_unfolded(context.limits)?;
        }
        let context = &mut context.get_lane_context(member);
        let solver = member.solver.get_or_insert_with(|| {
            let strategy: Box<dyn Strategy> = match lane {
                _ if let LaneSelector::BestFirst(search) = &member.selector => {
                    Box::new(search.clone())
                }
                Lane::DepthFirst => Box::new(DepthFirst::default()),
                Lane::Shallow => self.order.create_strategy(false),
                _ => self.order.create_strategy(self.lanes.allocator.is_exhaustive),
            };
            Box::new(Solver::new(context.code, lane, strategy, context.limits))
        });
        let end_step = before.step_count.saturating_add(max_steps);
        let budget = WorkBudget { end_work, end_step, other_memory };
        let result = solver.run(context, member.selector.as_dynamic(), budget);
        member.update_evidence(evidence, matches!(result, Ok(QuantumResult::Answer(_))));
        let after = evidence.solver;
        self.work += after.work - before.work;
        self.step_count += after.step_count.max(1) - before.step_count.max(1);
        self.quantum = (after.work < end_work).then_some(quantum);
        match result {
            Ok(QuantumResult::Preempted) => Ok(SearchOutcome::Working),
            Ok(QuantumResult::Exhausted) => Ok(SearchOutcome::Exhausted),
            Ok(QuantumResult::Answer(found)) => {
                let memory = other_memory + own_memory;
                let convert =
                    |found: Cow<ReifiedAnswer>| ReifiedAnswer::to_answer(found, context, memory);
                let answer = self.merger.merge(lane, found, is_shared, convert);
                Ok(answer.transpose()?.map_or(SearchOutcome::Working, SearchOutcome::Answer))
            }
            Ok(QuantumResult::Overflow(overflow)) => {
                self.overflow.get_or_insert((overflow, 2 * self.work + WORK_AFTER_OVERFLOW));
                Ok(SearchOutcome::Working)
            }
            Err(error) => {
                // A goal that runs early can raise an error that the written order guards against.
                let is_local_to_member = match error {
                    Error::CutShort(cutoff) => cutoff == Cutoff::Memory,
                    _ => lane != Lane::Written,
                };
                self.drop_lane(index);
                if is_local_to_member && self.lanes.count_live() > 0 {
                    Ok(SearchOutcome::Working)
                } else {
                    Err(error)
                }
            }
        }
    }

    /// Checks the limits, and samples and plans until it is the turn of a solver.
    fn allocate_quantum(&mut self, context: &mut PortfolioContext) -> Result<Quantum, Cutoff> {
        let LaneSet { members, evidence, .. } = &mut self.lanes;
        for (index, (member, evidence)) in members.iter_mut().zip(evidence).enumerate() {
            if evidence.record_doubling() && (index == 0 || evidence.is_written_or_planned()) {
                member.check_for_repeat(&mut context.get_lane_context(member), evidence);
            }
        }
        let has_repeat = self.lanes.allocator.has_repeat(&self.lanes.evidence[0]);
        if self.lanes.awaits_plan && (has_repeat || context.programs.remaining_delay == 0) {
            context.programs.run_planner(context.limits)?;
            self.lanes.add_default_lanes(context.programs);
        }
        if let [_, shallow] = &self.lanes.evidence[..]
            && shallow.lane == Lane::Shallow
            && shallow.is_live
            && self.work > MAX_SHARED_WORK
        {
            self.drop_lane(1);
        }
        let size = get_quantum_size(self.work);
        loop {
            self.check_limits(context)?;
            let LaneSet { members, evidence, allocator, exploration, .. } = &mut self.lanes;
            allocator.creation_work =
                exploration.as_ref().map_or(0, |exploration| exploration.work);
            allocator.has_candidates = exploration
                .as_ref()
                .is_some_and(|exploration| exploration.has_candidates(evidence));
            match allocator.allocate(evidence, size) {
                Allocation::Search(index) => {
                    let (end_work, own_memory) =
                        (evidence[index].solver.work + size, members[index].get_memory());
                    let other_memory = self.lanes.get_memory() - own_memory;
                    return Ok(Quantum { index, end_work, other_memory, own_memory });
                }
                Allocation::Sample(index) => {
                    let context = &mut context.get_lane_context(&members[index]);
                    members[index].run_sampler(context, &mut evidence[index], size);
                }
                Allocation::AddAlternative => {
                    let exploration = exploration.as_mut().expect("there are candidates");
                    let added =
                        exploration.add_alternative(evidence, context.programs, context.limits)?;
                    if let Some((lane, program)) = added {
                        self.lanes.add_lane(lane, program, LaneSelector::Leftmost);
                    }
                }
            }
        }
    }

    /// While the lanes together exceed the memory limit, it drops the best-first one, or else the one
    /// that has over half of the memory, or else the last.
    fn check_limits(&mut self, context: &PortfolioContext) -> Result<(), Cutoff> {
        let mut memory = self.get_memory();
        self.peak_memory = self.peak_memory.max(memory);
        while memory > context.limits.memory && self.lanes.count_live() > 1 {
            let largest =
                self.lanes.members.iter().position(|member| 2 * member.get_memory() > memory);
            let best_first =
                self.lanes.find_best_first().filter(|&index| self.lanes.evidence[index].is_live);
            let last = self.lanes.evidence.iter().rposition(|lane| lane.is_live);
            self.drop_lane(best_first.or(largest).or(last).expect("a lane is live"));
            memory = self.get_memory();
        }
        if self.plan_deadline.take_if(|deadline| self.work >= *deadline).is_some()
            && let Some(planned) = self.lanes.allocator.find_favorite(&self.lanes.evidence)
        {
            self.drop_lane(planned);
        }
        context.limits.check(0, memory + context.atoms.get_memory_usage())?;
        // An ineffective ranking can take very long to exhaust memory as the others have.
        let is_hopeless = |(index, lane): (usize, &LaneEvidence)| {
            index > 0
                && lane.lane == Lane::Reordered
                && lane.solver.work > (self.work - lane.solver.work) / SURVIVOR_WORK_DIVISOR
                && lane.is_ineffective(self.lanes.allocator.is_exhaustive)
        };
        let mut live = self.lanes.evidence.iter().enumerate().filter(|(_, lane)| lane.is_live);
        if live.all(is_hopeless) { Err(Cutoff::Memory) } else { Ok(()) }
    }

    /// A plan that may not end can take very long to exhaust memory as the written order has.
    fn drop_lane(&mut self, index: usize) {
        let LaneSet { allocator, evidence, .. } = &self.lanes;
        let best_first_work =
            self.lanes.find_best_first().map_or(0, |index| evidence[index].solver.work);
        let other_work = self.work - best_first_work;
        if index == 0 && !allocator.is_finite && 2 * evidence[0].solver.work > other_work {
            self.plan_deadline = Some(self.work + other_work);
        }
        self.lanes.drop_lane(index);
        self.quantum = None;
        if let Ok(survivor) = self.lanes.evidence.iter().filter(|lane| lane.is_live).exactly_one() {
            self.merger.discard_surplus(survivor.lane);
        }
    }

    /// A recursive call that is likely to make the favorite lane diverge.
    pub fn find_divergent_call(
        &self,
        programs: &QueryPrograms,
        atoms: &mut AtomTable,
        limits: &Limits,
    ) -> Option<DivergentCall> {
        let favorite = self.lanes.allocator.find_favorite(&self.lanes.evidence);
        let member = &self.lanes.members[favorite.unwrap_or(0)];
        let solver = member.solver.as_ref().filter(|solver| solver.get_memory() <= MAX_CHECK_BYTES);
        let mut detector = member.detector.clone();
        if let (None, Some(solver)) = (detector.get_suspect(false), solver) {
            let code = &programs.codes[member.program];
            let context = &mut SearchContext { code, atoms, limits, observer: None };
            detector.run_check(solver.take_snapshot()?, context, MAX_CHECK_WORK);
        }
        detector.get_suspect(solver.is_none()).cloned()
    }

    fn get_memory(&self) -> usize {
        self.merger.memory + self.lanes.get_memory()
    }

    #[inline]
    pub fn get_step_count(&self) -> u64 {
        self.step_count
    }

    pub fn get_stats(&self) -> Stats {
        let peak_memory = self.peak_memory.max(self.get_memory());
        let mut stats = Stats { steps: self.step_count, peak_memory, ..Stats::default() };
        for LaneEvidence { solver, .. } in &self.lanes.evidence {
            stats.unifications += solver.unification_count;
            stats.reorders += solver.reorder_count;
            stats.peak_memory = stats.peak_memory.max(solver.peak_memory);
        }
        stats
    }

    pub fn view_branches(&self, programs: &QueryPrograms, atoms: &AtomTable) -> Vec<BranchView> {
        let view = |member: &PortfolioMember| {
            Some(member.solver.as_ref()?.view_branches(&programs.codes[member.program], atoms))
        };
        self.lanes.members.iter().filter_map(view).flatten().collect()
    }
}
