//! The propagators of multiplication and division: interval arithmetic until enough is bound.

use super::interval::{INFINITY, Interval};
use super::propagator::Propagation;
use crate::constraint::{ArithmeticSolution, Operator};
use crate::search::heap::Heap;
use crate::store::{AtomTable, Word};

impl Heap {
    pub(super) fn propagate_product(
        &mut self,
        atoms: &mut AtomTable,
        terms: [Word; 3],
    ) -> Propagation {
        self.work += 300;
        let terms @ [left, right, product] = terms.map(|term| self.deref(term));
        if terms.iter().filter(|term| term.is_var()).count() <= 1 {
            return self.solve_operation(atoms, Operator::Multiply, terms);
        }
        let is_consistent = match left == right {
            true => self.narrow_square(atoms, left, product),
            false => {
                let products = self.get_bounds(atoms, left).multiply(self.get_bounds(atoms, right));
                self.narrow(atoms, product, products)
                    && self.narrow_factor(atoms, left, right, product)
                    && self.narrow_factor(atoms, right, left, product)
            }
        };
        if is_consistent { Propagation::Active } else { Propagation::Failed }
    }

    fn narrow_factor(
        &mut self,
        atoms: &mut AtomTable,
        factor: Word,
        other: Word,
        product: Word,
    ) -> bool {
        let (other, product) = (self.get_bounds(atoms, other), self.get_bounds(atoms, product));
        other.contains(0) && product.contains(0)
            || self.narrow(atoms, factor, product.divide_exact(other))
    }

    fn narrow_square(&mut self, atoms: &mut AtomTable, root: Word, square: Word) -> bool {
        let roots = self.get_bounds(atoms, root);
        if !self.narrow(atoms, square, roots.abs().multiply(roots.abs())) {
            return false;
        }
        let Interval { min, max } = self.get_bounds(atoms, square).abs();
        let min_root = if min == 0 { 0 } else { (min - 1).isqrt() + 1 };
        let max_root = if max == INFINITY { max } else { max.isqrt() };
        let min = if roots.min > -min_root { min_root } else { -max_root };
        let max = if roots.max < min_root { -min_root } else { max_root };
        self.narrow(atoms, root, Interval::new(min, max))
    }

    /// A product and a sum relate the four terms as well.
    pub(super) fn propagate_division(
        &mut self,
        atoms: &mut AtomTable,
        terms: [Word; 4],
    ) -> Propagation {
        self.work += 300;
        let [dividend, divisor, quotient, remainder] = terms.map(|term| self.deref(term));
        if !dividend.is_var() && !divisor.is_var() {
            return match self.solve_operation(
                atoms,
                Operator::Divide,
                [dividend, divisor, quotient],
            ) {
                Propagation::Entailed => {
                    self.solve_operation(atoms, Operator::Remainder, [dividend, divisor, remainder])
                }
                other => other,
            };
        }
        let [dividends, mut divisors, remainders] =
            [dividend, divisor, remainder].map(|term| self.get_bounds(atoms, term));
        // The remainder has the sign of the divisor, and is nearer to zero.
        if divisors.min >= 0 || remainders.min > 0 {
            divisors.min = divisors.min.max(remainders.min.max(0) + 1);
        }
        if divisors.max <= 0 || remainders.max < 0 {
            divisors.max = divisors.max.min(remainders.max.min(0) - 1);
        }
        let mut remainders = Interval::new((divisors.min + 1).min(0), (divisors.max - 1).max(0));
        if dividends.min >= 0 && divisors.min > 0 {
            remainders.max = remainders.max.min(dividends.max);
        }
        let is_consistent = self.narrow(atoms, divisor, divisors)
            && self.narrow(atoms, remainder, remainders)
            && self.narrow(atoms, quotient, dividends.divide_floor(divisors));
        if is_consistent { Propagation::Active } else { Propagation::Failed }
    }

    /// Solves `left operator right = result`, in which at most one of the `terms` is unbound.
    fn solve_operation(
        &mut self,
        atoms: &mut AtomTable,
        operator: Operator,
        terms: [Word; 3],
    ) -> Propagation {
        if let [Some(left), Some(right)] = [0, 1].map(|index| atoms.get_integer(terms[index]))
            && let Some(value) = operator.apply(left, right)
        {
            return Propagation::decide(self.unify_atom(terms[2], atoms.intern_integer(value)));
        }
        self.work += 60;
        match operator.solve(&terms.map(|term| atoms.get_exact(self.deref(term)))) {
            Ok(ArithmeticSolution::None) => Propagation::Failed,
            Ok(ArithmeticSolution::One { index, value }) => {
                self.work += value.bits();
                Propagation::decide(self.unify_atom(terms[index], atoms.intern_exact(value)))
            }
            // A result that is too large has a wide operand, whose overflow the branch reports.
            Ok(ArithmeticSolution::Many) | Err(_) => Propagation::Active,
        }
    }
}
