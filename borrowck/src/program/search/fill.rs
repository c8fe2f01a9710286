//! Batched depth-first search over the slots of one skeleton, from first to last.
//!
//! Each branch is one lane of a bit-parallel simulation, with the unfilled slots' inputs unknown.

use itertools::Itertools;
use kanren::Result;
use kanren::backward::circuit::{BitParallelSimulator, Logic, Wire};
use kanren::backward::pipeline::SharedBudget;
use kanren::ir::RelationId;

use super::circuit::SkeletonCircuit;
use crate::language::{
    BaseType, Field, Function, Line, Skeleton, SkeletonSlot, TypeChecker, TypedLine, Variable,
};
use crate::program::Code;

/// How many simulations the branches of one step should fill. The last one is seldom full.
const SIMULATIONS_PER_STEP: usize = 8;

/// A skeleton, and the base types with which it is filled.
pub(crate) type SearchSpace = (Skeleton, &'static [BaseType]);

/// A function for which the goal has a row, and the code in that row.
pub(crate) type Completion = (Function, Option<Code>);

/// The first lines of a function, and the circuit inputs that they set.
#[derive(Clone, Default)]
struct Prefix {
    lines: Vec<Line>,
    checker: TypeChecker,
    inputs: Vec<u32>,
}

/// The next line or, after the last line, the variable whose `mut` is omitted.
#[derive(Clone, Copy)]
enum Decision {
    Line(TypedLine),
    MissingMut(Option<Variable>),
}

pub(crate) struct SlotSearch {
    circuit: SkeletonCircuit,
    slots: Vec<SkeletonSlot<Line>>,
    bases: &'static [BaseType],
    goal: Vec<(Option<Code>, Wire)>,
    /// Whether only braces are fixed. Then fields are symmetric, and any `mut` may be omitted.
    is_unconstrained: bool,
    /// The prefixes that remain to be extended, shortest first.
    stack: Vec<Prefix>,
    simulator: BitParallelSimulator,
}

impl SlotSearch {
    /// `goal` is `shows` or `witness`.
    pub fn new(circuit: SkeletonCircuit, space: SearchSpace, goal: RelationId) -> SlotSearch {
        let ((Skeleton { slots }, bases), goal) = (space, circuit.list_code_wires(goal));
        let is_unconstrained = slots.iter().all(|slot| slot.as_line() == slot.as_brace());
        let root = Prefix::default().push_braces(&slots).filter(|_| !goal.is_empty());
        let (stack, simulator) = (Vec::from_iter(root), BitParallelSimulator::default());
        SlotSearch { circuit, slots, bases, goal, is_unconstrained, stack, simulator }
    }

    /// Extends a batch of the longest prefixes, and returns the completions found, or `None` when
    /// the search is exhausted. Each branch costs one step of `budget`.
    pub fn advance(&mut self, budget: &SharedBudget) -> Result<Option<Vec<Completion>>> {
        let Some(depth) = self.stack.last().map(|top| top.lines.len()) else { return Ok(None) };
        let is_last = self.slots.get(depth + 1..).is_none_or(|rest| {
            !self.can_omit_mut() && rest.iter().all(|slot| slot.control().is_brace())
        });
        let logic = if is_last { Logic::TwoValued } else { Logic::ThreeValued };
        let (mut prefixes, mut branches) = (Vec::new(), Vec::new());
        while branches.len() < SIMULATIONS_PER_STEP * logic.lane_count()
            && let Some(prefix) = self.stack.pop_if(|top| top.lines.len() == depth)
        {
            self.enumerate_decisions(&prefix, |decision| branches.push((prefixes.len(), decision)));
            prefixes.push(prefix);
        }
        let mut completions = Vec::new();
        for batch in branches.chunks(logic.lane_count()) {
            budget.charge_steps(batch.len() as u64)?;
            self.simulator.reset(&self.circuit.circuit, logic);
            self.load_branches(batch, &prefixes);
            let SlotSearch { circuit, slots, simulator, .. } = self;
            if !is_last {
                circuit
                    .get_inputs_from(depth + 1)
                    .for_each(|input| simulator.set_input_unknown(input));
            }
            simulator.run(&circuit.circuit, budget.limits())?;
            let mut possible = self.goal.clone();
            possible.retain(|&(_, wire)| simulator.is_wire_active(wire));
            for (lane, &(parent, decision)) in batch.iter().enumerate() {
                let output =
                    possible.iter().find(|&&(_, wire)| simulator.is_true_in_lane(wire, lane));
                let Some(&(code, _)) = output else { continue };
                if is_last {
                    completions.extend(prefixes[parent].complete(decision, slots).zip(Some(code)));
                } else if let Decision::Line(typed) = decision {
                    let inputs = &circuit.line_inputs[&typed];
                    self.stack.extend(prefixes[parent].extend(typed.line, inputs, slots));
                }
            }
        }
        Ok(Some(completions))
    }

    fn can_omit_mut(&self) -> bool {
        !self.circuit.missing_mut_inputs.is_empty()
    }

    fn enumerate_decisions(&self, prefix: &Prefix, add: impl FnMut(Decision)) {
        let mut lines = prefix.lines.iter().copied();
        let Some(&slot) = self.slots.get(lines.len()) else {
            let mutated = lines.flat_map(Line::iter_mutated_variables).sorted().dedup();
            let omitted = mutated.filter(|_| self.is_unconstrained && self.can_omit_mut());
            return omitted.map(Some).chain([None]).map(Decision::MissingMut).for_each(add);
        };
        let mut candidates = prefix.checker.list_candidates(slot, self.bases);
        // Symmetry breaking: the first field that a function mentions is `.0`.
        if self.is_unconstrained && lines.all(|line| line.find_first_field().is_none()) {
            candidates.retain(|candidate| candidate.line.find_first_field() != Some(Field::Second));
        }
        candidates.into_iter().map(Decision::Line).for_each(add);
    }

    /// Loads one branch into each lane. A branch is an index into `prefixes` and a decision.
    fn load_branches(&mut self, branches: &[(usize, Decision)], prefixes: &[Prefix]) {
        let (SlotSearch { circuit, simulator, .. }, mut lane) = (self, 0);
        for siblings in branches.chunk_by(|left, right| left.0 == right.0) {
            for &input in &prefixes[siblings[0].0].inputs {
                simulator.set_input_true(input as usize, lane..lane + siblings.len());
            }
            for (_, decision) in siblings {
                let mut set = |input| simulator.set_input_true(input, lane..lane + 1);
                match *decision {
                    Decision::Line(line) => {
                        circuit.line_inputs[&line].iter().for_each(|&input| set(input as usize));
                    }
                    Decision::MissingMut(Some(local)) => set(circuit.get_missing_mut_input(local)),
                    Decision::MissingMut(None) => {}
                }
                lane += 1;
            }
        }
    }
}

impl Prefix {
    fn extend(&self, line: Line, inputs: &[u32], slots: &[SkeletonSlot<Line>]) -> Option<Prefix> {
        let mut extended = self.clone();
        extended.inputs.extend_from_slice(inputs);
        extended.push_line(line)?;
        extended.push_braces(slots)
    }

    fn push_braces(mut self, slots: &[SkeletonSlot<Line>]) -> Option<Prefix> {
        let mut braces = slots[self.lines.len()..].iter().map_while(SkeletonSlot::as_brace);
        braces.try_for_each(|brace| self.push_line(brace)).map(|()| self)
    }

    fn push_line(&mut self, line: Line) -> Option<()> {
        self.lines.push(line);
        self.checker.push_line(line).ok().map(drop)
    }

    fn complete(&self, decision: Decision, slots: &[SkeletonSlot<Line>]) -> Option<Function> {
        let (last, missing_mut) = match decision {
            Decision::Line(typed) => (Some(typed.line), None),
            Decision::MissingMut(variable) => (None, variable),
        };
        let braces = slots[self.lines.len()..].iter().filter_map(SkeletonSlot::as_brace);
        let function = Function::new(self.lines.iter().copied().chain(last).chain(braces));
        Some(function.ok()?.with_missing_mut(missing_mut))
    }
}
