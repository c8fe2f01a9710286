//! Late binding of top-level names, by incremental recompilation.
//!
//! In Scheme, a name in a relation denotes its newest definition at the time of a query. The IR
//! binds calls early, so a definition is compiled just before a query, and again before a later one
//! if a name that it depends on has been redefined.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::closure::Locals;
use super::compiler::{Environment, SchemeCompiler};
use super::datum::{Datum, Document};
use super::forms::{
    Abstraction, as_constant, find_alias_target, is_from_scheme, match_value_definition,
    may_be_host_code,
};
use super::keywords::{check_built_in, describe_unsupported, is_keyword};
use super::parser::parse_span;
use crate::error::{Error, Result};
use crate::ir::{Call, Clause, Definition, Goal, Query, Relation, RelationId};
use crate::program::Program;
use crate::read::ProgramChange;
use crate::term::{Name, Term, Var};

/// The Scheme definitions of one load, or of one `let` body in it.
#[derive(Default)]
pub struct Definitions {
    /// Relations with a lower index belong to an outer body, so they are shadowed, not replaced.
    first_own_index: usize,
    sources: BTreeMap<RelationId, DefinitionSource>,
    stale: BTreeSet<RelationId>,
    dependents: FxHashMap<Name, BTreeSet<RelationId>>,
    /// Compile errors, which a later definition may still fix.
    errors: BTreeMap<RelationId, Error>,
    pub environment: Environment,
}

struct DefinitionSource {
    document: Rc<Document>,
    index: usize,
    /// Whether it has ever compiled, is higher-order, or is a function that returns a term.
    is_valid: bool,
}

enum Denotation {
    Relation { arity: usize },
    Constant(Term),
}

impl Definitions {
    /// Creates the definitions for the body of a `let`.
    pub fn open_scope(&mut self, program: &mut Program) -> Definitions {
        self.compile_stale(program);
        let (errors, environment) = (self.errors.clone(), self.environment.clone());
        let first_own_index = program.ids().len();
        Definitions { first_own_index, errors, environment, ..Definitions::default() }
    }

    /// Registers a `define`, `defrel`, `defmatche` or `define-syntax` form of `document`.
    pub fn add_definition(
        &mut self,
        program: &mut Program,
        document: &Rc<Document>,
        form: Datum,
        locals: &Locals,
    ) -> Result<Option<ProgramChange>> {
        let target = form.children().nth(1);
        let target = target.ok_or_else(|| form.describe_expected("a name and a definition"))?;
        let name = target.children().next().unwrap_or(target).expect_symbol()?;
        match (form.get_keyword(), name.as_str()) {
            (Some("define"), "build-num" | "onceo" | "==") => {
                return check_built_in(name, form).map(|()| None);
            }
            (Some("define-syntax" | "define-syntax-rule"), _)
                if is_keyword(name) || name == "tabled" =>
            {
                return Ok(None);
            }
            _ => {}
        }
        self.invalidate_inlined(program, name)?;
        let change = match program.lookup_defined(name) {
            Some(_) => ProgramChange::Redefined(name.clone()),
            None => ProgramChange::Defined(name.clone()),
        };
        let mut relation = Relation::new(name, 1, Definition::Searched, &form.span());
        relation.doc = form.get_doc_comment();
        relation.is_tabled =
            match_value_definition(form).and_then(Datum::get_keyword) == Some("tabled");
        match SchemeCompiler::new(program, locals.clone(), &self.environment)
            .compute_denotation(form)
        {
            Ok(Denotation::Relation { arity }) => {
                let id = self.install_relation(program, Relation { arity, ..relation });
                let (document, index) = (Rc::clone(document), form.index);
                self.sources.insert(id, DefinitionSource { document, index, is_valid: false });
                self.environment
                    .enclosing
                    .extend((!locals.is_empty()).then(|| (id, locals.clone())));
                self.stale.insert(id);
            }
            Ok(Denotation::Constant(value)) => {
                relation.clauses.push_back(build_clause(form, vec![value], Vec::new(), Vec::new()));
                self.install_relation(program, relation);
            }
            Err(error) if may_be_host_code(form) => {
                self.stale.extend(self.dependents.remove(name).unwrap_or_default());
                let id = program.add(relation);
                program.undefine(id, Some(error));
            }
            Err(error) => return Err(error),
        }
        Ok(Some(change))
    }

    /// Marks as stale the relations of earlier loads into which `name` was inlined.
    fn invalidate_inlined(&mut self, program: &mut Program, name: &Name) -> Result<()> {
        for id in program.inlined_into.remove(name).unwrap_or_default() {
            let dependent = &program[id];
            let is_relation = matches!(dependent.definition, Definition::Searched)
                && is_from_scheme(dependent)
                && as_constant(dependent).is_none();
            if is_relation && id.index() >= self.first_own_index && !self.sources.contains_key(&id)
            {
                let document = Rc::new(parse_span(&dependent.span)?);
                self.sources.insert(id, DefinitionSource { document, index: 0, is_valid: true });
                self.stale.insert(id);
            }
        }
        Ok(())
    }

