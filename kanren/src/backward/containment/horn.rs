//! Normalized rules as Horn clauses, in which negations and builtins are uninterpreted predicates.

use itertools::{Itertools, chain};

use crate::constraint::{Constraint, Operator};
use crate::fixpoint::rewrite::NormalizedProgram;
use crate::fixpoint::{Literal, Rule};
use crate::ir::{Call, RelationId};
use crate::term::{Term, Var};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Positive(RelationId),
    /// No row has the arguments in the columns with these indexes. The others are wildcards.
    Negative(RelationId, Vec<usize>),
    NotEqual,
    Constraint(Constraint),
    Arithmetic(Operator),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AtomicFormula {
    pub predicate: Predicate,
    pub arguments: Vec<Term>,
}

impl AtomicFormula {
    pub fn from_row(relation: RelationId, arguments: Vec<Term>) -> AtomicFormula {
        AtomicFormula { predicate: Predicate::Positive(relation), arguments }
    }

    /// `None` for a literal that has no predicate, such as a call of the search.
    fn from_literal(normalized: &NormalizedProgram, literal: Literal) -> Option<AtomicFormula> {
        let predicate = match literal {
            Literal::Positive(call) => Predicate::Positive(call.relation),
            Literal::Negative(call) => return Some(Self::from_negation(normalized, call)),
            Literal::NotEqual(..) => Predicate::NotEqual,
            Literal::Constraint(constraint, _) => Predicate::Constraint(constraint),
            Literal::Arithmetic(operator, ..) => Predicate::Arithmetic(operator),
            Literal::Equal(..) | Literal::Function(..) => return None,
            Literal::Search(_) | Literal::Commit(_) => return None,
        };
        Some(AtomicFormula { predicate, arguments: literal.terms().cloned().collect() })
    }

    /// Normalization gives each `!r(X, _)` its own auxiliary relation. This refers to `r` instead,
    /// so that two rules can have the same negation, unless a wildcard is repeated or in a compound.
    fn from_negation(normalized: &NormalizedProgram, call: &Call) -> AtomicFormula {
        let written = normalized.restore_negation(call.clone());
        let is_bound = |term: &Term| term.vars().all(|var| call.arguments.contains(&var.into()));
        let wildcards = written.arguments.iter().filter(|term| !is_bound(term)).cloned();
        let (call, columns) = if Term::are_distinct_vars(&wildcards.collect_vec()) {
            (&written, written.arguments.iter().positions(is_bound).collect_vec())
        } else {
            (call, (0..call.arguments.len()).collect())
        };
        let arguments = columns.iter().map(|&column| call.arguments[column].clone()).collect();
        AtomicFormula { predicate: Predicate::Negative(call.relation, columns), arguments }
    }
}

/// A rule or a lemma: the conjunction `body` implies `head`.
#[derive(Clone, Debug)]
pub struct HornClause {
    pub head: AtomicFormula,
    pub body: Vec<AtomicFormula>,
    /// One more than the greatest variable index.
    pub variable_count: usize,
    /// Whether no literal was omitted from `body`. Otherwise the clause over-approximates its rule.
    pub is_exact: bool,
}

impl HornClause {
    pub fn new(head: AtomicFormula, body: Vec<AtomicFormula>) -> HornClause {
        let variables =
            chain([&head], &body).flat_map(|formula| &formula.arguments).flat_map(Term::vars);
        let variable_count = variables.max().map_or(0, |var| var.index() + 1);
        HornClause { head, body, variable_count, is_exact: true }
    }

    /// The facts and rules of `id`, or none unless it is declared.
    pub fn encode_relation(
        normalized: &NormalizedProgram,
        id: RelationId,
    ) -> impl Iterator<Item = HornClause> {
        let relation = &normalized.program[id];
        relation.clauses.iter().filter(|_| relation.declaration().is_some()).map(move |clause| {
            let literals = Rule::from_clause(&normalized.program, clause).body.into_iter();
            let body =
                literals.filter_map(|literal| AtomicFormula::from_literal(normalized, literal));
            let head = AtomicFormula::from_row(id, clause.head.clone());
            let encoded = HornClause::new(head, body.collect());
            HornClause { is_exact: encoded.body.len() == clause.body.len(), ..encoded }
        })
    }

    /// Unifies the first premise of this lemma, whose arguments are the variables from 0 on, with the
    /// head of `rule`. Returns the other premises and the head, renamed apart from `rule`.
    pub fn resolve_first_premise(
        &self,
        rule: &HornClause,
    ) -> Option<(Vec<AtomicFormula>, AtomicFormula)> {
        let (first, guards) = self.body.split_first()?;
        let get_value = |var: Var| match rule.head.arguments.get(var.index()) {
            Some(argument) => argument.clone(),
            None => Var(var.0 + rule.variable_count as u32).into(),
        };
        let instantiate = |formula: &AtomicFormula| AtomicFormula {
            predicate: formula.predicate.clone(),
            arguments: formula.arguments.iter().map(|term| term.substitute(get_value)).collect(),
        };
        (first.predicate == rule.head.predicate)
            .then(|| (guards.iter().map(instantiate).collect(), instantiate(&self.head)))
    }
}
