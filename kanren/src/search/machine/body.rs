//! The interpreter of clause bodies: it pushes their calls, and moves on when a call returns.

use super::continuation::GoalAnnotations;
use super::state::copy_arguments;
use super::{Continuation, Machine};
use crate::search::code::{BodyInstruction, ClauseBody, CompiledQuery, Register, SiteId};
use crate::search::strategy::StreamEvent;
use crate::store::Word;

impl Machine {
    /// Replaces the current call, whose head has matched, with the calls of `body`.
    #[inline(always)]
    pub(super) fn enter_body<const REORDERS: bool, const CLASSIC: bool>(
        &mut self,
        code: &CompiledQuery,
        body: &ClauseBody,
    ) {
        self.execute_body::<REORDERS>(code, body);
        let mut first_call = body.first_call;
        if !self.heap.deferred_calls.is_empty() {
            first_call = self.prepend_deferred_calls::<REORDERS>(code, first_call);
        }
        match first_call {
            Some(site) if REORDERS => {
                self.continuation.site = site;
                self.continuation.creation_depth = self.continuation.depth;
                self.continuation.ancestors = self.get_ancestors(code, site);
            }
            Some(site) => self.continuation.site = site,
            None => self.proceed::<REORDERS, CLASSIC>(code),
        }
    }

    #[inline(always)]
    fn execute_body<const REORDERS: bool>(&mut self, code: &CompiledQuery, body: &ClauseBody) {
        for instruction in body.instructions.iter() {
            match instruction {
                BodyInstruction::Put(register, pattern) => {
                    self.registers[*register as usize] = self.build_pattern(pattern);
                }
                BodyInstruction::PushLabel(register) => {
                    self.push_label(self.registers[*register as usize])
                }
                BodyInstruction::PushGoal(site, registers) => {
                    self.push_goal::<REORDERS>(code, *site, registers.iter().copied())
                }
            }
        }
        let registers = &mut *self.registers;
        for &(target, source) in body.moves.iter() {
            registers[target as usize] = registers[source as usize];
        }
    }

    #[inline(always)]
    pub(super) fn push_goal<const REORDERS: bool>(
        &mut self,
        code: &CompiledQuery,
        site: SiteId,
        registers: impl ExactSizeIterator<Item = Register>,
    ) {
        let prefix = [Word::from_number(site), self.continuation.right];
        let arguments = registers.map(|register| self.registers[register as usize]);
        self.continuation.right = if REORDERS {
            let depth = Word::from_number(self.continuation.depth);
            let annotations: GoalAnnotations = [self.get_ancestors(code, site), depth, Word::NIL];
            self.heap.push_record_with_suffix(prefix, arguments, annotations)
        } else {
            self.heap.push_record_with_suffix(prefix, arguments, [])
        };
        self.heap.work += 3;
        self.continuation.pending_count += 1;
    }

    /// Puts the deferred inlined calls before `first_call`, and returns the new first call.
    #[inline(never)]
    fn prepend_deferred_calls<const REORDERS: bool>(
        &mut self,
        code: &CompiledQuery,
        mut first_call: Option<SiteId>,
    ) -> Option<SiteId> {
        while let Some(site) = self.heap.deferred_calls.pop().map(Word::payload) {
            if let Some(next) = first_call.replace(site) {
                self.push_goal::<REORDERS>(code, next, 0..code.get_callee(next).arity as Register);
            }
            let start = self.heap.deferred_calls.len() - code.get_callee(site).arity;
            copy_arguments(&mut self.registers, &self.heap.deferred_calls[start..]);
            self.heap.deferred_calls.truncate(start);
        }
        first_call
    }

    /// A list of ancestors stays within its recursion, and a number passes to every descendant.
    #[inline(always)]
    fn get_ancestors(&self, code: &CompiledQuery, site: SiteId) -> Word {
        let ancestors = self.continuation.ancestors;
        let is_inherited = code.sites[site as usize].is_recursive || ancestors.is_atom();
        if is_inherited { ancestors } else { Word::NIL }
    }

    /// The WAM's `proceed`: continues with the call to the right, or else with that to the left.
    #[inline(always)]
    pub(super) fn proceed<const REORDERS: bool, const CLASSIC: bool>(
        &mut self,
        code: &CompiledQuery,
    ) {
        let goals = &mut self.continuation;
        goals.pending_count -= 1;
        goals.min_pending_count = goals.min_pending_count.min(goals.pending_count);
        if CLASSIC {
            self.trace_event(StreamEvent::Return(self.continuation.pending_count));
        }
        if self.continuation.right != Word::NIL {
            self.continuation.right = self.load_goal::<REORDERS>(code, self.continuation.right);
        } else if REORDERS && self.continuation.left != Word::NIL {
            self.load_left_goal(code);
        } else {
            self.continuation.site = Continuation::FINISHED;
        }
    }

    pub(super) fn load_left_goal(&mut self, code: &CompiledQuery) {
        self.continuation.left = self.load_goal::<true>(code, self.continuation.left);
        self.continuation.left_count -= 1;
    }
}
