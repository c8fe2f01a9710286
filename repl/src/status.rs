//! Exit statuses and error reporting.

use std::io;
use std::process::ExitCode;

use kanren::{Cutoff, Diagnostic, Error};

use crate::output::{has_stderr_color, note};

/// An exit status. Statuses combine by `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Status {
    Done = 0,
    /// `check` found errors, or a test failed.
    ErrorsFound = 1,
    BadInput = 2,
    /// A time, step or memory limit was reached, or a generator may have missed results.
    CutShort = 3,
    Interrupted = crate::interrupt::EXIT_STATUS,
}

/// Prints `error`, which may be a bare [`Diagnostic`], on standard error. Ignores a closed pipe.
pub fn report_error(error: &anyhow::Error) -> Status {
    if is_closed_pipe(error) {
        return Status::Done;
    }
    if let Some(cutoff) = error.chain().find_map(as_cutoff) {
        return report_cutoff("", cutoff);
    }
    let diagnostic = error.chain().find_map(|cause| match cause.downcast_ref() {
        Some(Error::Invalid(diagnostic)) => Some(&**diagnostic),
        _ => error.downcast_ref(),
    });
    let diagnostic = diagnostic.cloned().unwrap_or_else(|| Diagnostic::new(format!("{error:#}")));
    note!("{}", diagnostic.render(has_stderr_color()));
    Status::BadInput
}

/// The memory limit has a default, so its message names the option.
pub fn report_cutoff(prefix: &str, cutoff: Cutoff) -> Status {
    let hint = if cutoff == Cutoff::Memory { " (the option max-memory raises it)" } else { "" };
    note!("{prefix}cut short: {cutoff}{hint}");
    cutoff.into()
}

pub fn report_warning(diagnostic: &Diagnostic) {
    note!("{}", diagnostic.render(has_stderr_color()).replacen("error", "warning", 1));
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let json_kind = cause.downcast_ref().and_then(serde_json::Error::io_error_kind);
        cause.downcast_ref().map(io::Error::kind).or(json_kind) == Some(io::ErrorKind::BrokenPipe)
    })
}

fn as_cutoff(cause: &(dyn std::error::Error + 'static)) -> Option<Cutoff> {
    match cause.downcast_ref() {
        Some(Error::CutShort(cutoff)) => Some(*cutoff),
        _ if let Some(error) = cause.downcast_ref::<io::Error>() => as_cutoff(error.get_ref()?),
        _ => cause.downcast_ref().copied(),
    }
}

impl From<Cutoff> for Status {
    fn from(cutoff: Cutoff) -> Status {
        if cutoff == Cutoff::Interrupted { Status::Interrupted } else { Status::CutShort }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        ExitCode::from(status as u8)
    }
}
