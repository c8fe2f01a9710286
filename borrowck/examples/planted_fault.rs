//! Finds a seeded bug in a small borrow checker by differential testing against the rules.
//!
//! Run it with `cargo run -p borrowck --features proptest --example planted_fault`.

use std::collections::BTreeSet;

use borrowck::generate::{Term, Witness, failing_facts};
use proptest::prelude::*;
use proptest::test_runner::{TestError, TestRunner};

/// When a checker applies a loan's kill.
#[derive(Clone, Copy)]
enum KillTiming {
    /// On leaving the point, as in the rules.
    OnExit,
    /// On entering it, which is the seeded bug.
    OnEntry,
}

fn read_relation<const N: usize>(set: &Witness, relation: &str) -> BTreeSet<[Term; N]> {
    set.tuples(relation).expect("the rules have this input").into_iter().collect()
}

/// The points with an error, by a direct Rust implementation of the Polonius rules.
fn find_errors(set: &Witness, timing: KillTiming) -> BTreeSet<Term> {
    let (edges, live) = (read_relation(set, "cfg_edge"), read_relation(set, "region_live_at"));
    let killed = read_relation(set, "killed");
    let is_live = |region: &Term, point: &Term| live.contains(&[region.clone(), point.clone()]);
    let successors = |point: &Term| -> Vec<&Term> {
        edges.iter().filter(|[from, _]| from == point).map(|[_, to]| to).collect()
    };

    let subset = compute_fixpoint(read_relation(set, "base_subset"), |rows, [r1, r2, p]| {
        let joined = rows.iter().filter(|[from, _, point]| from == r2 && point == p);
        let next = successors(p).into_iter().filter(|q| is_live(r1, q) && is_live(r2, q));
        joined
            .map(|[_, r3, _]| [r1, r3, p])
            .chain(next.map(|q| [r1, r2, q]))
            .map(clone_row)
            .collect()
    });
    let requires = compute_fixpoint(read_relation(set, "borrow_region"), |_, [r, loan, p]| {
        let survives = |q: &&Term| {
            let point = match timing {
                KillTiming::OnExit => p,
                KillTiming::OnEntry => q,
            };
            is_live(r, q) && !killed.contains(&[loan.clone(), point.clone()])
        };
        let supersets = subset.iter().filter(|[from, _, point]| from == r && point == p);
        let propagated = successors(p).into_iter().filter(survives).map(|q| [r, loan, q]);
        supersets.map(|[_, to, _]| [to, loan, p]).chain(propagated).map(clone_row).collect()
    });

    let invalidates = read_relation(set, "invalidates");
    let is_error = |[r, loan, p]: &[Term; 3]| {
        is_live(r, p) && invalidates.contains(&[p.clone(), loan.clone()])
    };
    requires.into_iter().filter(is_error).map(|[_, _, point]| point).collect()
}

type Rows = BTreeSet<[Term; 3]>;

/// Naive evaluation: applies `derive` to each row until it gives no new row.
fn compute_fixpoint(mut rows: Rows, derive: impl Fn(&Rows, &[Term; 3]) -> Rows) -> Rows {
    loop {
        let new: Rows = rows.iter().flat_map(|row| derive(&rows, row)).collect();
        if new.is_subset(&rows) {
            return rows;
        }
        rows.extend(new);
    }
}

fn clone_row(row: [&Term; 3]) -> [Term; 3] {
    row.map(Term::clone)
}

/// The facts on which the checker and the rules disagree, shrunk, if any are found.
fn find_counterexample(timing: KillTiming) -> Option<Witness> {
    let outcome = TestRunner::deterministic().run(&failing_facts(10..=40), |set| {
        let expected: BTreeSet<Term> = set.rows().iter().map(|row| row[0].clone()).collect();
        prop_assert_eq!(find_errors(&set, timing), expected);
        Ok(())
    });
    match outcome {
        Ok(()) => None,
        Err(TestError::Fail(_, set)) => Some(set),
        Err(TestError::Abort(reason)) => panic!("{reason}"),
    }
}

fn main() {
    for (name, timing) in [("sound", KillTiming::OnExit), ("buggy", KillTiming::OnEntry)] {
        match find_counterexample(timing) {
            None => println!("The {name} checker agrees with the rules."),
            Some(set) => println!("The {name} checker is wrong about these facts:\n{set:#}"),
        }
    }
}

#[test]
fn the_sound_checker_passes() {
    assert_eq!(find_counterexample(KillTiming::OnExit), None);
}

#[test]
fn the_bug_is_caught_and_shrunk_to_a_set_that_still_fails() {
    let set = find_counterexample(KillTiming::OnEntry).expect("the bug is found");
    assert!(set.size() <= 10 && !set.rows().is_empty(), "{set}");
    assert_eq!(set.facts().rows("killed").len(), 1, "{set}");
}
