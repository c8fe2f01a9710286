//! The WAM's heap and trail: terms, attributes and continuations in one vector of words.
//!
//! The running branch binds a variable in place, and trails the write if the variable is older than
//! the latest [`TrailMark`]. Backtracking unwinds the trail and truncates the heap. Unlike in the
//! WAM, branches interleave: when one is suspended, its trail moves into a persistent [`trie`].

mod attributed;
mod constraint_graph;
mod gc;
mod integer;
mod pool;
mod reify;
mod skolemize;
mod trail;
mod trie;
mod unify;
mod visited;

pub(crate) use constraint_graph::Component;
pub(crate) use gc::{GarbageCollector, get_max_words};
pub(crate) use integer::{INFINITE_SIZE, INFINITY, Interval, WAKE_THRESHOLD};
pub(crate) use pool::TermPool;
pub(crate) use reify::{FlatTerms, Reifier, ReifyMode};
pub(crate) use trail::TrailMark;

use std::collections::VecDeque;

use crate::store::{CellKind, Tag, TermSummary, Word, push_summarized};

/// The terms of all branches of one search, and the bindings of the running branch.
#[derive(Clone, Default)]
pub(crate) struct Heap {
    words: Vec<Word>,
    /// An empty buffer for the next garbage collection.
    to_space: Vec<Word>,
    /// The words below this address are the constant pool.
    constants_end: usize,
    /// The top of the heap when the running branch was resumed.
    branch_base: usize,
    /// Only variables below this address can have an entry in `bindings`.
    trie_boundary: usize,
    /// Writes below this address are trailed. It is the WAM's HB register.
    trail_boundary: usize,
    bindings: BindingTrie,
    /// A value trail: variables with their previous contents.
    trail: Vec<(Word, Word)>,
    /// The attributes and the value of each attributed variable that has just been bound.
    wakeups: Vec<(Word, Word)>,
    /// The integer propagators to run.
    propagators: VecDeque<Word>,
    entailed_propagators: Vec<Word>,
    conflict_counts: Vec<u32>,
    /// The records of the delayed goals to retry.
    pub woken_goals: Vec<Word>,
    /// The arguments, and then the site, of each inlined call that had several candidate clauses.
    pub deferred_calls: Vec<Word>,
    /// Explicit stacks for traversal and unification: the WAM's push-down list.
    term_stack: Vec<Word>,
    pair_stack: Vec<(Word, Word)>,
    /// Whether ground cells store their [`TermSummary`].
    pub has_summaries: bool,
    /// A deterministic estimate of the time used so far, in nanoseconds.
    pub work: u64,
}

/// One branch's bindings of the variables that it shares with other branches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BindingTrie {
    root: Word,
    /// The right shift that takes a variable's number to its slot in `root`.
    shift: u32,
    variable_count: u32,
    /// Variables from this number on were created since the branch last forked. No other branch
    /// refers to them, so they are bound in place, where the garbage collector can free them.
    shared_count: u32,
}

impl Default for BindingTrie {
    fn default() -> BindingTrie {
        BindingTrie { root: Word::UNBOUND, shift: 0, variable_count: 0, shared_count: 0 }
    }
}

impl BindingTrie {
    #[inline]
    fn is_empty(self) -> bool {
        self.root == Word::UNBOUND
    }

    /// The same bindings, for one of several branches that start from them.
    pub fn share_variables(self) -> BindingTrie {
        BindingTrie { shared_count: self.variable_count, ..self }
    }
}

impl Heap {
    pub fn new(constants: &[Word], summarize: bool) -> Heap {
        let (words, constants_end) = (constants.to_vec(), constants.len());
        Heap { words, constants_end, has_summaries: summarize, ..Heap::default() }
    }

    #[inline]
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// Whether the cell `term` is in the constant pool.
    #[inline]
    pub fn is_constant(&self, term: Word) -> bool {
        term.address() < self.constants_end
    }

    pub fn count_bytes(&self) -> usize {
        size_of_val(&self.words[..]) + size_of_val(&self.trail[..])
    }

    /// Returns the address of the first of `words`.
    #[inline(always)]
    pub fn push_words<const N: usize>(&mut self, words: [Word; N]) -> usize {
        let address = self.words.len();
        // With enough capacity the copy is inlined, which the compiler does not always do for growth.
        if self.words.capacity() - address >= N {
            self.words.extend_from_slice(&words);
        } else {
            self.grow_words(&words);
        }
        address
    }

    #[cold]
    #[inline(never)]
    fn grow_words(&mut self, words: &[Word]) {
        self.words.extend_from_slice(words);
    }

    #[inline(always)]
    fn push_object<const N: usize>(&mut self, tag: Tag, words: [Word; N]) -> Word {
        Word::new(tag, self.push_words(words))
    }

    #[inline(always)]
    pub fn push_variable(&mut self) -> Word {
        let number = self.bindings.variable_count;
        self.bindings.variable_count += 1;
        self.push_object(Tag::Var, [Word::UNBOUND, Word::from_number(number)])
    }

