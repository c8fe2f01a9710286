//! Calls [directional code](crate::search::directional) in the mode that the arguments have at run
//! time, and keeps it within the machine's bounds.
//!
//! A call is *paused* when it is preempted, or returns with choice points. In that case one general
//! choice point stands for them all. A branch cannot be suspended until its paused calls are
//! [deoptimized](Machine::deoptimize_paused_calls).

use super::{Machine, MachineBounds, SearchContext};
use crate::search::code::Procedure;
use crate::search::directional::{
    ClausePosition, DirectionalCall, InterpreterBounds, MAX_ARITY, MAX_INLINED_STEPS, Mode,
    StartedCall, StopReason, link_variant,
};
use crate::search::heap::get_max_words;
use crate::store::Word;

/// Credit is in halves of a general step. A directional step earns one step.
const STEP_CREDIT: i64 = 2;
const ENTRY_COST: i64 = 2;
const DEOPTIMIZATION_COST: i64 = 10;
const FRAME_COST: i64 = 5;
const STEP_WORK: u64 = 4;
/// Comparisons of large terms may exceed the bound on work by this much, since they cannot pause.
const MAX_OVERRUN_WORK: u64 = 1 << 20;
/// The bounds on memory are checked at this interval.
const STEPS_PER_CHECK: u64 = 1 << 10;
/// The heap that a slot of the stack may need, if its frame is deoptimized.
const WORDS_PER_SLOT: usize = 32;
/// A speculative call may take this many steps, or as many as preceded it less `WASTE_RATIO` times
/// those that were wasted. The general machine then applies its constraints.
const MIN_SPECULATIVE_STEPS: u64 = 1 << 12;
const WASTE_RATIO: u64 = 8;
/// The number of paused calls. A slice that may have no more choice points is too short for any.
const MAX_PAUSED_CALLS: usize = 64;
/// The `untried` alternatives of a paused call. Any value but zero would do.
const PAUSED: u64 = 1;

impl Machine {
    /// Whether the current call is paused. Its `untried` alternatives then have no meaning.
    #[inline(always)]
    pub(super) fn is_call_paused(&self) -> bool {
        self.directional
            .paused_calls
            .last()
            .is_some_and(|call| call.choice_index == self.choice_points.len())
    }

    /// Runs the current call as directional code. Returns whether the branch has not failed, or
    /// `None` if the call is left to the general machine.
    #[inline(never)]
    pub(super) fn call_directional(&mut self, context: &mut SearchContext) -> Option<bool> {
        let (site, code) = (self.continuation.site, context.code);
        let max_steps = Some(self.count_allowed_steps()).filter(|&steps| steps > 1)?;
        let procedure = code.get_callee(site);
        // The step count of a call can depend on the tier, which a repeatable search must not show.
        let is_allowed =
            context.observer.is_none() && !self.is_repeatable && !self.heap.has_summaries;
        let variant = is_allowed.then(|| self.find_mode(procedure)).flatten().and_then(
            |(mode, is_ground)| {
                let entry = self.directional.find_entry(
                    (code, context.atoms),
                    (site, mode),
                    &mut self.heap.work,
                )?;
                Some((entry, mode, is_ground))
            },
        );
        let Some((entry, mode, has_ground_inputs)) = variant else {
            self.directional.add_credit(site, -ENTRY_COST - FRAME_COST);
            return None;
        };
        let mut call = self.directional.spare_calls.pop().unwrap_or_default();
        call.frames.enter(entry, mode, &self.registers[..procedure.arity]);
        (call.mode, call.has_ground_inputs, call.counted_steps) = (mode, has_ground_inputs, 0);
        self.continue_call(context, call, max_steps)
    }

    /// Continues the current call, which is paused, for up to `max_steps`. Returns false on failure.
    #[inline(never)]
    pub(super) fn resume_directional(
        &mut self,
        context: &mut SearchContext,
        max_steps: u64,
    ) -> bool {
        let call = self.directional.paused_calls.pop().expect("the call is paused");
        self.untried = 0;
        self.continue_call(context, call, max_steps) != Some(false)
    }

