//! The wording for an access to a borrowed place: E0499 to E0510, and E0524.

use super::conflict_matrix::{find_error_code, get_symbol};
use super::draft::{ErrorClass, create_error, describe_iteration};
use super::loan::{BorrowConflict, PlaceAccess};
use super::{DiagnosticContext, DraftMessage};
use crate::rustc::mir::{AccessKind, Projection};

pub fn build_draft(conflict: &BorrowConflict) -> Option<DraftMessage> {
    let BorrowConflict { context, borrow, access, error } = conflict;
    let name = access.site.name.as_deref().unwrap_or(borrow.site.get_name_or("a value"));
    let [loan, action] = [borrow, access].map(|access| classify_access(context, access));
    let code = find_error_code(loan, action)?;
    let (first, second) = match (loan, action) {
        (_, "move" | "write" | "copy") => ("borrow", ""),
        (_, "shared") => ("mutable borrow", "immutable borrow"),
        ("shared", _) => ("immutable borrow", "mutable borrow"),
        _ => ("first borrow", "second mutable borrow"),
    };
    let access_label = match action {
        "move" => format!("{name} is moved here"),
        "write" => format!("{name} is assigned to here, but it was already borrowed"),
        "copy" => format!("{name} is used here"),
        _ => format!("{second} occurs here"),
    };
    let iteration = describe_iteration(error.is_from_earlier_iteration);
    let borrow_label = match (loan, second) {
        ("fake", _) => "the value must stay as it is from here".into(),
        (_, "") => format!("{} is borrowed here{iteration}", borrow.site.get_name_or("it")),
        _ => format!("{first} occurs here{iteration}"),
    };
    // rustc points at the head of a closure for what it borrows or moves, and inside it for a read.
    let capture_span =
        access.site.get_capture_span().filter(|_| action == "copy" || loan == "fake");
    let message = create_error(&code, format_title(&code, action, name)?)
        .with_label(capture_span.or(access.site.span.clone()), access_label)
        .with_label(borrow.site.span.clone(), borrow_label)
        .with_label(borrow.site.get_capture_span(), "the closure borrows it for this use");
    let message = if loan == "fake" { message } else { conflict.explain_liveness(message, first) };
    let keys = [access, borrow].map(|access| access.site.statement_span.clone());
    Some(DraftMessage::new(ErrorClass::Conflict, message, &keys))
}

fn format_title(code: &str, action: &str, name: &str) -> Option<String> {
    let (new, old) =
        if action == "mutable" { ("mutable", "immutable") } else { ("immutable", "mutable") };
    let verb = if action == "write" { "assign" } else { "mutably borrow" };
    Some(match code {
        "E0499" => format!("cannot borrow {name} as mutable more than once at a time"),
        "E0500" => format!("closure requires unique access to {name} but it is already borrowed"),
        "E0501" => format!("cannot borrow {name} because a closure requires unique access"),
        "E0502" => format!("cannot borrow {name} as {new} because it is also borrowed as {old}"),
        "E0503" => format!("cannot use {name} because it was mutably borrowed"),
        "E0505" => format!("cannot move out of {name} because it is borrowed"),
        "E0506" => format!("cannot assign to {name} because it is borrowed"),
        "E0510" => format!("cannot {verb} {name} while it is matched or indexed"),
        "E0524" => format!("two closures require unique access to {name} at the same time"),
        _ => return None,
    })
}

/// The symbol for `access` in `conflict_code`. MIR prints a unique borrow as a mutable one.
fn classify_access(context: &DiagnosticContext, access: &PlaceAccess) -> &'static str {
    let is_mutable_capture = access.kind == AccessKind::MutableBorrow && access.site.is_capture;
    let variable = context.mir.find_variable(&access.place).filter(|_| is_mutable_capture);
    let Some(variable) = variable else { return get_symbol(access.kind) };
    let projections = &access.place.projections[variable.place.projections.len()..];
    // The span of a variable includes its `mut`, and that of a capture does not.
    let is_mut = context.get_span(&variable.range).is_some_and(|span| {
        span.text().starts_with("mut ") || span.source.text[..span.range.start].ends_with("mut ")
    });
    let is_unique = !is_mut && (projections.is_empty() || projections.contains(&Projection::Deref));
    if is_unique { "unique" } else { "mutable" }
}
