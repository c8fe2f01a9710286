//! When a machine checks its constraints in the middle of a search, and what it has left undecided.

/// The work before the first check, and the least between two.
const MIN_CHECK_INTERVAL: u64 = 200_000;
/// A check that proves nothing is followed by this many times its work of search.
const SEARCH_RATIO: u64 = 32;

#[derive(Clone, Copy)]
pub(crate) struct DecisionState {
    /// Whether a branch was dropped because its constraints could not be decided.
    pub has_undecided: bool,
    /// How many goals have been registered, in all branches.
    pub registration_count: u64,
    next_check_work: u64,
}

impl Default for DecisionState {
    fn default() -> DecisionState {
        DecisionState {
            has_undecided: false,
            registration_count: 0,
            next_check_work: MIN_CHECK_INTERVAL,
        }
    }
}

impl DecisionState {
    /// The work that a check may do, if one is due after a total of `work`. It grows without bound,
    /// so that every contradiction that can be proved eventually is.
    #[inline]
    pub(super) fn get_check_budget(&self, work: u64) -> Option<u64> {
        (self.registration_count > 0 && work >= self.next_check_work)
            .then(|| MIN_CHECK_INTERVAL / 8 + work / SEARCH_RATIO)
    }

    /// After a contradiction the next branch is checked at once, since it may share the cause.
    pub(super) fn schedule_check(&mut self, has_contradiction: bool, work: u64, check_work: u64) {
        let interval = MIN_CHECK_INTERVAL + SEARCH_RATIO * check_work;
        self.next_check_work = if has_contradiction { 0 } else { work + interval };
    }
}
