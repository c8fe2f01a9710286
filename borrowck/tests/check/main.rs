//! The forward check, compared with polonius-engine and rustc.

mod conflicts;
mod corrections;
mod engine;
mod findings;
mod projects;
mod variance;

use borrowck::check::{Checker, Input, Message, Options, Origin, Settings};
use kanren::{Limits, Program};

/// Compiles functions whose verdict from the uncorrected facts differs from rustc's.
fn open_misjudged() -> Input {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/check/inputs/misjudged.rs");
    let input = Input::open(path, &Options::default(), &Limits::default()).unwrap();
    assert_eq!(input.unchecked_bodies(), []);
    input
}

/// The lines and codes that the rules themselves report.
fn collect_errors(program: &Program, input: &Input) -> Vec<(usize, String)> {
    let report = Checker::new(program).unwrap().messages(input, &Settings::default());
    assert_eq!(report.unchecked_bodies, []);
    let summarize = |message: Message| {
        (message.get_primary_span().unwrap().line(), message.code.unwrap_or("lifetime".into()))
    };
    report
        .found
        .into_iter()
        .filter(|message| message.origin == Origin::Rules)
        .map(summarize)
        .collect()
}

/// The lines and codes in the comments of `source`.
fn parse_expected_errors(source: &str) -> Vec<(usize, String)> {
    let lines = (1..).zip(source.lines());
    lines.filter_map(|(number, line)| Some((number, line.split_once(" // ")?.1.into()))).collect()
}
