//! Divergent searches, as the command reports them.

use crate::runner::TestDirectory;

const CYCLE: &str = "\
edge('a, 'b). edge('b, 'c). edge('b, 'a).
path(x, x, [x]).
path(x, z, [x | rest]) :- edge(x, y), path(y, z, rest).
";

fn create_cycle() -> TestDirectory {
    TestDirectory::new().with_file("cycle.kr", CYCLE)
}

#[test]
fn a_limit_keeps_the_answers_and_reports_the_divergent_call() {
    let arguments = ["run", "cycle.kr", "-e", "path('a, 'c, p)", "--max-steps", "200"];
    let result = create_cycle().run_kanren(&arguments).expect_status(3);
    assert!(result.lines().contains(&"p = ['a, 'b, 'c]"), "{result}");
    assert!(result.stderr.contains("cycle.kr:3: this call keeps recurring: path("), "{result}");
}

#[test]
fn a_prefix_of_infinitely_many_answers_is_returned() {
    let result = create_cycle()
        .run_kanren(&["run", "cycle.kr", "-e", "run 2 (p) path('a, 'c, p)"])
        .expect_status(0);
    assert_eq!(result.sort_lines(), ["p = ['a, 'b, 'a, 'b, 'c]", "p = ['a, 'b, 'c]"]);
}
