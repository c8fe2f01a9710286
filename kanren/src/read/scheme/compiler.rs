//! The state in which one definition, query or constant is compiled to the IR.

use std::cell::Cell;
use std::rc::Rc;

use im::OrdMap;
use rustc_hash::FxHashSet;

use super::closure::{Closure, Locals, Specialization};
use super::datum::Datum;
use super::forms::{LetForm, as_constant, is_from_scheme};
use super::keywords::{describe_unsupported, is_lambda_keyword};
use crate::error::Result;
use crate::ir::{Goal, RelationId};
use crate::program::Program;
use crate::term::{Name, Term, Var};

/// Constants that are defined from each other can grow exponentially, so copies are counted.
const MAX_COPIED_TOKENS: usize = 20_000_000;
/// The rest of [`Goal::MAX_DEPTH`] is reserved for the goals in which `run` wraps its body.
const MAX_FORM_DEPTH: usize = Goal::MAX_DEPTH - 4;

/// The state that the definitions and queries of one load share.
#[derive(Clone, Default)]
pub struct Environment {
    pub copied_token_count: Cell<usize>,
    /// The bindings around each definition that is inside a `let`.
    pub enclosing: OrdMap<RelationId, Locals>,
}

impl Environment {
    pub fn get_locals(&self, id: RelationId) -> Locals {
        self.enclosing.get(&id).cloned().unwrap_or_default()
    }
}

pub struct SchemeCompiler<'a> {
    pub program: &'a mut Program,
    pub locals: Locals,
    /// The name of each logic variable so far, indexed by [`Var`].
    pub variables: Vec<Name>,
    /// The top-level names that were looked up. The result is stale once one is redefined.
    pub globals: FxHashSet<Name>,
    pub lifted: Vec<(Specialization, RelationId)>,
    /// The logic variables that were called, or passed to a higher-order procedure.
    pub called: Vec<Var>,
    environment: &'a Environment,
    depth: usize,
}

impl<'a> SchemeCompiler<'a> {
    pub fn new(program: &'a mut Program, locals: Locals, environment: &'a Environment) -> Self {
        let (variables, globals, lifted, called) = Default::default();
        Self { program, locals, variables, globals, lifted, called, environment, depth: 0 }
    }

    /// Counts the tokens that `form` copies against [`MAX_COPIED_TOKENS`].
    pub fn charge_tokens(&self, token_count: usize, form: Datum) -> Result<()> {
        let total = &self.environment.copied_token_count;
        total.set(total.get() + token_count);
        let message = || format!("named values expand to more than {MAX_COPIED_TOKENS} nodes");
        (total.get() <= MAX_COPIED_TOKENS).ok_or_else(|| form.build_error(message()).into())
    }

    /// Whether the top-level `name` denotes a relation or a function, rather than a constant.
    pub fn is_global_procedure(&self, name: &str) -> bool {
        self.program.lookup_defined(name).is_some_and(|id| as_constant(&self.program[id]).is_none())
            || self.find_global_closure(name).is_some()
    }

    /// The Scheme definition of the relation or function `name`, even if it failed to compile.
    pub fn find_global_closure(&self, name: &str) -> Option<Rc<Closure>> {
        let id = self.program.lookup(name).filter(|&id| !self.program.is_forward_reference(id))?;
        let relation = &self.program[id];
        let is_macro = || relation.span.text()[1..].starts_with("define-syntax");
        (is_from_scheme(relation) && as_constant(relation).is_none() && !is_macro()).then(|| {
            Closure::from_definition(relation.span.clone(), self.environment.get_locals(id)).into()
        })
    }

    /// Runs `compile` in a new lexical scope, one nesting level inside `form`.
    pub fn with_scope<T>(
        &mut self,
        form: Datum,
        compile: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        check_depth(self.depth, form)?;
        let outer_locals = self.locals.clone();
        self.depth += 1;
        let compiled = compile(self);
        self.depth -= 1;
        self.locals = outer_locals;
        compiled
    }

    pub fn allocate_var(&mut self, name: &Name) -> Var {
        self.variables.push(name.clone());
        Var(self.variables.len() as u32 - 1)
    }

    pub fn declare_var(&mut self, name: &Name) -> Var {
        let var = self.allocate_var(name);
        self.locals.insert(name.clone(), Term::from(var).into());
        var
    }

    pub fn declare_vars(&mut self, names: &[Datum]) -> Result<Vec<Var>> {
        names.iter().map(|name| Ok(self.declare_var(name.expect_symbol()?))).collect()
    }

    /// Binds the names of a `let`, `let*` or `letrec`, and returns its body.
    pub fn bind_let<'d>(&mut self, form: Datum<'d>) -> Result<Vec<Datum<'d>>> {
        let LetForm { name: None, bindings, body } = LetForm::parse(form)? else {
            return Err(form.build_error("a named `let` is supported only as a goal").into());
        };
        if form.get_keyword() == Some("letrec") {
            let to_sibling = |[name, value]: [Datum; 2]| match value
                .get_keyword()
                .is_some_and(is_lambda_keyword)
            {
                true => Ok((name.expect_symbol()?.clone(), value.span())),
                false => Err(describe_unsupported(value, "in place of a `lambda` in `letrec`")),
            };
            let siblings = bindings.into_iter().map(to_sibling).collect::<Result<_>>()?;
            self.locals = Closure::bind_recursive(form, siblings, &self.locals);
            return Ok(body);
        }
        let mut body_locals = self.locals.clone();
        for [name, value] in bindings {
            body_locals.insert(name.expect_symbol()?.clone(), self.compile_value(value)?);
            if form.get_keyword() == Some("let*") {
                self.locals = body_locals.clone();
            }
        }
        self.locals = body_locals;
        Ok(body)
    }
}

pub fn check_depth(depth: usize, form: Datum) -> Result<()> {
    let message = || format!("forms are nested more than {MAX_FORM_DEPTH} deep");
    (depth < MAX_FORM_DEPTH).ok_or_else(|| form.build_error(message()).into())
}

/// The one expression in the `body` of `form`. Scheme would discard all but the last.
pub fn expect_single<'d>(form: Datum, body: &[Datum<'d>]) -> Result<Datum<'d>> {
    match body {
        [expression] => Ok(*expression),
        [] => Err(form.describe_expected("a body in this form")),
        [first, ..] => {
            let message = "Scheme ignores all but the last expression of this body";
            Err(first.build_error(message).help("join goals with `(fresh () …)`").into())
        }
    }
}
