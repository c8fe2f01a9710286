//! The scan step, which abduces: each ground fact that an item can scan becomes a child node.

use std::sync::Arc;

use itertools::Itertools;

use super::adorned::{AdornedProgram, EarleyOp};
use super::chart::{ChartNode, EarleyChart, EarleyItem, Transition};
use super::closure::{SetBuffers, SetBuilder};
use super::context::ContextAnalysis;
use super::database::SkolemCounts;
use super::required_facts::{PatternList, exceeds_fact_count};
use crate::backward::theory::{Arg, GroundFact, Tuple, ValueId, bind_args};
use crate::error::Result;

/// With more scan items than this, as when a large function is loaded, their facts are too many to
/// list at once.
const MAX_EAGER_SCAN_ITEMS: usize = 256;

/// A fact to abduce, and an item that has scanned it.
type ScanResult = (GroundFact, EarleyItem);

impl SetBuilder<'_, '_> {
    /// Finishes the set, and appends to `nodes` a child for each fact that its items can scan.
    pub fn add_children(&mut self, nodes: &mut Vec<ChartNode>) -> Result<()> {
        self.prune_scan_items()?;
        if self.state.scan_items.len() > MAX_EAGER_SCAN_ITEMS {
            self.defer_scans(nodes);
        } else if let scans @ [_, ..] = &self.scan_all_items()?[..] {
            add_nodes(&self.finish_set(), scans, |fact| Transition::Abduce(fact.clone()), nodes);
        }
        Ok(())
    }

    /// Appends to `nodes` the children of a [`Transition::DeferredScan`] node.
    pub fn resume_scan(&mut self, node: &ChartNode, nodes: &mut Vec<ChartNode>) -> Result<()> {
        self.state.scan_items.extend(node.items.iter().cloned());
        let scans = self.scan_all_items()?;
        add_nodes(&node.chart, &scans, |fact| Transition::Abduce(fact.clone()), nodes);
        Ok(())
    }

    /// Appends a node for each pattern that is scanned. Those with the fewest wildcards come first,
    /// because they are the quickest to search.
    fn defer_scans(&mut self, nodes: &mut Vec<ChartNode>) {
        let chart = self.finish_set();
        let items = self.state.scan_items.drain(..).map(|item| {
            let pattern = get_abducible(self.program, &item).to_pattern(&item.bindings);
            let wildcard_count = pattern.args.iter().filter(|&&arg| arg == ValueId::ANY).count();
            ((wildcard_count, pattern), item)
        });
        add_nodes(&chart, items.sorted_unstable().as_slice(), |_| Transition::DeferredScan, nodes);
    }

    fn finish_set(&mut self) -> Arc<EarleyChart> {
        let last = Arc::new(std::mem::take(&mut self.state.set));
        let sets = self.chart.sets.iter().cloned().chain([last]).collect();
        Arc::new(EarleyChart { facts: self.database.abduced.to_vec(), sets })
    }

    /// Keeps only the scan items that could contribute to a proof of the goal.
    pub fn prune_scan_items(&mut self) -> Result<()> {
        let SetBuilder { program, chart, database, .. } = *self;
        let SetBuffers { set, liveness, scan_items, .. } = self.state;
        liveness.clear();
        let mut analysis = ContextAnalysis { program, chart, database, set, liveness };
        analysis.compute_contexts(self.budget.limits())?;
        scan_items.retain(|item| analysis.is_live(item.origin));
        Ok(())
    }

    /// The sorted, distinct results of all scan items.
    fn scan_all_items(&mut self) -> Result<Vec<ScanResult>> {
        let skolem_counts = SkolemCounts::new(self.database.theory, self.database.abduced);
        let mut scans = Vec::new();
        while let Some(item) = self.state.scan_items.pop() {
            self.scan_item(&item, &skolem_counts, &mut scans)?;
        }
        scans.sort_unstable();
        scans.dedup();
        Ok(scans)
    }

    /// Appends each new fact that `item` can scan without its proof exceeding the size bound.
    fn scan_item(
        &mut self,
        item: &EarleyItem,
        skolem_counts: &SkolemCounts,
        scans: &mut Vec<ScanResult>,
    ) -> Result<()> {
        let [rule, rest] = [item.dot, item.dot.next()].map(|dot| self.program.get_dotted_rule(dot));
        let (tuple, database) = (get_abducible(self.program, item), self.database);
        let context = self.chart.get_call(&self.state.set, item.origin).context.iter();
        let outer = context.flat_map(|context| context.required.iter());
        let outer: PatternList = outer.filter(|fact| !database.has_match(fact)).cloned().collect();
        let mut pattern = tuple.to_pattern(&item.bindings);
        database.visit_instances(&mut pattern, skolem_counts, &mut |fact| {
            self.state.count_step(self.budget)?;
            let (mut item, is_ground) = (item.clone(), fact.find_wildcard().is_none());
            let is_match = bind_args(&tuple.args, &fact.args, &mut item.bindings);
            if !is_match || (is_ground && database.has_match(fact)) {
                return Ok(false);
            }
            let local = rest.required.iter().map(|tuple| tuple.to_pattern(&item.bindings));
            let missing =
                local.filter(|other| !database.has_match(other)).chain(outer.iter().cloned());
            let missing: PatternList = missing.filter(|other| other.is_disjoint(fact)).collect();
            if exceeds_fact_count(&missing, self.remaining_size - 1) {
                self.state.hit_size_bound = true;
                return Ok(false);
            }
            if is_ground {
                scans.push((fact.clone(), item.advance_dot(rule)));
                self.budget.check_memory(scans.len() * size_of::<(ScanResult, ChartNode)>())?;
            }
            Ok(true)
        })
    }
}

fn get_abducible<'a>(program: &'a AdornedProgram, item: &EarleyItem) -> &'a Tuple<Arg> {
    let EarleyOp::Scan(tuple) = &program.get_dotted_rule(item.dot).operation else {
        unreachable!("the dot of a scan item is before an abducible")
    };
    tuple
}

/// Appends a node for each run of `items` with equal keys.
fn add_nodes<K: PartialEq>(
    chart: &Arc<EarleyChart>,
    items: &[(K, EarleyItem)],
    build_transition: impl Fn(&K) -> Transition,
    nodes: &mut Vec<ChartNode>,
) {
    nodes.extend(items.chunk_by(|left, right| left.0 == right.0).map(|run| ChartNode {
        chart: Arc::clone(chart),
        transition: build_transition(&run[0].0),
        items: run.iter().map(|(_, item)| item.clone()).collect(),
    }));
}
