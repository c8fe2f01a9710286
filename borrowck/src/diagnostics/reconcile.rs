//! Matching the errors of the rules with those of rustc.
//!
//! The rules decide what is an error. But the facts have no types, and rustc uses types to choose
//! between some codes, and between the statements that it might blame. So where both report one
//! error, the message adopts rustc's code and primary span.

use itertools::Itertools;
use kanren::Span;
use rustc_hash::FxHashSet;

use super::DraftMessage;
use super::conflict_matrix::is_conflict_code;
use super::draft::ErrorClass;
use crate::rustc::{Body, Message, Origin};

/// The tests for whether a draft and an error of rustc's are the same error, strictest first.
const MATCH_TESTS: [fn(&DraftMessage, &Message) -> bool; 4] = [
    has_same_code_and_start,
    |draft, error| draft.message.code == error.code && has_same_spans(draft, error),
    has_same_spans,
    // Any statement on the constraint path may be blamed for a region error.
    |draft, error| draft.class == ErrorClass::Region && has_same_class_and_body(draft, error),
];

/// Updates each of the `drafts` that matches one of rustc's `errors`. Returns the unmatched ones.
pub fn match_errors<'a>(drafts: &mut [DraftMessage], errors: &'a [Message]) -> Vec<&'a Message> {
    let mut unmatched = errors.iter().collect_vec();
    for is_match in MATCH_TESTS {
        for draft in drafts.iter_mut().filter(|draft| !draft.is_matched) {
            if let Some(index) = unmatched.iter().position(|error| is_match(draft, error)) {
                adopt_error(draft, unmatched.remove(index));
            }
        }
    }
    unmatched
}

/// Adds to `drafts` each of the `duplicates` that matches an error in `unmatched`, which it removes.
pub fn restore_duplicates(
    drafts: &mut Vec<DraftMessage>,
    duplicates: Vec<DraftMessage>,
    unmatched: &mut Vec<&Message>,
) {
    for mut draft in duplicates.into_iter().filter(|draft| draft.class != ErrorClass::Region) {
        let is_match =
            |error| has_same_code_and_start(&draft, error) || has_same_spans(&draft, error);
        let Some(index) = unmatched.iter().copied().position(is_match) else { continue };
        drafts.retain(|other| other.is_matched || !follows_same_move(other, &draft));
        adopt_error(&mut draft, unmatched.remove(index));
        drafts.push(draft);
    }
}

/// Of the uses after one move, rustc reports one. Its choice depends on their types.
fn follows_same_move(left: &DraftMessage, right: &DraftMessage) -> bool {
    [left.class, right.class] == [ErrorClass::Move; 2]
        && left.message.labels.last() == right.message.labels.last()
}

/// Turns an `error` that only rustc reports into a note, unless it is also `missed_by_nll`, or is in
/// one of the `bodies` that comes from an unsupported compiler.
pub fn downgrade_error(error: &Message, missed_by_nll: &[&Message], bodies: &[Body]) -> Message {
    let mut own_bodies = bodies.iter().filter(|body| body.has_error(error));
    match own_bodies.find_map(|body| body.dump.as_ref()?.unsupported_version.as_ref()) {
        _ if missed_by_nll.iter().any(|missed| std::ptr::eq(*missed, error)) => error.clone(),
        Some(reason) => error.clone().with_note(format!(
            "these rules find no error here, but may not overrule rustc: {reason}"
        )),
        None => Message { origin: Origin::AcceptedByRules, notes: Vec::new(), ..error.clone() },
    }
}

/// Turns into notes those `drafts` in bodies that rustc accepts which are among the `nll_drafts`.
pub fn mark_false_positives(drafts: &mut [DraftMessage], nll_drafts: &[DraftMessage]) {
    let get_key = |message: &Message| (message.subject.clone(), message.format_location());
    let nll_keys: FxHashSet<_> = nll_drafts.iter().map(|draft| get_key(&draft.message)).collect();
    for DraftMessage { message, is_accepted_by_rustc, .. } in drafts {
        if *is_accepted_by_rustc && nll_keys.contains(&get_key(message)) {
            message.origin = Origin::FalsePositive;
            message.notes.clear();
        }
    }
}

/// Sorts by primary span and removes copies: a file may be in several crates, and a macro may be
/// expanded many times.
pub fn sort_messages(messages: impl Iterator<Item = Message>) -> Vec<Message> {
    let distinct = messages.unique_by(|message| {
        let ranges = message.labels.iter().map(|label| label.span.range.clone());
        (message.format_location(), message.title.clone(), ranges.collect_vec())
    });
    let get_start = |span: &Span| (span.source.name.clone(), span.range.start);
    distinct.sorted_by_cached_key(|message| message.get_primary_span().map(get_start)).collect()
}

fn has_same_code_and_start(draft: &DraftMessage, error: &Message) -> bool {
    let spans = draft.message.get_primary_span().zip(error.get_primary_span());
    draft.message.code == error.code
        && spans.is_some_and(|(left, right)| has_same_start(left, right))
}

fn has_same_spans(draft: &DraftMessage, error: &Message) -> bool {
    has_same_class_and_body(draft, error)
        && draft.key_spans.iter().all(|key| error.has_label_at(key))
}

fn has_same_class_and_body(draft: &DraftMessage, error: &Message) -> bool {
    let code = error.code.as_deref().unwrap_or_default();
    let is_in_class = match draft.class {
        ErrorClass::Conflict => is_conflict_code(code),
        ErrorClass::Dangling => super::dangling::CODES.contains(&code),
        ErrorClass::Move => ["E0381", "E0382"].contains(&code),
        ErrorClass::Region => ["", "E0308", "E0477", "E0478", "E0521", "E0621"].contains(&code),
    };
    is_in_class && draft.rejected_span.as_ref().is_some_and(|body| error.has_label_at(body))
}

fn has_same_start(left: &Span, right: &Span) -> bool {
    left.source.name == right.source.name && left.range.start == right.range.start
}

/// Gives `draft` the code and the primary span of rustc's `error`.
fn adopt_error(draft: &mut DraftMessage, error: &Message) {
    draft.is_matched = true;
    let Message { labels, code, title, .. } = &mut draft.message;
    let Some(primary) = error.labels.first() else { return };
    let index = labels.iter().position(|label| has_same_start(&label.span, &primary.span));
    match (index, labels.first_mut()) {
        (Some(index), _) => labels[..=index].rotate_right(1),
        (None, Some(first)) if primary.text.is_empty() => first.span = primary.span.clone(),
        // Under the same code, the draft's primary label says the same with a less precise span.
        (None, Some(first)) if *code == error.code => *first = primary.clone(),
        (None, _) => labels.insert(0, primary.clone()),
    }
    // Without a code, only the title identifies the kind of error.
    if *code != error.code || code.is_none() {
        (*code, *title) = (error.code.clone(), error.title.clone());
    }
}
