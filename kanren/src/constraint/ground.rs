//! The view of ground terms on which each constraint defines its test.

use std::hash::Hash;

use num_bigint::BigInt;
use rustc_hash::FxHashSet;

use super::AtomType;

/// A store of hash-consed ground terms: equal terms have equal ids.
pub(crate) trait GroundTerms {
    type Id: Copy + Eq + Hash;

    fn get_atom_type(&self, term: Self::Id) -> Option<AtomType>;

    /// The value of an integer that fits in 64 bits.
    fn as_integer(&self, term: Self::Id) -> Option<i64>;

    /// The value of any integer, including a wide one.
    fn get_exact(&self, term: Self::Id) -> Option<BigInt>;

    /// The head and tail of a pair, or the arguments of a compound.
    fn get_arguments(&self, term: Self::Id) -> &[Self::Id];

    /// Whether `predicate` holds of `term` or of any subterm. A shared subterm is visited once.
    fn has_subterm(&self, term: Self::Id, predicate: impl Fn(Self::Id) -> bool) -> bool {
        let (mut stack, mut visited) = (vec![term], FxHashSet::default());
        while let Some(term) = stack.pop() {
            if predicate(term) {
                return true;
            }
            stack.extend(self.get_arguments(term).iter().filter(|&&id| visited.insert(id)));
        }
        false
    }
}
