//! `kanren gen rust`, `kanren gen premises --programs`, and programs at the prompt.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

use crate::runner::{CommandResult, TestDirectory};

const POLONIUS: &str = include_str!("../borrowck/rules/polonius.kr");

/// Each code's smallest programs, over all types, as found by compiling every small program.
const SMALLEST: &str = include_str!("data/smallest_programs.tsv");

/// Runs `kanren gen rust` with options that need no quoting.
fn run_generator(directory: &TestDirectory, options: &str) -> CommandResult {
    directory.run_kanren(&["gen", "rust"].into_iter().chain(options.split(' ')).collect_vec())
}

fn generate_programs(directory: &TestDirectory, options: &str) -> Vec<Value> {
    run_generator(directory, &format!("--format json {options}"))
        .expect_status(0)
        .parse_json_lines()
}

/// The text of `fn f`, on one line.
fn format_function(program: &Value) -> String {
    let source = program["source"].as_str().unwrap();
    source.split("\n\n").next().unwrap().split_whitespace().join(" ")
}

fn generate_functions(directory: &TestDirectory, options: &str) -> Vec<String> {
    generate_programs(directory, options).iter().map(format_function).collect()
}

fn run_repl(input: &str) -> CommandResult {
    TestDirectory::new().run_with_stdin(&[], input)
}

#[test]
fn each_code_begins_with_its_smallest_programs() {
    let rows = SMALLEST.lines().filter_map(|line| line.split('\t').collect_tuple());
    let expected = rows
        .map(|(code, size, text)| ((code, size.parse::<u64>().unwrap()), text))
        .into_group_map();
    let all = generate_programs(&TestDirectory::new(), "--max-size 3");
    assert!(all.is_sorted_by_key(|program| program["size"].as_u64()));
    assert_eq!((expected.len(), all.len()), (15, 356));
    for ((code, size), texts) in expected {
        let actual = all
            .iter()
            .filter(|found| found["code"] == code && found["size"].as_u64() <= Some(size));
        let actual: BTreeSet<String> = actual.map(format_function).collect();
        assert!(
            !actual.is_empty() && actual.iter().all(|text| texts.contains(&&**text)),
            "{code}: {actual:#?}"
        );
        // The list also has programs whose types could be simpler. One over `i32` never could.
        for text in texts.iter().filter(|text| !text.contains('S')) {
            assert!(actual.contains(*text), "{code} lacks {text}");
        }
    }
}

#[test]
fn programs_are_shown_with_their_errors() {
    insta::assert_snapshot!(run_generator(&TestDirectory::new(), "--code lifetime,e0507 -n 4"));
}

#[test]
fn the_first_example_gives_five_codes_with_their_lines_marked() {
    insta::assert_snapshot!(run_repl("run 5 (q) error(q)"));
}

#[test]
fn lexical_lifetimes_differ_from_nll_at_size_2() {
    let found =
        generate_functions(&TestDirectory::new(), "--rules lexical --accepted-by nll --max-size 2");
    assert_eq!(found, ["fn f<'x>(mut a: &'x mut i32) { a = &mut *a; }"]);
}

#[test]
fn nll_differs_from_polonius_at_size_4() {
    let found =
        generate_functions(&TestDirectory::new(), "--rules nll --accepted-by polonius -n 1");
    let reassigned = "{ let mut b = &mut *a; b = &mut *a; return &*b; }";
    assert_eq!(found, [format!("fn f<'x>(a: &'x mut i32) -> &'x i32 {reassigned}")]);
}

#[test]
fn a_difference_that_is_proved_empty_is_exhausted_at_once() {
    for limit in ["-n 1", "--max-size 1", "--max-size 30"] {
        let options = format!("--rules polonius --accepted-by nll --timeout 60 {limit}");
        let result = run_generator(&TestDirectory::new(), &options).expect_status(0);
        assert!(result.stderr.ends_with("0 programs, search exhausted\n"), "{result}");
    }
}

