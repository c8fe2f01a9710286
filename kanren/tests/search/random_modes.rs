//! Random, mostly well-moded programs: directional code against the general machine.

use fastrand::Rng;
use itertools::Itertools;
use kanren::{Options, Stop};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::directional::{REPEAT, search_depth_first};
use crate::{QueryResult, build_options, load_program};

const HOT_COUNT: usize = 20;
const RELATION_COUNT: usize = 3;
const MAX_REFERENCE_STEPS: u64 = 400;
const LEAVES: &str = "
    next(0, 1). next(1, 2). next(2, 3). next(3, 0). next([], 0).
    both(x, x). both(x, f(x, 1)).
    size([], 0). size([_ | xs], n + 1) :- size(xs, n).
    pick([x | xs], [x | xs]). pick([x | xs], [y, x | ys]) :- pick(xs, [y | ys]).
    join([], [1]). join([x | xs], [x | ys]) :- join(xs, ys).
    spread(x, 0) :- x < 2. spread(x, x) :- x >= 1. spread([_ | xs], y) :- spread(xs, y).";

/// Writes the clauses of relations `pN(depth, input, output, output)`.
struct ClauseWriter {
    rng: Rng,
    /// The variables that the goals so far should have bound.
    known: Vec<String>,
}

impl ClauseWriter {
    fn choose(&mut self, items: &[&str]) -> String {
        items[self.rng.usize(..items.len())].to_string()
    }

    fn write_new_variable(&mut self) -> String {
        self.known.push(format!("V{}", self.known.len()));
        self.known[self.known.len() - 1].clone()
    }

    fn write_operand(&mut self) -> String {
        match self.rng.u32(..40) {
            0 => self.choose(&["U", "200000000", "-5000000000", "9223372036854775807"]),
            1..30 if !self.known.is_empty() => {
                self.known[self.rng.usize(..self.known.len())].clone()
            }
            _ => self.rng.u32(..4).to_string(),
        }
    }

    fn write_term(&mut self, depth: u32, write_leaf: fn(&mut Self) -> String) -> String {
        let choice = self.rng.u32(..if depth == 0 { 10 } else { 15 });
        let mut write_child = || self.write_term(depth - 1, write_leaf);
        match choice {
            0 => self.choose(&["[]", "'a", "1", "[1, 2]"]),
            1..10 => write_leaf(self),
            10..13 => format!("[{} | {}]", write_child(), write_child()),
            _ => format!("f({}, {})", write_child(), write_child()),
        }
    }

    fn write_input(&mut self) -> String {
        self.write_term(2, Self::write_operand)
    }

    fn write_output(&mut self) -> String {
        match self.rng.u32(..12) {
            0 => self.write_input(),
            1 => self.write_term(1, Self::write_new_variable),
            _ => self.write_new_variable(),
        }
    }

    fn write_test(&mut self) -> String {
        let (left, right) = (self.write_operand(), self.write_operand());
        match self.rng.u32(..8) {
            0 => format!("{}({left})", self.choose(&["numbero", "symbolo"])),
            1 => format!("absento('a, {left})"),
            2..5 => format!("{left} =/= {}", self.write_input()),
            _ => format!("{left} {} {right}", self.choose(&["<", "<=", ">=", "==", "+ 1 =/="])),
        }
    }

    fn write_goal(&mut self) -> String {
        match self.rng.u32(..12) {
            0 | 1 => self.write_test(),
            2 => {
                let (left, right) = (self.write_operand(), self.write_operand());
                let operator = self.choose(&["+", "-", "*", "/", "%"]);
                format!("{left} {operator} {right} == {}", self.write_new_variable())
            }
            3 => {
                let count = self.known.len();
                let test = if self.rng.bool() { self.write_test() } else { self.write_goal() };
                let (keyword, then) = (self.choose(&["conda", "condu"]), self.write_input());
                self.known.truncate(count);
                let otherwise = self.write_input();
                let result = self.write_new_variable();
                format!("{keyword} {{ {test} -> {result} == {then} ; {result} == {otherwise} }}")
            }
            4..7 => {
                let name = self.choose(&["next", "both", "both", "size", "pick", "join", "spread"]);
                let input = if self.rng.bool() {
                    self.write_operand()
                } else {
                    self.choose(&["[1, 2, 3]", "[0]", "1"])
                };
                format!("{name}({input}, {})", self.write_output())
            }
            _ => {
                let (callee, input) = (self.rng.usize(..RELATION_COUNT), self.write_input());
                format!("p{callee}(E, {input}, {}, {})", self.write_output(), self.write_output())
            }
        }
    }

