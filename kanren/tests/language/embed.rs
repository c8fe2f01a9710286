//! Relations in a Rust program.

use std::collections::BTreeMap;

use insta::assert_snapshot;
use itertools::Itertools;
use kanren::embed::{MAX_DEPTH, Snippet, ToTerm};
use kanren::{Program, Result, Term, Var, kanren, read};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::build_seeded_config;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum TestValue {
    Unit,
    Scalars(i64, bool, char, String, ()),
    Wrapped(Box<TestValue>),
    Fields { id: Id, maybe: Option<Option<u8>>, point: Point, marker: Marker },
    Many(Vec<TestValue>),
    Keyed(BTreeMap<String, TestValue>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Id(u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Marker;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Point {
    x: i8,
    y: i8,
}

fn generate_value() -> impl Strategy<Value = TestValue> {
    let build_fields = |(id, maybe, x, y)| TestValue::Fields {
        id: Id(id),
        maybe,
        point: Point { x, y },
        marker: Marker,
    };
    let leaf = prop_oneof![
        Just(TestValue::Unit),
        any::<(i64, bool, char, String)>().prop_map(|(a, b, c, d)| TestValue::Scalars(
            a,
            b,
            c,
            d,
            ()
        )),
        any::<(u32, Option<Option<u8>>, i8, i8)>().prop_map(build_fields),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|value| TestValue::Wrapped(value.into())),
            vec(inner.clone(), 0..3).prop_map(TestValue::Many),
            btree_map(any::<String>(), inner, 0..3).prop_map(TestValue::Keyed),
        ]
    })
}

fn ask_all<T: DeserializeOwned>(program: &Program, query: impl Into<Snippet>) -> Result<Vec<T>> {
    program.ask(query)?.collect()
}

proptest! {
    #![proptest_config(build_seeded_config(128))]

    #[test]
    fn a_value_round_trips_through_a_query_and_through_text(value in generate_value()) {
        let query = kanren! { let input = value; x == input };
        let actual = ask_all::<TestValue>(&Program::empty(), query);
        prop_assert_eq!(actual.unwrap(), [value.clone()]);
        let term = value.to_term().unwrap();
        prop_assert_eq!(read::parse_term(&term.to_string()).unwrap(), term);
    }
}

#[test]
fn the_macro_and_the_text_produce_the_same_clauses() {
    let text = r#"
        .decl edge(from: number, to: number)
        .input edge
        /// far: a "long" edge, #1.
        far(a, b) :- edge(a, b), !edge(b, _), a + 1 < b * -2, a =/= 0, b >= 1.
        pick([x | _], y) :- conda { x == 'two-words -> y == #t ; fresh (z) { y == f(z, "a # b") } }.
        one(x) :- x == 1."#;
    let (mut from_text, mut from_macro) = (Program::empty(), Program::empty());
    from_text.define(text).unwrap();
    let snippet = kanren! {
        .decl edge(from: number, to: number)
        .input edge
        /// far: a "long" edge, #1.
        far(a, b) :- edge(a, b), !edge(b, _), a + 1 < b * -2, a =/= 0, b >= 1.
        pick([x | _], y) :- conda { x == 'two-words -> y == #t ; fresh (z) { y == f(z, "a # b") } }.
        one(x) :- x == 1.
    };
    from_macro.define(snippet).unwrap();
    let format_program =
        |program: &Program| program.format_file(&program.ids().collect_vec()).to_string();
    assert_eq!(format_program(&from_macro), format_program(&from_text));
}

#[test]
fn a_declared_variable_shadows_a_rust_value() {
    let query =
        kanren! { let n = 1; let list = [2]; a == [n | list], fresh (n) { n == 5, b == n } };
    assert_eq!(ask_all::<(Vec<u8>, u8)>(&Program::empty(), query).unwrap(), [(vec![1, 2], 5)]);
}

#[test]
fn declared_rules_use_added_facts_and_functions() {
    let mut program = Program::empty();
    program.add_function("gcd", |a: u64, b: u64| (1..=a).rev().find(|d| a % d + b % d == 0));
    let rules = kanren! {
        .decl pair(a: number, b: number)
        .input pair
        .decl common(d: number)
        common(d) :- pair(a, b), gcd(a, b, d).
    };
    program.define(rules).unwrap();
    program.add_facts("pair", [(12, 18), (6, 6), (0, 1), (-1, 1)]).unwrap();
    assert_eq!(ask_all::<u64>(&program, "common(d)").unwrap(), [6]);
}

#[test]
fn threads_share_a_program() {
    let program = Program::standard();
    let count_answers =
        |n| ask_all::<u8>(&program, kanren! { let n = n; betweeno(1, n, x) }).unwrap().len();
    std::thread::scope(|scope| {
        let threads = [2, 3].map(|n| scope.spawn(move || count_answers(n)));
        assert_eq!(threads.map(|thread| thread.join().unwrap()), [2, 3]);
    });
}

#[test]
fn values_nest_up_to_the_limit_and_lists_have_no_length_limit() {
    let build_nested =
        |depth| (0..depth).fold(TestValue::Unit, |inner, _| TestValue::Wrapped(inner.into()));
    let deepest = build_nested(MAX_DEPTH).to_term().unwrap();
    assert_eq!(deepest.decode::<TestValue>().unwrap(), build_nested(MAX_DEPTH));
    let expected = format!("error: a Rust value cannot nest more than {MAX_DEPTH} deep");
    assert_eq!(build_nested(MAX_DEPTH + 1).to_term().unwrap_err().to_string(), expected);
    let too_deep = Term::compound("Wrapped", [deepest]);
    assert_eq!(too_deep.decode::<TestValue>().unwrap_err().to_string(), expected);
    let long = vec![7_u8; 100_000];
    assert_eq!(long.to_term().unwrap().decode::<Vec<u8>>().unwrap(), long);
}

#[test]
fn invalid_conversions_and_definitions_are_errors() {
    let program = &mut Program::standard();
    let results = [
        ask_all::<u8>(program, "x == 300").map(drop),
        ask_all::<u8>(program, "x == f(1)").map(drop),
        ask_all::<Vec<u8>>(program, "x == [1 | _]").map(drop),
        ask_all::<u8>(program, "x < _a").map(drop),
        ask_all::<TestValue>(program, "x == 'Unknown").map(drop),
        ask_all::<TestValue>(program, "x == Unit(1)").map(drop),
        ask_all::<Point>(program, "x == Point(1, 2, 3)").map(drop),
        ask_all::<Point>(program, "x == Line(1, 2)").map(drop),
        ask_all::<u8>(program, kanren! { let n = 0.5; x == n }).map(drop),
        ask_all::<u8>(program, kanren! { let n = u64::MAX; x == n }).map(drop),
        ask_all::<u8>(program, kanren! { let n = Term::from(Var(0)); x == n }).map(drop),
        program.define("run* (x) x == 1."),
        program.add_facts("appendo", [(1, 2)]),
        program.add_facts("cell", [1]),
        program.add_facts("none", [(); 0]),
    ];
    assert_snapshot!(results.map(|result| result.unwrap_err().to_string()).join("\n"));
}

#[test]
fn the_macro_binds_rust_constants_and_rejects_a_bare_variant() {
    let mut program = Program::empty();
    let actual = ask_all(&program, kanren! { x == [true, false, None] });
    assert_eq!(actual.ok(), Some(vec![(true, false, None::<u8>)]));
    let error = program.define(kanren! { value(Unit). }).unwrap_err();
    assert!(format!("{error:?}").contains("write `'Unit` for a symbol"), "{error}");
    program.define("value(Anything).").unwrap();
}
