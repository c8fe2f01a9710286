//! Cardinality estimation, as in a query optimizer: the share of calls that a clause head or a
//! test accepts, and the number of rows that a look-up returns.
//!
//! The constants make complementary tests add up to 1, so that a case split is deterministic.

use itertools::Itertools;

use super::equations::HeadPattern;
use super::mode::{Mode, VariableSet, contains};
use crate::constraint::{Comparison, Constraint, IntegerRelation};
use crate::search::code::{CompiledQuery, DelayedGoal};
use crate::search::compile::formula::Primitive;
use crate::store::{FactTable, Word, compute_index_key};

const EQUAL: f64 = 0.25;
const LESS: f64 = (1.0 - EQUAL) / 2.0;
/// A cell is this many times as likely as an atom, since most of a list is not its end.
const CELL_WEIGHT: f64 = 5.0;
/// The share of a cell that no other clause competes for.
const SOLE_CELL: f64 = 0.9;
/// The statistics of a table come from this many of its rows.
const SAMPLE_SIZE: usize = 256;

/// The share of the ground instances of `test` that hold.
pub(super) fn get_selectivity(code: &CompiledQuery, test: &Primitive) -> f64 {
    match test {
        Primitive::Unify(_) | Primitive::Constraint(Constraint::Type(_), _) => EQUAL,
        Primitive::Disunify(_) | Primitive::Constraint(..) => 1.0 - EQUAL,
        Primitive::Fail => 0.0,
        Primitive::Delayed(id, _) => match &code.delayed_goals[*id as usize] {
            DelayedGoal::Integer(formula, _) => match formula.relation {
                IntegerRelation::Equal => EQUAL,
                IntegerRelation::NotEqual => 1.0 - EQUAL,
                IntegerRelation::Compare(Comparison::Less) => LESS,
                IntegerRelation::Compare(Comparison::LessOrEqual) => 1.0 - LESS,
            },
            DelayedGoal::Not(..) | DelayedGoal::Function(..) => 0.5,
        },
    }
}

/// What is known of one clause, after the positions so far.
#[derive(Clone, Copy)]
struct HeadMatch {
    probability: f64,
    /// Clauses are in one group while they have had the same constructors.
    group: usize,
    bound_variables: VariableSet,
}

/// For each head, the probability that it unifies with a call in `mode`. At each bound position,
/// the constructors within a group of clauses share the probability 1.
pub(super) fn estimate_head_matches(heads: &[&[HeadPattern]], mode: Mode) -> Vec<f64> {
    let initial = HeadMatch { probability: 1.0, group: 0, bound_variables: 0 };
    let mut matches = vec![initial; heads.len()];
    let arity = heads.first().map_or(0, |head| head.len());
    for index in (0..arity).filter(|&index| contains(mode.closed, index)) {
        let patterns = heads.iter().map(|head| &head[index]).enumerate().collect();
        match_position(&mut matches, patterns, contains(mode.ground, index), true);
    }
    matches.iter().map(|head| head.probability).collect()
}

/// `patterns` has the pattern at one position, for each clause that has that position.
fn match_position(
    matches: &mut [HeadMatch],
    mut patterns: Vec<(usize, &HeadPattern)>,
    is_ground: bool,
    is_root: bool,
) {
    let get_constructor = |pattern: &HeadPattern| match pattern {
        HeadPattern::Variable(_) => None,
        HeadPattern::Constant(word) => Some(*word),
        HeadPattern::Cell(_) => Some(Word::UNBOUND),
    };
    let get_weight = |pattern: &HeadPattern| match pattern {
        HeadPattern::Variable(_) => 0.0,
        HeadPattern::Constant(_) => 1.0,
        HeadPattern::Cell(_) => CELL_WEIGHT,
    };
    patterns.sort_by_key(|&(clause, pattern)| (matches[clause].group, get_constructor(pattern)));
    let groups = patterns.chunk_by(|left, right| matches[left.0].group == matches[right.0].group);
    for group in groups.collect_vec() {
        let cases =
            group.chunk_by(|left, right| get_constructor(left.1) == get_constructor(right.1));
        let total: f64 = cases.clone().map(|case| get_weight(case[0].1)).sum();
        let has_variable = get_constructor(group[0].1).is_none();
        for (case, &(clause, pattern)) in
            cases.flat_map(|case| case.iter().map(move |entry| (case, entry)))
        {
            let head = &mut matches[clause];
            head.group = case[0].0;
            head.probability *= match *pattern {
                HeadPattern::Variable(variable) => {
                    let is_repeated = head.bound_variables & variable != 0;
                    head.bound_variables |= variable;
                    if is_repeated { EQUAL } else { 1.0 }
                }
                _ if total > get_weight(pattern) => get_weight(pattern) / total,
                _ if !has_variable && !is_root => 1.0,
                HeadPattern::Constant(_) => EQUAL,
                HeadPattern::Cell(_) => SOLE_CELL,
            };
        }
    }
    for child in usize::from(!is_ground)..2 {
        let children = patterns.iter().filter_map(|&(clause, pattern)| match pattern {
            HeadPattern::Cell(children) => Some((clause, &children[child])),
            _ => None,
        });
        let children = children.collect_vec();
        if !children.is_empty() {
            match_position(matches, children, is_ground, false);
        }
    }
}

/// The rows of `table` that match `constants` and other values in the `ground` columns. The chance
/// that two rows agree on those columns is estimated from a sample. `words` has the table's cells.
pub(super) fn estimate_row_count(
    table: &FactTable,
    words: &[Word],
    constants: &[(usize, Word)],
    ground: u64,
) -> f64 {
    let row_count = table.row_count();
    let sample_size = row_count.min(SAMPLE_SIZE);
    if sample_size < 2 {
        return row_count as f64;
    }
    // A regular stride would miss the runs of equal values in a sorted table.
    let mut rng = fastrand::Rng::with_seed(0);
    let draw = |index| if row_count > SAMPLE_SIZE { rng.usize(..row_count) } else { index };
    let sample = (0..sample_size).map(draw).sorted_unstable().dedup();
    let sample = sample.map(|index| table.get_row(index)).collect_vec();
    let get_key = |value| compute_index_key(words, value, |word| word);
    let is_match = |row: &&&[Word]| {
        constants.iter().all(|&(column, constant)| {
            get_key(row[column]).is_none_or(|key| Some(key) == get_key(constant))
        })
    };
    let (sample_size, row_count) = (sample.len() as f64, row_count as f64);
    let matching_count = sample.iter().filter(is_match).count() as f64 * row_count / sample_size;
    let is_key = |column: &usize| {
        contains(ground, *column) && constants.iter().all(|(other, _)| other != column)
    };
    let columns = (0..sample[0].len()).filter(is_key).collect_vec();
    let keys =
        sample.iter().map(|row| columns.iter().map(|&column| get_key(row[column])).collect_vec());
    let counts = keys.sorted_unstable().dedup_with_count();
    let equal_pairs: usize = counts.map(|(count, _)| count * (count - 1)).sum();
    let agreement = equal_pairs as f64 / (sample_size * (sample_size - 1.0)).max(1.0);
    matching_count.max(1.0) * (1.0 + (row_count - 1.0) * agreement) / row_count
}
