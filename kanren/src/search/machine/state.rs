//! The machine's registers and choice point stack, and the suspension and resumption of branches.

use super::clause_source::Alternatives;
use super::continuation::{Continuation, GoalAnnotations, PendingGoal};
use super::decisions::DecisionState;
use crate::error::Error;
use crate::limits::{Cutoff, Limits};
use crate::search::code::CompiledQuery;
use crate::search::directional::DirectionalState;
use crate::search::heap::{BindingTrie, GarbageCollector, Heap, TrailMark};
use crate::search::observer::{Lane, Observer};
use crate::search::strategy::StreamEvent;
use crate::store::{AtomTable, Word};

/// The state that the lanes of one query share.
pub(crate) struct SearchContext<'a, 'o> {
    pub code: &'a CompiledQuery,
    pub atoms: &'a mut AtomTable,
    pub limits: &'a Limits,
    pub observer: Option<&'a mut (dyn Observer + 'o)>,
}

pub(crate) type TableId = u32;

/// A call to retry on backtracking. Its arguments are on [`Machine::saved_arguments`].
#[derive(Clone, Copy)]
pub(super) struct ChoicePoint {
    pub continuation: Continuation,
    pub untried: Alternatives,
    pub mark: TrailMark,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SuspendedBranch {
    pub bindings: BindingTrie,
    pub continuation: Continuation,
    /// A record of the current call's arguments.
    pub arguments: Word,
    /// The remaining alternatives of the current call, or zero if it has not begun.
    pub untried: Alternatives,
    /// As [`Machine::query`] and [`Machine::table`].
    pub query: Word,
    pub table: Option<TableId>,
}

/// The totals at which the machine halts.
#[derive(Clone, Copy, Default)]
pub(crate) struct MachineBounds {
    pub max_work: u64,
    pub max_steps: u64,
    pub max_words: usize,
    pub max_choice_points: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct MachineCounts {
    pub steps: u64,
    pub unifications: u64,
    pub reorders: u64,
    pub max_depth: u32,
}

/// A heap, and the branch that is running on it with its choice points.
#[derive(Clone)]
pub(crate) struct Machine {
    pub heap: Heap,
    pub continuation: Continuation,
    pub bounds: MachineBounds,
    pub counts: MachineCounts,
    pub decisions: DecisionState,
    pub stream_trace: Vec<StreamEvent>,
    /// An error that ends the search. The instruction that raised it has failed.
    pub error: Option<Error>,
    /// The table that the branch fills. Its call then takes the place of the query.
    pub table: Option<TableId>,
    pub(super) lane: Lane,
    /// Whether the order of labeling must not depend on what other branches have done.
    pub is_repeatable: bool,
    /// A record of the variable that lists the delayed goals, and then the output variables.
    pub(super) query: Word,
    pub(super) registers: Box<[Word]>,
    /// As [`SuspendedBranch::untried`].
    pub(super) untried: Alternatives,
    pub(super) choice_points: Vec<ChoicePoint>,
    pub(super) saved_arguments: Vec<Word>,
    /// The pending calls from the left, as far as a [`Conjunction`](super::Conjunction) has read.
    pub(super) goal_buffer: Vec<PendingGoal>,
    pub(super) directional: DirectionalState,
}

impl Machine {
    pub fn new(code: &CompiledQuery, lane: Lane) -> Machine {
        Machine {
            heap: Heap::new(&code.constants, lane == Lane::Reordered),
            continuation: Continuation::from_site(CompiledQuery::QUERY_SITE),
            bounds: MachineBounds::default(),
            counts: MachineCounts::default(),
            decisions: DecisionState::default(),
            stream_trace: Vec::new(),
            error: None,
            table: None,
            lane,
            is_repeatable: false,
            query: Word::NIL,
            registers: vec![Word::NIL; code.register_count].into(),
            untried: 0,
            choice_points: Vec::new(),
            saved_arguments: Vec::new(),
            goal_buffer: Vec::new(),
            directional: DirectionalState::new(code),
        }
    }

    /// The branch that calls the query with fresh variables. No other branch may exist.
    pub fn create_root_branch(&mut self, code: &CompiledQuery) -> SuspendedBranch {
        self.heap.resume_branch(BindingTrie::default());
        let continuation = Continuation::from_site(CompiledQuery::QUERY_SITE);
        let arity = code.get_callee(continuation.site).arity;
        let variables: Vec<Word> = (0..=arity).map(|_| self.heap.push_variable()).collect();
        let query = self.heap.push_record([], &variables);
        let arguments = self.heap.push_record([], &variables[1..]);
        let bindings = self.heap.save_final_bindings(None);
        SuspendedBranch { bindings, continuation, arguments, untried: 0, query, table: None }
    }

    /// The size in bytes of the heap, the trail, the choice points and the directional code.
    pub fn get_memory_usage(&self) -> usize {
        let stack = size_of_val(&self.choice_points[..]) + size_of_val(&self.saved_arguments[..]);
        self.heap.count_bytes() + stack + self.directional.count_bytes()
    }

    /// `branches` must be all the live branches. After a cutoff, the heap is unusable.
    pub fn collect_garbage<'b>(
        &mut self,
        branches: impl ExactSizeIterator<Item = &'b mut SuspendedBranch>,
        pool_words: usize,
        limits: &Limits,
    ) -> Result<(), Cutoff> {
        let mut collector = GarbageCollector::new(&mut self.heap, branches.len() == 1, pool_words);
        for SuspendedBranch { bindings, continuation: goals, arguments, query, .. } in branches {
            let roots = [
                query,
                arguments,
                &mut goals.right,
                &mut goals.left,
                &mut goals.ancestors,
                &mut goals.labels,
            ];
            collector.copy_branch(bindings, roots, limits)?;
        }
        collector.swap_spaces();
        Ok(())
    }

