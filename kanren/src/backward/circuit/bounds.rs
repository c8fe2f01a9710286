//! Rewrites a program to compute upper and lower bounds on what the possible input rows can derive.
//!
//! As in the alternating fixpoint of the well-founded semantics, each bound evaluates negation
//! against the other. The rules are stratified, so no alternation is needed.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::backward::auxiliary::{build_declaration, build_forwarding_clause, build_relation};
use crate::error::{Diagnostic, Result};
use crate::fixpoint::{Literal, Rule, linearize, normalize};
use crate::ir::{Call, Clause, Definition, Goal, Relation, RelationId};
use crate::program::Program;

/// Which ground rules are listed, before the circuit is pruned to the cone of its outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroundingMode {
    /// Those that an output can depend on. Finding them takes one iteration for each step of the
    /// longest proof, which is worthwhile if they are few.
    DemandDriven,
    /// All of them. This suits long proofs that use most of the rows.
    All,
}

/// A relation *varies* if it is a root or depends on an open input. In `program`, each such
/// relation holds its upper bound: the rows that it may have.
pub(super) struct BoundsProgram {
    pub program: Program,
    /// For each varying relation, a copy that holds the rows that it must have.
    pub lower_bounds: FxHashMap<RelationId, RelationId>,
    /// For each varying relation, the rows that an output can depend on. It is empty with
    /// [`GroundingMode::All`].
    demands: FxHashMap<RelationId, RelationId>,
    pub templates: Vec<GateTemplate>,
}

/// How to read gates from the ground instances of one rule.
pub(super) struct GateTemplate {
    /// Has a row for each instance whose head is demanded and not in the lower bound.
    pub instances: RelationId,
    /// The head, then each varying literal: its relation, whether it is negated, and the column of
    /// `instances` for each argument.
    pub literals: Vec<(RelationId, bool, Vec<usize>)>,
}

/// A body literal of a varying relation: its index, whether it is negated, and its call.
type VaryingCall<'a> = (usize, bool, &'a Call);

impl BoundsProgram {
    pub fn new(
        program: &Program,
        open: &[RelationId],
        roots: &[RelationId],
        mode: GroundingMode,
    ) -> Result<Self> {
        let find_varying = |program: &Program| {
            let reads_open = |id| program.find_reachable([id]).iter().any(|id| open.contains(id));
            let reachable = program.find_reachable(roots.iter().copied()).into_iter();
            reachable.filter(|&id| roots.contains(&id) || reads_open(id)).collect_vec()
        };
        let mut program = program.clone();
        // An undeclared relation that varies needs gates too.
        for id in find_varying(&program) {
            if let Relation { definition: Definition::Searched, name, arity, .. } = &program[id] {
                program[id].definition = build_declaration(name, *arity);
            }
        }
        let (source, _) = linearize(&normalize(&program, roots)?.program, roots);
        let (mut program, varying) = (source.clone(), find_varying(&source));
        let add_lower_bound = |&id: &RelationId| {
            let name = format!("{} (certain)", source[id].name).into();
            (id, program.add(Relation { name, ..source[id].clone() }))
        };
        let lower_bounds = varying.iter().map(add_lower_bound).collect();
        let add_demand = |&id: &RelationId| {
            let Relation { name, arity, span, .. } = &source[id];
            let seed =
                Vec::from_iter(roots.contains(&id).then(|| build_forwarding_clause(&source, id)));
            (id, program.add(build_relation(&format!("{name} (needed)"), *arity, seed, span)))
        };
        let demands =
            varying.iter().filter(|_| mode != GroundingMode::All).map(add_demand).collect();
        let mut bounds = Self { program, lower_bounds, demands, templates: Vec::new() };
        for id in varying {
            for (index, clause) in source[id].clauses.iter().enumerate() {
                let calls = bounds.find_varying_calls(&Rule::from_clause(&source, clause))?;
                let [upper, lower] =
                    [true, false].map(|negated| bounds.redirect_calls(clause, &calls, negated));
                if !calls.is_empty() {
                    bounds.add_template(id, &calls, upper.clone());
                }
                bounds.program[id].clauses[index] = upper;
                bounds.program[bounds.lower_bounds[&id]].clauses[index] = lower;
            }
        }
        Ok(bounds)
    }

