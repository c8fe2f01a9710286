//! The sideways information passing strategy (SIPS) of the magic-sets rewrite: which literals of a
//! rule bind the arguments of each call.
//!
//! It is not left to right. Calls are ranked by their strata, so that demand does not merge strata
//! needlessly, and only literals that share a key column contribute, so that no product arises.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::auxiliary::{is_pure, iter_calls};
use crate::constraint::Constraint;
use crate::fixpoint::analysis::{BoundVariables, StorageLayout, Strata};
use crate::fixpoint::rule::{Literal, Rule, iter_callees};
use crate::ir::{Call, Goal, RelationId};
use crate::program::Program;
use crate::term::Term;

/// Finding sources compares each pair of literals, so a longer rule passes no bindings.
const MAX_BODY_LENGTH: usize = 32;

/// A call receives bindings only from calls of lower rank, so no two depend on each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CallRank {
    /// A relation that is evaluated in full.
    Unrestricted,
    /// A relation at this height above the inputs. Its demand does not depend on the head's
    /// recursion, so it stays in an earlier stratum.
    LowerStratum(usize),
    SelfRecursive,
    MutuallyRecursive,
    /// A relation that is worth evaluating only as the head's recursion demands it.
    Expensive(usize),
}

pub struct Sips<'a> {
    pub program: &'a Program,
    pub strata: Strata,
    pub layout: StorageLayout,
    /// The relations for which it may pay to evaluate only the demanded rows.
    pub restrictable: FxHashSet<RelationId>,
    expensive: FxHashSet<RelationId>,
    heights: FxHashMap<RelationId, usize>,
}

/// The body of a magic rule, and the variables that it binds.
#[derive(Default)]
pub struct BindingSources {
    pub goals: Vec<Goal>,
    bound: BoundVariables,
}

impl BindingSources {
    pub fn binds(&self, term: &Term) -> bool {
        term.as_var().is_some_and(|var| self.bound.contains(var))
    }
}

impl<'a> Sips<'a> {
    pub fn new(program: &'a Program, roots: &[RelationId], expensive: &[RelationId]) -> Sips<'a> {
        let strata = Strata::new(program, roots);
        let clauses = strata.declared.iter().flat_map(|&id| program[id].clauses.rules());
        let goals = clauses.flat_map(|clause| &clause.body);
        let others = goals.filter(|goal| Literal::from_goal(program, goal).as_positive().is_none());
        // The search reads whole tables, and demand under a negation would break stratification.
        let calls = others.map(std::slice::from_ref).flat_map(Goal::calls);
        let mut complete = FxHashSet::from_iter(roots.iter().copied());
        complete.extend(program.find_reachable(calls.map(|call| call.relation)));

        let (mut restrictable, mut heights) = (FxHashSet::default(), FxHashMap::default());
        for stratum in &strata.components {
            let callees = || stratum.iter().flat_map(|&id| iter_callees(program, id));
            let height = callees().filter_map(|id| heights.get(&id)).max().map_or(0, |max| max + 1);
            heights.extend(stratum.iter().map(|&id| (id, height)));
            let may_pay = |id| strata.is_same_stratum(id, stratum[0]) || restrictable.contains(&id);
            let is_eligible = |&id: &RelationId| !complete.contains(&id) && is_pure(program, id);
            if callees().any(may_pay) && stratum.iter().all(is_eligible) {
                restrictable.extend(stratum);
            }
        }
        let layout = StorageLayout::new(program, &strata);
        let expensive = expensive.iter().copied().collect();
        Sips { program, strata, layout, restrictable, expensive, heights }
    }

    fn rank_call(&self, head: RelationId, callee: RelationId) -> CallRank {
        match () {
            () if callee == head => CallRank::SelfRecursive,
            () if self.strata.is_same_stratum(head, callee) => CallRank::MutuallyRecursive,
            () if self.iter_restrictable_columns(callee).next().is_none() => CallRank::Unrestricted,
            () if self.expensive.contains(&callee) => CallRank::Expensive(self.heights[&callee]),
            () => CallRank::LowerStratum(self.heights[&callee]),
        }
    }

    /// Whether each self-recursive call of `id` has the head's argument in `column`.
    pub fn is_invariant(&self, id: RelationId, column: usize) -> bool {
        self.program[id].clauses.rules().all(|clause| {
            let mut recursive = iter_calls(clause).filter(|call| call.relation == id);
            recursive.all(|call| call.arguments[column] == clause.head[column])
        })
    }

    /// The key columns of `id` that demand could bind, if it is restrictable.
    fn iter_restrictable_columns(&self, id: RelationId) -> impl Iterator<Item = usize> {
        let node = self.layout.find_node_column(id);
        let arity = if self.restrictable.contains(&id) { self.program[id].arity } else { 0 };
        (0..arity).filter(move |&column| Some(column) != node && self.is_invariant(id, column))
    }

    /// The arguments of `call` that are not nodes.
    fn iter_keys<'c>(&'c self, call: &'c Call) -> impl Iterator<Item = &'c Term> {
        let keys = (0..call.arguments.len()).filter(|&i| !self.layout.is_node(call.relation, i));
        keys.map(|column| &call.arguments[column])
    }

    /// The indexes of the calls in a `rule` of `head`, by rank. Within a rank, a call goes first if
    /// the `guard`, an earlier call or a constant binds one of its invariant keys.
    fn order_calls<'r>(
        &'r self,
        head: RelationId,
        rule: &'r Rule,
        guard: Option<&Call>,
    ) -> impl Iterator<Item = usize> {
        let mut bound = BoundVariables::from_terms(guard.iter().flat_map(|call| &call.arguments));
        let rank = |index: usize| {
            let call = rule.body[index].as_positive()?;
            let keys = self.iter_restrictable_columns(call.relation).map(|i| &call.arguments[i]);
            Some((self.rank_call(head, call.relation), index, call, keys.collect_vec()))
        };
        let mut pending = (0..rule.body.len()).filter_map(rank).collect_vec();
        std::iter::from_fn(move || {
            let position = pending.iter().position_min_by_key(|(rank, _, _, keys)| {
                (*rank, !keys.iter().any(|key| bound.is_ground(key)))
            })?;
            let (_, index, call, _) = pending.remove(position);
            bound.bind(&call.arguments);
            Some(index)
        })
    }

