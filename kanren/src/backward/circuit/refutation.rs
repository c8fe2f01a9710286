//! Proofs that no input derives some outputs of a circuit. As in SAT sweeping, each refuted output
//! is a lemma for the next.

use super::clauses::{CycleEncoding, encode_circuit};
use super::formula::{Formula, Literal};
use super::netlist::{Circuit, Wire};
use crate::error::Result;

/// Returns `true` only if no model of `formula` derives `hypothesis` together with one of `outputs`.
/// `inputs` has a literal for each possible row.
///
/// A recursive relation is only known to be closed under its rules, and not to be the least such. So
/// `false` can also mean that the proof needs a stronger `hypothesis`.
///
/// # Errors
/// If a limit of the formula's budget is reached.
pub fn refute_outputs(
    mut formula: Formula,
    circuit: &Circuit,
    inputs: &[Literal],
    hypothesis: Wire,
    outputs: &[Wire],
) -> Result<bool> {
    let roots = [&[hypothesis], outputs].concat();
    let (literals, _) =
        encode_circuit(&mut formula, circuit, inputs, &roots, CycleEncoding::Relaxed);
    formula.add_clause([literals[0]]);
    for &literal in &literals[1..] {
        if formula.solve(&[literal], u64::MAX)? != Some(false) {
            return Ok(false);
        }
        formula.add_clause([!literal]);
    }
    Ok(true)
}
