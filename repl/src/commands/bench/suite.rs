//! The benchmark programs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use kanren::print::prolog::translate_query;
use kanren::read::{Embedded, Item, PreparedQuery};
use kanren::{Program, Source};

use crate::files::write_file;

macro_rules! include_programs {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("programs/", $name, ".scm")))),*] };
}

/// Names and texts: first those that request all answers, then those that request N.
const PROGRAMS: &[(&str, &str)] = include_programs!(
    "ackermann" "church" "colouring" "cryptarithm" "join" "knight" "parses" "squares"
    "combinators" "regex" "synthesis" "twines"
);

/// Replaced by an edge table that is too large to store as text.
const EDGES_PLACEHOLDER: &str = "; EDGES\n";

pub fn get_names() -> impl Iterator<Item = &'static str> {
    PROGRAMS.iter().map(|&(name, _)| name)
}

/// A Scheme program with one query. It is self-contained, so that a peer can run it.
pub struct Benchmark {
    pub name: &'static str,
    source: Arc<Source>,
    pub prepared: PreparedQuery,
}

/// The benchmarks in `names`, or all if `names` is empty.
pub fn load_benchmarks(names: &[String]) -> impl Iterator<Item = Result<Benchmark>> {
    let is_selected = |name: &str| names.is_empty() || names.contains(&name.into());
    PROGRAMS.iter().filter(move |(name, _)| is_selected(name)).map(|&(name, text)| {
        let text = text.replace(EDGES_PLACEHOLDER, &generate_edges());
        let source = Source::new(format!("{name}.scm"), text);
        match Program::empty().load(&source, &Embedded(&[]))?.pop() {
            Some(Item::Query(prepared)) => Ok(Benchmark { name, source, prepared }),
            _ => bail!("`{name}` has no query"),
        }
    })
}

impl Benchmark {
    /// Writes the program and, if its search is finite, its Prolog translation. Returns the paths.
    pub fn export(&self, directory: &Path) -> Result<(PathBuf, Option<PathBuf>)> {
        let scheme = directory.join(&self.source.name);
        write_file(&scheme, &self.source.text)?;
        let prolog = self.prepared.query.count.is_none().then(|| scheme.with_extension("pl"));
        if let Some(path) = &prolog {
            write_file(path, &translate_query(&self.prepared.program, &self.prepared.query)?)?;
        }
        Ok((scheme, prolog))
    }
}

/// `edgeo`, a random graph with a fixed seed.
fn generate_edges() -> String {
    const NODE_COUNT: u32 = 500;
    const EDGE_COUNT: usize = 2000;
    let mut rng = fastrand::Rng::with_seed(1);
    let edges = (0..EDGE_COUNT).map(|_| (rng.u32(..NODE_COUNT), rng.u32(..NODE_COUNT)));
    let clauses = edges.map(|(from, to)| format!("\n    ((== from 'n{from}) (== to 'n{to}))"));
    format!("(defrel (edgeo from to)\n  (conde{}))\n", clauses.collect::<String>())
}