    /// The sources for the call at `index` in a `rule` of `head`: the `guard`, the calls of lower
    /// rank that join with it on a key, and the filters that those bind.
    pub fn find_sources(
        &self,
        head: RelationId,
        rule: &Rule,
        index: usize,
        guard: Option<&Call>,
    ) -> BindingSources {
        let call = rule.body[index].as_positive().filter(|_| rule.body.len() <= MAX_BODY_LENGTH);
        let Some(call) = call else { return BindingSources::default() };
        let earlier = self.order_calls(head, rule, guard).take_while(|&other| other != index);
        let mut candidates =
            earlier.sorted().filter_map(|i| rule.body[i].as_positive()).collect_vec();
        let mut sources = self.collect_connected(guard, &mut candidates);
        let shares_key = |other| self.iter_keys(other).any(|key| call.arguments.contains(key));
        if !self.iter_keys(call).any(|key| sources.binds(key))
            && let Some(first) = candidates.iter().copied().position(shares_key)
        {
            // It shares no key with the sources so far, and a product would cost too much.
            sources = self.collect_connected(Some(candidates.remove(first)), &mut candidates);
        }
        for (&literal, goal) in rule.body.iter().zip(&rule.clause.body) {
            if let Literal::Negative(_)
            | Literal::NotEqual(..)
            | Literal::Constraint(Constraint::Compare(_) | Constraint::Type(_), _) = literal
                && literal.terms().all(|term| sources.bound.is_ground(term))
            {
                sources.goals.push(goal.clone());
            }
        }
        sources
    }

    /// `first`, and the calls that join with it transitively, which are removed from `calls`.
    fn collect_connected(&self, first: Option<&Call>, calls: &mut Vec<&Call>) -> BindingSources {
        let (mut sources, mut next) = (BindingSources::default(), first);
        while let Some(call) = next {
            sources.bound.bind(&call.arguments);
            sources.goals.push(Goal::Call(call.clone()));
            let is_connected = |call: &&Call| match self.iter_keys(call).next() {
                Some(_) => self.iter_keys(call).any(|term| sources.binds(term)),
                None => call.arguments.iter().any(|term| sources.binds(term)),
            };
            next = calls.iter().position(is_connected).map(|index| calls.remove(index));
        }
        sources
    }
}
