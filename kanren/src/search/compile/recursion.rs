//! The static analysis for goal selection: recursion, purity, accumulator arguments and counters.

use super::call_graph::CallGraph;
use super::counters::find_counter_bounds;
use super::labeling::prepare_labeling;
use crate::ir::CommitMode;
use crate::search::code::BodyInstruction::{PushGoal, PushLabel, Put};
use crate::search::code::Pattern::{self, UnifyStructure, UnifyValue};
use crate::search::code::{
    ClauseIndex, CompiledClause, CompiledQuery, CounterBounds, Procedure, Register, SiteId,
};

pub(super) fn analyze_procedures(code: &mut CompiledQuery) {
    let CompiledQuery { procedures, sites, delayed_goals, .. } = code;
    let mut calls = Vec::new();
    for (caller, procedure) in procedures.iter().enumerate() {
        let to_edge = |site| (caller, site as usize);
        calls.extend(procedure.clauses.iter().flat_map(CompiledClause::iter_calls).map(to_edge));
        if let ClauseIndex::Guarded(guard) = procedure.index {
            calls.extend([guard.test, guard.then, guard.otherwise].map(to_edge));
        } else if let ClauseIndex::Tabled(generator) = procedure.index {
            calls.push(to_edge(generator));
        }
    }
    let edges = calls.iter().map(|&(caller, site)| (caller as u32, sites[site].procedure));
    let graph = CallGraph::new(procedures.len(), edges);
    let is_guarded = |id: usize| matches!(procedures[id].index, ClauseIndex::Guarded(_));
    let is_impure = graph.find_reaching(|id| procedures[id].is_committed_choice || is_guarded(id));
    let is_conjunction = |clause: &CompiledClause| clause.iter_calls().nth(1).is_some();
    let reaches_conjunction =
        graph.find_reaching(|id| procedures[id].clauses.iter().any(is_conjunction));
    for (id, procedure) in procedures.iter_mut().enumerate() {
        procedure.counter_bounds = find_counter_bounds(procedure, delayed_goals);
        procedure.is_recursive = graph.is_recursive(id);
        procedure.is_impure = is_impure[id];
        procedure.reaches_conjunction = reaches_conjunction[id];
        if procedure.is_recursive {
            let is_self_call = |site: SiteId| sites[site as usize].procedure as usize == id;
            procedure.recursion_arguments = find_recursion_arguments(procedure, is_self_call);
        }
    }
    let has_test = graph.find_reaching(|id| {
        is_impure[id] || procedures[id].counter_bounds.below || procedures[id].counter_bounds.above
    });
    for (caller, site) in calls {
        let callee = sites[site].procedure as usize;
        sites[site].is_recursive = graph.is_same_component(caller, callee);
        // A callee's test may be on any function of the caller's counter.
        if callee != caller && has_test[callee] {
            procedures[caller].counter_bounds = CounterBounds { below: true, above: true };
        }
    }
    let reaches_table = graph.find_reaching(|id| procedures[id].is_tabled());
    code.commits_to_table = procedures.iter().any(|procedure| {
        matches!(procedure.index, ClauseIndex::Guarded(guard) if guard.commit_mode == CommitMode::Once
            && reaches_table[sites[guard.test as usize].procedure as usize])
    });
    code.has_committed_choice = is_impure.contains(&true);
    prepare_labeling(code, &graph);
}

/// All arguments except those that every self-call passes on unchanged or within a larger term.
fn find_recursion_arguments(
    procedure: &Procedure,
    is_self_call: impl Fn(SiteId) -> bool,
) -> Box<[Register]> {
    let arguments: Box<[Register]> = (0..procedure.arity as Register).collect();
    let (mut has_self_call, mut is_changed) = (false, vec![false; procedure.arity]);
    let mut visit_self_call = |flow: &RegisterFlow, registers: &[Register]| {
        for (argument, register) in arguments.iter().zip(registers) {
            is_changed[*argument as usize] |= !flow.get_sources(register).contains(argument);
        }
    };
    for clause in procedure.clauses.iter().filter(|clause| clause.iter_calls().any(&is_self_call)) {
        has_self_call = true;
        let mut flow = RegisterFlow::default();
        for instruction in &clause.body.instructions {
            match instruction {
                Put(register, pattern) => flow.assign(*register, pattern),
                PushGoal(site, actual) if is_self_call(*site) => visit_self_call(&flow, actual),
                PushGoal(..) | PushLabel(_) => {}
            }
        }
        for &(target, source) in &clause.body.moves {
            flow.assign(target, &UnifyValue(source));
        }
        if clause.body.first_call.is_some_and(&is_self_call) {
            visit_self_call(&flow, &arguments);
        }
    }
    arguments.into_iter().filter(|&index| !has_self_call || is_changed[index as usize]).collect()
}

/// For each register that a clause body has written, the initial registers that are its subterms.
#[derive(Default)]
struct RegisterFlow(rustc_hash::FxHashMap<Register, Vec<Register>>);

impl RegisterFlow {
    fn assign(&mut self, target: Register, pattern: &Pattern) {
        let (mut sources, mut stack) = (Vec::new(), vec![pattern]);
        while let Some(pattern) = stack.pop() {
            match pattern {
                UnifyValue(register) => sources.extend(self.get_sources(register)),
                UnifyStructure(_, children) => stack.extend(children.iter()),
                _ => {}
            }
        }
        self.0.insert(target, sources);
    }

    fn get_sources<'a>(&'a self, register: &'a Register) -> &'a [Register] {
        self.0.get(register).map_or(std::slice::from_ref(register), Vec::as_slice)
    }
}
