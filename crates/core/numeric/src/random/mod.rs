//! Seeded randomness. Each task draws from its own stream, so threads cannot reorder draws.

mod alias_table;

pub use alias_table::AliasTable;
use rand::SeedableRng;
pub use rand::{Rng, RngExt, seq::SliceRandom};

pub type SeededRng = rand_xoshiro::Xoshiro256PlusPlus;

/// The SplitMix64 output for step `index` of the sequence that starts at `key`.
#[inline(always)]
pub fn mix_bits(key: u64, index: u64) -> u64 {
    let mut bits = key.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A key for the task that `task_indices` identify, such as an epoch and a shard.
pub fn derive_key(seed: u64, task_indices: &[usize]) -> u64 {
    task_indices.iter().fold(mix_bits(0, seed), |key, index| mix_bits(key, *index as u64))
}

/// The generator of the task that `task_indices` identify.
pub fn create_stream(seed: u64, task_indices: &[usize]) -> SeededRng {
    SeededRng::seed_from_u64(derive_key(seed, task_indices))
}

/// Up to `sample_size` distinct indices below `population_size`.
pub fn sample_indices(rng: &mut SeededRng, population_size: usize, sample_size: usize) -> Vec<usize> {
    rand::seq::index::sample(rng, population_size, sample_size.min(population_size)).into_vec()
}

/// A uniform permutation of `0..length` without a fixed point. `length` is at least 2.
pub fn sample_derangement(rng: &mut SeededRng, length: usize) -> Vec<usize> {
    assert!(length >= 2);
    let mut permutation: Vec<usize> = (0..length).collect();
    while permutation.iter().enumerate().any(|(index, image)| index == *image) {
        permutation.shuffle(rng);
    }
    permutation
}
