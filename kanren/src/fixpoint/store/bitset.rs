//! Sets of term ids as run-length compressed bitsets, in the manner of word-aligned bitmaps: zero
//! words are omitted, and a run of all-ones words is one block. Each block stores its position,
//! so a word is found by binary search.

use fastrand::Rng;

use crate::facts::TermId;

/// The words `start..end` of a bitset, each of which is `bits`.
///
/// `bits` is not zero, and it is [`FULL`] if there is more than one word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BitsetBlock {
    pub start: u32,
    pub end: u32,
    pub bits: u64,
}

/// Disjoint blocks in ascending order.
pub type Bitset = [BitsetBlock];

pub const FULL: u64 = u64::MAX;

/// The set of all term ids.
pub const UNIVERSE: BitsetBlock = BitsetBlock { start: 0, end: 1 << 26, bits: FULL };

impl BitsetBlock {
    #[inline]
    pub fn from_word(word: u32, bits: u64) -> BitsetBlock {
        BitsetBlock { start: word, end: word + 1, bits }
    }

    #[inline]
    pub fn from_id(id: TermId) -> BitsetBlock {
        BitsetBlock::from_word(id.0 / 64, 1 << (id.0 % 64))
    }
}

/// Adds `block`, which starts no earlier than the last block of `output`.
#[inline]
fn push_block(output: &mut Vec<BitsetBlock>, block: BitsetBlock) {
    match output.last_mut() {
        _ if block.bits == 0 => {}
        Some(last) if last.end > block.start => {
            if last.bits == FULL || block.bits != FULL {
                last.bits |= block.bits;
                last.end = last.end.max(block.end);
            } else {
                *last = block;
            }
        }
        Some(last) if last.end == block.start && last.bits & block.bits == FULL => {
            last.end = block.end;
        }
        _ => output.push(block),
    }
}

/// Adds the ids `first..=last` to `blocks`, which need not be sorted.
#[inline]
pub fn push_range(blocks: &mut Vec<BitsetBlock>, first: TermId, last: TermId) {
    let (low, high) = (first.0 / 64, last.0 / 64);
    let (low_mask, high_mask) = (FULL << (first.0 % 64), FULL >> (63 - last.0 % 64));
    if low < high {
        blocks.push(BitsetBlock::from_word(low, low_mask));
        blocks.extend((low + 1 < high).then_some(BitsetBlock {
            start: low + 1,
            end: high,
            bits: FULL,
        }));
        blocks.push(BitsetBlock::from_word(high, high_mask));
    } else if let Some(block) = blocks.last_mut().filter(|block| block.start == low) {
        block.bits |= low_mask & high_mask;
    } else {
        blocks.push(BitsetBlock::from_word(low, low_mask & high_mask));
    }
}

/// Drains `blocks`, which may be unsorted and overlap, into the bitset `output`.
pub fn merge_blocks(blocks: &mut Vec<BitsetBlock>, output: &mut Vec<BitsetBlock>) {
    output.clear();
    if blocks.len() > 1 {
        blocks.sort_unstable_by_key(|block| block.start);
    }
    blocks.drain(..).for_each(|block| push_block(output, block));
}

/// The blocks that end after `word`.
#[inline]
fn seek_word(set: &Bitset, word: u32) -> &Bitset {
    match set {
        [_, second, rest @ ..] if second.end <= word => {
            // Each block covers a word or more, so in a dense set the search is short.
            let window = &rest[..rest.len().min((word - second.end) as usize)];
            if window.last().is_none_or(|last| last.end <= word) {
                return &rest[window.len()..];
            }
            &rest[window.partition_point(|block| block.end <= word)..]
        }
        [first, rest @ ..] if first.end <= word => rest,
        _ => set,
    }
}

/// The block that covers `word`, or an empty block.
#[inline]
pub fn find_block(set: &Bitset, word: u32) -> BitsetBlock {
    seek_word(set, word).first().copied().filter(|block| block.start <= word).unwrap_or_default()
}

