//! Checking `.rs` files as parts of the package that they belong to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cargo_metadata::{Metadata, Package, Target};
use itertools::Itertools;
use kanren::{Error, Limits, Result};

use super::modules::{ModuleFiles, find_module_files};
use super::project::TargetSelection;
use super::workspace::{self, classify_target, find_manifest, is_default_target};
use crate::rustc::invocation::Invocation;
use crate::rustc::process::describe_failure;
use crate::rustc::temp_directory::TempDirectory;
use crate::rustc::{Body, Compilation, CompileContext, Message, compile_file};

const EDITION_HELP: &str = "with --edition, a file is checked alone and not as part of a package";

/// The files to check in one package.
pub struct PackageFiles {
    metadata: Arc<Metadata>,
    package: Package,
    files: Vec<PackageFile>,
}

/// A file that some targets of a package may compile.
struct PackageFile {
    /// As the user gave it.
    path: PathBuf,
    canonical_path: PathBuf,
    /// Each such target, with a module path that the file has in it.
    modules: Vec<(Target, Vec<String>)>,
    /// Is false if the file is only in the source directory, where a macro might declare it.
    is_declared: bool,
}

/// Splits `paths` into the files of each package, and those that belong to none.
pub fn group_by_package(
    paths: Vec<PathBuf>,
    limits: &Limits,
) -> Result<(Vec<PackageFiles>, Vec<PathBuf>)> {
    let mut workspaces: BTreeMap<PathBuf, Arc<Metadata>> = BTreeMap::new();
    let mut module_trees = BTreeMap::new();
    let (mut groups, mut other_paths) = (Vec::<PackageFiles>::new(), Vec::new());
    for path in paths {
        limits.poll()?;
        let canonical_path = path.canonicalize().ok().filter(|_| path != Path::new("-"));
        let manifest = canonical_path.as_deref().and_then(|path| find_manifest(path.parent()?));
        let (Some(canonical_path), Some(manifest)) = (canonical_path, manifest) else {
            other_paths.push(path);
            continue;
        };
        if !workspaces.contains_key(&manifest) {
            let metadata =
                workspace::read_metadata(&manifest, limits).map_err(|error| match error {
                    Error::Invalid(diagnostic) => diagnostic.help(EDITION_HELP).into(),
                    other => other,
                })?;
            workspaces.insert(manifest.clone(), Arc::new(metadata));
        }
        let metadata = workspaces[&manifest].clone();
        let owners = metadata.packages.iter().filter_map(|package| {
            Some((package, PackageFile::find(&path, &canonical_path, package, &mut module_trees)?))
        });
        let Some((package, file)) = owners.min_by_key(|(_, file)| !file.is_declared) else {
            other_paths.push(path);
            continue;
        };
        let mut group = PackageFiles { package: package.clone(), metadata, files: vec![file] };
        if !groups.iter_mut().any(|earlier| earlier.merge(&mut group)) {
            groups.push(group);
        }
    }
    Ok((groups, other_paths))
}

impl PackageFile {
    /// `module_trees` caches the files of each target, by its root.
    fn find(
        path: &Path,
        canonical_path: &Path,
        package: &Package,
        module_trees: &mut BTreeMap<PathBuf, ModuleFiles>,
    ) -> Option<PackageFile> {
        let strip_directory_of =
            |file: &Path| canonical_path.strip_prefix(file.parent()?.canonicalize().ok()?).ok();
        let is_in_package = strip_directory_of(package.manifest_path.as_ref()).is_some();
        let (mut declared, mut undeclared) = (Vec::new(), Vec::new());
        for target in &package.targets {
            let root = target.src_path.as_std_path();
            let relative_path = strip_directory_of(root);
            if !is_in_package && relative_path.is_none() {
                continue;
            }
            let tree = module_trees.entry(root.into()).or_insert_with(|| find_module_files(root));
            let module_paths = tree.get(canonical_path).into_iter().flatten();
            declared.extend(module_paths.map(|module_path| (target.clone(), module_path.clone())));
            if let Some(relative_path) = relative_path.filter(|_| is_default_target(target)) {
                let stem = relative_path.with_extension("");
                let names = stem.iter().map(|name| name.display().to_string());
                undeclared.push((target.clone(), names.filter(|name| name != "mod").collect()));
            }
        }
        let is_declared = !declared.is_empty();
        let modules = if is_declared { declared } else { undeclared };
        let (path, canonical_path) = (path.into(), canonical_path.into());
        (!modules.is_empty()).then_some(PackageFile { path, canonical_path, modules, is_declared })
    }

