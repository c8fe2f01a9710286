//! Semi-naive evaluation in Kleene's three-valued logic, over symbolic integers.

use std::ops::Range;

use indexmap::IndexMap;
use itertools::Either;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::expression::{Expressions, PathCondition, Truth};
use super::plan::{OrderedLiteral, OrderedRule, SymbolicPlan, SymbolicStratum};
use crate::backward::theory::{
    AbductiveTheory, Arg, GroundFact, IntegerLiteral, Subgoal, Tuple, ValueId, ValueRow,
};
use crate::constraint::Operator;
use crate::ir::RelationId;
use crate::limits::{Cutoff, Limits, WorkMeter};

/// The estimated bytes of a row with its index entries and its sum.
const BYTES_PER_ROW: usize = 256;

/// The estimated time of one attempted match.
const NANOSECONDS_PER_MATCH: u64 = 300;

/// The rows that may hold, for the integers that satisfy one path condition.
pub struct SymbolicModel {
    /// Indexed by relation.
    tables: Vec<SymbolicTable>,
    /// Set if a recursion was stopped, so that the tables are incomplete. It is the condition on
    /// which the recursion depends, or [`Truth::Opaque`] if it seems to continue regardless.
    pub truncation: Option<Truth>,
    /// Whether the goal has a row. If the model is truncated, it equals `truncation`.
    pub goal: Truth,
    /// The estimated time that the evaluation took.
    pub nanoseconds: u64,
}

#[derive(Default)]
struct SymbolicTable {
    rows: IndexMap<ValueRow, Truth, FxBuildHasher>,
    /// The index of a row, each time that it was added or became more certain.
    changes: Vec<usize>,
    /// The rows that have a value in a column. Symbolic values are under [`ValueId::ANY`].
    index: FxHashMap<(usize, ValueId), Vec<usize>>,
}

/// A value for each bound variable of a rule, and whether the literals so far hold.
#[derive(Clone)]
struct PartialMatch {
    bindings: SmallVec<Option<ValueId>, 8>,
    truth: Truth,
}

impl PartialMatch {
    fn resolve(&self, arg: Arg) -> Option<ValueId> {
        match arg {
            Arg::Variable(variable) => self.bindings[variable],
            Arg::Value(value) => Some(value),
        }
    }

    /// Only an opaque literal can leave `arg` unbound.
    fn get_value(&self, arg: Arg) -> ValueId {
        self.resolve(arg).unwrap_or(ValueId::ANY)
    }

    fn require(mut self, truth: Truth) -> Option<PartialMatch> {
        self.truth = self.truth.and(truth);
        (self.truth != Truth::False).then_some(self)
    }
}

impl SymbolicModel {
    /// Evaluates the rules on the loaded facts and `facts`.
    pub fn new<'f>(
        (theory, plan): (&AbductiveTheory, &SymbolicPlan),
        facts: impl IntoIterator<Item = &'f GroundFact>,
        expressions: &mut Expressions,
        path: &PathCondition,
        limits: &Limits,
    ) -> Result<SymbolicModel, Cutoff> {
        let tables = theory.program.ids().map(|_| SymbolicTable::default()).collect();
        let meter = WorkMeter::new(limits, 0);
        let mut evaluator = SymbolicEvaluator { tables, expressions, path, meter, match_count: 0 };
        let loaded =
            theory.loaded.iter().flat_map(|(id, table)| std::iter::repeat(*id).zip(&table.rows));
        let mut fact_count = 0;
        for (relation, row) in
            loaded.chain(facts.into_iter().map(|fact| (fact.relation, &fact.args)))
        {
            evaluator.insert_row(relation, row.clone(), Truth::True)?;
            fact_count += 1;
        }
        let mut truncation = None;
        for stratum in &plan.strata {
            if truncation.is_none() {
                truncation = evaluator.evaluate_stratum(stratum, fact_count)?;
            }
        }
        let goal_rows = evaluator.tables[theory.goal.index()].rows.values().copied();
        let goal = truncation.unwrap_or_else(|| goal_rows.fold(Truth::False, Truth::or));
        let nanoseconds = (evaluator.match_count + fact_count as u64) * NANOSECONDS_PER_MATCH;
        Ok(SymbolicModel { tables: evaluator.tables, truncation, goal, nanoseconds })
    }

    pub fn iter_rows(&self, relation: RelationId) -> impl Iterator<Item = (&ValueRow, &Truth)> {
        self.tables[relation.index()].rows.iter()
    }
}

struct SymbolicEvaluator<'a, 'b> {
    tables: Vec<SymbolicTable>,
    expressions: &'a mut Expressions<'b>,
    path: &'a PathCondition,
    meter: WorkMeter<'a>,
    match_count: u64,
}

