//! Extracting the constraint path and the cause of liveness from a proof.

use std::collections::VecDeque;

use itertools::Itertools;
use kanren::proof::{Proof, StepId};
use kanren::{Atom, Name, Program, Term};
use rustc_hash::FxHashSet;

use crate::diagnostics::{LivenessCause, Subset};

/// It goes by the names of relations that every rule set has, and assumes nothing about the rules.
pub struct ProofReader<'a> {
    pub program: &'a Program,
    pub proof: Proof,
}

impl ProofReader<'_> {
    fn get_relation_name(&self, step: StepId) -> &str {
        &self.program[self.proof[step].fact.relation].name
    }

    /// The rows of `relation` that the proof uses, in preorder.
    pub fn find_rows<const N: usize>(&self, relation: &str) -> impl Iterator<Item = [Name; N]> {
        let mut stack = vec![self.proof.root()];
        let mut visited = FxHashSet::default();
        let steps = std::iter::from_fn(move || {
            let step = std::iter::from_fn(|| stack.pop()).find(|&step| visited.insert(step))?;
            stack.extend(self.proof[step].premises.iter().rev());
            Some(step)
        });
        let steps = steps.filter(move |&step| self.get_relation_name(step) == relation);
        steps.map(|step| to_names(&self.proof[step].fact.row))
    }

    /// Searches breadth first from `root` for a fact of one of the `relations`.
    fn find_nearest(&self, root: StepId, relations: &[&str]) -> Option<StepId> {
        let mut queue = VecDeque::from([root]);
        let mut visited = FxHashSet::default();
        while let Some(step) = queue.pop_front() {
            if relations.contains(&self.get_relation_name(step)) {
                return Some(step);
            }
            queue.extend(self.proof[step].premises.iter().filter(|&&next| visited.insert(next)));
        }
        None
    }

    /// The chain of subsets that starts at `region`.
    pub fn find_constraint_path(&self, mut region: Name) -> Vec<Subset> {
        let mut unused = self.find_rows::<3>("base_subset").collect_vec();
        let mut path = Vec::new();
        while let Some(index) = unused.iter().position(|[longer, ..]| *longer == region) {
            let [longer, shorter, point] = unused.remove(index);
            region = shorter.clone();
            path.push(Subset { longer, shorter, point });
        }
        path
    }

    /// The input fact at which the proof of liveness ends.
    pub fn find_liveness_cause(&self) -> Option<LivenessCause> {
        let liveness_relations = ["universal_region", "var_live_at", "region_live_at"];
        let liveness = self.find_nearest(self.proof.root(), &liveness_relations)?;
        let causes = ["universal_region", "var_used_at", "var_dropped_at", "var_defined_at"];
        let cause = self.find_nearest(liveness, &causes).unwrap_or(liveness);
        let [variable, point] = to_names(&self.proof[cause].fact.row);
        Some(match self.get_relation_name(cause) {
            "universal_region" => LivenessCause::UniversalRegion(variable),
            "var_used_at" => LivenessCause::Use { variable, point },
            "var_dropped_at" => LivenessCause::Drop { variable, point },
            "var_defined_at" => LivenessCause::Scope { variable, point },
            _ => LivenessCause::InputFact(variable),
        })
    }
}

/// The first `N` values of `row`, padded with empty names.
pub fn to_names<const N: usize>(row: &[Term]) -> [Name; N] {
    std::array::from_fn(|column| row.get(column).map(to_name).unwrap_or_default())
}

pub fn to_name(value: &Term) -> Name {
    match value.as_atom() {
        Some(Atom::Str(text)) => text.clone(),
        _ => value.to_string().into(),
    }
}
