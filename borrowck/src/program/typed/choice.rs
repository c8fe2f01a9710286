//! Finite-domain variables in the one-hot encoding, and the facts that depend on them.

use std::hash::Hash;

use indexmap::IndexMap;
use itertools::Itertools;
use kanren::backward::circuit::{Circuit, Formula, Grounder, InputRow, Literal};
use kanren::ir::RelationId;
use kanren::{Limits, Result};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::typed::{FactSink, FactValue};

/// A literal for each value, of which exactly one holds.
pub(super) struct Choice<T> {
    options: IndexMap<T, Literal, FxBuildHasher>,
    false_literal: Literal,
}

impl<T: Clone + Eq + Hash> Choice<T> {
    pub fn new(formula: &mut Formula, values: impl IntoIterator<Item = T>) -> Choice<T> {
        let mut options: IndexMap<_, _, _> =
            values.into_iter().map(|value| (value, formula.get_true())).collect();
        if options.len() > 1 {
            options.values_mut().for_each(|literal| *literal = formula.add_variable());
        }
        let literals = options.values().copied().collect_vec();
        formula.add_at_most_one(&literals);
        formula.add_clause(literals);
        Choice { options, false_literal: !formula.get_true() }
    }

    /// The literal under which this is `value`.
    pub fn is(&self, value: T) -> Literal {
        self.options.get(&value).copied().unwrap_or(self.false_literal)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&T, Literal)> {
        self.options.iter().map(|(value, &literal)| (value, literal))
    }

    /// The choice of `get_key` of this one's value.
    pub fn project<K: Eq + Hash>(
        &self,
        formula: &mut Formula,
        get_key: impl Fn(&T) -> K,
    ) -> Choice<K> {
        let mut groups: IndexMap<K, Vec<Literal>, FxBuildHasher> = IndexMap::default();
        self.iter()
            .for_each(|(value, literal)| groups.entry(get_key(value)).or_default().push(literal));
        let options =
            groups.into_iter().map(|(key, literals)| (key, formula.define_or(&literals))).collect();
        Choice { options, false_literal: self.false_literal }
    }

    /// A literal under which the value satisfies `predicate`.
    pub fn test(&self, formula: &mut Formula, predicate: impl Fn(&T) -> bool) -> Literal {
        formula.define_or(
            &self
                .iter()
                .filter(|(value, _)| predicate(value))
                .map(|(_, literal)| literal)
                .collect_vec(),
        )
    }

    /// Under `condition`, requires `other` to have the same value.
    pub fn equate(&self, formula: &mut Formula, condition: Literal, other: &Choice<T>) {
        for (first, second) in [(self, other), (other, self)] {
            first.iter().for_each(|(value, literal)| {
                formula.add_implication([condition, literal], [second.is(value.clone())])
            });
        }
    }

    /// The value in the model of `formula`, and its literal.
    pub fn read(&self, formula: &Formula) -> (T, Literal) {
        let (value, literal) =
            self.iter().find(|&(_, literal)| formula.is_true(literal)).expect("one holds");
        (value.clone(), literal)
    }
}

type Fact = (&'static str, Vec<FactValue>);

/// The facts of all functions of one size.
pub(super) struct FactConditions {
    true_literal: Literal,
    certain: Vec<Fact>,
    /// Each holds exactly if one of its literals does.
    possible: IndexMap<Fact, Vec<Literal>, FxBuildHasher>,
}

impl FactConditions {
    pub fn new(formula: &Formula) -> FactConditions {
        FactConditions {
            true_literal: formula.get_true(),
            certain: Vec::new(),
            possible: IndexMap::default(),
        }
    }

    pub fn add_certain(&mut self, emit: impl FnOnce(FactSink)) {
        emit(&mut |name, row| self.certain.push((name, row.to_vec())));
    }

    pub fn add_possible(&mut self, condition: Literal, emit: impl FnOnce(FactSink)) {
        if condition == self.true_literal {
            self.add_certain(emit);
        } else if condition != !self.true_literal {
            emit(&mut |name, row| {
                self.possible.entry((name, row.to_vec())).or_default().push(condition)
            });
        }
    }

    /// Grounds the rules of `grounder` over these facts, whose relations are `inputs`. Also returns the
    /// literal of each input of that circuit.
    pub fn build_circuit(
        &self,
        grounder: &Grounder,
        inputs: &FxHashMap<&'static str, RelationId>,
        formula: &mut Formula,
        limits: &Limits,
    ) -> Result<(Circuit, Vec<Literal>)> {
        let to_row = |(name, row): &Fact| -> InputRow {
            (inputs[name], row.iter().map(FactValue::to_term).collect())
        };
        let (certain, possible) =
            (self.certain.iter().map(to_row), self.possible.keys().map(to_row));
        let limits = Limits { steps: None, ..limits.clone() };
        let circuit =
            grounder.build_circuit(&certain.collect_vec(), &possible.collect_vec(), &limits)?;
        let conditions = self.possible.values().enumerate().map(|(index, literals)| {
            formula.define_or(if circuit.reads_input(index) { literals } else { &[] })
        });
        let literals = conditions.collect();
        Ok((circuit, literals))
    }

    /// Adds the facts that `emit` gives for each value of `choice`.
    pub fn add_choice<T: Clone + Eq + Hash>(
        &mut self,
        choice: &Choice<T>,
        emit: impl Fn(&T, FactSink),
    ) {
        choice
            .iter()
            .for_each(|(value, literal)| self.add_possible(literal, |sink| emit(value, sink)));
    }
}
