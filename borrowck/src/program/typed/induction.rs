//! Proves that a borrow check accepts no function of some size that misuses a reference.
//!
//! A search for such a function must refute every path, and takes over ten times as long with each
//! statement. This proves instead that one step from any state keeps the invariant of
//! `rules/execution/invariant.kr`.

use std::sync::Arc;

use itertools::Itertools;
use kanren::backward::circuit::{Formula, Grounder, GroundingMode, refute_outputs};
use kanren::ir::RelationId;
use kanren::{Program, Result};
use rayon::prelude::*;

use super::choice::FactConditions;
use super::encoding::{ControlClass, FunctionClass, SymbolicFunction};
use super::execution::{encode_slots, encode_state};
use super::partition::SearchContext;
use crate::program::theory::ProgramTheory;
use crate::rules::{find_relation, list_invariants};
use crate::typed::{NodeId, count_slots};

pub(super) struct SoundnessProof {
    /// The rules of each invariant that has not been tried, last first.
    remaining: Vec<Program>,
    /// The one that has held for every size so far.
    current: Option<Invariant>,
}

struct Invariant {
    grounder: Grounder,
    hypothesis: RelationId,
    obligation: RelationId,
}

impl SoundnessProof {
    /// `theory` links the operational semantics with the rules of `checker`.
    pub fn new(theory: &ProgramTheory, checker: &Program) -> Result<SoundnessProof> {
        Ok(SoundnessProof { remaining: list_invariants(&theory.program, checker)?, current: None })
    }

    /// `false` means only that no invariant is inductive.
    pub fn prove_size(&mut self, size: usize, context: &SearchContext) -> Result<bool> {
        loop {
            if let Some(invariant) = &self.current
                && invariant.is_inductive(size, context)?
            {
                return Ok(true);
            }
            let Some(rules) = self.remaining.pop() else { return Ok(false) };
            self.current = Some(Invariant::new(&rules, &context.theory)?);
        }
    }
}

impl Invariant {
    fn new(rules: &Program, theory: &ProgramTheory) -> Result<Invariant> {
        let (hypothesis, obligation) =
            (find_relation(rules, "hypothesis")?, find_relation(rules, "obligation")?);
        let open = theory.inputs.values().copied().collect_vec();
        let grounder =
            Grounder::new(rules, &open, &[hypothesis, obligation], GroundingMode::DemandDriven)?;
        Ok(Invariant { grounder, hypothesis, obligation })
    }

    fn is_inductive(&self, size: usize, context: &SearchContext) -> Result<bool> {
        // A later node has more variables in scope and takes longer, so it starts first.
        let outcomes = (0..=size).rev().par_bridge().map(|id| self.is_kept_by(id, size, context));
        outcomes.find_any(|outcome| !matches!(outcome, Ok(true))).unwrap_or(Ok(true))
    }

    /// Whether the node `id` keeps the invariant, in each function of `size`.
    fn is_kept_by(&self, id: NodeId, size: usize, context: &SearchContext) -> Result<bool> {
        let SearchContext { theory, vocabularies, budget, .. } = context;
        let (index, control) = (vocabularies.len() - 1, ControlClass::Any);
        let class = FunctionClass { size, vocabulary: index, control, has_temporary: false };
        let vocabulary = &vocabularies[index].merge_types();
        let mut formula = Formula::for_refutation(Arc::clone(budget));
        let mut facts = FactConditions::new(&formula);
        let function = SymbolicFunction::new(&mut formula, &mut facts, vocabulary, class);
        let counts =
            vocabulary.types.iter().map(|ty| count_slots(ty, vocabulary.get_definitions()));
        encode_slots(&function, &mut facts, vocabulary);
        encode_state(&function, id, counts.max().unwrap_or(0), &mut formula, &mut facts);
        let (circuit, inputs) =
            facts.build_circuit(&self.grounder, &theory.inputs, &mut formula, budget.limits())?;
        let obligations = circuit.iter_output_rows(self.obligation).sorted_by_key(|own| own.0);
        let obligations = obligations.map(|(_, wire)| wire).collect_vec();
        let mut hypothesis = circuit.iter_output_rows(self.hypothesis);
        hypothesis.next().map_or(Ok(true), |(_, wire)| {
            refute_outputs(formula, &circuit, &inputs, wire, &obligations)
        })
    }
}
