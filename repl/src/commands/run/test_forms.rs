//! Runs Scheme's `test` forms.

use std::collections::HashSet;
use std::io::{self, Write};

use anyhow::Result;
use itertools::Itertools;
use kanren::print::Scheme;
use kanren::read::SchemeTest;
use kanren::{Answer, Error, Stop};

use super::settings::QuerySettings;
use super::timed_run::TimedRun;
use crate::output::{ERROR, Output, note};
use crate::status::{Status, report_error};

/// A failed test shows this many answers beyond the expected number. Its search stops at the next.
const MAX_EXTRA_ANSWERS: usize = 10;

#[derive(Default)]
pub struct TestResults {
    passed_count: usize,
    failed_count: usize,
    reported_errors: HashSet<String>,
}

impl TestResults {
    /// Prints `test` if it fails. A test that is cut short has failed.
    pub fn run_test(
        &mut self,
        test: &SchemeTest,
        settings: &QuerySettings,
        out: &mut Output,
    ) -> Result<Status> {
        let max_shown = test.expected.as_ref().split_list().0.len() + MAX_EXTRA_ANSWERS;
        let mut answers = Vec::new();
        let (status, suffix) = match collect_answers(test, settings, &mut answers, max_shown + 1) {
            Ok(Some(Stop::CutShort(cutoff))) | Err(Error::CutShort(cutoff)) => {
                (cutoff.into(), format!(", cut short: {cutoff}"))
            }
            Ok(_) if test.matches_answers(&answers) => {
                self.passed_count += 1;
                return Ok(Status::Done);
            }
            outcome => outcome.map(|_| (Status::ErrorsFound, String::new()))?,
        };
        self.failed_count += 1;
        let (title, span) = (test.title.escape_debug(), &test.prepared.query.span);
        writeln!(out, "{span}: {}: {title}", out.apply_style(ERROR, "failed"))?;
        writeln!(out, "  expected: {}", Scheme(test.expected.as_ref()))?;
        let ellipsis = if answers.len() > max_shown { " …" } else { "" };
        let found = answers.iter().take(max_shown).map(Scheme).format(" ");
        writeln!(out, "     found: ({found}{ellipsis}){suffix}")?;
        Ok(status)
    }

    /// Counts a failure. One invalid relation can affect many tests, so each error is printed once.
    pub fn report_invalid_test(&mut self, error: &Error) -> Status {
        self.failed_count += 1;
        let is_new = self.reported_errors.insert(error.to_string());
        if is_new { report_error(&error.clone().into()) } else { Status::BadInput }
    }

    pub fn print_summary(&self, out: &mut Output) -> io::Result<()> {
        match (self.passed_count, self.failed_count) {
            (0, 0) => Ok(()),
            (passed, failed) => writeln!(out, "{passed} passed, {failed} failed"),
        }
    }
}

fn collect_answers(
    test: &SchemeTest,
    settings: &QuerySettings,
    answers: &mut Vec<Answer>,
    max_count: usize,
) -> kanren::Result<Option<Stop>> {
    let (prepared, options) = (&test.prepared, settings.build_options("classic")?);
    let (mut search, mut stop) =
        (TimedRun::start(&prepared.program, &prepared.query, options)?, None);
    while stop.is_none() && answers.len() < max_count {
        stop = search.run_slice(answers, max_count)?;
    }
    if settings.tracing.stats {
        note!("{}", search.format_stats());
    }
    Ok(stop)
}
