//! The trace, the profile and the tree diagram of one search.

use std::io::{self, BufWriter};
use std::path::PathBuf;

use kanren::ir::Query;
use kanren::search::instrumentation::{Profile, SearchTree};
use kanren::search::{Event, Lane, Observer};

use crate::files::write_file;
use crate::output::{create_buffer, has_stderr_color};
use crate::render::search_tree::{parse_path, render_tree};
use crate::render::text::{format_table, row};
use crate::render::trace::TracePrinter;

#[derive(Clone, Debug, clap::Args)]
pub struct TracingArgs {
    /// Print the counts and the CPU time of each query
    #[arg(long, help_heading = "Tracing")]
    pub stats: bool,
    /// Print the order of goals for each call mode, with its reason
    #[arg(long, help_heading = "Tracing")]
    pub plan: bool,
    /// Print each call, failure, answer and reordering
    #[arg(long, help_heading = "Tracing")]
    pub trace: bool,
    /// Print the calls, failures and postponements of each relation
    #[arg(long, help_heading = "Tracing")]
    pub profile: bool,
    /// Draw the search tree of the last query, as FILE.svg or FILE.dot
    #[arg(long, value_name = "FILE", help_heading = "Tracing", value_parser = parse_path)]
    pub tree: Option<PathBuf>,
}

impl TracingArgs {
    pub fn needs_events(&self) -> bool {
        self.trace || self.profile || self.tree.is_some()
    }
}

/// Forwards each event to the observers that [`TracingArgs`] enables.
pub struct Observers {
    trace: Option<TracePrinter<BufWriter<io::Stderr>>>,
    profile: Option<Profile>,
    tree: Option<(SearchTree, PathBuf)>,
}

impl Observers {
    pub fn new(args: &TracingArgs) -> Observers {
        let create_trace = || TracePrinter::new(create_buffer(io::stderr()), has_stderr_color());
        let (trace, profile) = (args.trace.then(create_trace), args.profile.then(Profile::default));
        Observers {
            trace,
            profile,
            tree: args.tree.clone().map(|path| (SearchTree::default(), path)),
        }
    }

    /// Flushes the trace, writes the diagram, and returns the texts for standard error.
    pub fn finish(self, query: &Query) -> anyhow::Result<Vec<String>> {
        let mut texts = Vec::from_iter(self.profile.as_ref().map(format_profile));
        if let Some((tree, path)) = &self.tree {
            write_file(path, &render_tree(tree, query, path))?;
            texts.push(format!("drew the search in {}", path.display()));
        }
        Ok(texts)
    }
}

impl Observer for Observers {
    fn observe(&mut self, lane: Lane, event: Event) {
        self.trace.iter_mut().for_each(|trace| trace.print_event(lane, &event));
        if let Some((tree, _)) = &mut self.tree {
            self.profile.iter_mut().for_each(|profile| profile.observe(lane, event.clone()));
            tree.observe(lane, event);
        } else if let Some(profile) = &mut self.profile {
            profile.observe(lane, event);
        }
    }
}

fn format_profile(profile: &Profile) -> String {
    let costs = profile.get_costs();
    let call_count: u64 = costs.iter().map(|(_, cost)| cost.calls).sum();
    let mut rows = vec![row!["relation", "calls", "share", "failures", "postponed"]];
    for (name, cost) in costs {
        let share = format!("{:.1}%", 100.0 * cost.calls as f64 / call_count.max(1) as f64);
        rows.push(row![name.escape_debug(), cost.calls, share, cost.failures, cost.postponed]);
    }
    format_table(&rows, 1)
}
