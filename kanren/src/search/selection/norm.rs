//! A term-size norm, as in termination analysis, preceded by the degree of instantiation.

use self::Instantiation::{Closed, Ground, Open, Variable};
use crate::search::heap::Heap;
use crate::store::{TermSummary, Word};

/// From most to least instantiated. The spine of a term is its chain of last children.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Instantiation {
    Ground,
    /// The term has variables, but its spine ends in a non-variable.
    Closed,
    /// The spine ends in a variable.
    Open,
    Variable,
}

/// An instantiation and a term size, ordered lexicographically. The order is well-founded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Measure(pub Word);

impl Measure {
    const SIZE_BITS: u32 = 26;
    pub const WORST: Measure = Measure::new(Variable, TermSummary::MAX_SIZE);

    #[inline(always)]
    const fn new(instantiation: Instantiation, size: u32) -> Measure {
        Measure(Word::from_number((instantiation as u32) << Measure::SIZE_BITS | size))
    }

    #[inline(always)]
    pub fn get_instantiation(self) -> Instantiation {
        [Ground, Closed, Open, Variable][self.0.address() >> Measure::SIZE_BITS]
    }

    #[inline(always)]
    pub fn get_size(self) -> u32 {
        self.0.payload() & TermSummary::MAX_SIZE
    }
}

#[derive(Clone, Copy)]
pub(super) struct NormValue {
    pub measure: Measure,
    /// Terms that differ only in the names of their variables mostly hash equally.
    pub hash: u32,
    /// The rightmost unbound variable, or nil.
    pub last_variable: Word,
}

impl NormValue {
    pub const NONE: Self = Self { measure: Measure::WORST, hash: 0, last_variable: Word::NIL };

    pub fn to_words(self) -> [Word; 3] {
        [self.measure.0, Word::from_number(self.hash), self.last_variable]
    }

    pub fn from_words([measure, hash, last_variable]: [Word; 3]) -> Self {
        Self { measure: Measure(measure), hash: hash.payload(), last_variable }
    }
}

/// Measures terms on a heap that stores the size and hash of ground terms.
#[derive(Default)]
pub(super) struct TermNorm {
    stack: Vec<Word>,
}

impl TermNorm {
    /// `get_previous` returns the last norm of `term`. An open spine is resumed at its old end.
    #[inline(always)]
    pub fn measure_term(
        &mut self,
        heap: &mut Heap,
        term: Word,
        get_previous: impl FnOnce(&Heap) -> NormValue,
    ) -> NormValue {
        let term = heap.deref(term);
        if term.is_var() {
            return NormValue::NONE;
        }
        if term.is_ground() {
            let TermSummary { size, hash } = heap.get_summary(term);
            return NormValue { measure: Measure::new(Ground, size), hash, ..NormValue::NONE };
        }
        let previous = get_previous(heap);
        if previous.measure.get_instantiation() == Open {
            let start = TermSummary { size: previous.measure.get_size() - 1, hash: previous.hash };
            let extended = self.traverse(heap, previous.last_variable, start);
            if extended.measure.get_instantiation() == Open {
                return extended;
            }
        }
        self.traverse(heap, term, TermSummary::default())
    }

    fn traverse(&mut self, heap: &mut Heap, mut term: Word, mut total: TermSummary) -> NormValue {
        // Only a term with shared subterms can have more nodes than the heap has words.
        let (mut last_variable, mut budget) = (Word::NIL, heap.words().len());
        self.stack.clear();
        loop {
            term = heap.deref(term);
            heap.work += 2;
            if term.is_open_cell() && budget > 0 {
                budget -= 1;
                total = total.concatenate(TermSummary { size: 1, hash: 1 });
                let (head, tail) = heap.split_cell(term);
                let head = heap.deref(head);
                term = if head.is_ground() {
                    total = total.concatenate(heap.get_summary(head));
                    tail
                } else {
                    self.stack.push(tail);
                    head
                };
                continue;
            }
            if term.is_ground() {
                total = total.concatenate(heap.get_summary(term));
            } else {
                (total.size, last_variable) = ((total.size + 1).min(TermSummary::MAX_SIZE), term);
            }
            let Some(tail) = self.stack.pop() else { break };
            term = tail;
        }
        let instantiation = match (term.is_var(), last_variable == Word::NIL) {
            (true, _) => Open,
            (false, false) => Closed,
            (false, true) => Ground,
        };
        let TermSummary { size, hash } = total;
        NormValue { measure: Measure::new(instantiation, size), hash, last_variable }
    }
}
