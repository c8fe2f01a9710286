//! Clauses, and the persistent list of them that a relation holds.

use std::iter::Map;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::Goal;
use crate::source::Span;
use crate::term::{Name, Term};

/// `head :- body`. A `defrel` is one clause whose head is its parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    /// The name that `/// name: sentence` gives it.
    pub name: Option<Name>,
    /// The sentence.
    pub doc: Option<Name>,
    /// One term for each argument.
    pub head: Vec<Term>,
    /// A conjunction, which is empty for a fact.
    pub body: Vec<Goal>,
    /// The name of each [`Var`](crate::Var), by number. Each `_` is a variable of its own.
    pub variables: Vec<Name>,
    /// Where it is written.
    pub span: Span,
}

impl Clause {
    /// Whether it is one row: a ground head with no body.
    pub(crate) fn is_fact(&self) -> bool {
        self.body.is_empty() && self.head.iter().all(Term::is_ground)
    }
}

/// A persistent list of clauses: a clone is O(1), and an append copies O(log n) nodes.
///
/// Each clause is behind a pointer, because a vector allocates chunks of 64 items and
/// most relations have a few.
#[derive(Clone, Debug, Default)]
pub struct Clauses {
    items: im::Vector<Arc<Clause>>,
    /// No clause from this index on has a body, so that a table of facts need not be searched for one.
    rules_end: usize,
}

type Shared<'a> = <&'a im::Vector<Arc<Clause>> as IntoIterator>::IntoIter;
type Iter<'a> = Map<Shared<'a>, fn(&'a Arc<Clause>) -> &'a Clause>;

impl Clauses {
    /// The number of clauses.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there is no clause.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The first clause.
    pub fn front(&self) -> Option<&Clause> {
        self.iter().next()
    }

    /// Whether any clause equals `clause`.
    pub fn contains(&self, clause: &Clause) -> bool {
        self.iter().any(|other| other == clause)
    }

    /// The clauses in order.
    pub fn iter(&self) -> Iter<'_> {
        self.items.iter().map(Arc::as_ref)
    }

    /// The clauses that have a body.
    pub fn rules(&self) -> impl Iterator<Item = &Clause> + Clone {
        self.iter().take(self.rules_end).filter(|clause| !clause.body.is_empty())
    }

    /// The clauses in order, copied on write.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Clause> {
        self.get_mut().iter_mut().map(Arc::make_mut)
    }

    /// Appends `clause`.
    pub fn push_back(&mut self, clause: Clause) {
        if !clause.body.is_empty() {
            self.rules_end = self.len() + 1;
        }
        self.items.push_back(Arc::new(clause));
    }

    /// Removes the clause at `index`.
    pub fn remove(&mut self, index: usize) {
        self.items.remove(index);
    }

    /// Keeps the clauses that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&Clause) -> bool) {
        self.items.retain(|clause| keep(clause));
    }

    /// Removes every clause.
    pub fn clear(&mut self) {
        self.items.clear();
    }

    /// The clauses, for a change that may give any of them a body.
    fn get_mut(&mut self) -> &mut im::Vector<Arc<Clause>> {
        self.rules_end = self.len();
        &mut self.items
    }

    /// Whether one list is an unchanged clone of the other. Short lists can give a false negative.
    pub(crate) fn is_clone_of(&self, other: &Clauses) -> bool {
        self.items.ptr_eq(&other.items)
    }
}

impl PartialEq for Clauses {
    fn eq(&self, other: &Clauses) -> bool {
        self.is_clone_of(other) || self.items == other.items
    }
}

impl Index<usize> for Clauses {
    type Output = Clause;

    fn index(&self, index: usize) -> &Clause {
        &self.items[index]
    }
}

impl IndexMut<usize> for Clauses {
    fn index_mut(&mut self, index: usize) -> &mut Clause {
        Arc::make_mut(&mut self.get_mut()[index])
    }
}

impl<'a> IntoIterator for &'a Clauses {
    type Item = &'a Clause;
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

impl Extend<Clause> for Clauses {
    fn extend<I: IntoIterator<Item = Clause>>(&mut self, clauses: I) {
        clauses.into_iter().for_each(|clause| self.push_back(clause));
    }
}

impl FromIterator<Clause> for Clauses {
    fn from_iter<I: IntoIterator<Item = Clause>>(clauses: I) -> Clauses {
        let mut all = Clauses::default();
        all.extend(clauses);
        all
    }
}
