//! A use of an uninitialized or moved place: E0381 and E0382.

use super::draft::{ErrorClass, create_error, describe_iteration};
use super::{DiagnosticContext, DraftMessage, MoveError};
use crate::rustc::mir::{AccessKind, Local, Location, Mir, MirAccess};

/// The first access to the variable of `error` by the statement at `point`.
pub fn find_access<'a>(mir: &'a Mir, error: &MoveError, point: &str) -> Option<&'a MirAccess> {
    let (local, _) = Local::parse(error.variable.as_ref()?)?;
    mir.get_statement_at(point)?.accesses.iter().find(|access| access.place.local == local)
}

pub fn build_draft(context: &DiagnosticContext, error: &MoveError) -> Option<DraftMessage> {
    let locate = |point: &str| {
        let access = find_access(context.mir, error, point)?;
        Some((access, context.find_site(Location::from_point(point)?, &access.place)))
    };
    let (used, site) = locate(&error.access)?;

    let (noun, verb) = match used.kind {
        AccessKind::Store => ("assignment to part", "assigned"),
        AccessKind::SharedBorrow | AccessKind::MutableBorrow => ("borrow", "borrowed"),
        _ => ("use", "used"),
    };
    if error.moves.is_empty() {
        let name = context.quote_place(&used.place.local.into(), None);
        let name = name.as_deref().unwrap_or(site.get_name_or("a value"));
        let declaration = context.get_declaration_span(used.place.local);
        let title = format!("{noun} of {name}, which may not be initialized");
        let message = create_error("E0381", title)
            .with_label(site.span, format!("{verb} here, but it may have no value"))
            .with_label(declaration, "binding declared here but left uninitialized");
        return Some(DraftMessage::new(ErrorClass::Move, message, &[site.statement_span]));
    }
    let moves: Vec<_> = error.moves.iter().filter_map(|point| locate(point)).collect();
    let is_partial = moves.iter().all(|(moved, _)| !moved.place.is_prefix_of(&used.place));
    let name = match moves.first() {
        Some((moved, move_site)) if !is_partial => {
            // Either mention may lack the names of fields, as one in a pattern does.
            let mentions = move_site.mention.iter().chain(&site.mention);
            let longest = mentions.max_by_key(|span| span.text().matches('.').count());
            context.quote_place(&moved.place, longest)
        }
        _ => site.name,
    };
    let name = name.map(|name| format!(": {name}")).unwrap_or_default();
    let (partially, partial) = if is_partial { ("partially ", "partial ") } else { ("", "") };
    let iteration = describe_iteration(error.is_from_earlier_iteration);
    let mut message = create_error("E0382", format!("{noun} of {partially}moved value{name}"))
        .with_label(site.span, format!("value {verb} here after {partial}move"));
    for (_, site) in moves {
        let target = if site.is_capture { " into closure" } else { "" };
        let label = format!("value {partially}moved{target} here{iteration}");
        message = message.with_label(site.span, label);
    }
    Some(DraftMessage::new(ErrorClass::Move, message, &[site.statement_span]))
}
