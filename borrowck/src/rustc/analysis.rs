//! Compiling one crate in several modes, and merging the results.
//!
//! | Mode | Gives |
//! |---|---|
//! | The unchanged command | The errors that `RUSTC_BOOTSTRAP` would hide, such as `#![feature]` on stable. |
//! | `-Zpolonius=off` | NLL's verdict, whatever the compiler's default is. |
//! | `-Zpolonius=next` | The facts and the MIR. |
//! | `-Zpolonius=legacy` | The errors hidden by those that only the Polonius rules accept. It is slow, so it runs only for such a crate. |
//!
//! After an error rustc skips the bodies that depend on the failed one, and its later passes. So
//! the errors of all modes count, and each skipped body is reported.

use std::sync::Arc;

use cargo_metadata::semver::Version;
use itertools::Itertools;
use kanren::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::body::MirDump;
use super::dumps::{self, SkippedBody};
use super::invocation::{Invocation, describe_unsupported_version, select_nll_options};
use super::name_collision::find_name_collisions;
use super::process::{ProcessOutput, describe_failure};
use super::temp_directory::TempDirectory;
use super::{Body, Compilation, CompileContext, Message, Origin, SourceMap, errors};

/// One crate, and the command that compiles it.
pub struct CrateAnalyzer<'a> {
    /// The crate's name in messages.
    pub subject: String,
    pub invocation: &'a Invocation,
    /// Whether cargo has already run the unchanged command successfully.
    pub is_known_to_compile: bool,
    pub source_map: Arc<SourceMap>,
    pub dump_directory: &'a Arc<TempDirectory>,
    pub context: CompileContext<'a>,
}

