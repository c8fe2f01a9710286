//! How the relations of several files combine.

use crate::runner::TestDirectory;

const RULES: &str = ".decl edge(a: number, b: number)
edge(1, 2).
.decl source(a: number)
source(X) :- edge(X, _).
";

fn write_files() -> TestDirectory {
    TestDirectory::new().with_file("rules.kr", RULES).with_file("facts.kr", "edge(3, 4).")
}

#[test]
fn facts_join_a_declared_relation_whichever_file_comes_first() {
    for [first, second] in [["rules.kr", "facts.kr"], ["facts.kr", "rules.kr"]] {
        for query in ["source(x)", "edge(x, _)"] {
            let result =
                write_files().run_kanren(&["run", first, second, "-e", query]).expect_status(0);
            assert_eq!(result.sort_lines(), ["x = 1", "x = 3"], "{first}: {query}");
        }
        let result = write_files()
            .run_with_stdin(&[], format!(":load {first}\n:load {second}\nsource(x)\n"));
        assert_eq!(result.expect_status(0).sort_lines(), ["x = 1", "x = 3"], "{first}");
    }
}

#[test]
fn a_later_file_with_another_arity_is_an_error() {
    let directory = write_files().with_file("facts.kr", "edge(3, 4, 5).");
    let result =
        directory.run_kanren(&["run", "rules.kr", "facts.kr", "-e", "source(x)"]).expect_status(2);
    assert!(result.stderr.contains("`edge` takes 2 arguments, not 3"), "{result}");
}

#[test]
fn a_file_shadows_a_built_in_relation_without_affecting_its_callers() {
    let text = "subset([], _). error(1). .decl nullo(x: any)";
    let arguments = ["run", "own.kr", "-e", "error(x)", "-e", "subset([], x)", "-e", "nullo(x)"];
    let result =
        TestDirectory::new().with_file("own.kr", text).run_kanren(&arguments).expect_status(0);
    assert_eq!(result.lines(), ["x = 1", "x = _0"]);
}

#[test]
fn a_sort_of_an_earlier_file_is_still_a_number() {
    let directory = TestDirectory::new()
        .with_file("sorts.kr", ".type years <: number")
        .with_file("ages.kr", ".decl age(a: years) .input age")
        .with_file("facts/age.facts", "30\n5\n");
    let arguments = ["run", "sorts.kr", "ages.kr", "--facts", "facts", "-e", "age(a), a > 18"];
    assert_eq!(directory.run_kanren(&arguments).expect_status(0).lines(), ["a = 30"]);
}
