//! Symbolic integers and comparisons, in a linear normal form.

use indexmap::{IndexMap, IndexSet};
use num_bigint::BigInt;
use rustc_hash::FxBuildHasher;

use crate::backward::theory::{Universe, ValueId};
use crate::constraint::{ArithmeticSolution, Comparison, LinearSum, Operator};

/// A longer coefficient makes a value opaque, since repeated squaring would exhaust any memory.
const MAX_COEFFICIENT_BITS: u64 = 1 << 10;

/// `sum == 0`, or `sum <= 0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub sum: LinearSum,
    pub is_equation: bool,
}

/// A product or a quotient that is not linear in its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub operator: Operator,
    pub operands: [LinearSum; 2],
}

impl Operation {
    /// Whether the variable `result` has its value, where variable `i` has `values[i]`.
    pub fn has_result(&self, result: usize, values: &[BigInt]) -> bool {
        self.evaluate(values).as_ref() == Some(&values[result])
    }

    fn evaluate(&self, values: &[BigInt]) -> Option<BigInt> {
        let [left, right] = self.operands.each_ref().map(|sum| Some(sum.evaluate(values)));
        match self.operator.solve(&[left, right, None]) {
            Ok(ArithmeticSolution::One { value, .. }) => Some(value),
            _ => None,
        }
    }
}

/// The conditions that a path has decided, by their index in [`Expressions::conditions`].
pub type PathCondition = IndexMap<usize, bool, FxBuildHasher>;

/// Whether something holds for the integers that satisfy a path condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    False,
    /// It depends on a literal that cannot be evaluated symbolically.
    Opaque,
    /// It depends on the condition with this index, and possibly on others.
    Undecided(usize),
    True,
}

impl Truth {
    pub fn and(self, other: Truth) -> Truth {
        match (self, other) {
            (Truth::False, _) | (_, Truth::False) => Truth::False,
            (Truth::Undecided(_), _) | (_, Truth::True) => self,
            _ => other,
        }
    }

    pub fn or(self, other: Truth) -> Truth {
        !(!self).and(!other)
    }
}

impl std::ops::Not for Truth {
    type Output = Truth;

    fn not(self) -> Truth {
        match self {
            Truth::False => Truth::True,
            Truth::True => Truth::False,
            _ => self,
        }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Truth {
        if holds { Truth::True } else { Truth::False }
    }
}

/// An interner of sums, which continues the value ids of a universe. [`ValueId::ANY`] is opaque.
///
/// The variables of a sum are the unknowns, and then the results of `operations`.
pub struct Expressions<'a> {
    pub universe: &'a Universe,
    pub unknown_count: usize,
    pub operations: IndexSet<Operation, FxBuildHasher>,
    pub conditions: IndexSet<Condition, FxBuildHasher>,
    sums: IndexSet<LinearSum, FxBuildHasher>,
}

impl<'a> Expressions<'a> {
    /// An interner for a fact set that has `values`.
    pub fn new(universe: &'a Universe, values: impl Iterator<Item = ValueId>) -> Self {
        let unknown_count = universe.count_unknowns(values);
        let (operations, conditions, sums) = Default::default();
        Expressions { universe, unknown_count, operations, conditions, sums }
    }

    /// Whether `value` has a variable, or is opaque.
    pub fn is_symbolic(&self, value: ValueId) -> bool {
        let has_variable = |sum: &LinearSum| !sum.terms.is_empty();
        value == ValueId::ANY
            || self.universe.as_unknown(value).is_some()
            || self.get_computed(value).is_some_and(has_variable)
    }

    /// Whether `value` differs from every other value for which this is true.
    pub fn is_rigid(&self, value: ValueId) -> bool {
        value != ValueId::ANY
            && self.get_computed(value).is_none()
            && !self.universe.may_equal_unknown(value)
    }

    pub fn test_equality(&mut self, left: ValueId, right: ValueId, path: &PathCondition) -> Truth {
        if left == ValueId::ANY || right == ValueId::ANY {
            Truth::Opaque
        } else if left == right
            || !(self.is_symbolic(left) || self.is_symbolic(right))
            || (self.is_rigid(left) && self.is_rigid(right))
        {
            (left == right).into()
        } else {
            self.test_difference([left.min(right), left.max(right)], None, path)
        }
    }

