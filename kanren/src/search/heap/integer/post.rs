//! Posts an integer formula as propagators. It is linearized when it runs, so an operand that is
//! bound by then is a constant. Each nonlinear operation gets auxiliary variables.

use smallvec::SmallVec;

use super::interval::Interval;
use super::propagator::{Propagation, PropagatorKind};
use crate::constraint::{Comparison, ExpressionNode, IntegerFormula, IntegerRelation, Operator};
use crate::search::heap::Heap;
use crate::store::{AtomTable, Word};

/// A constant plus multiples of terms. Each coefficient is a small integer.
#[derive(Default)]
struct LinearForm {
    monomials: SmallVec<(i64, Word), 3>,
    constant: i64,
}

impl LinearForm {
    fn from_term(coefficient: i64, term: Word) -> LinearForm {
        LinearForm { monomials: SmallVec::inline([(coefficient, term)]), constant: 0 }
    }

    fn as_constant(&self) -> Option<i64> {
        self.monomials.is_empty().then_some(self.constant)
    }

    /// Returns false, and changes nothing, if a coefficient or the constant would be too large.
    fn scale(&mut self, factor: i64) -> bool {
        let fits =
            |&(coefficient, _): &(i64, Word)| is_coefficient(coefficient.saturating_mul(factor));
        let constant =
            self.constant.checked_mul(factor).filter(|_| self.monomials.iter().all(fits));
        let Some(constant) = constant else { return false };
        self.constant = constant;
        self.monomials.iter_mut().for_each(|(coefficient, _)| *coefficient *= factor);
        true
    }
}

/// Whether both `value` and its negation are small integers.
fn is_coefficient(value: i64) -> bool {
    Word::from_small_int(value.saturating_abs()).is_some()
}

/// Each method returns `None` if a constraint fails.
struct Linearizer<'a> {
    heap: &'a mut Heap,
    atoms: &'a mut AtomTable,
}

impl Heap {
    /// The caller must then run the wake-ups.
    pub fn post_formula(
        &mut self,
        atoms: &mut AtomTable,
        formula: &IntegerFormula,
        operands: &[Word],
    ) -> bool {
        if !formula.get_integer_operands(operands).iter().all(|&operand| self.post_integer(operand))
        {
            return false;
        }
        if let Some((term, interval)) = self.find_bound(atoms, formula, operands) {
            self.work += 20;
            return self.narrow(atoms, term, interval);
        }
        self.work += 60 + 20 * operands.len() as u64;
        Linearizer { heap: self, atoms }.post_formula(formula, operands).is_some()
    }

    /// If `formula` compares a variable with a constant, which needs no propagator: its interval.
    fn find_bound(
        &self,
        atoms: &AtomTable,
        formula: &IntegerFormula,
        operands: &[Word],
    ) -> Option<(Word, Interval)> {
        let (IntegerRelation::Compare(comparison), &[left, right]) = (formula.relation, operands)
        else {
            return None;
        };
        let (left, right, margin) =
            (self.deref(left), self.deref(right), i128::from(comparison == Comparison::Less));
        match (left.is_var(), right.is_var()) {
            (true, false) => {
                Some((left, Interval::at_most(i128::from(atoms.get_integer(right)?) - margin)))
            }
            (false, true) => {
                Some((right, Interval::at_least(i128::from(atoms.get_integer(left)?) + margin)))
            }
            _ => None,
        }
    }
}