#[inline]
pub fn contains(set: &Bitset, id: TermId) -> bool {
    find_block(set, id.0 / 64).bits >> (id.0 % 64) & 1 == 1
}

#[inline]
pub fn count_members(set: &Bitset) -> u64 {
    let size =
        |block: &BitsetBlock| u64::from(block.end - block.start) * block.bits.count_ones() as u64;
    set.iter().map(size).sum()
}

/// The number of words that the blocks of `set` cover.
#[inline]
pub fn count_words(set: &Bitset) -> usize {
    set.iter().map(|block| (block.end - block.start) as usize).sum()
}

/// The least member that is `min` or above.
pub fn find_next(set: &Bitset, min: u32) -> Option<TermId> {
    let word = min / 64;
    seek_word(set, word).iter().find_map(|block| {
        let bits = if block.start <= word { block.bits & FULL << (min % 64) } else { block.bits };
        (bits != 0).then(|| TermId(block.start.max(word) * 64 + bits.trailing_zeros()))
    })
}

/// The ids that `bits` denotes at the index `word`.
#[inline]
pub fn iter_word(word: u32, mut bits: u64) -> impl Iterator<Item = TermId> {
    std::iter::from_fn(move || {
        let id = (bits != 0).then(|| TermId(word * 64 + bits.trailing_zeros()));
        bits &= bits.wrapping_sub(1);
        id
    })
}

/// A random member of the non-empty `set`. Each block is equally likely.
pub fn choose_member(set: &Bitset, rng: &mut Rng) -> TermId {
    let BitsetBlock { start, end, bits } = set[rng.u32(..set.len() as u32) as usize];
    let (word, rank) = (rng.u32(start..end), rng.u32(..bits.count_ones()));
    iter_word(word, bits).nth(rank as usize).expect("`rank` is below the number of members")
}

pub fn iter(set: &Bitset) -> impl Iterator<Item = TermId> {
    set.iter().flat_map(|run| (run.start..run.end).flat_map(|word| iter_word(word, run.bits)))
}

/// Appends `set` to `output`. The common single block avoids a call of `memcpy`.
#[inline]
pub fn append(set: &Bitset, output: &mut Vec<BitsetBlock>) {
    match set {
        [block] => output.push(*block),
        _ => output.extend_from_slice(set),
    }
}

pub fn intersect(mut left: &Bitset, mut right: &Bitset, output: &mut Vec<BitsetBlock>) {
    output.clear();
    while let (Some(a), Some(b)) = (left.first(), right.first()) {
        let (start, end) = (a.start.max(b.start), a.end.min(b.end));
        if start < end && a.bits & b.bits != 0 {
            output.push(BitsetBlock { start, end, bits: a.bits & b.bits });
        }
        let next_word = start.max(end);
        (left, right) = (seek_word(left, next_word), seek_word(right, next_word));
    }
}

pub fn subtract(left: &Bitset, mut right: &Bitset, output: &mut Vec<BitsetBlock>) {
    output.clear();
    for &BitsetBlock { mut start, end, bits } in left {
        // In a fixpoint, most blocks are those that `right` already has.
        if let [mask, rest @ ..] = right
            && (mask.start, mask.end) == (start, end)
            && bits & !mask.bits == 0
        {
            right = rest;
            continue;
        }
        while start < end {
            right = seek_word(right, start);
            let (stop, bits) = match right.first() {
                Some(mask) if mask.start <= start => (mask.end.min(end), bits & !mask.bits),
                Some(mask) => (mask.start.min(end), bits),
                None => (end, bits),
            };
            if bits != 0 {
                output.push(BitsetBlock { start, end: stop, bits });
            }
            start = stop;
        }
    }
}

pub fn union(left: &Bitset, right: &Bitset, output: &mut Vec<BitsetBlock>) {
    output.clear();
    let mut right = right.iter().peekable();
    for &block in left {
        while let Some(&earlier) = right.next_if(|other| other.start < block.start) {
            push_block(output, earlier);
        }
        push_block(output, block);
    }
    right.for_each(|&block| push_block(output, block));
}
