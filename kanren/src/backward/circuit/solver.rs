//! Conflict-driven search for the inputs from which a circuit derives its outputs.

use super::clauses::{CycleEncoding, encode_circuit};
use super::formula::{Formula, Literal};
use super::netlist::{Circuit, Wire};
use super::unfounded::SupportGraph;
use crate::error::Result;

/// The solver can be stopped only by conflicts, so its work is checked after this many.
const CONFLICTS_PER_CALL: u64 = 400;

/// How a call of [`CircuitSolver::solve`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The formula has the model.
    Model,
    /// It is proved that there is none.
    NoModel,
    /// The work ran out first.
    Suspended,
}

/// A circuit as clauses, together with any others that constrain its inputs and outputs.
pub struct CircuitSolver {
    /// Takes further clauses, and has the model after a successful [`CircuitSolver::solve`].
    pub formula: Formula,
    graph: SupportGraph,
}

impl CircuitSolver {
    /// Adds `circuit` to `formula`, in which `inputs` has a literal for each possible row. Also
    /// returns a literal for each of `outputs`. It implies that the inputs derive that output, and
    /// can hold whenever they do.
    pub fn new(
        mut formula: Formula,
        circuit: &Circuit,
        inputs: &[Literal],
        outputs: &[Wire],
    ) -> (CircuitSolver, Vec<Literal>) {
        let (literals, graph) =
            encode_circuit(&mut formula, circuit, inputs, outputs, CycleEncoding::Exact);
        (CircuitSolver { formula, graph }, literals)
    }

    /// Searches for a model in which `assumptions` hold, until about `max_work` of
    /// [`Formula::count_work`]. What it has learned is kept for the next call.
    ///
    /// # Errors
    /// If a limit of the formula's budget is reached.
    pub fn solve(&mut self, assumptions: &[Literal], max_work: u64) -> Result<Outcome> {
        while self.formula.count_work() < max_work {
            match self.formula.solve(assumptions, CONFLICTS_PER_CALL)? {
                Some(true) if !self.graph.add_loop_formulas(&mut self.formula) => {
                    return Ok(Outcome::Model);
                }
                Some(false) => return Ok(Outcome::NoModel),
                _ => {}
            }
        }
        Ok(Outcome::Suspended)
    }
}
