//! Adaptive join ordering. A rule starts in an order that needs no statistics, and is planned again
//! from samples of its tables each time that its work has multiplied.
//!
//! Small inputs thus pay for no planning, and large ones for a bounded fraction of their work. A run
//! that gets a new order starts again, which is sound because inserting a row twice does nothing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::frame::JoinFrame;
use crate::fixpoint::plan::join::Join;
use crate::fixpoint::plan::{CompiledPlan, JoinSearch, RuleSample, RuleVariant};
use crate::fixpoint::store::TableStore;

/// About half a millisecond, which is somewhat more than the search for a short rule takes.
const DEFAULT_THRESHOLD: u64 = 1 << 16;
/// The work between two searches grows to this multiple of the threshold, unless one run is longer.
const MAX_INTERVAL_RATIO: u64 = 64;
/// A longer run pays for a wider search, up to this factor.
const MAX_EFFORT: u64 = 8;
/// A cost-based order is replaced only by one that is this much cheaper, since estimates are noisy.
const MIN_SAVING_RATIO: f64 = 1.5;

#[derive(Clone, Copy, Debug, Default)]
pub struct VariantCounts {
    pub run_count: u64,
    /// The rows that it was the first to derive.
    pub row_count: u64,
    pub work: u64,
}

#[derive(Debug)]
struct ChosenJoin {
    join: Arc<Join>,
    /// The variant's work at which it is planned again.
    due_work: u64,
}

/// The join that each rule variant uses in the current evaluation.
#[derive(Debug, Default)]
pub struct JoinSelector {
    /// The work after which a short rule is first planned from samples.
    pub threshold: u64,
    /// By the index of the variant.
    pub counts: Vec<VariantCounts>,
    chosen: FxHashMap<usize, ChosenJoin>,
    /// The work of the running variant when its run began.
    run_start_work: u64,
}

impl JoinSelector {
    pub fn new(plan: &CompiledPlan) -> JoinSelector {
        let counts = vec![VariantCounts::default(); plan.variant_count];
        JoinSelector { threshold: DEFAULT_THRESHOLD, counts, ..JoinSelector::default() }
    }

    pub fn reset(&mut self) {
        self.counts.fill(VariantCounts::default());
        self.chosen.clear();
    }

    #[inline]
    pub fn start_run(&mut self, variant: &RuleVariant) {
        let counts = &mut self.counts[variant.index];
        counts.run_count += 1;
        self.run_start_work = counts.work;
    }

    /// The cost-based join of `variant`, if it has one, and the work until it is planned again.
    #[inline]
    pub fn get_join(&self, variant: &RuleVariant) -> (Option<Arc<Join>>, u64) {
        let chosen = self.chosen.get(&variant.index);
        let due_work = chosen.map_or(self.get_threshold(variant), |chosen| chosen.due_work);
        let remaining_work = due_work.saturating_sub(self.counts[variant.index].work);
        (chosen.map(|chosen| Arc::clone(&chosen.join)), remaining_work)
    }

    #[inline]
    fn get_threshold(&self, variant: &RuleVariant) -> u64 {
        variant.search_time.map_or(u64::MAX, |time| self.threshold.saturating_mul(time))
    }

    /// Plans the running `variant` again. Returns whether its join has changed.
    #[cold]
    pub fn replan_variant(
        &mut self,
        variant: &RuleVariant,
        plan: &CompiledPlan,
        store: &TableStore,
        frame: &JoinFrame,
    ) -> bool {
        let VariantCounts { run_count, work, .. } = self.counts[variant.index];
        if let Some(kernel) = build_closure_kernel(variant, plan) {
            self.chosen
                .insert(variant.index, ChosenJoin { join: Arc::new(kernel), due_work: u64::MAX });
            return true;
        }
        let (rule, delta_index) = (&*variant.rule, variant.delta_index);
        let delta = delta_index.map(|index| (index, &frame.delta));
        let sample = RuleSample::new(rule, store, delta, &frame.values);
        let mut search =
            JoinSearch { rule, catalog: &plan.catalog, delta_index, sample, run_count };
        let (threshold, run_work) = (self.get_threshold(variant), work - self.run_start_work);
        let effort = (run_work / threshold.saturating_mul(2).max(1)).clamp(1, MAX_EFFORT);
        let (cheapest, cost) = search.find_cheapest(effort as usize);
        let current = self.chosen.remove(&variant.index).map(|chosen| chosen.join);
        let kept = current.filter(|join| search.estimate_cost(join) < MIN_SAVING_RATIO * cost);
        let is_changed = kept.is_none();

        // The interval exceeds the work of this run so far, so that its restarts come to an end.
        let max_interval = threshold.saturating_mul(MAX_INTERVAL_RATIO);
        let interval = max_interval.min(3 * work).max(3 * run_work + 1);
        let join = kept.unwrap_or_else(|| Arc::new(cheapest));
        self.chosen.insert(variant.index, ChosenJoin { join, due_work: work + interval });
        is_changed
    }
}

/// The closure kernel of `variant`, if it has one and is the whole recursion of its stratum.
fn build_closure_kernel(variant: &RuleVariant, plan: &CompiledPlan) -> Option<Join> {
    let table = variant.rule.table;
    let is_alone = plan.catalog.tables[table].stratum.len() == 1
        && plan.relations[table].iter_delta_readers().count() == 1;
    variant.rule.build_closure_kernel(&plan.catalog, variant.delta_index.filter(|_| is_alone)?)
}
