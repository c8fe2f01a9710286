//! SVG primitives for the diagrams.

use std::fmt::Write;

use itertools::Itertools;

/// The width of a character in the monospace font, in pixels.
pub const CHAR_WIDTH: f64 = 7.3;
pub const BLACK: &str = "#1f2328";
pub const GRAY: &str = "#6e7781";
pub const LIGHT_GRAY: &str = "#d0d7de";
pub const RED: &str = "#cf222e";

/// Pixels from the top left corner.
pub type Point = (f64, f64);

/// An SVG `text-anchor`, with the fraction of the text that lies to the right of its point.
pub type TextAnchor = (&'static str, f64);
pub const MIDDLE: TextAnchor = ("middle", 0.5);
pub const END: TextAnchor = ("end", 0.0);

/// An SVG document that grows to fit its elements.
#[derive(Default)]
pub struct Canvas {
    elements: String,
    pub width: f64,
    height: f64,
}

impl Canvas {
    /// Draws `text` from `start`, vertically centered, and returns the x coordinate of its end.
    pub fn draw_text(&mut self, start: Point, color: &str, text: &str) -> f64 {
        self.draw_label(start, ("start", 1.0), color, text)
    }

    pub fn draw_label(&mut self, (x, y): Point, anchor: TextAnchor, fill: &str, text: &str) -> f64 {
        let ((anchor, fraction), escaped) = (anchor, escape_xml(text));
        let end = x + fraction * CHAR_WIDTH * console::measure_text_width(text) as f64;
        let position = format!(r#"x="{x:.1}" y="{:.1}" text-anchor="{anchor}""#, y + 4.0);
        self.add_element(
            &[(end, y)],
            format!(r#"<text {position} fill="{fill}">{escaped}</text>"#),
        );
        end
    }

    pub fn draw_line(&mut self, points: &[Point], color: &str) {
        self.draw_dashed_line(points, color, "none");
    }

    /// `dashes` is a `stroke-dasharray`, such as `6 3`.
    pub fn draw_dashed_line(&mut self, points: &[Point], color: &str, dashes: &str) {
        let list = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).join(" ");
        let stroke = format!(r#"stroke="{color}" stroke-width="1.5" stroke-dasharray="{dashes}""#);
        self.add_element(points, format!(r#"<polyline points="{list}" fill="none" {stroke}/>"#));
    }

    pub fn draw_dot(&mut self, (x, y): Point, color: &str) {
        let circle = format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" fill="{color}"/>"#);
        self.add_element(&[(x, y)], circle);
    }

    pub fn fill_rectangle(&mut self, (x, y): Point, end: Point, color: &str) {
        let size = format!(r#"width="{:.1}" height="{:.1}""#, end.0 - x, end.1 - y);
        self.add_element(&[end], format!(r#"<rect x="{x:.1}" y="{y:.1}" {size} fill="{color}"/>"#));
    }

    pub fn draw_cross(&mut self, (x, y): Point, color: &str) {
        self.draw_line(&[(x - 4.0, y + 4.0), (x + 4.0, y - 4.0)], color);
        self.draw_line(&[(x - 4.0, y - 4.0), (x + 4.0, y + 4.0)], color);
    }

    pub fn into_svg(self) -> String {
        let (width, height) = ((self.width + 24.0).ceil(), (self.height + 24.0).ceil());
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-size=\"12\" \
             font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}</svg>\n",
            self.elements
        )
    }

    /// The canvas grows to contain `extent`.
    fn add_element(&mut self, extent: &[Point], element: String) {
        for &(x, y) in extent {
            (self.width, self.height) = (self.width.max(x), self.height.max(y));
        }
        let _ = writeln!(self.elements, "{element}");
    }
}

/// Escapes `text` for XML and for the HTML-like labels of DOT.
pub fn escape_xml(text: &str) -> String {
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("]", "&#93;"), ("\\", "&#92;")];
    let text = text.replace(is_forbidden, "\u{fffd}");
    entities.iter().fold(text, |text, (character, entity)| text.replace(character, entity))
}