impl SymbolicEvaluator<'_, '_> {
    /// Returns the [truncation](SymbolicModel::truncation), if any.
    fn evaluate_stratum(
        &mut self,
        stratum: &SymbolicStratum,
        fact_count: usize,
    ) -> Result<Option<Truth>, Cutoff> {
        stratum.exit_rules.iter().try_for_each(|rule| self.apply_rule(rule, None))?;
        // Stopping early at an undecided row costs only a fork, but otherwise it loses the path.
        let max_undecided_count = 256 + 16 * fact_count;
        let mut remaining_undecided_rounds = 2 + fact_count;
        let max_symbolic_count = 1024 + 4 * fact_count * fact_count.min(256);
        let (mut undecided_count, mut symbolic_count, mut dependency) = (0, 0, Truth::Opaque);
        let mut deltas: FxHashMap<_, _> = stratum.relations.iter().map(|id| (*id, 0..0)).collect();
        while !stratum.delta_rules.is_empty() {
            let previous_undecided_count = undecided_count;
            for id in &stratum.relations {
                let (table, delta) = (&self.tables[id.index()], deltas.entry(*id).or_default());
                *delta = delta.end..table.changes.len();
                for (row, truth) in table.iter_changes(delta.clone()) {
                    dependency = dependency.and(*truth);
                    if let Truth::Undecided(_) = truth {
                        undecided_count += 1;
                    } else if row.iter().any(|value| self.expressions.is_symbolic(*value))
                        || *truth == Truth::Opaque
                    {
                        symbolic_count += 1;
                    }
                }
            }
            remaining_undecided_rounds -= usize::from(undecided_count > previous_undecided_count);
            if deltas.values().all(Range::is_empty) {
                break;
            } else if remaining_undecided_rounds == 0
                || undecided_count > max_undecided_count
                || symbolic_count > max_symbolic_count
            {
                return Ok(Some(dependency));
            }
            stratum.delta_rules.iter().try_for_each(|rule| self.apply_rule(rule, Some(&deltas)))?;
        }
        Ok(None)
    }

    /// With `deltas`, the first literal reads only that range of its relation's changes.
    fn apply_rule(
        &mut self,
        rule: &OrderedRule,
        deltas: Option<&FxHashMap<RelationId, Range<usize>>>,
    ) -> Result<(), Cutoff> {
        let truth = if rule.is_opaque { Truth::Opaque } else { Truth::True };
        let bindings = std::iter::repeat_n(None, rule.variable_count).collect();
        // Each match, with the number of literals that it covers.
        let mut stack = vec![(0, PartialMatch { bindings, truth })];
        let mut derived = Vec::new();
        while let Some((length, current)) = stack.pop() {
            self.match_count += 1;
            self.meter.charge_work(NANOSECONDS_PER_MATCH as usize / 4)?;
            let next = match rule.body.get(length) {
                None => {
                    let row = rule.head.map(|arg| current.get_value(arg)).args;
                    self.insert_row(rule.head.relation, row, current.truth)?;
                    None
                }
                Some(OrderedLiteral::Integer(literal)) => {
                    self.run_integer_literal(literal, current)
                }
                Some(OrderedLiteral::Subgoal(Subgoal::Disequality(sides))) => {
                    let [left, right] = sides.map(|arg| current.get_value(arg));
                    current.require(!self.expressions.test_equality(left, right, self.path))
                }
                Some(OrderedLiteral::Subgoal(Subgoal::Negated(tuple))) => {
                    let ground = tuple.map(|arg| Arg::Value(current.get_value(arg)));
                    let start = PartialMatch { truth: Truth::True, ..current.clone() };
                    self.match_rows(&ground, &start, None, &mut derived)?;
                    let truths = derived.drain(..).map(|found| found.truth);
                    current.require(!truths.fold(Truth::False, Truth::or))
                }
                Some(OrderedLiteral::Subgoal(
                    Subgoal::Abducible(tuple) | Subgoal::Derived(tuple),
                )) => {
                    let delta =
                        deltas.filter(|_| length == 0).map(|all| all[&tuple.relation].clone());
                    self.match_rows(tuple, &current, delta, &mut derived)?;
                    None
                }
            };
            stack.extend(derived.drain(..).rev().chain(next).map(|next| (length + 1, next)));
        }
        Ok(())
    }

