//! The cost model. As in Debray and Lin's cost analysis, a call has a cost and a number of answers.
//! Instead of solving recurrences, it unfolds each recursion to one fixed depth.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::abstraction::{AbstractClause, AbstractGoal};
use super::analysis::{BodyState, ModeAnalysis, VariantId};
use super::mode::{Mode, VariableSet, contains};
use super::order::{
    BodyContext, Estimate, PartialOrder, PlannedBody, Policy, RECURSION_DEPTH, Unfolding,
};
use super::selectivity::{estimate_head_matches, estimate_row_count};
use crate::search::code::{ClauseIndex, CompiledQuery, SiteId};

/// A longer chain of calls is cut off, which bounds the planner's own recursion.
const MAX_NESTING: u32 = 96;
/// The cost of posting a delayed goal that cannot be evaluated.
const POSTING_COST: f64 = 3.0;
/// A recursion whose argument only ranges over a finite relation may walk a large graph, or a cycle.
const GRAPH_WALK_FACTOR: f64 = 10.0;
/// The most answers of a recursive tabled call, for each argument that is not ground.
const TABLE_FANOUT: f64 = 8.0;
/// Lower bounds on answers. They keep a selective test from hiding the cost of the goals after it.
const MIN_CALL_ANSWERS: f64 = 0.3;
const MIN_PREFIX_ANSWERS: f64 = 0.1;
/// The most answers of a ground call that is recursive or reads a table.
const MAX_TEST_ANSWERS: f64 = 0.5;
/// Keeps products of estimates from overflowing.
const MAX_ESTIMATE: f64 = 1e100;

pub(super) struct CostModel {
    pub analysis: ModeAnalysis,
    estimates: FxHashMap<(VariantId, Unfolding), Estimate>,
    /// The orders that the estimates at full depth assume.
    bodies: FxHashMap<(VariantId, Policy), Arc<[PlannedBody]>>,
    match_probabilities: FxHashMap<VariantId, Arc<[f64]>>,
    row_counts: FxHashMap<(SiteId, u64), f64>,
    nesting: u32,
}

impl CostModel {
    pub fn new(analysis: ModeAnalysis) -> CostModel {
        let (estimates, bodies, match_probabilities, row_counts, nesting) = Default::default();
        CostModel { analysis, estimates, bodies, match_probabilities, row_counts, nesting }
    }

    /// The chosen order of each clause of `variant`, unless the analysis is over its budget.
    pub fn get_bodies(
        &mut self,
        code: &CompiledQuery,
        variant: VariantId,
        policy: Policy,
    ) -> Option<Arc<[PlannedBody]>> {
        self.estimate_variant(code, variant, Unfolding::new(policy));
        self.bodies.get(&(variant, policy)).filter(|_| !self.analysis.is_over_budget()).cloned()
    }

    /// Calls `inspect` on the clause `index` of `variant`, under the conditions of its estimation.
    pub fn with_body<T>(
        &mut self,
        code: &CompiledQuery,
        variant: VariantId,
        index: usize,
        inspect: impl FnOnce(&mut CostModel, BodyContext) -> T,
    ) -> T {
        let (mode, unfolding) =
            (self.analysis.get_variant(variant).1, Unfolding::new(Policy::Cheapest));
        let clause = &self.analysis.get_clauses(code, variant)[index];
        let estimate = self.estimates.insert((variant, unfolding), Estimate::DIVERGENT);
        let body = self.create_context(code, clause, mode, unfolding);
        let result = inspect(self, body);
        self.estimates.extend(estimate.map(|estimate| ((variant, unfolding), estimate)));
        result
    }

