//! Minimal sets of the rule files in `rules/`, and regression cases.

use std::path::Path;
use std::sync::atomic::Ordering;

use itertools::Itertools;
use kanren::backward::{Event, Options, Question, Role, Witness, list_premises};
use kanren::facts::Facts;
use kanren::{Cutoff, Error, Limits, Program, Stop, Term};

/// For each file in `rules/`, the number of minimal sets of each size from 1. Given these sets,
/// clingo finds each to be minimal, and finds no other.
const EXPECTED_COUNTS: [(&str, &[usize]); 19] = [
    ("access", &[0, 0, 4, 10, 18, 28]),
    ("connected", &[0, 0, 1, 2]),
    ("cousins", &[0, 0, 1, 6]),
    ("distance", &[0, 0, 0, 0, 4, 0]),
    ("dominators", &[0, 0, 0, 2, 5, 9]),
    ("equivalence", &[0, 5, 4, 8, 16]),
    ("for_all", &[0, 0, 1, 1]),
    ("game", &[0, 0, 1, 0, 0, 0]),
    ("grades", &[0, 1, 1, 1]),
    ("grammar", &[0, 0, 3, 1, 12]),
    ("levels", &[0, 0, 2, 3, 4, 5]),
    ("lockstep", &[0, 0, 0, 3, 8]),
    ("odd_cycle", &[1, 0, 1, 0, 1]),
    ("places", &[0, 0, 1, 7, 0]),
    ("points_to", &[0, 2, 1, 2]),
    ("race", &[0, 0, 2]),
    ("switches", &[0, 3]),
    ("taint", &[0, 0, 0, 1, 1, 1, 1]),
    ("uninitialised", &[0, 0, 0, 1, 5]),
];

const GRAPH_DECLARATIONS: &str = ".decl edge(A: node, B: node)\n.input edge\n.decl goal(A: node)\n";

fn parse_program(text: &str) -> Program {
    let mut program = Program::standard();
    program.load_text(text).unwrap();
    program
}

fn load_question(file: &str) -> Question {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/backward/rules/{file}.kr"));
    Question::goal(&parse_program(&std::fs::read_to_string(path).unwrap()), "goal").unwrap()
}

fn build_graph_question(rules: &str) -> Question {
    Question::goal(&parse_program(&format!("{GRAPH_DECLARATIONS}{rules}")), "goal").unwrap()
}

fn build_options(size: usize) -> Options {
    Options { max_size: Some(size), ..Options::default() }
}

/// The minimal sets up to `size`. Exactly the searches with a warning must end as incomplete.
fn collect_sets(question: &Question, size: usize) -> Vec<Witness> {
    let mut search = question.minimal(build_options(size)).unwrap();
    let (events, errors): (Vec<_>, Vec<_>) = search.by_ref().partition_result();
    let has_warning = search.incompleteness_warning().is_some();
    assert_eq!(errors.len(), usize::from(has_warning), "{errors:?}");
    assert_eq!(search.stop() == Some(Stop::CutShort(Cutoff::Incomplete)), has_warning);
    events.into_iter().filter_map(Event::into_found).collect()
}

fn format_sets(question: &Question, size: usize) -> Vec<String> {
    collect_sets(question, size).iter().map(Witness::to_string).sorted().collect()
}

fn build_edges(pairs: &[(&str, &str)]) -> Facts {
    let mut facts = Facts::new();
    for &(from, to) in pairs {
        facts.insert("edge", vec![Term::string(from), Term::string(to)]);
    }
    facts
}

#[test]
fn each_rule_file_has_the_sets_that_clingo_confirms() {
    for (file, expected) in EXPECTED_COUNTS {
        let mut sets = load_question(file).minimal(build_options(expected.len())).unwrap();
        assert!(sets.incompleteness_warning().is_none(), "{file}");
        let sizes = sets
            .by_ref()
            .filter_map(|event| event.unwrap().into_found())
            .counts_by(|set| set.size());
        let counts = (1..=expected.len()).map(|size| sizes.get(&size).copied().unwrap_or(0));
        assert_eq!(counts.collect_vec(), expected, "{file}");
    }
}

