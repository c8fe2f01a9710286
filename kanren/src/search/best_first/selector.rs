//! The selection rule: runs every determinate call, and then picks the call to branch on.

use std::cmp::Reverse;

use itertools::Itertools;
use smallvec::SmallVec;

use super::choices::{ChoiceId, Solutions};
use super::expansion::Assessment;
use super::frontier::{Node, Propagation};
use super::state::{BestFirst, SearchState};
use super::suspension::{SuspendedCall, suspend_if_nondeterminate};
use crate::search::machine::{Conjunction, Selector};
use crate::store::Word;

/// An instantiated call is sought among this many, which is about the calls of one or two
/// examples. Guesses about all the examples at once would multiply.
const SELECTION_WINDOW: usize = 12;
/// After this many steps without a sibling, a branch is evaluating a long example or is in a loop.
/// Its data is then measured at every fixpoint, since only the former uses data up.
const MAX_UNMEASURED_STEPS: u32 = 512;
/// More steps than it takes to check a program against a few examples.
const MIN_OVERDUE_DEPTH: u32 = 1 << 12;

impl Selector for BestFirst {
    fn choose(&mut self, calls: &mut Conjunction) -> usize {
        // The evaluation of a table has a search order of its own.
        if calls.is_in_table() {
            return 0;
        }
        let state = &mut *self.0.borrow_mut();
        state.expansion.work = calls.get_heap().work;
        let step_count = calls.get_continuation().depth.wrapping_sub(state.expansion.parent_depth);
        let newest = calls.get_newest_index();
        match (step_count, state.expansion.parent.propagation) {
            (0, Propagation::Fixpoint { is_ambiguous }) => {
                state.start_choice(calls, is_ambiguous);
                return newest;
            }
            (1, Propagation::Fixpoint { is_ambiguous: false }) if state.defer_child(calls) => {
                return newest;
            }
            (0, Propagation::Interrupted)
                if let Some(index) = find_overdue_call(calls, &mut state.expansion.parent) =>
            {
                return index;
            }
            _ => {}
        }
        let index = match suspend_if_nondeterminate(calls, newest) {
            false => newest,
            true => match state.find_determinate_call(calls) {
                Ok(index) => index,
                Err(call_count) => return state.end_at_fixpoint(calls, call_count),
            },
        };
        state.choices.record_step(get_tag(calls));
        index
    }
}

/// The nearest ancestor of the call in focus that the search has branched on.
fn get_tag(calls: &Conjunction) -> ChoiceId {
    calls.get_continuation().ancestors.payload()
}

/// The oldest call, if the depth has doubled since `node` last selected it. That makes the rule fair,
/// and yet forks a long evaluation only a logarithmic number of times.
fn find_overdue_call(calls: &mut Conjunction, node: &mut Node) -> Option<usize> {
    let depth = calls.get_continuation().depth;
    if depth < MIN_OVERDUE_DEPTH || depth / 2 < node.overdue_depth {
        return None;
    }
    node.overdue_depth = depth;
    let ages = (0..).map_while(|index| calls.contains(index).then(|| calls.get_age(index)));
    ages.position_min_by_key(Reverse)
}

fn is_ambiguous(calls: &mut Conjunction, index: usize) -> bool {
    SuspendedCall(calls.get_memo(index)).is_ambiguous(calls.get_heap())
}

/// Whether the call at `index` relates several bound arguments to at most one unbound, so that a
/// wrong guess about it soon fails.
fn is_instantiated(calls: &mut Conjunction, index: usize) -> bool {
    let adornment = calls.get_adornment(index);
    let (arity, bound_count) = (adornment.len(), adornment.filter(|&is_bound| is_bound).count());
    bound_count >= 2 && arity - bound_count <= 1
}

