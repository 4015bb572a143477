//! Training one shard's round: its private copies of contended rows, and its windows.

use crate::{
    kernel::{Kernel, WindowRows},
    params::{NegativeSharing, SgnsParams},
    plan::{PlannedWindow, RoundPlan, RowBitSet},
    weights::{RowPointer, WeightMatrix},
};
use analogon_numeric::simd::Arch;
use anyhow::Result;
use pulp::{Simd, WithSimd};
use std::hint::select_unpredictable;

/// How many windows before its first use a row may be prefetched.
const PREFETCH_DISTANCE: usize = 3;

/// For 64 consecutive rows: which have a copy, and how many copies precede theirs.
#[derive(Clone, Copy, Default)]
struct CopyIndexBlock {
    copied_rows: u64,
    preceding_copy_count: u32,
}

#[derive(Clone, Copy)]
struct PendingCopy {
    source: RowPointer,
    destination: RowPointer,
}

/// A private copy of a contended row.
pub struct RowCopy {
    pub row: RowPointer,
    /// An estimate of the number of dot products that it was in.
    pub update_count: u32,
}

/// The buffers with which one shard is trained for one round.
pub struct Worker {
    copy_index: Vec<CopyIndexBlock>,
    /// Ordered by row, with one extra, so that a row without a copy also has a valid index.
    copies: WeightMatrix,
    update_counts: Vec<u32>,
    /// The plan's inputs and outputs, as pointers to the shared row or to its copy.
    inputs: Vec<RowPointer>,
    outputs: Vec<RowPointer>,
    /// Shared rows and copies in the order of their first use, and the end of each window's.
    prefetch_rows: Vec<RowPointer>,
    prefetch_ends: Vec<u32>,
    /// In the same order, and the end of each window's.
    pending_copies: Vec<PendingCopy>,
    pending_copy_ends: Vec<u32>,
    /// The round's total loss.
    pub loss: f64,
    pub pair_count: u32,
}

/// What a worker reads to train one round.
pub struct RoundInputs<'a> {
    pub plan: &'a RoundPlan,
    pub weights: &'a WeightMatrix,
    pub contended_rows: &'a RowBitSet,
    pub params: &'a SgnsParams,
    pub learning_rate: f32,
}

/// Private, so that it is dispatched only under the condition of [`Worker::train_round`].
struct TrainingTask<'a, const SHARED: bool> {
    worker: &'a mut Worker,
    inputs: RoundInputs<'a>,
}

impl<const SHARED: bool> WithSimd for TrainingTask<'_, SHARED> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { worker, inputs: RoundInputs { plan, weights, contended_rows, params, learning_rate } } =
            self;
        worker.assign_copies(&plan.accessed_rows, contended_rows);
        worker.resolve_plan_rows(plan, weights, params);
        worker.schedule_prefetches_and_copies(plan, weights);
        let kernel = Kernel::new(simd, weights.lines_per_row(), learning_rate);
        worker.train_windows::<S, SHARED>(kernel, plan, params);
    }
}

impl Worker {
    /// Reserves address space for `max_copy_count` copies. Only the pages that they use take memory.
    pub fn new(weights: &WeightMatrix, max_copy_count: usize) -> Result<Self> {
        Ok(Self {
            copy_index: vec![CopyIndexBlock::default(); weights.row_count().div_ceil(64)],
            copies: WeightMatrix::zeroed(
                max_copy_count.min(weights.row_count()) + 1,
                weights.lines_per_row(),
            )?,
            update_counts: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            prefetch_rows: Vec::new(),
            prefetch_ends: Vec::new(),
            pending_copies: Vec::new(),
            pending_copy_ends: Vec::new(),
            loss: 0.0,
            pair_count: 0,
        })
    }

    /// # Safety
    /// `inputs.weights` has the shape of the matrix that was given to [`Self::new`]. During the call, no other
    /// thread writes a contended row, or accesses a row of the plan that is not contended.
    pub unsafe fn train_round(&mut self, arch: Arch, inputs: RoundInputs<'_>) {
        // Compile time grows faster than function size, so each variant is dispatched as a function of its own.
        match inputs.params.negative_sharing {
            NegativeSharing::Window => arch.dispatch(TrainingTask::<true> { worker: self, inputs }),
            NegativeSharing::None => arch.dispatch(TrainingTask::<false> { worker: self, inputs }),
        }
    }

    /// Whether the row has a copy, and the index that its copy has or would have.
    #[inline(always)]
    fn locate_copy(&self, row: usize) -> (bool, usize) {
        let CopyIndexBlock { copied_rows, preceding_copy_count } = self.copy_index[row / 64];
        let is_copied = copied_rows >> (row % 64) & 1 == 1;
        let lower_rows = copied_rows & ((1 << (row % 64)) - 1);
        (is_copied, (preceding_copy_count + lower_rows.count_ones()) as usize)
    }

    #[inline(always)]
    pub fn find_copy(&self, row: usize) -> Option<RowCopy> {
        let (is_copied, index) = self.locate_copy(row);
        is_copied
            .then(|| RowCopy { row: self.copies.get_row(index), update_count: self.update_counts[index] })
    }

    #[inline(always)]
    fn assign_copies(&mut self, accessed_rows: &RowBitSet, contended_rows: &RowBitSet) {
        let mut copy_count = 0;
        for ((block, accessed), contended) in
            self.copy_index.iter_mut().zip(accessed_rows).zip(contended_rows)
        {
            *block = CopyIndexBlock { copied_rows: accessed & contended, preceding_copy_count: copy_count };
            copy_count += block.copied_rows.count_ones();
        }
        self.update_counts.clear();
        self.update_counts.resize(copy_count as usize + 1, 0);
    }

