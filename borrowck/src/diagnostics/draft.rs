//! A message of the rules, before it is matched with rustc's errors.

use kanren::Span;

use crate::rustc::{Message, Origin};

pub struct DraftMessage {
    pub message: Message,
    pub class: ErrorClass,
    /// Any report of the same error has a label at each of these.
    pub key_spans: Vec<Span>,
    /// The span of the body, if rustc reports an error in it.
    pub rejected_span: Option<Span>,
    pub is_accepted_by_rustc: bool,
    /// Whether it has been matched with an error of rustc's.
    pub is_matched: bool,
}

/// Within one class, rustc's choice of error code may depend on types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorClass {
    Conflict,
    Dangling,
    Move,
    Region,
}

impl DraftMessage {
    pub(super) fn new(class: ErrorClass, message: Message, keys: &[Option<Span>]) -> DraftMessage {
        let key_spans = keys.iter().flatten().cloned().collect();
        let (rejected_span, is_accepted_by_rustc, is_matched) = Default::default();
        DraftMessage { message, class, key_spans, rejected_span, is_accepted_by_rustc, is_matched }
    }
}

/// An error of the rules, without labels. `code` is empty if it has none.
pub fn create_error(code: &str, title: impl Into<String>) -> Message {
    Message { code: (!code.is_empty()).then(|| code.into()), ..Message::new(Origin::Rules, title) }
}

pub fn describe_iteration(is_from_earlier_iteration: bool) -> &'static str {
    if is_from_earlier_iteration { ", in an earlier iteration of the loop" } else { "" }
}
