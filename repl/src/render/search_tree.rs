//! A search tree as SVG or DOT. In SVG each node has its own row, so long calls stay readable.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use kanren::ir::Query;
use kanren::search::instrumentation::{EventCounts, NodeLabel, OutlineRow, SearchTree};

use super::svg::{BLACK, CHAR_WIDTH, Canvas, GRAY, LIGHT_GRAY, Point, RED, escape_xml};
use super::text::truncate_line;
use super::trace::{format_postponement, format_values};
use kanren::format_count;

/// The approximate number of nodes shown for each lane.
const NODE_BUDGET: usize = 60;
const MAX_LABEL_WIDTH: usize = 96;
const ROW_HEIGHT: f64 = 19.0;
const INDENT: f64 = 16.0;
const GREEN: &str = "#1a7f37";
const AMBER: &str = "#b35900";

/// Validates the file name before any search runs.
pub fn parse_path(name: &str) -> Result<PathBuf, &'static str> {
    let extension = Path::new(name).extension().unwrap_or_default();
    let is_supported = extension == "svg" || extension == "dot";
    is_supported.then(|| name.into()).ok_or("the name must end in .svg or .dot")
}

/// Renders `tree` in the format that the extension of `path` selects.
pub fn render_tree(tree: &SearchTree, query: &Query, path: &Path) -> String {
    let lanes = tree.iter_lanes().map(|(lane, totals)| {
        let rows = tree.build_outline(lane, NODE_BUDGET);
        let nodes = (0..rows.len()).map(|index| DiagramNode::new(&rows, index, query)).collect();
        (format!("{lane} lane: {}", format_totals(totals)), nodes)
    });
    if path.extension().unwrap_or_default() == "dot" {
        render_dot(&lanes.collect_vec())
    } else {
        render_svg(&lanes.collect_vec())
    }
}

struct DiagramNode {
    parent: Option<usize>,
    label: String,
    color: &'static str,
    /// Describes the branches that failed after this call.
    failures: Option<String>,
    /// Describes the call that was postponed in favor of this one.
    postponed: Option<String>,
}

impl DiagramNode {
    fn new(rows: &[OutlineRow], index: usize, query: &Query) -> DiagramNode {
        let (label, color, reorder) = match &rows[index].label {
            NodeLabel::Query => (query.span.text().into(), BLACK, None),
            NodeLabel::Call(call, reorder) => (format!("{call:.10}"), BLACK, reorder.as_deref()),
            NodeLabel::Answer(values) => (format!("answer {}", format_values(values)), GREEN, None),
            NodeLabel::Folded(totals) => (format!("… {}", format_totals(*totals)), GRAY, None),
        };
        let failures = match rows[index].failures {
            0 => None,
            _ if rows.iter().all(|row| row.parent != Some(index)) => Some("✗ fails".into()),
            count => Some(format!("✗ {}", format_count(count, "failure"))),
        };
        let truncate = |text: String| truncate_line(&text, MAX_LABEL_WIDTH);
        let postponed = reorder.map(format_postponement);
        let postponed = postponed.map(|text| truncate(format!("↷ postponed {text}")));
        let parent = rows[index].parent;
        DiagramNode { parent, label: truncate(label), color, failures, postponed }
    }
}

fn format_totals(EventCounts { calls, answers, failures, postponed }: EventCounts) -> String {
    let nouns = ["call", "answer", "failure", "postponement"];
    let counts = [calls, answers, failures, postponed].into_iter().zip(nouns);
    counts.filter(|(count, _)| *count > 0).map(|(count, noun)| format_count(count, noun)).join(", ")
}

fn render_svg(lanes: &[(String, Vec<DiagramNode>)]) -> String {
    let mut canvas = Canvas::default();
    if lanes.is_empty() {
        canvas.draw_text((24.0, 24.0), GRAY, "The search made no step.");
    }
    for (title, nodes) in lanes {
        let left = canvas.width + 28.0;
        canvas.draw_text((left - 4.0, 24.0), GRAY, title);
        draw_nodes(nodes, (left, 52.0), &mut canvas);
    }
    canvas.into_svg()
}

/// An only child is aligned with its parent, and the children of a fork are indented.
fn draw_nodes(nodes: &[DiagramNode], (left, mut y): Point, canvas: &mut Canvas) {
    let child_counts = nodes.iter().filter_map(|node| node.parent).counts();
    let mut points: Vec<Point> = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let get_indent = |parent| if child_counts[&parent] > 1 { INDENT } else { 0.0 };
        let x = node.parent.map_or(left, |parent| points[parent].0 + get_indent(parent));
        if let Some(postponed) = &node.postponed {
            canvas.draw_text((x + 10.0, y), AMBER, postponed);
            y += ROW_HEIGHT - 3.0;
        }
        if let Some((parent_x, parent_y)) = node.parent.map(|parent| points[parent]) {
            canvas.draw_line(&[(parent_x, parent_y + 4.0), (parent_x, y), (x, y)], LIGHT_GRAY);
        }
        let is_failed_leaf = node.failures.is_some() && !child_counts.contains_key(&index);
        let dot_color = if node.postponed.is_some() { AMBER } else { node.color };
        canvas.draw_dot((x, y), if is_failed_leaf { RED } else { dot_color });
        let end = canvas.draw_text((x + 10.0, y), node.color, &node.label);
        if let Some(failures) = &node.failures {
            canvas.draw_text((end + CHAR_WIDTH, y), RED, failures);
        }
        points.push((x, y));
        y += ROW_HEIGHT;
    }
}

fn render_dot(lanes: &[(String, Vec<DiagramNode>)]) -> String {
    let mut dot = String::from("digraph search {\n  graph [fontname=monospace];\n");
    dot += "  node [shape=box, style=rounded, fontname=monospace, fontsize=11];\n";
    for (lane, (title, nodes)) in lanes.iter().enumerate() {
        dot += &format!("  subgraph cluster_{lane} {{\n    label=<{}>;\n", escape_xml(title));
        for (index, node) in nodes.iter().enumerate() {
            let texts = [node.postponed.as_ref(), Some(&node.label), node.failures.as_ref()];
            let lines =
                texts.into_iter().zip([AMBER, node.color, RED]).filter_map(|(text, color)| {
                    Some(format!(r#"<font color="{color}">{}</font>"#, escape_xml(text?)))
                });
            let (color, label) = (node.color, lines.format("<br/>"));
            dot += &format!("    n{lane}_{index} [color=\"{color}\", label=<{label}>];\n");
            dot.extend(node.parent.map(|from| format!("    n{lane}_{from} -> n{lane}_{index};\n")));
        }
        dot += "  }\n";
    }
    dot + "}\n"
}
