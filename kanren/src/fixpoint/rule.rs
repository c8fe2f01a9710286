//! The normalized Datalog rule, which the analyses, the planner, proofs and backward runs share.

use std::slice;

use crate::constraint::{Constraint, Operator};
use crate::ir::{Call, Clause, Definition, Function, Goal, RelationId};
use crate::program::Program;
use crate::source::Span;
use crate::term::{Term, Var};

/// `head :- body`, where `body` is one conjunction of literals.
///
/// It is a typed view of a clause that [`normalize`](super::normalize) produced.
#[derive(Clone, Debug)]
pub(crate) struct Rule<'a> {
    pub head: &'a [Term],
    /// One literal for each goal of `clause`, in the same order.
    pub body: Vec<Literal<'a>>,
    pub clause: &'a Clause,
}

/// One conjunct of a rule's body.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Literal<'a> {
    /// A call of a declared relation.
    Positive(&'a Call),
    /// A negated call of a declared relation. It has no wildcard.
    Negative(&'a Call),
    Equal(&'a Term, &'a Term),
    NotEqual(&'a Term, &'a Term),
    Constraint(Constraint, &'a [Term]),
    Arithmetic(Operator, &'a [Term; 3], &'a Span),
    /// A call of a Rust function.
    Function(&'a Function, &'a Call),
    /// A call of a relation that is evaluated top-down.
    Search(&'a Call),
    /// A committed choice, which is evaluated top-down. Its arms are not normalized.
    Commit(&'a Goal),
}

impl<'a> Rule<'a> {
    /// Panics if `clause` is not normalized.
    pub fn from_clause(program: &'a Program, clause: &'a Clause) -> Rule<'a> {
        let body = clause.body.iter().map(|goal| Literal::from_goal(program, goal)).collect();
        Rule { head: &clause.head, body, clause }
    }

    /// The clauses of the normalized relation `id` that have a body.
    pub fn from_relation(program: &'a Program, id: RelationId) -> impl Iterator<Item = Rule<'a>> {
        program[id].clauses.rules().map(|clause| Rule::from_clause(program, clause))
    }

    /// The relation whose rows are copied to the head unchanged, if the rule does nothing else.
    pub fn find_copied_relation(&self) -> Option<RelationId> {
        let [Literal::Positive(call)] = self.body[..] else { return None };
        (Term::are_distinct_vars(self.head) && call.arguments == self.head).then_some(call.relation)
    }

    pub fn positive_calls(&self) -> impl Iterator<Item = &'a Call> {
        self.body.iter().filter_map(|literal| literal.as_positive())
    }

    /// The arguments of the head, then those of each literal.
    pub fn terms(&self) -> impl Iterator<Item = &'a Term> {
        self.head.iter().chain(self.body.iter().flat_map(|literal| literal.terms()))
    }

    /// Whether any literal is evaluated top-down.
    pub fn has_search(&self) -> bool {
        self.body.iter().any(|literal| matches!(literal, Literal::Search(_) | Literal::Commit(_)))
    }

    /// Whether the body has a committed choice, whose result depends on what is bound before it.
    pub fn has_commit(&self) -> bool {
        self.body.iter().any(|literal| matches!(literal, Literal::Commit(_)))
    }
}

impl<'a> Literal<'a> {
    /// Panics if `goal` is a disjunction or a `fresh` block.
    pub fn from_goal(program: &'a Program, goal: &'a Goal) -> Literal<'a> {
        match goal {
            Goal::Call(call) => match &program[call.relation].definition {
                Definition::Declared(_) => Literal::Positive(call),
                Definition::Function(function) => Literal::Function(function, call),
                Definition::Searched | Definition::Undefined => Literal::Search(call),
            },
            Goal::Not(call) => Literal::Negative(call),
            Goal::Unify(left, right) => Literal::Equal(left, right),
            Goal::Disunify(left, right) => Literal::NotEqual(left, right),
            Goal::Constraint(constraint, terms, _) => Literal::Constraint(*constraint, terms),
            Goal::Arithmetic(operator, terms, span) => Literal::Arithmetic(*operator, terms, span),
            Goal::Commit(..) => Literal::Commit(goal),
            Goal::Fresh(_) | Goal::Or(_) => unreachable!("normalization removes `fresh` and `;`"),
        }
    }

    pub fn reads_table(self) -> bool {
        matches!(self, Literal::Positive(_) | Literal::Negative(_))
    }

    /// Whether it only joins or tests. It then means the same, and raises no error, whatever is
    /// bound when it runs.
    pub fn is_pure(self) -> bool {
        match self {
            Literal::Positive(_) | Literal::Negative(_) => true,
            Literal::Equal(..) | Literal::NotEqual(..) | Literal::Constraint(..) => true,
            Literal::Arithmetic(..) | Literal::Function(..) => false,
            Literal::Search(_) | Literal::Commit(_) => false,
        }
    }

    pub fn as_positive(self) -> Option<&'a Call> {
        if let Literal::Positive(call) = self { Some(call) } else { None }
    }

    pub fn as_negative(self) -> Option<&'a Call> {
        if let Literal::Negative(call) = self { Some(call) } else { None }
    }

    /// The call, unless it is negated.
    pub fn as_call(self) -> Option<&'a Call> {
        let (Self::Positive(call) | Self::Function(_, call) | Self::Search(call)) = self else {
            return None;
        };
        Some(call)
    }

    /// The arguments. A committed choice has none of its own.
    pub fn terms(self) -> impl Iterator<Item = &'a Term> {
        let (first, rest): (Option<&Term>, &[Term]) = match self {
            Literal::Positive(call)
            | Literal::Negative(call)
            | Literal::Function(_, call)
            | Literal::Search(call) => (None, &call.arguments),
            Literal::Equal(left, right) | Literal::NotEqual(left, right) => {
                (Some(left), slice::from_ref(right))
            }
            Literal::Constraint(_, terms) => (None, terms),
            Literal::Arithmetic(_, terms, _) => (None, terms),
            Literal::Commit(_) => (None, &[]),
        };
        first.into_iter().chain(rest)
    }

    /// Every occurrence of a variable, including those in the arms of a committed choice.
    pub fn vars(self) -> impl Iterator<Item = Var> {
        let nested = if let Literal::Commit(goal) = self { slice::from_ref(goal) } else { &[] };
        self.terms().flat_map(Term::vars).chain(Goal::vars(nested))
    }
}

/// The relation of each call in the rules of `id`, negated or not.
pub(super) fn iter_callees(program: &Program, id: RelationId) -> impl Iterator<Item = RelationId> {
    program[id].calls().map(|call| call.relation)
}
