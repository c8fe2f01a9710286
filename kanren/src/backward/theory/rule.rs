//! The Datalog part of a normalized [`Rule`], with its terms encoded as integers.

use indexmap::IndexSet;

use super::value::{Arg, HasWildcard, Tuple, ValueId};
use crate::constraint::{Comparison, Constraint, Operator};
use crate::fixpoint::{Literal, Rule};
use crate::ir::{Call, Clause, RelationId};
use crate::program::Program;
use crate::term::{Term, Var};

#[derive(Clone, Debug)]
pub struct TheoryRule {
    pub head: Tuple<Arg>,
    pub body: Vec<Subgoal>,
    pub variable_count: usize,
    pub approximation: Approximation,
    /// The comparisons and arithmetic, which `body` omits.
    pub integer_literals: Vec<IntegerLiteral>,
    /// The arguments of all that is omitted. They stay live even if no subgoal reads them.
    pub omitted_literal_args: Vec<Arg>,
}

/// What a [`TheoryRule`] omits from its source. Each omission lets it derive more rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Approximation {
    Exact,
    /// Integer comparisons and arithmetic.
    Arithmetic,
    /// Compound terms, searched relations or other constraints.
    Structure,
}

#[derive(Clone, Debug)]
pub enum Subgoal {
    /// A fact of an input relation, loaded or abduced.
    Abducible(Tuple<Arg>),
    Derived(Tuple<Arg>),
    Negated(Tuple<Arg>),
    Disequality([Arg; 2]),
}

#[derive(Clone, Debug)]
pub enum IntegerLiteral {
    Comparison(Comparison, [Arg; 2]),
    /// The two operands, and the result.
    Operation(Operator, [Arg; 3]),
}

impl TheoryRule {
    fn new(head: Tuple<Arg>, body: Vec<Subgoal>, variable_count: usize) -> Self {
        let (approximation, integer_literals, omitted_args) =
            (Approximation::Exact, vec![], vec![]);
        Self {
            head,
            body,
            variable_count,
            approximation,
            integer_literals,
            omitted_literal_args: omitted_args,
        }
    }

    /// `input(X0, …) :- input(X0, …)`, which lets an abducible be called like a derived relation.
    pub fn for_input(relation: RelationId, arity: usize) -> Self {
        let head = Tuple { relation, args: (0..arity).map(Arg::Variable).collect() };
        Self::new(head.clone(), vec![Subgoal::Abducible(head)], arity)
    }

    /// Encodes `clause`, a rule of `relation`, and adds its ground terms to `constants`. Unless
    /// `relation` `is_called`, the search ignores the values in the head, so it is always exact.
    pub fn encode(
        program: &Program,
        relation: RelationId,
        clause: &Clause,
        is_called: bool,
        constants: &mut IndexSet<Term>,
    ) -> Self {
        let mut encode_term = |term: &Term| match term.as_var() {
            Some(var) => Arg::Variable(var.index()),
            None if term.is_ground() => Arg::Value(ValueId::intern(term.clone(), constants)),
            None => Arg::ANY,
        };
        let head = Tuple { relation, args: clause.head.iter().map(&mut encode_term).collect() };
        let mut rule = Self::new(head, Vec::new(), clause.variables.len());
        rule.omit_compounds(clause.head.iter().filter(|_| is_called));
        for literal in Rule::from_clause(program, clause).body {
            let mut encode_call = |call: &Call| Tuple {
                relation: call.relation,
                args: call.arguments.iter().map(&mut encode_term).collect(),
            };
            rule.body.push(match literal {
                Literal::Positive(call) if program[call.relation].is_input() => {
                    Subgoal::Abducible(encode_call(call))
                }
                Literal::Positive(call) => Subgoal::Derived(encode_call(call)),
                Literal::Negative(call) => Subgoal::Negated(encode_call(call)),
                Literal::NotEqual(left, right) => {
                    Subgoal::Disequality([left, right].map(&mut encode_term))
                }
                Literal::Constraint(Constraint::Compare(comparison), [left, right]) => {
                    let args = [left, right].map(&mut encode_term);
                    rule.omit_integer_literal(IntegerLiteral::Comparison(comparison, args));
                    continue;
                }
                Literal::Arithmetic(operator, terms, _) => {
                    let args = terms.each_ref().map(&mut encode_term);
                    rule.omit_integer_literal(IntegerLiteral::Operation(operator, args));
                    continue;
                }
                Literal::Equal(..)
                | Literal::Constraint(..)
                | Literal::Function(..)
                | Literal::Search(_)
                | Literal::Commit(_) => {
                    rule.omit_opaque_literal(literal.vars());
                    continue;
                }
            });
            rule.omit_compounds(literal.terms());
        }
        rule
    }

    /// Records that each non-ground compound among `terms` was encoded as a wildcard.
    fn omit_compounds<'a>(&mut self, terms: impl Iterator<Item = &'a Term>) {
        for term in terms.filter(|term| term.as_var().is_none() && !term.is_ground()) {
            self.omit_opaque_literal(term.vars());
        }
    }

    fn omit_integer_literal(&mut self, literal: IntegerLiteral) {
        self.approximation = self.approximation.max(Approximation::Arithmetic);
        self.omitted_literal_args.extend(literal.get_args());
        self.integer_literals.push(literal);
    }

    fn omit_opaque_literal(&mut self, variables: impl Iterator<Item = Var>) {
        self.approximation = Approximation::Structure;
        self.omitted_literal_args.extend(variables.map(|var| Arg::Variable(var.index())));
    }

    /// The edges of the dependency graph: head index, callee index, and whether it is negative.
    pub fn iter_dependencies(&self) -> impl Iterator<Item = (usize, usize, bool)> {
        self.body.iter().filter_map(|subgoal| {
            let is_negated = matches!(subgoal, Subgoal::Negated(_));
            Some((self.head.relation.index(), subgoal.as_tuple()?.relation.index(), is_negated))
        })
    }

    pub fn replace_arg(&mut self, old: Arg, new: Arg) {
        let body = self.body.iter_mut().flat_map(|subgoal| match subgoal {
            Subgoal::Abducible(tuple) | Subgoal::Derived(tuple) | Subgoal::Negated(tuple) => {
                &mut tuple.args[..]
            }
            Subgoal::Disequality(sides) => sides,
        });
        let args = body.chain(&mut self.head.args).chain(&mut self.omitted_literal_args);
        args.filter(|arg| **arg == old).for_each(|arg| *arg = new);
    }
}

impl Subgoal {
    pub fn as_tuple(&self) -> Option<&Tuple<Arg>> {
        match self {
            Self::Abducible(tuple) | Self::Derived(tuple) | Self::Negated(tuple) => Some(tuple),
            Self::Disequality(_) => None,
        }
    }

    pub fn get_args(&self) -> &[Arg] {
        match self {
            Self::Abducible(tuple) | Self::Derived(tuple) | Self::Negated(tuple) => &tuple.args,
            Self::Disequality(sides) => sides,
        }
    }

    pub fn iter_variables(&self) -> impl Iterator<Item = usize> {
        self.get_args().iter().filter_map(Arg::as_variable)
    }
}

impl IntegerLiteral {
    pub fn get_args(&self) -> &[Arg] {
        match self {
            Self::Comparison(_, args) => args,
            Self::Operation(_, args) => args,
        }
    }
}
