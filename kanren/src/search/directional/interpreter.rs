//! The interpreter of directional code: a register machine whose registers are a window on a stack.
//!
//! Only the state that most instructions need is in local variables, and each uncommon case is out
//! of line. Otherwise the processor has too few registers for the dispatch loop.

use std::cell::Cell;
use std::slice::Iter;

use super::code::Instruction::{self, *};
use super::code::{Address, DirectionalCode, MAX_ARITY, Slot, Transfer};
use super::frames::{Activation, DirectionalChoice, Frames, STACK_DESTINATION, WINDOW_SIZE};
use crate::constraint::Operator;
use crate::search::code::AtomMasks;
use crate::search::heap::Heap;
use crate::store::{AtomTable, Tag, Word};

const COMPOUND: Word = Word::new(Tag::GroundCompound, 0);

type Window = [Cell<u64>; WINDOW_SIZE];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopReason {
    /// The outermost call has returned.
    Returned,
    Failed,
    /// It is between steps, and can continue given more of them or a linked call.
    Preempted,
    /// It is in the middle of a step, and must continue with a larger stack.
    StackFull,
    /// The general machine must take over before the current instruction.
    Unsupported,
}

#[derive(Clone, Copy)]
pub(crate) struct InterpreterBounds {
    pub max_steps: u64,
    pub max_choice_count: usize,
    /// Comparisons of large terms stop at this total of work.
    pub max_work: u64,
}

pub(super) struct Interpreter<'a> {
    instructions: &'a [Instruction],
    switch_tables: &'a [AtomMasks],
    stack: &'a [Cell<u64>],
    frames: &'a mut Frames,
    pub(super) atoms: &'a mut AtomTable,
    pub(super) bounds: InterpreterBounds,
}

impl Frames {
    /// Runs until the call stops. It must have reserved its windows.
    #[inline(always)]
    pub fn run(
        &mut self,
        code: &DirectionalCode,
        heap: &mut Heap,
        atoms: &mut AtomTable,
        bounds: InterpreterBounds,
    ) -> StopReason {
        let mut slots = std::mem::take(&mut self.stack);
        let (stack, frames) = (Cell::from_mut(&mut slots[..]).as_slice_of_cells(), &mut *self);
        let (instructions, switch_tables) = (&code.instructions[..], &code.switch_tables[..]);
        let reason = Interpreter { instructions, switch_tables, stack, frames, atoms, bounds }
            .dispatch(heap);
        self.stack = slots;
        if self.has_returned() { StopReason::Returned } else { reason }
    }
}

/// Copies the first `N` arguments. It reads them all first, since the frames may be the same.
#[inline(always)]
fn copy_slots<const N: usize>(caller: &Window, callee: &Window, arguments: &[Slot; MAX_ARITY]) {
    let values: [u64; N] = std::array::from_fn(|index| caller[usize::from(arguments[index])].get());
    (0..N).for_each(|index| callee[index + 1].set(values[index]));
}

#[inline(always)]
fn pass_arguments(caller: &Window, callee: &Window, transfer: &Transfer) {
    if transfer.arity <= 4 {
        copy_slots::<4>(caller, callee, &transfer.arguments)
    } else {
        pass_many_arguments(caller, callee, transfer)
    }
}

#[inline(never)]
fn pass_many_arguments(caller: &Window, callee: &Window, transfer: &Transfer) {
    match transfer.arity {
        ..=6 => copy_slots::<6>(caller, callee, &transfer.arguments),
        _ => copy_slots::<MAX_ARITY>(caller, callee, &transfer.arguments),
    }
}

