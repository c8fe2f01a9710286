//! The reference enumerator: every fact set up to a size, once each up to renaming.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::random_rules::{CONSTANT, INPUT_COUNT, NumericFact, RELATIONS};

/// The sets in order of size, each with the indices of its subsets that have one fact fewer.
pub struct SubsetLattice(Vec<(Vec<NumericFact>, Vec<usize>)>);

/// The least labelling over all permutations of `facts`, with atoms numbered by first occurrence.
pub fn canonicalize_facts(facts: &[NumericFact]) -> Vec<NumericFact> {
    let relabel = |permutation: Vec<&NumericFact>| {
        let mut atoms = vec![CONSTANT];
        let mut get_label = |atom: &u8| {
            if !atoms.contains(atom) {
                atoms.push(*atom);
            }
            atoms.iter().position(|other| other == atom).unwrap() as u8
        };
        let facts = permutation.into_iter();
        facts.map(|(relation, row)| (*relation, row.iter().map(&mut get_label).collect())).collect()
    };
    facts.iter().permutations(facts.len()).map(relabel).min().unwrap()
}

/// Each well-sorted fact over the constant, the atoms of `facts` and two fresh atoms.
fn iter_extensions(facts: &[NumericFact]) -> impl Iterator<Item = NumericFact> {
    let arguments = facts
        .iter()
        .flat_map(|(relation, row)| row.iter().copied().zip(RELATIONS[*relation].1.chars()));
    let sorts: BTreeMap<u8, char> = arguments.chain([(CONSTANT, 'n')]).collect();
    (0..INPUT_COUNT).flat_map(move |relation| {
        let domains = RELATIONS[relation].1.chars().map(|sort| {
            let used = sorts.iter().filter(|&(_, &other)| other == sort).map(|(&atom, _)| atom);
            used.chain(if sort == 'n' { 100..102 } else { 102..103 }).collect_vec()
        });
        domains.multi_cartesian_product().map(move |row| (relation, row))
    })
}

impl SubsetLattice {
    pub fn new(max_size: usize) -> SubsetLattice {
        let mut sets: Vec<(Vec<NumericFact>, Vec<usize>)> = vec![(Vec::new(), Vec::new())];
        let mut level_start = 0;
        for _ in 0..max_size {
            let mut next_level: BTreeMap<Vec<NumericFact>, Vec<usize>> = BTreeMap::new();
            for (index, (facts, _)) in sets.iter().enumerate().skip(level_start) {
                for fact in iter_extensions(facts).filter(|fact| !facts.contains(fact)) {
                    let superset = canonicalize_facts(&[&facts[..], &[fact]].concat());
                    next_level.entry(superset).or_default().push(index);
                }
            }
            level_start = sets.len();
            sets.extend(next_level);
        }
        SubsetLattice(sets)
    }

    /// The sets that satisfy `predicate` while none of their subsets does.
    pub fn find_minimal_sets(
        &self,
        allows_constant: bool,
        predicate: impl Fn(&[NumericFact]) -> bool,
    ) -> BTreeSet<Vec<NumericFact>> {
        let mut excludes_supersets: Vec<bool> = Vec::new();
        let mut minimal = BTreeSet::new();
        for (facts, subsets) in &self.0 {
            let has_constant = facts.iter().any(|(_, row)| row.contains(&CONSTANT));
            let is_excluded = (has_constant && !allows_constant)
                || subsets.iter().any(|&index| excludes_supersets[index]);
            excludes_supersets
                .push(is_excluded || (predicate(facts) && minimal.insert(facts.clone())));
        }
        minimal
    }
}
