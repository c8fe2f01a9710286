//! Labeling: enumerates the variables of `indomaino` as late as possible, smallest domain first.
//!
//! Unlike in CLP(FD), no goal starts it. They wait in the continuation, and the machine inserts a
//! call that splits one domain: when no call is left, or before a call that depends on its value.

use smallvec::SmallVec;

use super::clause_source::ClauseSource;
use super::{Determinacy, Machine, SearchContext};
use crate::search::code::{CompiledQuery, LabelingNeed, Procedure, Register, SplitKind};
use crate::search::heap::{INFINITE_SIZE, INFINITY, Interval, WAKE_THRESHOLD};
use crate::search::observer::Lane;
use crate::store::{AtomTable, CellKind, Word};

/// The smallest domain is chosen among this many of the oldest unbound variables.
const MAX_CANDIDATES: usize = 1 << 10;
/// The reordered lane labels a domain of up to this size before any call that forks.
const MAX_EAGER_SIZE: u32 = 1 << 10;

/// The variables to label. Unless it is empty, it is the record in a continuation's `labels`.
#[derive(Clone, Copy, PartialEq)]
struct LabelQueue {
    /// The older variables from the oldest, and the others from the newest.
    front: Word,
    back: Word,
    /// The variable that a call has begun to label, or nil.
    current: Word,
}

impl LabelQueue {
    const EMPTY: LabelQueue = LabelQueue { front: Word::NIL, back: Word::NIL, current: Word::NIL };
}

impl Machine {
    #[inline(always)]
    fn read_labels(&self) -> LabelQueue {
        match (self.continuation.labels != Word::NIL)
            .then(|| self.heap.get_fields(self.continuation.labels))
        {
            Some(&[front, back, current]) => LabelQueue { front, back, current },
            _ => LabelQueue::EMPTY,
        }
    }

    /// Stores `queue`, without the bound variables at its ends.
    #[inline]
    fn write_labels(&mut self, mut queue: LabelQueue) -> LabelQueue {
        for list in [&mut queue.front, &mut queue.back] {
            while *list != Word::NIL && !self.is_labelable(self.heap.split_cell(*list).0) {
                *list = self.heap.split_cell(*list).1;
            }
        }
        if (queue.front, queue.back) == (Word::NIL, Word::NIL) {
            self.continuation.labels = Word::NIL;
        } else if queue != self.read_labels() {
            self.continuation.labels =
                self.heap.push_record([queue.front, queue.back, queue.current], &[]);
        }
        queue
    }

    /// A variable with no 64-bit value stays unbound. Its branch fails, or reports an overflow.
    #[inline(always)]
    fn is_labelable(&self, term: Word) -> bool {
        let (term, attributes) = self.heap.deref_attributed(term);
        term.is_var() && !self.heap.read_bounds(attributes).intersect(Interval::TERM).is_empty()
    }

    #[inline(never)]
    pub(super) fn push_label(&mut self, term: Word) {
        let queue = self.read_labels();
        let back = self.heap.cons(term, queue.back);
        self.write_labels(LabelQueue { back, ..queue });
    }

    /// One of the unbound `terms` that have the fewest values, with that number. It is the first of
    /// those that have failed most often or, in a repeatable search, the first.
    #[inline]
    pub(super) fn find_smallest_domain(
        &self,
        terms: impl Iterator<Item = Word>,
    ) -> Option<(Word, u32)> {
        let has_weights = self.heap.has_conflicts() && !self.is_repeatable;
        let (mut smallest, mut min_size, mut max_weight) = (Word::NIL, u32::MAX, 0);
        for (term, attributes) in terms.map(|term| self.heap.deref_attributed(term)) {
            let size = self.heap.get_domain_size(attributes);
            if term.is_var() && size <= min_size {
                let weight = if has_weights { self.heap.get_conflict_count(term) } else { 0 };
                if size < min_size || weight > max_weight {
                    (smallest, min_size, max_weight) = (term, size, weight);
                }
                if size <= 2 && !has_weights {
                    break;
                }
            }
        }
        (smallest != Word::NIL).then_some((smallest, min_size))
    }

