//! Unfounded sets: wires that hold in a model of the completion only by supporting each other.
//!
//! As in ASSAT (Lin and Zhao, 2004), a loop formula is added only when a model violates it. Unlike
//! there, a set also has the false wires through which it could be supported. That excludes every
//! cycle behind the same cut, and not only the model's own.

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use smallvec::SmallVec;

use super::formula::{Formula, Literal};
use super::netlist::Wire;

pub(super) struct SupportingGate {
    /// Implies every input.
    pub literal: Literal,
    pub inputs: SmallVec<Wire, 4>,
}

/// The gates of the wires that have support clauses. Any other wire needs no support.
pub(super) struct SupportGraph {
    literals: Vec<Literal>,
    gates: Vec<Vec<SupportingGate>>,
    /// For each wire, the index of its strongly connected component.
    components: Vec<usize>,
    /// The wires that are on a cycle.
    cyclic: Vec<Wire>,
    /// For each wire, the gates in its own component that read it: an output and an index.
    uses: Vec<Vec<(Wire, usize)>>,
}

/// The strongly connected components of the graph with these edges between wires.
pub(super) fn list_components(edges: impl Iterator<Item = (u32, u32)>) -> Vec<Vec<Wire>> {
    let components = kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges)).into_iter();
    components
        .map(|members| members.iter().map(|node| Wire(node.index() as u32)).collect())
        .collect()
}

impl SupportGraph {
    /// `literals` and `gates` have an entry for each wire.
    pub fn new(literals: Vec<Literal>, gates: Vec<Vec<SupportingGate>>) -> SupportGraph {
        let edges = (0..).map(Wire).zip(&gates).flat_map(|(output, own)| {
            own.iter().enumerate().flat_map(move |(index, gate)| {
                gate.inputs.iter().map(move |&input| (output, index, input))
            })
        });
        let (mut components, mut cyclic) = (vec![usize::MAX; gates.len()], Vec::new());
        let pairs = edges.clone().map(|(output, _, input)| (output.0, input.0));
        for (index, members) in list_components(pairs).into_iter().enumerate() {
            members.iter().for_each(|wire| components[wire.index()] = index);
            cyclic.extend(members.iter().filter(|_| members.len() > 1));
        }
        let mut uses = vec![Vec::new(); gates.len()];
        for (output, index, input) in edges
            .filter(|(output, _, input)| components[output.index()] == components[input.index()])
        {
            uses[input.index()].push((output, index));
        }
        SupportGraph { literals, gates, components, cyclic, uses }
    }

    /// Excludes the cycles of two wires in advance. In a derivation each wire needs only one gate,
    /// whose inputs are derived before it.
    pub fn forbid_mutual_support(&self, formula: &mut Formula) {
        for (output, gates) in (0..).map(Wire).zip(&self.gates) {
            for (gate, &input) in
                gates.iter().flat_map(|gate| gate.inputs.iter().map(move |input| (gate, input)))
            {
                for other in self.gates[input.index()]
                    .iter()
                    .filter(|other| output < input && other.inputs.contains(&output))
                {
                    formula.add_clause([!gate.literal, !other.literal]);
                }
            }
        }
    }

    /// Adds loop formulas that exclude the current model, unless each wire that holds is founded.
    /// Returns whether it added any.
    pub fn add_loop_formulas(&self, formula: &mut Formula) -> bool {
        let holds = self.literals.iter().map(|&literal| formula.is_true(literal)).collect_vec();
        let is_founded = self.find_founded(formula, &holds);
        let (mut is_covered, mut set_count) = (vec![false; holds.len()], 0);
        for &start in
            self.cyclic.iter().filter(|wire| holds[wire.index()] && !is_founded[wire.index()])
        {
            if is_covered[start.index()] {
                continue;
            }
            let (members, external) = self.find_unfounded_set(start, &holds, &is_founded);
            let is_supported = formula.add_variable();
            formula.add_implication([is_supported], external);
            for wire in members.into_iter().filter(|wire| holds[wire.index()]) {
                formula.add_clause([!self.literals[wire.index()], is_supported]);
                is_covered[wire.index()] = true;
            }
            set_count += 1;
        }
        set_count > 0
    }

    fn is_internal(&self, output: Wire, input: Wire) -> bool {
        self.components[output.index()] == self.components[input.index()]
    }

    /// Whether each cyclic wire is derived within its component, from the other wires that hold.
    fn find_founded(&self, formula: &Formula, holds: &[bool]) -> Vec<bool> {
        let mut is_founded = vec![false; holds.len()];
        let fires = |output: Wire, gate: &SupportingGate, is_founded: &[bool]| {
            let is_ready = |&input: &Wire| if self.is_internal(output, input) { is_founded } else { holds }[input.index()];
            gate.inputs.iter().all(is_ready)
                && (!gate.inputs.is_empty() || formula.is_true(gate.literal))
        };
        let is_source = |wire: &Wire| {
            self.gates[wire.index()].iter().any(|gate| fires(*wire, gate, &is_founded))
        };
        let mut worklist = self.cyclic.iter().copied().filter(is_source).collect_vec();
        while let Some(wire) = worklist.pop() {
            if !std::mem::replace(&mut is_founded[wire.index()], true) {
                let uses = self.uses[wire.index()].iter();
                worklist.extend(
                    uses.filter(|&&(output, index)| {
                        fires(output, &self.gates[output.index()][index], &is_founded)
                    })
                    .map(|own| own.0),
                );
            }
        }
        is_founded
    }

    /// An unfounded set around `start`, and the literals of its external gates, of which none holds.
    fn find_unfounded_set(
        &self,
        start: Wire,
        holds: &[bool],
        is_founded: &[bool],
    ) -> (Vec<Wire>, Vec<Literal>) {
        let (mut members, mut is_member, mut blocked) =
            (vec![start], vec![false; holds.len()], Vec::new());
        is_member[start.index()] = true;
        for next in 0.. {
            let Some(&output) = members.get(next) else { break };
            for gate in &self.gates[output.index()] {
                let (internal, others): (SmallVec<Wire, 4>, SmallVec<Wire, 4>) =
                    gate.inputs.iter().partition(|&&input| self.is_internal(output, input));
                let unfounded = internal.iter().find(|input| !is_founded[input.index()]);
                match unfounded.filter(|_| others.iter().all(|input| holds[input.index()])) {
                    _ if internal.iter().any(|input| is_member[input.index()]) => {}
                    Some(&input) => {
                        is_member[input.index()] = true;
                        members.push(input);
                    }
                    None => blocked.push(gate),
                }
            }
        }
        blocked.retain(|gate| !gate.inputs.iter().any(|input| is_member[input.index()]));
        (members, blocked.into_iter().map(|gate| gate.literal).collect())
    }
}