    /// Replaces this scope's relation of the same name and arity, or else shadows any other.
    fn install_relation(&mut self, program: &mut Program, relation: Relation) -> RelationId {
        let replaced = program.lookup_defined(&relation.name).filter(|&id| {
            let old = &program[id];
            id.index() >= self.first_own_index && is_from_scheme(old) && old.arity == relation.arity
        });
        self.stale.extend(self.dependents.remove(&relation.name).unwrap_or_default());
        let Some(id) = replaced else { return program.install(relation) };
        self.sources.remove(&id);
        self.errors.remove(&id);
        program[id] = relation;
        id
    }

    pub fn compile_stale(&mut self, program: &mut Program) {
        for id in std::mem::take(&mut self.stale) {
            let Some(source) = self.sources.get_mut(&id) else { continue };
            let (name, arity) = (program[id].name.clone(), program[id].arity);
            let locals = self.environment.get_locals(id);
            let mut compiler = SchemeCompiler::new(program, locals, &self.environment);
            let compiled = compiler.compile_relation(source.document.get_datum(source.index));
            source.is_valid |= compiled.is_ok()
                || compiler.called.iter().any(|var| var.index() < arity)
                || compiler.find_term_function(&name).is_some();
            for name in compiler.globals {
                self.dependents.entry(name).or_default().insert(id);
            }
            // Clauses after the first were added at the prompt, and are kept.
            let old_clauses = std::mem::take(&mut program[id].clauses);
            let added = old_clauses.iter().skip(1).cloned();
            self.errors.remove(&id);
            match compiled {
                Ok(clause) => program[id].clauses.extend([clause].into_iter().chain(added)),
                Err(error) => self.errors.extend([(id, error)]),
            }
        }
    }

    /// Rejects a `query` that can reach a relation that is undefined or failed to compile.
    pub fn check_query(&self, program: &Program, query: &Query) -> Result<()> {
        let callees = Goal::calls(&query.body).map(|call| call.relation);
        if !self.errors.is_empty()
            && let Some(error) =
                program.find_reachable(callees).iter().find_map(|id| self.errors.get(id))
        {
            return Err(error.clone());
        }
        program.check_query(query)
    }

    /// Rejects a definition that was never valid. Any other error is deferred until its first use.
    pub fn finish(&mut self, program: &mut Program) -> Result<()> {
        self.compile_stale(program);
        for (id, error) in std::mem::take(&mut self.errors) {
            if let Some(DefinitionSource { document, index, is_valid: false }) =
                self.sources.get(&id)
                && !may_be_host_code(document.get_datum(*index))
            {
                return Err(error);
            }
            program.undefine(id, Some(error));
        }
        for (name, dependents) in std::mem::take(&mut self.dependents) {
            if let Some(id) = program.lookup(&name)
                && (as_constant(&program[id]).is_some() || program.check_readable(&name).is_err())
            {
                program.inlined_into.entry(name).or_default().extend(dependents);
            }
        }
        Ok(())
    }
}

impl SchemeCompiler<'_> {
    fn compute_denotation(&mut self, form: Datum) -> Result<Denotation> {
        if let Some(id) = find_alias_target(self.program, form) {
            return Ok(Denotation::Relation { arity: self.program[id].arity });
        }
        match match_value_definition(form) {
            Some(value) if matches!(value.get_keyword(), Some("run" | "run*")) => {
                Err(describe_unsupported(value, "as a value"))
            }
            Some(value) if !self.is_procedure(value) => {
                self.compile_term(value).map(Denotation::Constant)
            }
            _ => Ok(Denotation::Relation { arity: Abstraction::parse(form)?.parameters.len() }),
        }
    }

    fn compile_relation(&mut self, form: Datum) -> Result<Clause> {
        if let Some(relation) = find_alias_target(self.program, form) {
            let numbers = 0..self.program[relation].arity as u32;
            let head: Vec<Term> = numbers.clone().map(|number| Var(number).into()).collect();
            let call = Goal::Call(Call { relation, arguments: head.clone(), span: form.span() });
            let variables = numbers.map(|number| format!("x{number}").into()).collect();
            return Ok(build_clause(form, head, vec![call], variables));
        }
        let abstraction = Abstraction::parse(form)?;
        let head =
            self.declare_vars(&abstraction.parameters)?.into_iter().map(Term::from).collect();
        let body = self.compile_body(form, &abstraction)?;
        Ok(build_clause(form, head, body, std::mem::take(&mut self.variables)))
    }
}

fn build_clause(form: Datum, head: Vec<Term>, body: Vec<Goal>, variables: Vec<Name>) -> Clause {
    Clause { name: None, doc: None, head, body, variables, span: form.span() }
}