/// The proof that `nll` finds each subset error of `polonius` assumes this.
#[test]
fn each_subset_is_at_a_point_with_a_predecessor() {
    let rules = ".decl preceded()\npreceded() :- base_subset(_, _, P), cfg_edge(_, P).
        .decl unpreceded()\nunpreceded() :- base_subset(_, _, P), !cfg_edge(_, P).";
    let directory = TestDirectory::new().with_file("mine.kr", format!("{POLONIUS}{rules}"));
    let generate = |goal| {
        generate_functions(&directory, &format!("--rules mine.kr --goal {goal} --max-size 3"))
    };
    assert!(!generate("preceded").is_empty());
    assert_eq!(generate("unpreceded"), [""; 0]);
}

#[test]
fn editing_a_rule_changes_the_programs() {
    let directory =
        TestDirectory::new().with_file("mine.kr", POLONIUS.replace("!killed(L, P), ", ""));
    let found = generate_functions(&directory, "--rules mine.kr --accepted-by polonius -n 1");
    assert_eq!(found, ["fn f<'x>(mut a: &'x mut i32) { a = &mut *a; let b = a; }"]);
    let disputed =
        run_generator(&directory, "--rules mine.kr --accepted-by polonius -n 1 --verify")
            .expect_status(1);
    assert!(disputed.stderr.contains("the rules say E0505, but rustc says accepted"), "{disputed}");
}

#[test]
fn edits_at_the_prompt_change_the_programs_too() {
    let result =
        run_repl(":drop error1\nerror(P) :- killed(_, P).\nrun 1 (q) error(q)").expect_status(0);
    assert!(
        result.stdout.contains("size 2: error") && result.stdout.contains("let b = &a;"),
        "{result}"
    );
}

#[test]
fn a_user_relation_does_not_shadow_one_of_the_statement_layer() {
    let directory =
        TestDirectory::new().with_file("mine.kr", "subset_base(1, 2).\nlayer('cake).\n");
    let result =
        directory.run_kanren(&["run", "mine.kr", "-e", "run 1 (q) error(q)"]).expect_status(0);
    assert!(result.stdout.contains("// q, conflicting access, error[E0502]"), "{result}");
}

#[test]
fn any_query_can_assume_a_program() {
    let query = "run 1 (r l p) requires(r, l, p), !error(_), membero(k, [1]), k == 1";
    let result =
        TestDirectory::new().run_kanren(&["run", "--format", "json", "-e", query]).expect_status(0);
    let answer = &result.parse_json_lines()[0];
    assert_eq!(format_function(&answer["$assumed"]), "fn f() { let a = 0; let b = &a; }");
    assert_eq!((&answer["l"], &answer["$assumed"]["code"]), (&"l3".into(), &Value::Null));
}

#[test]
fn rustc_confirms_the_programs_and_rustfmt_changes_nothing() {
    let directory = TestDirectory::new();
    let result = run_generator(&directory, "--max-size 2 --verify --format json").expect_status(0);
    assert!(result.stderr.ends_with("rustc confirms 54 of 54 programs\n"), "{}", result.stderr);
    let all = [result.parse_json_lines(), generate_programs(&directory, "--random --size 9 -n 20")]
        .concat();
    let sources = all.iter().map(|program| program["source"].as_str().unwrap()).join("\n");
    let directory = directory.with_file("all.rs", sources);
    CommandResult::from_command(
        Command::new("rustfmt").args(["--check", "all.rs"]).current_dir(directory.path()),
    )
    .expect_status(0);
}

#[test]
fn programs_emitted_before_a_limit_are_verified() {
    let result =
        run_generator(&TestDirectory::new(), "--code E0515 --max-steps 300 --verify --format json")
            .expect_status(3);
    let count = result.parse_json_lines().len();
    assert!(
        count >= 2 && result.stderr.contains(&format!("confirms {count} of {count}")),
        "{result}"
    );
}

