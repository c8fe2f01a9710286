//! `kanren gen rust --against`, with faults planted in wrappers around rustc.
#![cfg(unix)]

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde_json::Value;

use crate::runner::{CommandResult, TestDirectory};

/// The command of the wrapper that [`create_wrapper`] writes.
const WRAPPER: &str = "sh wrapper.sh";

/// Options that generate three programs with E0507, and two with E0521 that call `keep`.
const FIVE_PROGRAMS: &str = "--code E0507,E0521 --max-size 2";

/// A directory with a wrapper that runs `commands`, with the source in `$file`, and then rustc.
fn create_wrapper(commands: &str) -> TestDirectory {
    let script = format!("for file; do :; done\n{commands}\nexec rustc \"$@\"\n");
    TestDirectory::new().with_file("wrapper.sh", script)
}

/// The arguments of `kanren gen rust` with `options` that need no quoting.
fn list_arguments<'a>(checker: &'a str, options: &'a str) -> Vec<&'a str> {
    let fixed = ["gen", "rust", "--format", "json", "--against", checker];
    fixed.into_iter().chain(options.split(' ')).collect()
}

fn run_against(directory: &TestDirectory, checker: &str, options: &str) -> CommandResult {
    directory.run_kanren(&list_arguments(checker, options))
}

/// The number of programs that `options` generate, and the number of those that have `pattern`.
fn count_programs(options: &str, pattern: &str) -> (usize, usize) {
    let arguments = ["gen", "rust", "--format", "json"].into_iter().chain(options.split(' '));
    let programs = TestDirectory::new().run_kanren(&arguments.collect_vec()).parse_json_lines();
    let match_count = programs.iter().filter(|own| get_source(own).contains(pattern)).count();
    assert!(0 < match_count && match_count < programs.len(), "{match_count} have {pattern}");
    (programs.len(), match_count)
}

fn get_source(program: &Value) -> &str {
    program["source"].as_str().unwrap()
}

#[track_caller]
fn expect_one_finding(result: &CommandResult, kind: &str) -> Value {
    let [finding] = &result.parse_json_lines()[..] else { panic!("{result}") };
    assert_eq!((result.status, finding["kind"].as_str()), (1, Some(kind)), "{result}");
    finding.clone()
}

#[track_caller]
fn expect_totals(result: &CommandResult, agreeing_count: usize, checked_count: usize) {
    let expected = format!("agrees on {agreeing_count} of {checked_count} program");
    assert!(result.stderr.contains(&expected), "{expected}\n{result}");
}

fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition did not hold within 60 s");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Waits until each process whose id is in the file `pids` has exited.
fn wait_for_exits(directory: &TestDirectory) {
    for pid in directory.read_file("pids").lines() {
        wait_until(|| {
            let status = std::fs::read_to_string(format!("/proc/{pid}/stat"));
            status.ok().is_none_or(|status| status.contains(") Z "))
        });
    }
}

#[test]
fn a_planted_fault_is_found_shrunk_and_written() {
    let directory = create_wrapper("grep -q 'cond()' \"$file\" && exit 0");
    let options = "--rules nll --random --size 8 --code E0384 --only failing -n 12";
    let (count, faulty_count) = count_programs(options, "cond()");
    let result = run_against(&directory, WRAPPER, &format!("{options} --out out"));
    // The fault hides every error in its batch, but only the programs that trigger it count.
    expect_totals(&result, count - faulty_count, count);
    let findings = result.expect_status(1).parse_json_lines();
    let finding_counts = findings.iter().map(|finding| finding["count"].as_u64().unwrap());
    assert_eq!(finding_counts.sum::<u64>(), faulty_count as u64);
    let finding = &findings[0];
    assert!(findings.len() <= 2 && finding["kind"] == "checker-accepts", "{findings:#?}");
    assert!(finding["size"].as_u64() <= Some(4) && finding["original"]["size"] == 8, "{finding}");
    assert!(get_source(finding).contains("cond()"), "{finding}");

    let path = finding["path"].as_str().unwrap();
    assert!(directory.read_file(path).contains("// finding: the rules say E0384, but the checker"));
    let mut rustc = Command::new("rustc");
    let compiled = CommandResult::from_command(rustc.arg(path).current_dir(directory.path()));
    assert!(compiled.expect_status(1).stderr.contains("error[E0384]"));
}

#[test]
fn a_fault_over_a_prelude_is_shrunk() {
    let directory = create_wrapper("grep -q Vec \"$file\" && exit 101");
    let result = run_against(
        &directory,
        WRAPPER,
        "--prelude std --uses Vec --rules nll --random --size 5 -n 2",
    );
    let finding = expect_one_finding(&result, "crash");
    assert!(
        finding["size"].as_u64() <= Some(2) && get_source(&finding).contains("Vec"),
        "{result}"
    );
}

