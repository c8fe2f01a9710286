//! A sampling loop check: runs a copy of the machine briefly under the subsumption test.
//!
//! Comparing every call with its ancestors would triple the cost of a search.

use smallvec::SmallVec;

use super::heap::Heap;
use super::machine::{
    Conjunction, HaltReason, Machine, MachineBounds, SearchContext, SelectionMode, Selector,
};
use super::observer::DivergentCall;
use super::selection::ancestors::{Ancestor, MAX_SNAPSHOT_SIZE, find_ancestor};
use super::selection::subsumption::{enter_call, find_repeated_ancestor};
use crate::store::Word;

/// Without a repeat, a recursion of this depth is reported as divergent.
const SUSPICIOUS_GENERATION: u32 = 256;
/// How many subterms of one argument the termination test inspects.
const MAX_VISITS: usize = 32;

/// Selects the leftmost call, and records whether it repeats an ancestor.
#[derive(Clone, Default)]
pub(super) struct LoopDetector {
    /// Whether a call repeated an ancestor in the last check.
    pub has_repeat: bool,
    /// The latest repeat, or else a call of the deepest recursion that approaches no base case.
    suspect: Option<DivergentCall>,
    /// The generation of `suspect`, or `u32::MAX` for a repeat.
    generation: u32,
}

impl LoopDetector {
    /// Continues `machine` depth-first for at most `work` units of work.
    ///
    /// Half of `work` goes to the choice points, each without its continuation. That exposes an
    /// infinite generator at once, however long its answers take to test.
    pub fn run_check(&mut self, mut machine: Machine, context: &mut SearchContext, work: u64) {
        let SearchContext { code, atoms, limits, .. } = context;
        let mut context = SearchContext { code, atoms, limits, observer: None };
        self.has_repeat = false;
        let mut search = |machine: &mut Machine| {
            let end_work = machine.heap.work + work / 2;
            let words = machine.heap.words().len() + work as usize / 2;
            while !self.has_repeat && machine.heap.work < end_work && machine.error.is_none() {
                let steps = machine.counts.steps + 8;
                machine.bounds = MachineBounds {
                    max_work: end_work,
                    max_steps: steps,
                    max_words: words,
                    max_choice_points: usize::MAX,
                };
                match machine.run(&mut context, SelectionMode::Dynamic(self)) {
                    HaltReason::Bound if machine.heap.words().len() < words => {}
                    HaltReason::Answer if machine.backtrack(code) => {}
                    _ => break,
                }
            }
        };
        search(&mut machine);
        machine.isolate_choice_points();
        if machine.backtrack(code) {
            search(&mut machine);
        }
    }

    /// If the search `is_large` in memory, even a shallow recursion is reported.
    pub fn get_suspect(&self, is_large: bool) -> Option<&DivergentCall> {
        self.suspect.as_ref().filter(|_| is_large || self.generation >= SUSPICIOUS_GENERATION)
    }

    fn set_suspect(&mut self, calls: &mut Conjunction, ancestor: Word, generation: u32) {
        self.suspect =
            Some(DivergentCall { call: calls.get_call(0), ancestor: calls.view_record(ancestor) });
        self.generation = generation;
    }
}

impl Selector for LoopDetector {
    fn choose(&mut self, calls: &mut Conjunction) -> usize {
        calls.focus_on(0);
        // An auxiliary procedure recurs with its relation, and is not what the user wrote.
        // A tabled call may repeat, and still end.
        let procedure = calls.get_procedure();
        if self.has_repeat || procedure.is_auxiliary || procedure.is_tabled() {
            return 0;
        }
        if let Some(ancestor) = find_repeated_ancestor(calls) {
            self.set_suspect(calls, ancestor, u32::MAX);
            self.has_repeat = true;
        } else if let Some(Ancestor { generation, snapshot, .. }) = find_ancestor(calls)
            && generation / 2 >= self.generation
            && (generation + 2).is_power_of_two()
            && snapshot != Word::NIL
            && !approaches_base_case(calls, snapshot)
        {
            self.set_suspect(calls, snapshot, generation + 1);
        }
        enter_call(calls);
        0
    }
}

/// Whether the call in focus counts toward a bound, or consumes a term, since `snapshot`. That is
/// no evidence of divergence. The test errs toward progress, since it only suppresses a hint.
fn approaches_base_case(calls: &Conjunction, snapshot: Word) -> bool {
    let heap = calls.get_heap();
    let mut arguments = heap.get_fields(snapshot)[2..].iter().zip(calls.get_arguments());
    arguments.any(|(&old, &new)| {
        let new = heap.deref(new);
        old != new && (is_smaller(heap, new, old) || counts_toward_bound(calls, old, new))
    })
}

/// Terms that are too large to count are ground, so one that is consumed shares its cells.
fn is_smaller(heap: &Heap, new: Word, old: Word) -> bool {
    is_proper_subterm(heap, new, old) || count_cells(heap, new) < count_cells(heap, old)
}

/// The number of cells in `term`, up to the size of a snapshot.
fn count_cells(heap: &Heap, term: Word) -> usize {
    let (mut stack, mut count) = (SmallVec::<Word, 16>::from([term]), 0);
    while let Some(term) = stack.pop().filter(|_| count < MAX_SNAPSHOT_SIZE) {
        let term = heap.deref(term);
        if term.is_cell() {
            let (head, tail) = heap.split_cell(term);
            stack.extend([tail, head]);
            count += 1;
        }
    }
    count
}

fn is_proper_subterm(heap: &Heap, subterm: Word, root: Word) -> bool {
    let mut queue: SmallVec<Word, MAX_VISITS> = SmallVec::from([root]);
    for index in 0..MAX_VISITS {
        if let Some(&term) = queue.get(index).filter(|term| term.is_cell()) {
            queue.extend(<[Word; 2]>::from(heap.split_cell(term)));
        }
    }
    subterm.is_cell() && queue[1..].contains(&subterm)
}

/// Whether an integer at the same position of both terms has moved in a direction that is bounded.
fn counts_toward_bound(calls: &Conjunction, old: Word, new: Word) -> bool {
    let (heap, atoms, bounds) =
        (calls.get_heap(), calls.get_atoms(), calls.get_procedure().counter_bounds);
    let mut stack: SmallVec<(Word, Word), 8> = SmallVec::from([(old, new)]);
    (0..MAX_VISITS).any(|_| {
        let Some((old, new)) = stack.pop() else { return false };
        let new = heap.deref(new);
        if old != new && old.is_cell() && new.has_cell_kind(old.get_cell_kind()) {
            let ((old_head, old_tail), (new_head, new_tail)) =
                (heap.split_cell(old), heap.split_cell(new));
            stack.extend([(old_tail, new_tail), (old_head, new_head)]);
        }
        let integers = atoms.get_integer(old).zip(atoms.get_integer(new));
        integers.is_some_and(|(old, new)| new > old && bounds.above || new < old && bounds.below)
    })
}
