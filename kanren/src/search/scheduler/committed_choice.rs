//! Runs the test of a committed choice. It is a nested search, always in classic order, so that its
//! first answer is the same however the query is run.

use super::Scheduler;
use super::level::{SearchLevel, TestState};
use crate::ir::CommitMode;
use crate::search::code::{CompiledQuery, Guard};
use crate::search::machine::{
    Continuation, Machine, Satisfiability, SearchContext, SuspendedBranch,
};
use crate::search::strategy::{Classic, StreamEvent};

impl Scheduler {
    /// Starts the search for the test of `guard`, at which `machine` has halted.
    pub fn begin_test(&mut self, machine: &mut Machine, code: &CompiledQuery, guard: Guard) {
        let state = TestState { guard, is_committed: false, start: machine.get_test_start(code) };
        self.suspend_all(machine, code);
        let choice = &mut self.branches[self.level.get_choice_id()];
        choice.bindings = choice.bindings.share_variables();
        let continuation =
            Continuation { node: choice.continuation.node, ..Continuation::from_site(guard.test) };
        let test = SuspendedBranch { continuation, ..*choice };
        self.enter_test(SearchLevel::new(Box::<Classic>::default(), Some(state)));
        self.push_branch(test);
        self.level.end_slice();
    }

    /// The running branch has finished the innermost test. If its constraints have a solution, the
    /// body of its arm can run. Returns whether the machine has backtracked instead.
    pub fn finish_test_branch(
        &mut self,
        machine: &mut Machine,
        context: &mut SearchContext,
    ) -> bool {
        let Some(state) = &mut self.level.test else { return false };
        let satisfiability = machine.decide_test(context, state.start);
        state.is_committed |= satisfiability != Satisfiability::Unsatisfiable;
        let guard = state.guard;
        if satisfiability != Satisfiability::Satisfiable {
            return self.handle_failure(machine, context.code);
        }
        self.pass_test(machine, guard);
        false
    }

    fn pass_test(&mut self, machine: &mut Machine, guard: Guard) {
        let (bindings, node) = (machine.suspend_answer(), machine.continuation.node);
        self.take_events(machine);
        self.level.end_slice();
        self.preempt_tests(self.outer.len() - 1, machine.counts.steps);
        let choice = self.branches[self.level.get_choice_id()];
        let mut continuation = Continuation { site: guard.then, node, ..choice.continuation };
        if guard.commit_mode == CommitMode::Once {
            self.discard_last();
        } else {
            self.level
                .events
                .extend(self.is_classic().then_some(StreamEvent::Fork(continuation.pending_count)));
            continuation.min_pending_count = u32::MAX;
        }
        self.push_branch(SuspendedBranch { bindings, continuation, ..choice });
    }

    /// The innermost test has no more answers. If it had none, the choice's next arm runs.
    pub(super) fn finish_test(&mut self) {
        if let Some(TestState { guard, is_committed: false, .. }) = self.leave_test().test {
            self.branches[self.level.get_choice_id()].continuation.site = guard.otherwise;
        } else {
            self.discard_last();
            self.level.handle_failure();
        }
    }
}