    /// Whether `operands` are integers in the order `comparison`, or equal ones if it is `None`.
    pub fn test_difference(
        &mut self,
        operands: [ValueId; 2],
        comparison: Option<Comparison>,
        path: &PathCondition,
    ) -> Truth {
        let [Some(left), Some(right)] = operands.map(|value| self.to_sum(value)) else {
            return if operands.contains(&ValueId::ANY) { Truth::Opaque } else { Truth::False };
        };
        let mut sum = left.add_multiple(-1, &right);
        sum.constant += u8::from(comparison == Some(Comparison::Less));
        let is_equation = comparison.is_none();
        if sum.terms.is_empty() {
            let order = sum.constant.cmp(&BigInt::ZERO);
            return (if is_equation { order.is_eq() } else { order.is_le() }).into();
        }
        let index = self.conditions.insert_full(Condition { sum, is_equation }).0;
        path.get(&index).map_or(Truth::Undecided(index), |holds| (*holds).into())
    }

    /// The result of an operation, and whether it has one.
    pub fn apply_operator(
        &mut self,
        operator: Operator,
        operands: [ValueId; 2],
        path: &PathCondition,
    ) -> (ValueId, Truth) {
        let [Some(left), Some(right)] = operands.map(|value| self.to_sum(value)) else {
            let is_opaque = operands.contains(&ValueId::ANY);
            return (ValueId::ANY, if is_opaque { Truth::Opaque } else { Truth::False });
        };
        let zero = self.intern_sum(LinearSum::default());
        let is_defined = match operator.is_division() {
            true => !self.test_equality(operands[1], zero, path),
            false => Truth::True,
        };
        let result = self.combine_sums(operator, left, right);
        (self.intern_sum(result), is_defined)
    }

    fn combine_sums(&mut self, operator: Operator, left: LinearSum, right: LinearSum) -> LinearSum {
        let zero = LinearSum::default();
        match (operator, left.terms.is_empty(), right.terms.is_empty()) {
            (Operator::Add, ..) => left.add_multiple(1, &right),
            (Operator::Subtract, ..) => left.add_multiple(-1, &right),
            (Operator::Multiply, true, _) => zero.add_multiple(left.constant, &right),
            (Operator::Multiply, _, true) => zero.add_multiple(right.constant, &left),
            (Operator::Remainder, ..) => {
                let quotient = self.combine_sums(Operator::Divide, left.clone(), right.clone());
                left.add_multiple(-1, &self.combine_sums(Operator::Multiply, right, quotient))
            }
            (Operator::Divide, true, true) => {
                let quotient = Operation { operator, operands: [left, right] }.evaluate(&[]);
                quotient.map_or(zero, LinearSum::from_constant)
            }
            _ => {
                let index =
                    self.operations.insert_full(Operation { operator, operands: [left, right] }).0;
                LinearSum::from_variable(self.unknown_count + index)
            }
        }
    }

    fn get_computed(&self, value: ValueId) -> Option<&LinearSum> {
        self.sums.get_index(value.index().checked_sub(self.universe.constants.len())?)
    }

    /// `None` if `value` is opaque, or is not an integer.
    fn to_sum(&self, value: ValueId) -> Option<LinearSum> {
        let unknown = self.universe.as_unknown(value).map(LinearSum::from_variable);
        let constant = || self.universe.as_integer(value).map(LinearSum::from_constant);
        unknown.or_else(constant).or_else(|| self.get_computed(value).cloned())
    }

    fn intern_sum(&mut self, sum: LinearSum) -> ValueId {
        let mut coefficients = sum.terms.iter().map(|term| &term.1).chain(Some(&sum.constant));
        if coefficients.any(|coefficient| coefficient.bits() > MAX_COEFFICIENT_BITS) {
            return ValueId::ANY;
        }
        let existing = match sum.terms.as_slice() {
            [] => i64::try_from(&sum.constant).ok().and_then(|n| self.universe.find_integer(n)),
            &[(index, _)]
                if index < self.unknown_count && sum == LinearSum::from_variable(index) =>
            {
                self.universe.integer_sort.map(|sort| ValueId::from_skolem(sort, index))
            }
            _ => None,
        };
        let first_id = self.universe.constants.len();
        existing.unwrap_or_else(|| ValueId((first_id + self.sums.insert_full(sum).0) as u32))
    }
}
