//! Deoptimization: turns the frames and choice points of directional code into the general machine's.
//!
//! Unlike in a JIT compiler, no table maps slots to variables. Each frame is *replayed*: the general
//! code of its clause runs on its arguments, which posts its constraints and pushes its calls, and
//! the calls that have returned are then replaced by their results.
//!
//! The frames of all choice points form a tree, which is replayed in the order of its creation. Each
//! destination becomes a variable. If its frame has since ended, the variable is bound to what was
//! stored there, but only after the choice points within that frame have been pushed.

use super::state::ChoicePoint;
use super::{Continuation, Machine, SearchContext};
use crate::search::code::SiteId;
use crate::search::directional::{
    Activation, ClausePosition, DirectionalCall, DirectionalCode, ResumePoint, StartedCall,
    decode_term,
};
use crate::store::Word;

const FRAME_WORK: u64 = 20;

/// A frame on the path that is being replayed, with the continuation at its latest call.
#[derive(Clone, Copy)]
struct ReplayedFrame {
    base: u32,
    /// `None` until its head has been replayed.
    started_call_count: Option<usize>,
    site: SiteId,
    right: Word,
    pending_count: u32,
}

/// The variable for a destination of the frame at `base`, and the slot contents that it replaced.
struct Hole {
    base: u32,
    variable: Word,
    value: u64,
}

struct FrameReplay<'m, 'a, 'o> {
    machine: &'m mut Machine,
    context: &'m mut SearchContext<'a, 'o>,
    call: &'m DirectionalCall,
    path: Vec<ReplayedFrame>,
}

impl Machine {
    /// Unifies the arguments of the current call with the results that `call` has returned.
    #[inline(always)]
    pub(super) fn bind_outputs(
        &mut self,
        context: &mut SearchContext,
        call: &DirectionalCall,
    ) -> bool {
        self.bind_results(context, call, call.mode.iter_outputs().map(|index| (index, index)), true)
    }

    /// Unifies arguments of the current call with slots of the stack, given as pairs of indexes.
    #[inline(always)]
    fn bind_results(
        &mut self,
        context: &mut SearchContext,
        call: &DirectionalCall,
        pairs: impl Iterator<Item = (usize, usize)>,
        is_complete: bool,
    ) -> bool {
        for (register, slot) in pairs {
            let value = call.frames.read_term(slot, &self.heap, context.atoms);
            let value = if is_complete { call.tag_if_ground(value) } else { value };
            if !self.bind_result(call, self.registers[register], value) {
                return false;
            }
        }
        self.run_wakeups(context)
    }

    /// With ground inputs, the only variables in `value` are holes, which occur nowhere else.
    #[inline(always)]
    fn bind_result(&mut self, call: &DirectionalCall, target: Word, value: Word) -> bool {
        let (target, attributes) = self.heap.deref_attributed(target);
        if target.is_var() && (value.is_ground() || call.has_ground_inputs && value.is_cell()) {
            self.heap.bind(target, attributes, value);
            return true;
        }
        self.heap.unify_out_of_line(target, value)
    }

