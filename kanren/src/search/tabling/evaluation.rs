//! The nested search that answers one tabled call of the query, or of a test.
//!
//! It runs only while that caller waits for an answer, and shares only its complete tables. So an
//! infinite table delays no other caller, and a strategy sees the evaluation as one branch.
//!
//! Subgoal abstraction can make a finite search infinite, as well as the reverse. So when calls
//! grow, the evaluation becomes a portfolio of agendas, one for each [`Abstraction`]. They all pass
//! their answers to the caller's table, and the first to complete the call ends them all.

use smallvec::SmallVec;

use super::abstraction::{Abstraction, generalize_call};
use super::agenda::Agenda;
use super::call::CallKey;
use super::table::{AnswerCursor, TableSpace};
use crate::search::heap::Heap;
use crate::search::machine::TableId;
use crate::search::strategy::Branch;
use crate::store::Word;

/// The bounds of the steps in a slice. Within them, it is as long as the caller's.
const MIN_SLICE_STEPS: u64 = 1 << 8;
const MAX_SLICE_STEPS: u64 = 1 << 16;
/// After a new answer, the evaluation doubles its steps, within these bounds, before it returns. A
/// small one then completes first, and its tables serve the calls that follow.
const MIN_ANSWER_DELAY: u64 = 1 << 6;
const MAX_ANSWER_DELAY: u64 = 1 << 20;
/// The first agenda gets this many times the effort of each other.
const PRIMARY_RATIO: u64 = 4;
/// Copying this many cells, or this many bytes of constraints, counts as the effort of one step.
const CELLS_PER_STEP: u64 = 4;
const BYTES_PER_STEP: u64 = 64;

/// The machine's current step, and the one at which the evaluation's slice ends.
pub(crate) struct SliceClock<'a> {
    pub now: u64,
    pub end: &'a mut u64,
}

pub(crate) enum EvaluationStatus {
    /// The stack has the branches to run.
    Running,
    /// The generator of this new table must start.
    Starting(TableId),
    /// The caller has new answers from this cursor on, or the table is complete.
    Returning(AnswerCursor),
}

struct Member {
    agenda: Agenda,
    abstraction: Abstraction,
    /// The number of its root's answers that the caller's table has received.
    forwarded_count: u32,
}

pub(crate) struct Evaluation {
    /// The caller's next answer. Its table is the root of the first member.
    cursor: AnswerCursor,
    members: SmallVec<Member, 1>,
    active: usize,
    /// The abstractions that have been requested. Each gets a member when its turn comes.
    alternatives: SmallVec<Abstraction, 2>,
    slice_steps: u64,
    /// Times count the evaluation's own steps.
    slice_end_time: u64,
    /// The end of the slice, apart from any [extension](Evaluation::extend_slice).
    regular_end_time: u64,
    last_time: u64,
    return_time: Option<u64>,
}

impl Evaluation {
    /// Begins the first slice, and returns the table of `call`, whose generator must start. The
    /// caller's slices have `slice_steps` steps.
    pub fn new(
        space: &mut TableSpace,
        call: CallKey,
        slice_steps: u32,
        clock: SliceClock,
    ) -> (Box<Evaluation>, TableId) {
        let agenda = Agenda::new(space, call);
        let table = agenda.root;
        let mut evaluation = Box::new(Evaluation {
            cursor: AnswerCursor { table, index: 0 },
            members: SmallVec::inline([Member {
                agenda,
                abstraction: Abstraction::Growth,
                forwarded_count: 0,
            }]),
            active: 0,
            alternatives: SmallVec::new(),
            slice_steps: u64::from(slice_steps).clamp(MIN_SLICE_STEPS, MAX_SLICE_STEPS),
            slice_end_time: 0,
            regular_end_time: 0,
            last_time: 0,
            return_time: None,
        });
        evaluation.begin_slice(clock);
        (evaluation, table)
    }

    #[inline]
    pub(crate) fn get_agenda(&mut self) -> &mut Agenda {
        &mut self.members[self.active].agenda
    }

