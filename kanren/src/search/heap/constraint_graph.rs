//! The graph in which a constraint links its variables: breadth-first traversal, and connected
//! components by union-find.
//!
//! A negation, a function call or a disequality of compounds suspends on only one of its variables,
//! so its edges lead only from that one to the others.

use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxBuildHasher;

use super::attributed::Suspension;
use super::{Heap, TrailMark};
use crate::store::{Tag, Word};

/// A traversal that runs before a call stops after this many nodes.
const MAX_NEARBY_NODES: usize = 256;

/// Variables, and the records, attributes and open cells that link them, nearest first.
pub(crate) type GraphNodes = IndexSet<Word, FxBuildHasher>;

/// Integer variables that share no constraint with any other, and the delayed goals on them.
#[derive(Default)]
pub(crate) struct Component {
    pub variables: Vec<Word>,
    pub goals: Vec<Word>,
}

impl Heap {
    /// The nodes that the terms `roots` reach, and whether those are all.
    pub fn find_nearby_nodes(&mut self, roots: &[Word]) -> (GraphNodes, bool) {
        let nodes = self.traverse_graph(roots, MAX_NEARBY_NODES, |_, _| true, |_, _| {});
        let is_complete = nodes.len() <= MAX_NEARBY_NODES;
        (nodes, is_complete)
    }

    /// Whether the variables `roots` reach one of the variables in `targets`.
    pub fn reaches_variable(&mut self, roots: &[Word], targets: &GraphNodes) -> bool {
        let nodes = self.traverse_graph(roots, usize::MAX, |_, _| true, |_, _| {});
        targets.iter().any(|target| target.is_var() && nodes.contains(target))
    }

    /// The components of the integer variables that the records, attributes or terms `roots` reach.
    pub fn find_components(&mut self, roots: &[Word]) -> Vec<Component> {
        let mut edges = Vec::new();
        let nodes = self
            .traverse_graph(roots, usize::MAX, Heap::has_domain, |from, to| edges.push((from, to)));
        let mut sets = UnionFind::new(nodes.len());
        edges.into_iter().for_each(|(from, to)| _ = sets.union(from, to));
        let mut components = IndexMap::<usize, Component, FxBuildHasher>::default();
        for (index, &node) in nodes.iter().enumerate() {
            let component = components.entry(sets.find_mut(index)).or_default();
            match self.decode_suspension(node) {
                Suspension::Goal(goal) => component.goals.push(goal),
                _ => component.variables.extend(node.is_var().then_some(node)),
            }
        }
        components.into_values().collect()
    }

    /// A variable is a node if `is_node` holds of its attributes. `link` receives each edge.
    fn traverse_graph(
        &mut self,
        roots: &[Word],
        max_count: usize,
        is_node: impl Fn(&Heap, Word) -> bool,
        mut link: impl FnMut(usize, usize),
    ) -> GraphNodes {
        let (mut nodes, mut children, mut parent) = (GraphNodes::default(), roots.to_vec(), None);
        loop {
            self.work += 15 * children.len() as u64;
            for child in children.drain(..) {
                let (child, attributes) = if child.is_var() {
                    self.deref_attributed(child)
                } else {
                    (child, Word::UNBOUND)
                };
                if !child.is_ground() && (!child.is_var() || is_node(self, attributes)) {
                    let (index, _) = nodes.insert_full(child);
                    parent.inspect(|&parent| link(parent, index));
                }
            }
            let index = *parent.insert(parent.map_or(0, |index| index + 1));
            match nodes.get_index(index).copied().filter(|_| nodes.len() <= max_count) {
                None => return nodes,
                Some(node) if node.is_var() => {
                    children = self.list_constraints(self.read_variable(node))
                }
                Some(node) if node.has_tag(Tag::Attributes) => {
                    children = self.list_constraints(node)
                }
                Some(node) if node.is_cell() => {
                    children.extend(<[Word; 2]>::from(self.split_cell(node)))
                }
                Some(record) => children.extend(self.get_fields(record)),
            }
        }
    }

    /// The attributes that have been replaced since `mark`, other than those of `excluded`, and
    /// their variables.
    pub fn list_changed_attributes(&self, mark: TrailMark, excluded: Word) -> Vec<Word> {
        let entries = self.trail[mark.trail_top as usize..].iter();
        let changed = entries.filter(|(variable, previous)| {
            previous.has_tag(Tag::Attributes) && *variable != excluded
        });
        changed.flat_map(|&(variable, previous)| [variable, previous]).collect()
    }
}
