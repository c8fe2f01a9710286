//! Integer constraints by propagation, as in CLP(FD): each variable has a domain, and each
//! constraint a propagator that narrows domains when others have narrowed.
//!
//! Unlike in most finite-domain solvers, a domain may be infinite. Propagation is incomplete, so
//! the machine also searches for a witness, with the [`relaxation`] of what is left.

mod conflicts;
mod domain;
mod interval;
mod linear;
mod nonlinear;
mod post;
mod propagator;
mod relaxation;

pub(crate) use domain::{INFINITE_SIZE, WAKE_THRESHOLD};
pub(crate) use interval::{INFINITY, Interval};

use self::propagator::{Propagation, PropagatorKind};
use super::Heap;
use super::attributed::{NARROWED, Suspension};
use crate::store::{AtomTable, Tag, Word};

impl Heap {
    /// Wakes the domain in `attributes`, whose variable is now bound to `value`.
    #[inline]
    pub(super) fn wake_domain(
        &mut self,
        atoms: &mut AtomTable,
        attributes: Word,
        value: Word,
    ) -> bool {
        self.enqueue_propagators(self.get_watchers(attributes));
        self.transfer_domain(atoms, attributes, value)
    }

    /// Queues the watchers in the attributes `narrowed`, or runs the one propagator that it is.
    #[inline]
    pub(super) fn wake_narrowed(&mut self, atoms: &mut AtomTable, narrowed: Word) -> bool {
        if narrowed.has_tag(Tag::Record) {
            return self.propagate(atoms, narrowed);
        }
        self.enqueue_propagators(self.get_watchers(narrowed));
        true
    }

    /// Runs `propagator`, and returns false if it fails.
    #[inline(always)]
    pub(super) fn propagate(&mut self, atoms: &mut AtomTable, propagator: Word) -> bool {
        self.run_propagator(atoms, propagator) != Propagation::Failed
            || self.record_conflict(propagator)
    }

    #[inline(never)]
    fn run_propagator(&mut self, atoms: &mut AtomTable, propagator: Word) -> Propagation {
        let fields = self.get_fields(propagator);
        match (PropagatorKind::from_header(fields[0]), &fields[1..]) {
            (PropagatorKind::Product, &[left, right, product]) => {
                self.propagate_product(atoms, [left, right, product])
            }
            (PropagatorKind::Division, &[dividend, divisor, quotient, remainder]) => {
                self.propagate_division(atoms, [dividend, divisor, quotient, remainder])
            }
            (PropagatorKind::NonZero, _) => self.propagate_disequation(atoms, propagator),
            (kind, _) => self.propagate_bounds(atoms, kind, propagator),
        }
    }

    /// Applies the disequalities in `attributes` again, now that the domain can store their holes.
    fn remove_excluded_values(&mut self, variable: Word, attributes: Word) -> bool {
        self.propagate_list(self.decode_attributes(attributes).suspensions, |heap, suspension| {
            match heap.decode_suspension(suspension) {
                Suspension::DiffersFrom(other) => heap.exclude_integer(variable, heap.deref(other)),
                Suspension::Propagator(propagator) => {
                    heap.wakeups.push((propagator, NARROWED));
                    true
                }
                Suspension::Disequality(..) | Suspension::Goal(_) => true,
            }
        })
    }
}
