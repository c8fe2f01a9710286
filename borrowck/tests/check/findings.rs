//! The findings that the library returns.

use borrowck::check::{BorrowError, Checker, LivenessCause, Settings};
use borrowck::rules::RuleSet;
use kanren::{Cutoff, Limits};

use crate::open_misjudged;

fn find_errors(function: &str) -> Vec<BorrowError> {
    let mut input = open_misjudged();
    input.select(function).unwrap();
    let checker = Checker::new(&RuleSet::Polonius.program().unwrap()).unwrap();
    let findings = checker.findings(&input.bodies()[0].read_facts().unwrap(), &Limits::default());
    findings.unwrap().into_iter().map(|finding| finding.error).collect()
}

#[test]
fn an_invalidated_loan_has_a_borrow_and_a_later_use() {
    let [BorrowError::Loan(loan), ..] = &find_errors("activate_under_shared_loan")[..] else {
        panic!()
    };
    assert!(loan.borrow.is_some() && !loan.is_from_earlier_iteration);
    assert!(
        matches!(&loan.liveness_cause, Some(LivenessCause::Use { variable, .. }) if variable == "_2")
    );
    assert!(loan.constraint_path.windows(2).all(|pair| pair[0].shorter == pair[1].longer));
}

#[test]
fn a_move_error_has_moves_unless_the_path_was_never_initialized() {
    let count_moves = |function| match &find_errors(function)[..] {
        [BorrowError::Move(error), ..] => error.moves.len(),
        other => panic!("{other:?}"),
    };
    assert_eq!((count_moves("store_through_moved"), count_moves("store_in_new_union")), (1, 0));
}

#[test]
fn a_region_error_has_a_constraint_path_between_its_regions() {
    let [BorrowError::Region(error)] = &find_errors("escapes_with_no_loan")[..] else { panic!() };
    assert_eq!(error.constraint_path[0].longer, error.required.longer);
    assert_eq!(error.constraint_path.last().unwrap().shorter, error.required.shorter);
}

#[test]
fn a_report_names_the_limit_that_was_reached() {
    let checker = Checker::new(&RuleSet::Polonius.program().unwrap()).unwrap();
    let limits = Limits { steps: Some(1), ..Limits::default() };
    let report = checker.messages(&open_misjudged(), &Settings { limits, ..Settings::default() });
    assert_eq!(report.cutoff, Some(Cutoff::Steps));
}
