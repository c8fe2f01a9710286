//! Reduces a witness in either language, and evaluates the rules on each reduction.

use std::sync::Arc;

#[cfg(feature = "proptest")]
use kanren::backward::pipeline::Shrinker;
use kanren::ir::RelationId;
use kanren::{Limits, Result};

use super::Witness;
use super::checker::ProgramChecker;
use super::function_text::FunctionText;
use super::theory::ProgramTheory;
use super::typed::TypedChecker;
use crate::language::{self, Listing};
use crate::typed;

/// A function in either language.
#[derive(Clone)]
pub(super) enum AnyFunction {
    Core(language::Function),
    Typed(typed::Function),
}

impl AnyFunction {
    pub fn from_witness(witness: &Witness) -> AnyFunction {
        match &witness.text {
            FunctionText::Core(listing) => AnyFunction::Core(listing.function().clone()),
            FunctionText::Typed(listing) => AnyFunction::Typed((*listing.function).clone()),
        }
    }

    /// The functions that are one reduction away.
    pub fn iter_reductions(&self) -> Box<dyn Iterator<Item = AnyFunction> + '_> {
        match self {
            AnyFunction::Core(own) => Box::new(own.iter_shrink_steps().map(AnyFunction::Core)),
            AnyFunction::Typed(own) => Box::new(own.iter_shrink_steps().map(AnyFunction::Typed)),
        }
    }
}

/// The forward check of a function in the language of its theory.
pub(super) struct AnyChecker {
    core: ProgramChecker,
    typed: TypedChecker,
    limits: Limits,
}

impl AnyChecker {
    pub fn new(theory: &Arc<ProgramTheory>, limits: &Limits) -> AnyChecker {
        AnyChecker {
            core: ProgramChecker::new(Arc::clone(theory)),
            typed: TypedChecker::new(Arc::clone(theory), limits),
            limits: limits.clone(),
        }
    }

    /// `function` with the errors that the rules derive, whether or not it answers the question.
    pub fn evaluate_function(&mut self, function: &AnyFunction) -> Result<Witness> {
        match function {
            AnyFunction::Core(own) => {
                Witness::new(Listing::new(own.clone(), &[]), &mut self.core, &self.limits)
            }
            AnyFunction::Typed(own) => self.typed.load_function(own).into_witness(own),
        }
    }

    /// The witness of `function`, if the relation that `select` returns has a row.
    pub fn build_witness(
        &mut self,
        function: &AnyFunction,
        select: fn(&ProgramTheory) -> RelationId,
    ) -> Result<Option<Witness>> {
        match function {
            AnyFunction::Core(function) => {
                let (mut tables, theory) = self.core.load_function(function, &self.limits);
                let holds = tables.has_rows(select(theory))?;
                let listing = holds.then(|| Listing::new(function.clone(), &[]));
                listing.map(|own| Witness::from_tables(own, &mut tables, theory)).transpose()
            }
            AnyFunction::Typed(function) => {
                let mut evaluation = self.typed.load_function(function);
                let holds = evaluation.tables.has_rows(select(evaluation.theory))?;
                holds.then(|| evaluation.into_witness(function)).transpose()
            }
        }
    }
}

/// Proposes the reductions of `start` that answer the question of `theory` with the same codes.
#[cfg(feature = "proptest")]
pub(super) fn build_shrinker(
    start: &Witness,
    theory: &Arc<ProgramTheory>,
) -> Shrinker<'static, AnyFunction, Witness> {
    let (function, codes) = (AnyFunction::from_witness(start), start.codes());
    // Most values are never shrunk.
    let theory = Arc::clone(theory);
    let mut checker =
        std::cell::LazyCell::new(move || AnyChecker::new(&theory, &Limits::default()));
    Shrinker::with_simplifications(function, AnyFunction::iter_reductions, move |function| {
        let witness = checker.build_witness(function, |theory| theory.clean_witness)?;
        Ok(witness.filter(|witness| witness.codes() == codes))
    })
}
