//! The minimal functions over a prelude. Each size is divided into classes with a solver each,
//! which share the time as in Levin's search: the Nth class of a size gets a share of 1/N.

use std::collections::VecDeque;
use std::sync::Arc;

use itertools::{Itertools, iproduct};
use kanren::backward::circuit::{Grounder, GroundingMode};
use kanren::backward::pipeline::{Event, Options, SharedBudget, WitnessSource};
use kanren::{Diagnostic, Error, Result, Stop};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::checker::Codes;
use super::encoding::{ControlClass, FunctionClass};
use super::execution::ExecutionSide;
use super::induction::SoundnessProof;
use super::partition::{Finding, Partition, SearchContext, TEMPORARY_CODE};
use crate::prelude::Prelude;
use crate::program::theory::ProgramTheory;
use crate::program::{Question, Witness};
use crate::rules::{ExecutionBounds, find_relation, is_relation_contained};
use crate::typed::{Shape, Vocabulary};

/// The most lifetimes in a type of each vocabulary. The formulas of the first are far smaller.
const POSITION_LIMITS: [usize; 2] = [1, usize::MAX];

/// The work of a class in one round, about a tenth of a second.
const WORK_PER_ROUND: u64 = 600_000;

/// A class has stalled after this much work without a result.
const STALLED_WORK: u64 = 1_000_000;

/// Once a larger size has started, the classes of a smaller one get this fraction of their share.
const EARLIER_SIZE_DIVISOR: u64 = 4;

/// The classes that run in parallel. It is fixed so that the order of results is the same on any machine.
const CLASSES_PER_ROUND: usize = 2;

/// The search of one class.
struct ClassSearch {
    class: FunctionClass,
    /// It is grounded in its first round.
    partition: Option<Partition>,
    /// The work since its last result.
    stalled_work: u64,
}

pub(in crate::program) struct TypedSearch {
    context: SearchContext,
    /// While it succeeds, no size needs a search.
    proof: Option<SoundnessProof>,
    max_size: Option<usize>,
    /// A temporary can be replaced with a variable, unless its early death is the error.
    needs_temporaries: bool,
    /// The first size that is not finished, and the first that has not been added to `pending`.
    open_sizes: (usize, usize),
    pending: Vec<ClassSearch>,
    /// The size and the identity of each result of an open size.
    emitted: FxHashSet<(usize, (Shape, Codes))>,
    queue: VecDeque<Result<Event<Witness>>>,
    stop: Option<Stop>,
}

impl TypedSearch {
    pub fn new(
        question: &Question,
        prelude: &Prelude,
        theory: Arc<ProgramTheory>,
        options: Options,
    ) -> Result<TypedSearch> {
        let well_formed = find_relation(&question.rules, "well_formed")?;
        let accepting = question.get_accepting_rules().filter(|_| !question.has_own_codes);
        let seeks_violation = ExecutionBounds::from_rules(&question.rules).is_some();
        let side =
            if seeks_violation { ExecutionSide::Rejecting } else { ExecutionSide::Accepting };
        let goal = match accepting {
            None => theory.clean_witness,
            Some(_) if theory.runs_function => {
                let name = if seeks_violation { "differs_in_loans" } else { "differs" };
                find_relation(&question.rules, name)?
            }
            Some(other) => {
                let is_shared =
                    |name| is_relation_contained(&question.rules, other, name, &options.limits);
                let are_others_shared = is_shared("subset_errors")? && is_shared("move_errors")?;
                find_relation(
                    &question.rules,
                    if are_others_shared { "differs_in_loans" } else { "differs" },
                )?
            }
        };
        let open = theory.inputs.values().copied().collect_vec();
        let grounder = Grounder::new(
            &theory.program,
            &open,
            &[goal, well_formed],
            GroundingMode::DemandDriven,
        )?;
        let needs_temporaries =
            accepting.is_none() && question.iter_codes().any(|code| code.name() == TEMPORARY_CODE);
        // A `Box` is a temporary of any type that rustc cannot promote to a constant.
        let named = [
            &question.items[..],
            &Vec::from_iter((needs_temporaries && question.has_own_codes).then(|| "Box".into())),
        ]
        .concat();
        let vocabularies: Vec<_> = POSITION_LIMITS
            .iter()
            .map(|&limit| Vocabulary::new(prelude, &named, limit))
            .try_collect()?;
        vocabularies[POSITION_LIMITS.len() - 1].require_items(&question.items)?;
        let checker = question.get_accepting_rules().filter(|_| seeks_violation);
        let proof = checker.map(|rules| SoundnessProof::new(&theory, rules)).transpose()?;
        let (budget, (open_sizes, pending, emitted, queue, stop)) =
            (Arc::new(SharedBudget::new(options.limits)), Default::default());
        Ok(TypedSearch {
            context: SearchContext {
                theory,
                vocabularies,
                grounder,
                goal,
                well_formed,
                budget,
                shard: options.shard,
                is_difference: question.accepting.is_some(),
                execution: question.find_execution_bounds().map(|bounds| (side, bounds)),
            },
            proof,
            max_size: options.max_size,
            needs_temporaries,
            open_sizes,
            pending,
            emitted,
            queue,
            stop,
        })
    }

