//! `borrowck::query` in each direction.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use borrowck::check::{Checker, Input};
use borrowck::program::{Question, Witness};
use borrowck::query::{Assume, Assumption, QueryOptions, Solution, Solutions, ask, ask_with};
use borrowck::rules::RuleSet;
use itertools::Itertools;
use kanren::facts::Facts;
use kanren::session::{Edit, Session};
use kanren::{Cutoff, Error, Limits, Source, Stop, Term};

const INPUT_NAMES: [&str; 6] =
    ["base_subset", "cfg_edge", "borrow_region", "region_live_at", "killed", "invalidates"];

fn create_session(clauses: &str) -> Session {
    let mut session = Session::new(|| RuleSet::Polonius.program()).unwrap();
    session.apply(Edit::Add(Source::new("<input>", clauses))).unwrap();
    session
}

fn create_facts(rows: &[(&str, &[&str])]) -> Facts {
    let mut facts = Facts::new();
    INPUT_NAMES.into_iter().for_each(|name| facts.declare(name));
    for &(name, row) in rows {
        facts.insert(name, row.iter().copied().map(Term::string).collect());
    }
    facts
}

fn create_options(assume: Assume) -> QueryOptions {
    QueryOptions { assume: Some(assume), ..QueryOptions::default() }
}

fn format_all(solutions: &mut Solutions) -> Vec<String> {
    solutions.map(|solution| solution.unwrap().to_string()).collect()
}

#[test]
fn the_default_query_gives_the_five_programs_of_the_readme() {
    let readme = include_str!("../../README.md");
    let (_, transcript) = readme.split_once("kanren> run 5 (q) error(q)\n").unwrap();
    let (expected, _) = transcript.split_once("\n\n5 answers, there may be more").unwrap();

    let mut solutions = ask("run 5 (q) error(q)").unwrap();
    let found: Vec<Solution> = solutions.by_ref().map(Result::unwrap).collect();
    assert_eq!(found.iter().join("\n\n"), expected);
    assert_eq!(solutions.stop(), Some(Stop::Enough));
    assert_eq!(found[0].iter_bindings().collect_vec(), [("q", &Term::string("p10"))]);
    let Some(Assumption::Program(program)) = &found[0].assumption else { panic!("{}", found[0]) };
    assert_eq!(program.codes()[0].to_string(), "E0502");
}

fn collect_programs(solutions: Solutions) -> Vec<Witness> {
    let get_program = |solution: Solution| match solution.assumption {
        Some(Assumption::Program(program)) => program,
        other => panic!("expected a program, found {other:?}"),
    };
    solutions.map(Result::unwrap).map(get_program).collect()
}

#[test]
fn rustc_labels_the_three_marked_lines_of_each_example() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("example.rs");
    let checker = Checker::new(&RuleSet::Nll.program().unwrap()).unwrap();
    let mut codes = Vec::new();
    for solution in ask("run 6 (q) error(q)").unwrap() {
        let (_, source) = solution.unwrap().format_assumption().unwrap();
        let marked_lines = ["borrow", "conflicting access", "later use"]
            .map(|label| source.lines().position(|line| line.contains(label)).unwrap() + 1);
        assert!(marked_lines.is_sorted_by(|left, right| left < right), "{source}");

        std::fs::write(&path, &source).unwrap();
        let input = Input::open(&path, &Default::default(), &Limits::default()).unwrap();
        let [message] = &checker.messages(&input, &Default::default()).found[..] else { panic!() };
        let labelled_lines = message.labels.iter().map(|label| label.span.line()).collect_vec();
        assert!(marked_lines.iter().all(|line| labelled_lines.contains(line)), "{source}");
        codes.extend(message.code.clone());
    }
    assert_eq!(codes, ["E0502", "E0506", "E0503", "E0499", "E0505", "E0597"]);
}

#[test]
fn every_minimal_program_follows_the_examples_once() {
    let found = collect_programs(ask("run 200 (q) error(q)").unwrap());
    assert_eq!(found[6].codes()[0].name(), "E0515");
    let found = found.iter().map(Witness::source).collect_vec();
    assert!(found.iter().all_unique());

    let question = Question::goal(&RuleSet::Polonius.program().unwrap(), "error").unwrap();
    let minimal = question.minimal(Default::default()).unwrap().witnesses().take(190);
    let minimal = minimal.map(|program| program.unwrap().source()).collect_vec();
    assert!(minimal.contains(&found[0]), "the compared programs must include an example");
    assert_eq!(minimal.iter().find(|source| !found.contains(source)), None);
}

#[test]
fn edited_rules_change_the_examples() {
    let session = create_session(
        "invalidates(P, L) :- borrow_region(_, M, Q), cfg_edge(P, Q), borrow_region(_, L, _), L != M.",
    );
    let mut solutions = ask_with(&session, "run 6 (q) error(q)", None, Default::default()).unwrap();
    let found = format_all(&mut solutions);
    assert!(found[0].contains("let c = &a; // q, conflicting access"), "{found:#?}");
}

