//! Random systems of integer constraints, against the enumeration of every assignment.

use std::collections::BTreeSet;

use itertools::Itertools;
use kanren::search::{Reordering, SearchOrder};
use kanren::{Program, Stop};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{QueryResult, build_options};

const NAMES: [&str; 3] = ["x", "y", "z"];
const MAX_STEPS: u64 = 1_000_000;

type Assignment = [i64; 3];

#[derive(Clone, Debug)]
enum Expression {
    /// A variable minus the system's offset.
    Variable(usize),
    Constant(i64),
    Operation(char, Box<[Expression; 2]>),
}

impl Expression {
    /// `None` after a division by zero.
    fn evaluate(&self, values: Assignment) -> Option<i64> {
        let (operator, operands) = match self {
            Expression::Variable(index) => return Some(values[*index]),
            Expression::Constant(value) => return Some(*value),
            Expression::Operation(operator, operands) => (operator, operands),
        };
        let (left, right) = (operands[0].evaluate(values)?, operands[1].evaluate(values)?);
        let quotient = || (right != 0).then(|| (left as f64 / right as f64).floor() as i64);
        match operator {
            '+' => Some(left + right),
            '-' => Some(left - right),
            '*' => Some(left * right),
            '/' => quotient(),
            _ => Some(left - right * quotient()?),
        }
    }

    fn format(&self, offset: i64) -> String {
        match self {
            Expression::Variable(index) if offset == 0 => NAMES[*index].to_owned(),
            Expression::Variable(index) => format!("({} - {offset})", NAMES[*index]),
            Expression::Constant(value) => value.to_string(),
            Expression::Operation(operator, operands) => format!(
                "({} {operator} {})",
                operands[0].format(offset),
                operands[1].format(offset)
            ),
        }
    }
}

/// Constraints on three variables, each within its radius of `offset`.
#[derive(Clone, Debug)]
struct System {
    constraints: Vec<(Expression, &'static str, Expression)>,
    radii: Assignment,
    offset: i64,
    /// Shuffles the goals.
    seed: u64,
}

impl System {
    fn list_solutions(&self) -> Vec<Assignment> {
        let holds = |values, (left, relation, right): &(Expression, &str, Expression)| {
            let sides = left.evaluate(values).zip(right.evaluate(values));
            sides.is_some_and(|(left, right)| match *relation {
                "==" => left == right,
                "=/=" => left != right,
                "<" => left < right,
                _ => left >= right,
            })
        };
        let assignments =
            self.radii.iter().map(|&radius| -radius..=radius).multi_cartesian_product();
        let assignments = assignments.map(|values| [values[0], values[1], values[2]]);
        let solutions = assignments
            .filter(|&values| self.constraints.iter().all(|constraint| holds(values, constraint)));
        solutions.map(|values| values.map(|value| value + self.offset)).collect()
    }

