//! Analyzing the crates that one `cargo check` compiles.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cargo_metadata::{Metadata, Package, Target};
use itertools::Itertools;
use kanren::Result;
use rayon::prelude::*;

use super::command::CargoCheck;
use super::workspace::{self, describe_target, is_default_target};
use crate::rustc::analysis::CrateAnalyzer;
use crate::rustc::errors::describe_tool_failure;
use crate::rustc::invocation::Invocation;
use crate::rustc::process::{ProcessOutput, describe_failure};
use crate::rustc::wrapper::{BUILD_SCRIPTS_VARIABLE, LEGACY_EXTENSION, REJECTED_EXTENSION};
use crate::rustc::{Compilation, CompileContext, Message, Origin, SourceMap};

/// Some targets of a workspace, and the `cargo_options` that select them.
pub struct TargetSelection<'a> {
    pub manifest: &'a Path,
    pub metadata: &'a Metadata,
    pub targets: Vec<(&'a Package, &'a Target)>,
    pub cargo_options: Vec<String>,
    pub context: CompileContext<'a>,
}

/// One rustc command that cargo ran for a workspace member.
pub struct CargoUnit<'a> {
    package: &'a Package,
    pub target: &'a Target,
    pub invocation: Invocation,
    /// Is empty unless the target is selected or rustc rejects it.
    pub result: Compilation,
    /// Whether a further `cargo check` would compile it, although the last one did not.
    needs_legacy_mode: bool,
}

/// Compiles the libraries and binaries that `cargo check` selects for `manifest`.
pub fn compile_project(manifest: &Path, context: CompileContext) -> Result<Compilation> {
    let manifest = &std::path::absolute(manifest)
        .map_err(|cause| describe_failure("find the project", cause))?;
    let metadata = &workspace::read_metadata(manifest, context.limits)?;
    let names = &context.options.packages;
    let packages = workspace::select_packages(metadata, names)?.into_iter();
    let targets = packages.flat_map(|package| std::iter::repeat(package).zip(&package.targets));
    let targets = targets.filter(|(_, target)| is_default_target(target)).collect();
    let cargo_options = names.iter().map(|name| format!("--package={name}")).collect();
    let selection = TargetSelection { manifest, metadata, targets, cargo_options, context };
    let (units, unreached) = selection.compile()?;
    let mut result = Compilation::default();
    units.into_iter().for_each(|unit| result.append(unit.result));
    result.unchecked_bodies.extend(unreached);
    Ok(result)
}

impl<'a> TargetSelection<'a> {
    /// Returns each unit, and a message for each selected target that cargo did not reach.
    pub fn compile(&self) -> Result<(Vec<CargoUnit<'a>>, Vec<Message>)> {
        let root = self.metadata.workspace_root.as_std_path();
        let mut cargo = CargoCheck::new(self.manifest, root, &self.cargo_options, self.context)?;
        if self.targets.iter().any(|(_, target)| target.is_custom_build()) {
            cargo.command.env(BUILD_SCRIPTS_VARIABLE, "1");
        }
        let mut units = BTreeMap::new();
        loop {
            let (run, mut stems) = cargo.run(self.context.limits)?;
            stems.retain(|stem| !units.contains_key(stem));
            let analyze = |stem: PathBuf| Ok(Some(stem.clone()).zip(self.analyze(&stem, &cargo)?));
            let new_units = stems.into_par_iter().map(analyze).filter_map(Result::transpose);
            let new_units: Vec<_> = new_units.collect::<Result<_>>()?;
            let can_progress = new_units.iter().any(|(_, unit)| unit.needs_legacy_mode);
            units.extend(new_units);
            let unreached = self.describe_unreached(&Vec::from_iter(units.values()), &run);
            if unreached.is_empty() || !can_progress {
                return Ok((units.into_values().collect(), unreached));
            }
        }
    }

