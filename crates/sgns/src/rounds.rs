//! Rounds as phases of parallel tasks. While one round is trained and merged, the next is planned.
//!
//! Shards rotate by one worker each round. A worker keeps its noise table and usually its thread, so the
//! rare rows that it draws stay in one core's cache.

use crate::{
    merge::MergeTask,
    params::SgnsParams,
    phase_scheduler::run_phases,
    plan::{RoundPlan, RowBitSet},
    sampler::Sampler,
    weights::WeightMatrix,
    worker::{RoundInputs, Worker},
};
use analogon_numeric::{
    random,
    simd::{self, Arch},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{
    ops::Range,
    sync::{RwLock, RwLockReadGuard, RwLockWriteGuard},
};

/// Per shard. Longer rounds learn from staler weights, and do not fit in cache.
pub const DEFAULT_TOKENS_PER_ROUND: usize = 256;
const MIN_TOKENS_PER_ROUND: usize = 16;
/// Each round scans bit sets of all rows, so a large vocabulary gets a token per round for this many words.
const WORDS_PER_ROUND_TOKEN: usize = 512;
/// A small corpus gets shorter rounds, so that an epoch still has this many.
const MIN_ROUNDS_PER_EPOCH: usize = 256;

/// The first index of each stream of random numbers.
pub enum RandomStream {
    InitialWeights,
    Subsampling,
    Windows,
}

#[derive(Default, Clone, Copy, Serialize, Deserialize)]
pub struct LossTotal {
    pub loss: f64,
    pub pair_count: u64,
}

/// A value that is written in one phase and read in another, so that its lock never blocks.
#[derive(Default)]
#[repr(align(128))]
struct PhaseCell<T>(RwLock<T>);

impl<T> PhaseCell<T> {
    fn read(&self) -> RwLockReadGuard<'_, T> {
        self.0.read().expect("no task has panicked")
    }

    fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.0.write().expect("no task has panicked")
    }
}

/// The result of planning one round.
struct PlannedRound {
    /// One for each worker.
    plans: Vec<PhaseCell<RoundPlan>>,
    /// The rows that several of the plans access.
    contended_rows: PhaseCell<RowBitSet>,
}

impl PlannedRound {
    fn new(worker_count: usize) -> Self {
        Self {
            plans: (0..worker_count).map(|_| PhaseCell::default()).collect(),
            contended_rows: PhaseCell::default(),
        }
    }

    fn find_contended_rows(&self) {
        let mut seen_rows = self.plans[0].read().accessed_rows.clone();
        let mut contended_rows = self.contended_rows.write();
        contended_rows.clear();
        contended_rows.resize(seen_rows.len(), 0);
        for plan in &self.plans[1..] {
            let blocks = seen_rows.iter_mut().zip(&mut *contended_rows);
            for ((seen, contended), accessed) in blocks.zip(&plan.read().accessed_rows) {
                *contended |= *seen & accessed;
                *seen |= accessed;
            }
        }
    }
}

/// Owns the weights, and trains them round by round.
pub struct RoundExecutor<'a> {
    params: &'a SgnsParams,
    sampler: Sampler<'a>,
    weights: WeightMatrix,
    token_count: usize,
    /// Per shard.
    pub tokens_per_round: usize,
    pub rounds_per_epoch: usize,
    workers: Vec<PhaseCell<Worker>>,
    /// A double buffer, indexed by the parity of the round.
    planned_rounds: [PlannedRound; 2],
    pub arch: Arch,
}

impl<'a> RoundExecutor<'a> {
    pub fn new(
        tokens: &'a [u32],
        counts: &[u64],
        params: &'a SgnsParams,
        weights: WeightMatrix,
    ) -> Result<Self> {
        let max_tokens_per_round = DEFAULT_TOKENS_PER_ROUND.max(counts.len() / WORDS_PER_ROUND_TOKEN);
        let tokens_per_round = (tokens.len() / (params.shards * MIN_ROUNDS_PER_EPOCH))
            .clamp(MIN_TOKENS_PER_ROUND, max_tokens_per_round);
        let max_rows_per_round =
            tokens_per_round * (2 + 2 * params.window * params.negatives) + 2 * params.window;
        let create_worker = |_| Ok(PhaseCell(Worker::new(&weights, max_rows_per_round)?.into()));
        Ok(Self {
            params,
            sampler: Sampler::new(tokens, counts, params, tokens_per_round),
            token_count: tokens.len(),
            tokens_per_round,
            rounds_per_epoch: tokens.len().div_ceil(params.shards * tokens_per_round),
            workers: (0..params.shards).map(create_worker).collect::<Result<_>>()?,
            weights,
            planned_rounds: std::array::from_fn(|_| PlannedRound::new(params.shards)),
            arch: simd::get_arch(),
        })
    }

    pub fn total_round_count(&self) -> usize {
        self.rounds_per_epoch * self.params.epochs
    }

