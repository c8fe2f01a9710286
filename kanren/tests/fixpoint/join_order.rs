//! The order of a rule's literals does not matter. Work is counted by the joins, and never timed.

use std::collections::HashSet;

use fastrand::Rng;
use itertools::Itertools;
use kanren::facts::Facts;
use kanren::fixpoint::{Evaluator, Plan, explain_joins};
use kanren::read::Item;
use kanren::{Limits, Program};

use crate::{evaluate_text, load_program};

/// It is lower than the default, so that small tables show the difference between orders.
const PLANNING_THRESHOLD: u64 = 1000;
const SHUFFLE_COUNT: usize = 6;

/// Binary input relations, with their declarations.
#[derive(Default)]
struct Database {
    declarations: String,
    facts: Facts,
}

impl Database {
    fn add_table(mut self, name: &str, rows: impl IntoIterator<Item = (i64, i64)>) -> Database {
        self.declarations += &format!(".decl {name}(A: number, B: number) .input {name}\n");
        rows.into_iter().for_each(|(a, b)| self.facts.insert(name, vec![a.into(), b.into()]));
        self
    }

    fn add_random_table(self, name: &str, row_count: usize, ranges: [i64; 2]) -> Database {
        let mut rng = Rng::with_seed(self.declarations.len() as u64);
        self.add_table(name, (0..row_count).map(|_| (rng.i64(0..ranges[0]), rng.i64(0..ranges[1]))))
    }

    fn format_program(&self, rules: &str) -> String {
        format!("{}.decl q(A: number, B: number) {rules}", self.declarations)
    }

    /// The number of rows of the binary relation `q`, and the work of the joins.
    fn measure_rules(&self, rules: &str, planning_threshold: u64) -> (u64, u64) {
        let (program, q) = load_program(&self.format_program(rules)).unwrap();
        let mut evaluator = Evaluator::new(&Plan::new(&program, &[q]).unwrap());
        evaluator.set_planning_threshold(planning_threshold);
        let mut tables = evaluator.start(&self.facts).unwrap();
        (tables.count_rows(q).unwrap(), tables.count_join_work())
    }

    /// Completes `prefix` by `body` in several orders, which must all give the same rows.
    #[track_caller]
    fn assert_work_below(&self, max_work: u64, prefix: &str, body: &str) {
        let (mut literals, mut rng) = (body.split(" & ").collect_vec(), Rng::with_seed(1));
        let row_counts = (0..SHUFFLE_COUNT).map(|_| {
            let rules = format!("{prefix} :- {}.", literals.join(", "));
            rng.shuffle(&mut literals);
            let (row_count, work) = self.measure_rules(&rules, PLANNING_THRESHOLD);
            assert!(row_count > 0 && work < max_work, "{rules}: {row_count} rows, {work} work");
            row_count
        });
        assert!(row_counts.collect_vec().iter().all_equal());
    }
}

/// The join of `wide` and `fan` has 1.25 million rows.
fn build_funnel() -> Database {
    let database = Database::default().add_random_table("wide", 5000, [5000, 20]);
    database.add_random_table("fan", 5000, [20, 5000]).add_random_table("few", 10, [5000, 100])
}

/// Every edge begins or ends at node 0, so a join of two edges has a million rows.
fn build_hub() -> Database {
    let spokes = (1..1000).flat_map(|node| [(0, node), (node, 0)]);
    Database::default().add_table("e", spokes.chain([(1, 2)]))
}

#[test]
fn a_chain_starts_from_its_small_table() {
    let (database, body) = (build_funnel(), "wide(X, Y) & fan(Y, Z) & few(Z, W)");
    database.assert_work_below(50_000, "q(X, W)", body);
    let rule = format!("q(X, W) :- {}.", body.replace(" &", ","));
    assert!(database.measure_rules(&rule, u64::MAX).1 > 1_000_000);
}

#[test]
fn selective_tests_and_constants_decide_the_order() {
    let database = build_funnel().add_table("most", (20..5000).map(|value| (value, 0)));
    for test in ["Z < 20", "!most(Z, 0)", "fan(3, Z) & Z > 4800", "X > 4980"] {
        database.assert_work_below(80_000, "q(X, Z)", &format!("wide(X, Y) & fan(Y, Z) & {test}"));
    }
}

#[test]
fn a_skewed_join_comes_after_a_uniform_one_of_larger_tables() {
    let skewed = || (0..2000).map(|value| (value, if value % 2 == 0 { 0 } else { value }));
    let database = Database::default().add_table("a", skewed()).add_table("b", skewed());
    let database = database.add_table("c", (1995..9000).map(|value| (value, value)));
    database.assert_work_below(60_000, "q(X, W)", "a(X, Y) & b(Z, Y) & c(Z, W)");
}

