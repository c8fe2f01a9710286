//! The instructions of directional code, and what deoptimization needs to know at each of them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::constraint::{AtomType, Operator};
use crate::search::code::{AtomMasks, ClauseMask, ProcedureId, SiteId};
use crate::store::Word;

/// The index of an instruction.
pub(crate) type Address = u32;
/// An index within a frame. Slot 0 is the return link, and the arguments follow it.
pub(crate) type Slot = u8;

/// The code starts with a `Halt` and a `Fail`.
pub(super) const HALT_ADDRESS: Address = 0;
pub(super) const FAIL_ADDRESS: Address = 1;
pub(crate) const MAX_ARITY: usize = 16;
/// At most this many consecutive calls are inlined, and counted together.
pub(crate) const MAX_INLINED_STEPS: u8 = 4;

/// How a procedure is called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Mode {
    /// The set of output arguments. The caller passes a *destination* for each.
    pub outputs: u16,
    /// Whether the caller has constraints that it checks only after the call. The general machine
    /// would prune with them, so such a call may not fork.
    pub is_speculative: bool,
    /// Whether it is within the test of a committed choice, which has a search order of its own. It may not fork either.
    pub is_test: bool,
}

impl Mode {
    #[inline]
    pub fn iter_outputs(self) -> impl Iterator<Item = usize> {
        let mut outputs = self.outputs;
        std::iter::from_fn(move || {
            let index = outputs.lowest_one()?;
            outputs &= outputs - 1;
            Some(index as usize)
        })
    }

    #[inline]
    pub fn is_output(self, index: usize) -> bool {
        self.outputs >> index & 1 == 1
    }
}

/// A test continues at `otherwise` if it is false. A `tag` is a ground cell at address zero, and a
/// constant of 64 bits is the contents of a slot.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(super) enum Instruction {
    /// Tests for a cell, and loads its head and tail into `target` and the next slot.
    Split {
        source: Slot,
        target: Slot,
        tag: Word,
        otherwise: Address,
    },
    TestAtom {
        source: Slot,
        atom: Word,
        otherwise: Address,
    },
    /// Jumps to the address that a table has for the atom. Without one it continues.
    Switch {
        source: Slot,
        table: u32,
    },
    TestType {
        source: Slot,
        atom_type: AtomType,
        otherwise: Address,
    },
    TestEqual {
        left: Slot,
        right: Slot,
        otherwise: Address,
    },
    TestAbsent {
        left: Slot,
        right: Slot,
        otherwise: Address,
    },
    TestLess {
        left: Slot,
        right: Slot,
        otherwise: Address,
    },
    TestBelow {
        source: Slot,
        otherwise: Address,
        bound: u64,
    },
    Load {
        target: Slot,
        value: u64,
    },
    Add {
        target: Slot,
        left: Slot,
        right: Slot,
    },
    Subtract {
        target: Slot,
        left: Slot,
        right: Slot,
    },
    AddConstant {
        target: Slot,
        source: Slot,
        addend: u64,
    },
    Apply {
        target: Slot,
        left: Slot,
        right: Slot,
        operator: Operator,
    },
    Cons {
        target: Slot,
        head: Slot,
        tail: Slot,
        tag: Word,
    },
    /// `Cons` of a constant and of another `Cons`, which makes most compound terms.
    BuildCompound {
        target: Slot,
        head: Slot,
        tail: Slot,
        functor: Word,
    },
    /// Makes the slot its own destination, for a call to store a result in.
    Reserve {
        target: Slot,
    },
    Store {
        destination: Slot,
        source: Slot,
    },
    /// Stores a cell of which one child is `source`. The other is a hole, whose destination goes to
    /// `target`. That is tail recursion modulo cons.
    StoreCell {
        destination: Slot,
        source: Slot,
        target: Slot,
        hole_index: u8,
        tag: Word,
    },
    /// `StoreCell` as the tail of a compound cell with a constant head.
    StoreCompound {
        destination: Slot,
        source: Slot,
        target: Slot,
        hole_index: u8,
        functor: Word,
    },
    /// It reserves the slot `result` first.
    Call {
        result: Slot,
        frame_size: u8,
        mode: Mode,
        transfer: Transfer,
    },
    TailCall {
        transfer: Transfer,
    },
    Return {
        step_count: u8,
    },
    /// Pushes a choice point for the `untried` clauses. Without any, it is for the failure of a test.
    Try {
        frame_size: u8,
        alternative: Address,
        untried: ClauseMask,
    },
    /// Discards the choice point of a test that has succeeded.
    Commit,
    /// Marks the start of a speculative call, whose steps are wasted if a speculative `Fail` follows.
    Speculate,
    Fail {
        step_count: u8,
        is_speculative: bool,
    },
    /// The target of the call at `caller` until its variant is compiled.
    Link {
        mode: Mode,
        site: SiteId,
        caller: Address,
    },
    Deoptimize,
    /// The return address of the outermost call.
    Halt,
}

