//! Rule indexing: where very many rules read one delta, finds the rows that each can match.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::facts::TermId;
use crate::fixpoint::store::{Delta, Table, bitset};

/// The index of each of `constants` that occurs in the `delta` of `table`, in ascending order, with
/// the part of `delta` that contains it.
pub fn split_delta<'a>(
    table: &Table,
    delta: &'a Delta,
    constants: &FxHashMap<TermId, usize>,
) -> impl Iterator<Item = (usize, Delta)> + use<'a> {
    let has_bitset = table.shape.bitset_column.is_some();
    let get_members = move |position| has_bitset.then(|| delta.sets.get(position));
    let mut occurrences = Vec::new();
    for (&key, position) in delta.keys.iter().zip(0..) {
        let members = bitset::iter(get_members(position).unwrap_or_default());
        let ids = table.keys.get_row(key).iter().copied().chain(members);
        occurrences.extend(ids.filter_map(|id| Some((*constants.get(&id)?, position))));
    }
    occurrences.into_iter().sorted_unstable().dedup().peekable().batching(move |occurrences| {
        let (constant, mut part) = (occurrences.peek()?.0, Delta::default());
        while let Some((_, position)) = occurrences.next_if(|next| next.0 == constant) {
            part.keys.push(delta.keys[position as usize]);
            get_members(position).inspect(|members| part.sets.push(members));
        }
        Some((constant, part))
    })
}
