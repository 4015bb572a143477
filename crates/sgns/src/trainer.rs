//! A training run on plain data: initialisation, epochs, checkpoints and the result.

use crate::{
    params::SgnsParams,
    rounds::{LossTotal, RandomStream, RoundExecutor},
    weights::{CacheLine, WeightMatrix, compute_value_stride},
};
use analogon_model::vectors::are_all_finite;
use analogon_numeric::{
    HugePageBuffer,
    random::{self, RngExt},
    simd::LANES,
};
use analogon_runtime::query_available_memory;
use analogon_stage::ComputationError;
use analogon_store::{Artifact, Writer};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::f64::consts::LN_2;

/// A batch of rounds cannot be interrupted, so it is limited in rounds and in multiply-adds of dot products.
/// The batch size does not change the result.
const MAX_BATCH_ROUND_COUNT: usize = 32;
const MAX_BATCH_OPERATION_COUNT: usize = 1 << 31;
/// The two weight matrices, and a margin of one for the copies and the tables.
const MEMORY_MATRIX_COUNT: usize = 3;
const CHECKPOINT_KIND: &str = "checkpoint";

/// Everything that a checkpoint holds besides the weights.
#[derive(Default, Serialize, Deserialize)]
struct TrainingState {
    next_round: usize,
    current_epoch: LossTotal,
    epoch_losses: Vec<f64>,
}

pub struct Trainer<'a> {
    params: &'a SgnsParams,
    vocab_size: usize,
    pub(crate) executor: RoundExecutor<'a>,
    state: TrainingState,
}

/// Word vectors are uniform in ±1/dim, and context vectors are zero.
fn initialize_weights(vocab_size: usize, params: &SgnsParams) -> Result<WeightMatrix> {
    let stride = compute_value_stride(params.dim);
    let required_mb = (MEMORY_MATRIX_COUNT * vocab_size * stride * size_of::<f32>()) as u64 >> 20;
    let available_mb = query_available_memory() >> 20;
    ensure!(
        required_mb <= available_mb,
        "training needs {required_mb} MB of memory, and {available_mb} MB are available; lower `dim` or raise `min_count`"
    );
    let mut weights = WeightMatrix::zeroed(2 * vocab_size, params.dim.div_ceil(LANES))?;
    let bound = 1.0 / params.dim as f32;
    weights.as_mut_slice().par_chunks_mut(stride).take(vocab_size).enumerate().for_each(|(word, row)| {
        let mut rng = random::create_stream(params.seed, &[RandomStream::InitialWeights as usize, word]);
        row[..params.dim].fill_with(|| (2.0 * rng.random::<f32>() - 1.0) * bound);
    });
    Ok(weights)
}

impl<'a> Trainer<'a> {
    /// `counts` are the vocabulary's, in descending order. A token that is no index into them is a word
    /// outside the vocabulary, or a document's end.
    pub fn new(tokens: &'a [u32], counts: &[u64], params: &'a SgnsParams) -> Result<Self> {
        let executor = RoundExecutor::new(tokens, counts, params, initialize_weights(counts.len(), params)?)?;
        Ok(Self { params, vocab_size: counts.len(), executor, state: TrainingState::default() })
    }

    pub fn remaining_round_count(&self) -> usize {
        self.executor.total_round_count() - self.state.next_round
    }

    /// The mean loss per pair of each completed epoch.
    pub fn epoch_losses(&self) -> &[f64] {
        &self.state.epoch_losses
    }

    fn compute_batch_round_count(&self) -> usize {
        let &SgnsParams { shards, window, negatives, dim, .. } = self.params;
        let operations_per_round =
            shards * self.executor.tokens_per_round * (window + 1) * (negatives + 1) * dim;
        (MAX_BATCH_OPERATION_COUNT / operations_per_round).clamp(1, MAX_BATCH_ROUND_COUNT)
    }

    /// Trains a few rounds. If they complete an epoch, returns its mean loss per pair.
    pub fn train_batch(&mut self) -> Result<Option<f64>> {
        assert!(self.remaining_round_count() > 0, "training is complete");
        let first_round = self.state.next_round;
        let epoch_end = (first_round + 1).next_multiple_of(self.executor.rounds_per_epoch);
        let batch_end = epoch_end.min(first_round + self.compute_batch_round_count());
        self.executor.run_rounds(first_round..batch_end, &mut self.state.current_epoch);
        self.state.next_round = batch_end;
        if batch_end == epoch_end { self.complete_epoch().map(Some) } else { Ok(None) }
    }

    fn complete_epoch(&mut self) -> Result<f64> {
        let LossTotal { loss, pair_count } = std::mem::take(&mut self.state.current_epoch);
        ensure!(
            pair_count > 0,
            "no window holds two words of the vocabulary; the lines are too short or `subsample` too low"
        );
        let mean_loss = loss / pair_count as f64;
        let untrained_loss = (self.params.negatives + 1) as f64 * LN_2;
        ensure!(
            mean_loss < 2.0 * untrained_loss
                && self.executor.weights_mut().par_chunks(1 << 16).all(are_all_finite),
            ComputationError(format!(
                "training diverged in epoch {}: the weights are not finite or the loss is growing; lower `rate`",
                self.state.epoch_losses.len() + 1
            ))
        );
        self.state.epoch_losses.push(mean_loss);
        Ok(mean_loss)
    }

    pub fn write_checkpoint(&mut self, writer: &mut Writer) -> Result<()> {
        writer.set_metadata(CHECKPOINT_KIND, &self.state)?;
        writer.write_array("weights", self.executor.weights_mut())
    }

    /// Continues from what [`Self::write_checkpoint`] wrote for the same corpus and parameters.
    pub fn restore_checkpoint(&mut self, checkpoint: &Artifact) -> Result<()> {
        self.state = checkpoint.read_metadata(CHECKPOINT_KIND)?;
        self.executor.weights_mut().copy_from_slice(checkpoint.read_array("weights")?);
        Ok(())
    }

    /// Removes the padding between rows in place, which ends training.
    pub fn finish(self) -> TrainedVectors {
        let dim = self.params.dim;
        let vocab_size = self.vocab_size;
        let stride = compute_value_stride(dim);
        let mut buffer = self.executor.into_weights().into_buffer();
        let (word_rows, context_rows) = buffer.as_flattened_mut().split_at_mut(vocab_size * stride);
        let remove_padding = |rows: &mut [f32]| {
            for word in 0..vocab_size {
                rows.copy_within(stride * word..stride * word + dim, dim * word);
            }
        };
        rayon::join(|| remove_padding(word_rows), || remove_padding(context_rows));
        TrainedVectors {
            buffer,
            matrix_length: vocab_size * dim,
            context_offset: vocab_size * stride,
            epoch_losses: self.state.epoch_losses,
        }
    }
}

pub struct TrainedVectors {
    buffer: HugePageBuffer<CacheLine>,
    matrix_length: usize,
    context_offset: usize,
    /// The mean loss per pair of each epoch.
    pub epoch_losses: Vec<f64>,
}

impl TrainedVectors {
    /// Row-major.
    pub fn word_vectors(&self) -> &[f32] {
        &self.buffer.as_flattened()[..self.matrix_length]
    }

    /// Row-major.
    pub fn context_vectors(&self) -> &[f32] {
        &self.buffer.as_flattened()[self.context_offset..][..self.matrix_length]
    }
}
