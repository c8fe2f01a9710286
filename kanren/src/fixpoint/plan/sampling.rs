//! Cardinality estimation from a random sample of each table that a rule reads.
//!
//! The selectivity of a join is the fraction of pairs, one row from each sample, that agree. That
//! reflects skew and disjoint domains, and by the birthday bound needs only about √n rows of n.
//! Different joins and filters are taken to be independent.

use std::hash::BuildHasher;
use std::rc::Rc;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::join::Slot;
use super::lower::{LoweredLiteral, LoweredRule, Predicate};
use crate::facts::TermId;
use crate::fixpoint::builtin::Builtin;
use crate::fixpoint::store::{Delta, RowBuffer, Table, TableStore, bitset};

/// A table of `n` rows has a sample of this many times √n.
const SAMPLE_FACTOR: u64 = 6;
/// If fewer sampled rows match a literal's constants, its joins are estimated from all of them.
const MIN_MATCHING_ROWS: usize = 8;
/// The selectivity of a test on computed values.
const DEFAULT_SELECTIVITY: f64 = 0.5;

/// The index of a positive literal, or the length of the body for the delta.
pub type SampleId = usize;
pub type SlotList = SmallVec<Slot, 4>;

/// The sample of one positive literal.
#[derive(Default)]
pub struct LiteralSample<'a> {
    slots: &'a [Slot],
    rows: Vec<RowBuffer>,
    /// The estimated number of keys that have the literal's constants.
    pub key_count: f64,
    /// The estimated number of rows that match the literal alone.
    pub row_count: f64,
}

pub struct RuleSample<'a> {
    rule: &'a LoweredRule,
    pub store: &'a TableStore,
    /// For each register, its value if it is a constant.
    constants: Vec<Option<TermId>>,
    pub literals: Vec<LiteralSample<'a>>,
    /// The hash of some variables in each row of a sample, sorted.
    projections: FxHashMap<(SampleId, SlotList), Rc<[u64]>>,
    join_selectivities: FxHashMap<([SampleId; 2], SlotList), f64>,
    /// By literal, and the sample that gives most of its variables.
    filter_selectivities: FxHashMap<(usize, Option<SampleId>), f64>,
}

/// A match count of 0 only shows that matches are rare.
fn estimate_fraction(match_count: usize, total_count: usize) -> f64 {
    (match_count as f64).max(0.5) / total_count.max(1) as f64
}

/// Random rows of `table`, or of its `delta`, and the numbers of keys and rows to choose from.
fn draw_rows(table: &Table, delta: Option<&Delta>, rng: &mut Rng) -> (Vec<RowBuffer>, u32, u64) {
    let key_count = delta.map_or(table.keys.len(), |delta| delta.keys.len() as u32);
    let get_members = |position| delta.map_or(&table.sets, |delta| &delta.sets).get(position);
    let row_count = match (delta, table.shape.bitset_column) {
        (None, _) => table.count_rows(),
        (Some(_), None) => key_count.into(),
        (Some(_), Some(_)) => (0..key_count).map(get_members).map(bitset::count_members).sum(),
    };
    let size = row_count.min(SAMPLE_FACTOR * row_count.isqrt()) as u32;
    let mut positions = (0..size)
        .map(|index| if size >= key_count { index % key_count } else { rng.u32(..key_count) })
        .collect_vec();
    rng.shuffle(&mut positions);
    let rows = positions.into_iter().map(|position| {
        let key = delta.map_or(position, |delta| delta.keys[position as usize]);
        let mut row = RowBuffer::from(table.keys.get_row(key));
        if let Some(column) = table.shape.bitset_column {
            row.insert(column, bitset::choose_member(get_members(position), rng));
        }
        row
    });
    (rows.collect(), key_count, row_count)
}

