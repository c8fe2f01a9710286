//! Edge cases of unification and constraints, on terms that are known at compile time and on terms
//! that are built at run time.

use kanren::{Program, Stop};

use crate::{QueryResult, build_options, load_program};

const RELATIONS: &str = "
    same(x, x).
    apart(x, y) :- x =/= y.
    without(x, y) :- absento(x, y).
    // A term of 2^n leaves in n cells.
    doubled(0, x, x).
    doubled(n, x, [y | y]) :- n > 0, doubled(n - 1, x, y).
    // A list whose pairs are allocated before their elements are bound.
    ones(0, []).
    ones(n, [x | xs]) :- n > 0, ones(n - 1, xs), x == 1.
    tails([]).
    tails([_ | xs]) :- same(ys, xs), tails(ys).
    bit(0, 'off). bit(1, 'on).
";

fn assert_answers(cases: &[(&str, &[&str])]) {
    let program: Program = load_program(RELATIONS);
    for &(query, expected) in cases {
        for (search, reorder) in
            [("auto", "auto"), ("bfs", "off"), ("classic", "off"), ("dfs", "subsumption")]
        {
            let answers =
                QueryResult::new(&program, query, build_options(search, reorder, 100_000))
                    .into_sorted_answers();
            assert_eq!(answers, expected, "{query} with {search} and {reorder}");
        }
    }
}

#[test]
fn the_occurs_check_rejects_cyclic_terms() {
    assert_answers(&[
        ("x == [x]", &[]),
        ("same(x, f(1, [2, x]))", &[]),
        ("same([x, y], [[y], [x]])", &[]),
        ("same(y, [1 | z]), same(z, [x]), x == [2, y]", &[]),
        ("same(x, f(_y)), same(_y, 1)", &["x = f(1)"]),
    ]);
}

#[test]
fn lists_and_compounds_do_not_unify() {
    assert_answers(&[
        ("same(f(x), ['f | x])", &[]),
        ("same(f(x, 2), f(x, 2, 3))", &[]),
        ("same(f([x], [2]), f([1], [3]))", &[]),
        ("same(f([[x], 2], [y]), f([[1], 2], [x]))", &["x = 1, y = 1"]),
        ("[x, y] == [1, 2]", &["x = 1, y = 2"]),
        ("f(x, 2) == [1, 2]", &[]),
    ]);
}

#[test]
fn shared_subterms_are_traversed_once() {
    assert_answers(&[
        ("doubled(60, x, _a), doubled(60, 1, _b), same(_a, _b)", &["x = 1"]),
        ("doubled(60, x, _a), same(x, _a)", &[]),
        ("doubled(60, x, _a), without(1, _a), membero(x, [1, 2])", &["x = 2"]),
    ]);
}

#[test]
fn the_occurs_check_on_the_tails_of_a_list_is_linear() {
    let program = load_program(RELATIONS);
    // A quadratic occurs check would take hours here.
    let result = QueryResult::new(
        &program,
        "ones(200000, _xs), tails(_xs)",
        build_options("auto", "off", 1 << 21),
    );
    assert_eq!((result.answers.len(), result.stop), (1, Stop::Exhausted));
}

#[test]
fn a_list_that_is_ground_on_one_branch_is_still_checked_on_another() {
    assert_answers(&[(
        "ones(40, _a), appendo(_a, [x], _b), (x == 1, same(_c, _b), tails(_c) ; same(x, _b))",
        &["x = 1"],
    )]);
}

#[test]
fn a_disequality_persists_until_it_is_decided() {
    assert_answers(&[
        ("apart(x, y), same(x, y)", &[]),
        ("apart(x, _y), same(_y, _z), same(_z, x)", &[]),
        ("apart([x, y], [1, 2]), same(x, 1), membero(y, [2, 3])", &["x = 1, y = 3"]),
        ("apart([x, y], [1, 2]), same(y, 2), membero(x, [1, 3])", &["x = 3, y = 2"]),
        ("apart([x, 1], [y, z]), same(z, 1), same(y, x)", &[]),
        ("apart(x, [_y]), same(x, [1]), same(_y, 1)", &[]),
        ("apart(x, [x]), x == 1", &["x = 1"]),
    ]);
}

#[test]
fn type_and_absento_constraints_follow_bindings() {
    assert_answers(&[
        ("symbolo(x), numbero(y), same(x, y)", &[]),
        ("numbero(x), membero(x, ['a, \"s\", [1], 4000000000, 7])", &["x = 4000000000", "x = 7"]),
        ("without('a, x), same(x, f(_y)), membero(_y, ['a, ['a], 'b])", &["x = f('b)"]),
        ("without(x, [1, [2]]), membero(x, [1, [2], [], 3])", &["x = 3"]),
        ("without('f, x), x == f(1)", &["x = f(1)"]),
        ("without(x, f(1, 2, 3)), membero(x, [[2 | 3], 2, f(1, 2, 3)])", &["x = [2 | 3]"]),
    ]);
}

#[test]
fn a_small_table_works_in_every_mode() {
    assert_answers(&[
        ("bit(1, x)", &["x = 'on"]),
        ("bit(x, x)", &[]),
        ("bit(x, [x])", &[]),
        ("bit(x, y), bit(z, y), z =/= 0", &["x = 1, y = 'on, z = 1"]),
        (
            "same(x, y), bit(x, 'off), bit(_, z)",
            &["x = 0, y = 0, z = 'off", "x = 0, y = 0, z = 'on"],
        ),
    ]);
}

#[test]
fn a_delayed_goal_runs_when_bound_or_stays_as_a_residual() {
    assert_answers(&[
        ("x < y, same(y, z), same(z, 2), membero(x, [1, 2])", &["x = 1, y = 2, z = 2"]),
        ("x < 3, _y < 3, same(_y, 1)", &["x = _0, _0 < 3"]),
    ]);
}

#[test]
fn variables_share_their_absent_atoms_and_keep_their_own() {
    let query = "run* (y z) absento(1, x), absento(2, x), absento(3, z), lasto([[y, z]], x), (y == 3 ; y == [2] ; z == 1 ; z == 3 ; z == 4)";
    let answers =
        QueryResult::new(&Program::standard(), query, build_options("dfs", "off", 1_000)).answers;
    let expected = [
        "y = 3, z = _0, absento(1, _0), absento(2, _0), absento(3, _0)",
        "y = _0, z = 4, absento(1, _0), absento(2, _0)",
    ];
    assert_eq!(answers, expected);
}
