//! Iterative deepening on the number of abduced facts, partitioned for threads and shards.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;

use super::chart::ChartNode;
use super::compile::adorn_theory;
use super::explorer::{BoundedSearch, NodeExplorer};
use crate::backward::fact_set::FactSet;
use crate::backward::pipeline::{Batch, Proposer, SharedBudget};
use crate::backward::symbolic::{Coverage, SymbolicPlan, list_instances};
use crate::backward::theory::{AbductiveTheory, GroundFact};
use crate::error::{Diagnostic, Result};

/// The search tree is expanded until it has this many subtrees. The number determines the order of
/// results and their shards, so it must not depend on the machine.
const MIN_PARTITION_COUNT: usize = 256;

/// The batch length when many facts are loaded. Even size 1 can then take long, and its first
/// results should not wait for its last.
const PARTITIONS_PER_BATCH: usize = 16;

/// Proposes every minimal abductive explanation of a theory's goal.
pub struct AbductiveEnumerator {
    search: BoundedSearch,
    partitions: Vec<SearchPartition>,
    max_instance_count: usize,
    /// The worst coverage of any candidate's instances.
    coverage: Mutex<Coverage>,
}

struct SearchPartition {
    root: ChartNode,
    is_explored: AtomicBool,
}

impl AbductiveEnumerator {
    pub fn new(theory: Arc<AbductiveTheory>, max_instance_count: usize) -> Self {
        let program = adorn_theory(&theory);
        let symbolic_plan = theory.is_symbolic().then(|| SymbolicPlan::new(&theory));
        let search =
            BoundedSearch { theory, program, symbolic_plan, size: 0, hit_size_bound: true.into() };
        let coverage = Coverage::Complete.into();
        Self { search, partitions: Vec::new(), max_instance_count, coverage }
    }

    /// Whether the last size bound pruned any node, including those of other shards.
    fn has_pruned_node(&self, budget: &SharedBudget) -> Result<bool> {
        let hit_size_bound = || self.search.hit_size_bound.load(Ordering::Relaxed);
        let mut explorer = NodeExplorer::new(&self.search, budget);
        let is_unexplored =
            |subtree: &&SearchPartition| !subtree.is_explored.load(Ordering::Relaxed);
        for subtree in self.partitions.iter().filter(is_unexplored) {
            explorer.search_subtree(&subtree.root, |_| !hit_size_bound(), |_| Ok(false))?;
        }
        Ok(hit_size_bound())
    }

    /// Expands the tree breadth-first, until it is wide enough or every node has the full size.
    fn expand_frontier(&self, budget: &SharedBudget) -> Result<Vec<ChartNode>> {
        let mut explorer = NodeExplorer::new(&self.search, budget);
        let is_leaf = |node: &ChartNode| node.iter_facts().count() == self.search.size;
        let mut frontier = vec![ChartNode::default()];
        while frontier.len() < MIN_PARTITION_COUNT && !frontier.iter().all(is_leaf) {
            for node in std::mem::take(&mut frontier) {
                if is_leaf(&node) {
                    frontier.push(node);
                } else {
                    explorer.expand_node(&node, &mut frontier)?;
                }
                budget.check_memory(frontier.len() * size_of::<SearchPartition>())?;
            }
        }
        Ok(frontier)
    }
}

impl Proposer for AbductiveEnumerator {
    type Candidate = FactSet;
    type Partition = usize;

    fn plan_partitions(
        &mut self,
        size: usize,
        budget: &SharedBudget,
    ) -> Result<Option<Vec<Batch<usize>>>> {
        if !self.has_pruned_node(budget)? {
            return Ok(None);
        }
        (self.search.size, self.search.hit_size_bound) = (size, false.into());
        let roots = self.expand_frontier(budget)?.into_iter();
        self.partitions =
            roots.map(|root| SearchPartition { root, is_explored: false.into() }).collect();
        let indices = (0..self.partitions.len()).collect_vec();
        let length = if self.search.theory.is_large() { PARTITIONS_PER_BATCH } else { usize::MAX };
        Ok(Some(indices.chunks(length).map(<[usize]>::to_vec).collect()))
    }

    fn propose_candidates(
        &self,
        &index: &usize,
        budget: &SharedBudget,
        emit: &mut dyn FnMut(FactSet) -> Result<()>,
    ) -> Result<()> {
        let SearchPartition { root, is_explored } = &self.partitions[index];
        let on_proof = |facts: &[GroundFact]| emit(facts.iter().cloned().collect()).map(|()| false);
        NodeExplorer::new(&self.search, budget).search_subtree(root, |_| true, on_proof)?;
        is_explored.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn instantiate_candidate(
        &self,
        set: FactSet,
        budget: &SharedBudget,
        emit: &mut dyn FnMut(FactSet) -> Result<()>,
    ) -> Result<()> {
        let Some(plan) = &self.search.symbolic_plan else { return emit(set) };
        let rules = (&*self.search.theory, plan);
        let (instances, coverage) = list_instances(rules, &set, self.max_instance_count, budget)?;
        let mut worst = self.coverage.lock().unwrap_or_else(PoisonError::into_inner);
        *worst = coverage.max(*worst);
        drop(worst);
        instances.into_iter().try_for_each(emit)
    }

    fn get_warning(&self) -> Option<Diagnostic> {
        let (theory, coverage) = (&self.search.theory, self.coverage.lock());
        let coverage = *coverage.unwrap_or_else(PoisonError::into_inner);
        theory.warning.clone().or_else(|| coverage.build_warning(self.max_instance_count))
    }

    /// Repeats the search, restricted to the nodes whose facts embed in `set`.
    fn find_owning_partition(&self, set: &FactSet, budget: &SharedBudget) -> Result<Option<u64>> {
        let mut explorer = NodeExplorer::new(&self.search, budget);
        let is_embedded = |node: &ChartNode| set.contains_renamed(&node.iter_facts().collect_vec());
        for (index, subtree) in (0..).zip(&self.partitions) {
            if explorer.search_subtree(&subtree.root, is_embedded, |_| Ok(true))? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}