#[test]
fn a_query_without_inputs_runs_forward() {
    let mut solutions = ask("appendo(x, y, [1])").unwrap();
    assert_eq!(format_all(&mut solutions), ["x = [], y = [1]", "x = [1], y = []"]);
    assert_eq!(solutions.stop(), Some(Stop::Exhausted));

    let mut solutions = ask("run 1 (x) appendo(x, _, _)").unwrap();
    assert_eq!(format_all(&mut solutions), ["x = []"]);
    assert_eq!(solutions.stop(), Some(Stop::Enough));
}

#[test]
fn a_query_runs_forward_from_data() {
    let facts = create_facts(&[
        ("borrow_region", &["r", "l", "p"]),
        ("region_live_at", &["r", "p"]),
        ("invalidates", &["p", "l"]),
    ]);
    let session = create_session("");
    let solutions = ask_with(&session, "error(p)", Some(&facts), QueryOptions::default());
    let [solution] = &solutions.unwrap().map(Result::unwrap).collect_vec()[..] else { panic!() };
    assert_eq!(solution.to_string(), r#"p = "p""#);
    assert!(solution.assumption.is_none());
}

#[test]
fn a_query_runs_forward_from_clauses_for_the_inputs() {
    let session = create_session(
        r#"borrow_region("r", "l", "p"). region_live_at("r", "p"). invalidates("p", "l")."#,
    );
    let mut solutions = ask_with(&session, "error(p)", None, QueryOptions::default()).unwrap();
    assert_eq!(format_all(&mut solutions), [r#"p = "p""#]);
}

#[test]
fn assumed_facts_come_smallest_first() {
    let (session, options) = (create_session(""), create_options(Assume::Facts));
    let found = format_all(&mut ask_with(&session, "run 2 (p) error(p)", None, options).unwrap());
    let expected = r#"p = "p0"  // assuming 3 facts
borrow_region("r0", "l0", "p0").
invalidates("p0", "l0").
region_live_at("r0", "p0")."#;
    assert_eq!(found[0], expected);
    assert!(found[1].starts_with("p = \"p0\"  // assuming 4 facts\n"), "{}", found[1]);
}

#[test]
fn assumed_facts_extend_the_data() {
    let facts =
        create_facts(&[("borrow_region", &["r", "l", "p"]), ("region_live_at", &["r", "p"])]);
    let (session, options) = (create_session(""), create_options(Assume::Facts));
    let mut solutions = ask_with(&session, "run 1 (p) error(p)", Some(&facts), options).unwrap();
    let expected = "p = \"p\"  // assuming 1 fact\ninvalidates(\"p\", \"l\").";
    assert_eq!(format_all(&mut solutions), [expected]);
}

#[test]
fn a_search_that_is_cut_short_ends_with_its_cutoff() {
    let session = create_session("");
    let interrupted = Limits { interrupt: Arc::new(AtomicBool::new(true)), ..Limits::default() };
    let step_limit = Limits { steps: Some(500), ..Limits::default() };
    for (query, assume, limits, expected) in [
        ("appendo(x, y, z)", None, step_limit.clone(), Cutoff::Steps),
        ("error(p)", Some(Assume::Facts), step_limit.clone(), Cutoff::Steps),
        ("error(p)", Some(Assume::Programs), step_limit, Cutoff::Steps),
        ("error(p)", None, interrupted, Cutoff::Interrupted),
    ] {
        let mut solutions =
            ask_with(&session, query, None, QueryOptions { assume, limits, prelude: None })
                .unwrap();
        let last = solutions.by_ref().last();
        assert!(matches!(last, Some(Err(Error::CutShort(cutoff))) if cutoff == expected));
        assert_eq!(solutions.stop(), Some(Stop::CutShort(expected)), "{query} {assume:?}");
        assert!(solutions.next().is_none());
    }
}

#[test]
fn invalid_queries_are_errors() {
    for (query, expected) in [
        ("eror(p)", "eror"),
        ("error(p", "<query>"),
        ("bad(p) :- error(p).", "expected one query and no definition"),
    ] {
        let error = ask(query).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_incomplete_enumeration_ends_with_a_cutoff() {
    let session = create_session(
        ".decl size(N: number)\n.input size\n.decl large(N: number)\nlarge(N) :- size(N), membero(N, [8]).",
    );
    let options = create_options(Assume::Facts);
    let mut solutions = ask_with(&session, "run 1 (n) large(n)", None, options).unwrap();
    assert!(solutions.get_incompleteness_warning().is_some());
    assert!(matches!(solutions.by_ref().last(), Some(Err(Error::CutShort(Cutoff::Incomplete)))));
    assert_eq!(solutions.stop(), Some(Stop::CutShort(Cutoff::Incomplete)));
}
