//! What all samples of one question share, and the forward check of one thread.

use std::sync::{Arc, Mutex};

use fastrand::Rng;
use itertools::Itertools;
use kanren::backward::pipeline::SharedBudget;

use kanren::{Limits, Result};

use super::chains::{ChainClass, ChainClassifier, ChainLibrary};
use crate::mutate::{Chain, FlatFunction, Grammar};
use crate::program::reduce::{AnyChecker, AnyFunction};
use crate::program::theory::ProgramTheory;
use crate::program::{Code, Question, Sample, Witness};
use crate::typed::TypeIndex;

/// Checks functions for one question, on any number of threads.
pub(in crate::program) struct Sampler {
    pub(super) question: Question,
    pub theory: Arc<ProgramTheory>,
    /// The theory of a difference lacks the NLL rules, which a near miss must pass too.
    near_miss_theory: Arc<ProgramTheory>,
    pub(super) grammar: Grammar,
    chains: ChainLibrary,
    pub(super) budget: SharedBudget,
    idle_checkers: Mutex<Vec<Checkers>>,
}

struct Checkers {
    failing: AnyChecker,
    near_miss: AnyChecker,
    chains: ChainClassifier,
}

/// One job. What it returns depends only on `rng`.
pub(super) struct Worker<'a> {
    pub sampler: &'a Sampler,
    checkers: Checkers,
    pub rng: Rng,
    pub check_count: usize,
}

impl Sampler {
    pub fn new(question: &Question, limits: Limits) -> Result<Sampler> {
        let build_theories = || -> Result<_> {
            let (theory, mut own_rules) =
                (Arc::new(ProgramTheory::new(question)?), question.clone());
            let near_miss_theory = match own_rules.accepting.take() {
                Some(_) => Arc::new(ProgramTheory::new(&own_rules)?),
                None => Arc::clone(&theory),
            };
            Ok((theory, near_miss_theory))
        };
        let build_grammar = || -> Result<_> {
            let grammar = Grammar::new(question.prelude.as_ref(), &question.items)?;
            Ok((ChainLibrary::new(&grammar)?, grammar))
        };
        let (theories, grammar) = rayon::join(build_theories, build_grammar);
        let ((theory, near_miss_theory), (chains, grammar)) = (theories?, grammar?);
        let (question, budget, idle_checkers) =
            (question.clone(), SharedBudget::new(limits), Mutex::default());
        Ok(Sampler { question, theory, near_miss_theory, grammar, chains, budget, idle_checkers })
    }

    /// Calls `job` with evaluators that keep their buffers for a later one.
    pub(super) fn run_job<T>(&self, rng: Rng, job: impl FnOnce(&mut Worker) -> T) -> T {
        let lock_idle = || self.idle_checkers.lock().expect("`push` and `pop` do not panic");
        let idle = lock_idle().pop();
        let checkers = idle.unwrap_or_else(|| Checkers {
            failing: AnyChecker::new(&self.theory, self.budget.limits()),
            near_miss: AnyChecker::new(&self.near_miss_theory, self.budget.limits()),
            chains: self.chains.build_classifier(),
        });
        let mut worker = Worker { sampler: self, checkers, rng, check_count: 0 };
        let outcome = job(&mut worker);
        lock_idle().push(worker.checkers);
        outcome
    }
}

impl<'a> Worker<'a> {
    /// As [`ChainLibrary::draw_chain`].
    pub fn draw_chain(
        &mut self,
        ty: TypeIndex,
        classes: &[ChainClass],
        allows_effect: bool,
    ) -> Option<&'a Chain> {
        let Sampler { chains, grammar, .. } = self.sampler;
        chains.draw_chain(
            ty,
            classes,
            allows_effect,
            grammar,
            &mut self.checkers.chains,
            &mut self.rng,
        )
    }

    /// `function` in the language of the question, unless it is ill formed or has dead code.
    fn convert_function(&self, function: &FlatFunction) -> Option<AnyFunction> {
        let Grammar { vocabulary, is_subset, .. } = &self.sampler.grammar;
        if *is_subset {
            return function.to_subset(vocabulary).map(AnyFunction::Core);
        }
        let typed = function.to_draft().to_function(vocabulary);
        typed.filter(|own| own.count_size() == function.count_size()).map(AnyFunction::Typed)
    }

    fn charge_check(&mut self) -> Result<()> {
        self.check_count += 1;
        self.sampler.budget.charge_steps(1)
    }

    fn check_converted(
        &mut self,
        function: Option<&AnyFunction>,
    ) -> Result<Option<(Code, Witness)>> {
        self.charge_check()?;
        let Some(function) = function else { return Ok(None) };
        let witness =
            self.checkers.failing.build_witness(function, |theory| theory.sure_witness)?;
        Ok(witness.and_then(|own| Some((own.codes().into_iter().exactly_one().ok()?, own))))
    }

    /// The code and the witness of `function`, if it answers the question with errors of one code.
    pub fn check_failing(&mut self, function: &FlatFunction) -> Result<Option<(Code, Witness)>> {
        self.check_converted(self.convert_function(function).as_ref())
    }

    /// The witness of `function`, if it answers the question with `code` alone.
    pub fn check_code(&mut self, function: &FlatFunction, code: Code) -> Result<Option<Witness>> {
        Ok(self.check_failing(function)?.filter(|own| own.0 == code).map(|own| own.1))
    }

    /// Whether `function` has an error with `code`, whatever others it has.
    pub fn has_code(&mut self, function: &FlatFunction, code: Code) -> Result<bool> {
        self.charge_check()?;
        let Some(function) = self.convert_function(function) else { return Ok(false) };
        let witness = self.checkers.failing.build_witness(&function, |theory| theory.rejected)?;
        Ok(witness.is_some_and(|own| own.codes().contains(&code)))
    }

    /// `function` and its near miss, if the rules and rustc accept that, and `function` has `code`
    /// alone. Each gets the `mut`s of the other, so that their texts differ in one line.
    pub fn check_pair(&mut self, function: &FlatFunction, code: Code) -> Result<Option<Sample>> {
        self.charge_check()?;
        let converted = [function, &function.to_near_miss()].map(|own| self.convert_function(own));
        let [Some(mut failing), Some(mut near_miss)] = converted else { return Ok(None) };
        copy_muts(&mut failing, &near_miss);
        copy_muts(&mut near_miss, &failing);
        let near_miss =
            self.checkers.near_miss.build_witness(&near_miss, |theory| theory.passes)?;
        let Some(near_miss) = near_miss else { return Ok(None) };
        let failing = self.check_converted(Some(&failing))?.filter(|own| own.0 == code);
        Ok(failing.map(|(_, failing)| Sample { failing, near_miss }))
    }
}

fn copy_muts(function: &mut AnyFunction, other: &AnyFunction) {
    match (function, other) {
        (AnyFunction::Core(own), AnyFunction::Core(other)) => own.copy_muts(other),
        (AnyFunction::Typed(own), AnyFunction::Typed(other)) => own.copy_muts(other),
        _ => {}
    }
}
