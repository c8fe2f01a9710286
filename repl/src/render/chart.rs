//! A grid of line charts as SVG.

use std::path::PathBuf;

use itertools::Itertools;

use super::svg::{BLACK, Canvas, END, GRAY, LIGHT_GRAY, MIDDLE, Point};
use super::text::truncate_line;

/// The Okabe-Ito palette, which color-blind readers can distinguish.
const COLORS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DASHES: [&str; 4] = ["none", "7 4", "2 3", "9 3 2 3"];
const PLOT_SIZE: Point = (380.0, 220.0);
const CELL_SIZE: Point = (470.0, 310.0);
const MARGIN: Point = (70.0, 50.0);
/// Series are offset vertically within this range, so that equal ones stay visible.
const OFFSET_RANGE: f64 = 8.0;
const MAX_COLUMNS: usize = 3;

/// Validates the file name before any search runs.
pub fn parse_path(name: &str) -> Result<PathBuf, &'static str> {
    name.ends_with(".svg").then(|| name.into()).ok_or("the name must end in .svg")
}

pub struct Chart {
    pub title: String,
    pub series: Vec<Series>,
}

pub struct Series {
    pub style: LineStyle,
    pub points: Vec<Point>,
    /// The end of each search, and whether it was cut short.
    pub markers: Vec<(Point, bool)>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct LineStyle {
    pub name: String,
    pub color_index: usize,
    pub dash_index: usize,
}

/// The scale of an axis, with its label.
#[derive(Clone, Copy)]
pub enum AxisScale {
    Linear(&'static str),
    Logarithmic(&'static str),
}

/// Draws `charts` in a grid, with one legend to the right.
pub fn render_charts(charts: &[Chart], x_scale: AxisScale, y_scale: AxisScale) -> String {
    let mut canvas = Canvas::default();
    for (index, chart) in charts.iter().enumerate() {
        let (column, row) = ((index % MAX_COLUMNS) as f64, (index / MAX_COLUMNS) as f64);
        let origin = (MARGIN.0 + column * CELL_SIZE.0, MARGIN.1 + row * CELL_SIZE.1 + PLOT_SIZE.1);
        let points = chart.series.iter().flat_map(|series| &series.points);
        let x_axis = Axis::new(x_scale, points.clone().map(|point| point.0));
        let y_axis = Axis::new(y_scale, points.map(|point| point.1));
        chart.draw_plot(origin, &x_axis, &y_axis, &mut canvas);
    }
    let (left, mut y) = (canvas.width + 24.0, MARGIN.1);
    for style in charts.iter().flat_map(|chart| &chart.series).map(|line| &line.style).unique() {
        style.draw_line(&[(left, y), (left + 32.0, y)], &mut canvas);
        canvas.draw_text((left + 40.0, y), BLACK, &style.name);
        y += 18.0;
    }
    for (is_cut_short, label) in [(false, "finished"), (true, "cut short")] {
        y += 18.0;
        draw_marker((left + 16.0, y), is_cut_short, GRAY, &mut canvas);
        canvas.draw_text((left + 40.0, y), GRAY, label);
    }
    canvas.draw_text((left, y + 24.0), GRAY, "lines are set slightly apart");
    canvas.into_svg()
}

impl Chart {
    /// `origin` is the bottom left corner of the plot area.
    fn draw_plot(&self, origin: Point, x_axis: &Axis, y_axis: &Axis, canvas: &mut Canvas) {
        let (left, bottom) = origin;
        let project_x = |value| left + PLOT_SIZE.0 * x_axis.normalize(value);
        let project_y = |value| bottom - PLOT_SIZE.1 * y_axis.normalize(value);
        let (top, middle) = (bottom - PLOT_SIZE.1, left + PLOT_SIZE.0 / 2.0);
        canvas.draw_label((middle, top - 30.0), MIDDLE, BLACK, &truncate_line(&self.title, 50));
        canvas.draw_label((left - 8.0, top - 16.0), END, GRAY, y_axis.label);
        canvas.draw_label((middle, bottom + 32.0), MIDDLE, GRAY, x_axis.label);
        for (y, label) in y_axis.ticks.iter().map(|&tick| (project_y(tick), format_tick(tick))) {
            canvas.draw_line(&[(left, y), (left + PLOT_SIZE.0, y)], LIGHT_GRAY);
            canvas.draw_label((left - 8.0, y), END, GRAY, &label);
        }
        for (x, label) in x_axis.ticks.iter().map(|&tick| (project_x(tick), format_tick(tick))) {
            canvas.draw_line(&[(x, bottom), (x, bottom + 5.0)], LIGHT_GRAY);
            canvas.draw_label((x, bottom + 16.0), MIDDLE, GRAY, &label);
        }
        for (index, Series { style, points, markers }) in self.series.iter().enumerate() {
            let offset = OFFSET_RANGE * ((index as f64 + 0.5) / self.series.len() as f64 - 0.5);
            let project = |&(x, y): &Point| (project_x(x), project_y(y) + offset);
            style.draw_line(&points.iter().map(project).collect_vec(), canvas);
            for (point, is_cut_short) in markers {
                draw_marker(project(point), *is_cut_short, style.get_color(), canvas);
            }
        }
    }
}

impl LineStyle {
    fn get_color(&self) -> &'static str {
        COLORS[self.color_index % COLORS.len()]
    }

    fn draw_line(&self, points: &[Point], canvas: &mut Canvas) {
        canvas.draw_dashed_line(points, self.get_color(), DASHES[self.dash_index % DASHES.len()]);
    }
}

fn draw_marker(point: Point, is_cut_short: bool, color: &str, canvas: &mut Canvas) {
    if is_cut_short { canvas.draw_cross(point, color) } else { canvas.draw_dot(point, color) }
}

struct Axis {
    scale: AxisScale,
    label: &'static str,
    /// Round, evenly spaced values that span the data.
    ticks: Vec<f64>,
}

impl Axis {
    fn new(scale: AxisScale, values: impl Iterator<Item = f64>) -> Axis {
        let range = values.filter(|value| *value > 0.0).minmax().into_option();
        let (min, max) = range.unwrap_or((1.0, 1.0));
        let (label, ticks) = match scale {
            AxisScale::Linear(label) => {
                let mut steps = (0..).flat_map(|n| [1.0, 2.0, 5.0].map(|m| m * 10f64.powi(n)));
                let step = steps.find(|step| step * 5.0 >= max).unwrap_or(max);
                (label, (0..=(max / step).ceil() as u32).map(|n| f64::from(n) * step).collect())
            }
            AxisScale::Logarithmic(label) => {
                let (low, high) = (min.log10().floor() as i32, max.log10().ceil() as i32);
                (label, (low..=high.max(low + 1)).map(|exponent| 10f64.powi(exponent)).collect())
            }
        };
        Axis { scale, label, ticks }
    }

    /// The position of `value` along the axis, from 0 to 1.
    fn normalize(&self, value: f64) -> f64 {
        let (first, last) = (self.ticks[0], self.ticks[self.ticks.len() - 1]);
        match self.scale {
            AxisScale::Linear(_) => value / last,
            AxisScale::Logarithmic(_) => (value.max(first) / first).ln() / (last / first).ln(),
        }
    }
}

fn format_tick(value: f64) -> String {
    let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (unit, suffix) = units.into_iter().find(|(unit, _)| value >= *unit).unwrap_or((1.0, ""));
    format!("{}{suffix}", (value / unit) as f32)
}
