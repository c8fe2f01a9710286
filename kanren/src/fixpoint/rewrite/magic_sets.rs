//! Magic sets (Bancilhon, Maier, Sagiv and Ullman, PODS 1986): a recursive relation is evaluated
//! only for the keys that its callers demand.
//!
//! Relations are not copied for each adornment. Each keeps one table, whose rows are all true and
//! include those demanded, and it has at most two adornments, which every call must cover.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use itertools::Itertools;

use super::auxiliary::{add_auxiliary_relation, is_tautology, iter_calls};
use super::sips::{BindingSources, Sips};
use crate::fixpoint::rule::{Literal, Rule};
use crate::ir::{Call, Clause, Clauses, Goal, RelationId};
use crate::program::Program;
use crate::term::{Term, Var};

/// The number of most recent magic rules that a new one is tested against for subsumption.
const SUBSUMPTION_WINDOW: usize = 32;
/// Adornment iterates over a whole stratum to a fixpoint, so larger strata are not restricted.
const MAX_STRATUM_SIZE: usize = 32;

/// An adornment, as its set of bound columns. The empty one demands every row.
type BoundColumns = BTreeSet<usize>;
type Adornments = BTreeSet<BoundColumns>;

/// A call of a restrictable relation in `clause`.
struct Demand<'a> {
    call: &'a Call,
    clause: &'a Clause,
    sources: BindingSources,
    /// The columns of `call` that `sources` bind.
    bound: BoundColumns,
}

struct MagicRewriter<'a> {
    sips: &'a Sips<'a>,
    output: Program,
    /// The demands from the strata that are already rewritten, by callee.
    demands: BTreeMap<RelationId, Vec<Demand<'a>>>,
    magic_relations: BTreeMap<(RelationId, BoundColumns), RelationId>,
}

/// A program in which the roots of `sips` have the same rows, and other relations perhaps fewer.
pub fn add_magic_sets(sips: &Sips) -> Program {
    let (output, (demands, magic_relations)) = (sips.program.clone(), Default::default());
    let mut rewriter = MagicRewriter { sips, output, demands, magic_relations };
    for stratum in sips.strata.components.iter().rev() {
        if sips.program[stratum[0]].declaration().is_some() {
            rewriter.rewrite_stratum(stratum);
        }
    }
    rewriter.output
}

impl<'a> MagicRewriter<'a> {
    /// All callers of `stratum` must be rewritten already.
    fn rewrite_stratum(&mut self, stratum: &[RelationId]) {
        let mut adorned = BTreeMap::new();
        if self.sips.restrictable.contains(&stratum[0]) && stratum.len() <= MAX_STRATUM_SIZE {
            adorned = self.adorn_stratum(stratum);
        }
        let all_free = Adornments::from([BoundColumns::new()]);
        for &id in stratum {
            for demand in self.collect_demands(id, adorned.get(&id).unwrap_or(&all_free)) {
                self.demands.entry(demand.call.relation).or_default().push(demand);
            }
        }
        for (id, adornments) in adorned {
            self.add_guards(id, &adornments);
            for demand in self.demands.remove(&id).unwrap_or_default() {
                self.add_magic_rule(demand, &adornments);
            }
        }
    }

    /// The adornments of each relation of `stratum`, or none if any is demanded in full.
    fn adorn_stratum(&mut self, stratum: &[RelationId]) -> BTreeMap<RelationId, Adornments> {
        let mut patterns: BTreeMap<RelationId, Adornments> = BTreeMap::new();
        for demand in stratum.iter().filter_map(|id| self.demands.get(id)).flatten() {
            patterns.entry(demand.call.relation).or_default().insert(demand.bound.clone());
        }
        loop {
            let adorned: BTreeMap<_, _> =
                patterns.iter().map(|(&id, set)| (id, self.choose_adornments(id, set))).collect();
            if adorned.values().flatten().any(BoundColumns::is_empty) {
                return BTreeMap::new();
            }
            let mut has_changed = false;
            for (&id, adornments) in &adorned {
                for Demand { call, bound, .. } in self.collect_demands(id, adornments) {
                    has_changed |= stratum.contains(&call.relation)
                        && patterns.entry(call.relation).or_default().insert(bound);
                }
            }
            if !has_changed {
                return adorned;
            }
        }
    }

    /// One or two adornments of `id`, such that each of the calls' `patterns` covers one of them.
    fn choose_adornments(&self, id: RelationId, patterns: &Adornments) -> Adornments {
        let (relation, node) = (&self.sips.program[id], self.sips.layout.find_node_column(id));
        let is_invariant = |&column: &usize| self.sips.is_invariant(id, column);
        let is_always_bound = |column: &usize| patterns.iter().all(|bound| bound.contains(column));
        let keys = (0..relation.arity).filter(|&column| Some(column) != node);
        let keys: BoundColumns = keys.filter(is_always_bound).filter(is_invariant).collect();
        let Some(node) = node.filter(|_| !keys.is_empty()) else { return [keys].into() };

        let with_node: BoundColumns = keys.iter().copied().chain([node]).collect();
        // Demand for a node propagates against the edges, and only the whole key can stop it.
        let may_bind_node = is_invariant(&node) || with_node.len() == relation.arity;
        let is_per_node = is_invariant(&node) && relation.calls().any(|call| call.relation == id);
        if may_bind_node && is_always_bound(&node) {
            [with_node].into()
        } else if is_per_node && patterns.iter().any(|bound| bound.contains(&node)) {
            [keys, with_node].into()
        } else {
            [keys].into()
        }
    }

