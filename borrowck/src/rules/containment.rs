//! Proves that one rule set rejects every generated function that another rejects, by the engine's
//! containment prover.

use itertools::Itertools;
use kanren::backward::{InclusionDependency, auxiliary, import_rules, prove_containment};
use kanren::ir::RelationId;
use kanren::{Limits, Program, Result};

use super::interface::{INPUTS, find_relation};
use super::layers::{Layer, remove_layers};
use super::statements::{remove_variance_inference, set_input};

/// A function fails the borrow check if one of these relations has a row.
const ERROR_RELATIONS: [&str; 4] = ["errors", "error", "subset_errors", "move_errors"];

/// Returns `true` only if each generated function that has a row of one of [`ERROR_RELATIONS`] under
/// `rejecting` has one under `accepting`. `false` means that no proof was found.
///
/// Each is a possibly edited [`RuleSet::program`](super::RuleSet::program), with or without the
/// statement layer. Its corrections are ignored.
pub(crate) fn is_contained(
    rejecting: &Program,
    accepting: &Program,
    limits: &Limits,
) -> Result<bool> {
    let add_root = |rules: &mut Program| {
        let ids = ERROR_RELATIONS.iter().map(|name| find_relation(rules, name));
        let ids: Vec<_> = ids.try_collect()?;
        Ok(rules.add(auxiliary::build_exists_relation(rules, &ids, &rules[ids[0]].span)))
    };
    prove_root_containment(rejecting, accepting, add_root, limits)
}

/// As [`is_contained`], for the rows of one of [`ERROR_RELATIONS`].
pub(crate) fn is_relation_contained(
    rejecting: &Program,
    accepting: &Program,
    name: &str,
    limits: &Limits,
) -> Result<bool> {
    prove_root_containment(rejecting, accepting, |rules| find_relation(rules, name), limits)
}

/// Proves that each row of the relation that `find_root` returns for `rejecting` is a row of the
/// one that it returns for `accepting`.
fn prove_root_containment(
    rejecting: &Program,
    accepting: &Program,
    find_root: impl Fn(&mut Program) -> Result<RelationId>,
    limits: &Limits,
) -> Result<bool> {
    let import_root = |linked: &mut Program, rules: &Program| {
        let mut rules = close_inputs(rules)?;
        let root = find_root(&mut rules)?;
        import_rules(linked, &rules, root)
    };
    let mut linked = Program::empty();
    let premise = import_root(&mut linked, rejecting)?;
    let base_subset = linked.lookup("base_subset").filter(|_| !has_user_subsets(rejecting));
    let conclusion = import_root(&mut linked, accepting)?;
    // Each point at which a generated function has a subset follows another.
    let assumption = base_subset.zip(linked.lookup("cfg_edge")).map(|(base_subset, cfg_edge)| {
        InclusionDependency { source: (base_subset, 2), target: (cfg_edge, 1) }
    });
    prove_containment(&linked, premise, conclusion, assumption.as_slice(), limits)
}

/// `rules` without its corrections, and with only what the statement rules derive as inputs. Two
/// programs can share a derived relation, but not an input that has clauses.
fn close_inputs(rules: &Program) -> Result<Program> {
    let mut rules = remove_layers(rules, &[Layer::Corrections]);
    remove_variance_inference(&mut rules);
    for name in INPUTS.into_iter().filter(|&name| name != "cfg_edge") {
        let id = find_relation(&rules, name)?;
        set_input(&mut rules[id], false);
    }
    Ok(rules)
}

/// Whether `base_subset` depends on a user's clause, which may put a subset at the entry point.
fn has_user_subsets(rules: &Program) -> bool {
    let relations = rules.find_reachable(rules.lookup("base_subset"));
    let mut clauses = relations.into_iter().flat_map(|id| &rules[id].clauses);
    clauses.any(|clause| Layer::from_clause(clause) == Layer::User)
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::rules::RuleSet;

    /// The second rule set of each pair has every error of the first, and more.
    const STRICT_CONTAINMENTS: [(&str, &str); 6] = [
        ("polonius", "accumulating"),
        ("polonius", "nll"),
        ("polonius", "lexical"),
        ("alpha", "nll"),
        ("alpha", "lexical"),
        ("nll", "lexical"),
    ];

    fn load_rule_set(name: &str) -> Program {
        name.parse::<RuleSet>().unwrap().program().unwrap()
    }

    fn load_rule_file(text: &str) -> Program {
        let file = tempfile::Builder::new().suffix(".kr").tempfile().unwrap();
        std::fs::write(&file, text).unwrap();
        RuleSet::File(file.path().into()).program().unwrap()
    }

    #[test]
    fn built_in_rule_sets_are_ordered_by_strictness() {
        let programs = RuleSet::NAMES.map(|name| (name, load_rule_set(name)));
        for ((left, rejecting), (right, accepting)) in iproduct!(&programs, &programs) {
            let expected = left == right || STRICT_CONTAINMENTS.contains(&(left, right));
            let is_proved = is_contained(rejecting, accepting, &Limits::default()).unwrap();
            assert_eq!(is_proved, expected, "{left} in {right}");
        }
    }

    #[test]
    fn each_error_relation_is_contained_row_by_row() {
        for ((permissive, strict), name) in iproduct!(STRICT_CONTAINMENTS, ERROR_RELATIONS) {
            let (rejecting, accepting) = (load_rule_set(permissive), load_rule_set(strict));
            let is_proved = is_relation_contained(&rejecting, &accepting, name, &Limits::default());
            assert!(is_proved.unwrap(), "{name} of {permissive} in {strict}");
        }
    }

    #[test]
    fn a_copy_without_a_premise_is_stricter() {
        let text = include_str!("../../rules/polonius.kr").replace("!killed(L, P), ", "");
        let (original, edited) = (load_rule_set("polonius"), load_rule_file(&text));
        assert!(is_contained(&original, &edited, &Limits::default()).unwrap());
        assert!(!is_contained(&edited, &original, &Limits::default()).unwrap());
    }

    #[test]
    fn a_subset_from_a_user_rule_may_lack_a_predecessor() {
        let rule = "base_subset(R1, R2, P) :- \
            universal_region(R1), universal_region(R2), cfg_edge(P, _), !cfg_edge(_, P).";
        let [mut polonius, mut nll] = ["polonius", "nll"].map(load_rule_set);
        let source = kanren::Source::new("mine.kr", rule);
        for rules in [&mut polonius, &mut nll] {
            rules.load_all(std::slice::from_ref(&source), &kanren::read::Disk).unwrap();
        }
        let find_root = |rules: &mut Program| find_relation(rules, "subset_errors");
        assert!(!prove_root_containment(&polonius, &nll, find_root, &Limits::default()).unwrap());
    }
}
