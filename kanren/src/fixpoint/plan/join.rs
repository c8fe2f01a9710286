//! The compiled form of a rule: an index nested-loop join, as a list of instructions.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::constraint::Operator;
use crate::fixpoint::builtin::Builtin;
use crate::fixpoint::store::{ColumnMask, EdgeDirection, SortedColumns, TableId};
use crate::ir::{Query, RelationId};
use crate::program::Program;
use crate::source::Span;
use crate::term::Var;

/// A register that holds one term id. A rule's variables have the first ones.
pub type Slot = usize;

/// A register that holds a bitset. Register 0 is the universe; instruction `n` writes only `n + 1`.
pub type SetSlot = usize;

/// How a row is matched against the registers, as pairs of a column and a register.
#[derive(Clone, Debug, Default)]
pub struct RowPattern {
    /// Columns that are copied to their register.
    pub binds: Vec<(usize, Slot)>,
    /// Columns that must then equal their register.
    pub checks: Vec<(usize, Slot)>,
}

/// How a scan finds its keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessPath {
    /// The keys of the delta, with only their new members.
    Delta,
    FullScan,
    /// The whole key is bound.
    PrimaryKey,
    /// These columns of the key are bound.
    Index(ColumnMask),
    /// These columns of the table's expanded copy are bound.
    ExpandedIndex(ColumnMask),
}

/// What a scan does with a key's bitset.
#[derive(Clone, Copy, Debug)]
pub enum BitsetOperation {
    Ignore,
    Contains(Slot),
    Copy,
    Intersect(SetSlot),
}

#[derive(Clone, Debug)]
pub struct Scan {
    pub table: TableId,
    pub access: AccessPath,
    /// The registers that hold the lookup key.
    pub bound: Vec<Slot>,
    pub pattern: RowPattern,
    pub operation: BitsetOperation,
}

/// The values that a sorted index of `table` has for the registers `key`.
#[derive(Clone, Debug)]
pub struct SortedOperand {
    pub table: TableId,
    pub columns: SortedColumns,
    pub key: Vec<Slot>,
}

/// A row of `table`, or one row for each member of a set, all of whose registers are bound.
#[derive(Clone, Debug)]
pub struct BoundRow {
    pub table: TableId,
    pub key: Vec<Slot>,
    pub members: BitsetOperand,
}

#[derive(Clone, Copy, Debug)]
pub enum BitsetOperand {
    /// The table has no bitset column.
    None,
    Scalar(Slot),
    Set(SetSlot),
}

/// The literals of a rule that go to the search, once the joins have bound `parameters`.
#[derive(Debug)]
pub struct Subquery {
    pub program: Program,
    pub parameters: Vec<Var>,
    pub query: Query,
    /// The declared relations that it can reach. All are in earlier strata.
    pub tables: FxHashMap<RelationId, TableId>,
}

#[derive(Clone, Debug)]
pub enum JoinInstruction {
    /// Iterates over the matching keys of a table.
    Scan(Scan),
    /// Iterates `slot` over the keys of a sorted index, which are one id each.
    ScanKeys { slot: Slot, table: TableId, columns: SortedColumns },
    /// Iterates `slot` over the values that all `operands` have.
    Intersect { slot: Slot, operands: Vec<SortedOperand> },
    /// Continues unless it is known to have done so for the same values of these registers.
    Distinct(Vec<Slot>),
    /// Continues with the rows that the table does not contain.
    AntiJoin(BoundRow),
    /// Iterates `slot` over the members of `set`.
    Expand { set: SetSlot, slot: Slot },
    /// The members of `to` that are one edge from a member of `from`.
    EdgeImage { graph: TableId, direction: EdgeDirection, from: SetSlot, to: SetSlot },
    /// The nodes reachable from `seeds` by edges that leave `from` and enter `to`.
    Reach { graph: TableId, direction: EdgeDirection, seeds: SetSlot, from: SetSlot, to: SetSlot },
    /// Closes `table` under the edges of `graph`, and ends the join.
    Close { table: TableId, graph: TableId, columns: SortedColumns },
    /// Continues if the two registers differ.
    NotEqual(Slot, Slot),
    /// Runs `builtin` on `slots`, of which `mode` marks the inputs.
    Builtin { builtin: Builtin, slots: Vec<Slot>, mode: Vec<bool>, pattern: RowPattern },
    /// Iterates over the matching answers of a subquery.
    Search(Arc<Subquery>, RowPattern),
    /// Raises an error if one of these operations, in the order in which they ran, overflowed. It
    /// comes after every instruction that can fail.
    CheckOverflow(Vec<(Operator, [Slot; 3], Span)>),
    /// Adds rows to the head's table. It is the last instruction, and the only one that writes.
    Insert(BoundRow),
}

impl JoinInstruction {
    /// Whether it can have more than one result.
    pub fn is_loop(&self) -> bool {
        match self {
            JoinInstruction::Scan(scan) => scan.access != AccessPath::PrimaryKey,
            other => {
                matches!(
                    other,
                    Self::ScanKeys { .. }
                        | Self::Intersect { .. }
                        | Self::Expand { .. }
                        | Self::Search(..)
                )
            }
        }
    }
}

/// The loops that an instruction backtracks to. With `None` the join ends.
#[derive(Clone, Copy, Debug)]
pub struct BacktrackTargets {
    /// If it has no result: the innermost loop on which its inputs depend.
    pub failed: Option<usize>,
    /// After its last result: the innermost loop on which a live register depends.
    pub exhausted: Option<usize>,
}

/// One decision of a join order. Its numbers are indexes into the body.
#[derive(Clone, Debug)]
pub enum JoinStep {
    /// A recursive literal, which reads only the delta.
    Delta(usize),
    Literal(usize),
    /// A positive literal with two variables, as a loop for each.
    Grouped {
        index: usize,
        outer: Slot,
        inner: Slot,
    },
    /// Positive literals whose only free variable, other than wildcards, is `slot`.
    Intersect {
        slot: Slot,
        literals: Vec<usize>,
    },
}

impl JoinStep {
    pub fn list_literals(&self) -> &[usize] {
        match self {
            JoinStep::Delta(index) | JoinStep::Literal(index) | JoinStep::Grouped { index, .. } => {
                slice::from_ref(index)
            }
            JoinStep::Intersect { literals, .. } => literals,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Join {
    pub instructions: Vec<JoinInstruction>,
    /// One for each instruction.
    pub backtrack_targets: Vec<BacktrackTargets>,
    /// The order, with the instructions of each step.
    pub steps: Vec<(JoinStep, Range<usize>)>,
    /// An upper bound on its registers, its instructions, and the operands of any instruction.
    pub frame_size: usize,
    /// The registers to preload, each with the index of its constant.
    pub constants: Vec<(Slot, usize)>,
    /// The tables of earlier strata that it reads, each with whether it is empty if that table is.
    pub dependencies: Vec<(TableId, bool)>,
}
