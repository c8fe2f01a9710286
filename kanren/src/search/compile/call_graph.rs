//! Recursion and reachability in a call graph, from its strongly connected components (Kosaraju).

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

pub(super) struct CallGraph {
    graph: DiGraph<(), ()>,
    /// Callees precede their callers.
    components: Vec<Vec<NodeIndex>>,
    component_by_node: Vec<usize>,
}

impl CallGraph {
    pub fn new(node_count: usize, edges: impl IntoIterator<Item = (u32, u32)>) -> CallGraph {
        let mut graph = DiGraph::with_capacity(node_count, node_count);
        for _ in 0..node_count {
            graph.add_node(());
        }
        graph.extend_with_edges(edges);
        let (components, mut component_by_node) = (kosaraju_scc(&graph), vec![0; node_count]);
        for (component, nodes) in components.iter().enumerate() {
            nodes.iter().for_each(|node| component_by_node[node.index()] = component);
        }
        CallGraph { graph, components, component_by_node }
    }

    pub fn is_same_component(&self, caller: usize, callee: usize) -> bool {
        self.component_by_node[caller] == self.component_by_node[callee]
    }

    pub fn is_recursive(&self, node: usize) -> bool {
        let mut callees = self.graph.neighbors(NodeIndex::new(node));
        callees.any(|callee| self.is_same_component(node, callee.index()))
    }

    /// The nodes that `root` reaches, each after its callees unless they are in a cycle with it.
    pub fn iter_postorder(&self, root: u32) -> impl Iterator<Item = usize> {
        DfsPostOrder::new(&self.graph, root.into()).iter(&self.graph).map(NodeIndex::index)
    }

    /// For each node, whether it is a target or can reach one.
    pub fn find_reaching(&self, is_target: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut reaches = vec![false; self.graph.node_count()];
        for nodes in &self.components {
            let mut callees = nodes.iter().flat_map(|&node| self.graph.neighbors(node));
            let is_reaching = nodes.iter().any(|node| is_target(node.index()))
                || callees.any(|callee| reaches[callee.index()]);
            nodes.iter().for_each(|node| reaches[node.index()] = is_reaching);
        }
        reaches
    }
}