    pub fn weights_mut(&mut self) -> &mut [f32] {
        self.weights.as_mut_slice()
    }

    pub fn into_weights(self) -> WeightMatrix {
        self.weights
    }

    /// Trains `rounds`, and adds their loss to `loss_total`.
    ///
    /// Each step of the pipeline has two phases. The first trains the current round and plans the next, and
    /// the second merges the current round and finds the contended rows of the next.
    pub fn run_rounds(&mut self, rounds: Range<usize>, loss_total: &mut LossTotal) {
        let worker_count = self.workers.len();
        let task_count = 2 * worker_count;
        let loss_total = PhaseCell(RwLock::new(loss_total));
        run_phases(worker_count, 2 * (rounds.len() + 1), task_count, |phase, task| {
            let next_round = rounds.start + phase / 2;
            let has_current_round = next_round > rounds.start;
            let has_next_round = next_round < rounds.end;
            if phase % 2 == 0 {
                if task % 2 == 0 && has_current_round {
                    // SAFETY: the previous step found this round's contended rows, and the other tasks of this
                    // phase train other workers or only plan.
                    unsafe { self.train_shard(next_round - 1, task / 2) };
                } else if task % 2 == 1 && has_next_round {
                    self.plan_shard(next_round, task / 2);
                }
                return;
            }
            if has_next_round && task == worker_count {
                self.planned_rounds[next_round % 2].find_contended_rows();
            }
            if has_current_round {
                // SAFETY: in this phase, only this call accesses the weights, once for each `task`.
                unsafe { self.merge_round(next_round - 1, task, task_count, &loss_total) };
            }
        });
    }

    fn compute_learning_rate(&self, round: usize) -> f32 {
        let remaining_fraction = (self.total_round_count() - round) as f64 / self.total_round_count() as f64;
        let final_rate = self.params.final_rate.min(self.params.rate);
        (final_rate + (self.params.rate - final_rate) * remaining_fraction) as f32
    }

    fn plan_shard(&self, round: usize, worker_index: usize) {
        let &SgnsParams { seed, shards: shard_count, .. } = self.params;
        let shard = (worker_index + shard_count - round % shard_count) % shard_count;
        let epoch = round / self.rounds_per_epoch;
        // The corpus is split evenly into one chunk per shard and round of an epoch.
        let chunk_count = shard_count * self.rounds_per_epoch;
        let chunk = shard * self.rounds_per_epoch + round % self.rounds_per_epoch;
        let get_chunk_start =
            |chunk: usize| (chunk as u128 * self.token_count as u128 / chunk_count as u128) as usize;
        self.sampler.plan_round(
            get_chunk_start(chunk)..get_chunk_start(chunk + 1),
            random::derive_key(seed, &[RandomStream::Subsampling as usize, epoch]),
            worker_index,
            &mut random::create_stream(seed, &[RandomStream::Windows as usize, round, shard]),
            &mut self.planned_rounds[round % 2].plans[worker_index].write(),
        );
    }

    /// # Safety
    /// The round's contended rows have been found from its plans, and other threads access the weights only
    /// through this function, with the same `round` and another `worker_index`.
    unsafe fn train_shard(&self, round: usize, worker_index: usize) {
        let planned_round = &self.planned_rounds[round % 2];
        let inputs = RoundInputs {
            plan: &planned_round.plans[worker_index].read(),
            weights: &self.weights,
            contended_rows: &planned_round.contended_rows.read(),
            params: self.params,
            learning_rate: self.compute_learning_rate(round),
        };
        // SAFETY: the worker was created for `self.weights`. Other workers write only copies of contended
        // rows, and a row that is not contended is in one plan alone.
        unsafe { self.workers[worker_index].write().train_round(self.arch, inputs) };
    }

    /// # Safety
    /// Other threads access the weights only through this function, with the same `task_count` and another
    /// `task_index`.
    unsafe fn merge_round(
        &self,
        round: usize,
        task_index: usize,
        task_count: usize,
        loss_total: &PhaseCell<&mut LossTotal>,
    ) {
        let shard_count = self.workers.len();
        let workers: Vec<_> =
            (0..shard_count).map(|shard| self.workers[(shard + round) % shard_count].read()).collect();
        let task = MergeTask {
            task_index,
            task_count,
            workers: &workers,
            weights: &self.weights,
            contended_rows: &self.planned_rounds[round % 2].contended_rows.read(),
            learning_rate: self.compute_learning_rate(round),
        };
        // SAFETY: the workers were created for `self.weights`, and the caller guarantees the rest.
        unsafe { task.merge_rows(self.arch) };
        if task_index == 0 {
            let mut loss_total = loss_total.write();
            for worker in &workers {
                loss_total.loss += worker.loss;
                loss_total.pair_count += u64::from(worker.pair_count);
            }
        }
    }
}
