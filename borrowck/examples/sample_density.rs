//! Measures the variety and the density of random programs, from their text and with rustc alone.
//!
//! `kanren gen rust --random --size 20 -n 2000 --format json | cargo run --release -p borrowck --example sample_density`

use std::collections::BTreeMap;
use std::ops::Range;
use std::process::Command;

use borrowck::program::Code;
use itertools::Itertools;

/// The number of failing programs whose statements are deleted, evenly spaced.
const MAX_COMPILED_PROGRAMS: usize = if cfg!(test) { 10 } else { 200 };

#[derive(serde::Deserialize)]
struct Program {
    source: String,
    code: Option<String>,
}

#[derive(Debug)]
#[allow(dead_code, reason = "`main` prints the fields with `Debug`")]
struct Figures {
    repeats: usize,
    codes: BTreeMap<String, usize>,
    /// The distinct nestings of blocks, branches and loops, without the statements in them.
    skeletons: usize,
    /// The distinct signatures, without the names and the `mut`s of their parameters.
    signatures: usize,
    self_assigning_percent: usize,
    /// Without such a statement, the function lacks its error or is ill formed.
    needed_percent: usize,
    /// The same, if each later statement that names a deleted variable is deleted too.
    needed_with_dependents_percent: usize,
}

fn split_words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|own: char| !own.is_alphanumeric() && own != '_').filter(|word| !word.is_empty())
}

/// The variable that a `let` or a pattern declares.
fn find_variable(line: &str) -> Option<&str> {
    let pattern = line.split_once("let ")?.1.split(" = ").next()?;
    let pattern =
        if line.trim_start().starts_with("let") { pattern.split(':').next()? } else { pattern };
    split_words(pattern).filter(|&word| word != "_").last()
}

/// Whether `line` assigns a place of a variable from a place or a borrow of the same variable.
fn is_self_assignment(line: &str) -> bool {
    let find_base = |text| split_words(text).find(|&word| word != "mut");
    line.split_once(" = ").is_some_and(|(target, value)| find_base(target) == find_base(value))
}

impl Program {
    /// The lines of the file, and the indexes of those in the body of `f`.
    fn split_lines(&self) -> (Vec<&str>, Range<usize>) {
        let lines = self.source.lines().collect_vec();
        let start =
            1 + lines.iter().position(|line| line.starts_with("fn f")).expect("`source` has `f`");
        let length = lines[start..].iter().take_while(|line| line.starts_with(' ')).count();
        (lines, start..start + length)
    }

    fn get_skeleton(&self) -> Vec<&str> {
        let (lines, body) = self.split_lines();
        let braces =
            lines[body].iter().map(|line| line.trim()).filter(|line| line.ends_with(['{', '}']));
        braces
            .map(
                |line| {
                    if line.starts_with('}') {
                        line
                    } else {
                        line.split(' ').next().unwrap_or(line)
                    }
                },
            )
            .collect()
    }

    fn get_signature(&self) -> String {
        let (lines, body) = self.split_lines();
        let signature = lines[body.start - 1]
            .replace('(', "( ")
            .replace(", mut ", ", ")
            .replace("( mut ", "( ");
        signature.split(' ').filter(|word| !word.ends_with(':')).join(" ")
    }

    /// For each statement, the source without it, and without its dependents if `deletes_dependents`.
    fn list_deletions(&self, deletes_dependents: bool) -> Vec<String> {
        let (lines, body) = self.split_lines();
        let find_extent = |start: usize| {
            let indent = lines[start].len() - lines[start].trim_start().len();
            let is_last = |line: &&str| !line[indent..].starts_with(' ') && !line.ends_with('{');
            start..=start + lines[start..].iter().position(is_last).expect("the braces match")
        };
        let starts =
            body.filter(|&index| !lines[index].trim_start().starts_with('}')).collect_vec();
        let delete = |&first: &usize| {
            let (mut deleted, mut variables) = (Vec::new(), Vec::new());
            for &start in &starts {
                let is_dependent = split_words(lines[start]).any(|word| variables.contains(&word));
                if start == first || deletes_dependents && is_dependent {
                    deleted.extend(find_extent(start));
                    variables.extend(find_variable(lines[start]));
                }
            }
            (0..lines.len())
                .filter(|index| !deleted.contains(index))
                .map(|index| lines[index])
                .join("\n")
        };
        starts.iter().map(delete).collect()
    }
}

/// For each source, whether rustc gives it its code, and no error outside the borrow check.
fn check_with_rustc(cases: &[(String, &str)]) -> Vec<bool> {
    let (mut text, mut case_indexes) = (String::new(), Vec::new());
    for (index, (source, _)) in cases.iter().enumerate() {
        let module = format!("mod m{index} {{\n{source}\n}}\n");
        case_indexes.extend(module.lines().map(|_| index));
        text += &module;
    }
    let directory = tempfile::tempdir().expect("a temporary directory can be created");
    std::fs::write(directory.path().join("cases.rs"), text).expect("the file can be written");
    let arguments =
        "cases.rs --edition 2024 --crate-type lib --emit metadata --error-format short -A warnings";
    let mut command = Command::new("rustc");
    let output =
        command.args(arguments.split(' ')).current_dir(&directory).output().expect("rustc runs");
    let (messages, mut codes) =
        (String::from_utf8_lossy(&output.stderr), vec![Vec::new(); cases.len()]);
    // That message is a summary of other errors.
    for message in messages.lines().filter(|line| !line.contains("one or more lifetime errors")) {
        if let Some(["cases", "rs", line, _, "error", code]) = split_words(message).next_array() {
            codes[case_indexes[line.parse::<usize>().expect("`line` is a number") - 1]].push(code);
        }
    }
    let has_code = |(codes, (_, code)): (Vec<&str>, &(String, &str))| {
        codes.contains(code) && codes.iter().all(|own| own.parse::<Code>().is_ok())
    };
    codes.into_iter().zip(cases).map(has_code).collect()
}

