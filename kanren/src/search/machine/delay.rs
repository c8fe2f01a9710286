//! Coroutining, like Prolog's `when/2`, for negation and Rust functions, and the registry of all
//! the goals that have not finished.
//!
//! A goal that cannot run yet suspends on a variable, as a record of its id, a variable that is
//! bound once it has run, the number of earlier registrations, and its arguments. An integer goal
//! has nil instead of that variable.

use smallvec::SmallVec;

use super::{Machine, SearchContext};
use crate::error::{Diagnostic, Error, Result};
use crate::ir::Function;
use crate::limits::WorkMeter;
use crate::search::code::{DelayedGoal, DelayedGoalId, Pattern};
use crate::search::heap::{Heap, Reifier, ReifyMode, TrailMark};
use crate::store::{
    AtomTable, CellBuilder, CellKind, FactTable, RowCursor, Word, compute_index_key,
};
use crate::term::Token;

type GoalArguments = SmallVec<Word, 4>;

/// The minimum number of additions between two compactions of the list of delayed goals.
const MIN_COMPACTION_INTERVAL: usize = 16;

enum GoalStatus {
    Done(bool),
    /// It can run once this variable is bound, or never.
    DelayOn(Option<Word>),
}
use GoalStatus::{DelayOn, Done};

impl Machine {
    #[inline(never)]
    pub(super) fn call_or_delay(
        &mut self,
        context: &mut SearchContext,
        id: DelayedGoalId,
        patterns: &[Pattern],
    ) -> bool {
        self.heap.work += 3;
        if let DelayedGoal::Integer(formula, _) = &context.code.delayed_goals[id as usize] {
            return self.call_formula(context, id, formula, patterns);
        }
        let arguments: GoalArguments =
            patterns.iter().map(|pattern| self.build_pattern(pattern)).collect();
        self.post_goal(context, id, &arguments)
    }

    /// Runs the goal `id` on `arguments`, or delays it. The caller must then run the wake-ups.
    #[inline(never)]
    pub(super) fn post_goal(
        &mut self,
        context: &mut SearchContext,
        id: DelayedGoalId,
        arguments: &[Word],
    ) -> bool {
        let trigger = match self.try_goal(context, id, arguments) {
            Done(success) => return success,
            DelayOn(trigger) => trigger,
        };
        let has_run = self.heap.push_variable();
        let record = self.push_goal_record(id, has_run, arguments);
        trigger.inspect(|&variable| self.heap.add_suspension(variable, record));
        self.register_goal(context, record);
        true
    }

    pub(super) fn push_goal_record(
        &mut self,
        id: DelayedGoalId,
        has_run: Word,
        arguments: &[Word],
    ) -> Word {
        let stamp = Word::from_number(self.decisions.registration_count as u32);
        self.heap.push_record([Word::from_number(id), has_run, stamp], arguments)
    }

    /// Whether `record` was created after `count` registrations. Stamps wrap, so an old one may seem to be.
    pub(super) fn is_registered_since(&self, record: Word, count: u64) -> bool {
        let (total, stamp) =
            (self.decisions.registration_count, self.heap.get_fields(record)[2].payload());
        u64::from(Word::from_number((total as u32).wrapping_sub(stamp)).payload()) <= total - count
    }

    /// Runs wake-ups and retries the woken goals, to a fixpoint. Returns false on failure.
    #[inline(never)]
    pub(super) fn wake_goals(&mut self, context: &mut SearchContext) -> bool {
        while self.heap.run_wakeups(context.atoms) {
            let Some(record) = self.heap.woken_goals.pop() else { return true };
            if !self.is_delayed(record) {
                continue;
            }
            let (has_run, (id, arguments)) =
                (self.heap.get_fields(record)[1], self.read_delayed_goal(record));
            match self.try_goal(context, id, &GoalArguments::from(arguments)) {
                Done(false) => return false,
                Done(true) => drop(self.heap.unify_atom(has_run, Word::TRUE)),
                DelayOn(trigger) => {
                    _ = trigger.inspect(|&variable| self.heap.add_suspension(variable, record))
                }
            }
        }
        false
    }

    /// An integer goal counts as delayed until it is ground.
    pub(super) fn is_delayed(&self, record: Word) -> bool {
        match self.heap.get_fields(record) {
            [_, Word::NIL, _, operands @ ..] => {
                operands.iter().any(|&operand| self.heap.deref(operand).is_var())
            }
            fields => self.heap.deref(fields[1]).is_var(),
        }
    }

    /// The id and the arguments of the goal in `record`, as [`Machine::post_goal`] takes them.
    pub(super) fn read_delayed_goal(&self, record: Word) -> (DelayedGoalId, &[Word]) {
        let fields = self.heap.get_fields(record);
        (fields[0].payload(), &fields[3..])
    }

    /// A variable that is never bound. Its suspensions are the number of registrations until the
    /// next compaction, and then the records, newest first.
    fn get_registry(&self) -> Word {
        self.heap.get_fields(self.query)[0]
    }

    #[inline]
    pub(super) fn has_registered_goals(&self) -> bool {
        self.heap.get_suspensions(self.get_registry()) != Word::NIL
    }

    pub(super) fn iter_registered_goals(&self) -> impl Iterator<Item = Word> {
        self.heap.iter_list(self.heap.get_suspensions(self.get_registry())).skip(1)
    }

