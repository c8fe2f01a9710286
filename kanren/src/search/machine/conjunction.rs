//! The selection rule of SLD resolution: a selector's view of the pending calls of a branch.

use std::ops::ControlFlow;

use super::clause_source::{Alternatives, ClauseSource};
use super::continuation::{GoalAnnotations, PendingGoal};
use super::{Continuation, Machine, SearchContext};
use crate::search::code::{CompiledQuery, Procedure};
use crate::search::heap::{Heap, TrailMark};
use crate::search::observer::{CallView, Event, NodeId, Reorder};
use crate::store::{AtomTable, Word};

/// A selection rule: it decides which of a branch's pending calls runs next.
///
/// No selection drops or repeats an answer. It affects only their order, the work and termination.
pub trait Selector {
    /// The index of the call to run, from the left. An index that `calls` does not
    /// [contain](Conjunction::contains) selects the leftmost call.
    fn choose(&mut self, calls: &mut Conjunction) -> usize;
}

/// How many clause heads of a relation match a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Determinacy {
    /// None: the call fails.
    Failure,
    /// At most one: the call leaves no choice point.
    Semidet,
    /// More than one.
    Nondet,
}

/// The pending calls of a branch that may run next, from the left.
///
/// It ends at a committed choice, across which no call may move. Methods that take an index panic
/// if the conjunction does not [contain](Conjunction::contains) it.
pub struct Conjunction<'a> {
    machine: &'a mut Machine,
    context: SearchContext<'a, 'a>,
    /// The index of the focused call, whose arguments are in the registers.
    focus: usize,
    /// The goal records that are not yet in the machine's `goal_buffer`, once that is in use.
    unread: Option<Word>,
    /// The remaining alternatives of the focused call, if its determinacy has been computed.
    alternatives: Option<Alternatives>,
    /// The goal record of the ancestor relative to which the leftmost call made no progress.
    ancestor: Word,
    /// Whether the branch is suspended before the selected call runs.
    ends_slice: bool,
}

impl Machine {
    /// Makes the call that `selector` chooses current. Continues with its alternatives, if computed.
    #[inline(always)]
    pub(super) fn select_goal(
        &mut self,
        context: &mut SearchContext,
        selector: &mut dyn Selector,
    ) -> ControlFlow<(), Option<Alternatives>> {
        let code = context.code;
        if self.continuation.left_count > 0 && code.get_callee(self.continuation.site).is_impure {
            self.continuation.right = self.save_current_goal(code, self.continuation.right);
            self.load_left_goal(code);
        }
        let newest_ancestors = self.continuation.ancestors;
        let observer = context.observer.as_deref_mut().map(|observer| observer as _);
        let mut calls = Conjunction {
            context: SearchContext { code, atoms: context.atoms, limits: context.limits, observer },
            focus: self.continuation.left_count as usize,
            machine: self,
            unread: None,
            alternatives: None,
            ancestor: Word::NIL,
            ends_slice: false,
        };
        let index = selector.choose(&mut calls);
        let alternatives = calls.commit_selection(index)?;
        if calls.machine.continuation.labels == Word::NIL {
            return ControlFlow::Continue(alternatives);
        }
        let record = calls.unread.map(|_| calls.machine.goal_buffer[calls.focus].record);
        let Some(variable) = self.choose_label(context) else {
            return ControlFlow::Continue(alternatives);
        };
        // The call will be selected again, and must not then be its own ancestor.
        self.continuation.ancestors = record.map_or(newest_ancestors, |record| {
            get_annotations(code, self.heap.get_fields(record))
                .map_or(Word::NIL, |&[ancestors, ..]| ancestors)
        });
        self.continuation.right = self.save_current_goal(code, self.continuation.right);
        self.continuation.pending_count += 1;
        self.call_split(context, variable);
        ControlFlow::Continue(None)
    }

    /// Tries heads until two have matched and `inspect`, which sees the bindings of each match, has
    /// returned false. Returns the alternatives from the first match on.
    #[inline(never)]
    pub(super) fn try_heads(
        &mut self,
        context: &mut SearchContext,
        source: ClauseSource,
        mut untried: Alternatives,
        mut inspect: impl FnMut(&Heap, TrailMark) -> bool,
    ) -> (Determinacy, Alternatives) {
        let (mut from_first_match, mut is_nondeterminate) = (0, false);
        while untried != 0 {
            let (index, rest) = source.split_first(untried);
            if rest == 0 && from_first_match == 0 {
                return (Determinacy::Semidet, untried);
            }
            self.heap.work += 10;
            let mark = self.heap.mark_trail();
            let is_match = self.match_head(context, source, index).is_some();
            let is_last = is_match && !inspect(&self.heap, mark) && from_first_match != 0;
            self.heap.undo_to_mark(mark);
            is_nondeterminate |= is_match && from_first_match != 0;
            if is_match && from_first_match == 0 {
                from_first_match = untried;
            }
            untried = if is_last { 0 } else { rest };
        }
        match is_nondeterminate {
            true => (Determinacy::Nondet, from_first_match),
            false => (Determinacy::Semidet, source.truncate_to_first(from_first_match)),
        }
    }
}

