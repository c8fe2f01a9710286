//! The semi-naive rewrite: a rule gets one variant for each recursive literal, which reads the
//! delta. The other literals read whole tables, rather than the rows of the previous round.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::catalog::Catalog;
use super::join::Join;
use super::lower::{ConstantSet, LoweredRule, Predicate, RuleLowering};
use super::stats::RuleStats;
use crate::error::Result;
use crate::fixpoint::Rule;
use crate::fixpoint::store::TableId;
use crate::ir::{Clause, RelationId};
use crate::limits::Limits;
use crate::program::Program;
use crate::term::Term;

/// A rule with more recursive literals is evaluated naively, since a variant for each would take
/// quadratic space.
const MAX_DELTA_VARIANTS: usize = 16;
/// If more variants read one delta, they are indexed by their constants.
const MAX_UNINDEXED_VARIANTS: usize = 32;

#[derive(Debug)]
pub struct RuleVariant {
    /// Its number among the variants of the plan.
    pub index: usize,
    pub rule: Arc<LoweredRule>,
    /// The index of its clause in the relation of the head.
    pub clause_index: usize,
    /// The literal that need read only the delta.
    pub delta_index: Option<usize>,
    /// The initial order.
    pub join: Join,
    /// The relative time of a search for a better order, if there can be one.
    pub search_time: Option<u64>,
    pub stats_index: usize,
    /// The index of a constant that a delta row must contain to match.
    pub trigger: Option<usize>,
}

/// How one table is initialized, and what runs on its delta.
#[derive(Debug, Default)]
pub struct RelationPlan {
    /// The inputs whose rows are loaded into it: itself, and those that it would only copy.
    pub sources: Vec<TableId>,
    pub is_root: bool,
    /// Whether any rule inserts into it.
    pub is_derived: bool,
    /// The program's facts, as indexes of constants.
    pub facts: Vec<Box<[usize]>>,
    /// Its rules that read only earlier strata.
    pub exit_rules: Vec<RuleVariant>,
    pub kernels: Vec<RuleVariant>,
    pub delta_rules: Vec<RuleVariant>,
    /// The delta rules that run only on rows with their trigger, sorted by trigger.
    pub triggered_rules: Vec<RuleVariant>,
}

impl RelationPlan {
    pub fn iter_delta_readers(&self) -> impl Iterator<Item = &RuleVariant> {
        self.kernels.iter().chain(&self.delta_rules).chain(&self.triggered_rules)
    }
}

pub struct RelationPlanner<'a> {
    program: &'a Program,
    catalog: &'a Catalog,
    pub relations: Vec<RelationPlan>,
    pub constants: ConstantSet,
    /// By source and offset, so that the clauses from one written rule share their statistics.
    pub rules: IndexMap<(usize, usize), RuleStats>,
    pub variant_count: usize,
}

impl<'a> RelationPlanner<'a> {
    /// Plans every table of `catalog`.
    pub fn new(program: &'a Program, catalog: &'a Catalog, limits: &Limits) -> Result<Self> {
        let relations = catalog.tables.iter().map(|_| RelationPlan::default()).collect();
        let (constants, rules, variant_count) = Default::default();
        let mut planner =
            RelationPlanner { program, catalog, relations, constants, rules, variant_count };
        for (table, schema) in catalog.tables.iter().enumerate() {
            let relation = &program[schema.relation];
            planner.relations[table].sources.extend(relation.is_input().then_some(table));
            for (clause_index, clause) in relation.clauses.iter().enumerate() {
                limits.poll()?;
                if clause.is_fact() {
                    let intern = |term: &Term| planner.constants.insert_full(term.clone()).0;
                    planner.relations[table].facts.push(clause.head.iter().map(intern).collect());
                } else {
                    planner.add_rule(table, clause_index, clause)?;
                }
            }
        }
        for plan in &mut planner.relations {
            if plan.delta_rules.len() > MAX_UNINDEXED_VARIANTS {
                let triggered = plan.delta_rules.extract_if(.., |rule| rule.trigger.is_some());
                plan.triggered_rules = triggered.sorted_by_key(|rule| rule.trigger).collect();
            }
        }
        Ok(planner)
    }

    /// Loads each input that is only copied straight into the copy, unless it is `preserved`.
    pub fn eliminate_copies(&mut self, preserved: &[RelationId]) {
        let (program, catalog) = (self.program, self.catalog);
        let reachable = program.find_reachable(catalog.tables.iter().map(|table| table.relation));
        let calls = reachable.iter().flat_map(|&id| program[id].calls());
        let call_counts = calls.counts_by(|call| call.relation);
        for (table, schema) in catalog.tables.iter().enumerate() {
            for rule in Rule::from_relation(program, schema.relation) {
                if let Some(copied) = rule.find_copied_relation()
                    && let Some(input) = catalog.find_table(copied)
                    && program[copied].clauses.is_empty()
                    && call_counts[&copied] == 1
                    && !preserved.contains(&copied)
                {
                    let sources = std::mem::take(&mut self.relations[input].sources);
                    self.relations[table].sources.extend(sources);
                }
            }
        }
    }

    fn add_rule(&mut self, head: TableId, clause_index: usize, clause: &Clause) -> Result<()> {
        let RelationPlanner { program, catalog, relations, constants, rules, variant_count } = self;
        let (name, span) = (clause.name.clone(), clause.span.clone());
        let entry = rules.entry((Arc::as_ptr(&span.source).addr(), span.range.start));
        let stats_index = entry.index();
        entry.or_insert(RuleStats { name, span, round_count: 0, row_count: 0 });

        let rule =
            Arc::new(RuleLowering::new(program, catalog, constants).lower(clause, head, &[])?);
        let mut build_variant = |delta_index, kernel: Option<Join>| {
            *variant_count += 1;
            RuleVariant {
                index: *variant_count - 1,
                rule: Arc::clone(&rule),
                clause_index,
                delta_index,
                search_time: rule.estimate_search_time().filter(|_| kernel.is_none()),
                join: kernel.unwrap_or_else(|| rule.build_join(catalog, delta_index)),
                stats_index,
                trigger: None,
            }
        };
        let recursive = rule.body.iter().enumerate().filter_map(|(index, literal)| {
            let Predicate::Positive(table) = literal.predicate else { return None };
            catalog.is_recursive(head, table).then_some((index, table))
        });
        let recursive = recursive.collect_vec();
        relations[head].is_derived = true;
        if recursive.is_empty() {
            relations[head].exit_rules.push(build_variant(None, None));
        } else if recursive.len() > MAX_DELTA_VARIANTS {
            for table in recursive.iter().map(|&(_, table)| table).unique() {
                relations[table].delta_rules.push(build_variant(None, None));
            }
        } else {
            for (index, table) in recursive {
                if let Some(join) = rule.build_reachability_kernel(catalog, index) {
                    relations[table].kernels.push(build_variant(Some(index), Some(join)));
                    continue;
                }
                let slots = &rule.body[index].slots;
                let trigger = rule.constants.iter().rfind(|(slot, _)| slots.contains(slot));
                let (variant, trigger) =
                    (build_variant(Some(index), None), trigger.map(|pair| pair.1));
                relations[table].delta_rules.push(RuleVariant { trigger, ..variant });
            }
        }
        Ok(())
    }
}
