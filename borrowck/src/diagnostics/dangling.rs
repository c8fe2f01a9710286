//! A borrow that outlives its referent.

use kanren::Span;

use super::draft::{ErrorClass, create_error};
use super::loan::BorrowConflict;

use super::{DraftMessage, LivenessCause};
use crate::rustc::Message;
use crate::rustc::mir::ConstraintCategory::*;
use crate::rustc::mir::{AccessKind, Projection};

pub const CODES: [&str; 6] = ["E0373", "E0515", "E0521", "E0597", "E0713", "E0716"];

pub fn build_draft(conflict: &BorrowConflict) -> DraftMessage {
    let BorrowConflict { context, borrow, error, .. } = conflict;
    let site = &borrow.site;
    let region = match &error.liveness_cause {
        Some(LivenessCause::UniversalRegion(region)) => Some(region),
        _ => None,
    };
    let blame = region.and_then(|_| context.find_blame_constraint(&error.constraint_path));
    let escapes_closure = region.is_some_and(|region| context.mir.regions.is_external(region));
    let temporary =
        context.get_declaration_span(borrow.place.local).filter(|_| site.name.is_none());
    let message = match blame.map(|blame| (blame.category, blame.span)) {
        _ if is_reached_by_destructor(conflict) => describe_destructor(conflict),
        Some((Return | OpaqueType | CallArgument | ClosureUpvar, _)) if site.is_capture => {
            describe_escaping_closure(conflict)
        }
        Some((Assignment, span)) if escapes_closure => {
            let name = site.get_name_or("a temporary");
            create_error("E0521", "borrowed data escapes outside of closure")
                .with_label(span, format!("a reference to {name} escapes the closure body here"))
                .with_label(site.span.clone(), "borrow is only valid in the closure body")
        }
        Some((Return, span)) => describe_return(conflict, span),
        _ if let Some(name) = &site.name => describe_local(conflict, name),
        _ => describe_temporary(conflict, temporary.clone().or(site.span.clone())),
    };
    DraftMessage::new(ErrorClass::Dangling, message, &[temporary.or(site.statement_span.clone())])
}

/// Only a destructor's `&mut self` can reach what a field of the dropped value points to.
fn is_reached_by_destructor(BorrowConflict { borrow, access, .. }: &BorrowConflict) -> bool {
    let is_deref = |projection: &Projection| *projection == Projection::Deref;
    let suffix = borrow.place.projections.iter().skip(access.place.projections.len());
    access.kind == AccessKind::Drop && suffix.skip_while(|&outer| is_deref(outer)).any(is_deref)
}

fn describe_destructor(conflict: &BorrowConflict) -> Message {
    let dropped = conflict.access.site.get_name_or("a temporary");
    let borrowed = conflict.borrow.site.get_name_or("what is borrowed");
    let drop_label = format!("dropping {dropped} here needs exclusive access to {borrowed}");
    let message = create_error("E0713", "borrow may still be in use when destructor runs")
        .with_label(conflict.borrow.site.span.clone(), format!("{borrowed} is borrowed here"))
        .with_label(conflict.access.site.span.clone(), drop_label);
    conflict.explain_liveness(message, "borrow")
}

fn describe_escaping_closure(conflict: &BorrowConflict) -> Message {
    let site = &conflict.borrow.site;
    let name = site.get_name_or("a value");
    let is_block = site.span.as_ref().is_some_and(|head| !head.text().contains('|'));
    let closure = if is_block { "async block" } else { "closure" };
    let title = format!(
        "{closure} may outlive the current function, but it borrows {name}, which is owned by the current function"
    );
    let message = create_error("E0373", title)
        .with_label(site.span.clone(), format!("may outlive borrowed value {name}"))
        .with_label(site.get_capture_span(), format!("{name} is borrowed here"))
        .with_note(format!("with `move`, the {closure} would own {name}"));
    conflict.explain_liveness(message, "borrow")
}

fn describe_return(conflict: &BorrowConflict, return_span: Option<Span>) -> Message {
    let (site, place) = (&conflict.borrow.site, &conflict.borrow.place);
    let is_direct = return_span == site.span;
    let value = if is_direct { "reference to" } else { "value referencing" };
    let is_declared = conflict.context.mir.declarations.contains_key(&place.local);
    let owner = match &site.name {
        None => "temporary value".into(),
        Some(name) if !place.projections.is_empty() => format!("local data {name}"),
        Some(name) if is_declared => format!("local variable {name}"),
        Some(name) => format!("function parameter {name}"),
    };
    let borrow_label = format!("{} is borrowed here", site.get_name_or("a temporary"));
    create_error("E0515", format!("cannot return {value} {owner}"))
        .with_label(return_span, format!("returns a {value} data owned by the current function"))
        .with_label(site.span.clone().filter(|_| !is_direct), borrow_label)
}

fn describe_local(conflict: &BorrowConflict, name: &str) -> Message {
    let (site, dropped) = (&conflict.borrow.site, conflict.access.site.get_name_or(name));
    let borrow_span = site.get_capture_span().or(site.span.clone());
    let drop_span = get_drop_span(conflict);
    let message = create_error("E0597", format!("{name} does not live long enough"))
        .with_label(borrow_span, "borrowed value does not live long enough")
        .with_label(drop_span, format!("{dropped} dropped here while still borrowed"));
    conflict.explain_liveness(message, "borrow")
}

fn describe_temporary(conflict: &BorrowConflict, creation_span: Option<Span>) -> Message {
    let drop_span = get_drop_span(conflict);
    let message = create_error("E0716", "temporary value dropped while borrowed")
        .with_label(creation_span, "creates a temporary value which is freed while still in use")
        .with_label(drop_span, "temporary value is freed at the end of this statement");
    conflict.explain_liveness(message, "borrow")
}

/// The last character of the access: the span of `return` is empty, and that of `resume` is the body.
fn get_drop_span(conflict: &BorrowConflict) -> Option<Span> {
    let span = conflict.access.site.span.as_ref()?;
    let (last, _) = span.source.text[..span.range.end].char_indices().next_back()?;
    Some(Span::new(&span.source, last..span.range.end))
}
