//! Compiles a variant on its first call. One that is too large consists of a `Deoptimize`.

use super::code::Instruction::{Deoptimize, Fail, Halt};
use super::code::{Address, DirectionalCode, Mode};
use super::emitter::{CodePath, VariantCompiler};
use super::symbolic::PartialEvaluator;
use crate::search::code::{ClauseIndex, CompiledQuery, LabelingNeed, SiteId};
use crate::store::AtomTable;

/// The work of one operation of the partial evaluator.
const OPERATION_WORK: u64 = 20;

/// The entry of the variant for a call at `site` in `mode`. Compiling it adds to `work`.
pub(crate) fn link_variant(
    output: &mut DirectionalCode,
    (code, atoms): (&CompiledQuery, &AtomTable),
    (site, mode): (SiteId, Mode),
    work: &mut u64,
) -> Address {
    let key = (code.sites[site as usize].procedure, mode);
    if let Some(&entry) = output.entries.get(&key) {
        return entry;
    }
    let (procedure, evaluator) = (code.get_callee(site), PartialEvaluator::new(code));
    let mut path = CodePath::new(site, mode);
    let mut compiler = VariantCompiler { output, atoms, procedure, evaluator, frame_size: 0 };
    if compiler.get_next_address() == 0 {
        compiler.emit(&path, Halt);
        compiler.emit(&path, Fail { step_count: 0, is_speculative: false });
    }
    let entry = compiler.get_next_address();
    compiler.output.entries.insert(key, entry);
    (0..=procedure.arity).for_each(|_| _ = compiler.reserve_slot(&mut path));
    match (&procedure.index, &procedure.labeling_need) {
        (ClauseIndex::Bitmask(_), _) => {
            let clauses = compiler.evaluator.evaluate_procedure(procedure, mode);
            compiler.emit_clauses(path.clone(), clauses);
        }
        (ClauseIndex::Guarded(guard), LabelingNeed::Always(tested)) => {
            compiler.emit_guard(path.clone(), guard, tested)
        }
        _ => _ = compiler.emit(&path, Deoptimize),
    }
    if compiler.evaluator.remaining_operations == 0 {
        compiler.output.instructions.truncate(entry as usize);
        compiler.output.resume_points.truncate(entry as usize);
        compiler.emit(&path, Deoptimize);
    }
    compiler.finish_variant(entry);
    let cost = OPERATION_WORK * u64::from(compiler.evaluator.count_used_operations());
    (*work, output.compilation_work) = (*work + cost, output.compilation_work + cost);
    entry
}
