//! The uncorrected rules give the rows of polonius-engine, on real, mutated and random facts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use borrowck::check::{Checker, Input, Options, Settings};
use borrowck::rules::{Layer, RuleSet, remove_layers};
use indexmap::IndexSet;
use kanren::facts::Facts;
use kanren::ir::Relation;
use kanren::{Atom, Limits, Program, Term};
use polonius_engine::{Algorithm, AllFacts, FactTypes, Output};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::open_misjudged;

static PROGRAM: LazyLock<Program> =
    LazyLock::new(|| remove_layers(&RuleSet::Polonius.program().unwrap(), &[Layer::Corrections]));

static CHECKER: LazyLock<Checker> = LazyLock::new(|| Checker::new(&PROGRAM).unwrap());

/// The rows of each of rustc's relations.
type FactTables = BTreeMap<&'static str, Vec<Vec<String>>>;

/// An index into a set of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct NameId(usize);

impl From<usize> for NameId {
    fn from(index: usize) -> NameId {
        NameId(index)
    }
}

impl From<NameId> for usize {
    fn from(value: NameId) -> usize {
        value.0
    }
}

impl polonius_engine::Atom for NameId {
    fn index(self) -> usize {
        self.0
    }
}

impl FactTypes for NameId {
    type Origin = NameId;
    type Loan = NameId;
    type Point = NameId;
    type Variable = NameId;
    type Path = NameId;
}

/// Lists the relations that have several columns, each with its maximum row count in a random input.
macro_rules! relations {
    ($($name:ident $max_rows:literal,)*) => {
        const RELATIONS: &[(&str, usize)] = &[("universal_region", 3), $((stringify!($name), $max_rows)),*];

        fn build_all_facts(mut read_rows: impl FnMut(&str) -> Vec<Vec<NameId>>) -> AllFacts<NameId> {
            AllFacts {
                universal_region: read_rows("universal_region").concat(),
                $($name: read_rows(stringify!($name)).into_iter().map(|row| {
                    itertools::Itertools::collect_tuple(row.into_iter()).unwrap()
                }).collect(),)*
            }
        }
    };
}

relations! {
    cfg_edge 14, subset_base 14, loan_issued_at 5, loan_killed_at 4, loan_invalidated_at 14,
    var_used_at 6, var_defined_at 6, var_dropped_at 5, use_of_var_derefs_origin 6,
    drop_of_var_derefs_origin 5, child_path 4, path_is_var 4, path_assigned_at_base 8,
    path_moved_at_base 5, path_accessed_at_base 4, known_placeholder_subset 3, placeholder 0,
}

fn get_relation(name: &str) -> &'static Relation {
    &PROGRAM[PROGRAM.lookup(name).unwrap()]
}

fn get_sorts(name: &str) -> impl Iterator<Item = &'static str> + use<> {
    get_relation(name).declaration().unwrap().columns.iter().map(|column| column.sort.as_str())
}

fn run_polonius_engine(tables: &FactTables, algorithm: Algorithm) -> BTreeSet<String> {
    let mut names = IndexSet::new();
    let mut facts = build_all_facts(|relation| {
        let mut intern = |value| NameId(names.insert_full(value).0);
        tables[relation].iter().map(|row| row.iter().map(&mut intern).collect()).collect()
    });
    // As from rustc, each universal region has a loan of its own.
    facts.placeholder = facts
        .universal_region
        .iter()
        .map(|&region| (region, NameId(names.len() + region.0)))
        .collect();
    let output = Output::compute(&facts, algorithm, false);
    let mut rows = BTreeSet::new();
    for (relation, found) in [("errors", output.errors), ("move_errors", output.move_errors)] {
        for (point, values) in found {
            rows.extend(
                values
                    .iter()
                    .map(|value| format!("{relation} {} {}", names[value.0], names[point.0])),
            );
        }
    }
    for (point, pairs) in output.subset_errors {
        let point = names[point.0];
        rows.extend(pairs.iter().map(|(longer, shorter)| {
            format!("subset_errors {} {} {point}", names[longer.0], names[shorter.0])
        }));
    }
    rows
}

