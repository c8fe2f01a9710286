//! A sound and incomplete prover for the containment of one relation in another, which is
//! undecidable for Datalog.
//!
//! It is Houdini: it guesses lemmas from the relations that only the premise reaches to those that
//! the conclusion reaches, and removes each one that is not inductive until none is removed. The
//! induction is on the height of a derivation, and its step is the canonical database test: freeze
//! the body of a rule, close it under the lemmas and the conclusion's rules, and look up the row
//! that the lemma requires.

mod candidates;
mod database;
mod horn;

use itertools::{Itertools, chain};
use rustc_hash::{FxHashMap, FxHashSet};

use self::candidates::{build_inclusion_lemma, list_candidate_lemmas};
use self::database::CanonicalDatabase;
use self::horn::{AtomicFormula, HornClause, Predicate};
use crate::error::Result;
use crate::fixpoint::{Strata, normalize};
use crate::ir::RelationId;
use crate::limits::Limits;
use crate::program::Program;
use crate::term::{Term, Var};

/// The number of row comparisons after which a proof attempt derives no further row.
const MAX_COMPARISON_COUNT: usize = 1_000_000;

/// The assumption that each value in one column also occurs in another.
#[derive(Clone, Copy, Debug)]
pub struct InclusionDependency {
    /// A relation, and the index of the column whose values are included.
    pub source: (RelationId, usize),
    /// A relation, and the index of the column that includes them.
    pub target: (RelationId, usize),
}

/// Returns `true` only if each row of `premise` is a row of `conclusion`, for all inputs under which
/// `assumptions` hold. `false` means that no proof was found.
///
/// A negation, constraint or arithmetic literal in the rules of `conclusion` is proved only by the
/// same literal in a rule of `premise`. [`import_rules`](super::import_rules) links two programs so
/// that they share the relations that they define identically.
///
/// # Errors
/// Fails if the rules are not stratified, at the deadline of `limits`, or on its interrupt.
///
/// # Panics
/// May panic if an assumption names a column that its relation lacks.
pub fn prove_containment(
    program: &Program,
    premise: RelationId,
    conclusion: RelationId,
    assumptions: &[InclusionDependency],
    limits: &Limits,
) -> Result<bool> {
    if program[premise].arity != program[conclusion].arity {
        return Ok(false);
    }
    let normalized = normalize(program, &[premise, conclusion])?;
    let program = &normalized.program;
    let encode_rules = |ids: &[RelationId]| {
        ids.iter().flat_map(|&id| HornClause::encode_relation(&normalized, id)).collect_vec()
    };
    let conclusion_relations = program.find_reachable([conclusion]);
    let mut theorems = encode_rules(&conclusion_relations);
    theorems.retain(|rule| rule.is_exact);
    let mut prover =
        Prover { program, assumptions, limits, theorems, remaining_work: MAX_COMPARISON_COUNT };

    let targets = list_lemma_targets(program, premise, conclusion);
    let goal = build_inclusion_lemma(premise, conclusion, program[premise].arity);
    for mut component in Strata::new(program, &[premise]).components {
        // Induction needs every row to come from a rule, which is false of an input.
        component.retain(|id| {
            let is_derived = program[*id].declaration().is_some() && !program[*id].is_input();
            is_derived && !conclusion_relations.contains(id)
        });
        let pairs = component.iter().cartesian_product(&targets);
        let mut lemmas = pairs
            .flat_map(|(&source, &target)| list_candidate_lemmas(program, source, target))
            .collect_vec();
        lemmas.extend(component.contains(&premise).then(|| goal.clone()));
        prover.prove_inductive_lemmas(&encode_rules(&component), lemmas)?;
    }
    Ok(prover.compute_consequences(goal.body, &[])?.contains(&goal.head))
}

/// `conclusion`, and the relations that it reaches without passing through one that `premise` reaches.
fn list_lemma_targets(
    program: &Program,
    premise: RelationId,
    conclusion: RelationId,
) -> Vec<RelationId> {
    let premise_relations = FxHashSet::from_iter(program.find_reachable([premise]));
    let callers = program.find_reachable([conclusion]).into_iter();
    let calls =
        callers.filter(|id| !premise_relations.contains(id)).flat_map(|id| program[id].calls());
    chain([conclusion], calls.map(|call| call.relation)).unique().collect()
}

struct Prover<'a> {
    program: &'a Program,
    assumptions: &'a [InclusionDependency],
    limits: &'a Limits,
    /// The clauses that hold in every model: the conclusion's rules, and the lemmas proved so far.
    theorems: Vec<HornClause>,
    remaining_work: usize,
}

impl Prover<'_> {
    /// Adds to the theorems the greatest subset of `lemmas` that each of `rules` preserves.
    fn prove_inductive_lemmas(
        &mut self,
        rules: &[HornClause],
        mut lemmas: Vec<HornClause>,
    ) -> Result<()> {
        let mut previous_count = usize::MAX;
        while std::mem::replace(&mut previous_count, lemmas.len()) != lemmas.len() {
            for rule in rules {
                lemmas = self.select_preserved_lemmas(rule, &lemmas)?;
            }
        }
        self.theorems.extend(lemmas);
        Ok(())
    }

    /// The `lemmas` that hold of the head of `rule` if all of them hold of its body.
    ///
    /// No theorem or lemma derives a relation that is under induction, so the hypotheses apply only
    /// to the rows of the body, whose derivations are lower than that of the head.
    fn select_preserved_lemmas(
        &mut self,
        rule: &HornClause,
        lemmas: &[HornClause],
    ) -> Result<Vec<HornClause>> {
        let (mut databases, mut preserved) = (FxHashMap::default(), Vec::new());
        for lemma in lemmas {
            if let Some((guards, required)) = lemma.resolve_first_premise(rule) {
                if !databases.contains_key(&guards) {
                    let facts = chain(&rule.body, &guards).cloned().collect();
                    databases.insert(guards.clone(), self.compute_consequences(facts, lemmas)?);
                }
                if !databases[&guards].contains(&required) {
                    continue;
                }
            }
            preserved.push(lemma.clone());
        }
        Ok(preserved)
    }

    /// What follows from `facts` by the assumptions, the theorems and `hypotheses`.
    fn compute_consequences(
        &mut self,
        mut facts: Vec<AtomicFormula>,
        hypotheses: &[HornClause],
    ) -> Result<CanonicalDatabase> {
        self.chase_assumptions(&mut facts);
        let mut database = CanonicalDatabase::new(facts);
        let clauses = chain(&self.theorems, hypotheses);
        database.saturate(clauses, &mut self.remaining_work, self.limits)?;
        Ok(database)
    }

    /// One round of the chase: adds the row that each assumption requires for each of `facts`.
    fn chase_assumptions(&self, facts: &mut Vec<AtomicFormula>) {
        // No clause has so many variables, so these are distinct from the frozen ones.
        let mut fresh_variables = (u32::MAX / 2..).map(|index| Term::from(Var(index)));
        for &InclusionDependency { source, target } in self.assumptions {
            let matches =
                facts.iter().filter(|fact| fact.predicate == Predicate::Positive(source.0));
            for value in matches.map(|fact| fact.arguments[source.1].clone()).collect_vec() {
                let arity = self.program[target.0].arity;
                let mut arguments = fresh_variables.by_ref().take(arity).collect_vec();
                arguments[target.1] = value;
                facts.push(AtomicFormula::from_row(target.0, arguments));
            }
        }
    }
}
