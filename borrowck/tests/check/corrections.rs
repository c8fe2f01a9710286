//! With the corrections the rules agree with rustc, and without any one of them they do not.

use borrowck::check::{Checker, Origin, Settings};
use borrowck::rules::{Layer, RuleSet};

use crate::{collect_errors, open_misjudged, parse_expected_errors};

fn read_expected_errors() -> Vec<(usize, String)> {
    parse_expected_errors(include_str!("inputs/misjudged.rs"))
}

#[test]
fn the_rules_find_exactly_the_marked_errors() {
    let input = open_misjudged();
    for rules in [RuleSet::Polonius, RuleSet::Nll, RuleSet::Alpha] {
        assert_eq!(
            collect_errors(&rules.program().unwrap(), &input),
            read_expected_errors(),
            "{rules}"
        );
    }
}

#[test]
fn rustc_finds_exactly_the_marked_errors() {
    let checker = Checker::new(&RuleSet::Nll.program().unwrap()).unwrap();
    for message in checker.messages(&open_misjudged(), &Settings::default()).found {
        assert_eq!(message.origin, Origin::Rules, "{}", message.render_short());
        assert!(
            !message.notes.iter().any(|note| note.contains("rustc")),
            "{}",
            message.render_short()
        );
    }
}

#[test]
fn each_correction_is_needed() {
    let program = RuleSet::Polonius.program().unwrap();
    let input = open_misjudged();
    let mut redundant_rules = Vec::new();
    for id in program.find_reachable(
        ["errors", "move_errors", "subset_errors"].map(|name| program.lookup(name).unwrap()),
    ) {
        for (index, rule) in program[id].clauses.iter().enumerate() {
            if Layer::from_clause(rule) != Layer::Corrections {
                continue;
            }
            let mut mutant = program.clone();
            mutant[id].clauses.remove(index);
            if collect_errors(&mutant, &input) == read_expected_errors() {
                redundant_rules.push(rule.name.clone().unwrap());
            }
        }
    }
    assert!(redundant_rules.is_empty(), "{redundant_rules:?}");
}
