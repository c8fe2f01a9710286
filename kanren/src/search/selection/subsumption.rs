//! The divergence test of Rozplokhas and Boulytchev (PPDP 2018): a call that is no more specific
//! than one of its ancestors will repeat that ancestor's search.
//!
//! Constraints can make the test wrong, so here such a call is only postponed, never pruned.

use super::ancestors::{Ancestor, find_ancestor, push_ancestor, take_snapshot};
use crate::search::heap::Heap;
use crate::search::machine::{Conjunction, Selector};
use crate::store::Word;

/// A call is compared with this many of its nearest ancestors, and with one older checkpoint.
/// That moves at each power of two, as in Brent's cycle detection, so any period is detected.
const WINDOW_SIZE: usize = 32;
/// A call is postponed for at most this many steps, or half the branch's depth if that is more.
const MAX_DELAY: u32 = 1 << 12;

/// Runs the leftmost call that does not repeat an ancestor.
pub(crate) struct SubsumptionSelector;

impl Selector for SubsumptionSelector {
    fn choose(&mut self, calls: &mut Conjunction) -> usize {
        let index = select_call(calls);
        calls.focus_on(index);
        enter_call(calls);
        index
    }
}

/// If every call repeats an ancestor, the oldest runs. So does a call that was postponed too long.
fn select_call(calls: &mut Conjunction) -> usize {
    let (mut index, mut oldest) = (0, (0, 0));
    // A single pending call needs no test.
    while calls.contains(index.max(1)) {
        calls.focus_on(index);
        let Some(ancestor) = find_repeated_ancestor(calls) else { return index };
        if index == 0 {
            calls.set_reorder_ancestor(ancestor);
        }
        let age = calls.get_age(index);
        if age > MAX_DELAY.max(calls.get_continuation().depth / 2) {
            return index;
        }
        if age > oldest.1 {
            oldest = (index, age);
        }
        index += 1;
    }
    oldest.0
}

/// The snapshot of an ancestor that is an instance of the call in focus.
pub fn find_repeated_ancestor(calls: &mut Conjunction) -> Option<Word> {
    let Ancestor { snapshot: mut nearest, data: checkpoint, .. } = find_ancestor(calls)?;
    let (heap, _, arguments) = calls.borrow_state();
    for _ in 0..WINDOW_SIZE {
        if nearest == Word::NIL || is_instance(heap, nearest, arguments) {
            return Some(nearest).filter(|&found| found != Word::NIL);
        }
        nearest = heap.get_fields(nearest)[1];
    }
    (checkpoint != Word::NIL && is_instance(heap, checkpoint, arguments)).then_some(checkpoint)
}

/// A snapshot has no variables, so unifying with it is one-way matching. A variable with a finite
/// domain is no more general than another, since each call may narrow it.
fn is_instance(heap: &mut Heap, snapshot: Word, arguments: &[Word]) -> bool {
    heap.work += 5;
    let mark = heap.mark_trail();
    let matches = arguments.iter().enumerate().all(|(index, &argument)| {
        let (old, new) = (heap.get_fields(snapshot)[2 + index], heap.deref(argument));
        let sizes_differ = heap.has_summaries
            && new.is_ground()
            && heap.get_summary(old).size != heap.get_summary(new).size;
        !sizes_differ && !heap.has_finite_domain(new) && heap.unify_out_of_line(old, new)
    });
    heap.undo_to_mark(mark);
    matches
}

/// Records the call in focus as an ancestor that its descendants are compared with.
pub fn enter_call(calls: &mut Conjunction) {
    if !calls.get_procedure().is_recursive {
        return;
    }
    let (generation, previous, checkpoint) = find_ancestor(calls)
        .map_or((0, Word::NIL, Word::NIL), |last| (last.generation + 1, last.snapshot, last.data));
    let snapshot = take_snapshot(calls, previous).unwrap_or(previous);
    let data = if generation.is_power_of_two() { snapshot } else { checkpoint };
    push_ancestor(calls, Ancestor { generation, fork_count: 0, snapshot, data });
}
