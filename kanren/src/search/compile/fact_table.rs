//! Converts a long disjunction of ground equations, as Scheme programs write facts, to a table.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::ir::Goal;
use crate::store::{CellBuilder, ConstantPool, FactTable, Word};
use crate::term::{Term, Var};

/// A table over more variables would be sparse.
const MAX_COLUMNS: usize = 32;

/// The variable of each column, and one row for each of `branches`.
pub(super) fn build_fact_table(
    branches: &[Vec<Goal>],
    constants: &mut ConstantPool,
) -> Option<(Vec<Var>, FactTable)> {
    if branches.len() < FactTable::MIN_ROWS {
        return None;
    }
    let columns = branches.iter().flatten().map(|goal| Some(as_ground_binding(goal)?.0));
    let mut columns: IndexSet<Var, FxBuildHasher> = columns.collect::<Option<_>>()?;
    if !(1..=MAX_COLUMNS).contains(&columns.len()) {
        return None;
    }
    columns.sort_unstable();
    let mut values = vec![Word::UNBOUND; branches.len() * columns.len()];
    for (goals, row) in branches.iter().zip(values.chunks_mut(columns.len())) {
        for (variable, term) in goals.iter().filter_map(as_ground_binding) {
            let value = &mut row[columns.get_index_of(&variable)?];
            if std::mem::replace(value, constants.build_term(term.as_ref())) != Word::UNBOUND {
                return None;
            }
        }
    }
    let table = FactTable::new(branches.len(), columns.len(), values);
    Some((columns.into_iter().collect(), table))
}

fn as_ground_binding(goal: &Goal) -> Option<(Var, &Term)> {
    let Goal::Unify(left, right) = goal else { return None };
    let binding = left.as_var().zip(Some(right)).or(right.as_var().zip(Some(left)));
    binding.filter(|(_, term)| term.is_ground())
}
