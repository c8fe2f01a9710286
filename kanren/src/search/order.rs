//! The two policies of a search: the order of its branches, and the order of its conjuncts.

use std::fmt;
use std::sync::Arc;

use super::machine::Selector;
use super::selection::subsumption::SubsumptionSelector;
use super::strategy::{
    BreadthFirst, Classic, DepthFirst, Interleave, IterativeDeepening, Random, Strategy,
};
use crate::error::{Diagnostic, Error, Result};

type StrategyFactory = dyn Fn() -> Box<dyn Strategy> + Send + Sync;
type SelectorFactory = dyn Fn() -> Box<dyn Selector> + Send + Sync;

/// Which branch runs next. The default is `auto`.
#[derive(Clone, Default)]
pub struct SearchOrder(SearchMode);

#[derive(Clone, Default)]
enum SearchMode {
    /// Interleaving, in a portfolio with other orders.
    #[default]
    Auto,
    /// The best-first lane alone. Its strategy comes with its selection rule.
    BestFirst,
    Strategy(Arc<StrategyFactory>),
}

impl SearchOrder {
    /// The names of the built-in orders.
    pub const NAMES: [&str; 8] =
        ["auto", "interleave", "classic", "bfs", "dfs", "iddfs", "random", "best-first"];

    /// The order of a custom strategy. Each lane of each query calls `create` once.
    pub fn new<S: Strategy + 'static>(create: impl Fn() -> S + Send + Sync + 'static) -> Self {
        SearchOrder(SearchMode::Strategy(Arc::new(move || Box::new(create()))))
    }

    /// The built-in order `name`. Only `random` uses `seed`.
    ///
    /// # Errors
    /// If `name` is not in [`SearchOrder::NAMES`].
    pub fn named(name: &str, seed: u64) -> Result<SearchOrder> {
        Ok(match name {
            "auto" => SearchOrder::default(),
            "interleave" => SearchOrder::new(|| Interleave::new(Interleave::SHORT)),
            "classic" => SearchOrder::classic(),
            "bfs" => SearchOrder::new(BreadthFirst::default),
            "dfs" => SearchOrder::new(DepthFirst::default),
            "iddfs" => SearchOrder::new(IterativeDeepening::default),
            "random" => SearchOrder::new(move || Random::new(seed)),
            "best-first" => SearchOrder(SearchMode::BestFirst),
            _ => return Err(build_name_error("search order", name, &SearchOrder::NAMES)),
        })
    }

    /// The order of faster-miniKanren. It takes conjuncts as written, whatever the [`Reordering`].
    pub fn classic() -> SearchOrder {
        SearchOrder::new(Classic::default)
    }

    pub(crate) fn is_auto(&self) -> bool {
        matches!(self.0, SearchMode::Auto)
    }

    pub(crate) fn is_best_first(&self) -> bool {
        matches!(self.0, SearchMode::BestFirst)
    }

    /// The strategy of a search that `is_exhaustive`, or else wants some answers.
    pub(crate) fn create_strategy(&self, is_exhaustive: bool) -> Box<dyn Strategy> {
        match &self.0 {
            SearchMode::Strategy(create) => create(),
            _ if is_exhaustive => Box::new(Interleave::new(Interleave::LONG)),
            _ => Box::new(Interleave::new(Interleave::SHORT)),
        }
    }
}

impl fmt::Debug for SearchOrder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("SearchOrder").finish_non_exhaustive()
    }
}

/// Which conjunct runs next. The default is `auto`.
#[derive(Clone, Default)]
pub struct Reordering(pub(crate) ReorderingMode);

#[derive(Clone, Default)]
pub(crate) enum ReorderingMode {
    /// A portfolio of the written, the planned and the ranked order.
    #[default]
    Auto,
    Off,
    Plan,
    Ranked,
    Selector(Arc<SelectorFactory>),
}

impl Reordering {
    /// The names of the built-in rules.
    pub const NAMES: [&str; 5] = ["auto", "off", "plan", "ranked", "subsumption"];

    /// The rule of a custom selector. Each query calls `create` once.
    pub fn new<S: Selector + 'static>(create: impl Fn() -> S + Send + Sync + 'static) -> Self {
        Reordering(ReorderingMode::Selector(Arc::new(move || Box::new(create()))))
    }

    /// The built-in rule `name`.
    ///
    /// # Errors
    /// If `name` is not in [`Reordering::NAMES`].
    pub fn named(name: &str) -> Result<Reordering> {
        match name {
            "auto" => Ok(Reordering(ReorderingMode::Auto)),
            "off" => Ok(Reordering::off()),
            "plan" => Ok(Reordering(ReorderingMode::Plan)),
            "ranked" => Ok(Reordering(ReorderingMode::Ranked)),
            "subsumption" => Ok(Reordering::new(|| SubsumptionSelector)),
            _ => Err(build_name_error("reordering", name, &Reordering::NAMES)),
        }
    }

    /// Conjuncts run exactly as written.
    pub fn off() -> Reordering {
        Reordering(ReorderingMode::Off)
    }

    pub(crate) fn uses_plan(&self) -> bool {
        matches!(self.0, ReorderingMode::Auto | ReorderingMode::Plan)
    }
}

impl fmt::Debug for Reordering {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Reordering").finish_non_exhaustive()
    }
}

fn build_name_error(kind: &str, name: &str, names: &[&str]) -> Error {
    let help = format!("choose one of {}", names.join(", "));
    Diagnostic::new(format!("unknown {kind} `{name}`")).help(help).into()
}
