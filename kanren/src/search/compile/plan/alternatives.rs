//! The neighborhood of a plan, for local search: the plans that select another call at one position
//! of one body, and follow the cost model from there.

use std::collections::VecDeque;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::analysis::VariantId;
use super::cost::CostModel;
use super::order::{BodyContext, Policy, is_recursive_call, list_pending_calls};
use super::planner::{Plan, PlanKey, Planner};
use crate::search::code::CompiledQuery;

/// Selects the call `goal` at `position` of a clause of `variant`.
struct Substitution {
    variant: VariantId,
    clause: usize,
    position: usize,
    goal: usize,
    /// Whether the callee or the one that it displaces is not recursive, and so has a known cost.
    is_minor: bool,
}

/// A queue of plans that have not been tried.
pub(crate) struct Alternatives {
    /// The plan that keeps ground arguments, which is tried first.
    first: Option<Plan>,
    queue: VecDeque<(Arc<Plan>, Substitution)>,
    seen: FxHashSet<PlanKey>,
}

impl Alternatives {
    /// The neighbors of the plan of `planner`. Neither that nor the written order is among them.
    pub fn new(planner: &mut Planner, code: &CompiledQuery) -> Alternatives {
        let mut seen = FxHashSet::from_iter([PlanKey::new(), planner.plan.get_key()]);
        let first = planner.complete_plan(code, &Plan::default(), Policy::KeepGround);
        let first = first.filter(|plan| seen.insert(plan.get_key()));
        let mut alternatives = Alternatives { first, queue: VecDeque::new(), seen };
        alternatives.add_neighbors(planner, code, planner.plan.clone());
        alternatives
    }

    /// Puts the neighbors of `plan` at the front of the queue.
    pub fn add_neighbors(&mut self, planner: &mut Planner, code: &CompiledQuery, plan: Plan) {
        let (plan, mut substitutions) = (Arc::new(plan), Vec::new());
        for (&variant, bodies) in &plan.0 {
            for (clause, body) in bodies.iter().enumerate().filter(|(_, body)| body.goals.len() > 1)
            {
                let choices = planner.model.with_body(code, variant, clause, |model, context| {
                    list_choices(model, context, &body.goals)
                });
                substitutions.extend(choices.into_iter().map(|(position, goal, is_minor)| {
                    Substitution { variant, clause, position, goal, is_minor }
                }));
            }
        }
        substitutions.sort_by_key(|substitution| (substitution.is_minor, substitution.position));
        for substitution in substitutions.into_iter().rev() {
            self.queue.push_front((Arc::clone(&plan), substitution));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none() && self.queue.is_empty()
    }

    /// The next plan that differs from all before it.
    pub fn pop_plan(&mut self, planner: &mut Planner, code: &CompiledQuery) -> Option<Plan> {
        while self.first.is_none() {
            let (base, Substitution { variant, clause, position, goal, .. }) =
                self.queue.pop_front()?;
            let mut bodies = base.0[&variant].to_vec();
            bodies[clause] = planner.model.with_body(code, variant, clause, |model, context| {
                let prefix = bodies[clause].goals[..position].iter().copied();
                let mut order = model.evaluate_order(context, prefix);
                model.add_call(context, &mut order, goal);
                model.complete_order(context, order).body
            });
            let mut partial = Plan::clone(&base);
            partial.0.insert(variant, bodies.into());
            if let Some(plan) = planner.complete_plan(code, &partial, Policy::Cheapest)
                && self.seen.insert(plan.get_key())
            {
                return Some(plan);
            }
        }
        self.first.take()
    }
}

/// Each position in `goals` and each other call there that could change the cost by more than a
/// constant factor, with [`Substitution::is_minor`].
fn list_choices(
    model: &mut CostModel,
    body: BodyContext,
    goals: &[usize],
) -> Vec<(usize, usize, bool)> {
    let (mut order, mut choices) = (model.start_order(body), Vec::new());
    let is_minor = |index: usize| {
        body.clause.goals[index]
            .get_site()
            .is_some_and(|site| !body.code.get_callee(site).is_recursive)
    };
    for (position, &current) in goals.iter().enumerate().filter(|_| !body.clause.is_fixed) {
        let (goal, before) = (&body.clause.goals[current], order.clone());
        let estimate = model.estimate_goal(body, &before.state, current);
        model.extend_order(body, &mut order, current);
        // A deterministic call that leaves variables free may only post constraints on them.
        let is_evaluation =
            estimate.is_deterministic() && order.state.store.is_ground(goal.variables);
        if goal.get_site().is_none() || is_evaluation && !is_recursive_call(body, current) {
            continue;
        }
        let others =
            list_pending_calls(body, &before).into_iter().filter(|&other| other != current);
        let others = others.map(|other| (other, model.estimate_goal(body, &before.state, other)));
        let others = others.filter(|(_, other)| {
            (other.is_finite || !estimate.is_finite)
                && !(other.is_deterministic() && estimate.is_deterministic())
        });
        for (other, _) in others.sorted_by(|left, right| left.1.answers.total_cmp(&right.1.answers))
        {
            choices.push((position, other, is_minor(other) || is_minor(current)));
        }
    }
    choices
}
