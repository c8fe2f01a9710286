//! The linker: it binds each name of a unit to a relation of the program, then resolves the calls.

use super::unit::{ReadMode, TranslationUnit, UnitRelation};
use crate::error::{Diagnostic, Result};
use crate::ir::{
    Call, Clause, Clauses, Declaration, Definition, Goal, Query, Relation, RelationId,
    build_primitive,
};
use crate::program::Program;
use crate::read::{Item, PreparedQuery, ProgramChange, Syntax};
use crate::source::Span;
use crate::term::{Name, Term, Var};

/// A linked unit. Its calls are checked only once every file is loaded.
#[derive(Default)]
pub(crate) struct LinkedUnit {
    /// The relations that the unit defines or extends.
    relations: Vec<RelationId>,
    /// The names that its `.table` directives apply to before their definitions.
    tabled: Vec<(Name, Span)>,
    changes: Vec<Item>,
    queries: Vec<Query>,
    outputs: Vec<Query>,
}

impl LinkedUnit {
    /// As [`LinkedUnit::into_items`], but also rejects forward references in the unit.
    pub fn into_checked_items(self, program: &Program) -> Result<Vec<Item>> {
        for (name, span) in &self.tabled {
            let describe_unknown = || program.describe_unknown_relation(name).at(span);
            check_searched(
                &program[program.lookup_defined(name).ok_or_else(describe_unknown)?],
                span,
            )?;
        }
        program.check_relations(self.relations.iter().copied())?;
        self.into_items(program)
    }

    pub fn into_items(self, program: &Program) -> Result<Vec<Item>> {
        self.queries.iter().try_for_each(|query| program.check_query(query))?;
        let prepare =
            |query| PreparedQuery { program: program.clone(), query, syntax: Syntax::Kanren };
        let queries = self.queries.into_iter().map(prepare).map(Item::Query);
        let outputs = self.outputs.into_iter().map(prepare).map(Item::Output);
        Ok(self.changes.into_iter().chain(queries).chain(outputs).collect())
    }
}

pub(super) fn link_unit(
    program: &mut Program,
    unit: TranslationUnit,
    mode: ReadMode,
) -> Result<LinkedUnit> {
    let mut linked = LinkedUnit { queries: unit.queries, ..LinkedUnit::default() };
    let mut targets = Vec::new();
    program.sorts.extend(unit.sorts);
    for (name, parsed) in &unit.relations {
        let previous = program.lookup_defined(name);
        let target = bind_relation(program, name, parsed, mode);
        if let Some(id) = target.filter(|_| mode != ReadMode::File) {
            let (relation, added_count) = (name.clone(), parsed.clauses.len());
            let total_count = program[id].clauses.len() + added_count;
            linked.changes.push(Item::Changed(match previous {
                None => ProgramChange::Defined(relation),
                Some(other) if other != id => ProgramChange::Redefined(relation),
                Some(_) => ProgramChange::Extended { relation, added_count, total_count },
            }));
        }
        if let Some(span) = &parsed.input_span {
            get_io_declaration(program, name, span)?.is_input = true;
        }
        if let Some(span) = &parsed.output_span {
            get_io_declaration(program, name, span)?.is_output = true;
            linked.outputs.extend(build_output_query(program, name, span));
        }
        if let Some(span) = &parsed.table_span {
            let change = mark_tabled(program, name, span)?;
            linked.changes.extend((mode != ReadMode::File).then_some(Item::Changed(change)));
            let is_early = program.early_tables.contains(name);
            linked.tabled.extend(is_early.then(|| (name.clone(), span.clone())));
        }
        targets.push(target);
    }
    let names: Vec<Name> = unit.relations.keys().cloned().collect();
    for (mut parsed, target) in unit.relations.into_values().zip(targets) {
        let Some(id) = target else { continue };
        for Clause { head, body, span, .. } in &mut parsed.clauses {
            if head.len() != program[id].arity {
                return Err(program.describe_wrong_arity(id, head.len()).at(span).into());
            }
            resolve_calls(program, body, &names)?;
        }
        program[id].clauses.extend(parsed.clauses);
        linked.relations.push(id);
    }
    for query in &mut linked.queries {
        resolve_calls(program, &mut query.body, &names)?;
    }
    Ok(linked)
}

/// Finds or creates the relation for the clauses of `parsed`. `None` if the unit only uses `name`.
fn bind_relation(
    program: &mut Program,
    name: &Name,
    parsed: &UnitRelation,
    mode: ReadMode,
) -> Option<RelationId> {
    if let Some(directive) = &parsed.declaration {
        let (mut columns, arity) = (directive.columns.clone(), directive.columns.len());
        for column in columns.iter_mut().filter(|column| is_numeric(program, &column.sort)) {
            column.sort = "number".into();
        }
        let declaration = Declaration { columns, is_input: false, is_output: false };
        let relation =
            Relation::new(name, arity, Definition::Declared(declaration), &directive.span);
        let clauses = find_earlier_facts(program, &relation, parsed.input_span.is_some());
        return Some(program.install(Relation { doc: directive.doc.clone(), clauses, ..relation }));
    }
    let first = parsed.clauses.first()?;
    let is_extensible = |relation: &Relation| match &relation.definition {
        Definition::Function(_) => false,
        _ if mode != ReadMode::File => true,
        Definition::Declared(declaration) => {
            (is_user_code(&relation.span) && is_user_code(&first.span))
                || (declaration.is_input && relation.arity == first.head.len())
        }
        Definition::Searched | Definition::Undefined => false,
    };
    program.lookup_defined(name).filter(|&id| is_extensible(&program[id])).or_else(|| {
        let relation = Relation::new(name, first.head.len(), Definition::Searched, &first.span);
        Some(program.install(Relation { doc: first.doc.clone(), ..relation }))
    })
}

