//! Filling the holes of a sketch.

use std::sync::Arc;

use itertools::Itertools;
use kanren::backward::pipeline::SharedBudget;
use kanren::{Limits, Result};

use super::checker::ProgramChecker;
use super::search::SkeletonProposer;
use super::theory::ProgramTheory;
use super::{Question, Witness};
use crate::language::{BaseType, Function, Listing, Sketch};

impl Question {
    /// Every completion of `sketch` that answers the question, minimal or not. A function may have
    /// other errors besides a requested one.
    ///
    /// ```
    /// use borrowck::program::{Code, Question, Sketch};
    /// use borrowck::rules::RuleSet;
    /// use kanren::{Limits, Source};
    ///
    /// let sketch = Sketch::parse(&Source::new("<sketch>", "let a = 0; let b = &a; _; let c = b;"))?;
    /// let code: Code = "E0506".parse()?;
    /// let question = Question::errors(&RuleSet::Polonius.program()?)?.with_codes([code])?;
    /// let first = question.completions(&sketch, Limits::default())?.next().unwrap()?;
    /// assert_eq!(first.source().lines().nth(3), Some("    a = 0;"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the rules cannot be compiled or grounded. An item is an error if a limit is reached.
    pub fn completions(
        &self,
        sketch: &Sketch,
        limits: Limits,
    ) -> Result<impl Iterator<Item = Result<Witness>> + use<>> {
        self.require_no_prelude("a sketch")?;
        let theory = Arc::new(ProgramTheory::new(self)?);
        let mut checker = ProgramChecker::new(Arc::clone(&theory));
        let (proposer, budget) =
            (SkeletonProposer::new(theory)?, Arc::new(SharedBudget::new(limits.clone())));
        let Sketch { skeleton, names, return_type } = sketch.clone();
        let written = skeleton.slots.iter().filter_map(|slot| slot.as_line()?.base_type());
        let first =
            written.chain(return_type.map(|(ty, _)| ty.base)).fold(BaseType::Integer, Ord::max);
        // The holes first take the base types up to the sketch's greatest, then each greater one.
        let complete_up_to = move |max: BaseType| -> Result<_> {
            let (bases, budget) = (&BaseType::ALL[..=max as usize], Arc::clone(&budget));
            let mut search = proposer.start_completion((skeleton.clone(), bases), &budget)?;
            let batches = std::iter::from_fn(move || search.advance(&budget).transpose());
            let is_new = move |function: &Function| {
                function.find_return_type() == return_type
                    && (max == first || function.find_max_base_type() == max)
            };
            let sort = move |batch: Vec<(_, _)>| {
                batch.into_iter().map(|(function, _)| function).filter(is_new).sorted()
            };
            Ok(batches.map_ok(sort).flatten_ok())
        };
        let bases = BaseType::ALL.into_iter().filter(move |&base| base >= first);
        let functions = bases.map(complete_up_to).flatten_ok().map(Result::flatten);
        let witnesses = functions.map(move |function: Result<Function>| {
            Witness::new(Listing::new(function?, &names), &mut checker, &limits)
        });
        Ok(witnesses.take_while_inclusive(Result::is_ok))
    }
}
