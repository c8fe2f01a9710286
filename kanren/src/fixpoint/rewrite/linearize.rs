//! Linearization of transitive closure: a doubly recursive rule becomes a left-linear one over an
//! auxiliary relation of single steps. The relation may have further columns, and its other rules
//! may be recursive too.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::auxiliary::{add_auxiliary_relation, is_intensional, iter_calls_mut};
use crate::fixpoint::analysis::Strata;
use crate::fixpoint::rule::{Literal, Rule, iter_callees};
use crate::ir::{Call, Clause, Goal, RelationId};
use crate::program::Program;
use crate::term::Term;

/// A rule `r(a, c, k) :- r(a, b, k), r(b, c, k)`, with its literals and columns in any order.
///
/// It may require that some of `a`, `b` and `c` differ, and anything at all of `b` and `k`.
/// Composition is then still associative.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transitivity {
    /// The columns of `a` and `c`.
    pub ends: [usize; 2],
    /// The index of `r(b, c, k)` in the body.
    pub suffix_index: usize,
}

impl Transitivity {
    pub fn from_rule(id: RelationId, rule: &Rule) -> Option<Transitivity> {
        let recursive = rule.body.iter().enumerate().filter_map(|(index, literal)| {
            Some((index, literal.as_positive().filter(|call| call.relation == id)?))
        });
        let [(first_index, first), (second_index, second)] = recursive.collect_array()?;
        let head = rule.head;
        let [left, right] = [find_changed_column(first, head)?, find_changed_column(second, head)?];
        let (middle, ends) = (&first.arguments[left], [&head[left], &head[right]]);
        let is_node = |term| term == middle || ends.contains(&term);
        let is_allowed = |literal| match literal {
            Literal::Positive(call) if call.relation == id => true,
            // A shortest path between different ends never visits a node twice.
            Literal::NotEqual(x, y) if is_node(x) && is_node(y) => true,
            Literal::Commit(_) => false,
            other => !other.vars().any(|var| ends.contains(&&var.into())),
        };
        let is_transitive = left != right
            && rule.body.iter().copied().all(is_allowed)
            && *middle == second.arguments[right]
            && head.iter().chain([middle]).all(|term| term.as_var().is_some())
            && head.iter().chain([middle]).all_unique();
        let suffix_index = if right < left { second_index } else { first_index };
        let ends = [left.min(right), left.max(right)];
        is_transitive.then_some(Transitivity { ends, suffix_index })
    }
}

/// The column in which the recursive `call` differs from `head`, if there is exactly one.
fn find_changed_column(call: &Call, head: &[Term]) -> Option<usize> {
    call.arguments.iter().zip(head).positions(|(left, right)| left != right).exactly_one().ok()
}

/// `relation` is the transitive closure of `step`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TransitiveClosure {
    pub relation: RelationId,
    pub step: RelationId,
    /// The columns in which a step begins and ends.
    pub ends: [usize; 2],
}

/// Rewrites each transitive relation `r` as one `r (step)`, or an `r` and then a step. Its other
/// rules define the steps. Every relation keeps its rows.
pub(crate) fn linearize(
    program: &Program,
    roots: &[RelationId],
) -> (Program, Vec<TransitiveClosure>) {
    let (mut linear, declared) = (program.clone(), Strata::new(program, roots).declared);
    let closures = declared.iter().filter_map(|&id| split_steps(program, id, &mut linear));
    let closures = closures.collect_vec();
    let by_relation = FxHashMap::from_iter(closures.iter().map(|entry| (entry.relation, entry)));
    let split = linear.clone();
    for id in declared {
        let callees = iter_callees(&split, id).filter(|&callee| callee != id).unique();
        for closure in callees.filter_map(|id| by_relation.get(&id)) {
            linear[id].clauses.iter_mut().for_each(|clause| closure.call_steps(&split, id, clause));
        }
    }
    (linear, closures)
}

fn split_steps(
    program: &Program,
    id: RelationId,
    output: &mut Program,
) -> Option<TransitiveClosure> {
    // Input rows would go to the closure, and be missing from its steps.
    let (transitive, Transitivity { ends, suffix_index }) = Rule::from_relation(program, id)
        .take_while(|_| is_intensional(program, id))
        .find_map(|rule| Some((rule.clause, Transitivity::from_rule(id, &rule)?)))?;
    let step = add_auxiliary_relation(output, id, "step", program[id].columns().to_vec());
    let clauses = || program[id].clauses.iter();
    let is_step = |clause: &&Clause| !std::ptr::eq(*clause, transitive);
    output[step].clauses = clauses().filter(is_step).cloned().collect();

    let (arguments, span) = (transitive.head.clone(), transitive.span.clone());
    let body = vec![Goal::Call(Call { relation: step, arguments, span })];
    let mut recursive = transitive.clone();
    let Goal::Call(suffix) = &mut recursive.body[suffix_index] else { return None };
    suffix.relation = step;
    recursive.body.sort_by_key(|goal| !matches!(goal, Goal::Call(call) if call.relation == id));
    // Facts stay as well, so that a proof can still end at them.
    let facts = clauses().filter(|clause| clause.body.is_empty()).cloned();
    output[id].clauses = facts.chain([Clause { body, ..transitive.clone() }, recursive]).collect();
    Some(TransitiveClosure { relation: id, step, ends })
}

impl TransitiveClosure {
    /// A rule `h(b) :- h(a), r(a, b)` can call the step relation instead, since it applies again
    /// to its own result. Nothing else in it may depend on `a` or `b`.
    fn call_steps(&self, program: &Program, id: RelationId, clause: &mut Clause) {
        let rule = Rule::from_clause(program, clause);
        let use_counts = rule.terms().flat_map(Term::vars).counts();
        let is_local = |term: &Term| term.as_var().is_some_and(|var| use_counts[&var] == 2);
        let get_transition = |call: &Call| {
            let column = find_changed_column(call, rule.head)?;
            let ends = [call.arguments[column].clone(), rule.head[column].clone()];
            (ends.iter().all(is_local) && !rule.has_commit()).then_some(ends)
        };
        let recursive = rule.positive_calls().filter(|call| call.relation == id);
        let transitions = recursive.filter_map(get_transition).collect_vec();
        for call in iter_calls_mut(clause).filter(|call| call.relation == self.relation) {
            let ends = self.ends.map(|column| &call.arguments[column]);
            if transitions.iter().any(|[old, new]| [old, new] == ends || [new, old] == ends) {
                call.relation = self.step;
            }
        }
    }

    /// For each rule that propagates a row of the closure to a step, adds one that propagates a
    /// step. That derives nothing new, but it can run as a reachability kernel.
    pub(super) fn add_step_propagation(&self, program: &mut Program) {
        let specialize = |clause: &Clause| {
            let mut copy = clause.clone();
            let calls = iter_calls_mut(&mut copy).filter(|call| call.relation == self.relation);
            let call = calls.exactly_one().ok()?;
            find_changed_column(call, &clause.head).filter(|column| !self.ends.contains(column))?;
            call.relation = self.step;
            Some(copy)
        };
        let clauses = program[self.step].clauses.rules().filter_map(specialize).collect_vec();
        program[self.step].clauses.extend(clauses);
    }
}