#[test]
fn without_rustc_nothing_is_confirmed() {
    let mut command = TestDirectory::new().build_command(&["gen", "rust", "-n", "1", "--verify"]);
    let result =
        CommandResult::from_command(command.current_dir(".").env("RUSTC", "no-such-compiler"))
            .expect_status(2);
    assert!(
        result.stderr.contains("cannot run `no-such-compiler`")
            && !result.stderr.contains("confirms")
    );
    assert!(result.stderr.contains("1 program not verified"), "{result}");
}

#[test]
fn shards_partition_the_programs() {
    let (directory, options) = (TestDirectory::new(), "--code lifetime,E0384 --max-size 3");
    let shard = |number| generate_functions(&directory, &format!("{options} --shard {number}/3"));
    let shards = [1, 2, 3].map(shard);
    assert!(shards.iter().all(|shard| !shard.is_empty()));
    assert!(
        shards
            .concat()
            .into_iter()
            .sorted()
            .eq(generate_functions(&directory, options).into_iter().sorted())
    );
}

#[test]
fn the_order_does_not_depend_on_the_number_of_threads() {
    for options in [&["--code", "E0597", "--max-size", "3"][..], &["--random", "-n", "120"]] {
        let directory = TestDirectory::new();
        let mut command = directory.build_command(&[&["gen", "rust"], options].concat());
        let [one, many] = ["1", "5"].map(|threads| {
            CommandResult::from_command(command.env("RAYON_NUM_THREADS", threads))
                .expect_status(0)
                .stdout
        });
        assert_eq!(one, many);
    }
}

#[test]
fn files_are_written_as_ui_tests_and_never_overwritten() {
    let directory = TestDirectory::new();
    let path = |directory| {
        generate_programs(directory, "--code E0384 -n 1 --out cases")[0]["path"].clone()
    };
    let first = path(&directory);
    let first = first.as_str().unwrap();
    let body = "fn f() {\n    let a = 0;\n    a = 0; //~ ERROR E0384\n}\n";
    assert_eq!(
        directory.read_file(first),
        format!("//@ check-fail\n#![crate_type = \"lib\"]\n\n{body}")
    );
    assert_eq!(path(&directory), first);
    std::fs::write(directory.path().join(first), "mine").unwrap();
    assert_ne!(path(&directory), first);
    assert_eq!(directory.read_file(first), "mine");
}

#[test]
fn samples_come_in_pairs_that_depend_on_the_seed() {
    let directory = TestDirectory::new();
    let draw_samples = |seed| {
        generate_programs(&directory, &format!("--random {seed} --size 8 --code E0502 -n 10"))
    };
    let samples = draw_samples("--seed 3");
    for [failing, near_miss] in samples.as_chunks().0 {
        assert_eq!((&failing["code"], &near_miss["code"]), (&"E0502".into(), &Value::Null));
        assert_eq!((&failing["size"], &near_miss["size"]), (&8.into(), &8.into()));
    }
    assert_ne!(draw_samples("--seed 4"), samples);
    assert_ne!(draw_samples("--seed 3 --shard 1/2"), draw_samples("--seed 3 --shard 2/2"));
}

#[test]
fn premises_are_shown_by_programs() {
    let arguments = ["gen", "premises", "--programs", "--max-size", "2", "--format", "json"];
    let records = TestDirectory::new().run_kanren(&arguments).expect_status(0).parse_json_lines();
    let name = |record: &Value| {
        format!("{} {}", record["rule"].as_str().unwrap(), record["premise"].as_str().unwrap())
    };
    let roles: BTreeMap<_, _> = records.iter().map(|record| (name(record), record)).collect();
    let wrongly_rejected = format_function(&roles["error1 loan_live_at(L, P)"]["wrongly_rejected"]);
    assert_eq!(wrongly_rejected, "fn f() { let a = 0; let b = &a; }");
    assert_eq!(roles["requires3 !killed(L, P)"]["same_up_to"], 2);
}

