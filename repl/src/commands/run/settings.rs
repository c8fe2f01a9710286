//! The query options of `kanren run`, which `:set` changes in the REPL.

use clap::builder::PossibleValuesParser;
use kanren::Options;
use kanren::search::{Reordering, SearchOrder};

use super::tracing::TracingArgs;
use crate::limits::LimitArgs;
use crate::render::answers::AnswerStyle;

#[derive(Clone, Debug, clap::Args)]
pub struct QuerySettings {
    #[command(flatten)]
    pub style: AnswerStyle,
    /// Which branch runs next [default: auto, and classic for test forms]
    #[arg(long, value_name = "ORDER", help_heading = "Search")]
    #[arg(value_parser = PossibleValuesParser::new(SearchOrder::NAMES))]
    pub search: Option<String>,
    /// Which conjunct runs next
    #[arg(long, value_name = "RULE", default_value = "auto", help_heading = "Search")]
    #[arg(value_parser = PossibleValuesParser::new(Reordering::NAMES))]
    pub reorder: String,
    /// The seed of the random order
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Search")]
    seed: u64,
    /// Search declared relations, instead of evaluating them bottom-up
    #[arg(long, help_heading = "Search")]
    top_down: bool,
    #[command(flatten)]
    pub tracing: TracingArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
    /// Whether the answers to a bare goal wait for a key press.
    #[arg(skip)]
    pub is_paging_enabled: bool,
}

impl QuerySettings {
    /// `default_order` applies without `--search`. The timeout starts now.
    pub fn build_options<'a>(&self, default_order: &str) -> kanren::Result<Options<'a>> {
        let search =
            SearchOrder::named(self.search.as_deref().unwrap_or(default_order), self.seed)?;
        let (reorder, limits) = (Reordering::named(&self.reorder)?, self.limits.start_limits());
        Ok(Options { search, reorder, top_down: self.top_down, limits, ..Options::default() })
    }
}
