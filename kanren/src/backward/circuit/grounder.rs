//! Grounding: evaluates a [`BoundsProgram`] bottom-up, and reads its rows as ground rules.

use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bounds::{BoundsProgram, GroundingMode};
use super::builder::CircuitBuilder;
use super::netlist::{Circuit, Wire};
use crate::error::Result;
use crate::facts::TermId;
use crate::fixpoint::{Evaluator, Plan};
use crate::ir::RelationId;
use crate::limits::Limits;
use crate::program::Program;
use crate::term::Term;

/// An input relation and a row of ground terms.
pub type InputRow = (RelationId, Vec<Term>);

/// Rules that are compiled once, to be grounded over many sets of possible rows.
pub struct Grounder {
    bounds: BoundsProgram,
    plan: Plan,
    outputs: Vec<RelationId>,
    /// Idle evaluators, whose tables are already allocated.
    evaluator_pool: Mutex<Vec<Evaluator>>,
}

/// Numbers the ground atoms.
#[derive(Default)]
struct WireInterner {
    wires: FxHashMap<SmallVec<TermId, 6>, Wire>,
    /// A buffer for the key: the relation, then the row.
    key: Vec<TermId>,
}

impl WireInterner {
    fn intern<'a>(&mut self, id: RelationId, row: impl IntoIterator<Item = &'a TermId>) -> Wire {
        self.key.clear();
        self.key.push(TermId(id.0));
        self.key.extend(row);
        self.wires.get(&self.key[..]).copied().unwrap_or_else(|| {
            let wire = Wire(self.wires.len() as u32);
            self.wires.insert(self.key[..].into(), wire);
            wire
        })
    }
}

impl Grounder {
    /// Prepares for circuits that compute `outputs`. Only `open` inputs may have possible rows.
    pub fn new(
        program: &Program,
        open: &[RelationId],
        outputs: &[RelationId],
        mode: GroundingMode,
    ) -> Result<Grounder> {
        let bounds = BoundsProgram::new(program, open, outputs, mode)?;
        let mut roots: Vec<_> = bounds.templates.iter().map(|gate| gate.instances).collect();
        roots.extend(bounds.lower_bounds.values().chain(outputs));
        let plan = Plan::complete(&bounds.program, &roots)?;
        Ok(Grounder { bounds, plan, outputs: outputs.to_vec(), evaluator_pool: Mutex::default() })
    }

    /// The circuit for every input that has the `certain` rows and a subset of the `possible` ones.
    /// The simulator identifies a possible row by its index, so they must be distinct.
    pub fn build_circuit(
        &self,
        certain: &[InputRow],
        possible: &[InputRow],
        limits: &Limits,
    ) -> Result<Circuit> {
        let lock_pool = || self.evaluator_pool.lock().unwrap_or_else(PoisonError::into_inner);
        let pooled = lock_pool().pop();
        let mut evaluator = pooled.unwrap_or_else(|| Evaluator::new(&self.plan));
        evaluator.set_limits(limits.clone());
        let mut intern_row = |(relation, row): &InputRow| -> (RelationId, Vec<TermId>) {
            (*relation, row.iter().map(|term| evaluator.intern_term(term)).collect())
        };
        let certain: Vec<_> = certain.iter().map(&mut intern_row).collect();
        let possible: Vec<_> = possible.iter().map(&mut intern_row).collect();
        let (mut tables, mut atoms) = (evaluator.start_empty(), WireInterner::default());
        for (relation, row) in &certain {
            tables.insert(*relation, row);
            self.bounds.lower_bounds.get(relation).inspect(|&&lower| tables.insert(lower, row));
        }
        for (relation, row) in &possible {
            tables.insert(*relation, row);
            atoms.intern(*relation, row);
        }

        let mut builder = CircuitBuilder::new(possible.len());
        for (&id, &lower) in &self.bounds.lower_bounds {
            tables.for_each_row(lower, |row| builder.add_rule(atoms.intern(id, row), []))?;
        }
        for template in &self.bounds.templates {
            tables.for_each_row(template.instances, |row| {
                if limits.interrupt.load(Ordering::Relaxed) {
                    return;
                }
                let mut literals = template.literals.iter().map(|(id, is_negated, columns)| {
                    (atoms.intern(*id, columns.iter().map(|&column| &row[column])), *is_negated)
                });
                literals.next().inspect(|&(head, _)| builder.add_rule(head, literals));
            })?;
            limits.check(0, builder.estimate_memory())?;
        }
        let mut outputs = Vec::new();
        for &relation in &self.outputs {
            let mut wires = Vec::new();
            tables.for_each_row(relation, |row| wires.push(atoms.intern(relation, row)))?;
            let rows = tables.collect_rows(relation)?.into_iter().zip(wires);
            outputs.extend(rows.map(|(row, wire)| (relation, row, wire)));
        }
        lock_pool().push(evaluator);
        builder.build(atoms.wires.len(), outputs, limits)
    }
}
