//! From ground rules to a [`Circuit`]: cone-of-influence reduction, propagation of constants and
//! copies, and a topological order of the strongly connected components.

use itertools::Itertools;
use petgraph::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, DfsPostOrder, EdgeRef, Reversed};
use smallvec::SmallVec;

use super::netlist::{Circuit, Gate, OutputRow, PoolRange, WORK_PER_WIRE, Wire, WireDriver};
use crate::error::Result;
use crate::limits::{Limits, WorkMeter};

/// A ground atom, and whether it is negated.
type GroundLiteral = (Wire, bool);

/// Ground rules over wires in any order. The first `input_count` wires are the possible rows.
#[derive(Default)]
pub(super) struct CircuitBuilder {
    input_count: usize,
    /// For each wire, the index of its last rule.
    last_rules: Vec<Option<u32>>,
    rules: Vec<GroundRule>,
    literals: Vec<GroundLiteral>,
}

/// A rule in the linked list of one wire. If its body is empty, it is that wire's only rule.
struct GroundRule {
    body: PoolRange,
    previous: Option<u32>,
}

/// The wires that are reachable from the outputs.
struct OutputCone {
    /// A head has an edge to each input of each of its gates, labelled with all the inputs of that
    /// gate. A negation has one edge with an empty label.
    graph: DiGraph<WireDriver, PoolRange>,
    gate_inputs: Vec<NodeIndex>,
    /// The nodes of each wire and of its negation.
    nodes: Vec<[Option<NodeIndex>; 2]>,
    worklist: Vec<(Wire, NodeIndex)>,
    true_node: NodeIndex,
}

impl CircuitBuilder {
    pub fn new(input_count: usize) -> Self {
        Self { input_count, ..Self::default() }
    }

    pub fn add_rule(&mut self, head: Wire, body: impl IntoIterator<Item = GroundLiteral>) {
        self.last_rules.resize(self.last_rules.len().max(head.index() + 1), None);
        let previous = self.last_rules[head.index()].replace(self.rules.len() as u32);
        self.rules.push(GroundRule { body: PoolRange::push(&mut self.literals, body), previous });
    }

    pub fn estimate_memory(&self) -> usize {
        size_of_val(&self.rules[..]) + size_of_val(&self.literals[..])
    }

    pub fn build(
        self,
        wire_count: usize,
        mut outputs: Vec<OutputRow>,
        limits: &Limits,
    ) -> Result<Circuit> {
        let meter = WorkMeter::new(limits, self.estimate_memory());
        let mut graph = DiGraph::new();
        let (true_node, nodes) = (graph.add_node(WireDriver::True), vec![[None; 2]; wire_count]);
        let mut cone =
            OutputCone { graph, gate_inputs: vec![], nodes, worklist: vec![], true_node };
        let roots = outputs.iter().map(|&(_, _, wire)| self.intern_node((wire, false), &mut cone));
        let roots = roots.collect_vec();
        while let Some((wire, head)) = cone.worklist.pop() {
            meter.charge_work(WORK_PER_WIRE)?;
            for body in self.iter_bodies(wire) {
                let inputs = body.iter().map(|&input| self.intern_node(input, &mut cone)).collect();
                cone.add_gate(head, inputs);
            }
        }
        let order = ComponentOrder::new(&cone.graph, &meter)?;
        let inputs = cone.nodes[..self.input_count].iter();
        let inputs = inputs.map(|&[node, _]| Some(order.get_wire(node?))).collect();
        outputs.iter_mut().zip(roots).for_each(|((_, _, wire), root)| *wire = order.get_wire(root));
        let mut circuit = Circuit { inputs, outputs, ..Circuit::default() };
        for &node in &order.nodes {
            meter.charge_work(WORK_PER_WIRE)?;
            cone.emit_wire(node, &order, &mut circuit);
        }
        Ok(circuit)
    }

    fn iter_bodies(&self, head: Wire) -> impl Iterator<Item = &[GroundLiteral]> {
        let get_rule = |index: Option<u32>| Some(&self.rules[index? as usize]);
        let last = get_rule(self.last_rules.get(head.index()).copied().flatten());
        let rules = std::iter::successors(last, move |rule| get_rule(rule.previous));
        rules.map(|rule| rule.body.get(&self.literals))
    }

