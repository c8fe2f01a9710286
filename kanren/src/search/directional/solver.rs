//! Solves equations and constraints at compile time.
//!
//! Unification of symbolic terms gives the outputs their values, and leaves tests of the inputs. A
//! constraint becomes a test once its terms are known, which may be only after a call.

use std::mem::take;

use super::condition::{Condition, Property};
use super::symbolic::{ConstraintKind, PartialEvaluator, SymbolicClause};
use super::term::SymbolicNode::{self, *};
use super::term::SymbolicTerm;
use crate::constraint::{Comparison, ExpressionNode, IntegerFormula, IntegerRelation, Operator};
use crate::store::{CellKind, TermSummary, Word};

/// A larger ground term is compared as a whole, instead of cell by cell.
const MAX_DECOMPOSED_SIZE: u32 = 16;

impl<'c> PartialEvaluator<'c> {
    /// `term` with the values of its variables.
    pub fn substitute(&mut self, clause: &mut SymbolicClause, term: SymbolicTerm) -> SymbolicTerm {
        if !term.is_known && !self.charge_operation(clause) {
            return self.terms.intern(Constant(Word::NIL));
        }
        match self.terms.get_node(term) {
            Variable(index) if let Some(value) = clause.bindings[index] => {
                self.substitute(clause, value)
            }
            Cell(kind, children) if !term.is_known => {
                let children = children.map(|child| self.substitute(clause, child));
                self.terms.intern(Cell(kind, children))
            }
            _ => term,
        }
    }

    pub fn unify(
        &mut self,
        clause: &mut SymbolicClause,
        left: SymbolicTerm,
        right: SymbolicTerm,
    ) -> bool {
        let [left, right] = [left, right].map(|term| self.substitute(clause, term));
        if left == right || !self.charge_operation(clause) {
            return true;
        }
        for (term, value) in [(left, right), (right, left)] {
            if let Variable(index) = self.terms.get_node(term) {
                let mut variables = Vec::new();
                self.terms.list_variables(value, &mut variables);
                clause.bindings[index] = Some(value);
                return !variables.contains(&term);
            }
        }
        let kind = [left, right].into_iter().find_map(|term| match self.terms.get_node(term) {
            Cell(kind, _) => Some(kind),
            Constant(cell) if cell.is_cell() => {
                let size = TermSummary::from_ground(&self.code.constants, cell).size;
                (size <= MAX_DECOMPOSED_SIZE).then(|| cell.get_cell_kind())
            }
            _ => None,
        });
        let Some(kind) = kind else { return self.require_equality(clause, left, right, true) };
        let [Some(left), Some(right)] =
            [left, right].map(|term| self.split_cell(clause, term, kind))
        else {
            return false;
        };
        (0..2).all(|index| self.unify(clause, left[index], right[index]))
    }

    /// The children of `term`, which is no variable, if it can be a cell of `kind`.
    fn split_cell(
        &mut self,
        clause: &mut SymbolicClause,
        term: SymbolicTerm,
        kind: CellKind,
    ) -> Option<[SymbolicTerm; 2]> {
        let children: [SymbolicNode; 2] = match self.terms.get_node(term) {
            Cell(actual, children) => return (actual == kind).then_some(children),
            Constant(cell) if cell.has_cell_kind(kind) => {
                [0, 1].map(|index| Constant(self.code.constants[cell.address() + index]))
            }
            Constant(_) => return None,
            _ => {
                clause.tests.push((Condition::Has(term, Property::Cell(kind)), true));
                [0, 1].map(|index| Child(term, index))
            }
        };
        Some(children.map(|child| self.terms.intern(child)))
    }

    fn require_property(
        &self,
        clause: &mut SymbolicClause,
        term: SymbolicTerm,
        property: Property,
        expected: bool,
    ) -> bool {
        let outcome = self.terms.get_atom(term).and_then(|atom| property.holds_of_atom(atom));
        clause
            .tests
            .extend(outcome.is_none().then_some((Condition::Has(term, property), expected)));
        outcome.is_none_or(|outcome| outcome == expected)
    }

