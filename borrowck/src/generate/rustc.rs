//! Translates between the six inputs of a rule set and the 18 relations that rustc writes.

use std::sync::{Arc, LazyLock};

use kanren::backward::Question;
use kanren::facts::{EmptyInputs, Facts, Inputs};
use kanren::fixpoint::{Evaluator, Plan};
use kanren::ir::{Relation, RelationId};
use kanren::{Diagnostic, Limits, Program, Result};

use crate::rules::{self, INPUTS, Layer, RuleSet};

/// The one relation that rustc shares with the rule sets.
const SHARED_INPUT: &str = "cfg_edge";

/// The built-in rules, for their declarations.
static BUILT_IN: LazyLock<Program> =
    LazyLock::new(|| RuleSet::Polonius.program().expect("the built-in rules compile"));

/// Translates sets of the six inputs to rustc's 18 relations, which polonius-engine reads.
/// They have the same errors there.
#[derive(Debug)]
pub struct RustcInputs {
    evaluator: Evaluator,
    relations: Vec<RelationId>,
}

impl RustcInputs {
    /// A translator for the answers to `question`.
    ///
    /// # Errors
    /// `question` has an input that is neither one of the six nor rustc's.
    pub fn new(question: &Question) -> Result<RustcInputs> {
        if let Some(other) =
            question.inputs().find(|relation| !is_core_input(relation) && !is_rustc_input(relation))
        {
            let message = format!("rustc has no facts that stand for `{}`", other.name);
            let help = "only the six inputs of polonius.kr can be given as rustc's";
            return Err(Diagnostic::new(message).at(&other.span).help(help).into());
        }
        let mut program = rules::remove_layers(&BUILT_IN, &[Layer::RustcInputs]);
        rules::load_built_in(&mut program, "to_rustc.kr")?;
        let relations: Vec<_> = program.ids().filter(|&id| is_rustc_input(&program[id])).collect();
        let evaluator = Evaluator::new(&Plan::complete(&program, &relations)?);
        Ok(RustcInputs { evaluator, relations })
    }

    /// All 18 relations, including the empty ones.
    ///
    /// # Errors
    /// A row of `facts` has the wrong arity.
    pub fn translate(&mut self, facts: &Facts) -> Result<Facts> {
        collect_rows(&mut self.evaluator, &self.relations, &(facts, EmptyInputs))
    }
}

/// `question`, given the input rows that `program` derives from rustc's `facts`.
pub(super) fn seed_from_rustc(
    question: Question,
    program: &Program,
    facts: &dyn Inputs,
    limits: &Limits,
) -> Result<Question> {
    let inputs: Vec<_> =
        question.inputs().filter_map(|input| program.lookup(&input.name)).collect();
    let mut evaluator = Evaluator::new(&Plan::complete(program, &inputs)?);
    evaluator.set_limits(limits.clone());
    question.given(&collect_rows(&mut evaluator, &inputs, facts)?)
}

/// Whether the facts have any relation that only rustc writes.
pub(super) fn has_rustc_facts(facts: &dyn Inputs) -> bool {
    let mut relations = BUILT_IN.ids().map(|id| &BUILT_IN[id]);
    relations.any(|relation| {
        relation.name != SHARED_INPUT && is_rustc_input(relation) && facts.has_relation(relation)
    })
}

pub(super) fn is_core_input(relation: &Relation) -> bool {
    find_built_in(relation).is_some_and(|relation| INPUTS.contains(&relation.name.as_str()))
}

/// Whether `relation` is one of rustc's 18. One file declares all of those but `cfg_edge`.
pub(super) fn is_rustc_input(relation: &Relation) -> bool {
    let file = BUILT_IN.lookup("subset_base").map(|id| &BUILT_IN[id].span.source);
    let is_in_file =
        |relation: &Relation| file.is_some_and(|file| Arc::ptr_eq(file, &relation.span.source));
    find_built_in(relation)
        .is_some_and(|relation| relation.name == SHARED_INPUT || is_in_file(relation))
}

fn find_built_in(relation: &Relation) -> Option<&'static Relation> {
    let built_in = &BUILT_IN[BUILT_IN.lookup(&relation.name)?];
    (built_in.arity == relation.arity).then_some(built_in)
}

fn collect_rows(
    evaluator: &mut Evaluator,
    relations: &[RelationId],
    inputs: &dyn Inputs,
) -> Result<Facts> {
    let mut tables = evaluator.start(inputs)?;
    let mut facts = Facts::new();
    for &id in relations {
        let name = &tables.plan().program()[id].name;
        let mut rows = tables.collect_rows(id)?;
        rows.sort_unstable();
        facts.declare(name.clone());
        rows.into_iter().for_each(|row| facts.insert(name.clone(), row));
    }
    Ok(facts)
}
