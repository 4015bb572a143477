//! The hyperparameters of training.

use analogon_model::ranges;
use analogon_stage::{Choice, FRACTION, NON_NEGATIVE, POSITIVE, StageParams};

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum NegativeSharing {
    /// All pairs of a window share one set of negatives
    Window,
    /// Each pair draws its own, as in word2vec
    None,
}

#[derive(Debug, Clone, StageParams)]
pub struct SgnsParams {
    /// Length of each vector
    #[param(default = 300, range = ranges::DIMENSION, variable = "DIM")]
    pub dim: usize,
    /// Widest window, on each side
    #[param(default = 5, range = ranges::WINDOW, variable = "WINDOW")]
    pub window: usize,
    /// Negative samples per pair
    #[param(default = 5, range = 1..=100, variable = "NEGATIVES")]
    pub negatives: usize,
    /// Negatives are drawn in proportion to this power of the count
    #[param(default = 0.75, range = NON_NEGATIVE, variable = "NOISE_EXPONENT")]
    pub noise_exponent: f64,
    /// Frequency above which words are subsampled; 0 keeps every token
    #[param(default = 1e-3, range = FRACTION, variable = "SUBSAMPLE")]
    pub subsample: f64,
    /// Passes over the corpus
    #[param(default = 5, range = 1..=100_000, variable = "EPOCHS")]
    pub epochs: usize,
    /// Seed of the initial weights and of all sampling
    #[param(default = 1, variable = "SEED")]
    pub seed: u64,
    /// Learning rate at the start
    #[param(default = 0.025, range = POSITIVE, variable = "RATE")]
    pub rate: f64,
    /// Learning rate at the end, if it is lower
    #[param(default = 0.0001, range = NON_NEGATIVE, variable = "FINAL_RATE")]
    pub final_rate: f64,
    /// Which pairs share their negatives
    #[param(default = NegativeSharing::Window, variable = "NEGATIVE_SHARING")]
    pub negative_sharing: NegativeSharing,
    /// Parts of the corpus trained in parallel; more threads than this do not help
    #[param(default = 8, range = 1..=256, variable = "SHARDS")]
    pub shards: usize,
    /// Time between the checkpoints that a killed run resumes from
    #[param(default = 60.0, range = NON_NEGATIVE, value_name = "SECONDS")]
    #[param(variable = "CHECKPOINT_SECONDS", not_in_key)]
    pub checkpoint_seconds: f64,
}