impl Transfer {
    /// Its arguments are initially those of the current frame.
    pub fn new(arity: usize, step_count: u8) -> Transfer {
        let arguments = std::array::from_fn(|index| index as Slot + 1);
        Transfer { target: 0, step_count, arity: arity as u8, arguments }
    }
}

impl Instruction {
    fn get_jump_target(&mut self) -> Option<&mut Address> {
        use Instruction::*;
        match self {
            Split { otherwise, .. }
            | TestAtom { otherwise, .. }
            | TestType { otherwise, .. }
            | TestEqual { otherwise, .. }
            | TestAbsent { otherwise, .. }
            | TestLess { otherwise, .. }
            | TestBelow { otherwise, .. }
            | Try { alternative: otherwise, .. } => Some(otherwise),
            Call { transfer, .. } | TailCall { transfer } => Some(&mut transfer.target),
            _ => None,
        }
    }
}

/// The operands of a call.
#[derive(Clone, Copy, Debug)]
pub(super) struct Transfer {
    pub target: Address,
    /// One for the call, and one for each inlined call since the last.
    pub step_count: u8,
    pub arity: u8,
    pub arguments: [Slot; MAX_ARITY],
}

/// The state of a frame, in terms of the general code of its procedure.
#[derive(Clone, Debug)]
pub(crate) struct ResumePoint {
    pub site: SiteId,
    pub mode: Mode,
    pub position: ClausePosition,
}

#[derive(Clone, Debug)]
pub(crate) enum ClausePosition {
    /// No clause is chosen. `untried` is zero unless the call has already had one.
    Head { untried: ClauseMask },
    Body {
        clause_index: usize,
        /// The chosen head of each inlined call of the clause's head, or `None` if it is deferred.
        inlined_heads: Rc<[Option<usize>]>,
        calls: Vec<StartedCall>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum StartedCall {
    /// Its results are in consecutive slots.
    Directional { mode: Mode, first_result: Slot },
    /// A procedure of one clause without calls. Its results may be in no slot.
    Inlined,
}

/// The variants that have been compiled so far.
#[derive(Clone, Default)]
pub(crate) struct DirectionalCode {
    pub(super) instructions: Vec<Instruction>,
    /// The state before each instruction.
    pub(super) resume_points: Vec<Rc<ResumePoint>>,
    pub(super) switch_tables: Vec<AtomMasks>,
    pub(super) entries: FxHashMap<(ProcedureId, Mode), Address>,
    pub(super) compilation_work: u64,
}

impl DirectionalCode {
    /// The callee and the address of the call, if `address` is the stub of a call that is not linked.
    pub fn get_unlinked_call(&self, address: Address) -> Option<((SiteId, Mode), Address)> {
        let Instruction::Link { mode, site, caller } = self.instructions[address as usize] else {
            return None;
        };
        Some(((site, mode), caller))
    }

    pub fn set_jump_target(&mut self, address: Address, target: Address) {
        if let Some(operand) = self.instructions[address as usize].get_jump_target() {
            *operand = target;
        }
    }

    /// An estimate, in which each instruction has its own resume point.
    pub(super) fn count_bytes(&self) -> usize {
        self.instructions.len() * (size_of::<Instruction>() + size_of::<ResumePoint>())
    }

    /// The call that the instruction at `address` makes, if it is not a tail call.
    pub fn get_call(&self, address: Address) -> Option<StartedCall> {
        let Instruction::Call { result, mode, .. } = self.instructions[address as usize] else {
            return None;
        };
        Some(StartedCall::Directional { mode, first_result: result })
    }

    /// The clauses that the choice point made at `address` has left to try.
    pub fn get_untried(&self, address: Address) -> ClauseMask {
        let Instruction::Try { untried, .. } = self.instructions[address as usize] else {
            return 0;
        };
        untried
    }

    pub fn get_resume_point(&self, address: Address) -> &ResumePoint {
        &self.resume_points[address as usize]
    }
}