    /// Fails if a committed choice calls a varying relation, because no gate can express that.
    fn find_varying_calls<'a>(&self, rule: &Rule<'a>) -> Result<Vec<VaryingCall<'a>>> {
        let is_varying = |call: &Call| self.lower_bounds.contains_key(&call.relation);
        let mut calls = Vec::new();
        for (index, &literal) in rule.body.iter().enumerate() {
            match literal {
                Literal::Positive(call) => calls.push((index, false, call)),
                Literal::Negative(call) => calls.push((index, true, call)),
                Literal::Commit(goal) => {
                    let mut nested = Goal::calls(std::slice::from_ref(goal));
                    let Some(call) = nested.find(|call| is_varying(call)) else { continue };
                    let name = &self.program[call.relation].name;
                    let problem = "depends on the assumed inputs, so it cannot be committed to";
                    let error = Diagnostic::new(format!("`{name}` {problem}")).at(&call.span);
                    return Err(error.help("write the choice with `;` and `!`").into());
                }
                Literal::Equal(..) | Literal::NotEqual(..) | Literal::Constraint(..) => {}
                Literal::Arithmetic(..) | Literal::Function(..) | Literal::Search(_) => {}
            }
        }
        calls.retain(|(_, _, call)| is_varying(call));
        Ok(calls)
    }

    /// `clause` with either its `negated` or its positive `calls` reading the lower bounds.
    fn redirect_calls(&self, clause: &Clause, calls: &[VaryingCall], negated: bool) -> Clause {
        let mut clause = clause.clone();
        for &(index, _, call) in calls.iter().filter(|(_, is_negated, _)| *is_negated == negated) {
            let call = Call { relation: self.lower_bounds[&call.relation], ..call.clone() };
            clause.body[index] = if negated { Goal::Not(call) } else { Goal::Call(call) };
        }
        clause
    }

    /// Adds the relation of the ground instances of `upper`, an upper-bound rule of `id`.
    fn add_template(&mut self, id: RelationId, calls: &[VaryingCall], upper: Clause) {
        let body = calls.iter().map(|&(_, sign, call)| (call.relation, sign, &call.arguments));
        let literals = std::iter::once((id, false, &upper.head)).chain(body);
        let columns = literals.clone().flat_map(|(.., args)| args).unique().cloned().collect_vec();
        let find_column = |term| columns.iter().position(|column| column == term);
        let literals = literals.map(|(relation, is_negated, terms)| {
            (relation, is_negated, terms.iter().filter_map(find_column).collect())
        });
        let new_call = |relation, arguments| Call { relation, arguments, span: upper.span.clone() };
        let mut clause = Clause { head: columns.clone(), ..upper.clone() };
        if let Some(&demand) = self.demands.get(&id) {
            clause.body.insert(0, Goal::Call(new_call(demand, upper.head.clone())));
        }
        clause.body.push(Goal::Not(new_call(self.lower_bounds[&id], upper.head.clone())));
        let name = format!("{} (instances)", self.program[id].name);
        let relation = build_relation(&name, columns.len(), vec![clause], &upper.span);
        let instances = self.program.add(relation);
        for (_, _, call) in calls {
            let Some(&demand) = self.demands.get(&call.relation) else { continue };
            let body = vec![Goal::Call(new_call(instances, columns.clone()))];
            let clause = Clause { head: call.arguments.clone(), body, ..upper.clone() };
            self.program[demand].clauses.push_back(clause);
        }
        self.templates.push(GateTemplate { instances, literals: literals.collect() });
    }
}
