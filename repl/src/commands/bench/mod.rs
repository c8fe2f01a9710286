//! `kanren bench`: the benchmark table.

mod peers;
mod suite;
mod table;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use cpu_time::ProcessTime;
use kanren::read::PreparedQuery;
use kanren::search::{Reordering, SearchOrder};
use kanren::{Limits, Options};

use self::peers::{Peer, Timing};
use self::suite::{Benchmark, get_names, load_benchmarks};
use self::table::BenchmarkTimes;
use crate::limits::LimitArgs;
use crate::output::Output;
use crate::status::Status;

#[derive(clap::Args)]
#[command(after_help = "\
Times are CPU time in the query alone. SWI-Prolog is timed if `swipl` is installed, and
faster-miniKanren if MK_PEER is a command that takes a .scm file, prints each answer on a line,
and prints solve_s=SECONDS on standard error.

Examples:
  kanren bench
  kanren bench knight twines --runs 5
  kanren bench --export programs")]
pub struct BenchArgs {
    /// The programs to run [default: all]
    #[arg(value_name = "PROGRAM", value_parser = PossibleValuesParser::new(get_names()))]
    programs: Vec<String>,
    /// Take the best of this many runs
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// Time kanren alone
    #[arg(long)]
    no_peers: bool,
    /// Run nothing, but write the programs and their Prolog translations to a new directory
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitArgs,
}

impl BenchArgs {
    pub fn run(&self, out: &mut Output) -> Result<Status> {
        let mut benchmarks = load_benchmarks(&self.programs);
        if let Some(directory) = &self.export {
            let context = || format!("cannot create `{}`", directory.display());
            std::fs::create_dir(directory).with_context(context)?;
            benchmarks.try_for_each(|benchmark| benchmark?.export(directory).map(drop))?;
            return Ok(Status::Done);
        }
        let peers = if self.no_peers { [None, None] } else { peers::find_peers() };
        let (directory, limits) = (tempfile::tempdir()?, self.limits.start_limits());
        let mut rows = Vec::new();
        table::write_header(out)?;
        for benchmark in benchmarks {
            let benchmark = benchmark?;
            let times = self.time_engines(&benchmark, &peers, directory.path(), &limits);
            let times = times.with_context(|| format!("in `{}`", benchmark.name))?;
            rows.push_mut(times).write_row(out)?;
        }
        table::write_means(&rows, out)?;
        Ok(Status::Done)
    }

    /// The peers read the benchmark from files in `directory`.
    fn time_engines(
        &self,
        benchmark: &Benchmark,
        [scheme, prolog]: &[Option<Peer>; 2],
        directory: &Path,
        limits: &Limits,
    ) -> Result<BenchmarkTimes> {
        let Benchmark { name, prepared, .. } = benchmark;
        let take_best = |time_once: &dyn Fn() -> Result<Timing>| {
            (1..self.runs.get()).try_fold(time_once()?, |best, _| {
                limits.poll()?;
                anyhow::Ok(Timing { seconds: best.seconds.min(time_once()?.seconds), ..best })
            })
        };
        let create_options = || Options { limits: limits.clone(), ..Options::default() };
        let Timing { answer_count: expected, seconds: auto } =
            take_best(&|| time_query(prepared, create_options()))?;
        // An engine that finds other answers has done other work, so its time is not comparable.
        let check_answers = |engine: &str, Timing { answer_count: actual, seconds }| {
            ensure!(actual == expected, "{engine} found {actual} answers, not {expected}");
            Ok(seconds)
        };
        let classic = take_best(&|| {
            let (search, reorder) = (SearchOrder::classic(), Reordering::named("off")?);
            time_query(prepared, Options { search, reorder, ..create_options() })
        })?;
        let classic = check_answers("classic search", classic)?;
        let time_peer = |engine, peer: &Option<Peer>, file: Option<PathBuf>| {
            let (Some(peer), Some(file)) = (peer, file) else { return Ok(None) };
            check_answers(engine, take_best(&|| peer.time_file(&file))?).map(Some)
        };
        let (scheme_file, prolog_file) = benchmark.export(directory)?;
        let scheme = time_peer("faster-miniKanren", scheme, Some(scheme_file))?;
        let prolog = time_peer("SWI-Prolog", prolog, prolog_file)?;
        Ok(BenchmarkTimes { name, count: prepared.query.count, auto, classic, scheme, prolog })
    }
}

fn time_query(
    PreparedQuery { program, query, .. }: &PreparedQuery,
    options: Options,
) -> Result<Timing> {
    let start = ProcessTime::now();
    let mut run = program.run(query, options)?;
    let answer_count = run.try_fold(0, |count, answer| answer.map(|_| count + 1))?;
    Ok(Timing { answer_count, seconds: start.elapsed().as_secs_f64() })
}