    fn find_smallest_label(&mut self) -> Option<(Word, u32)> {
        let mut queue = self.read_labels();
        if queue.back != Word::NIL {
            let mut terms: SmallVec<Word, 8> = self.heap.iter_list(queue.front).collect();
            terms.reverse();
            terms.splice(..0, self.heap.iter_list(std::mem::replace(&mut queue.back, Word::NIL)));
            self.heap.work += 4 * terms.len() as u64;
            queue.front =
                terms.into_iter().fold(Word::NIL, |rest, term| self.heap.cons(term, rest));
        }
        let (front, mut visit_count) = (self.write_labels(queue).front, 0);
        let candidates = self.heap.iter_list(front).take(MAX_CANDIDATES);
        let smallest = self.find_smallest_domain(candidates.inspect(|_| visit_count += 1));
        self.heap.work += 10 + 2 * visit_count;
        smallest
    }

    /// If the finished branch has a variable to label, makes the split of its domain the only call.
    #[inline(never)]
    pub(super) fn label_at_end(&mut self, context: &mut SearchContext) -> bool {
        let Some((variable, _)) = self.find_smallest_label() else { return false };
        self.continuation.pending_count = 1;
        self.call_split(context, variable);
        true
    }

    /// Puts the split of a domain ahead of the current call, if that call needs the value.
    #[inline(never)]
    pub(super) fn label_before_call(&mut self, context: &mut SearchContext) {
        if let Some(variable) = self.choose_label(context) {
            let (code, site) = (context.code, self.continuation.site);
            self.push_goal::<false>(code, site, 0..code.get_callee(site).arity as Register);
            self.call_split(context, variable);
        }
    }

    /// The variable to label before the current call, if any.
    #[inline(never)]
    pub(super) fn choose_label(&mut self, context: &mut SearchContext) -> Option<Word> {
        let queue = self.write_labels(self.read_labels());
        let procedure = context.code.get_callee(self.continuation.site);
        if self.continuation.labels == Word::NIL || procedure.split_kind.is_some() {
            return None;
        }
        // A domain that is only narrowed could let the call continue without a value.
        if self.heap.has_finite_domain(queue.current) && self.is_labelable(queue.current) {
            return Some(self.heap.deref(queue.current));
        }
        let current = self.find_needed_label(context, procedure)?;
        self.write_labels(LabelQueue { current, ..self.read_labels() });
        Some(current)
    }

    fn find_needed_label(
        &mut self,
        context: &mut SearchContext,
        procedure: &Procedure,
    ) -> Option<Word> {
        if let LabelingNeed::Always(registers) = &procedure.labeling_need {
            let arguments = self.read_registers(registers.iter().copied());
            return self.find_linked_label(&arguments, true);
        }
        let source = ClauseSource::new(procedure);
        let is_indifferent = matches!(
            (&procedure.labeling_need, source),
            (LabelingNeed::Never, ClauseSource::Bitmask(_))
        );
        if is_indifferent && self.lane != Lane::Reordered {
            return None;
        }
        let candidates = self.find_candidates(&procedure.index);
        let variable = source
            .has_several(candidates)
            .then(|| self.find_label_for_fork(procedure, context.code.has_functions))??;
        (self.try_heads(context, source, candidates, |_, _| false).0 == Determinacy::Nondet)
            .then_some(variable)
    }

    /// The variable that is better labeled than left open, if the current call forks.
    fn find_label_for_fork(&mut self, procedure: &Procedure, has_functions: bool) -> Option<Word> {
        let is_list = |term: &Word| term.has_cell_kind(CellKind::Pair);
        let mut arguments = self.read_registers(0..procedure.arity as Register);
        let max_size = match (&procedure.labeling_need, ClauseSource::new(procedure)) {
            // A recursion that consumes a list ends without the values.
            (LabelingNeed::OnFork, _)
                if !self
                    .read_registers(procedure.recursion_arguments.iter().copied())
                    .iter()
                    .any(is_list) =>
            {
                INFINITE_SIZE
            }
            // A look-up for each value is cheaper than a scan.
            (_, ClauseSource::Facts(table) | ClauseSource::Hash(table, _))
                if arguments.iter().all(|term| term.is_var()) =>
            {
                table.row_count() as u32 / 2
            }
            _ => 0,
        };
        arguments.retain(|term| max_size > 0 && !is_list(term));
        let nearest = self.find_linked_label(&arguments, has_functions);
        let nearest = self.find_smallest_domain(nearest.into_iter());
        let chosen = nearest.filter(|&(_, size)| size <= max_size).or_else(|| {
            let smallest = (self.lane == Lane::Reordered).then(|| self.find_smallest_label())?;
            smallest.filter(|&(_, size)| size <= MAX_EAGER_SIZE)
        });
        chosen.map(|(variable, _)| variable)
    }

