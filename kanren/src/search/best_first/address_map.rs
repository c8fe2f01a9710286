//! A map from heap addresses that is emptied in constant time, by generation stamps.
//!
//! A summary fills it for each branch, where a general hash map would take most of the time.

#[derive(Clone, Copy, Default)]
struct Slot {
    generation: u32,
    address: u32,
    value: u64,
}

/// Linear probing, with Fibonacci hashing of blocks of addresses, so that nearby cells share cache lines.
#[derive(Default)]
pub(super) struct AddressMap {
    slots: Vec<Slot>,
    generation: u32,
}

impl AddressMap {
    /// Empties the map, which can then hold `capacity` entries. Only this method allocates.
    pub fn reset(&mut self, capacity: usize) {
        if self.slots.len() < 2 * capacity || self.generation == u32::MAX {
            self.slots = vec![Slot::default(); (2 * capacity).next_power_of_two()];
            self.generation = 0;
        }
        self.generation += 1;
    }

    /// The index of the slot that has `address`, or else of a vacant one.
    #[inline(always)]
    fn find_slot(&self, address: u32) -> usize {
        let last = self.slots.len() - 1;
        // No object has fewer than two words, so a block of 16 words needs at most 8 slots.
        let block = (address / 16).wrapping_mul(0x9e37_79b9) >> 16;
        let mut index = (8 * block + address / 2 % 8) as usize & last;
        while self.slots[index].generation == self.generation
            && self.slots[index].address != address
        {
            index = (index + 1) & last;
        }
        index
    }

    #[inline(always)]
    pub fn get(&self, address: u32) -> Option<u64> {
        let slot = self.slots[self.find_slot(address)];
        (slot.generation == self.generation).then_some(slot.value)
    }

    /// Returns whether `address` is new.
    #[inline(always)]
    pub fn insert(&mut self, address: u32, value: u64) -> bool {
        let (index, generation) = (self.find_slot(address), self.generation);
        let previous =
            std::mem::replace(&mut self.slots[index], Slot { generation, address, value });
        previous.generation != generation
    }
}