    fn create_context<'a>(
        &mut self,
        code: &'a CompiledQuery,
        clause: &'a AbstractClause,
        mode: Mode,
        unfolding: Unfolding,
    ) -> BodyContext<'a> {
        let has_delayed = !clause.goals.iter().map(|goal| goal.get_site().is_some()).all_equal();
        let finally_ground = if has_delayed {
            self.analysis.execute_clause(code, clause, mode).store.ground
        } else {
            0
        };
        BodyContext { code, clause, mode, unfolding, finally_ground }
    }

    pub fn estimate_variant(
        &mut self,
        code: &CompiledQuery,
        variant: VariantId,
        unfolding: Unfolding,
    ) -> Estimate {
        if let Some(&estimate) = self.estimates.get(&(variant, unfolding)) {
            return estimate;
        }
        if unfolding.depth == 0 || self.nesting == MAX_NESTING || self.analysis.is_over_budget() {
            return Estimate::UNIT;
        }
        // A cycle without progress reads this entry.
        self.estimates.insert((variant, unfolding), Estimate::DIVERGENT);
        let ((id, mode), clauses) =
            (self.analysis.get_variant(variant), self.analysis.get_clauses(code, variant));
        let probabilities = self.match_probabilities.entry(variant).or_insert_with(|| {
            let heads = clauses.iter().map(|clause| &clause.patterns[..]).collect_vec();
            estimate_head_matches(&heads, mode).into()
        });
        let (mut total, mut bodies) = (Estimate { answers: 0.0, ..Estimate::UNIT }, Vec::new());
        let is_top = unfolding.depth == RECURSION_DEPTH;
        self.nesting += 1;
        for (clause, probability) in clauses.iter().zip(Arc::clone(probabilities).iter()) {
            let body = self.create_context(code, clause, mode, unfolding);
            let order = self.order_body(body);
            let body = order.get_estimate();
            bodies.extend(is_top.then_some(order.body));
            total.cost += probability * body.cost;
            total.answers += probability * body.answers;
            total.is_finite &= body.is_finite;
        }
        self.nesting -= 1;
        self.bodies.extend(is_top.then(|| ((variant, unfolding.policy), bodies.into())));
        let procedure = &code.procedures[id as usize];
        let is_test = mode == Mode::from_ground_arguments(procedure.arity)
            && procedure.is_recursive
            && is_top;
        let max_answers = if is_test { MAX_TEST_ANSWERS } else { MAX_ESTIMATE };
        total.answers = total.answers.clamp(MIN_CALL_ANSWERS, max_answers);
        total.cost = total.cost.min(MAX_ESTIMATE);
        self.estimates.insert((variant, unfolding), total);
        total
    }

    /// The goal `index`, if it runs next in `state`.
    pub fn estimate_goal(
        &mut self,
        body: BodyContext,
        state: &BodyState,
        index: usize,
    ) -> Estimate {
        let (code, goal) = (body.code, &body.clause.goals[index]);
        let (Some(site), Some(callee)) =
            (goal.get_site(), self.analysis.get_callee(code, goal, &state.store))
        else {
            let cost = if goal.is_ready(&state.store) { 0.0 } else { POSTING_COST };
            return Estimate { cost, ..Estimate::UNIT };
        };
        let (procedure, mode) = (code.get_callee(site), self.analysis.get_variant(callee).1);
        let is_recursive = code.sites[site as usize].is_recursive;
        let free_count = procedure.arity.saturating_sub(mode.ground.count_ones() as usize);
        let rows = match &procedure.index {
            ClauseIndex::FactTable(table) => {
                *self.row_counts.entry((site, mode.ground)).or_insert_with(|| {
                    estimate_row_count(table, &code.constants, &goal.constants, mode.ground)
                })
            }
            ClauseIndex::Tabled(_) if is_recursive => {
                let estimate = self.estimate_recursion(body, goal, callee);
                let fanout = (0..free_count.min(64)).map(|_| TABLE_FANOUT).product();
                if estimate.is_finite { estimate.answers.min(fanout) } else { fanout }
            }
            _ if is_recursive => return self.estimate_recursion(body, goal, callee),
            _ => {
                let estimate =
                    self.estimate_variant(code, callee, Unfolding::new(body.unfolding.policy));
                if !procedure.is_recursive || estimate.is_deterministic() {
                    return estimate;
                }
                // A generator over a long constant has more answers than the unfolding shows.
                let scale = (goal.constant_length as f64 / f64::from(RECURSION_DEPTH)).max(1.0);
                return Estimate {
                    cost: scale * estimate.cost,
                    answers: scale * estimate.answers,
                    ..estimate
                };
            }
        };
        let answers = if free_count == 0 { MAX_TEST_ANSWERS } else { rows.max(MIN_CALL_ANSWERS) };
        Estimate { cost: 1.0 + answers, answers, is_finite: true }
    }

    /// A recursive call makes progress if it has a closed argument that is not a constant, and is
    /// not at least as large as an argument of the head. Otherwise it uses up no depth.
    fn estimate_recursion(
        &mut self,
        body: BodyContext,
        goal: &AbstractGoal,
        callee: VariantId,
    ) -> Estimate {
        let (mode, mut measured) = (self.analysis.get_variant(callee).1, 0);
        for (index, argument) in goal.arguments.iter().enumerate() {
            let is_no_smaller = body.clause.head.iter().any(|head| argument.covers(head));
            if contains(mode.closed, index) && !is_no_smaller {
                let is_ground = contains(mode.ground, index);
                measured |= if is_ground { argument.variables } else { argument.tail };
            }
        }
        if measured == 0 {
            return self.estimate_variant(body.code, callee, body.unfolding);
        }
        let unfolding = Unfolding { depth: body.unfolding.depth - 1, ..body.unfolding };
        let estimate = self.estimate_variant(body.code, callee, unfolding);
        let is_graph_walk = measured & !self.find_enumerated_variables(body) == 0;
        let factor = if is_graph_walk { GRAPH_WALK_FACTOR } else { 1.0 };
        Estimate { cost: factor * estimate.cost, ..estimate }
    }

    /// The variables that the non-recursive callees of the clause ground without any input.
    fn find_enumerated_variables(&mut self, body: BodyContext) -> VariableSet {
        let mut state = self.analysis.enter_clause(body.clause, Mode::default());
        for (index, goal) in body.clause.goals.iter().enumerate() {
            if goal.get_site().is_some_and(|site| !body.code.get_callee(site).is_recursive) {
                self.analysis.execute_goal(body.code, body.clause, &mut state, index);
            }
        }
        state.store.ground
    }

    pub fn start_order(&mut self, body: BodyContext) -> PartialOrder {
        let state = self.analysis.enter_clause(body.clause, body.mode);
        PartialOrder { body: PlannedBody::default(), state, cost: 0.0, is_finite: true }
    }

    /// Appends the goal `index` to `order`.
    pub fn extend_order(&mut self, body: BodyContext, order: &mut PartialOrder, index: usize) {
        let estimate = self.estimate_goal(body, &order.state, index);
        order.cost += order.state.answers.max(MIN_PREFIX_ANSWERS) * estimate.cost;
        order.state.answers = (order.state.answers * estimate.answers).min(MAX_ESTIMATE);
        order.is_finite &= estimate.is_finite;
        order.body.goals.push(index);
        let goal = &body.clause.goals[index];
        order.body.callees.push(self.analysis.get_callee(body.code, goal, &order.state.store));
        self.analysis.execute_goal(body.code, body.clause, &mut order.state, index);
    }

    pub fn evaluate_order(
        &mut self,
        body: BodyContext,
        goals: impl IntoIterator<Item = usize>,
    ) -> PartialOrder {
        let mut order = self.start_order(body);
        goals.into_iter().for_each(|index| self.extend_order(body, &mut order, index));
        order
    }
}