#[test]
fn holes_are_filled_to_fail_or_to_pass() {
    insta::assert_snapshot!(run_repl(
        ":fail 9 E0506 let x = 1; let r = &x; _; let y = *r;
         :pass 9 fn first(list: &mut i32) -> &mut i32 {
             let mut cursor = get(&mut *list); // a comment
             while cond() { cursor = get(&mut *cursor); }
             return _;
         }
         :fail let a = 0; let b = _;
         :fail 1 E0505 let a = _; let b = &a; let c = a; let d = b;
         :fail 1 let a = 0; let a = &a; _;"
    ));
}

#[test]
fn a_sketch_outside_the_language_is_rejected_with_its_span() {
    let sketches = [
        "let a = 0; *a = 1;",
        "let a = b;",
        "{ let a = 0; } a = 0;",
        "let a = 0; let b = &a; let c = &a; c = b;",
        "let a = 0; let b = &a; let c = &b; let d = &c;",
        "let match = 0;",
        "let é = 0;",
        "let a: i32 = 0;",
        "if true { _; }",
        "if cond() { }",
        "_; }",
        "return _;",
        "fn f(a: i32) { _; }",
        "fn f(a: &i32, b: &i32) -> &i32 { return _; }",
        "fn f(a: &i32) -> &mut i32 { return &*a; }",
        "fn f(a: &i32) -> &i32 { if cond() { return _; } }",
        "fn f(a: &i32) -> &i32 { return _; _; }",
        "fn f(a: &S, b: &S, c: &S) {}",
        "_; _; _; _; _; _; _; _; _;",
    ];
    insta::assert_snapshot!(run_repl(&sketches.map(|sketch| format!(":fail {sketch}\n")).concat()));
}

#[test]
fn bad_options_and_limits_are_explained() {
    let all = [
        "--code E9999",
        "--goal eror",
        "--goal move_errors --code E0499",
        "--random --size 1000",
        "--random --size 2 --code E0499",
        "--code E0499 --max-steps 5",
    ];
    let directory = TestDirectory::new();
    insta::assert_snapshot!(
        all.map(|options| format!("$ {options}\n{}\n", run_generator(&directory, options)))
            .join("\n")
    );
}

#[test]
fn rules_that_lack_what_programs_need_are_named() {
    let directory =
        TestDirectory::new().with_file("mine.kr", POLONIUS.replace("loan_live_at", "alive"));
    for options in ["--rules mine.kr", "--accepted-by mine.kr"] {
        let result = run_generator(&directory, options).expect_status(2);
        assert!(
            result.stderr.starts_with("error: mine.kr does not define `loan_live_at`"),
            "{result}"
        );
    }
    let result = directory.run_kanren(&["check", "--rules", "mine.kr", "."]).expect_status(2);
    assert!(result.stderr.starts_with("error: mine.kr does not define `loan_live_at`"), "{result}");
}

#[test]
fn an_auxiliary_relation_need_not_be_declared() {
    let rules = POLONIUS.replace(":- invalidates(P, L),", ":- breaks_terms(P, L),");
    let directory = TestDirectory::new()
        .with_file("mine.kr", rules + "breaks_terms(P, L) :- invalidates(P, L).");
    let options = "--goal error --max-size 2";
    let mine = generate_functions(&directory, &format!("--rules mine.kr {options}"));
    assert_eq!(mine, generate_functions(&directory, options));
}

#[test]
fn rules_that_reject_everything_have_no_near_miss() {
    let directory =
        TestDirectory::new().with_file("mine.kr", format!("{POLONIUS}error(P) :- cfg_edge(P, _)."));
    let result = run_generator(&directory, "--rules mine.kr --random --size 2").expect_status(2);
    assert!(result.stdout.is_empty() && result.stderr.contains("no such function"), "{result}");
}