#[test]
fn rustc_agrees_with_its_own_options_and_leaves_no_file() {
    let cases = [
        ("alpha", "rustc -Zpolonius=next"),
        ("nll", "rustc --edition 2024 --crate-type=rlib --error-format json --emit=link"),
    ];
    for (rules, checker) in cases {
        let directory = TestDirectory::new();
        let result = run_against(&directory, checker, &format!("--rules {rules} {FIVE_PROGRAMS}"));
        expect_totals(&result, 5, 5);
        assert_eq!(result.expect_status(0).stdout, "");
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn other_rules_can_judge_the_checker() {
    let (directory, options) = (TestDirectory::new(), "--rules lexical --accepted-by nll -n 1");
    expect_one_finding(&run_against(&directory, "rustc", options), "checker-accepts");
    let result = run_against(&directory, "rustc", &format!("{options} --checker-rules nll"));
    expect_totals(&result.expect_status(0), 1, 1);
}

#[test]
fn the_attributes_of_a_prelude_apply_to_a_whole_batch() {
    let prelude = "#![feature(dropck_eyepatch)]\nstruct Guard<'a>(&'a i32);
        unsafe impl<#[may_dangle] 'a> Drop for Guard<'a> { fn drop(&mut self) {} }";
    let directory = create_wrapper("echo run >> log").with_file("guard.rs", prelude);
    let options = "--prelude guard.rs --uses Guard --rules nll --code E0384,E0381 -n 3";
    let mut command = directory.build_command(&list_arguments(WRAPPER, options));
    let result = CommandResult::from_command(command.env("RAYON_NUM_THREADS", "1"));
    expect_totals(&result, 3, 3);
    assert!(!result.stderr.contains("lines differ"), "{result}");
    // One run is on an empty file. A slow search can split the batch, but no run is repeated.
    assert!(directory.read_file("log").lines().count() <= 4);
}

#[test]
fn each_kind_of_crash_is_isolated_from_its_batch() {
    let ice = "RUSTC_BOOTSTRAP=1 rustc -Ztreat-err-as-bug \"$@\"; exit 1";
    for (action, message) in [("exit 3", "status: 3"), ("kill -9 $$", "SIGKILL"), (ice, "panic at")]
    {
        let directory = create_wrapper(&format!("if grep -q 'keep(' \"$file\"; then {action}; fi"));
        let result = run_against(&directory, WRAPPER, FIVE_PROGRAMS);
        let finding = expect_one_finding(&result, "crash");
        assert!(finding["message"].as_str().unwrap().contains(message), "{result}");
        expect_totals(&result, 3, 5);
        assert_eq!(directory.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_crash_that_needs_several_programs_gets_a_note() {
    let directory = create_wrapper("[ $(grep -c 'fn f' \"$file\") -gt 1 ] && exit 101");
    let mut command = directory.build_command(&list_arguments(WRAPPER, "-n 2"));
    let result = CommandResult::from_command(command.env("RAYON_NUM_THREADS", "1"));
    expect_totals(&result, 2, 2);
    assert!(result.stderr.contains("crashed on 1 file of several programs"), "{result}");
}

#[test]
fn other_codes_are_a_finding_and_other_lines_a_note() {
    let filter =
        "rustc \"$@\" 2> \"$file.json\"; status=$?\nsed \"$edit\" \"$file.json\" >&2; exit $status";
    let directory = create_wrapper(&format!("edit=s/E0384/E0999/g\n{filter}"));
    let result = run_against(&directory, WRAPPER, "--code E0384,E0515 --max-size 2");
    let finding = expect_one_finding(&result, "other-codes");
    assert_eq!(
        (&finding["count"], &finding["checker_errors"][0]["code"]),
        (&4.into(), &"E0999".into())
    );

    let directory = create_wrapper(&format!("edit='s/line_start\":3/line_start\":2/g'\n{filter}"));
    let result = run_against(&directory, WRAPPER, "--code E0384 -n 1").expect_status(0);
    assert!(result.stderr.contains("only the lines differ for 1 program"), "{result}");
}

#[test]
fn a_rejection_without_a_diagnostic_confirms_no_code() {
    let directory = create_wrapper("grep -q 'fn f' \"$file\" && exit 1");
    let result = run_against(&directory, WRAPPER, "--random --size 2 -n 4").expect_status(1);
    let findings = result.parse_json_lines();
    let kinds = findings.iter().map(|finding| finding["kind"].as_str().unwrap()).dedup();
    assert!(kinds.eq(["checker-rejects", "other-codes"]), "{result}");
    expect_totals(&result, 0, 4);
}

#[test]
fn a_hanging_checker_is_killed_with_its_descendants() {
    let directory =
        create_wrapper("grep -q 'keep(' \"$file\" && { sleep 600 & echo $! >> pids; wait; }");
    let result = run_against(&directory, WRAPPER, &format!("{FIVE_PROGRAMS} --checker-timeout 2"));
    assert_eq!(expect_one_finding(&result, "timeout")["count"], 2);
    expect_totals(&result, 3, 5);
    wait_for_exits(&directory);
}

#[test]
fn a_checker_that_always_hangs_stops_the_run() {
    let directory = create_wrapper("grep -q 'fn f' \"$file\" && exec sleep 600; exit 0");
    let options = "--code E0384 -n 4 --checker-timeout 0.5 --max-timeouts 1 --batch-size 1";
    let mut command = directory.build_command(&list_arguments(WRAPPER, options));
    let result = CommandResult::from_command(command.env("RAYON_NUM_THREADS", "1"));
    expect_one_finding(&result, "timeout");
    expect_totals(&result, 0, 1);
    assert!(result.stderr.contains("3 programs not checked\nstopped at the limit"), "{result}");
}

#[test]
fn an_interrupt_reports_the_findings_so_far() {
    // The checker accepts the first program, and hangs on the second.
    let directory = create_wrapper(
        "[ -s \"$file\" ] || exit 0\n[ -e seen ] && { echo $$ >> pids; exec sleep 600; }\n: > seen; exit 0",
    );
    let arguments = list_arguments(WRAPPER, "-n 3 --batch-size 1 --checker-timeout 600");
    let mut command = directory.build_command(&arguments);
    command.env("RAYON_NUM_THREADS", "1").stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    wait_until(|| directory.path().join("pids").metadata().is_ok_and(|own| own.len() > 0));
    let signal = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &signal]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    let finding: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &finding["minimal"]), (Some(130), &false.into()));
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.contains("2 programs not checked\ncut short: interrupted"), "{stderr}");
    wait_for_exits(&directory);
}

#[test]
fn a_placeholder_selects_the_exit_status_protocol() {
    let checker = format!("'{}' check --rules nll {{}}", env!("CARGO_BIN_EXE_kanren"));
    let result = run_against(&TestDirectory::new(), &checker, "--rules nll --code E0384 -n 1");
    expect_totals(&result.expect_status(0), 1, 1);

    let directory =
        create_wrapper("[ $# = 1 ] || exit 2\n! grep -q 'keep(' \"${1#--file=}\"; exit");
    let result = run_against(&directory, "sh wrapper.sh --file={}", FIVE_PROGRAMS);
    assert_eq!(expect_one_finding(&result, "checker-accepts")["code"], "E0507");
    expect_totals(&result, 2, 5);
}

#[test]
fn no_shell_interprets_the_command() {
    let directory = create_wrapper("printf '%s\\n' \"$1\" \"$2\" \"$3\" > arguments; exit 0");
    run_against(&directory, "sh wrapper.sh 'a b' $HOME;* >x", "-n 1").expect_status(1);
    assert_eq!(directory.read_file("arguments"), "a b\n$HOME;*\n>x\n");
}

#[test]
fn an_unusable_checker_is_an_error() {
    let cases = [
        ("no-such-checker", "cannot run `no-such-checker`"),
        ("", "it is empty"),
        ("rustc 'a", "a quote or escape is unfinished"),
        ("rustc --error-format=short", "`--error-format` must be `json`"),
        (
            "rustc -Zno-such-option",
            "fails on an empty file: exit status: 1; unknown unstable option",
        ),
        ("false {}", "`false` fails on an empty function"),
    ];
    for (checker, message) in cases {
        let result = run_against(&TestDirectory::new(), checker, "-n 1").expect_status(2);
        assert!(result.stdout.is_empty() && result.stderr.contains(message), "{result}");
    }
}

#[test]
fn a_crash_under_verify_is_a_finding() {
    let directory = TestDirectory::new();
    let script = "for file; do :; done; grep -q 'fn f' \"$file\" && exit 101; exit 0";
    let compiler = crate::check::write_script(&directory, "compiler", script);
    let mut command = directory.build_command(&["gen", "rust", "-n", "1", "--verify"]);
    let result = CommandResult::from_command(command.env("RUSTC", compiler)).expect_status(1);
    assert!(result.stderr.contains("but rustc crashes (exit status: 101)"), "{result}");
}
