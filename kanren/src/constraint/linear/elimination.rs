//! The exact steps of the Omega test (Pugh, 1991), in a minimum-degree order.
//!
//! An equation defines a variable with a unit coefficient, which Euclid's algorithm produces if
//! there is none. Fourier-Motzkin elimination removes a variable only if the real and dark shadows
//! coincide and have no more inequalities than they replace.
//!
//! Substitution is lazy: a row that contains a defined variable waits in a queue, shortest first,
//! so that a long row is rewritten once for many definitions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::hash::BuildHasher;
use std::mem;

use hashbrown::HashTable;
use num_bigint::BigInt;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::assignment::{Eliminated, Reduction};
use super::budget::{Budget, Failure};
use super::row::{Bounds, Exclusion, Row};
use super::system::LinearSum;
use super::terms::{self, Terms};

/// Copying longer rows would take quadratic time, so they are left to simplex, or dropped if hints.
const MAX_PROJECTED_LENGTH: usize = 12;

/// Euclid's algorithm turns one long equation into a long row for each of its steps.
const MAX_SOLVED_LENGTH: usize = 64;

#[derive(Clone, Default)]
struct VariableState {
    /// The indexes of the active rows that contain it, and of some that have since been removed.
    occurrences: SmallVec<usize, 4>,
    /// The number of active rows that contain it.
    degree: usize,
    /// The estimated number of rows, active or pending, that a definition of it would rewrite.
    weight: usize,
    /// The index in `Reduction::eliminated` of its definition.
    definition: Option<usize>,
    /// Whether its rows have changed since projection last considered it.
    is_changed: bool,
}

/// A system in the course of elimination.
pub(super) struct Eliminator<'a, 'b> {
    budget: &'a mut Budget<'b>,
    variables: Vec<VariableState>,
    /// Each row is pending, active or removed. An index is never reused for other terms.
    rows: Vec<Option<Row>>,
    /// The length and index of each row that awaits substitution.
    pending: BinaryHeap<Reverse<(usize, usize)>>,
    /// The hash of the terms, and the index, of each active row.
    active: HashTable<(u64, usize)>,
    /// The variables to consider for projection: whether each is postponed, its degree, its index.
    candidates: BinaryHeap<Reverse<(bool, usize, usize)>>,
    /// The variables whose `degree` is not yet recorded in `candidates`.
    touched: Vec<usize>,
    reduction: Reduction,
}

impl<'a, 'b> Eliminator<'a, 'b> {
    /// An empty system, over the variables `0..variable_count`.
    pub fn new(variable_count: usize, budget: &'a mut Budget<'b>) -> Self {
        Eliminator {
            budget,
            variables: vec![VariableState::default(); variable_count],
            rows: Vec::with_capacity(16),
            pending: BinaryHeap::new(),
            active: HashTable::with_capacity(14),
            candidates: BinaryHeap::new(),
            touched: Vec::new(),
            reduction: Reduction { has_hint: vec![false; variable_count], ..Reduction::default() },
        }
    }

    /// Adds the constraints of `row` on `row.terms + offset`.
    pub fn add_row(&mut self, mut row: Row, offset: &BigInt) -> Result<(), Failure> {
        self.normalize_row(&mut row, offset)?;
        row.terms.iter().for_each(|term| self.variables[term.0].weight += 1);
        self.store_row(row)
    }

    /// Prefers that `variable` does not have `value`.
    pub fn add_hint(&mut self, variable: usize, value: BigInt) -> Result<(), Failure> {
        self.budget.charge_operations(16)?;
        self.reduction.has_hint[variable] = true;
        let (terms, excluded) = (vec![(variable, BigInt::ONE)], [(value, Exclusion::Hint)].into());
        self.store_row(Row { terms, bounds: Bounds::default(), excluded })
    }

