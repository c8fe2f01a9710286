//! Every phase of an evaluation stops at a limit, and reports it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use itertools::Itertools;
use kanren::facts::{EmptyInputs, Facts, Inputs};
use kanren::fixpoint::{Evaluator, Plan};
use kanren::{Cutoff, Error, Limits, Result};

use crate::load_program;

const INFINITE: &str = ".decl q(X: number) q(0). q(Y) :- q(X), Y == X + 1.";

fn get_cutoff<T>(result: Result<T>) -> Option<Cutoff> {
    match result {
        Ok(_) => None,
        Err(Error::CutShort(cutoff)) => Some(cutoff),
        Err(other) => panic!("{other}"),
    }
}

fn count_until_cutoff(text: &str, inputs: &dyn Inputs, limits: Limits) -> Option<Cutoff> {
    let (program, q) = load_program(text).unwrap();
    let mut evaluator = Evaluator::new(&Plan::complete(&program, &[q]).unwrap());
    evaluator.set_limits(limits);
    get_cutoff(evaluator.start(inputs).and_then(|mut tables| tables.count_rows(q)))
}

fn limit_memory(memory: usize) -> Limits {
    Limits { memory, ..Limits::default() }
}

fn set_interrupt() -> Limits {
    Limits { interrupt: Arc::new(AtomicBool::new(true)), ..Limits::default() }
}

#[test]
fn an_infinite_relation_stops_at_each_kind_of_limit() {
    let deadline = Limits { deadline: Some(Instant::now()), ..Limits::default() };
    assert_eq!(count_until_cutoff(INFINITE, &EmptyInputs, deadline), Some(Cutoff::Time));
    assert_eq!(
        count_until_cutoff(INFINITE, &EmptyInputs, set_interrupt()),
        Some(Cutoff::Interrupted)
    );
    assert_eq!(
        count_until_cutoff(INFINITE, &EmptyInputs, limit_memory(1 << 18)),
        Some(Cutoff::Memory)
    );
    let lists = ".decl q(X: t) q([]). q([0 | X]) :- q(X).";
    assert_eq!(
        count_until_cutoff(lists, &EmptyInputs, limit_memory(1 << 18)),
        Some(Cutoff::Memory)
    );
}

#[test]
fn an_interrupt_stops_planning_and_the_copying_of_facts() {
    let (program, q) = load_program(".decl q(X: number) .input q").unwrap();
    let mut facts = Facts::new();
    facts.insert("q", vec![1.into()]);
    let copy = Facts::read_within(&facts, [&program[q]], &set_interrupt());
    let plan = Plan::complete_with_limits(&program, &[q], &set_interrupt());
    assert_eq!([get_cutoff(copy), get_cutoff(plan)], [Some(Cutoff::Interrupted); 2]);
}

#[test]
fn tables_that_were_cut_short_give_no_rows_and_the_next_start_is_fresh() {
    let (program, q) = load_program(INFINITE).unwrap();
    let mut evaluator = Evaluator::new(&Plan::new(&program, &[q]).unwrap());
    evaluator.set_limits(Limits { steps: Some(50), ..Limits::default() });
    for _ in 0..2 {
        let mut tables = evaluator.start_empty();
        assert_eq!(tables.count_steps(), 0);
        assert_eq!(get_cutoff(tables.has_rows(q)), Some(Cutoff::Steps));
        assert_eq!(get_cutoff(tables.collect_rows(q)), Some(Cutoff::Steps));
        assert_eq!(tables.count_steps(), 50);
    }
}

#[test]
fn an_infinite_search_inside_a_rule_stops() {
    let text = ".decl q(X: t) nat('z). nat(s(x)) :- nat(x). q(X) :- nat(X).";
    let steps = Limits { steps: Some(200), ..Limits::default() };
    assert_eq!(count_until_cutoff(text, &EmptyInputs, steps.clone()), Some(Cutoff::Steps));
    let many_answers = ".decl q(X: number) q(X) :- betweeno(0, 1000000000000, X).";
    assert_eq!(
        count_until_cutoff(many_answers, &EmptyInputs, limit_memory(1 << 22)),
        Some(Cutoff::Memory)
    );
    let many_searches = ".decl q(X: number) q(0). q(X + 1) :- q(X), X < 50, lengtho(_, 9).";
    assert_eq!(count_until_cutoff(many_searches, &EmptyInputs, steps), Some(Cutoff::Steps));
}

#[test]
fn a_proof_stops() {
    let (program, q) =
        load_program(".decl q(X: number) q(0). q(X + 1) :- q(X), X < 5000.").unwrap();
    let mut evaluator = Evaluator::new(&Plan::complete(&program, &[q]).unwrap());
    let limits = Limits::default();
    evaluator.set_limits(limits.clone());
    let tables = &mut evaluator.start_empty();
    assert_eq!(tables.count_rows(q).unwrap(), 5001);
    limits.interrupt.store(true, Ordering::Relaxed);
    assert_eq!(
        get_cutoff(kanren::proof::why(tables, q, &[5000.into()])),
        Some(Cutoff::Interrupted)
    );
}

#[test]
fn loading_stops() {
    let mut facts = Facts::new();
    (0..5000).for_each(|number| facts.insert("q", vec![number.into()]));
    let text = ".decl q(X: number) .input q";
    assert_eq!(count_until_cutoff(text, &facts, limit_memory(1 << 20)), None);
    assert_eq!(count_until_cutoff(text, &facts, limit_memory(1 << 12)), Some(Cutoff::Memory));
}

#[test]
fn iterating_over_compact_bitset_rows_stops() {
    let edges = (0..300).map(|node| format!("e({node}, {}).", node + 1)).join(" ");
    let rules = ".decl q(X: n, Y: n) q(X, Y) :- e(X, Y). q(X, Z) :- q(X, Y), e(Y, Z).";
    let (program, q) = load_program(&format!(".decl e(X: n, Y: n) {edges} {rules}")).unwrap();
    let mut evaluator = Evaluator::new(&Plan::new(&program, &[q]).unwrap());
    let limits = limit_memory(1 << 20);
    evaluator.set_limits(limits.clone());
    let mut tables = evaluator.start_empty();
    assert_eq!(tables.count_rows(q).unwrap(), 300 * 301 / 2);
    assert_eq!(get_cutoff(tables.collect_rows(q)), Some(Cutoff::Memory));
    let result = tables.for_each_row(q, |_| limits.interrupt.store(true, Ordering::Relaxed));
    assert_eq!(get_cutoff(result), Some(Cutoff::Interrupted));
}
