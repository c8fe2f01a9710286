//! `kanren experiment`: the experiment of Rozplokhas and Boulytchev (PPDP 2018) on this engine.
//!
//! Seven programs, written for this engine, are queried for all their answers, with conjuncts in a
//! good and a bad order, and under each reordering.

use std::io::Write;
use std::path::PathBuf;

use itertools::{Itertools, chain, iproduct};
use kanren::search::{Reordering, SearchOrder};
use kanren::{Options, Program};

use super::compare::measurement::{measure_query, start_limits};
use crate::limits::LimitArgs;
use crate::output::Output;
use crate::render::chart::{self, AxisScale, Chart, LineStyle, Series};
use crate::render::records::{RecordFormat, write_records};
use crate::render::text::{format_table, row};
use crate::status::Status;

const ORDERS: [(&str, &str); 2] =
    [("good", include_str!("good.kr")), ("bad", include_str!("bad.kr"))];
const REORDERINGS: [&str; 5] = ["off", "subsumption", "ranked", "plan", "auto"];

/// A program's name, its sizes, and its query at a size.
type Workload = (&'static str, [usize; 4], fn(usize) -> String);

const WORKLOADS: [Workload; 7] = [
    ("append", [25, 50, 75, 100], |n| format!("append(x, y, [{}])", (0..n).join(", "))),
    ("reverse", [10, 20, 30, 40], |n| format!("reverse(x, [{}])", (0..n).join(", "))),
    ("sort", [3, 4, 5, 6], |n| format!("sort([{}], x)", format_peano((0..n).rev()))),
    ("permutations", [3, 4, 5, 6], |n| format!("permute(x, [{}])", format_peano(0..n))),
    ("multiplication", [6, 12, 18, 24], |n| format!("multiply(x, y, {})", format_peano([n]))),
    ("division", [10, 20, 30, 40], |n| format!("divide({}, q, r)", format_peano([n, 7]))),
    ("trees", [4, 5, 6, 7], |n| format!("leaves(t, {})", format_peano([n]))),
];

/// `numbers` as Peano numerals, separated by commas.
fn format_peano(numbers: impl IntoIterator<Item = usize>) -> String {
    numbers.into_iter().map(|n| format!("{}'z{}", "s(".repeat(n), ")".repeat(n))).join(", ")
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kanren experiment --plot experiment.svg")]
pub struct ExperimentArgs {
    /// What the table and the plot show
    #[arg(long, value_enum, default_value_t)]
    measure: CostMetric,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: RecordFormat,
    /// Plot the cost of each program against its size
    #[arg(long, value_name = "FILE.svg", value_parser = chart::parse_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum CostMetric {
    /// Calls unfolded, which are the same from run to run
    #[default]
    Steps,
    /// Microseconds of CPU time
    Time,
}

#[derive(serde::Serialize)]
struct ExperimentRecord {
    program: &'static str,
    size: usize,
    order: &'static str,
    reorder: &'static str,
    answers: u64,
    steps: u64,
    solve_s: f64,
    stop: &'static str,
    #[serde(skip)]
    is_cut_short: bool,
}

impl ExperimentArgs {
    pub fn run(&self, out: &mut Output) -> anyhow::Result<Status> {
        let (records, metric) = (measure_workloads(&self.limits)?, self.measure);
        match self.format {
            RecordFormat::Text => writeln!(out, "{}", metric.format_costs(&records))?,
            format => write_records(&records, format, true, out)?,
        }
        if let Some(path) = &self.plot {
            let by_program = records.chunk_by(|left, right| left.program == right.program);
            let charts = by_program.map(|runs| metric.build_chart(runs)).collect_vec();
            let y_scale = AxisScale::Logarithmic(metric.get_unit());
            let svg = chart::render_charts(&charts, AxisScale::Linear("size"), y_scale);
            crate::files::write_file(path, &svg)?;
        }
        Ok(Status::Done)
    }
}

fn measure_workloads(limits: &LimitArgs) -> kanren::Result<Vec<ExperimentRecord>> {
    let mut records = Vec::new();
    for (program, sizes, build_query) in WORKLOADS {
        for (size, (order, text), reorder) in iproduct!(sizes, ORDERS, REORDERINGS) {
            let mut rules = Program::empty();
            rules.load_text(text)?;
            let options = Options {
                search: SearchOrder::named("interleave", 0)?,
                reorder: Reordering::named(reorder)?,
                limits: start_limits(limits),
                ..Options::default()
            };
            let run = measure_query(&rules, &rules.query(&build_query(size))?, options)?;
            let (answers, steps, stop) = (run.stats.answers, run.stats.steps, run.get_stop_name());
            let (solve_s, is_cut_short) = (run.cpu_time.as_secs_f64(), run.is_cut_short());
            records.push(ExperimentRecord {
                program,
                size,
                order,
                reorder,
                answers,
                steps,
                solve_s,
                stop,
                is_cut_short,
            });
        }
    }
    Ok(records)
}

impl CostMetric {
    fn get_cost(self, run: &ExperimentRecord) -> f64 {
        if self == CostMetric::Steps { run.steps as f64 } else { run.solve_s * 1e6 }
    }

    fn get_unit(self) -> &'static str {
        if self == CostMetric::Steps { "steps" } else { "µs" }
    }

    /// A row for each program and size, and a column for each order and reordering.
    fn format_costs(self, records: &[ExperimentRecord]) -> String {
        let mut rows = vec![row!["", ""], row!["program", "size"]];
        for ((order, _), reorder) in iproduct!(ORDERS, REORDERINGS) {
            rows[0].push(if reorder == REORDERINGS[0] {
                format!("{order} order")
            } else {
                String::new()
            });
            rows[1].push(reorder.into());
        }
        for runs in records.chunks(ORDERS.len() * REORDERINGS.len()) {
            let cells = runs.iter().map(|run| {
                if run.is_cut_short { "-".into() } else { format!("{:.0}", self.get_cost(run)) }
            });
            rows.push(chain!(row![runs[0].program, runs[0].size], cells).collect());
        }
        let (table, unit) = (format_table(&rows, 1), self.get_unit());
        format!("{table}\nin {unit}; a dash is a search that was cut short")
    }

    /// Plots the cost of one program against its size.
    fn build_chart(self, records: &[ExperimentRecord]) -> Chart {
        let setups = iproduct!(ORDERS.into_iter().enumerate(), REORDERINGS.into_iter().enumerate());
        let series = setups.map(|((dash_index, (order, _)), (color_index, reorder))| {
            let runs = records.iter().filter(|run| (run.order, run.reorder) == (order, reorder));
            let markers = runs.map(|run| ((run.size as f64, self.get_cost(run)), run.is_cut_short));
            let (points, markers) = markers.map(|marker| (marker.0, marker)).unzip();
            let name = format!("{order} order, reorder {reorder}");
            Series { style: LineStyle { name, color_index, dash_index }, points, markers }
        });
        Chart { title: records[0].program.into(), series: series.collect() }
    }
}
