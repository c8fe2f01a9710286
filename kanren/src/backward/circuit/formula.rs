//! A propositional formula in conjunctive normal form, held by a conflict-driven solver.

use std::ops::Not;
use std::sync::Arc;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use itertools::{Itertools, chain};

use crate::backward::pipeline::SharedBudget;
use crate::error::{Error, Result};

/// At-most-one constraints on this many literals or fewer are encoded pairwise.
const MAX_PAIRWISE_COUNT: usize = 6;

/// The estimated bytes of a clause's header and watches, and of its share of the variables and of the
/// learned clauses.
const BYTES_PER_CLAUSE: usize = 160;

/// A propositional variable or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Literal(Lit);

impl Not for Literal {
    type Output = Literal;

    fn not(self) -> Literal {
        Literal(!self.0)
    }
}

/// Charges each conflict as a step, and stops the solver at a limit.
struct BudgetCallbacks {
    budget: Arc<SharedBudget>,
    error: Option<Error>,
    /// How many more conflicts the current call may have.
    remaining_conflicts: u64,
}

impl Callbacks for BudgetCallbacks {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if let ClauseKind::Learnt = kind {
            self.remaining_conflicts = self.remaining_conflicts.saturating_sub(1);
            self.error = self.budget.charge_steps(1).err();
        }
    }

    fn stop(&self) -> bool {
        self.error.is_some() || self.remaining_conflicts == 0
    }
}

/// Clauses can be added between solutions. The solver is deterministic.
pub struct Formula {
    solver: Solver<BudgetCallbacks>,
    true_literal: Literal,
    clause_buffer: Vec<Lit>,
    charged_bytes: usize,
}

impl Drop for Formula {
    fn drop(&mut self) {
        self.solver.cb().budget.refund_memory(self.charged_bytes);
    }
}

impl Formula {
    /// The empty formula. Its clauses and conflicts are charged to `budget`.
    pub fn new(budget: Arc<SharedBudget>) -> Formula {
        Formula::with_options(SolverOpts::default(), budget)
    }

    /// As [`Formula::new`], for [`refute_outputs`](super::refute_outputs). Its queries are short and
    /// have no model, so the solver forgets its activities sooner, saves no phase and seldom restarts.
    pub fn for_refutation(budget: Arc<SharedBudget>) -> Formula {
        let options = SolverOpts {
            var_decay: 0.85,
            phase_saving: 0,
            restart_first: 1000,
            ..SolverOpts::default()
        };
        Formula::with_options(options, budget)
    }

    fn with_options(options: SolverOpts, budget: Arc<SharedBudget>) -> Formula {
        let mut solver =
            Solver::new(options, BudgetCallbacks { budget, error: None, remaining_conflicts: 0 });
        let true_literal = Literal(Lit::new(solver.new_var_default(), true));
        solver.add_clause_reuse(&mut vec![true_literal.0]);
        Formula { solver, true_literal, clause_buffer: Vec::new(), charged_bytes: 0 }
    }

    /// A literal that holds in every model.
    pub fn get_true(&self) -> Literal {
        self.true_literal
    }

    /// The positive literal of a new variable.
    pub fn add_variable(&mut self) -> Literal {
        Literal(Lit::new(self.solver.new_var_default(), true))
    }

    /// A new variable on which the solver does not branch. It is false unless it is propagated, so
    /// no clause may need two such variables to be true.
    pub(super) fn add_implied_variable(&mut self) -> Literal {
        Literal(Lit::new(self.solver.new_var(lbool::UNDEF, false), true))
    }

    /// Requires one of `literals`.
    pub fn add_clause(&mut self, literals: impl IntoIterator<Item = Literal>) {
        self.clause_buffer.clear();
        self.clause_buffer.extend(literals.into_iter().map(|literal| literal.0));
        let bytes = BYTES_PER_CLAUSE + size_of_val(&self.clause_buffer[..]);
        self.solver.cb().budget.charge_memory(bytes);
        self.charged_bytes += bytes;
        self.solver.add_clause_reuse(&mut self.clause_buffer);
    }

    /// Requires one of `conclusions` if all `premises` hold.
    pub fn add_implication(
        &mut self,
        premises: impl IntoIterator<Item = Literal>,
        conclusions: impl IntoIterator<Item = Literal>,
    ) {
        self.add_clause(chain(premises.into_iter().map(Not::not), conclusions));
    }

    /// A literal that is equivalent to the disjunction of `literals`.
    pub fn define_or(&mut self, literals: &[Literal]) -> Literal {
        let literals =
            &literals.iter().copied().filter(|&own| own != !self.true_literal).collect_vec()[..];
        match *literals {
            _ if literals.contains(&self.true_literal) => self.true_literal,
            [] => !self.true_literal,
            [literal] => literal,
            _ => {
                let result = self.add_variable();
                literals.iter().for_each(|&literal| self.add_clause([!literal, result]));
                self.add_implication([result], literals.iter().copied());
                result
            }
        }
    }

    /// A literal that is equivalent to the conjunction of `literals`.
    pub fn define_and(&mut self, literals: &[Literal]) -> Literal {
        !self.define_or(&literals.iter().map(|&literal| !literal).collect_vec())
    }

    /// Allows at most one of `literals`, by Chen's product encoding.
    pub fn add_at_most_one(&mut self, literals: &[Literal]) {
        if literals.len() <= MAX_PAIRWISE_COUNT {
            let pairs = literals.iter().array_combinations();
            return pairs.for_each(|[&first, &second]| self.add_clause([!first, !second]));
        }
        let width = literals.len().isqrt();
        let rows = literals.chunks(width).map(|row| self.define_or(row)).collect_vec();
        let list_column = |start| literals[start..].iter().copied().step_by(width).collect_vec();
        let columns = (0..width).map(|start| self.define_or(&list_column(start))).collect_vec();
        self.add_at_most_one(&rows);
        self.add_at_most_one(&columns);
    }

    /// A deterministic estimate of the time that the solver has used, in propagated literals.
    pub fn count_work(&self) -> u64 {
        self.solver.num_propagations()
    }

    /// Whether there is a model in which `assumptions` hold, or `None` after `max_conflicts`.
    pub(super) fn solve(
        &mut self,
        assumptions: &[Literal],
        max_conflicts: u64,
    ) -> Result<Option<bool>> {
        self.solver.cb().budget.charge_steps(1)?;
        self.solver.cb_mut().remaining_conflicts = max_conflicts;
        let assumptions = assumptions.iter().map(|literal| literal.0).collect_vec();
        let outcome = self.solver.solve_limited(&assumptions);
        let verdict = (outcome != lbool::UNDEF).then_some(outcome == lbool::TRUE);
        self.solver.cb_mut().error.take().map_or(Ok(verdict), Err)
    }

    /// The value of `literal` in the model of the last call of the solver, which must have had one.
    pub fn is_true(&self, literal: Literal) -> bool {
        (self.solver.value_var(literal.0.var()) == lbool::TRUE) == literal.0.sign()
    }
}