    /// Eliminates every variable that can be eliminated exactly.
    pub fn reduce(mut self) -> Result<Reduction, Failure> {
        self.budget.charge_operations(8 * self.variables.len())?;
        self.budget.charge_memory(self.variables.len() * 4 * size_of::<VariableState>())?;
        loop {
            while let Some(Reverse((_, index))) = self.pending.pop() {
                self.rewrite_row(index)?;
            }
            let Some(variable) = self.select_candidate() else { break };
            self.project_variable(variable)?;
        }
        self.reduction.core = self.rows.into_iter().flatten().collect();
        Ok(self.reduction)
    }

    fn normalize_row(&mut self, row: &mut Row, offset: &BigInt) -> Result<(), Failure> {
        let largest = row.terms.iter().map(|term| &term.1).max_by_key(|value| value.bits());
        let operation_count = 12 + 3 * row.terms.len() + 4 * row.excluded.len();
        self.budget.charge_arithmetic(operation_count, largest.unwrap_or(offset))?;
        row.normalize(offset)
    }

    /// Makes a normalized `row` pending if it is an equation, and otherwise active.
    fn store_row(&mut self, mut row: Row) -> Result<(), Failure> {
        if row.terms.is_empty() {
            return Ok(());
        }
        let hash = FxBuildHasher.hash_one(&row.terms);
        let is_parallel = |entry: &(u64, usize)| {
            self.rows[entry.1].as_ref().is_some_and(|other| other.terms == row.terms)
        };
        if let Some(&(_, index)) = self.active.find(hash, is_parallel) {
            // Only the existing row is left in the occurrence lists, unless it becomes an equation.
            let existing = self.rows[index].as_mut().expect("an active row is present");
            row.terms.iter().for_each(|term| self.touched.push(term.0));
            existing.merge(row)?;
            if existing.get_fixed_value().is_none() {
                return Ok(());
            }
            row = self.remove_row(index).expect("an active row is present");
        }
        if row.get_fixed_value().is_some() {
            return self.enqueue_row(row);
        }
        self.activate_row(row, hash)
    }

    fn activate_row(&mut self, row: Row, hash: u64) -> Result<(), Failure> {
        let index = self.rows.len();
        self.active.insert_unique(hash, (hash, index), |entry| entry.0);
        for (variable, _) in &row.terms {
            self.variables[*variable].occurrences.push(index);
            self.variables[*variable].degree += 1;
            self.touched.push(*variable);
        }
        self.push_row(row)
    }

    fn enqueue_row(&mut self, row: Row) -> Result<(), Failure> {
        self.pending.push(Reverse((row.terms.len(), self.rows.len())));
        self.push_row(row)
    }

    fn push_row(&mut self, row: Row) -> Result<(), Failure> {
        self.budget.charge_memory(row.estimate_bytes())?;
        self.rows.push(Some(row));
        Ok(())
    }

    /// Removes the active row at `index`, unless it has been removed already.
    fn remove_row(&mut self, index: usize) -> Option<Row> {
        let row = self.rows[index].take()?;
        let hash = FxBuildHasher.hash_one(&row.terms);
        if let Ok(entry) = self.active.find_entry(hash, |entry| entry.1 == index) {
            entry.remove();
        }
        for (variable, _) in &row.terms {
            self.variables[*variable].degree -= 1;
            self.touched.push(*variable);
        }
        Some(row)
    }

    /// Removes the active rows that contain `variable`.
    fn remove_occurrences(&mut self, variable: usize) -> Vec<Row> {
        let occurrences = mem::take(&mut self.variables[variable].occurrences);
        occurrences.into_iter().filter_map(|index| self.remove_row(index)).collect()
    }