    fn write_clause(&mut self, relation: usize, is_base: bool) -> String {
        self.known.clear();
        let input = self.write_term(u32::from(!is_base), Self::write_new_variable);
        let mut goals = vec![if is_base { "D <= 0" } else { "D > 0, E == D - 1" }.to_string()];
        goals.extend((0..if is_base { 0 } else { self.rng.u32(1..4) }).map(|_| self.write_goal()));
        let mut write_result = || match self.known.last().cloned() {
            Some(last) if self.rng.bool() => {
                self.choose(&["$", "[1 | $]", "f($, 2)"]).replace('$', &last)
            }
            _ => self.write_input(),
        };
        let (first, second) = (write_result(), self.write_input());
        format!("p{relation}(D, {input}, {first}, {second}) :- {}.", goals.join(", "))
    }

    /// The relations, and `main(x, y)`, which calls one of them.
    fn write_program(&mut self) -> String {
        let clauses = (0..RELATION_COUNT).cartesian_product([false, true, false]).collect_vec();
        let mut text = clauses
            .into_iter()
            .map(|(index, is_base)| self.write_clause(index, is_base))
            .join("\n");
        let input = self.choose(&["1", "[1, 2]", "[2, 0, 1]", "f(1, 2)", "[1 | X]", "f(0, _)"]);
        let prefix = self.choose(&["", "", "", "", "", "X == Y,", "X =/= 1,", "Y == [_ | _],"]);
        let (depth, suffix) = (self.rng.u32(1..4), self.choose(&["", "both(Y, _),"]));
        text += &format!("\nmain(X, Y) :- {prefix} p0({depth}, {input}, X, Y), {suffix} true.");
        text
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(150, |count| count.parse().unwrap()),
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        max_shrink_iters: 0,
        max_global_rejects: u32::MAX,
        ..ProptestConfig::default()
    })]

    /// A slice of one step is too short for directional code, and a short one ends within it.
    #[test]
    fn a_hot_call_has_the_answers_of_a_cold_one(seed: u64, slice_steps in prop_oneof![10..80_u32, Just(u32::MAX)]) {
        let text = ClauseWriter { rng: Rng::with_seed(seed), known: Vec::new() }.write_program();
        let program = load_program(&format!("{REPEAT} {LEAVES} {text}"));
        let run = |count, search, reorder, max_steps| {
            let options = Options { search, ..build_options("dfs", reorder, max_steps) };
            QueryResult::new(&program, &format!("warm_up({}), repeat({count}), main(x, y)", 1000 * (count - 1)), options)
        };
        let cold = run(1, search_depth_first(1), "off", MAX_REFERENCE_STEPS);
        prop_assume!(matches!(cold.stop, Stop::Exhausted | Stop::Failed) && cold.stats.steps > 7);
        let expected = vec![cold.answers; HOT_COUNT].concat();
        let hot = run(HOT_COUNT, search_depth_first(slice_steps), "off", u64::MAX);
        prop_assert!((&hot.answers, hot.stop) == (&expected, cold.stop), "{text}\n{:?}", hot.answers.iter().counts());
        // Hoisting adds constraints on outputs, and inlining.
        let hot = run(HOT_COUNT, search_depth_first(slice_steps), "auto", u64::MAX);
        prop_assert_eq!((hot.answers.iter().counts(), hot.stop), (expected.iter().counts(), cold.stop), "{}", text);
    }
}
