//! Finding the files, projects and facts under a path, and compiling them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use kanren::facts::FactDirectory;
use kanren::{Diagnostic, Limits, Result};
use rayon::prelude::*;

use super::{Checker, Input};
use crate::rules::RuleSet;
use crate::rustc::{self, Body, Compilation, CompileContext, Options, PackageFiles};

enum InputItem {
    Facts(FactDirectory),
    File(PathBuf),
    Project(PathBuf),
    PackageFiles(Box<PackageFiles>),
}

impl Input {
    /// Finds the bodies under `path`: a `.rs` file, a cargo project, a fact directory, or a
    /// directory of those. `-` is a file on standard input. A file that belongs to a package is
    /// compiled as part of it. The user's `rustc` or `cargo` runs in a temporary directory.
    ///
    /// # Errors
    /// `path` cannot be read or holds none of those, one of the `options` does not apply to it, rustc
    /// or cargo cannot be run, or one of the `limits` is reached. A compile error is not an `Err`.
    pub fn open(path: impl AsRef<Path>, options: &Options, limits: &Limits) -> Result<Input> {
        Input::open_all(&[path], options, limits)
    }

    /// Like [`Input::open`] for each of the `paths`, but compiles a package once for all its files.
    ///
    /// # Errors
    /// As for [`Input::open`].
    pub fn open_all(
        paths: &[impl AsRef<Path>],
        options: &Options,
        limits: &Limits,
    ) -> Result<Input> {
        let mut items = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let mut found = find_items(path, limits)?;
            if found.is_empty() {
                let message =
                    format!("{} holds no .rs file, Cargo.toml or .facts file", path.display());
                return Err(Diagnostic::new(message).into());
            }
            if options.edition.is_none() {
                assign_packages(&mut found, limits)?;
            }
            validate_options(path, &found, options)?;
            found.into_iter().for_each(|item| add_item(&mut items, item));
        }
        let polonius = LazyLock::new(|| Checker::new(&RuleSet::Polonius.program()?));
        let is_accepted_by_polonius =
            &|body: &Body| polonius.as_ref().map_err(Clone::clone)?.is_accepted(body, limits);
        let context = CompileContext { options, limits, is_accepted_by_polonius };
        let results = items.into_par_iter().map(|item| match item {
            InputItem::Facts(facts) => {
                Ok(Compilation { bodies: vec![Body::from_facts(facts)], ..Compilation::default() })
            }
            InputItem::File(file) => rustc::compile_file(&file, context),
            InputItem::Project(manifest) => rustc::compile_project(&manifest, context),
            InputItem::PackageFiles(files) => files.compile(context),
        });
        let mut input = Input::default();
        for result in results.collect::<Vec<_>>() {
            input.compilation.append(result?);
        }
        Ok(input)
    }
}

/// Replaces the files that belong to a package by one item for each package.
fn assign_packages(items: &mut Vec<InputItem>, limits: &Limits) -> Result<()> {
    let paths = items.iter().filter_map(|item| match item {
        InputItem::File(path) => Some(path.clone()),
        _ => None,
    });
    let (groups, other_paths) = rustc::group_by_package(paths.collect(), limits)?;
    items.retain(|item| !matches!(item, InputItem::File(path) if !other_paths.contains(path)));
    items.extend(groups.into_iter().map(|group| InputItem::PackageFiles(Box::new(group))));
    Ok(())
}

/// Merges `item` into an earlier one of the same package, or else appends it.
fn add_item(items: &mut Vec<InputItem>, mut item: InputItem) {
    let is_merged = items.iter_mut().any(|earlier| match (earlier, &mut item) {
        (InputItem::PackageFiles(earlier), InputItem::PackageFiles(files)) => earlier.merge(files),
        _ => false,
    });
    items.extend((!is_merged).then_some(item));
}

/// Fails if one of the `options` applies to none of the `items`.
fn validate_options(path: &Path, items: &[InputItem], options: &Options) -> Result<(), Diagnostic> {
    let Options { edition, packages, features, all_features, no_default_features, .. } = options;
    let has_features = !features.is_empty() || *all_features || *no_default_features;
    let has_project = items.iter().any(|item| matches!(item, InputItem::Project(_)));
    let has_package_file = items.iter().any(|item| matches!(item, InputItem::PackageFiles(_)));
    let path = path.display();
    if !has_project && (!packages.is_empty() || (has_features && !has_package_file)) {
        let missing = if has_package_file { "packages" } else { "packages or features" };
        return Err(Diagnostic::new(format!("{path} is no cargo project, so it has no {missing}"))
            .help("give the directory that holds Cargo.toml"));
    }
    if edition.is_some() && !items.iter().any(|item| matches!(item, InputItem::File(_))) {
        return Err(Diagnostic::new(format!("{path} is no lone .rs file, so it takes no edition"))
            .help("a project has the edition that Cargo.toml gives"));
    }
    Ok(())
}

/// Searches depth first, in the order of names. It skips hidden entries, build directories, and
/// symbolic links to directories that would need a recursive search.
fn find_items(root: &Path, limits: &Limits) -> Result<Vec<InputItem>> {
    let describe =
        |path: &Path, cause| rustc::describe_failure(&format!("read {}", path.display()), cause);
    let is_source = |path: &Path| path == "-" || path.extension() == Some("rs".as_ref());
    if root != "-" && !root.metadata().map_err(|cause| describe(root, cause))?.is_dir() {
        return match root.file_name() {
            Some(name) if name == "Cargo.toml" => Ok(vec![InputItem::Project(root.into())]),
            _ if is_source(root) => Ok(vec![InputItem::File(root.into())]),
            _ => Err(Diagnostic::new(format!("{} is not a .rs file", root.display()))
                .help("give a .rs file, a cargo project or a directory of facts")
                .into()),
        };
    }
    let is_visible = |path: &PathBuf| {
        path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    };
    let (mut items, mut stack) = (Vec::new(), vec![root.to_owned()]);
    while let Some(path) = stack.pop() {
        limits.poll()?;
        let manifest = path.join("Cargo.toml");
        match FactDirectory::open(&path) {
            Err(error) if path.is_dir() => return Err(error),
            Err(_) => items.extend(is_source(&path).then_some(InputItem::File(path))),
            Ok(facts) if facts.names().next().is_some() => items.push(InputItem::Facts(facts)),
            Ok(_) if manifest.is_file() => items.push(InputItem::Project(manifest)),
            Ok(_) if path != root && (path.is_symlink() || path.join("CACHEDIR.TAG").exists()) => {}
            Ok(_) => {
                let entries =
                    rustc::list_directory(&path).map_err(|cause| describe(&path, cause))?;
                stack.extend(entries.into_iter().filter(is_visible).rev());
            }
        }
    }
    Ok(items)
}
