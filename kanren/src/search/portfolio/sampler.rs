//! Estimates the size of a search tree by stochastic enumeration (Rubinstein 2013): Knuth's random
//! probe, with a beam of weighted branches. As in Chen's heuristic sampling, similar branches are
//! merged first, so that the rare kinds survive.
//!
//! The estimate is unbiased, so it is seldom much too high. It is often much too low.

use crate::search::code::CompiledQuery;
use crate::search::machine::{
    HaltReason, Machine, MachineBounds, SearchContext, SelectionMode, Selector, SuspendedBranch,
};
use crate::search::observer::Lane;

/// The width of the first pass over the tree. It doubles with each pass.
const INITIAL_WIDTH: usize = 8;
/// A branch runs until its second fork, or for this many steps, before the beam is narrowed.
const SLICE_STEPS: u64 = 32;
/// No garbage is collected, so sampling stops once a pass has allocated this many words.
const MAX_WORDS: usize = 1 << 20;

/// A branch that stands for `weight` branches.
struct Sample {
    branch: SuspendedBranch,
    weight: f64,
}

pub(super) struct Sampler {
    lane: Lane,
    /// `None` between passes.
    machine: Option<Machine>,
    /// The samples that have yet to run at this level, and those of the next level.
    level: Vec<Sample>,
    successors: Vec<Sample>,
    width: usize,
    rng: fastrand::Rng,
    /// The estimate of this pass so far, and the sum of each earlier one times its width.
    partial_size: f64,
    weighted_sizes: f64,
    /// Whether the tree has been wider than the beam.
    pub has_merged: bool,
    pub is_stopped: bool,
    pub work: u64,
}

impl Sampler {
    pub fn new(lane: Lane) -> Sampler {
        let (machine, level, successors, partial_size, weighted_sizes) = Default::default();
        let (width, rng) = (INITIAL_WIDTH, fastrand::Rng::with_seed(0));
        let (has_merged, is_stopped, work) = Default::default();
        Sampler {
            lane,
            machine,
            level,
            successors,
            width,
            rng,
            partial_size,
            weighted_sizes,
            has_merged,
            is_stopped,
            work,
        }
    }

    /// The estimated work of the whole search. An unfinished pass can only raise it.
    pub fn get_estimate(&self) -> f64 {
        let (width, earlier_widths) = (self.width as f64, (self.width - INITIAL_WIDTH) as f64);
        let with_partial =
            (self.weighted_sizes + width * self.partial_size) / (earlier_widths + width);
        with_partial.max(self.weighted_sizes / earlier_widths.max(1.0))
    }

    pub fn has_finished_pass(&self) -> bool {
        self.width > INITIAL_WIDTH
    }

    pub fn get_memory(&self) -> usize {
        self.machine.as_ref().map_or(0, Machine::get_memory_usage)
    }

    /// Samples until its work reaches `end_work`. No observer sees its steps.
    pub fn run(
        &mut self,
        context: &mut SearchContext,
        mut selector: Option<&mut dyn Selector>,
        end_work: u64,
    ) {
        let SearchContext { code, atoms, limits, .. } = context;
        let mut context = SearchContext { code, atoms, limits, observer: None };
        let mut machine = self.machine.take().unwrap_or_else(|| self.start_pass(context.code));
        while self.work < end_work {
            if self.level.is_empty() {
                self.narrow_beam();
            }
            let Some(sample) = self.level.pop() else {
                self.weighted_sizes += self.width as f64 * std::mem::take(&mut self.partial_size);
                self.width *= 2;
                return;
            };
            let (work, step_count) = (machine.heap.work, machine.counts.steps);
            machine.bounds = MachineBounds {
                max_work: u64::MAX,
                max_steps: step_count + SLICE_STEPS,
                max_words: context.code.constants.len() + MAX_WORDS,
                max_choice_points: 1,
            };
            self.run_slice(&mut machine, &mut context, selector.as_deref_mut(), sample);
            self.work += machine.heap.work - work;
            if machine.error.is_some() || machine.heap.words().len() >= machine.bounds.max_words {
                self.is_stopped = true;
                return;
            }
        }
        self.machine = Some(machine);
    }

    fn start_pass(&mut self, code: &CompiledQuery) -> Machine {
        let mut machine = Machine::new(code, self.lane);
        // The work of a branch must not depend on which others were sampled.
        machine.is_repeatable = true;
        self.level.push(Sample { branch: machine.create_root_branch(code), weight: 1.0 });
        self.work += code.constants.len() as u64;
        machine
    }

    /// A committed choice with a nested search, or a tabled call, counts as a leaf.
    fn run_slice(
        &mut self,
        machine: &mut Machine,
        context: &mut SearchContext,
        mut selector: Option<&mut (dyn Selector + '_)>,
        Sample { branch, weight }: Sample,
    ) {
        machine.resume(&branch);
        let start_work = machine.heap.work;
        let is_unfinished = loop {
            let mode = match &mut selector {
                Some(selector) => SelectionMode::Dynamic(&mut **selector),
                None => SelectionMode::Leftmost,
            };
            match machine.run(context, mode) {
                HaltReason::Bound | HaltReason::Yield => break machine.error.is_none(),
                HaltReason::Failed => break false,
                _ if machine.backtrack(context.code) => {}
                _ => break false,
            }
        };
        self.partial_size += weight * (machine.heap.work - start_work) as f64;
        if is_unfinished {
            machine.suspend(context.code, |branch| self.successors.push(Sample { branch, weight }));
        }
    }

    /// Makes the successors the next level, after merging the most similar until `width` remain.
    fn narrow_beam(&mut self) {
        let Some(merge_count) = self.successors.len().checked_sub(self.width + 1) else {
            return std::mem::swap(&mut self.level, &mut self.successors);
        };
        let get_stratum = |Sample { branch, .. }: &Sample| {
            (branch.continuation.pending_count, branch.continuation.site, branch.untried != 0)
        };
        self.has_merged = true;
        self.successors.sort_by_key(get_stratum);
        self.work += 20 * self.successors.len() as u64;
        let get_gap = |[left, right]: &[Sample; 2]| {
            let (left, right) = (get_stratum(left), get_stratum(right));
            (left.0 != right.0, left != right, self.rng.u32(..))
        };
        let gaps: Vec<_> = self.successors.array_windows().map(get_gap).collect();
        let max_gap = *gaps.clone().select_nth_unstable(merge_count).1;
        let is_merged = std::iter::once(false).chain(gaps.into_iter().map(|gap| gap <= max_gap));
        for (sample, is_merged) in self.successors.drain(..).zip(is_merged) {
            let Some(other) = self.level.pop_if(|_| is_merged) else {
                self.level.push(sample);
                continue;
            };
            // A light sample tends to be near the root, and so to have a large subtree.
            let chance = sample.weight.sqrt() / (sample.weight.sqrt() + other.weight.sqrt());
            let (kept, chance) =
                if self.rng.f64() < chance { (sample, chance) } else { (other, 1.0 - chance) };
            self.level.push(Sample { weight: (kept.weight / chance).min(1e100), ..kept });
        }
    }
}
