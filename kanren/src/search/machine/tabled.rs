//! The machine's part in tabling: it copies calls and answers to a [`TermPool`], and back.
//!
//! An answer has a value for each argument of its call that is not ground, and its constraints.

use itertools::Itertools;
use smallvec::SmallVec;

use super::clause_source::Alternatives;
use super::report::RemainingGoals;
use super::state::{ChoicePoint, TableId};
use super::{Continuation, HaltReason, Machine, ReifiedAnswer, SearchContext};
use crate::constraint::Residual;
use crate::error::Result;
use crate::limits::{Cutoff, WorkMeter};
use crate::search::code::{CompiledQuery, DelayedGoalId, SiteId};
use crate::search::heap::{BindingTrie, Heap, Interval, Reifier, ReifyMode, TermPool};
use crate::search::strategy::StreamEvent;
use crate::store::{AtomTable, CellBuilder, CellKind, Tag, Word};
use crate::term::{Term, Token};

pub(crate) type PooledTerms = SmallVec<Word, 4>;
/// The numbers of the variables of a call that are bounded integers, ascending, with their bounds.
pub(crate) type VariableBounds = Box<[(u32, Interval)]>;

/// The constraints of an answer, over the numbered variables of its values and further ones.
pub(crate) struct AnswerConstraints {
    goals: Vec<(DelayedGoalId, PooledTerms)>,
    /// The type constraints, disequalities and `absento` constraints.
    attributes: Vec<Residual>,
}

impl AnswerConstraints {
    /// Its approximate size in bytes.
    pub fn get_memory_usage(&self) -> usize {
        size_of_val(&self.goals[..])
            + self.attributes.iter().map(Residual::estimate_memory).sum::<usize>()
    }
}

/// The constraints of an answer in canonical form, and in the form that can be posted again.
type CapturedConstraints = (ReifiedAnswer, AnswerConstraints);

impl Machine {
    /// Halts at a tabled call, which is new or has the answers from `cursor` left. Taking an answer
    /// is a step within a table, since a recursion there may make no new call.
    #[inline(never)]
    pub(super) fn halt_at_table(&mut self, cursor: Option<Alternatives>) -> HaltReason {
        self.untried = cursor.unwrap_or(0);
        let is_step = cursor.is_some() && self.table.is_some();
        if is_step && self.has_reached_bound() { HaltReason::Bound } else { HaltReason::Tabled }
    }

    /// Whether the main loop would at once halt at a table again, within an evaluation.
    #[inline]
    pub fn is_at_table(&self, code: &CompiledQuery) -> bool {
        self.continuation.is_finished() && self.continuation.labels == Word::NIL
            || self.untried != 0
                && code.get_callee(self.continuation.site).is_tabled()
                && !self.has_reached_bound()
    }

    /// The answers that the current call has left, or zero if it is new.
    pub fn get_cursor(&self) -> Alternatives {
        self.untried
    }

    pub fn set_cursor(&mut self, cursor: Alternatives) {
        self.untried = cursor;
    }

    /// The arguments of the current call. `None` is as for [`TermPool::intern_all`].
    pub fn intern_call(
        &mut self,
        code: &CompiledQuery,
        pool: &mut TermPool,
    ) -> Option<PooledTerms> {
        self.heap.work += 20;
        pool.reset_variables();
        let arity = code.get_callee(self.continuation.site).arity;
        let mut call = PooledTerms::from_iter(self.registers[..arity].iter().copied());
        pool.intern_all(&mut self.heap, &mut call).map(|()| call)
    }

    /// The bounds on the variables of the call that was just interned.
    pub fn read_call_bounds(&self, pool: &TermPool) -> VariableBounds {
        let attributes = pool.variables.iter().map(|&variable| self.heap.read_variable(variable));
        let integers =
            (0..).zip(attributes).filter(|&(_, attributes)| self.heap.has_domain(attributes));
        let bounds =
            integers.map(|(number, attributes)| (number, self.heap.read_bounds(attributes)));
        bounds.filter(|&(_, bounds)| bounds != Interval::UNBOUNDED).collect()
    }

