//! Differential tests of abduction against the brute-force enumerator, on random rules.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use kanren::backward::{Kind, Options, Question, Shard, Witness};
use kanren::facts::Facts;
use kanren::{Limits, Program, Term};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::brute_force::{SubsetLattice, canonicalize_facts};
use crate::random_rules::{CONSTANT, NumericFact, RELATIONS, RandomProgram};

const MAX_SIZE: usize = 3;
static LATTICE: LazyLock<SubsetLattice> = LazyLock::new(|| SubsetLattice::new(MAX_SIZE));

pub fn parse_program(rules: &RandomProgram) -> Program {
    let mut program = Program::empty();
    program.load_text(&rules.to_string()).unwrap_or_else(|error| panic!("{error}\n{rules}"));
    program
}

fn build_question(rules: &RandomProgram) -> Question {
    Question::goal(&parse_program(rules), RELATIONS[rules.goal].0).unwrap()
}

fn encode_witness(witness: &Witness) -> Vec<NumericFact> {
    let mut atoms = vec![Term::string("c")];
    let mut facts = Vec::new();
    for (name, rows) in witness.facts().iter() {
        let relation = RELATIONS.iter().position(|(other, _)| *other == name).unwrap();
        for row in rows {
            atoms = atoms.iter().chain(row).unique().cloned().collect();
            let encode = |term| atoms.iter().position(|atom| atom == term).unwrap() as u8;
            facts.push((relation, row.iter().map(encode).collect()));
        }
    }
    facts
}

/// The minimal sets, which must come smallest first and once each.
fn collect_minimal_sets(
    question: &Question,
    size: usize,
    shard: Shard,
) -> BTreeSet<Vec<NumericFact>> {
    let options = Options { max_size: Some(size), shard, ..Options::default() };
    let sets = question.minimal(options).unwrap().witnesses();
    let sets =
        sets.map(|witness| canonicalize_facts(&encode_witness(&witness.unwrap()))).collect_vec();
    assert!(sets.is_sorted_by_key(Vec::len) && sets.iter().all_unique(), "{sets:?}");
    sets.into_iter().collect()
}

fn assert_minimal_sets_match(seed: u64, lattice: &SubsetLattice, size: usize) {
    let rules = RandomProgram::new(seed);
    let expected = lattice.find_minimal_sets(rules.has_constant, |facts| rules.derives_goal(facts));
    assert_eq!(
        collect_minimal_sets(&build_question(&rules), size, Shard::WHOLE),
        expected,
        "seed {seed}\n{rules}"
    );
}

fn assert_differences_match(seed: u64, lattice: &SubsetLattice, size: usize) {
    let (strict, permissive) = (RandomProgram::new(seed), RandomProgram::new(!seed));
    let question = build_question(&strict)
        .accepted_by(&parse_program(&permissive), RELATIONS[permissive.goal].0)
        .unwrap();
    let is_difference =
        |facts: &[NumericFact]| strict.derives_goal(facts) && !permissive.derives_goal(facts);
    let expected =
        lattice.find_minimal_sets(strict.has_constant || permissive.has_constant, is_difference);
    assert_eq!(
        collect_minimal_sets(&question, size, Shard::WHOLE),
        expected,
        "seed {seed}\n{strict}\n{permissive}"
    );
}

pub fn build_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..<_>::default()
    }
}

