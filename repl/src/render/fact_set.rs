//! A generated set of facts as text, as JSON and as a directory.

use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;
use kanren::backward::{Miss, Witness};
use kanren::facts::Facts;
use kanren::ir::Relation;
use kanren::print::Json;
use kanren::{Atom, Term};

use crate::files::OutputDirectory;
use crate::output::{BOLD, Output, OutputFormat};

/// A fact set with its goal and, for a near miss, the reason that the goal has no row.
pub struct FactSetView<'a> {
    pub goal: &'a str,
    pub witness: &'a Witness,
    /// The facts of `witness`, or their translation to other relations.
    pub facts: &'a Facts,
    pub miss: Option<&'a Miss>,
}

impl<'a> FactSetView<'a> {
    pub fn new(goal: &'a str, witness: &'a Witness) -> FactSetView<'a> {
        FactSetView { goal, witness, facts: witness.facts(), miss: None }
    }

    /// Prints the set, after writing it to any `directory` with the column types of `inputs`.
    /// The text format is a valid `.kr` file.
    pub fn emit(
        &self,
        format: OutputFormat,
        directory: Option<&OutputDirectory>,
        inputs: &[Relation],
        out: &mut Output,
    ) -> anyhow::Result<()> {
        let size = self.witness.size();
        let stem = format!("{}-size{size:02}", self.miss.map_or("fails", |_| "passes"));
        let write = |path: &Path| self.facts.write_for(path, inputs);
        let path = directory.map(|directory| directory.add_directory(&stem, write)).transpose()?;
        if format == OutputFormat::Json {
            return Ok(self.write_json(path.as_deref(), out)?);
        }
        let heading = format!("// size {size}: {}", self.format_verdict());
        writeln!(out, "{}", out.apply_style(BOLD, heading))?;
        path.iter().try_for_each(|path| writeln!(out, "// written to {path:?}"))?;
        for (name, rows) in self.facts.iter() {
            rows.iter()
                .try_for_each(|row| writeln!(out, "{name}({}).", row.iter().format(", ")))?;
        }
        Ok(writeln!(out)?)
    }

    /// The rows of the goal, or the reason that it has none.
    pub fn format_verdict(&self) -> String {
        let goal = self.goal;
        let format_call = |row: &Vec<Term>| format!("{goal}({})", row.iter().format(", "));
        match self.miss {
            None => self.witness.rows().iter().map(format_call).join(", "),
            Some(Miss::Lacks(fact)) => format!("no {goal}, only because {fact} is missing"),
            Some(Miss::BlockedBy(fact)) => format!("no {goal}, only because of {fact}"),
        }
    }

    pub fn write_json(&self, path: Option<&Path>, out: &mut impl Write) -> io::Result<()> {
        write!(out, r#"{{"size":{},"facts":{{"#, self.witness.size())?;
        let relations = self.facts.iter().filter(|(_, rows)| !rows.is_empty());
        for (index, (name, rows)) in relations.enumerate() {
            out.write_all(if index == 0 { b"" } else { b"," })?;
            write_relation(name, rows, out)?;
        }
        out.write_all(b"},")?;
        write_relation("errors", self.witness.rows(), out)?;
        if let Some(miss @ (Miss::Lacks(fact) | Miss::BlockedBy(fact))) = self.miss {
            let key = if matches!(miss, Miss::Lacks(_)) { "lacks" } else { "blocked_by" };
            write!(out, r#","{key}":{{"#)?;
            write_relation(&fact.relation, std::slice::from_ref(&fact.values), out)?;
            out.write_all(b"}")?;
        }
        if let Some(path) = path {
            write!(out, r#","path":{}"#, serde_json::Value::from(path.to_string_lossy()))?;
        }
        out.write_all(b"}\n")
    }
}

/// Writes `"name":[[value,…],…]`. A symbol becomes a string, as in a `.facts` file.
fn write_relation(name: &str, rows: &[Vec<Term>], out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, name)?;
    out.write_all(b":[")?;
    for (index, row) in rows.iter().enumerate() {
        out.write_all(if index == 0 { b"[" } else { b",[" })?;
        for (column, value) in row.iter().enumerate() {
            out.write_all(if column == 0 { b"" } else { b"," })?;
            match value.as_atom() {
                Some(Atom::Str(text) | Atom::Symbol(text)) => {
                    serde_json::to_writer(&mut *out, text.as_str())?
                }
                _ => write!(out, "{}", Json(value.as_ref()))?,
            }
        }
        out.write_all(b"]")?;
    }
    out.write_all(b"]")
}
