//! An order of a body's goals, and its estimate.

use itertools::Itertools;

use super::abstraction::{AbstractClause, get_goal_bit};
use super::analysis::{BodyState, VariantId};
use super::mode::{Mode, VariableSet};
use crate::search::code::CompiledQuery;

/// The levels to which a recursion on smaller arguments is unfolded.
pub(super) const RECURSION_DEPTH: u8 = 4;
/// The cost of an answer, for the goals that run after it.
const ANSWER_COST: f64 = 10.0;

/// The expected steps and answers of a call or a body.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub cost: f64,
    pub answers: f64,
    pub is_finite: bool,
}

impl Estimate {
    pub const UNIT: Estimate = Estimate { cost: 1.0, answers: 1.0, is_finite: true };
    /// It has a magnitude, so that of two divergent orders the one that diverges less often wins.
    pub const DIVERGENT: Estimate = Estimate { cost: 1e15, answers: 1e3, is_finite: false };

    pub fn is_deterministic(&self) -> bool {
        self.is_finite && self.answers < 1.01
    }

    pub fn get_score(&self) -> f64 {
        self.cost + ANSWER_COST * self.answers
    }
}

/// How the bodies of a plan are ordered.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Policy {
    Written,
    Cheapest,
    /// The cheapest, but a recursive call waits for a call that would keep its arguments ground. A
    /// known result bounds the work, which the model cannot see.
    KeepGround,
}

/// The assumptions under which a call is estimated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Unfolding {
    /// The remaining levels of the current recursion.
    pub depth: u8,
    pub policy: Policy,
}

impl Unfolding {
    pub const fn new(policy: Policy) -> Unfolding {
        Unfolding { depth: RECURSION_DEPTH, policy }
    }
}

/// One clause of one variant.
#[derive(Clone, Copy)]
pub(super) struct BodyContext<'a> {
    pub code: &'a CompiledQuery,
    pub clause: &'a AbstractClause,
    pub mode: Mode,
    pub unfolding: Unfolding,
    /// The variables that are ground once all goals have run, if the clause has a delayed goal.
    pub finally_ground: VariableSet,
}

/// The written index of each goal in execution order, and the variant that it then calls.
#[derive(Clone, Default)]
pub(super) struct PlannedBody {
    pub goals: Vec<usize>,
    pub callees: Vec<Option<VariantId>>,
}

impl PlannedBody {
    pub fn is_written(&self) -> bool {
        self.goals.is_sorted()
    }

    pub fn has_written_calls(&self) -> bool {
        self.goals
            .iter()
            .zip(&self.callees)
            .filter_map(|(index, callee)| callee.and(Some(index)))
            .is_sorted()
    }
}

/// The first goals of an order.
#[derive(Clone)]
pub(super) struct PartialOrder {
    pub body: PlannedBody,
    pub state: BodyState,
    pub cost: f64,
    pub is_finite: bool,
}

impl PartialOrder {
    pub fn get_estimate(&self) -> Estimate {
        Estimate { cost: self.cost, answers: self.state.answers, is_finite: self.is_finite }
    }

    pub fn get_score(&self) -> f64 {
        self.get_estimate().get_score()
    }
}

pub(super) fn iter_pending(
    body: BodyContext,
    order: &PartialOrder,
) -> impl Iterator<Item = usize> + use<> {
    let executed = order.state.executed;
    (0..body.clause.goals.len()).filter(move |&index| executed & get_goal_bit(index) == 0)
}

/// The calls that `order` lacks, in the first segment that has any.
pub(super) fn list_pending_calls(body: BodyContext, order: &PartialOrder) -> Vec<usize> {
    let goals = &body.clause.goals;
    let calls = iter_pending(body, order).filter(|&index| goals[index].get_site().is_some());
    calls.min_set_by_key(|&index| goals[index].segment)
}

pub(super) fn is_recursive_call(body: BodyContext, index: usize) -> bool {
    let site = body.clause.goals[index].get_site();
    site.is_some_and(|site| body.code.sites[site as usize].is_recursive)
}
