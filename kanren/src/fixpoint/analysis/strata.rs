//! Stratification: the strongly connected components of the call graph (Kosaraju's algorithm).
//!
//! Besides recursion through negation, it rejects recursion through a committed choice or a
//! searched relation, since the search reads only complete tables.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use crate::error::{Diagnostic, Result};
use crate::fixpoint::store::ColumnMask;
use crate::ir::{Call, Definition, Goal, RelationId};
use crate::program::Program;

/// The relations that some roots reach.
pub(crate) struct Strata {
    /// Each is sorted. Callees come first.
    pub components: Vec<Vec<RelationId>>,
    /// The declared relations among them, in the same order.
    pub declared: Vec<RelationId>,
    component_indexes: FxHashMap<RelationId, usize>,
}

impl Strata {
    pub fn new(program: &Program, roots: &[RelationId]) -> Strata {
        let reachable = program.find_reachable(roots.iter().copied());
        let mut graph = DiGraph::<RelationId, ()>::new();
        let nodes: FxHashMap<RelationId, NodeIndex> =
            reachable.iter().map(|&id| (id, graph.add_node(id))).collect();
        for &id in &reachable {
            for call in program[id].calls() {
                graph.add_edge(nodes[&id], nodes[&call.relation], ());
            }
        }
        let (mut components, mut component_indexes) = (Vec::new(), FxHashMap::default());
        for (index, nodes) in kosaraju_scc(&graph).into_iter().enumerate() {
            let mut component: Vec<_> = nodes.into_iter().map(|node| graph[node]).collect();
            component.sort_unstable();
            component_indexes.extend(component.iter().map(|&id| (id, index)));
            components.push(component);
        }
        let relations = components.iter().flatten().copied();
        let declared = relations.filter(|&id| program[id].declaration().is_some()).collect();
        Strata { components, declared, component_indexes }
    }

    pub fn is_same_stratum(&self, left: RelationId, right: RelationId) -> bool {
        self.component_indexes[&left] == self.component_indexes[&right]
    }

    /// Rejects the declared relations that have no least model, or too many columns.
    pub fn check_relations(&self, program: &Program) -> Result<()> {
        for &id in &self.declared {
            let (relation, max_arity) = (&program[id], ColumnMask::MAX_ARITY);
            if relation.arity > max_arity {
                let message = format!("`{}` has more than {max_arity} columns", relation.name);
                return Err(Diagnostic::new(message).at(&relation.span).into());
            }
            let mut goals = relation.clauses.rules().flat_map(|clause| Goal::walk(&clause.body));
            goals.try_for_each(|goal| self.check_goal(program, id, goal))?;
        }
        Ok(())
    }

    fn check_goal(&self, program: &Program, head: RelationId, goal: &Goal) -> Result<()> {
        let check_cycle = |call: &Call, edge: &str, help: &str| {
            if !self.is_same_stratum(head, call.relation) {
                return Ok(());
            }
            let (head, callee) = (&program[head].name, &program[call.relation].name);
            let message = format!("`{head}` depends on itself through {edge} `{callee}`");
            Err(Diagnostic::new(message).at(&call.span).help(help).into())
        };
        if let Goal::Commit(..) = goal {
            let help = "a committed choice may use only relations that are finished before it";
            let mut calls = Goal::calls(std::slice::from_ref(goal));
            return calls.try_for_each(|call| check_cycle(call, "a committed choice on", help));
        }
        let (Goal::Call(call) | Goal::Not(call)) = goal else { return Ok(()) };
        let callee = &program[call.relation];
        let reason = match (&callee.definition, matches!(goal, Goal::Not(_))) {
            (Definition::Undefined, _) => "is not defined",
            (Definition::Declared(_), true) => {
                let help = "a relation must be finished before it can be negated";
                return check_cycle(call, "the negation of", help);
            }
            (_, true) => "is not declared, so it cannot be negated",
            (Definition::Searched, false) => {
                let help = "declare that relation too, with `.decl`";
                return check_cycle(call, "the searched relation", help);
            }
            (Definition::Declared(_) | Definition::Function(_), false) => return Ok(()),
        };
        Err(Diagnostic::new(format!("`{}` {reason}", callee.name)).at(&call.span).into())
    }
}
