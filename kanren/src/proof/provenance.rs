//! Finds a shortest derivation in the provenance hypergraph of a row.
//!
//! A backward traversal from the row collects the ground rule instances that can take part. Knuth's
//! generalization of Dijkstra's algorithm (1977) then picks the cheapest instance for each row.
//! The graph is expanded lazily. An unexpanded row counts as one step, which is a lower bound, so a
//! cheapest derivation that uses no such row is a shortest of all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::derivation::{Fact, Proof, ProofStep, RuleLabel, StepId, evaluate_row};
use crate::error::{Diagnostic, Result};
use crate::facts::TermId;
use crate::fixpoint::{Literal, Rule, TableQuery, Tables, Transitivity};
use crate::ir::{Call, Clause, RelationId};
use crate::term::Term;

/// The number of nodes expanded at first, and its factor of growth after each failed attempt.
const INITIAL_NODE_LIMIT: usize = 16;
const GROWTH_FACTOR: usize = 3;

/// A shortest derivation of `row` in `relation`, or `None` if it does not hold.
///
/// Length is the number of steps, where a step counts each time that it is used.
///
/// # Errors
/// If `tables` are not those of a [complete plan](crate::fixpoint::Plan::complete), if `row` is
/// not ground or has the wrong arity, or as [`Tables::contains`].
pub fn why(tables: &mut Tables, relation: RelationId, row: &[Term]) -> Result<Option<Proof>> {
    let holds = evaluate_row(tables, relation, row)?;
    let ids = row.iter().map(|term| tables.interner().intern(term.as_ref()));
    let not_ground = || Diagnostic::new("a row that is to be proved holds no variable");
    let row = ids.collect::<Option<_>>().ok_or_else(not_ground)?;
    if !holds {
        return Ok(None);
    }
    let mut graph = ProvenanceGraph::default();
    graph.nodes.insert(FactNode { relation, row, excluded_ends: None });
    let (mut expanded_count, mut node_limit) = (0, INITIAL_NODE_LIMIT);
    loop {
        while expanded_count < node_limit.min(graph.nodes.len()) {
            graph.expand_node(tables, expanded_count as u32)?;
            expanded_count += 1;
        }
        let instance_count = graph.instances.len();
        let unexpanded = expanded_count as u32..graph.nodes.len() as u32;
        graph.instances.extend(unexpanded.map(RuleInstance::from_leaf));
        if let Some(choices) = graph.find_cheapest(tables, instance_count as u32)? {
            return graph.build_proof(tables, &choices).map(Some);
        }
        graph.instances.truncate(instance_count);
        node_limit *= GROWTH_FACTOR;
    }
}

/// A true row that is to be proved.
#[derive(Clone, PartialEq, Eq, Hash)]
struct FactNode {
    relation: RelationId,
    row: SmallVec<TermId, 4>,
    /// Forbids a last step by transitivity over these columns. A chain has the same length however
    /// it is associated, so only one association need be tried.
    excluded_ends: Option<[usize; 2]>,
}

/// A rule, compiled to list its instances for a ground head.
struct InstanceQuery {
    label: RuleLabel,
    /// The positive calls, then the negated ones. `query` returns their arguments, concatenated.
    calls: Vec<Call>,
    positive_count: usize,
    /// If the rule is transitivity: the columns that it chains, and the suffix's index in `calls`.
    transitivity: Option<([usize; 2], usize)>,
    query: TableQuery,
}

/// A hyperedge: one way to prove `node`.
struct RuleInstance {
    node: u32,
    /// The indexes of the [`InstanceQuery`] and of its result row, unless `node` is a leaf.
    origin: Option<(u32, u32)>,
    /// A range of [`ProvenanceGraph::premises`].
    premises: Range<usize>,
}

impl RuleInstance {
    fn from_leaf(node: u32) -> RuleInstance {
        RuleInstance { node, origin: None, premises: 0..0 }
    }
}

