//! Every plan gives the rows of the naive evaluation, and every proof is a shortest one.

use std::collections::BTreeMap;

use kanren::facts::TermId;
use kanren::fixpoint::{Evaluator, Plan, Tables};
use kanren::ir::RelationId;
use kanren::proof::{Fact, Proof, StepId, why, why_not};
use kanren::{Atom, Program, Term};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::naive;
use crate::random::{Case, RowSet};

struct LoadedCase {
    case: Case,
    program: Program,
    ids: Vec<RelationId>,
    /// It is small, so that rules are planned again in the middle of their runs.
    planning_threshold: u64,
}

impl LoadedCase {
    fn new(seed: u64, node_count: u32) -> LoadedCase {
        let (case, mut program) = (Case::new(seed, node_count), Program::empty());
        program.load_text(&case.format_program()).unwrap();
        let ids =
            (0..case.columns.len()).map(|index| program.lookup(&format!("r{index}")).unwrap());
        LoadedCase { ids: ids.collect(), case, program, planning_threshold: seed % 4 * 10 }
    }

    fn insert_inputs<'a>(&self, evaluator: &'a mut Evaluator, inputs: &[RowSet]) -> Tables<'a> {
        let mut tables = evaluator.start_empty();
        for (&id, rows) in self.ids.iter().zip(inputs) {
            for row in rows {
                tables.insert(
                    id,
                    &row.iter().map(|&value| TermId::from_small(value)).collect::<Vec<_>>(),
                );
            }
        }
        tables
    }

    /// The rows of some relations, on which the initial and the cost-based join orders must agree.
    fn evaluate_plan(&self, plan: kanren::Result<Plan>, roots: &[RelationId]) -> Vec<RowSet> {
        let mut evaluator = Evaluator::new(&plan.unwrap());
        let [initial, cost_based] = [u64::MAX, self.planning_threshold].map(|threshold| {
            self.insert_inputs(&mut evaluator, &Case::new(0, 6).inputs).has_rows(roots[0]).unwrap();
            evaluator.set_planning_threshold(threshold);
            let rows = self.collect_rows(&mut evaluator, roots);
            evaluator.set_planning_threshold(u64::MAX);
            rows
        });
        assert_eq!(initial, cost_based, "{}", self.case.format_program());
        initial
    }

    fn collect_rows(&self, evaluator: &mut Evaluator, roots: &[RelationId]) -> Vec<RowSet> {
        let mut tables = self.insert_inputs(evaluator, &self.case.inputs);
        let rows = |&id: &RelationId| {
            let mut rows = RowSet::new();
            let numbers =
                |row: &[TermId]| row.iter().map(|value| value.as_small().unwrap()).collect();
            tables.for_each_row(id, |row| assert!(rows.insert(numbers(row)))).unwrap();
            assert_eq!(tables.count_rows(id).unwrap(), rows.len() as u64);
            rows
        };
        roots.iter().map(rows).collect()
    }

    fn assert_optimized_plans_give(&self, expected: &[RowSet]) {
        let (program, ids, text) = (&self.program, &self.ids, self.case.format_program());
        assert_eq!(self.evaluate_plan(Plan::complete(program, ids), ids), expected, "{text}");
        for first in self.case.inputs.len()..ids.len() {
            for roots in [first..first + 1, first..(first + 2).min(ids.len())] {
                let actual = self
                    .evaluate_plan(Plan::new(program, &ids[roots.clone()]), &ids[roots.clone()]);
                assert_eq!(actual, expected[roots.clone()], "roots {roots:?} of\n{text}");
            }
        }
    }

    /// Checks a step against its rule, and returns the length of its derivation.
    fn check_step(&self, proof: &Proof, id: StepId) -> u64 {
        let step = &proof[id];
        let get_index = |fact: &Fact| self.ids.iter().position(|&id| id == fact.relation).unwrap();
        let Some(rule) = &step.rule else {
            assert!(self.case.inputs[get_index(&step.fact)].contains(&to_numbers(&step.fact)));
            return 1;
        };
        let rule = &self.case.rules[rule.to_string()["rule".len()..].parse::<usize>().unwrap()];
        assert_eq!(
            (step.premises.len(), step.negated.len()),
            (rule.positive.len(), rule.negated.len())
        );
        let facts = step.premises.iter().map(|&premise| &proof[premise].fact).chain([&step.fact]);
        let mut bindings = BTreeMap::new();
        for (atom, fact) in rule.positive.iter().chain([&rule.head]).zip(facts) {
            assert_eq!(atom.relation, get_index(fact));
            bindings = naive::match_atom(atom, &to_numbers(fact), &bindings).unwrap();
        }
        1 + step.premises.iter().map(|&premise| self.check_step(proof, premise)).sum::<u64>()
    }
}

fn to_numbers(fact: &Fact) -> Vec<u32> {
    let number = |term: &Term| match term.as_atom() {
        Some(Atom::Int(value)) => *value as u32,
        _ => panic!("{term} is not a number"),
    };
    fact.row.iter().map(number).collect()
}

fn to_terms(row: &[u32]) -> Vec<Term> {
    row.iter().map(|&value| i64::from(value).into()).collect()
}

/// `PROPTEST_CASES` sets another number of cases.
fn build_config(cases: u32) -> Config {
    let cases =
        if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { cases };
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(build_config(150))]

    #[test]
    fn every_plan_gives_the_naive_rows(seed: u64) {
        let loaded = LoadedCase::new(seed, 6);
        let tables = naive::evaluate_case(&loaded.case).into_iter();
        let expected: Vec<RowSet> = tables.map(|table| table.into_keys().collect()).collect();
        let plain = loaded.evaluate_plan(Plan::plain(&loaded.program, &loaded.ids), &loaded.ids);
        assert_eq!(plain, expected, "{}", loaded.case.format_program());
        loaded.assert_optimized_plans_give(&expected);
    }
}

proptest! {
    #![proptest_config(build_config(30))]

    #[test]
    fn optimized_plans_give_the_plain_rows_on_long_graphs(seed: u64, node_count in 60..330u32) {
        let loaded = LoadedCase::new(seed, node_count);
        let plain = loaded.evaluate_plan(Plan::plain(&loaded.program, &loaded.ids), &loaded.ids);
        loaded.assert_optimized_plans_give(&plain);
    }

    #[test]
    fn proofs_follow_the_rules_and_are_shortest(seed: u64) {
        let loaded = LoadedCase::new(seed, 5);
        let mut evaluator = Evaluator::new(&Plan::complete(&loaded.program, &loaded.ids).unwrap());
        let tables = &mut loaded.insert_inputs(&mut evaluator, &loaded.case.inputs);
        for (&id, table) in loaded.ids.iter().zip(naive::evaluate_case(&loaded.case)) {
            for (row, &length) in table.iter().step_by(7) {
                let proof = why(tables, id, &to_terms(row)).unwrap().unwrap();
                assert_eq!(loaded.check_step(&proof, proof.root()), length, "{}", loaded.case.format_program());
            }
            let row = vec![1; loaded.program[id].arity];
            let holds = table.contains_key(&row);
            assert_eq!(why(tables, id, &to_terms(&row)).unwrap().is_some(), holds);
            let report = why_not(tables, id, &to_terms(&row)).unwrap();
            assert_eq!(report.holds, holds);
            assert!(report.attempts.iter().all(|attempt| attempt.failed.is_some() || attempt.match_count == 0));
        }
    }
}