fn measure_needed_percent(failing: &[(&Program, &str)], deletes_dependents: bool) -> usize {
    let failing = failing.iter().step_by(failing.len().div_ceil(MAX_COMPILED_PROGRAMS));
    let mut cases = failing.clone().map(|&(own, code)| (own.source.clone(), code)).collect_vec();
    let original_count = cases.len();
    cases.extend(failing.flat_map(|&(own, code)| {
        own.list_deletions(deletes_dependents).into_iter().map(move |source| (source, code))
    }));
    let verdicts = check_with_rustc(&cases);
    let (originals, deletions) = verdicts.split_at(original_count);
    assert!(!originals.contains(&false), "rustc does not give each original its code");
    100 * deletions.iter().filter(|&&has_code| !has_code).count() / deletions.len()
}

fn measure_programs(programs: &[Program]) -> Figures {
    let failing = programs.iter().filter_map(|own| Some((own, own.code.as_deref()?))).collect_vec();
    assert!(!failing.is_empty(), "the input has no failing program");
    let self_assigning = failing.iter().filter(|(own, _)| {
        let (lines, body) = own.split_lines();
        lines[body].iter().any(|line| is_self_assignment(line))
    });
    Figures {
        repeats: programs.len() - programs.iter().unique_by(|own| &own.source).count(),
        codes: failing.iter().map(|own| own.1.to_owned()).counts().into_iter().collect(),
        skeletons: failing.iter().unique_by(|own| own.0.get_skeleton()).count(),
        signatures: failing.iter().unique_by(|own| own.0.get_signature()).count(),
        self_assigning_percent: 100 * self_assigning.count() / failing.len(),
        needed_percent: measure_needed_percent(&failing, false),
        needed_with_dependents_percent: measure_needed_percent(&failing, true),
    }
}

fn main() -> serde_json::Result<()> {
    let programs = serde_json::Deserializer::from_reader(std::io::stdin().lock()).into_iter();
    println!("{:#?}", measure_programs(&programs.collect::<Result<Vec<_>, _>>()?));
    Ok(())
}

#[cfg(test)]
mod tests {
    use borrowck::prelude::Prelude;
    use borrowck::program::{Question, Witness};
    use borrowck::rules::RuleSet;
    use kanren::{Limits, backward::Shard};

    use super::*;

    const SAMPLE_COUNT: usize = 28;

    fn ask_codes(prelude: Option<&str>, codes: [&str; 3]) -> Question {
        let question = Question::errors(&RuleSet::Nll.program().unwrap()).unwrap();
        let preludes = prelude.map(|path| Prelude::open(path).unwrap());
        let question = preludes.iter().try_fold(question, Question::with_prelude).unwrap();
        question.with_codes(codes.map(|code| code.parse::<Code>().unwrap())).unwrap()
    }

    /// The targets for 1,000 failing programs, scaled to a short run.
    #[track_caller]
    fn assert_dense(witnesses: impl Iterator<Item = Witness>, min_count_per_code: usize) {
        let programs = witnesses.take(SAMPLE_COUNT).map(|own| {
            assert_eq!(own.size(), 20, "{own}");
            Program { source: own.source(), code: Some(own.codes()[0].to_string()) }
        });
        let figures = measure_programs(&programs.collect_vec());
        let even_codes = figures.codes.values().filter(|&&count| count >= min_count_per_code);
        assert!(
            even_codes.count() == 3
                && (figures.repeats, figures.self_assigning_percent) == (0, 0)
                && figures.skeletons >= SAMPLE_COUNT / 2
                && figures.signatures >= SAMPLE_COUNT / 5
                && figures.needed_with_dependents_percent >= 75,
            "{figures:#?}"
        );
    }

    #[test]
    fn samples_are_dense_and_varied_in_both_languages() {
        for question in [
            ask_codes(None, ["E0382", "E0499", "E0597"]),
            ask_codes(Some("tests/typed/preludes/small.rs"), ["E0507", "E0515", "E0597"]),
        ] {
            let samples = question.samples(20, 1, Shard::WHOLE, Limits::default()).unwrap();
            assert_dense(samples.map(|own| own.unwrap().failing), SAMPLE_COUNT / 4);
        }
    }

    #[cfg(feature = "proptest")]
    #[test]
    fn the_values_of_a_strategy_are_dense_and_varied() {
        use proptest::strategy::{Strategy, ValueTree};

        let question = ask_codes(None, ["E0381", "E0502", "E0515"]);
        let strategy = borrowck::program::FailingPrograms::new(&question, 20..=20).unwrap();
        let mut runner = proptest::test_runner::TestRunner::deterministic();
        let values = std::iter::repeat_with(|| strategy.new_tree(&mut runner).unwrap().current());
        assert_dense(values, SAMPLE_COUNT / 6);
    }

    #[test]
    fn padding_is_not_counted_as_needed() {
        let source = "fn f() {\n    let a = 0;\n    let mut b = 0;\n    if true {\n        b = b;\n    }\n    a = 0;\n}\n";
        let figures =
            measure_programs(&[Program { source: source.into(), code: Some("E0384".into()) }]);
        let Figures {
            needed_percent, needed_with_dependents_percent, self_assigning_percent, ..
        } = figures;
        assert_eq!(
            [needed_percent, needed_with_dependents_percent, self_assigning_percent],
            [60, 40, 100]
        );
    }
}