    /// The steps that directional code may start. Inlined calls can precede and follow the last.
    #[inline(always)]
    pub(super) fn count_allowed_steps(&self) -> u64 {
        self.bounds.max_steps.saturating_sub(self.counts.steps + 2 * u64::from(MAX_INLINED_STEPS))
    }

    /// The mode of the current call, in which each unbound variable is an output, and whether its
    /// inputs are known to be ground.
    #[inline(always)]
    fn find_mode(&mut self, procedure: &Procedure) -> Option<(Mode, bool)> {
        let arguments =
            (procedure.arity <= MAX_ARITY).then(|| &mut self.registers[..procedure.arity])?;
        let (mut mode, mut has_ground_inputs) = (Mode::default(), true);
        for index in 0..arguments.len() {
            let (term, attributes) = self.heap.deref_attributed(arguments[index]);
            arguments[index] = term;
            if term.is_var() {
                let is_aliased = mode.iter_outputs().any(|other| arguments[other] == term);
                mode.is_speculative |= is_aliased || attributes != Word::UNBOUND;
                mode.outputs |= 1 << index;
            } else {
                has_ground_inputs &= term.is_ground();
            }
        }
        // A committed choice must see all that restricts an output, including the occurs check.
        let is_exact = || mode.outputs == 0 || has_ground_inputs && !mode.is_speculative;
        (!procedure.is_impure || is_exact()).then_some((mode, has_ground_inputs))
    }

    /// Runs `call`, and then ends, pauses or deoptimizes it. Returns as `call_directional` does.
    #[inline(always)]
    fn continue_call(
        &mut self,
        context: &mut SearchContext,
        mut call: Box<DirectionalCall>,
        max_steps: u64,
    ) -> Option<bool> {
        let (site, start_depth) = (self.continuation.site, self.continuation.depth);
        let reason = self.interpret_call(context, &mut call, max_steps);
        call.choice_index = self.choice_points.len();
        let (result, is_paused, cost) = match reason {
            StopReason::Failed => (Some(false), false, 0),
            StopReason::Preempted => {
                self.untried = PAUSED;
                (Some(true), true, 0)
            }
            StopReason::Returned if call.frames.choices.is_empty() || self.may_pause_call() => {
                let is_paused = !call.frames.choices.is_empty();
                if is_paused {
                    let mark = self.heap.mark_trail();
                    self.push_choice_point(context.code.get_callee(site).arity, PAUSED, mark);
                }
                let is_alive = self.bind_outputs(context, &call);
                self.proceed::<false, false>(context.code);
                (Some(is_alive), is_paused, 0)
            }
            _ if !self.rewind_to_resume_point(&mut call) => (None, false, FRAME_COST),
            _ => {
                let (is_alive, frame_count) = self.deoptimize_call(context, &mut call);
                (Some(is_alive), false, DEOPTIMIZATION_COST + FRAME_COST * frame_count as i64)
            }
        };
        let frames = &mut call.frames;
        if result == Some(false) && reason != StopReason::Failed {
            frames.record_wasted_steps(frames.step_count);
        }
        let depth =
            start_depth.wrapping_add((frames.step_count - frames.backtracked_step_count) as u32);
        match reason {
            StopReason::Preempted => self.counts.max_depth = self.counts.max_depth.max(depth),
            _ => self.continuation.depth = depth,
        }
        // The last step of a preempted call is not counted yet, since deoptimization may repeat it.
        let total = frames.step_count - u64::from(reason == StopReason::Preempted);
        let step_count = total.saturating_sub(std::mem::replace(&mut call.counted_steps, total));
        self.counts.steps += step_count;
        self.counts.unifications += step_count;
        let (state, wasted_steps) =
            (&mut self.directional, std::mem::take(&mut frames.wasted_step_count));
        state.wasted_step_count += wasted_steps;
        state.add_credit(
            site,
            STEP_CREDIT * (step_count as i64 - 2 * wasted_steps as i64) - ENTRY_COST - cost,
        );
        if is_paused { &mut state.paused_calls } else { &mut state.spare_calls }.push(call);
        result
    }

    #[inline(always)]
    fn may_pause_call(&self) -> bool {
        self.bounds.max_choice_points > MAX_PAUSED_CALLS
            && self.directional.paused_calls.len() < MAX_PAUSED_CALLS
            && self.directional.has_credit(self.continuation.site)
    }