    /// The records of the goals that are still delayed, newest first.
    pub(super) fn list_delayed_goals(&self) -> Vec<Word> {
        self.iter_registered_goals().filter(|&record| self.is_delayed(record)).collect()
    }

    /// The goals that were registered since `mark`, and the attributes that were replaced.
    pub(super) fn list_changes(&self, mark: TrailMark) -> Vec<Word> {
        let mut changes = self.heap.list_changed_attributes(mark, self.get_registry());
        changes
            .extend(self.iter_registered_goals().take_while(|&record| mark.is_older_than(record)));
        changes
    }

    /// Keeps `record` for the answer, for as long as it is delayed or has an overflow.
    pub(super) fn register_goal(&mut self, context: &SearchContext, record: Word) {
        let is_live = |machine: &Machine, record| {
            machine.is_delayed(record) || machine.find_overflow(context, record).is_some()
        };
        if !is_live(self, record) {
            return;
        }
        self.decisions.registration_count += 1;
        let list = self.heap.get_suspensions(self.get_registry());
        let (countdown, goals) = match list.is_cell().then(|| self.heap.split_cell(list)) {
            Some((countdown, goals)) if countdown.payload() > 0 => (countdown.payload() - 1, goals),
            _ => {
                let live: Vec<Word> =
                    self.iter_registered_goals().filter(|&goal| is_live(self, goal)).collect();
                let goals = live.iter().rfold(Word::NIL, |rest, &goal| self.heap.cons(goal, rest));
                (live.len().max(MIN_COMPACTION_INTERVAL) as u32, goals)
            }
        };
        let goals = self.heap.cons(record, goals);
        let list = self.heap.cons(Word::from_number(countdown), goals);
        self.heap.set_suspensions(self.get_registry(), list);
    }

    /// Ends the search with `error`, once the current instruction has failed.
    pub(super) fn raise_error(&mut self, error: Error) {
        self.error.get_or_insert(error);
        self.bounds.max_work = 0;
    }

    fn try_goal(
        &mut self,
        context: &mut SearchContext,
        id: DelayedGoalId,
        terms: &[Word],
    ) -> GoalStatus {
        self.heap.work += 10;
        match &context.code.delayed_goals[id as usize] {
            DelayedGoal::Integer(formula, spans) => {
                Done(self.post_formula(context, id, formula, spans, terms))
            }
            _ if let Some(variable) = self.heap.find_variable(terms[0], |_| true) => {
                DelayOn(Some(variable))
            }
            DelayedGoal::Not(_, table) => Done(!self.has_matching_row(table, &terms[1..])),
            DelayedGoal::Function(_, function) => {
                self.call_function(context, function, &terms[1..]).unwrap_or_else(|error| {
                    self.raise_error(error);
                    Done(false)
                })
            }
        }
    }

    fn has_matching_row(&mut self, table: &FactTable, terms: &[Word]) -> bool {
        let heap = &mut self.heap;
        let get_key =
            |column| compute_index_key(heap.words(), terms[column], |word| heap.deref(word));
        let mut cursor = table.find_rows(heap.words(), get_key).pack();
        let build_list = |heap: &mut Heap, items: &[Word]| {
            items.iter().fold(Word::NIL, |rest, &item| heap.cons(item, rest))
        };
        let arguments = build_list(heap, terms);
        while cursor != 0 {
            let (row, rest) = table.split_first(RowCursor::unpack(cursor));
            let row = build_list(heap, table.get_row(row));
            if heap.visit_unifier(arguments, row, |_, _, _| {}) {
                return true;
            }
            cursor = rest.pack();
        }
        false
    }

    fn call_function(
        &mut self,
        context: &mut SearchContext,
        function: &Function,
        terms: &[Word],
    ) -> Result<GoalStatus> {
        let Some((&result, inputs)) = terms.split_last() else { return Ok(Done(false)) };
        let meter = WorkMeter::new(context.limits, self.get_memory_usage());
        let mode = ReifyMode::Complete(&meter);
        let inputs = Reifier::new(&mut self.heap, context.atoms, mode).reify_flat(inputs)?;
        // A function takes only 64-bit integers. If the branch succeeds, it reports its overflow.
        if inputs.0.iter().any(|word| word.as_wide_integer().is_some()) {
            return Ok(DelayOn(None));
        }
        let inputs = inputs.to_terms(context.atoms, mode)?;
        let Some(value) = function.0(&inputs)? else { return Ok(Done(false)) };
        if !value.is_ground() {
            return Err(Diagnostic::new("a function gave a term with a variable in it").into());
        }
        let value = HeapBuilder(&mut self.heap, context.atoms).build_term(value.as_ref());
        Ok(Done(self.heap.unify_out_of_line(result, value)))
    }
}

/// Builds a ground term on the heap.
struct HeapBuilder<'a>(&'a mut Heap, &'a mut AtomTable);

impl CellBuilder for HeapBuilder<'_> {
    type Value = Word;

    fn build_leaf(&mut self, token: &Token) -> Word {
        self.1.intern(token)
    }

    fn build_cell(&mut self, kind: CellKind, head: Word, tail: Word) -> Word {
        self.0.push_cell(kind, head, tail)
    }
}
