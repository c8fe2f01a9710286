//! Compiles declared rules to joins: normalize, rewrite, choose the storage layout, then lower each
//! rule to registers and order its literals.

mod catalog;
mod closure;
mod cost_model;
pub(super) mod join;
mod join_builder;
mod join_order;
mod join_search;
mod loop_nest;
pub(super) mod lower;
mod reachability;
mod relation_plan;
mod sampling;
mod stats;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::catalog::Catalog;
pub(super) use self::join_search::JoinSearch;
pub(super) use self::lower::{ConstantSet, RuleLowering};
pub(super) use self::relation_plan::RuleVariant;
use self::relation_plan::{RelationPlan, RelationPlanner};
pub(super) use self::sampling::RuleSample;
pub use self::stats::RuleStats;
use super::analysis::{StorageLayout, Strata};
use super::rewrite::{NormalizedProgram, normalize, optimize_program};
use super::rule::Rule;
use super::store::TableId;
use crate::error::{Diagnostic, Result};
use crate::ir::{Call, Goal, RelationId};
use crate::limits::Limits;
use crate::program::Program;

/// Declared rules, checked and compiled for an [`Evaluator`](super::Evaluator).
///
/// A clone shares the plan, and threads can share it too.
#[derive(Clone, Debug)]
pub struct Plan(pub(super) Arc<CompiledPlan>);

#[derive(Debug)]
pub(super) struct CompiledPlan {
    pub source: Program,
    pub roots: Vec<RelationId>,
    pub normalized: NormalizedProgram,
    pub rewritten: Program,
    pub catalog: Catalog,
    /// One for each table.
    pub relations: Vec<RelationPlan>,
    pub variant_count: usize,
    pub constants: ConstantSet,
    inputs: Vec<RelationId>,
    pub rules: Vec<RuleStats>,
    /// Whether every table can be read, and not only those of the `roots`.
    pub is_complete: bool,
    /// The input table whose nodes are numbered along its edges.
    pub graph: Option<TableId>,
    /// The tables whose rules do arithmetic. They are evaluated even if no join needs them, since
    /// whether one does can depend on the order of goals, and an overflow must not.
    pub arithmetic_tables: Vec<TableId>,
    /// For each table, whether the recursion of its stratum makes new values, and so may not end.
    pub may_grow: Vec<bool>,
}