#[test]
fn rules_with_finitely_many_sets_are_exhausted() {
    for (file, count) in [("switches", 3), ("for_all", 2)] {
        let mut sets = load_question(file).minimal(Options::default()).unwrap();
        assert_eq!(sets.by_ref().filter_map(|event| event.unwrap().into_found()).count(), count);
        assert_eq!(sets.stop(), Some(Stop::Exhausted));
    }
}

#[test]
fn a_goal_that_needs_no_fact_has_only_the_empty_set() {
    assert_eq!(format_sets(&build_graph_question("goal(\"a\") :- !edge(\"a\", _)."), 3), [""]);
}

#[test]
fn a_skolem_constant_never_has_the_name_of_a_constant() {
    let question = build_graph_question("goal(A) :- edge(\"n0\", A), A != \"n0\".");
    assert_eq!(format_sets(&question, 2), [r#"edge("n0", "n1")."#]);
}

#[test]
fn unsplittable_drops_an_instance_of_a_more_general_set() {
    let question = build_graph_question("goal(A) :- edge(A, B), edge(B, _).");
    assert_eq!(collect_sets(&question, 2).len(), 3);
    let path = r#"edge("n0", "n1"). edge("n1", "n2")."#;
    assert_eq!(format_sets(&question.unsplittable(), 2), [r#"edge("n0", "n0")."#, path]);
}

#[test]
fn the_goal_keeps_the_compounds_in_its_rows() {
    let rows = collect_sets(&load_question("places"), 3)[0].rows().concat();
    assert_eq!(rows.iter().join(" "), r#"part(whole("t0"), "t1")"#);
}

#[test]
fn unbounded_terms_and_compounds_in_inputs_give_an_incompleteness_warning() {
    let growing = ".decl walk(W: list)
        walk([A]) :- edge(A, A).
        walk([B, A | W]) :- walk([A | W]), edge(A, B), !edge(B, _).
        goal(A) :- walk([A, _]).";
    let matched = "goal(A) :- edge(A, pair(_, _)).";
    let indirectly_matched = ".decl derived(T: node)
        derived(pair(A, A)) :- edge(A, A).
        derived(A) :- edge(A, A).
        goal(A) :- edge(A, T), derived(T).";
    for rules in [growing, matched, indirectly_matched] {
        assert!(
            build_graph_question(rules)
                .minimal(build_options(1))
                .unwrap()
                .incompleteness_warning()
                .is_some(),
            "{rules}"
        );
    }
}

#[test]
fn a_rule_may_call_a_searched_relation() {
    let question = build_graph_question("goal(A) :- edge(A, A), membero(A, [\"x\", \"y\"]).");
    assert_eq!(format_sets(&question, 2), [r#"edge("x", "x")."#, r#"edge("y", "y")."#]);
    let question =
        build_graph_question("goal(A) :- edge(A, A), edge(A, B), membero(B, [\"x\"]), A != \"x\".");
    assert_eq!(format_sets(&question, 2), [r#"edge("n0", "x"). edge("n0", "n0")."#]);
}

#[test]
fn additions_to_many_loaded_facts_close_a_path() {
    let names = (0..=70).map(|index| format!("v{index}")).collect_vec();
    let path = names.iter().map(String::as_str).tuple_windows().collect_vec();
    let question = build_graph_question("goal(A) :- edge(A, B), edge(B, C), edge(C, A), A != B.");
    let additions = collect_sets(&question.given(&build_edges(&path)).unwrap(), 1);
    assert_eq!(additions.len(), path.len() - 1);
    assert!(additions.iter().any(|set| set.to_string() == r#"edge("v2", "v0")."#));
}

#[test]
fn shrinking_keeps_the_facts_that_a_double_negation_needs() {
    let mut facts = Facts::new();
    for (from, to) in [("app", "lib"), ("lib", "core"), ("tool", "core")] {
        facts.insert("needs", vec![Term::string(from), Term::string(to)]);
    }
    for target in ["lib", "core", "docs"] {
        facts.insert("built", vec![Term::string(target)]);
    }
    let shrunk = load_question("for_all").shrink(&facts, Limits::default()).unwrap().unwrap();
    let expected = r#"built("lib"). built("core"). needs("app", "lib"). needs("lib", "core")."#;
    assert_eq!(shrunk.to_string(), expected);
}

#[test]
fn shrinking_keeps_all_of_a_long_cycle_and_nothing_else() {
    let names = (0..1100).map(|index| format!("v{index}")).collect_vec();
    let mut pairs = names.iter().map(String::as_str).circular_tuple_windows().collect_vec();
    pairs.extend([("v7", "aside"), ("aside", "end")]);
    let rules = ".decl from(A: node)\nfrom(B) :- edge(\"v0\", B).
        from(B) :- from(A), edge(A, B).\ngoal(\"v0\") :- from(\"v0\").";
    let shrunk = build_graph_question(rules)
        .shrink(&build_edges(&pairs), Limits::default())
        .unwrap()
        .unwrap();
    assert_eq!((shrunk.size(), shrunk.rows().len()), (names.len(), 1));
}

#[test]
fn each_premise_gets_its_role() {
    let rules = ".decl lone(A: node)\nlone(A) :- edge(A, B), B != A.
        goal(A) :- edge(A, A), edge(A, _), !lone(A).";
    let premises =
        list_premises(&parse_program(&format!("{GRAPH_DECLARATIONS}{rules}")), "goal").unwrap();
    let roles = premises.iter().map(|premise| match premise.find_role(build_options(3)).unwrap() {
        Role::Prevents(set) => format!("{} prevents {set}", premise.text),
        Role::Causes(set) => format!("{} causes {set}", premise.text),
        other => format!("{} {other:?}", premise.text),
    });
    insta::assert_snapshot!(roles.format("\n").to_string(), @r#"
    edge(A, A) NoneUpTo(3)
    edge(A, _) None
    !lone(A) prevents edge("n0", "n0"). edge("n0", "n1").
    edge(A, B) causes edge("n0", "n1"). edge("n1", "n1").
    B != A causes edge("n0", "n0").
    "#);
}

#[test]
fn a_limit_ends_the_enumeration_with_an_error() {
    let limits = Limits { steps: Some(2000), ..Limits::default() };
    let mut sets =
        load_question("grammar").minimal(Options { limits, ..Options::default() }).unwrap();
    assert!(matches!(sets.by_ref().last(), Some(Err(Error::CutShort(Cutoff::Steps)))));
    assert_eq!(sets.stop(), Some(Stop::CutShort(Cutoff::Steps)));
}

#[test]
fn an_interrupt_discards_the_queued_sets() {
    let options = Options::default();
    let interrupt = options.limits.interrupt.clone();
    let mut sets = load_question("access").minimal(options).unwrap();
    sets.find(|event| matches!(event, Ok(Event::Found(_))));
    interrupt.store(true, Ordering::Relaxed);
    assert!(matches!(sets.next(), Some(Err(Error::CutShort(Cutoff::Interrupted)))));
    assert!(sets.next().is_none());
}

#[test]
fn tuples_rejects_a_wrong_name_or_arity() {
    let set = &collect_sets(&build_graph_question("goal(A) :- edge(A, A)."), 1)[0];
    assert_eq!(set.tuples("edge").unwrap(), [[Term::string("n0"), Term::string("n0")]]);
    assert!(set.tuples::<2>("edges").unwrap_err().to_string().contains("the inputs are edge"));
    assert!(set.tuples::<3>("edge").unwrap_err().to_string().contains("2 columns, not 3"));
}