    /// Whether it has nothing to do but run the current branch.
    pub fn is_idle(&self) -> bool {
        self.alternatives.is_empty()
            && self.members[0].agenda.is_idle()
            && self.return_time.is_none()
    }

    #[inline]
    pub fn add_stack(&mut self, stack: &mut Vec<Branch>) {
        self.get_agenda().add_stack(stack);
    }

    /// The table for `call` by the generator of `caller`, and whether it is new. A call that is not
    /// `is_pure` is never generalized. `None` is as for `TermPool::intern_all`.
    pub fn find_table(
        &mut self,
        (space, heap): (&mut TableSpace, &mut Heap),
        caller: TableId,
        mut call: CallKey,
        is_pure: bool,
        clock: SliceClock,
    ) -> Option<(TableId, bool)> {
        let find = |agenda: &Agenda, space: &TableSpace, call: &CallKey| {
            space.find_complete(call).or_else(|| agenda.find_table(space, call))
        };
        let (mut known, mut ancestry) = (find(self.get_agenda(), space, &call), Default::default());
        if known.is_none() {
            let abstraction =
                if is_pure { self.members[self.active].abstraction } else { Abstraction::None };
            let generalization = generalize_call(space, heap, abstraction, caller, &call)?;
            ancestry = generalization.ancestry;
            if let Some(alternative) = generalization.alternative {
                self.request_alternative(alternative, clock);
            }
            if let Some(arguments) = generalization.arguments {
                (call.arguments, call.bounds) = (arguments, Default::default());
                known = find(self.get_agenda(), space, &call);
            }
        }
        self.charge_cells(heap, &call.arguments);
        let table = known.unwrap_or_else(|| self.get_agenda().create_table(space, call, ancestry));
        space.add_dependency(caller, table);
        Some((table, known.is_none()))
    }

    fn request_alternative(&mut self, abstraction: Abstraction, clock: SliceClock) {
        if !self.alternatives.contains(&abstraction) {
            self.alternatives.push(abstraction);
            // Steps on growing calls can be slow.
            self.slice_steps = MIN_SLICE_STEPS;
            self.shorten_slice(self.get_time(&clock) + MIN_SLICE_STEPS, clock);
        }
    }

    #[inline]
    fn charge_cells(&mut self, heap: &Heap, terms: &[Word]) {
        if !self.alternatives.is_empty() {
            let cell_count: u64 =
                terms.iter().map(|&term| u64::from(heap.count_open_cells(term))).sum();
            self.get_agenda().effort += cell_count / CELLS_PER_STEP;
        }
    }

    /// Counts the capture of constraints of this size as effort.
    pub fn charge_constraints(&mut self, byte_count: usize) {
        if !self.alternatives.is_empty() {
            self.get_agenda().effort += byte_count as u64 / BYTES_PER_STEP;
        }
    }

    /// Adds `row` to the table `id`. Every answer of every table passes through here.
    #[inline]
    pub fn add_answer(
        &mut self,
        (space, heap): (&mut TableSpace, &Heap),
        id: TableId,
        row: &[Word],
        clock: SliceClock,
    ) {
        self.charge_cells(heap, row);
        if self.get_agenda().add_row(space, id, row) && id == self.cursor.table {
            let time = self.get_time(&clock);
            let return_time = self.schedule_return(time);
            self.shorten_slice(if space[id].is_complete() { time } else { return_time }, clock);
        }
    }

    fn schedule_return(&mut self, time: u64) -> u64 {
        *self.return_time.get_or_insert(time + time.clamp(MIN_ANSWER_DELAY, MAX_ANSWER_DELAY))
    }

    #[inline]
    fn get_time(&self, clock: &SliceClock) -> u64 {
        (self.slice_end_time + clock.now).saturating_sub(*clock.end).max(self.last_time)
    }

    fn shorten_slice(&mut self, end_time: u64, clock: SliceClock) {
        let excess = self.slice_end_time.saturating_sub(end_time);
        self.slice_end_time -= excess;
        self.regular_end_time = self.regular_end_time.min(end_time);
        *clock.end -= excess;
    }

