//! The errors on which several rule sets disagree.

use std::collections::BTreeMap;

use crate::check::{Message, Report};

/// An error that at least one rule set reports.
#[derive(Clone, Debug)]
pub struct ComparedError<'a> {
    /// The message of the first rule set that reports it.
    pub message: &'a Message,
    /// For each report, whether it contains the error.
    pub is_reported_by: Vec<bool>,
}

impl ComparedError<'_> {
    /// Whether some rule set does not report it.
    pub fn is_disputed(&self) -> bool {
        self.is_reported_by.contains(&false)
    }
}

/// Matches up the errors in `reports`, one for each rule set over the same input, in source order.
///
/// Errors match by position and code, so rule sets that blame one access on different loans agree.
pub fn compare_reports(reports: &[Report<Message>]) -> Vec<ComparedError<'_>> {
    let mut errors = BTreeMap::new();
    for (index, report) in reports.iter().enumerate() {
        for message in report.found.iter().filter(|message| message.is_error()) {
            let key = match message.get_primary_span() {
                Some(span) => (&span.source.name, span.range.start, message.code.as_ref()),
                None => (&message.subject, 0, Some(&message.title)),
            };
            let new_error = ComparedError { message, is_reported_by: vec![false; reports.len()] };
            errors.entry(key).or_insert(new_error).is_reported_by[index] = true;
        }
    }
    errors.into_values().collect()
}
