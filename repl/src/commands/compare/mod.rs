//! `kanren compare`: each query under each selected search order and reordering.

mod agreement;
pub mod measurement;
mod report;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use borrowck::query::{Database, Direction};
use clap::builder::PossibleValuesParser;
use itertools::{Itertools, iproduct};
use kanren::ir::Query;
use kanren::read::Item;
use kanren::search::{Reordering, SearchOrder, instrumentation};
use kanren::{Diagnostic, Options};

use self::agreement::{Agreement, compute_agreements};
use self::measurement::{Measurement, measure_query, start_limits};
use self::report::{ComparisonReport, EvaluationMode, RunConfiguration};
use super::run::context::SourceArgs;
use super::run::timed_run::format_total_stats;
use crate::limits::LimitArgs;
use crate::output::{Output, note};
use crate::render::chart::{self, AxisScale};
use crate::render::records::{RecordFormat, write_records};
use crate::render::text::truncate_line;
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  kanren compare -e 'reverso(x, [1, 2, 3])'
  kanren compare types --search interleave,bfs --reorder off --plot types.svg
  kanren compare sort.kr --search auto --reorder off,subsumption,auto --shuffle 20
  kanren compare paths.kr --search bfs --evaluate bottom-up,top-down --format csv

Each run may take 100,000 steps and 256M, unless a limit is given. A run that reaches a limit is a
result like any other. The exit status is 1 if answer sets disagree.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct CompareArgs {
    #[command(flatten)]
    sources: SourceArgs,
    /// The search orders [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    #[arg(default_values = SearchOrder::NAMES, hide_default_value = true)]
    #[arg(value_parser = PossibleValuesParser::new(SearchOrder::NAMES))]
    search: Vec<String>,
    /// The ways to choose a conjunct
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "off,auto")]
    #[arg(value_parser = PossibleValuesParser::new(Reordering::NAMES))]
    reorder: Vec<String>,
    /// The ways to evaluate declared relations
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "bottom-up")]
    evaluate: Vec<EvaluationMode>,
    /// Repeat with the conjuncts in N random orders
    #[arg(long, value_name = "N", default_value_t = 0)]
    shuffle: u32,
    /// The seed of the shuffles and of the random search order
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: RecordFormat,
    /// Plot answers against steps, for the written order of conjuncts
    #[arg(long, value_name = "FILE.svg", value_parser = chart::parse_path)]
    plot: Option<PathBuf>,
    /// Print each run's counts as it ends
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    limits: LimitArgs,
}

impl CompareArgs {
    pub fn run(&self, out: &mut Output) -> Result<Status> {
        let (context, items) = self.sources.load(&self.limits)?;
        let queries = items.iter().filter_map(|item| match item {
            Item::Query(prepared) | Item::Output(prepared) => Some(Ok(prepared)),
            Item::Test(test) => Some(Ok(&test.prepared)),
            Item::UnreadableTest(error) => Some(Err(error.clone())),
            Item::Print(_) | Item::Changed(_) => None,
        });
        let queries: Vec<_> = queries.try_collect()?;
        if queries.is_empty() {
            let help = "give a FILE or `-e QUERY`";
            bail!(Diagnostic::new("there is no query to compare").help(help));
        }
        let configurations = &iproduct!(self.evaluate.clone(), &self.search, &self.reorder)
            .map(|(evaluation, search, reorder)| RunConfiguration { search, reorder, evaluation })
            .collect_vec();
        let (mut status, mut charts) = (Status::Done, Vec::new());
        for prepared in queries {
            let span = &prepared.query.span;
            let Direction::Forward(database) = context.select_direction(prepared) else {
                let message = "a query that assumes its inputs has no search order";
                bail!(Diagnostic::new(message).at(span).help("give it rows with `--facts DIR`"));
            };
            let runs = self.measure_runs(&prepared.query, &database, configurations)?;
            let agreements = compute_agreements(&runs);
            let has_disagreement = agreements.contains(&Agreement::No);
            let title = format!("{span}: {}", truncate_line(span.text(), 80));
            let runs = runs.into_iter().zip(agreements).collect();
            let report = ComparisonReport { title, configurations, runs };
            if self.format == RecordFormat::Text {
                out.write_all(if charts.is_empty() { b"" } else { b"\n" })?;
                report.print_tables(out)?;
            } else {
                write_records(report.build_records(), self.format, charts.is_empty(), out)?;
            }
            out.flush()?;
            if has_disagreement {
                note!("the answer sets disagree: {}", report.title);
                status = Status::ErrorsFound;
            }
            charts.push(report.build_chart());
        }
        if let Some(path) = &self.plot {
            let (x_axis, y_axis) = (AxisScale::Logarithmic("steps"), AxisScale::Linear("answers"));
            crate::files::write_file(path, &chart::render_charts(&charts, x_axis, y_axis))?;
        }
        Ok(status)
    }

    /// Runs every configuration on the written order of conjuncts, and then on each shuffle.
    fn measure_runs(
        &self,
        query: &Query,
        Database { program, inputs }: &Database,
        configurations: &[RunConfiguration],
    ) -> Result<Vec<Measurement>> {
        let (mut rng, mut runs) = (fastrand::Rng::with_seed(self.seed), Vec::new());
        for shuffle_index in 0..=self.shuffle {
            let (program, query) = match shuffle_index {
                0 => (program.clone(), query.clone()),
                _ => instrumentation::permute_conjunctions(program, query, |goals| {
                    rng.shuffle(goals)
                }),
            };
            for &RunConfiguration { search, reorder, evaluation } in configurations {
                let options = Options {
                    search: SearchOrder::named(search, self.seed)?,
                    reorder: Reordering::named(reorder)?,
                    top_down: evaluation == EvaluationMode::TopDown,
                    limits: start_limits(&self.limits),
                    inputs: *inputs,
                    ..Options::default()
                };
                let run = measure_query(&program, &query, options)?;
                if self.stats {
                    let stats = format_total_stats(run.stats, run.cpu_time);
                    note!("search={search} reorder={reorder} {stats}");
                }
                runs.push(run);
            }
        }
        Ok(runs)
    }
}
