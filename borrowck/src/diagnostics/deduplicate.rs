//! Selecting the errors that rustc would report. One error in the source gives many rows: through
//! reborrows, on unwind paths and at each later use.
//!
//! Like rustc, this visits the errors in order and remembers their MIR places and spans. Generated
//! programs have no MIR, so `rules/programs/reports.kr` approximates it on their statements.

use kanren::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::loan::BorrowConflict;
use super::{BorrowError, DiagnosticContext, MoveError, RegionError, UnprovedError, moves};
use crate::rustc::mir::AccessKind::{MutableBorrow, Store};
use crate::rustc::mir::{Mir, MirPlace, MirStatement};
use crate::rustc::{Message, SourceRange};

#[derive(Default)]
struct ReportedErrors {
    /// The accesses that invalidated a loan, and the borrows that outlived their referent.
    sites: FxHashSet<(MirPlace, Option<SourceRange>)>,
    /// The places whose two-phase borrow failed already when it was reserved.
    reservations: FxHashSet<MirPlace>,
    /// The points of higher-ranked errors. Each is reported once, for any number of regions.
    higher_ranked_points: FxHashSet<Name>,
    /// The index of the error that is reported for each key, and the place that it uses.
    uses: FxHashMap<MoveKey, (usize, Option<MirPlace>)>,
}

/// A variable, and the points of the moves that reach its use.
type MoveKey = (Option<Name>, Vec<Name>);

/// The `errors` of each kind must be in reverse postorder.
pub fn deduplicate(context: &DiagnosticContext, errors: &mut Vec<UnprovedError>) {
    let mut reported = ReportedErrors::default();
    let is_new = errors.iter().enumerate().map(|(index, unproved)| match &unproved.error {
        BorrowError::Loan(loan) => BorrowConflict::find(context, loan)
            .is_none_or(|conflict| reported.insert_conflict(&conflict)),
        BorrowError::Move(error) => {
            reported.insert_use(context.mir, error, index);
            false
        }
        BorrowError::Region(RegionError { required, .. }) => {
            !context.mir.regions.bound_regions.contains(&*required.longer)
                || reported.higher_ranked_points.insert(required.point.clone())
        }
        BorrowError::Other(_) => true,
    });
    let mut is_retained: Vec<bool> = is_new.collect();
    reported.uses.into_values().for_each(|(index, _)| is_retained[index] = true);
    let mut is_retained = is_retained.into_iter();
    errors.retain(|_| is_retained.next() == Some(true));
}

/// Retains the `errors`, duplicates included, at which one of the `rustc_errors` has a label.
pub fn retain_labelled(
    context: &DiagnosticContext,
    errors: &mut Vec<UnprovedError>,
    rustc_errors: &[&Message],
) {
    let is_labelled = |point: &Name| {
        let span = context.get_span_at(point);
        span.is_some_and(|span| rustc_errors.iter().any(|error| error.has_label_at(&span)))
    };
    let mut seen = FxHashSet::default();
    errors.retain(|UnprovedError { error, .. }| match error {
        BorrowError::Loan(loan) => {
            let access = BorrowConflict::find(context, loan).map(|conflict| conflict.access);
            let key =
                access.map(|access| (access.site.span.map(|span| span.range.start), access.kind));
            loan.borrow.as_ref().is_some_and(is_labelled) && seen.insert((loan.borrow.clone(), key))
        }
        BorrowError::Move(error) => is_labelled(&error.access),
        BorrowError::Region(_) | BorrowError::Other(_) => true,
    });
}

impl ReportedErrors {
    /// Admits one loan for each access, and one drop for each borrow. Returns whether it is new.
    fn insert_conflict(&mut self, conflict: &BorrowConflict) -> bool {
        let BorrowConflict { access, borrow, context, .. } = conflict;
        if access.kind == MutableBorrow {
            let is_activation = !access.statement.has_access(MutableBorrow);
            if is_activation && self.reservations.contains(&access.place) {
                return false;
            }
            if !is_activation && is_reservation(context.mir, access.statement) {
                self.reservations.insert(access.place.clone());
            }
        }
        let access_key = (access.place.clone(), access.statement.range.clone());
        let borrow_key = (borrow.place.local.into(), borrow.statement.range.clone());
        (access.statement.is_exit() || self.sites.insert(access_key))
            && (!conflict.is_dangling() || self.sites.insert(borrow_key))
    }

    /// Admits one use for each set of moves. A later use replaces it, unless its place is a prefix.
    fn insert_use(&mut self, mir: &Mir, error: &MoveError, index: usize) {
        let used = moves::find_access(mir, error, &error.access);
        let used = used.and_then(|access| match access.kind {
            Store => access.place.get_parent(),
            _ => Some(access.place.clone()),
        });
        let key = (error.variable.clone(), error.moves.clone());
        let reported = self.uses.entry(key).or_insert_with(|| (index, used.clone()));
        let places = used.as_ref().zip(reported.1.as_ref());
        if !error.moves.is_empty() && places.is_some_and(|(new, old)| !new.is_prefix_of(old)) {
            *reported = (index, used);
        }
    }
}

/// Whether the `&mut` of `borrow` is passed on unchanged, as the receiver of a method is.
/// Overloaded indexing and dereferencing look the same, but are not two-phase borrows.
fn is_reservation(mir: &Mir, borrow: &MirStatement) -> bool {
    let temporary = borrow.get_places(Store).find(|place| mir.is_temporary(place));
    let moves = temporary.into_iter().flat_map(|place| mir.find_moves(place));
    let mut users = moves.filter_map(|&location| mir.get_statement(location));
    users.any(|user| !user.text.contains(">::index_mut(") && !user.text.contains(">::deref_mut("))
}
