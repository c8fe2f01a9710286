//! The minimality test, which traverses a candidate's simplifications.

use rustc_hash::FxHashSet;

use super::{Candidate, Check, Minimality, SharedBudget};
use crate::error::Result;

/// Whether `candidate` passes `check`, and no simplification passes with a subsuming finding.
pub(super) fn is_minimal<C: Candidate>(
    candidate: &C,
    check: &mut impl Check<C>,
    budget: &SharedBudget,
) -> Result<bool> {
    budget.charge_steps(1)?;
    let Some(original) = check.check(candidate, budget.limits())? else { return Ok(false) };
    let (mut stack, mut visited) = (vec![candidate.clone()], FxHashSet::default());
    let is_transitive = check.minimality() == Minimality::Transitive;
    while let Some(candidate) = stack.pop() {
        for simplified in candidate.iter_simplifications() {
            if is_transitive && !visited.insert(simplified.clone()) {
                continue;
            }
            budget.charge_steps(1)?;
            let finding = check.check(&simplified, budget.limits())?;
            if finding.is_some_and(|finding| check.subsumes(&finding, &original)) {
                return Ok(false);
            }
            stack.extend(is_transitive.then_some(simplified));
        }
    }
    Ok(true)
}