    /// Prepares `call` for deoptimization, and corrects its count for the step within which it has
    /// stopped. Returns false if it has not completed any.
    #[inline(never)]
    fn rewind_to_resume_point(&self, DirectionalCall { frames, .. }: &mut DirectionalCall) -> bool {
        frames.abandon_tests();
        match &self.directional.code.get_resume_point(frames.current.address).position {
            _ if frames.has_returned() => {}
            ClausePosition::Head { untried } => frames.step_count -= u64::from(*untried == 0),
            ClausePosition::Body { calls, .. } => {
                let inlined =
                    calls.iter().rev().take_while(|call| matches!(call, StartedCall::Inlined));
                frames.step_count += inlined.count() as u64;
            }
        }
        frames.step_count > 0
    }

    /// Interprets `call` until it ends, reaches a bound or needs the general machine.
    #[inline(always)]
    fn interpret_call(
        &mut self,
        context: &mut SearchContext,
        call: &mut DirectionalCall,
        max_steps: u64,
    ) -> StopReason {
        let end_step = call.counted_steps.saturating_add(max_steps);
        if !call.frames.reject_results() && call.frames.step_count >= end_step {
            return StopReason::Unsupported;
        }
        let mut charged_steps = call.counted_steps;
        loop {
            let (frames, MachineBounds { max_work, max_choice_points, .. }) =
                (&mut call.frames, self.bounds);
            let affordable_steps = max_work.saturating_sub(self.heap.work) / STEP_WORK + 1;
            let bounds = InterpreterBounds {
                max_steps: end_step.min(frames.step_count + affordable_steps.min(STEPS_PER_CHECK)),
                max_choice_count: max_choice_points.saturating_sub(self.choice_points.len()),
                max_work: max_work.saturating_add(MAX_OVERRUN_WORK),
            };
            let reason = frames.run(&self.directional.code, &mut self.heap, context.atoms, bounds);
            self.heap.work += STEP_WORK
                * (frames.step_count - std::mem::replace(&mut charged_steps, frames.step_count));
            match reason {
                StopReason::StackFull => frames.reserve_windows(),
                StopReason::Preempted if !self.prepare_next_step(context, call, end_step) => {
                    return StopReason::Unsupported;
                }
                StopReason::Preempted if self.heap.work < max_work => {}
                _ => return reason,
            }
        }
    }

    /// Links the next step of `call`, and returns whether it may take that step before `end_step`.
    #[inline(never)]
    fn prepare_next_step(
        &mut self,
        context: &SearchContext,
        call: &mut DirectionalCall,
        end_step: u64,
    ) -> bool {
        let (frames, variants) = (&mut call.frames, &mut self.directional.code);
        if let Some((callee, caller)) = variants.get_unlinked_call(frames.current.address) {
            frames.current.address =
                link_variant(variants, (context.code, context.atoms), callee, &mut self.heap.work);
            variants.set_jump_target(caller, frames.current.address);
        }
        let earlier_steps = self.counts.steps - call.counted_steps + frames.speculation_start;
        let allowance =
            earlier_steps.saturating_sub(WASTE_RATIO * self.directional.wasted_step_count);
        let is_speculation_long =
            variants.get_resume_point(frames.current.address).mode.is_speculative
                && frames.step_count - frames.speculation_start
                    > allowance.max(MIN_SPECULATIVE_STEPS);
        let is_wasteful = 2 * frames.wasted_step_count > frames.step_count - call.counted_steps;
        let has_memory = self.heap.words().len() < self.bounds.max_words
            && frames.count_slots() < get_max_words(context.limits) / WORDS_PER_SLOT;
        frames.step_count < end_step && has_memory && !is_speculation_long && !is_wasteful
    }

    /// Gives the running branch only general calls and choice points. Returns false if it fails.
    #[inline]
    pub fn deoptimize_paused_calls(&mut self, context: &mut SearchContext) -> bool {
        while self.is_call_paused() {
            if !self.resume_directional(context, 0) && !self.backtrack(context.code) {
                return false;
            }
        }
        if !self.directional.paused_calls.is_empty() {
            self.expand_choice_points(context);
        }
        true
    }
}
