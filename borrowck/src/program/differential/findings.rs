//! Groups like disagreements into findings.
//!
//! A disagreement is like a finding if it includes the finding's signature, and its program has each
//! construct that shrinking could not remove from the finding's. That test needs no run of the
//! checker, so the number of programs that are shrunk depends only on the number of findings.

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use kanren::Result;
use rayon::prelude::*;

use super::outcome::{Disagreement, Outcome};
use super::shrink::{Counterexample, CounterexampleShrinker};
use super::signature::DisagreementSignature;
use crate::program::Witness;

/// How many programs of one finding are shrunk, since each may reach another local minimum.
const MAX_SHRINKS_PER_FINDING: usize = 3;

/// Like disagreements between a checker and the rules.
#[derive(Clone, Debug)]
pub struct Finding {
    /// How the checker disagrees.
    pub kind: Disagreement,
    /// The smallest program that shows it, with the errors that the rules derive.
    pub witness: Witness,
    /// What the checker does with `witness` alone.
    pub outcome: Outcome,
    /// The generated program from which `witness` was shrunk.
    pub original: Witness,
    /// The number of generated programs that show it.
    pub count: usize,
    /// Whether shrinking finished. It does unless a limit or an error stops it.
    pub is_minimal: bool,
}

struct Group {
    finding: Finding,
    signature: DisagreementSignature,
    constructs: BTreeSet<String>,
    shrink_count: usize,
}

impl Group {
    fn matches(&self, signature: &DisagreementSignature, constructs: &BTreeSet<String>) -> bool {
        signature.includes(&self.signature) && constructs.is_superset(&self.constructs)
    }

    /// Adds the programs of `other`, which matches this group.
    fn absorb(&mut self, other: Group) {
        let get_rank = |own: &Finding| (own.witness.size(), own.witness.source().len());
        let count = self.finding.count + other.finding.count;
        if other.finding.is_minimal && get_rank(&other.finding) < get_rank(&self.finding) {
            self.finding = other.finding;
        }
        self.finding.count = count;
        self.shrink_count += other.shrink_count;
    }
}

/// The result depends on the order of the counterexamples, but not on how they are batched.
#[derive(Default)]
pub(super) struct FindingSet(Vec<Group>);

impl FindingSet {
    /// Adds every one of `counterexamples`, even if an error stops the shrinking.
    pub fn add_all(
        &mut self,
        counterexamples: Vec<Counterexample>,
        shrinker: &CounterexampleShrinker,
    ) -> Result<()> {
        let mut result = Ok(());
        let mut queue: VecDeque<_> = counterexamples.into_iter().map(|own| (own, None)).collect();
        while let Some((next, shrunk)) = queue.front() {
            if let Some(index) = self.find_saturated_group(next) {
                self.0[index].finding.count += 1;
            } else if shrunk.is_none() {
                // The other threads speculate on later programs that will probably be shrunk too.
                let jobs = queue.iter_mut().filter(|(own, shrunk)| {
                    shrunk.is_none() && self.find_saturated_group(own).is_none()
                });
                let jobs = jobs.unique_by(|(own, _)| own.signature.clone());
                let thread_count = if result.is_ok() { rayon::current_num_threads() } else { 1 };
                let jobs = jobs.take(thread_count).collect_vec().into_par_iter();
                let results = jobs.map(|(own, shrunk)| {
                    let mut smallest = own.clone();
                    let result = shrinker.shrink(&mut smallest);
                    *shrunk = Some((smallest, result.is_ok()));
                    result
                });
                result = results.collect::<Vec<_>>().into_iter().fold(result, Result::and);
                continue;
            }
            if let Some((original, Some((smallest, is_minimal)))) = queue.pop_front()
                && self.find_saturated_group(&original).is_none()
            {
                self.add_shrunk(original.witness, smallest, is_minimal);
            }
        }
        result
    }

    /// The index of a group that `counterexample` joins without being shrunk.
    fn find_saturated_group(&self, counterexample: &Counterexample) -> Option<usize> {
        let Counterexample { witness, signature, .. } = counterexample;
        let constructs = witness.text.list_constructs();
        let is_timeout = signature.kind == Disagreement::Timeout;
        self.0.iter().position(|group| {
            (is_timeout || group.shrink_count >= MAX_SHRINKS_PER_FINDING)
                && group.finding.witness.size() <= witness.size()
                && group.matches(signature, &constructs)
        })
    }

    fn add_shrunk(&mut self, original: Witness, smallest: Counterexample, is_minimal: bool) {
        let Counterexample { witness, outcome, signature } = smallest;
        // A reduction can introduce a construct, such as `make()`, that like programs do not have.
        let constructs = &witness.text.list_constructs() & &original.text.list_constructs();
        let kind = signature.kind;
        let finding = Finding { kind, witness, outcome, original, count: 1, is_minimal };
        let mut new = Group { finding, signature, constructs, shrink_count: 1 };
        // The constructs of a program that is not minimal say nothing about the cause.
        let is_alike = |old: &&mut Group| {
            old.matches(&new.signature, if is_minimal { &new.constructs } else { &old.constructs })
        };
        if let Some(old) = self.0.iter_mut().find(is_alike) {
            return old.absorb(new);
        }
        let is_subsumed =
            |old: &mut Group| is_minimal && new.matches(&old.signature, &old.constructs);
        for old in self.0.extract_if(.., is_subsumed).collect_vec() {
            new.absorb(old);
        }
        self.0.push(new);
    }

    /// The findings by kind, and then smallest first.
    pub fn into_findings(self) -> Vec<Finding> {
        let findings = self.0.into_iter().map(|group| group.finding);
        findings.sorted_by_key(|own| (own.kind, own.witness.size(), own.witness.codes())).collect()
    }
}
