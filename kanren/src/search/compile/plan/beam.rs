//! The search for the cheapest order of a body. As in a System R optimizer, orders are compared by
//! the set of goals that they have run. Here only a beam of those sets is kept.

use itertools::Itertools;

use super::cost::CostModel;
use super::order::{
    BodyContext, PartialOrder, Policy, is_recursive_call, iter_pending, list_pending_calls,
};

/// The beam holds this many orders, divided by the number of goals.
const BEAM_SIZE: usize = 64;
/// The written order stays unless it is estimated to cost this many times as much as the best.
const WRITTEN_TOLERANCE: f64 = 1.5;

/// The next call is one of the first class that has any. The model's depth is too small to show
/// that this pays. A call within the caller's recursion is in the second class or the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CallClass {
    Deterministic,
    DeterministicRecursion,
    /// It ends, and does not only split cases on unknown values.
    Finite,
    Other,
}

impl CostModel {
    /// The cheapest order, unless the written one is admissible and nearly as cheap.
    pub fn order_body(&mut self, body: BodyContext) -> PartialOrder {
        let goals = &body.clause.goals;
        if goals.len() < 2 || body.clause.is_fixed || body.unfolding.policy == Policy::Written {
            return self.evaluate_order(body, 0..goals.len());
        }
        let (mut order, mut is_admissible, mut is_in_doubt) = (self.start_order(body), true, false);
        for index in (0..goals.len()).filter(|&index| goals[index].get_site().is_some()) {
            self.add_ready_goals(body, &mut order);
            let (class, candidates) = self.list_candidates(body, &order);
            let own_class = if candidates.contains(&index) {
                class
            } else {
                self.classify_call(body, &order, index)
            };
            is_admissible &= own_class == class || own_class == CallClass::DeterministicRecursion;
            is_in_doubt |= own_class != class
                || class > CallClass::DeterministicRecursion && candidates.len() > 1;
            self.add_call(body, &mut order, index);
        }
        self.add_ready_goals(body, &mut order);
        if is_in_doubt {
            let start = self.start_order(body);
            let best = self.complete_order(body, start);
            if !is_admissible || order.get_score() > WRITTEN_TOLERANCE * best.get_score() {
                return best;
            }
        }
        if order.body.is_written() {
            return order;
        }
        let written = self.evaluate_order(body, 0..goals.len());
        if is_cheaper(&order, &written) { order } else { written }
    }

    /// The cheapest completion of `prefix` that the beam finds. Ties keep the written order.
    pub fn complete_order(&mut self, body: BodyContext, mut prefix: PartialOrder) -> PartialOrder {
        let width = (BEAM_SIZE / body.clause.goals.len()).max(1);
        self.add_ready_goals(body, &mut prefix);
        let mut beam = vec![prefix];
        while beam[0].body.goals.len() < body.clause.goals.len() {
            let mut successors: Vec<PartialOrder> = Vec::new();
            for order in &beam {
                for index in self.list_candidates(body, order).1 {
                    let mut successor = order.clone();
                    self.add_call(body, &mut successor, index);
                    self.add_ready_goals(body, &mut successor);
                    let executed = successor.state.executed;
                    match successors.iter_mut().find(|other| other.state.executed == executed) {
                        Some(other) if is_cheaper(&successor, other) => *other = successor,
                        Some(_) => {}
                        None => successors.push(successor),
                    }
                }
            }
            if successors.len() > width {
                successors.sort_by(|left, right| left.get_score().total_cmp(&right.get_score()));
                successors.truncate(width);
            }
            beam = successors;
        }
        beam.swap_remove(0)
    }

    /// The best class among the pending calls, and the calls in it.
    fn list_candidates(
        &mut self,
        body: BodyContext,
        order: &PartialOrder,
    ) -> (CallClass, Vec<usize>) {
        let calls = list_pending_calls(body, order).into_iter();
        let best = calls
            .map(|index| (self.classify_call(body, order, index), index))
            .min_set_by_key(|call| call.0);
        (best[0].0, best.into_iter().map(|(_, index)| index).collect())
    }

