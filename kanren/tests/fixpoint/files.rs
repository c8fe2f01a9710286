//! Fact files in the formats that editors save.

use std::collections::BTreeSet;
use std::fs;

use itertools::Itertools;
use kanren::Term;
use kanren::facts::{FactDirectory, Facts};
use kanren::fixpoint::Plan;
use tempfile::TempDir;

use crate::{format_rows, get_message, load_program};

const AGES: &str = ".decl q(Name: symbol, Age: number) .input q";
const PAIRS: &str = ".decl q(From: node, To: node) .input q";

/// The rows of `q` in a file with these bytes, or else the error message, without the directory's path.
fn read_file(text: &str, bytes: impl AsRef<[u8]>) -> String {
    let directory = TempDir::with_prefix("é ").unwrap();
    fs::write(directory.path().join("q.facts"), bytes).unwrap();
    let rows = format_rows(Plan::new, text, &FactDirectory::open(directory.path()).unwrap());
    let path = format!("{}{}", directory.path().display(), std::path::MAIN_SEPARATOR);
    rows.unwrap_or_else(|error| get_message(error).replace(&path, ""))
}

#[test]
fn formatting_does_not_change_the_rows() {
    for text in [
        "Zoë A\t-7\nbo\t30\n",
        "Zoë A\t-7\nbo\t30",
        "Zoë A\t-7\t\r\nbo\t30\t\t\n",
        "Zoë A\t-7\r\nbo\t30\r\n",
        "\u{feff}Zoë A\t-7\nbo\t30\n",
        "\u{feff}\"Zoë A\"\t\"-7\"\r\n\"bo\"\t30",
        "\n\nZoë A\t-7\n \t\r\n\nbo\t+30\n\n",
        " Zoë A \t -7\n \"bo\"\t30 \nbo\t030\n",
    ] {
        assert_eq!(read_file(AGES, text), r#""Zoë A" -7; "bo" 30"#, "{text:?}");
    }
    assert_eq!(read_file(AGES, ""), "");
    assert_eq!(read_file(PAIRS, "\" a\"\"b\"\t\n"), r#"" a\"b" """#);
    assert_eq!(read_file(PAIRS, "from\tto\nto\tx\n"), r#""from" "to"; "to" "x""#);
    assert_eq!(
        read_file(".decl q() .input q .decl r()", "1\n"),
        "q.facts:1: this row has 1 cell, but needs 0"
    );
}

#[test]
fn an_input_that_is_only_copied_gives_the_same_rows() {
    let mut facts = Facts::new();
    facts.insert("a", vec![1.into(), 2.into()]);
    facts.insert("a", vec![2.into(), 3.into()]);
    for (rules, expected) in [
        ("q(X, Y) :- a(X, Y).", "1 2; 2 3"),
        ("q(X, Y) :- a(X, Y). q(X, Z) :- q(X, Y), q(Y, Z).", "1 2; 1 3; 2 3"),
        ("q(X, Y) :- a(X, Y). q(X, 0) :- a(_, X), !a(X, _).", "1 2; 2 3; 3 0"),
        ("q(X, Y) :- a(X, Y). a(7, 7).", "1 2; 2 3; 7 7"),
        ("q(X, Y) :- a(Y, X).", "2 1; 3 2"),
        ("q(X, X) :- a(X, X).", ""),
    ] {
        let text = format!(".decl a(X: x, Y: y) .input a .decl q(X: x, Y: y) {rules}");
        assert_eq!(format_rows(Plan::new, &text, &facts).unwrap(), expected, "{rules}");
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_read_to_its_end() {
    use std::io::Write;

    let directory = TempDir::new().unwrap();
    let path = directory.path().join("q.facts");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    std::thread::spawn(move || {
        let mut pipe = fs::File::create(path).unwrap();
        (0..20_000).try_for_each(|age| pipe.write_all(format!("bo\t{age}\n").as_bytes()))
    });
    let rows =
        format_rows(Plan::new, AGES, &FactDirectory::open(directory.path()).unwrap()).unwrap();
    assert_eq!(rows.split("; ").count(), 20_000);
}

#[test]
fn an_invalid_line_is_reported_with_its_cause() {
    let cases: [(&[u8], &str); 9] = [
        (b"a\t1\n\nb\n", "3: this row has 1 cell, but needs 2"),
        (b"a\t1\t2\n", "1: this row has 3 cells, but needs 2"),
        (b"a,1\n", "1: the cells are separated by commas"),
        (b"a   1\n", "1: the cells are separated by spaces"),
        (b"\nname\t\"AGE\"\r\na\t1\n", "2: this line is a header, which a fact file does not have"),
        (b"a\t1.5\n", "1: `1.5` is not a 64-bit integer, and column `Age` is a `number`"),
        (b"\"a\t1\n", "1: the quote in `\"a` is not closed"),
        (b"a\t1\nZo\xeb\t2\n", "2: this line is not UTF-8"),
        (b"a\t1\rb\t2\r", "1: a carriage return stands inside this line"),
    ];
    for (bytes, expected) in cases {
        assert_eq!(read_file(AGES, bytes), format!("q.facts:{expected}"));
    }
}

/// Lines such as rustc writes, in runs along the points, with gaps and changes of quoting.
#[test]
fn the_fast_paths_for_runs_read_every_line_exactly() {
    let text = ".decl e(P: point, Q: point) .input e .decl at(K: key, P: point) .input at
        .decl by(P: point, K: key) .input by .decl q(K: key, P: point)
        q(K, P) :- at(K, P), by(P, K). q(K, Q) :- q(K, P), e(P, Q), at(K, Q).";
    for seed in 0..6 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let point = |index: u32| {
            format!("Mid(bb{}[{}]){}", index / 7, index % 7, "_".repeat(seed as usize * 3))
        };
        let rows: BTreeSet<_> =
            (0..30).cartesian_product(0..150).filter(|_| rng.u8(..40) > 0).collect();
        let mut line = |left: String, right: String| match rng.u8(..60) {
            0 => format!("{left}\t{right}\n"),
            1 => format!("\"{left}\"\t\"{right}\"\r\n\n"),
            _ => format!("\"{left}\"\t\"{right}\"\n"),
        };
        let directory = TempDir::new().unwrap();
        let write =
            |name: &str, lines: String| fs::write(directory.path().join(name), lines).unwrap();
        write("e.facts", (1..150).map(|to| line(point(to - 1), point(to))).collect());
        write(
            "by.facts",
            rows.iter().map(|&(key, index)| line(point(index), format!("k{key}"))).collect(),
        );
        let lines: String =
            rows.iter().map(|&(key, index)| line(format!("k{key}"), point(index))).collect();
        write("at.facts", lines.clone());

        let expected = rows.iter().map(|&(key, index)| format!("\"k{key}\" \"{}\"", point(index)));
        let (expected, source) =
            (expected.sorted().join("; "), FactDirectory::open(directory.path()).unwrap());
        assert!(format_rows(Plan::new, text, &source).unwrap() == expected, "seed {seed}");
        assert!(format_rows(Plan::plain, text, &source).unwrap() == expected, "seed {seed}");
        let error_line = lines.lines().count() + 1;
        assert!(read_file(PAIRS, lines + "x\n").starts_with(&format!("q.facts:{error_line}: ")));
    }
}

#[test]
fn a_line_may_be_longer_than_the_buffer() {
    let name = "x".repeat(200_000);
    assert_eq!(read_file(AGES, format!("{name}\t1")), format!("\"{name}\" 1"));
}

#[test]
fn a_missing_file_or_a_directory_is_reported_by_path() {
    let directory = TempDir::new().unwrap();
    let get_error = || {
        get_message(
            format_rows(Plan::new, AGES, &FactDirectory::open(directory.path()).unwrap())
                .unwrap_err(),
        )
    };
    let path = directory.path().join("q.facts");
    assert_eq!(get_error(), format!("the fact file {} is missing", path.display()));
    fs::create_dir(&path).unwrap();
    assert!(get_error().starts_with(&format!("cannot read {}: ", path.display())));
}

#[test]
fn only_rows_that_read_back_are_written() {
    let (program, q) = load_program(PAIRS).unwrap();
    let write_and_read = |rows: &[[Term; 2]]| {
        let (directory, mut facts) = (TempDir::new().unwrap(), Facts::new());
        rows.iter().for_each(|row| facts.insert("q", row.to_vec()));
        facts.write_for(directory.path(), std::slice::from_ref(&program[q]))?;
        format_rows(Plan::new, PAIRS, &FactDirectory::open(directory.path())?)
    };
    let like_a_header = [["from", "to"], ["a", "b"]].map(|row| row.map(Term::string));
    assert_eq!(write_and_read(&like_a_header).unwrap(), r#""a" "b"; "from" "to""#);
    for value in [Term::symbol("a"), Term::from(1), Term::string("a\tb"), Term::nil()] {
        let message = get_message(write_and_read(&[[Term::string("a"), value]]).unwrap_err());
        assert!(message.contains("would not read back"), "{message}");
    }
}

#[test]
fn written_facts_read_back_and_overwrite_nothing() {
    let (directory, (program, q)) = (TempDir::new().unwrap(), load_program(AGES).unwrap());
    let mut facts = Facts::new();
    for name in ["name", "", " \"a\" ", "\u{feff}é,"] {
        facts.insert("q", vec![Term::string(name), i64::MIN.into()]);
    }
    facts.write(directory.path()).unwrap();
    let read_back =
        || Facts::read(&FactDirectory::open(directory.path()).unwrap(), [&program[q]]).unwrap();
    assert_eq!(read_back(), facts);

    let mut others = Facts::new();
    others.declare("a");
    others.declare("q");
    others.write(directory.path()).unwrap_err();
    assert_eq!(read_back(), facts);
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}
