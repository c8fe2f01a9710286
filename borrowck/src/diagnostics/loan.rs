//! The borrow and the conflicting access of an invalidated loan, and why the loan is live.

use super::conflict_matrix::is_forbidden;
use super::context::AccessSite;
use super::region::describe_region;
use super::{DiagnosticContext, InvalidatedLoan, LivenessCause};
use crate::rustc::Message;
use crate::rustc::mir::AccessKind::{self, *};
use crate::rustc::mir::{Location, Mir, MirAccess, MirPlace, MirStatement};

/// An invalidated loan, located in the MIR.
pub struct BorrowConflict<'a> {
    pub context: &'a DiagnosticContext<'a>,
    pub error: &'a InvalidatedLoan,
    pub borrow: PlaceAccess<'a>,
    pub access: PlaceAccess<'a>,
}

pub struct PlaceAccess<'a> {
    pub kind: AccessKind,
    pub place: MirPlace,
    pub location: Location,
    pub statement: &'a MirStatement,
    pub site: AccessSite,
}

impl<'a> BorrowConflict<'a> {
    pub fn find(context: &'a DiagnosticContext, error: &'a InvalidatedLoan) -> Option<Self> {
        let locate = |location, statement, MirAccess { kind, place }| {
            let site = context.find_site(location, &place);
            PlaceAccess { kind, place, location, statement, site }
        };
        let location = Location::from_point(error.borrow.as_ref()?)?;
        let statement = context.mir.get_statement(location)?;
        let borrow = locate(location, statement, statement.accesses.first()?.clone());
        let location = Location::from_point(&error.access)?;
        let statement = context.mir.get_statement(location)?;
        let access = locate(location, statement, find_conflict(context.mir, statement, &borrow)?);
        Some(BorrowConflict { context, error, borrow, access })
    }

    /// Whether the access drops the borrowed place or ends its storage.
    pub fn is_dangling(&self) -> bool {
        matches!(self.access.kind, Drop | StorageDead)
    }

    /// Adds the label that says why the loan is live. `borrow` is the message's noun for the loan.
    pub fn explain_liveness(&self, message: Message, borrow: &str) -> Message {
        let BorrowConflict { context, error, .. } = self;
        let get_name =
            |variable| context.get_variable_name(variable).unwrap_or("a temporary".into());
        let (point, text) = match &error.liveness_cause {
            Some(LivenessCause::Use { variable, point }) => {
                let is_temporary = context.get_variable_name(variable).is_none();
                let usage = match context.mir.get_statement_at(point) {
                    Some(user) if user.get_closure_head().is_some() => "captured here by closure",
                    Some(user) if user.text.starts_with("FakeRead(ForLet") => "stored here",
                    Some(user) if user.is_call() && is_temporary => "used by call",
                    _ => "used here",
                };
                let is_next_iteration = error.is_from_earlier_iteration
                    && *point == self.access.location.to_mid_point();
                let iteration = if is_next_iteration { ", in the next iteration" } else { "" };
                (point, format!("later {usage}{iteration}"))
            }
            Some(LivenessCause::Drop { variable, point }) => {
                (point, format!("might be used here, when {} is dropped", get_name(variable)))
            }
            Some(LivenessCause::Scope { variable, point }) => {
                (point, format!("ends here, with the scope of {}", get_name(variable)))
            }
            Some(LivenessCause::UniversalRegion(region)) => {
                let name = self.borrow.site.get_name_or("the value");
                let lifetime = describe_region(context.mir, region);
                let Some(blame) = context.find_blame_constraint(&error.constraint_path) else {
                    return message.with_note(format!("{name} must be borrowed for {lifetime}"));
                };
                let text =
                    format!("{} requires that {name} is borrowed for {lifetime}", blame.cause);
                return message.with_label(blame.span, text);
            }
            Some(LivenessCause::InputFact(_)) | None => return message,
        };
        message.with_label(context.get_span_at(point), format!("{borrow} {text}"))
    }
}

/// The first access of `statement` that `borrow` forbids.
fn find_conflict(mir: &Mir, statement: &MirStatement, borrow: &PlaceAccess) -> Option<MirAccess> {
    if statement.is_exit() {
        return Some(MirAccess { kind: StorageDead, place: borrow.place.local.into() });
    }
    // Moving a temporary that holds a `&mut` may activate a two-phase borrow.
    let temporaries = statement.get_places(Move).filter(|place| mir.is_temporary(place));
    let sources = temporaries.filter_map(|place| mir.find_first_store(place)?.accesses.first());
    let activations = sources.filter(|source| source.kind == MutableBorrow);
    let conflicts = statement.accesses.iter().chain(activations).filter(|access| {
        access.place.local == borrow.place.local && is_forbidden(borrow.kind, access.kind)
    });
    // Different fields overlap only in a union.
    let MirAccess { kind, place } =
        conflicts.min_by_key(|access| !access.place.may_overlap(&borrow.place))?.clone();
    // An assignment first drops the old value.
    let next = statement.get_successor("return").and_then(|location| mir.get_statement(location));
    let is_replaced = next.is_some_and(|next| {
        next.range == statement.range && next.get_places(Store).any(|stored| *stored == place)
    });
    Some(MirAccess { kind: if kind == Drop && is_replaced { Store } else { kind }, place })
}
