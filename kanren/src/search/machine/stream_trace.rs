//! Records where miniKanren's streams would suspend and fork, for the classic strategy to replay.
//!
//! A clause that fails after `n` suspensions still delays the others. It is traced as a choice that
//! fails after `n` or, before the matching clause, as one suspension and such a choice for `n - 1`.

use super::Machine;
use super::clause_source::Alternatives;
use crate::search::code::{ClauseIndex, CompiledClause, Procedure};
use crate::search::strategy::StreamEvent;

impl Machine {
    /// Appends `event`, or merges it into the previous event where that is equivalent.
    #[inline(always)]
    pub(super) fn trace_event(&mut self, event: StreamEvent) {
        match (self.stream_trace.last_mut(), event) {
            (_, StreamEvent::Suspend(0) | StreamEvent::FailingFork { suspension_count: 0, .. }) => {
            }
            (Some(StreamEvent::Suspend(total)), StreamEvent::Suspend(count)) => *total += count,
            (Some(previous @ StreamEvent::Return(_)), StreamEvent::Return(_)) => *previous = event,
            _ => self.stream_trace.push(event),
        }
    }

    /// Traces a call up to the first of its `candidates`.
    #[inline(always)]
    pub(super) fn trace_entry(&mut self, procedure: &Procedure, candidates: Alternatives) {
        self.trace_event(StreamEvent::Suspend(procedure.suspend_count));
        if let ClauseIndex::Bitmask(_) = procedure.index {
            let first = (candidates.trailing_zeros() as usize).min(procedure.clauses.len());
            self.trace_failed_clauses(&procedure.clauses[..first]);
        }
    }

    /// Traces the alternatives `tried`, of which the clause `matched` was the first to match.
    #[inline(always)]
    pub(super) fn trace_alternatives(
        &mut self,
        procedure: &Procedure,
        tried: Alternatives,
        matched: Option<usize>,
        has_forked: bool,
    ) {
        let level = self.continuation.pending_count;
        // The compiler ensures that the clauses of a hash-indexed procedure do not suspend.
        let ClauseIndex::Bitmask(_) = procedure.index else {
            return self.stream_trace.extend(has_forked.then_some(StreamEvent::Fork(level)));
        };
        let (clauses, first) = (&procedure.clauses, tried.trailing_zeros() as usize);
        self.trace_failed_clauses(&clauses[first..matched.unwrap_or(clauses.len())]);
        let Some(matched) = matched else { return };
        let later = &clauses[matched + 1..];
        if let Some(choice_point) = self.choice_points.last_mut().filter(|_| has_forked) {
            // It resumes at the next clause, so that those that indexing excluded are counted.
            if later.iter().any(|clause| clause.suspend_count > 0) {
                choice_point.untried |= 2 << matched;
            }
            self.stream_trace.push(StreamEvent::Fork(level));
        } else {
            let suspend_count = later.iter().map(|clause| clause.suspend_count).sum();
            self.trace_event(StreamEvent::FailingFork { level, suspension_count: suspend_count });
        }
        self.trace_event(StreamEvent::Suspend(clauses[matched].suspend_count));
    }

    #[inline(always)]
    fn trace_failed_clauses(&mut self, clauses: &[CompiledClause]) {
        for clause in clauses.iter().filter(|clause| clause.suspend_count > 0) {
            self.trace_event(StreamEvent::Suspend(1));
            let level = self.continuation.pending_count;
            self.trace_event(StreamEvent::FailingFork {
                level,
                suspension_count: clause.suspend_count - 1,
            });
        }
    }
}