    /// The constraints and, from `format_range`, the goals on each variable's range, shuffled.
    fn format(&self, format_range: impl Fn(i64, &str, i64) -> String) -> String {
        let offset = self.offset;
        let constraints = self.constraints.iter().map(|(left, relation, right)| {
            format!("{} {relation} {}", left.format(offset), right.format(offset))
        });
        let ranges = NAMES
            .iter()
            .zip(self.radii)
            .map(|(name, radius)| format_range(offset - radius, name, offset + radius));
        let mut goals = constraints.chain(ranges).collect_vec();
        fastrand::Rng::with_seed(self.seed).shuffle(&mut goals);
        goals.join(", ")
    }
}

fn format_labeled(low: i64, name: &str, high: i64) -> String {
    format!("betweeno({low}, {high}, {name})")
}

fn format_bounded(low: i64, name: &str, high: i64) -> String {
    format!("{low} <= {name}, {name} <= {high}")
}

fn format_solutions(solutions: &[Assignment]) -> Vec<String> {
    solutions.iter().map(|[x, y, z]| format!("x = {x}, y = {y}, z = {z}")).sorted().collect()
}

fn any_system(is_linear: bool) -> impl Strategy<Value = System> {
    let constant = || (-7..=7i64).prop_map(Expression::Constant);
    let leaf = prop_oneof![3 => (0..3usize).prop_map(Expression::Variable), 1 => constant()];
    let expression = leaf.prop_recursive(2, 6, 2, move |inner| {
        let factor = if is_linear { constant().boxed() } else { inner.clone().boxed() };
        prop_oneof![
            (select(&['+', '-'][..]), inner.clone(), inner.clone()),
            (select(&['*', '*', '/', '%'][..]), inner, factor)
        ]
        .prop_map(|(operator, left, right)| {
            Expression::Operation(operator, Box::new([left, right]))
        })
    });
    let constraint = (expression.clone(), select(&["==", "=/=", "<", ">="][..]), expression);
    // The sizes and offsets straddle those at which a domain changes its representation.
    let radii = select(&[[3, 3, 3], [5, 2, 4], [40, 3, 1], [600, 1, 0]][..]);
    let offset =
        select(&[0, 0, 0, 1 << 27, -(1 << 27), 1 << 40, i64::MAX - 600, i64::MIN + 600][..]);
    (prop::collection::vec(constraint, 1..5), radii, offset, any::<u64>())
        .prop_map(|(constraints, radii, offset, seed)| System { constraints, radii, offset, seed })
}

fn run_query(text: &str, search: &str, reorder: &str) -> Vec<String> {
    thread_local!(static PROGRAM: Program = Program::standard());
    let result = PROGRAM
        .with(|program| QueryResult::new(program, text, build_options(search, reorder, MAX_STEPS)));
    assert_eq!(result.stop, Stop::Exhausted, "{text}");
    result.into_sorted_answers()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(200, |count| count.parse().unwrap()),
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn labeling_finds_each_solution_once(
        system in any_system(false),
        search in select(&SearchOrder::NAMES[..]),
        reorder in select(&Reordering::NAMES[..]),
    ) {
        let text = format!("run* (x y z) {}", system.format(format_labeled));
        prop_assert_eq!(run_query(&text, search, reorder), format_solutions(&system.list_solutions()), "{}", text);
    }

    #[test]
    fn an_answer_has_exactly_the_solutions_and_binds_the_unique_values(system in any_system(false)) {
        let (text, solutions) = (format!("run* (x y z) {}", system.format(format_bounded)), system.list_solutions());
        let answers = run_query(&text, "auto", "auto");
        prop_assert_eq!(answers.len(), solutions.len().min(1), "{}", text);
        for answer in answers {
            for (index, name) in NAMES.iter().enumerate() {
                let values: BTreeSet<i64> = solutions.iter().map(|values| values[index]).collect();
                prop_assert_eq!(answer.contains(&format!("{name} = _")), values.len() > 1, "{}: {}", text, answer);
            }
            let text = format!("run* (x y z) {answer}, indomaino(x), indomaino(y), indomaino(z)");
            prop_assert_eq!(run_query(&text, "auto", "auto"), format_solutions(&solutions), "{}", text);
        }
    }

    #[test]
    fn a_choice_commits_exactly_if_its_test_has_a_solution(system in any_system(false), has_call: bool) {
        let test = system.format(format_bounded) + if has_call { ", listo([])" } else { "" };
        let text = format!("run* (q) conda {{ {test} -> q == #t ; q == #f }}");
        let expected = if system.list_solutions().is_empty() { "q = #f" } else { "q = #t" };
        prop_assert_eq!(run_query(&text, "auto", "auto"), [expected], "{}", text);
    }

    #[test]
    fn an_unbounded_linear_system_is_decided(mut system in any_system(true)) {
        system.offset = 0;
        let text = format!("run* (x y z) {}", system.format(|_, name, _| format!("numbero({name})")));
        let Some(answer) = run_query(&text, "auto", "auto").pop() else {
            system.radii = [12; 3];
            prop_assert_eq!(system.list_solutions(), Vec::<Assignment>::new(), "{}", text);
            return Ok(());
        };
        // With coefficients this small, a system with any solution has one this near to zero.
        let ranges = NAMES.map(|name| format_labeled(-20_000, name, 20_000)).join(", ");
        let text = format!("run* (q) onceo {{ {answer}, {ranges}, q == [x, y, z] }}");
        prop_assert_eq!(run_query(&text, "auto", "auto").len(), 1, "{}", text);
    }
}
