//! The strata of a theory, and a greedy order for the literals of each rule.

use itertools::Itertools;

use crate::backward::theory::{
    AbductiveTheory, Approximation, Arg, IntegerLiteral, Subgoal, TheoryRule, Tuple,
};
use crate::fixpoint::Strata;
use crate::ir::RelationId;

/// The rules of a theory, prepared for semi-naive evaluation. Callees come first.
pub struct SymbolicPlan {
    pub(super) strata: Vec<SymbolicStratum>,
}

pub(super) struct SymbolicStratum {
    pub relations: Vec<RelationId>,
    /// The rules that call no relation of this stratum.
    pub exit_rules: Vec<OrderedRule>,
    /// One variant of the other rules for each such call, which is first and reads only new rows.
    pub delta_rules: Vec<OrderedRule>,
}

pub(super) struct OrderedRule {
    pub head: Tuple<Arg>,
    pub body: Vec<OrderedLiteral>,
    pub variable_count: usize,
    /// Whether its source has literals that `body` lacks.
    pub is_opaque: bool,
}

#[derive(Clone)]
pub(super) enum OrderedLiteral {
    Subgoal(Subgoal),
    Integer(IntegerLiteral),
}

impl SymbolicPlan {
    pub fn new(theory: &AbductiveTheory) -> SymbolicPlan {
        let rules = theory.rules.iter().into_group_map_by(|rule| rule.head.relation);
        let plan_stratum = |relations: Vec<RelationId>| {
            let (mut exit_rules, mut delta_rules) = (Vec::new(), Vec::new());
            for rule in relations.iter().filter_map(|id| rules.get(id)).flatten() {
                let is_recursive = |subgoal: &Subgoal| {
                    subgoal.as_tuple().is_some_and(|tuple| relations.contains(&tuple.relation))
                };
                let deltas = rule.body.iter().positions(is_recursive).collect_vec();
                exit_rules.extend(deltas.is_empty().then(|| order_rule(rule, None)));
                delta_rules.extend(deltas.into_iter().map(|delta| order_rule(rule, Some(delta))));
            }
            SymbolicStratum { relations, exit_rules, delta_rules }
        };
        let components = Strata::new(&theory.program, &[theory.goal]).components;
        SymbolicPlan { strata: components.into_iter().map(plan_stratum).collect() }
    }
}

/// Starts with the subgoal at index `first`, and then prefers tests, joins on a bound argument,
/// operations, other joins, and last the operations that must be inverted.
fn order_rule(rule: &TheoryRule, mut first: Option<usize>) -> OrderedRule {
    let subgoals = rule.body.iter().cloned().map(OrderedLiteral::Subgoal);
    let integer_literals = rule.integer_literals.iter().cloned().map(OrderedLiteral::Integer);
    let mut remaining = subgoals.chain(integer_literals).collect_vec();
    let mut is_bound = vec![false; rule.variable_count];
    let select_next = || {
        let ranks = remaining.iter().map(|literal| literal.rank(&is_bound));
        let literal = remaining.remove(first.take().or(ranks.position_min())?);
        let variables = literal.get_args().iter().filter_map(Arg::as_variable);
        variables.for_each(|variable| is_bound[variable] = true);
        Some(literal)
    };
    OrderedRule {
        body: std::iter::from_fn(select_next).collect(),
        head: rule.head.clone(),
        variable_count: rule.variable_count,
        is_opaque: rule.approximation == Approximation::Structure,
    }
}

impl OrderedLiteral {
    fn get_args(&self) -> &[Arg] {
        match self {
            OrderedLiteral::Subgoal(subgoal) => subgoal.get_args(),
            OrderedLiteral::Integer(literal) => literal.get_args(),
        }
    }

    /// The literal with the least rank is selected first.
    fn rank(&self, is_bound: &[bool]) -> (u8, usize) {
        let is_free = |arg: &Arg| arg.as_variable().is_some_and(|variable| !is_bound[variable]);
        let free_count = self.get_args().iter().filter(|arg| is_free(arg)).count();
        let class = match self {
            _ if free_count == 0 => 0,
            Self::Subgoal(Subgoal::Abducible(tuple) | Subgoal::Derived(tuple)) => {
                if free_count < tuple.args.len() { 1 } else { 3 }
            }
            Self::Integer(IntegerLiteral::Operation(_, [.., result])) => {
                if free_count == 1 && is_free(result) { 2 } else { 4 }
            }
            _ => 5,
        };
        (class, free_count)
    }
}
