//! Infers the types of one clause's variables from the signatures of the relations that it calls.

use std::slice::Chunks;

use rustc_hash::FxHashMap;

use super::mismatch::Mismatch;
use super::types::{Kinds, Signatures, TypeOrigin, ValueType};
use crate::constraint::Constraint;
use crate::ir::{Call, Goal};
use crate::source::Span;
use crate::term::{Term, Var};

pub struct ClauseChecker<'a, 's> {
    signatures: &'s Signatures<'a>,
    /// Where a mismatch is reported if its goal has no span.
    span: &'a Span,
    /// The type of each variable, by index.
    types: Vec<ValueType<'a>>,
    /// The variables that were narrowed, with their earlier types, so that a branch can be undone.
    trail: Vec<(Var, ValueType<'a>)>,
    /// The first one found.
    pub mismatch: Option<Mismatch<'a>>,
}

impl<'a, 's> ClauseChecker<'a, 's> {
    pub fn new(signatures: &'s Signatures<'a>, variable_count: usize, span: &'a Span) -> Self {
        let types = vec![ValueType::ANY; variable_count];
        ClauseChecker { signatures, span, types, trail: Vec::new(), mismatch: None }
    }

    /// Goals are visited by role and not as written, so that their order changes nothing.
    pub fn visit_conjunction(&mut self, conjunction: &'a [Goal]) {
        if conjunction.is_empty() {
            return;
        }
        let mut goals = Vec::new();
        flatten_fresh(conjunction, &mut goals);
        let signatures = self.signatures;
        let zip_types = |call: &'a Call| {
            call.arguments.iter().zip(signatures.get(&call.relation).into_iter().flatten())
        };
        for goal in &goals {
            let Goal::Call(call) = goal else { continue };
            zip_types(call).for_each(|(term, &expected)| self.narrow(term, expected, &call.span));
        }
        for goal in &goals {
            let Goal::Constraint(Constraint::Type(kind), terms, _) = goal else { continue };
            let (kinds, origin) = (Kinds::from_atom_type(*kind), TypeOrigin::TypeTest);
            self.narrow(&terms[0], ValueType { kinds, origin }, self.span);
        }
        self.visit_equations(&goals);
        for goal in &goals {
            let (symbol, span) = match goal {
                Goal::Constraint(Constraint::Compare(comparison), _, span) => {
                    (comparison.get_symbol(), span)
                }
                Goal::Arithmetic(operator, _, span) => (operator.get_symbol(), span),
                _ => continue,
            };
            let (kinds, origin) = (Kinds::INTEGER, TypeOrigin::Arithmetic(symbol));
            goal.terms().for_each(|term| self.narrow(term, ValueType { kinds, origin }, span));
        }
        for goal in &goals {
            // A branch of `;` is one conjunction, and an arm of a committed choice is two.
            match goal {
                Goal::Or(_) => self.visit_branches(goal.get_conjunctions().chunks(1)),
                Goal::Commit(..) => self.visit_branches(goal.get_conjunctions().chunks(2)),
                _ => {}
            }
        }
        self.visit_equations(&goals);
        // These hold of any value of another type, so they narrow nothing.
        for goal in &goals {
            match goal {
                Goal::Not(call) => zip_types(call).for_each(|(term, &expected)| {
                    self.check_overlap(self.get_type(term), expected, &call.span);
                }),
                Goal::Disunify(left, right) => {
                    self.check_overlap(self.get_type(left), self.get_type(right), self.span);
                }
                _ => {}
            }
        }
    }

    /// One pass in each direction carries a type along a chain of equations.
    fn visit_equations(&mut self, goals: &[&'a Goal]) {
        for goal in goals.iter().chain(goals.iter().rev()) {
            let Goal::Unify(left, right) = goal else { continue };
            self.narrow(left, self.get_type(right), self.span);
            self.narrow(right, self.get_type(left), self.span);
        }
    }

    /// Narrows each variable to the union of its types in the branches.
    fn visit_branches(&mut self, branches: Chunks<&'a Vec<Goal>>) {
        let (branch_count, trail_length) = (branches.len(), self.trail.len());
        // For each variable: its type so far, and how many branches in a row have narrowed it.
        let mut unions = FxHashMap::<Var, (ValueType, usize)>::default();
        for (index, branch) in branches.enumerate() {
            branch.iter().for_each(|goals| self.visit_conjunction(goals));
            for (var, earlier) in self.trail.drain(trail_length..).rev() {
                let narrowed = std::mem::replace(&mut self.types[var.index()], earlier);
                let (union, count) = unions.entry(var).or_insert((ValueType::EMPTY, 0));
                if *count == index {
                    (*union, *count) = (union.union(narrowed), index + 1);
                }
            }
        }
        let narrowed = unions.into_iter().filter(|&(_, (_, count))| count == branch_count);
        narrowed.for_each(|(var, (union, _))| self.set_type(var, union));
    }

    pub fn get_type(&self, term: &'a Term) -> ValueType<'a> {
        term.as_var().map_or_else(|| ValueType::from_value(term), |var| self.types[var.index()])
    }

    fn set_type(&mut self, var: Var, narrowed: ValueType<'a>) {
        self.trail.push((var, std::mem::replace(&mut self.types[var.index()], narrowed)));
    }

    fn narrow(&mut self, term: &'a Term, expected: ValueType<'a>, span: &'a Span) {
        let found = self.get_type(term);
        self.check_overlap(found, expected, span);
        if let Some(var) = term.as_var() {
            self.set_type(var, found.intersect(expected));
        }
    }

    /// Records a mismatch if `left` and `right` conflict.
    pub fn check_overlap(&mut self, left: ValueType<'a>, right: ValueType<'a>, span: &'a Span) {
        let find = |actual: ValueType<'a>, required| {
            let column = actual.find_conflict(required)?;
            Some(Mismatch { column, actual: actual.kinds, required, span })
        };
        let found = find(left, right).or_else(|| find(right, left));
        self.mismatch = self.mismatch.take().or(found);
    }
}

fn flatten_fresh<'a>(conjunction: &'a [Goal], goals: &mut Vec<&'a Goal>) {
    for goal in conjunction {
        match goal {
            Goal::Fresh(inner) => flatten_fresh(inner, goals),
            other => goals.push(other),
        }
    }
}
