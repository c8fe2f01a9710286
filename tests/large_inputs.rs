//! Huge inputs and divergent queries, from the source text to the output.

use itertools::Itertools;

use crate::runner::TestDirectory;

/// Far more frames than a stack holds, if anything were to recurse over a term.
const DEPTH: usize = 100_000;

#[test]
fn a_deep_term_is_unified_constrained_printed_and_saved() {
    let term = "[".repeat(DEPTH) + &"]".repeat(DEPTH);
    let datum = term.replace('[', "(").replace(']', ")");
    let directory =
        TestDirectory::new().with_file("deep.scm", format!("(defrel (deep x) (== x '{datum}))"));
    let input = "
        :load deep.scm
        (run* (x) (deep x) (deep x) (absento 'a x))
        :save deep.kr
        :drop deep
        :load deep.kr
        run* (y) deep(x), y =/= x
        :set format json
        deep(x)";
    let expected = format!("{datum}\ny = _0, _0 =/= {term}\n{{\"x\":{term}}}\n");
    let result = directory.run_with_stdin(&[], input);
    assert!(result.status == 0 && result.stdout == expected, "{}", result.stderr);
}

#[test]
fn a_conjunction_may_have_ten_thousand_goals() {
    let goals = (0..10_000).map(|n| format!("next(x{n}, x{})", n + 1)).join(", ");
    let text = format!("next(x, x + 1).\nrun* (x0) {goals}, x10000 == 0.");
    let result = TestDirectory::new().with_file("chain.kr", text).run_kanren(&["run", "chain.kr"]);
    assert_eq!(result.expect_status(0).stdout, "x0 = -10000\n");
}

#[test]
fn any_argument_finds_one_of_many_facts_in_one_step() {
    let facts = (0..20_000).map(|n| format!("row({n}, 'n{n}, f({n})).\n")).join("");
    let directory = TestDirectory::new().with_file("rows.kr", facts);
    let queries = ["-e", "row(7, x, _)", "-e", "row(_, 'n8, x)", "-e", "row(x, _, f(9))"];
    let result = directory
        .run_kanren(&[&["run", "rows.kr", "--stats"], &queries[..]].concat())
        .expect_status(0);
    assert_eq!(result.lines(), ["x = 'n7", "x = f(8)", "x = 9"]);
    let counts = result.stderr.split(' ').filter_map(|pair| pair.strip_prefix("unifications="));
    assert!(counts.map(|count| count.parse::<u64>().unwrap()).sum::<u64>() < 30, "{result}");
}

#[test]
fn a_session_continues_after_the_memory_limit() {
    let input = ":set max-memory 2M\ngrow(xs) :- grow([1 | xs]) ; grow([2 | xs])\ngrow(x)\nx == 1";
    let result = TestDirectory::new().run_with_stdin(&[], input).expect_status(3);
    assert!(
        result.stderr.contains("memory limit reached") && result.stdout == "x = 1\n",
        "{result}"
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_script_that_searches_or_waits_for_input() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};

    for rest in ["", "loop(x) :- loop([x])\nloop(1)\n"] {
        let directory = TestDirectory::new();
        let mut command = directory.build_command(&[]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        write!(input, "x == 1\n{rest}").unwrap();
        let mut lines = BufReader::new(output).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "x = 1");
        let signal = format!("kill -INT {}", child.id());
        assert!(Command::new("sh").args(["-c", &signal]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().code(), Some(130));
    }
}