impl CrateAnalyzer<'_> {
    /// Also returns whether `-Zpolonius=legacy` is the only mode that compiles the crate.
    pub fn analyze(&self) -> Result<(Compilation, bool)> {
        let CrateAnalyzer { subject, invocation, source_map, .. } = self;
        let limits = self.context.limits;
        let directory = tempfile::tempdir_in(self.dump_directory.path())
            .map_err(|cause| describe_failure("make a temporary directory", cause))?
            .keep();
        let dump_bodies = || dumps::dump_bodies(invocation, &directory, limits);
        let (dump_run, nll_runs) = rayon::join(dump_bodies, || self.run_without_polonius());
        let (dump_run, (version, mut runs)) = (dump_run?, nll_runs?);
        let unsupported_version = describe_unsupported_version(version.as_ref());
        let create_dump = |stem| MirDump {
            stem,
            source_map: source_map.clone(),
            unsupported_version: unsupported_version.clone(),
            inherits_type_tests: false,
            _directory: self.dump_directory.clone(),
        };
        let mut result = dumps::read_bodies(&directory, create_dump, limits)?;
        let has_dump_failed = !dump_run.status.success();
        runs.push(dump_run);

        let (mut all_errors, mut skipped_bodies) = (Vec::new(), Vec::new());
        for run in &runs {
            all_errors.extend(run.find_new_errors(&all_errors, source_map));
        }
        if !all_errors.is_empty() {
            let has_error = |span: &_| all_errors.iter().any(|error| error.has_label_at(span));
            result.bodies.par_iter_mut().try_for_each(|body| {
                body.rejected_span = body.read_span().filter(has_error);
                limits.poll()
            })?;
            mark_inherited_type_tests(&mut result.bodies);
            let nll_options = select_nll_options(version.as_ref());
            skipped_bodies = dumps::list_skipped_bodies(invocation, nll_options, limits)?;
        }
        self.classify_errors(all_errors.clone(), &mut result);
        let Compilation { bodies, unchecked_bodies, .. } = &mut result;
        if let Some(cause) = runs.iter().find_map(ProcessOutput::describe_crash) {
            let title = "this was not checked in full, because compiling stopped";
            unchecked_bodies.push(errors::describe_tool_failure(subject, title, &cause));
        }
        if unchecked_bodies.is_empty() {
            *unchecked_bodies = find_name_collisions(invocation, subject, bodies, limits)?;
        }
        let has_complete_verdict = unchecked_bodies.is_empty();
        for body in bodies.iter_mut().filter(|body| body.rejected_span.is_none()) {
            let is_in =
                |name: &String| body.get_name() == *name || is_closure_in(&body.get_name(), name);
            let is_skipped = skipped_bodies.iter().any(|skipped| is_in(&skipped.name));
            body.is_accepted_by_rustc = has_complete_verdict && !is_skipped;
        }

        let may_pass = has_dump_failed && has_complete_verdict && unsupported_version.is_none();
        let needs_legacy_mode = may_pass
            && result.rustc_errors.iter().all(errors::may_depend_on_subsets)
            && self.is_accepted_by_polonius(&result.bodies)?
            && self.run_legacy_mode(&all_errors, &mut result)?;
        if result.unchecked_bodies.iter().any(|message| message.origin == Origin::Rustc) {
            let title = "this does not compile, so it was not checked in full";
            result.unchecked_bodies.push(Message::new_unchecked(subject, title));
        }
        result.unchecked_bodies.extend(self.describe_skipped(&skipped_bodies, &result.bodies));
        Ok((result, needs_legacy_mode))
    }

    /// Runs the first two modes. Also returns the compiler's version.
    fn run_without_polonius(&self) -> Result<(Option<Version>, Vec<ProcessOutput>)> {
        let (invocation, limits) = (self.invocation, self.context.limits);
        let version = invocation.query_version(limits)?;
        let modes = [select_nll_options(version.as_ref()), &[]].into_iter().dedup();
        let modes = modes.filter(|options| !(options.is_empty() && self.is_known_to_compile));
        let modes = modes.collect_vec().into_par_iter();
        Ok((version, modes.map(|options| invocation.run(options, limits)).collect::<Result<_>>()?))
    }

    fn is_accepted_by_polonius(&self, bodies: &[Body]) -> Result<bool> {
        let rejected = bodies.iter().filter(|body| body.rejected_span.is_some());
        let mut verdicts = rejected.map(self.context.is_accepted_by_polonius);
        verdicts.find(|verdict| !matches!(verdict, Ok(true))).unwrap_or(Ok(true))
    }

    /// Separates the borrow-check errors in dumped bodies from all other `errors`.
    fn classify_errors(&self, errors: Vec<Message>, result: &mut Compilation) {
        for error in errors {
            let error = Message { subject: self.subject.clone(), ..error };
            match is_borrow_error_in(&result.bodies, &error) {
                true => result.rustc_errors.push(error),
                false => result.unchecked_bodies.push(error),
            }
        }
    }

    /// Adds the errors that the `known_errors` hide. Returns whether the crate compiles.
    fn run_legacy_mode(&self, known_errors: &[Message], result: &mut Compilation) -> Result<bool> {
        let run = self.invocation.run(&["-Zpolonius=legacy"], self.context.limits)?;
        if run.status.success() {
            return Ok(true);
        }
        // In a dumped body, the rules do what this mode does, with corrections that it lacks.
        let mut hidden_errors = run.find_new_errors(known_errors, &self.source_map);
        hidden_errors.retain(|error| !is_borrow_error_in(&result.bodies, error));
        if hidden_errors.is_empty() {
            let first_error =
                run.find_new_errors(&[], &self.source_map).first().map(Message::render_short);
            let cause = run.describe_crash().or(first_error).unwrap_or_default();
            let title = "this was not checked in full, because no mode of rustc compiles it";
            let message = Message::new_unchecked(&self.subject, title)
                .with_note("rustc runs its later checks only if the borrow check passes")
                .with_note(format!("under -Zpolonius=legacy: {cause}"));
            result.unchecked_if_passing.push(message);
        }
        self.classify_errors(hidden_errors, result);
        Ok(false)
    }

    /// A message for each of the `skipped_bodies` that has no dump, other than a closure in one.
    fn describe_skipped(&self, skipped_bodies: &[SkippedBody], dumped: &[Body]) -> Vec<Message> {
        let dumped_names: FxHashSet<_> = dumped.iter().map(Body::get_name).collect();
        let missing = skipped_bodies.iter().filter(|SkippedBody { name, .. }| {
            let is_parent = |other: &SkippedBody| is_closure_in(name, &other.name);
            !dumped_names.contains(name) && !skipped_bodies.iter().any(is_parent)
        });
        let messages = missing.map(|SkippedBody { name, signature }| {
            let path = name.replace('-', "::");
            let title = format!("`{path}` was not checked, because rustc skips it after an error");
            let span = signature.as_ref().and_then(|range| self.source_map.get_span(range));
            Message { subject: path, ..Message::new(Origin::Skipped, title) }.with_label(span, "")
        });
        messages.collect()
    }
}

fn mark_inherited_type_tests(bodies: &mut [Body]) {
    let defers_type_test = |body: &&Body| {
        let read_mir = || body.dump.as_ref()?.read().ok();
        body.get_name().contains("-{closure#")
            && read_mir().is_some_and(|mir| !mir.regions.deferred_type_bounds.is_empty())
    };
    let closures: Vec<_> = bodies.par_iter().filter(defers_type_test).map(Body::get_name).collect();
    for body in bodies {
        let name = body.get_name();
        if let Some(dump) = &mut body.dump {
            dump.inherits_type_tests = closures.iter().any(|closure| is_closure_in(closure, &name));
        }
    }
}

fn is_borrow_error_in(bodies: &[Body], error: &Message) -> bool {
    errors::may_be_borrow_error(error) && bodies.iter().any(|body| body.has_error(error))
}

fn is_closure_in(name: &str, parent_name: &str) -> bool {
    name.strip_prefix(parent_name).is_some_and(|suffix| suffix.starts_with("-{closure#"))
}
