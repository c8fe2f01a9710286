//! Abduction of facts whose integers must be solved for, against brute force over a small range.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use kanren::backward::{Event, Kind, Options, Question, Shard, Witness};
use kanren::facts::Facts;
use kanren::fixpoint::{Evaluator, Plan};
use kanren::{Cutoff, Limits, Program, Stop, Term};
use proptest::prelude::*;

use crate::properties::build_config;

const DECLARATIONS: &str = ".decl v(A: number) .decl w(A: number) .decl pair(A: number, B: number)
    .input v, w, pair
    .decl goal(A: number) .decl p(A: number) .decl q(A: number) .decl r(A: number)\n";

/// The random rules read the inputs only through these, so facts outside the ranges never matter.
const BOUNDED_INPUTS: &str = ".decl a(A: number) .decl b(A: number) .decl c(A: number, B: number)
    a(X) :- v(X), X >= -1, X <= 2.
    b(X) :- w(X), X >= 0, X < 4.
    c(X, Y) :- pair(X, Y), 0 <= X, X <= 2, 1 <= Y, Y <= 2.\n";

type IntegerFact = (&'static str, Vec<i64>);

fn parse_program(rules: &str) -> Program {
    let mut program = Program::standard();
    program
        .load_text(&format!("{DECLARATIONS}{rules}"))
        .unwrap_or_else(|error| panic!("{error}\n{rules}"));
    program
}

fn build_question(rules: &str) -> Question {
    Question::goal(&parse_program(rules), "goal").unwrap()
}

fn format_facts(witness: &Witness) -> String {
    format!("{witness:#}").lines().sorted().join(" ")
}

/// The minimal sets up to `size`, sorted, and the reason that the search stopped.
fn list_sets(question: &Question, size: usize, shard: Shard) -> (Vec<String>, Stop) {
    let options = Options { max_size: Some(size), shard, ..Options::default() };
    let mut search = question.minimal(options).unwrap();
    let sets = search.by_ref().map_while(Result::ok).filter_map(Event::into_found);
    (sets.map(|set| format_facts(&set)).sorted().collect(), search.stop().unwrap())
}

fn draw_expression(variables: &[&str], rng: &mut Rng) -> String {
    let [left, right] = [(); 2].map(|()| *rng.choice(variables).unwrap());
    match rng.u8(..12) {
        0 => rng.i8(0..4).to_string(),
        1 | 2 => format!("{left} + {}", rng.i8(1..3)),
        3 => format!("{left} + {right}"),
        4 => format!("{left} * 2 - {right}"),
        5 => format!("{left} * {right}"),
        6 => format!("{left} % 2"),
        7 => format!("{left} / {right}"),
        _ => left.to_string(),
    }
}

/// Stratified rules for `p`, `q`, `r` and `goal`, each of which may call the earlier ones.
fn draw_rules(seed: u64) -> String {
    let (rng, mut rules) = (&mut Rng::with_seed(seed), BOUNDED_INPUTS.to_owned());
    let relations = ["a", "b", "p", "q", "r", "goal"];
    for (index, head) in relations.iter().enumerate().skip(2) {
        let draw_callee = |rng: &mut Rng| relations[rng.usize(..index).max(rng.usize(..index))];
        for _ in 0..rng.u8(1..3) {
            let (mut body, variables) = match rng.u8(..5) {
                0 => ("c(X, Y)".to_owned(), &["X", "Y"][..]),
                1 => (format!("{}(X), {}(Y)", draw_callee(rng), draw_callee(rng)), &["X", "Y"][..]),
                _ => (format!("{}(X)", draw_callee(rng)), &["X"][..]),
            };
            for _ in 0..rng.u8(..3) {
                let [left, right] = [(); 2].map(|()| draw_expression(variables, rng));
                body += &match rng.u8(..6) {
                    0 => format!(", {}({left})", draw_callee(rng)),
                    1 | 2 => format!(", !{}({left})", draw_callee(rng)),
                    _ => {
                        format!(", {left} {} {right}", rng.choice(["<", ">=", "==", "!="]).unwrap())
                    }
                };
            }
            rules += &format!("{head}({}) :- {body}.\n", draw_expression(variables, rng));
        }
        match rng.u8(..8) {
            0 => rules += &format!("{head}(X + 1) :- {head}(X), b(X).\n"),
            1 => rules += &format!("{head}(Y) :- {head}(X), c(X, Y), X != Y.\n"),
            _ => {}
        }
    }
    rules
}

/// The minimal sets of facts within the ranges of [`BOUNDED_INPUTS`], by forward evaluation.
fn find_sets_by_brute_force(program: &Program, size: usize) -> Vec<String> {
    let goal = program.lookup("goal").unwrap();
    let mut evaluator = Evaluator::new(&Plan::plain(program, &[goal]).unwrap());
    let singles = (-1..=2).map(|x| ("v", vec![x])).chain((0..4).map(|x| ("w", vec![x])));
    let pairs = (0..=2).cartesian_product(1..=2).map(|(x, y)| ("pair", vec![x, y]));
    let mut minimal: Vec<BTreeSet<IntegerFact>> = Vec::new();
    for set in singles.chain(pairs).powerset().take_while(|set| set.len() <= size) {
        let mut facts = Facts::new();
        ["v", "w", "pair"].into_iter().for_each(|input| facts.declare(input));
        set.iter()
            .for_each(|(name, row)| facts.insert(*name, row.iter().map(|&x| x.into()).collect()));
        let set = BTreeSet::from_iter(set);
        if !minimal.iter().any(|smaller| smaller.is_subset(&set))
            && evaluator.start(&facts).unwrap().has_rows(goal).unwrap()
        {
            minimal.push(set);
        }
    }
    let format_fact = |(name, row): &IntegerFact| format!("{name}({}).", row.iter().join(", "));
    minimal.iter().map(|set| set.iter().map(format_fact).sorted().join(" ")).sorted().collect()
}

/// Compares the sets of random rules with brute force. Returns whether the search was complete.
fn check_against_brute_force(seed: u64, size: usize) -> bool {
    let rules = draw_rules(seed);
    let question = build_question(&rules).with_max_instances(1000);
    let (actual, stop) = list_sets(&question, size, Shard::WHOLE);
    let mut expected = find_sets_by_brute_force(&parse_program(&rules), size);
    let is_complete = stop != Stop::CutShort(Cutoff::Incomplete);
    expected.retain(|set| is_complete || actual.contains(set));
    assert_eq!(actual, expected, "{stop:?}, seed {seed}\n{rules}");
    is_complete
}

proptest! {
    #![proptest_config(build_config(40))]

    #[test]
    fn solved_sets_match_brute_force(seed: u64) {
        prop_assert!(check_against_brute_force(seed, 2));
    }
}

#[test]
#[ignore = "takes minutes; run it in a release build"]
fn larger_solved_sets_match_brute_force() {
    let incomplete = (0..500).filter(|seed| !check_against_brute_force(*seed, 3)).collect_vec();
    assert!(incomplete.len() < 25, "seeds {incomplete:?} are incomplete");
}

#[test]
fn finitely_many_solutions_are_all_listed() {
    let cases: [(&str, &[&str]); 11] = [
        ("goal(X) :- v(X), X * 7 == 700.", &["v(100)."]),
        ("goal(X) :- v(X), v(Y), X + Y == 1000, X - Y == 2.", &["v(499). v(501)."]),
        ("goal(X) :- v(X), X % 7 == 3, X > 50, X < 66.", &["v(52).", "v(59)."]),
        ("goal(X) :- v(X), X * X == 1369.", &["v(-37).", "v(37)."]),
        ("goal(X) :- v(X), divideo(X, 1000, 7, 3).", &["v(7003)."]),
        (
            "odd(N) :- N % 2 == 1. goal(X) :- v(X), betweeno(90, 94, X), odd(X).",
            &["v(91).", "v(93)."],
        ),
        ("goal(X) :- v(X), w(Y), X < Y, Y < X.", &[]),
        ("p(Y) :- v(X), Y * 3 == X. goal(Y) :- p(Y), Y - 5 == 1000.", &["v(3015)."]),
        ("goal(X) :- pair(X, _), X * 7 == 700.", &["pair(100, 0).", "pair(100, 100)."]),
        ("goal(X) :- v(X), w(X + 1), X * 2 == 5000.", &["v(2500). w(2501)."]),
        (
            "p(X) :- v(X), X > 500. goal(X) :- v(X), !p(X), X > 497, X != 499, !w(X + 1).",
            &["v(498).", "v(500)."],
        ),
    ];
    for (rules, expected) in cases {
        let (actual, stop) = list_sets(&build_question(rules), 9, Shard::WHOLE);
        assert_eq!(actual, expected, "{rules}");
        assert_eq!(stop, Stop::Exhausted, "{rules}");
    }
}

#[test]
fn a_truncated_list_is_incomplete_and_has_a_set_from_each_rule() {
    let question = build_question("goal(X) :- v(X), X > 1000000. goal(X) :- v(X), X * 7 == 700.");
    let (sets, stop) = list_sets(&question.with_max_instances(3), 1, Shard::WHOLE);
    assert_eq!(sets, ["v(100).", "v(1000001).", "v(1000002)."]);
    assert_eq!(stop, Stop::CutShort(Cutoff::Incomplete));
}

#[test]
fn a_recursion_that_depends_on_an_unknown_is_unrolled_but_not_exhausted() {
    let rules = "p(0). p(N + 1) :- p(N), v(L), N < L. goal(N) :- p(N), N == 30, !p(31).";
    let (sets, stop) = list_sets(&build_question(rules), 1, Shard::WHOLE);
    assert_eq!((sets, stop), (vec!["v(30).".to_owned()], Stop::CutShort(Cutoff::Incomplete)));
}

#[test]
fn unknowns_are_solved_against_loaded_facts() {
    let mut loaded = Facts::new();
    [3, 500].into_iter().for_each(|value| loaded.insert("w", vec![Term::from(value)]));
    let question = build_question("goal(X) :- v(X), w(Y), X + Y == 1000.").given(&loaded).unwrap();
    assert_eq!(list_sets(&question, 1, Shard::WHOLE).0, ["v(500).", "v(997)."]);
}

#[test]
fn shards_have_each_solved_set_once() {
    let question = build_question("goal(X) :- pair(X, Y), v(Z), 0 < X, X <= Y, Y <= Z, Z < 4.");
    let list_shard = |number| list_sets(&question, 2, Shard::new(number, 3).unwrap()).0;
    let union = (1..=3).flat_map(list_shard).sorted().collect_vec();
    assert_eq!((union.len(), &union), (10, &list_sets(&question, 2, Shard::WHOLE).0));
}

#[test]
fn samples_have_solved_integers() {
    let question = build_question("goal(X) :- v(X), w(Y), X + Y == 1000, X - Y == 2.");
    let mut sampler = question.sampler(Limits::default()).unwrap();
    for (seed, kind) in (0..20).zip([Kind::Hit, Kind::NearMiss].into_iter().cycle()) {
        let witness = sampler.sample(kind, 12, seed).unwrap().witness;
        let text = format_facts(&witness);
        assert_eq!(text.split(' ').unique().count(), 12, "{text}");
        assert_eq!(text.contains("v(501)") && text.contains("w(499)"), kind == Kind::Hit, "{text}");
    }
}