#[test]
fn cycles_through_a_hub_take_linear_work() {
    build_hub().assert_work_below(40_000, "q(A, B + C)", "e(A, B) & e(B, C) & e(C, A)");
    let clique = "e(A, B) & e(A, C) & e(A, D) & e(B, C) & e(B, D) & e(C, D)";
    let spokes = (1..1000).flat_map(|node| [(0, node), (node, 0)]);
    let database = Database::default().add_table("e", spokes.chain([(1, 2), (1, 3), (2, 3)]));
    database.assert_work_below(80_000, "q(A + B, C + D)", clique);
}

#[test]
fn existential_variables_do_not_multiply_the_work() {
    let database = Database::default().add_random_table("e", 400, [30, 30]);
    // There are about 50 million paths.
    let path = "e(A, B) & e(B, C) & e(C, D) & e(D, E) & e(E, F) & e(F, G)";
    database.assert_work_below(300_000, "q(A, G)", path);
    database.assert_work_below(300_000, "q(A, A)", &format!("{path} & e(G, A)"));
    database.assert_work_below(20_000, "q(X, A)", "e(X, A) & e(X, B) & e(X, C) & e(X, D) & D > 27");
}

#[test]
fn a_long_body_finishes_one_existential_subgoal_before_it_begins_another() {
    let database = Database::default().add_random_table("a", 1000, [200, 200]).add_random_table(
        "b",
        4000,
        [200, 200],
    );
    let mut branches = (0..6).map(|i| format!("a(X, A{i}) & b(A{i}, B{i}) & B{i} > {}", 20 * i));
    database.assert_work_below(200_000, "q(X, Y)", &format!("a(X, Y) & {}", branches.join(" & ")));
}

#[test]
fn a_failure_jumps_over_the_loops_that_cannot_repair_it() {
    // Each of the values 0, 1 and 2 is frequent in two tables and absent from the third.
    let build_rows = |absent: i64| {
        let rows = (0..3).filter(move |&key| key != absent).cartesian_product(0..500);
        rows.chain([(3, 3)])
    };
    let database = Database::default().add_table("a", build_rows(0));
    let database = database.add_table("b", build_rows(1)).add_table("c", build_rows(2));
    database.assert_work_below(15_000, "q(X, A + B + C)", "a(X, A) & b(X, B) & c(X, C)");
}

#[test]
fn independent_literals_are_joined_once() {
    let database = Database::default().add_random_table("e", 4000, [400, 400]);
    let cycles = "e(A, B) & e(B, A) & e(X, Y) & e(Y, X)";
    database.assert_work_below(80_000, "q(A, X)", cycles);
    database.assert_work_below(80_000, "q(A, A)", cycles);
    database.assert_work_below(
        80_000,
        "q(0, 0). q(0, Z)",
        &format!("q(0, W) & e(W, Z) & {cycles}"),
    );
}

#[test]
fn a_recursive_rule_is_planned_again_as_its_tables_change() {
    // The rounds along the chain join one row each. The last node then leads into the funnel.
    let edges = (0..3000).map(|node| (node, node + 1)).chain((0..1000).map(|node| (3000, -node)));
    let database = Database::default().add_table("e", edges.chain([(-1, 0)]));
    let labels = (0..=3000).map(|node| (node, node)).chain((1..1000).map(|node| (-node, -1)));
    let members = (0..=3000).map(|node| (node, 0)).chain((0..2000).map(|member| (-1, member)));
    let database = database.add_table("label", labels).add_table("member", members);
    let database = database.add_table("allowed", [(0, 0), (1000, 0)]);
    let body = "q(X, _) & e(X, Y) & label(Y, L) & member(L, M) & allowed(M, _)";
    database.assert_work_below(400_000, "q(0, 0). q(Y, M)", body);
}

#[test]
fn a_closure_has_the_pairs_that_a_search_from_each_node_reaches() {
    const NODE_COUNT: usize = 150;
    let mut rng = Rng::with_seed(0);
    for edge_count in [100, 150, 200, 400] {
        let edges = (0..edge_count)
            .map(|_| (rng.usize(..NODE_COUNT), rng.usize(..NODE_COUNT)))
            .collect_vec();
        let successors = edges.iter().copied().into_group_map();
        let count_reachable = |source: usize| {
            let (mut reached, mut stack) = (HashSet::new(), vec![source]);
            while let Some(node) = stack.pop() {
                stack.extend(
                    successors
                        .get(&node)
                        .into_iter()
                        .flatten()
                        .filter(|&&next| reached.insert(next)),
                );
            }
            reached.len() as u64
        };
        let expected: u64 = (0..NODE_COUNT).map(count_reachable).sum();
        // Ids that are far apart are hashed, and not used as offsets.
        for stride in [1, 5000] {
            let rows = edges.iter().map(|&(from, to)| (from as i64 * stride, to as i64 * stride));
            let database = Database::default().add_table("e", rows);
            for body in ["q(X, Y), e(Y, Z)", "q(Y, Z), e(X, Y)", "q(X, Y), q(Y, Z)"] {
                let rules = format!("q(X, Y) :- e(X, Y). q(X, Z) :- {body}.");
                for threshold in [0, 300] {
                    assert_eq!(database.measure_rules(&rules, threshold).0, expected, "{rules}");
                }
            }
        }
    }
}

