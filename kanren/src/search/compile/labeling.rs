//! Adds the procedures that split a domain, and finds the calls before which they are needed.

use rustc_hash::FxHashSet;

use super::call_graph::CallGraph;
use super::formula::{Formula, VariableId};
use super::index::build_index;
use crate::constraint::Constraint;
use crate::search::code::HeadInstruction::{CallOrDelay, SplitDomain};
use crate::search::code::{
    BodyInstruction, ClauseBody, CompiledClause, CompiledQuery, DelayedGoal, LabelingNeed,
    Procedure, ProcedureId, Register, SiteId, SplitKind,
};

/// What a committed choice with these `parameters` needs: the values that its `tests` can inspect.
pub(super) fn find_tested_arguments<'a>(
    tests: impl IntoIterator<Item = &'a Formula>,
    parameters: &[VariableId],
) -> LabelingNeed {
    let mut tested = FxHashSet::default();
    tests.into_iter().for_each(|goal| goal.visit_variables(&mut |id| _ = tested.insert(id)));
    let registers = (0..).zip(parameters).filter(|(_, id)| tested.contains(id));
    LabelingNeed::Always(registers.map(|(register, _)| register).collect())
}

/// `graph` is the call graph of `code`. Nothing is needed unless a clause has `indomaino`.
pub(super) fn prepare_labeling(code: &mut CompiledQuery, graph: &CallGraph) {
    let clauses = code.procedures.iter().flat_map(|procedure| &procedure.clauses);
    let mut instructions = clauses.flat_map(|clause| &clause.body.instructions);
    if !instructions.any(|instruction| matches!(instruction, BodyInstruction::PushLabel(_))) {
        return;
    }
    code.has_functions =
        code.delayed_goals.iter().any(|goal| matches!(goal, DelayedGoal::Function(..)));
    let computes = graph.find_reaching(|id| {
        let mut instructions = code.procedures[id].clauses.iter().flat_map(|clause| &clause.head);
        instructions.any(|instruction| matches!(instruction, CallOrDelay(id, _) if code.delayed_goals[*id as usize].is_computation()))
    });
    for (procedure, computes) in code.procedures.iter_mut().zip(computes) {
        if (computes || code.has_functions)
            && procedure.is_recursive
            && matches!(procedure.labeling_need, LabelingNeed::Never)
        {
            procedure.labeling_need = LabelingNeed::OnFork;
        }
        // A table does not see the constraints on its call's variables.
        if procedure.is_tabled() {
            procedure.labeling_need =
                LabelingNeed::Always((0..procedure.arity as Register).collect());
        }
    }
    code.register_count = code.register_count.max(2);
    code.split_sites = [SplitKind::Finite, SplitKind::Ascending, SplitKind::Descending]
        .map(|kind| add_split(code, kind));
}

fn add_split(code: &mut CompiledQuery, kind: SplitKind) -> SiteId {
    let clauses = [true, false].map(|is_first| CompiledClause {
        suspend_count: 0,
        head: [SplitDomain {
            is_upper: is_first == (kind == SplitKind::Descending),
            includes_pivot: is_first,
        }]
        .into(),
        body: ClauseBody { instructions: Vec::new(), moves: Vec::new(), first_call: None },
    });
    let mut procedure = Procedure {
        name: format!("{}:split", Constraint::InDomain.get_name()).into(),
        arity: 2,
        clauses: clauses.into(),
        // A stream that does not suspend is searched depth-first.
        suspend_count: u32::from(kind != SplitKind::Finite),
        is_auxiliary: true,
        split_kind: Some(kind),
        ..Procedure::default()
    };
    procedure.index = build_index(&procedure, &code.constants, &[]);
    let span = code.sites[CompiledQuery::QUERY_SITE as usize].span.clone();
    code.procedures.push(procedure);
    code.add_site(code.procedures.len() as ProcedureId - 1, span)
}
