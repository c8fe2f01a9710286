//! A fact set decoded to terms, as users see it.

use std::fmt;

use itertools::Itertools;

use super::fact_set::FactSet;
use super::model::ModelEvaluator;
use super::theory::{AbductiveTheory, GroundFact};
use crate::answer::Answer;
use crate::error::{Diagnostic, Result};
use crate::facts::Facts;
use crate::limits::Limits;
use crate::term::{Name, Term};

/// A set of input facts, with the goal rows that it derives.
///
/// It displays as `.kr` facts: on one line, or with `{:#}` one per line.
#[derive(Clone, PartialEq, Eq)]
pub struct Witness {
    facts: Facts,
    rows: Vec<Vec<Term>>,
    pub(super) set: FactSet,
}

impl ModelEvaluator {
    pub(super) fn build_witness(&mut self, set: FactSet, limits: &Limits) -> Result<Witness> {
        let rows = self.build_set_model(&set, limits).collect_goal_rows()?;
        Ok(self.decode_witness(set, rows))
    }

    pub(super) fn decode_witness(&mut self, set: FactSet, rows: Vec<Vec<Term>>) -> Witness {
        let (mut facts, theory) = (Facts::new(), &self.theory);
        theory.loaded.keys().for_each(|&input| facts.declare(theory.program[input].name.clone()));
        for fact in set.iter() {
            let decode =
                |&value| set.get_integer(value).map_or_else(|| self.get_term(value), Term::from);
            let row = fact.args.iter().map(decode).collect();
            facts.insert(self.theory.program[fact.relation].name.clone(), row);
        }
        Witness { facts, rows, set }
    }
}

impl Witness {
    /// The facts, without those that were [given](super::Question::given). Every input that the
    /// goal reaches is present, possibly as an empty relation.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// The facts of the input `relation`, as arrays that a pattern can destructure.
    ///
    /// # Errors
    /// Fails if `relation` is not an input, or if its rows do not have `N` columns.
    pub fn tuples<const N: usize>(&self, relation: &str) -> Result<Vec<[Term; N]>> {
        let names = || self.facts.iter().map(|(name, _)| name.as_str());
        if !names().contains(relation) {
            let inputs = names().join(", ");
            let message = format!("there is no `{relation}`: the inputs are {inputs}");
            return Err(Diagnostic::new(message).into());
        }
        let to_array = |row: &Vec<Term>| {
            let message = || format!("`{relation}` has {} columns, not {N}", row.len());
            row.as_array().cloned().ok_or_else(|| Diagnostic::new(message()).into())
        };
        self.facts.rows(relation).iter().map(to_array).collect()
    }

    /// The number of facts.
    pub fn size(&self) -> usize {
        self.facts.len()
    }

    /// The goal's rows, sorted.
    pub fn rows(&self) -> &[Vec<Term>] {
        &self.rows
    }

    /// The goal's rows as the answers of a [query](super::Question::query).
    pub fn answers(&self) -> impl Iterator<Item = Answer> {
        self.rows.iter().map(|row| Answer { values: row.clone(), constraints: Vec::new() })
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.facts.iter().flat_map(|(name, rows)| std::iter::repeat(name).zip(rows));
        let separator = if f.alternate() { "\n" } else { " " };
        let facts = rows.format_with(separator, |(name, row), write| {
            write(&format_args!("{name}({}).", row.iter().format(", ")))
        });
        write!(f, "{facts}")
    }
}

/// The same as `Display`, so that a failing property test prints readable facts.
impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One row of a named relation. It displays as a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedFact {
    /// The relation's name.
    pub relation: Name,
    /// One value for each column.
    pub values: Vec<Term>,
}

impl NamedFact {
    pub(super) fn new(fact: &GroundFact, theory: &AbductiveTheory) -> Self {
        let values = fact.args.iter().map(|&value| theory.universe.decode_value(value)).collect();
        Self { relation: theory.program[fact.relation].name.clone(), values }
    }

    /// As [`NamedFact::new`], with the valuation of `set`.
    pub(super) fn from_member(fact: &GroundFact, set: &FactSet, theory: &AbductiveTheory) -> Self {
        let mut named = Self::new(fact, theory);
        for (term, &value) in named.values.iter_mut().zip(&fact.args) {
            if let Some(integer) = set.get_integer(value) {
                *term = integer.into();
            }
        }
        named
    }
}

impl fmt::Display for NamedFact {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}({})", self.relation, self.values.iter().format(", "))
    }
}
