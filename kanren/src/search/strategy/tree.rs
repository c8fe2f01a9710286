//! miniKanren's streams as a binary tree. A fork is an `mplus`, which alternates between its
//! children, and lifting a leaf has the effect of `bind` on an answer.

use slab::Slab;

/// A leaf or a fork, by its index.
#[derive(Clone, Copy)]
struct Child(u32);

impl Child {
    const LEAF: u32 = 1 << 31;

    fn from_leaf(index: usize) -> Child {
        Child(index as u32 | Child::LEAF)
    }

    fn as_leaf(self) -> Option<usize> {
        (self.0 & Child::LEAF != 0).then_some((self.0 & !Child::LEAF) as usize)
    }
}

#[derive(Clone, Copy)]
struct Fork {
    idle: Child,
    /// The child that ran last. `idle` runs next.
    active: Child,
    /// The number of pending calls at the fork. It is at least the parent's level.
    level: u32,
}

/// The sentinel fork whose `active` child is the root.
const SENTINEL: u32 = 0;

/// At most one leaf is current, and the methods operate on that leaf.
pub(super) struct StreamTree<L> {
    forks: Vec<Fork>,
    free_forks: Vec<u32>,
    leaves: Slab<L>,
    /// The forks from the sentinel to the current leaf, which is under the `active` child of each.
    path: Vec<u32>,
}

impl<L: Default> Default for StreamTree<L> {
    /// A tree of one leaf, which is current.
    fn default() -> Self {
        let mut leaves = Slab::new();
        let root = Child::from_leaf(leaves.insert(L::default()));
        let forks = vec![Fork { idle: root, active: root, level: 0 }];
        StreamTree { forks, free_forks: Vec::new(), leaves, path: vec![SENTINEL] }
    }
}

impl<L> StreamTree<L> {
    /// The link to the current leaf, or to the subtree in which the next one is selected.
    #[inline(always)]
    fn get_link(&mut self) -> &mut Child {
        &mut self.forks[self.path[self.path.len() - 1] as usize].active
    }

    /// Returns the current leaf. If there is none, the next in alternation becomes current.
    #[inline(always)]
    pub fn select_leaf(&mut self) -> Option<&mut L> {
        if self.leaves.is_empty() {
            return None;
        }
        let mut child = *self.get_link();
        loop {
            if let Some(leaf) = child.as_leaf() {
                return self.leaves.get_mut(leaf);
            }
            self.path.push(child.0);
            let fork = &mut self.forks[child.0 as usize];
            std::mem::swap(&mut fork.idle, &mut fork.active);
            child = fork.active;
        }
    }

    /// Deselects the current leaf.
    #[inline(always)]
    pub fn suspend(&mut self) {
        self.path.truncate(1);
    }

    /// Gives the current leaf a sibling.
    #[inline(always)]
    pub fn fork(&mut self, level: u32, sibling: L) {
        let idle = Child::from_leaf(self.leaves.insert(sibling));
        let active = *self.get_link();
        self.insert_fork(Fork { idle, active, level });
    }

    #[inline(always)]
    fn insert_fork(&mut self, fork: Fork) {
        let index = self.free_forks.pop().unwrap_or_else(|| {
            self.forks.push(fork);
            self.forks.len() as u32 - 1
        });
        self.forks[index as usize] = fork;
        *self.get_link() = Child(index);
        self.path.push(index);
    }

    /// Removes the current leaf. Selection continues in its sibling.
    #[inline(always)]
    pub fn remove(&mut self) {
        if let Some(leaf) = self.detach_leaf().as_leaf() {
            self.leaves.remove(leaf);
        }
    }

    #[inline(always)]
    fn detach_leaf(&mut self) -> Child {
        let leaf = *self.get_link();
        if let Some(parent) = self.path.pop_if(|parent| *parent != SENTINEL) {
            *self.get_link() = self.forks[parent as usize].idle;
            self.free_forks.push(parent);
        }
        leaf
    }

    /// Moves the current leaf above the forks of the calls that have returned. It then alternates
    /// with the whole subtree that searches for other answers to those calls.
    #[inline(always)]
    pub fn lift(&mut self, level: u32) {
        let is_inner = |&&fork: &&u32| self.forks[fork as usize].level > level;
        let outer_count = self.path.len() - self.path.iter().rev().take_while(is_inner).count();
        if outer_count < self.path.len() {
            let active = self.detach_leaf();
            self.path.truncate(outer_count);
            let idle = *self.get_link();
            self.insert_fork(Fork { idle, active, level });
        }
    }
}