    fn classify_call(
        &mut self,
        body: BodyContext,
        order: &PartialOrder,
        index: usize,
    ) -> CallClass {
        let estimate = self.estimate_goal(body, &order.state, index);
        let is_deterministic = estimate.is_deterministic()
            && !self.is_early_test(body, order, index)
            && !(body.unfolding.policy == Policy::KeepGround
                && drops_ground_argument(body, order, index));
        match (is_deterministic, is_recursive_call(body, index)) {
            (true, false) => CallClass::Deterministic,
            (true, true) => CallClass::DeterministicRecursion,
            (false, false) if estimate.is_finite && self.binds_variable(body, order, index) => {
                CallClass::Finite
            }
            (false, _) => CallClass::Other,
        }
    }

    /// Whether the call `index` has one free variable, and leaves it free. It then only posts
    /// constraints, which prune no sooner than the same call would after the variable is bound.
    fn is_early_test(&mut self, body: BodyContext, order: &PartialOrder, index: usize) -> bool {
        let store = &order.state.store;
        let unknown = body.clause.goals[index].variables & !store.ground;
        unknown.is_power_of_two()
            && unknown & store.closed == 0
            && !self.binds_variable(body, order, index)
    }

    /// Whether the call `index` instantiates a variable further, or has none left to instantiate.
    fn binds_variable(&mut self, body: BodyContext, order: &PartialOrder, index: usize) -> bool {
        let mut state = order.state;
        self.analysis.execute_goal(body.code, body.clause, &mut state, index);
        state.store != order.state.store
            || state.store.is_ground(body.clause.goals[index].variables)
    }

    /// Appends the delayed goals that can be evaluated, and those whose segment has no call left.
    fn add_ready_goals(&mut self, body: BodyContext, order: &mut PartialOrder) {
        let goals = &body.clause.goals;
        let next_call = iter_pending(body, order).find(|&index| goals[index].get_site().is_some());
        let segment = next_call.map_or(u32::MAX, |call| goals[call].segment);
        let find_ready = |order: &PartialOrder| {
            let mut allowed =
                iter_pending(body, order).filter(|&index| goals[index].segment <= segment);
            let ready = allowed.find(|&index| {
                goals[index].is_ready(&order.state.store)
                    && goals[index].guards & !order.state.executed == 0
            });
            ready
                .or_else(|| iter_pending(body, order).find(|&index| goals[index].segment < segment))
        };
        while let Some(index) = find_ready(order) {
            self.extend_order(body, order, index);
        }
    }

    /// Appends the call `index`, after posting those delayed goals written before it that may prune
    /// it or never become ground. A deterministic call or a look-up is not worth a propagator.
    pub fn add_call(&mut self, body: BodyContext, order: &mut PartialOrder, index: usize) {
        let is_delayed = |&other: &usize| body.clause.goals[other].get_site().is_none();
        let earlier = iter_pending(body, order).take_while(|&other| other < index);
        let earlier = earlier.filter(is_delayed).collect_vec();
        if !earlier.is_empty() {
            let forks = !self.estimate_goal(body, &order.state, index).is_deterministic();
            for other in earlier {
                let goal = &body.clause.goals[other];
                let may_prune =
                    forks && !(goal.needs_propagator() && body.clause.goals[index].is_lookup);
                if (may_prune || goal.variables & !body.finally_ground != 0)
                    && goal.guards & !order.state.executed == 0
                {
                    self.extend_order(body, order, other);
                }
            }
        }
        self.extend_order(body, order, index);
    }
}

/// Whether the call `index` is recursive, and has only some of the ground arguments of its caller.
fn drops_ground_argument(body: BodyContext, order: &PartialOrder, index: usize) -> bool {
    let ground = order.state.store.get_mode(&body.clause.goals[index].arguments).ground;
    is_recursive_call(body, index) && ground != body.mode.ground && ground & !body.mode.ground == 0
}

/// Equal costs can differ by rounding.
fn is_cheaper(order: &PartialOrder, other: &PartialOrder) -> bool {
    order.get_score() < other.get_score() * (1.0 - 1e-9)
}
