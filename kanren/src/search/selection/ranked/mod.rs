//! Dynamic goal selection. Determinate calls run first, as under the Andorra principle.
//!
//! Andorra then takes the leftmost call. This selector instead ranks the calls by whether their
//! recursion decreases a term norm, and runs the oldest if none does, which makes it fair.
//! `docs/search.md` states the rule.

mod progress;
mod rank;

use self::progress::ProgressTest;
use self::rank::{Rank, RankMemo};
use super::ancestors::{Ancestor, find_ancestor, push_ancestor, take_snapshot};
use crate::search::code::SiteId;
use crate::search::machine::{Conjunction, Determinacy, Selector};
use crate::store::Word;

/// How many calls past a preferred one are searched for a determinate call.
const LOOKAHEAD: usize = 128;
/// A determinate recursion that adds no pending calls is measured only at the generations that
/// are powers of two, from this one on.
const FIRST_CHECKPOINT: u32 = 64;
/// After each recorded call of such a recursion, this many are not recorded as ancestors.
const SKIPPED_CALL_COUNT: u32 = 7;

/// Evidence of whether ranking helps on a query.
#[derive(Clone, Copy, Default)]
pub(crate) struct RankingStats {
    /// Whether ranking has postponed a leftmost call that was not preferred.
    pub has_disagreed: bool,
    /// The steps at which no call made progress: in total, and the maximum on one branch.
    pub no_progress_count: u64,
    pub max_no_progress_count: u32,
}

#[derive(Default)]
pub(crate) struct RankingSelector {
    pub stats: RankingStats,
    /// The context of the next call of the latest determinate recursion.
    expected_context: (SiteId, Word, u32),
    /// How many more calls in that context are not recorded.
    skip_count: u32,
    progress: ProgressTest,
    scratch: Vec<Word>,
}

/// The result of ranking the call in focus.
#[derive(Clone, Copy)]
struct Ranking {
    rank: Rank,
    forks: bool,
    ancestor: Option<Ancestor>,
    /// Whether the [`ProgressTest`] holds the norms of this call.
    is_measured: bool,
}

impl Selector for RankingSelector {
    fn choose(&mut self, calls: &mut Conjunction) -> usize {
        let newest = calls.get_newest_index();
        if calls.get_continuation().pending_count == 1 && !calls.get_procedure().reaches_conjunction
        {
            return newest;
        }
        let det = calls.get_determinacy(newest);
        if det != Determinacy::Nondet
            && self.skip_count > 0
            && get_context(calls) == self.expected_context
        {
            self.skip_count -= 1;
            return newest;
        }
        self.choose_slow_path(calls, det)
    }
}

impl RankingSelector {
    #[inline(never)]
    fn choose_slow_path(&mut self, calls: &mut Conjunction, det: Determinacy) -> usize {
        let newest = calls.get_newest_index();
        let call = self.rank_call(calls, newest, det, RankMemo::NONE, false);
        if call.rank != Rank::Determinate && calls.get_continuation().pending_count > 1 {
            return self.scan_calls(calls, call);
        }
        self.enter_call(calls, call);
        if call.rank == Rank::Determinate
            && call.ancestor.is_some()
            && !calls.get_procedure().reaches_conjunction
        {
            (self.expected_context, self.skip_count) = (get_context(calls), SKIPPED_CALL_COUNT);
        }
        newest
    }

    /// Ranks the call in focus. With `has_winner`, a call that forks is not measured.
    #[inline(always)]
    fn rank_call(
        &mut self,
        calls: &mut Conjunction,
        index: usize,
        det: Determinacy,
        memo: RankMemo,
        has_winner: bool,
    ) -> Ranking {
        let (is_recursive, forks) =
            (calls.get_procedure().is_recursive, det == Determinacy::Nondet);
        let ancestor = if is_recursive { find_ancestor(calls) } else { None };
        let is_checkpoint = ancestor.is_some_and(|Ancestor { generation, .. }| {
            calls.get_procedure().reaches_conjunction
                || generation >= FIRST_CHECKPOINT && generation.is_power_of_two()
        });
        let is_determinate_chain = match ancestor {
            Some(nearest) => {
                Word::from_number(nearest.fork_count)
                    == Word::from_number(calls.get_continuation().fork_count)
            }
            None => index == 0 || !is_recursive,
        };
        let (mut rank, mut is_measured) = (Rank::Determinate, false);
        if det == Determinacy::Failure || (!forks && is_determinate_chain && !is_checkpoint) {
            return Ranking { rank, forks, ancestor, is_measured };
        }
        if forks && has_winner {
            rank = Rank::Unranked;
        } else if is_recursive {
            is_measured = true;
            rank = self.progress.rank_call(calls, ancestor, memo);
            rank = if rank.is_preferred() && !forks { Rank::Determinate } else { rank };
        } else {
            let bound = calls.get_adornment(index);
            let is_half_bound = bound.len() <= 2 * bound.filter(|&is_bound| is_bound).count();
            rank = if is_half_bound { Rank::Bound } else { Rank::NonRecursive };
        }
        if rank <= Rank::Open && calls.get_procedure().is_tabled() {
            // A table may be infinite, and its call cannot be postponed once it has begun.
            rank = if rank.is_preferred() { Rank::Tabled } else { Rank::Free };
        }
        Ranking { rank, forks, ancestor, is_measured }
    }

