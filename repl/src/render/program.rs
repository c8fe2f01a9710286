//! A generated Rust program or a finding as text, as JSON and as a rustc UI test.

use std::io::Write;

use borrowck::program::{Finding, Outcome, Trace, Witness};
use borrowck::query::{annotate_source, format_codes};
use itertools::Itertools;
use kanren::format_count;
use serde_json::{Value, json};

use crate::files::OutputDirectory;
use crate::output::{BOLD, Output, OutputFormat};

/// Prints `witness`, after writing it to `directory` if there is one.
pub fn emit_program(
    witness: &Witness,
    format: OutputFormat,
    directory: Option<&OutputDirectory>,
    out: &mut Output,
) -> anyhow::Result<()> {
    emit_witness(witness, None, format, directory, out)
}

/// Prints the program of `finding`, after writing it to `directory` if there is one.
pub fn emit_finding(
    finding: &Finding,
    format: OutputFormat,
    directory: Option<&OutputDirectory>,
    out: &mut Output,
) -> anyhow::Result<()> {
    emit_witness(&finding.witness, Some(finding), format, directory, out)
}

fn emit_witness(
    witness: &Witness,
    finding: Option<&Finding>,
    format: OutputFormat,
    directory: Option<&OutputDirectory>,
    out: &mut Output,
) -> anyhow::Result<()> {
    let (size, codes) = (witness.size(), format_codes(&witness.codes()));
    let prefix = finding.map(|own| format!("{}-", own.kind.name())).unwrap_or_default();
    let stem = format!("{prefix}{}-size{size:02}", codes.replace(", ", "-"));
    let comment =
        finding.map(|own| format!("// finding: {}\n", describe_finding(own))).unwrap_or_default();
    let path = directory.map(|own| own.add_rust_file(&stem, &format_ui_test(witness, &comment)));
    let path = path.transpose()?;
    if format == OutputFormat::Json {
        let mut object = finding.map_or_else(|| build_program_json(witness), build_finding_json);
        path.inspect(|path| object["path"] = path.to_string_lossy().into());
        return Ok(writeln!(out, "{object}")?);
    }
    let heading = match finding {
        None => format!("// size {size}: {codes}"),
        Some(Finding { count, original, is_minimal, .. }) => {
            let origin =
                (original.size() > size).then(|| format!(", shrunk from size {}", original.size()));
            let suffix = if *is_minimal { "" } else { "; shrinking was cut short" };
            let count = format_count(*count, "program");
            format!("{comment}// {count}; size {size}{}{suffix}", origin.unwrap_or_default())
        }
    };
    writeln!(out, "{}", out.apply_style(BOLD, heading))?;
    write!(out, "{}", describe_trace(witness))?;
    path.iter().try_for_each(|path| writeln!(out, "// written to {path:?}"))?;
    Ok(writeln!(out, "{}", annotate_source(witness, []))?)
}

/// A comment with the path to the violation, or nothing if `witness` has none.
fn describe_trace(witness: &Witness) -> String {
    let describe = |Trace { lines, panics, .. }: &Trace| {
        let suffix = if *panics { ", where the last call panics" } else { "" };
        format!("// path: lines {}{suffix}\n", lines.iter().join(", "))
    };
    witness.get_trace().map(describe).unwrap_or_default()
}

/// One line on what the rules and the checker called `name` do with `witness`.
pub fn describe_disagreement(witness: &Witness, outcome: &Outcome, name: &str) -> String {
    let action = match outcome {
        Outcome::Verdict(verdict) => {
            format!("says {}", format_codes(&verdict.codes()).escape_debug())
        }
        Outcome::Rejected => "says rejected".into(),
        Outcome::Crash(crash) => format!("crashes ({crash})"),
        Outcome::Timeout => "times out".into(),
    };
    format!("the rules say {}, but {name} {action}", format_codes(&witness.codes()))
}

fn describe_finding(finding: &Finding) -> String {
    describe_disagreement(&finding.witness, &finding.outcome, "the checker")
}

fn build_finding_json(finding: &Finding) -> Value {
    let errors = finding.outcome.as_verdict().map(|verdict| {
        Value::from_iter(
            verdict.errors.iter().map(|(line, code)| json!({ "line": line, "code": code })),
        )
    });
    let mut object = build_program_json(&finding.witness);
    object["kind"] = finding.kind.name().into();
    object["message"] = describe_finding(finding).into();
    object["count"] = finding.count.into();
    object["checker_errors"] = errors.into();
    object["minimal"] = finding.is_minimal.into();
    object["original"] = build_program_json(&finding.original);
    object
}

pub fn build_program_json(witness: &Witness) -> Value {
    let errors = witness.errors().iter();
    let errors = errors.map(|(line, code)| json!({ "line": line, "code": code.name() }));
    let errors: Value = errors.collect();
    let code = witness.errors().first().map(|(_, code)| code.name());
    let mut object = json!({ "size": witness.size(), "code": code, "source": witness.source(), "errors": errors });
    if let Some(Trace { lines, panics, borrow, invalidation, misuse }) = witness.get_trace() {
        object["trace"] = json!({ "lines": lines, "panics": panics, "borrow": borrow, "invalidation": invalidation, "use": misuse });
    }
    object
}

/// `comment` is empty, or whole lines.
fn format_ui_test(witness: &Witness, comment: &str) -> String {
    const CRATE_TYPE: &str = "#![crate_type = \"lib\"]";
    if witness.get_trace().is_some() {
        // A checker reports a violation on a line, and with a code, of its own choice.
        let directives = "//@ check-fail\n//@ dont-require-annotations: ERROR";
        return format!("{directives}\n{comment}{CRATE_TYPE}\n\n{}", annotate_source(witness, []));
    }
    let comments = witness.errors().chunk_by(|left, right| left.0 == right.0).map(|errors| {
        let mut expected = errors.iter().map(|(_, code)| format!("ERROR {code}"));
        (errors[0].0, format!("//~ {}", expected.join("\n    //~| ")))
    });
    let mode = if witness.errors().is_empty() { "check-pass" } else { "check-fail" };
    let source = witness.source_with(&comments.collect_vec());
    format!("//@ {mode}\n{comment}{CRATE_TYPE}\n\n{source}")
}
