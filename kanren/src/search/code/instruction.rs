//! The instruction set, after the WAM's `get`, `unify` and `put` instructions (Warren 1983).
//!
//! The `unify` instructions of a structure are a tree of [`Pattern`]s, not a flat sequence with a
//! mode register. There are no environments: a body pushes each later call onto the continuation
//! with its arguments, so every register is temporary.

use super::{BitmaskIndex, Register};
use crate::constraint::AtomType;
use crate::store::{CellKind, Word};

pub(crate) type SiteId = u32;
pub(crate) type DelayedGoalId = u32;

/// A unification or a constraint, which may fail. A `Get` unifies its first register with a term.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum HeadInstruction {
    GetConstant(Register, Word),
    /// The term is a cell of the constant pool.
    GetGroundTerm(Register, Word),
    GetValue(Register, Register),
    /// `GetStructure` specialized for `[UnifyVariable, UnifyVariable]`.
    GetPair(Register, CellKind, [Register; 2]),
    /// `GetStructure` specialized for `[UnifyValue, UnifyVariable]`.
    GetPairUnifyHead(Register, CellKind, [Register; 2]),
    GetStructure(Register, CellKind, [Pattern; 2]),
    Put(Register, Pattern),
    CallInlined(Box<InlinedCall>),
    PostDisequality(Pattern, Pattern),
    PostType(AtomType, Pattern),
    PostAbsento(Pattern, Pattern),
    /// Gives the term a domain, so that it can be labeled.
    PostInteger(Register),
    /// Restricts the first argument to one side of the second, which is the pivot.
    SplitDomain {
        is_upper: bool,
        includes_pivot: bool,
    },
    CallOrDelay(DelayedGoalId, Box<[Pattern]>),
    Fail,
}

/// A call of a leaf procedure, with the heads of its clauses copied in. A single candidate clause
/// runs within the caller's head. With several, the call becomes the first goal of the body.
#[derive(Debug)]
pub(crate) struct InlinedCall {
    pub index: BitmaskIndex,
    pub heads: Box<[Box<[HeadInstruction]>]>,
    pub site: SiteId,
    pub arguments: Box<[Pattern]>,
}

#[derive(Debug)]
pub(crate) struct ClauseBody {
    /// Pushes the later calls, last first, and then builds the arguments of `first_call`.
    pub instructions: Vec<BodyInstruction>,
    /// `(target, source)` moves that bring those arguments into the argument registers.
    pub moves: Vec<(Register, Register)>,
    pub first_call: Option<SiteId>,
}

/// An instruction that prepares a call. It cannot fail.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum BodyInstruction {
    /// Builds the pattern into the register.
    Put(Register, Pattern),
    /// Pushes a call onto the continuation, with the values of the registers as its arguments.
    PushGoal(SiteId, Box<[Register]>),
    /// Adds the term to the variables that the continuation labels.
    PushLabel(Register),
}

/// A term to match (read mode) or to build (write mode). It is shallow enough for recursion.
#[derive(Debug)]
#[repr(u8)]
#[expect(clippy::enum_variant_names, reason = "these are the names of the WAM's instructions")]
pub(crate) enum Pattern {
    UnifyConstant(Word),
    /// A later occurrence of a variable, which reads the register.
    UnifyValue(Register),
    /// The first occurrence of a variable, which sets the register.
    UnifyVariable(Register),
    /// A singleton variable.
    UnifyVoid,
    UnifyStructure(CellKind, Box<[Pattern; 2]>),
}
