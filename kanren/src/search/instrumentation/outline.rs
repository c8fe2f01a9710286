//! The nodes of a recorded tree, and their reduction to the size of a diagram.

use std::collections::VecDeque;
use std::ops::AddAssign;

use crate::search::observer::{CallView, Reorder};
use crate::term::Term;

/// In a tree that is too large, at most this many children of a node are shown.
const MAX_CHILDREN: usize = 6;

/// The number of events of each kind in a part of a search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EventCounts {
    /// Calls unfolded.
    pub calls: u64,
    /// Branches that succeeded.
    pub answers: u64,
    /// Branches that failed.
    pub failures: u64,
    /// Calls postponed.
    pub postponed: u64,
}

impl AddAssign for EventCounts {
    fn add_assign(&mut self, other: EventCounts) {
        self.calls += other.calls;
        self.answers += other.answers;
        self.failures += other.failures;
        self.postponed += other.postponed;
    }
}

/// What a node of a search tree represents.
#[derive(Clone, Debug, Default)]
pub enum NodeLabel {
    /// The root.
    #[default]
    Query,
    /// An unfolded call and, if it ran out of written order, the reason.
    Call(CallView, Option<Box<Reorder>>),
    /// The values of an answer.
    Answer(Vec<Term>),
    /// Subtrees that are not shown.
    Folded(EventCounts),
}

impl NodeLabel {
    pub(super) fn count_events(&self) -> EventCounts {
        let mut counts = EventCounts::default();
        match self {
            NodeLabel::Query => {}
            NodeLabel::Call(_, reorder) => {
                (counts.calls, counts.postponed) = (1, reorder.is_some().into())
            }
            NodeLabel::Answer(_) => counts.answers = 1,
            NodeLabel::Folded(folded) => counts = *folded,
        }
        counts
    }
}

/// The position of an event: at the recorded `node`, or in unrecorded steps below it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TreePosition {
    pub node: u32,
    pub is_below: bool,
}

/// A recorded call or answer. Its index is greater than its parent's.
#[derive(Clone, Debug, Default)]
pub(super) struct RecordedNode {
    pub label: NodeLabel,
    pub parent: TreePosition,
    pub depth: usize,
    pub is_pinned: bool,
    pub failure_count: u64,
    /// The events below this node and above any other recorded node.
    pub unrecorded: EventCounts,
}

/// One line of a tree's outline.
#[derive(Clone, Debug)]
pub struct OutlineRow {
    /// The index of the parent row. The query has none.
    pub parent: Option<usize>,
    /// What the row represents.
    pub label: NodeLabel,
    /// Branches that failed right after this step.
    pub failures: u64,
}

/// The descendants of a shown node.
#[derive(Clone, Default)]
struct Subtree {
    children: Vec<usize>,
    folded: EventCounts,
    /// Shown nodes whose path to this node passes through hidden ones.
    indirect_children: Vec<usize>,
}

/// The rows for about `size` of the nodes, in depth-first order.
pub(super) fn build_outline(nodes: &[RecordedNode], size: usize) -> Vec<OutlineRow> {
    let subtrees = fold_hidden(nodes, &select_nodes(nodes, size));
    let mut rows = Vec::new();
    // A node with hidden descendants is visited again after its children, for the folded row.
    let mut stack = vec![(None, 0, false)];
    while let Some((parent, index, is_fold)) = stack.pop() {
        let (node, subtree, row) = (&nodes[index], &subtrees[index], Some(rows.len()));
        let children = if is_fold {
            rows.push(OutlineRow { parent, label: NodeLabel::Folded(subtree.folded), failures: 0 });
            &subtree.indirect_children
        } else {
            rows.push(OutlineRow {
                parent,
                label: node.label.clone(),
                failures: node.failure_count,
            });
            stack.extend((subtree.folded != EventCounts::default()).then_some((row, index, true)));
            &subtree.children
        };
        stack.extend(children.iter().rev().map(|child| (row, *child, false)));
    }
    rows
}

/// Whether each node is shown: the pinned nodes, and those nearest the root.
fn select_nodes(nodes: &[RecordedNode], size: usize) -> Vec<bool> {
    if nodes.len() <= size {
        return vec![true; nodes.len()];
    }
    let mut children = vec![Vec::new(); nodes.len()];
    for index in (1..nodes.len()).filter(|&index| !nodes[index].parent.is_below) {
        children[nodes[index].parent.node as usize].push(index);
    }
    let mut shown: Vec<bool> = nodes.iter().map(|node| node.is_pinned).collect();
    let mut queue = VecDeque::from([0]);
    // Folded rows count too, and there is about one for every two nodes.
    for _ in 0..size * 2 / 3 {
        let Some(index) = queue.pop_front() else { break };
        shown[index] = true;
        queue.extend(children[index].iter().take(MAX_CHILDREN));
    }
    shown
}

/// Counts each hidden node under its nearest shown ancestor.
fn fold_hidden(nodes: &[RecordedNode], shown: &[bool]) -> Vec<Subtree> {
    let mut subtrees = vec![Subtree::default(); nodes.len()];
    let mut nearest_shown = vec![0; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        let parent = node.parent.node as usize;
        let ancestor = nearest_shown[parent];
        nearest_shown[index] = if shown[index] { index } else { ancestor };
        subtrees[nearest_shown[index]].folded += node.unrecorded;
        if !shown[index] {
            let failures = node.failure_count;
            subtrees[ancestor].folded += EventCounts { failures, ..node.label.count_events() };
        } else if ancestor != parent || node.parent.is_below {
            subtrees[ancestor].indirect_children.push(index);
        } else if index > 0 {
            subtrees[ancestor].children.push(index);
        }
    }
    subtrees
}
