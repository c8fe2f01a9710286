//! Choosing the message for an error. Without MIR it names points instead of source spans.

use itertools::Itertools;

use super::draft::{ErrorClass, create_error, describe_iteration};
use super::loan::BorrowConflict;
use super::{BorrowError, DiagnosticContext, DraftMessage, InvalidatedLoan, LivenessCause};
use super::{MoveError, RegionError, Subset, conflict, dangling, moves, region};
use crate::rustc::{BodyFacts, Message};

pub fn build_diagnostic(facts: &BodyFacts, error: &BorrowError) -> DraftMessage {
    let mut draft = match DiagnosticContext::from_facts(facts) {
        Some(context) => describe_in_source(&context, error),
        None => describe_in_facts(error),
    };
    draft.message.subject = facts.body.get_subject();
    draft.rejected_span.clone_from(&facts.body.rejected_span);
    draft.is_accepted_by_rustc = facts.body.is_accepted_by_rustc;
    if draft.is_accepted_by_rustc {
        draft.message.notes.push("rustc reports no error in this function".into());
    }
    draft
}

fn describe_in_source(context: &DiagnosticContext, error: &BorrowError) -> DraftMessage {
    let describe_loan = |loan| match BorrowConflict::find(context, loan)? {
        conflict if conflict.is_dangling() => Some(dangling::build_draft(&conflict)),
        conflict => conflict::build_draft(&conflict),
    };
    let (draft, point) = match error {
        BorrowError::Loan(loan) => (describe_loan(loan), &loan.access),
        BorrowError::Move(error) => (moves::build_draft(context, error), &error.access),
        BorrowError::Region(error) => return region::build_draft(context, error),
        BorrowError::Other(point) => (None, point),
    };
    draft.unwrap_or_else(|| {
        let draft = describe_in_facts(error);
        DraftMessage { message: draft.message.with_label(context.get_span_at(point), ""), ..draft }
    })
}

fn describe_in_facts(error: &BorrowError) -> DraftMessage {
    let (class, message) = match error {
        BorrowError::Loan(loan) => (ErrorClass::Conflict, describe_loan_in_facts(loan)),
        BorrowError::Move(error) => (ErrorClass::Move, describe_move_in_facts(error)),
        BorrowError::Region(RegionError { required, constraint_path }) => {
            let Subset { longer, shorter, point } = required;
            let title = format!("{longer} must outlive {shorter} at {point}, and is not known to");
            let path = constraint_path.iter().map(|subset| &subset.shorter).join(": ");
            let note = format!("that follows from {longer}: {path}");
            (ErrorClass::Region, create_error("", title).with_note(note))
        }
        BorrowError::Other(point) => {
            (ErrorClass::Conflict, create_error("", format!("the rules find an error at {point}")))
        }
    };
    DraftMessage::new(class, message, &[])
}

fn describe_loan_in_facts(error: &InvalidatedLoan) -> Message {
    use LivenessCause::*;
    let InvalidatedLoan { loan, access, .. } = error;
    let iteration = describe_iteration(error.is_from_earlier_iteration);
    let borrow = error.borrow.as_ref().map(|point| format!("it is made at {point}{iteration}"));
    let cause = error.liveness_cause.as_ref().map(|cause| match cause {
        Use { variable, point } => format!("it is later used through {variable} at {point}"),
        Drop { variable, point } => format!("it may be used when {variable} is dropped at {point}"),
        Scope { variable, point } => {
            format!("it lasts until the scope of {variable} ends at {point}")
        }
        UniversalRegion(region) => format!("it must outlive the universal region {region}"),
        InputFact(region) => format!("the live region {region} requires it"),
    });
    let title = format!("loan {loan} is invalidated at {access} while it is live");
    Message { notes: borrow.into_iter().chain(cause).collect(), ..create_error("", title) }
}

fn describe_move_in_facts(error: &MoveError) -> Message {
    let MoveError { path, access, moves, .. } = error;
    let owner = error.variable.as_ref().map(|name| format!(" of {name}")).unwrap_or_default();
    let title = format!("path {path}{owner} is accessed at {access}, where it may have no value");
    let iteration = describe_iteration(error.is_from_earlier_iteration);
    create_error("", title).with_note(match moves.is_empty() {
        true => "it may not have been assigned".into(),
        false => format!("it is moved at {}{iteration}", moves.iter().join(" or ")),
    })
}
