//! Builders for the auxiliary relations and clauses that express a question.

use crate::ir::{Call, Clause, Column, Declaration, Definition, Goal, Query, Relation, RelationId};
use crate::program::Program;
use crate::source::Span;
use crate::term::{Name, Term, Var};

/// A declared relation whose column sorts are inferred from its uses.
pub fn build_relation(name: &str, arity: usize, clauses: Vec<Clause>, span: &Span) -> Relation {
    let (definition, clauses) = (build_declaration(name, arity), clauses.into_iter().collect());
    Relation { clauses, ..Relation::new(&name.into(), arity, definition, span) }
}

/// The relation whose rows are the answers of `query`.
pub fn build_query_relation(query: &Query) -> Relation {
    let head = query.output_vars.iter().map(|&var| var.into()).collect();
    let (body, variables) = (query.body.clone(), query.variables.clone());
    let clause = Clause { body, variables, ..build_unit_clause(head, &query.span) };
    build_relation("the query", query.output_vars.len(), vec![clause], &query.span)
}

/// The clause with this `head` and an empty body.
pub fn build_unit_clause(head: Vec<Term>, span: &Span) -> Clause {
    Clause { name: None, doc: None, head, body: vec![], variables: vec![], span: span.clone() }
}

/// The clause `(X0, X1, …) :- relation(X0, X1, …)`.
pub fn build_forwarding_clause(program: &Program, relation: RelationId) -> Clause {
    let mut clause = build_unit_clause(vec![], &program[relation].span);
    let call = build_open_call(program, relation, &mut clause);
    Clause { head: call.arguments.clone(), body: vec![Goal::Call(call)], ..clause }
}

/// The clause `() :- relation(_, …)`.
pub fn build_exists_clause(program: &Program, relation: RelationId) -> Clause {
    Clause { head: vec![], ..build_forwarding_clause(program, relation) }
}

/// The relation of arity 0 that holds if one of `relations` has a row.
pub fn build_exists_relation(program: &Program, relations: &[RelationId], span: &Span) -> Relation {
    let clauses = relations.iter().map(|&id| build_exists_clause(program, id)).collect();
    build_relation("some row exists", 0, clauses, span)
}

/// A call of `callee` on fresh variables, which are added to `clause`.
pub(super) fn build_open_call(program: &Program, callee: RelationId, clause: &mut Clause) -> Call {
    let arguments = (0..program[callee].arity).map(|_| add_variable(clause).into()).collect();
    Call { relation: callee, arguments, span: clause.span.clone() }
}

pub(super) fn add_variable(clause: &mut Clause) -> Var {
    clause.variables.push("_".into());
    Var(clause.variables.len() as u32 - 1)
}

/// A declaration in which each column has a distinct sort.
pub(super) fn build_declaration(name: &str, arity: usize) -> Definition {
    let names = (0..arity).map(|index| Name::from(format!("{name} {index}")));
    let columns = names.map(|name| Column { sort: name.clone(), name }).collect();
    Definition::Declared(Declaration { columns, is_input: false, is_output: false })
}
