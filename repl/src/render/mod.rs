//! Results as text, JSON, CSV and SVG.

pub mod answers;
pub mod chart;
pub mod control_flow;
pub mod fact_set;
pub mod highlight;
pub mod listing;
pub mod program;
pub mod records;
pub mod report;
pub mod search_tree;
mod svg;
pub mod text;
pub mod trace;