impl<'a> Conjunction<'a> {
    /// Whether there is a call at `index`.
    #[inline]
    pub fn contains(&mut self, index: usize) -> bool {
        if index <= self.get_newest_index() {
            return true;
        }
        let code = self.context.code;
        let is_impure =
            |heap: &Heap, goal| code.get_callee(heap.get_fields(goal)[0].payload()).is_impure;
        self.fill_goal_buffer();
        let Machine { heap, goal_buffer: goals, .. } = &mut *self.machine;
        while let Some(goal) = self.unread.filter(|&goal| goal != Word::NIL && goals.len() <= index)
        {
            if code.has_committed_choice
                && (is_impure(heap, goal) || is_impure(heap, goals[0].record))
            {
                break;
            }
            goals.push(read_goal(heap, code, goal));
            self.unread = Some(heap.get_fields(goal)[1]);
        }
        index < goals.len()
    }

    /// The index of the call that the last step led to. It is the cheapest to inspect and run.
    #[inline]
    pub fn get_newest_index(&self) -> usize {
        self.machine.continuation.left_count as usize
    }

    /// The call at `index`, under the current bindings.
    pub fn get_call(&mut self, index: usize) -> CallView {
        self.focus_on(index);
        self.machine.view_call(self.context.code, self.context.atoms, None)
    }

    /// For each argument of the call at `index`, whether it is bound to a non-variable term.
    #[inline]
    pub fn get_adornment(&mut self, index: usize) -> impl ExactSizeIterator<Item = bool> {
        self.focus_on(index);
        self.get_arguments().iter().map(|&argument| !self.machine.heap.deref(argument).is_var())
    }

    /// The number of steps for which the call at `index` has been pending.
    #[inline]
    pub fn get_age(&mut self, index: usize) -> u32 {
        let creation_depth = if self.unread.is_some() {
            assert!(self.contains(index), "there is no call at index {index}");
            let fields = self.machine.heap.get_fields(self.machine.goal_buffer[index].record);
            get_annotations(self.context.code, fields).map_or(0, |[_, depth, _]| depth.payload())
        } else {
            self.focus_on(index);
            self.machine.continuation.creation_depth
        };
        Word::from_number(self.machine.continuation.depth.wrapping_sub(creation_depth)).payload()
    }

    /// How many clause heads match the call at `index`.
    #[inline(always)]
    pub fn get_determinacy(&mut self, index: usize) -> Determinacy {
        self.inspect_heads(index, |_, _| false)
    }

    /// As [`Conjunction::get_determinacy`], with `inspect` as for [`Machine::try_heads`].
    #[inline(always)]
    pub(crate) fn inspect_heads(
        &mut self,
        index: usize,
        inspect: impl FnMut(&Heap, TrailMark) -> bool,
    ) -> Determinacy {
        self.focus_on(index);
        let procedure = self.get_procedure();
        if procedure.is_impure || procedure.is_tabled() {
            return Determinacy::Nondet;
        }
        self.machine.heap.work += 5;
        let source = ClauseSource::new(procedure);
        let (determinacy, alternatives) = match self.machine.find_candidates(&procedure.index) {
            0 => (Determinacy::Failure, 0),
            candidates if !source.has_several(candidates) => (Determinacy::Semidet, candidates),
            candidates => self.machine.try_heads(&mut self.context, source, candidates, inspect),
        };
        self.alternatives = Some(alternatives);
        determinacy
    }

    /// Loads the call at `index` into the registers. Methods without an index refer to that call.
    #[inline(always)]
    pub(crate) fn focus_on(&mut self, index: usize) {
        if index != self.focus {
            self.move_focus(index);
        }
    }

    fn move_focus(&mut self, index: usize) {
        self.fill_goal_buffer();
        assert!(self.contains(index), "there is no call at index {index}");
        self.machine.load_goal::<true>(self.context.code, self.machine.goal_buffer[index].record);
        (self.focus, self.alternatives) = (index, None);
    }

    /// Lists the calls from the leftmost to the newest in `goal_buffer`, on its first use.
    #[inline]
    fn fill_goal_buffer(&mut self) {
        if self.unread.is_some() {
            return;
        }
        let (machine, code) = (&mut *self.machine, self.context.code);
        machine.goal_buffer.clear();
        let mut goal = machine.save_current_goal(code, machine.continuation.left);
        while goal != Word::NIL {
            machine.goal_buffer.push(read_goal(&machine.heap, code, goal));
            goal = machine.heap.get_fields(goal)[1];
        }
        machine.goal_buffer.reverse();
        machine.heap.work += 15 + machine.goal_buffer.len() as u64;
        self.unread = Some(machine.continuation.right);
    }

    #[inline(always)]
    fn commit_selection(&mut self, index: usize) -> ControlFlow<(), Option<Alternatives>> {
        if self.unread.is_some() || index != self.focus {
            self.relink_goals(index);
        }
        if self.ends_slice {
            return ControlFlow::Break(());
        }
        if self.focus > 0 {
            self.machine.counts.reorders += 1;
            if self.is_observed() {
                self.report_reorder();
            }
        }
        ControlFlow::Continue(self.alternatives)
    }