    /// Whether the body of `target` called `name` is in this file or in one of its submodules.
    fn has_body(&self, target: &Target, name: &str, body: Option<&Body>) -> bool {
        let mut module_paths = self.modules.iter().filter(|(owner, _)| owner == target);
        let find_body_file = || Path::new(&body?.read_span()?.source.name).canonicalize().ok();
        module_paths.any(|(_, path)| path.is_empty() || name.starts_with(&(path.join("-") + "-")))
            // A macro may move a declaration into another module.
            || find_body_file().is_some_and(|path| path == self.canonical_path)
    }
}

impl PackageFiles {
    /// Takes over the files of `other`, if it is of the same package. Returns whether it is.
    pub fn merge(&mut self, other: &mut PackageFiles) -> bool {
        let is_same_package = self.package.id == other.package.id;
        if is_same_package {
            self.files.append(&mut other.files);
        }
        is_same_package
    }

    /// Compiles the targets that have the files, and keeps the bodies in them and their submodules.
    pub fn compile(&self, context: CompileContext) -> Result<Compilation> {
        let mut result = Compilation::default();
        let unread =
            self.compile_files(self.files.iter().collect(), "dev", &mut result, context)?;
        let (declared, undeclared) = unread.into_iter().partition(|file| file.is_declared);
        // This profile enables `cfg(test)`.
        for file in self.compile_files(declared, "test", &mut result, context)? {
            let name = &self.package.name;
            let title = format!("this was not checked, because `cfg` leaves it out of `{name}`");
            let notes = vec!["--features may turn it on".into(), EDITION_HELP.into()];
            let message = Message { notes, ..Message::new_unchecked(file.path.display(), title) };
            result.unchecked_bodies.push(message);
        }
        for file in undeclared {
            result.append(compile_file(&file.path, context)?);
        }
        Ok(result)
    }

    /// Appends to `output`, and returns those of the `files` that rustc did not read.
    fn compile_files<'a>(
        &self,
        mut files: Vec<&'a PackageFile>,
        profile: &str,
        output: &mut Compilation,
        context: CompileContext,
    ) -> Result<Vec<&'a PackageFile>> {
        let package = &self.package;
        let owners = files.iter().flat_map(|file| &file.modules).map(|(target, _)| target);
        let targets = package.targets.iter().filter(|target| owners.clone().contains(target));
        let targets = targets.collect_vec();
        if targets.is_empty() {
            return Ok(files);
        }
        let target_options = targets.iter().filter_map(|target| classify_target(target).1);
        let other_options = [format!("--package={}", package.id), format!("--profile={profile}")];
        let selection = TargetSelection {
            manifest: package.manifest_path.as_ref(),
            metadata: &self.metadata,
            cargo_options: target_options.chain(other_options).collect(),
            targets: targets.iter().map(|&target| (package, target)).collect(),
            context,
        };
        let (units, unchecked_bodies) = selection.compile()?;
        let mut result = Compilation { unchecked_bodies, ..Compilation::default() };
        let mut read_paths = BTreeSet::new();
        for mut unit in units {
            if targets.contains(&unit.target) {
                let paths = list_source_files(&unit.invocation, context.limits)?;
                let own_files = files.iter().filter(|file| paths.contains(&file.canonical_path));
                unit.result.retain_bodies(|name, body| {
                    own_files.clone().any(|file| file.has_body(unit.target, name, body))
                });
                read_paths.extend(paths);
            }
            result.append(unit.result);
        }
        // After a failure, rustc may not have read all the files that it otherwise would.
        let has_failed = !result.unchecked_bodies.is_empty();
        let file_count = files.len();
        files.retain(|file| {
            !read_paths.contains(&file.canonical_path) && !(file.is_declared && has_failed)
        });
        if files.len() < file_count {
            output.append(result);
        }
        Ok(files)
    }
}

/// The canonical paths of the files that `invocation` reads, from its dep-info.
fn list_source_files(invocation: &Invocation, limits: &Limits) -> Result<BTreeSet<PathBuf>> {
    let directory = TempDirectory::new(limits)?;
    let dep_info = directory.path().join("crate.d");
    invocation
        .run(&["-Zno-analysis", &format!("--emit=dep-info={}", dep_info.display())], limits)?;
    if !dep_info.exists() {
        return Ok(BTreeSet::new());
    }
    let text = std::fs::read_to_string(dep_info)
        .map_err(|cause| describe_failure("read what rustc wrote", cause))?;
    // Each file has a rule `PATH:` without prerequisites, in which spaces are escaped.
    let paths = text.lines().filter_map(|line| line.strip_suffix(':'));
    let paths = paths.map(|path| invocation.working_directory.join(path.replace("\\ ", " ")));
    Ok(paths.filter_map(|path| path.canonicalize().ok()).collect())
}
