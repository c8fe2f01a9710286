//! Solving nonlinear conditions, by running them as a query.

use num_bigint::BigInt;

use super::expression::Operation;
use crate::constraint::{Comparison, Constraint, Feasibility, LinearSum, LinearSystem, Operator};
use crate::error::{Error, Result};
use crate::ir::{Goal, Query};
use crate::limits::{Cutoff, Limits};
use crate::program::Program;
use crate::run::Options;
use crate::source::Span;
use crate::term::{Term, Var};

/// The estimated time to compile a query, and that of one step of its search.
const NANOSECONDS_PER_QUERY: u64 = 100_000;
const NANOSECONDS_PER_STEP: u64 = 8000;

/// Unless a solution is known to exist, values of more bits are not tried.
const MAX_SPECULATIVE_BITS: u32 = 13;

/// A query whose first variables are those of a linear system.
#[derive(Clone)]
pub struct NonlinearQuery(Query);

impl NonlinearQuery {
    /// The conjunction of `system`, whose clauses have one sum each, and `operations`, each with the
    /// variable of its result. `None` if a coefficient does not fit in 64 bits.
    pub fn new(
        system: &LinearSystem,
        operations: &[(usize, &Operation)],
        span: &Span,
    ) -> Option<Self> {
        let variables = vec!["_".into(); system.variable_count];
        let (output_vars, body, span) = (Vec::new(), Vec::new(), span.clone());
        let mut query = Self(Query { output_vars, body, variables, count: Some(1), span });
        for sum in &system.equations {
            let term = query.add_sum(sum)?;
            query.0.body.push(Goal::Unify(term, 0.into()));
        }
        for sum in &system.inequalities {
            let term = query.add_sum(sum)?;
            query.add_inequality(term, 0.into());
        }
        for sum in system.disequalities.iter().flatten() {
            let term = query.add_sum(sum)?;
            query.0.body.push(Goal::Disunify(term, 0.into()));
        }
        for (result, Operation { operator, operands: [left, right] }) in operations {
            let terms = [query.add_sum(left)?, query.add_sum(right)?, Var(*result as u32).into()];
            query.0.body.push(Goal::Arithmetic(*operator, terms, query.0.span.clone()));
        }
        Some(query)
    }

    /// Finds values for the first `output_count` variables. Only if it `tries_refutation` can it be
    /// `Infeasible`, but that may take long to give up.
    pub fn solve(
        mut self,
        output_count: usize,
        tries_refutation: bool,
        remaining_nanoseconds: &mut u64,
        limits: &Limits,
    ) -> Result<Feasibility> {
        let mut max_bits = MAX_SPECULATIVE_BITS;
        if tries_refutation {
            match self.run_query(remaining_nanoseconds, limits)? {
                Feasibility::Infeasible => return Ok(Feasibility::Infeasible),
                Feasibility::Solution(_) => max_bits = i64::BITS,
                Feasibility::Unknown => {}
            }
        }
        // An answer need not be ground, so the outputs are labeled in ever larger ranges.
        self.0.output_vars = (0..output_count as u32).map(Var).collect();
        let magnitudes = (4..=max_bits).step_by(3).map(|bits| i64::MAX >> (i64::BITS - bits));
        for (lower, upper) in magnitudes.flat_map(|upper| [(0, upper), (-upper, upper)]) {
            let mut bounded = self.clone();
            for &var in &self.0.output_vars {
                bounded.add_inequality(lower.into(), var.into());
                bounded.add_inequality(var.into(), upper.into());
                let span = self.0.span.clone();
                bounded.0.body.push(Goal::Constraint(Constraint::InDomain, vec![var.into()], span));
            }
            match bounded.run_query(remaining_nanoseconds, limits)? {
                Feasibility::Infeasible => {}
                outcome => return Ok(outcome),
            }
        }
        Ok(Feasibility::Unknown)
    }

    fn run_query(&self, remaining_nanoseconds: &mut u64, limits: &Limits) -> Result<Feasibility> {
        let steps = Some(*remaining_nanoseconds / NANOSECONDS_PER_STEP);
        let options = Options { limits: Limits { steps, ..limits.clone() }, ..Options::default() };
        let mut run = Program::empty().run(&self.0, options)?;
        let outcome = run.next();
        let nanoseconds = NANOSECONDS_PER_QUERY + run.stats().steps * NANOSECONDS_PER_STEP;
        *remaining_nanoseconds = remaining_nanoseconds.saturating_sub(nanoseconds);
        let to_integer = |term: &Term| term.as_integer().map(BigInt::from);
        Ok(match outcome {
            None => Feasibility::Infeasible,
            Some(Ok(answer)) => {
                let values: Option<_> = answer.values.iter().map(to_integer).collect();
                values.map_or(Feasibility::Unknown, Feasibility::Solution)
            }
            Some(Err(Error::CutShort(Cutoff::Steps | Cutoff::Undecided))) => {
                // Deciding takes no steps, but it has taken longer than this.
                *remaining_nanoseconds /= 16;
                Feasibility::Unknown
            }
            Some(Err(error @ Error::CutShort(_))) => return Err(error),
            // An overflow.
            Some(Err(_)) => Feasibility::Unknown,
        })
    }

    /// Adds the goals that compute `sum`, and returns their result.
    fn add_sum(&mut self, sum: &LinearSum) -> Option<Term> {
        let to_term = |value: &BigInt| i64::try_from(value).ok().map(Term::from);
        if let [(variable, _)] = sum.terms[..]
            && *sum == LinearSum::from_variable(variable)
        {
            return Some(Var(variable as u32).into());
        }
        sum.terms.iter().try_fold(to_term(&sum.constant)?, |total, (variable, coefficient)| {
            let factors = [to_term(coefficient)?, Var(*variable as u32).into()];
            let product = self.add_operation(Operator::Multiply, factors);
            Some(self.add_operation(Operator::Add, [total, product]))
        })
    }

    fn add_operation(&mut self, operator: Operator, [left, right]: [Term; 2]) -> Term {
        let result = Term::from(Var(self.0.variables.len() as u32));
        self.0.variables.push("_".into());
        self.0.body.push(Goal::Arithmetic(
            operator,
            [left, right, result.clone()],
            self.0.span.clone(),
        ));
        result
    }

    fn add_inequality(&mut self, smaller: Term, larger: Term) {
        let comparison = Constraint::Compare(Comparison::LessOrEqual);
        self.0.body.push(Goal::Constraint(comparison, vec![smaller, larger], self.0.span.clone()));
    }
}
