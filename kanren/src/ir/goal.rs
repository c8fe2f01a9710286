//! Goals: the subgoals of a clause's body.

use crate::constraint::{Constraint, Operator};
use crate::source::Span;
use crate::term::{Term, Var};

/// A relation's index in its program. It stays valid in later versions of that program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RelationId(pub(crate) u32);

impl RelationId {
    /// The number, for indexing.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A subgoal of a clause or query. A `Vec<Goal>` is a conjunction.
///
/// Readers reject goals nested deeper than [`Goal::MAX_DEPTH`], so passes may recurse over
/// goals. They may not recurse over terms.
#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    /// The two terms are equal.
    Unify(Term, Term),
    /// The two terms never become equal.
    Disunify(Term, Term),
    /// The terms satisfy a type constraint, `absento`, a comparison or `indomaino`.
    Constraint(Constraint, Vec<Term>, Span),
    /// `left OPERATOR right = result`.
    Arithmetic(Operator, [Term; 3], Span),
    /// The relation holds.
    Call(Call),
    /// A declared relation has no such row. It is delayed until its arguments are ground, except
    /// variables that occur nowhere else in the clause, which match anything.
    Not(Call),
    /// A `fresh` block. Variables belong to the whole clause, so this only marks where classic
    /// search suspends.
    Fresh(Vec<Goal>),
    /// Any of these conjunctions holds. With none, the goal fails.
    Or(Vec<Vec<Goal>>),
    /// Committed choice: the first `(test, rest)` whose test has an answer is the only one tried.
    Commit(CommitMode, Vec<(Vec<Goal>, Vec<Goal>)>),
}

/// A relation applied to arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The callee.
    pub relation: RelationId,
    /// One term for each of its arguments.
    pub arguments: Vec<Term>,
    /// Where the call is written.
    pub span: Span,
}

/// How many of its test's answers a committed choice keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitMode {
    /// All of them: `conda`.
    SoftCut,
    /// The first: `condu` and `onceo`.
    Once,
}

impl Goal {
    /// The deepest that goals may nest.
    pub const MAX_DEPTH: usize = 200;

    /// The conjunctions directly inside this goal.
    pub fn get_conjunctions(&self) -> Vec<&Vec<Goal>> {
        match self {
            Goal::Fresh(goals) => vec![goals],
            Goal::Or(branches) => branches.iter().collect(),
            Goal::Commit(_, arms) => arms.iter().flat_map(|(test, rest)| [test, rest]).collect(),
            _ => Vec::new(),
        }
    }

    /// The terms that are direct arguments of this goal, excluding those of nested goals.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let (first, rest): (Option<&Term>, &[Term]) = match self {
            Goal::Unify(left, right) | Goal::Disunify(left, right) => {
                (Some(left), std::slice::from_ref(right))
            }
            Goal::Constraint(_, terms, _) => (None, terms),
            Goal::Arithmetic(_, terms, _) => (None, terms),
            Goal::Call(call) | Goal::Not(call) => (None, &call.arguments),
            Goal::Fresh(_) | Goal::Or(_) | Goal::Commit(..) => (None, &[]),
        };
        first.into_iter().chain(rest)
    }

    /// As [`Goal::terms`], for modification.
    pub(crate) fn terms_mut(&mut self) -> Vec<&mut Term> {
        match self {
            Goal::Unify(left, right) | Goal::Disunify(left, right) => vec![left, right],
            Goal::Constraint(_, terms, _) => terms.iter_mut().collect(),
            Goal::Arithmetic(_, terms, _) => terms.iter_mut().collect(),
            Goal::Call(call) | Goal::Not(call) => call.arguments.iter_mut().collect(),
            Goal::Fresh(_) | Goal::Or(_) | Goal::Commit(..) => Vec::new(),
        }
    }

    /// These goals and every goal inside them, in written order.
    pub fn walk(goals: &[Goal]) -> impl Iterator<Item = &Goal> {
        let mut stack: Vec<&Goal> = goals.iter().rev().collect();
        std::iter::from_fn(move || {
            let goal = stack.pop()?;
            stack.extend(goal.get_conjunctions().into_iter().flatten().rev());
            Some(goal)
        })
    }

    /// Every occurrence of a variable in these goals, in written order.
    pub fn vars(goals: &[Goal]) -> impl Iterator<Item = Var> {
        Goal::walk(goals).flat_map(Goal::terms).flat_map(Term::vars)
    }

    /// Every call in these goals, negated or not.
    pub fn calls(goals: &[Goal]) -> impl Iterator<Item = &Call> {
        Goal::walk(goals).filter_map(|goal| match goal {
            Goal::Call(call) | Goal::Not(call) => Some(call),
            _ => None,
        })
    }
}