    /// The node of `literal`, which is added to `cone` if it is new.
    fn intern_node(&self, literal: GroundLiteral, cone: &mut OutputCone) -> NodeIndex {
        let (mut wire, is_negated) = literal;
        // An atom whose only rule copies another atom shares that atom's wire.
        while wire.index() >= self.input_count
            && let Ok(&[(original, false)]) = self.iter_bodies(wire).exactly_one()
        {
            wire = original;
        }
        let is_constant_true = match self.iter_bodies(wire).next() {
            Some(body) => !is_negated && body.is_empty(),
            None => is_negated && wire.index() >= self.input_count,
        };
        if is_constant_true {
            return cone.true_node;
        }
        if let Some(node) = cone.nodes[wire.index()][usize::from(is_negated)] {
            return node;
        }
        let node = cone.graph.add_node(WireDriver::Gates);
        if is_negated {
            let operand = self.intern_node((wire, false), cone);
            cone.graph[node] = WireDriver::Not(Wire(operand.index() as u32));
            cone.graph.add_edge(node, operand, PoolRange::default());
        } else {
            cone.worklist.push((wire, node));
        }
        *cone.nodes[wire.index()][usize::from(is_negated)].insert(node)
    }
}

impl OutputCone {
    fn add_gate(&mut self, head: NodeIndex, mut inputs: SmallVec<NodeIndex, 8>) {
        inputs.retain(|input| *input != self.true_node);
        if inputs.is_empty() {
            inputs.push(self.true_node);
        }
        if !inputs.contains(&head) {
            let label = PoolRange::push(&mut self.gate_inputs, inputs.iter().copied());
            inputs.iter().for_each(|&input| _ = self.graph.add_edge(head, input, label));
        }
    }

    /// Appends `node` to `circuit`. It triggers its gates that have no input in a later component.
    fn emit_wire(&self, node: NodeIndex, order: &ComponentOrder, circuit: &mut Circuit) {
        circuit.drivers.push(match self.graph[node] {
            WireDriver::Not(operand) => WireDriver::Not(order.get_wire(operand.0.into())),
            other => other,
        });
        let get_component = |node: NodeIndex| order.indices[node.index()].1;
        let gates = self.graph.edges_directed(node, Incoming).filter_map(|edge| {
            let inputs = edge.weight().get(&self.gate_inputs).iter().copied();
            let last_component = inputs.clone().map(get_component).max();
            let others = inputs.filter(|&input| input != node).map(|input| order.get_wire(input));
            (last_component == Some(get_component(node))).then(|| Gate {
                output: order.get_wire(edge.source()),
                other_inputs: PoolRange::push(&mut circuit.gate_inputs, others),
            })
        });
        circuit.fanouts.push(PoolRange::push(&mut circuit.gates, gates));
    }
}

/// The nodes of a cone, each after its dependencies outside its strongly connected component.
struct ComponentOrder {
    nodes: Vec<NodeIndex>,
    /// For each node, its index in `nodes` and the index at which its component starts.
    indices: Vec<(Wire, Wire)>,
}

impl ComponentOrder {
    /// Kosaraju's algorithm. A limit could not interrupt petgraph's implementation.
    fn new(graph: &DiGraph<WireDriver, PoolRange>, meter: &WorkMeter) -> Result<Self> {
        let (mut search, mut postorder) = (DfsPostOrder::empty(graph), Vec::new());
        for start in graph.node_indices() {
            search.move_to(start);
            while let Some(node) = search.next(Reversed(graph)) {
                meter.charge_work(WORK_PER_WIRE)?;
                postorder.push(node);
            }
        }
        let (mut search, mut nodes) = (Dfs::empty(graph), Vec::new());
        let mut indices = vec![(Wire(0), Wire(0)); graph.node_count()];
        for &start in postorder.iter().rev() {
            let first = nodes.len();
            search.move_to(start);
            while let Some(node) = search.next(graph) {
                meter.charge_work(WORK_PER_WIRE)?;
                nodes.push(node);
            }
            // The search visits a head before its inputs, most of which should precede it.
            nodes[first..].reverse();
            for (index, node) in nodes.iter().enumerate().skip(first) {
                indices[node.index()] = (Wire(index as u32), Wire(first as u32));
            }
        }
        Ok(Self { nodes, indices })
    }

    fn get_wire(&self, node: NodeIndex) -> Wire {
        self.indices[node.index()].0
    }
}
