//! The parts of Soufflé's language that a `.dl` file must not misread.

use crate::runner::TestDirectory;

const DECLARATIONS: &str = ".decl n(a: any) n(5). .decl p(a: any) .output p\n";

#[test]
fn each_functor_is_rejected_by_name() {
    for (rule, name) in [
        ("p(max(X, 3)) :- n(X).", "max"),
        ("p(X) :- n(X), strlen(X) = 3.", "strlen"),
        ("p(X-ord(X)) :- n(X).", "ord"),
        ("p([cat(X, X)]) :- n(X).", "cat"),
        ("p(X) :- X = range(1, 3).", "range"),
        ("p(autoinc()) :- n(_).", "autoinc"),
        ("p(as(X, any)) :- n(X).", "as"),
        ("p(nil) :- n(nil).", "nil"),
        ("p(1) :- n(__LINE__).", "__LINE__"),
        ("p(X band 1) :- n(X).", "band"),
        ("p(X % 2) :- n(X).", "%"),
        ("p(C) :- C = count : { n(_) }.", "count"),
    ] {
        let directory = TestDirectory::new().with_file("rules.dl", format!("{DECLARATIONS}{rule}"));
        let result = directory.run_kanren(&["run", "rules.dl"]).expect_status(2);
        assert!(result.stderr.contains(&format!("Soufflé's `{name}`")), "{result}");
        assert!(result.stderr.contains("rules.dl:2:"), "{result}");
    }
}

#[test]
fn functors_are_data_only_in_kr_files() {
    let rule = format!("{DECLARATIONS}p(max(X, 3)) :- n(X).");
    let directory = TestDirectory::new().with_file("rules.kr", &rule).with_file("rules.inc", &rule);
    let directory = directory
        .with_file("kr.dl", ".include \"rules.kr\"")
        .with_file("inc.dl", ".include \"rules.inc\"");
    assert_eq!(directory.run_kanren(&["run", "kr.dl"]).expect_status(0).lines(), ["p(max(5, 3))"]);
    directory.run_kanren(&["run", "inc.dl"]).expect_status(2);
}

#[test]
fn other_compounds_and_variables_keep_their_names() {
    let rule = format!("{DECLARATIONS}p(pair(max, count)) :- n(max), n(count).");
    let result = TestDirectory::new()
        .with_file("rules.dl", rule)
        .run_kanren(&["run", "rules.dl"])
        .expect_status(0);
    assert_eq!(result.lines(), ["p(pair(5, 5))"]);
}
