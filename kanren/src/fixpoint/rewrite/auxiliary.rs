//! Auxiliary relations, and the other operations on clauses that several rewrites share.

use crate::fixpoint::{Literal, Rule};
use crate::ir::{Call, Clause, Column, Declaration, Definition, Goal, Relation, RelationId};
use crate::program::Program;
use crate::term::Term;

/// Declares the empty relation `BASE (role)`. No source text can contain that name.
pub fn add_auxiliary_relation(
    program: &mut Program,
    base: RelationId,
    role: &str,
    columns: Vec<Column>,
) -> RelationId {
    let (name, arity) = (format!("{} ({role})", program[base].name).into(), columns.len());
    let declaration = Declaration { columns, is_input: false, is_output: false };
    program.add(Relation::new(&name, arity, Definition::Declared(declaration), &program[base].span))
}

/// Defines an auxiliary relation as the join of `calls` from `origin`, projected to `outputs`.
/// Returns the call that replaces them.
pub fn fold_calls(
    program: &mut Program,
    (base, role): (RelationId, &str),
    origin: &Clause,
    calls: &[&Call],
    outputs: Vec<(Term, Column)>,
) -> Call {
    let (head, columns): (Vec<Term>, _) = outputs.into_iter().unzip();
    let relation = add_auxiliary_relation(program, base, role, columns);
    let body = calls.iter().map(|&call| Goal::Call(call.clone())).collect();
    program[relation].clauses.push_back(Clause { head: head.clone(), body, ..origin.clone() });
    Call { relation, arguments: head, span: calls[0].span.clone() }
}

/// The calls of a normalized `clause` that are not negated.
pub fn iter_calls(clause: &Clause) -> impl Iterator<Item = &Call> {
    let goals = clause.body.iter();
    goals.filter_map(|goal| if let Goal::Call(call) = goal { Some(call) } else { None })
}

pub fn iter_calls_mut(clause: &mut Clause) -> impl Iterator<Item = &mut Call> {
    let goals = clause.body.iter_mut();
    goals.filter_map(|goal| if let Goal::Call(call) = goal { Some(call) } else { None })
}

/// Whether `clause` of the relation `id` has its own head in its body.
pub fn is_tautology(id: RelationId, clause: &Clause) -> bool {
    iter_calls(clause).any(|call| call.relation == id && call.arguments == clause.head)
}

/// Whether `id` is declared and has no rows from outside the program.
pub fn is_intensional(program: &Program, id: RelationId) -> bool {
    program[id].declaration().is_some_and(|declaration| !declaration.is_input)
}

/// Whether `id` is declared, and its rules have only pure literals.
pub fn is_pure(program: &Program, id: RelationId) -> bool {
    let mut literals = Rule::from_relation(program, id).flat_map(|rule| rule.body);
    program[id].declaration().is_some() && literals.all(Literal::is_pure)
}
