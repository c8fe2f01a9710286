//! The integer comparisons `<` and `<=`.

use super::GroundTerms;

/// An order between integers. Readers turn `a > b` into `b < a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Comparison {
    /// `<`.
    Less,
    /// `<=`.
    LessOrEqual,
}

impl Comparison {
    /// Whether `left` and `right` are in this order.
    #[inline]
    pub fn holds<T: Ord>(self, left: T, right: T) -> bool {
        match self {
            Comparison::Less => left < right,
            Comparison::LessOrEqual => left <= right,
        }
    }

    /// Its infix operator.
    pub fn get_symbol(self) -> &'static str {
        match self {
            Comparison::Less => "<",
            Comparison::LessOrEqual => "<=",
        }
    }

    #[inline]
    pub(super) fn holds_of_terms<T: GroundTerms>(
        self,
        terms: &T,
        left: T::Id,
        right: T::Id,
    ) -> bool {
        if let (Some(left), Some(right)) = (terms.as_integer(left), terms.as_integer(right)) {
            return self.holds(left, right);
        }
        let integers = terms.get_exact(left).zip(terms.get_exact(right));
        integers.is_some_and(|(left, right)| self.holds(left, right))
    }
}
