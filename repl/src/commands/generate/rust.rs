//! `kanren gen rust`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use borrowck::prelude::Prelude;
use borrowck::program::{Code, Question, Sample};
use itertools::{Either, Itertools};
use kanren::backward::{Event, Kind};

use super::against::CheckerArgs;
use super::enumeration::{EnumerationArgs, SamplingArgs};
use crate::commands::question::QuestionArgs;
use crate::files::OutputDirectory;
use crate::output::{Output, note};
use crate::render::program::emit_program;
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  kanren gen rust --code E0499 -n 3                   the smallest programs with this error
  kanren gen rust --max-size 3 --verify               all of them, confirmed by rustc
  kanren gen rust --max-size 3 --against ./my-rustc   where a checker disagrees with the rules
  kanren gen rust --rules nll --accepted-by polonius  what only today's rustc rejects
  kanren gen rust --rules nll --accepted-by alpha     what Polonius Alpha newly accepts
  kanren gen rust --rules execution --accepted-by nll where a borrow check is unsound
  kanren gen rust --prelude std --uses push -n 3      programs with calls, over the bundled prelude
  kanren gen rust --max-size 3 --out cases            files in the style of rustc's UI tests
  kanren gen rust --random --seed 7 --size 12         large failing programs, and near misses";

const DEFAULT_SAMPLE_SIZE: usize = 10;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RustArgs {
    /// Generate only programs with this error, such as E0499 or lifetime. Commas separate several
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    code: Vec<Code>,
    /// Generate over the types and calls of this Rust file, or of the bundled `std`
    #[arg(long, value_name = "FILE")]
    prelude: Option<PathBuf>,
    /// Generate only programs that mention this type, variant or function. Commas separate several
    #[arg(long, value_name = "ITEM", value_delimiter = ',', requires = "prelude")]
    uses: Vec<String>,
    #[command(flatten)]
    enumeration: EnumerationArgs,
    #[command(flatten)]
    sampling: SamplingArgs,
    #[command(flatten)]
    checker: CheckerArgs,
}

impl RustArgs {
    pub fn run(&self, out: &mut Output) -> Result<Status> {
        let (args, sampling) = (&self.enumeration, &self.sampling);
        let (options, question) = (args.build_options(), self.build_question()?);
        let limits = options.limits.clone();
        let mut run = self.checker.start_run(&question, &args.rules, limits.clone())?;
        let events = if sampling.random {
            let size = sampling.size.unwrap_or(DEFAULT_SAMPLE_SIZE);
            let samples = question.samples(size, sampling.seed, options.shard, options.limits)?;
            let select_programs = |Sample { failing, near_miss, .. }| {
                let programs = [(Kind::Hit, failing), (Kind::NearMiss, near_miss)].into_iter();
                programs.filter(|(kind, _)| sampling.get_kinds(args).contains(kind))
            };
            let programs = samples.map_ok(select_programs).flatten_ok();
            Either::Left(programs.map_ok(|(_, witness)| Event::Found(witness)))
        } else {
            Either::Right(question.minimal(options)?)
        };
        let (mut open_size, mut max_size) = (0, 0);
        let events = events.inspect(|event| match event {
            Ok(Event::SizeFinished { size, .. }) => open_size = size + 1,
            Ok(Event::Found(witness)) if !sampling.random => {
                max_size = max_size.max(witness.size())
            }
            _ => {}
        });
        let directory = OutputDirectory::open(args.output_directory.as_deref())?;
        let mut has_run_stopped = false;
        let outcome = args.emit_results(
            events,
            "program",
            question.find_execution_bounds(),
            out,
            |witness, out| {
                if !self.checker.prints_findings() {
                    emit_program(&witness, args.format, directory.as_ref(), out)?;
                }
                // At a limit the search ends by itself, and says how far it got.
                has_run_stopped =
                    run.as_mut().is_some_and(|run| !run.push(witness)) && limits.poll().is_ok();
                ensure!(!has_run_stopped, "the differential run has stopped");
                Ok(())
            },
        );
        if open_size < max_size {
            note!(
                "size {open_size} is not finished, so there may be a smaller program; `--max-size {open_size}` decides that"
            );
        }
        let finish = |run| self.checker.finish_run(run, args.format, directory.as_ref(), out);
        let status = run.map_or(Ok(Status::Done), finish);
        if has_run_stopped { status } else { outcome.and(status) }
    }

    fn build_question(&self) -> Result<Question> {
        let EnumerationArgs { rules, goal, accepted_by, .. } = &self.enumeration;
        let prelude = self.prelude.as_ref().map(Prelude::open).transpose()?;
        let question = QuestionArgs {
            rules,
            goal: goal.as_deref(),
            codes: &self.code,
            accepted_by: accepted_by.as_ref(),
        };
        let question = question.build_question(prelude.as_ref())?;
        Ok(self.uses.iter().try_fold(question, |question, item| question.using(item))?)
    }
}
