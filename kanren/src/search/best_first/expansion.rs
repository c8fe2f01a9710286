//! Replaces the best branch with all its children, and then gives each its cost.

use super::cost::{Cost, DUPLICATE_COST, GUESS_COST, get_index_cost};
use super::frontier::{Frontier, Node, Propagation};
use crate::search::strategy::{Branch, Slice};

/// An expansion ends after this many slices, since a table may have any number of rows.
const MAX_SLICE_COUNT: u32 = 64;

/// A child as the selector left it, before its siblings are known.
#[derive(Clone, Copy)]
pub(super) struct Assessment {
    pub node: Node,
    /// The bound on its cost from the choices that it has solved.
    pub max_cost: Cost,
    pub is_duplicate: bool,
}

impl Assessment {
    pub fn new(node: Node) -> Assessment {
        Assessment { node, max_cost: Cost::MAX, is_duplicate: false }
    }
}

/// The branch that is being replaced by its children.
#[derive(Default)]
pub(super) struct Expansion {
    pub parent: Node,
    pub parent_depth: u32,
    /// The lane's total work, at the start of the expansion and when the selector last ran.
    start_work: u64,
    pub work: u64,
    /// That of the running branch, if the selector has ended its slice.
    pub assessment: Option<Assessment>,
    /// The branches that hold untried clauses.
    retries: Vec<Branch>,
    children: Vec<(Branch, Assessment)>,
    slice_count: u32,
}

impl Expansion {
    pub fn add_slice(&mut self, mut slice: Slice) {
        if let Some(assessment) = self.assessment.take() {
            self.children.extend(slice.branches.next_back().map(|last| (last, assessment)));
        }
        self.slice_count += 1;
        for branch in slice.branches {
            if branch.is_retry && self.slice_count < MAX_SLICE_COUNT {
                self.retries.push(branch);
            } else {
                let node = Node { propagation: Propagation::Interrupted, ..self.parent };
                self.children.push((branch, Assessment::new(node)));
            }
        }
    }

    /// A branch with untried clauses, or else the best of `frontier`, whose expansion then starts.
    pub fn select_branch(&mut self, frontier: &mut Frontier) -> Option<Branch> {
        if let Some(retry) = self.retries.pop() {
            return Some(retry);
        }
        self.queue_children(frontier);
        let (branch, node) = frontier.pop(1 + self.work - self.start_work)?;
        (self.parent, self.parent_depth) = (node, branch.depth());
        (self.start_work, self.slice_count) = (self.work, 0);
        Some(branch)
    }

    /// A child that adds nothing to the answer, such as the next step along an environment, pays only
    /// for the choice among such children. One that holds untried rows has not chosen yet.
    fn queue_children(&mut self, frontier: &mut Frontier) {
        let Expansion { parent, parent_depth, children, .. } = self;
        let is_unchanged = |child: &Assessment| child.node.shape == parent.shape;
        let unchanged_count = children.iter().filter(|(_, child)| is_unchanged(child)).count();
        let has_siblings = children.len() > 1;
        let [choice_cost, unchanged_cost] = [children.len(), unchanged_count].map(get_index_cost);
        let guess_cost =
            if has_siblings && unchanged_count == children.len() { GUESS_COST } else { 0 };
        for (branch, child) in children.drain(..) {
            let Assessment { mut node, max_cost, is_duplicate } = child;
            let step_count = branch.depth().wrapping_sub(*parent_depth).max(1);
            let increment = match is_unchanged(&child) {
                _ if branch.is_retry => 0,
                true => unchanged_cost + guess_cost,
                false => choice_cost,
            };
            let penalty = if is_duplicate { DUPLICATE_COST } else { 0 };
            node.cost = parent
                .cost
                .saturating_add(increment + penalty)
                .saturating_add(step_count)
                .min(max_cost);
            node.forced_step_count = if has_siblings || is_duplicate {
                0
            } else {
                parent.forced_step_count.saturating_add(step_count)
            };
            frontier.push(branch, node);
        }
    }
}
