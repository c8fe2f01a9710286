//! Bound-variable analysis, and the safety (range restriction) check that rests on it.
//!
//! A variable is bound if it occurs in a positive literal, or in a builtin that can run on the
//! other bound variables. Unlike pure Datalog, a rule that calls the search is trusted to bind
//! every variable that it passes to it; that is checked on each answer instead.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::error::{Diagnostic, Result};
use crate::fixpoint::builtin::Builtin;
use crate::fixpoint::rule::{Literal, Rule};
use crate::term::{Term, Var};

/// The variables that are ground at some point of a rule's evaluation.
#[derive(Clone, Debug, Default)]
pub(crate) struct BoundVariables(pub FxHashSet<Var>);

impl BoundVariables {
    pub fn from_terms<'a>(terms: impl IntoIterator<Item = &'a Term>) -> BoundVariables {
        BoundVariables(terms.into_iter().flat_map(Term::vars).collect())
    }

    pub fn bind<'a>(&mut self, terms: impl IntoIterator<Item = &'a Term>) {
        self.0.extend(terms.into_iter().flat_map(Term::vars));
    }

    pub fn contains(&self, var: Var) -> bool {
        self.0.contains(&var)
    }

    /// Whether every variable of `term` is bound.
    pub fn is_ground(&self, term: &Term) -> bool {
        term.vars().all(|var| self.contains(var))
    }

    /// If `literal` is a builtin that can run now, binds its variables and returns `true`.
    pub fn propagate(&mut self, literal: Literal) -> bool {
        let Some(builtin) = Builtin::from_literal(literal) else { return false };
        let mode = literal.terms().map(|term| self.is_ground(term)).collect_vec();
        let can_run = builtin.can_run(&mode);
        self.bind(literal.terms().filter(|_| can_run));
        can_run
    }
}

impl Rule<'_> {
    /// Fails on the first variable that the body leaves unbound when `inputs` are ground.
    pub fn check_safety(&self, inputs: &[Term]) -> Result<()> {
        let joined = self.positive_calls().flat_map(|call| &call.arguments);
        let mut bound = BoundVariables::from_terms(inputs.iter().chain(joined));
        let mut pending = self.body.iter().filter(|literal| !literal.reads_table()).collect_vec();
        if self.has_search() {
            bound.0.extend(pending.drain(..).flat_map(|literal| literal.vars()));
        }
        while pending.extract_if(.., |literal| bound.propagate(**literal)).count() > 0 {}
        let unbound = self.terms().flat_map(Term::vars).filter(|&var| !bound.contains(var));
        unbound.min().map_or(Ok(()), |var| Err(self.describe_unsafe_variable(var).into()))
    }

    fn describe_unsafe_variable(&self, var: Var) -> Diagnostic {
        let name = self.clause.variables.get(var.index()).map_or("_", |name| name);
        let uses = self.body.iter().filter(|literal| literal.vars().any(|other| other == var));
        let negations: Option<Vec<_>> = uses.map(|literal| literal.as_negative()).collect();
        let help = format!("bind `{name}` by a call that is not negated");
        if let Some([call, ..]) = negations.as_deref() {
            let message = format!("`{name}` is only negated, so it has no end of values");
            return Diagnostic::new(message).at(&call.span).help(help);
        }
        let message = format!("nothing in this rule gives `{name}` a value");
        let help = format!("the rows of a declared relation are ground: {help}");
        Diagnostic::new(message).at(&self.clause.span).help(help)
    }
}
