//! Random tabled programs give the rows that the bottom-up evaluator gives for the same rules.

use fastrand::Rng;
use itertools::Itertools;
use kanren::{Options, Stop};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{build_options, iter_orders, load_program, run_query};

/// The relations of one stratum may call each other, and negate those of the strata before it.
const STRATUM_SIZE: usize = 3;
const RELATION_COUNT: usize = 2 * STRATUM_SIZE;
const VARIABLES: [&str; 3] = ["X", "Y", "Z"];
/// The subterms of each value are values too.
const VALUES: [&str; 7] = ["0", "1", "2", "f(0)", "f(1)", "f(f(0))", "f(f(f(0)))"];

/// One program, in the two forms.
#[derive(Default)]
struct RandomProgram {
    tabled: String,
    declared: String,
}

impl RandomProgram {
    /// With `is_open`, a rule may leave the variables of its head unbound. Its declared form then
    /// takes them from `value`.
    fn new(rng: &mut Rng, is_open: bool) -> RandomProgram {
        let mut program = RandomProgram::default();
        VALUES.iter().for_each(|value| program.add_line(&format!("value({value}).")));
        program.declared += ".decl value(A: term)\n";
        for relation in 0..RELATION_COUNT {
            program.tabled += &format!(".table r{relation}\n");
            program.declared += &format!(".decl r{relation}(A: term, B: term)\n");
            program.add_line(&format!("r{relation}(f(0), f(1))."));
            for _ in 0..rng.usize(0..4) {
                program.add_line(&format!(
                    "r{relation}({}, {}).",
                    choose(rng, &VALUES),
                    choose(rng, &VALUES)
                ));
            }
            for _ in 0..rng.usize(1..4) {
                program.add_rule(rng, relation, is_open);
            }
        }
        program
    }

    fn add_line(&mut self, line: &str) {
        self.tabled += &format!("{line}\n");
        self.declared += &format!("{line}\n");
    }

    /// An argument `f(X)` of a recursive call makes the calls grow, though the rows only shrink.
    fn add_rule(&mut self, rng: &mut Rng, relation: usize, is_open: bool) {
        let (stratum_start, mut bound) = (relation / STRATUM_SIZE * STRATUM_SIZE, Vec::new());
        let mut goals = Vec::new();
        for _ in 0..rng.usize(if is_open { 0..3 } else { 1..4 }) {
            let arguments = [(); 2].map(|()| match rng.usize(0..8) {
                0 => choose(rng, &VALUES).to_string(),
                1 if !is_open && stratum_start == 0 => {
                    format!("f({})", bound.push_mut(choose(rng, &VARIABLES)))
                }
                _ => bound.push_mut(choose(rng, &VARIABLES)).to_string(),
            });
            goals.push(format!(
                "r{}({})",
                rng.usize(0..stratum_start + STRATUM_SIZE),
                arguments.join(", ")
            ));
        }
        let terms = match (is_open, bound.is_empty()) {
            (true, _) => &VARIABLES[..],
            (false, true) => &VALUES[..],
            (false, false) => &bound[..],
        };
        let [left, right, head @ ..] = [(); 4].map(|()| choose(rng, terms));
        if rng.usize(0..3) == 0 {
            let [left, right] = if is_open { head } else { [left, right] };
            goals.insert(rng.usize(0..=goals.len()), format!("{left} =/= {right}"));
        }
        let rule = format!(
            "r{relation}({}) :- succeed{}",
            head.join(", "),
            goals.iter().map(|goal| format!(", {goal}")).join("")
        );
        let (mut tabled, mut declared) = (String::new(), String::new());
        if is_open {
            declared = format!(", value({}), value({})", head[0], head[1]);
        } else if stratum_start > 0 && rng.usize(0..3) == 0 {
            let call = format!("r{}({left}, {right})", rng.usize(0..stratum_start));
            let keyword = choose(rng, &["conda", "condu"]);
            (tabled, declared) =
                (format!(", {keyword} {{ {call} -> fail ; succeed }}"), format!(", !{call}"));
        }
        self.tabled += &format!("{rule}{tabled}.\n");
        self.declared += &format!("{rule}{declared}.\n");
    }
}

fn choose<'a>(rng: &mut Rng, items: &[&'a str]) -> &'a str {
    items[rng.usize(0..items.len())]
}

/// Queries with free, bound, repeated and joined arguments.
fn list_queries(rng: &mut Rng, suffix: &str) -> [String; 5] {
    ["R(x, y)", "R(V, x)", "R(x, x)", "R(V, V), x == 0", "R(x, z), R(z, y)"].map(|template| {
        let expand = |character| match character {
            'R' => format!("r{}", rng.usize(0..RELATION_COUNT)),
            'V' => choose(rng, &VALUES).into(),
            other => other.to_string(),
        };
        let goals: String = template.chars().map(expand).collect();
        format!("run* (x y) {goals}{suffix}")
    })
}

/// Iterative deepening evaluates each call of the query again, so it gets no join.
fn choose_orders(rng: &mut Rng, query: &str, count: usize) -> Vec<(&'static str, &'static str)> {
    let is_join = query.matches("),").count() > usize::from(query.contains("x == 0"));
    rng.choose_multiple(iter_orders().filter(|&(search, _)| search != "iddfs" || !is_join), count)
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn ground_answers_are_the_rows_under_every_order(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let text = RandomProgram::new(rng, false);
        let (tabled, declared) = (load_program(&text.tabled), load_program(&text.declared));
        for query in list_queries(rng, "") {
            let expected = run_query(&declared, &query, Options::default()).answers;
            for (search, reorder) in choose_orders(rng, &query, 4) {
                let actual = run_query(&tabled, &query, build_options(search, reorder));
                let context = format!("{search} {reorder} {query}\n{}", text.tabled);
                prop_assert_eq!(actual.stop, Stop::Exhausted, "{}", context);
                prop_assert_eq!(&actual.answers, &expected, "{}", context);
            }
        }
    }

    #[test]
    fn answers_with_variables_have_the_rows_as_instances(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let text = RandomProgram::new(rng, true);
        let (tabled, declared) = (load_program(&text.tabled), load_program(&text.declared));
        for query in list_queries(rng, ", value(x), value(y)") {
            let mut expected = run_query(&declared, &query, Options::default()).answers;
            expected.dedup();
            for (search, reorder) in choose_orders(rng, &query, 2) {
                let mut actual = run_query(&tabled, &query, build_options(search, reorder));
                actual.answers.dedup();
                let context = format!("{search} {reorder} {query}\n{}", text.tabled);
                prop_assert_eq!(actual.stop, Stop::Exhausted, "{}", context);
                prop_assert_eq!(&actual.answers, &expected, "{}", context);
            }
        }
    }
}
