//! Decides whether the constraints and delayed goals of the running branch have a solution.
//!
//! Other constraints always have one: a variable that is not an integer can take a new atom, which
//! satisfies every disequality, `absento` and negation that is still open on it.

use super::report::RemainingGoals;
use super::witness::{Witness, WitnessSearch};
use super::{Machine, SearchContext};
use crate::error::Diagnostic;
use crate::limits::{Cutoff, WorkMeter};
use crate::search::code::{CompiledQuery, DelayedGoal, LabelingNeed};
use crate::search::heap::{Component, Interval, TrailMark};
use crate::store::Word;

/// The work, about half a second, after which a component that is not linear stays undecided.
const MAX_WITNESS_WORK: u64 = 200_000_000;
/// The search for its other solutions, which shows whether a variable has only one value.
const MAX_UNIQUENESS_WORK: u64 = MAX_WITNESS_WORK / 2;

/// Whether constraints have a solution. That of a conjunction is the minimum.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Satisfiability {
    Unsatisfiable,
    Undecided,
    Satisfiable,
}

/// What a decision is for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// It also binds each variable that has only one value, and looks for an overflow.
    Answer,
    Commit,
    /// Only a proof of failure matters, and it must be found before this total of work.
    Pruning(u64),
}

/// The state of the constraints before the nested search of a test.
#[derive(Clone, Copy)]
pub(crate) struct TestStart {
    registration_count: u64,
    /// Whether the test can bind no constrained variable, so that only its own goals matter.
    is_isolated: bool,
}

/// What is known of the constraints of a finished branch.
struct Verdict {
    satisfiability: Satisfiability,
    /// The records of the goals that are still delayed, newest first.
    delayed: Vec<Word>,
    /// The oldest goal that has an overflow.
    overflowed: Option<Word>,
    /// The error for that goal, or for constraints whose solutions do not fit in 64 bits.
    overflow: Option<Diagnostic>,
}

/// The fate of a finished branch.
pub(crate) enum AnswerStatus {
    Satisfiable(RemainingGoals),
    /// It has no solution, or is undecided.
    Rejected,
    /// It has solutions only with integers that do not fit in 64 bits.
    Overflow(Box<Diagnostic>),
}

impl Machine {
    /// Decides the constraints of the finished branch, and binds the variables that they determine.
    /// That makes the answer independent of how far propagation went.
    pub fn decide_answer(&mut self, context: &mut SearchContext) -> Result<AnswerStatus, Cutoff> {
        let Verdict { satisfiability, delayed: records, overflow, .. } =
            self.decide_finished(context)?;
        let status = match (satisfiability, overflow) {
            (Satisfiability::Satisfiable, None) => {
                return Ok(AnswerStatus::Satisfiable(RemainingGoals { records, is_decided: true }));
            }
            (Satisfiability::Unsatisfiable, _) | (_, None) => AnswerStatus::Rejected,
            (_, Some(overflow)) => AnswerStatus::Overflow(overflow.into()),
        };
        self.decisions.has_undecided |= satisfiability == Satisfiability::Undecided;
        self.report_failure(context);
        Ok(status)
    }

    /// As [`Machine::decide_answer`], for an answer to a table. It returns `None` only if there is no
    /// solution, since the caller's goals may yet decide the constraints or rule out an overflow.
    #[inline]
    pub fn decide_table_answer(
        &mut self,
        context: &mut SearchContext,
    ) -> Result<Option<RemainingGoals>, Cutoff> {
        let Verdict { satisfiability, delayed: mut records, overflowed, overflow } =
            self.decide_finished(context)?;
        let is_decided = satisfiability == Satisfiability::Satisfiable && overflow.is_none();
        records.extend(overflowed);
        Ok((satisfiability != Satisfiability::Unsatisfiable)
            .then_some(RemainingGoals { records, is_decided }))
    }

    #[inline]
    fn decide_finished(&mut self, context: &mut SearchContext) -> Result<Verdict, Cutoff> {
        let verdict = self.inspect_goals(context);
        if verdict.delayed.is_empty() {
            return Ok(verdict);
        }
        let (satisfiability, range_error) =
            self.decide(context, &verdict.delayed, Purpose::Answer)?;
        if satisfiability == Satisfiability::Unsatisfiable {
            self.decisions.schedule_check(true, self.heap.work, 0);
        }
        let verdict = self.inspect_goals(context);
        Ok(Verdict { satisfiability, overflow: verdict.overflow.or(range_error), ..verdict })
    }

