//! The subset-minimal abductive explanations of a question's goal.

use std::sync::Arc;

use itertools::Itertools;

use super::canonical::relabel_for_display;
use super::earley::AbductiveEnumerator;
use super::fact_set::FactSet;
use super::model::ModelEvaluator;
use super::pipeline::{Check, MinimalWitnesses, Minimality, Options, SharedBudget};
use super::question::Question;
use super::theory::ValueId;
use super::witness::Witness;
use crate::error::Result;
use crate::limits::Limits;

/// The fact sets that derive a goal while no subset does: smallest first, and each once up to the
/// renaming of its atoms.
pub type MinimalSets = MinimalWitnesses<Witness>;

impl Question {
    /// Enumerates the minimal fact sets that answer the question.
    ///
    /// # Errors
    /// Fails if the rules are unsafe, are not stratified, or have a column type mismatch.
    pub fn minimal(&self, options: Options) -> Result<MinimalSets> {
        let theory = Arc::new(self.build_theory()?);
        // If a limit ends the proof attempt, the search reports it.
        if let Ok(true) = self.prove_unsatisfiable(&options.limits) {
            return Ok(MinimalSets::empty());
        }
        let proposer = AbductiveEnumerator::new(Arc::clone(&theory), self.max_instance_count);
        let evaluator = ModelEvaluator::new(Arc::clone(&theory));
        let check = GoalCheck { evaluator, rejects_splittable: self.rejects_splittable };
        Ok(MinimalSets::new(proposer, check, options, |set, check, limits| {
            check.evaluator.build_witness(relabel_for_display(&set), limits)
        }))
    }
}

/// Passes the fact sets that derive the goal.
#[derive(Clone)]
struct GoalCheck {
    evaluator: ModelEvaluator,
    rejects_splittable: bool,
}

impl Check<FactSet> for GoalCheck {
    type Finding = ();

    fn check(&mut self, set: &FactSet, limits: &Limits) -> Result<Option<()>> {
        Ok(self.evaluator.derives_goal(set, limits)?.then_some(()))
    }

    fn should_emit(&mut self, set: &FactSet, budget: &SharedBudget) -> Result<bool> {
        let skolems = if self.rejects_splittable { set.collect_skolems() } else { Vec::new() };
        for split in skolems.into_iter().flat_map(|skolem| iter_splits(set, skolem)) {
            budget.charge_steps(1)?;
            if self.evaluator.derives_goal(&split, budget.limits())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn minimality(&self) -> Minimality {
        // A non-monotone goal may hold without two facts although it fails without either one.
        let is_monotone = self.evaluator.theory.is_goal_monotone();
        if is_monotone { Minimality::OneStep } else { Minimality::Transitive }
    }
}

/// Each way to replace some occurrences of `skolem`, other than its first, with a fresh constant.
fn iter_splits(set: &FactSet, skolem: ValueId) -> impl Iterator<Item = FactSet> {
    let (sort, _) = skolem.as_skolem().expect("only Skolem constants are split");
    let fresh = ValueId::from_skolem(sort, set.collect_skolems().len());
    let occurrence_count = set.iter_values().filter(|&value| value == skolem).count();
    (1..occurrence_count).powerset().skip(1).map(move |replaced| {
        let mut values = (0..).map(|index| if replaced.contains(&index) { fresh } else { skolem });
        set.map_values(|old| if old == skolem { values.next().unwrap_or(old) } else { old })
    })
}