/// The cost so far of the derivation that ends with an instance.
struct PathCost {
    unproved_count: u32,
    length: u64,
    /// Whether it rests on a node that is not expanded.
    is_lower_bound: bool,
}

/// For each node that costs no more than the root, the instance that proves it in fewest steps.
type Choices = Vec<Option<u32>>;

#[derive(Default)]
struct ProvenanceGraph {
    /// The first is the root.
    nodes: IndexSet<FactNode, FxBuildHasher>,
    queries: IndexMap<RelationId, Vec<InstanceQuery>, FxBuildHasher>,
    instances: Vec<RuleInstance>,
    premises: Vec<u32>,
}

impl InstanceQuery {
    fn new(tables: &mut Tables, id: RelationId, clause: &Clause) -> Result<InstanceQuery> {
        let rule = Rule::from_clause(tables.plan().program(), clause);
        let mut calls: Vec<Call> = rule.positive_calls().cloned().collect();
        let positive_count = calls.len();
        calls.extend(rule.body.iter().filter_map(|literal| literal.as_negative()).cloned());
        let head = calls.iter().flat_map(|call| call.arguments.clone()).collect();
        let query = TableQuery::new(tables, &Clause { head, ..clause.clone() }, rule.head)?;
        let transitivity = Transitivity::from_rule(id, &rule).map(|found| {
            let earlier = rule.body[..found.suffix_index].iter().copied();
            (found.ends, earlier.filter_map(Literal::as_positive).count())
        });
        let label = RuleLabel::from_clause(clause);
        Ok(InstanceQuery { label, calls, positive_count, transitivity, query })
    }

    /// Pairs each of `calls` with its arguments in `result`, a row of `query`.
    fn split<'a>(&self, mut result: &'a [TermId]) -> impl Iterator<Item = (&Call, &'a [TermId])> {
        let calls = self.calls.iter();
        calls.filter_map(move |call| Some((call, result.split_off(..call.arguments.len())?)))
    }
}

impl ProvenanceGraph {
    fn get_bytes(&self) -> usize {
        2 * self.nodes.len() * size_of::<FactNode>()
            + size_of_val(&self.instances[..])
            + 4 * size_of_val(&self.premises[..])
    }

    /// Adds the instances that prove `node`, and a node for each of their premises.
    fn expand_node(&mut self, tables: &mut Tables, node: u32) -> Result<()> {
        tables.poll_limits(self.get_bytes())?;
        let fact @ FactNode { relation: id, .. } = self.nodes[node as usize].clone();
        if tables.is_base_fact(id, &fact.row) {
            self.instances.push(RuleInstance::from_leaf(node));
            return Ok(());
        }
        if !self.queries.contains_key(&id) {
            let clauses = tables.plan().program()[id].clauses.rules();
            let queries = clauses.map(|clause| InstanceQuery::new(tables, id, clause));
            self.queries.insert(id, queries.collect::<Result<_>>()?);
        }
        for (rule_index, rule) in (0..).zip(&mut self.queries[&id]) {
            if rule.transitivity.is_some_and(|(ends, _)| Some(ends) == fact.excluded_ends) {
                continue;
            }
            rule.query.run(tables, &fact.row)?;
            for (row_index, result) in (0..).zip(rule.query.iter_rows()) {
                let (origin, start) = (Some((rule_index, row_index)), self.premises.len());
                for (index, (call, row)) in (0..rule.positive_count).zip(rule.split(result)) {
                    let suffix = rule.transitivity.filter(|&(_, suffix)| suffix == index);
                    let (relation, excluded_ends) = (call.relation, suffix.map(|(ends, _)| ends));
                    let premise = FactNode { relation, row: row.into(), excluded_ends };
                    self.premises.push(self.nodes.insert_full(premise).0 as u32);
                }
                let premises = start..self.premises.len();
                self.instances.push(RuleInstance { node, origin, premises });
            }
        }
        Ok(())
    }