    /// Selects a determinate call, or else the leftmost preferred one, or else the leftmost best.
    #[inline(never)]
    fn scan_calls(&mut self, calls: &mut Conjunction, newest: Ranking) -> usize {
        self.memoize(calls, calls.get_newest_index(), newest);
        let (mut best, mut best_rank, mut first_rank) = (0, Rank::NoProgress, Rank::NoProgress);
        let mut index = 0;
        while !(best_rank.is_preferred() && index > best + LOOKAHEAD) && calls.contains(index) {
            let memo = RankMemo(calls.get_memo(index));
            calls.borrow_state().0.work += 2;
            let has_winner = best_rank.is_preferred();
            let rank = match memo.get_rank(calls.get_heap()) {
                Some(rank) if rank != Rank::Unranked || has_winner => rank,
                _ => {
                    let det = calls.get_determinacy(index);
                    let call = self.rank_call(calls, index, det, memo, has_winner);
                    if call.rank == Rank::Determinate {
                        self.stats.has_disagreed |= index > 0 && first_rank.is_suspect();
                        self.enter_call(calls, call);
                        return index;
                    }
                    self.memoize(calls, index, call);
                    call.rank
                }
            };
            if index == 0 {
                first_rank = rank;
                report_no_progress(calls, rank);
            }
            if rank < best_rank && !has_winner {
                (best, best_rank) = (index, rank);
            }
            index += 1;
        }
        if best_rank == Rank::NoProgress {
            best = self.select_oldest(calls, index);
        }
        self.stats.has_disagreed |= best > 0 && first_rank.is_suspect();
        self.enter_memoized(calls, best);
        best
    }

    fn memoize(&mut self, calls: &mut Conjunction, index: usize, call: Ranking) {
        let norms = if call.is_measured { &self.progress.norms[..] } else { &[] };
        let (heap, _, arguments) = calls.borrow_state();
        let memo = RankMemo::new(heap, call.rank, norms, arguments, &mut self.scratch);
        calls.set_memo(index, memo.0);
    }

    /// When no call makes progress, selecting the leftmost would starve the others.
    fn select_oldest(&mut self, calls: &mut Conjunction, call_count: usize) -> usize {
        let (stats, branch_count) =
            (&mut self.stats, &mut calls.borrow_state().1.no_progress_count);
        *branch_count += 1;
        stats.no_progress_count += 1;
        stats.max_no_progress_count = stats.max_no_progress_count.max(*branch_count);
        (0..call_count).rev().max_by_key(|&index| calls.get_age(index)).unwrap_or(0)
    }

    fn enter_memoized(&mut self, calls: &mut Conjunction, index: usize) {
        let memo = RankMemo(calls.get_memo(index));
        calls.focus_on(index);
        let (is_measured, ancestor) = (calls.get_procedure().is_recursive, find_ancestor(calls));
        let rank = is_measured.then(|| self.progress.rank_call(calls, ancestor, memo));
        let rank = rank.unwrap_or(Rank::NonRecursive);
        self.enter_call(calls, Ranking { rank, forks: true, ancestor, is_measured });
    }

    /// Records the call in focus as the ancestor that its descendants are measured against.
    #[inline(always)]
    fn enter_call(&mut self, calls: &mut Conjunction, call: Ranking) {
        if calls.get_procedure().is_recursive {
            let (generation, mut data) =
                call.ancestor.map_or((0, Word::NIL), |parent| (parent.generation + 1, parent.data));
            if call.is_measured && call.rank != Rank::NoProgress {
                data = self.progress.extend_chain(calls.borrow_state().0, data, generation);
            }
            let snapshot = if calls.is_observed() { snapshot_unmetered(calls) } else { Word::NIL };
            let fork_count = calls.get_continuation().fork_count;
            push_ancestor(calls, Ancestor { generation, fork_count, snapshot, data });
        }
        let fork_count = &mut calls.borrow_state().1.fork_count;
        *fork_count = fork_count.wrapping_add(u32::from(call.forks));
    }
}

/// The call site, the ancestor list and the fork count of the call in focus.
#[inline(always)]
fn get_context(calls: &Conjunction) -> (SiteId, Word, u32) {
    (
        calls.get_continuation().site,
        calls.get_continuation().ancestors,
        calls.get_continuation().fork_count,
    )
}

/// Tells an observer the ancestor relative to which the leftmost call makes no progress.
#[inline]
fn report_no_progress(calls: &mut Conjunction, first_rank: Rank) {
    if first_rank == Rank::NoProgress && calls.is_observed() {
        calls.focus_on(0);
        calls.set_reorder_ancestor(
            find_ancestor(calls).map_or(Word::NIL, |ancestor| ancestor.snapshot),
        );
    }
}

/// A snapshot for an observer. It is not counted as work, which would change the schedule.
#[cold]
fn snapshot_unmetered(calls: &mut Conjunction) -> Word {
    let work = calls.get_heap().work;
    let snapshot = take_snapshot(calls, Word::NIL);
    calls.borrow_state().0.work = work;
    snapshot.unwrap_or(Word::NIL)
}
