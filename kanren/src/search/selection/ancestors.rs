//! The ancestors of a call: a linked list on the heap, with the nearest ancestor call of each
//! relation in its strongly connected component of the call graph.

use smallvec::SmallVec;

use crate::search::heap::Heap;
use crate::search::machine::Conjunction;
use crate::store::Word;

#[derive(Clone, Copy)]
pub struct Ancestor {
    /// The number of its own ancestors that call the same relation.
    pub generation: u32,
    /// The number of nondeterminate steps on the branch before it.
    pub fork_count: u32,
    /// The result of [`take_snapshot`], or nil.
    pub snapshot: Word,
    /// Data that is specific to the selector.
    pub data: Word,
}

/// The relation of the call in focus, as stored in the list.
#[inline(always)]
fn get_key(calls: &Conjunction) -> Word {
    Word::from_number(calls.get_code().sites[calls.get_continuation().site as usize].procedure)
}

/// Each record holds a relation, the next record, and the fields of an [`Ancestor`]. The number that
/// another selector has left in place of the list is an empty list.
#[inline(always)]
fn iter_records(heap: &Heap, mut next: Word) -> impl Iterator<Item = (Word, &[Word])> {
    std::iter::from_fn(move || {
        let record = Some(next).filter(|record| !record.is_atom())?;
        let fields = heap.get_fields(record);
        next = fields[1];
        Some((record, fields))
    })
}

/// The nearest ancestor of the call in focus that calls the same relation.
#[inline(always)]
pub fn find_ancestor(calls: &Conjunction) -> Option<Ancestor> {
    let key = get_key(calls);
    let mut records = iter_records(calls.get_heap(), calls.get_continuation().ancestors);
    let (_, fields) = records.find(|(_, fields)| fields[0] == key)?;
    let &[_, _, generation, fork_count, snapshot, data] = fields else { return None };
    let (generation, fork_count) = (generation.payload(), fork_count.payload());
    Some(Ancestor { generation, fork_count, snapshot, data })
}

/// Makes the call in focus the nearest ancestor of its relation, for its descendants.
#[inline(always)]
pub fn push_ancestor(calls: &mut Conjunction, ancestor: Ancestor) {
    let key = get_key(calls);
    let (heap, continuation, _) = calls.borrow_state();
    let others = match continuation.ancestors {
        list if list.is_atom() => Word::NIL,
        list if heap.get_fields(list)[0] == key => heap.get_fields(list)[1],
        list => remove_entry(heap, list, key),
    };
    let Ancestor { generation, fork_count, snapshot, data } = ancestor;
    let fields =
        [key, others, Word::from_number(generation), Word::from_number(fork_count), snapshot, data];
    continuation.ancestors = heap.push_record(fields, &[]);
}

fn remove_entry(heap: &mut Heap, list: Word, key: Word) -> Word {
    let mut prefix = SmallVec::<Word, 8>::new();
    let found = iter_records(heap, list).find_map(|(record, fields)| {
        prefix.extend((fields[0] != key).then_some(record));
        (fields[0] == key).then_some(fields[1])
    });
    let Some(suffix) = found else { return list };
    prefix.iter().rfold(suffix, |rest, &record| {
        let (copy, fields) = heap.copy_record(record);
        fields[1] = rest;
        copy
    })
}

/// The maximum number of cells and variables in a snapshot. A larger call is never a repeat.
pub const MAX_SNAPSHOT_SIZE: usize = 1 << 12;

/// A record of the call in focus, linked to `previous`, with Skolem constants for its variables.
pub fn take_snapshot(calls: &mut Conjunction, previous: Word) -> Option<Word> {
    let (heap, continuation, arguments) = calls.borrow_state();
    let mut budget = MAX_SNAPSHOT_SIZE;
    let snapshot: Option<SmallVec<Word, 8>> =
        arguments.iter().map(|&argument| heap.skolemize(argument, &mut budget)).collect();
    Some(heap.push_record([Word::from_number(continuation.site), previous], &snapshot?))
}