fn is_user_code(span: &Span) -> bool {
    !span.source.is_built_in()
}

/// Whether `sort` is an alias of `number`. The bound on the chain handles cyclic aliases.
fn is_numeric(program: &Program, sort: &Name) -> bool {
    let bases = std::iter::successors(Some(sort), |sort| program.sorts.get(*sort));
    bases.take(program.sorts.len() + 1).any(|sort| sort == "number" || sort == "unsigned")
}

/// The facts for a newly `declared` relation that were loaded before its declaration.
///
/// Only an input inherits facts that already have callers. Facts without callers are always
/// inherited by a user's declaration, since shadowing would make them unreachable.
fn find_earlier_facts(program: &Program, declared: &Relation, is_input: bool) -> Clauses {
    let is_fact = |clause: &Clause| clause.body.is_empty() && clause.variables.is_empty();
    let mut calls = program.ids().flat_map(|id| program[id].calls());
    let earlier = program.lookup(&declared.name).filter(|&id| {
        let relation = &program[id];
        matches!(relation.definition, Definition::Searched)
            && is_user_code(&relation.span)
            && relation.arity == declared.arity
            && relation.clauses.iter().all(is_fact)
            && (is_input || is_user_code(&declared.span) && calls.all(|call| call.relation != id))
    });
    earlier.map(|id| program[id].clauses.clone()).unwrap_or_default()
}

/// The declaration of the relation that `.input` or `.output` names at `span`.
fn get_io_declaration<'a>(
    program: &'a mut Program,
    name: &str,
    span: &Span,
) -> Result<&'a mut Declaration> {
    let describe_unknown = || program.describe_unknown_relation(name).at(span);
    let id = program.lookup_defined(name).ok_or_else(describe_unknown)?;
    match &mut program[id].definition {
        Definition::Declared(declaration) => Ok(declaration),
        _ => Err(describe_undeclared(name, "an input or an output").at(span).into()),
    }
}

/// Applies the `.table` directive that names `name` at `span`, now or at its definition.
fn mark_tabled(program: &mut Program, name: &Name, span: &Span) -> Result<ProgramChange> {
    program.check_readable(name)?;
    let Some(id) = program.lookup_defined(name) else {
        program.early_tables.insert(name.clone());
        let suggestion = program.find_similar_name(name);
        return Ok(ProgramChange::TabledEarly { name: name.clone(), suggestion });
    };
    check_searched(&program[id], span)?;
    program[id].is_tabled = true;
    Ok(ProgramChange::Tabled(name.clone()))
}

fn check_searched(Relation { name, definition, .. }: &Relation, span: &Span) -> Result<()> {
    let (reason, help) = match definition {
        Definition::Declared(_) => {
            ("is declared", "its rows are already a set: remove the `.table` or the `.decl`")
        }
        Definition::Function(_) => ("is a Rust function", "table a relation that calls it"),
        Definition::Searched | Definition::Undefined => return Ok(()),
    };
    Err(Diagnostic::new(format!("`{name}` {reason}, so it cannot be tabled"))
        .at(span)
        .help(help)
        .into())
}

fn describe_undeclared(name: &str, usage: &str) -> Diagnostic {
    Diagnostic::new(format!("`{name}` has no `.decl`, so it cannot be {usage}"))
}

fn build_output_query(program: &Program, name: &str, span: &Span) -> Option<Query> {
    let relation = program.lookup(name)?;
    let columns = &program[relation].declaration()?.columns;
    let output_vars: Vec<Var> = (0..columns.len() as u32).map(Var).collect();
    let arguments = output_vars.iter().copied().map(Term::from).collect();
    let body = vec![Goal::Call(Call { relation, arguments, span: span.clone() })];
    let variables = columns.iter().map(|column| column.name.clone()).collect();
    Some(Query { output_vars, body, variables, count: None, span: span.clone() })
}

/// Replaces each call's index into `names` with the relation or primitive goal of that name.
fn resolve_calls(program: &mut Program, goals: &mut Vec<Goal>, names: &[Name]) -> Result<()> {
    for mut goal in std::mem::take(goals) {
        match &mut goal {
            Goal::Call(call) => {
                let name = &names[call.relation.index()];
                if program.lookup_defined(name).is_none()
                    && let Some(primitive) = build_primitive(name, &mut call.arguments, &call.span)?
                {
                    goals.extend(primitive);
                    continue;
                }
                call.relation = program.resolve_callee(name, call.arguments.len(), &call.span)?;
            }
            Goal::Not(Call { relation, arguments, span }) => {
                let name = &names[relation.index()];
                *relation = program.resolve_callee(name, arguments.len(), span)?;
                let callee = &program[*relation].definition;
                if matches!(callee, Definition::Searched | Definition::Function(_)) {
                    let help = "declare it, or use `=/=` or `conda`";
                    return Err(describe_undeclared(name, "negated").help(help).at(span).into());
                }
            }
            Goal::Fresh(inner) => resolve_calls(program, inner, names)?,
            Goal::Or(branches) => {
                branches.iter_mut().try_for_each(|branch| resolve_calls(program, branch, names))?;
            }
            Goal::Commit(_, arms) => {
                let mut conjunctions = arms.iter_mut().flat_map(|(test, rest)| [test, rest]);
                conjunctions.try_for_each(|inner| resolve_calls(program, inner, names))?;
            }
            _ => {}
        }
        goals.push(goal);
    }
    Ok(())
}
