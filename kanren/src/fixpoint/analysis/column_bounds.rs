//! Bounds on the integers in each column: interval analysis, with widening and one narrowing pass
//! (Cousot and Cousot 1977).

use rustc_hash::FxHashMap;

use super::Strata;
use crate::constraint::{Comparison, Constraint, Operator};
use crate::fixpoint::rule::{Literal, Rule};
use crate::ir::RelationId;
use crate::program::Program;
use crate::search::{INFINITY, Interval};
use crate::term::{Term, Var};

/// A relation whose bounds change more often than this has them widened.
const MAX_EXACT_CHANGES: u32 = 4;
/// The number of passes over the body of a rule.
const PROPAGATION_PASSES: usize = 4;

/// For each column, the bounds of its values, or `None` if one may not be an integer.
type RowBounds = Vec<Option<Interval>>;

#[derive(Default)]
pub(crate) struct ColumnBounds(FxHashMap<RelationId, RowBounds>);

impl ColumnBounds {
    /// Analyzes the declared relations of `strata` in the normalized `program`.
    pub fn new(program: &Program, strata: &Strata) -> ColumnBounds {
        let mut bounds = ColumnBounds::default();
        for component in
            strata.components.iter().filter(|ids| program[ids[0]].declaration().is_some())
        {
            let facts: Vec<RowBounds> =
                component.iter().map(|&id| compute_fact_bounds(program, id)).collect();
            bounds.0.extend(component.iter().copied().zip(facts.clone()));
            let (mut change_counts, mut has_changed) = (vec![0; component.len()], true);
            while std::mem::take(&mut has_changed) {
                for (&id, change_count) in component.iter().zip(&mut change_counts) {
                    let old = &bounds.0[&id];
                    let mut new = bounds.apply_rules(program, id, old.clone());
                    if new != *old {
                        (has_changed, *change_count) = (true, *change_count + 1);
                        if *change_count > MAX_EXACT_CHANGES {
                            new.iter_mut()
                                .zip(old)
                                .for_each(|(new, old)| *new = new.zip(*old).map(widen));
                        }
                        bounds.0.insert(id, new);
                    }
                }
            }
            for (&id, facts) in component.iter().zip(facts) {
                bounds.0.insert(id, bounds.apply_rules(program, id, facts));
            }
        }
        bounds
    }

    pub fn get(&self, id: RelationId) -> &[Option<Interval>] {
        &self.0[&id]
    }

    /// `row_bounds`, extended to the rows that the rules of `id` can derive.
    fn apply_rules(
        &self,
        program: &Program,
        id: RelationId,
        mut row_bounds: RowBounds,
    ) -> RowBounds {
        for rule in Rule::from_relation(program, id) {
            let mut variables = VariableBounds::default();
            let mut literals = std::iter::repeat_n(&rule.body, PROPAGATION_PASSES).flatten();
            if literals.all(|&literal| variables.propagate(self, literal).is_some()) {
                variables.extend_row(&mut row_bounds, rule.head);
            }
        }
        row_bounds
    }
}

fn compute_fact_bounds(program: &Program, id: RelationId) -> RowBounds {
    let relation = &program[id];
    if relation.is_input() {
        return relation
            .columns()
            .iter()
            .map(|column| column.is_number().then_some(Interval::UNBOUNDED))
            .collect();
    }
    let (mut row_bounds, variables) =
        (vec![Some(Interval::EMPTY); relation.arity], VariableBounds::default());
    for fact in relation.clauses.iter().filter(|clause| clause.body.is_empty()) {
        variables.extend_row(&mut row_bounds, &fact.head);
    }
    row_bounds
}

fn widen((new, old): (Interval, Interval)) -> Interval {
    let min = if new.min < old.min { -INFINITY } else { new.min };
    let max = if new.max > old.max { INFINITY } else { new.max };
    if old.is_empty() { new } else { Interval::new(min, max) }
}

fn add_intervals(left: Interval, right: Interval) -> Interval {
    let add = |left: i128, right: i128, infinite| {
        if left == infinite || right == infinite { infinite } else { left + right }
    };
    Interval::new(add(left.min, right.min, -INFINITY), add(left.max, right.max, INFINITY))
}

/// The variables of a rule that are known to be integers.
#[derive(Default)]
struct VariableBounds(FxHashMap<Var, Interval>);

impl VariableBounds {
    fn get(&self, term: &Term) -> Option<Interval> {
        match term.as_integer() {
            Some(value) => Some(Interval::new(value.into(), value.into())),
            _ => self.0.get(&term.as_var()?).copied(),
        }
    }

    fn extend_row(&self, row_bounds: &mut RowBounds, head: &[Term]) {
        for (bounds, term) in row_bounds.iter_mut().zip(head) {
            *bounds = bounds.zip(self.get(term)).map(|(old, new)| old.hull(new));
        }
    }

    /// Restricts `term` to `interval`, and returns its bounds unless they are empty.
    fn narrow(&mut self, term: &Term, interval: Interval) -> Option<Interval> {
        let bounds = self.get(term).unwrap_or(Interval::UNBOUNDED).intersect(interval);
        let bounds = (!bounds.is_empty()).then(|| bounds.round_outward())?;
        self.0.extend(term.as_var().map(|var| (var, bounds)));
        Some(bounds)
    }

    /// Returns `None` if `literal` cannot hold.
    fn propagate(&mut self, columns: &ColumnBounds, literal: Literal) -> Option<()> {
        match literal {
            Literal::Positive(call) => {
                for (term, bounds) in call.arguments.iter().zip(columns.get(call.relation)) {
                    if let Some(bounds) = *bounds {
                        self.narrow(term, bounds)?;
                    }
                }
            }
            Literal::Constraint(Constraint::Compare(comparison), [lesser, greater]) => {
                let gap = Interval::at_least((comparison == Comparison::Less).into());
                let bounds = self.narrow(lesser, Interval::UNBOUNDED)?;
                let bounds = self.narrow(greater, add_intervals(bounds, gap))?;
                self.narrow(lesser, add_intervals(bounds, gap.negate()))?;
            }
            Literal::Arithmetic(Operator::Add, [left, right, sum], _)
            | Literal::Arithmetic(Operator::Subtract, [sum, right, left], _) => {
                let operands = [
                    self.narrow(left, Interval::UNBOUNDED)?,
                    self.narrow(right, Interval::UNBOUNDED)?,
                ];
                let total = self.narrow(sum, add_intervals(operands[0], operands[1]))?;
                self.narrow(left, add_intervals(total, operands[1].negate()))?;
                self.narrow(right, add_intervals(total, operands[0].negate()))?;
            }
            Literal::Arithmetic(operator, [left, right, result], _) => {
                let [left, right] = [
                    self.narrow(left, Interval::UNBOUNDED)?,
                    self.narrow(right, Interval::UNBOUNDED)?,
                ];
                let bounds = match operator {
                    Operator::Multiply => left.multiply(right),
                    Operator::Remainder => right.hull(Interval::new(0, 0)),
                    _ if left.min >= 0 && right.min >= 0 => left.hull(Interval::new(0, 0)),
                    _ => Interval::UNBOUNDED,
                };
                self.narrow(result, bounds)?;
            }
            _ => {}
        }
        Some(())
    }
}
