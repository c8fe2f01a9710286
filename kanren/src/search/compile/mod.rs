//! The compiler from a query and the relations that it reaches to a [`CompiledQuery`].
//!
//! Each relation is [lowered](lower) to a formula, [normalized](normalize) into Horn clauses,
//! [emitted](emit) as WAM-like instructions and [indexed](index). Unlike a Prolog compiler, it
//! compiles the whole program for each query, which allows inlining and a [`recursion`] analysis.
//! The [planner](plan) then derives copies of the program with other orders of goals.

mod call_graph;
mod codegen;
mod counters;
mod emit;
mod fact_table;
mod formula;
mod index;
mod labeling;
mod linker;
mod lower;
mod normalize;
mod plan;
mod reachability;
mod recursion;
mod unfold;

pub(crate) use linker::{CompileMode, CompileOptions, FactTables};
pub(crate) use plan::{Alternatives, Plan, Planner, PlannerInput, Verdict};
pub(crate) use reachability::ReachableRelations;

use self::linker::{CompileTask, Linker};
use self::lower::FormulaBuilder;
use self::normalize::Normalizer;
use super::code::{ClauseIndex, CompiledQuery};
use crate::ir::Query;
use crate::limits::Cutoff;
use crate::program::Program;
use crate::store::AtomTable;

/// The input for the planner is present if `options` allow goals to move, and there is an order to choose.
pub(crate) fn compile_query(
    program: &Program,
    query: &Query,
    reachable: ReachableRelations,
    tables: &FactTables,
    options: CompileOptions,
) -> Result<(CompiledQuery, AtomTable, Option<PlannerInput>), Cutoff> {
    let CompileOptions { mode, enable_inlining, limits } = options;
    let (searched, constants) = (&reachable.searched, reachable.constants);
    let (code, tasks, procedures) = Default::default();
    let mut linker = Linker { program, searched, tables, constants, code, tasks, procedures };

    let entry =
        linker.code.add_procedure("run".into(), query.output_vars.len(), ClauseIndex::default());
    linker.code.add_site(entry, query.span.clone());
    let (header, goals) =
        FormulaBuilder::new(&mut linker, entry, mode, enable_inlining).lower_query(query);
    linker.tasks.push(CompileTask::Normalize(header, goals));

    let mut normalized = Vec::new();
    while let Some(task) = linker.tasks.pop() {
        limits.poll()?;
        let (header, goals) = match task {
            CompileTask::Normalize(header, goals) => (header, goals),
            CompileTask::Lower(id, relation, mode) => {
                FormulaBuilder::new(&mut linker, id, mode, enable_inlining).lower_relation(relation)
            }
        };
        let mut clauses = Vec::new();
        Normalizer { linker: &mut linker, header: &header, clauses: &mut clauses }.normalize(goals);
        if let ClauseIndex::Bitmask(_) = linker.code.procedures[header.id as usize].index {
            normalized.push((header, clauses));
        }
    }

    let Linker { mut code, constants, .. } = linker;
    code.constants = constants.cells;
    let input =
        (mode == CompileMode::Hoisting).then(|| PlannerInput::new(&code, &normalized)).flatten();
    codegen::generate_code(&mut code, normalized, enable_inlining, limits)?;
    // The first answer of a table depends on the order of goals, so two orders could disagree.
    let input = input.filter(|_| !code.commits_to_table);
    Ok((code, constants.atoms, input))
}