    fn require_equality(
        &self,
        clause: &mut SymbolicClause,
        left: SymbolicTerm,
        right: SymbolicTerm,
        expected: bool,
    ) -> bool {
        for (term, other) in [(left, right), (right, left)] {
            if let Some(atom) = self.terms.get_atom(other) {
                return self.require_property(clause, term, Property::Atom(atom), expected);
            }
        }
        clause.tests.push((Condition::Equal(left.min(right), left.max(right)), expected));
        true
    }

    /// Replaces constraints with tests and bindings, to a fixpoint.
    pub fn solve_constraints(&mut self, clause: &mut SymbolicClause<'c>) -> bool {
        let count = clause.constraints.len();
        for (kind, mut terms) in take(&mut clause.constraints) {
            terms.iter_mut().for_each(|term| *term = self.substitute(clause, *term));
            let is_satisfiable = match (kind, &terms[..]) {
                (ConstraintKind::Integer(formula), _) => {
                    self.solve_formula(clause, formula, &terms)
                }
                _ if terms.iter().any(|term| !term.is_known) => None,
                (ConstraintKind::Disequality, _) => {
                    Some(self.require_equality(clause, terms[0], terms[1], false))
                }
                (ConstraintKind::Type(atom_type), _) => {
                    Some(self.require_property(clause, terms[0], Property::Type(atom_type), true))
                }
                (ConstraintKind::Absento, _) => {
                    clause.tests.push((Condition::Absent(terms[0], terms[1]), true));
                    Some(true)
                }
            };
            match is_satisfiable {
                None => clause.constraints.push((kind, terms)),
                Some(false) => return false,
                Some(true) => {}
            }
        }
        clause.constraints.len() == count || self.solve_constraints(clause)
    }

    /// Returns `None` if too few of the `operands` are known.
    fn solve_formula(
        &mut self,
        clause: &mut SymbolicClause,
        formula: &IntegerFormula,
        operands: &[SymbolicTerm],
    ) -> Option<bool> {
        let [mut left, mut right] = formula.fold(|node| {
            let term = match node {
                ExpressionNode::Operand(index) => operands[index],
                ExpressionNode::Operation(operator, left, right) => {
                    self.terms.intern(Operation(operator, [left, right]))
                }
            };
            self.charge_operation(clause).then_some(term)
        })?;
        let is_equation = formula.relation == IntegerRelation::Equal;
        // Sums and differences are inverted, to isolate their only unknown.
        while is_equation && !left.is_known && right.is_known {
            let Operation(operator, [first, second]) = self.terms.get_node(left) else { break };
            let (unknown, inverse) = match (operator, first.is_known) {
                (Operator::Add, true) => (second, Operation(Operator::Subtract, [right, first])),
                (Operator::Add, false) => (first, Operation(Operator::Subtract, [right, second])),
                (Operator::Subtract, true) => (second, Operation(operator, [first, right])),
                (Operator::Subtract, false) => (first, Operation(Operator::Add, [right, second])),
                _ => return None,
            };
            (left, right) = (unknown, self.terms.intern(inverse));
        }
        if is_equation {
            let (value, other) = if left.is_known { (left, right) } else { (right, left) };
            if value.is_known && matches!(self.terms.get_node(other), Variable(_)) {
                clause.tests.push((Condition::Evaluates(value), true));
                return Some(self.unify(clause, other, value));
            }
        }
        if !left.is_known || !right.is_known {
            return None;
        }
        let (left, right, expected) = match formula.relation {
            IntegerRelation::Compare(Comparison::Less) => (left, right, true),
            IntegerRelation::Compare(Comparison::LessOrEqual) => (right, left, false),
            _ => return Some(self.require_equality(clause, left, right, is_equation)),
        };
        Some(match [left, right].map(|term| self.terms.get_small_int(term)) {
            [_, Some(bound)] => {
                self.require_property(clause, left, Property::Below(bound), expected)
            }
            [Some(bound), _] => {
                self.require_property(clause, right, Property::Below(bound + 1), !expected)
            }
            _ => {
                clause.tests.push((Condition::Less(left, right), expected));
                true
            }
        })
    }
}