#[test]
fn a_closure_passes_each_edge_once_however_long_its_paths() {
    let database = Database::default().add_table("e", (0..1000).map(|node| (node, node + 1)));
    database.assert_work_below(15_000, "q(X, Y) :- e(X, Y). q(X, Z)", "q(X, Y) & e(Y, Z)");
}

#[test]
fn demand_passes_from_the_call_that_has_a_constant() {
    let database = Database::default().add_table("e", (0..1000).map(|node| (node, node + 1)));
    let closure =
        ".decl p(A: number, B: number) p(X, Y) :- e(X, Y). p(X, Z) :- p(X, Y), e(Y, Z), X != Z.";
    database.assert_work_below(10_000, &format!("{closure} q(Y, Z)"), "p(Y, Z) & p(990, Y)");
}

#[test]
fn a_relation_that_is_a_product_is_not_stored() {
    let database = Database::default().add_table("e", (0..1000).map(|node| (node, node + 1)));
    let product =
        ".decl n(A: number) n(X) :- e(X, _). .decl p(A: number, B: number) p(X, Y) :- n(X), n(Y).";
    database.assert_work_below(20_000, &format!("{product} q(X, Y)"), "p(X, Y) & e(Y, X)");
}

#[test]
fn a_large_table_has_each_row_once_and_keeps_the_step_limit() {
    let rows = (0..200).cartesian_product(0..100);
    let database = Database::default().add_table("e", rows.clone().chain(rows));
    let rules = "q(X, Y) :- e(X, Y), X >= 0. q(X, Y) :- e(Y, X).";
    assert_eq!(database.measure_rules(rules, 0).0, 2 * 200 * 100 - 100 * 100);
    let (program, q) = load_program(&database.format_program(rules)).unwrap();
    let mut evaluator = Evaluator::new(&Plan::new(&program, &[q]).unwrap());
    evaluator.set_limits(Limits { steps: Some(19_001), ..Limits::default() });
    let mut tables = evaluator.start(&database.facts).unwrap();
    assert_eq!((tables.has_rows(q).is_err(), tables.count_steps()), (true, 19_001));
}

#[test]
fn an_existence_test_hides_no_overflow() {
    let tables = ".decl a(X: number) a(1). a(9223372036854775807). a(2). .decl b(X: number) b(0).";
    for body in ["b(X), a(Y), Y + 1 > 0", "a(Y), Y + 1 > 0, b(X)"] {
        let outcome = evaluate_text(&format!("{tables} .decl q(X: number) q(X) :- {body}."));
        assert!(outcome.contains("64 bits") || outcome.contains("overflow"), "{outcome}");
    }
    let rule = "q(X) :- a(Y), Y + 1 > 0, b(X), X > 0.";
    assert_eq!(evaluate_text(&format!("{tables} .decl q(X: number) {rule}")), "");
}

#[test]
fn the_order_of_rows_does_not_depend_on_earlier_evaluations() {
    let (database, other) = (build_funnel(), build_funnel().add_random_table("few", 50, [99, 9]));
    let rule = "q(X, W) :- wide(X, Y), fan(Y, Z), few(Z, W).";
    let (program, q) = load_program(&database.format_program(rule)).unwrap();
    let mut evaluator = Evaluator::new(&Plan::new(&program, &[q]).unwrap());
    let [first, _, last] = [&database, &other, &database].map(|database| {
        let mut tables = evaluator.start(&database.facts).unwrap();
        (tables.collect_rows(q).unwrap(), tables.count_join_work())
    });
    assert_eq!(first, last);
}

#[test]
fn an_explanation_gives_each_order_with_its_reason() {
    let database = build_funnel().add_random_table("e", 20_000, [5000, 5000]);
    let rules = "
        q(X, W) :- wide(X, Y), fan(Y, Z), few(Z, W), X > 5.
        q(X, Z) :- wide(X, Y), fan(Y, Z), e(Z, X), !few(X, Z).
        q(X, N) :- few(X, Y), e(Y, _), lengtho([X], N).
        .decl count(N: number) count(0). count(N + 1) :- count(N).
        run* (x y) q(x, y).
        run 1 (n) count(n), n > 3.
        run* (x) membero(x, [1]).";
    let mut program = Program::standard();
    let queries = program.load_text(&database.format_program(rules)).unwrap();
    let explain = |item: &Item| {
        let Item::Query(prepared) = item else { panic!("{item:?} is not a query") };
        explain_joins(&prepared.program, &prepared.query, &database.facts, &Limits::default())
    };
    let [finite, infinite, searched] = [0, 1, 2].map(|index| explain(&queries[index]).unwrap());
    insta::assert_snapshot!(finite.iter().join("\n"));
    assert_eq!((infinite.len(), searched.len()), (1, 0));
}