    /// Finishes the next size if the proof covers it, and otherwise gives up the proof.
    fn prove_size(&mut self) -> Result<bool> {
        let Some(proof) = &mut self.proof else { return Ok(false) };
        let is_proved = proof.prove_size(self.open_sizes.1, &self.context)?;
        if is_proved {
            self.open_sizes.1 += 1;
        } else {
            self.proof = None;
        }
        Ok(is_proved)
    }

    /// Adds the classes of the next size, simplest first, if none is pending. For a difference it
    /// suffices that all have stalled: to prove that two rule sets agree on one size takes far longer
    /// than to find a difference in the next.
    fn add_size(&mut self) {
        let (first_open, size) = self.open_sizes;
        let min_work = STALLED_WORK * (size - first_open).pow(2) as u64;
        let has_stalled = self
            .pending
            .iter()
            .all(|own| own.class.size + 1 < size || own.stalled_work >= min_work);
        if (self.pending.is_empty() || self.context.is_difference && has_stalled)
            && self.max_size.is_none_or(|max| size <= max)
        {
            let temporaries =
                [false, true].into_iter().take(1 + usize::from(self.needs_temporaries));
            let controls = [ControlClass::Straight, ControlClass::Branching, ControlClass::Looping];
            for (has_temporary, vocabulary, control) in
                iproduct!(temporaries, 0..POSITION_LIMITS.len(), controls)
            {
                let class = FunctionClass { size, vocabulary, control, has_temporary };
                self.pending.push(ClassSearch { class, partition: None, stalled_work: 0 });
            }
            // A subtle defect needs aliasing, and so the larger types, more often than control flow.
            if self.seeks_violation() {
                self.pending.sort_by_key(|own| (own.class.size, own.class.control));
            }
            self.open_sizes.1 += 1;
        }
    }

    fn seeks_violation(&self) -> bool {
        matches!(self.context.execution, Some((ExecutionSide::Rejecting, _)))
    }

    fn run_round(&mut self) -> Result<()> {
        if self.prove_size()? {
            return Ok(());
        }
        self.add_size();
        let (sizes, end) =
            (self.pending.iter().map(|own| own.class.size).collect_vec(), self.open_sizes.1);
        // Each class with control flow has many paths, so those without get a larger share.
        let exponent = if self.seeks_violation() { 2 } else { 1 };
        let claims = self.pending.iter_mut().enumerate().sorted_by_key(|(index, own)| {
            let rank =
                sizes[..=*index].iter().filter(|&&size| size == own.class.size).count() as u64;
            (own.stalled_work + STALLED_WORK)
                * rank.pow(exponent)
                * if own.class.size + 1 < end { EARLIER_SIZE_DIVISOR } else { 1 }
        });
        let chosen = claims
            .take(CLASSES_PER_ROUND)
            .sorted_by_key(|&(index, _)| index)
            .map(|(_, own)| own)
            .collect_vec();
        // Most runs ask for few results, so the first rounds are short.
        let max_count = 1 + self.emitted.len();
        let outcomes: Vec<_> = chosen
            .into_par_iter()
            .map(|own| {
                let mut findings = Vec::new();
                (own.advance(&self.context, max_count, &mut findings), findings)
            })
            .collect();
        let (outcomes, findings): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();
        for (identity, witness) in findings.into_iter().flatten() {
            if self.emitted.insert((witness.size(), identity)) {
                self.queue.push_back(Ok(Event::Found(witness)));
            }
        }
        outcomes.into_iter().collect()
    }

