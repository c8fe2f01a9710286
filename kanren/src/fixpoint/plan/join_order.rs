//! The initial join order, which is greedy. It uses only which variables are bound, and no statistics.

use std::cmp::Reverse;
use std::collections::VecDeque;

use itertools::Itertools;

use super::catalog::Catalog;
use super::join::{Join, JoinStep, Slot};
use super::join_builder::{JoinBuilder, SlotState};
use super::lower::{LoweredLiteral, LoweredRule, Predicate};
use crate::constraint::Operator;
use crate::fixpoint::builtin::Builtin;
use crate::fixpoint::store::TableId;

/// The number of literals compared at a time, so that ordering a long body takes linear time.
const WINDOW_SIZE: usize = 64;

/// The cost of scheduling a literal next, cheapest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LiteralCost {
    Filter,
    /// It has at most one result.
    Probe,
    EdgeImage,
    /// A filter that needs a set to be expanded, or a value that a later scan uses.
    Prepare,
    /// A loop over the keys that agree with this many variables.
    Join(Reverse<usize>),
    /// A value that no scan uses. It comes late, so that rows about to fail do not pay for it.
    Compute,
    /// A loop over the keys whose sets contain one value.
    Membership,
    /// A loop restricted by constants, or by a set in the bitset column.
    Selection,
    Product,
    /// A loop that would expand a set of nodes, which a later position may leave whole.
    EdgeScan,
    Search,
}

impl LoweredRule {
    /// The join of this safe rule. The literal at `delta_index`, if any, runs first on the delta.
    pub fn build_join(&self, catalog: &Catalog, delta_index: Option<usize>) -> Join {
        let mut builder = JoinBuilder::new(self, catalog);
        let mut pending: VecDeque<usize> = (0..self.body.len()).collect();
        if let Some(index) = delta_index.and_then(|index| pending.remove(index)) {
            builder.schedule_step(JoinStep::Delta(index));
        }
        while !pending.is_empty() {
            let next = builder.find_cheapest(&pending).expect("a safe rule has a runnable literal");
            builder.schedule_step(JoinStep::Literal(pending[next]));
            pending.remove(next);
        }
        builder.finish()
    }
}

impl JoinBuilder<'_> {
    fn find_cheapest(&self, pending: &VecDeque<usize>) -> Option<usize> {
        let estimate = |(index, &literal)| Some((self.classify_literal(literal)?, index));
        let mut costs = pending.iter().enumerate().filter_map(estimate);
        let first = costs.next()?;
        let is_cheap_enough = first.0 <= LiteralCost::Probe && pending.len() > WINDOW_SIZE;
        Some(costs.take(if is_cheap_enough { 0 } else { WINDOW_SIZE }).fold(first, Ord::min).1)
    }

    /// `None` if the literal at `index` cannot run yet.
    pub fn classify_literal(&self, index: usize) -> Option<LiteralCost> {
        let literal = &self.rule.body[index];
        let slots = &literal.slots;
        let is_set = |slot: &Slot| matches!(self.states[*slot], SlotState::Set(_));
        let are_bound = |slots: &[Slot]| !slots.iter().any(|&slot| self.is_free(slot));
        let filter = |expands| if expands { LiteralCost::Prepare } else { LiteralCost::Filter };
        match &literal.predicate {
            Predicate::Positive(table) => Some(self.classify_scan(*table, literal)),
            Predicate::Negative(table) => {
                let mut key = self.catalog.get_shape(*table).iter_key(slots);
                are_bound(slots).then(|| filter(key.any(|slot| is_set(&slot))))
            }
            Predicate::Search(subquery) => {
                are_bound(&slots[..subquery.parameters.len()]).then_some(LiteralCost::Search)
            }
            Predicate::Builtin(_) if are_bound(slots) => Some(filter(slots.iter().any(is_set))),
            Predicate::Builtin(builtin) => {
                let mode: Vec<bool> = slots.iter().map(|&slot| !self.is_free(slot)).collect();
                let is_inverse = mode[mode.len() - 1];
                let feeds_scan = |&slot: &Slot| self.is_free(slot) && self.is_scanned[slot];
                builtin.can_run(&mode).then(|| match builtin {
                    Builtin::Equal => LiteralCost::Probe,
                    Builtin::Compound(_) if is_inverse => LiteralCost::Probe,
                    // Division by zero can have infinitely many solutions, so scans go first.
                    Builtin::Arithmetic(Operator::Multiply, _) if is_inverse => LiteralCost::Search,
                    _ if slots.iter().any(feeds_scan) => LiteralCost::Prepare,
                    _ => LiteralCost::Compute,
                })
            }
        }
    }

    fn classify_scan(&self, table: TableId, literal: &LoweredLiteral) -> LiteralCost {
        use SlotState::{Constant, Free, Scalar, Set};
        let (shape, slots) = (self.catalog.get_shape(table), &literal.slots);
        let states = || slots.iter().map(|&slot| self.states[slot]);
        let key = || shape.iter_key(slots).map(|slot| self.states[slot]);
        let join_count = key().filter(|state| matches!(state, Scalar | Set(_))).count();
        let joins_bitsets = slots.iter().all(|&slot| self.is_bitset[slot]);
        if let Some(edge) = self.find_image_edge(literal) {
            if self.is_free(edge.from) { LiteralCost::Product } else { LiteralCost::EdgeImage }
        } else if key().all(|state| matches!(state, Scalar | Constant)) {
            // A table query starts from one row, so a whole set would only be expanded again.
            let loads_set = states().contains(&Free) && !self.rule.parameters.is_empty();
            if loads_set { LiteralCost::Join(Reverse(0)) } else { LiteralCost::Probe }
        } else if !key().contains(&Scalar) && self.is_graph(table) && joins_bitsets {
            LiteralCost::EdgeScan
        } else if join_count > 0 {
            LiteralCost::Join(Reverse(join_count))
        } else if states().contains(&Scalar) {
            LiteralCost::Membership
        } else if states().any(|state| state != Free) {
            LiteralCost::Selection
        } else {
            LiteralCost::Product
        }
    }
}
