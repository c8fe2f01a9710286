//! Delta debugging (Zeller and Hildebrandt's ddmin) of a fact set that derives the goal.
//!
//! Unlike ddmin, it starts from the facts of one proof, only removes chunks, and tests 1-minimality
//! with a bit-parallel circuit.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::circuit::{BitParallelSimulator, Grounder, GroundingMode, Logic};
use super::model::ModelEvaluator;
use super::pipeline::SharedBudget;
use super::question::Question;
use super::theory::{GroundFact, Tuple};
use super::witness::{NamedFact, Witness};
use crate::error::Result;
use crate::facts::{Facts, Inputs};
use crate::limits::Limits;
use crate::proof;
use crate::term::Term;

impl Question {
    /// A subset of `facts` that still derives one of their goal rows, and from which no single fact
    /// can be removed. `None` if they derive no row.
    ///
    /// It starts from the facts in one proof, so it does not reach a row by removing the facts that
    /// a negation reads.
    ///
    /// # Errors
    /// Fails if `facts` lack an input or cannot be read, if the rules cannot be evaluated or call
    /// an input in a committed choice, or if it reaches one of the `limits`.
    pub fn shrink(&self, facts: &dyn Inputs, limits: Limits) -> Result<Option<Witness>> {
        // An input that has rules, and so shares its name with a derived relation, needs no rows.
        let name_counts = self.program.ids().map(|id| &self.program[id].name).counts();
        let mut missing = self.inputs().filter(|input| !facts.has_relation(input));
        if let Some(input) = missing.find(|input| name_counts[&input.name] == 1) {
            return Err(facts.describe_missing(input).into());
        }
        let loaded = Facts::read(facts, self.inputs())?;
        let mut theory = Question { loaded, ..self.clone() }.build_theory()?;
        theory.loaded.retain(|&id, _| facts.has_relation(&self.program[id]));
        let mut all_facts = Vec::new();
        for (&relation, table) in &mut theory.loaded {
            let rows = std::mem::take(table).rows.into_iter().unique();
            all_facts.extend(rows.map(|args| Tuple { relation, args }));
        }
        let mut evaluator = ModelEvaluator::new(theory.into());
        let goal_rows = evaluator.build_model(&all_facts, &limits).collect_goal_rows()?;
        let debugger = DeltaDebugger { evaluator, goal_rows, budget: SharedBudget::new(limits) };
        (!debugger.goal_rows.is_empty()).then(|| debugger.minimize_facts(all_facts)).transpose()
    }
}

/// Removes facts while the goal keeps one of `goal_rows`, which are sorted.
struct DeltaDebugger {
    evaluator: ModelEvaluator,
    goal_rows: Vec<Vec<Term>>,
    budget: SharedBudget,
}

/// The facts to keep, and the facts to try to remove.
type FactSplit = (Vec<GroundFact>, Vec<GroundFact>);

impl DeltaDebugger {
    fn minimize_facts(mut self, facts: Vec<GroundFact>) -> Result<Witness> {
        // The facts of a proof suffice unless it depends on a double negation.
        let mut split = self.split_by_proof(facts)?;
        let theory = &self.evaluator.theory;
        let inputs = theory.loaded.keys().copied().collect_vec();
        let grounder = Grounder::new(&theory.program, &inputs, &[theory.goal], GroundingMode::All)?;
        loop {
            let remaining = self.remove_chunks(split)?;
            split = self.split_by_necessity(remaining, &grounder)?;
            if split.1.is_empty() {
                let set = split.0.into_iter().collect();
                return self.evaluator.build_witness(set, self.budget.limits());
            }
        }
    }

    /// The facts that one proof of the first goal row uses, and the others.
    fn split_by_proof(&mut self, facts: Vec<GroundFact>) -> Result<FactSplit> {
        let (theory, row) = (self.evaluator.theory.clone(), &self.goal_rows[0]);
        let mut model = self.evaluator.build_model(&facts, self.budget.limits());
        let proof = proof::why(model.get_tables(), theory.goal, row)?;
        drop(model);
        let leaves = proof.iter().flat_map(proof::Proof::base_facts);
        let used: FxHashSet<_> = leaves.map(|fact| (fact.relation, &fact.row)).collect();
        let decode = |fact: &GroundFact| NamedFact::new(fact, &theory).values;
        Ok(facts.into_iter().partition(|fact| used.contains(&(fact.relation, &decode(fact)))))
    }

    /// `kept`, and those of `others` that remain after removing chunks of halving length.
    fn remove_chunks(&mut self, (kept, mut others): FactSplit) -> Result<Vec<GroundFact>> {
        let mut chunk_length = others.len();
        while chunk_length > 0 {
            let mut start = 0;
            while start < others.len() {
                let end = others.len().min(start + chunk_length);
                self.budget.charge_steps(1)?;
                let subset = [&kept, &others[..start], &others[end..]].concat();
                let mut model = self.evaluator.build_model(&subset, self.budget.limits());
                let rows = model.collect_goal_rows()?;
                if rows.iter().any(|row| self.goal_rows.binary_search(row).is_ok()) {
                    others.drain(start..end);
                } else {
                    start = end;
                }
            }
            chunk_length = (chunk_length / 2).min(others.len());
        }
        Ok([kept, others].concat())
    }

    /// The facts that are necessary, and those of which any one could be removed. Each lane of the
    /// circuit omits one fact, where the evaluator would run once for each.
    fn split_by_necessity(&self, facts: Vec<GroundFact>, grounder: &Grounder) -> Result<FactSplit> {
        let (theory, limits) = (&self.evaluator.theory, self.budget.limits());
        let possible =
            facts.iter().map(|fact| (fact.relation, NamedFact::new(fact, theory).values));
        let circuit = grounder.build_circuit(&[], &possible.collect_vec(), limits)?;
        let mut goals = circuit.iter_output_rows(theory.goal).collect_vec();
        goals.retain(|(row, _)| self.goal_rows.binary_search_by(|goal| goal[..].cmp(row)).is_ok());
        let (mut necessary, mut removable) = FactSplit::default();
        let (mut simulator, width) =
            (BitParallelSimulator::default(), Logic::TwoValued.lane_count());
        for (batch, omitted) in facts.chunks(width).enumerate() {
            self.budget.charge_steps(1)?;
            simulator.reset(&circuit, Logic::TwoValued);
            for row in 0..facts.len() {
                let omitting_lane = if row / width == batch { row % width } else { width };
                simulator.set_input_true(row, 0..omitting_lane);
                simulator.set_input_true(row, omitting_lane + 1..width);
            }
            simulator.run(&circuit, limits)?;
            for (lane, fact) in omitted.iter().enumerate() {
                let has_goal = goals.iter().any(|&(_, wire)| simulator.is_true_in_lane(wire, lane));
                if has_goal { &mut removable } else { &mut necessary }.push(fact.clone());
            }
        }
        Ok((necessary, removable))
    }
}