    /// `head` and `tail` should be dereferenced, or a ground cell may not get the ground tag.
    #[inline(always)]
    pub fn push_cell(&mut self, kind: CellKind, head: Word, tail: Word) -> Word {
        let is_ground = head.is_ground() & tail.is_ground();
        if self.has_summaries && is_ground {
            return push_summarized(&mut self.words, kind, head, tail);
        }
        Word::from_cell(kind, is_ground, self.push_object(Tag::Pair, [head, tail]).address())
    }

    /// Pushes a cell of an internal list, which has no ground tag or summary.
    #[inline]
    pub fn cons(&mut self, item: Word, rest: Word) -> Word {
        self.push_object(Tag::Pair, [item, rest])
    }

    /// Overwrites a word that no variable, choice point or other branch can see yet.
    #[inline(always)]
    pub fn replace_word(&mut self, address: usize, word: Word) -> Word {
        std::mem::replace(&mut self.words[address], word)
    }

    /// Frees the objects from `address` on, which must include no variable.
    #[inline(always)]
    pub fn truncate_words(&mut self, address: usize) {
        self.words.truncate(address);
    }

    /// The items of `list`, whose spine must contain no variable.
    pub fn iter_list(&self, mut list: Word) -> impl Iterator<Item = Word> {
        std::iter::from_fn(move || {
            let (item, rest) = list.is_cell().then(|| self.split_cell(list))?;
            list = rest;
            Some(item)
        })
    }

    /// The head and the tail of `cell`.
    #[inline(always)]
    pub fn split_cell(&self, cell: Word) -> (Word, Word) {
        let words = &self.words[cell.address()..cell.address() + 2];
        (words[0], words[1])
    }

    /// The summary of the term `ground`. The heap must have `has_summaries` set.
    #[inline]
    pub fn get_summary(&self, ground: Word) -> TermSummary {
        TermSummary::from_ground(&self.words, ground)
    }

    #[inline(always)]
    pub fn push_record<const N: usize>(&mut self, prefix: [Word; N], rest: &[Word]) -> Word {
        self.push_record_with_suffix(prefix, rest.iter().copied(), [])
    }

    #[inline(always)]
    pub fn push_record_with_suffix<const N: usize, const M: usize>(
        &mut self,
        prefix: [Word; N],
        middle: impl ExactSizeIterator<Item = Word>,
        suffix: [Word; M],
    ) -> Word {
        let header = Word::from_number((1 + N + middle.len() + M) as u32);
        let record = self.push_object(Tag::Record, [header]);
        self.push_words(prefix);
        for word in middle {
            self.words.push(word);
        }
        self.push_words(suffix);
        record
    }

    #[inline(always)]
    pub fn get_fields(&self, record: Word) -> &[Word] {
        let words = &self.words[record.address()..];
        &words[1..words[0].address()]
    }

    /// A copy of `record`, and the fields of the copy.
    #[inline]
    pub fn copy_record(&mut self, record: Word) -> (Word, &mut [Word]) {
        let (from, to) = (record.address(), self.words.len());
        self.words.extend_from_within(from..from + self.words[from].address());
        (record.with_address(to), &mut self.words[to + 1..])
    }

    /// The number of `variable`, which is unique within a branch.
    #[inline]
    fn get_variable_number(&self, variable: Word) -> u32 {
        self.words[variable.address() + 1].payload()
    }

    /// The contents of `variable` in the running branch: a term, attributes or [`Word::UNBOUND`].
    #[inline(always)]
    pub fn read_variable(&self, variable: Word) -> Word {
        let contents = self.words[variable.address()];
        // Attributes that are newer than the trie override its entry.
        if contents.is_binding()
            || variable.address() >= self.trie_boundary
            || contents.address() >= self.trie_boundary
        {
            return contents;
        }
        self.find_in_trie(variable).unwrap_or(contents)
    }

    #[inline(always)]
    pub fn deref(&self, term: Word) -> Word {
        self.deref_attributed(term).0
    }

    /// `term` dereferenced, and its attributes, which are [`Word::UNBOUND`] if it has none.
    #[inline(always)]
    pub fn deref_attributed(&self, term: Word) -> (Word, Word) {
        if term.is_nonvar() {
            return (term, Word::UNBOUND);
        }
        let contents = self.words[term.address()];
        if contents.is_nonvar() {
            (contents, Word::UNBOUND)
        } else if contents.is_binding() || term.address() < self.trie_boundary {
            self.deref_slow_path(term)
        } else {
            (term, contents)
        }
    }

    /// Reference chains and trie lookups are out of line, to keep the common cases small.
    #[inline(never)]
    fn deref_slow_path(&self, mut term: Word) -> (Word, Word) {
        while !term.is_nonvar() {
            let contents = self.read_variable(term);
            if !contents.is_binding() {
                return (term, contents);
            }
            term = contents;
        }
        (term, Word::UNBOUND)
    }

    #[inline(always)]
    fn write_trailed(&mut self, variable: Word, contents: Word) {
        let previous = std::mem::replace(&mut self.words[variable.address()], contents);
        if variable.address() < self.trail_boundary {
            self.trail.push((variable, previous));
        }
    }

    /// Binds the unbound `variable`, and queues its `attributes` for [`Heap::run_wakeups`].
    #[inline(always)]
    pub fn bind(&mut self, variable: Word, attributes: Word, value: Word) {
        self.write_trailed(variable, value);
        if attributes != Word::UNBOUND {
            self.wakeups.push((attributes, value));
        }
    }
}
