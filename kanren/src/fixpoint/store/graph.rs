//! Bit-parallel image and reachability over a complete binary relation.
//!
//! An edge from a node to the next id is a *chain* edge. One shift follows the chain edges of 64
//! nodes, and a Kogge-Stone fill closes a word under them. The other edges, *jumps*, are in
//! compressed sparse row form.

use super::bitset::{self, Bitset, BitsetBlock, FULL};
use crate::facts::TermId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum EdgeDirection {
    #[default]
    Forward,
    Backward,
}

impl EdgeDirection {
    #[inline]
    fn shift_bits(self, bits: u64, distance: u32) -> u64 {
        if self == EdgeDirection::Forward { bits << distance } else { bits >> distance }
    }

    /// The bit that a shift by one moves out of `word`, as a block of the adjacent word.
    #[inline]
    fn get_carry(self, word: u32, bits: u64) -> BitsetBlock {
        match self {
            EdgeDirection::Forward => BitsetBlock::from_word(word + 1, bits >> 63),
            EdgeDirection::Backward => BitsetBlock::from_word(word.saturating_sub(1), bits << 63),
        }
    }
}

/// The edges that leave 64 nodes.
#[derive(Clone, Copy, Debug, Default)]
struct EdgeWord {
    /// The nodes that have a chain edge.
    chain: u64,
    /// The nodes that have a jump.
    jumps: u64,
    /// The number of nodes with a jump in the earlier words.
    jump_rank: u32,
    /// The number of consecutive words, from this one, with every chain edge and no jump.
    run_length: u32,
}

impl EdgeWord {
    /// The number of nodes with a jump before `node`, which is in this word.
    #[inline]
    fn get_jump_rank(self, node: TermId) -> usize {
        (self.jump_rank + (self.jumps & ((1 << (node.0 % 64)) - 1)).count_ones()) as usize
    }
}

/// The edges of a relation in one direction.
#[derive(Debug, Default)]
pub struct EdgeIndex {
    direction: EdgeDirection,
    first_word: u32,
    words: Vec<EdgeWord>,
    /// The `n`th node that has a jump jumps to `targets[offsets[n]..offsets[n + 1]]`.
    offsets: Vec<u32>,
    targets: Vec<TermId>,
}

/// Between calls, `visited` is all zeros and the others are empty.
#[derive(Debug, Default)]
pub struct TraversalBuffers {
    visited: Vec<u64>,
    stack: Vec<BitsetBlock>,
    reached: Vec<BitsetBlock>,
}

impl EdgeIndex {
    pub fn get_bytes(&self) -> usize {
        size_of_val(&self.words[..]) + 4 * (self.offsets.len() + self.targets.len())
    }

    /// Replaces the edges by those in `endpoints`, which has two ids for each.
    pub fn rebuild(&mut self, endpoints: &[TermId], direction: EdgeDirection) {
        let edges = endpoints.as_chunks().0.iter().map(|&[from, to]| match direction {
            EdgeDirection::Forward => (from, to, from.0 + 1 == to.0),
            EdgeDirection::Backward => (to, from, from.0 + 1 == to.0),
        });
        self.direction = direction;
        self.first_word = endpoints.iter().min().map_or(0, |id| id.0 / 64);
        let word_count = endpoints.iter().max().map_or(0, |id| id.0 / 64 + 1 - self.first_word);
        let first_node = self.first_word * 64;
        self.words.clear();
        self.words.resize(word_count as usize, EdgeWord::default());
        for (from, _, is_chain) in edges.clone() {
            let node = (from.0 - first_node) as usize;
            let word = &mut self.words[node / 64];
            *(if is_chain { &mut word.chain } else { &mut word.jumps }) |= 1 << (node % 64);
        }
        let mut rank = 0;
        for word in &mut self.words {
            word.jump_rank = rank;
            rank += word.jumps.count_ones();
        }
        self.offsets.clear();
        self.offsets.resize(rank as usize + 1, 0);
        let jumps = edges.filter(|&(_, _, is_chain)| !is_chain).map(|(from, to, _)| {
            (self.words[(from.0 - first_node) as usize / 64].get_jump_rank(from), to)
        });
        jumps.clone().for_each(|(rank, _)| self.offsets[rank] += 1);
        let mut jump_count = 0;
        for offset in &mut self.offsets {
            jump_count += *offset;
            *offset = jump_count;
        }
        self.targets.resize(jump_count as usize, TermId::default());
        for (rank, to) in jumps {
            let offset = &mut self.offsets[rank];
            *offset -= 1;
            self.targets[*offset as usize] = to;
        }
        if endpoints.len() >= 2 * 64 {
            self.set_run_lengths();
        }
    }

