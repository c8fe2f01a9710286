//! Greedy test-case reduction.

use super::Candidate;
use crate::error::Result;

/// Lists the values that are one simplification away. The relation must be acyclic.
type ListSimplifications<C> = for<'a> fn(&'a C) -> Box<dyn Iterator<Item = C> + 'a>;

type WitnessBuilder<'a, C, W> = dyn FnMut(&C) -> Result<Option<W>> + 'a;

/// Makes passes over the simplifications of the current value, until the caller accepts none in a
/// whole pass.
#[doc(hidden)]
pub struct Shrinker<'a, C, W> {
    list_simplifications: ListSimplifications<C>,
    build_witness: Box<WitnessBuilder<'a, C, W>>,
    current: C,
    proposed: Option<C>,
    /// The simplifications rejected in this pass. They would probably be rejected again, so they
    /// are skipped until the next pass.
    rejected_count: usize,
    has_progress: bool,
}

impl<'a, C: Candidate, W> Shrinker<'a, C, W> {
    /// Starts at `current`. `build_witness` returns `None` for a candidate that fails the check.
    pub fn new(current: C, build_witness: impl FnMut(&C) -> Result<Option<W>> + 'a) -> Self {
        Self::with_simplifications(
            current,
            |own| Box::new(own.iter_simplifications()),
            build_witness,
        )
    }
}

impl<'a, C, W> Shrinker<'a, C, W> {
    /// As [`Shrinker::new`], for the simplifications that `list_simplifications` gives.
    pub fn with_simplifications(
        current: C,
        list_simplifications: ListSimplifications<C>,
        build_witness: impl FnMut(&C) -> Result<Option<W>> + 'a,
    ) -> Self {
        Self {
            list_simplifications,
            build_witness: Box::new(build_witness),
            current,
            proposed: None,
            rejected_count: 0,
            has_progress: false,
        }
    }

    /// The witness of the next simplification that has one, or `None` at a local minimum.
    ///
    /// # Errors
    /// Returns any error of `build_witness`.
    pub fn propose_simplification(&mut self) -> Result<Option<W>> {
        self.proposed = None;
        loop {
            for simplified in (self.list_simplifications)(&self.current).skip(self.rejected_count) {
                self.rejected_count += 1;
                if let Some(witness) = (self.build_witness)(&simplified)? {
                    self.proposed = Some(simplified);
                    return Ok(Some(witness));
                }
            }
            if !std::mem::take(&mut self.has_progress) {
                return Ok(None);
            }
            self.rejected_count = 0;
        }
    }

    /// Makes the last proposed simplification the current value.
    pub fn accept_simplification(&mut self) {
        if let Some(proposed) = self.proposed.take() {
            (self.current, self.has_progress) = (proposed, true);
            self.rejected_count -= 1;
        }
    }

    /// Accepts every proposal, and returns the local minimum.
    ///
    /// # Errors
    /// Returns any error of `build_witness`.
    pub fn find_minimum(mut self) -> Result<C> {
        while self.propose_simplification()?.is_some() {
            self.accept_simplification();
        }
        Ok(self.current)
    }
}
