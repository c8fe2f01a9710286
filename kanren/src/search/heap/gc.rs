//! Cheney's copying garbage collector, with variable shunting: a pointer to a variable that is
//! bound in place becomes its value. It runs between slices, when every branch is suspended.

use super::trie::FANOUT;
use super::{BindingTrie, Heap};
use crate::limits::{Cutoff, Limits};
use crate::store::{Tag, Word};

const WORDS_PER_POLL: usize = 1 << 20;
/// A from-space of up to this many words is reused, which avoids page faults.
const MAX_REUSED_WORDS: usize = 1 << 22;

/// The margin keeps the allocations of one more step within the addresses of a word.
const MAX_HEAP_WORDS: usize = Word::ADDRESS_COUNT - (1 << 25);

/// The heap size at which a heap and the collector's copy of it fit in `limits.memory`.
pub(crate) fn get_max_words(limits: &Limits) -> usize {
    (limits.memory / 2 / size_of::<Word>()).min(MAX_HEAP_WORDS)
}

/// One collection. Call [`Self::copy_branch`] for every branch, and then [`Self::swap_spaces`].
pub(crate) struct GarbageCollector<'a> {
    heap: &'a mut Heap,
    to_space: Vec<Word>,
    /// The words of `to_space` below this index point only into `to_space`.
    scan_index: usize,
    constants_end: usize,
    /// If set, the entries of the branch's trie move back into their variables.
    is_only_branch: bool,
    next_number: u32,
}

impl<'a> GarbageCollector<'a> {
    /// The constants gain `pool_words` free words, for a [`TermPool`](super::TermPool).
    pub fn new(heap: &'a mut Heap, is_only_branch: bool, pool_words: usize) -> Self {
        let mut to_space = std::mem::take(&mut heap.to_space);
        to_space.extend_from_slice(&heap.words[..heap.constants_end]);
        let constants_end = heap.constants_end + pool_words;
        to_space.resize(constants_end, Word::NIL);
        Self {
            scan_index: constants_end,
            constants_end,
            to_space,
            heap,
            is_only_branch,
            next_number: 0,
        }
    }

    /// Copies all that `bindings` and `roots` reach, and updates them. Unshared variables are
    /// renumbered, so that a long computation does not exhaust the variable numbers.
    pub fn copy_branch<'r>(
        &mut self,
        bindings: &mut BindingTrie,
        roots: impl IntoIterator<Item = &'r mut Word>,
        limits: &Limits,
    ) -> Result<(), Cutoff> {
        self.heap.resume_branch(*bindings);
        if self.is_only_branch {
            *bindings = BindingTrie::default();
        }
        self.next_number = bindings.shared_count;
        bindings.root = self.forward(bindings.root);
        for root in roots {
            *root = self.forward(*root);
        }
        while self.scan_index < self.to_space.len() {
            self.to_space[self.scan_index] = self.forward(self.to_space[self.scan_index]);
            self.scan_index += 1;
            if self.scan_index.is_multiple_of(WORDS_PER_POLL) {
                limits.poll()?;
            }
        }
        bindings.variable_count = self.next_number;
        Ok(())
    }

    pub fn swap_spaces(self) {
        self.heap.constants_end = self.constants_end;
        self.heap.work += 3 * (self.to_space.len() - self.heap.constants_end) as u64;
        let mut from_space = std::mem::replace(&mut self.heap.words, self.to_space);
        if from_space.len() <= MAX_REUSED_WORDS {
            from_space.clear();
            self.heap.to_space = from_space;
        }
    }

    #[inline(always)]
    fn forward(&mut self, mut word: Word) -> Word {
        loop {
            if !word.is_pointer() || word.address() < self.heap.constants_end {
                return word;
            }
            let (from, to) = (word.address(), self.to_space.len());
            let first = self.heap.words[from];
            if first.has_tag(Tag::Forwarded) {
                return word.with_address(first.address());
            }
            if word.is_var() {
                let value = if self.is_only_branch { self.heap.read_variable(word) } else { first };
                if value.is_binding() {
                    word = value;
                    continue;
                }
                let number = self.renumber_variable(word);
                self.to_space.extend_from_slice(&[value, Word::from_number(number)]);
            } else {
                self.copy_object(word, first);
            }
            self.heap.words[from] = Word::new(Tag::Forwarded, to);
            return word.with_address(to);
        }
    }

    #[inline(always)]
    fn renumber_variable(&mut self, variable: Word) -> u32 {
        let number = self.heap.get_variable_number(variable);
        if !self.is_only_branch && number < self.heap.bindings.shared_count {
            return number;
        }
        self.next_number += 1;
        self.next_number - 1
    }

    /// Each arm has its own length, so that the common ones compile to a few moves.
    #[inline(always)]
    fn copy_object(&mut self, object: Word, first: Word) {
        let words = &self.heap.words[object.address()..];
        if object.has_tag(Tag::Trie) {
            self.to_space.extend_from_slice(&words[..FANOUT]);
        } else if object.has_tag(Tag::Record) {
            self.to_space.extend_from_slice(&words[..first.address()]);
        } else if object.has_tag(Tag::Attributes) {
            self.to_space.extend_from_slice(&words[..self.heap.count_attribute_words(object)]);
        } else if object.is_ground() && self.heap.has_summaries {
            self.to_space.extend_from_slice(&words[..4]);
        } else {
            self.to_space.extend_from_slice(&words[..2]);
        }
    }
}
