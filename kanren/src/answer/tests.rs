use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::constraint::{AtomType, Comparison, IntegerFormula, IntegerRelation, ResidualGoal};
use crate::limits::Limits;
use crate::print::Scheme;
use crate::term::Var;

fn v(number: u32) -> Term {
    Var(number).into()
}

fn n(number: i64) -> Term {
    number.into()
}

fn disunify<const N: usize>(pairs: [(u32, Term); N]) -> Residual {
    Residual::Disequality(pairs.into_iter().map(|(var, term)| (Var(var), term)).collect())
}

fn absento(term: Term, var: u32) -> Residual {
    Residual::Absento(term, Var(var))
}

fn typed(kind: AtomType, var: u32) -> Residual {
    Residual::Type(kind, Var(var))
}

fn less(left: Term, right: Term) -> Residual {
    let relation = IntegerRelation::Compare(Comparison::Less);
    let formula = IntegerFormula { relation, postfix: [None; 2].into(), is_mirrored: false };
    Residual::Delayed(ResidualGoal::Integer(formula), vec![left, right])
}

fn build_answer(free_count: u32, constraints: impl Into<Vec<Residual>>) -> Answer {
    let limits = Limits::default();
    Answer::new((0..free_count).map(v).collect(), constraints.into(), &WorkMeter::new(&limits, 0))
        .unwrap()
}

fn format_answer(free_count: u32, constraints: impl Into<Vec<Residual>>) -> String {
    Scheme(&build_answer(free_count, constraints)).to_string()
}

#[test]
fn constraints_on_existential_variables_are_dropped() {
    let raw = [disunify([(0, v(1))]), absento(v(1), 0), typed(AtomType::Symbol, 1)];
    assert_eq!(format_answer(1, raw), "_.0");
}

#[test]
fn types_rule_out_disequalities() {
    let (number, symbol) = (typed(AtomType::Number, 1), typed(AtomType::Symbol, 2));
    let impossible = [
        disunify([(1, v(2))]),
        disunify([(1, v(0)), (2, v(0))]),
        disunify([(0, n(1)), (2, v(0))]),
        disunify([(1, Term::list([v(0)]))]),
        disunify([(1, Term::nil())]),
    ];
    for disunify in impossible {
        let raw = [number.clone(), symbol.clone(), disunify];
        assert_eq!(format_answer(3, raw), "((_.0 _.1 _.2) (num _.1) (sym _.2))");
    }
    assert_eq!(
        format_answer(2, [number, disunify([(1, n(3))])]),
        "((_.0 _.1) (=/= ((_.1 3))) (num _.1))"
    );
}

#[test]
fn implied_disequalities_are_dropped() {
    let both = disunify([(0, n(5)), (1, n(5))]);
    assert_eq!(
        format_answer(2, [both.clone(), disunify([(0, n(5))])]),
        "((_.0 _.1) (=/= ((_.0 5))))"
    );
    assert_eq!(
        format_answer(2, [both.clone(), disunify([(0, v(1))])]),
        "((_.0 _.1) (=/= ((_.0 _.1))))"
    );
    assert_eq!(format_answer(2, [both, absento(n(5), 1)]), "((_.0 _.1) (absento (5 _.1)))");
    assert_eq!(
        format_answer(2, [disunify([(1, v(0))]), absento(v(1), 0)]),
        "((_.0 _.1) (absento (_.1 _.0)))"
    );
}

#[test]
fn absences_are_simplified() {
    let tag = || Term::symbol("tag");
    assert_eq!(
        format_answer(1, [absento(tag(), 0), typed(AtomType::Symbol, 0)]),
        "(_.0 (=/= ((_.0 tag))) (sym _.0))"
    );
    assert_eq!(format_answer(1, [absento(Term::list([v(0)]), 0)]), "_.0");
    let raw = [absento(Term::list([n(1), tag()]), 0), absento(tag(), 0), absento(tag(), 0)];
    assert_eq!(format_answer(1, raw), "(_.0 (absento (tag _.0)))");
}

#[test]
fn groups_are_sorted_with_variables_as_text() {
    let terms = [
        Term::list_with_tail([n(1)], n(2)),
        Term::nil(),
        true.into(),
        false.into(),
        Term::symbol("a"),
    ];
    let terms = terms.into_iter().chain([v(2), v(10), Term::symbol("Z"), Term::string("s"), n(7)]);
    let text = format_answer(11, terms.map(|term| absento(term, 0)).collect::<Vec<_>>());
    let order = r#"(7 _.0) ("s" _.0) (Z _.0) (_.10 _.0) (_.2 _.0) (a _.0) (#f _.0) (#t _.0) (() _.0) ((1 . 2) _.0)))"#;
    assert!(text.ends_with(order), "{text}");
    assert!(format_answer(11, [disunify([(2, v(10))])]).ends_with("(=/= ((_.10 _.2))))"));
}

#[test]
fn equivalent_disequalities_have_one_canonical_form() {
    let chain = disunify([(0, v(1)), (1, v(2))]);
    let star = disunify([(1, v(2)), (0, v(2))]);
    assert_eq!(format_answer(3, [chain, star]), "((_.0 _.1 _.2) (=/= ((_.0 _.1) (_.0 _.2))))");
    let triangle = disunify([(0, Term::list([v(1)])), (1, n(3))]);
    assert_eq!(
        build_answer(2, [triangle]),
        build_answer(2, [disunify([(1, n(3)), (0, Term::list([n(3)]))])])
    );
}

#[test]
fn delayed_goals_keep_their_existential_variables_and_the_constraints_on_them() {
    let raw = [less(v(0), v(7)), disunify([(7, n(3))]), disunify([(4, n(3))]), less(v(9), n(0))];
    assert_eq!(build_answer(1, raw).to_string(), "_0 where _1 =/= 3, _0 < _1, _2 < 0");
}

#[test]
fn many_constraints_take_no_quadratic_time() {
    let pairs = (0..20_000).map(|i| disunify([(0, n(1)), (1, n(i))]));
    let chain = (1..2_000).map(|i| less(v(i), v(i + 1)));
    assert_eq!(build_answer(2, pairs.chain(chain).collect::<Vec<_>>()).constraints.len(), 21_999);
}

fn any_constraint() -> impl Strategy<Value = Residual> {
    let term = || prop_oneof![(0..6u32).prop_map(v), (0..2i64).prop_map(n)];
    prop_oneof![
        (term(), term()).prop_map(|(left, right)| less(left, right)),
        (0..6u32, 0..2i64).prop_map(|(var, value)| disunify([(var, n(value))])),
        (0..2u32, 2..4u32, term())
            .prop_map(|(x, y, z)| disunify([(x, v(y)), (y + 2, n(z.is_ground().into()))])),
        (0..6u32, 0..2i64).prop_map(|(var, value)| absento(n(value), var)),
        (0..6u32).prop_map(|var| typed(AtomType::Number, var)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn order_duplicates_and_existential_numbers_do_not_matter(
        (raw, shuffled) in prop::collection::vec(any_constraint(), 0..8).prop_flat_map(|raw| {
            let repeated = [&raw[..], &raw[..raw.len() / 2]].concat();
            (Just(raw), Just(repeated).prop_shuffle())
        }),
        numbers in Just(vec![2, 3, 4, 5]).prop_shuffle(),
    ) {
        let renumber = |var: Var| if var.0 < 2 { var } else { Var(numbers[var.index() - 2]) };
        let other: Vec<_> = shuffled.iter().map(|constraint| constraint.rename_vars(renumber)).collect();
        prop_assert_eq!(build_answer(2, raw), build_answer(2, other));
    }
}
