//! Subgoal abstraction (Tamaki and Sato 1986): a call that keeps growing gets a more general table.
//!
//! A fixed bound on the depth of calls would also cut large inputs. So, like the whistle of a
//! supercompiler, this compares a call with its ancestors. It has *grown* if it equals one of them
//! except for subterms that are larger.

use smallvec::SmallVec;

use super::call::CallKey;
use super::table::{Ancestry, TableSpace};
use crate::search::heap::{Heap, TermPool};
use crate::search::machine::{PooledTerms, TableId};
use crate::store::{CellKind, Word};

/// A call is compared with this many of its nearest ancestors, and with one older checkpoint.
const WINDOW_SIZE: usize = 4;
/// The number of cells that one comparison of two calls, or one search for a subterm, inspects.
const MAX_VISITS: u32 = 64;
/// A path on which the largest argument so far has been exceeded this often may be infinite.
const MAX_RECORD_COUNT: u32 = 16;

/// Which subterms of a new call become variables.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Abstraction {
    /// Those that have grown, from the second call on a path that has grown.
    Growth,
    /// The arguments that are larger than any of the first call. That bounds the number of calls
    /// over finitely many atoms, but it also discards every accumulator.
    Size,
    None,
}

pub(super) struct Generalization {
    pub ancestry: Ancestry,
    /// More general arguments for the call.
    pub arguments: Option<PooledTerms>,
    /// Another abstraction that may terminate where this one does not.
    pub alternative: Option<Abstraction>,
}

/// Applies `abstraction` to a new `call` by the generator of `parent`. `None` is as for
/// [`TermPool::intern_all`].
pub(super) fn generalize_call(
    space: &mut TableSpace,
    heap: &mut Heap,
    abstraction: Abstraction,
    parent: TableId,
    call: &CallKey,
) -> Option<Generalization> {
    let mut ancestry = space.get_ancestry(parent).unwrap_or_default();
    if ancestry.depth == 0 {
        ancestry.max_size = get_max_size(heap, &space[parent].call);
    }
    if ancestry.depth.is_power_of_two() {
        ancestry.checkpoint = Some(parent);
    }
    (ancestry.parent, ancestry.depth) = (Some(parent), ancestry.depth + 1);
    let (size, mut alternative) = (get_max_size(heap, call), None);
    let mut arguments = match abstraction {
        Abstraction::Growth if size > 1 => {
            ancestry.record_count += u32::from(size > ancestry.max_size);
            ancestry.max_size = ancestry.max_size.max(size);
            let general = find_growth(space, heap, ancestry, call);
            let has_grown_before = ancestry.has_grown;
            ancestry.has_grown |= general.is_some();
            let general = general.filter(|_| has_grown_before);
            alternative = match general {
                Some(_) => Some(Abstraction::None),
                None => (ancestry.record_count > MAX_RECORD_COUNT).then_some(Abstraction::Size),
            };
            general
        }
        Abstraction::Size if size > ancestry.max_size => {
            space.pool.reset_variables();
            let generalize = |&argument: &Word| match heap.count_nodes(argument) > ancestry.max_size
            {
                true => heap.push_variable(),
                false => space.pool.instantiate(heap, argument),
            };
            Some(call.arguments.iter().map(generalize).collect::<PooledTerms>())
        }
        _ => None,
    };
    if let Some(arguments) = &mut arguments {
        space.pool.reset_variables();
        space.pool.intern_all(heap, arguments)?;
    }
    Some(Generalization { ancestry, arguments, alternative })
}

fn get_max_size(heap: &Heap, call: &CallKey) -> u32 {
    call.arguments.iter().map(|&argument| heap.count_nodes(argument)).fold(1, u32::max)
}