impl<'a> RuleSample<'a> {
    /// Samples the tables of `rule`, and the `delta` of the literal at the given index. `values` are
    /// the registers of a join of `rule`.
    pub fn new(
        rule: &'a LoweredRule,
        store: &'a TableStore,
        delta: Option<(usize, &Delta)>,
        values: &[TermId],
    ) -> RuleSample<'a> {
        let mut constants = vec![None; rule.slot_count];
        rule.constants.iter().for_each(|&(slot, _)| constants[slot] = Some(values[slot]));
        let (literals, projections, join_selectivities, filter_selectivities) = Default::default();
        let mut sample = RuleSample {
            rule,
            store,
            constants,
            literals,
            projections,
            join_selectivities,
            filter_selectivities,
        };
        let rng = &mut Rng::with_seed(0);
        let sources = rule.body.iter().map(|literal| (literal, None));
        let sources = sources.chain(delta.map(|(index, delta)| (&rule.body[index], Some(delta))));
        let literals = sources.map(|(literal, delta)| sample.sample_literal(literal, delta, rng));
        sample.literals = literals.collect();
        sample
    }

    fn sample_literal(
        &self,
        LoweredLiteral { predicate, slots, .. }: &'a LoweredLiteral,
        delta: Option<&Delta>,
        rng: &mut Rng,
    ) -> LiteralSample<'a> {
        let &Predicate::Positive(table) = predicate else { return LiteralSample::default() };
        let table = &self.store.tables[table];
        let (mut rows, key_count, row_count) = draw_rows(table, delta, rng);
        let firsts = slots.iter().filter_map(|slot| slots.iter().position(|other| other == slot));
        let columns = firsts.enumerate().collect_vec();
        let is_match = |row: &RowBuffer, &(column, first): &(usize, usize)| {
            row[column] == self.constants[slots[column]].unwrap_or(row[first])
        };
        let matches_key = |row: &&RowBuffer| {
            table.shape.iter_key(&columns).all(|columns| is_match(row, &columns))
        };
        let matches_row = |row: &RowBuffer| columns.iter().all(|columns| is_match(row, columns));
        let key_fraction = estimate_fraction(rows.iter().filter(matches_key).count(), rows.len());
        let match_count = rows.iter().filter(|row| matches_row(row)).count();
        let row_fraction = estimate_fraction(match_count, rows.len());
        if match_count >= MIN_MATCHING_ROWS || rows.len() as u64 == row_count {
            rows.retain(matches_row);
        }
        let key_count = key_fraction * f64::from(key_count.max(1));
        LiteralSample { slots, rows, key_count, row_count: row_fraction * row_count.max(1) as f64 }
    }

    /// The fraction of the rows of `id` that agree on the variables `bound` with a result of the
    /// join of the `earlier` literals.
    pub fn estimate_join(&mut self, id: SampleId, bound: &[Slot], earlier: &[SampleId]) -> f64 {
        let mut remaining: SlotList = bound.iter().copied().sorted().dedup().collect();
        let mut selectivity = 1.0;
        while !remaining.is_empty() {
            let shared =
                earlier.iter().map(|&other| (other, self.select_shared(other, &remaining)));
            let mut widest = shared.max_set_by_key(|(_, slots)| slots.len());
            if widest.first().is_none_or(|(_, slots)| slots.is_empty()) {
                // Computed values are taken to be distributed like the literal's own.
                widest = vec![(id, remaining.clone())];
            }
            // A value that has passed several joins is at least as likely to match as in any one.
            let (fraction, slots) = widest
                .into_iter()
                .map(|(other, slots)| (self.estimate_pair([id, other], &slots), slots))
                .max_by(|left, right| left.0.total_cmp(&right.0))
                .expect("`widest` is not empty");
            selectivity *= fraction;
            remaining.retain(|slot| !slots.contains(slot));
        }
        selectivity
    }

    /// The number of distinct values of `slot` in the `earlier` literals. Rare values count less.
    pub fn estimate_domain(&mut self, slot: Slot, earlier: &[SampleId]) -> f64 {
        let (slots, mut size) = (SlotList::from(&[slot][..]), f64::INFINITY);
        for &id in earlier {
            if self.literals[id].slots.contains(&slot) {
                size = size.min(1.0 / self.estimate_pair([id, id], &slots));
            }
        }
        size
    }

    /// The fraction of the results of the `earlier` literals that pass the test at `index`.
    pub fn estimate_filter(&mut self, index: usize, earlier: &[SampleId]) -> f64 {
        let literal = &self.rule.body[index];
        let count_shared = |&id: &SampleId| self.select_shared(id, &literal.slots).len();
        let sources = earlier.iter().copied().sorted_by_key(count_shared).rev().collect_vec();
        let key = (index, sources.first().copied());
        if !self.filter_selectivities.contains_key(&key) {
            let selectivity = self.run_filter(literal, &sources).unwrap_or(DEFAULT_SELECTIVITY);
            self.filter_selectivities.insert(key, selectivity);
        }
        self.filter_selectivities[&key]
    }

    /// Runs `literal` on sampled values, each from the first of `sources` that has its variable.
    fn run_filter(&self, literal: &LoweredLiteral, sources: &[SampleId]) -> Option<f64> {
        let get_values = |&slot: &Slot| {
            let sampled = sources.iter().map(|&id| &self.literals[id]).find_map(|sample| {
                let column = sample.slots.iter().position(|&other| other == slot)?;
                Some(sample.rows.iter().map(|row| row[column]).collect_vec())
            });
            let values = self.constants[slot].map(|constant| vec![constant]).or(sampled);
            values.filter(|values| !values.is_empty())
        };
        let columns: Vec<_> = literal.slots.iter().map(get_values).collect::<Option<_>>()?;
        let (row_count, mut match_count) = (columns.iter().map(Vec::len).max()?, 0);
        for index in 0..row_count {
            let row: RowBuffer =
                columns.iter().map(|values| values[index % values.len()]).collect();
            match_count += usize::from(match &literal.predicate {
                &Predicate::Negative(table) => !self.store.tables[table].contains(&row),
                Predicate::Builtin(Builtin::NotEqual) => row[0] != row[1],
                Predicate::Builtin(Builtin::Constraint(constraint)) => {
                    constraint.holds(&self.store.interner, &row)
                }
                _ => return None,
            });
        }
        Some(estimate_fraction(match_count, row_count))
    }

    fn select_shared(&self, id: SampleId, slots: &[Slot]) -> SlotList {
        slots.iter().copied().filter(|slot| self.literals[id].slots.contains(slot)).collect()
    }

    /// The probability that a row of each of the samples `ids` agree on `slots`.
    fn estimate_pair(&mut self, mut ids: [SampleId; 2], slots: &SlotList) -> f64 {
        ids.sort_unstable();
        let key = (ids, slots.clone());
        if let Some(&selectivity) = self.join_selectivities.get(&key) {
            return selectivity;
        }
        let [left, right] = ids.map(|id| self.project_sample(id, slots));
        let [left_runs, right_runs] = [&left, &right].map(|hashes| hashes.chunk_by(u64::eq));
        let runs = left_runs.merge_join_by(right_runs, |left, right| left[0].cmp(&right[0]));
        let match_count: usize =
            runs.filter_map(|runs| runs.both()).map(|(left, right)| left.len() * right.len()).sum();
        let pair_count = left.len() * right.len();
        let selectivity = if ids[0] == ids[1] {
            // Each row also agrees with itself, which is more likely in the sample than in the table.
            let others = estimate_fraction(match_count - left.len(), pair_count - left.len());
            others.max(1.0 / self.literals[ids[0]].row_count).min(1.0)
        } else {
            estimate_fraction(match_count, pair_count)
        };
        *self.join_selectivities.entry(key).or_insert(selectivity)
    }

    fn project_sample(&mut self, id: SampleId, slots: &SlotList) -> Rc<[u64]> {
        let sample = &self.literals[id];
        let hashes = self.projections.entry((id, slots.clone())).or_insert_with(|| {
            let find_column = |slot| sample.slots.iter().position(|other| other == slot);
            let columns = slots.iter().filter_map(find_column).collect_vec();
            let hash_row = |row: &RowBuffer| {
                columns.iter().fold(0, |hash, &column| FxBuildHasher.hash_one((hash, row[column])))
            };
            sample.rows.iter().map(hash_row).sorted_unstable().collect()
        });
        Rc::clone(hashes)
    }
}
