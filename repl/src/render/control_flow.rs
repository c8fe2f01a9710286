//! A body's control flow as SVG: one row per statement, jumps on the left, live loans on the right.
//!
//! Unlike a general graph layout, rows keep the diagram readable and linear in the size of the body.
//! Jumps and loans are assigned to tracks by greedy interval partitioning.

use borrowck::check::{Outline, OutlineStatement};
use itertools::Itertools;
use kanren::{Name, Span};

use super::svg::{BLACK, CHAR_WIDTH, Canvas, GRAY, RED};
use super::text::truncate_line;

const ROW_HEIGHT: f64 = 18.0;
const TOP_MARGIN: f64 = 84.0;
const JUMP_TRACK_WIDTH: f64 = 9.0;
const LOAN_TRACK_WIDTH: f64 = 52.0;
/// In characters, for the location, the statement and the source line.
const COLUMN_WIDTHS: [usize; 3] = [18, 50, 50];
const BLUE: &str = "#0072b2";
const LOAN_COLORS: [&str; 5] = ["#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#7f7f7f"];
const LOAN_LEGEND: &str = "A bar shows where a loan is live, from the dot where it is made.";

/// The first and the last row of a jump or a loan.
type RowInterval = (usize, usize);

struct FlowDiagram<'a> {
    statements: &'a [OutlineStatement],
    canvas: Canvas,
    /// The horizontal bounds of the text columns.
    left: f64,
    right: f64,
}

pub fn render_control_flow(outline: &Outline) -> String {
    let statements = &outline.statements[..];
    let jumps = assign_tracks(statements.iter().enumerate().flat_map(|(from, statement)| {
        let targets = statement.successors.iter().filter(move |&&to| to != from + 1);
        targets.map(move |&to| ((from, to), (from.min(to), from.max(to))))
    }));
    let track_count = jumps.iter().map(|(.., track)| track + 1).max().unwrap_or(0);
    let left = 30.0 + JUMP_TRACK_WIDTH * track_count as f64;
    let widths = if outline.source.is_some() { &COLUMN_WIDTHS[..] } else { &COLUMN_WIDTHS[..1] };
    let right = left + CHAR_WIDTH * widths.iter().sum::<usize>() as f64;
    let mut canvas = Canvas::default();
    canvas.draw_text((12.0, 20.0), BLACK, &outline.title);
    canvas.draw_text((12.0, 42.0), GRAY, LOAN_LEGEND);
    canvas.draw_text((12.0, 58.0), GRAY, "A cross marks an error. Blue arrows close loops.");
    let mut diagram = FlowDiagram { statements, canvas, left, right };
    (0..statements.len()).for_each(|row| diagram.draw_row(row));
    jumps.into_iter().for_each(|(edge, _, track)| diagram.draw_jump(edge, track));
    let loans = assign_tracks(find_loan_intervals(statements));
    for ((loan, rows, track), color) in loans.into_iter().zip(LOAN_COLORS.iter().cycle()) {
        diagram.draw_loan(loan, rows, track, color);
    }
    diagram.canvas.into_svg()
}

fn find_loan_intervals(
    statements: &[OutlineStatement],
) -> impl Iterator<Item = (&Name, RowInterval)> {
    let rows = statements.iter().enumerate().flat_map(|(row, statement)| {
        statement.issued_loans.iter().chain(&statement.live_loans).map(move |loan| (loan, row))
    });
    let intervals = rows.into_grouping_map().minmax().into_iter().sorted_by_key(|(loan, _)| *loan);
    intervals.filter_map(|(loan, rows)| Some((loan, rows.into_option()?)))
}

/// Assigns each item the first track that is free over its rows, from top to bottom.
fn assign_tracks<T>(items: impl Iterator<Item = (T, RowInterval)>) -> Vec<(T, RowInterval, usize)> {
    let mut track_ends: Vec<usize> = Vec::new();
    let assign_track = |(item, rows): (T, RowInterval)| {
        let track = track_ends.iter().position(|&end| end < rows.0).unwrap_or(track_ends.len());
        track_ends.resize(track_ends.len().max(track + 1), 0);
        track_ends[track] = rows.1;
        (item, rows, track)
    };
    items.sorted_by_key(|(_, rows)| *rows).map(assign_track).collect()
}