    /// Applies all definitions to the pending row at `index`, and solves it if it is an equation.
    fn rewrite_row(&mut self, index: usize) -> Result<(), Failure> {
        let mut row = self.rows[index].take().expect("a pending row is present");
        self.budget.release_memory(terms::estimate_bytes(&row.terms));
        let previous_length = row.terms.len();
        self.substitute_definitions(&mut row)?;
        match row.get_fixed_value() {
            _ if row.terms.is_empty() => Ok(()),
            None if row.terms.len() > MAX_PROJECTED_LENGTH && row.is_hint() => Ok(()),
            None => self.store_row(row),
            Some(_) if row.terms.len() > previous_length => self.enqueue_row(row),
            // The last equation has passed the gcd test, and is easier for simplex as one row.
            Some(_)
                if row.terms.len() > MAX_SOLVED_LENGTH
                    && self.pending.is_empty()
                    && !row.terms.iter().any(|term| terms::is_unit(&term.1)) =>
            {
                let hash = FxBuildHasher.hash_one(&row.terms);
                self.activate_row(row, hash)
            }
            Some(value) => self.solve_equation(value.clone(), row.terms),
        }
    }

    fn substitute_definitions(&mut self, row: &mut Row) -> Result<(), Failure> {
        // A definition contains only variables that are defined later, so each is expanded once.
        let mut factors = BTreeMap::<usize, BigInt>::new();
        let mut offset = BigInt::ZERO;
        let mut expanded_count = 0;
        loop {
            let is_defined = |term: &mut (usize, _)| self.variables[term.0].definition.is_some();
            for (variable, coefficient) in row.terms.extract_if(expanded_count.., is_defined) {
                let definition = self.variables[variable].definition.unwrap_or_default();
                *factors.entry(definition).or_default() += coefficient;
            }
            expanded_count = row.terms.len();
            let Some((definition, factor)) = factors.pop_first() else { break };
            if let (_, Eliminated::Defined(sum)) = &self.reduction.eliminated[definition] {
                self.budget.charge_arithmetic(4 + 2 * sum.terms.len(), &factor)?;
                row.terms.extend(sum.terms.iter().map(|term| (term.0, &term.1 * &factor)));
                offset += &sum.constant * factor;
            }
        }
        self.normalize_row(row, &offset)
    }

    /// Defines one variable of the equation `terms == value`, whose coefficients are coprime.
    fn solve_equation(&mut self, mut value: BigInt, mut terms: Terms) -> Result<(), Failure> {
        loop {
            let position = (0..terms.len())
                .min_by_key(|&at| (terms[at].1.magnitude(), self.variables[terms[at].0].weight))
                .expect("an equation has a term");
            let (variable, divisor) = terms.remove(position);
            self.budget.charge_arithmetic(4 + 4 * terms.len(), &divisor)?;
            let extract_quotient = |dividend: &mut BigInt| {
                let quotient = terms::divide_rounding(dividend, &divisor);
                *dividend -= &quotient * &divisor;
                quotient
            };
            let quotients = terms.iter_mut().map(|term| (term.0, -extract_quotient(&mut term.1)));
            let mut definition = LinearSum {
                terms: quotients.filter(|term| term.1 != BigInt::ZERO).collect(),
                constant: extract_quotient(&mut value),
            };
            if terms::is_unit(&divisor) {
                return self.define_variable(variable, definition);
            }
            // A unimodular change of variable, which leaves the remainders in the equation.
            definition.terms.push((self.variables.len(), BigInt::ONE));
            terms.retain(|term| term.1 != BigInt::ZERO);
            terms.push((self.variables.len(), divisor));
            self.variables.push(VariableState::default());
            self.reduction.has_hint.push(false);
            self.define_variable(variable, definition)?;
        }
    }

    fn define_variable(&mut self, variable: usize, definition: LinearSum) -> Result<(), Failure> {
        let added_weight = self.variables[variable].weight.saturating_sub(1);
        for term in &definition.terms {
            let weight = &mut self.variables[term.0].weight;
            *weight = weight.saturating_add(added_weight);
            self.reduction.has_hint[term.0] |= self.reduction.has_hint[variable];
        }
        self.budget.charge_memory(terms::estimate_bytes(&definition.terms))?;
        self.variables[variable].definition = Some(self.reduction.eliminated.len());
        self.reduction.eliminated.push((variable, Eliminated::Defined(definition)));
        self.remove_occurrences(variable).into_iter().try_for_each(|row| self.enqueue_row(row))
    }

