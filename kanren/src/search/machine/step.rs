//! The main loop: SLD resolution. A step replaces one call with the body of a matching clause.
//! Backtracking is shallow: a choice point is pushed only after a head matches, if others remain.

use std::ops::ControlFlow;

use super::clause_source::{Alternatives, ClauseSource};
use super::{Machine, Satisfiability, SearchContext, Selector};
use crate::search::code::{ClauseBody, ClauseIndex, Guard, Procedure, SplitKind};
use crate::store::{Word, compute_index_key};

/// The selection rule of one run of the machine.
pub(crate) enum SelectionMode<'a> {
    Leftmost,
    /// Leftmost selection that also records the stream trace.
    Classic,
    Dynamic(&'a mut dyn Selector),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum HaltReason {
    /// The machine reached its bound on work, steps or words, or has an error.
    Bound,
    /// The branch would exceed `max_choice_points`, or has reached an answer ahead of its trace, or
    /// the selector has ended the slice.
    Yield,
    /// The branch failed. Choice points can remain only in [`SelectionMode::Classic`].
    Failed,
    Answer,
    /// The current call is a committed choice whose test needs a nested search.
    Guarded(Guard),
    /// The current call takes its answers from a table.
    Tabled,
}

#[derive(Clone, Copy)]
struct CurrentCall<'c> {
    procedure: &'c Procedure,
    source: ClauseSource<'c>,
    alternatives: Alternatives,
    /// Whether it is entered at the call port, and not by a redo.
    is_new: bool,
}

enum StepResult {
    Resolved,
    Failed,
    Yielded,
}

impl Machine {
    pub fn run(&mut self, context: &mut SearchContext, mode: SelectionMode) -> HaltReason {
        match mode {
            SelectionMode::Leftmost => {
                self.directional.forgive_debts(self.heap.work);
                self.run_loop::<false, false>(context, None)
            }
            SelectionMode::Classic => self.run_loop::<false, true>(context, None),
            SelectionMode::Dynamic(_) if !self.deoptimize_paused_calls(context) => {
                HaltReason::Failed
            }
            SelectionMode::Dynamic(selector) => {
                self.run_loop::<true, false>(context, Some(selector))
            }
        }
    }