fn get_row_top(row: usize) -> f64 {
    TOP_MARGIN + ROW_HEIGHT * row as f64
}

/// `4: let x = 1;`
fn format_source_line(span: &Span) -> String {
    let text = &span.source.text;
    let start = text[..span.range.start].rfind('\n').map_or(0, |newline| newline + 1);
    format!("{}: {}", span.line(), text[start..].lines().next().unwrap_or_default())
}

impl FlowDiagram<'_> {
    fn draw_row(&mut self, row: usize) {
        let (statement, previous, top) =
            (&self.statements[row], self.statements[..row].last(), get_row_top(row));
        let is_error = statement.has_move_error || !statement.invalidated_loans.is_empty();
        // A gap shows that control does not fall through from the previous row.
        let falls_through = previous.is_none_or(|previous| previous.successors.contains(&row));
        let start = (self.left, if falls_through { top } else { top + 3.0 });
        let fill = if is_error { "#ffdddd" } else { "#f5f5f5" };
        self.canvas.fill_rectangle(start, (self.right, top + ROW_HEIGHT), fill);

        let get_line = |statement: &OutlineStatement| statement.span.as_ref().map(Span::line);
        let shows_source = is_error || get_line(statement) != previous.and_then(get_line);
        let source = statement.span.as_ref().filter(|_| shows_source).map(format_source_line);
        let is_synthetic = statement.text.starts_with("Storage") || statement.span.is_none();
        let text_color = if is_synthetic { GRAY } else { BLACK };
        let colors = if is_error { [RED; 3] } else { [GRAY, text_color, BLACK] };
        let cells = [&statement.label, &statement.text, &source.unwrap_or_default()];
        let mut x = self.left + 4.0;
        for (text, color, width) in itertools::izip!(cells, colors, COLUMN_WIDTHS) {
            if !text.is_empty() {
                self.canvas.draw_text((x, top + 10.0), color, &truncate_line(text, width - 1));
            }
            x += CHAR_WIDTH * width as f64;
        }
    }

    fn draw_jump(&mut self, (from, to): (usize, usize), track: usize) {
        let color = if to <= from { BLUE } else { GRAY };
        let (edge, x) = (self.left, self.left - 16.0 - JUMP_TRACK_WIDTH * track as f64);
        let (start, end) = (get_row_top(from) + 14.0, get_row_top(to) + 8.0);
        self.canvas.draw_line(&[(edge, start), (x, start), (x, end), (edge, end)], color);
        let arrowhead = [(edge - 6.0, end - 3.0), (edge, end), (edge - 6.0, end + 3.0)];
        self.canvas.draw_line(&arrowhead, color);
    }

    fn draw_loan(&mut self, loan: &Name, (first, last): RowInterval, track: usize, color: &str) {
        let x = self.right + 16.0 + LOAN_TRACK_WIDTH * track as f64;
        let live_rows =
            (first..=last).filter(|&row| self.statements[row].live_loans.contains(loan));
        for rows in live_rows.collect_vec().chunk_by(|row, next| row + 1 == *next) {
            let (top, bottom) = (get_row_top(rows[0]), get_row_top(rows[0] + rows.len()));
            self.canvas.fill_rectangle((x - 2.0, top), (x + 2.0, bottom), color);
        }
        for (statement, y) in
            (first..=last).map(|row| (&self.statements[row], get_row_top(row) + 10.0))
        {
            if statement.issued_loans.contains(loan) {
                self.canvas.draw_dot((x, y), color);
                self.canvas.draw_text((x + 8.0, y), GRAY, loan);
            }
            if statement.invalidated_loans.contains(loan) {
                self.canvas.draw_cross((x, y), RED);
            }
        }
    }
}
