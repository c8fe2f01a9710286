//! The search for a solution of one component of the constraint graph: branch and propagate.
//!
//! Small domains are labeled. Otherwise the linear relaxation is decided exactly, which settles a
//! linear problem. If its solution violates another constraint, a domain of that one is bisected.
//! An infinite domain is searched outward from zero, by iterative deepening.

use num_bigint::BigInt;

use super::{Machine, SearchContext};
use crate::constraint::Feasibility;
use crate::limits::{Cutoff, WorkMeter};
use crate::search::heap::{INFINITE_SIZE, INFINITY, Interval, TrailMark, get_max_words};
use crate::store::Word;

/// A domain of up to this size is labeled without consulting the relaxation.
const MAX_LABELED_SIZE: u32 = 64;
/// While there is such a domain, the relaxation gets this much work for each variable.
const RELAXATION_WORK_PER_VARIABLE: u64 = 20_000;
/// Each outward split multiplies the magnitude by 4, so this many cover the 64-bit range.
const MAX_OUTWARD_SPLITS: i32 = 32;

pub(super) enum Witness {
    /// A value for each variable.
    Found(Vec<Word>),
    None,
    Unknown,
}

enum NodeResult {
    Solved(Witness),
    /// The variable is in the first interval or else in the second.
    Split(Word, [Interval; 2]),
}

pub(super) struct WitnessSearch<'a, 'c, 'o> {
    pub machine: &'a mut Machine,
    pub context: &'a mut SearchContext<'c, 'o>,
    pub meter: &'a WorkMeter<'a>,
    pub variables: &'a [Word],
    /// The inputs of negations and function calls, which the relaxation omits.
    pub opaque_variables: Vec<Word>,
    /// The total work at which the search gives up.
    pub end_work: u64,
    /// A solution from which the next should differ as much as possible, or none.
    pub previous: Vec<Word>,
}

