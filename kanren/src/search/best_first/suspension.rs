//! Suspends a call that several clauses match, until one of the variables that they constrain changes.
//!
//! As with the two watched literals of a SAT solver, it watches only the first two heads that
//! constrain a variable. While neither can have changed, the call is still nondeterminate.

use smallvec::SmallVec;

use crate::search::heap::Heap;
use crate::search::machine::{Conjunction, Determinacy};
use crate::store::Word;

/// The selector's memo of a suspended call: a heap record of whether the call is ambiguous, and then
/// each watched variable with its contents. It is nil for any other call.
#[derive(Clone, Copy)]
pub(super) struct SuspendedCall(pub Word);

impl SuspendedCall {
    pub fn is_awake(self, heap: &Heap) -> bool {
        let is_changed = |&[variable, contents]: &[Word; 2]| {
            !variable.is_var() || heap.read_variable(variable) != contents
        };
        self.0 == Word::NIL || heap.get_fields(self.0)[1..].as_chunks().0.iter().any(is_changed)
    }

    /// Whether at most one of the matching heads constrains a variable, so that only their bodies can
    /// tell them apart. `(car x)`, for example, is also an application.
    pub fn is_ambiguous(self, heap: &Heap) -> bool {
        heap.get_fields(self.0)[0] == Word::TRUE
    }
}

/// Suspends the call at `index` and returns true, unless at most one clause matches it.
#[inline(always)]
pub(super) fn suspend_if_nondeterminate(calls: &mut Conjunction, index: usize) -> bool {
    let (mut variables, mut constraining_count) = (SmallVec::<Word, 16>::new(), 0);
    let determinacy = calls.inspect_heads(index, |heap, mark| {
        let start = variables.len();
        variables.extend(heap.iter_changed_variables(mark));
        constraining_count += usize::from(variables.len() > start);
        constraining_count < 2
    });
    if determinacy != Determinacy::Nondet {
        return false;
    }
    let procedure = calls.get_procedure();
    let is_ambiguous = constraining_count < 2 && !procedure.is_impure && !procedure.is_tabled();
    variables.sort_unstable();
    variables.dedup();
    let heap = calls.borrow_state().0;
    let watches = variables.iter().flat_map(|&variable| [variable, heap.read_variable(variable)]);
    let watches: SmallVec<Word, 16> = watches.collect();
    heap.work += 10 + 2 * watches.len() as u64;
    let memo = heap.push_record([if is_ambiguous { Word::TRUE } else { Word::NIL }], &watches);
    calls.set_memo(index, memo);
    true
}