    /// Replaces the choice point of each paused call with those that it stands for.
    ///
    /// They go beneath newer bindings, so those are undone and then redone. Nothing is freed, and
    /// each newer choice point gets a new mark.
    #[inline(never)]
    pub(super) fn expand_choice_points(&mut self, context: &mut SearchContext) {
        let mut calls = std::mem::take(&mut self.directional.paused_calls).into_iter().peekable();
        let Some(start) = calls.peek().map(|call| call.choice_index) else { return };
        let get_arity =
            |choice: &ChoicePoint| context.code.get_callee(choice.continuation.site).arity;
        let choices = self.choice_points.split_off(start);
        let saved_start = self.saved_arguments.len() - choices.iter().map(get_arity).sum::<usize>();
        let mut saved_arguments = self.saved_arguments.split_off(saved_start).into_iter();
        let running = (self.continuation, self.untried, self.registers.clone());
        let mut writes = self.heap.rewind_trail(choices[0].mark);
        for (choice_index, choice) in (start..).zip(choices) {
            self.heap.redo_writes(&mut writes, Some(choice.mark));
            self.continuation = choice.continuation;
            let arity = context.code.get_callee(choice.continuation.site).arity;
            self.registers[..arity].fill_with(|| saved_arguments.next().unwrap_or_default());
            if let Some(mut call) = calls.next_if(|call| call.choice_index == choice_index) {
                let (is_alive, _) = self.deoptimize_call(context, &mut call);
                debug_assert!(is_alive, "the outputs have been bound to the same results before");
                self.directional.spare_calls.push(call);
            } else {
                let mark = self.heap.mark_trail();
                self.push_choice_point(arity, choice.untried, mark);
            }
        }
        self.heap.redo_writes(&mut writes, None);
        (self.continuation, self.untried, self.registers) = running;
    }

    /// Makes the general machine continue where the current `call` has stopped. Returns whether the
    /// branch has not failed, and the number of frames.
    #[inline(never)]
    pub(super) fn deoptimize_call(
        &mut self,
        context: &mut SearchContext,
        call: &mut DirectionalCall,
    ) -> (bool, usize) {
        let (code, frames) = (std::mem::take(&mut self.directional.code), &mut call.frames);
        // Each path runs from the last frame that it shares with the previous one, to its leaf.
        let (mut paths, mut previous_base) = (Vec::new(), 0);
        for leaf in frames.choices.iter().map(|choice| choice.origin).chain([frames.current]) {
            let get_caller = |callee: &Activation| {
                (callee.base > previous_base).then(|| frames.get_caller(callee.base))
            };
            paths.push(std::iter::successors(Some(leaf), get_caller).collect::<Vec<_>>());
            previous_base = leaf.base;
        }
        // A tail call inherits a destination, so the newer frame must replace it first.
        let mut holes = Vec::new();
        for &Activation { address, base } in
            paths.iter().rev().flat_map(|path| &path[..path.len() - 1])
        {
            for index in code.get_resume_point(address).mode.iter_outputs() {
                let variable = self.heap.push_variable();
                let value =
                    frames.replace_destination(base as usize + 1 + index, variable, &mut self.heap);
                holes.push(Hole { base, variable, value });
            }
        }
        let frame_count = paths.iter().map(Vec::len).sum::<usize>();
        self.heap.work += FRAME_WORK * frame_count as u64;
        let mut replay = FrameReplay { machine: self, context, call, path: Vec::new() };
        let is_alive = replay.replay_paths(&code, &paths, holes).is_some();
        self.directional.code = code;
        (is_alive, frame_count)
    }
}

