//! From a [`Circuit`] to clauses: Clark's completion, restricted by polarity as in Plaisted and
//! Greenbaum's encoding.
//!
//! A wire that must hold gets *support* clauses: it implies one of its gates. A wire that must not
//! hold gets *closure* clauses: each of its gates implies it. A negation swaps the two.

use itertools::{Itertools, chain};
use smallvec::SmallVec;

use super::formula::{Formula, Literal};
use super::netlist::{Circuit, Wire, WireDriver};
use super::unfounded::{SupportGraph, SupportingGate, list_components};

type GateInputs = SmallVec<Wire, 4>;

const SUPPORT: u8 = 1;
const CLOSURE: u8 = 2;

/// How a wire on a cycle is encoded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CycleEncoding {
    /// As any other, so that loop formulas can refute cyclic support.
    Exact,
    /// By closure clauses alone, so that it may hold without a derivation. Each root but the first also
    /// gets closure clauses. That suffices for a proof by induction, but a model may be spurious.
    Relaxed,
}

/// Adds the clauses under which the literal of each of `roots` implies that the circuit derives it,
/// apart from cyclic support. `inputs` has a literal for each possible row.
pub(super) fn encode_circuit(
    formula: &mut Formula,
    circuit: &Circuit,
    inputs: &[Literal],
    roots: &[Wire],
    encoding: CycleEncoding,
) -> (Vec<Literal>, SupportGraph) {
    let gates = list_gates(circuit);
    let polarities = compute_polarities(circuit, &gates, roots, encoding);
    let mut sources = vec![None; gates.len()];
    for (wire, &input) in circuit.inputs.iter().zip(inputs) {
        wire.inspect(|wire| sources[wire.index()] = Some(input));
    }
    let mut literals: Vec<Literal> = Vec::with_capacity(gates.len());
    for (index, driver) in circuit.drivers.iter().enumerate() {
        literals.push(match driver {
            WireDriver::True => formula.get_true(),
            WireDriver::Not(operand) => !literals[operand.index()],
            WireDriver::Gates if gates[index].is_empty() || polarities[index] == 0 => {
                sources[index].unwrap_or(!formula.get_true())
            }
            WireDriver::Gates
                if polarities[index] == CLOSURE && encoding == CycleEncoding::Exact =>
            {
                formula.add_implied_variable()
            }
            WireDriver::Gates => formula.add_variable(),
        });
    }
    let is_mutual = |index: usize, body: &GateInputs| {
        body.iter().any(|input| {
            gates[input.index()].iter().any(|other| other.contains(&Wire(index as u32)))
        })
    };
    let mut supporting_gates = gates.iter().map(|_| Vec::new()).collect_vec();
    for (index, bodies) in gates.iter().enumerate().filter(|(_, bodies)| !bodies.is_empty()) {
        let (head, source) = (literals[index], sources[index]);
        let translate = |body: &GateInputs| -> SmallVec<Literal, 4> {
            body.iter().map(|input| literals[input.index()]).collect()
        };
        if polarities[index] & CLOSURE != 0 {
            source.inspect(|&source| formula.add_clause([!source, head]));
            bodies.iter().for_each(|body| formula.add_implication(translate(body), [head]));
        }
        if polarities[index] & SUPPORT != 0 {
            let supports = bodies.iter().map(|body| {
                let premises = translate(body);
                let literal = match (&premises[..], bodies.len(), source) {
                    (_, 1, None) => head,
                    (&[premise], ..) if !is_mutual(index, body) => premise,
                    _ => formula.add_variable(),
                };
                premises.iter().for_each(|&premise| formula.add_clause([!literal, premise]));
                SupportingGate { literal, inputs: body.clone() }
            });
            let external = source.map(|literal| SupportingGate { literal, inputs: [].into() });
            let supports = chain(supports, external).collect_vec();
            formula.add_implication([head], supports.iter().map(|gate| gate.literal));
            supporting_gates[index] = supports;
        }
    }
    let outputs = roots.iter().map(|root| literals[root.index()]).collect();
    let graph = SupportGraph::new(literals, supporting_gates);
    graph.forbid_mutual_support(formula);
    (outputs, graph)
}

/// The inputs of each gate of each wire.
fn list_gates(circuit: &Circuit) -> Vec<Vec<GateInputs>> {
    let mut gates = vec![Vec::new(); circuit.drivers.len()];
    for (trigger, fanout) in (0..).map(Wire).zip(&circuit.fanouts) {
        for gate in fanout.get(&circuit.gates) {
            let others = gate.other_inputs.get(&circuit.gate_inputs).iter().copied();
            let mut inputs: GateInputs = chain([trigger], others).collect();
            inputs.sort_unstable();
            inputs.dedup();
            if matches!(circuit.drivers[gate.output.index()], WireDriver::Gates) {
                gates[gate.output.index()].push(inputs);
            }
        }
    }
    for bodies in &mut gates {
        bodies.sort_unstable();
        bodies.dedup();
    }
    gates
}

fn compute_polarities(
    circuit: &Circuit,
    gates: &[Vec<GateInputs>],
    roots: &[Wire],
    encoding: CycleEncoding,
) -> Vec<u8> {
    let (mut polarities, mut is_relaxed) = (vec![0; gates.len()], vec![false; gates.len()]);
    let mut worklist = roots.iter().map(|&root| (root, SUPPORT)).collect_vec();
    if encoding == CycleEncoding::Relaxed {
        worklist.extend(roots[1..].iter().map(|&root| (root, CLOSURE)));
        let edges = (0..)
            .zip(gates)
            .flat_map(|(output, own)| own.iter().flatten().map(move |input| (output, input.0)));
        let cycles = list_components(edges).into_iter().filter(|members| members.len() > 1);
        cycles.flatten().for_each(|wire| is_relaxed[wire.index()] = true);
    }
    while let Some((wire, polarity)) = worklist.pop() {
        let polarity = if is_relaxed[wire.index()] { CLOSURE } else { polarity };
        if polarities[wire.index()] & polarity == 0 {
            polarities[wire.index()] |= polarity;
            if let WireDriver::Not(operand) = circuit.drivers[wire.index()] {
                worklist.push((operand, polarity ^ (SUPPORT | CLOSURE)));
            }
            worklist.extend(gates[wire.index()].iter().flatten().map(|&input| (input, polarity)));
        }
    }
    polarities
}
