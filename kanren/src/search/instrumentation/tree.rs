//! Records a search tree: its top in full, and the rest as counts.

use std::collections::BTreeMap;

use super::outline::{
    EventCounts, NodeLabel, OutlineRow, RecordedNode, TreePosition, build_outline,
};
use crate::search::observer::{Event, Lane, NodeId, Observer, Reorder};

/// Nodes of any depth are recorded, in the order of the search, up to this count.
const MAX_NODES: usize = 5_000;
/// A depth-first search returns to the top late, so nodes up to this depth have a higher limit.
const SHALLOW_DEPTH: usize = 10;
const MAX_SHALLOW_NODES: usize = 20_000;
/// This many of the first answers, and of the first postponements, are shown at any depth.
const PINNED_COUNT: u64 = 5;

/// Records the trees of a search, one for each lane that ran.
#[derive(Clone, Debug, Default)]
pub struct SearchTree(BTreeMap<Lane, Recording>);

impl SearchTree {
    /// The lanes that ran, each with its total counts.
    pub fn iter_lanes(&self) -> impl Iterator<Item = (Lane, EventCounts)> {
        self.0.iter().map(|(lane, recording)| (*lane, recording.total))
    }

    /// The tree of `lane`, with about `size` nodes shown and the rest folded. Parents come first.
    pub fn build_outline(&self, lane: Lane, size: usize) -> Vec<OutlineRow> {
        self.0.get(&lane).map_or_default(|recording| build_outline(&recording.nodes, size))
    }
}

#[derive(Clone, Debug)]
struct Recording {
    /// The first is the query.
    nodes: Vec<RecordedNode>,
    /// Indexed by [`NodeId`].
    positions: Vec<TreePosition>,
    /// Why the next call is not the leftmost.
    reorder: Option<Box<Reorder>>,
    total: EventCounts,
}

impl Observer for SearchTree {
    fn observe(&mut self, lane: Lane, event: Event) {
        let recording = self.0.entry(lane).or_insert_with(|| Recording {
            nodes: vec![RecordedNode { is_pinned: true, ..RecordedNode::default() }],
            positions: vec![TreePosition::default()],
            reorder: None,
            total: EventCounts::default(),
        });
        match event {
            Event::Call { parent, call, .. } => {
                let reorder = recording.reorder.take();
                let is_pinned = reorder.is_some() && recording.total.postponed < PINNED_COUNT;
                let position =
                    recording.add_node(parent, NodeLabel::Call(call, reorder), is_pinned);
                recording.positions.push(position);
            }
            Event::Answer(step, values) => {
                let is_pinned = recording.total.answers < PINNED_COUNT;
                recording.add_node(step, NodeLabel::Answer(values), is_pinned);
            }
            Event::Fail(step) => recording.add_failure(step),
            Event::Reorder(_, reorder) => recording.reorder = Some(reorder),
        }
    }
}

impl Recording {
    fn get_position(&self, step: NodeId) -> TreePosition {
        self.positions.get(step.0 as usize).copied().unwrap_or_default()
    }

    fn add_node(&mut self, step: NodeId, label: NodeLabel, is_pinned: bool) -> TreePosition {
        self.total += label.count_events();
        let (parent, node_count) = (self.get_position(step), self.nodes.len());
        let depth = self.nodes[parent.node as usize].depth + 1;
        let max_nodes = if depth <= SHALLOW_DEPTH { MAX_SHALLOW_NODES } else { MAX_NODES };
        if is_pinned || (!parent.is_below && node_count < max_nodes) {
            self.nodes.push(RecordedNode { label, parent, depth, is_pinned, ..Default::default() });
            return TreePosition { node: node_count as u32, is_below: false };
        }
        self.nodes[parent.node as usize].unrecorded += label.count_events();
        TreePosition { is_below: true, ..parent }
    }

    fn add_failure(&mut self, step: NodeId) {
        self.total.failures += 1;
        let TreePosition { node, is_below } = self.get_position(step);
        let node = &mut self.nodes[node as usize];
        *(if is_below { &mut node.unrecorded.failures } else { &mut node.failure_count }) += 1;
    }
}
