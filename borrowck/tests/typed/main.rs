//! Functions over a prelude: reading, shrinking and generating them, with rustc as the oracle.

mod execution;
mod generate;
mod refusals;
mod shrink;

use borrowck::prelude::Prelude;
use borrowck::program::Question;
use borrowck::rules::RuleSet;

fn ask_errors(rules: RuleSet, prelude: &Prelude) -> Question {
    Question::errors(&rules.program().unwrap()).unwrap().with_prelude(prelude).unwrap()
}

/// The name and the whole file of each case in `text`, which has a comment and the shared items first.
fn split_cases(text: &str) -> Vec<(&str, String)> {
    let mut parts = text.split("// case: ");
    let items = parts.next().unwrap().split_once('\n').unwrap().1;
    let cases = parts.map(|part| part.split_once('\n').unwrap());
    cases.map(|(name, function)| (name, format!("{function}{items}"))).collect()
}