/// Through files, as `kanren check --raw` reads them.
fn run_checker(tables: &FactTables) -> BTreeSet<String> {
    let mut facts = Facts::new();
    for (&name, rows) in tables {
        facts.declare(name);
        rows.iter().for_each(|row| facts.insert(name, row.iter().map(Term::string).collect()));
    }
    let directory = tempfile::tempdir().unwrap();
    facts.write(&directory).unwrap();
    let input = Input::open(&directory, &Options::default(), &Limits::default()).unwrap();
    let report = CHECKER.find_error_rows(&input, &Settings::default());
    assert_eq!((report.unchecked_bodies, report.cutoff), (Vec::new(), None));
    report.found.iter().map(|row| format!("{} {}", row.relation, row.values.join(" "))).collect()
}

static REAL_TABLES: LazyLock<Vec<FactTables>> = LazyLock::new(|| {
    let to_text = |value: &Term| match value.as_atom() {
        Some(Atom::Str(text)) => text.to_string(),
        _ => panic!("{value} is not text"),
    };
    let input = open_misjudged();
    let bodies = input.bodies().iter().map(|body| {
        let facts = Facts::read(
            &body.get_raw_facts(),
            RELATIONS.iter().map(|(name, _)| get_relation(name)),
        )
        .unwrap();
        let rows =
            |name| facts.rows(name).iter().map(|row| row.iter().map(to_text).collect()).collect();
        RELATIONS.iter().map(|&(name, _)| (name, rows(name))).collect()
    });
    bodies.collect()
});

/// Arbitrary rows over a few names: the graph may have loops and several entries.
fn generate_tables() -> impl Strategy<Value = FactTables> {
    let tables = RELATIONS.iter().map(|&(name, max_rows)| {
        let generate_value =
            |sort| (0..if sort == "point" { 7 } else { 4 }).prop_map(move |n| format!("{sort}{n}"));
        let rows = prop::collection::vec(
            get_sorts(name).map(generate_value).collect::<Vec<_>>(),
            0..=max_rows,
        );
        (Just(name), rows)
    });
    tables.collect::<Vec<_>>().prop_map(FactTables::from_iter)
}

/// Removes a row, or adds one whose values occur somewhere in a column of their sort.
fn mutate_tables(tables: &mut FactTables, (table, is_added, picks): (Index, bool, [Index; 3])) {
    let (name, _) = *table.get(RELATIONS);
    let pick = |(sort, pick): (&str, Index)| {
        let rows =
            tables.iter().flat_map(|(name, rows)| rows.iter().map(|row| get_sorts(name).zip(row)));
        let values: BTreeSet<_> = rows
            .flatten()
            .filter_map(|(column_sort, value)| (column_sort == sort).then_some(value))
            .collect();
        values
            .iter()
            .nth(pick.index(values.len().max(1)))
            .map_or(sort.into(), |&value| value.clone())
    };
    let added = is_added.then(|| get_sorts(name).zip(picks).map(pick).collect());
    let rows = tables.get_mut(name).unwrap();
    match added {
        Some(row) => rows.push(row),
        None if rows.is_empty() => {}
        None => _ = rows.remove(picks[0].index(rows.len())),
    }
}

#[test]
fn real_facts_give_the_same_rows() {
    let mut kinds = BTreeSet::new();
    for tables in &*REAL_TABLES {
        let rows = run_checker(tables);
        assert_eq!(rows, run_polonius_engine(tables, Algorithm::Hybrid));
        kinds.extend(rows.iter().map(|row| row.split(' ').next().unwrap().to_owned()));
    }
    assert_eq!(Vec::from_iter(kinds), ["errors", "move_errors", "subset_errors"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_facts_give_the_same_rows(tables in generate_tables()) {
        prop_assert_eq!(run_checker(&tables), run_polonius_engine(&tables, Algorithm::Naive));
    }

    #[test]
    fn mutated_facts_give_the_same_rows(body in any::<Index>(), edits in prop::collection::vec(any::<(Index, bool, [Index; 3])>(), 1..20)) {
        let mut tables = body.get(&REAL_TABLES).clone();
        edits.into_iter().for_each(|edit| mutate_tables(&mut tables, edit));
        prop_assert_eq!(run_checker(&tables), run_polonius_engine(&tables, Algorithm::Hybrid));
    }
}