impl WitnessSearch<'_, '_, '_> {
    /// A solution in which each variable of `restrictions` is in its interval. It binds nothing.
    pub fn find_witness(&mut self, restrictions: &[(Word, Interval)]) -> Result<Witness, Cutoff> {
        for max_outward_splits in 0..=MAX_OUTWARD_SPLITS {
            let mark = self.machine.heap.mark_trail();
            let is_consistent = restrictions.iter().all(|&(variable, interval)| {
                self.machine.heap.narrow(self.context.atoms, variable, interval)
            });
            let witness = match is_consistent && self.machine.wake_goals(self.context) {
                true => self.search(max_outward_splits),
                false => Ok(Witness::None),
            };
            self.machine.heap.undo_to_mark(mark);
            // A function has raised an error on a value that no goal chose.
            let has_error = self.machine.error.take().is_some();
            match witness? {
                Witness::None | Witness::Unknown if has_error => break,
                Witness::Unknown if self.machine.heap.work < self.end_work => {}
                witness => return Ok(witness),
            }
        }
        Ok(Witness::Unknown)
    }

    /// Depth-first search. Past `outward_splits`, an infinite interval is only tested.
    fn search(&mut self, mut outward_splits: i32) -> Result<Witness, Cutoff> {
        let mut stack: Vec<(TrailMark, Word, Interval, i32)> = Vec::new();
        let (mut is_complete, mut is_root, mut charged_work) = (true, true, self.machine.heap.work);
        while self.machine.heap.work < self.end_work {
            self.meter.charge_work((self.machine.heap.work - charged_work) as usize)?;
            charged_work = self.machine.heap.work;
            if self.machine.heap.words().len() >= get_max_words(self.context.limits) {
                return Err(Cutoff::Memory);
            }
            let mut next = None;
            match self.visit_node(std::mem::take(&mut is_root))? {
                NodeResult::Solved(Witness::None) => {}
                NodeResult::Solved(witness) => return Ok(witness),
                NodeResult::Split(..) if outward_splits < 0 => is_complete = false,
                NodeResult::Split(variable, [first, second]) => {
                    let is_outward = first.is_finite() && !second.is_finite();
                    stack.push((
                        self.machine.heap.mark_trail(),
                        variable,
                        second,
                        outward_splits - i32::from(is_outward),
                    ));
                    next = Some((variable, first));
                }
            }
            while !next.is_some_and(|(variable, interval)| self.restrict(variable, interval)) {
                let Some((mark, variable, interval, remaining)) = stack.pop() else {
                    return Ok(if is_complete { Witness::None } else { Witness::Unknown });
                };
                self.machine.heap.undo_to_mark(mark);
                (next, outward_splits) = (Some((variable, interval)), remaining);
            }
        }
        Ok(Witness::Unknown)
    }

    pub fn restrict(&mut self, variable: Word, interval: Interval) -> bool {
        self.machine.heap.narrow(self.context.atoms, variable, interval)
            && self.machine.wake_goals(self.context)
    }

    fn visit_node(&mut self, is_root: bool) -> Result<NodeResult, Cutoff> {
        let Some((smallest, size)) =
            self.machine.find_smallest_domain(self.variables.iter().copied())
        else {
            return Ok(NodeResult::Solved(Witness::Found(self.read_values())));
        };
        let is_small = size <= MAX_LABELED_SIZE;
        if is_small && !is_root {
            return Ok(self.split_domain(smallest));
        }
        let nonlinear = self.machine.heap.list_nonlinear_variables(self.variables);
        let omitted = self
            .machine
            .find_smallest_domain(nonlinear.iter().chain(&self.opaque_variables).copied());
        self.machine.heap.work += 50 * self.variables.len() as u64;
        if let Some((variable, ..INFINITE_SIZE)) = omitted.filter(|_| !is_root) {
            return Ok(self.split_domain(variable));
        }
        let (heap, atoms) = (&mut self.machine.heap, &mut *self.context.atoms);
        let relaxation = heap.relax_constraints(atoms, self.variables);
        let previous = self.variables.iter().zip(&self.previous);
        let avoid: Vec<_> = previous
            .filter(|(variable, _)| relaxation.variables.contains(*variable))
            .map(|(_, &value)| atoms.get_exact(value))
            .collect();
        let max_work = if is_small {
            RELAXATION_WORK_PER_VARIABLE * relaxation.variables.len() as u64
        } else {
            u64::MAX
        };
        let max_work = max_work.min(self.end_work.saturating_sub(heap.work));
        let mut budget = max_work;
        let feasibility = relaxation.system.solve(&avoid, &mut budget, self.meter)?;
        heap.work += max_work - budget + 200 * relaxation.variables.len() as u64;
        let witness = match feasibility {
            Feasibility::Infeasible => Some(Witness::None),
            Feasibility::Unknown => (!is_small).then_some(Witness::Unknown),
            Feasibility::Solution(values) => self
                .test_solution(relaxation.variables.iter().copied().zip(values))
                .map(Witness::Found),
        };
        let variable = omitted.map_or(smallest, |(variable, _)| variable);
        Ok(witness.map_or_else(|| self.split_domain(variable), NodeResult::Solved))
    }

    /// The values of all variables, if every constraint holds under `bindings`.
    fn test_solution(
        &mut self,
        mut bindings: impl Iterator<Item = (Word, BigInt)>,
    ) -> Option<Vec<Word>> {
        let mark = self.machine.heap.mark_trail();
        let is_solution = bindings.all(|(variable, value)| {
            self.machine.heap.unify_atom(variable, self.context.atoms.intern_exact(value))
        }) && self.machine.wake_goals(self.context);
        let values = is_solution.then(|| self.read_values());
        self.machine.heap.undo_to_mark(mark);
        values
    }

    fn read_values(&self) -> Vec<Word> {
        self.variables.iter().map(|&variable| self.machine.heap.deref(variable)).collect()
    }

    /// The values nearer to zero come first.
    fn split_domain(&self, variable: Word) -> NodeResult {
        let bounds = self.machine.heap.get_bounds(self.context.atoms, variable);
        let is_negative = bounds.max < 0;
        let Interval { min, max } = if is_negative { bounds.negate() } else { bounds };
        let parts = if min < 0 {
            [Interval::new(0, max), Interval::new(min, -1)]
        } else {
            let pivot = match max {
                INFINITY => 4 * min + 15,
                _ if max - min < MAX_LABELED_SIZE.into() => min,
                _ => min.midpoint(max),
            };
            [Interval::new(min, pivot), Interval::new(pivot + 1, max)]
        };
        NodeResult::Split(variable, if is_negative { parts.map(Interval::negate) } else { parts })
    }
}
