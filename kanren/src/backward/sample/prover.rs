//! One random SLD derivation of the goal, without backtracking.
//!
//! As in grammar-based fuzzing, the minimum cost of each rule keeps the derivation within a size.

use super::builder::SampleBuilder;
use crate::backward::earley::adorn_theory;
use crate::backward::earley::adorned::{
    AdornedProgram, AdornedRule, Dot, EarleyOp, PredicateId, RuleBindings,
};
use crate::backward::theory::{AbductiveTheory, ValueId, bind_args, resolve_args};

/// Only a cycle of rules that abduces nothing takes more steps than this for each fact.
const MAX_STEPS_PER_FACT: usize = 200;

pub struct RandomProver {
    program: AdornedProgram,
    /// For each rule of each predicate, the fewest abducibles in a proof, or `None` if it has none.
    costs: Vec<Vec<Option<usize>>>,
}

impl RandomProver {
    pub fn new(theory: &AbductiveTheory) -> Self {
        let program = adorn_theory(theory);
        let mut prover = Self { costs: vec![Vec::new(); program.predicates.len()], program };
        loop {
            let get_cost = |rule| prover.compute_cost(rule);
            let rules = prover.program.predicates.iter().map(|predicate| predicate.rules.iter());
            let costs: Vec<Vec<_>> = rules.map(|rules| rules.map(get_cost).collect()).collect();
            if costs == prover.costs {
                return prover;
            }
            prover.costs = costs;
        }
    }

    fn compute_cost(&self, rule: &AdornedRule) -> Option<usize> {
        let mut cost: usize = 0;
        for position in &self.program.dotted_rules[rule.start.0 as usize..] {
            cost = cost.saturating_add(match &position.operation {
                EarleyOp::Scan(_) => 1,
                EarleyOp::Predict(call) => self.get_min_cost(call.predicate)?,
                EarleyOp::Lookup(_) | EarleyOp::Negation(..) | EarleyOp::Disequality(..) => 0,
                EarleyOp::Complete(_) => break,
            });
        }
        Some(cost)
    }

    pub fn get_min_cost(&self, predicate: PredicateId) -> Option<usize> {
        self.costs[predicate.0].iter().flatten().copied().min()
    }

    /// Adds to `builder` a proof of a random size up to `size`. `None` if the derivation fails.
    pub fn prove_goal(&self, builder: &mut SampleBuilder, size: usize) -> Option<()> {
        let min_cost = self.get_min_cost(AdornedProgram::GOAL)?;
        let mut slack = builder.rng.usize(..=size.saturating_sub(min_cost));
        let mut stack = vec![self.draw_rule(AdornedProgram::GOAL, &[], &mut slack, builder)?];
        let get_operation = |dot: &Dot| &self.program.get_dotted_rule(*dot).operation;
        for _ in 0..(size + 1) * MAX_STEPS_PER_FACT {
            let (dot, bindings) = stack.last_mut()?;
            match get_operation(dot) {
                EarleyOp::Scan(tuple) => builder.abduce_fact(tuple, bindings)?,
                EarleyOp::Negation(tuple, _) if builder.theory.is_input(tuple.relation) => {
                    builder.forbidden.push(tuple.to_pattern(bindings));
                }
                EarleyOp::Negation(..) | EarleyOp::Lookup(_) => {}
                EarleyOp::Disequality(left, right) => {
                    left.may_differ(*right, bindings).then_some(())?
                }
                EarleyOp::Predict(call) => {
                    let arguments = resolve_args(&call.bound_args, bindings);
                    stack.push(self.draw_rule(call.predicate, &arguments, &mut slack, builder)?);
                    continue;
                }
                EarleyOp::Complete(answer) => {
                    let answer = resolve_args(answer, bindings);
                    stack.pop();
                    let Some((dot, bindings)) = stack.last_mut() else { return Some(()) };
                    if let EarleyOp::Predict(call) = get_operation(dot) {
                        bind_args(&call.free_args, &answer, bindings).then_some(())?;
                    }
                }
            }
            let (dot, _) = stack.last_mut()?;
            *dot = dot.next();
        }
        None
    }

    /// Picks a rule by weighted reservoir sampling, and subtracts its excess cost from `slack`.
    fn draw_rule(
        &self,
        predicate: PredicateId,
        arguments: &[ValueId],
        slack: &mut usize,
        builder: &mut SampleBuilder,
    ) -> Option<(Dot, RuleBindings)> {
        let min_cost = self.get_min_cost(predicate)?;
        let rules = self.program.predicates[predicate.0].rules.iter().zip(&self.costs[predicate.0]);
        let choices = rules.filter_map(|(rule, cost)| {
            let excess = Some((*cost)? - min_cost).filter(|excess| excess <= slack)?;
            Some((excess, rule.start, rule.match_head(arguments)?))
        });
        let mut total_weight = 0;
        let replacements = choices.filter(|&(excess, ..)| {
            // The more slack there is, the less likely the proof is to end here.
            let weight = if excess > 0 { 1 + *slack as u64 / 4 } else { 1 };
            total_weight += weight;
            builder.rng.u64(..total_weight) < weight
        });
        let (excess, start, bindings) = replacements.last()?;
        *slack -= excess;
        Some((start, bindings))
    }
}
