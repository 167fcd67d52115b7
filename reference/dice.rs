//! Random choices that are the same on every machine: they use only ChaCha's raw 32-bit words.

use chacha20::ChaCha8Rng;
use chacha20::rand_core::{Rng, SeedableRng};

pub struct Dice(ChaCha8Rng);

impl Dice {
    /// Each size has its own stream, so that one seed gives unrelated inputs at different sizes.
    pub fn new(seed: u64, size: u32) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        key[8..12].copy_from_slice(&size.to_le_bytes());
        Self(ChaCha8Rng::from_seed(key))
    }

    /// A number less than `bound`, or 0 if there is none.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u64::from(self.0.next_u32()) * bound as u64) >> 32) as usize
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    /// A number from 1 to `most` that leans towards `most`.
    pub fn extent(&mut self, most: usize) -> usize {
        if self.percent(25) { most } else { self.between(1, most).max(self.between(1, most)) }
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
