//! A flat profile of a search.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::outline::EventCounts;
use crate::search::observer::{Event, Lane, NodeId, Observer};
use crate::term::Name;

/// Counts a search's events by relation, over all lanes.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    costs: IndexMap<Name, EventCounts, FxBuildHasher>,
    /// For each step after the query, the index of its relation in `costs`.
    steps: BTreeMap<Lane, Vec<u32>>,
}

impl Profile {
    /// Each relation that was called, with the most called first. A failure counts for the last
    /// call on its branch, and answers are not counted.
    pub fn get_costs(&self) -> Vec<(&Name, EventCounts)> {
        let costs = self.costs.iter().map(|(name, cost)| (name, *cost));
        costs.sorted_by_key(|(name, cost)| (Reverse(cost.calls), *name)).collect()
    }
}

impl Observer for Profile {
    fn observe(&mut self, lane: Lane, event: Event) {
        match event {
            Event::Call { call, .. } => {
                let entry = self.costs.entry(call.relation);
                self.steps.entry(lane).or_default().push(entry.index() as u32);
                entry.or_default().calls += 1;
            }
            Event::Fail(NodeId(step)) => {
                let get_index = || self.steps.get(&lane)?.get((step as usize).checked_sub(1)?);
                if let Some(&index) = get_index() {
                    self.costs[index as usize].failures += 1;
                }
            }
            Event::Reorder(_, reorder) => {
                self.costs.entry(reorder.postponed.relation).or_default().postponed += 1;
            }
            Event::Answer(..) => {}
        }
    }
}
