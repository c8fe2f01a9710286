//! The bindings of suspended branches: persistent radix tries with path copying, keyed by variable
//! number. Only suspension writes to a trie, by replaying the trail, so a failed clause never does.

use super::{BindingTrie, Heap, TrailMark};
use crate::store::{Tag, Word};

const BITS_PER_LEVEL: u32 = 3;
pub(super) const FANOUT: usize = 1 << BITS_PER_LEVEL;

#[inline(always)]
fn get_slot(node: Word, number: u32, shift: u32) -> usize {
    node.address() + (number >> shift) as usize % FANOUT
}

impl Heap {
    #[inline(always)]
    pub(super) fn find_in_trie(&self, variable: Word) -> Option<Word> {
        let number = self.get_variable_number(variable);
        let BindingTrie { root: mut node, mut shift, .. } = self.bindings;
        if number >> shift >> BITS_PER_LEVEL != 0 {
            return None;
        }
        loop {
            node = self.words[get_slot(node, number, shift)];
            if !node.has_tag(Tag::Trie) {
                return (node != Word::UNBOUND).then_some(node);
            }
            shift -= BITS_PER_LEVEL;
        }
    }

    /// Starts to suspend the running branch: restores the trailed variables, and leaves their new
    /// contents on the trail. Follow with [`Heap::save_bindings_at`] for each mark, oldest first.
    #[inline]
    pub fn invert_trail(&mut self) {
        self.work += 5 * self.trail.len() as u64;
        for (variable, contents) in self.trail.iter_mut().rev() {
            std::mem::swap(contents, &mut self.words[variable.address()]);
        }
    }

    /// The bindings of the choice point with `mark`. `previous` is the mark before it.
    #[inline]
    pub fn save_bindings_at(
        &mut self,
        previous: Option<TrailMark>,
        mark: TrailMark,
    ) -> BindingTrie {
        self.replay_trail(previous, mark.trail_top as usize);
        self.bindings.shared_count = mark.variable_count;
        BindingTrie { variable_count: mark.variable_count, ..self.bindings }
    }

    /// Ends the suspension, and returns the bindings of the branch that was running.
    #[inline]
    pub fn save_final_bindings(&mut self, previous: Option<TrailMark>) -> BindingTrie {
        self.replay_trail(previous, self.trail.len());
        self.trail.clear();
        self.bindings
    }

    fn replay_trail(&mut self, start: Option<TrailMark>, end: usize) {
        let unshared_start = self.words.len();
        for index in start.map_or(0, |mark| mark.trail_top as usize)..end {
            let (variable, contents) = self.trail[index];
            if !variable.is_var() {
                // A ground tag within a cell, which is valid only if no other branch can see it.
                if self.bindings.shared_count == 0 {
                    self.words[variable.address()] = contents;
                }
                continue;
            }
            let number = self.get_variable_number(variable);
            let is_local = number >= self.bindings.shared_count;
            let slot =
                if is_local { variable.address() } else { self.copy_path(number, unshared_start) };
            self.words[slot] = contents;
        }
    }

    /// Copies the shared nodes on the path to variable `number`, and returns the address of its
    /// entry. Nodes from the address `unshared_start` on are updated in place.
    fn copy_path(&mut self, number: u32, unshared_start: usize) -> usize {
        while number >> self.bindings.shift >> BITS_PER_LEVEL != 0 {
            if !self.bindings.is_empty() {
                let mut children = [Word::UNBOUND; FANOUT];
                children[0] = self.bindings.root;
                self.bindings.root = self.push_object(Tag::Trie, children);
            }
            self.bindings.shift += BITS_PER_LEVEL;
        }
        let mut node = self.unshare_node(self.bindings.root, unshared_start);
        self.bindings.root = node;
        let mut shift = self.bindings.shift;
        while shift > 0 {
            let slot = get_slot(node, number, shift);
            node = self.unshare_node(self.words[slot], unshared_start);
            self.words[slot] = node;
            shift -= BITS_PER_LEVEL;
        }
        get_slot(node, number, 0)
    }

    #[inline(always)]
    fn unshare_node(&mut self, node: Word, unshared_start: usize) -> Word {
        let mut children = [Word::UNBOUND; FANOUT];
        if node.has_tag(Tag::Trie) {
            if node.address() >= unshared_start {
                return node;
            }
            children.copy_from_slice(&self.words[node.address()..][..FANOUT]);
        }
        self.push_object(Tag::Trie, children)
    }
}
