//! The benchmark table, printed one row at a time.

use std::io::{self, Write};

use itertools::Itertools;

/// The CPU seconds that each engine took on one program.
pub struct BenchmarkTimes {
    pub name: &'static str,
    /// The number of answers that the query requests, or `None` for all.
    pub count: Option<usize>,
    pub auto: f64,
    pub classic: f64,
    pub scheme: Option<f64>,
    pub prolog: Option<f64>,
}

pub fn write_header(out: &mut impl Write) -> io::Result<()> {
    let columns = ["kanren", "classic", "faster-mk", "ratio", "(classic)", "SWI", "ratio"];
    write_line("program", "query", columns, out)
}

impl BenchmarkTimes {
    pub fn write_row(&self, out: &mut impl Write) -> io::Result<()> {
        let times = [Some(self.auto), Some(self.classic), self.scheme, self.prolog];
        let [auto, classic, scheme, prolog] =
            &times.map(|time| time.map_or("-".into(), |time| format!("{:.1} ms", time * 1e3)));
        let ratios = self.compute_ratios().map(format_ratio);
        let query = self.count.map_or("run*".into(), |count| format!("run {count}"));
        let cells = [auto, classic, scheme, &ratios[0], &ratios[1], prolog, &ratios[2]];
        write_line(self.name, &query, cells.map(String::as_str), out)
    }

    /// A peer's time divided by ours: Scheme against both of our searches, then Prolog.
    fn compute_ratios(&self) -> [Option<f64>; 3] {
        [(self.scheme, self.auto), (self.scheme, self.classic), (self.prolog, self.auto)]
            .map(|(theirs, ours)| Some(theirs? / ours))
    }
}

/// Writes the geometric means of the ratios, for each kind of query that has any.
pub fn write_means(rows: &[BenchmarkTimes], out: &mut impl Write) -> io::Result<()> {
    for (query, requests_all) in [("run*", true), ("run N", false)] {
        let rows = rows.iter().filter(|row| row.count.is_none() == requests_all);
        let means = [0, 1, 2].map(|column| {
            let ratios = rows.clone().filter_map(|row| row.compute_ratios()[column]).collect_vec();
            let log_sum: f64 = ratios.iter().map(|ratio| ratio.ln()).sum();
            (!ratios.is_empty()).then(|| (log_sum / ratios.len() as f64).exp())
        });
        if means.iter().any(Option::is_some) {
            let [scheme, classic, prolog] = &means.map(format_ratio);
            write_line("mean", query, ["", "", "", scheme, classic, "", prolog], out)?;
        }
    }
    Ok(())
}

fn format_ratio(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.1}x"))
}

fn write_line(name: &str, query: &str, cells: [&str; 7], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{name:12}{query:9}{:>11}", cells.iter().format(""))?;
    out.flush()
}