    /// The verdict if the delayed goals are satisfiable.
    #[inline]
    fn inspect_goals(&self, context: &SearchContext) -> Verdict {
        let (mut delayed, mut overflowed, mut overflow) = (Vec::new(), None, None);
        for record in self.iter_registered_goals() {
            if self.is_delayed(record) {
                delayed.push(record);
            } else if let Some(error) = self.find_overflow(context, record) {
                (overflowed, overflow) = (Some(record), Some(error));
            }
        }
        Verdict { satisfiability: Satisfiability::Satisfiable, delayed, overflowed, overflow }
    }

    /// Keeps the head that has matched since `mark` if its constraints have a solution, and
    /// otherwise undoes it.
    #[inline(never)]
    pub(super) fn commit_to_head(
        &mut self,
        context: &mut SearchContext,
        mark: TrailMark,
    ) -> Satisfiability {
        let roots = if self.has_registered_goals() { self.list_changes(mark) } else { Vec::new() };
        let satisfiability = self.decide_commit(context, &roots);
        match satisfiability {
            Satisfiability::Satisfiable => self.heap.release_mark(mark),
            _ => self.heap.undo_to_mark(mark),
        }
        satisfiability
    }

    /// Decides the constraints that the finished test may have changed since `start`.
    pub fn decide_test(&mut self, context: &mut SearchContext, start: TestStart) -> Satisfiability {
        let is_new = |record| self.is_registered_since(record, start.registration_count);
        let is_function = |record| {
            matches!(
                context.code.delayed_goals[self.read_delayed_goal(record).0 as usize],
                DelayedGoal::Function(..)
            )
        };
        let goals =
            self.iter_registered_goals().take_while(|&record| !start.is_isolated || is_new(record));
        // The goals after the choice may yet give an earlier function its arguments.
        let roots: Vec<Word> = goals
            .filter(|&record| self.is_delayed(record) && (is_new(record) || !is_function(record)))
            .collect();
        self.decide_commit(context, &roots)
    }

    fn decide_commit(&mut self, context: &mut SearchContext, roots: &[Word]) -> Satisfiability {
        let satisfiability = match self.decide(context, roots, Purpose::Commit) {
            Ok((satisfiability, _)) => satisfiability,
            Err(cutoff) => {
                self.raise_error(cutoff.into());
                Satisfiability::Undecided
            }
        };
        self.decisions.has_undecided |= satisfiability == Satisfiability::Undecided;
        satisfiability
    }

    /// The current call must be a committed choice, whose test is about to be searched.
    pub fn get_test_start(&mut self, code: &CompiledQuery) -> TestStart {
        let is_isolated = match &code.get_callee(self.continuation.site).labeling_need {
            LabelingNeed::Always(registers) if self.has_registered_goals() => {
                let (nodes, is_complete) =
                    self.heap.find_nearby_nodes(&self.read_registers(registers.iter().copied()));
                let is_constrained =
                    |&node: &Word| node.is_var() && self.heap.read_variable(node) != Word::UNBOUND;
                is_complete && !nodes.iter().any(is_constrained)
            }
            _ => true,
        };
        TestStart { registration_count: self.decisions.registration_count, is_isolated }
    }

    /// Whether a check is due, and proves that the running branch has no solution.
    ///
    /// Propagation can miss a contradiction, under which a search might then never end.
    #[inline]
    pub fn is_refuted(&mut self, context: &mut SearchContext) -> Result<bool, Cutoff> {
        let start_work = self.heap.work;
        let Some(max_work) = self.decisions.get_check_budget(start_work) else { return Ok(false) };
        // A call that is taking a table's answers owns their evaluation, which failing would lose.
        // A paused call owns the top of the heap.
        if self.untried != 0
            && (context.code.get_callee(self.continuation.site).is_tabled()
                || self.is_call_paused())
        {
            return Ok(false);
        }
        let purpose = Purpose::Pruning(start_work + max_work);
        let (satisfiability, _) = self.decide(context, &self.list_delayed_goals(), purpose)?;
        let is_refuted = satisfiability == Satisfiability::Unsatisfiable;
        self.decisions.schedule_check(is_refuted, self.heap.work, self.heap.work - start_work);
        if is_refuted {
            self.report_failure(context);
        }
        Ok(is_refuted)
    }

    /// Decides the components that `roots` reach. Also returns an error for one whose solutions are
    /// all outside the 64-bit range.
    fn decide(
        &mut self,
        context: &mut SearchContext,
        roots: &[Word],
        purpose: Purpose,
    ) -> Result<(Satisfiability, Option<Diagnostic>), Cutoff> {
        let (mut result, mut range_error) = (Satisfiability::Satisfiable, None);
        if roots.is_empty() {
            return Ok((result, None));
        }
        let meter = WorkMeter::new(context.limits, self.get_memory_usage());
        let mut components = self.heap.find_components(roots);
        components.sort_by_key(|component| component.variables.len());
        for component in &components {
            let (satisfiability, is_in_range) =
                self.decide_component(context, &meter, component, purpose)?;
            if let Some(&record) = component.goals.first().filter(|_| !is_in_range)
                && let DelayedGoal::Integer(_, spans) =
                    &context.code.delayed_goals[self.read_delayed_goal(record).0 as usize]
            {
                let error = Diagnostic::new("no solution of this constraint fits in 64 bits");
                range_error = Some(Diagnostic { span: spans.last().cloned(), ..error });
            }
            result = result.min(if is_in_range || range_error.is_some() {
                satisfiability
            } else {
                Satisfiability::Undecided
            });
            if result == Satisfiability::Unsatisfiable {
                break;
            }
        }
        Ok((result, range_error))
    }