/// The arguments of `call` on the heap, with a variable for each subterm that has grown, if any has.
fn find_growth(
    space: &mut TableSpace,
    heap: &mut Heap,
    ancestry: Ancestry,
    call: &CallKey,
) -> Option<PooledTerms> {
    let nearest = std::iter::successors(ancestry.parent, |&id| space.get_ancestry(id)?.parent);
    let ancestors: SmallVec<TableId, 8> =
        nearest.take(WINDOW_SIZE).chain(ancestry.checkpoint).collect();
    ancestors.into_iter().find_map(|id| {
        let (pool, ancestor) = space.borrow_call(id);
        pool.reset_variables();
        let mut matcher = GrowthMatcher { heap, pool, remaining_visits: MAX_VISITS };
        (ancestor.procedure == call.procedure)
            .then(|| matcher.match_call(&ancestor.arguments, &call.arguments))?
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Growth {
    Same,
    /// The heap term that has a variable for each subterm that is larger.
    Larger(Word),
}

/// Compares pooled terms. `None` means that they differ otherwise than by growth.
struct GrowthMatcher<'a> {
    heap: &'a mut Heap,
    pool: &'a mut TermPool,
    remaining_visits: u32,
}

impl GrowthMatcher<'_> {
    /// The generalized arguments, on the heap, if `new` has grown from `old`.
    fn match_call(&mut self, old: &[Word], new: &[Word]) -> Option<PooledTerms> {
        let growths = old.iter().zip(new).map(|(&old, &new)| self.match_term(old, new));
        let growths: SmallVec<Growth, 4> = growths.collect::<Option<_>>()?;
        let has_grown = growths.iter().any(|&growth| growth != Growth::Same);
        let arguments =
            growths.into_iter().zip(new).map(|(growth, &new)| self.build_term(growth, new));
        has_grown.then(|| arguments.collect())
    }

    fn build_term(&mut self, growth: Growth, new: Word) -> Word {
        match growth {
            Growth::Same => self.pool.instantiate(self.heap, new),
            Growth::Larger(general) => general,
        }
    }

    /// A term is larger if it contains the ground `old`, or has more cells with variables.
    fn match_term(&mut self, old: Word, new: Word) -> Option<Growth> {
        if old == new || old.is_var() && new.is_var() {
            return Some(Growth::Same);
        }
        let get_size = |ground| self.heap.count_nodes(ground);
        if new.is_ground() && !(old.is_ground() && get_size(new) > get_size(old)) {
            return None;
        }
        let (old_count, new_count) =
            (self.heap.count_open_cells(old), self.heap.count_open_cells(new));
        if !(old.is_ground() && self.contains_subterm(new, old)) {
            if self.remaining_visits > 0
                && self.have_same_constructor(old, new, old_count == new_count)
            {
                return self.match_children(old, new);
            } else if new_count <= old_count {
                return (new_count == old_count && old_count > 0).then_some(Growth::Same);
            }
        }
        Some(Growth::Larger(self.heap.push_variable()))
    }

    /// Lists are compared item by item only if `is_same_size`.
    fn have_same_constructor(&self, old: Word, new: Word, is_same_size: bool) -> bool {
        if !old.is_cell() || !new.has_cell_kind(old.get_cell_kind()) {
            return false;
        }
        let (old_head, new_head) = (self.heap.split_cell(old).0, self.heap.split_cell(new).0);
        match old.get_cell_kind() {
            CellKind::Pair => is_same_size,
            CellKind::Compound => old_head == new_head || !old_head.is_functor(),
        }
    }

    fn match_children(&mut self, old: Word, new: Word) -> Option<Growth> {
        self.remaining_visits -= 1;
        let ((old_head, old_tail), (new_head, new_tail)) =
            (self.heap.split_cell(old), self.heap.split_cell(new));
        let (head, tail) =
            (self.match_term(old_head, new_head)?, self.match_term(old_tail, new_tail)?);
        if (head, tail) == (Growth::Same, Growth::Same) {
            return Some(Growth::Same);
        }
        let (head, tail) = (self.build_term(head, new_head), self.build_term(tail, new_tail));
        Some(Growth::Larger(self.heap.push_cell(new.get_cell_kind(), head, tail)))
    }

    /// Whether `root` is a term, and not the arguments of one, with `subterm` near its top.
    fn contains_subterm(&self, root: Word, subterm: Word) -> bool {
        if root.has_cell_kind(CellKind::Compound) && !self.heap.split_cell(root).0.is_functor() {
            return false;
        }
        let mut queue: SmallVec<Word, 32> = SmallVec::from([root]);
        for index in 0..MAX_VISITS as usize {
            match queue.get(index) {
                Some(&term) if term == subterm => return true,
                Some(&term) if term.is_cell() => {
                    queue.extend(<[Word; 2]>::from(self.heap.split_cell(term)))
                }
                Some(_) => {}
                None => break,
            }
        }
        false
    }
}