impl CompiledPlan {
    pub fn iter_variants(&self) -> impl Iterator<Item = &RuleVariant> {
        let plans = self.relations.iter();
        plans.flat_map(|plan| plan.exit_rules.iter().chain(plan.iter_delta_readers()))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum OptimizationLevel {
    Plain,
    Complete,
    GoalDirected,
}

impl Plan {
    /// The plan that does least work for `roots`. Only they can be read.
    ///
    /// # Errors
    /// If a root is not declared, or a reachable rule is unsafe, unstratified or too large, or
    /// calls an undefined relation.
    pub fn new(program: &Program, roots: &[RelationId]) -> Result<Plan> {
        Plan::with_limits(program, roots, &Limits::default())
    }

    /// As [`Plan::new`], but `limits` can stop the planning of a large program.
    pub(crate) fn with_limits(
        program: &Program,
        roots: &[RelationId],
        limits: &Limits,
    ) -> Result<Plan> {
        compile_plan(program, roots, OptimizationLevel::GoalDirected, limits)
    }

    /// A plan in which every declared relation that `roots` reach can be read.
    ///
    /// Proofs need one. It is also the fastest on inputs of a few dozen rows.
    ///
    /// # Errors
    /// As [`Plan::new`].
    pub fn complete(program: &Program, roots: &[RelationId]) -> Result<Plan> {
        Plan::complete_with_limits(program, roots, &Limits::default())
    }

    /// As [`Plan::complete`], but `limits` can stop the planning of a large program.
    ///
    /// # Errors
    /// As [`Plan::new`], or if the deadline passes or the interrupt is set.
    pub fn complete_with_limits(
        program: &Program,
        roots: &[RelationId],
        limits: &Limits,
    ) -> Result<Plan> {
        compile_plan(program, roots, OptimizationLevel::Complete, limits)
    }

    /// As [`Plan::complete`], but with no rewrites and no bitset columns.
    ///
    /// # Errors
    /// As [`Plan::new`].
    pub fn plain(program: &Program, roots: &[RelationId]) -> Result<Plan> {
        compile_plan(program, roots, OptimizationLevel::Plain, &Limits::default())
    }

    /// The input relations that the rules can reach.
    pub fn inputs(&self) -> &[RelationId] {
        &self.0.inputs
    }

    /// The normalized program, in which each reachable declared rule is one conjunction.
    pub fn program(&self) -> &Program {
        &self.0.normalized.program
    }

    /// The negated `call` of [`Plan::program`] as it is written, with its wildcards.
    pub(crate) fn restore_negation(&self, call: Call) -> Call {
        self.0.normalized.restore_negation(call)
    }

    /// The rules as they run, after all rewrites. A comment names each bitset column.
    pub fn listing(&self) -> String {
        let (program, mut text) = (&self.0.rewritten, String::new());
        for table in &self.0.catalog.tables {
            let relation = &program[table.relation];
            if let Some(column) = table.shape.bitset_column {
                let column = &program[table.relation].columns()[column].name;
                text += &format!("// {}: sets of {column}\n", relation.name);
            }
            for clause in relation.clauses.iter().filter(|clause| !clause.is_fact()) {
                text += &format!("{}\n", program.format_clause(table.relation, clause));
            }
        }
        text
    }
}

fn compile_plan(
    source: &Program,
    roots: &[RelationId],
    level: OptimizationLevel,
    limits: &Limits,
) -> Result<Plan> {
    if let Some(&id) = roots.iter().find(|&&id| source[id].declaration().is_none()) {
        let message = format!("`{}` is not a declared relation", source[id].name);
        let help = "only a relation with a `.decl` is a set of rows";
        return Err(Diagnostic::new(message).help(help).into());
    }
    let is_plain = level == OptimizationLevel::Plain;
    let is_complete = level != OptimizationLevel::GoalDirected;
    let normalized = normalize(source, roots)?;
    limits.poll()?;
    let mut rewritten = normalized.program.clone();
    let reachable = Strata::new(&rewritten, roots).declared;
    // A magic literal could bind what a rule leaves unbound, and so hide that it is unsafe.
    let clauses = reachable.iter().filter(|_| !is_complete).flat_map(|&id| &rewritten[id].clauses);
    for clause in clauses.filter(|clause| !clause.is_fact()) {
        limits.poll()?;
        Rule::from_clause(&rewritten, clause).check_safety(&[])?;
    }
    if !is_plain {
        rewritten = optimize_program(&rewritten, roots, !is_complete, limits)?;
    }
    let strata = Strata::new(&rewritten, if is_complete { &reachable } else { roots });
    limits.poll()?;
    let layout = if is_plain { <_>::default() } else { StorageLayout::new(&rewritten, &strata) };
    let catalog = Catalog::new(&rewritten, &strata, &layout);
    let mut planner = RelationPlanner::new(&rewritten, &catalog, limits)?;
    if !is_complete {
        planner.eliminate_copies(&[roots, layout.graph.as_slice()].concat());
    }
    let RelationPlanner { mut relations, constants, rules, variant_count, .. } = planner;
    for table in roots.iter().filter_map(|&root| catalog.find_table(root)) {
        relations[table].is_root = true;
    }
    let graph = layout.graph.filter(|&id| rewritten[id].is_input());
    let inputs = strata.declared.iter().copied().filter(|&id| rewritten[id].is_input());
    let mut may_grow = vec![false; relations.len()];
    for ids in strata.components.iter().filter(|ids| strata.may_grow(&rewritten, ids)) {
        ids.iter()
            .filter_map(|&id| catalog.find_table(id))
            .for_each(|table| may_grow[table] = true);
    }
    Ok(Plan(Arc::new(CompiledPlan {
        may_grow,
        variant_count,
        source: source.clone(),
        roots: roots.to_vec(),
        inputs: inputs.sorted().collect(),
        rules: rules.into_values().collect(),
        graph: graph.and_then(|id| catalog.find_table(id)),
        arithmetic_tables: find_arithmetic_tables(&rewritten, &strata, &catalog),
        normalized,
        rewritten,
        catalog,
        relations,
        constants,
        is_complete,
    })))
}

/// The tables with a rule that does arithmetic, directly or through searched relations.
fn find_arithmetic_tables(program: &Program, strata: &Strata, catalog: &Catalog) -> Vec<TableId> {
    let (mut tables, mut searched) = (Vec::new(), FxHashSet::default());
    for component in &strata.components {
        let rules = component.iter().flat_map(|&id| program[id].clauses.rules());
        let has_arithmetic = rules.flat_map(|rule| Goal::walk(&rule.body)).any(|goal| match goal {
            Goal::Call(call) => searched.contains(&call.relation),
            other => matches!(other, Goal::Arithmetic(..)),
        });
        match catalog.find_table(component[0]) {
            _ if !has_arithmetic => {}
            Some(table) => tables.push(table),
            None => searched.extend(component.iter().copied()),
        }
    }
    tables
}