    #[inline(never)]
    fn run_loop<const REORDERS: bool, const CLASSIC: bool>(
        &mut self,
        context: &mut SearchContext,
        mut selector: Option<&mut dyn Selector>,
    ) -> HaltReason {
        let code = context.code;
        loop {
            let is_new = self.untried == 0;
            let mut untried = Some(std::mem::take(&mut self.untried));
            if is_new {
                if self.continuation.is_finished()
                    && (self.continuation.labels == Word::NIL || !self.label_at_end(context))
                {
                    let is_ahead = CLASSIC && !self.stream_trace.is_empty();
                    return if is_ahead { HaltReason::Yield } else { HaltReason::Answer };
                }
                if self.has_reached_bound() {
                    return HaltReason::Bound;
                }
                untried = match &mut selector {
                    Some(selector) if REORDERS => {
                        match self.select_goal(context, &mut **selector) {
                            ControlFlow::Continue(alternatives) => alternatives,
                            ControlFlow::Break(()) => return HaltReason::Yield,
                        }
                    }
                    _ if self.continuation.labels != Word::NIL => {
                        self.label_before_call(context);
                        None
                    }
                    _ => None,
                };
                if !REORDERS
                    && !CLASSIC
                    && self.directional.count_call(self.continuation.site)
                    && let Some(is_alive) = self.call_directional(context)
                {
                    if is_alive || self.backtrack(code) {
                        continue;
                    }
                    return HaltReason::Failed;
                }
                self.count_step(context);
            } else if !REORDERS && !CLASSIC && self.is_call_paused() {
                if self.heap.work >= self.bounds.max_work {
                    self.untried = untried.unwrap_or_default();
                    return HaltReason::Bound;
                }
                if !self.resume_directional(context, self.count_allowed_steps())
                    && !self.backtrack(code)
                {
                    return HaltReason::Failed;
                }
                continue;
            }
            let procedure = code.get_callee(self.continuation.site);
            let result = match &procedure.index {
                ClauseIndex::Bitmask(index) => {
                    let alternatives = match untried {
                        Some(untried) => untried,
                        None => index.select::<true>(&self.heap, &mut self.registers),
                    };
                    let source = ClauseSource::Bitmask(&procedure.clauses);
                    let call = CurrentCall { procedure, source, alternatives, is_new };
                    self.resolve_call::<REORDERS, CLASSIC>(context, call)
                }
                ClauseIndex::Guarded(guard) => return HaltReason::Guarded(*guard),
                ClauseIndex::Tabled(_) => return self.halt_at_table(untried.filter(|_| !is_new)),
                _ => self.resolve_hashed::<REORDERS, CLASSIC>(context, procedure, untried, is_new),
            };
            match result {
                StepResult::Resolved => {}
                StepResult::Yielded => return HaltReason::Yield,
                StepResult::Failed => {
                    if context.observer.is_some() {
                        self.report_failure(context);
                    }
                    if CLASSIC || !self.backtrack(code) {
                        return HaltReason::Failed;
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn has_reached_bound(&self) -> bool {
        (self.counts.steps >= self.bounds.max_steps)
            | (self.heap.work >= self.bounds.max_work)
            | (self.heap.words().len() >= self.bounds.max_words)
    }

    #[inline(always)]
    pub(super) fn count_step(&mut self, context: &mut SearchContext) {
        self.heap.work += 10;
        self.counts.steps += 1;
        self.continuation.depth = self.continuation.depth.wrapping_add(1);
        if context.observer.is_some() {
            self.report_call(context);
        }
    }

    #[inline(always)]
    pub(super) fn find_candidates(&mut self, index: &ClauseIndex) -> Alternatives {
        match index {
            ClauseIndex::Bitmask(index) => index.select::<true>(&self.heap, &mut self.registers),
            _ => self.find_hashed_candidates(index),
        }
    }

    #[inline(never)]
    fn find_hashed_candidates(&mut self, index: &ClauseIndex) -> Alternatives {
        self.heap.work += 10;
        let (heap, registers) = (&self.heap, &self.registers);
        let get_key = |term| compute_index_key(heap.words(), term, |word| heap.deref(word));
        match index {
            ClauseIndex::FactTable(table) => {
                table.find_rows(heap.words(), |column| get_key(registers[column])).pack()
            }
            ClauseIndex::Hash(table, paths) => {
                let get_subterm = |column: usize| paths[column].get_subterm(heap, registers);
                table.find_rows(heap.words(), |column| get_key(get_subterm(column)?)).pack()
            }
            ClauseIndex::Bitmask(_) | ClauseIndex::Guarded(_) | ClauseIndex::Tabled(_) => 0,
        }
    }

    /// Procedures with a hash index are resolved out of line, which keeps the main loop fast.
    #[inline(never)]
    fn resolve_hashed<const REORDERS: bool, const CLASSIC: bool>(
        &mut self,
        context: &mut SearchContext,
        procedure: &Procedure,
        untried: Option<Alternatives>,
        is_new: bool,
    ) -> StepResult {
        let alternatives = untried.unwrap_or_else(|| self.find_hashed_candidates(&procedure.index));
        let call =
            CurrentCall { procedure, source: ClauseSource::new(procedure), alternatives, is_new };
        self.resolve_call::<REORDERS, CLASSIC>(context, call)
    }

    /// Replaces `call` with the body of the first of its alternatives that matches.
    #[inline(always)]
    fn resolve_call<const REORDERS: bool, const CLASSIC: bool>(
        &mut self,
        context: &mut SearchContext,
        call: CurrentCall,
    ) -> StepResult {
        let CurrentCall { procedure, source, alternatives, is_new } = call;
        if CLASSIC && is_new {
            self.trace_entry(procedure, alternatives);
        }
        if alternatives == 0 {
            return StepResult::Failed;
        }
        let choice_point_count = self.choice_points.len();
        if source.has_several(alternatives)
            && is_new
            && choice_point_count >= self.bounds.max_choice_points
            && !procedure.is_committed_choice
            && procedure.split_kind != Some(SplitKind::Finite)
        {
            self.untried = alternatives;
            return StepResult::Yielded;
        }
        let matched = self.try_clauses(context, call);
        if CLASSIC {
            let has_forked = self.choice_points.len() > choice_point_count;
            self.trace_alternatives(
                procedure,
                alternatives,
                matched.map(|(index, _)| index),
                has_forked,
            );
        }
        let Some((_, body)) = matched else { return StepResult::Failed };
        self.enter_body::<REORDERS, CLASSIC>(context.code, body);
        StepResult::Resolved
    }

    /// The WAM's `try`, `retry` and `trust`: returns the index and body of the first match.
    #[inline(always)]
    fn try_clauses<'c>(
        &mut self,
        context: &mut SearchContext,
        call: CurrentCall<'c>,
    ) -> Option<(usize, &'c ClauseBody)> {
        let CurrentCall { procedure, source, mut alternatives, .. } = call;
        loop {
            let (first, untried) = source.split_first(alternatives);
            let mark = (untried != 0).then(|| self.heap.mark_trail());
            let matched = self.match_head(context, source, first).map(|body| (first, body));
            let Some(mark) = mark else { return matched };
            self.heap.work += 5;
            if matched.is_none() {
                self.heap.undo_to_mark(mark);
                alternatives = untried;
                continue;
            }
            if procedure.is_committed_choice {
                match self.commit_to_head(context, mark) {
                    Satisfiability::Satisfiable => {}
                    Satisfiability::Undecided => return None,
                    Satisfiability::Unsatisfiable => {
                        alternatives = untried;
                        continue;
                    }
                }
            } else {
                self.push_choice_point(procedure.arity, untried, mark);
            }
            return matched;
        }
    }
}
