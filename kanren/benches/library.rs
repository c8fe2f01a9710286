//! The cost of the Rust interface, at a typical input size and at ten times that size.

use divan::Bencher;
use kanren::embed::Snippet;
use kanren::{Program, kanren};
use serde::de::DeserializeOwned;

const SIZES: [i64; 2] = [10_000, 100_000];

fn main() {
    divan::Divan::default().sample_count(5).config_with_args().main();
}

fn collect_answers<T: DeserializeOwned>(program: &Program, query: Snippet) -> Vec<T> {
    program.ask(query).unwrap().map(Result::unwrap).collect()
}

fn build_edge_program(edge_count: i64) -> Program {
    let mut program = Program::standard();
    program.add_facts("edge", (0..edge_count).map(|n| (n, format!("node {}", n + 1)))).unwrap();
    program
}

#[divan::bench(sample_size = 1000)]
fn small_query(bencher: Bencher) {
    let program = Program::standard();
    bencher.bench(|| {
        collect_answers::<(Vec<u8>, Vec<u8>)>(&program, kanren! { appendo(x, y, [1, 2, 3]) })
    });
}

#[divan::bench(args = SIZES)]
fn list_round_trip(bencher: Bencher, size: i64) {
    let (program, items) = (Program::standard(), Vec::from_iter(0..size));
    bencher.bench(|| {
        collect_answers::<Vec<i64>>(&program, kanren! { let xs = items; reverso(xs, ys) })
    });
}

#[divan::bench(args = SIZES)]
fn many_answers(size: i64) -> Vec<i64> {
    collect_answers(
        &Program::standard(),
        kanren! { let max_value = size; betweeno(1, max_value, n) },
    )
}

#[divan::bench(args = SIZES)]
fn function_calls(bencher: Bencher, size: i64) {
    let mut program = Program::standard();
    program.add_function("digits", |n: i64| Some(n.to_string().len()));
    let query = || kanren! { let max_value = size; betweeno(1, max_value, n), digits(n, 1) };
    bencher.bench(|| collect_answers::<i64>(&program, query()));
}

#[divan::bench(args = SIZES)]
fn add_facts_then_lookup(size: i64) -> Vec<String> {
    collect_answers(&build_edge_program(size), kanren! { edge(7, to) })
}

#[divan::bench(args = SIZES, sample_size = 100)]
fn repeated_lookup(bencher: Bencher, size: i64) {
    let program = build_edge_program(size);
    let lookup = || collect_answers::<String>(&program, kanren! { edge(7, to) });
    lookup();
    bencher.bench(lookup);
}

#[divan::bench(args = SIZES, sample_size = 10)]
fn add_fact_then_lookup(bencher: Bencher, size: i64) {
    let mut program = build_edge_program(size);
    collect_answers::<String>(&program, kanren! { edge(7, to) });
    bencher.bench_local(|| {
        program.add_facts("edge", [(-1, "new")]).unwrap();
        collect_answers::<String>(&program, kanren! { edge(-1, to) })
    });
}

#[divan::bench(args = SIZES, sample_size = 10)]
fn repeated_lookup_in_declared_rules(bencher: Bencher, size: i64) {
    let mut program = Program::standard();
    let rules = kanren! {
        .decl link(from: number, to: number)
        .decl reach(from: number, to: number)
        reach(a, b) :- link(a, b).
        reach(a, c) :- reach(a, b), link(b, c).
    };
    program.define(rules).unwrap();
    program.add_facts("link", (0..size).filter(|n| n % 10 > 0).map(|n| (n, n + 1))).unwrap();
    let lookup = || collect_answers::<i64>(&program, kanren! { reach(1, to) });
    lookup();
    bencher.bench(lookup);
}
