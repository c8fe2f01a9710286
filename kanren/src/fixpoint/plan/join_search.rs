//! Cost-based join ordering: dynamic programming over sets of literals, as in System R (Selinger et
//! al., SIGMOD 1979). For a long body only the most promising sets are kept, which makes it a beam search.
//!
//! A step joins one literal, or binds one variable by intersecting all the literals in which it is
//! the last free one. The latter is the worst-case optimal way to close a cycle of binary relations.

use itertools::Itertools;

use super::catalog::Catalog;
use super::cost_model::PartialJoin;
use super::join::{Join, JoinInstruction, JoinStep, Slot};
use super::join_builder::{JoinBuilder, SlotState};
use super::join_order::LiteralCost;
use super::lower::{LoweredRule, Predicate};
use super::sampling::RuleSample;
use crate::fixpoint::builtin::Builtin;

/// A longer body keeps its initial order.
const MAX_BODY_LENGTH: usize = 128;
/// The width of the beam is this over the square of the number of literals.
const MAX_STEP_COUNT: usize = 4096;
/// An order that ignores the delta must be this much cheaper, since it is no cheaper in later rounds.
const NAIVE_PENALTY: f64 = 4.0;

/// A set of indexes of literals.
type LiteralSet = u128;

pub struct JoinSearch<'a> {
    pub rule: &'a LoweredRule,
    pub catalog: &'a Catalog,
    /// A literal that either runs first on the delta, or reads its whole table, which includes it.
    pub delta_index: Option<usize>,
    pub sample: RuleSample<'a>,
    /// The number of runs that are expected to share an index.
    pub run_count: u64,
}

#[derive(Clone)]
struct Candidate<'a> {
    join: PartialJoin<'a>,
    pending: LiteralSet,
}

impl LoweredRule {
    /// The relative time that a search takes, or `None` if this rule has no order to choose.
    pub fn estimate_search_time(&self) -> Option<u64> {
        let length = self.body.len();
        let positive_count = self.body.iter().filter(|literal| literal.is_positive()).count();
        (positive_count > 1 && length <= MAX_BODY_LENGTH)
            .then_some(1 + length.min(length * length / 16) as u64)
    }
}

impl<'a> JoinSearch<'a> {
    /// The cheapest join that the search finds, and its cost. The beam is `effort` times as wide as usual.
    pub fn find_cheapest(&mut self, effort: usize) -> (Join, f64) {
        let length = self.rule.body.len();
        let pending = LiteralSet::MAX >> (LiteralSet::BITS as usize - length);
        let start = Candidate { join: self.start_join(), pending };
        let mut candidates = Vec::from_iter(self.delta_index.map(|index| {
            let candidate = self.extend_candidate(start.clone(), JoinStep::Delta(index));
            self.apply_filters(candidate)
        }));
        candidates.push(self.apply_filters(start));
        let count_pending = |candidate: &Candidate| candidate.pending.count_ones();
        while let Some(level @ 1..) = candidates.iter().map(count_pending).max() {
            let extracted =
                candidates.extract_if(.., |candidate| count_pending(candidate) == level);
            for candidate in select_beam(
                extracted.collect(),
                effort * (MAX_STEP_COUNT / (length * length)).max(2),
            ) {
                for step in candidate.list_steps() {
                    let extended = self.extend_candidate(candidate.clone(), step);
                    candidates.push(self.apply_filters(extended));
                }
            }
        }
        let joins = candidates.into_iter().map(|candidate| self.finish_join(candidate.join));
        joins.min_by(|left, right| left.1.total_cmp(&right.1)).expect("a safe rule has an order")
    }

    /// The cost of the order of `join` on the sampled tables.
    pub fn estimate_cost(&mut self, join: &Join) -> f64 {
        let mut partial = self.start_join();
        join.steps.iter().for_each(|(step, _)| partial.push_step(step.clone(), &mut self.sample));
        self.finish_join(partial).1
    }

    fn finish_join(&self, partial: PartialJoin) -> (Join, f64) {
        let (join, cost) = partial.finish();
        let is_naive = self.delta_index.is_some() && !matches!(join.steps[0].0, JoinStep::Delta(_));
        (join, if is_naive { NAIVE_PENALTY * cost } else { cost })
    }

