//! One thread's depth-first search over sequences of abduced facts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::adorned::AdornedProgram;
use super::chart::{ChartNode, Transition};
use super::closure::{SetBuffers, SetBuilder};
use super::database::FactDatabase;
use super::node_model::{ModelBounds, NodeModel};
use crate::backward::model::ModelEvaluator;
use crate::backward::pipeline::SharedBudget;
use crate::backward::symbolic::SymbolicPlan;
use crate::backward::theory::{AbductiveTheory, GroundFact};
use crate::error::Result;

/// The search for the explanations of exactly `size` facts, which all threads share.
pub struct BoundedSearch {
    pub theory: Arc<AbductiveTheory>,
    pub program: AdornedProgram,
    pub symbolic_plan: Option<SymbolicPlan>,
    pub size: usize,
    /// Set once `size` has pruned a node that might lead to a minimal set.
    pub hit_size_bound: AtomicBool,
}

pub struct NodeExplorer<'a> {
    search: &'a BoundedSearch,
    budget: &'a SharedBudget,
    evaluator: ModelEvaluator,
    buffers: SetBuffers,
    /// The facts of the last expanded node.
    facts: Vec<GroundFact>,
}

impl<'a> NodeExplorer<'a> {
    pub fn new(search: &'a BoundedSearch, budget: &'a SharedBudget) -> Self {
        let evaluator = ModelEvaluator::new(Arc::clone(&search.theory));
        Self { search, budget, evaluator, buffers: SetBuffers::default(), facts: Vec::new() }
    }

    /// Appends the children of `node` to `nodes`. Returns whether its facts are a candidate: they
    /// have the full size and may prove the goal.
    pub fn expand_node(&mut self, node: &ChartNode, nodes: &mut Vec<ChartNode>) -> Result<bool> {
        let BoundedSearch { theory, program, symbolic_plan, size, hit_size_bound } = self.search;
        self.facts.clear();
        self.facts.extend(node.iter_facts().cloned());
        self.buffers.clear();
        let remaining_size = size - self.facts.len();
        if remaining_size == 0 && theory.is_large() {
            // On many facts, bottom-up evaluation is faster, and it checks each candidate anyway.
            hit_size_bound.store(true, Ordering::Relaxed);
            return Ok(true);
        }
        let (facts, limits) = (&self.facts, self.budget.limits());
        let mut model = match symbolic_plan {
            Some(plan) => NodeModel::Symbolic(ModelBounds::new((theory, plan), facts, limits)),
            None => NodeModel::Concrete(self.evaluator.build_model(facts, limits)),
        };
        let mut has_proof = false;
        let mut builder = SetBuilder {
            program,
            chart: &node.chart,
            database: FactDatabase { theory, abduced: &self.facts },
            model: &mut model,
            remaining_size,
            budget: self.budget,
            state: &mut self.buffers,
        };
        if let Transition::DeferredScan = node.transition {
            builder.resume_scan(node, nodes)?;
        } else if builder.close_set(node, &mut has_proof)? {
            return Ok(remaining_size == 0);
        } else if remaining_size > 0 {
            let previous_count = nodes.len();
            builder.add_children(nodes)?;
            // The facts may derive the goal by a proof that is not in the chart.
            if nodes.len() > previous_count && builder.model.has_goal()? {
                nodes.truncate(previous_count);
                return Ok(false);
            }
        }
        if !hit_size_bound.load(Ordering::Relaxed) && builder.needs_larger_size()? {
            hit_size_bound.store(true, Ordering::Relaxed);
        }
        Ok(has_proof && remaining_size == 0 && symbolic_plan.is_some())
    }

    /// Searches the nodes under `root` that pass `filter`, until `on_proof` returns `true` for a
    /// candidate. Returns whether it did.
    pub fn search_subtree(
        &mut self,
        root: &ChartNode,
        filter: impl Fn(&ChartNode) -> bool,
        mut on_proof: impl FnMut(&[GroundFact]) -> Result<bool>,
    ) -> Result<bool> {
        let mut stack = vec![root.clone()];
        while let Some(node) = stack.pop() {
            if filter(&node) && self.expand_node(&node, &mut stack)? && on_proof(&self.facts)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl SetBuilder<'_, '_> {
    /// Closes the Earley set of `node`. Returns `true` as soon as its facts certainly derive the
    /// goal, and sets `has_proof` if they may.
    fn close_set(&mut self, node: &ChartNode, has_proof: &mut bool) -> Result<bool> {
        let goal = self.database.theory.get_properties(self.database.theory.goal);
        let is_proof_valid = !goal.can_shrink && !goal.is_approximate;
        let mut may_retry = self.program.retries_goal;
        self.state.agenda.extend(node.items.iter().cloned());
        if let Transition::Root = node.transition {
            self.create_call(AdornedProgram::GOAL, &[]);
            may_retry = false;
        }
        while self.run_agenda()? {
            *has_proof = true;
            // A later fact or an omitted literal may have invalidated a part of the proof.
            if is_proof_valid || self.model.has_goal()? {
                return Ok(true);
            }
            if std::mem::take(&mut may_retry) {
                self.create_call(AdornedProgram::GOAL, &[]);
            }
        }
        Ok(false)
    }

    /// Whether a larger size bound could lead from this node to a minimal set.
    fn needs_larger_size(&mut self) -> Result<bool> {
        if self.remaining_size == 0 {
            self.prune_scan_items()?;
        }
        let was_pruned = self.state.hit_size_bound || !self.state.scan_items.is_empty();
        Ok(was_pruned && !self.model.has_goal()?)
    }
}