    /// Instances from `real_count` on stand for unexpanded nodes. `None` if the root needs one.
    fn find_cheapest(&self, tables: &mut Tables, real_count: u32) -> Result<Option<Choices>> {
        // Each node heads a linked list of the instances that have it as a premise.
        let mut heads: Vec<Option<u32>> = vec![None; self.nodes.len()];
        let mut links: Vec<(u32, Option<u32>)> = Vec::with_capacity(self.premises.len());
        let (mut queue, mut costs) = (BinaryHeap::new(), Vec::with_capacity(self.instances.len()));
        for (index, RuleInstance { premises, .. }) in (0u32..).zip(&self.instances) {
            tables.poll_limits(self.get_bytes())?;
            for &premise in &self.premises[premises.clone()] {
                links.push((index, heads[premise as usize].replace(links.len() as u32)));
            }
            queue.extend(premises.is_empty().then_some(Reverse((1u64, index))));
            let (unproved_count, is_lower_bound) = (premises.len() as u32, index >= real_count);
            costs.push(PathCost { unproved_count, length: 1, is_lower_bound });
        }
        let mut choices = vec![None; self.nodes.len()];
        while let Some(Reverse((length, index))) = queue.pop().filter(|_| choices[0].is_none()) {
            tables.poll_limits(self.get_bytes())?;
            let node = self.instances[index as usize].node as usize;
            if choices[node].is_some() {
                continue;
            }
            choices[node] = Some(index);
            let is_lower_bound = costs[index as usize].is_lower_bound;
            if node == 0 && is_lower_bound {
                return Ok(None);
            }
            while let Some((dependent, next)) = heads[node].map(|link| links[link as usize]) {
                heads[node] = next;
                let cost = &mut costs[dependent as usize];
                cost.unproved_count -= 1;
                cost.length = cost.length.saturating_add(length);
                cost.is_lower_bound |= is_lower_bound;
                let is_proved = cost.unproved_count == 0;
                queue.extend(is_proved.then_some(Reverse((cost.length, dependent))));
            }
        }
        Ok(Some(choices))
    }

    fn build_proof(&mut self, tables: &mut Tables, choices: &[Option<u32>]) -> Result<Proof> {
        let (mut order, mut steps) = (IndexSet::<u32, FxBuildHasher>::from_iter([0]), Vec::new());
        while let Some(&node) = order.get_index(steps.len()) {
            tables.poll_limits(self.get_bytes() + steps.len() * size_of::<ProofStep>())?;
            let choice = choices[node as usize].expect("a true row has a derivation");
            let instance = &self.instances[choice as usize];
            let FactNode { relation, row, .. } = &self.nodes[node as usize];
            let fact = Fact { relation: *relation, row: tables.interner().to_terms(row) };
            let premises = self.premises[instance.premises.clone()].iter();
            let premises = premises.map(|&premise| StepId(order.insert_full(premise).0)).collect();
            let mut step = ProofStep { fact, rule: None, premises, negated: Vec::new() };
            if let Some((rule_index, row_index)) = instance.origin {
                let rule = &mut self.queries[relation][rule_index as usize];
                step.rule = Some(rule.label.clone());
                if rule.calls.len() > rule.positive_count {
                    // The tables are complete, so the query repeats its results.
                    rule.query.run(tables, row)?;
                    let result = rule.query.iter_rows().nth(row_index as usize).unwrap_or_default();
                    for (call, row) in rule.split(result).skip(rule.positive_count) {
                        let call =
                            Call { arguments: tables.interner().to_terms(row), ..call.clone() };
                        let Call { relation, arguments, .. } = tables.plan().restore_negation(call);
                        step.negated.push(Fact { relation, row: arguments });
                    }
                }
            }
            steps.push(step);
        }
        Ok(Proof { steps })
    }
}