    fn start_join(&self) -> PartialJoin<'a> {
        PartialJoin::new(JoinBuilder::new(self.rule, self.catalog), self.run_count)
    }

    fn extend_candidate(&mut self, mut candidate: Candidate<'a>, step: JoinStep) -> Candidate<'a> {
        step.list_literals().iter().for_each(|index| candidate.pending &= !(1 << index));
        candidate.join.push_step(step, &mut self.sample);
        candidate
    }

    /// Schedules the tests and equations that can run, since delaying one never helps.
    fn apply_filters(&mut self, mut candidate: Candidate<'a>) -> Candidate<'a> {
        let is_filter = |&(cost, index): &(LiteralCost, usize)| {
            cost <= LiteralCost::Probe && !self.rule.body[index].is_positive()
        };
        while let Some((_, index)) = candidate.list_runnable().into_iter().find(is_filter) {
            candidate.pending &= !(1 << index);
            candidate.join.push_step(JoinStep::Literal(index), &mut self.sample);
        }
        candidate
    }
}

/// At most `width` of the `candidates`. Half are the cheapest. The others have the fewest live
/// variables, since an existential subgoal looks expensive until its last literal closes its loops.
fn select_beam(mut candidates: Vec<Candidate>, width: usize) -> Vec<Candidate> {
    let get_cost = |candidate: &Candidate| candidate.join.estimate_total_cost();
    candidates.sort_by(|left, right| get_cost(left).total_cmp(&get_cost(right)));
    let mut beam = candidates.into_iter().unique_by(Candidate::get_signature).collect_vec();
    if beam.len() > width {
        beam[width / 2..].sort_by_cached_key(Candidate::count_live_slots);
        beam.truncate(width);
    }
    beam
}

impl Candidate<'_> {
    fn count_live_slots(&self) -> usize {
        let loops = &self.join.builder.loops;
        loops.iter_varying_slots().filter(|&slot| loops.count_uses(slot) > 0).count()
    }

    /// Of the candidates that agree on this, only the cheapest is extended: the pending literals, the
    /// registers that hold sets, and the outer variable of a grouped scan, which pays only later.
    fn get_signature(&self) -> (LiteralSet, Vec<Slot>, Option<Slot>) {
        let builder = &self.join.builder;
        let sets = builder.states.iter().positions(|state| matches!(state, SlotState::Set(_)));
        let outer = match builder.get_instructions() {
            [JoinInstruction::ScanKeys { slot, .. }, _, tests @ ..]
                if !tests.iter().any(JoinInstruction::is_loop) =>
            {
                Some(*slot)
            }
            _ => None,
        };
        (self.pending, sets.collect(), outer)
    }

    fn list_runnable(&self) -> Vec<(LiteralCost, usize)> {
        let builder = &self.join.builder;
        let pending = (0..builder.rule.body.len()).filter(|index| self.pending >> index & 1 == 1);
        pending.filter_map(|index| Some((builder.classify_literal(index)?, index))).collect()
    }

    fn list_steps(&self) -> Vec<JoinStep> {
        let (builder, runnable) = (&self.join.builder, self.list_runnable());
        // What may raise an error or be slow keeps the position that it has in the initial order.
        let is_movable = |&(cost, index): &(LiteralCost, usize)| {
            let predicate = &builder.rule.body[index].predicate;
            cost != LiteralCost::Search
                && !matches!(predicate, Predicate::Builtin(Builtin::Function(_)))
        };
        let first = runnable.iter().min();
        let operands = runnable
            .iter()
            .filter_map(|&(_, index)| Some((builder.find_last_free_slot(index)?, index)));
        let operands = operands.sorted().collect_vec();
        let literals = runnable.iter().filter(|&pair| is_movable(pair) || Some(pair) == first);
        let literals = literals.filter(|&&(_, index)| !self.precedes_probe(index, &operands));
        let mut steps = literals.map(|&(_, index)| JoinStep::Literal(index)).collect_vec();
        if builder.get_instructions().is_empty() {
            steps.extend(
                runnable.iter().filter_map(|&(_, index)| self.list_groupings(index)).flatten(),
            );
        }
        for group in operands.chunk_by(|left, right| left.0 == right.0) {
            let (slot, all) = (group[0].0, group.iter().map(|&(_, index)| index).collect_vec());
            // The sorted index of a table that still grows is built again for each run.
            let complete =
                all.iter().copied().filter(|&index| self.is_complete(index)).collect_vec();
            let subsets = [all, complete].into_iter().dedup().filter(|subset| !subset.is_empty());
            steps.extend(subsets.map(|literals| JoinStep::Intersect { slot, literals }));
        }
        steps
    }

    /// The two ways to scan the literal at `index` as nested loops, if it is an edge.
    fn list_groupings(&self, index: usize) -> Option<[JoinStep; 2]> {
        let builder = &self.join.builder;
        let is_needed = |slot| builder.is_free(slot) && builder.loops.count_uses(slot) > 1;
        let edges = builder.orient_edge(&builder.rule.body[index])?;
        let steps = edges.each_ref().map(|edge| JoinStep::Grouped {
            index,
            outer: edge.from,
            inner: edge.to,
        });
        edges.iter().all(|edge| is_needed(edge.from)).then_some(steps)
    }

    /// Whether the literal at `index` is positive, and reads an earlier stratum.
    fn is_complete(&self, index: usize) -> bool {
        let JoinBuilder { rule, catalog, .. } = self.join.builder;
        matches!(rule.body[index].predicate, Predicate::Positive(table) if !catalog.is_recursive(rule.table, table))
    }

    /// Whether the literal at `index` would close a cycle, and leave one of the `operands` only to be
    /// tested. An intersection then has the better worst case, on which estimates are least reliable.
    fn precedes_probe(&self, index: usize, operands: &[(Slot, usize)]) -> bool {
        let builder = &self.join.builder;
        let get_slots = |index: usize| &builder.rule.body[index].slots;
        let is_probe = |&(slot, other): &(Slot, usize)| {
            other != index
                && self.is_complete(other)
                && get_slots(index).contains(&slot)
                && !builder.is_bitset[slot]
                && get_slots(other).iter().any(|&key| builder.states[key] == SlotState::Scalar)
        };
        self.is_complete(index) && operands.iter().any(is_probe)
    }
}
