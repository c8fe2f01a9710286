//! Proposing the functions of one size that may be minimal.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::{Itertools, iproduct};
use kanren::Result;
use kanren::backward::circuit::{BitParallelSimulator, Grounder, Logic};
use kanren::backward::pipeline::{Batch, Candidate, Proposer, SharedBudget};
use rustc_hash::FxHashMap;

use super::circuit::{SkeletonCircuit, build_grounder};
use super::fill::{Completion, SearchSpace, SlotSearch};
use crate::language::{BaseType, Function, Skeleton};
use crate::program::theory::ProgramTheory;

/// How many completions are buffered before their reductions are evaluated together.
const BUFFER_CAPACITY: usize = 1 << 14;

/// A circuit that is built by the first thread to need it.
type SharedCircuit = Arc<OnceLock<Result<Arc<SkeletonCircuit>>>>;

/// Proposes the completions of each skeleton that are witnesses.
pub(in crate::program) struct SkeletonProposer {
    theory: Arc<ProgramTheory>,
    grounder: Grounder,
    /// The circuits for the reductions that have occurred at the current size.
    cache: Mutex<FxHashMap<SearchSpace, SharedCircuit>>,
}

impl SkeletonProposer {
    pub fn new(theory: Arc<ProgramTheory>) -> Result<SkeletonProposer> {
        let grounder = build_grounder(&theory, &[theory.shows, theory.witness])?;
        Ok(SkeletonProposer { grounder, theory, cache: Mutex::default() })
    }

    /// Starts a search for every completion that has a requested code, minimal or not.
    pub fn start_completion(
        &self,
        space: SearchSpace,
        budget: &SharedBudget,
    ) -> Result<SlotSearch> {
        Ok(SlotSearch::new(self.build_circuit(&space, budget)?, space, self.theory.shows))
    }

    fn build_circuit(&self, space: &SearchSpace, budget: &SharedBudget) -> Result<SkeletonCircuit> {
        let ((skeleton, bases), rules) = (space, (&*self.theory, &self.grounder));
        SkeletonCircuit::new(skeleton, skeleton.list_candidates(bases), rules, budget.limits())
    }

    fn get_circuit(
        &self,
        space: SearchSpace,
        budget: &SharedBudget,
    ) -> Result<Arc<SkeletonCircuit>> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = Arc::clone(cache.entry(space.clone()).or_default());
        drop(cache);
        let charge = |built: &SkeletonCircuit| budget.charge_memory(built.circuit.estimate_bytes());
        let build = || self.build_circuit(&space, budget).inspect(charge).map(Arc::new);
        shared.get_or_init(build).clone()
    }

    /// Drops each completion that has a reduction with the same code. The pipeline would do the
    /// same, but one function at a time.
    fn drop_reducible(
        &self,
        completions: &mut Vec<Completion>,
        budget: &SharedBudget,
    ) -> Result<()> {
        let mut simulator = BitParallelSimulator::default();
        for reduce in Function::REDUCTIONS {
            let mut groups: FxHashMap<SearchSpace, Vec<(Function, usize)>> = FxHashMap::default();
            for (index, (function, _)) in completions.iter().enumerate() {
                for reduced in reduce(function) {
                    let space = (reduced.to_skeleton(), reduced.find_max_base_type().get_class());
                    groups.entry(space).or_default().push((reduced, index));
                }
            }
            let mut is_reducible = vec![false; completions.len()];
            for (space, mut group) in groups {
                group.retain(|&(_, index)| !is_reducible[index]);
                let circuit = self.get_circuit(space, budget)?;
                let wires = circuit.list_code_wires(self.theory.shows);
                for batch in group.chunks(Logic::TwoValued.lane_count()) {
                    simulator.reset(&circuit.circuit, Logic::TwoValued);
                    for (lane, (reduced, _)) in batch.iter().enumerate() {
                        circuit.load_function(reduced, &mut simulator, lane);
                    }
                    simulator.run(&circuit.circuit, budget.limits())?;
                    for (lane, &(_, index)) in batch.iter().enumerate() {
                        let entry = wires.iter().find(|(code, _)| *code == completions[index].1);
                        is_reducible[index] |=
                            entry.is_some_and(|&(_, wire)| simulator.is_true_in_lane(wire, lane));
                    }
                }
            }
            let mut is_reducible = is_reducible.into_iter();
            completions.retain(|_| is_reducible.next() == Some(false));
        }
        Ok(())
    }
}

/// Partitions are disjoint: a canonical function has one skeleton and one class of base types.
impl Proposer for SkeletonProposer {
    type Candidate = Function;
    type Partition = SearchSpace;

    fn plan_partitions(
        &mut self,
        size: usize,
        budget: &SharedBudget,
    ) -> Result<Option<Vec<Batch<SearchSpace>>>> {
        self.cache = Mutex::default();
        let skeletons = Skeleton::enumerate(size, budget)?;
        let groups = skeletons.into_iter().into_group_map_by(Skeleton::count_scopes);
        let classes = [BaseType::Integer, BaseType::Struct].map(BaseType::get_class);
        let batches = iproduct!(classes, groups.keys().sorted()).map(|(bases, scope_count)| {
            groups[scope_count].iter().map(|skeleton| (skeleton.clone(), bases)).collect()
        });
        Ok(Some(batches.collect()))
    }

    fn propose_candidates(
        &self,
        space: &SearchSpace,
        budget: &SharedBudget,
        offer: &mut dyn FnMut(Function) -> Result<()>,
    ) -> Result<()> {
        let circuit = self.build_circuit(space, budget)?;
        let mut search = SlotSearch::new(circuit, space.clone(), self.theory.witness);
        let mut flush = |buffer: &mut Vec<Completion>| {
            self.drop_reducible(buffer, budget)?;
            let is_canonical = |found: &Completion| found.0.clone().into_canonical() == found.0;
            buffer.drain(..).filter(is_canonical).try_for_each(|(function, _)| offer(function))
        };
        let mut buffer = Vec::new();
        while let Some(completions) = search.advance(budget)? {
            buffer.extend(completions);
            if buffer.len() >= BUFFER_CAPACITY {
                flush(&mut buffer)?;
            }
        }
        flush(&mut buffer)
    }
}
