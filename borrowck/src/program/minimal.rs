//! The minimal functions that answer a question.

use std::sync::Arc;

use kanren::Result;
use kanren::backward::pipeline::{MinimalWitnesses, Options};

use super::checker::ProgramChecker;
use super::search::SkeletonProposer;
use super::theory::ProgramTheory;
use super::typed::TypedSearch;
use super::{Question, Witness};
use crate::language::Listing;
use crate::rules::is_contained;

/// The minimal functions that answer a [`Question`]: smallest first, each once up to renaming.
///
/// A minimal function has at most one error code. Removing one of its parameters, statements or
/// pairs of braces, or simplifying its types, gives no answer with that code. Without
/// [`Options::max_size`], the enumeration continues until it reaches a limit.
pub type MinimalFunctions = MinimalWitnesses<Witness>;

impl Question {
    /// Enumerates the minimal functions that answer the question.
    ///
    /// # Errors
    /// Fails if the rules cannot be evaluated or grounded.
    pub fn minimal(&self, options: Options) -> Result<MinimalFunctions> {
        let theory = Arc::new(ProgramTheory::new(self)?);
        // If a limit ends the proof attempt, the search reports it.
        if let Some(accepting) = self.get_accepting_rules()
            && self.find_execution_bounds().is_none()
            && let Ok(true) = is_contained(&self.rules, accepting, &options.limits)
        {
            return Ok(MinimalWitnesses::empty());
        }
        if let Some(prelude) = &self.prelude {
            return TypedSearch::new(self, prelude, theory, options)
                .map(MinimalWitnesses::from_source);
        }
        let (proposer, checker) =
            (SkeletonProposer::new(Arc::clone(&theory))?, ProgramChecker::new(theory));
        Ok(MinimalWitnesses::new(proposer, checker, options, |function, checker, limits| {
            Witness::new(Listing::new(function, &[]), checker, limits)
        }))
    }
}
