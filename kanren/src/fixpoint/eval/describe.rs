//! Describes the order in which each rule ran, and how it read each table.

use std::fmt;
use std::iter::successors;

use itertools::Itertools;

use super::Tables;
use crate::fixpoint::plan::RuleVariant;
use crate::fixpoint::plan::join::{AccessPath, BitsetOperation, Join, JoinInstruction, Slot};
use crate::fixpoint::plan::lower::Predicate;
use crate::fixpoint::rewrite::SELECTION_RULE;
use crate::fixpoint::store::TableId;
use crate::ir::Clause;

/// The join order of one rule. A recursive rule has one for each of its recursive literals.
///
/// It displays as the rule, its reason and one indented line for each step.
#[derive(Clone, Debug)]
pub struct JoinDescription {
    /// The rule, after all rewrites.
    pub rule: String,
    /// What the order was chosen by.
    pub reason: &'static str,
    /// The goals of each step from the outermost loop inward, and how they run.
    pub steps: Vec<(String, String)>,
}

impl fmt::Display for JoinDescription {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n  {}", self.rule, self.reason)?;
        let width = self.steps.iter().map(|(goals, _)| goals.chars().count()).max().unwrap_or(0);
        let mut steps = self.steps.iter().zip(1..);
        steps.try_for_each(|((goals, method), n)| write!(f, "\n  {n}. {goals:width$}  {method}"))
    }
}

impl Tables<'_> {
    /// The latest join order of each rule, callees first. It depends on the rows evaluated so far.
    pub fn describe_joins(&self) -> Vec<JoinDescription> {
        let variants = self.plan.0.iter_variants().sorted_by_key(|variant| variant.index);
        variants.filter_map(|variant| self.describe_variant(variant)).collect()
    }

    fn describe_variant(&self, variant: &RuleVariant) -> Option<JoinDescription> {
        let (plan, selector) = (&self.plan.0, &self.evaluation.state.selector);
        let (program, relation) =
            (&plan.rewritten, plan.catalog.tables[variant.rule.table].relation);
        let clause = &program[relation].clauses[variant.clause_index];
        if clause.name.as_deref() == Some(SELECTION_RULE) {
            return None;
        }
        let (chosen, _) = selector.get_join(variant);
        let reason = match chosen {
            Some(_) => "ordered by the cost that samples of its tables predict",
            None if selector.counts[variant.index].run_count == 0 => {
                "ordered by bound variables; it did not run"
            }
            None if variant.search_time.is_none() => "ordered by bound variables",
            None => "ordered by bound variables; it did too little work to be worth sampling",
        };
        let join = chosen.as_deref().unwrap_or(&variant.join);
        let format_literal = |&index: &usize| match &variant.rule.body[index] {
            literal if let Predicate::Search(subquery) = &literal.predicate => {
                let goals = subquery.query.body.iter();
                Some(goals.map(|goal| program.format_goal(goal, &clause.variables)).join(", "))
            }
            literal => {
                let goal = &clause.body[literal.goal_index?];
                Some(program.format_goal(goal, &clause.variables).to_string())
            }
        };
        let get_outer = |&pc: &usize| join.backtrack_targets[pc].exhausted;
        let full_loops = successors(Some(join.instructions.len() - 1), get_outer).collect_vec();
        let mut steps = Vec::new();
        for (step, pcs) in &join.steps {
            let goals = step.list_literals().iter().filter_map(format_literal).join(", ");
            let mut methods = Vec::new();
            for (pc, instruction) in pcs.clone().zip(&join.instructions[pcs.clone()]) {
                methods.extend(self.describe_instruction(instruction, join, clause));
                if instruction.is_loop() && !full_loops.contains(&pc) {
                    methods.push("existence test".into());
                }
            }
            steps.extend((!goals.is_empty()).then(|| (goals, methods.iter().unique().join("; "))));
        }
        let rule = program.format_clause(relation, clause).to_string();
        Some(JoinDescription { rule, reason, steps })
    }

    fn describe_instruction(
        &self,
        instruction: &JoinInstruction,
        join: &Join,
        clause: &Clause,
    ) -> Option<String> {
        let format_slot = |&slot: &Slot| {
            let constant = join.constants.iter().find(|&&(other, _)| other == slot);
            let constant = constant.map(|&(_, index)| self.plan.0.constants[index].to_string());
            let name = clause.variables.get(slot).map_or("a compound term", |name| name);
            constant.unwrap_or_else(|| name.into())
        };
        let format_slots = |slots: &[Slot]| slots.iter().map(format_slot).join(", ");
        let count_rows = |table: TableId| self.evaluation.state.store.tables[table].count_rows();
        let format_size = |table| match count_rows(table) {
            1 => "1 row".into(),
            row_count => format!("{row_count} rows"),
        };
        Some(match instruction {
            JoinInstruction::Scan(scan) => {
                let size = format_size(scan.table);
                let access = match scan.access {
                    AccessPath::Delta => format!("scan of each round's delta, of {size} in all"),
                    AccessPath::FullScan => format!("scan of {size}"),
                    AccessPath::PrimaryKey => format!("lookup in {size}"),
                    AccessPath::Index(_) | AccessPath::ExpandedIndex(_) => {
                        format!("hash index on {} over {size}", format_slots(&scan.bound))
                    }
                };
                match scan.operation {
                    BitsetOperation::Copy => access + "; a bitset at a time",
                    BitsetOperation::Intersect(_) => access + "; bitset intersection",
                    BitsetOperation::Ignore | BitsetOperation::Contains(_) => access,
                }
            }
            JoinInstruction::Intersect { slot, operands } => {
                let sizes = operands.iter().map(|operand| format_size(operand.table)).join(", ");
                match &operands[..] {
                    [only] if only.key.is_empty() => format!("sorted scan of {sizes}"),
                    [only] => format!("sorted index on {} over {sizes}", format_slots(&only.key)),
                    _ => format!(
                        "intersection on {} of sorted indexes over {sizes}",
                        format_slot(slot)
                    ),
                }
            }
            JoinInstruction::ScanKeys { slot, .. } => format!("scan of each {}", format_slot(slot)),
            JoinInstruction::Distinct(slots) => format!("once for each {}", format_slots(slots)),
            JoinInstruction::AntiJoin(row) => format!("anti-join with {}", format_size(row.table)),
            &JoinInstruction::EdgeImage { graph, .. } => {
                format!("image of a bitset under {}", format_size(graph))
            }
            &JoinInstruction::Reach { graph, .. } => {
                format!("reachability kernel over {}", format_size(graph))
            }
            &JoinInstruction::Close { graph, .. } => {
                format!("closure kernel over {}, in topological order", format_size(graph))
            }
            JoinInstruction::Builtin { mode, .. } if mode.contains(&false) => "computed".into(),
            JoinInstruction::Builtin { .. } | JoinInstruction::NotEqual(..) => "test".into(),
            JoinInstruction::Search(..) => "top-down search".into(),
            JoinInstruction::Expand { .. }
            | JoinInstruction::CheckOverflow(_)
            | JoinInstruction::Insert(_) => return None,
        })
    }
}
