//! Compile-time values: terms and closures. [`lift`](super::lift) turns calls of closures into
//! first-order relations, so none remains at run time.

use std::rc::Rc;

use im::OrdMap;
use itertools::Itertools;

use super::datum::{Datum, Document};
use super::forms::{Abstraction, LetForm, match_value_definition};
use super::parser::parse_span;
use crate::error::Result;
use crate::source::Span;
use crate::term::{Name, Term, Var};

/// The lexical bindings of `let`, `fresh` and parameter lists.
pub type Locals = OrdMap<Name, StaticValue>;

#[derive(Clone, PartialEq, Eq)]
pub enum StaticValue {
    Term(Rc<Term>),
    Closure(Rc<Closure>),
}

impl StaticValue {
    pub fn as_term(&self) -> Option<&Term> {
        if let StaticValue::Term(term) = self { Some(term) } else { None }
    }

    pub fn as_closure(&self) -> Option<&Rc<Closure>> {
        if let StaticValue::Closure(closure) = self { Some(closure) } else { None }
    }
}

impl From<Term> for StaticValue {
    fn from(term: Term) -> StaticValue {
        StaticValue::Term(term.into())
    }
}

/// A `lambda`, a named `let`, a definition, a relation's name or a goal, with its environment.
#[derive(Clone, PartialEq, Eq)]
pub struct Closure {
    pub span: Span,
    /// Only the names that the code mentions, so that equivalent closures compare equal.
    captured: Locals,
    /// The mutually recursive closures that were bound with it, such as those of a `letrec`.
    siblings: Vec<(Name, Span)>,
    /// The logic variables in `captured`, transitively.
    pub free_vars: Vec<Var>,
}

impl Closure {
    pub fn new(code: Datum, locals: &Locals) -> Closure {
        let names = code.descendants().filter_map(Datum::as_symbol);
        let captured: Locals =
            names.filter_map(|name| Some((name.clone(), locals.get(name)?.clone()))).collect();
        let vars = captured.values().flat_map(|value| match value {
            StaticValue::Term(term) => term.vars().collect(),
            StaticValue::Closure(closure) => closure.free_vars.clone(),
        });
        let free_vars = vars.unique().collect();
        Closure { span: code.span(), captured, siblings: Vec::new(), free_vars }
    }

    /// A top-level definition. `captured` comes from an enclosing `let`, and has no logic variable.
    pub fn from_definition(span: Span, captured: Locals) -> Closure {
        Closure { span, captured, siblings: Vec::new(), free_vars: Vec::new() }
    }

    /// Extends `locals` with the mutually recursive `siblings` that `form` binds.
    pub fn bind_recursive(form: Datum, siblings: Vec<(Name, Span)>, locals: &Locals) -> Locals {
        Closure { siblings, ..Closure::new(form, locals) }.bind_siblings(locals.clone())
    }

    /// The bindings that the code sees, apart from its parameters.
    pub fn build_locals(&self) -> Locals {
        self.bind_siblings(self.captured.clone())
    }

    fn bind_siblings(&self, mut locals: Locals) -> Locals {
        for (name, span) in &self.siblings {
            let sibling = Closure { span: span.clone(), ..self.clone() };
            locals.insert(name.clone(), StaticValue::Closure(sibling.into()));
        }
        locals
    }

    /// Parses the code again, so that whole files need not stay parsed.
    pub fn parse_code(&self) -> Result<ClosureCode> {
        let is_recursive = !self.siblings.is_empty();
        Ok(ClosureCode { document: parse_span(&self.span)?, is_recursive })
    }
}

pub struct ClosureCode {
    document: Document,
    is_recursive: bool,
}

impl ClosureCode {
    pub fn get_form(&self) -> Datum<'_> {
        let root = self.document.get_datum(0);
        match_value_definition(root).unwrap_or(root)
    }

    pub fn parse_abstraction(&self) -> Result<Abstraction<'_>> {
        let form = self.get_form();
        if !self.is_recursive || form.get_keyword() != Some("let") {
            return Abstraction::parse(form);
        }
        let LetForm { bindings, body, .. } = LetForm::parse(form)?;
        let parameters = bindings.into_iter().map(|[name, _]| name).collect();
        Ok(Abstraction { parameters, body, keyword: "" })
    }
}

/// A callee, with those of its arguments that are closures. Each gets one lifted relation.
#[derive(PartialEq)]
pub struct Specialization {
    pub callee: Rc<Closure>,
    pub arguments: Vec<Option<Rc<Closure>>>,
}

impl Specialization {
    pub fn collect_free_vars(&self) -> Vec<Term> {
        let closures = self.arguments.iter().flatten().chain([&self.callee]);
        closures.flat_map(|closure| &closure.free_vars).unique().map(|&var| var.into()).collect()
    }
}