    fn finish_sizes(&mut self) {
        self.pending.retain(|own| !own.partition.as_ref().is_some_and(Partition::is_finished));
        let first_open = self.pending.first().map_or(self.open_sizes.1, |own| own.class.size);
        for size in std::mem::replace(&mut self.open_sizes.0, first_open)..first_open {
            let count = self.emitted.extract_if(|&(own, _)| own == size).count();
            self.queue.push_back(Ok(Event::SizeFinished { size, count, is_complete: true }));
        }
        if self.max_size.is_some_and(|max_size| first_open > max_size) {
            self.stop = Some(Stop::Enough);
        }
    }
}

impl ClassSearch {
    fn advance(
        &mut self,
        context: &SearchContext,
        max_count: usize,
        findings: &mut Vec<Finding>,
    ) -> Result<()> {
        let partition = match &mut self.partition {
            Some(partition) => partition,
            None => self.partition.insert(Partition::new(context, self.class)?),
        };
        let earlier_work = partition.count_work();
        partition.advance(
            &context.vocabularies[self.class.vocabulary],
            WORK_PER_ROUND,
            max_count,
            findings,
        )?;
        self.stalled_work = if findings.is_empty() {
            self.stalled_work + partition.count_work() - earlier_work
        } else {
            0
        };
        Ok(())
    }
}

impl WitnessSource<Witness> for TypedSearch {
    fn next_event(&mut self) -> Option<Result<Event<Witness>>> {
        while self.queue.is_empty() && self.stop.is_none() {
            match self.run_round() {
                Ok(()) => self.finish_sizes(),
                Err(error) => {
                    self.stop = Some(Error::to_stop(&error));
                    self.queue.push_back(Err(error));
                }
            }
        }
        self.queue.pop_front()
    }

    fn stop(&self) -> Option<Stop> {
        self.stop.filter(|_| self.queue.is_empty())
    }

    fn get_warning(&self) -> Option<&Diagnostic> {
        None
    }

    fn count_steps(&self) -> u64 {
        self.context.budget.step_count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    /// Whether the proof covers `max_size`. The search must not find a function if it does not.
    fn is_proved_sound(rules: &RuleSet, prelude: &str, max_size: usize) -> bool {
        let prelude = Prelude::open(prelude).unwrap();
        let question = Question::errors(&RuleSet::Execution.load_for_functions().unwrap()).unwrap();
        let question = question.with_prelude(&prelude).unwrap();
        let question = question.accepted_by(&rules.program().unwrap(), None).unwrap();
        let theory = Arc::new(ProgramTheory::new(&question).unwrap());
        let options = Options { max_size: Some(max_size), ..Options::default() };
        let mut search = TypedSearch::new(&question, &prelude, theory, options).unwrap();
        while let Some(event) = search.next_event() {
            assert!(matches!(event.unwrap(), Event::SizeFinished { count: 0, .. }), "{rules}");
        }
        search.proof.is_some()
    }

    #[test]
    fn an_invariant_proves_each_borrow_check_sound() {
        for rules in [RuleSet::Nll, RuleSet::Alpha, RuleSet::Polonius] {
            assert!(is_proved_sound(&rules, Prelude::STANDARD_NAME, 2), "{rules}");
        }
    }

    #[test]
    fn a_destructor_is_left_to_the_search() {
        assert!(!is_proved_sound(&RuleSet::Alpha, "../docs/examples/guard.rs", 2));
    }
}