impl<'a> Interpreter<'a> {
    #[inline(always)]
    fn get_window(&self, base: u32) -> Option<&'a Window> {
        self.stack.get(base as usize..)?.first_chunk()
    }

    #[inline(always)]
    fn jump_to(&self, address: Address) -> Iter<'a, Instruction> {
        self.instructions[address as usize..].iter()
    }

    #[inline(always)]
    fn get_address(&self, following: &Iter<Instruction>) -> Address {
        (self.instructions.len() - following.len()) as Address
    }

    #[inline(always)]
    fn get_destination(&self, slot: Slot) -> u64 {
        STACK_DESTINATION + u64::from(self.frames.current.base) + u64::from(slot)
    }

    #[inline(always)]
    fn store_value(&mut self, heap: &mut Heap, destination: u64, value: u64) {
        match destination {
            STACK_DESTINATION.. => self.stack[destination as u32 as usize].set(value),
            _ => {
                let term = self.read_term(heap, value);
                heap.replace_word(destination as usize, term);
            }
        }
    }

    /// Pushes a choice point for the `Try` at `address`, unless there would be too many.
    #[inline(never)]
    fn push_choice(
        &mut self,
        heap: &Heap,
        address: Address,
        (frame_size, alternative, is_test): (u8, Address, bool),
        step_count: u64,
    ) -> Option<()> {
        let frames = &mut *self.frames;
        (is_test || frames.choices.len() < self.bounds.max_choice_count).then(|| {
            frames.choices.push(DirectionalChoice {
                origin: Activation { address, ..frames.current },
                alternative,
                depth: step_count - frames.backtracked_step_count,
                step_count,
                is_test,
                heap_top: heap.words().len() as u32,
                protected_top: frames.protected_top,
            });
            frames.protected_top =
                frames.protected_top.max(frames.current.base + u32::from(frame_size));
        })
    }

    /// Restores the latest choice point, if any, and returns the address of its alternative.
    #[inline(always)]
    fn pop_choice(&mut self, heap: &mut Heap, step_count: u64) -> Option<Address> {
        let frames = &mut *self.frames;
        let choice = frames.choices.pop()?;
        heap.truncate_words(choice.heap_top as usize);
        frames.backtracked_step_count = step_count - choice.depth;
        (frames.protected_top, frames.current.base) = (choice.protected_top, choice.origin.base);
        Some(choice.alternative)
    }

    #[inline(always)]
    fn count_steps(&self, remaining_steps: i64) -> u64 {
        self.bounds.max_steps.wrapping_sub_signed(remaining_steps)
    }

    #[inline(never)]
    fn dispatch(&mut self, heap: &mut Heap) -> StopReason {
        let mut remaining_steps = self.bounds.max_steps as i64 - self.frames.step_count as i64;
        let mut frame = self.get_window(self.frames.current.base).expect("the window is reserved");
        let mut following = self.jump_to(self.frames.current.address);
        let reason = 'dispatch: loop {
            // These are macros because they leave the loop, or use its variables.
            macro_rules! require {
                ($option:expr) => {
                    match $option {
                        Some(value) => value,
                        None => break 'dispatch StopReason::Unsupported,
                    }
                };
            }
            macro_rules! get {
                ($slot:expr) => {
                    frame[usize::from(*$slot)].get()
                };
            }
            macro_rules! set {
                ($slot:expr, $value:expr) => {{
                    let value = u64::from($value);
                    frame[usize::from(*$slot)].set(value)
                }};
            }
            macro_rules! jump_unless {
                ($condition:expr, $otherwise:expr) => {
                    if !$condition {
                        following = self.jump_to(*$otherwise);
                        continue;
                    }
                };
            }
            macro_rules! take_steps {
                ($count:expr, $target:expr) => {{
                    following = self.jump_to($target);
                    remaining_steps -= i64::from($count);
                    if remaining_steps > 0 {
                        continue;
                    }
                    following.next();
                    break StopReason::Preempted;
                }};
            }
            macro_rules! return_to_caller {
                ($step_count:expr) => {{
                    let (address, base) =
                        (frame[0].get() as Address, (frame[0].get() >> 32) as u32);
                    self.frames.current.base = base;
                    frame = self.get_window(base).expect("a caller has a window");
                    take_steps!(*$step_count, address)
                }};
            }
            // After an instruction that often ends its clause, this saves a dispatch.
            macro_rules! leave_if_last {
                () => {
                    match following.as_slice() {
                        [TailCall { transfer }, ..]
                            if self.frames.current.base >= self.frames.protected_top =>
                        {
                            pass_arguments(frame, frame, transfer);
                            take_steps!(transfer.step_count, transfer.target)
                        }
                        [Return { step_count }, ..] => return_to_caller!(step_count),
                        _ => {}
                    }
                };
            }
            // A sum is often computed only for the test that follows it.
            macro_rules! add_and_compare {
                ($operator:expr, $target:expr, $left:expr, $right:expr) => {{
                    let result = self.add_or_subtract(heap, $operator, get!($left), get!($right));
                    set!($target, require!(result));
                    if let [TestEqual { left, right, otherwise }, ..] = following.as_slice() {
                        following.next();
                        let is_equal = self.are_equal(heap, get!(left), get!(right));
                        jump_unless!(require!(is_equal), otherwise)
                    }
                }};
            }
            match following.next().expect("code ends with a jump") {
                Split { source, target, tag, otherwise } => {
                    let term = require!(self.read_nonvar(heap, get!(source)));
                    jump_unless!(term.has_kind_of(*tag), otherwise);
                    let (head, tail) = heap.split_cell(term);
                    set!(target, head.to_bits());
                    set!(&target.wrapping_add(1), tail.to_bits());
                }
                TestAtom { source, atom, otherwise } => {
                    jump_unless!(require!(self.read_nonvar(heap, get!(source))) == *atom, otherwise)
                }
                Switch { source, table } => {
                    let term = require!(self.read_nonvar(heap, get!(source)));
                    if let Some(address) = self.switch_tables[*table as usize].get(term) {
                        following = self.jump_to(address as Address);
                    }
                }
                TestType { source, atom_type, otherwise } => {
                    let term = require!(self.read_nonvar(heap, get!(source)));
                    jump_unless!(term.get_atom_type() == Some(*atom_type), otherwise)
                }
                TestEqual { left, right, otherwise } => {
                    jump_unless!(require!(self.are_equal(heap, get!(left), get!(right))), otherwise)
                }
                TestAbsent { left, right, otherwise } => {
                    jump_unless!(require!(self.is_absent(heap, get!(left), get!(right))), otherwise)
                }
                TestLess { left, right, otherwise } => {
                    jump_unless!(require!(self.is_less(heap, get!(left), get!(right))), otherwise)
                }
                TestBelow { source, bound, otherwise } => {
                    jump_unless!(require!(self.is_less(heap, get!(source), *bound)), otherwise)
                }
                Load { target, value } => set!(target, *value),
                Add { target, left, right } => add_and_compare!(Operator::Add, target, left, right),
                Subtract { target, left, right } => {
                    add_and_compare!(Operator::Subtract, target, left, right)
                }
                AddConstant { target, source, addend } => {
                    set!(
                        target,
                        require!(self.add_or_subtract(heap, Operator::Add, get!(source), *addend))
                    );
                    leave_if_last!()
                }
                Apply { target, left, right, operator } => set!(
                    target,
                    require!(self.apply_operator(heap, *operator, get!(left), get!(right)))
                ),
                Cons { target, head, tail, tag } => {
                    let (head, tail) =
                        (self.read_term(heap, get!(head)), self.read_term(heap, get!(tail)));
                    let start = heap.push_words([head, tail]);
                    set!(target, tag.to_cell(head.max(tail).is_ground(), start).to_bits());
                }
                BuildCompound { target, head, tail, functor } => {
                    let (head, tail) =
                        (self.read_term(heap, get!(head)), self.read_term(heap, get!(tail)));
                    let (start, is_ground) = (heap.words().len(), head.max(tail).is_ground());
                    heap.push_words([*functor, COMPOUND.to_cell(is_ground, start + 2), head, tail]);
                    set!(target, COMPOUND.to_cell(is_ground, start).to_bits());
                }
                Reserve { target } => set!(target, self.get_destination(*target)),
                Store { destination, source } => {
                    self.store_value(heap, get!(destination), get!(source));
                    leave_if_last!()
                }
                StoreCell { destination, source, target, hole_index, tag } => {
                    let child = self.read_term(heap, get!(source));
                    let start = heap.push_words([child, child]);
                    self.store_value(
                        heap,
                        get!(destination),
                        tag.to_cell(false, start).to_bits().into(),
                    );
                    set!(target, start as u64 + u64::from(*hole_index));
                    leave_if_last!()
                }
                StoreCompound { destination, source, target, hole_index, functor } => {
                    let (child, start) = (self.read_term(heap, get!(source)), heap.words().len());
                    heap.push_words([*functor, COMPOUND.to_cell(false, start + 2), child, child]);
                    self.store_value(
                        heap,
                        get!(destination),
                        COMPOUND.to_cell(false, start).to_bits().into(),
                    );
                    set!(target, start as u64 + 2 + u64::from(*hole_index));
                    leave_if_last!()
                }
                Call { result, frame_size, transfer, .. } => {
                    let base = self.frames.current.base;
                    let callee_base = self.frames.protected_top.max(base + u32::from(*frame_size));
                    let Some(callee) = self.get_window(callee_base) else {
                        break StopReason::StackFull;
                    };
                    set!(result, self.get_destination(*result));
                    pass_arguments(frame, callee, transfer);
                    callee[0].set(u64::from(base) << 32 | u64::from(self.get_address(&following)));
                    (frame, self.frames.current.base) = (callee, callee_base);
                    take_steps!(transfer.step_count, transfer.target)
                }
                TailCall { transfer } => {
                    let (caller, protected_top) = (frame, self.frames.protected_top);
                    if self.frames.current.base < protected_top {
                        let Some(callee) = self.get_window(protected_top) else {
                            break StopReason::StackFull;
                        };
                        callee[0].set(caller[0].get());
                        (frame, self.frames.current.base) = (callee, protected_top);
                    }
                    pass_arguments(caller, frame, transfer);
                    take_steps!(transfer.step_count, transfer.target)
                }
                Return { step_count } => return_to_caller!(step_count),
                Try { frame_size, alternative, untried } => {
                    let (address, step_count) =
                        (self.get_address(&following) - 1, self.count_steps(remaining_steps));
                    require!(self.push_choice(
                        heap,
                        address,
                        (*frame_size, *alternative, *untried == 0),
                        step_count
                    ))
                }
                Commit => {
                    self.frames.protected_top =
                        self.frames.choices.pop().expect("a test has a choice point").protected_top
                }
                Speculate => self.frames.speculation_start = self.count_steps(remaining_steps),
                Fail { step_count, is_speculative } => {
                    remaining_steps -= i64::from(*step_count);
                    let step_count = self.count_steps(remaining_steps);
                    if *is_speculative {
                        self.frames.record_wasted_steps(step_count);
                    }
                    let Some(alternative) = self.pop_choice(heap, step_count) else {
                        break StopReason::Failed;
                    };
                    frame = self
                        .get_window(self.frames.current.base)
                        .expect("a choice point has a window");
                    take_steps!(0_u8, alternative)
                }
                Link { .. } => break StopReason::Preempted,
                Deoptimize => break StopReason::Unsupported,
                Halt => break StopReason::Returned,
            }
        };
        self.frames.current.address = self.get_address(&following) - 1;
        self.frames.step_count = self.count_steps(remaining_steps);
        reason
    }
}
