//! Integers near the 64-bit limits. An overflow is an error only in a derivation that succeeds.

use std::collections::BTreeSet;

use itertools::Itertools;
use kanren::{Error, Options, Program};
use num_bigint::BigInt;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::{build_options, load_program};

/// The distinct answers, and the message of the error that ended the run.
fn run_query(
    program: &Program,
    text: &str,
    options: Options,
) -> (BTreeSet<String>, Option<String>) {
    let query = program.query(text).unwrap();
    let results = match program.run(&query, options) {
        Ok(run) => run.collect(),
        Err(error) => vec![Err(error)],
    };
    let (answers, mut errors): (Vec<_>, Vec<_>) = results.into_iter().partition_result();
    let message = errors.pop().map(|error| match error {
        Error::Invalid(diagnostic) => diagnostic.message,
        other => panic!("{text}: {other}"),
    });
    (answers.iter().map(ToString::to_string).collect(), message)
}

#[track_caller]
fn assert_outcome(program: &Program, text: &str, answers: &[&str], message: Option<&str>) {
    let expected = (answers.iter().map(ToString::to_string).collect(), message.map(String::from));
    assert_eq!(run_query(program, text, Options::default()), expected, "{text}");
}

const SQUARE_OVERFLOW: Option<&str> = Some("4000000000 * 4000000000 does not fit in 64 bits");

#[test]
fn a_guard_on_the_result_rules_out_an_overflow() {
    let program = load_program("fact(0, 1). fact(n, f) :- n > 0, fact(n - 1, g), f == n * g.");
    assert_outcome(
        &program,
        "run* (n) betweeno(4, 200, n), fact(n, f), f < 1000",
        &["4", "5", "6"],
        None,
    );
    let message = Some("21 * 2432902008176640000 does not fit in 64 bits");
    assert_outcome(&program, "run* (n) betweeno(19, 30, n), fact(n, _)", &["19", "20"], message);
}

#[test]
fn a_committed_choice_tests_the_exact_result() {
    let program = Program::standard();
    let text = "run* (q) x == 4000000000, conda { x * x < 10 -> q == 1 ; q == 2 }";
    assert_outcome(&program, text, &["2"], None);
    assert_outcome(&program, &text.replace('<', ">"), &[], SQUARE_OVERFLOW);
}

#[test]
fn a_function_is_not_called_with_an_overflowed_integer() {
    let mut program = Program::standard();
    program.add_function("describe", |text: String| Some(text));
    program.add_function("negate", |value: i64| Some(-value));
    let text = "run* (z) negate(y, z), y == x * x, membero(x, [4000000000, 2]), membero(x, [2])";
    assert_outcome(&program, text, &["-4"], None);
    assert_outcome(&program, "x == 4000000000, describe(x * x, _)", &[], SQUARE_OVERFLOW);
}

#[test]
fn unbounded_arithmetic_is_rejected_quickly() {
    let program = load_program("square(x) :- square(x * x).");
    let (_, message) = run_query(&program, "square(2)", Options::default());
    assert!(message.unwrap().contains("16384 bits"));
}

#[test]
fn a_declared_rule_with_a_search_sees_its_negations_first() {
    let program = load_program(
        ".decl large(X: number) large(4000000000). .decl q(Y: number)
        q(Y) :- membero(X, [4000000000, 2]), Y == X * X, !large(X).",
    );
    assert_outcome(&program, "q(y)", &["4"], None);
}

#[test]
fn an_overflowing_row_is_an_error_whichever_call_comes_first() {
    for body in ["empty(X), square(X)", "square(X), empty(X)"] {
        let program = load_program(&format!(
            ".decl empty(X: number) .decl square(X: number) .decl q(X: number)
            square(X * X) :- X == 4000000000. q(X) :- {body}."
        ));
        assert_outcome(&program, "q(x)", &[], SQUARE_OVERFLOW);
    }
}

const VALUES: [i64; 10] = [
    i64::MIN,
    i64::MIN + 1,
    -4_000_000_000,
    -1,
    1,
    2,
    3_037_000_500,
    1 << 62,
    i64::MAX - 1,
    i64::MAX,
];

