//! Merges the answer streams of the lanes by multiset union, since each lane finds every answer.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::search::machine::ReifiedAnswer;
use crate::search::observer::Lane;

/// A look-up that misses moves this many answers of the backlog to the table, and is repeated.
const BATCH_SIZE: usize = 16;

/// How often each lane has found one answer. It has been reported as often as the maximum.
#[derive(Default)]
struct AnswerCounts(SmallVec<(Lane, u64), 1>);

impl AnswerCounts {
    /// Whether no lane has found the answer more often than `lane`.
    fn is_leading(&self, lane: Lane) -> bool {
        let count = self.0.iter().find(|entry| entry.0 == lane).map_or(0, |entry| entry.1);
        self.0.iter().all(|entry| entry.1 <= count)
    }

    fn increment(&mut self, lane: Lane) {
        match self.0.iter_mut().find(|entry| entry.0 == lane) {
            Some(entry) => entry.1 += 1,
            None => self.0.push((lane, 1)),
        }
    }
}

#[derive(Default)]
pub(super) struct AnswerMerger {
    counts: FxHashMap<ReifiedAnswer, AnswerCounts>,
    /// The lane that answered first, and its answers that are not yet in `counts`. Hashing is most of
    /// the cost of merging, and the other lanes seldom get far.
    main_lane: Option<Lane>,
    backlog: VecDeque<ReifiedAnswer>,
    /// The number of reported answers that `main_lane` has yet to find. If any, `backlog` is empty.
    surplus_count: u64,
    pub memory: usize,
}

impl AnswerMerger {
    /// Returns `convert(found)`, unless another lane has already reported this occurrence.
    /// A new answer is stored only if `is_shared`, that is, while another lane may still run.
    pub fn merge<T>(
        &mut self,
        lane: Lane,
        found: ReifiedAnswer,
        is_shared: bool,
        convert: impl FnOnce(Cow<ReifiedAnswer>) -> T,
    ) -> Option<T> {
        if !is_shared && !self.counts.contains_key(&found) {
            return Some(convert(Cow::Owned(found)));
        }
        let is_main = *self.main_lane.get_or_insert(lane) == lane;
        self.memory += found.get_memory_usage();
        if is_shared && is_main && self.surplus_count == 0 {
            let answer = convert(Cow::Borrowed(&found));
            self.backlog.push_back(found);
            return Some(answer);
        }
        while !self.backlog.is_empty() && self.is_new(lane, &found) {
            self.count_backlog(BATCH_SIZE);
        }
        let is_new = self.is_new(lane, &found);
        self.surplus_count += u64::from(is_new && !is_main);
        self.surplus_count -= u64::from(!is_new && is_main);
        let answer = is_new.then(|| convert(Cow::Borrowed(&found)));
        self.count_answer(lane, found);
        answer
    }

    /// Whether, apart from the backlog, no lane has found `answer` more often than `lane`.
    fn is_new(&self, lane: Lane, answer: &ReifiedAnswer) -> bool {
        self.counts.get(answer).is_none_or(|counts| counts.is_leading(lane))
    }

    /// `memory` must already include `found`.
    fn count_answer(&mut self, lane: Lane, found: ReifiedAnswer) {
        let entry = self.counts.entry(found);
        if let Entry::Occupied(entry) = &entry {
            self.memory -= entry.key().get_memory_usage();
        }
        entry.or_default().increment(lane);
    }

    /// Moves up to `count` of the oldest answers from the backlog to the table.
    fn count_backlog(&mut self, count: usize) {
        for _ in 0..count {
            let (Some(lane), Some(found)) = (self.main_lane, self.backlog.pop_front()) else {
                break;
            };
            self.count_answer(lane, found);
        }
    }

    /// Keeps only the answers that `survivor`, the last lane, has yet to find.
    pub fn discard_surplus(&mut self, survivor: Lane) {
        if self.main_lane != Some(survivor) {
            self.count_backlog(usize::MAX);
        }
        self.backlog = VecDeque::new();
        self.counts.retain(|_, counts| !counts.is_leading(survivor));
        self.counts.shrink_to_fit();
        self.memory = self.counts.keys().map(ReifiedAnswer::get_memory_usage).sum();
    }
}

#[cfg(test)]
mod tests {
    use super::Lane::{Planned, Reordered, Written};
    use super::*;
    use crate::answer::Answer;
    use crate::term::Term;

    fn is_reported(merger: &mut AnswerMerger, lane: Lane, value: usize, is_shared: bool) -> bool {
        let answer = Answer { values: vec![Term::from(value as i64)], constraints: Vec::new() };
        merger.merge(lane, ReifiedAnswer::Constrained(answer), is_shared, |_| ()).is_some()
    }

    /// The oracle counts every answer of every lane.
    #[test]
    fn an_answer_is_reported_with_its_maximum_multiplicity() {
        let lanes = [Written, Planned, Reordered];
        for seed in 0..200 {
            let (mut rng, mut merger) = (fastrand::Rng::with_seed(seed), AnswerMerger::default());
            let (mut counts, survivor) = ([[0; 3]; 40], rng.usize(..3));
            for step in 0..400 {
                if step == 300 {
                    merger.discard_surplus(lanes[survivor]);
                }
                let lane = if step < 300 { rng.usize(..40).saturating_sub(37) } else { survivor };
                let value = rng.usize(..40);
                let expected = counts[value].iter().all(|&count| count <= counts[value][lane]);
                counts[value][lane] += 1;
                let reported = is_reported(&mut merger, lanes[lane], value, step < 300);
                assert_eq!(reported, expected, "seed {seed}, step {step}");
            }
        }
    }

    #[test]
    fn a_lone_lane_that_is_ahead_stores_nothing() {
        let mut merger = AnswerMerger::default();
        for (lane, value) in [(Written, 1), (Written, 2), (Reordered, 1)] {
            assert_eq!(is_reported(&mut merger, lane, value, true), lane == Written);
        }
        merger.discard_surplus(Written);
        assert!(is_reported(&mut merger, Written, 3, false));
        assert_eq!(merger.memory, 0);
    }
}