impl Linearizer<'_> {
    fn post_formula(&mut self, formula: &IntegerFormula, operands: &[Word]) -> Option<()> {
        let [left, right] = formula.fold(|node| match node {
            ExpressionNode::Operand(index) => Some(self.read_term(operands[index])),
            ExpressionNode::Operation(operator, left, right) => match operator {
                Operator::Add => Some(self.add(left, 1, right)),
                Operator::Subtract => Some(self.add(left, -1, right)),
                Operator::Multiply => self.multiply(left, right),
                Operator::Divide => self.divide(left, right).map(|[quotient, _]| quotient),
                Operator::Remainder => self.divide(left, right).map(|[_, remainder]| remainder),
            },
        })?;
        let (kind, margin) = match formula.relation {
            IntegerRelation::Compare(comparison) => {
                (PropagatorKind::NonPositive, i64::from(comparison == Comparison::Less))
            }
            IntegerRelation::Equal => (PropagatorKind::Zero, 0),
            IntegerRelation::NotEqual => (PropagatorKind::NonZero, 0),
        };
        let mut difference = self.add(left, -1, right);
        self.add_constant(&mut difference, 1, margin);
        self.post_linear(kind, difference)
    }

    #[inline]
    fn read_term(&self, term: Word) -> LinearForm {
        let term = self.heap.deref(term);
        match self.atoms.get_integer(term) {
            Some(constant) => LinearForm { constant, ..LinearForm::default() },
            None => LinearForm::from_term(1, term),
        }
    }

    /// `left + sign * right`.
    #[inline]
    fn add(&mut self, mut left: LinearForm, sign: i64, right: LinearForm) -> LinearForm {
        left.monomials
            .extend(right.monomials.iter().map(|&(coefficient, term)| (sign * coefficient, term)));
        self.add_constant(&mut left, sign, right.constant);
        left
    }

    #[inline]
    fn add_constant(&mut self, form: &mut LinearForm, sign: i64, value: i64) {
        match value.checked_mul(sign).and_then(|value| value.checked_add(form.constant)) {
            Some(sum) => form.constant = sum,
            None => form.monomials.push((sign, self.atoms.intern_integer(value))),
        }
    }

    fn multiply(&mut self, mut left: LinearForm, mut right: LinearForm) -> Option<LinearForm> {
        if right.as_constant().is_some_and(|factor| left.scale(factor)) {
            return Some(left);
        }
        if left.as_constant().is_some_and(|factor| right.scale(factor)) {
            return Some(right);
        }
        let is_square = (&left.monomials, left.constant) == (&right.monomials, right.constant);
        let left = self.build_term(left)?;
        let terms =
            [left, if is_square { left } else { self.build_term(right)? }, self.create_variable()];
        self.post_propagator(PropagatorKind::Product, &terms)?;
        Some(self.read_term(terms[2]))
    }

    /// The quotient and the remainder.
    fn divide(&mut self, dividend: LinearForm, divisor: LinearForm) -> Option<[LinearForm; 2]> {
        let (quotient, remainder) = (self.create_variable(), self.create_variable());
        let (dividend, divisor) = (self.build_term(dividend)?, self.build_term(divisor)?);
        match self.atoms.get_integer(divisor).map(i128::from) {
            Some(divisor) if divisor != 0 && dividend.is_var() => {
                let remainders = Interval::new((divisor + 1).min(0), (divisor - 1).max(0));
                self.heap.narrow(self.atoms, remainder, remainders).then_some(())?;
            }
            _ => self.post_propagator(
                PropagatorKind::Division,
                &[dividend, divisor, quotient, remainder],
            )?,
        }
        let product = self.multiply(self.read_term(quotient), self.read_term(divisor))?;
        let sum = self.add(product, 1, self.read_term(remainder));
        let difference = self.add(sum, -1, self.read_term(dividend));
        self.post_linear(PropagatorKind::Zero, difference)?;
        Some([quotient, remainder].map(|term| self.read_term(term)))
    }

    fn create_variable(&mut self) -> Word {
        let variable = self.heap.push_variable();
        self.heap.post_integer(variable);
        variable
    }

    /// An integer or a variable that equals `form`.
    fn build_term(&mut self, mut form: LinearForm) -> Option<Word> {
        match (&form.monomials[..], form.constant) {
            ([], constant) => Some(self.atoms.intern_integer(constant)),
            (&[(1, term)], 0) => Some(term),
            _ => {
                let variable = self.create_variable();
                form.monomials.push((-1, variable));
                self.post_linear(PropagatorKind::Zero, form).map(|()| variable)
            }
        }
    }

    fn post_linear(&mut self, kind: PropagatorKind, form: LinearForm) -> Option<()> {
        let LinearForm { mut monomials, constant } = form;
        monomials.sort_unstable_by_key(|&(_, term)| term);
        monomials.dedup_by(|next, kept| {
            let is_like = next.1 == kept.1 && is_coefficient(kept.0 + next.0);
            kept.0 += if is_like { next.0 } else { 0 };
            is_like
        });
        let mut fields = SmallVec::<Word, 16>::new();
        let constant = (constant != 0).then(|| (1, self.atoms.intern_integer(constant)));
        for &(coefficient, term) in
            monomials.iter().filter(|monomial| monomial.0 != 0).chain(&constant)
        {
            fields.extend([Word::from_number(coefficient as u32), term]);
        }
        self.post_propagator(kind, &fields)
    }

    /// Runs a new propagator, and suspends it on its variables.
    ///
    /// An inequality or a disequation reaches its own fixpoint in one run, so it runs first, and is
    /// dropped if it is entailed. Any other propagator must be woken by its own narrowing.
    fn post_propagator(&mut self, kind: PropagatorKind, fields: &[Word]) -> Option<()> {
        let heap = &mut *self.heap;
        let propagator = heap.push_record([kind.to_header()], fields);
        let runs_first = matches!(kind, PropagatorKind::NonPositive | PropagatorKind::NonZero);
        match runs_first.then(|| heap.run_propagator(self.atoms, propagator)) {
            None | Some(Propagation::Active) => {}
            Some(decided) => return (decided == Propagation::Entailed).then_some(()),
        }
        for &field in fields {
            match heap.deref(field) {
                term if !term.is_var() => {}
                variable if kind == PropagatorKind::NonZero => {
                    heap.add_suspension(variable, propagator)
                }
                variable => heap.add_watcher(variable, propagator),
            }
        }
        (runs_first || heap.run_propagator(self.atoms, propagator) != Propagation::Failed)
            .then_some(())
    }
}
