//! The code of the abstract machine: procedures, their clauses and their indexes.
//!
//! As in the WAM, a procedure receives its arguments in the first registers. Unlike there, a clause
//! does not overwrite them before its head has matched, so backtracking to the next clause is
//! shallow: it needs no choice point. The enums are `repr(u8)`: a niche tag is slower to read.

mod delayed_goal;
mod instruction;
mod labeling;
mod switch;

use std::sync::Arc;

pub(crate) use delayed_goal::DelayedGoal;
pub(crate) use instruction::{
    BodyInstruction, ClauseBody, DelayedGoalId, HeadInstruction, InlinedCall, Pattern, SiteId,
};
pub(crate) use labeling::{LabelingNeed, SplitKind};
pub(crate) use switch::{
    ArgumentPath, AtomMasks, BitmaskIndex, ClauseMask, EqualitySwitch, OrderSwitch, Register,
    SwitchOperand, TermSwitch,
};

use crate::ir::CommitMode;
use crate::source::Span;
use crate::store::{FactTable, Word};
use crate::term::Name;

pub(crate) type ProcedureId = u32;

/// A query and every procedure that it can call.
#[derive(Debug, Default)]
pub(crate) struct CompiledQuery {
    pub procedures: Vec<Procedure>,
    pub sites: Vec<CallSite>,
    pub delayed_goals: Vec<DelayedGoal>,
    /// The cells of the constant pool, with which every heap starts.
    pub constants: Vec<Word>,
    pub register_count: usize,
    pub has_committed_choice: bool,
    /// Whether a test that keeps only its first answer can reach a tabled call.
    pub commits_to_table: bool,
    /// Whether it calls a Rust function, whose result may depend on a variable to label.
    pub has_functions: bool,
    /// A call of each [`SplitKind`], if the query labels variables.
    pub split_sites: [SiteId; 3],
}

impl CompiledQuery {
    /// The call of the query itself, whose arguments are the output variables.
    pub const QUERY_SITE: SiteId = 0;

    /// A program with the same constants and delayed goals, and no procedure yet.
    pub fn copy_tables(&self) -> CompiledQuery {
        CompiledQuery {
            delayed_goals: self.delayed_goals.clone(),
            constants: self.constants.clone(),
            register_count: self.register_count,
            ..CompiledQuery::default()
        }
    }

    #[inline(always)]
    pub fn get_callee(&self, site: SiteId) -> &Procedure {
        &self.procedures[self.sites[site as usize].procedure as usize]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct CallSite {
    pub procedure: ProcedureId,
    pub span: Span,
    /// Whether the callee can reach the caller.
    pub is_recursive: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Procedure {
    pub name: Name,
    pub arity: usize,
    pub index: ClauseIndex,
    pub clauses: Box<[CompiledClause]>,
    /// How often miniKanren's stream suspends before it tries the clauses.
    pub suspend_count: u32,
    /// Whether the first clause whose head matches cuts the others.
    pub is_committed_choice: bool,
    /// Whether it is a subgoal that the compiler lifted out of a relation.
    pub is_auxiliary: bool,
    pub is_recursive: bool,
    /// Whether it can reach a committed choice, whose answers depend on the order of goals.
    pub is_impure: bool,
    /// Whether it can reach a clause with two or more calls.
    pub reaches_conjunction: bool,
    /// The arguments that its recursion neither passes on unchanged nor only accumulates into.
    pub recursion_arguments: Box<[Register]>,
    pub counter_bounds: CounterBounds,
    pub labeling_need: LabelingNeed,
    pub split_kind: Option<SplitKind>,
}

impl Procedure {
    /// A copy of it as it was before its clauses were compiled.
    pub fn copy_declaration(&self) -> Procedure {
        Procedure {
            name: self.name.clone(),
            arity: self.arity,
            index: match &self.index {
                ClauseIndex::FactTable(table) => ClauseIndex::FactTable(table.clone()),
                ClauseIndex::Guarded(guard) => ClauseIndex::Guarded(*guard),
                ClauseIndex::Tabled(generator) => ClauseIndex::Tabled(*generator),
                ClauseIndex::Bitmask(_) | ClauseIndex::Hash(..) => ClauseIndex::default(),
            },
            suspend_count: self.suspend_count,
            is_committed_choice: self.is_committed_choice,
            is_auxiliary: self.is_auxiliary,
            labeling_need: match &self.labeling_need {
                LabelingNeed::Always(arguments) => LabelingNeed::Always(arguments.clone()),
                LabelingNeed::Never | LabelingNeed::OnFork => LabelingNeed::Never,
            },
            ..Procedure::default()
        }
    }

    #[inline(always)]
    pub fn is_tabled(&self) -> bool {
        matches!(self.index, ClauseIndex::Tabled(_))
    }
}

/// The directions in which a procedure's tests may bound an integer that its recursion changes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CounterBounds {
    pub below: bool,
    pub above: bool,
}

/// How a procedure finds the candidate clauses for a call.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum ClauseIndex {
    /// Argument indexing on up to 64 clauses.
    Bitmask(BitmaskIndex),
    /// For more clauses: a table with one row for each, of its constants at these paths.
    Hash(FactTable, Box<[ArgumentPath]>),
    /// Ground facts, without compiled clauses.
    FactTable(Arc<FactTable>),
    /// A committed choice whose test needs a nested search.
    Guarded(Guard),
    /// A tabled relation, with the call that resolves its clauses for a new table.
    Tabled(SiteId),
}

impl Default for ClauseIndex {
    fn default() -> ClauseIndex {
        ClauseIndex::Bitmask(BitmaskIndex::default())
    }
}

/// Prolog's `(test *-> then ; otherwise)`, or `->`. All three calls take the same arguments.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Guard {
    pub commit_mode: CommitMode,
    pub test: SiteId,
    pub then: SiteId,
    pub otherwise: SiteId,
}

#[derive(Debug)]
pub(crate) struct CompiledClause {
    /// How often miniKanren's stream suspends before the head.
    pub suspend_count: u32,
    pub head: Box<[HeadInstruction]>,
    pub body: ClauseBody,
}

impl CompiledClause {
    /// Its call sites, in no particular order.
    pub fn iter_calls(&self) -> impl Iterator<Item = SiteId> {
        let inlined = self.head.iter().filter_map(|instruction| match instruction {
            HeadInstruction::CallInlined(call) => Some(call.site),
            _ => None,
        });
        let pushed = self.body.instructions.iter().filter_map(|instruction| match instruction {
            BodyInstruction::PushGoal(site, _) => Some(*site),
            BodyInstruction::Put(..) | BodyInstruction::PushLabel(_) => None,
        });
        inlined.chain(pushed).chain(self.body.first_call)
    }
}