    fn begin_slice(&mut self, clock: SliceClock) {
        let end_time = self.return_time.unwrap_or(u64::MAX).max(self.last_time);
        self.slice_end_time = end_time.min(self.last_time + self.slice_steps);
        self.regular_end_time = self.slice_end_time;
        *clock.end = clock.now + self.slice_end_time - self.last_time;
    }

    /// Makes the slice `step_count` steps longer than usual, unless answers are waiting to return.
    pub fn extend_slice(&mut self, step_count: u64, slice_end: &mut u64) {
        let end_time =
            self.regular_end_time + if self.return_time.is_some() { 0 } else { step_count };
        *slice_end = (*slice_end + end_time).saturating_sub(self.slice_end_time);
        self.slice_end_time = end_time;
    }

    /// Decides what follows, now that `stack` is empty. `get_owner` gives the table that a branch
    /// fills. The branches that are no longer needed are added to `obsolete`.
    #[inline]
    pub fn advance(
        &mut self,
        space: &mut TableSpace,
        (stack, obsolete): (&mut Vec<Branch>, &mut Vec<Branch>),
        clock: SliceClock,
        get_owner: impl Fn(&Branch) -> TableId,
    ) -> EvaluationStatus {
        let time = self.get_time(&clock);
        let elapsed = time - std::mem::replace(&mut self.last_time, time);
        let agenda = self.get_agenda();
        agenda.effort += elapsed;
        if agenda.is_sweep_due() && !space[agenda.root].is_complete() {
            agenda.sweep(space, obsolete, get_owner);
        }
        if *clock.end > clock.now && !space[agenda.root].is_complete() {
            agenda.take_stack(stack, false);
            return EvaluationStatus::Running;
        }
        self.forward_answers(space, obsolete);
        let root = &space[self.cursor.table];
        if self.return_time.take_if(|due| *due <= time).is_some() || root.is_complete() {
            let next = AnswerCursor { index: root.answer_count, ..self.cursor };
            return EvaluationStatus::Returning(std::mem::replace(&mut self.cursor, next));
        }
        self.begin_slice(clock);
        self.choose_member(space, stack)
    }

    fn choose_member(
        &mut self,
        space: &mut TableSpace,
        stack: &mut Vec<Branch>,
    ) -> EvaluationStatus {
        let get_effort =
            |index: usize| self.members.get(index).map_or(0, |member| member.agenda.effort);
        let is_due =
            |&index: &usize| PRIMARY_RATIO * (get_effort(index) + MIN_SLICE_STEPS) < get_effort(0);
        self.active = (1..=self.alternatives.len()).find(is_due).unwrap_or(0);
        if self.active < self.members.len() {
            self.get_agenda().take_stack(stack, true);
            return EvaluationStatus::Running;
        }
        let agenda = Agenda::new(space, space[self.cursor.table].call.clone());
        let abstraction = self.alternatives[self.active - 1];
        EvaluationStatus::Starting(
            self.members.push_mut(Member { agenda, abstraction, forwarded_count: 0 }).agenda.root,
        )
    }

    /// Makes the first member active, and gives it the new answers of the one that was.
    fn forward_answers(&mut self, space: &mut TableSpace, obsolete: &mut Vec<Branch>) {
        let member = &mut self.members[std::mem::take(&mut self.active)];
        let (table, answer_count) = (member.agenda.root, space[member.agenda.root].answer_count);
        if table == self.cursor.table {
            return;
        }
        for index in std::mem::replace(&mut member.forwarded_count, answer_count)..answer_count {
            let row = space.copy_row(AnswerCursor { table, index });
            if self.members[0].agenda.add_row(space, self.cursor.table, &row) {
                self.schedule_return(self.last_time);
            }
        }
        if space[table].is_complete() {
            space.complete_table(self.cursor.table, obsolete);
        }
    }

    /// Frees its incomplete tables, and adds all its branches to `branches`.
    pub fn abandon(self, space: &mut TableSpace, branches: &mut Vec<Branch>) {
        self.members.into_iter().for_each(|member| member.agenda.abandon(space, branches));
    }
}
