//! The compiler's intermediate form: goals over shallow terms with interned constants.

use std::sync::Arc;

use crate::constraint::Constraint;
use crate::ir::{CommitMode, RelationId};
use crate::search::code::DelayedGoalId;
use crate::source::Span;
use crate::store::{CellKind, FactTable, Word};

/// Variables are numbered within a whole relation.
pub(super) type VariableId = u32;

/// A term that is shallow enough for recursion.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand {
    Constant(Word),
    Variable(VariableId),
    Cell(CellKind, Box<[Operand; 2]>),
}

impl Operand {
    pub fn count_nodes(&self) -> usize {
        let Operand::Cell(_, children) = self else { return 1 };
        1 + children[0].count_nodes() + children[1].count_nodes()
    }

    pub fn visit_variables(&self, visit: &mut impl FnMut(VariableId)) {
        match self {
            Operand::Constant(_) => {}
            Operand::Variable(variable) => visit(*variable),
            Operand::Cell(_, terms) => terms.iter().for_each(|term| term.visit_variables(visit)),
        }
    }
}

/// A goal that needs no call.
#[derive(Clone, Debug)]
pub(super) enum Primitive {
    Unify([Operand; 2]),
    Disunify([Operand; 2]),
    /// A constraint that has a propagator. A comparison is `Delayed` instead.
    Constraint(Constraint, Vec<Operand>),
    Delayed(DelayedGoalId, Vec<Operand>),
    Fail,
}

impl Primitive {
    pub fn get_operands(&self) -> &[Operand] {
        match self {
            Primitive::Unify(terms) | Primitive::Disunify(terms) => terms,
            Primitive::Constraint(_, terms) | Primitive::Delayed(_, terms) => terms,
            Primitive::Fail => &[],
        }
    }

    pub fn get_operands_mut(&mut self) -> &mut [Operand] {
        match self {
            Primitive::Unify(terms) | Primitive::Disunify(terms) => terms,
            Primitive::Constraint(_, terms) | Primitive::Delayed(_, terms) => terms,
            Primitive::Fail => &mut [],
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Callee {
    Relation(RelationId),
    /// A long run of the calling relation's own facts, or an equivalent disjunction.
    Facts(Arc<FactTable>),
}

/// A conjunction.
pub(super) type Formulas = Vec<Formula>;

/// miniKanren's stream suspends once before a `Fresh`, and `suspend_count` times before an `Or`.
/// Each arm of a `Commit` is a test and the goals that follow it.
#[derive(Clone, Debug)]
pub(super) enum Formula {
    Primitive(Primitive),
    Call { callee: Callee, arguments: Vec<Operand>, span: Span, is_impure: bool },
    Fresh(Formulas),
    Or { branches: Vec<Formulas>, suspend_count: u32 },
    Commit(CommitMode, Vec<[Formulas; 2]>),
}

impl Formula {
    /// Whether it can be the test of a committed choice within a clause head.
    pub fn is_head_test(&self) -> bool {
        match self {
            Formula::Fresh(body) => body.iter().all(Formula::is_head_test),
            Formula::Primitive(Primitive::Constraint(Constraint::InDomain, _)) => false,
            other => other.is_primitive(),
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Formula::Primitive(_))
    }

    fn iter_subgoals(&self) -> impl Iterator<Item = &Formula> {
        let conjunctions: &[Formulas] = match self {
            Formula::Primitive(_) | Formula::Call { .. } => &[],
            Formula::Fresh(goals) => std::slice::from_ref(goals),
            Formula::Or { branches, .. } => branches,
            Formula::Commit(_, arms) => arms.as_flattened(),
        };
        conjunctions.iter().flatten()
    }

    /// Whether moving a goal across this one could change the answers.
    pub fn is_impure(&self) -> bool {
        matches!(self, Formula::Commit(..) | Formula::Call { is_impure: true, .. })
            || self.iter_subgoals().any(Formula::is_impure)
    }

    /// Calls `visit` for every occurrence of a variable.
    pub fn visit_variables(&self, visit: &mut impl FnMut(VariableId)) {
        let terms = match self {
            Formula::Primitive(primitive) => primitive.get_operands(),
            Formula::Call { arguments, .. } => arguments,
            _ => &[],
        };
        terms.iter().for_each(|term| term.visit_variables(visit));
        self.iter_subgoals().for_each(|goal| goal.visit_variables(visit));
    }
}
