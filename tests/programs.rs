//! Each program in `tests/programs/` must give the answers in its `.out` file, in any order,
//! under every search order and every reordering. To add a test, add the two files.
//!
//! Those in `tests/programs/misordered/` terminate only if their conjuncts are reordered.

use std::path::{Path, PathBuf};

use itertools::{Itertools, iproduct};
use kanren::search::{Reordering, SearchOrder};
use rayon::prelude::*;

use crate::runner::{get_workspace_root, run_kanren};

fn list_programs(directory: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(get_workspace_root().join(directory))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let programs =
        paths.filter(|path| path.extension().is_some_and(|suffix| suffix != "out")).collect_vec();
    assert!(!programs.is_empty());
    programs
}

fn check_program(program: &Path, search: &str, reorder: &str) -> Option<String> {
    let expected = std::fs::read_to_string(program.with_extension("out")).unwrap();
    let path = program.to_str().unwrap();
    let result = run_kanren(&[
        "run",
        path,
        "--search",
        search,
        "--reorder",
        reorder,
        "--max-steps",
        "500000",
    ]);
    let is_correct =
        result.status == 0 && result.sort_lines() == expected.lines().sorted().collect_vec();
    (!is_correct).then(|| format!("{path} --search {search} --reorder {reorder}\n{result}"))
}

fn run_all(directory: &str, searches: &[&str], reorderings: &[&str]) {
    let programs = list_programs(directory);
    let runs = iproduct!(&programs, searches, reorderings).collect_vec();
    let failures: Vec<String> = runs
        .par_iter()
        .filter_map(|(path, search, reorder)| check_program(path, search, reorder))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn every_strategy_gives_the_same_answers() {
    run_all("tests/programs", &SearchOrder::NAMES, &Reordering::NAMES);
}

#[test]
fn reordering_terminates_misordered_programs_under_every_search_order() {
    // These two have selection rules of their own.
    let takes_reordering = |name: &&str| !["classic", "best-first"].contains(name);
    let searches = SearchOrder::NAMES.into_iter().filter(takes_reordering).collect_vec();
    run_all("tests/programs/misordered", &searches, &["auto"]);
}
