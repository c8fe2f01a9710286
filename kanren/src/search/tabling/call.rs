//! The key of a table: a call up to the names of its variables, with the bounds of its integers.
//!
//! As in tabled constraint logic programming, a call uses any table whose bounds include its own.
//! Other constraints on a call are only applied to the answers.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::search::code::ProcedureId;
use crate::search::heap::{INFINITY, Interval};
use crate::search::machine::{PooledTerms, VariableBounds};

#[derive(Clone)]
pub(crate) struct CallKey {
    pub procedure: ProcedureId,
    /// Only calls with the same scope share tables.
    pub scope: u32,
    pub arguments: PooledTerms,
    pub bounds: VariableBounds,
}

impl CallKey {
    /// It does not depend on the bounds.
    #[inline]
    pub fn compute_hash(&self) -> u32 {
        FxBuildHasher.hash_one((self.procedure, self.scope, &self.arguments[..])) as u32
    }

    /// Whether the table of this call has all the answers of `other`.
    #[inline]
    pub fn covers(&self, other: &CallKey) -> bool {
        let is_implied = |&(variable, outer): &(u32, Interval)| {
            let index = other.bounds.binary_search_by_key(&variable, |&(variable, _)| variable);
            index.is_ok_and(|index| outer.intersect(other.bounds[index].1) == other.bounds[index].1)
        };
        (self.procedure, self.scope) == (other.procedure, other.scope)
            && self.arguments.iter().eq(&other.arguments)
            && self.bounds.iter().all(is_implied)
    }

    /// Moves each bound outward to a power of two, so that only finitely many can occur.
    pub fn widen_bounds(&mut self) {
        let round_up = |bound: i128| match bound {
            INFINITY | 0 => bound,
            ..0 => -(1 << bound.unsigned_abs().ilog2()),
            _ => bound.unsigned_abs().next_power_of_two() as i128,
        };
        for (_, bounds) in &mut self.bounds {
            *bounds = Interval::new(-round_up(-bounds.min), round_up(bounds.max)).round_outward();
        }
    }
}