proptest! {
    #![proptest_config(build_config(100))]

    #[test]
    fn minimal_sets_match_brute_force(seed: u64) {
        assert_minimal_sets_match(seed, &LATTICE, MAX_SIZE);
    }

    #[test]
    fn differences_match_brute_force(seed: u64) {
        assert_differences_match(seed, &LATTICE, MAX_SIZE);
    }

    #[test]
    fn shards_have_each_set_once(seed: u64, count in 2..5u64) {
        let question = build_question(&RandomProgram::new(seed));
        let search_shard = |shard| collect_minimal_sets(&question, MAX_SIZE, shard);
        let shards = (1..=count).map(|number| Shard::new(number, count).unwrap());
        let union = shards.flat_map(search_shard).sorted().collect_vec();
        prop_assert_eq!(union, Vec::from_iter(search_shard(Shard::WHOLE)));
    }

    #[test]
    fn additions_to_loaded_facts_match_brute_force(seed: u64) {
        let rules = RandomProgram::new(seed);
        let mut loaded = Facts::new();
        loaded.insert("edge", vec![Term::string("c"); 2]);
        let question = build_question(&rules);
        prop_assume!(question.inputs().any(|input| input.name == "edge"));
        let edge = [(0, vec![CONSTANT; 2])];
        let with_loaded = |facts: &[NumericFact]| rules.derives_goal(&[facts, &edge].concat());
        let question = question.given(&loaded).unwrap();
        let actual = collect_minimal_sets(&question, MAX_SIZE, Shard::WHOLE);
        prop_assert_eq!(actual, LATTICE.find_minimal_sets(true, with_loaded), "{}", rules);
    }

    #[test]
    fn a_shrunk_set_derives_the_goal_and_is_one_minimal(seed: u64) {
        let rules = RandomProgram::new(seed);
        let question = build_question(&rules);
        let limits = Limits { steps: Some(300), ..Limits::default() };
        let Ok(large) = question.sampler(limits).unwrap().sample(Kind::Hit, 9, seed) else {
            return Ok(());
        };
        let shrink = |facts: &Facts| question.shrink(facts, Limits::default()).unwrap();
        let shrunk = shrink(large.witness.facts()).unwrap();
        let facts = encode_witness(&shrunk);
        prop_assert!(rules.derives_goal(&facts));
        // Where a negation reads the dropped fact, the goal may get a row that it did not have.
        if !rules.to_string().contains('!') {
            let mut subsets = facts.iter().cloned().combinations(facts.len() - 1);
            prop_assert!(!subsets.any(|subset| rules.derives_goal(&subset)), "{shrunk}\n{rules}");
        }
    }

    #[test]
    fn samples_are_of_their_size_and_kind(seed: u64) {
        let rules = RandomProgram::new(seed);
        let question = build_question(&rules);
        prop_assume!(collect_minimal_sets(&question, MAX_SIZE, Shard::WHOLE).len() > 3);
        let limits = Limits { steps: Some(300), ..Limits::default() };
        let mut sampler = question.sampler(limits).unwrap();
        for kind in [Kind::Hit, Kind::NearMiss] {
            let Ok(sample) = sampler.sample(kind, 5, seed) else { continue };
            let facts = encode_witness(&sample.witness);
            prop_assert_eq!(facts.iter().unique().count(), 5);
            prop_assert_eq!(rules.derives_goal(&facts), kind == Kind::Hit);
        }
    }
}

#[test]
#[ignore = "takes minutes; run it in a release build"]
fn larger_sets_match_brute_force() {
    let lattice = SubsetLattice::new(5);
    for seed in 0..1000 {
        assert_minimal_sets_match(seed, &lattice, 5);
        assert_differences_match(seed, &lattice, 5);
    }
}

#[test]
fn an_exhausted_search_has_no_larger_minimal_set() {
    let mut exhausted_count = 0;
    for rules in (0..300).map(RandomProgram::new) {
        let options = Options { max_size: Some(MAX_SIZE), ..Options::default() };
        let mut sets = build_question(&rules).minimal(options).unwrap();
        let actual = sets.by_ref().filter_map(|event| event.unwrap().into_found());
        let actual: BTreeSet<_> =
            actual.map(|witness| canonicalize_facts(&encode_witness(&witness))).collect();
        if sets.stop() == Some(kanren::Stop::Exhausted) {
            let expected =
                LATTICE.find_minimal_sets(rules.has_constant, |facts| rules.derives_goal(facts));
            assert_eq!(actual, expected, "{rules}");
            exhausted_count += 1;
        }
    }
    assert!(exhausted_count > 30, "only {exhausted_count} searches were exhausted");
}
