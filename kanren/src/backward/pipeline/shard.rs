//! Splitting an enumeration between machines.

use std::str::FromStr;

/// One of `N` disjoint subsets of an enumeration's results, written `I/N` with `I` from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

/// A text that is not `I/N` with `I` between 1 and `N`.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a shard is written I/N with I from 1 to N, as in 2/8")]
pub struct InvalidShard;

impl Shard {
    /// The only shard of an enumeration that is not split.
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// Shard `number` of `count`.
    ///
    /// # Errors
    /// Fails unless `number` is in `1..=count`.
    pub fn new(number: u64, count: u64) -> Result<Shard, InvalidShard> {
        let is_valid = (1..=count).contains(&number);
        is_valid.then(|| Shard { index: number - 1, count }).ok_or(InvalidShard)
    }

    /// Whether the partition at `index` belongs to this shard.
    pub fn owns_partition(self, index: u64) -> bool {
        index % self.count == self.index
    }

    /// Maps `seed` to a seed that no other shard derives from any seed.
    #[doc(hidden)]
    pub fn derive_seed(self, seed: u64) -> u64 {
        (seed / self.count / 2) * self.count + self.index
    }
}

impl FromStr for Shard {
    type Err = InvalidShard;

    fn from_str(text: &str) -> Result<Shard, InvalidShard> {
        let (number, count) = text.split_once('/').ok_or(InvalidShard)?;
        let parse = |digits: &str| digits.parse().map_err(|_| InvalidShard);
        Shard::new(parse(number)?, parse(count)?)
    }
}