    pub(super) fn read_registers(
        &self,
        registers: impl IntoIterator<Item = Register>,
    ) -> SmallVec<Word, 8> {
        registers
            .into_iter()
            .map(|register| self.heap.deref(self.registers[register as usize]))
            .collect()
    }

    /// A variable to label that constraints link to `terms`, the nearest if possible. Unless it is
    /// `is_exact`, it looks only near `terms`, and only along the edges that lead from them.
    fn find_linked_label(&mut self, terms: &[Word], is_exact: bool) -> Option<Word> {
        let LabelQueue { front, back, .. } = self.read_labels();
        let mut ends =
            [back, front].into_iter().filter_map(|list| self.heap.iter_list(list).next());
        let direct = ends.find_map(|end| terms.iter().find(|&&term| term == self.heap.deref(end)));
        let is_plain = |term: Word| term.is_var() && self.heap.read_variable(term) == Word::UNBOUND;
        if direct.is_some()
            || terms.iter().all(|&term| term.is_ground() || !is_exact && is_plain(term))
        {
            return direct.copied();
        }
        let (nodes, is_complete) = self.heap.find_nearby_nodes(terms);
        if is_complete && !nodes.iter().any(|node| node.is_var()) {
            return None;
        }
        let labels = [front, back].into_iter().flat_map(|list| self.heap.iter_list(list));
        let labels: Vec<Word> = labels.filter(|&term| self.is_labelable(term)).collect();
        self.heap.work += 10 * labels.len() as u64;
        match labels.iter().filter_map(|&term| nodes.get_index_of(&self.heap.deref(term))).min() {
            Some(index) => Some(nodes[index]),
            None if is_exact && (!is_complete || self.heap.reaches_variable(&labels, &nodes)) => {
                self.find_smallest_label().map(|(variable, _)| variable)
            }
            None => None,
        }
    }

    /// Makes the split of the domain of `variable` the current call.
    ///
    /// It takes the least value, or the one nearest to a finite bound. A large domain is bisected
    /// instead, if a propagator can then refute half of it at once.
    pub(super) fn call_split(&mut self, context: &mut SearchContext, variable: Word) {
        let attributes = self.heap.read_variable(variable);
        let bounds = self.heap.read_bounds(attributes);
        let Interval { min, max } = bounds.intersect(Interval::TERM);
        let is_bisected = self.heap.get_domain_size(attributes) > WAKE_THRESHOLD
            && self.heap.has_watchers(attributes);
        let (kind, pivot) = match (bounds.min == -INFINITY, bounds.max == INFINITY) {
            (false, false) => {
                (SplitKind::Finite, if is_bisected { min + (max - min) / 2 } else { min })
            }
            (false, true) => (SplitKind::Ascending, min),
            (true, is_unbounded) => (SplitKind::Descending, if is_unbounded { 0 } else { max }),
        };
        self.continuation.site = context.code.split_sites[kind as usize];
        self.continuation.ancestors = Word::NIL;
        self.registers[..2].copy_from_slice(&[variable, context.atoms.intern_i128(pivot)]);
    }

    /// Restricts the first argument to one side of the second, as a clause of a split does.
    #[inline(never)]
    pub(super) fn split_domain(
        &mut self,
        atoms: &mut AtomTable,
        is_upper: bool,
        includes_pivot: bool,
    ) -> bool {
        let (pivot, margin) =
            (self.heap.get_bounds(atoms, self.registers[1]).min, i128::from(!includes_pivot));
        let interval = if is_upper {
            Interval::at_least(pivot + margin)
        } else {
            Interval::at_most(pivot - margin)
        };
        self.heap.narrow(atoms, self.registers[0], interval)
    }

    /// Whether the branch has only finite domains left to label, and then whether it has no choice
    /// point from before.
    pub fn is_labeling(&self, code: &CompiledQuery) -> Option<bool> {
        let is_final_split = |continuation: &super::Continuation| {
            continuation.pending_count == 1
                && code.get_callee(continuation.site).split_kind == Some(SplitKind::Finite)
        };
        let is_alone =
            self.choice_points.first().is_none_or(|oldest| is_final_split(&oldest.continuation));
        is_final_split(&self.continuation).then_some(is_alone)
    }
}