    /// Analyzes the record `stem`. Returns `None` for a crate that is not a member, as when a build
    /// script runs cargo itself.
    fn analyze(&self, stem: &Path, cargo: &CargoCheck) -> Result<Option<CargoUnit<'a>>> {
        let invocation = Invocation::read_record(stem)?;
        let Some((package, target)) = self.find_target(&invocation) else { return Ok(None) };
        let (mut result, mut needs_legacy_mode) = Default::default();
        // A rejected dependency is checked too: the wrapper may have let it pass under Polonius.
        let is_rejected = stem.with_extension(REJECTED_EXTENSION).exists();
        if is_rejected || self.targets.contains(&(package, target)) {
            let variables = ["CARGO_MANIFEST_DIR", "OUT_DIR"].into_iter();
            let directories = variables.filter_map(|name| invocation.get_variable(name));
            let root = &invocation.working_directory;
            let analyzer = CrateAnalyzer {
                subject: describe_target(target),
                invocation: &invocation,
                is_known_to_compile: !is_rejected,
                source_map: Arc::new(SourceMap::for_workspace(root, directories.map(Into::into))),
                dump_directory: &cargo.directory,
                context: self.context,
            };
            (result, needs_legacy_mode) = analyzer.analyze()?;
        }
        if needs_legacy_mode {
            std::fs::write(stem.with_extension(LEGACY_EXTENSION), "")
                .map_err(|cause| describe_failure("write a temporary file", cause))?;
        }
        Ok(Some(CargoUnit { package, target, invocation, result, needs_legacy_mode }))
    }

    fn find_target(&self, invocation: &Invocation) -> Option<(&'a Package, &'a Target)> {
        let package_name = invocation.get_variable("CARGO_PKG_NAME")?;
        let crate_name = invocation.get_variable("CARGO_CRATE_NAME")?;
        let package = self.metadata.packages.iter().find(|package| package.name == package_name)?;
        let resolve = |path| invocation.working_directory.join(path).canonicalize().ok();
        let is_argument = |root| invocation.arguments.iter().filter_map(resolve).contains(&root);
        // A library and a binary often share a name, but then never their root file.
        let is_compiled = |target: &&Target| {
            target.name.replace('-', "_") == crate_name
                && target.src_path.canonicalize().is_ok_and(is_argument)
        };
        Some((package, package.targets.iter().find(is_compiled)?))
    }

    fn describe_unreached(&self, units: &[&CargoUnit], run: &ProcessOutput) -> Vec<Message> {
        let root = self.metadata.workspace_root.as_std_path();
        let first_error = run.find_first_cargo_error(&SourceMap::for_workspace(root, []));
        let describe = |subject: String| match (&first_error, run.describe_crash()) {
            (Some(error @ Message { subject: name, .. }), _) => {
                let title = format!("this was not checked, because rustc rejects `{name}`");
                let cause =
                    format!("its first error is at {}: {}", error.format_location(), error.title);
                Message { subject, ..Message::new(Origin::Blocked, title) }.with_note(cause)
            }
            (None, Some(cause)) => {
                let title = "this was not checked, because cargo failed";
                describe_tool_failure(&subject, title, &cause)
            }
            (None, None) => {
                let title = "this was not checked, because cargo did not run rustc for it";
                Message::new_unchecked(subject, title)
                    .with_note("a RUSTC_WRAPPER that answers from its cache has this effect")
            }
        };
        let unreached = self.targets.iter().filter(|(package, target)| {
            let mut siblings = units.iter().filter(|unit| unit.package.id == package.id);
            let is_enabled = target.required_features.is_empty()
                || siblings.clone().any(|unit| unit.has_features(&target.required_features));
            is_enabled && !siblings.any(|unit| unit.target == *target)
        });
        let mut subjects = unreached.map(|(_, target)| describe_target(target)).collect_vec();
        let has_error = units.iter().any(|CargoUnit { result, .. }| {
            !result.rustc_errors.is_empty() || !result.unchecked_bodies.is_empty()
        });
        if !run.status.success() && subjects.is_empty() && !has_error {
            subjects.push(self.manifest.display().to_string());
        }
        subjects.into_iter().map(describe).collect()
    }
}

impl CargoUnit<'_> {
    fn has_features(&self, names: &[String]) -> bool {
        names.iter().all(|name| self.invocation.arguments.contains(&format!("feature=\"{name}\"")))
    }
}
