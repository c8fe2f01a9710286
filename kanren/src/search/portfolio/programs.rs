//! The compiled forms of one query, each with its own order of goals.

use crate::limits::{Cutoff, Limits};
use crate::search::code::CompiledQuery;
use crate::search::compile::{CompileMode, CompileOptions, Plan, Planner, PlannerInput, Verdict};

/// Planning takes about this much work for each pair of goals, up to a maximum for each goal.
const WORK_PER_GOAL_PAIR: u64 = 150;
const MAX_WORK_PER_GOAL: u64 = 8000;
/// Up to this many goals are planned before the search begins.
const MAX_UNDELAYED_GOALS: u64 = 6;

/// An index into [`QueryPrograms::codes`].
pub(super) type ProgramId = usize;

pub(crate) struct QueryPrograms {
    /// The written order, the plan if it differs, and those that the current search has added.
    pub codes: Vec<CompiledQuery>,
    input: Option<PlannerInput>,
    /// True until the query has been planned.
    pub(super) needs_planning: bool,
    /// The work that searches may still do before that, so that a small query needs no plan.
    pub(super) remaining_delay: u64,
    pub(super) planner: Option<Planner>,
    /// The planner's own order, which may be the written one.
    pub(super) planned: ProgramId,
    enable_inlining: bool,
}

impl QueryPrograms {
    pub(super) const WRITTEN: ProgramId = 0;

    pub fn new(
        written: CompiledQuery,
        input: Option<PlannerInput>,
        uses_plan: bool,
        enable_inlining: bool,
    ) -> QueryPrograms {
        let goal_count = input.as_ref().map_or(0, |input| input.goal_count as u64);
        let remaining_delay = match goal_count {
            ..=MAX_UNDELAYED_GOALS => 0,
            _ => goal_count * (goal_count * WORK_PER_GOAL_PAIR).min(MAX_WORK_PER_GOAL),
        };
        let (codes, planned) = (vec![written], Self::WRITTEN);
        let needs_planning = uses_plan && input.is_some();
        QueryPrograms {
            codes,
            input,
            needs_planning,
            remaining_delay,
            planner: None,
            planned,
            enable_inlining,
        }
    }

    /// Plans the query and compiles its plan, unless that has been done.
    pub fn run_planner(&mut self, limits: &Limits) -> Result<(), Cutoff> {
        let needs_planning = std::mem::take(&mut self.needs_planning);
        let Some(input) = self.input.clone().filter(|_| needs_planning) else { return Ok(()) };
        self.planner = Planner::new(&self.codes[Self::WRITTEN], input);
        if let Some(planner) =
            self.planner.as_ref().filter(|planner| planner.verdict != Verdict::Same)
        {
            self.planned = self.add_plan(&planner.plan.clone(), limits)?;
        }
        Ok(())
    }

    /// Drops the alternatives of an earlier search.
    pub(super) fn clear_alternatives(&mut self) {
        self.codes.truncate(self.planned + 1);
    }

    /// The planner, and the written program that its methods take.
    pub fn get_planner(&mut self) -> Option<(&mut Planner, &CompiledQuery)> {
        Some((self.planner.as_mut()?, &self.codes[Self::WRITTEN]))
    }

    fn get_options<'a>(&self, limits: &'a Limits) -> CompileOptions<'a> {
        CompileOptions {
            mode: CompileMode::Hoisting,
            enable_inlining: self.enable_inlining,
            limits,
        }
    }

    /// Compiles the program of the best-first lane. Without inlining, it is the written one.
    pub(super) fn add_unfolded(&mut self, limits: &Limits) -> Result<ProgramId, Cutoff> {
        let Some(input) = self.input.as_ref().filter(|_| self.enable_inlining) else {
            return Ok(Self::WRITTEN);
        };
        let code = input.compile_unfolded(&self.codes[Self::WRITTEN], self.get_options(limits))?;
        self.codes.push(code);
        Ok(self.codes.len() - 1)
    }

    pub(super) fn add_plan(&mut self, plan: &Plan, limits: &Limits) -> Result<ProgramId, Cutoff> {
        let options = self.get_options(limits);
        let (planner, written) = self.get_planner().expect("a plan has a planner");
        let code = planner.compile_plan(written, plan, options)?;
        self.codes.push(code);
        Ok(self.codes.len() - 1)
    }
}
