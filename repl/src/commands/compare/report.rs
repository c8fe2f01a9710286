//! The runs of one query as tables, as records and as a chart.

use std::io::Write;
use std::time::Duration;

use indicatif::BinaryBytes;
use itertools::{Itertools, chain};
use kanren::search::Stats;
use serde::Serialize;

use super::agreement::Agreement;
use super::measurement::Measurement;
use crate::output::{BOLD, Output};
use crate::render::chart::{Chart, LineStyle, Series};
use crate::render::text::{format_table, row};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EvaluationMode {
    BottomUp,
    TopDown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RunConfiguration<'a> {
    pub search: &'a str,
    pub reorder: &'a str,
    pub evaluation: EvaluationMode,
}

/// The runs of one query. Run `i` uses configuration `i % n` and conjunct order `i / n`, where `n`
/// is the number of configurations and order 0 is the written one.
pub struct ComparisonReport<'a> {
    pub title: String,
    pub configurations: &'a [RunConfiguration<'a>],
    pub runs: Vec<(Measurement, Agreement)>,
}

#[derive(Serialize)]
struct ComparisonRecord<'a> {
    query: &'a str,
    search: &'a str,
    reorder: &'a str,
    evaluate: EvaluationMode,
    shuffle: usize,
    answers: u64,
    steps: u64,
    unifications: u64,
    reorders: u64,
    first_s: Option<f64>,
    last_s: Option<f64>,
    solve_s: f64,
    peak_bytes: usize,
    stop: &'static str,
    agree: Agreement,
}

impl ComparisonReport<'_> {
    pub fn build_records(&self) -> impl Iterator<Item = impl Serialize> {
        let runs = self.configurations.iter().cycle().zip(&self.runs).enumerate();
        runs.map(|(index, (configuration, (run, agreement)))| ComparisonRecord {
            query: &self.title,
            search: configuration.search,
            reorder: configuration.reorder,
            evaluate: configuration.evaluation,
            shuffle: index / self.configurations.len(),
            answers: run.stats.answers,
            steps: run.stats.steps,
            unifications: run.stats.unifications,
            reorders: run.stats.reorders,
            first_s: run.answer_times.map(|(first, _)| first.as_secs_f64()),
            last_s: run.answer_times.map(|(_, last)| last.as_secs_f64()),
            solve_s: run.cpu_time.as_secs_f64(),
            peak_bytes: run.stats.peak_memory,
            stop: run.get_stop_name(),
            agree: *agreement,
        })
    }

    pub fn print_tables(&self, out: &mut Output) -> std::io::Result<()> {
        let (written, shuffled) = self.runs.split_at(self.configurations.len());
        let header =
            ["answers", "steps", "unifications", "first ms", "last ms", "memory", "stop", "agree"];
        let table = self.format_rows(&header, written.iter().map(build_run_row));
        writeln!(out, "{}\n{table}", out.apply_style(BOLD, &self.title))?;
        if shuffled.is_empty() {
            return Ok(());
        }
        let rows = self.configurations.iter().map(|configuration| {
            let runs = self.configurations.iter().cycle().zip(shuffled);
            let runs = runs.filter_map(|(other, run)| (other == configuration).then_some(run));
            build_summary_row(&runs.collect_vec())
        });
        let table = self.format_rows(&["finished", "min steps", "median", "max", "agree"], rows);
        let shuffle_count = shuffled.len() / written.len();
        writeln!(out, "\nin {shuffle_count} random orders of the conjuncts\n{table}")
    }

    /// A table with one of `rows` for each configuration.
    fn format_rows(&self, header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
        let names = &["search", "reorder", "evaluate"][..self.get_labels(0).len()];
        let header = names.iter().chain(header).map(ToString::to_string).collect();
        let rows = rows.enumerate().map(|(index, cells)| [self.get_labels(index), cells].concat());
        format_table(&chain!([header], rows).collect_vec(), names.len())
    }

    /// Names configuration `index`. The evaluation mode is included only if some run is top-down.
    fn get_labels(&self, index: usize) -> Vec<String> {
        let RunConfiguration { search, reorder, evaluation } = self.configurations[index];
        let mut modes = self.configurations.iter().map(|configuration| configuration.evaluation);
        let mode = modes.contains(&EvaluationMode::TopDown).then(|| get_variant_name(evaluation));
        chain!(row![search, reorder], mode).collect()
    }

    /// Plots answers against steps. Color shows the search order, and dashes the other options.
    pub fn build_chart(&self) -> Chart {
        let orders = self.configurations.iter().map(|options| options.search).unique();
        let variants =
            self.configurations.iter().map(|options| (options.reorder, options.evaluation));
        let (orders, variants) = (orders.collect_vec(), variants.unique().collect_vec());
        let series = self.configurations.iter().enumerate().map(|(index, configuration)| {
            let RunConfiguration { search, reorder, evaluation } = *configuration;
            let dash_index = find_index(&variants, (reorder, evaluation));
            let order_index = find_index(&orders, search);
            let color_index = if orders.len() == 1 { dash_index } else { order_index };
            let name = self.get_labels(index).join(", ");

            let (run, _) = &self.runs[index];
            let end = (run.stats.steps, run.stats.answers);
            let segments = chain!([(1, 0)], run.curve.iter().copied(), [end]).tuple_windows();
            let step_function = segments.flat_map(|(from, to)| [from, (to.0, from.1), to]);
            let to_point = |(steps, answers): (u64, u64)| (steps as f64, answers as f64);
            let points = step_function.dedup().map(to_point).collect();
            let markers = vec![(to_point(end), run.is_cut_short())];
            Series { style: LineStyle { name, color_index, dash_index }, points, markers }
        });
        Chart { title: self.title.clone(), series: series.collect() }
    }
}

fn find_index<T: PartialEq>(items: &[T], item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_default()
}

fn build_run_row((run, agreement): &(Measurement, Agreement)) -> Vec<String> {
    let Stats { answers, steps, unifications, peak_memory, .. } = run.stats;
    let format_time = |time: Duration| format!("{:.2}", time.as_secs_f64() * 1e3);
    let times = run.answer_times.map(|(first, last)| [first, last].map(format_time));
    let [first, last] = times.unwrap_or(["-".into(), "-".into()]);
    let (memory, stop) = (BinaryBytes(peak_memory as u64), run.get_stop_name());
    row![answers, steps, unifications, first, last, memory, stop, get_variant_name(agreement)]
}

/// Summarizes the shuffled runs of one configuration.
fn build_summary_row(runs: &[&(Measurement, Agreement)]) -> Vec<String> {
    let finished = runs.iter().filter(|(run, _)| !run.is_cut_short());
    let steps = finished.map(|(run, _)| run.stats.steps).sorted().collect_vec();
    let quantiles = [steps.first(), steps.get(steps.len() / 2), steps.last()];
    let quantiles = quantiles.map(|count| count.map_or("-".into(), u64::to_string));
    let worst = runs.iter().map(|(_, agreement)| agreement).max().map(get_variant_name);
    chain!([format!("{}/{}", steps.len(), runs.len())], quantiles, worst).collect()
}

/// The name under which `variant` appears in records.
fn get_variant_name(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}
