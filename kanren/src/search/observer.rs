//! The events of a search, from which traces, trees and profiles are built.

use crate::print::format_call;
use crate::source::Span;
use crate::term::{Name, Term};

/// Receives a search's events. A search without an observer creates none.
pub trait Observer {
    /// Called for each event, in order.
    fn observe(&mut self, lane: Lane, event: Event);
}

/// One of the searches in a query's portfolio. Each lane has its own search tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lane {
    /// The search that takes conjuncts as written.
    Written,
    /// The search that takes them in the planner's order for each call mode.
    Planned,
    /// The search that selects among the conjuncts at each step.
    Reordered,
    /// The depth-first search that accompanies a search for some answers.
    DepthFirst,
    /// The finely interleaved search that accompanies a search for all answers.
    Shallow,
    /// The search that propagates, and takes the branches with the shortest answers first.
    BestFirst,
    /// A search under one of the planner's other plans, numbered from 1.
    Alternative(u8),
}

impl std::fmt::Display for Lane {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Lane::Written => f.pad("written"),
            Lane::Planned => f.pad("planned"),
            Lane::Reordered => f.pad("reordered"),
            Lane::DepthFirst => f.pad("dfs"),
            Lane::Shallow => f.pad("shallow"),
            Lane::BestFirst => f.pad("best-first"),
            Lane::Alternative(number) => f.pad(&format!("plan-{number}")),
        }
    }
}

/// A call that was unfolded, numbered from 1 within its lane. Node 0 is the query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

/// A call under the current substitution. Variables keep their numbers along a branch, and the
/// deep subterms of a large argument are replaced by the symbol `…`.
#[derive(Clone, Debug, PartialEq)]
pub struct CallView {
    /// The relation's name. An auxiliary procedure adds a suffix, as in `lookupo:or`.
    pub relation: Name,
    /// The arguments.
    pub arguments: Vec<Term>,
    /// Where the call is written.
    pub span: Span,
}

/// An event of a search.
#[derive(Clone, Debug)]
pub enum Event {
    /// A call was unfolded. Calls with the same parent are alternatives.
    Call {
        /// This step.
        node: NodeId,
        /// The previous step on its branch.
        parent: NodeId,
        /// The call.
        call: CallView,
    },
    /// A branch failed after this step.
    Fail(NodeId),
    /// A branch became an answer after this step.
    Answer(NodeId, Vec<Term>),
    /// After this step, the leftmost call was postponed.
    Reorder(NodeId, Box<Reorder>),
}

/// A postponed call, and the reason.
#[derive(Clone, Debug)]
pub struct Reorder {
    /// The call that written order would have run.
    pub postponed: CallView,
    /// The ancestor relative to which it made no progress. If `None`, it only had a worse rank.
    pub ancestor: Option<CallView>,
    /// The conjunct that ran instead.
    pub instead: CallView,
}

/// A recursive call that is likely to make a search diverge.
#[derive(Clone, Debug)]
pub struct DivergentCall {
    /// The call.
    pub call: CallView,
    /// An ancestor that calls the same relation.
    pub ancestor: CallView,
}

/// A snapshot of an unfinished branch.
#[derive(Clone, Debug)]
pub struct BranchView {
    /// The search that it belongs to.
    pub lane: Lane,
    /// The current values of the query's variables.
    pub values: Vec<Term>,
    /// The pending calls, from left to right.
    pub pending: Vec<CallView>,
}

/// Counts of a search's work. They are deterministic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Answers reported.
    pub answers: u64,
    /// Calls unfolded.
    pub steps: u64,
    /// Clause heads unified with a call.
    pub unifications: u64,
    /// Steps that postponed the leftmost call.
    pub reorders: u64,
    /// The maximum size of the search, in bytes.
    pub peak_memory: usize,
}

/// Each argument is shortened to about 40 subterms, or to the precision in `{:.20}`.
impl std::fmt::Display for CallView {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        format_call(&self.relation, &self.arguments, f.precision().unwrap_or(40)).fmt(f)
    }
}
