//! The rules, grounded over the candidates for the slots of one skeleton.

use std::ops::Range;

use indexmap::IndexSet;
use itertools::Itertools;
use kanren::backward::circuit::{
    BitParallelSimulator, Circuit, Grounder, GroundingMode, InputRow, Wire,
};
use kanren::ir::RelationId;
use kanren::{Limits, Result};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::language::{FactValue, Function, Line, Skeleton, TypedLine, Variable};
use crate::program::Code;
use crate::program::theory::ProgramTheory;

/// Indexes of a circuit's inputs. Each input is a fact that depends on how the slots are filled.
pub(crate) type InputIndexes = SmallVec<u32, 7>;

/// Evaluates many partial or complete fillings of a skeleton at once.
pub(crate) struct SkeletonCircuit {
    pub circuit: Circuit,
    /// The inputs that each candidate sets.
    pub line_inputs: FxHashMap<TypedLine, InputIndexes>,
    /// For each slot, the first input that belongs to it or to a later slot.
    first_inputs: Vec<usize>,
    /// The `lacks_mut` input of each variable. These are last, and exist only if a code needs them.
    pub missing_mut_inputs: Range<usize>,
}

pub(in crate::program) fn build_grounder(
    theory: &ProgramTheory,
    outputs: &[RelationId],
) -> Result<Grounder> {
    let open = Line::list_inputs().into_iter().map(|name| theory.inputs[name]).unique();
    Grounder::new(&theory.program, &open.collect_vec(), outputs, GroundingMode::DemandDriven)
}

impl SkeletonCircuit {
    /// `candidates` has one list for each slot of `skeleton`.
    pub(in crate::program) fn new(
        skeleton: &Skeleton,
        candidates: Vec<Vec<TypedLine>>,
        (theory, grounder): (&ProgramTheory, &Grounder),
        limits: &Limits,
    ) -> Result<SkeletonCircuit> {
        type SyntaxFact = (RelationId, SmallVec<FactValue, 5>);
        let build_fact = |name: &str, row: &[FactValue]| (theory.inputs[name], row.into());
        let to_row = |(relation, row): &SyntaxFact| -> InputRow {
            (*relation, row.iter().map(|value| value.to_term()).collect())
        };
        let list_facts = |line: &TypedLine| {
            let mut facts: Vec<SyntaxFact> = Vec::new();
            line.emit_facts(&mut |name, row| facts.push(build_fact(name, row)));
            facts
        };
        let mut certain = Vec::new();
        skeleton.emit_facts(&mut |name, row| certain.push(to_row(&build_fact(name, row))));
        let mut inputs: IndexSet<SyntaxFact, FxBuildHasher> = IndexSet::default();
        let (mut line_inputs, mut first_inputs) = (FxHashMap::default(), vec![0]);
        for lines in candidates {
            limits.poll()?;
            let fact_lists = lines.iter().map(list_facts).collect_vec();
            let mut shared = fact_lists.first().cloned().unwrap_or_default();
            shared.retain(|fact| fact_lists.iter().all(|facts| facts.contains(fact)));
            certain.extend(shared.iter().map(to_row));
            for (line, facts) in std::iter::zip(lines, fact_lists) {
                let own = facts.into_iter().filter(|fact| !shared.contains(fact));
                line_inputs
                    .insert(line, own.map(|fact| inputs.insert_full(fact).0 as u32).collect());
            }
            first_inputs.push(inputs.len());
        }
        let mut possible = inputs.iter().map(to_row).collect_vec();
        for index in (0..skeleton.slots.len()).filter(|_| theory.depends_on_mut) {
            possible.push(to_row(&build_fact("lacks_mut", &[Variable::from_index(index).into()])));
        }
        let limits = Limits { steps: None, ..limits.clone() };
        let circuit = grounder.build_circuit(&certain, &possible, &limits)?;
        let missing_mut_inputs = inputs.len()..possible.len();
        Ok(SkeletonCircuit { circuit, line_inputs, first_inputs, missing_mut_inputs })
    }

    pub fn get_missing_mut_input(&self, variable: Variable) -> usize {
        self.missing_mut_inputs.start + variable.index()
    }

    /// The inputs of the slot at `index` and of all later decisions.
    pub fn get_inputs_from(&self, index: usize) -> Range<usize> {
        self.first_inputs[index]..self.missing_mut_inputs.end
    }

    /// Sets the inputs of `function`, which must have this skeleton, in one `lane` of `simulator`.
    pub fn load_function(
        &self,
        function: &Function,
        simulator: &mut BitParallelSimulator,
        lane: usize,
    ) {
        let inputs = function.iter_typed_lines().flat_map(|line| &self.line_inputs[&line]);
        let mut_input = function.missing_mut().map(|variable| self.get_missing_mut_input(variable));
        let inputs = inputs.map(|&input| input as usize).chain(mut_input);
        inputs.for_each(|input| simulator.set_input_true(input, lane..lane + 1));
    }

    /// The output wire for each row of `relation`, whose first column is a code.
    pub fn list_code_wires(&self, relation: RelationId) -> Vec<(Option<Code>, Wire)> {
        self.circuit
            .iter_output_rows(relation)
            .map(|(row, wire)| (Code::from_term(&row[0]), wire))
            .collect()
    }
}