    /// Makes the goal record `goal` the current call, and returns the record after it.
    #[inline(always)]
    pub(super) fn load_goal<const REORDERS: bool>(
        &mut self,
        code: &CompiledQuery,
        goal: Word,
    ) -> Word {
        let (fields, current) = (self.heap.get_fields(goal), &mut self.continuation);
        current.site = fields[0].payload();
        let mut arguments = &fields[2..];
        if REORDERS {
            let annotations;
            (arguments, annotations) = arguments.split_at(code.get_callee(current.site).arity);
            (current.ancestors, current.creation_depth) = match *annotations {
                [ancestors, creation_depth, _] => (ancestors, creation_depth.payload()),
                _ => (Word::NIL, 0),
            };
        }
        copy_arguments(&mut self.registers, arguments);
        fields[1]
    }

    /// A goal record of the current call, linked to `next`.
    #[inline]
    pub(super) fn save_current_goal(&mut self, code: &CompiledQuery, next: Word) -> Word {
        let Continuation { site, ancestors, creation_depth, .. } = self.continuation;
        let suffix: GoalAnnotations = [ancestors, Word::from_number(creation_depth), Word::NIL];
        let arguments = self.registers[..code.get_callee(site).arity].iter().copied();
        self.heap.push_record_with_suffix([Word::from_number(site), next], arguments, suffix)
    }

    /// Makes a choice point for the `untried` alternatives of the current call, as it was at `mark`.
    #[inline(always)]
    pub(super) fn push_choice_point(
        &mut self,
        arity: usize,
        untried: Alternatives,
        mark: TrailMark,
    ) {
        for &argument in &self.registers[..arity] {
            self.saved_arguments.push(argument);
        }
        self.choice_points.push(ChoicePoint { continuation: self.continuation, untried, mark });
        self.continuation.min_pending_count = u32::MAX;
    }

    /// Restores the latest choice point. Returns false if there is none.
    #[inline(always)]
    pub fn backtrack(&mut self, code: &CompiledQuery) -> bool {
        self.counts.max_depth = self.counts.max_depth.max(self.continuation.depth);
        let Some(choice_point) = self.choice_points.pop() else {
            self.heap.discard_branch();
            return false;
        };
        (self.continuation, self.untried) = (choice_point.continuation, choice_point.untried);
        let start = self.saved_arguments.len() - code.get_callee(self.continuation.site).arity;
        copy_arguments(&mut self.registers, &self.saved_arguments[start..]);
        self.saved_arguments.truncate(start);
        self.heap.undo_to_mark(choice_point.mark);
        true
    }

    /// Drops the other pending calls of each choice point, so that its own call ends its branches.
    pub fn isolate_choice_points(&mut self) {
        for ChoicePoint { continuation: goals, .. } in &mut self.choice_points {
            (goals.left, goals.right) = (Word::NIL, Word::NIL);
            (goals.left_count, goals.pending_count) = (0, 1);
        }
    }

    /// Passes each choice point to `store` as a branch, oldest first, and then the running branch.
    #[inline]
    pub fn suspend(&mut self, code: &CompiledQuery, mut store: impl FnMut(SuspendedBranch)) {
        self.counts.max_depth = self.counts.max_depth.max(self.continuation.depth);
        self.heap.invert_trail();
        let (query, table) = (self.query, self.table);
        let (mut previous, mut saved) = (None, &self.saved_arguments[..]);
        for ChoicePoint { continuation, untried, mark } in self.choice_points.drain(..) {
            let bindings = self.heap.save_bindings_at(previous, mark);
            let arguments;
            (arguments, saved) = saved.split_at(code.get_callee(continuation.site).arity);
            let arguments = self.heap.push_record([], arguments);
            store(SuspendedBranch { bindings, continuation, arguments, untried, query, table });
            previous = Some(mark);
        }
        self.saved_arguments.clear();
        let (bindings, goals) = (self.heap.save_final_bindings(previous), &self.continuation);
        let arity = if goals.is_finished() { 0 } else { code.get_callee(goals.site).arity };
        let arguments = self.heap.push_record([], &self.registers[..arity]);
        let (continuation, untried) = (*goals, self.untried);
        store(SuspendedBranch { bindings, continuation, arguments, untried, query, table });
    }

    /// Suspends a finished branch that has no choice point, and returns its bindings.
    pub fn suspend_answer(&mut self) -> BindingTrie {
        self.heap.invert_trail();
        self.heap.save_final_bindings(None)
    }

    #[inline]
    pub fn resume(&mut self, branch: &SuspendedBranch) {
        self.heap.resume_branch(branch.bindings);
        self.heap.work += 15;
        (self.continuation, self.untried) = (branch.continuation, branch.untried);
        (self.query, self.table) = (branch.query, branch.table);
        copy_arguments(&mut self.registers, self.heap.get_fields(branch.arguments));
    }
}

/// For up to four words, this is faster than the `memcpy` call of `copy_from_slice`.
#[inline(always)]
pub(super) fn copy_arguments(registers: &mut [Word], arguments: &[Word]) {
    match (registers, arguments) {
        ([a, ..], [x]) => *a = *x,
        ([a, b, ..], [x, y]) => (*a, *b) = (*x, *y),
        ([a, b, c, ..], [x, y, z]) => (*a, *b, *c) = (*x, *y, *z),
        ([a, b, c, d, ..], [x, y, z, w]) => (*a, *b, *c, *d) = (*x, *y, *z, *w),
        (registers, _) => registers[..arguments.len()].copy_from_slice(arguments),
    }
}