impl SearchState {
    /// Tags the current call, and so its descendants, with a new choice.
    fn start_choice(&mut self, calls: &mut Conjunction, is_ambiguous: bool) {
        let parent = &mut self.expansion.parent;
        parent.latest_choice = self.choices.add_choice(get_tag(calls), parent.cost, is_ambiguous);
        calls.borrow_state().1.ancestors = Word::from_number(parent.latest_choice);
        self.choices.restart(parent.latest_choice);
        self.stats.choice_count += u64::from(!is_ambiguous);
    }

    /// Ends the slice of a new child and returns true, if its answer has grown and lost no hole. Such
    /// a child seldom fails and is seldom chosen, so propagating it now would be wasted.
    fn defer_child(&mut self, calls: &mut Conjunction) -> bool {
        let (parent, shape) = (self.expansion.parent, self.summarizer.measure_answer(calls));
        let is_deferred = shape.cell_count > parent.shape.cell_count
            && shape.hole_count >= parent.shape.hole_count;
        if is_deferred {
            let node = Node { propagation: Propagation::Deferred, shape, ..parent };
            self.expansion.assessment = Some(Assessment::new(node));
            calls.end_slice();
        }
        is_deferred
    }

    /// Looks to the right of the newest call and then to its left, and suspends each nondeterminate
    /// call that is awake. The error is the number of calls.
    fn find_determinate_call(&mut self, calls: &mut Conjunction) -> Result<usize, usize> {
        let mut is_determinate = |calls: &mut Conjunction, index| {
            let call = SuspendedCall(calls.get_memo(index));
            calls.borrow_state().0.work += 4;
            let is_determinate =
                call.is_awake(calls.get_heap()) && !suspend_if_nondeterminate(calls, index);
            self.stats.wake_count += u64::from(is_determinate && call.0 != Word::NIL);
            is_determinate
        };
        let newest = calls.get_newest_index();
        let mut end = newest + 1;
        while calls.contains(end) {
            if is_determinate(calls, end) {
                return Ok(end);
            }
            end += 1;
        }
        (0..newest).find(|&index| is_determinate(calls, index)).ok_or(end)
    }

    /// Assesses the branch and ends its slice. Returns the index of the call to branch on.
    fn end_at_fixpoint(&mut self, calls: &mut Conjunction, call_count: usize) -> usize {
        let ambiguous = (0..call_count).find(|&index| is_ambiguous(calls, index));
        let mut node = self.expansion.parent;
        let index = find_overdue_call(calls, &mut node).or(ambiguous).unwrap_or_else(|| {
            let mut window = 0..call_count.min(SELECTION_WINDOW);
            window.find(|&index| is_instantiated(calls, index)).unwrap_or(0)
        });
        node.propagation = Propagation::Fixpoint { is_ambiguous: is_ambiguous(calls, index) };
        node.shape = self.summarizer.measure_answer(calls);

        // An ambiguous call usually has one surviving child, which is summarized instead.
        let is_long = node.forced_step_count > MAX_UNMEASURED_STEPS;
        let summary = (ambiguous.is_none() || is_long)
            .then(|| self.summarizer.summarize_calls(calls, call_count, node.shape))
            .flatten();
        let is_duplicate = summary.is_some_and(|summary| summary.is_duplicate);
        let Solutions { max_cost, has_filled_hole } =
            if is_duplicate { Solutions::NONE } else { self.rank_solutions(calls, call_count) };
        node.is_data_current &= !has_filled_hole && !is_long;
        if let Some(summary) = summary.filter(|_| !node.is_data_current) {
            (node.data_size, node.is_data_current) = (summary.data_size, true);
        }
        self.expansion.assessment = Some(Assessment { node, max_cost, is_duplicate });
        calls.borrow_state().0.work += 80;
        calls.end_slice();
        index
    }

    fn rank_solutions(&mut self, calls: &mut Conjunction, call_count: usize) -> Solutions {
        let read_tag = |index| {
            calls.focus_on(index);
            get_tag(calls)
        };
        let tags: SmallVec<ChoiceId, 32> = (0..call_count).map(read_tag).collect();
        self.choices.rank_solutions(&tags, &mut calls.borrow_state().0.work)
    }
}