    /// The shared row or its copy, to whose update count `update_count` is added.
    #[inline(always)]
    fn resolve_row(&mut self, weights: &WeightMatrix, row: u32, update_count: u32) -> RowPointer {
        let (is_copied, index) = self.locate_copy(row as usize);
        self.update_counts[index] += update_count * u32::from(is_copied);
        select_unpredictable(is_copied, self.copies.get_row(index), weights.get_row(row as usize))
    }

    #[inline(always)]
    fn resolve_plan_rows(&mut self, plan: &RoundPlan, weights: &WeightMatrix, params: &SgnsParams) {
        self.inputs.clear();
        self.outputs.clear();
        self.pair_count = plan.windows.iter().map(PlannedWindow::pair_count).sum();
        let updates_per_input = (2 * self.pair_count).div_ceil(plan.inputs.len().max(1) as u32);
        for row in &plan.inputs {
            let pointer = self.resolve_row(weights, *row, updates_per_input);
            self.inputs.push(pointer);
        }
        let mut outputs_start = 0;
        for window in &plan.windows {
            let updates_per_negative =
                if params.negative_sharing == NegativeSharing::Window { window.pair_count() } else { 1 };
            // The first output, the true context, is in every pair.
            let mut update_count = window.pair_count();
            for row in &plan.outputs[outputs_start..window.outputs_end as usize] {
                let pointer = self.resolve_row(weights, *row, update_count);
                self.outputs.push(pointer);
                update_count = updates_per_negative;
            }
            outputs_start = window.outputs_end as usize;
        }
    }

    /// Rows that no window uses are scheduled after the last window.
    #[inline(always)]
    fn schedule_prefetches_and_copies(&mut self, plan: &RoundPlan, weights: &WeightMatrix) {
        let placeholder = weights.get_row(0);
        self.prefetch_rows.resize(2 * plan.distinct_rows.len(), placeholder);
        self.pending_copies
            .resize(plan.distinct_rows.len(), PendingCopy { source: placeholder, destination: placeholder });
        self.prefetch_ends.clear();
        self.pending_copy_ends.clear();
        let mut rows_start = 0;
        let mut prefetch_count = 0;
        let mut copy_count = 0;
        let window_ends = plan.windows.iter().map(|window| window.distinct_rows_end as usize);
        for rows_end in window_ends.chain([plan.distinct_rows.len()]) {
            // Branch-free: the entries for a copy are always written, and kept only if the row has one.
            for row in &plan.distinct_rows[rows_start..rows_end] {
                let (is_copied, index) = self.locate_copy(*row as usize);
                let source = weights.get_row(*row as usize);
                let destination = self.copies.get_row(index);
                self.prefetch_rows[prefetch_count..prefetch_count + 2]
                    .copy_from_slice(&[source, destination]);
                self.pending_copies[copy_count] = PendingCopy { source, destination };
                prefetch_count += 1 + usize::from(is_copied);
                copy_count += usize::from(is_copied);
            }
            self.prefetch_ends.push(prefetch_count as u32);
            self.pending_copy_ends.push(copy_count as u32);
            rows_start = rows_end;
        }
    }

    /// Copies the contended rows whose first use is in the given window.
    #[inline(always)]
    fn copy_window_rows(&self, window_index: usize) {
        let start = window_index.checked_sub(1).map_or(0, |previous| self.pending_copy_ends[previous]);
        let end = self.pending_copy_ends[window_index];
        for PendingCopy { source, destination } in &self.pending_copies[start as usize..end as usize] {
            for line in 0..self.copies.lines_per_row() {
                // SAFETY: `line` is within both rows. `source` is contended, so by the condition of
                // `train_round` no thread writes it, and `destination` belongs to this worker.
                unsafe { destination.0.add(line).write(source.0.add(line).read()) };
            }
        }
    }

    #[inline(always)]
    fn train_windows<S: Simd, const SHARED: bool>(
        &mut self,
        mut kernel: Kernel<S>,
        plan: &RoundPlan,
        params: &SgnsParams,
    ) {
        let mut window_inputs = Vec::new();
        let mut outputs_start = 0;
        let mut prefetched_count = 0;
        for (index, window) in plan.windows.iter().enumerate() {
            self.copy_window_rows(index);
            let centre = window.centre as usize;
            let input_indices = window.inputs_start as usize..window.inputs_end as usize - 1;
            window_inputs.clear();
            window_inputs
                .extend(input_indices.map(|input| self.inputs[input + usize::from(input >= centre)]));

            let prefetch_start = prefetched_count.max(self.prefetch_ends[index] as usize);
            let prefetch_end = self.prefetch_ends[plan.windows.len().min(index + PREFETCH_DISTANCE)] as usize;
            let outputs_end = window.outputs_end as usize;
            let next_outputs_end = plan.windows.get(index + 1).unwrap_or(window).outputs_end as usize;
            let mut rows = WindowRows {
                inputs: &window_inputs,
                outputs: &self.outputs[outputs_start..outputs_end],
                negative_count: params.negatives,
                // The next outputs are prefetched even if they were used before: most have left the L1 cache.
                prefetch_queues: [
                    &self.prefetch_rows[prefetch_start..prefetch_end],
                    &self.outputs[outputs_end..next_outputs_end],
                ],
            };
            // SAFETY: each row is one of this worker's copies, or a shared row that is not contended, which
            // by the condition of `train_round` no other thread accesses.
            unsafe { kernel.train_window::<SHARED>(&mut rows) };
            outputs_start = outputs_end;
            prefetched_count = prefetch_end - rows.prefetch_queues[0].len();
        }
        self.copy_window_rows(plan.windows.len());
        self.loss = kernel.loss.compute_total();
    }
}
