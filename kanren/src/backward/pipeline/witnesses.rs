//! The iterator that every generator of minimal inputs returns.

use itertools::Itertools;

use super::Shard;
use crate::error::{Diagnostic, Result};
use crate::limits::{Limits, Stop};

/// The extent of an enumeration.
#[derive(Clone, Debug)]
pub struct Options {
    /// The last size to search, or `None` to continue while there may be results.
    pub max_size: Option<usize>,
    /// The subset of the results to emit.
    pub shard: Shard,
    /// Limits on the whole enumeration.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Options {
        Options { max_size: None, shard: Shard::WHOLE, limits: Limits::default() }
    }
}

/// An item of an enumeration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event<T> {
    /// A minimal result of the current size.
    Found(T),
    /// No more results of this size follow.
    SizeFinished {
        /// The size.
        size: usize,
        /// The number of results of this size.
        count: usize,
        /// Whether no result of this size is missing.
        is_complete: bool,
    },
}

impl<T> Event<T> {
    /// The result, if this is [`Event::Found`].
    pub fn into_found(self) -> Option<T> {
        if let Event::Found(result) = self { Some(result) } else { None }
    }
}

/// A search with the types of its proposer and check erased.
#[doc(hidden)]
pub trait WitnessSource<W>: Send + Sync {
    fn next_event(&mut self) -> Option<Result<Event<W>>>;
    fn stop(&self) -> Option<Stop>;
    fn get_warning(&self) -> Option<&Diagnostic>;
    fn count_steps(&self) -> u64;
}

/// The minimal candidates that pass a check, as witnesses `W`: smallest first, each once up to
/// renaming.
///
/// It is lazy and uses every core; the order does not depend on the number of cores. An error is
/// the last item. The results found before the error precede it, unless it is an interrupt.
pub struct MinimalWitnesses<W> {
    pub(super) source: Box<dyn WitnessSource<W>>,
}

/// The search of a question that is proved to have no answer.
struct EmptySource;

impl<W> WitnessSource<W> for EmptySource {
    fn next_event(&mut self) -> Option<Result<Event<W>>> {
        None
    }

    fn stop(&self) -> Option<Stop> {
        Some(Stop::Exhausted)
    }

    fn get_warning(&self) -> Option<&Diagnostic> {
        None
    }

    fn count_steps(&self) -> u64 {
        0
    }
}

impl<W> MinimalWitnesses<W> {
    /// An enumeration whose check guides its proposer, and which therefore has its own loop.
    #[doc(hidden)]
    pub fn from_source(source: impl WitnessSource<W> + 'static) -> Self {
        Self { source: Box::new(source) }
    }

    /// An enumeration that is exhausted from the start: no size has a result.
    pub fn empty() -> Self {
        Self { source: Box::new(EmptySource) }
    }

    /// The reason that results may be missing, if any. A rule that cannot be run backward is known
    /// from the start, and integers that were not all listed once their size is finished.
    pub fn incompleteness_warning(&self) -> Option<&Diagnostic> {
        self.source.get_warning()
    }

    /// The reason that it stopped, once it has: [`Stop::Exhausted`] if no larger size has results,
    /// and [`Stop::Enough`] after [`Options::max_size`]. In both cases an incomplete proposer gives
    /// [`Cutoff::Incomplete`](crate::Cutoff::Incomplete) instead, which is also the last item.
    pub fn stop(&self) -> Option<Stop> {
        self.source.stop()
    }

    /// The number of steps taken so far.
    pub fn step_count(&self) -> u64 {
        self.source.count_steps()
    }

    /// The results, without the [`Event::SizeFinished`] events.
    pub fn witnesses(self) -> impl Iterator<Item = Result<W>> {
        self.filter_map_ok(Event::into_found)
    }
}

impl<W> Iterator for MinimalWitnesses<W> {
    type Item = Result<Event<W>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.source.next_event()
    }
}