/// `V0` and `V1` range over `domain`. Each operation defines the next variable from earlier ones,
/// and each test is on any two.
#[derive(Clone, Debug)]
struct Problem {
    domain: Vec<i64>,
    operations: Vec<(usize, &'static str, usize)>,
    tests: Vec<(usize, &'static str, usize)>,
}

impl Problem {
    fn format_goals(&self) -> Vec<String> {
        let operations = self.operations.iter().zip(2..).map(|(&(left, sign, right), result)| {
            let (left, right) = (left % result, right % result);
            match sign {
                "inverse +" => format!("V{left} == V{result} + V{right}"),
                _ => format!("V{result} == V{left} {sign} V{right}"),
            }
        });
        let count = 2 + self.operations.len();
        let tests = self.tests.iter().map(|&(left, sign, right)| match sign {
            "in" => format!("domain(V{})", left % count),
            "not in" => format!("!domain(V{})", left % count),
            _ => format!("V{} {sign} V{}", left % count, right % count),
        });
        ["domain(V0)", "domain(V1)"]
            .map(String::from)
            .into_iter()
            .chain(operations)
            .chain(tests)
            .collect()
    }

    /// By brute force over exact integers: the answers, and whether any solution overflows.
    fn solve(&self) -> (BTreeSet<String>, bool) {
        let domain = self.domain.iter().copied().map(BigInt::from).collect_vec();
        let (mut answers, mut has_overflow) = (BTreeSet::new(), false);
        for (first, second) in domain.iter().cartesian_product(&domain) {
            let mut values = vec![first.clone(), second.clone()];
            for &(left, sign, right) in &self.operations {
                let [left, right] = [left, right].map(|index| &values[index % values.len()]);
                values.push(match sign {
                    "+" => left + right,
                    "*" => left * right,
                    _ => left - right,
                });
            }
            let holds = self.tests.iter().all(|&(left, sign, right)| {
                let [left, right] = [left, right].map(|index| &values[index % values.len()]);
                match sign {
                    "<" => left < right,
                    "<=" => left <= right,
                    "==" => left == right,
                    "=/=" => left != right,
                    _ => domain.contains(left) == (sign == "in"),
                }
            });
            let fits = values.iter().all(|value| i64::try_from(value).is_ok());
            has_overflow |= holds && !fits;
            answers.extend((holds && fits).then(|| format!("{first}, {second}")));
        }
        (answers, has_overflow)
    }
}

fn generate_problem() -> impl Strategy<Value = Problem> {
    let goals = |signs: &'static [&'static str], counts| {
        prop::collection::vec((0..6usize, select(signs), 0..6usize), counts)
    };
    let operations = goals(&["+", "-", "*", "inverse +"], 1..4);
    let tests = goals(&["<", "<=", "==", "=/=", "in", "not in"], 1..4);
    (subsequence(VALUES.to_vec(), 2..5), operations, tests)
        .prop_map(|(domain, operations, tests)| Problem { domain, operations, tests })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_order_of_goals_changes_neither_the_answers_nor_the_error(
        (problem, goals) in generate_problem().prop_flat_map(|problem| {
            (Just(problem.clone()), Just(problem.format_goals()).prop_shuffle())
        }),
    ) {
        let (body, (answers, has_overflow)) = (goals.join(", "), problem.solve());
        let facts = problem.domain.iter().map(|value| format!("domain({value}).")).join(" ");
        let program = load_program(&format!(
            ".decl domain(X: number) {facts} .decl q(X: number, Y: number) q(V0, V1) :- {body}."
        ));
        let query = format!("run* (V0 V1) {body}");
        for (search, reorder) in [("auto", "auto"), ("classic", "off"), ("bfs", "subsumption")] {
            let options = build_options(search, reorder, 1 << 20);
            let (found, message) = run_query(&program, &query, options);
            prop_assert_eq!((&found, message.is_some()), (&answers, has_overflow), "{}", search);
        }
        // An evaluation that fails gives no rows.
        let (rows, message) = run_query(&program, "q(x, y)", Options::default());
        prop_assert_eq!(message.is_some(), has_overflow);
        prop_assert_eq!(rows, if has_overflow { BTreeSet::new() } else { answers });
    }
}
