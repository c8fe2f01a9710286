//! The standard relations, in every mode, against Rust's own arithmetic; and the examples.

use insta::assert_snapshot;
use itertools::{Itertools, iproduct};
use kanren::read::{self, Embedded, Item};
use kanren::{Program, Term};

use crate::{build_bounded_options, collect_answers};

#[test]
fn every_standard_relation_has_a_doc_comment() {
    let program = Program::standard();
    let relations = program.in_scope().map(|id| &program[id]);
    let undocumented = relations
        .filter(|relation| relation.doc.is_none())
        .map(|relation| &relation.name)
        .collect_vec();
    assert!(undocumented.is_empty(), "{undocumented:?}");
}

/// Checks the relation `name` against all its `rows` over `0..=MAX_VALUE`. Each of `modes` lists
/// the indexes of the unbound arguments, and must give finitely many answers, all in that range.
fn check_modes(name: &str, build_numeral: fn(i64) -> Term, rows: &[Vec<i64>], modes: &[&[usize]]) {
    let program = Program::standard();
    for unbound in modes {
        let format_call = |row: &Vec<i64>| {
            let format_argument = |(index, &value)| match unbound.contains(&index) {
                true => format!("x{index}"),
                false => build_numeral(value).to_string(),
            };
            format!("{name}({})", row.iter().enumerate().map(format_argument).join(", "))
        };
        let format_answer = |row: &Vec<i64>| {
            unbound
                .iter()
                .map(|&index| format!("x{index} = {}", build_numeral(row[index])))
                .join(", ")
        };
        for (query, rows) in rows.iter().into_group_map_by(|row| format_call(row)) {
            let expected = rows.into_iter().map(format_answer).sorted().collect_vec();
            assert_eq!(collect_answers(&program, &query), expected, "{query}");
        }
    }
}

const MAX_VALUE: i64 = 9;

fn build_rows<const N: usize>(build_row: impl Fn(i64, i64) -> Option<[i64; N]>) -> Vec<Vec<i64>> {
    let candidates = iproduct!(0..=MAX_VALUE, 0..=MAX_VALUE).filter_map(|(a, b)| build_row(a, b));
    candidates
        .filter(|row| row.iter().all(|value| (0..=MAX_VALUE).contains(value)))
        .map(Vec::from)
        .collect()
}

fn check_arithmetic(prefix: &str, build_numeral: fn(i64) -> Term) {
    let check_modes = |name, rows: Vec<_>, unbound| {
        check_modes(&format!("{prefix}{name}"), build_numeral, &rows, unbound)
    };
    check_modes("pluso", build_rows(|a, b| Some([a, b, a + b])), &[&[0], &[1], &[2], &[0, 1]]);
    check_modes("minuso", build_rows(|a, b| Some([a, b, a - b])), &[&[0], &[1], &[2], &[1, 2]]);
    check_modes("timeso", build_rows(|a, b| Some([a, b, a * b])), &[&[2]]);
    check_modes(
        "timeso",
        build_rows(|a, b| (a * b > 0).then_some([a, b, a * b])),
        &[&[0], &[1], &[0, 1]],
    );
    check_modes("lesso", build_rows(|a, b| (a < b).then_some([a, b])), &[&[0]]);
    check_modes("at_mosto", build_rows(|a, b| (a <= b).then_some([a, b])), &[&[0]]);
    check_modes("divo", build_rows(|n, d| (d > 0).then(|| [n, d, n / d, n % d])), &[&[0], &[2, 3]]);
}

fn build_binary(n: i64) -> Term {
    Term::list((0..i64::BITS - n.leading_zeros()).map(|bit| Term::from((n >> bit) & 1)))
}

#[test]
fn peano_arithmetic_runs_in_every_mode() {
    check_arithmetic("peano_", |n| (0..n).fold(Term::symbol("z"), |x, _| Term::compound("s", [x])));
}

#[test]
fn binary_arithmetic_runs_in_every_mode() {
    check_arithmetic("", build_binary);
    let powers = build_rows(|base, n| (base > 1 && n > 0).then(|| [base, n, base.pow(n as u32)]));
    check_modes("expo", build_binary, &powers, &[&[0], &[1], &[2], &[0, 1]]);
}

#[test]
fn integers_divide() {
    let quotients = build_rows(|n, d| (d > 0).then(|| [n, d, n / d, n % d]));
    check_modes("divideo", Term::from, &quotients, &[&[0], &[2, 3]]);
}

#[test]
fn the_other_relations_terminate_in_each_mode() {
    let program = Program::standard();
    let queries = [
        "conso(a, d, [1, 2]), caro([3], b), cdro([4], c), nullo(c), pairo(d), listo(d)",
        "appendo(x, y, [1, 2])",
        "concato([[1], x, [3]], [1, 2, 3])",
        "membero(x, [1, 2, 1])",
        "non_membero(x, [1, 2])",
        "distincto([1, x, 2]), membero(x, [1, 2, 3])",
        "lasto([1, 2], x)",
        "selecto(x, [1, 2], rest)",
        "selecto(1, xs, [2])",
        "rembero(1, [2, 1, 1], xs)",
        "reverso([1, 2, 3], x)",
        "reverso(x, [1, 2, 3])",
        "permuteo([1, 2, 3], x)",
        "permuteo(x, [1, 2])",
        "prefixo(x, [1]), suffixo(y, [2])",
        "subsequenceo(x, [1, 2])",
        "zipo(x, y, [[1 | 2], [3 | 4]])",
        "lookupo(key, [[1 | 'a], [2 | 'b], [1 | 'c]], value)",
        "betweeno(-1, 1, x)",
        "divideo(-7, 2, q, r)",
        "lengtho(['a, 'b], n)",
        "lengtho(xs, 2)",
        "ntho(n, ['a, 'b], x)",
        "ntho(1, xs, 'a)",
        "sumo([1, x, 3], 10)",
        "sorto([3, 1, 2, 1], x)",
        "sorto(x, [1, 2, 3])",
        "peanoo(2, x), peanoo(n, x)",
        "binaryo(1000, x), binaryo(n, x)",
        "divo([1], [], q, r)",
        "(run* (x y) (*o x y (build-num 6)) (<o x y) (<=o x x) (/o y x '(1) '(1)))",
    ];
    let lines = queries
        .map(|query| format!("{query}\n    {}", collect_answers(&program, query).join("\n    ")));
    assert_snapshot!(lines.join("\n"));
}

#[test]
fn the_examples_answer_their_queries() {
    let mut lines = Vec::new();
    for name in read::list_example_names() {
        let items = Program::standard().load(&read::get_example(name).unwrap(), &Embedded(&[]));
        for item in items.unwrap() {
            let Item::Query(task) = item else { panic!("{item:?}") };
            let run = task.program.run(&task.query, build_bounded_options()).unwrap();
            let printed =
                run.map(|answer| format!("{name}: {}", answer.unwrap().named(&task.query)));
            lines.extend(printed.sorted());
        }
    }
    assert_snapshot!(lines.join("\n"));
}
