//! The success continuation of a branch: a zipper over its pending calls.

use crate::search::code::SiteId;
use crate::store::Word;

/// The current call has its arguments in the registers. Each other call is a *goal record* on the
/// heap: its site, the next record, its arguments and, if goals are reordered, [`GoalAnnotations`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Continuation {
    /// The current call, or [`Continuation::FINISHED`].
    pub site: SiteId,
    /// The calls to the right of the current one.
    pub right: Word,
    /// The variables to label once no call is left, or nil.
    pub labels: Word,
    /// The number of calls, including the current one.
    pub pending_count: u32,
    /// The minimum of `pending_count` since the branch last forked or began its slice.
    pub min_pending_count: u32,
    /// The number of resolution steps from the query.
    pub depth: u32,
    /// The observer's node for the latest step.
    pub node: u32,
    /// The calls to the left of the current one, nearest first.
    pub left: Word,
    pub left_count: u32,
    /// The current call's ancestors within its strongly connected component of relations, or a number
    /// that the selector has given to one of its ancestors.
    pub ancestors: Word,
    /// The depth at which the current call became pending.
    pub creation_depth: u32,
    /// The numbers of steps so far that had several alternatives, and that made no progress.
    pub fork_count: u32,
    pub no_progress_count: u32,
}

impl Continuation {
    pub const FINISHED: SiteId = SiteId::MAX;

    pub fn from_site(site: SiteId) -> Continuation {
        Continuation {
            site,
            left: Word::NIL,
            right: Word::NIL,
            ancestors: Word::NIL,
            labels: Word::NIL,
            pending_count: 1,
            min_pending_count: u32::MAX,
            ..Continuation::default()
        }
    }

    #[inline(always)]
    pub fn is_finished(&self) -> bool {
        self.site == Continuation::FINISHED
    }
}

/// The last fields of a goal record: its ancestors, its creation depth and the selector's memo.
pub(super) type GoalAnnotations = [Word; 3];

/// A goal record, and the selector's current memo for it.
#[derive(Clone, Copy)]
pub(super) struct PendingGoal {
    pub record: Word,
    pub memo: Word,
}
