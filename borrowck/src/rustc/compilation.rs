//! The options and the result of compiling source to facts.

use std::path::PathBuf;

use kanren::{Limits, Result};

use super::{Body, Message, Origin};

/// How source is compiled.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The edition of a single `.rs` file. The default is 2021. With an edition, a file is compiled
    /// alone even if it belongs to a package.
    pub edition: Option<String>,
    /// The workspace members to check. If it is empty, they are those that `cargo check` selects.
    pub packages: Vec<String>,
    /// The cargo features to enable.
    pub features: Vec<String>,
    /// Whether to enable every feature.
    pub all_features: bool,
    /// Whether to disable the default features.
    pub no_default_features: bool,
    /// Where cargo caches dependencies between checks. The default is a temporary directory.
    pub target_dir: Option<PathBuf>,
    /// An executable whose `main` calls [`run_rustc_wrapper`](super::run_rustc_wrapper), as that of
    /// `kanren` does. cargo runs it instead of rustc. By default each check of a project builds one.
    pub wrapper: Option<PathBuf>,
}

/// The parameters that all compilations of one check share.
#[derive(Clone, Copy)]
pub struct CompileContext<'a> {
    pub options: &'a Options,
    pub limits: &'a Limits,
    /// Whether the Polonius rules find no error in a body.
    pub is_accepted_by_polonius: &'a (dyn Fn(&Body) -> Result<bool> + Sync),
}

/// The result of compiling some crates.
#[derive(Clone, Debug, Default)]
pub struct Compilation {
    pub bodies: Vec<Body>,
    /// The errors of rustc's borrow check in the `bodies`.
    pub rustc_errors: Vec<Message>,
    /// A message for each body or crate that has no facts.
    pub unchecked_bodies: Vec<Message>,
    /// More such messages, which apply only if the rules accept the code with the `rustc_errors`.
    pub unchecked_if_passing: Vec<Message>,
}

impl Compilation {
    pub fn append(&mut self, other: Compilation) {
        self.bodies.extend(other.bodies);
        self.rustc_errors.extend(other.rustc_errors);
        self.unchecked_bodies.extend(other.unchecked_bodies);
        self.unchecked_if_passing.extend(other.unchecked_if_passing);
    }

    /// Retains some of the dumped and skipped bodies, with rustc's errors in them.
    ///
    /// `is_selected` receives the name of a body, and the body if it has a dump.
    pub fn retain_bodies(&mut self, is_selected: impl Fn(&str, Option<&Body>) -> bool) {
        self.bodies.retain(|body| is_selected(&body.get_name(), Some(body)));
        self.unchecked_bodies.retain(|Message { origin, subject, .. }| {
            *origin != Origin::Skipped || is_selected(&subject.replace("::", "-"), None)
        });
        self.rustc_errors.retain(|error| self.bodies.iter().any(|body| body.has_error(error)));
        if self.rustc_errors.is_empty() {
            self.unchecked_if_passing.clear();
        }
    }
}