impl FrameReplay<'_, '_, '_> {
    /// `paths` are listed from their leaves, and `holes` from the newest. If a path fails, so would
    /// all the later ones.
    fn replay_paths(
        &mut self,
        code: &DirectionalCode,
        paths: &[Vec<Activation>],
        mut holes: Vec<Hole>,
    ) -> Option<()> {
        let (start_depth, mut open_holes) = (self.machine.continuation.depth, Vec::<Hole>::new());
        let outputs = self.call.mode.iter_outputs().map(|index| (index, index));
        self.machine.bind_results(self.context, self.call, outputs, false).then_some(())?;
        self.save_frame(0, Some(1));
        for (index, path) in paths.iter().enumerate() {
            let (leaf, shared) = (path[0], path[path.len() - 1]);
            while let Some(Hole { variable, value, .. }) =
                open_holes.pop_if(|hole| hole.base > shared.base)
            {
                let value = decode_term(value, &self.machine.heap, self.context.atoms);
                self.machine.bind_result(self.call, variable, value).then_some(())?;
            }
            self.machine.run_wakeups(self.context).then_some(())?;
            open_holes.extend(std::iter::from_fn(|| holes.pop_if(|hole| hole.base <= leaf.base)));
            while self.path.pop_if(|frame| frame.base > shared.base).is_some() {}
            for &Activation { address, base } in path.iter().rev() {
                let open_call = code.get_call(address).filter(|_| base != leaf.base);
                self.replay_frame(code.get_resume_point(address), base, open_call)?;
            }
            let ResumePoint { site, position, .. } = code.get_resume_point(leaf.address);

            let machine = &mut *self.machine;
            if let Some(choice) = self.call.frames.choices.get(index) {
                let mark = machine.heap.mark_trail();
                machine.continuation.depth = start_depth.wrapping_add(choice.depth as u32);
                let arity = self.context.code.get_callee(*site).arity;
                machine.push_choice_point(arity, code.get_untried(leaf.address), mark);
            } else if let ClausePosition::Head { untried } = *position
                && leaf.base > 0
            {
                machine.untried = untried;
            } else if self.path.last()?.started_call_count > Some(0) {
                machine.proceed::<false, false>(self.context.code);
            }
        }
        Some(())
    }

    fn save_frame(&mut self, base: u32, started_call_count: Option<usize>) {
        let Continuation { site, right, pending_count, .. } = self.machine.continuation;
        self.path.push(ReplayedFrame { base, started_call_count, site, right, pending_count });
    }

    /// Brings the frame at `base` to `point`, and then into `open_call`, which has not returned.
    fn replay_frame(
        &mut self,
        point: &ResumePoint,
        base: u32,
        open_call: Option<StartedCall>,
    ) -> Option<()> {
        let (code, goals) = (self.context.code, &mut self.machine.continuation);
        let mut started_count = None;
        if let Some(frame) = self.path.pop_if(|frame| frame.base == base) {
            (goals.site, goals.right, goals.pending_count) =
                (frame.site, frame.right, frame.pending_count);
            started_count = frame.started_call_count;
        }
        if started_count.is_none() {
            self.load_arguments(point, base);
        }
        if let ClausePosition::Body { clause_index, inlined_heads, calls } = &point.position {
            if started_count.is_none() {
                let clause = &code.get_callee(point.site).clauses[*clause_index];
                self.machine.replay_head(self.context, &clause.head, inlined_heads).then_some(())?;
                self.machine.enter_body::<false, false>(code, &clause.body);
            }
            for (index, &call) in
                calls.iter().chain(&open_call).enumerate().skip(started_count.unwrap_or(0))
            {
                if index > 0 {
                    self.machine.proceed::<false, false>(code);
                }
                self.replay_call(call, base, index < calls.len()).then_some(())?;
            }
            started_count = Some(calls.len() + usize::from(open_call.is_some()));
        }

        self.save_frame(base, started_count);
        Some(())
    }

    /// Makes the frame at `base` the current call. It may be a tail call of the one that was current.
    fn load_arguments(&mut self, point: &ResumePoint, base: u32) {
        let (code, site) = (self.context.code, &mut self.machine.continuation.site);
        if code.sites[*site as usize].procedure != code.sites[point.site as usize].procedure {
            *site = point.site;
        }
        for index in 0..code.get_callee(point.site).arity {
            let term = self.call.frames.read_term(
                base as usize + 1 + index,
                &self.machine.heap,
                self.context.atoms,
            );
            self.machine.registers[index] =
                if point.mode.is_output(index) { term } else { self.call.tag_if_ground(term) };
        }
    }

    fn replay_call(&mut self, call: StartedCall, base: u32, has_returned: bool) -> bool {
        let StartedCall::Directional { mode, first_result } = call else {
            let callee = self.context.code.get_callee(self.machine.continuation.site);
            return self.machine.replay_head(self.context, &callee.clauses[0].head, &[]);
        };
        self.machine.bind_results(
            self.context,
            self.call,
            mode.iter_outputs().zip(base as usize + usize::from(first_result)..),
            has_returned,
        )
    }
}