    /// Links the other calls to the left and right of the call at `index`.
    fn relink_goals(&mut self, index: usize) {
        let index = if self.contains(index) { index } else { 0 };
        self.focus_on(index);
        let Machine { heap, goal_buffer, continuation, .. } = &mut *self.machine;
        let mut link = |next, goal: &PendingGoal| link_goal(heap, self.context.code, *goal, next);
        let unread = self.unread.unwrap_or(continuation.right);
        continuation.left = goal_buffer[..index].iter().fold(Word::NIL, &mut link);
        continuation.right = goal_buffer[index + 1..].iter().rfold(unread, link);
        continuation.left_count = index as u32;
    }

    #[cold]
    fn report_reorder(&mut self) {
        let Some(&leftmost) = self.machine.list_goals(self.machine.continuation.left).last() else {
            return;
        };
        let reorder = Reorder {
            postponed: self.view_record(leftmost),
            ancestor: (self.ancestor != Word::NIL).then(|| self.view_record(self.ancestor)),
            instead: self.get_call(self.focus),
        };
        let event = Event::Reorder(NodeId(self.machine.continuation.node), Box::new(reorder));
        self.machine.report_event(&mut self.context, event);
    }

    #[inline(always)]
    pub(crate) fn get_procedure(&self) -> &'a Procedure {
        self.context.code.get_callee(self.machine.continuation.site)
    }

    #[inline(always)]
    pub(crate) fn get_arguments(&self) -> &[Word] {
        &self.machine.registers[..self.get_procedure().arity]
    }

    /// The heap, the continuation and the arguments, as disjoint borrows.
    #[inline(always)]
    pub(crate) fn borrow_state(&mut self) -> (&mut Heap, &mut Continuation, &[Word]) {
        let arity = self.get_procedure().arity;
        (&mut self.machine.heap, &mut self.machine.continuation, &self.machine.registers[..arity])
    }

    #[inline(always)]
    pub(crate) fn get_heap(&self) -> &Heap {
        &self.machine.heap
    }

    #[inline(always)]
    pub(crate) fn get_continuation(&self) -> &Continuation {
        &self.machine.continuation
    }

    /// The query's output variables.
    pub(crate) fn get_outputs(&self) -> &[Word] {
        &self.machine.heap.get_fields(self.machine.query)[1..]
    }

    /// Whether the branch fills a table.
    pub(crate) fn is_in_table(&self) -> bool {
        self.machine.table.is_some()
    }

    /// Suspends the branch, with the selected call as its current one.
    pub(crate) fn end_slice(&mut self) {
        self.ends_slice = true;
    }

    pub(crate) fn get_code(&self) -> &'a CompiledQuery {
        self.context.code
    }

    pub(crate) fn get_atoms(&self) -> &AtomTable {
        self.context.atoms
    }

    pub(crate) fn is_observed(&self) -> bool {
        self.context.observer.is_some()
    }

    /// The selector's memo for the call at `index`, which is initially nil.
    #[inline]
    pub(crate) fn get_memo(&mut self, index: usize) -> Word {
        self.fill_goal_buffer();
        self.machine.goal_buffer[index].memo
    }

    #[inline]
    pub(crate) fn set_memo(&mut self, index: usize, memo: Word) {
        self.fill_goal_buffer();
        self.machine.goal_buffer[index].memo = memo;
    }

    pub(crate) fn set_reorder_ancestor(&mut self, ancestor: Word) {
        self.ancestor = ancestor;
    }

    pub(crate) fn view_record(&mut self, goal: Word) -> CallView {
        self.machine.view_call(self.context.code, self.context.atoms, Some(goal))
    }
}

/// A goal record that was created without reordering has no annotations.
#[inline(always)]
fn get_annotations<'f>(code: &CompiledQuery, fields: &'f [Word]) -> Option<&'f GoalAnnotations> {
    fields[2 + code.get_callee(fields[0].payload()).arity..].first_chunk()
}

#[inline(always)]
fn read_goal(heap: &Heap, code: &CompiledQuery, record: Word) -> PendingGoal {
    let annotations = get_annotations(code, heap.get_fields(record));
    PendingGoal { record, memo: annotations.map_or(Word::NIL, |&[_, _, memo]| memo) }
}

/// The record of `goal` linked to `next`. It is a copy if its link or its memo has changed.
#[inline(always)]
fn link_goal(heap: &mut Heap, code: &CompiledQuery, goal: PendingGoal, next: Word) -> Word {
    let has_new_memo = read_goal(heap, code, goal.record).memo != goal.memo;
    if !has_new_memo && heap.get_fields(goal.record)[1] == next {
        return goal.record;
    }
    heap.work += 4;
    let (copy, fields) = heap.copy_record(goal.record);
    fields[1] = next;
    if let Some(memo) = fields.last_mut().filter(|_| has_new_memo) {
        *memo = goal.memo;
    }
    copy
}
