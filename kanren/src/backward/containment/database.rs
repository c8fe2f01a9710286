//! Naive forward chaining over a canonical database.
//!
//! The bottom-up evaluator does not fit here: it would conclude that two frozen variables differ,
//! and that an absent row is false.

use indexmap::IndexSet;
use itertools::iproduct;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::horn::{AtomicFormula, HornClause, Predicate};
use crate::error::Result;
use crate::limits::Limits;
use crate::term::Term;

/// The value of each variable of a clause, by index.
type Bindings<'a> = Vec<Option<&'a Term>>;

/// Formulas that are known to hold. A variable in one is frozen: it is a fixed, unknown value.
#[derive(Default)]
pub struct CanonicalDatabase(FxHashMap<Predicate, IndexSet<Vec<Term>, FxBuildHasher>>);

impl CanonicalDatabase {
    pub fn new(facts: Vec<AtomicFormula>) -> CanonicalDatabase {
        let mut database = CanonicalDatabase::default();
        for AtomicFormula { predicate, arguments } in facts {
            if predicate == Predicate::NotEqual {
                database.insert_row(&predicate, arguments.iter().rev().cloned().collect());
            }
            database.insert_row(&predicate, arguments);
        }
        database
    }

    pub fn contains(&self, formula: &AtomicFormula) -> bool {
        self.0.get(&formula.predicate).is_some_and(|rows| rows.contains(&formula.arguments))
    }

    /// Applies `clauses` until they derive no new row. A join that needs more than `remaining_work`
    /// comparisons derives none, which can lose a proof but cannot give a wrong one.
    pub fn saturate<'a>(
        &mut self,
        clauses: impl Iterator<Item = &'a HornClause> + Clone,
        remaining_work: &mut usize,
        limits: &Limits,
    ) -> Result<()> {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) && *remaining_work > 0 {
            limits.poll()?;
            for clause in clauses.clone() {
                for row in self.derive_rows(clause, remaining_work).into_iter().flatten() {
                    has_changed |= self.insert_row(&clause.head.predicate, row);
                }
            }
        }
        Ok(())
    }

    fn insert_row(&mut self, predicate: &Predicate, row: Vec<Term>) -> bool {
        self.0.entry(predicate.clone()).or_default().insert(row)
    }

    fn derive_rows(
        &self,
        clause: &HornClause,
        remaining_work: &mut usize,
    ) -> Option<Vec<Vec<Term>>> {
        clause.body.iter().all(|formula| self.0.contains_key(&formula.predicate)).then_some(())?;
        let mut solutions = vec![vec![None; clause.variable_count]];
        for AtomicFormula { predicate, arguments } in &clause.body {
            let rows = &self.0[predicate];
            *remaining_work = remaining_work.saturating_sub(solutions.len() * rows.len());
            (*remaining_work > 0).then_some(())?;
            solutions = iproduct!(&solutions, rows)
                .filter_map(|(bindings, row)| match_row(arguments, row, bindings.clone()))
                .collect();
        }
        let build_head = |bindings: &Bindings| {
            clause.head.arguments.iter().map(|term| get_value(term, bindings).cloned()).collect()
        };
        Some(solutions.iter().filter_map(build_head).collect())
    }
}

/// Extends `bindings` so that `patterns` equal `row`.
fn match_row<'a>(
    patterns: &'a [Term],
    row: &'a [Term],
    mut bindings: Bindings<'a>,
) -> Option<Bindings<'a>> {
    for (pattern, value) in patterns.iter().zip(row) {
        if let Some(var) = pattern.as_var() {
            bindings[var.index()].get_or_insert(value);
        }
        (get_value(pattern, &bindings)? == value).then_some(())?;
    }
    Some(bindings)
}

/// `None` for an unbound variable, and for a compound with variables, so that no new term is built.
fn get_value<'a>(pattern: &'a Term, bindings: &Bindings<'a>) -> Option<&'a Term> {
    match pattern.as_var() {
        Some(var) => bindings[var.index()],
        None => pattern.is_ground().then_some(pattern),
    }
}
