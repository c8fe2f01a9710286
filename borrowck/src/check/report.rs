//! Checking every body of an input in parallel, with the results in a deterministic order.

use std::collections::BTreeMap;

use kanren::fixpoint::{Evaluator, Plan, RuleStats};
use kanren::{Cutoff, Error, Limits, Result};
use rayon::prelude::*;

use super::Input;
use crate::rustc::{Body, Message};

/// How an input is checked.
#[derive(Clone, Default)]
pub struct Settings<'a> {
    /// The limits on steps and memory apply to each body.
    pub limits: Limits,
    /// Whether each message gets the text of its proof.
    pub proofs: bool,
    /// Whether to fill [`Report::stats`].
    pub stats: bool,
    /// Is called, from any thread, after each body is checked.
    pub progress: Option<&'a (dyn Fn() + Sync)>,
}

/// The result of checking an input.
#[derive(Debug)]
pub struct Report<T> {
    /// The messages or rows.
    pub found: Vec<T>,
    /// A message for each body or crate that could not be checked.
    pub unchecked_bodies: Vec<Message>,
    /// The limit that stopped the check of some body.
    pub cutoff: Option<Cutoff>,
    /// The rounds and rows of each rule, summed over the bodies.
    pub stats: Vec<RuleStats>,
}

impl Report<Message> {
    /// Whether every body was checked, and none has an error.
    pub fn has_passed(&self) -> bool {
        let is_complete = self.unchecked_bodies.is_empty() && self.cutoff.is_none();
        is_complete && !self.found.iter().any(Message::is_error)
    }
}

impl<T: Send> Report<T> {
    /// Calls `check` for each body, with an evaluator of `plan` that is reused between bodies.
    pub(super) fn collect(
        input: &Input,
        Settings { limits, progress, .. }: &Settings,
        plan: &Plan,
        check: impl Fn(&mut Evaluator, &Body) -> Result<(Vec<T>, Vec<RuleStats>)> + Sync,
    ) -> Report<T> {
        let create = || create_evaluator(plan, limits);
        let results = input.bodies().par_iter().map_init(create, |evaluator, body| {
            limits.poll()?;
            let result = check(evaluator, body);
            progress.inspect(|tick| tick());
            result
        });
        let (mut found, mut unchecked, mut cutoff) =
            (Vec::new(), input.unchecked_bodies().to_vec(), None);
        if input.bodies().is_empty() && unchecked.is_empty() {
            let title = "there is no function, closure or constant to check";
            let note = "code that `cfg` leaves out, such as a `#[test]`, is not compiled";
            unchecked.push(Message::new_unchecked("the input", title).with_note(note));
        }
        let mut totals = BTreeMap::new();
        for (body, result) in input.bodies().iter().zip(results.collect::<Vec<_>>()) {
            match result {
                Ok((items, stats)) => {
                    found.extend(items);
                    stats.into_iter().for_each(|rule| add_stats(&mut totals, rule));
                }
                Err(Error::CutShort(limit)) => cutoff = Some(limit),
                Err(Error::Invalid(error)) => {
                    let message = Message::new_unchecked(body.get_subject(), error.message);
                    let message = Message { notes: Vec::from_iter(error.help), ..message };
                    unchecked.push(message.with_label(error.span, ""));
                }
                Err(error) => {
                    unchecked.push(Message::new_unchecked(body.get_subject(), error.to_string()))
                }
            }
        }
        Report { found, unchecked_bodies: unchecked, cutoff, stats: totals.into_values().collect() }
    }
}

pub fn create_evaluator(plan: &Plan, limits: &Limits) -> Evaluator {
    let mut evaluator = Evaluator::new(plan);
    evaluator.set_limits(limits.clone());
    evaluator
}

fn add_stats(totals: &mut BTreeMap<(String, usize), RuleStats>, rule: RuleStats) {
    let position = (rule.span.source.name.clone(), rule.span.range.start);
    let total =
        totals.entry(position).or_insert(RuleStats { round_count: 0, row_count: 0, ..rule });
    total.round_count += rule.round_count;
    total.row_count += rule.row_count;
}
