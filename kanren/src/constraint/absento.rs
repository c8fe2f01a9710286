//! `absento(term, whole)`: `term` is not a subterm of `whole`.

use super::GroundTerms;
use crate::term::{Term, TermRef, Var};

pub(super) const NAME: &str = "absento";

pub(super) fn holds<T: GroundTerms>(terms: &T, absent: T::Id, whole: T::Id) -> bool {
    !terms.has_subterm(whole, |subterm| subterm == absent)
}

/// Whether a proper subterm of `term` is among the sorted `absences` of one variable.
pub(super) fn is_subsumed(term: &Term, absences: &[(Var, Term)]) -> bool {
    let is_absent =
        |part: TermRef| absences.binary_search_by(|(_, term)| term.as_ref().cmp(&part)).is_ok();
    term.as_ref().subterms().skip(1).any(is_absent)
}
