//! Measurements as CSV or JSON records.

use std::io::Write;

use serde::Serialize;

use crate::output::Output;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum RecordFormat {
    /// An aligned table
    #[default]
    Text,
    /// A heading, then one line for each run
    Csv,
    /// One object on each line
    Json,
}

/// Writes JSON lines if `format` says so, and otherwise CSV, with a header row if `has_header`.
pub fn write_records(
    records: impl IntoIterator<Item = impl Serialize>,
    format: RecordFormat,
    has_header: bool,
    out: &mut Output,
) -> anyhow::Result<()> {
    let mut csv = csv::WriterBuilder::new().has_headers(has_header).from_writer(Vec::new());
    for record in records {
        match format {
            RecordFormat::Json => writeln!(out, "{}", serde_json::to_string(&record)?)?,
            _ => csv.serialize(record)?,
        }
    }
    Ok(out.write_all(&csv.into_inner()?)?)
}
