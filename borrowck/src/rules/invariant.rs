//! Loads the invariants by which a borrow check can be proved sound; see `execution/invariant.kr`.

use std::iter::zip;

use itertools::{Itertools, chain};
use kanren::backward::auxiliary::build_forwarding_clause;
use kanren::backward::import_rules;
use kanren::ir::{Clause, Clauses, Goal, Relation, RelationId};
use kanren::{Program, Result, Term};

use super::files::load_built_in;
use super::interface::find_relation;
use super::statements::set_input;

/// The relations from which a borrow check learns of loans.
const LOAN_INPUTS: [&str; 3] = ["loan_issued_at", "loan_killed_at", "loan_invalidated_at"];

/// For each invariant that may suit `checker`, the `linked` rules with it.
/// `linked` has the operational semantics, and a copy of what `fails` reaches in `checker`.
pub(crate) fn list_invariants(linked: &Program, checker: &Program) -> Result<Vec<Program>> {
    let mut rules = linked.clone();
    import_rules(&mut rules, checker, find_relation(checker, "requires")?)?;
    let inputs: Vec<_> =
        LOAN_INPUTS.iter().map(|name| find_relation(&rules, name)).try_collect()?;
    let mut readers = rules.find_reachable([find_relation(&rules, "fails")?]);
    readers.retain(|&id| {
        !inputs.contains(&id) && rules.find_reachable([id]).iter().any(|own| inputs.contains(own))
    });
    let dependent = [&readers[..], &inputs].concat();
    if !readers.iter().all(|&id| treats_loans_alike(&rules, id, &dependent)) {
        return Ok(Vec::new());
    }
    let carriers = readers.iter().filter_map(|&id| Some((id, name_carrier(&rules[id], id)?)));
    let variants = chain(carriers.map(Some), [None]).collect_vec();
    for &id in &inputs {
        rules.add(Relation { name: format!("any_{}", rules[id].name).into(), ..rules[id].clone() });
        rules[id].clauses = Clauses::default();
        set_input(&mut rules[id], true);
    }
    let load_variant = |carrier: Option<(RelationId, &str)>| {
        let (mut rules, file) = (rules.clone(), carrier.map_or("local", |_| "global"));
        load_built_in(&mut rules, &format!("execution/invariant/{file}_subsets.kr"))?;
        inputs.iter().for_each(|&id| set_input(&mut rules[id], false));
        if let Some((id, name)) = carrier {
            let (alias, clause) =
                (find_relation(&rules, name)?, build_forwarding_clause(&rules, id));
            rules[alias].clauses.push_back(clause);
        }
        Ok(rules)
    };
    variants.into_iter().map(load_variant).collect()
}

/// The name that `global_subsets.kr` has for `relation`, if that moves loans between regions.
fn name_carrier(relation: &Relation, id: RelationId) -> Option<&'static str> {
    match relation.columns().iter().map(|column| &*column.sort).collect_vec()[..] {
        _ if relation.calls().all(|call| call.relation != id) => None,
        ["region", "loan"] => Some("carries_loan"),
        ["region", "loan", "point"] => Some("carries_loan_at"),
        _ => None,
    }
}

/// Whether the relation `id` has for each loan the rows that it would have if that were the only
/// one, and whatever its number is. A relation without a loan may have the union of those rows.
/// `dependent` are the relations that depend on loans.
fn treats_loans_alike(rules: &Program, id: RelationId, dependent: &[RelationId]) -> bool {
    let list_loans = |relation: RelationId, terms: &[Term]| -> Vec<Term> {
        let columns = zip(rules[relation].columns(), terms);
        columns.filter(|(column, _)| column.sort == "loan").map(|own| own.1.clone()).collect()
    };
    let is_uniform = |clause: &Clause| {
        let head_loans = list_loans(id, &clause.head);
        let (mut loans, mut other_count) = (head_loans.clone(), 0);
        for goal in Goal::walk(&clause.body) {
            let (Goal::Call(call) | Goal::Not(call)) = goal else { continue };
            let own = list_loans(call.relation, &call.arguments);
            let is_negated = matches!(goal, Goal::Not(_));
            let is_empty =
                rules[call.relation].clauses.is_empty() && !rules[call.relation].is_input();
            match own.len() {
                _ if is_empty => loans.extend(own),
                _ if !dependent.contains(&call.relation) => {}
                1 if !is_negated || own == head_loans => loans.extend(own),
                0 if !is_negated && head_loans.is_empty() => {}
                _ => other_count += 1,
            }
        }
        // One variable is in every loan column, and nowhere else.
        let variables = chain(clause.head.iter().flat_map(Term::vars), Goal::vars(&clause.body));
        let occurrences = variables.filter(|&variable| loans.contains(&variable.into()));
        other_count == 0 && loans.iter().all_equal() && occurrences.count() == loans.len()
    };
    rules[id].declaration().is_some() && rules[id].clauses.iter().all(is_uniform)
}
