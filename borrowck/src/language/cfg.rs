//! The control-flow graph of a skeleton, which no hole can change, and its facts.
//!
//! It is built in one pass, as rustc builds MIR, with start and mid points as in Polonius. Unlike
//! MIR it has no basic blocks, and each statement that may call has one unwind node, a leaf.

use petgraph::graph::DiGraph;
use petgraph::visit::{DfsPostOrder, Walker};
use smallvec::SmallVec;

use super::facts::{FactSink, row};
use super::{Control, ScopeKind, Variable};

/// Nodes are numbered in source order. Node `n` has start point `2n` and mid point `2n + 1`.
type CfgNodeId = u32;

fn get_points(node: CfgNodeId) -> (u32, u32) {
    (node * 2, node * 2 + 1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum NodeKind {
    /// Initializes this number of parameters.
    Entry(usize),
    Evaluate,
    /// Passes the evaluated rvalue to its destination.
    Store,
    /// Evaluates the condition of an `if` or a `while`.
    Test,
    /// An arm with no statement, or the exit from a loop. As in MIR, a loan that this edge does not
    /// need goes out of scope here, even if it is needed where the edge joins another.
    Goto,
    StorageDead(Variable),
    Unwind,
}

/// A simple statement has an `Evaluate`, a `Store`, an `Unwind` and a `StorageDead` node.
const NODES_PER_LINE: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct ControlFlowGraph {
    /// The line index and the kind of each node.
    nodes: Vec<(usize, NodeKind)>,
    edges: Vec<(CfgNodeId, CfgNodeId)>,
    /// The variables whose storage ends at each unwind node.
    unwind_storage_dead: Vec<(CfgNodeId, Vec<Variable>)>,
}

impl ControlFlowGraph {
    /// `controls` has one element for each line, with balanced braces.
    pub(super) fn new(controls: impl ExactSizeIterator<Item = Control>) -> ControlFlowGraph {
        let (line_count, mut builder) = (controls.len(), CfgBuilder::default());
        builder.graph.nodes.reserve(NODES_PER_LINE * line_count);
        builder.graph.edges.reserve(NODES_PER_LINE * line_count);
        builder.add_node(0, NodeKind::Entry(0));
        controls.enumerate().for_each(|(index, control)| builder.add_line(index, control));
        builder.exit_scope(line_count, 0);
        for (call, variables) in std::mem::take(&mut builder.calls) {
            // A call is between the two nodes of its statement, so it can unwind before the store.
            let has_store = builder.graph.nodes[call as usize].1 == NodeKind::Store;
            builder.predecessors = (call - CfgNodeId::from(has_store)..=call).collect();
            let node = builder.add_node(builder.graph.nodes[call as usize].0, NodeKind::Unwind);
            builder.graph.unwind_storage_dead.push((node, variables));
        }
        builder.graph
    }

    pub fn get_line_index(&self, point: u32) -> Option<usize> {
        self.nodes.get(point as usize / 2).map(|&(index, _)| index)
    }

    pub(super) fn emit_facts(&self, emit: &mut impl FactSink) {
        for (node, &(index, kind)) in (0..).zip(&self.nodes) {
            let ((start, mid), local) = (get_points(node), Variable::from_index);
            if kind != NodeKind::Unwind {
                emit("cfg_edge", row![start, mid]);
            }
            match kind {
                NodeKind::Entry(parameter_count) => (0..parameter_count)
                    .for_each(|index| emit("evaluates", row![local(index), start, mid])),
                NodeKind::Evaluate => emit("evaluates", row![local(index), start, mid]),
                NodeKind::Store => emit("stores", row![local(index), start, mid]),
                NodeKind::Test => emit("tests", row![local(index)]),
                NodeKind::StorageDead(variable) => emit("scope_ends", row![variable, start, mid]),
                NodeKind::Goto | NodeKind::Unwind => {}
            }
        }
        for (node, variables) in &self.unwind_storage_dead {
            let call = Variable::from_index(self.nodes[*node as usize].0);
            for &variable in variables {
                emit("abandons", row![call, variable, get_points(*node).0]);
            }
        }
        for (rank, &node) in (0u32..).zip(self.list_statements_in_postorder().iter().rev()) {
            emit("turn", row![get_points(node).1, rank]);
        }
        for &(source, target) in &self.edges {
            emit("cfg_edge", row![get_points(source).1, get_points(target).0]);
        }
    }

    /// rustc checks statements in the reverse of this order: an `else` arm before the first arm,
    /// and a loop body after the statements that follow the loop.
    fn list_statements_in_postorder(&self) -> Vec<CfgNodeId> {
        let graph = DiGraph::<(), ()>::from_edges(&self.edges);
        let Some(entry) = graph.node_indices().next() else { return Vec::new() };
        let postorder = DfsPostOrder::new(&graph, entry).iter(&graph).map(|node| node.index());
        let is_statement = |kind| matches!(kind, NodeKind::Evaluate | NodeKind::Store);
        postorder.filter(|&node| is_statement(self.nodes[node].1)).map(|node| node as u32).collect()
    }
}

struct CfgScope {
    /// An index into `CfgBuilder::variables`.
    first_variable: usize,
    /// The nodes from which control passes to the code after the scope without reaching its end.
    bypass: SmallVec<CfgNodeId, 4>,
    loop_head: Option<CfgNodeId>,
}

#[derive(Default)]
struct CfgBuilder {
    graph: ControlFlowGraph,
    /// The nodes from which control passes to the next line. Empty after a `return`.
    predecessors: SmallVec<CfgNodeId, 4>,
    /// The variables and temporaries in scope.
    variables: Vec<Variable>,
    scopes: Vec<CfgScope>,
    /// Each node that may make a call, with the variables in scope there.
    calls: Vec<(CfgNodeId, Vec<Variable>)>,
}

impl CfgBuilder {
    fn add_line(&mut self, index: usize, control: Control) {
        match control {
            Control::Entry => {
                self.graph.nodes[0].1 = NodeKind::Entry(index + 1);
                self.variables.push(Variable::from_index(index));
            }
            Control::Next => {
                self.add_node(index, NodeKind::Evaluate);
                self.add_call_node(index, NodeKind::Store);
                self.variables.push(Variable::from_index(index));
            }
            Control::Return => {
                self.add_node(index, NodeKind::Evaluate);
                self.add_node(index, NodeKind::Store);
                self.exit_scope(index, 0);
                self.predecessors.clear();
            }
            Control::Open(kind) => {
                let test =
                    (kind != ScopeKind::Block).then(|| self.add_call_node(index, NodeKind::Test));
                let loop_head = test.filter(|_| kind == ScopeKind::Loop);
                let (first_variable, bypass) = (self.variables.len(), test.into_iter().collect());
                self.scopes.push(CfgScope { first_variable, bypass, loop_head });
            }
            Control::Else | Control::Close => {
                let Some(mut scope) = self.scopes.pop() else { return };
                self.exit_scope(index, scope.first_variable);
                self.variables.truncate(scope.first_variable);
                scope.loop_head.inspect(|&head| self.add_edges_to(head));
                self.split_test_edge(index);
                if control == Control::Else {
                    std::mem::swap(&mut self.predecessors, &mut scope.bypass);
                    self.scopes.push(scope);
                } else {
                    let mut arm_exits = std::mem::replace(&mut self.predecessors, scope.bypass);
                    self.split_test_edge(index);
                    arm_exits.append(&mut self.predecessors);
                    self.predecessors = arm_exits;
                }
            }
        }
    }

    /// Adds a `Goto` node if control would pass straight from a condition to a join.
    fn split_test_edge(&mut self, index: usize) {
        if let [node] = self.predecessors[..]
            && self.graph.nodes[node as usize].1 == NodeKind::Test
        {
            self.add_node(index, NodeKind::Goto);
        }
    }

    /// If the exit is reachable, ends the storage of `variables[first_variable..]`, last first.
    fn exit_scope(&mut self, index: usize, first_variable: usize) {
        if !self.predecessors.is_empty() {
            for depth in (first_variable..self.variables.len()).rev() {
                self.add_node(index, NodeKind::StorageDead(self.variables[depth]));
            }
        }
    }

    fn add_call_node(&mut self, index: usize, kind: NodeKind) -> CfgNodeId {
        let node = self.add_node(index, kind);
        self.calls.push((node, self.variables.clone()));
        node
    }

    fn add_node(&mut self, index: usize, kind: NodeKind) -> CfgNodeId {
        let node = self.graph.nodes.len() as CfgNodeId;
        self.graph.nodes.push((index, kind));
        self.add_edges_to(node);
        self.predecessors.push(node);
        node
    }

    fn add_edges_to(&mut self, target: CfgNodeId) {
        self.graph.edges.extend(self.predecessors.drain(..).map(|source| (source, target)));
    }
}