    /// Starts the branch that resolves the `call` of `table` at `site`. None may be running.
    pub fn start_generator(
        &mut self,
        pool: &mut TermPool,
        table: TableId,
        site: SiteId,
        (call, bounds): (&[Word], &[(u32, Interval)]),
    ) {
        self.heap.work += 60;
        self.heap.resume_branch(BindingTrie::default());
        pool.reset_variables();
        let (registry, mut outputs) = (self.heap.push_variable(), PooledTerms::new());
        for (register, &argument) in self.registers.iter_mut().zip(call) {
            *register = pool.instantiate(&mut self.heap, argument);
            outputs.extend((!argument.is_ground()).then_some(*register));
        }
        for &(number, interval) in bounds {
            let variable = pool.variables[number as usize];
            let is_satisfiable = self.heap.post_integer(variable)
                && self.heap.set_bounds(
                    variable,
                    self.heap.read_variable(variable),
                    Interval::UNBOUNDED,
                    interval,
                );
            debug_assert!(is_satisfiable, "they are the bounds of an unbound variable");
        }
        (self.query, self.table) = (self.heap.push_record([registry], &outputs), Some(table));
        let node = self.continuation.node;
        (self.continuation, self.untried) =
            (Continuation { node, ..Continuation::from_site(site) }, 0);
    }

    /// The goals of the finished branch that its answer depends on, unless they have no solution.
    #[inline(always)]
    pub fn find_remaining_goals(
        &mut self,
        context: &mut SearchContext,
    ) -> Result<Option<RemainingGoals>, Cutoff> {
        match self.has_registered_goals() {
            true => self.decide_table_answer(context),
            false => Ok(Some(RemainingGoals { records: Vec::new(), is_decided: true })),
        }
    }

    /// Puts the values of the finished branch's answer in `values`, and returns whether any of their
    /// variables is constrained. `None` is as for [`TermPool::intern_all`].
    #[inline]
    pub fn intern_values(&mut self, pool: &mut TermPool, values: &mut Vec<Word>) -> Option<bool> {
        self.heap.work += 20;
        pool.reset_variables();
        values.clear();
        self.heap.get_fields(self.query)[1..].iter().for_each(|&output| values.push(output));
        pool.intern_all(&mut self.heap, values)?;
        Some(
            pool.variables
                .iter()
                .any(|&variable| self.heap.read_variable(variable) != Word::UNBOUND),
        )
    }

    /// The constraints of the answer whose values were just interned, if it has any. The outer
    /// `None` is as for [`TermPool::intern_all`].
    #[inline(never)]
    pub fn capture_constraints(
        &mut self,
        context: &mut SearchContext,
        pool: &mut TermPool,
        remaining: &RemainingGoals,
        used_bytes: usize,
    ) -> Result<Option<Option<CapturedConstraints>>> {
        let (visible_count, mut goals) = (pool.variables.len(), Vec::new());
        for &record in remaining.records.iter().rev() {
            let (id, arguments) = self.read_delayed_goal(record);
            let (_, arguments) = goals.push_mut((id, PooledTerms::from(arguments)));
            if pool.intern_all(&mut self.heap, arguments).is_none() {
                return Ok(None);
            }
        }
        // A derivation that uses an answer twice would otherwise double its goals.
        let goals = goals.into_iter().unique().collect();
        let variables: Vec<Word> = pool.variables.iter().copied().collect();
        // The values are left out of the canonical form, since they may be large.
        let registry = self.heap.get_fields(self.query)[0];
        let query = self.heap.push_record([registry], &variables[..visible_count]);
        let query = std::mem::replace(&mut self.query, query);
        let canonical = self.reify_with_goals(context, remaining, used_bytes);
        self.query = query;
        let canonical @ ReifiedAnswer::Constrained(_) = canonical? else { return Ok(Some(None)) };
        let (meter, mut attributes) = (WorkMeter::new(context.limits, used_bytes), Vec::new());
        let mut reifier = Reifier::new(&mut self.heap, context.atoms, ReifyMode::Complete(&meter));
        reifier.reify_flat(&variables)?;
        reifier.collect_residuals(&meter, &mut attributes)?;
        Ok(Some(Some((canonical, AnswerConstraints { goals, attributes }))))
    }

    /// Whether a new call must yield before it creates a choice point.
    pub fn has_max_choice_points(&self) -> bool {
        self.choice_points.len() >= self.bounds.max_choice_points
    }