    fn decide_component(
        &mut self,
        context: &mut SearchContext,
        meter: &WorkMeter,
        component: &Component,
        purpose: Purpose,
    ) -> Result<(Satisfiability, bool), Cutoff> {
        let mut opaque_variables = Vec::new();
        for &record in
            component.goals.iter().filter(|&&record| self.is_delayed(record)).collect::<Vec<_>>()
        {
            let (id, &[inputs, ..]) = self.read_delayed_goal(record) else { continue };
            let goal = &context.code.delayed_goals[id as usize];
            if let DelayedGoal::Not(..) | DelayedGoal::Function(..) = goal {
                let mut variables = Vec::new();
                self.heap.find_variable(inputs, |variable| {
                    variables.push(variable);
                    false
                });
                let is_integer =
                    |&variable: &Word| self.heap.has_domain(self.heap.read_variable(variable));
                // A function is called on trial values only if they are integers and the result is needed.
                let may_call =
                    !matches!(purpose, Purpose::Pruning(_)) && variables.iter().all(is_integer);
                if matches!(goal, DelayedGoal::Function(..)) && !may_call {
                    return Ok((Satisfiability::Undecided, true));
                }
                opaque_variables.extend(variables.into_iter().filter(is_integer));
            }
        }
        let variables = &component.variables[..];
        let is_linear =
            opaque_variables.is_empty() && self.heap.list_nonlinear_variables(variables).is_empty();
        let get_end_work = |work: u64, max_work| match purpose {
            Purpose::Pruning(end_work) => end_work,
            _ if is_linear => u64::MAX,
            _ => work + max_work,
        };
        let end_work = get_end_work(self.heap.work, MAX_WITNESS_WORK);
        let mut search = WitnessSearch {
            machine: self,
            context,
            meter,
            variables,
            opaque_variables,
            end_work,
            previous: Vec::new(),
        };
        let mut witness = search.find_witness(&[])?;
        let is_wide = |value: &Word| value.as_wide_integer().is_some();
        if purpose == Purpose::Answer
            && matches!(&witness, Witness::Found(values) if values.iter().any(is_wide))
        {
            let restrictions: Vec<_> =
                variables.iter().map(|&variable| (variable, Interval::TERM)).collect();
            witness = search.find_witness(&restrictions)?;
            if let Witness::None = witness {
                return Ok((Satisfiability::Satisfiable, false));
            }
        }
        let satisfiability = match witness {
            Witness::None => Satisfiability::Unsatisfiable,
            Witness::Found(values) => {
                if purpose == Purpose::Answer {
                    search.end_work = get_end_work(search.machine.heap.work, MAX_UNIQUENESS_WORK);
                    search.bind_unique_values(values)?;
                }
                Satisfiability::Satisfiable
            }
            Witness::Unknown => Satisfiability::Undecided,
        };
        Ok((satisfiability, true))
    }
}

impl WitnessSearch<'_, '_, '_> {
    /// Binds each variable that has its value in `solution` in every solution: the backbone.
    fn bind_unique_values(&mut self, solution: Vec<Word>) -> Result<(), Cutoff> {
        let mut may_be_unique = vec![true; solution.len()];
        self.previous = solution;
        'variables: for (index, &variable) in self.variables.iter().enumerate() {
            if !may_be_unique[index] || !self.machine.heap.deref(variable).is_var() {
                continue;
            }
            let value = self.machine.heap.get_bounds(self.context.atoms, self.previous[index]);
            for others in [Interval::at_least(value.max + 1), Interval::at_most(value.min - 1)] {
                match self.find_witness(&[(variable, others)])? {
                    Witness::None => {}
                    Witness::Unknown => return Ok(()),
                    Witness::Found(values) => {
                        let pairs = values.iter().zip(&self.previous);
                        may_be_unique
                            .iter_mut()
                            .zip(pairs)
                            .for_each(|(flag, (new, old))| *flag &= new == old);
                        continue 'variables;
                    }
                }
            }
            let is_consistent = self.restrict(variable, value);
            debug_assert!(is_consistent, "the value is part of a solution");
        }
        Ok(())
    }
}