    /// Appends to `matches` each extension of `current` by a row that may match `tuple`.
    fn match_rows(
        &mut self,
        tuple: &Tuple<Arg>,
        current: &PartialMatch,
        delta: Option<Range<usize>>,
        matches: &mut Vec<PartialMatch>,
    ) -> Result<(), Cutoff> {
        let table = &self.tables[tuple.relation.index()];
        let key = tuple.args.iter().enumerate().find_map(|(column, arg)| {
            let value = current.resolve(*arg)?;
            (!self.expressions.is_symbolic(value)).then_some((column, value))
        });
        let rows = match (delta, key) {
            (Some(delta), _) => Either::Left(Either::Left(table.iter_changes(delta))),
            (None, Some(key)) => Either::Left(Either::Right(table.iter_candidates(key))),
            (None, None) => Either::Right(table.rows.iter()),
        };
        for (row, truth) in rows {
            self.match_count += 1;
            self.meter.charge_work(NANOSECONDS_PER_MATCH as usize / 4)?;
            matches.extend(current.clone().require(*truth).and_then(|start| {
                tuple.args.iter().zip(row).try_fold(start, |extended, (arg, value)| {
                    unify_arg(extended, *arg, *value, self.expressions, self.path)
                })
            }));
        }
        Ok(())
    }

    fn run_integer_literal(
        &mut self,
        literal: &IntegerLiteral,
        mut current: PartialMatch,
    ) -> Option<PartialMatch> {
        let (operator, args) = match *literal {
            IntegerLiteral::Operation(operator, args) => (operator, args),
            IntegerLiteral::Comparison(comparison, args) => {
                let operands = args.map(|arg| current.get_value(arg));
                let truth = self.expressions.test_difference(operands, Some(comparison), self.path);
                return current.require(truth);
            }
        };
        // A free operand is computed by the inverse operation, and then checked like a bound one.
        let [left, right, result] = args;
        let inverse = match (operator, args.map(|arg| current.resolve(arg).is_some())) {
            (Operator::Add, [false, true, true]) => {
                Some((Operator::Subtract, [result, right, left]))
            }
            (Operator::Add, [true, false, true]) => {
                Some((Operator::Subtract, [result, left, right]))
            }
            (Operator::Subtract, [false, true, true]) => {
                Some((Operator::Add, [result, right, left]))
            }
            (Operator::Subtract, [true, false, true]) => Some((operator, [left, result, right])),
            (Operator::Multiply, [false, true, true]) => {
                Some((Operator::Divide, [result, right, left]))
            }
            (Operator::Multiply, [true, false, true]) => {
                Some((Operator::Divide, [result, left, right]))
            }
            _ => None,
        };
        for (operator, [left, right, result]) in inverse.into_iter().chain([(operator, args)]) {
            let operands = [left, right].map(|arg| current.get_value(arg));
            let (value, is_defined) =
                self.expressions.apply_operator(operator, operands, self.path);
            current = unify_arg(
                current.require(is_defined)?,
                result,
                value,
                self.expressions,
                self.path,
            )?;
        }
        Some(current)
    }

    fn insert_row(&mut self, id: RelationId, row: ValueRow, truth: Truth) -> Result<(), Cutoff> {
        let table = &mut self.tables[id.index()];
        let entry = table.rows.entry(row);
        let index = entry.index();
        if let indexmap::map::Entry::Vacant(vacant) = &entry {
            self.meter.charge_memory(BYTES_PER_ROW)?;
            for (column, &value) in vacant.key().iter().enumerate() {
                let key = if self.expressions.is_symbolic(value) { ValueId::ANY } else { value };
                table.index.entry((column, key)).or_default().push(index);
            }
        }
        let stored = entry.or_insert(Truth::False);
        if std::mem::replace(stored, stored.or(truth)) != *stored {
            table.changes.push(index);
        }
        Ok(())
    }
}

/// Binds `arg` to `value`, or requires that they are equal.
fn unify_arg(
    mut current: PartialMatch,
    arg: Arg,
    value: ValueId,
    expressions: &mut Expressions,
    path: &PathCondition,
) -> Option<PartialMatch> {
    let bound = current.resolve(arg);
    // Preferring an input's value to an equal computed one keeps a recursion's rows finite.
    if let Arg::Variable(variable) = arg
        && (bound.is_none() || expressions.is_rigid(value))
    {
        current.bindings[variable] = Some(value);
    }
    current
        .require(bound.map_or(Truth::True, |bound| expressions.test_equality(bound, value, path)))
}

impl SymbolicTable {
    fn iter_changes(&self, range: Range<usize>) -> impl Iterator<Item = (&ValueRow, &Truth)> {
        self.changes[range].iter().filter_map(|index| self.rows.get_index(*index))
    }

    /// The rows whose `column` may equal the concrete `value`.
    fn iter_candidates(
        &self,
        (column, value): (usize, ValueId),
    ) -> impl Iterator<Item = (&ValueRow, &Truth)> {
        let buckets = [value, ValueId::ANY].map(|key| self.index.get(&(column, key)));
        buckets.into_iter().flatten().flatten().filter_map(|index| self.rows.get_index(*index))
    }
}