    /// Unifies the current call with an answer to `call`, which is at least as general. On success
    /// the call returns, and leaves a choice point for the answers from `rest`, unless that is zero.
    #[inline]
    pub fn resolve_answer(
        &mut self,
        context: &mut SearchContext,
        pool: &mut TermPool,
        call: &[Word],
        (values, constraints): (&[Word], Option<&AnswerConstraints>),
        rest: Alternatives,
        is_classic: bool,
    ) -> bool {
        self.heap.work += 15;
        self.counts.unifications += 1;
        pool.reset_variables();
        let mark = self.heap.mark_trail();
        let is_match = self.unify_values(pool, call, values)
            && match constraints {
                Some(constraints) => {
                    self.post_constraints(context, pool, constraints) && self.wake_goals(context)
                }
                None => !self.heap.has_wakeups() || self.wake_goals(context),
            };
        if !is_match {
            self.heap.undo_to_mark(mark);
            return false;
        }
        if is_classic {
            self.trace_event(StreamEvent::Suspend(1));
            self.stream_trace
                .extend((rest != 0).then_some(StreamEvent::Fork(self.continuation.pending_count)));
        }
        if rest == 0 {
            self.heap.release_mark(mark);
        } else {
            self.registers[..call.len()]
                .iter()
                .for_each(|&argument| self.saved_arguments.push(argument));
            self.choice_points.push(ChoicePoint {
                continuation: self.continuation,
                untried: rest,
                mark,
            });
            self.continuation.min_pending_count = u32::MAX;
        }
        if self.table.is_some() && self.untried != 0 {
            self.count_step(context);
        }
        self.untried = 0;
        match is_classic {
            true => self.proceed::<false, true>(context.code),
            false => self.proceed::<true, false>(context.code),
        }
        true
    }

    #[inline(always)]
    fn unify_values(&mut self, pool: &mut TermPool, call: &[Word], values: &[Word]) -> bool {
        let mut value_count = 0;
        for (general, &argument) in call.iter().zip(&self.registers) {
            if !general.is_ground() {
                let value = pool.instantiate(&mut self.heap, values[value_count]);
                if !self.heap.unify(argument, value) {
                    return false;
                }
                value_count += 1;
            }
        }
        true
    }

    #[inline(never)]
    fn post_constraints(
        &mut self,
        context: &mut SearchContext,
        pool: &mut TermPool,
        AnswerConstraints { goals, attributes }: &AnswerConstraints,
    ) -> bool {
        let mut builder = InstanceBuilder { heap: &mut self.heap, pool, atoms: context.atoms };
        attributes.iter().all(|residual| builder.post_residual(residual))
            && goals.iter().all(|(id, arguments)| {
                let instantiate = |&argument: &Word| pool.instantiate(&mut self.heap, argument);
                let arguments: PooledTerms = arguments.iter().map(instantiate).collect();
                self.post_goal(context, *id, &arguments)
            })
    }

    /// Drops the choice points of the running branch, as a cut does.
    pub fn discard_choice_points(&mut self) {
        self.choice_points.clear();
        self.saved_arguments.clear();
    }
}

/// Builds terms on the heap, with the variables that `pool` has for their numbers.
struct InstanceBuilder<'a> {
    heap: &'a mut Heap,
    pool: &'a mut TermPool,
    atoms: &'a mut AtomTable,
}

impl InstanceBuilder<'_> {
    fn post_residual(&mut self, residual: &Residual) -> bool {
        self.heap.work += 30;
        match residual {
            Residual::Type(atom_type, var) => {
                let variable = self.build_leaf(&Token::Var(*var));
                self.heap.post_type_constraint(variable, *atom_type)
            }
            Residual::Disequality(pairs) => {
                let left = self
                    .build_term(Term::list(pairs.iter().map(|(var, _)| Term::from(*var))).as_ref());
                let right = self
                    .build_term(Term::list(pairs.iter().map(|(_, term)| term.clone())).as_ref());
                self.heap.post_disequality(left, right)
            }
            Residual::Absento(absent, var) => {
                let (absent, variable) =
                    (self.build_term(absent.as_ref()), self.build_leaf(&Token::Var(*var)));
                self.heap.post_absento(absent, variable)
            }
            _ => unreachable!("delayed goals are not attributes"),
        }
    }
}

impl CellBuilder for InstanceBuilder<'_> {
    type Value = Word;

    fn build_leaf(&mut self, token: &Token) -> Word {
        match token {
            Token::Var(var) => self.pool.instantiate(self.heap, Word::new(Tag::Var, var.index())),
            _ => self.atoms.intern(token),
        }
    }

    fn build_cell(&mut self, kind: CellKind, head: Word, tail: Word) -> Word {
        self.heap.push_cell(kind, head, tail)
    }
}
