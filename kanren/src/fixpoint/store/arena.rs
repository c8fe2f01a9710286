//! Many growable bitsets in one vector.

use super::bitset::{self, Bitset, BitsetBlock};

/// The location of one bitset, which can grow in place up to `capacity` blocks.
#[derive(Clone, Copy, Debug)]
struct Extent {
    start: usize,
    len: u32,
    capacity: u32,
}

/// Bitsets by index. Clearing frees nothing, so refilling allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct BitsetArena {
    extents: Vec<Extent>,
    blocks: Vec<BitsetBlock>,
}

impl BitsetArena {
    pub fn clear(&mut self) {
        self.extents.clear();
        self.blocks.clear();
    }

    pub fn copy_from(&mut self, other: &BitsetArena) {
        self.extents.clone_from(&other.extents);
        self.blocks.clone_from(&other.blocks);
    }

    pub fn get_bytes(&self) -> usize {
        size_of_val(&self.extents[..]) + size_of_val(&self.blocks[..])
    }

    #[inline]
    pub fn get(&self, index: u32) -> &Bitset {
        let Extent { start, len, .. } = self.extents[index as usize];
        &self.blocks[start..start + len as usize]
    }

    pub fn push(&mut self, set: &Bitset) {
        let len = set.len() as u32;
        self.extents.push(Extent { start: self.blocks.len(), len, capacity: len });
        bitset::append(set, &mut self.blocks);
    }

    /// Adds the non-empty set `added` to the set at `index`, rewriting only the blocks near it.
    pub fn add_members(&mut self, index: u32, added: &Bitset, scratch: &mut Vec<BitsetBlock>) {
        let extent = &mut self.extents[index as usize];
        let len = extent.len as usize;
        let old = &mut self.blocks[extent.start..extent.start + len];
        if let ([old], [added]) = (&mut *old, added)
            && (old.start, old.end) == (added.start, added.end)
        {
            old.bits |= added.bits;
            return;
        }
        let first = old.partition_point(|block| block.end < added[0].start);
        let end = old.partition_point(|block| block.start <= added[added.len() - 1].end);
        bitset::union(&old[first..end], added, scratch);

        let new_len = len - (end - first) + scratch.len();
        if new_len > extent.capacity as usize {
            let start = self.blocks.len();
            self.blocks.extend_from_within(extent.start..extent.start + len);
            (extent.start, extent.capacity) = (start, new_len.next_power_of_two() as u32);
            self.blocks.resize(start + extent.capacity as usize, BitsetBlock::default());
        }
        extent.len = new_len as u32;
        let blocks = &mut self.blocks[extent.start..];
        if new_len != len {
            blocks.copy_within(end..len, first + scratch.len());
        }
        blocks[first..first + scratch.len()].copy_from_slice(scratch);
    }
}
