//! `--against` and `--verify`: differential testing of a checker on the generated programs.

use std::io::Write;
use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Result;
use borrowck::program::{
    CheckerOptions, DifferentialReport, DifferentialRun, ExternalChecker, Outcome, Question,
    RustcMode, Verdict, Witness,
};
use borrowck::query::annotate_source;
use borrowck::rules::RuleSet;
use itertools::Itertools;
use kanren::{Limits, format_count};

use crate::commands::question::QuestionArgs;
use crate::files::OutputDirectory;
use crate::limits::parse_seconds;
use crate::output::{Output, OutputFormat, note};
use crate::render::program::{describe_disagreement, emit_finding};
use crate::status::Status;

#[derive(clap::Args)]
#[command(next_help_heading = "Testing a checker")]
pub struct CheckerArgs {
    /// Run this checker on each program, print its disagreements with the rules instead of the
    /// programs, and exit with 1 if there is one. It gets rustc's options and a file of many
    /// programs. If an argument has {}, that is a file of one program, and exit status 0 accepts
    /// it and 1 rejects it. No shell runs the command
    #[arg(long, value_name = "COMMAND", group = "checker")]
    against: Option<String>,
    /// Have rustc compile each program, and exit with 1 if it disagrees. For alpha it runs with
    /// -Zpolonius=next
    #[arg(long, group = "checker")]
    verify: bool,
    /// The rule set with which --against compares the checker [default: that of --rules]
    #[arg(long, value_name = "RULES", requires = "against", conflicts_with = "verify")]
    checker_rules: Option<RuleSet>,
    /// Kill a run of the checker after this many seconds [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, requires = "checker")]
    checker_timeout: Option<Duration>,
    /// Stop after the checker has timed out on N programs
    #[arg(long, value_name = "N", requires = "checker")]
    #[arg(default_value_t = CheckerOptions::default().max_timeouts)]
    max_timeouts: NonZeroUsize,
    /// Give the checker at most N programs in one file
    #[arg(long, value_name = "N", requires = "checker")]
    #[arg(default_value_t = CheckerOptions::default().batch_size)]
    batch_size: NonZeroUsize,
}

impl CheckerArgs {
    /// Whether the output is the findings, and not the generated programs.
    pub fn prints_findings(&self) -> bool {
        self.against.is_some()
    }

    /// Returns `None` if no checker is requested.
    pub fn start_run(
        &self,
        question: &Question,
        rules: &RuleSet,
        limits: Limits,
    ) -> Result<Option<DifferentialRun>> {
        let options = CheckerOptions {
            timeout: self.checker_timeout.unwrap_or(CheckerOptions::default().timeout),
            max_timeouts: self.max_timeouts,
            batch_size: self.batch_size,
        };
        if let Some(command) = &self.against {
            let checker = ExternalChecker::from_command(command, options, &limits)?;
            let build_question = |rules| {
                let args = QuestionArgs { rules, goal: None, codes: &[], accepted_by: None };
                args.build_question(question.get_prelude())
            };
            let other = self.checker_rules.as_ref().map(build_question).transpose()?;
            return Ok(Some(DifferentialRun::start(
                other.as_ref().unwrap_or(question),
                checker,
                limits,
            )?));
        }
        let mode = if *rules == RuleSet::Alpha { RustcMode::Alpha } else { RustcMode::Nll };
        let checker = self.verify.then(|| ExternalChecker::from_rustc(mode, options));
        let run = checker.map(|own| DifferentialRun::observe(own, limits, report_verification));
        Ok(run.transpose()?)
    }

    /// Checks the queued programs as far as the limits allow, and prints the findings and the totals.
    pub fn finish_run(
        &self,
        run: DifferentialRun,
        format: OutputFormat,
        directory: Option<&OutputDirectory>,
        out: &mut Output,
    ) -> Result<Status> {
        let spinner = crate::progress::start_spinner("checking");
        let report = run.finish();
        drop(spinner);
        report.findings.iter().try_for_each(|own| emit_finding(own, format, directory, out))?;
        out.flush()?;
        self.report_totals(&report);
        let is_confirmed = report.agreeing_count == report.checked_count;
        let status = if is_confirmed { Status::Done } else { Status::ErrorsFound };
        report.error.map_or(Ok(status), |error| Err(error.into()))
    }

    fn report_totals(&self, report: &DifferentialReport) {
        let name = if self.verify { "rustc" } else { "the checker" };
        if let Some((witness, verdict)) = report.line_difference.as_ref().filter(|_| !self.verify) {
            let count = format_count(report.line_difference_count, "program");
            let difference = describe_line_difference(witness, verdict);
            note!("note: only the lines differ for {count}; for the first, {name} {difference}");
        }
        if report.batch_crash_count > 0 {
            let count = format_count(report.batch_crash_count, "file");
            note!("note: {name} crashed on {count} of several programs, but on no part of one");
        }
        let (agreeing, total) =
            (report.agreeing_count, format_count(report.checked_count, "program"));
        if report.error.is_none() || report.checked_count > 0 {
            let findings = format_count(report.findings.len(), "finding");
            match self.verify {
                true => note!("rustc confirms {agreeing} of {total}"),
                false => note!("the checker agrees on {agreeing} of {total}: {findings}"),
            }
        }
        if report.unchecked_count > 0 {
            let participle = if self.verify { "verified" } else { "checked" };
            note!("{} not {participle}", format_count(report.unchecked_count, "program"));
        }
        if report.has_too_many_timeouts {
            let count = format_count(self.max_timeouts.get(), "timeout");
            note!("stopped at the limit of {count} (the option max-timeouts raises it)");
        }
    }
}

fn report_verification(witness: &Witness, outcome: &Outcome) {
    if outcome.find_disagreement(witness).is_some() {
        let description = describe_disagreement(witness, outcome, "rustc");
        note!("finding: {description}\n{}", annotate_source(witness, []));
    } else if let Some(verdict) = outcome.as_verdict().filter(|own| !own.matches(witness)) {
        note!("note: rustc {}", describe_line_difference(witness, verdict));
    }
}

fn describe_line_difference(witness: &Witness, verdict: &Verdict) -> String {
    let lines = verdict.errors.iter().map(|(line, _)| line).sorted().join(", ");
    format!("gives the same codes, but on line {lines}\n{}", annotate_source(witness, []))
}
