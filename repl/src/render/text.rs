//! Tables and truncation.

use itertools::Itertools;

/// The first `left_aligned_count` columns are left-aligned, and the others right-aligned.
pub fn format_table(rows: &[Vec<String>], left_aligned_count: usize) -> String {
    let measure_column = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths = (0..rows.first().map_or(0, Vec::len)).filter_map(measure_column).collect_vec();
    let pad_cell = |(column, cell): (usize, &String)| match column < left_aligned_count {
        true => format!("{cell:<0$}", widths[column]),
        false => format!("{cell:>0$}", widths[column]),
    };
    let lines = rows.iter().map(|row| row.iter().enumerate().map(pad_cell).join("  "));
    lines.map(|line| line.trim_end().to_owned()).join("\n")
}

/// Builds the `Vec<String>` of a table row from values that implement `Display`.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;

/// `text` on one line of at most `width` characters.
pub fn truncate_line(text: &str, width: usize) -> String {
    console::truncate_str(&text.split_whitespace().join(" "), width, "…").into()
}