    /// A run has at least 64 edges.
    fn set_run_lengths(&mut self) {
        let mut length = 0;
        let set_run_length = |word: &mut EdgeWord| {
            length = if word.chain == FULL && word.jumps == 0 { length + 1 } else { 0 };
            word.run_length = length;
        };
        match self.direction {
            EdgeDirection::Forward => self.words.iter_mut().rev().for_each(set_run_length),
            EdgeDirection::Backward => self.words.iter_mut().for_each(set_run_length),
        }
    }

    /// Visits the successors of the `nodes` of `word`, except by chain edges within that word.
    #[inline]
    fn visit_exits(&self, word: u32, nodes: u64, mut visit: impl FnMut(BitsetBlock)) {
        let index = word - self.first_word;
        let edges = self.words[index as usize];
        let carry = self.direction.get_carry(word, nodes & edges.chain);
        if carry.bits != 0 {
            visit(carry);
        }
        for rank in bitset::iter_word(word, nodes & edges.jumps).map(|id| edges.get_jump_rank(id)) {
            let jumps = self.offsets[rank] as usize..self.offsets[rank + 1] as usize;
            self.targets[jumps].iter().for_each(|&target| visit(BitsetBlock::from_id(target)));
        }
    }

    fn push_successors(&self, nodes: &Bitset, successors: &mut Vec<BitsetBlock>) {
        let end_word = self.first_word + self.words.len() as u32;
        for block in nodes {
            for word in block.start.max(self.first_word)..block.end.min(end_word) {
                let EdgeWord { chain, jumps, .. } = self.words[(word - self.first_word) as usize];
                if block.bits & (chain | jumps) != 0 {
                    successors.push(BitsetBlock::from_word(
                        word,
                        self.direction.shift_bits(block.bits & chain, 1),
                    ));
                    self.visit_exits(word, block.bits, |exit| successors.push(exit));
                }
            }
        }
    }

    /// Writes the successors of `set` to `image`. Returns the number of blocks that it merged.
    pub fn find_image(
        &self,
        set: &Bitset,
        buffers: &mut TraversalBuffers,
        image: &mut Vec<BitsetBlock>,
    ) -> usize {
        self.push_successors(set, &mut buffers.reached);
        let block_count = buffers.reached.len();
        bitset::merge_blocks(&mut buffers.reached, image);
        block_count
    }

    /// Writes to `output` the nodes that one or more edges reach from `seeds`, where each edge
    /// leaves `sources` and enters `targets`. `seeds` must be a subset of `sources`.
    pub fn find_reachable(
        &self,
        [seeds, sources, targets]: [&Bitset; 3],
        TraversalBuffers { visited, stack, reached }: &mut TraversalBuffers,
        output: &mut Vec<BitsetBlock>,
    ) {
        visited.resize(self.words.len(), 0);
        self.push_successors(seeds, stack);
        while let Some(BitsetBlock { start: word, bits, .. }) = stack.pop() {
            let index = (word - self.first_word) as usize;
            let (target, unvisited) = (bitset::find_block(targets, word), bits & !visited[index]);
            if unvisited & target.bits == 0 {
                continue;
            }
            let (source, edges) = (bitset::find_block(sources, word), self.words[index]);
            let mask = self.direction.shift_bits(edges.chain & source.bits, 1) & target.bits;
            let filled = self.fill_word(unvisited & target.bits, mask) & !visited[index];
            visited[index] |= filled;
            reached.push(BitsetBlock::from_word(word, filled));
            if filled & source.bits == FULL && edges.run_length > 1 {
                let (run, last_word) = self.clip_run(word, edges.run_length, [target, source]);
                reached.push(run);
                stack.push(self.direction.get_carry(last_word, FULL));
            } else {
                self.visit_exits(word, filled & source.bits, |exit| stack.push(exit));
            }
        }
        reached.iter().for_each(|block| visited[(block.start - self.first_word) as usize] = 0);
        bitset::merge_blocks(reached, output);
    }

    /// The run of `length` full words from `word`, clipped to `a` and `b`, and its last word.
    fn clip_run(&self, word: u32, length: u32, [a, b]: [BitsetBlock; 2]) -> (BitsetBlock, u32) {
        if self.direction == EdgeDirection::Forward {
            let end = (word + length).min(a.end).min(b.end);
            (BitsetBlock { start: word, end, bits: FULL }, end - 1)
        } else {
            let start = (word + 1 - length).max(a.start).max(b.start);
            (BitsetBlock { start, end: word + 1, bits: FULL }, start)
        }
    }

    /// Closes `bits` under the chain edges that enter a node of `mask`.
    #[inline]
    fn fill_word(&self, mut bits: u64, mut mask: u64) -> u64 {
        for distance in [1, 2, 4, 8, 16, 32] {
            bits |= mask & self.direction.shift_bits(bits, distance);
            mask &= self.direction.shift_bits(mask, distance);
        }
        bits
    }
}