    /// The changed variable of least degree.
    fn select_candidate(&mut self) -> Option<usize> {
        self.touched.sort_unstable();
        self.touched.dedup();
        for variable in self.touched.drain(..) {
            let state = &mut self.variables[variable];
            state.is_changed = state.degree > 0;
            if state.is_changed {
                // A variable that is eliminated later is assigned earlier, and has more choice.
                let is_postponed =
                    self.reduction.has_hint[variable] || state.degree > MAX_PROJECTED_LENGTH;
                self.candidates.push(Reverse((is_postponed, state.degree, variable)));
            }
        }
        loop {
            let Reverse((_, degree, variable)) = self.candidates.pop()?;
            let state = &mut self.variables[variable];
            if state.degree == degree && mem::take(&mut state.is_changed) {
                return Some(variable);
            }
        }
    }

    /// Eliminates `variable` from its inequalities, if that is exact and adds none.
    fn project_variable(&mut self, variable: usize) -> Result<(), Failure> {
        let occurrences = &mut self.variables[variable].occurrences;
        self.budget.charge_operations(8 + 2 * occurrences.len())?;
        occurrences.retain(|index| self.rows[*index].is_some());
        let rows = occurrences.iter().filter_map(|index| self.rows[*index].as_ref());
        let Some(shadow) = compute_shadow(variable, rows) else { return Ok(()) };
        let rows = self.remove_occurrences(variable);
        self.reduction.eliminated.push((variable, Eliminated::Projected(rows)));
        for mut row in shadow {
            self.normalize_row(&mut row, &BigInt::ZERO)?;
            self.store_row(row)?;
        }
        Ok(())
    }
}

/// The constraints that `rows` imply without `variable`, if they are equivalent and no more numerous.
fn compute_shadow<'a>(variable: usize, rows: impl Iterator<Item = &'a Row>) -> Option<Vec<Row>> {
    // The lower and the upper bounds on `variable`, each as a row, a coefficient and a bound.
    let mut sides: [SmallVec<(&Row, &BigInt, &BigInt), 4>; 2] = Default::default();
    for row in rows {
        if row.terms.len() > MAX_PROJECTED_LENGTH {
            return None;
        }
        let coefficient = terms::get_coefficient(&row.terms, variable)?;
        for is_upper in [false, true] {
            let bound = row.bounds.get(is_upper != terms::is_negative(coefficient));
            sides[usize::from(is_upper)].extend(bound.map(|bound| (row, coefficient, bound)));
        }
    }
    let [lower_bounds, upper_bounds] = &sides;
    let mut shadow = Vec::new();
    for &(lower_row, lower_coefficient, lower) in lower_bounds {
        for &(upper_row, upper_coefficient, upper) in upper_bounds {
            if std::ptr::eq(lower_row, upper_row) {
                // The bounds admit every residue of the other terms if they are this far apart.
                if (upper - lower).magnitude() + 1u32 < *lower_coefficient.magnitude() {
                    return None;
                }
                continue;
            }
            let is_exact = terms::is_unit(lower_coefficient) || terms::is_unit(upper_coefficient);
            if !is_exact || shadow.len() == lower_bounds.len() + upper_bounds.len() {
                return None;
            }
            let terms = terms::subtract_multiples(
                upper_coefficient,
                &lower_row.terms,
                lower_coefficient,
                &upper_row.terms,
            );
            let bound = Some(upper_coefficient * lower - lower_coefficient * upper);
            let bounds = match lower_coefficient.sign() == upper_coefficient.sign() {
                true => Bounds { lower: bound, upper: None },
                false => Bounds { lower: None, upper: bound },
            };
            shadow.push(Row::new(terms, bounds));
        }
    }
    Some(shadow)
}
