//! The WAM's iterative unification with a push-down list, plus the occurs check. That check skips
//! cells with the ground tag, and adds the tag to those that it finds to be ground.

use super::Heap;
use super::visited::VisitedSet;
use crate::store::Word;

/// An occurs check that does this much work and finds no variable also tags the inner cells.
const MIN_TAGGING_WORK: u64 = 32;
/// The [`Heap::trail_boundary`] of a speculative unification, which undoes every write.
const TRAIL_ALL: usize = usize::MAX;

/// The result of unifying the roots of two terms.
enum RootUnification {
    Done(bool),
    Cells(Word, Word),
}
use RootUnification::{Cells, Done};

impl Heap {
    #[inline(always)]
    pub fn unify_atom(&mut self, term: Word, atom: Word) -> bool {
        let (term, attributes) = self.deref_attributed(term);
        if term.is_var() {
            self.bind(term, attributes, atom);
            return true;
        }
        term == atom
    }

    /// On failure, the caller must undo the bindings.
    #[inline(always)]
    pub fn unify(&mut self, left: Word, right: Word) -> bool {
        match self.unify_roots(left, right) {
            Done(success) => success,
            Cells(left, right) => self.unify_cells(left, right),
        }
    }

    /// [`Heap::unify`] for callers that are faster without an inlined copy of it.
    #[inline(never)]
    pub fn unify_out_of_line(&mut self, left: Word, right: Word) -> bool {
        self.unify(left, right)
    }

    #[inline(always)]
    fn unify_roots(&mut self, left: Word, right: Word) -> RootUnification {
        let (left, left_attributes) = self.deref_attributed(left);
        let (right, right_attributes) = self.deref_attributed(right);
        if left == right {
            return Done(true);
        }
        let (variable, attributes, value) = match (!left.is_nonvar(), !right.is_nonvar()) {
            (false, false) if left.is_cell() && right.has_cell_kind(left.get_cell_kind()) => {
                return Cells(left, right);
            }
            (false, false) => return Done(false),
            (true, false) => (left, left_attributes, right),
            (false, true) => (right, right_attributes, left),
            (true, true) => {
                // Bind a variable without attributes, which needs no wake-up, or else the younger.
                if (left_attributes == Word::UNBOUND, left)
                    > (right_attributes == Word::UNBOUND, right)
                {
                    self.bind(left, left_attributes, right)
                } else {
                    self.bind(right, right_attributes, left)
                }
                return Done(true);
            }
        };
        let value =
            if value.is_open_cell() { self.check_occurs(variable, value) } else { Some(value) };
        Done(value.map(|value| self.bind(variable, attributes, value)).is_some())
    }

    /// Iterates along the tails, and pushes them onto `pair_stack` only when the heads are cells.
    #[inline(never)]
    fn unify_cells(&mut self, mut left: Word, mut right: Word) -> bool {
        let mut visited = VisitedSet::new(self.words.len());
        loop {
            self.work += 3;
            let mut next = Done(true);
            if visited.insert((left, right)) {
                let (left_head, left_tail) = self.split_cell(left);
                let (right_head, right_tail) = self.split_cell(right);
                match self.unify_roots(left_head, right_head) {
                    Done(false) => break,
                    Done(true) => next = self.unify_roots(left_tail, right_tail),
                    heads @ Cells(..) => {
                        let tails = (left_tail != right_tail).then_some((left_tail, right_tail));
                        self.pair_stack.extend(tails);
                        next = heads;
                    }
                }
            }
            while let Done(true) = next {
                let Some((left, right)) = self.pair_stack.pop() else { return true };
                next = self.unify_roots(left, right);
            }
            let Cells(next_left, next_right) = next else { break };
            (left, right) = (next_left, next_right);
        }
        self.pair_stack.clear();
        false
    }

    /// Returns the open `cell`, unless `variable` occurs in it. Cells are often built before their
    /// variables are bound, so one that is now ground gets the ground tag, for the next check.
    #[inline(never)]
    pub fn check_occurs(&mut self, variable: Word, cell: Word) -> Option<Word> {
        let (mut is_ground, start_work) = (true, self.work);
        let occurrence = self.find_variable(cell, |unbound| {
            is_ground = false;
            unbound == variable
        });
        if occurrence.is_some() {
            return None;
        }
        // An open cell has no space for a summary, and speculative bindings are undone.
        if !is_ground || self.has_summaries || self.trail_boundary == TRAIL_ALL {
            return Some(cell);
        }
        if self.work - start_work >= MIN_TAGGING_WORK {
            self.tag_inner_cells(cell);
        }
        Some(cell.with_ground_tag())
    }

    /// An unbound variable in `term` that satisfies `test`.
    #[inline(always)]
    pub fn find_variable(
        &mut self,
        term: Word,
        mut test: impl FnMut(Word) -> bool,
    ) -> Option<Word> {
        let (mut term, mut visited) = (term, VisitedSet::new(self.words.len()));
        loop {
            term = self.deref(term);
            if term.is_var() && test(term) {
                self.term_stack.clear();
                return Some(term);
            }
            if !term.is_open_cell() || !visited.insert(term) {
                term = self.term_stack.pop()?;
                continue;
            }
            self.work += 2;
            let (head, tail) = self.split_cell(term);
            if !head.is_ground() && !tail.is_ground() {
                self.term_stack.push(tail);
            }
            term = if head.is_ground() { tail } else { head };
        }
    }

    /// Tags the cells within the ground `cell`, so that checking each of its tails in turn is not
    /// quadratic. It may not be ground in other branches, so the writes are trailed like bindings.
    #[cold]
    fn tag_inner_cells(&mut self, cell: Word) {
        let mut visited = VisitedSet::new(self.words.len());
        self.term_stack.push(cell);
        while let Some(cell) = self.term_stack.pop() {
            for address in [cell.address(), cell.address() + 1] {
                let child = self.deref(self.words[address]);
                if child.is_open_cell() {
                    self.write_trailed(cell.with_address(address), child.with_ground_tag());
                    self.term_stack.extend(visited.insert(child).then_some(child));
                }
            }
        }
    }

    /// Unifies `left` and `right` without their constraints, and undoes it. If they unify, `visit`
    /// receives each variable and value of the most general unifier.
    pub fn visit_unifier(
        &mut self,
        left: Word,
        right: Word,
        mut visit: impl FnMut(&mut Heap, Word, Word),
    ) -> bool {
        let (trail_top, wakeup_count) = (self.trail.len(), self.wakeups.len());
        let trail_boundary = std::mem::replace(&mut self.trail_boundary, TRAIL_ALL);
        let is_unifiable = self.unify_out_of_line(left, right);
        self.trail_boundary = trail_boundary;
        self.wakeups.truncate(wakeup_count);
        for index in (trail_top..self.trail.len()).rev() {
            let (variable, previous) = self.trail[index];
            let value = std::mem::replace(&mut self.words[variable.address()], previous);
            if is_unifiable {
                visit(self, variable, value);
            }
        }
        self.trail.truncate(trail_top);
        is_unifiable
    }
}
