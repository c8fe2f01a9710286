//! The linear relaxation of the constraints on some integer variables: their bounds, linear
//! propagators and disequalities. A product is linear once one factor is bound.

use indexmap::IndexSet;
use num_bigint::BigInt;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::interval::INFINITY;
use super::propagator::PropagatorKind;
use crate::constraint::{LinearSum, LinearSystem};
use crate::search::heap::Heap;
use crate::search::heap::attributed::Suspension;
use crate::store::{AtomTable, Word};

pub(crate) struct Relaxation {
    /// The unbound variables, in the numbering of `system`.
    pub variables: IndexSet<Word, FxBuildHasher>,
    pub system: LinearSystem,
}

impl Heap {
    /// `variables` must be a whole component of the constraint graph.
    pub fn relax_constraints(&mut self, atoms: &AtomTable, variables: &[Word]) -> Relaxation {
        let variables: IndexSet<_, _> = variables
            .iter()
            .copied()
            .filter(|&variable| self.deref(variable) == variable)
            .collect();
        let system = LinearSystem { variable_count: variables.len(), ..LinearSystem::default() };
        let relaxation = Relaxation { variables, system };
        let mut builder =
            RelaxationBuilder { heap: self, atoms, relaxation, visited: FxHashSet::default() };
        (0..builder.relaxation.variables.len()).for_each(|index| builder.add_variable(index));
        builder.relaxation
    }

    /// The factors and divisors of the propagators on `variables` that the relaxation omits.
    pub fn list_nonlinear_variables(&self, variables: &[Word]) -> Vec<Word> {
        let attributes = variables.iter().map(|&variable| self.deref_attributed(variable).1);
        let watchers = attributes
            .filter(|&attributes| self.has_domain(attributes))
            .flat_map(|attributes| self.iter_list(self.get_watchers(attributes)));
        let operands = watchers.map(|propagator| {
            let fields = self.get_fields(propagator);
            match PropagatorKind::from_header(fields[0]) {
                PropagatorKind::Product => &fields[1..3],
                PropagatorKind::Division => &fields[2..3],
                _ => &[],
            }
        });
        operands
            .filter(|terms| terms.iter().all(|&term| self.deref(term).is_var()))
            .flatten()
            .copied()
            .collect()
    }
}

struct RelaxationBuilder<'a> {
    heap: &'a mut Heap,
    atoms: &'a AtomTable,
    relaxation: Relaxation,
    /// The records that have been added.
    visited: FxHashSet<Word>,
}

impl RelaxationBuilder<'_> {
    fn add_variable(&mut self, index: usize) {
        let variable = self.relaxation.variables[index];
        let attributes = self.heap.read_variable(variable);
        let bounds = self.heap.read_bounds(attributes);
        for (sign, limit) in [(-1, -bounds.min), (1, bounds.max)] {
            let sum = (limit != INFINITY).then(|| LinearSum {
                terms: vec![(index, sign.into())],
                constant: (-limit).into(),
            });
            self.relaxation.system.inequalities.extend(sum);
        }
        for constraint in self.heap.list_constraints(attributes) {
            self.heap.work += 100;
            match self.heap.decode_suspension(constraint) {
                // The other variable has the symmetric suspension.
                Suspension::DiffersFrom(other)
                    if self.find_index(other).is_some_and(|other| other < index) => {}
                Suspension::DiffersFrom(other) => self.add_disequality(&[(variable, other)]),
                _ if !self.visited.insert(constraint) => {}
                Suspension::Disequality(left, right) => {
                    let mut pairs = Vec::new();
                    if self.heap.visit_unifier(left, right, |_, variable, value| {
                        pairs.push((variable, value))
                    }) {
                        self.add_disequality(&pairs);
                    }
                }
                Suspension::Propagator(propagator) => self.add_propagator(propagator),
                Suspension::Goal(_) => {}
            }
        }
    }

    fn find_index(&self, term: Word) -> Option<usize> {
        self.relaxation.variables.get_index_of(&self.heap.deref(term))
    }

    /// `None` if a term is neither an integer nor an integer variable.
    fn build_sum(
        &self,
        monomials: impl IntoIterator<Item = (impl Into<BigInt>, Word)>,
    ) -> Option<LinearSum> {
        let mut sum = LinearSum::default();
        for (coefficient, term) in monomials {
            match self.find_index(term) {
                Some(index) => sum.terms.push((index, coefficient.into())),
                None => {
                    sum.constant +=
                        coefficient.into() * self.atoms.get_exact(self.heap.deref(term))?
                }
            }
        }
        Some(sum)
    }

    /// A pair with any other term can be made unequal, which satisfies the disequality.
    fn add_disequality(&mut self, pairs: &[(Word, Word)]) {
        let differences =
            pairs.iter().map(|&(left, right)| self.build_sum([(1, left), (-1, right)]));
        let clause: Option<Vec<_>> = differences.collect();
        self.relaxation.system.disequalities.extend(clause);
    }

    fn add_propagator(&mut self, propagator: Word) {
        let fields = self.heap.get_fields(propagator);
        let get_value = |term| self.atoms.get_exact(self.heap.deref(term));
        let (kind, sum) = match (PropagatorKind::from_header(fields[0]), &fields[1..]) {
            (PropagatorKind::Product, &[left, right, product]) => {
                let monomial =
                    get_value(left).zip(Some(right)).or(get_value(right).zip(Some(left)));
                (
                    PropagatorKind::Zero,
                    monomial
                        .and_then(|monomial| self.build_sum([monomial, ((-1).into(), product)])),
                )
            }
            (PropagatorKind::Division, &[_, divisor, _, remainder]) => {
                // The remainder is nearer to zero than the divisor.
                let divisors = self.heap.get_bounds(self.atoms, divisor);
                let sign = i64::from(divisors.min > 0) - i64::from(divisors.max < 0);
                let sum = self.build_sum([(sign, remainder), (-sign, divisor)]);
                (
                    PropagatorKind::NonPositive,
                    sum.map(|sum| LinearSum { constant: sum.constant + sign.abs(), ..sum }),
                )
            }
            (kind, pairs) => {
                let (pairs, _) = pairs.as_chunks();
                (
                    kind,
                    self.build_sum(
                        pairs.iter().map(|&[coefficient, term]| (coefficient.as_small_int(), term)),
                    ),
                )
            }
        };
        let system = &mut self.relaxation.system;
        match kind {
            PropagatorKind::Zero => system.equations.extend(sum),
            PropagatorKind::NonZero => system.disequalities.extend(sum.map(|sum| vec![sum])),
            _ => system.inequalities.extend(sum),
        }
    }
}
