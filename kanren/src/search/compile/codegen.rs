//! The back end of the compiler: from normalized clauses to instructions and indexes.

use rustc_hash::FxHashMap;

use super::emit::{ClauseEmitter, LeafProcedure};
use super::linker::{CompileMode, ProcedureHeader};
use super::normalize::NormalClause;
use super::{index, recursion};
use crate::limits::{Cutoff, Limits};
use crate::search::code::{CompiledQuery, ProcedureId};

/// The total size, in term nodes, of the leaf procedures that may be copied into their callers.
const MAX_INLINED_SIZE: usize = 1 << 16;

/// Compiles the `normalized` procedures of `code`, and then analyzes its recursion.
pub(super) fn generate_code(
    code: &mut CompiledQuery,
    normalized: Vec<(ProcedureHeader, Vec<NormalClause>)>,
    enable_inlining: bool,
    limits: &Limits,
) -> Result<(), Cutoff> {
    let mut leaves = FxHashMap::default();
    for (ProcedureHeader { id, mode, parameters, .. }, clauses) in &normalized {
        let is_pure = !code.procedures[*id as usize].is_committed_choice;
        if enable_inlining && *mode == CompileMode::Hoisting && is_pure {
            leaves.extend(LeafProcedure::new(parameters, clauses).map(|leaf| (*id, leaf)));
        }
    }
    let mut size_budget = MAX_INLINED_SIZE;
    for (header, clauses) in normalized {
        limits.poll()?;
        emit_procedure(code, &header, clauses, &leaves, &mut size_budget);
    }
    recursion::analyze_procedures(code);
    Ok(())
}

/// Each clause inlines the `leaves` among its first calls, as far as `size_budget` allows.
fn emit_procedure(
    code: &mut CompiledQuery,
    header: &ProcedureHeader,
    clauses: Vec<NormalClause>,
    leaves: &FxHashMap<ProcedureId, LeafProcedure>,
    size_budget: &mut usize,
) {
    let procedure = &mut code.procedures[header.id as usize];
    let mut emitter = ClauseEmitter::new(&code.constants);
    let clauses = clauses.into_iter().map(|clause| {
        // The head of a committed choice decides it, so no call may be inlined there.
        let calls = clause.calls.iter().filter(|_| !procedure.is_committed_choice);
        let callees = calls.map_while(|(site, _)| {
            let leaf = leaves.get(&code.sites[*site as usize].procedure)?;
            *size_budget = size_budget.checked_sub(leaf.size)?;
            Some(leaf)
        });
        emitter.emit_clause(&header.parameters, &clause, &callees.collect::<Vec<_>>())
    });
    procedure.clauses = clauses.collect();
    procedure.index = index::build_index(procedure, &code.constants, &code.delayed_goals);
    code.register_count = code.register_count.max(emitter.register_count);
}
