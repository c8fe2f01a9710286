//! Tabling: SLG resolution (Chen and Warren 1996) with variant tables and subgoal abstraction.
//!
//! A *generator* resolves a call with its clauses, and adds the results to a table. Each caller is a
//! *consumer* of that table. Unlike the SLG-WAM, it interleaves generators fairly, so it finds the
//! complete tables by a periodic sweep of their dependencies, and not with a completion stack.

mod abstraction;
mod agenda;
mod call;
mod call_index;
mod evaluation;
mod ready_queue;
mod table;

pub(super) use call::CallKey;
pub(super) use evaluation::{Evaluation, EvaluationStatus, SliceClock};
pub(super) use table::{AnswerCursor, TableSpace};