    /// Replaces each rule of `id` by one copy for each adornment, guarded by its magic literal.
    fn add_guards(&mut self, id: RelationId, adornments: &Adornments) {
        let mut clauses = Clauses::default();
        for clause in &self.sips.program[id].clauses {
            let mut pairs = iter_calls(clause).cartesian_product(adornments);
            let inherits = pairs.any(|(call, bound)| keeps_demand(id, bound, clause, call));
            if clause.body.is_empty() || inherits {
                clauses.push_back(clause.clone());
                continue;
            }
            for bound in adornments {
                let guard = Goal::Call(self.build_magic_call(id, bound, &clause.head));
                let body = [&[guard], &clause.body[..]].concat();
                clauses.push_back(Clause { body, ..clause.clone() });
            }
        }
        self.output[id].clauses = clauses;
    }

    /// The demands that the rules of `id` make under each of its `adornments`.
    fn collect_demands(&mut self, id: RelationId, adornments: &Adornments) -> Vec<Demand<'a>> {
        let (sips, mut demands) = (self.sips, Vec::new());
        let Sips { program, layout, strata, restrictable, .. } = sips;
        for (rule, bound) in Rule::from_relation(program, id).cartesian_product(adornments) {
            let (clause, head) = (rule.clause, rule.head);
            let guard = (!bound.is_empty()).then(|| self.build_magic_call(id, bound, head));
            for (index, literal) in rule.body.iter().enumerate() {
                let Literal::Positive(call @ &Call { relation, .. }) = *literal else { continue };
                if !restrictable.contains(&relation) || keeps_demand(id, bound, clause, call) {
                    continue;
                }
                let sources = sips.find_sources(id, &rule, index, guard.as_ref());
                // Demand for single nodes is not passed on to another stratum: each level would
                // add a reachability computation that saves less than the first.
                let drops_nodes = bound.iter().any(|&column| layout.is_node(id, column))
                    && !strata.is_same_stratum(id, relation);
                let is_bound = |term| sources.binds(term) || term.is_ground();
                let bound = call.arguments.iter().positions(is_bound);
                let bound = bound.filter(|&i| !(drops_nodes && layout.is_node(relation, i)));
                demands.push(Demand { call, clause, bound: bound.collect(), sources });
            }
        }
        demands
    }

    /// The magic literal for the arguments `terms` of the relation `id`, adorned with `bound`.
    fn build_magic_call(&mut self, id: RelationId, bound: &BoundColumns, terms: &[Term]) -> Call {
        let relation = *self.magic_relations.entry((id, bound.clone())).or_insert_with(|| {
            let columns = bound.iter().map(|&i| self.output[id].columns()[i].clone()).collect();
            add_auxiliary_relation(&mut self.output, id, "asked", columns)
        });
        let arguments = bound.iter().map(|&column| terms[column].clone()).collect();
        Call { relation, arguments, span: self.output[id].span.clone() }
    }

    /// Adds the magic rule of `demand`, for the most selective adornment that it covers.
    fn add_magic_rule(&mut self, demand: Demand, adornments: &Adornments) {
        let Demand { call, clause, sources, bound } = demand;
        let covered = adornments.iter().filter(|adornment| adornment.is_subset(&bound));
        let bound = covered.max_by_key(|set| set.len()).expect("every call covers an adornment");
        let head = self.build_magic_call(call.relation, bound, &call.arguments);
        let Call { relation, arguments, .. } = head;
        let rule = Clause { doc: None, head: arguments, body: sources.goals, ..clause.clone() };
        let rules = &mut self.output[relation].clauses;
        let mut recent = rules.iter().rev().take(SUBSUMPTION_WINDOW);
        if !recent.any(|other| subsumes(other, &rule)) && !is_tautology(relation, &rule) {
            if rules.len() <= SUBSUMPTION_WINDOW {
                rules.retain(|other| !subsumes(&rule, other));
            }
            rules.push_back(rule);
        }
    }
}

/// Whether `call` is recursive and has the head's arguments in the `bound` columns. Such a call
/// needs no magic rule, and its `clause` no guard.
fn keeps_demand(id: RelationId, bound: &BoundColumns, clause: &Clause, call: &Call) -> bool {
    call.relation == id && bound.iter().all(|&column| call.arguments[column] == clause.head[column])
}

/// Whether `general` has only positive literals, and `specific` begins with a variant of it.
fn subsumes(general: &Clause, specific: &Clause) -> bool {
    let length = general.body.len();
    let canonicalize = |clause: &Clause| {
        let (calls, mut vars) = (iter_calls(clause).take(length).collect_vec(), IndexSet::new());
        let terms = clause.head.iter().chain(calls.iter().flat_map(|call| &call.arguments));
        let mut renumber = |var| Var(vars.insert_full(var).0 as u32).into();
        let terms = terms.map(|term| term.substitute(&mut renumber));
        let relations = calls.iter().map(|call| call.relation).collect_vec();
        (calls.len() == length).then(|| (relations, terms.collect_vec()))
    };
    canonicalize(general).is_some_and(|general| Some(general) == canonicalize(specific))
}
