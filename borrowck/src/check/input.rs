//! The bodies to check, as a source of rows.

use kanren::facts::{Facts, Inputs, RowWriter};
use kanren::ir::Relation;
use kanren::{Atom, Diagnostic, Result, Term};

use crate::rustc::{Body, Compilation, Message, Origin};

/// The bodies of Rust files, cargo projects and directories of facts, with rustc's own verdict.
///
/// It is a source of rows for the engine. If it has several bodies, each value is prefixed with the
/// name of its body, as in `main:Mid(bb0[1])`, so that the rules do not join across bodies.
#[derive(Clone, Debug, Default)]
pub struct Input {
    pub(super) compilation: Compilation,
}

impl Input {
    /// Its bodies, sorted by name within each crate.
    pub fn bodies(&self) -> &[Body] {
        &self.compilation.bodies
    }

    /// A message for each body or crate that cannot be checked, such as one that does not compile.
    pub fn unchecked_bodies(&self) -> &[Message] {
        &self.compilation.unchecked_bodies
    }

    /// The bodies that have one of rustc's `errors`.
    pub(super) fn filter_by_errors(&self, errors: &[&Message]) -> Input {
        self.filter_bodies(|body| errors.iter().any(|error| body.has_error(error)))
    }

    /// The bodies for which `predicate` holds, without any messages.
    pub(super) fn filter_bodies(&self, predicate: impl Fn(&Body) -> bool) -> Input {
        let bodies = self.bodies().iter().filter(|body| predicate(body)).cloned().collect();
        Input { compilation: Compilation { bodies, ..Compilation::default() } }
    }

    /// Retains the bodies whose path, such as `parser::{impl#0}::next`, contains `pattern`.
    /// If some have exactly that name, it retains only those and their closures.
    ///
    /// # Errors
    /// No body matches, and none is unchecked.
    pub fn select(&mut self, pattern: &str) -> Result<()> {
        let requested = pattern.replace("::", "-");
        let (suffix, closure_infix) = (format!("-{requested}"), format!("-{requested}-{{closure#"));
        let is_exact = |name: &str| {
            let name = format!("-{name}");
            name.ends_with(&suffix) || name.contains(&closure_infix)
        };
        let skipped =
            self.unchecked_bodies().iter().filter(|message| message.origin == Origin::Skipped);
        let skipped_names = skipped.map(|message| message.subject.replace("::", "-"));
        let has_exact_match = self
            .bodies()
            .iter()
            .map(Body::get_name)
            .chain(skipped_names)
            .any(|name| is_exact(&name));
        self.compilation.retain_bodies(|name, _| {
            if has_exact_match { is_exact(name) } else { name.contains(&requested) }
        });
        if self.bodies().is_empty() && self.unchecked_bodies().is_empty() {
            return Err(Diagnostic::new(format!("no function's name has `{pattern}` in it")).into());
        }
        Ok(())
    }
}

impl Inputs for Input {
    /// With no body, every input is present and empty.
    fn has_relation(&self, relation: &Relation) -> bool {
        self.bodies().iter().all(|body| body.get_raw_facts().has_relation(relation))
    }

    fn is_textual(&self, relation: &Relation) -> bool {
        self.bodies().iter().all(|body| body.directory.has_relation(relation))
    }

    fn load(&self, relation: &Relation, rows: &mut RowWriter) -> Result<()> {
        let columns = relation.columns();
        for body in self.bodies() {
            rows.limits().poll()?;
            let has_file = body.directory.has_relation(relation);
            let facts = if has_file { body.get_raw_facts() } else { body.read_facts()? };
            if self.bodies().len() == 1 {
                return facts.load(relation, rows);
            }
            let name = body.get_name();
            for row in Facts::read_within(&facts, [relation], rows.limits())?.rows(&relation.name) {
                let values = row.iter().zip(columns).map(|(value, column)| match value.as_atom() {
                    Some(Atom::Str(text)) if column.sort != "text" => {
                        Term::string(format!("{name}:{text}"))
                    }
                    _ => value.clone(),
                });
                rows.push(&values.collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }

    fn describe_missing(&self, relation: &Relation) -> Diagnostic {
        let body = self.bodies().iter().find(|body| !body.get_raw_facts().has_relation(relation));
        body.map_or_else(
            || Facts::new().describe_missing(relation),
            |body| body.directory.describe_missing(relation),
        )
    }
}
