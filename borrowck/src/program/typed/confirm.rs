//! The forward check has the last word on each model of the solver.

use kanren::Result;
use kanren::backward::pipeline::Shrinker;

use super::checker::{Codes, TypedChecker};
use super::generalize::Model;
use crate::program::Witness;
use crate::typed::{Function, Vocabulary};

/// The function of `model` and its requested codes, if the forward check finds it a witness.
pub(super) fn confirm_model(
    model: &Model,
    vocabulary: &Vocabulary,
    checker: &mut TypedChecker,
) -> Result<Option<(Function, Codes)>> {
    let Some(function) = model.draft.to_function(vocabulary) else { return Ok(None) };
    let mut evaluation = checker.load_function(&function);
    let is_witness = !evaluation.list_codes(|theory| theory.clean_witness)?.is_empty();
    let codes = evaluation.list_codes(|theory| theory.shows)?;
    Ok(is_witness.then_some((function, codes)))
}

pub(super) fn is_irreducible(
    function: &Function,
    codes: &Codes,
    checker: &mut TypedChecker,
) -> Result<bool> {
    for smaller in function.iter_reductions() {
        if !checker.find_shared_codes(&smaller, codes)?.is_empty() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The witness of `function`, with each lifetime elided whose name has no effect on the answer.
pub(super) fn build_witness(function: Function, checker: &mut TypedChecker) -> Result<Witness> {
    let mut find_verdict = |function: &Function| -> Result<_> {
        let mut evaluation = checker.load_function(function);
        Ok((
            evaluation.list_codes(|theory| theory.clean_witness)?,
            evaluation.list_codes(|theory| theory.rejected)?,
        ))
    };
    let expected = find_verdict(&function)?;
    let check_edit = |own: &Function| Ok((find_verdict(own)? == expected).then_some(()));
    let function =
        Shrinker::with_simplifications(function, |own| Box::new(own.iter_elisions()), check_edit)
            .find_minimum()?
            .rename_lifetimes();
    checker.load_function(&function).into_witness(&function)
}
