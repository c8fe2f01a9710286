//! `kanren gen facts`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use borrowck::generate::{Request, RustcInputs};
use itertools::Itertools;
use kanren::backward::{Event, Miss, Question, Witness};
use kanren::facts::FactDirectory;
use kanren::{Cutoff, Limits};

use super::enumeration::{EnumerationArgs, SamplingArgs};
use crate::files::OutputDirectory;
use crate::output::Output;
use crate::render::fact_set::FactSetView;
use crate::status::report_warning;

const EXAMPLES: &str = "\
Examples:
  kanren gen facts --max-size 6                      every minimal borrow error of up to 6 facts
  kanren gen facts --rules graph.kr --goal cycle     the same for rules of your own
  kanren gen facts --rules nll --accepted-by polonius
  kanren gen facts -n 50 --inputs rustc --out cases  directories that polonius-engine reads
  kanren gen facts --random --seed 7 --size 40       large failing sets, and near misses";

const DEFAULT_SAMPLE_SIZE: usize = 20;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct FactsArgs {
    #[command(flatten)]
    enumeration: EnumerationArgs,
    /// Start from the facts in this directory, and generate what must be added
    #[arg(long, value_name = "DIR", conflicts_with = "inputs")]
    facts: Option<PathBuf>,
    /// Omit sets that fail only because two atoms share a name
    #[arg(long, conflicts_with = "random")]
    unsplittable: bool,
    /// The relations in which to express the facts [default: rules]
    #[arg(long, value_enum)]
    inputs: Option<InputSchema>,
    #[command(flatten)]
    sampling: SamplingArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum InputSchema {
    /// The inputs of the rules
    Rules,
    /// The 18 relations of `rustc -Znll-facts`
    Rustc,
}

impl FactsArgs {
    pub fn run(&self, out: &mut Output) -> Result<()> {
        let (args, sampling) = (&self.enumeration, &self.sampling);
        let options = args.build_options();
        let request = Request {
            rules: args.rules.clone(),
            goal: args.goal.clone().unwrap_or(Request::default().goal),
            accepted_by: args.accepted_by.clone(),
            for_rustc: self.inputs == Some(InputSchema::Rustc),
        };
        let question = self.build_question(&request, &options.limits)?;
        let question = if self.unsplittable { question.unsplittable() } else { question };
        let mut translator = request.for_rustc.then(|| RustcInputs::new(&question)).transpose()?;
        if args.output_directory.is_some() {
            question.check_fact_file_types()?;
        }
        let directory = OutputDirectory::open(args.output_directory.as_deref())?;
        let inputs = question.inputs().cloned().collect_vec();
        let mut emit = |witness: &Witness, miss: Option<&Miss>, out: &mut Output| {
            let translated = translator.as_mut().map(|rustc| rustc.translate(witness.facts()));
            let translated = translated.transpose()?;
            let (goal, facts) = (&request.goal, translated.as_ref().unwrap_or(witness.facts()));
            let view = FactSetView { goal, witness, facts, miss };
            view.emit(args.format, directory.as_ref(), &inputs, out)
        };
        if sampling.random {
            let size = sampling.size.unwrap_or(DEFAULT_SAMPLE_SIZE);
            let (sampler, kinds) = (question.sampler(options.limits)?, sampling.get_kinds(args));
            let samples = sampler.samples(kinds, size, sampling.seed, options.shard);
            return args.emit_results(
                samples.map_ok(Event::Found),
                "sample",
                None,
                out,
                |sample, out| emit(&sample.witness, sample.miss.as_ref(), out),
            );
        }
        let question = match args.count {
            Some(count) => question.with_max_instances(count),
            None => question,
        };
        let mut sets = question.minimal(options)?;
        let has_warned =
            sets.incompleteness_warning().inspect(|first| report_warning(first)).is_some();
        let outcome = args
            .emit_results(&mut sets, "set", None, out, |witness, out| emit(&witness, None, out));
        sets.incompleteness_warning().filter(|_| !has_warned).into_iter().for_each(report_warning);
        outcome?;
        // Even if the count was reached, a smaller set may be missing.
        Ok(sets.incompleteness_warning().is_none().ok_or(Cutoff::Incomplete)?)
    }

    fn build_question(&self, request: &Request, limits: &Limits) -> Result<Question> {
        let Some(path) = &self.facts else { return Ok(request.question()?) };
        let directory = FactDirectory::open(path)?;
        let question = request.question_given(&directory, limits)?;
        if !question.inputs().any(|input| directory.names().contains(input.name.as_str())) {
            let files = question.inputs().map(|input| format!("{}.facts", input.name)).join(", ");
            bail!("{} has none of the files {files}", path.display());
        }
        Ok(question)
    }
}
