//! Naive evaluation: a reference implementation that shares no code with the evaluator.

use std::collections::BTreeMap;

use crate::random::{Argument, Case, RandomAtom, RandomRule};

/// Each row of a relation, with the number of steps in its shortest derivation.
pub type Lengths = BTreeMap<Vec<u32>, u64>;
type Bindings = BTreeMap<char, u32>;

pub fn evaluate_case(case: &Case) -> Vec<Lengths> {
    let mut tables = vec![Lengths::new(); case.columns.len()];
    for (table, rows) in tables.iter_mut().zip(&case.inputs) {
        table.extend(rows.iter().map(|row| (row.clone(), 1)));
    }
    for level in 1..=case.levels[case.levels.len() - 1] {
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for rule in case.rules.iter().filter(|rule| case.levels[rule.head.relation] == level) {
                for (row, length) in apply_rule(rule, &tables) {
                    let best = tables[rule.head.relation].entry(row).or_insert(u64::MAX);
                    improved |= length < *best;
                    *best = length.min(*best);
                }
            }
        }
    }
    tables
}

fn apply_rule(rule: &RandomRule, tables: &[Lengths]) -> Vec<(Vec<u32>, u64)> {
    let mut matches = vec![(Bindings::new(), 1)];
    for atom in &rule.positive {
        let extend = |(bindings, total): (Bindings, u64)| {
            let rows = tables[atom.relation].iter();
            rows.filter_map(move |(row, length)| {
                Some((match_atom(atom, row, &bindings)?, total + length))
            })
        };
        matches = matches.into_iter().flat_map(extend).collect();
    }
    matches.retain(|(bindings, _)| {
        let holds = |atom: &RandomAtom| {
            tables[atom.relation].keys().any(|row| match_atom(atom, row, bindings).is_some())
        };
        !rule.negated.iter().any(holds)
            && rule.disequality.is_none_or(|[a, b]| bindings[&a] != bindings[&b])
            && rule.comparison.is_none_or(|[a, b]| bindings[&a] < bindings[&b])
    });
    let head = |bindings: &Bindings| {
        let value = |argument: &Argument| match argument {
            Argument::Variable(name) => bindings[name],
            Argument::Constant(value) => *value,
            Argument::Wildcard => unreachable!("a head has no wildcard"),
        };
        rule.head.arguments.iter().map(value).collect()
    };
    matches.iter().map(|(bindings, length)| (head(bindings), *length)).collect()
}

pub fn match_atom(atom: &RandomAtom, row: &[u32], bindings: &Bindings) -> Option<Bindings> {
    let conflicts = |(argument, actual): (&Argument, &u32)| match argument {
        Argument::Variable(name) => bindings.get(name).is_some_and(|value| value != actual),
        Argument::Constant(value) => value != actual,
        Argument::Wildcard => false,
    };
    if atom.arguments.iter().zip(row).any(conflicts) {
        return None;
    }
    let mut extended = bindings.clone();
    let unifies = |(argument, &actual): (&Argument, &u32)| match argument {
        Argument::Variable(name) => *extended.entry(*name).or_insert(actual) == actual,
        _ => true,
    };
    atom.arguments.iter().zip(row).all(unifies).then_some(extended)
}
