//! The `.table` directive, Scheme's `tabled`, and the suggestion to use them.

use insta::assert_snapshot;
use itertools::Itertools;
use kanren::read::{Embedded, Item};
use kanren::{Limits, Options, Program, Source, kanren};

use crate::{load_program, run_to_end};

const SYMMETRY: &str = "link(x, y) :- link(y, x).";

fn describe_load_error(text: &str) -> String {
    let message = Program::standard().load_text(text).unwrap_err().to_string();
    message.lines().filter(|line| !line.contains('|')).map(str::trim).join(" ")
}

#[test]
fn only_a_searched_relation_can_be_tabled() {
    assert_snapshot!(describe_load_error("path(1). .table pth"), @"error: unknown relation `pth` --> <input>:1:17 = help: did you mean `path`?");
    assert_snapshot!(describe_load_error(".table p .decl p(N: number)"), @"error: `p` is declared, so it cannot be tabled --> <input>:1:8 = help: its rows are already a set: remove the `.table` or the `.decl`");
    assert_snapshot!(describe_load_error(".table p/1  p(1)."), @"error: `.table` takes only names --> <input>:1:9 = help: write `.table p`");
}

#[test]
fn at_the_prompt_the_directive_may_precede_or_follow_the_clauses() {
    for entries in [[".table link", SYMMETRY], [SYMMETRY, ".table link"]] {
        let mut program = Program::standard();
        for entry in entries {
            let items = program.enter(&Source::new("<input>", entry), &Embedded(&[])).unwrap();
            assert!(matches!(items[..], [Item::Changed(_)]));
        }
        program.add_clauses(&Source::new("<input>", "link(1, 2).")).unwrap();
        assert_eq!(run_to_end(&program, "link(2, y)").answers, ["y = 1"]);
    }
}

#[test]
fn the_macro_accepts_the_directive() {
    let mut program = Program::empty();
    let rules = kanren! {
        .table link, other
        link(x, y) :- link(y, x) ; other(x, y).
        other(1, 2).
    };
    program.define(rules).unwrap();
    assert_eq!(run_to_end(&program, "link(2, y)").answers, ["y = 1"]);
}

#[test]
fn a_printed_relation_is_still_tabled_and_a_dropped_one_is_not() {
    let mut program = load_program(&format!("link(1, 2). {SYMMETRY} .table link"));
    let id = program.lookup("link").unwrap();
    let printed = program.format_file(&[id]).to_string();
    assert_eq!(run_to_end(&load_program(&printed), "link(2, y)").answers, ["y = 1"]);
    program.drop_by_name("link").unwrap();
    program.load_text("link(1, 2). link(1, 2).").unwrap();
    assert_eq!(run_to_end(&program, "link(1, y)").answers, ["y = 2"; 2]);
}

#[test]
fn scheme_has_global_and_local_tabled_relations() {
    let text = "(defrel (arco x y) (conde ((== x 'a) (== y 'b)) ((== x 'b) (== y 'a))))
        (define patho (tabled (x y) (conde ((arco x y)) ((fresh (z) (patho x z) (arco z y))))))
        (defrel (fromo x y)
          (letrec ((loop (tabled (v) succeed (conde ((== v x)) ((fresh (u) (loop u) (arco u v)))))))
            (loop y)))";
    let mut program = Program::standard();
    program.load(&Source::new("paths.scm", text), &Embedded(&[])).unwrap();
    for query in ["patho('a, y)", "fromo('a, y)"] {
        assert_eq!(run_to_end(&program, query).answers, ["y = 'a", "y = 'b"]);
    }
}

/// The names of the relations that are suggested after `query` has diverged.
fn suggest_tables(text: &str, query: &str) -> Vec<String> {
    let program = load_program(text);
    let query = program.query(query).unwrap();
    let limits = Limits { steps: Some(5000), ..Limits::default() };
    let mut run = program.run(&query, Options { limits, ..Options::default() }).unwrap();
    run.by_ref().for_each(drop);
    let options = Options { reorder: kanren::search::Reordering::off(), ..Options::default() };
    let ids = program.suggest_tables(&query, &options, &run.find_divergent_call().unwrap());
    ids.iter().map(|&id| program[id].name.to_string()).collect()
}

#[test]
fn tabling_is_suggested_only_if_it_ends_the_query() {
    assert_eq!(suggest_tables(&format!("link(1, 2). {SYMMETRY}"), "link(1, y)"), ["link"]);
    let grammar = "expr(i, o) :- expr(i, ['plus | m]), term(m, o) ; term(i, o).
        term(i, o) :- term(i, ['times | m]), term(m, o) ; i == [0 | o].";
    assert_eq!(suggest_tables(grammar, "expr([0], rest)"), ["expr", "term"]);
    assert_eq!(suggest_tables("ones([]). ones([1 | r]) :- ones(r).", "ones(l)"), [""; 0]);
}
