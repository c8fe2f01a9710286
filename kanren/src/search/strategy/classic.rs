//! The answer order of faster-miniKanren, by record and replay.
//!
//! A branch runs ahead without suspending, and its stream events become a script. Its leaf in the
//! stream tree replays the script, and only then does the branch run again.

use slab::Slab;

use super::tree::StreamTree;
use super::{Branch, Pace, Slice, Strategy, StreamEvent};

/// A linked list of operations. A leaf fails at the end of its script.
type Script = Option<u32>;

enum ReplayOp {
    Suspend(u32),
    Lift(u32),
    Fork(u32, Replay),
    Run(Branch),
}

#[derive(Clone, Copy, Default)]
struct Replay {
    suspensions: u32,
    script: Script,
}

#[derive(Default)]
pub(crate) struct Classic {
    tree: StreamTree<Replay>,
    ops: Slab<(ReplayOp, Script)>,
}

impl Classic {
    #[inline(always)]
    fn prepend(&mut self, rest: Replay, op: ReplayOp) -> Replay {
        let mut script = rest.script;
        let mut push = |op| script = Some(self.ops.insert((op, script)) as u32);
        if rest.suspensions > 0 {
            push(ReplayOp::Suspend(rest.suspensions));
        }
        push(op);
        Replay { suspensions: 0, script }
    }

    #[inline(always)]
    fn create_leaf(&mut self, branch: Option<Branch>) -> Replay {
        branch.map_or_default(|branch| self.prepend(Replay::default(), ReplayOp::Run(branch)))
    }
}

impl Strategy for Classic {
    fn pace(&self) -> Pace {
        Pace { steps: 64, choices: 3, depths: None, is_classic: true }
    }

    fn add(&mut self, mut slice: Slice) {
        let fork_count =
            slice.events.iter().filter(|event| matches!(event, StreamEvent::Fork(_))).count();
        let has_survivor = slice.branches.len() > fork_count;
        let survivor = has_survivor.then(|| slice.branches.next_back()).flatten();
        let mut leaf = self.create_leaf(survivor);
        for event in slice.events.iter().rev() {
            leaf = match *event {
                StreamEvent::Suspend(count) => {
                    Replay { suspensions: leaf.suspensions + count, ..leaf }
                }
                StreamEvent::Return(level) => self.prepend(leaf, ReplayOp::Lift(level)),
                StreamEvent::Fork(level) => {
                    let choice = self.create_leaf(slice.branches.next_back());
                    self.prepend(leaf, ReplayOp::Fork(level, choice))
                }
                StreamEvent::FailingFork { level, suspension_count: count } => {
                    let failing = Replay { suspensions: count, script: None };
                    self.prepend(leaf, ReplayOp::Fork(level, failing))
                }
            };
        }
        if let Some(current) = self.tree.select_leaf() {
            *current = leaf;
        }
    }

    fn next(&mut self) -> Option<Branch> {
        loop {
            let leaf = self.tree.select_leaf()?;
            if leaf.suspensions > 0 {
                leaf.suspensions -= 1;
                self.tree.suspend();
                continue;
            }
            let Some(first) = leaf.script else {
                self.tree.remove();
                continue;
            };
            let op;
            (op, leaf.script) = self.ops.remove(first as usize);
            match op {
                ReplayOp::Suspend(count) => leaf.suspensions = count,
                ReplayOp::Lift(level) => self.tree.lift(level),
                ReplayOp::Fork(level, sibling) => self.tree.fork(level, sibling),
                ReplayOp::Run(branch) => return Some(branch),
            }
        }
    }
}
