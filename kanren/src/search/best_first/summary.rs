//! Summarizes a branch: the shape of its answer, and a hash and the data of its pending calls.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::address_map::AddressMap;
use crate::search::heap::Heap;
use crate::search::machine::Conjunction;
use crate::store::Word;

/// A summary visits at most this many terms, which bounds its time and its depth of recursion.
const MAX_VISIT_COUNT: u32 = 2048;
/// The hash of any part of the answer that is nested in another term, such as the body of a closure.
const ANSWER_HASH: u64 = 0;

/// The values of the query's variables, so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct AnswerShape {
    pub cell_count: u16,
    pub variable_count: u16,
    /// The variables without a type constraint, which may still become terms of any size.
    pub hole_count: u16,
}

#[derive(Clone, Copy)]
pub(super) struct CallSummary {
    /// Whether another branch, with an answer no larger, has had the same calls up to renaming.
    pub is_duplicate: bool,
    /// The cells of the program's and the query's constants that the calls still refer to.
    pub data_size: u16,
}

#[derive(Default)]
pub(super) struct Summarizer {
    /// The hash of each visited cell and variable, by its address.
    hashes: AddressMap,
    /// The variables of the answer that the arguments have exposed, in order.
    exposed_variables: SmallVec<Word, 8>,
    visit_count: u32,
    stack: Vec<Word>,
    /// The other variables, which are numbered by their first occurrence.
    variable_count: u32,
    data_size: u16,
    /// For each hash of the pending calls, the size of the smallest answer that has had it.
    transpositions: FxHashMap<u64, u16>,
}

fn combine_hashes(left: u64, right: u64) -> u64 {
    FxBuildHasher.hash_one((left, right)) | 1
}

impl Summarizer {
    pub fn measure_answer(&mut self, calls: &mut Conjunction) -> AnswerShape {
        self.hashes.reset(2 * MAX_VISIT_COUNT as usize);
        let (heap, mut shape, mut visit_count) = (calls.get_heap(), AnswerShape::default(), 0);
        self.stack.clear();
        self.stack.extend_from_slice(calls.get_outputs());
        while let Some(mut term) = self.stack.pop() {
            // A constant may be data too, and so is not marked as part of the answer.
            while !term.is_atom()
                && visit_count < MAX_VISIT_COUNT
                && (heap.is_constant(term) || self.hashes.insert(term.payload(), ANSWER_HASH))
            {
                visit_count += 1;
                if term.is_cell() {
                    let (head, tail) = heap.split_cell(term);
                    if !tail.is_atom() {
                        self.stack.push(tail);
                    }
                    (term, shape.cell_count) = (head, shape.cell_count + 1);
                    continue;
                }
                term = heap.read_variable(term);
                if !term.is_binding() {
                    shape.variable_count += 1;
                    shape.hole_count += u16::from(heap.get_type(term).is_none());
                    break;
                }
            }
        }
        calls.borrow_state().0.work += 10 + 3 * u64::from(visit_count);
        shape
    }

    /// Follows [`Summarizer::measure_answer`], which gave `shape`. `None` if the calls are too large.
    pub fn summarize_calls(
        &mut self,
        calls: &mut Conjunction,
        call_count: usize,
        shape: AnswerShape,
    ) -> Option<CallSummary> {
        self.exposed_variables.clear();
        (self.visit_count, self.variable_count, self.data_size) = (0, 0, 0);
        let mut hash = 0;
        for index in 0..call_count.min(MAX_VISIT_COUNT as usize) {
            calls.focus_on(index);
            let site = calls.get_continuation().site as usize;
            hash = combine_hashes(hash, calls.get_code().sites[site].procedure.into());
            for &argument in calls.get_arguments() {
                hash = combine_hashes(hash, self.hash_argument(calls.get_heap(), argument));
            }
        }
        calls.borrow_state().0.work += 20 + 5 * u64::from(self.visit_count);
        if self.visit_count >= MAX_VISIT_COUNT || call_count > MAX_VISIT_COUNT as usize {
            return None;
        }
        let min_size = self.transpositions.entry(hash).or_insert(u16::MAX);
        let is_duplicate = *min_size <= shape.cell_count;
        *min_size = shape.cell_count.min(*min_size);
        Some(CallSummary { is_duplicate, data_size: self.data_size })
    }

    /// An argument that is part of the answer is what its call is about, so it is hashed in full.
    fn hash_argument(&mut self, heap: &Heap, argument: Word) -> u64 {
        let term = heap.deref(argument);
        let hash = self.hash_term(heap, term);
        if hash != ANSWER_HASH || self.visit_count >= MAX_VISIT_COUNT {
            return hash;
        }
        self.visit_count += 1;
        if term.is_cell() {
            let (head, tail) = heap.split_cell(term);
            return combine_hashes(self.hash_argument(heap, head), self.hash_argument(heap, tail));
        }
        let index = self.exposed_variables.iter().position(|&variable| variable == term);
        let index = index.unwrap_or_else(|| {
            self.exposed_variables.push(term);
            self.exposed_variables.len() - 1
        });
        combine_hashes(ANSWER_HASH, index as u64)
    }

    #[inline(always)]
    fn hash_term(&mut self, heap: &Heap, term: Word) -> u64 {
        if term.is_atom() {
            u64::from(term.to_bits()) << 2 | 2
        } else {
            self.hash_object(heap, term)
        }
    }

    fn hash_object(&mut self, heap: &Heap, term: Word) -> u64 {
        if let Some(hash) = self.hashes.get(term.payload()) {
            return hash;
        }
        if self.visit_count >= MAX_VISIT_COUNT {
            return ANSWER_HASH;
        }
        self.visit_count += 1;
        let hash = if term.is_cell() {
            self.data_size += u16::from(heap.is_constant(term));
            let (head, tail) = heap.split_cell(term);
            combine_hashes(self.hash_term(heap, head), self.hash_term(heap, tail))
        } else {
            let contents = heap.read_variable(term);
            if contents.is_binding() {
                return self.hash_term(heap, contents);
            }
            self.variable_count += 1;
            u64::from(self.variable_count) << 2
        };
        self.hashes.insert(term.payload(), hash);
        hash
    }

    pub fn count_bytes(&self) -> usize {
        self.transpositions.capacity() * size_of::<(u64, u16)>()
    }
}
