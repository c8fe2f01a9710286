//! `kanren shrink`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use borrowck::generate::{Shrinker, Shrunk};
use borrowck::program::{Code, FunctionFile};
use borrowck::rules::RuleSet;
use itertools::Itertools;
use kanren::facts::FactDirectory;
use kanren::read::Disk;
use rayon::prelude::*;

use super::question::QuestionArgs;
use crate::files::OutputDirectory;
use crate::limits::LimitArgs;
use crate::output::{Output, OutputFormat, note};
use crate::render::fact_set::FactSetView;
use crate::render::program::emit_program;
use crate::status::Status;
use kanren::format_count;

const EXAMPLES: &str = "\
Examples:
  kanren shrink case.rs                      a minimal function with the errors of `f`
  kanren shrink case.rs --accepted-by alpha  or with the same difference
  kanren shrink nll-facts/main               the few facts behind an error in `main`
  kanren shrink nll-facts --out small        the same for each failing function, as fact directories";

/// The number of functions that are shrunk in parallel before their results are printed.
const FUNCTIONS_PER_BATCH: usize = 64;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ShrinkArgs {
    /// A Rust file with a function `f`; or one function's facts (rustc's, or the rules' own inputs),
    /// or a directory of such directories
    #[arg(value_name = "PATH")]
    path: PathBuf,
    /// The rules that reject: polonius, nll, alpha, lexical, accumulating or a file
    #[arg(long, value_name = "RULES", default_value_t)]
    rules: RuleSet,
    /// For a Rust file: other rules, which must keep accepting the function
    #[arg(long, value_name = "RULES")]
    accepted_by: Option<RuleSet>,
    /// For a Rust file: the errors to keep [default: each that `f` has]
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    code: Vec<Code>,
    /// The relation that must keep a row [default: the first kind of error that there is]
    #[arg(long, value_name = "RELATION")]
    goal: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    /// Also write the result into this directory. No file there is ever overwritten
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitArgs,
}

impl ShrinkArgs {
    pub fn run(&self, out: &mut Output) -> Result<Status> {
        if self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rs"))
            && !self.path.is_dir()
        {
            return self.shrink_function(out);
        }
        ensure!(
            self.accepted_by.is_none() && self.code.is_empty(),
            "`--accepted-by` and `--code` need a Rust file"
        );
        self.shrink_facts(out)
    }

    fn shrink_function(&self, out: &mut Output) -> Result<Status> {
        let (limits, file) =
            (self.limits.start_limits(), FunctionFile::parse(&Disk::read(&self.path)?)?);
        let (goal, accepted_by) = (self.goal.as_deref(), self.accepted_by.as_ref());
        let args = QuestionArgs { rules: &self.rules, goal, codes: &self.code, accepted_by };
        let question = args.build_question(Some(file.get_prelude()))?;
        let spinner = crate::progress::start_spinner("shrinking");
        let Some(witness) = file.shrink(&question, &limits)? else {
            let codes = file.check(&question, &limits)?.codes();
            let verdict = match accepted_by {
                _ if codes.is_empty() => format!("{} accepts `f`", self.rules),
                Some(other) if self.code.is_empty() && goal.is_none() => {
                    format!("{other} rejects `f` too")
                }
                _ => format!(
                    "`f` has {}, and is not what the options ask for",
                    codes.iter().join(", ")
                ),
            };
            bail!("there is nothing to shrink in {}: {verdict}", self.path.display());
        };
        drop(spinner);
        emit_program(
            &witness,
            self.format,
            OutputDirectory::open(self.out.as_deref())?.as_ref(),
            out,
        )?;
        out.flush()?;
        note!(
            "{}: from size {} to size {}",
            self.path.display(),
            file.count_size(),
            witness.size()
        );
        Ok(Status::Done)
    }

    fn shrink_facts(&self, out: &mut Output) -> Result<Status> {
        let limits = self.limits.start_limits();
        let functions = find_fact_directories(&self.path)?;
        let shrinker = Shrinker::new(&self.rules, self.goal.as_deref())?;
        let bar = crate::progress::create_bar("shrinking", functions.len());
        let mut has_result = false;
        for batch in functions.chunks(FUNCTIONS_PER_BATCH) {
            let results = batch.par_iter().map(|facts| shrinker.shrink(facts, &limits));
            for (facts, result) in bar.wrap_iter(batch.iter().zip(results.collect::<Vec<_>>())) {
                let Some(shrunk) = result? else { continue };
                bar.suspend(|| self.emit_result(&shrunk, facts, out))?;
                has_result = true;
            }
        }
        let goal = self.goal.as_ref().map_or("error".into(), |goal| format!("row of `{goal}`"));
        ensure!(has_result, "there is nothing to shrink: {} gives no {goal}", self.path.display());
        Ok(Status::Done)
    }

    fn emit_result(&self, shrunk: &Shrunk, source: &FactDirectory, out: &mut Output) -> Result<()> {
        let Shrunk { goal, witness, inputs } = shrunk;
        let directory = OutputDirectory::open(self.out.as_deref())?;
        // A tool that reads `source` needs the same set of files in the result.
        let mut facts = witness.facts().clone();
        source.names().for_each(|name| facts.declare(name));
        let view = FactSetView { goal, witness, facts: &facts, miss: None };
        view.emit(self.format, directory.as_ref(), inputs, out)?;
        out.flush()?;
        let count = format_count(witness.size(), "fact");
        note!("{}: {count} left, each of which is needed", source.path().display());
        Ok(())
    }
}

/// `path` if it contains fact files, and otherwise its subdirectories that do, sorted by name.
fn find_fact_directories(path: &Path) -> Result<Vec<FactDirectory>> {
    let has_facts = |directory: &FactDirectory| directory.names().next().is_some();
    let directory = FactDirectory::open(path)?;
    if has_facts(&directory) {
        return Ok(vec![directory]);
    }
    let paths: Vec<_> = path.read_dir()?.map_ok(|entry| entry.path()).try_collect()?;
    let children = paths.into_iter().filter(|path| path.is_dir()).sorted().map(FactDirectory::open);
    let children: Vec<_> = children.filter_ok(has_facts).try_collect()?;
    ensure!(!children.is_empty(), "{} holds no .facts file", path.display());
    Ok(children)
}
